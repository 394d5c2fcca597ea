// NumPy's ways of making an array, and an array's attributes.
#include <cmath>

#include "compiler/eval/model.hpp"
#include "compiler/eval/numpy/elements.hpp"
#include "compiler/eval/numpy/lanes.hpp"
#include "compiler/eval/numpy/numpy_numbers.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;

std::optional<Type> dtype_argument(Args arguments, std::size_t position) {
  const Value given = arguments.find(position, "dtype").value_or(Value());
  return given.is<None>() ? std::nullopt : std::optional(dtype_from(given));
}

Layout order_argument(Args arguments, Layout otherwise) {
  const std::optional<Value> given = arguments.find(SIZE_MAX, "order");
  const std::string order = given ? to_text(*given).value_or("") : "K";
  if (order != "C" && order != "F" && order != "K") give_up("order must be 'C', 'F' or 'K'");
  return order == "C" ? Layout::C : order == "F" ? Layout::F : otherwise;
}

/// `np.zeros`, `np.ones` and `np.full`, or their `_like` forms.
Value filled(Args a, const std::optional<Value>& value, std::size_t dtype_position, bool like) {
  a.allow(dtype_position + 1, {like ? "dtype" : "shape", "dtype", "order", "fill_value"});
  const Value model = like ? as_array(a.require(0)) : Value();
  const Shape shape = like ? model.as<Array>()->description().shape : shape_from(a.require(0, "shape"));
  const Type natural = (like ? model : as_array(value.value_or(0.0))).as<Array>()->description().element;
  const Type element = dtype_argument(a, dtype_position).value_or(natural);
  const Layout layout = order_argument(a, layout_of(model));
  if (!value) return zeroed(element, shape, layout);
  if (!element.is_number()) {
    Value array = zeroed(element, shape, layout);
    assign_elements(host_view(array), *value);
    return array;
  }
  const Number number = cast_number(*value, element.scalar());
  return with_lane(number.type, [&]<class Lane>(Lane) {
    return generated(element, shape, layout, [each = lane_of<Lane>(number)](std::int64_t) { return each; });
  });
}

Value arange(Args a) {
  a.allow(4, {"dtype", "step"});
  const bool one = a.positional.size() == 1;
  const Value start = one ? Value(Int{0}) : python_number(a.require(0));
  const Value stop = python_number(a.require(one ? 0 : 1));
  const Value step = python_number(a.find(2, "step").value_or(Int{1}));
  // NumPy promotes the arguments with int64.
  const auto is_uint64 = [](const Value& each) {
    return each.is<Number>() && each.as<Number>()->type == Scalar::UInt64;
  };
  const bool whole =
      start.integer() && stop.integer() && step.integer() && std::ranges::none_of(a.positional, is_uint64);
  const double count =
      std::ceil(require_real(binary(ast::BinaryOp::Div, binary(ast::BinaryOp::Sub, stop, start), step)));
  if (!(count < 0x1p62)) give_up("this range has too many elements");
  const Scalar type = require_scalar(dtype_argument(a, 3).value_or(whole ? Scalar::Int64 : Scalar::Float64));
  if (type == Scalar::Bool) give_up("the evaluator makes no range of bools");
  // NumPy finds the first two elements, and steps by their difference in the array's own type, or in float32.
  const Scalar working = type == Scalar::Float16 ? Scalar::Float32 : type;
  const Value next = binary(ast::BinaryOp::Add, start, step);
  return with_lane(type, [&]<class Lane>(Lane) {
    const auto first = lane_of<Lane>(cast_number(start, type));
    const auto second = lane_of<Lane>(cast_number(cast_number(next, natural_type(next)), type));
    const Lane delta = rounded_to(working, second - first);
    return generated(type, {static_cast<std::int64_t>(std::max(count, 0.0))}, Layout::C, [=](std::int64_t i) {
      const Lane offset = rounded_to(working, operate(ast::BinaryOp::Mult, rounded_to(working, Lane(i)), delta));
      return i == 0 ? first : i == 1 ? second : rounded_to(working, first + offset);
    });
  });
}

Value linspace(Args a) {
  a.allow(4, {"num", "endpoint", "dtype"});
  const double start = require_real(a.require(0));
  const double stop = require_real(a.require(1));
  const std::int64_t count = require_int64(a.find(2, "num").value_or(Int{50}));
  if (count < 0) give_up("linspace cannot make {} elements", count);
  const std::int64_t intervals = count - (truth(a.find(3, "endpoint").value_or(true)) ? 1 : 0);
  if (byte_size(natural_type(a.require(0))) < 8 || byte_size(natural_type(a.require(1))) < 8)
    give_up("the evaluator's linspace computes only in float64");
  const Type element = dtype_argument(a, SIZE_MAX).value_or(Scalar::Float64);
  const double step = intervals > 0 ? (stop - start) / static_cast<double>(intervals) : 0;
  return generated(element, {count}, Layout::C, [=, floors = element.is_integer()](std::int64_t i) {
    const double value = i > 0 && i == intervals ? stop : static_cast<double>(i) * step + start;
    return floors ? std::floor(value) : value;
  });
}

Value eye(Args a) {
  a.allow(2, {"dtype", "k"});
  const std::int64_t rows = require_int64(a.require(0));
  const std::int64_t columns = require_int64(a.find(1, "").value_or(Int{rows}));
  const std::int64_t diagonal = require_int64(a.find(SIZE_MAX, "k").value_or(Int{0}));
  return generated(dtype_argument(a, SIZE_MAX).value_or(Scalar::Float64), {rows, columns}, Layout::C,
                   [=](std::int64_t i) { return i % columns - i / columns == diagonal; });
}

