// The one place where the library reads the environment. docs/command.md describes each variable.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace kukri::rt {

enum class Setting : std::uint8_t {
  BoundsCheck,
  Cache,
  CacheBytes,
  CacheFolder,
  CpuBaseline,
  CudaIncludePath,
  DumpSourceOnError,
  GpuPassesOnCpu,
  OnlyCudaHome,
  PoolBytes,
  Regroup,
  Sanitize,
  Target,
  Tiles,
  TracePasses,
  Variants,
  // Those that are not kukri's own.
  CacheHome,
  CondaPrefix,
  CudaHome,
  CudaPath,
  Home,
  Path,
  TemporaryFolder,
};

/// Empty if it is not set.
std::string read_setting(Setting which);
/// One that may be 0 or 1. Throws if it is anything else.
std::optional<bool> read_switch(Setting which);
/// One that is a number of bytes. Throws if it is anything else.
std::optional<std::int64_t> read_bytes_setting(Setting which);

}  // namespace kukri::rt
