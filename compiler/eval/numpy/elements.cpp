// Reading and writing the elements of compile-time arrays of any dtype.
#include "compiler/eval/numpy/elements.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/numpy/arrays.hpp"
#include "compiler/eval/numpy/broadcast.hpp"
#include "compiler/eval/python/data_operations.hpp"
#include "compiler/source/encoding.hpp"
#include "runtime/types/times.hpp"

namespace kukri::eval {
namespace {

/// Among records, a tuple is one element and not a row.
bool is_row(const Value& value, Type element) {
  return has_rows(value) || value.is<List>() || (value.is<Sequence>() && !element.is(TypeKind::Record));
}

/// The extents met on the way to the first element.
Shape shape_of(Value value, Type element) {
  Shape shape;
  while (is_row(value, element) && !value.is<Array>()) {
    if (shape.size() == rt::kMaxRank) give_up("an array can have at most {} dimensions", rt::kMaxRank);
    const Values& items = value.as<Sequence>()->items;
    shape.push_back(std::ssize(items));
    value = items.empty() ? Value() : Value(items.front());
  }
  if (value.is<Array>()) std::ranges::copy(value.as<Array>()->description().shape, std::back_inserter(shape));
  return shape;
}

rt::ArrayView row_of(const rt::ArrayView& view, std::int64_t position) {
  return {view.data + position * view.strides.front(),
          view.element,
          {view.shape.begin() + 1, view.shape.end()},
          {view.strides.begin() + 1, view.strides.end()}};
}

void store_text(const rt::ArrayView& cell, const Value& value) {
  if (!value.is<String>() && !value.is<Bytes>()) give_up("{} cannot be stored as a string", value.describe());
  std::string_view text = value.is<String>() ? value.as<String>()->text : value.as<Bytes>()->text;
  spend(std::ssize(text) / 256);
  const std::int64_t width = cell.element.element().item_size();
  const bool crosses = value.is<String>() != (width > 1);
  if (crosses && std::ranges::any_of(text, [](char each) { return (each & 0x80) != 0; }))
    give_up("{} is not ASCII, so it cannot be stored as {}", value.describe(), cell.element.str());
  std::memset(cell.data, 0, cell.element.item_size());
  for (std::int64_t i = 0; i < cell.element.count() && i < std::ssize(text) && width == 1; ++i)
    cell.data[i] = static_cast<std::byte>(text[i]);
  for (std::int64_t i = 0; i < cell.element.count() && !text.empty() && width > 1; ++i) {
    const char32_t character = take_character(text);
    std::memcpy(cell.data + i * width, &character, width);
  }
}

/// A tuple or another record goes field by field, and a scalar into every field.
void store_record(const rt::ArrayView& cell, const Value& value) {
  const std::vector<Field>& fields = cell.element.fields();
  Values items = value.is<Sequence>() ? items_of(value) : Values(value.is<Record>() ? 0 : fields.size(), value);
  if (const Record* const record = value.as<Record>()) {
    for (const Field& field : record->cell.as<Array>()->description().element.fields())
      items.push_back(subscript(value, make<String>(field.name)));
  }
  if (items.size() != fields.size()) give_up("{} values cannot fill {}", items.size(), cell.element.str());
  for (std::size_t i = 0; i < fields.size(); ++i) assign_elements(field_view(cell, fields[i]), items[i]);
}

void store_element(const rt::ArrayView& cell, const Value& value) {
  const Type type = cell.element;
  if (value.is<Array>()) return store_element(cell, unwrapped(value));
  if (type.is(TypeKind::Record)) return store_record(cell, value);
  if (type.is(TypeKind::Chars)) return store_text(cell, value);
  if (type.is_time()) {
    const Time time = time_from(value, type);
    if (time.type != type) give_up("{} cannot be stored as {}", time.describe(), type.str());
    return Number::of(time.count).store(cell.data);
  }
  if (!type.is_number()) give_up("the evaluator cannot fill an array of {}", type.str());
  cast_number(value.is<Time>() ? Number::of(value.as<Time>()->count) : plain(value), type.scalar()).store(cell.data);
}

void store_rows(const rt::ArrayView& target, const Value& value) {
  require_known(value);
  spend(1);
  if (is_row(value, target.element) == target.shape.empty()) give_up("an array's rows must all have one length");
  if (target.shape.empty()) return store_element(target, value);
  const Values rows = items_of(value);
  if (std::ssize(rows) != target.shape.front()) give_up("an array's rows must all have one length");
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) store_rows(row_of(target, i), rows[i]);
}

/// Widens `type`, which is None at first, until it holds every time or string in the value.
void widen(Type& type, const Value& value, std::size_t depth) {
  Type own = value.is<Array>() ? value.as<Array>()->description().element : Type();
  if (value.is<Sequence>() && depth < rt::kMaxRank) {
    spend(std::ssize(value.as<Sequence>()->items));
    for (const Value& item : value.as<Sequence>()->items) widen(type, item, depth + 1);
  }
  if (value.is<Record>()) own = value.as<Record>()->cell.as<Array>()->description().element;
  if (value.is<Time>()) own = value.as<Time>()->type;
  if (value.is<Bytes>()) own = Type::chars(std::max<std::int64_t>(1, std::ssize(value.as<Bytes>()->text)), 1);
  if (value.is<String>()) {
    spend(std::ssize(value.as<String>()->text) / 256);
    own = type.is_time() ? time_from(value, time_type(type.kind(), "").value_or(type)).type
                         : Type::chars(std::max(1, character_count(value.as<String>()->text)), 4);
  }
  if (own.is(TypeKind::None) || own.is_number() || (own.kind() != type.kind() && !type.is(TypeKind::None))) return;
  const bool wider = own.is_time() ? finer_unit(type.name(), own.name()) == own.name() : own.count() > type.count();
  if (type.is(TypeKind::None) || wider) type = own;
}

}  // namespace