Value copy(Args a) {
  a.allow(2, {"dtype", "order"});
  return array_from(a.require(0), dtype_argument(a, 1), order_argument(a, layout_of(a.require(0))));
}

/// The array itself if it has the dtype and the layout already. Layout::Any asks for none.
Value converted(Args a, Layout layout) {
  a.allow(2, {"dtype"});
  Value source = a.require(0);
  const std::optional<Type> dtype = dtype_argument(a, 1);
  // The two that ask for a layout give at least one dimension.
  const bool is_single = source.number() || (source.is<Array>() && !has_rows(source));
  if (layout != Layout::Any && is_single) source = reshaped(array_from(source, dtype, Layout::C), {1});
  if (const Array* const array = source.as<Array>()) {
    const rt::ArrayView& view = array->description();
    if (dtype.value_or(view.element) == view.element && (layout == Layout::Any || view.is_contiguous(layout)))
      return source;
  }
  return array_from(source, dtype, layout == Layout::Any ? layout_of(source) : layout);
}

Value nested_lists(const Value& value) {
  if (!value.is<Array>()) return python_number(value);
  Values items = items_of(value);
  std::ranges::transform(items, items.begin(), nested_lists);
  return make<List>(std::move(items));
}

}  // namespace

void add_numpy_functions(NativeTable& table) {
  add_shape_functions(table);
  add_reductions(table);
  add_vector_functions(table);
  add_ufuncs(table);
  for (const bool like : {false, true}) {
    const std::string suffix = like ? "_like" : "";
    table["numpy.zeros" + suffix] = table["numpy.empty" + suffix] = [like](Args a) { return filled(a, {}, 1, like); };
    table["numpy.ones" + suffix] = [like](Args a) { return filled(a, 1.0, 1, like); };
    table["numpy.full" + suffix] = [like](Args a) { return filled(a, a.require(1, "fill_value"), 2, like); };
  }
  table["numpy.arange"] = arange;
  table["numpy.linspace"] = linspace;
  table["numpy.eye"] = table["numpy.identity"] = eye;
  table["numpy.array"] = table["numpy.copy"] = table["ndarray.astype"] = copy;
  table["numpy.asarray"] = [](Args a) { return converted(a, Layout::Any); };
  table["numpy.ascontiguousarray"] = [](Args a) { return converted(a, Layout::C); };
  table["numpy.asfortranarray"] = [](Args a) { return converted(a, Layout::F); };
  table["numba.from_dtype"] = [](Args a) { return TypeValue{dtype_from(a.only()), false}; };
  table["ndarray.copy"] = [](Args a) {
    a.allow(1, {"order"});
    return array_from(a.require(0), std::nullopt, order_argument(a, Layout::C));
  };
  table["ndarray.tolist"] = [](Args a) { return nested_lists(unwrapped(a.only())); };
  table["ndarray.item"] = [](Args a) { return python_number(unwrapped(reshaped(as_array(a.only()), {}))); };
  table["ndarray.setflags"] = [](Args a) {
    a.allow(2, {"write"});
    if (truth(a.require(1, "write"))) give_up("the evaluator only takes the permission to write away");
    a.require(0).as<Array>()->set_readonly();
    return Value();
  };
  table["ndarray.conj"] = [](Args a) {
    return is_complex(natural_type(a.only())) ? call_library(builtin("numpy.conj"), a) : a.only();
  };
  table["ndarray.fill"] = [](Args a) {
    a.allow(2);
    store(a.require(0), Ellipsis{}, a.require(1));
    return Value();
  };
}

std::optional<Value> array_attribute(const Value& self, Name name) {
  static constexpr std::string_view kOwnMethods[] = {"astype", "conj",     "copy",   "fill", "flatten",
                                                     "item",   "setflags", "tolist", "view"};
  static constexpr std::string_view kSharedMethods[] = {
      "all",  "any",   "argmax", "argmin", "cumprod", "cumsum", "dot",     "max", "mean",     "min",
      "prod", "ravel", "repeat", "clip",   "reshape", "round",  "squeeze", "sum", "transpose"};
  Value array = as_array(self);
  const rt::ArrayView& description = array.as<Array>()->description();
  if (name == "shape") return shape_tuple(description.shape);
  if (name == "strides")
    return has_guessed_layout(array) ? std::nullopt : std::optional(shape_tuple(description.strides));
  if (name == "size") return Int{description.size()};
  if (name == "ndim") return Int{description.shape.size()};
  if (name == "itemsize") return Int{description.element.item_size()};
  if (name == "nbytes") return Int{description.bytes()};
  if (name == "dtype") return TypeValue{description.element, true, true};
  if (array.as<Array>()->on_device()) return std::nullopt;
  if (name == "T") return transposed(array);
  if ((name == "real" || name == "imag") && description.element.is_number()) {
    if (!description.element.is_complex() && name == "real") return array;
    if (!description.element.is_complex()) {
      Value zeros = zeroed(description.element, description.shape, layout_of(array));
      zeros.as<Array>()->set_readonly();
      return zeros;
    }
    rt::ArrayView view = host_view(array);
    view.element = real_part(view.element.scalar());
    view.data += name == "imag" ? view.element.item_size() : 0;
    return make<Array>(std::move(view), array);
  }
  const bool is_own = std::ranges::count(kOwnMethods, name.str()) > 0;
  if (!is_own && std::ranges::count(kSharedMethods, name.str()) == 0) return std::nullopt;
  const Value function = builtin((is_own ? "ndarray." : "numpy.") + name.str());
  const auto body = [=](CallArguments a) {
    a.positional.insert(a.positional.begin(), array);
    const Value result = call_library(function, a);
    return self.is<Array>() ? result : unwrapped(result);
  };
  return make<Native>("the method '" + name.str() + "'", body, Values{self});
}

}  // namespace kukri::eval
