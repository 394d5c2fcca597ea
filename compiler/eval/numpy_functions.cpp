// NumPy's ways of making an array.
#include <cmath>

#include "compiler/eval/library.hpp"
#include "compiler/eval/operators.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;
using Shape = std::vector<std::int64_t>;

Shape shape_of(const Value& value) {
  Shape shape;
  for (const Value& extent : value.is<Sequence>() ? items_of(value) : Values{value})
    shape.push_back(require_int64(extent));
  return shape;
}

Type require_dtype(const Value& value) {
  require_known(value);
  const std::optional<Type> type = value.dtype();
  if (!type || type->item_size() == 0) give_up("{} is not a dtype that kukri knows", value.describe());
  return *type;
}

Type dtype_argument(Args arguments, std::size_t position, Type otherwise) {
  const Value given = arguments.find(position, "dtype").value_or(Value());
  return given.is<None>() ? otherwise : require_dtype(given);
}

Scalar require_scalar(Type type) {
  if (!type.is_number()) give_up("the evaluator cannot fill an array of {}", type.str());
  return type.scalar();
}

Scalar natural_type(const Value& value) {
  require_known(value);
  const std::optional<Number> number = value.number();
  if (!number) give_up("an array cannot hold {}", value.describe());
  return number->type;
}

Layout order_argument(Args arguments) {
  const Value order = arguments.find(SIZE_MAX, "order").value_or(make<String>("C"));
  if (!order.is<String>() || (order.as<String>()->text != "C" && order.as<String>()->text != "F"))
    give_up("order must be 'C' or 'F'");
  return order.as<String>()->text == "C" ? Layout::C : Layout::F;
}

/// An array whose elements, in memory order, are computed when first needed.
Value generated(Type element, Shape shape, Layout layout, const std::function<Number(std::int64_t)>& at) {
  const Scalar scalar = require_scalar(element);
  return make<Array>(element, std::move(shape), layout, [=](const rt::ArrayView& view) {
    for (std::int64_t i = 0, size = view.size(); i < size; ++i)
      at(i).to(scalar).store(view.data + i * byte_size(scalar));
  });
}

Value zeros(Args a) {
  a.allow(2, {"shape", "dtype", "order"});
  return make<Array>(dtype_argument(a, 1, Scalar::Float64), shape_of(a.require(0, "shape")), order_argument(a),
                     [](const rt::ArrayView&) {});
}

Value filled(Args a, const Value& value, std::size_t dtype_position) {
  a.allow(dtype_position + 1, {"shape", "dtype", "order", "fill_value"});
  const Type element = dtype_argument(a, dtype_position, natural_type(value));
  const Number number = cast_number(value, require_scalar(element));
  return generated(element, shape_of(a.require(0, "shape")), order_argument(a),
                   [number](std::int64_t) { return number; });
}

Value arange(Args a) {
  a.allow(4, {"dtype", "step"});
  const bool one = a.positional.size() == 1;
  const Value start = one ? Value(Int{0}) : a.require(0);
  const Value stop = a.require(one ? 0 : 1);
  const Value step = a.find(2, "step").value_or(Int{1});
  const bool whole = start.integer() && stop.integer() && step.integer();
  const double count = std::ceil(require_real(binary(
      ast::BinaryOp::Div, binary(ast::BinaryOp::Sub, python_number(stop), python_number(start)), python_number(step))));
  if (!(count < 0x1p62)) give_up("this range has too many elements");
  const Type element = dtype_argument(a, 3, whole ? Scalar::Int64 : Scalar::Float64);
  // NumPy finds the first two elements, and steps by their difference in the array's own type.
  const Value first = cast_number(start, require_scalar(element));
  const Value delta =
      binary(ast::BinaryOp::Sub,
             cast_number(Value(*binary(ast::BinaryOp::Add, python_number(start), python_number(step)).number()),
                         element.scalar()),
             first);
  return generated(element, {static_cast<std::int64_t>(std::max(count, 0.0))}, Layout::C, [=](std::int64_t i) {
    return *binary(ast::BinaryOp::Add, first, binary(ast::BinaryOp::Mult, Number::of(i).to(element.scalar()), delta))
                .as<Number>();
  });
}

Value linspace(Args a) {
  a.allow(3, {"num", "dtype"});
  const double start = require_real(a.require(0));
  const double stop = require_real(a.require(1));
  const std::int64_t count = require_int64(a.find(2, "num").value_or(Int{50}));
  const Type element = dtype_argument(a, SIZE_MAX, Scalar::Float64);
  if (element.is_integer() || a.require(0).is<Number>() || a.require(1).is<Number>())
    give_up("the evaluator's linspace takes Python numbers and gives floats");
  const double step = count > 1 ? (stop - start) / static_cast<double>(count - 1) : 0;
  return generated(element, {count}, Layout::C, [=](std::int64_t i) {
    return Number::of(i > 0 && i == count - 1 ? stop : static_cast<double>(i) * step + start);
  });
}