Value value_at(const Value& base, rt::ArrayView cell) {
  const Type type = cell.element;
  if (type.is_number()) return Number::load(type.scalar(), cell.data);
  if (type.is_time()) return make<Time>(type, Number::load(Scalar::Int64, cell.data).as_int());
  if (type.is(TypeKind::Record)) return make<Record>(make<Array>(std::move(cell), base));
  if (!type.is(TypeKind::Chars)) give_up("the evaluator cannot read an element of the type {}", type.str());
  return type.element().is(Scalar::UInt8) ? make<Bytes>(text_at(type, cell.data))
                                          : make<String>(text_at(type, cell.data));
}

std::string text_at(Type chars, const std::byte* address) {
  constexpr char32_t kLastCharacter = 0x10FFFF;
  const Scalar unit = chars.element().scalar();
  spend(chars.count() / 16);
  std::string text;
  for (std::int64_t i = 0; i < chars.count(); ++i) {
    const auto code = static_cast<char32_t>(Number::load(unit, address + i * byte_size(unit)).bits[0]);
    unit == Scalar::UInt8 ? text.push_back(static_cast<char>(code))
                          : append_character(text, code > kLastCharacter ? U'\uFFFD' : code);
  }
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

void assign_elements(const rt::ArrayView& target, const Value& value) {
  if (target.readonly) give_up("this array is read-only");
  weigh(700);
  // A copy, since the value may be a view of the target.
  const Value source = array_from(value, target.element, Layout::C);
  copy_into(target, broadcast_to(host_view(source), target.shape));
}

rt::ArrayView field_view(const rt::ArrayView& records, const Field& field) {
  rt::ArrayView view = records;
  view.data += field.offset;
  view.element = field.type;
  std::ranges::copy(field.shape, std::back_inserter(view.shape));
  std::ranges::copy(rt::contiguous_strides(field.shape, field.type.item_size(), Layout::C),
                    std::back_inserter(view.strides));
  if (view.shape.size() > rt::kMaxRank) give_up("an array can have at most {} dimensions", rt::kMaxRank);
  return view;
}

std::optional<Value> data_array(const Value& source, const std::optional<Type>& dtype, Layout layout) {
  const bool generic = dtype && dtype->is_time() && dtype->name().empty();
  Type natural = generic ? *dtype : Type();
  widen(natural, source, 0);
  const Type element = dtype && !generic ? *dtype : natural;
  const bool is_copy = source.is<Array>() && source.as<Array>()->description().element == element;
  if (is_copy || (natural.is(TypeKind::None) && (element.is_number() || !dtype))) return std::nullopt;
  Value array = zeroed(element, shape_of(source, element), layout);
  spend_on_elements(array.as<Array>()->description().bytes() / 8);
  store_rows(host_view(array), source);
  return array;
}

}  // namespace kukri::eval
