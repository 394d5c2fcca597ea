// Values that exist once each, so that comparing two is comparing pointers. One is forgotten with its last handle,
// since a host may load new source for ever.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>

#include "runtime/support/fork.hpp"

/// Has a handle passed as a pointer is, where the compiler can.
#if __has_cpp_attribute(clang::trivial_abi)
#define KUKRI_IN_REGISTERS [[clang::trivial_abi]]
#else
#define KUKRI_IN_REGISTERS
#endif

namespace kukri::rt {

/// The start of each value in a table.
struct Tally {
  Tally() = default;
  // A copy is a new value, which is in no table yet.
  Tally(const Tally& /*other*/) noexcept {}
  Tally& operator=(const Tally&) = delete;

  /// Gives up what may be the last use. It is null for a value that lasts, whose uses are not counted.
  void (*forget)(const Tally*) = nullptr;
  mutable std::atomic<std::int64_t> uses = 0;
};

/// It cannot be moved from, so it is never empty.
class KUKRI_IN_REGISTERS Interned {
 public:
  /// Takes over a use that has been counted.
  explicit Interned(const Tally* entry) noexcept : entry_(entry) {}
  Interned(const Interned& other) noexcept : entry_(other.entry_) {
    if (entry_->forget != nullptr) entry_->uses.fetch_add(1, std::memory_order_relaxed);
  }
  Interned& operator=(const Interned& other) noexcept {
    Interned copy(other);
    std::swap(entry_, copy.entry_);
    return *this;
  }
  ~Interned() {
    if (entry_->forget != nullptr) release(entry_);
  }

  const Tally* get() const { return entry_; }
  bool operator==(const Interned&) const = default;

 private:
  static void release(const Tally* entry) noexcept;

  const Tally* entry_;
};

/// `Set` is a std::set or std::unordered_set of something that derives from Tally.
template <class Set>
class InternTable {
 public:
  using Entry = typename Set::value_type;

  /// Equal values must agree on whether they last.
  static Interned intern(Entry value, bool lasts) {
    InternTable& table = get();
    const std::lock_guard lock(table.mutex_);
    const auto [entry, is_new] = table.entries_.insert(std::move(value));
    if (is_new && !lasts) const_cast<Entry&>(*entry).forget = forget;
    ++entry->uses;
    return Interned(&*entry);
  }

 private:
  static InternTable& get() {
    static auto* const table = new InternTable;  // Never destroyed: other threads may still hold handles at exit.
    return *table;
  }

  static void forget(const Tally* entry) {
    InternTable& table = get();
    typename Set::node_type unused;  // It may hold handles, so it is dropped after the lock is released.
    const std::lock_guard lock(table.mutex_);
    if (--entry->uses == 0) unused = table.entries_.extract(static_cast<const Entry&>(*entry));
  }

  ShortMutex mutex_;
  Set entries_;
};

}  // namespace kukri::rt
