// A hash whose collisions cannot be found. It is in this folder because LLVM provides it.
#pragma once

#include <string>
#include <string_view>

namespace kukri::codegen {

inline constexpr std::size_t kDigestSize = 64;

/// BLAKE3, in hexadecimal.
std::string digest(std::string_view bytes);

}  // namespace kukri::codegen
