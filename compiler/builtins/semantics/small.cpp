#include "compiler/builtins/semantics/small.hpp"

#include <algorithm>
#include <utility>

#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/types/merge.hpp"
#include "runtime/support/text.hpp"

namespace kukri::builtins {
namespace {

std::int64_t known_extent(const Context& c, const Array& array, std::size_t axis) {
  if (const std::optional<std::int64_t> extent = c.b.known(array.shape[axis])) return *extent;
  c.error(Code::NotConstant, "this makes a new array, so the extent of axis {} of {} must be known at compile time",
          axis, array.type.str())
      .help(
          "a launch supplies its arguments' extents, and a signature can state them, as in f8[:, 3]; slice with "
          "constants")
      .raise();
}

[[noreturn]] void refuse_elements(const Context& c, Type type) {
  c.error(Code::Conversion, "a small array is made of numbers, not of {}", type.str()).raise();
}

/// A literal, a global or a weak number. Any other may be one of NumPy's, so it keeps its width.
bool is_pythons(const Context& c, const Val& number) {
  const std::optional<values::Value> known = lower(c, number);
  return number.type.is_weak() || (known && !known->is<Number>() && !is_numpys(c, number));
}

Small joined(Context& c, const Vals& members) {
  Small whole{Scalar::Float64, {std::ssize(members)}, {}};
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Small each = small_of(c, members[i]);
    if (i == 0) whole.shape.insert(whole.shape.end(), each.shape.begin(), each.shape.end());
    if (!std::ranges::equal(each.shape, std::span(whole.shape).subspan(1)))
      c.error(Code::Shape, "the members of this sequence differ in shape, so they make no array").raise();
    small_size(c, whole.shape);
    whole.element = i == 0 ? each.element : promote(whole.element, each.element);
    whole.items.insert(whole.items.end(), each.items.begin(), each.items.end());
  }
  return whole.as(c, whole.element);
}

}  // namespace

Small Small::of(Context& c, Scalar element, Shape shape, const std::function<Val(const Shape&)>& item) {
  Small made{element, std::move(shape), {}};
  Shape position(made.shape.size());
  for (std::int64_t left = small_size(c, made.shape); left > 0; --left) {
    made.items.push_back(convert(c, item(position), element));
    for (std::size_t axis = position.size(); axis-- > 0; position[axis] = 0) {
      if (++position[axis] < made.shape[axis]) break;
    }
  }
  return made;
}

Val Small::val() const { return shape.empty() ? items.front() : assemble(Type::small(element, shape), items); }

const Val& Small::at(const Shape& position) const {
  std::int64_t flat = 0;
  auto along = position.end() - rank();
  for (const std::int64_t extent : shape) {
    flat = flat * extent + (extent == 1 ? 0 : *along);
    ++along;
  }
  return items[flat];
}

Small Small::as(Context& c, Scalar type) const {
  Small converted{type, shape, items};
  for (Val& item : converted.items) item = convert(c, item, type);
  return converted;
}

bool is_small(Type type) {
  return type.is(Form::Small) || (type.is(Form::Union) && std::ranges::any_of(type.alternatives(), is_small));
}

std::string shape_text(const Shape& shape) {
  const std::string extents = join(shape, ", ", [](std::int64_t extent) { return std::to_string(extent); });
  return "(" + extents + (shape.size() == 1 ? ",)" : ")");
}

std::int64_t small_size(const Context& c, const Shape& shape) {
  constexpr std::int64_t kPast = limits::kSmallElements + 1;
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) c.error(Code::Shape, "an array cannot have the shape {}", shape_text(shape)).raise();
    size = std::min(size * std::min(extent, kPast), kPast);
  }
  if (size < kPast && shape.size() <= rt::kMaxRank) return size;
  c.error(Code::NeedsHeap, "a new array of shape {} is past the limit of {} elements for a small array",
          shape_text(shape), limits::kSmallElements)
      .help("loop over the elements, update an array in place, or make room with cuda.local.array(shape, dtype)")
      .raise();
}

Shape shape_of(Context& c, const Val& value) {
  if (!value.type.is(TypeKind::Array)) return small_of(c, value).shape;
  const Array array(with_whole_windows(c, value));
  Shape shape;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) shape.push_back(known_extent(c, array, axis));
  return shape;
}

