// The ranges of memory that a device has allocated or pinned, and not yet freed.
#pragma once

#include <cstddef>
#include <map>
#include <memory>

#include "runtime/support/fork.hpp"

namespace kukri::rt {

/// Safe to use from many threads. It must outlive the memory.
class Allocations {
 public:
  /// The same memory, which is known here until the last copy of the result is dropped.
  std::shared_ptr<std::byte> track(std::shared_ptr<std::byte> memory, std::size_t bytes);
  bool contain(const void* start, std::size_t bytes);

 private:
  ShortMutex mutex_;
  std::multimap<std::uintptr_t, std::size_t> sizes_;
};

}  // namespace kukri::rt
