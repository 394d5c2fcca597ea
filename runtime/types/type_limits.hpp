// No type is larger than this, however it is made, so every walk over one is short and needs little stack.
#pragma once

#include <cstdint>

namespace kukri::limits {

inline constexpr int kTypeDepth = 128;
inline constexpr std::int64_t kTypeMembers = 1 << 20;  // At all depths.
/// The largest struct that is passed by value. An entry's parameters may take 4 KiB on any GPU.
inline constexpr int kPackedBytes = 1024;

}  // namespace kukri::limits
