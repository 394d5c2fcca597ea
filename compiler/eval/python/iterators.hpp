// Ranges and iterators. A kernel takes a global iterator as a tuple.
#pragma once

#include "compiler/eval/python/library.hpp"

namespace kukri::eval {

struct Range final : Sequence {
  using Sequence::Sequence;
  std::string describe() const override { return "a range"; }

  /// Its start, stop and step, unless it is a slice of another. One from a live Python has these and no items.
  Values bounds;
};

/// What a dict's `keys()`, `values()` and `items()` give.
struct DictView final : Object {
  enum class Part : std::uint8_t { Keys, Values, Items };

  DictView(Value dict, Part part) : dict(std::move(dict)), part(part) {}
  std::string describe() const override { return "a view of a dict"; }
  Value at(std::size_t position) const;
  std::int64_t size() const;

  Value dict;
  Part part;
};

/// A generator, or what `zip` and its kin give. It computes an item when that is asked for, and only once.
class Iterator final : public Object {
 public:
  using Step = std::function<std::optional<Value>()>;

  Iterator(Step step, Values sources, Value producer = {}, bool makes_tuples = false);
  std::string describe() const override { return "an iterator"; }

  /// Absent after the last item.
  std::optional<Value> next();
  /// The items that are left, which it can still give afterwards.
  Value remaining();

  // For Effects.
  Values sources;     ///< Its items come from theirs. With a producer, the last lists the objects that it has given.
  Value producer;     ///< A function that it calls with them, or the Clauses of a generator expression.
  bool makes_tuples;  ///< Of its sources' items.

 private:
  Step step_;
  bool is_running_ = false;
};

/// Python's `iter`. It sees what is changed in a list or an array while it goes.
Value iterator_over(const Value& iterable);
inline std::optional<Value> next_of(const Value& iterator) { return iterator.as<Iterator>()->next(); }
/// Takes no more from an iterator than decides it.
bool any_item(const Value& iterable, const std::function<bool(const Value&)>& holds);

/// What a kernel sees: a range or an iterator as a tuple, or as the poison that comes of it; any other value itself.
Value for_kernels(const Value& value);

void add_iterators(NativeTable& table);

}  // namespace kukri::eval
