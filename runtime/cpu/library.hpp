// The functions that code generated for the CPU calls: mathematics under libdevice's names, and printing.
#pragma once

#include <string_view>

namespace kukri::rt::cpu {

/// The address of the function that libdevice calls `__nv_<name>`, or of a helper that LLVM calls `name`, or null.
void* library_function(std::string_view name);

/// Prints as CUDA's vprintf does, given arguments of 8 bytes each. Integers are `long long`.
int print(const char* format, const void* arguments);

}  // namespace kukri::rt::cpu
