// Iterating, indexing and storing into compile-time containers.
#include <algorithm>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/numpy/arrays.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/data_operations.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/source/encoding.hpp"
#include "compiler/source/limits.hpp"
#include "runtime/support/text.hpp"

namespace kukri::eval {
namespace {

Value array_type(Type element, const Value& index) {
  const Values axes = indices_of(index);
  if (element.item_size() == 0 || axes.size() > rt::kMaxRank) give_up("there is no such array of {}", element.str());
  Layout layout = Layout::Any;
  std::vector<std::int64_t> extents;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Slice* const axis = axes[i].as<Slice>();
    const Value& extent = axis != nullptr ? axis->stop : axes[i];
    const bool is_any = axis != nullptr && extent.is<None>();
    if (!is_any && (extent.integer().value_or(-1) < 0 || extent.integer() > INT32_MAX))
      give_up("an array type is indexed with ':', '::1' and extents");
    extents.push_back(is_any ? kAnyExtent : require_int64(extent));
    if (axis == nullptr || axis->step.is<None>()) continue;
    if (axis->step.integer() != 1 || (i != 0 && i + 1 != axes.size()))
      give_up("'::1' belongs on an array type's first or last axis");
    layout = i + 1 == axes.size() ? Layout::C : Layout::F;
  }
  return TypeValue{Type::array(element, static_cast<int>(axes.size()), layout).with_extents(extents)};
}

void require_hashable(const Value& key) {
  require_known(key);
  spend(1);
  if (key.is<List>() || key.is<Dict>() || key.is<Array>())
    raise_error("TypeError", "{} cannot be a key", key.describe());
  const bool is_plain =
      is_instance(key) ? has_plain_hash(key) : attributes_of(key) == nullptr && !key.is<Slice>() && !key.is<Set>();
  if (!is_plain) give_up("the evaluator does not know the hash of {}", key.describe());
  if (key.is<Tuple>() || key.is<NamedTuple>()) std::ranges::for_each(key.as<Sequence>()->items, require_hashable);
}

Value* find_entry(Dict& dict, const Value& key) {
  require_hashable(key);
  const auto found = std::ranges::find_if(dict.entries, [&](const auto& entry) { return same_key(entry.first, key); });
  return found == dict.entries.end() ? nullptr : &found->second;
}

Value read_global(Environment& module, const Value& name) {
  if (!name.is<String>()) give_up("the name of a global is a string, not {}", name.describe());
  const std::optional<Value> value = module.peek(Name(name.as<String>()->text));
  if (!value) give_up("the name '{}' is not defined", name.as<String>()->text);
  // It may be unbound.
  require_known(*value);
  return *value;
}

}  // namespace

std::int64_t position(const Value& index, std::int64_t length) {
  const std::int64_t at = require_int64(index);
  if (at < -length || at >= length)
    raise_error("IndexError", "the index {} is out of range for a length of {}", at, length);
  return at < 0 ? at + length : at;
}

Selection select(const Slice& slice, std::int64_t length) {
  const std::int64_t step = slice.step.is<None>() ? 1 : require_int64(slice.step);
  if (step == 0) give_up("a slice's step cannot be zero");
  const std::int64_t lowest = step > 0 ? 0 : -1;
  const auto bound = [&](const Value& given, bool low) {
    if (given.is<None>()) return low ? lowest : lowest + length;
    const std::int64_t at = require_int64(given);
    return std::clamp(at < 0 ? at + length : at, lowest, lowest + length);
  };
  const std::int64_t start = bound(slice.start, step > 0);
  const Int distance = Int{bound(slice.stop, step < 0)} - start;
  return {start, step, static_cast<std::int64_t>(std::max<Int>(0, (distance + step - (step > 0 ? 1 : -1)) / step))};
}

Values indices_of(const Value& index) {
  return index.is<Tuple>() || index.is<NamedTuple>() ? items_of(index) : Values{index};
}

void require_room(Int count) {
  if (count > limits::kEvaluatorBytes / 16 / static_cast<Int>(sizeof(Value))) {
    give_up("this is past the evaluator's limit of {} bytes for one value", limits::kEvaluatorBytes / 16);
  }
}

