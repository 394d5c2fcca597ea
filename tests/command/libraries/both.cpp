// Holds the runtime twice, in libkukri_runtime and in libkukri, and uses one device with both.
#include <kukri/kukri.hpp>

#include "first.h"

int main() try {
  const kukri::Device device;
  const kukri::Buffer<std::int64_t> out(device, 2);
  first::fill(device, {.block = 2}, out, -7);
  const kukri::Kernel bump =
      kukri::Module::from_source("def bump(a):\n  a[1] += 1\n  assert a[1] < -5\n").kernel("bump");
  bump.launch(device, {}, {out});
  if (out.to_host() != std::vector<std::int64_t>{-7, -6}) return 1;
  try {
    bump.launch(device, {}, {out});
    device.synchronize();
  } catch (const kukri::Error& error) {
    return error.kind() == kukri::ErrorKind::Kernel ? 0 : 2;
  }
  return 3;
} catch (...) {
  return 4;
}