Small small_of(Context& c, const Val& value) {
  const Val given = operand_of(c, value);
  if (given.type.is_number())
    return {given.type.scalar(), {}, {convert(c, given, given.type.scalar())}, is_pythons(c, given)};
  if (given.type.is(Form::Small)) return {given.type.scalar(), given.type.extents(), members_of(given)};
  if (given.type.is(TypeKind::Tuple)) return joined(c, members_of(given));
  if (given.type.is(Form::Range)) return joined(c, members_of(call_builtin(c, "tuple", {given})));
  if (given.type.is(TypeKind::Constant) && c.unit.constants[given.type].is<values::List>())
    return small_of(c, lift(c, values::make<values::Tuple>(c.unit.constants[given.type].as<values::List>()->items)));
  if (!given.type.is(TypeKind::Array)) refuse_elements(c, given.type);
  if (!given.type.element().is_number()) refuse_elements(c, given.type.element());
  const Array array(with_whole_windows(c, given));
  return Small::of(c, array.element().scalar(), shape_of(c, array.val()), [&](const Shape& position) {
    ir::ValueIds at;
    for (const std::int64_t each : position) at.push_back(c.b.i64(each));
    return array.load(c, array.address(c.b, at));
  });
}

Array spilled(Context& c, const Small& small) {
  const std::int64_t size = byte_size(small.element);
  Array array;
  array.type = Type::array(small.element, small.rank(), Layout::C, true);
  array.data = c.b.local(std::max(std::ssize(small.items) * size, size), array.alignment());
  for (const std::int64_t extent : small.shape) array.shape.push_back(c.b.i64(extent));
  for (std::int64_t i = 0; i < std::ssize(small.items); ++i)
    store_element(c, small.element, c.b.offset(array.data, c.b.i64(i), size), array.alignment(), small.items[i]);
  return array;
}

int axis_argument(Context& c, const Val& given, int rank) {
  const std::int64_t axis = require_constant_integer(c, operand_of(c, given), "the axis");
  if (axis < -rank || axis >= rank)
    c.error(Code::Shape, "axis {} is out of bounds for an array of {}", axis, count_of(rank, "dimension")).raise();
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Val with_known_extents(Context& c, Val array) {
  if (array.type.extents().empty() && !c.unit.tracks_extents) return array;
  Shape extents = array.type.extents();
  extents.resize(array.type.rank(), kAnyExtent);
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    ir::ValueId& part = array.parts[1 + axis];
    if (const std::optional<std::int64_t> known = c.b.known(part)) {
      extents[axis] = *known;
    } else if (extents[axis] != kAnyExtent) {
      part = c.b.i64(extents[axis]);
    }
  }
  array.type = array.type.with_extents(std::move(extents));
  return array;
}

void require_whole_window(Context& c, ir::ValueId is_whole, std::int64_t length) {
  c.raise_unless(
      is_whole, "ValueError",
      fmt::format("a slice is used as a small array of {} elements, but reaches past an end of its axis", length));
}

Val with_whole_windows(Context& c, Val array) {
  for (ir::ValueId& extent : std::span(array.parts).subspan(1, array.type.rank())) {
    const auto window = c.windows.find(extent);
    if (window == c.windows.end()) continue;
    const ir::ValueId given = std::exchange(extent, c.b.i64(window->second));
    require_whole_window(c, c.b.op(ir::Op::Eq, {given, extent}), window->second);
  }
  return with_known_extents(c, std::move(array));
}

void require_extents(Context& c, const Array& array, Type stated) {
  for (std::size_t axis = 0; axis < stated.extents().size(); ++axis) {
    if (stated.extents()[axis] == kAnyExtent) continue;
    c.raise_unless(
        c.b.op(ir::Op::Eq, {array.shape[axis], c.b.i64(stated.extents()[axis])}), "ValueError",
        fmt::format("an array with {} elements on axis {} is no {}", rt::kFailureValueMark, axis, stated.str()),
        {array.shape[axis]});
  }
}

}  // namespace kukri::builtins