void flatten(const Value& value, std::size_t depth, Shape& shape, Values& elements) {
  const bool nested = value.is<Sequence>() || value.is<Array>();
  const Values items = nested ? items_of(value) : Values();
  if (nested && depth == shape.size() && elements.empty() && depth < rt::kMaxRank) shape.push_back(std::ssize(items));
  if (nested ? depth >= shape.size() || shape[depth] != std::ssize(items) : depth != shape.size())
    give_up("an array's rows must all have one length");
  require_room(elements.size());
  if (!nested) elements.push_back(value);
  for (const Value& item : items) flatten(item, depth + 1, shape, elements);
}

Value array_from(const Value& source, const std::optional<Type>& dtype, Layout layout) {
  Shape shape;
  Values elements;
  flatten(source, 0, shape, elements);
  Scalar natural = elements.empty() ? Scalar::Float64 : Scalar::Bool;
  for (const Value& element : elements) natural = promote(natural, natural_type(element));
  const Type element = dtype.value_or(source.is<Array>() ? source.as<Array>()->outline().element : natural);
  std::vector<std::byte> bytes(elements.size() * element.item_size());
  for (std::size_t i = 0; i < elements.size(); ++i)
    cast_number(elements[i], require_scalar(element)).store(&bytes[i * element.item_size()]);
  return make<Array>(element, shape, layout, [bytes = std::move(bytes)](const rt::ArrayView& view) mutable {
    rt::copy_elements(view, rt::ArrayView::contiguous(bytes.data(), view.element, view.shape));
  });
}

Value array(Args a) {
  a.allow(2, {"dtype", "order"});
  const Type dtype = dtype_argument(a, 1, Type());
  return array_from(a.require(0), dtype.is(TypeKind::None) ? std::nullopt : std::optional(dtype), order_argument(a));
}

Value reshape(const Value& self, Args a) {
  a.allow(rt::kMaxRank);
  const rt::ArrayView& old = self.as<Array>()->view();
  Shape shape = shape_of(a.positional.size() == 1 ? a.positional.front() : make<Tuple>(a.positional));
  if (const auto inferred = std::ranges::find(shape, -1); inferred != shape.end()) {
    *inferred = 1;
    *inferred = old.size() / std::max<std::int64_t>(1, rt::ArrayView::contiguous(nullptr, old.element, shape).size());
  }
  rt::ArrayView view = rt::ArrayView::contiguous(old.data, old.element, shape);
  if (view.size() != old.size()) give_up("an array of {} elements cannot take this shape", old.size());
  return old.is_contiguous(Layout::C) ? make<Array>(std::move(view), self)
                                      : reshape(array_from(self, old.element, Layout::C), a);
}

}  // namespace

void add_numpy_functions(NativeTable& table) {
  table["numpy.zeros"] = table["numpy.empty"] = zeros;
  table["numpy.ones"] = [](Args a) { return filled(a, 1.0, 1); };
  table["numpy.full"] = [](Args a) { return filled(a, a.require(1, "fill_value"), 2); };
  table["numpy.arange"] = arange;
  table["numpy.linspace"] = linspace;
  table["numpy.array"] = array;
  table["numpy.dtype"] = [](Args a) {
    a.allow(1);
    return TypeValue{require_dtype(a.require(0)), true};
  };
  table["numba.from_dtype"] = [](Args a) {
    a.allow(1);
    return TypeValue{require_dtype(a.require(0)), false};
  };
}

std::optional<Value> array_attribute(const Value& self, Name name) {
  Array& array = *self.as<Array>();
  const rt::ArrayView& outline = array.outline();
  if (name == "shape") {
    Values extents;
    for (const std::int64_t extent : outline.shape) extents.emplace_back(Int{extent});
    return make<Tuple>(std::move(extents));
  }
  if (name == "size") return Int{outline.size()};
  if (name == "ndim") return Int{outline.shape.size()};
  if (name == "dtype") return TypeValue{outline.element, true};
  if (array.on_device()) return std::nullopt;
  if (name == "T") {
    rt::ArrayView view = array.view();
    std::ranges::reverse(view.shape);
    std::ranges::reverse(view.strides);
    return make<Array>(std::move(view), self);
  }
  if (name == "reshape") return make<Native>("the method 'reshape'", [self](Args a) { return reshape(self, a); });
  if (name != "astype") return std::nullopt;
  return make<Native>("the method 'astype'", [self](Args a) {
    a.allow(1, {"dtype"});
    return array_from(self, require_dtype(a.require(0, "dtype")),
                      self.as<Array>()->outline().type().layout() == Layout::F ? Layout::F : Layout::C);
  });
}

}  // namespace kukri::eval
