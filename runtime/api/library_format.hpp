// What an object file from `kukri compile --emit library` holds. The compiler writes it and the runtime reads it.
//
// KUKRI_ABI_VERSION names this layout together with those in runtime/cpu/abi.hpp and runtime/launch/failure.hpp, and
// the functions of runtime/cpu/library.hpp. Raise it when any of them changes. Version 2 added KernelImage::may_wait,
// a GPU kernel's ticket, tailored code, and demands.
#pragma once

#include <kukri/runtime.h>

#include <string_view>

#include "runtime/launch/facts.hpp"
#include "runtime/launch/image.hpp"

struct kukri_library {
  using Run = decltype(kukri::rt::cpu::Region::run);

  std::uint64_t abi_version;  ///< It stays the first field in every version.
  const char* description;    ///< See encode().
  std::uint64_t description_size;
  /// The regions of every kernel in turn: for any processor of the architecture, and for x86-64-v3.
  const Run* baseline;
  const Run* tuned;
  /// The runtime's functions that those call: their names, and room for their addresses.
  const char* const* import_names;
  void** imports;
  std::uint64_t import_count;
};

namespace kukri::api {

/// An array among a kernel's argument words: its address, and then its extents.
struct ArrayParameter {
  std::string name;
  std::int64_t word = 0, rank = 0, alignment = 1;
  bool strided = false;  ///< Its strides follow its extents.
};

/// For large launches that have these facts, and the image's premises.
struct TailoredCode {
  rt::Facts facts;  ///< Only its flags and its modest words are kept.
  rt::KernelImage image;
};

struct GpuCode {
  std::string architecture;  ///< "sm_90"
  rt::KernelImage image;
  std::vector<TailoredCode> tailored;
};

/// One signature of one kernel.
struct PackedKernel {
  std::size_t words = 0;
  std::vector<ArrayParameter> arrays;
  std::vector<GpuCode> gpu;
  rt::KernelImage cpu;     ///< Its regions lack their addresses.
  std::string why_no_cpu;  ///< Empty if it has CPU code.
  rt::WordLayout layout;
  rt::Demands demands;
};

std::string encode(std::vector<PackedKernel> kernels);
std::vector<PackedKernel> decode(std::string_view bytes, std::uint64_t abi_version = KUKRI_ABI_VERSION);

/// The code that suits a GPU best, such as one of architecture 90, without a cubin that the GPU cannot run.
/// Throws if there is none.
GpuCode choose_gpu_code(const std::vector<GpuCode>& all, int device);

}  // namespace kukri::api
