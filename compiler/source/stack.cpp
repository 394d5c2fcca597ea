#include "compiler/source/stack.hpp"

#include <cstdint>

#include "runtime/support/fork.hpp"
#include "runtime/support/stacks.hpp"

namespace kukri {
namespace {

// Address space only: pages are committed as they are touched.
constexpr std::size_t kStackBytes = std::size_t{256} << 20;
#ifdef __SANITIZE_ADDRESS__
// An exception thrown from deeper than 64 MiB leaves AddressSanitizer's marks on the stack, and false reports follow.
constexpr std::size_t kReserveBytes = kStackBytes - (std::size_t{56} << 20);
#else
constexpr std::size_t kReserveBytes = std::size_t{64} << 20;
#endif

thread_local std::uintptr_t stack_top = 0;

std::uintptr_t stack_position() { return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)); }

}  // namespace

void run_on_large_stack(const std::function<void()>& work) {
  if (stack_top != 0) return work();
  const rt::ForkDelay delay;
  rt::run_on_stack(kStackBytes, [&] {
    stack_top = stack_position();
    work();
  });
}

bool stack_is_nearly_full() { return stack_top != 0 && stack_top - stack_position() > kStackBytes - kReserveBytes; }

}  // namespace kukri
