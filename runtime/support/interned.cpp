#include "runtime/support/interned.hpp"

namespace kukri::rt {

// A count reaches zero only under its table's lock, so the table never hands out an entry that is going.
void Interned::release(const Tally* entry) noexcept {
  for (std::int64_t uses = entry->uses.load(std::memory_order_relaxed); uses > 1;) {
    if (entry->uses.compare_exchange_weak(uses, uses - 1, std::memory_order_acq_rel)) return;
  }
  entry->forget(entry);
}

}  // namespace kukri::rt
