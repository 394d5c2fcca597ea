// Going through ranges, arrays, tuples, strings and what is built on them. Each knows its length and has random access.
#pragma once

#include "compiler/builtins/semantics/context.hpp"

namespace kukri::builtins {

/// Refuses what cannot be looped over.
void require_iterable(const Context& c, Type type);
/// An i64.
ir::ValueId length_of(Context& c, const Val& iterable);
/// The item at an i64 position that is in range.
Val item_at(Context& c, const Val& iterable, ir::ValueId position);
/// The items of something whose length is known at compile time, each with its own type; otherwise absent.
std::optional<Vals> known_items(Context& c, const Val& iterable);
/// Whether a loop over this must be unrolled because its items differ in type.
bool needs_unrolling(Type iterable);

/// An iterator is `next` bound to an iterable and to a local array of no dimensions, which holds the position. Copies
/// of the value therefore advance together. Only a Counter can go through one.
Val iterator_over(Context& c, const Val& iterable);
bool is_iterator(const Context& c, Type type);

/// A loop's one counter: a range's own value, or else a position.
class Counter {
 public:
  Counter(Context& c, Val iterable);

  ir::ValueId first() const { return first_; }
  ir::ValueId is_within(ir::ValueId counter) const;
  Val item(ir::ValueId counter) const;
  ir::ValueId next(ir::ValueId counter) const;

 private:
  Context& c_;
  Val iterable_;
  std::optional<Val> position_;  // An iterator's, which stands in for the counter.
  bool is_signed_ = true;
  ir::ValueId first_{}, stop_{};
  Val step_;
};

}  // namespace kukri::builtins
