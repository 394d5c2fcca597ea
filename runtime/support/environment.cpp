#include "runtime/support/environment.hpp"

#include <charconv>
#include <cstdlib>

#include "runtime/support/fail.hpp"

namespace kukri::rt {
namespace {

const char* name_of(Setting which) {
  switch (which) {
    case Setting::BoundsCheck: return "KUKRI_BOUNDSCHECK";
    case Setting::Cache: return "KUKRI_CACHE";
    case Setting::CacheBytes: return "KUKRI_CACHE_BYTES";
    case Setting::CacheFolder: return "KUKRI_CACHE_DIR";
    case Setting::CpuBaseline: return "KUKRI_CPU_BASELINE";
    case Setting::CudaIncludePath: return "KUKRI_CUDA_INCLUDE_PATH";
    case Setting::DumpSourceOnError: return "KUKRI_DUMP_SOURCE_ON_ERROR";
    case Setting::GpuPassesOnCpu: return "KUKRI_GPU_PASSES_ON_CPU";
    case Setting::OnlyCudaHome: return "KUKRI_CUDA_HOME";
    case Setting::PoolBytes: return "KUKRI_POOL_BYTES";
    case Setting::Regroup: return "KUKRI_REGROUP";
    case Setting::Sanitize: return "KUKRI_SANITIZE";
    case Setting::Target: return "KUKRI_TARGET";
    case Setting::Tiles: return "KUKRI_TILES";
    case Setting::TracePasses: return "KUKRI_TRACE_PASSES";
    case Setting::Variants: return "KUKRI_VARIANTS";
    case Setting::CacheHome: return "XDG_CACHE_HOME";
    case Setting::CondaPrefix: return "CONDA_PREFIX";
    case Setting::CudaHome: return "CUDA_HOME";
    case Setting::CudaPath: return "CUDA_PATH";
    case Setting::Home: return "HOME";
    case Setting::Path: return "PATH";
    case Setting::TemporaryFolder: return "TMPDIR";
  }
  return "";
}

}  // namespace

std::string read_setting(Setting which) {
  const char* const value = std::getenv(name_of(which));
  return value != nullptr ? value : "";
}

std::optional<bool> read_switch(Setting which) {
  const std::string text = read_setting(which);
  if (text.empty()) return std::nullopt;
  if (text != "0" && text != "1") fail(ErrorKind::Value, "{} is '{}', but must be 0 or 1", name_of(which), text);
  return text == "1";
}

std::optional<std::int64_t> read_bytes_setting(Setting which) {
  const std::string text = read_setting(which);
  if (text.empty()) return std::nullopt;
  std::int64_t bytes = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), bytes);
  if (error != std::errc() || end != text.data() + text.size() || bytes < 0)
    fail(ErrorKind::Value, "{} is '{}', but must be a number of bytes", name_of(which), text);
  return bytes;
}

}  // namespace kukri::rt
