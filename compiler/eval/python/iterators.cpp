#include "compiler/eval/python/iterators.hpp"

#include <mutex>
#include <utility>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/interpreter/interpreter.hpp"
#include "compiler/eval/model.hpp"
#include "compiler/eval/numpy/arrays.hpp"
#include "compiler/eval/python/exceptions.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/source/stack.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;
using Item = std::optional<Value>;

std::int64_t length_of(const Value& indexed) {
  return has_rows(indexed) ? indexed.as<Array>()->description().shape.front()
                           : std::ssize(indexed.as<Sequence>()->items);
}

/// Sees a changed value. After a change of the keys, Python may raise.
Iterator::Step stepping(const DictView& view) {
  return [view, size = view.size(), keys = items_of(view.dict), index = std::size_t{0}]() mutable -> Item {
    if (view.size() != size ||
        (index < keys.size() && !same_key(keys[index], view.dict.as<Dict>()->entries[index].first)))
      give_up("the keys of this dict change while a loop goes through it");
    return index < keys.size() ? Item(view.at(index++)) : std::nullopt;
  };
}

/// Goes by index, as Python does, so that it sees a change.
Iterator::Step stepping(const Value& iterable, bool backwards) {
  require_known(iterable);
  const bool is_of_dict = iterable.is<Dict>() || iterable.is<DictView>();
  if (backwards && (iterable.is<Iterator>() || is_of_dict))
    give_up("the evaluator does not reverse {}", iterable.describe());
  if (is_of_dict)
    return stepping(iterable.is<Dict>() ? DictView(iterable, DictView::Part::Keys) : *iterable.as<DictView>());
  const Value source = iterable.is<Sequence>() || has_rows(iterable) ? iterable : make<Tuple>(items_of(iterable));
  return [source, backwards, index = backwards ? length_of(source) - 1 : 0]() mutable -> Item {
    if (source.is<Sequence>()) require_known(source);
    if (index < 0 || index >= length_of(source)) return std::nullopt;
    const std::int64_t at = backwards ? index-- : index++;
    if (source.is<Sequence>()) return source.as<Sequence>()->items[at];
    return subscript(source, Int{at});
  };
}

Values iterators_over(std::span<const Value> iterables) {
  Values iterators;
  std::ranges::transform(iterables, std::back_inserter(iterators), iterator_over);
  return iterators;
}

/// The next item of each, unless one has ended.
std::optional<Values> next_row(const Values& iterators) {
  spend(1 + std::ssize(iterators) / 4);
  weigh(250);
  Values row;
  for (const Value& iterator : iterators) {
    const Item item = next_of(iterator);
    if (!item) return std::nullopt;
    row.push_back(*item);
  }
  return row.empty() ? std::nullopt : std::optional(std::move(row));
}

Value zip(Args a) {
  a.allow(SIZE_MAX);
  const Values columns = iterators_over(a.positional);
  const auto step = [columns]() -> Item {
    std::optional<Values> row = next_row(columns);
    return row ? Item(make<Tuple>(std::move(*row))) : std::nullopt;
  };
  return make<Iterator>(step, columns, Value(), true);
}

Value map(Args a) {
  a.allow(SIZE_MAX);
  a.require(1);
  const Values columns = iterators_over(std::span(a.positional).subspan(1));
  const auto step = [function = a.require(0), columns] {
    std::optional<Values> row = next_row(columns);
    return row ? Item(call(function, {std::move(*row), {}})) : std::nullopt;
  };
  return make<Iterator>(step, columns, a.require(0));
}

Value filter(Args a) {
  a.allow(2);
  const Value source = iterator_over(a.require(1));
  const auto step = [test = a.require(0), source]() -> Item {
    for (Item item; (item = next_of(source));) {
      spend(1);
      if (truth(test.is<None>() ? *item : call(test, {{*item}, {}}))) return item;
    }
    return std::nullopt;
  };
  return make<Iterator>(step, Values{source}, a.require(0).is<None>() ? builtin("bool") : a.require(0));
}

Value enumerate(Args a) {
  a.allow(2, {"start"});
  const Int start = require_int64(a.find(1, "start").value_or(Int{0}));
  const Value source = iterator_over(a.require(0));
  const auto step = [source, index = start]() mutable -> Item {
    spend(1);
    const Item item = next_of(source);
    return item ? Item(make<Tuple>(Values{index++, *item})) : std::nullopt;
  };
  return make<Iterator>(step, Values{source}, Value(), true);
}

Value chain(Args a) {
  a.allow(SIZE_MAX);
  const auto step = [parts = a.positional, part = std::size_t{0}]() mutable -> Item {
    spend(1);
    for (; part < parts.size(); ++part) {
      parts[part] = iterator_over(parts[part]);
      if (Item item = next_of(parts[part])) return item;
    }
    return std::nullopt;
  };
  return make<Iterator>(step, a.positional);
}

Value product(Args a) {
  a.allow(SIZE_MAX, {"repeat"});
  std::vector<Values> factors;
  std::ranges::transform(a.positional, std::back_inserter(factors), items_of);
  std::vector<Values> rows(1);
  for (std::int64_t round = require_int64(a.find(SIZE_MAX, "repeat").value_or(Int{1})); round > 0; --round) {
    spend(1 + std::ssize(factors));
    for (const Values& items : factors) {
      std::vector<Values> longer;
      for (const Values& row : rows) {
        spend((std::ssize(row) + 1) * std::ssize(items));
        for (const Value& item : items) longer.emplace_back(row).push_back(item);
      }
      rows = std::move(longer);
    }
  }
  Values tuples;
  for (Values& row : rows) tuples.push_back(make<Tuple>(std::move(row)));
  return iterator_over(make<Tuple>(std::move(tuples)));
}

