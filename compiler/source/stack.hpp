// The compiler recurses as deeply as its limits allow, which a host thread's stack may not hold.
#pragma once

#include <functional>
#include <optional>
#include <type_traits>

namespace kukri {

/// Runs `work` on a thread with a large stack and waits for it, passing on what it throws. Nests at no cost.
void run_on_large_stack(const std::function<void()>& work);

/// Whether the large stack is close to its end. Recursion whose depth is a product of several limits asks this.
bool stack_is_nearly_full();

template <class Work>
auto on_large_stack(Work work) {
  std::optional<std::invoke_result_t<Work>> result;
  run_on_large_stack([&] { result.emplace(work()); });
  return std::move(*result);  // NOLINT(bugprone-unchecked-optional-access): set, or the call has thrown.
}

}  // namespace kukri
