// Iterating, indexing and storing into compile-time containers.
#include <algorithm>
#include <set>

#include "compiler/eval/operators.hpp"
#include "compiler/source/encoding.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::eval {
namespace {

std::int64_t position(const Value& index, std::int64_t length) {
  const std::int64_t at = require_int64(index);
  if (at < -length || at >= length) give_up("the index {} is out of range for a length of {}", at, length);
  return at < 0 ? at + length : at;
}

struct Selection {
  std::int64_t start, step, count;
};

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

Values indices_of(const Value& index) { return index.is<Tuple>() ? index.as<Tuple>()->items : Values{index}; }

Value array_type(Type element, const Value& index) {
  const Values axes = indices_of(index);
  if (element.item_size() == 0 || axes.size() > rt::kMaxRank) give_up("there is no such array of {}", element.str());
  Layout layout = Layout::Any;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Slice* const axis = axes[i].as<Slice>();
    if (axis == nullptr) give_up("an array type is indexed with ':' and '::1'");
    if (axis->step.is<None>()) continue;
    if (axis->step.integer() != 1 || (i != 0 && i + 1 != axes.size()))
      give_up("'::1' belongs on an array type's first or last axis");
    layout = i + 1 == axes.size() ? Layout::C : Layout::F;
  }
  return TypeValue{Type::array(element, static_cast<int>(axes.size()), layout)};
}

rt::ArrayView view_of(Array& array, const Value& index) {
  if (array.on_device() || !array.outline().element.is_number())
    give_up("the evaluator cannot index {}", array.describe());
  const rt::ArrayView& whole = array.view();
  const Values indices = indices_of(index);
  if (indices.size() > whole.shape.size())
    give_up("an array of {} dimensions cannot take {} indices", whole.shape.size(), indices.size());
  rt::ArrayView view{whole.data, whole.element, {}, {}};
  for (std::size_t axis = 0; axis < whole.shape.size(); ++axis) {
    Selection chosen{0, 1, whole.shape[axis]};
    if (axis < indices.size() && !indices[axis].is<Slice>()) {
      if (indices[axis].is<bool>()) give_up("the evaluator cannot index an array with a bool");
      view.data += position(indices[axis], whole.shape[axis]) * whole.strides[axis];
      continue;
    }
    if (axis < indices.size()) chosen = select(*indices[axis].as<Slice>(), whole.shape[axis]);
    view.data += chosen.start * whole.strides[axis];
    view.shape.push_back(chosen.count);
    view.strides.push_back(chosen.count > 1 ? chosen.step * whole.strides[axis] : whole.strides[axis]);
  }
  return view;
}

Value* find_entry(Dict& dict, const Value& key) {
  const auto found = std::ranges::find_if(
      dict.entries, [&](const auto& entry) { return compare(ast::CompareOp::Eq, entry.first, key); });
  return found == dict.entries.end() ? nullptr : &found->second;
}

}  // namespace

void require_room(Int count) {
  if (count > limits::kEvaluatorBytes / 16 / static_cast<Int>(sizeof(Value))) {
    give_up("this is past the evaluator's limit of {} bytes for one value", limits::kEvaluatorBytes / 16);
  }
}

void spoil(const Value& value, const std::shared_ptr<Poison>& cause) {
  Values pending = {value};
  std::set<const Object*> seen;
  while (!pending.empty()) {
    const Value next = pending.back();
    pending.pop_back();
    Object* const object = next.as<Object>();
    if (object == nullptr || object->spoiled || !seen.insert(object).second) continue;
    if (next.is<List>() || next.is<Dict>() || next.is<Array>()) object->spoiled = cause;
    if (next.is<Sequence>()) std::ranges::copy(next.as<Sequence>()->items, std::back_inserter(pending));
    if (next.is<Array>()) pending.push_back(next.as<Array>()->base());
    if (!next.is<Dict>()) continue;
    for (const auto& entry : next.as<Dict>()->entries) pending.push_back(entry.second);
  }
}

Values items_of(const Value& iterable) {
  require_known(iterable);
  if (iterable.is<Sequence>()) return iterable.as<Sequence>()->items;
  Values items;
  if (iterable.is<Dict>()) {
    for (const auto& entry : iterable.as<Dict>()->entries) items.push_back(entry.first);
  } else if (iterable.is<String>()) {
    for (std::string_view rest = iterable.as<String>()->text; !rest.empty();) {
      std::string character;
      append_character(character, take_character(rest));
      items.push_back(make<String>(character));
    }
  } else if (iterable.is<Array>() && !iterable.as<Array>()->outline().shape.empty()) {
    const std::int64_t length = iterable.as<Array>()->outline().shape.front();
    require_room(length);
    for (Int i = 0; i < length; ++i) items.push_back(subscript(iterable, i));
  } else {
    give_up("the evaluator cannot iterate over {}", iterable.describe());
  }
  return items;
}

Value subscript(const Value& container, const Value& index) {
  require_known(container);
  require_known(index);
  if (container.is<TypeValue>()) return array_type(container.as<TypeValue>()->type, index);
  if (Dict* const dict = container.as<Dict>()) {
    const Value* const found = find_entry(*dict, index);
    if (found == nullptr) give_up("the dict has no entry for {}", index.describe());
    return *found;
  }
  if (container.is<Array>()) {
    rt::ArrayView view = view_of(*container.as<Array>(), index);
    if (view.shape.empty()) return Number::load(view.element.scalar(), view.data);
    return make<Array>(std::move(view), container);
  }
  if (!container.is<Sequence>()) give_up("the evaluator cannot index {}", container.describe());
  const Values& items = container.as<Sequence>()->items;
  if (!index.is<Slice>()) return items[position(index, std::ssize(items))];
  const Selection chosen = select(*index.as<Slice>(), std::ssize(items));
  Values part;
  for (std::int64_t i = 0; i < chosen.count; ++i) part.push_back(items[chosen.start + i * chosen.step]);
  return container.is<List>() ? make<List>(std::move(part)) : make<Tuple>(std::move(part));
}

void store(const Value& container, const Value& index, const Value& value) {
  require_known(container);
  require_known(index);
  if (List* const list = container.as<List>()) {
    list->items[position(index, std::ssize(list->items))] = value;
  } else if (Dict* const dict = container.as<Dict>()) {
    Value* const found = find_entry(*dict, index);
    found != nullptr ? void(*found = value) : dict->entries.push_back({index, value});
  } else if (container.is<Array>()) {
    const rt::ArrayView target = view_of(*container.as<Array>(), index);
    std::byte bytes[16];
    cast_number(value, target.element.scalar()).store(bytes);
    rt::copy_elements(target, {bytes, target.element, target.shape, std::vector<std::int64_t>(target.shape.size())});
  } else {
    give_up("the evaluator cannot store into {}", container.describe());
  }
}

}  // namespace kukri::eval
