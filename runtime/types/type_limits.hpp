// No type is larger than this, however it is made, so every walk over one is short and needs little stack.
#pragma once

#include <cstdint>

namespace kukri::limits {

inline constexpr int kTypeDepth = 128;
inline constexpr std::int64_t kTypeMembers = 1 << 20;  // At all depths.

}  // namespace kukri::limits
