#include "runtime/cuda/late_frees.hpp"

#include "runtime/cuda/callbacks.hpp"

namespace kukri::rt::cuda {
namespace {

/// A GPU may never be without such a kernel, and other libraries need its memory too.
constexpr std::size_t kMostHeldBytes = std::size_t{1} << 30;

}  // namespace

std::shared_ptr<std::byte> LateFrees::guard(std::shared_ptr<std::byte> memory, std::size_t bytes) {
  std::byte* const start = memory.get();
  return {start, [this, bytes, memory = std::move(memory)](std::byte*) mutable {
            {
              const std::lock_guard lock(mutex_);
              held_.push_back(std::move(memory));
              bytes_ += bytes;
            }
            if (bytes_ > kMostHeldBytes) free_now();
            free_if_safe();
          }};
}

void LateFrees::free_if_safe() {
  if (bytes_ > 0 && !has_callbacks() && !gate_.has_waiting_launch()) free_now();
}

bool LateFrees::free_now() {
  std::vector<std::shared_ptr<std::byte>> freed;
  const std::lock_guard lock(mutex_);
  freed.swap(held_);
  bytes_ = 0;
  return !freed.empty();
}

}  // namespace kukri::rt::cuda
