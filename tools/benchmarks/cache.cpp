// Times each workload from its function to code that is ready to launch: compiled, and found in the disk cache.
// Run it in the root of the source tree. KUKRI_TARGET chooses the device.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <sstream>

#include "compiler/jit/module.hpp"
#include "runtime/support/fail.hpp"

namespace {

using namespace kukri;

constexpr int kRuns = 7;

/// The median, after one run that warms up and fills the cache.
double milliseconds(jit::Module& module, const std::string& name, const Signature& signature, const char* cache) {
  setenv("KUKRI_CACHE", cache, 1);
  std::vector<double> times;
  for (int run = 0; run <= kRuns; ++run) {
    jit::Kernel kernel(module.function(name, true), {});
    const auto start = std::chrono::steady_clock::now();
    kernel.dispatcher().specialize(signature.parameters, rt::open_device()).variants.general();
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
    if (run > 0) times.push_back(taken.count());
  }
  std::ranges::sort(times);
  return times[kRuns / 2];
}

void measure() {
  jit::Module module(SourceFile::read("tools/workloads/kernels.py"), {}, {});
  std::istringstream rows(read_bytes("tools/workloads/signatures.tsv"));
  std::cout << fmt::format("on {}\n{:<16}{:>12}{:>10}{:>8}\n", rt::open_device().info().name, "kernel", "compile ms",
                           "hit ms", "ratio");
  for (std::string name, text; std::getline(rows, name, '\t') && std::getline(rows, text);) {
    const Signature signature = parse_signature(text);
    const double compile = milliseconds(module, name, signature, "off");
    const double hit = milliseconds(module, name, signature, "on");
    std::cout << fmt::format("{:<16}{:>12.1f}{:>10.2f}{:>8.1f}\n", name, compile, hit, compile / hit);
  }
}

}  // namespace

int main() try {
  std::string folder = std::filesystem::temp_directory_path() / "kukri-cache-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) fail(ErrorKind::File, "cannot make the folder '{}'", folder);
  setenv("KUKRI_CACHE_DIR", folder.c_str(), 1);
  setenv("CUDA_CACHE_DISABLE", "1", 1);  // The driver's own cache would hide its share of a compilation.
  measure();
  std::filesystem::remove_all(folder);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
