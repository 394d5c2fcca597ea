#include "compiler/jit/cache.hpp"
#include "compiler/toolkit/toolkit.hpp"
#include "runtime/support/text.hpp"
#include "tools/command/commands.hpp"

namespace kukri::command {

int info() {
  std::string text = fmt::format("kukri {}\ncpu: {}\n", KUKRI_VERSION,
                                 count_of(rt::open_device(Target::Cpu).info().processors, "core"));
  const std::string absent = rt::why_no_gpu();
  if (!absent.empty()) text += fmt::format("cuda: none: {}\n", absent);
  for (int ordinal = 0; ordinal < rt::device_count(Target::Cuda); ++ordinal) {
    rt::Device& device = rt::open_device(Target::Cuda, ordinal);
    const rt::DeviceInfo& gpu = device.info();
    if (ordinal == 0)
      text += fmt::format("driver: CUDA {}.{}\n", gpu.driver_version / 1000, gpu.driver_version % 1000 / 10);
    text += fmt::format("cuda {}: {}, sm_{}, {} multiprocessors, {} MiB\n", ordinal, gpu.name, gpu.architecture,
                        gpu.processors, device.memory_info().total >> 20U);
  }
  text += fmt::format("auto: {}\n", rt::resolve_target(Target::Auto) == Target::Cuda ? "cuda" : "cpu");
  for (const toolkit::Part part : toolkit::kParts) {
    const toolkit::Search search = toolkit::find(part);
    std::string absence = "not found in " + join(search.tried, ", ");
    if (!search.passed_over.empty())
      absence += fmt::format("; {} is not CUDA {}'s", search.passed_over, search.version);
    text += fmt::format("{}: {}\n", name_of(part), search.found.empty() ? absence : search.found);
  }
  const jit::CacheSettings cache;
  text += !cache.is_on(true) ? "cache: off\n"
                             : fmt::format("cache: {}, for {}\n", cache.folder,
                                           cache.is_on(false) ? "every kernel" : "kernels with cache=True");
  write_output(text);
  return 0;
}

}  // namespace kukri::command
