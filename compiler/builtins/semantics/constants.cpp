// Brings compile-time values into a kernel, and takes a kernel's constants back out.
#include "compiler/builtins/library/table.hpp"
#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/calls.hpp"
#include "compiler/builtins/semantics/ranges.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/values/data.hpp"
#include "compiler/values/nesting.hpp"

namespace kukri::builtins {
namespace {

void require_room_to_freeze(const Context& c, const values::Array& array) {
  std::int64_t bytes = array.description().bytes();
  for (const auto& earlier : c.unit.frozen_arrays) bytes += earlier.first->description().bytes();
  if (bytes <= limits::kAllFrozenBytes) return;
  c.error(Code::Limit, "this brings the arrays that are frozen into the kernel past the limit of {} bytes",
          limits::kAllFrozenBytes)
      .help("pass some of them as arguments")
      .raise();
}

/// A host array is frozen into the code; a device array is used where it is.
Val lift_array(Context& c, const std::shared_ptr<values::Array>& source) {
  if (!source->on_device() && source->description().bytes() > limits::kFrozenBytes) {
    c.error(Code::Limit, "this global array has {} bytes, past the limit of {} for one that is frozen into a kernel",
            source->description().bytes(), limits::kFrozenBytes)
        .help("pass it as an argument")
        .raise();
  }
  if (!source->on_device() && !c.unit.frozen_arrays.contains(source)) require_room_to_freeze(c, *source);
  rt::ArrayView view = source->view();
  Array array;
  if (source->on_device()) {
    c.unit.program.captured.push_back(source);
    array.data = c.b.constant(Repr::Ptr, reinterpret_cast<std::uintptr_t>(view.data));
  } else {
    view = rt::ArrayView::contiguous(nullptr, view.element, view.shape,
                                     view.type().layout() == Layout::F ? Layout::F : Layout::C);
    view.readonly = true;
    const auto [entry, added] = c.unit.frozen_arrays.try_emplace(source, c.unit.program.globals.size());
    if (added) {
      std::string bytes(view.bytes(), '\0');
      rt::ArrayView copy = view;
      copy.data = reinterpret_cast<std::byte*>(bytes.data());
      rt::copy_elements(copy, source->view());
      c.new_global({.size = view.bytes(), .alignment = 16, .bytes = std::move(bytes)});
    }
    array.data = c.b.global(entry->second);
  }
  array.type = view.type();
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    array.shape.push_back(c.b.i64(view.shape[axis]));
    if (array.type.layout() == Layout::Any) array.strides.push_back(c.b.i64(view.strides[axis]));
  }
  return array.val();
}

Vals lift_all(Context& c, const values::Values& values, std::string_view what) {
  if (values.size() > limits::kTupleMembers) {
    c.error(Code::Limit, "a tuple of {} members is past the limit of {}", values.size(), limits::kTupleMembers)
        .help("use a NumPy array")
        .raise();
  }
  Vals lifted;
  for (const values::Value& value : values) lifted.push_back(lift(c, value, what));
  return lifted;
}

}  // namespace

Val lift(Context& c, Number number) {
  Val value{number.type, {}};
  for (const Repr part : value.type.parts()) value.parts.push_back(c.b.constant(part, number.bits[value.parts.size()]));
  return value;
}

Val lift(Context& c, const values::Value& value, std::string_view what) {
  if (const auto poison = value.poison()) poison->explain(c.b.span, what).raise();
  if (const auto* const number = value.as<Number>()) return as_numpys(c, lift(c, *number));
  if (const std::optional<Number> number = value.number())
    return c.options.weak_literals ? weak(lift(c, *number)) : lift(c, *number);
  if (value.is<values::Int>())
    c.error(Code::Conversion, "the integer {} fits neither int64 nor uint64", value.describe()).raise();
  if (value.is<values::None>()) return {};
  if (const std::string excess = values::excess_nesting(value); !excess.empty())
    c.error(Code::Limit, "{}", excess).help("use a NumPy array").raise();
  if (value.is<values::Tuple>()) return tuple_of(lift_all(c, value.as<values::Tuple>()->items, what));
  if (const auto* const range = value.as<eval::Range>(); range != nullptr && !range->bounds.empty())
    return make_range(c, lift_all(c, range->bounds, what));
  if (const std::optional<values::Partial> call = eval::partial_in(value)) {
    Keywords keywords;
    for (const auto& [name, given] : call->keywords) keywords.emplace_back(name, lift(c, given, what));
    return partial_of(lift(c, call->function, what), lift_all(c, call->positional, what), keywords);
  }
  if (value.is<eval::Range>() || value.is<eval::Iterator>()) return lift(c, eval::for_kernels(value), what);
  if (const auto* slice = value.as<values::Slice>())
    return composite_of(Form::Slice, lift_all(c, {slice->start, slice->stop, slice->step}, what));
  if (value.is<values::Array>()) return lift_array(c, value.share<values::Array>());
  if (const std::optional<values::Payload> payload = values::payload_of(value))
    return {payload->type, lift(c, payload->bits).parts};
  if (const auto* tuple = value.as<values::NamedTuple>()) {
    const Vals members = lift_all(c, tuple->items, what);
    return assemble(tuple->type(types_of(members)), members);
  }
  if (const auto* record = value.as<values::Record>()) {
    const Array cell(lift(c, record->cell, what));
    return cell.load(c, cell.data);
  }
  if (const auto* named = value.as<values::Builtin>()) {
    const Entry* const entry = find_entry(named->path.str());
    if (entry != nullptr && entry->is_value()) return entry->emit(c, {});
  }
  return {c.unit.constants.type_of(value), {}};
}