Value range(Args a) {
  a.allow(3);
  const bool one = a.positional.size() == 1;
  const Int start = one ? 0 : require_int64(a.require(0));
  const Int stop = require_int64(a.require(one ? 0 : 1));
  const Int step = require_int64(a.find(2, "").value_or(Int{1}));
  if (step == 0) raise_error("ValueError", "a range's step cannot be zero");
  require_room((stop - start) / step);
  Values items;
  for (Int i = start; step > 0 ? i < stop : i > stop; i += step) items.emplace_back(i);
  Value made = make<Range>(std::move(items));
  made.as<Range>()->bounds = {start, stop, step};
  return made;
}

Value next_item(Args a) {
  a.allow(2);
  if (!a.require(0).is<Iterator>()) give_up("{} is not an iterator", a.require(0).describe());
  Item item = next_of(a.require(0));
  if (!item) item = a.find(1, "");
  if (!item) raise_error("StopIteration", "the iterator has no more items");
  return *item;
}

/// All the way down and within the budget, since an iterator may give itself.
Value without_iterators(const Value& value) {
  spend(1);
  if (value.is<Iterator>()) return without_iterators(value.as<Iterator>()->remaining());
  if (const Slice* const slice = value.as<Slice>())
    return make<Slice>(without_iterators(slice->start), without_iterators(slice->stop), without_iterators(slice->step));
  if (!value.is<Tuple>() && !value.is<NamedTuple>()) return value;
  Value copy = value.is<Tuple>() ? make<Tuple>(*value.as<Tuple>()) : make<NamedTuple>(*value.as<NamedTuple>());
  charge(std::ssize(copy.as<Sequence>()->items));
  for (Value& item : copy.as<Sequence>()->items) item = without_iterators(item);
  return copy;
}

}  // namespace

Value DictView::at(std::size_t position) const {
  const auto& [key, value] = dict.as<Dict>()->entries[position];
  if (part == Part::Items) return make<Tuple>(Values{key, value});
  return part == Part::Keys ? key : value;
}

std::int64_t DictView::size() const {
  require_known(dict);
  return std::ssize(dict.as<Dict>()->entries);
}

Iterator::Iterator(Step step, Values sources, Value producer, bool makes_tuples)
    : sources(std::move(sources)), producer(std::move(producer)), makes_tuples(makes_tuples), step_(std::move(step)) {
  if (!this->producer.is<None>()) this->sources.push_back(make<List>(Values()));
}

std::optional<Value> Iterator::next() {
  if (spoiled) throw Unknown(spoiled);
  if (!step_) return std::nullopt;
  if (is_running_ && producer.is<Clauses>())
    raise_value(make<ExceptionValue>(builtin("ValueError"), Values{make<String>("generator already executing")}));
  if (std::exchange(is_running_, true)) give_up("this iterator asks for its own next item");
  try {
    Item item;
    spend(0);  // Iterators may be nested without end.
    locating_failures({}, [&] { item = step_(); });
    is_running_ = false;
    if (!item) step_ = nullptr;
    if (item && item->is<Object>() && !producer.is<None>()) sources.back().as<List>()->items.push_back(*item);
    return item;
  } catch (const Unknown& unknown) {
    spoiled = std::make_shared<Poison>(unknown.poison->origin, unknown.poison->reason, unknown.poison->way_out);
    // That would end a `map` quietly, and become another exception in a generator.
    const auto* const raised = dynamic_cast<const Raised*>(&unknown);
    if (raised != nullptr && catches(builtin("StopIteration"), raised->exception)) throw Unknown(spoiled);
    throw;
  }
}

Value Iterator::remaining() {
  Values items;
  for (Item item; (item = next());) {
    items.push_back(*item);
    require_room(items.size());
  }
  charge(std::ssize(items) / 4);
  Value all = make<Tuple>(std::move(items));
  step_ = stepping(all, false);
  sources = {all};
  producer = {};
  return all;
}

Value iterator_over(const Value& iterable) {
  return iterable.is<Iterator>() ? iterable : make<Iterator>(stepping(iterable, false), Values{iterable});
}

bool any_item(const Value& iterable, const std::function<bool(const Value&)>& holds) {
  if (!iterable.is<Iterator>()) return std::ranges::any_of(items_of(iterable), holds);
  for (Item item; (item = next_of(iterable));) {
    spend(1);
    if (holds(*item)) return true;
  }
  return false;
}

Value for_kernels(const Value& value) {
  if (value.is<Range>()) return make<Tuple>(value.as<Range>()->items);
  if (!value.is<Iterator>()) return value;
  return on_large_stack([&]() -> Value {
    // Kernels that are compiled at once may reach the same one.
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    const Budget budget(Allowance{limits::kEvaluatorSteps / 4});
    try {
      return without_iterators(value);
    } catch (const Unknown& unknown) {
      return std::shared_ptr<Object>(unknown.poison);
    }
  });
}

void add_iterators(NativeTable& table) {
  table["range"] = range;
  table["zip"] = zip;
  table["map"] = map;
  table["filter"] = filter;
  table["enumerate"] = enumerate;
  table["itertools.chain"] = chain;
  table["itertools.product"] = product;
  table["next"] = next_item;
  table["iter"] = [](Args a) { return iterator_over(a.only()); };
  table["reversed"] = [](Args a) { return make<Iterator>(stepping(a.only(), true), a.positional); };
}

}  // namespace kukri::eval
