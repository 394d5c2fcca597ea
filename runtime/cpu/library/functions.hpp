// The parts of the CPU's libdevice.
#pragma once

#include <map>
#include <string>

namespace kukri::rt::cpu {

class Functions {
 public:
  /// `function` is a lambda that captures nothing, or the address of a function.
  template <class Function>
  void add(std::string_view name, Function function) {
    add_address(name, reinterpret_cast<void*>(+function));
  }

  void* find(std::string_view name) const {
    const auto found = addresses_.find(name);
    return found == addresses_.end() ? nullptr : found->second;
  }

 private:
  void add_address(std::string_view name, void* address);

  std::map<std::string, void*, std::less<>> addresses_;
};

/// What the C library has, or nearly.
void add_standard_functions(Functions& functions);
/// `exp`, `log`, `sin` and `cos`. Where the processor has AVX2 and FMA, also for vectors in place: `exp_4`, `expf_4`,
/// `expf_8`.
void add_elementary_functions(Functions& functions);
/// The inverse error functions and their kin.
void add_special_functions(Functions& functions);
/// Arithmetic and conversions in each of the four roundings, and LLVM's helpers for 16-bit floats.
void add_rounded_functions(Functions& functions);
/// Integers, and floats' bits.
void add_bit_functions(Functions& functions);

}  // namespace kukri::rt::cpu