Values items_of(const Value& iterable) {
  require_known(iterable);
  if (iterable.is<Sequence>()) {
    spend(std::ssize(iterable.as<Sequence>()->items) / 4);
    return iterable.as<Sequence>()->items;
  }
  if (iterable.is<EnumClass>()) return enum_items(iterable);
  Values items;
  if (iterable.is<Iterator>()) {
    for (std::optional<Value> item; (item = next_of(iterable));) {
      items.push_back(*item);
      require_room(items.size());
      spend(items.size() % 4 == 0 ? 1 : 0);
    }
  } else if (iterable.is<Dict>()) {
    spend(std::ssize(iterable.as<Dict>()->entries) / 4);
    for (const auto& entry : iterable.as<Dict>()->entries) items.push_back(entry.first);
  } else if (const DictView* const view = iterable.as<DictView>()) {
    spend(view->size());
    for (std::int64_t i = 0; i < view->size(); ++i) items.push_back(view->at(i));
  } else if (iterable.is<String>()) {
    spend(std::ssize(iterable.as<String>()->text));
    weigh(120 * std::ssize(iterable.as<String>()->text));
    for (std::string_view rest = iterable.as<String>()->text; !rest.empty();) {
      std::string character;
      append_character(character, take_character(rest));
      items.push_back(make<String>(character));
    }
  } else if (has_rows(iterable)) {
    const std::int64_t length = iterable.as<Array>()->description().shape.front();
    require_room(length);
    spend(length);
    for (Int i = 0; i < length; ++i) items.push_back(subscript(iterable, i));
  } else {
    give_up("the evaluator cannot iterate over {}", iterable.describe());
  }
  return items;
}

bool has_key(const Value& container, const Value& key) {
  require_known(container);
  if (container.is<Dict>()) return find_entry(*container.as<Dict>(), key) != nullptr;
  const Values& items = container.is<Set>() ? container.as<Set>()->items : container.as<Sequence>()->items;
  require_hashable(key);
  std::ranges::for_each(items, require_hashable);
  return std::ranges::any_of(items, [&](const Value& item) { return same_key(item, key); });
}

Value make_set(const Values& items) {
  Value set = make<Set>();
  for (const Value& item : items) {
    if (!has_key(set, item)) set.as<Set>()->items.push_back(item);
  }
  return set;
}

Value subscript(const Value& container, const Value& index) {
  require_known(container);
  require_known(index);
  if (const std::optional<Value> item = data_item(container, index)) return *item;
  if (const std::optional<Value> item = call_special(container, "__getitem__", {index})) return *item;
  if (container.is<TypeValue>()) return array_type(container.as<TypeValue>()->type, index);
  if (Dict* const dict = container.as<Dict>()) {
    const Value* const found = find_entry(*dict, index);
    if (found == nullptr) raise_error("KeyError", "the dict has no entry for {}", index.describe());
    return *found;
  }
  if (container.is<Array>()) return array_subscript(container, index);
  if (container.is<Variables>()) return read_global(*container.as<Variables>()->env, index);
  if (container.is<String>()) {
    const std::string& text = container.as<String>()->text;
    spend(std::ssize(text) / 256);
    if (!index.is<Slice>() && std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; }))
      return make<String>(text.substr(position(index, std::ssize(text)), 1));
    const Value part = subscript(make<Tuple>(items_of(container)), index);
    return part.is<Tuple>() ? make<String>(join(part.as<Tuple>()->items, "", str_of)) : part;
  }
  if (!container.is<Sequence>()) give_up("the evaluator cannot index {}", container.describe());
  const Values& items = container.as<Sequence>()->items;
  if (!index.is<Slice>()) return items[position(index, std::ssize(items))];
  const Selection chosen = select(*index.as<Slice>(), std::ssize(items));
  Values part;
  for (std::int64_t i = 0; i < chosen.count; ++i) part.push_back(items[chosen.start + i * chosen.step]);
  if (container.is<Range>()) return make<Range>(std::move(part));
  return container.is<List>() ? make<List>(std::move(part)) : make<Tuple>(std::move(part));
}

void store(const Value& container, const Value& index, const Value& value) {
  require_known(container);
  require_known(index);
  if (store_data_item(container, index, value)) return;
  if (List* const list = container.as<List>()) {
    list->items[position(index, std::ssize(list->items))] = value;
  } else if (Dict* const dict = container.as<Dict>()) {
    Value* const found = find_entry(*dict, index);
    found != nullptr ? void(*found = value) : dict->entries.push_back({index, value});
  } else if (container.is<Variables>() && index.is<String>()) {
    container.as<Variables>()->env->assign(Name(str_of(index)), value);
  } else if (container.is<Array>()) {
    array_store(container, index, value);
  } else if (container.is<Tuple>() || container.is<String>()) {
    raise_error("TypeError", "{} cannot be changed", container.describe());
  } else {
    give_up("the evaluator cannot store into {}", container.describe());
  }
}

}  // namespace kukri::eval