Val as_numpys(Context& c, Val value) {
  const std::optional<std::uint64_t> bits =
      value.type.is_number() ? c.b.function().constant(value.parts[0]) : std::nullopt;
  if (!bits) return value;
  value.parts[0] = c.b.constant(c.b.type_of(value.parts[0]), *bits);
  c.numpy_constants.insert(value.parts[0]);
  return value;
}

bool is_numpys(const Context& c, const Val& value) {
  return value.type.is_number() && c.numpy_constants.contains(value.parts[0]);
}

std::optional<values::Value> lower(const Context& c, const Val& value) {
  if (value.is_none()) return values::Value();
  if (value.type.is(TypeKind::Constant)) return c.unit.constants[value.type];
  if (value.type.is_int65()) {
    const std::optional<std::uint64_t> bits = c.b.function().constant(value.parts[0]);
    const std::optional<bool> negative = c.b.known_truth(value.parts[1]);
    if (!bits || !negative) return std::nullopt;
    return values::Int{*bits} - (*negative ? values::Int{1} << 64 : 0);
  }
  if (value.type.is_number()) {
    Number number{value.type.scalar()};
    for (std::size_t i = 0; i < value.parts.size(); ++i) {
      const std::optional<std::uint64_t> bits = c.b.function().constant(value.parts[i]);
      if (!bits) return std::nullopt;
      number.bits[i] = *bits;
    }
    const bool is_pythons = number.type == Scalar::Bool || number.type == Scalar::Int64 ||
                            number.type == Scalar::Float64 || number.type == Scalar::Complex128;
    return is_pythons ? values::python_number(number) : number;
  }
  if (!value.type.is(TypeKind::Tuple) && !value.type.is(Form::Slice)) return std::nullopt;
  values::Values items;
  for (const Val& member : members_of(value)) {
    std::optional<values::Value> item = lower(c, member);
    if (!item) return std::nullopt;
    items.push_back(std::move(*item));
  }
  if (!value.type.name().empty())
    return values::make<values::NamedTuple>(value.type.name(), value.type.labels(), std::move(items),
                                            value.type.own_methods(), value.type.class_number());
  return value.type.is(Form::Slice) ? values::make<values::Slice>(items[0], items[1], items[2])
                                    : values::make<values::Tuple>(std::move(items));
}

values::Value require_constant(const Context& c, const Val& value, std::string_view what) {
  std::optional<values::Value> known = lower(c, value);
  if (!known)
    c.error(Code::NotConstant, "{} must be known at compile time", what)
        .help(
            "build it from literals, globals and closure variables, or in a launch from blockDim and the arguments' "
            "integers and extents")
        .raise();
  return *known;
}

std::int64_t require_constant_integer(const Context& c, const Val& value, std::string_view what) {
  if (!value.type.is_integer())
    c.error(Code::Arguments, "{} must be an integer, not {}", what, value.type.str()).raise();
  return static_cast<std::int64_t>(
      std::min<values::Int>(require_constant(c, value, what).integer().value_or(0), INT64_MAX));
}

Type require_dtype(const Context& c, const Val& value) {
  if (value.type.is(TypeKind::Constant) && values::class_info(c.unit.constants[value.type]))
    return values::layout_of(c.unit.constants[value.type], c.b.span);
  const std::optional<Type> type =
      value.type.is(TypeKind::Constant) ? c.unit.constants[value.type].dtype() : std::nullopt;
  if (type && type->is_int65()) {
    c.error(Code::Arguments, "no dtype holds every value of a uint64 that has met a signed integer")
        .help("name uint64 or int64")
        .raise();
  }
  if (!type || type->item_size() == 0)
    c.error(Code::Arguments, "a dtype such as float32 is needed here, not {}", value.type.str()).raise();
  return *type;
}

}  // namespace kukri::builtins
