// Links GPU code into a cubin, with nvJitLink. It needs no GPU, and the driver never sees the PTX, so that may be
// newer than the driver.
#pragma once

#include <span>
#include <string>

namespace kukri::toolkit {

struct LinkInput {
  /// nvJitLink's own numbers.
  enum class Kind : int { Cubin = 1, Ptx, LtoIr, Fatbin, Object, Archive };

  Kind kind = Kind::Ptx;
  std::string name;
  std::string bytes;
};

struct LinkOptions {
  std::string architecture;  ///< "sm_90"
  int max_registers = 0;
  bool line_info = false;
};

/// The first input is the kernel's PTX. Throws an Error that holds the linker's log.
std::string link(std::span<const LinkInput> inputs, const LinkOptions& options);

/// Throws if a driver of this version, 13000 for CUDA 13.0, cannot load what the linker makes.
void require_linker_suits_driver(int driver_version);

/// Text that changes when the linker does.
std::string linker_identity();

}  // namespace kukri::toolkit
