// The contract between sanitized code for the CPU and the runtime that watches it.
//
// Such code calls a hook before each access of memory. A hook is a function of the runtime's library whose name starts
// with kHookPrefix. It takes the BlockContext and the thread's number, and then:
//
//   access  the address, its bytes, a site, an Access
//   write   the address, its bytes, a site, the value's bits
//   copy    the target, its bytes, the target's site, the source; the source's site is the next one
//   local   the address and the bytes of a local array that starts its life
//   fence   a null address, and whether the fence reaches beyond the block
//
// Every integer has 64 bits. A site is one of the image's failure sites that has no exception: its message names the
// access.
#pragma once

#include <string_view>

#include "runtime/launch/image.hpp"

namespace kukri::rt::cpu {

inline constexpr std::string_view kHookPrefix = "sanitizer_";

/// Every access but a plain write. Atomic operations never race with one another, nor with a Poll.
enum class Access : std::uint8_t {
  Read,
  Poll,     ///< A read that expects atomic operations to change the value meanwhile.
  Signal,   ///< An atomic write.
  Update,   ///< An atomic operation whose result is not used.
  Observe,  ///< An atomic operation whose result is.
};

/// Sanitized code has at least one site without an exception, after all the others.
inline bool calls_hooks(const KernelImage& image) {
  return !image.failure_sites.empty() && image.failure_sites.back().exception.empty();
}

class Functions;
void add_hooks(Functions& functions);

}  // namespace kukri::rt::cpu
