#include "runtime/arrays/allocations.hpp"

namespace kukri::rt {

std::shared_ptr<std::byte> Allocations::track(std::shared_ptr<std::byte> memory, std::size_t bytes) {
  std::byte* const start = memory.get();
  std::unique_lock lock(mutex_);
  const auto entry = sizes_.emplace(reinterpret_cast<std::uintptr_t>(start), bytes);
  lock.unlock();
  return {start, [this, entry, memory = std::move(memory)](std::byte*) mutable {
            {
              const std::lock_guard guard(mutex_);
              sizes_.erase(entry);
            }
            memory.reset();
          }};
}

bool Allocations::contain(const void* start, std::size_t bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  const std::lock_guard lock(mutex_);
  const auto after = sizes_.upper_bound(address);
  if (after == sizes_.begin()) return false;
  const auto& [first, size] = *std::prev(after);
  return address + bytes <= first + size;
}

}  // namespace kukri::rt
