// NumPy's operators and ufuncs, on its scalars and arrays alike.
#include "compiler/eval/numpy/numpy_numbers.hpp"

#include "compiler/eval/numpy/lanes.hpp"
#include "compiler/eval/python/data_operations.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;
using ast::BinaryOp;
using ast::CompareOp;

/// A number of any kind, or an array of at least one dimension.
Value operand_from(const Value& value) {
  require_known(value);
  return value.is<Sequence>() ? as_array(value) : unwrapped(plain(value));
}

/// A single number in this type. An array is converted as it is read.
Value in_type(const Value& operand, Scalar type) { return operand.is<Array>() ? operand : cast_number(operand, type); }
/// A Python number as the NumPy scalar that a ufunc makes of it.
Value strong(const Value& operand) { return in_type(operand, natural_type(operand)); }

/// The narrowest float that NumPy's math functions compute a type in.
Scalar inexact(Scalar type) {
  if (is_float(repr_of(type))) return type;
  return byte_size(type) == 1 ? Scalar::Float16 : byte_size(type) == 2 ? Scalar::Float32 : Scalar::Float64;
}

/// For the ufuncs that have no loop for bools.
Scalar counting(Scalar type) { return type == Scalar::Bool ? Scalar::Int8 : type; }

/// The type that the operator computes in, if it takes operands of this one.
std::optional<Scalar> loop_type(BinaryOp op, Scalar type) {
  using enum BinaryOp;
  const auto provided = [](bool holds, Scalar result) { return holds ? std::optional(result) : std::nullopt; };
  switch (op) {
    case Add:
    case Mult: return type;
    case Sub: return provided(type != Scalar::Bool, type);
    case Div: return is_float(repr_of(type)) ? type : Scalar::Float64;
    case Pow: return counting(type);
    case Mod:
    case FloorDiv: return provided(!is_complex(type), counting(type));
    case LShift:
    case RShift: return provided(!is_float(repr_of(type)), counting(type));
    default: return provided(op != MatMult && !is_float(repr_of(type)), type);
  }
}

template <class Lane>
bool holds(CompareOp op, Lane a, Lane b) {
  switch (op) {
    case CompareOp::Lt: return a < b;
    case CompareOp::LtE: return a <= b;
    case CompareOp::Gt: return a > b;
    case CompareOp::GtE: return a >= b;
    default: return (a == b) == (op == CompareOp::Eq);
  }
}

/// A NaN wins.
template <class Lane>
Lane extreme(CompareOp better, Lane a, Lane b) {
  return a != a || holds(better, a, b) ? a : b;  // NOLINT(misc-redundant-expression)
}

template <class Function>
Native::Body ufunc(std::size_t count, const Function& function) {
  return [count, function](Args a) -> Value {
    a.allow(count);
    Values operands;
    for (std::size_t i = 0; i < count; ++i) operands.push_back(operand_from(a.require(i)));
    return function(operands);
  };
}

/// NumPy reports that an integer overflows only in a quotient, or in the operators of its scalars.
void note_overflow(BinaryOp op, Int a, Int b, Scalar type) {
  Int exact = 0;
  if (op == BinaryOp::Mult && __builtin_mul_overflow(a, b, &exact)) return note_float_error();
  if (op == BinaryOp::Add || op == BinaryOp::Sub || op == BinaryOp::FloorDiv) exact = operate(op, a, b);
  if (type != Scalar::Bool && lane_of<Int>(number_of(exact, type)) != exact) note_float_error();
}

Value square(const Value& operand) {
  return binary(BinaryOp::Pow, operand, number_of(Int{2}, counting(natural_type(operand))));
}

Value absolute(const Values& v) {
  const Scalar type = natural_type(v[0]);
  if (v[0].is<Number>() && v[0].integer().value_or(0) < 0) note_overflow(BinaryOp::Sub, 0, *v[0].integer(), type);
  const auto size = []<class Lane>(Lane x) {
    if constexpr (std::is_same_v<Lane, Int>) {
      return x < 0 ? -x : x;
    } else {
      if constexpr (std::is_same_v<Lane, Complex>) weigh(25);
      return std::abs(x);
    }
  };
  return with_lane(type, [&]<class Lane>(Lane) { return map_elements<Lane>({strong(v[0])}, real_part(type), size); });
}

Value sign(const Values& v) {
  const Scalar type = natural_type(v[0]);
  return with_real_lane(type, [&]<class Lane>(Lane zero) {
    return map_elements<Lane>({strong(v[0])}, type, [=](Lane x) {
      return x > 0 ? Lane{1} : x < 0 ? Lane{-1} : x == 0 ? zero : x;
    });
  });
}

Value conjugate(const Values& v) {
  const Scalar type = counting(natural_type(v[0]));
  if (!is_complex(type)) return unwrapped(array_from(v[0], type, layout_of(v[0])));
  return map_elements<Complex>({strong(v[0])}, type, [](Complex z) { return std::conj(z); });
}

Value rounded(Args a) {
  a.allow(2, {"decimals"});
  const std::int64_t digits = require_int64(a.find(1, "decimals").value_or(Int{0}));
  if (digits < 0 || digits > 22) give_up("the evaluator's np.round takes from 0 to 22 decimals");
  const Value operand = strong(operand_from(a.require(0)));
  if (is_integer(natural_type(operand))) return unwrapped(array_from(operand, std::nullopt, layout_of(operand)));
  const Scalar type = inexact(natural_type(operand));
  if (is_complex(type)) give_up("the evaluator does not round complex numbers");
  const double scale = rounded_to(type, std::pow(10.0, digits));
  return map_elements<double>({operand}, type,
                              [=](double x) { return std::nearbyint(rounded_to(type, x * scale)) / scale; });
}

Value extreme_of(CompareOp better, const Values& v) {
  const Scalar type = numpy_type(v[0], v[1]);
  return with_real_lane(type, [&]<class Lane>(Lane) {
    return map_elements<Lane, Lane>({in_type(v[0], type), in_type(v[1], type)}, type,
                                    [better](Lane a, Lane b) { return extreme(better, a, b); });
  });
}

Value clip(const Values& v) {
  const Scalar type = numpy_type(Values{strong(v[0]), v[1], v[2]});
  return with_real_lane(type, [&]<class Lane>(Lane) {
    return map_elements<Lane, Lane, Lane>(
        {in_type(v[0], type), in_type(v[1], type), in_type(v[2], type)}, type,
        [](Lane x, Lane low, Lane high) { return extreme(CompareOp::Lt, extreme(CompareOp::Gt, x, low), high); });
  });
}

Value where(const Values& v) {
  const Scalar type = numpy_type(v[1], v[2]);
  return with_lane(type, [&]<class Lane>(Lane) {
    return map_elements<Complex, Lane, Lane>({strong(v[0]), in_type(v[1], type), in_type(v[2], type)}, type,
                                             [](Complex test, Lane yes, Lane no) { return test != 0.0 ? yes : no; });
  });
}

/// Whether the function takes about as long as a sum.
bool is_quick(std::string_view name) {
  static constexpr std::string_view kNames[] = {"sqrt",     "fabs",    "floor",   "ceil",    "trunc",  "rint",
                                                "copysign", "radians", "degrees", "deg2rad", "rad2deg"};
  return std::ranges::count(kNames, name) > 0;
}

/// The C library reduces a large angle with many digits of pi.
Cost cost_of_reducing(double angle) { return std::fabs(angle) > 1e8 ? 120 : 0; }

Value apply_math(const RealFunction& function, const Values& v) {
  const std::string_view name = function.numpy_name;
  const Scalar given = numpy_type(v.front(), v.back());
  const bool is_whole = !is_float(repr_of(given));
  if (is_whole && (name == "floor" || name == "ceil" || name == "trunc"))
    return unwrapped(array_from(v[0], std::nullopt, layout_of(v[0])));
  if (is_whole && name == "fmod") {
    return map_elements<Int, Int>({in_type(v[0], given), in_type(v[1], given)}, counting(given),
                                  [](Int a, Int b) { return b == 0 ? operate(BinaryOp::Mod, a, b) : a % b; });
  }
  const bool are_strong = std::ranges::all_of(v, is_numpys);
  const Scalar type =
      are_strong ? promote(inexact(natural_type(v.front())), inexact(natural_type(v.back()))) : inexact(given);
  if (is_complex(type) && function.complex == nullptr) give_up("the evaluator's np.{} takes only real numbers", name);
  if (is_complex(type)) {
    return map_elements<Complex>({in_type(v[0], type)}, type, [&](Complex z) {
      weigh(80 + cost_of_reducing(z.real()) + cost_of_reducing(z.imag()));
      return function.complex(z);
    });
  }
  const Cost cost = is_quick(name) ? 0 : 25;
  if (function.unary != nullptr) {
    const bool is_periodic = name == "sin" || name == "cos" || name == "tan";
    return map_elements<double>({in_type(v[0], type)}, type, [&](double x) {
      weigh(cost + (is_periodic ? cost_of_reducing(x) : 0));
      // NumPy's vector loops take powers of even a tiny angle.
      if (is_periodic && x != 0 && std::isless(std::fabs(x), type == Scalar::Float64 ? 1e-70 : 1e-9))
        note_float_error();
      return function.unary(x);
    });
  }
  return map_elements<double, double>({in_type(v[0], type), in_type(v[1], type)}, type, [&](double x, double y) {
    weigh(cost);
    return function.binary(x, y);
  });
}

void add_operators(NativeTable& table) {
  static constexpr std::pair<const char*, BinaryOp> kOperators[] = {
      {"add", BinaryOp::Add},           {"subtract", BinaryOp::Sub},       {"multiply", BinaryOp::Mult},
      {"divide", BinaryOp::Div},        {"true_divide", BinaryOp::Div},    {"floor_divide", BinaryOp::FloorDiv},
      {"mod", BinaryOp::Mod},           {"remainder", BinaryOp::Mod},      {"power", BinaryOp::Pow},
      {"left_shift", BinaryOp::LShift}, {"right_shift", BinaryOp::RShift}, {"bitwise_and", BinaryOp::BitAnd},
      {"bitwise_or", BinaryOp::BitOr},  {"bitwise_xor", BinaryOp::BitXor}};
  for (const auto& entry : kOperators) {
    table[std::string("numpy.") + entry.first] = ufunc(
        2, [op = entry.second](const Values& v) { return binary(op, is_numpys(v[1]) ? v[0] : strong(v[0]), v[1]); });
  }
  table["numpy.negative"] = ufunc(1, [](const Values& v) { return unary(ast::UnaryOp::USub, strong(v[0])); });
  table["numpy.square"] = ufunc(1, [](const Values& v) { return square(strong(v[0])); });
}

/// The ufuncs that give bools. A complex lane can hold a number of any type.
void add_tests(NativeTable& table) {
  const auto of_one = [](bool (*test)(Complex)) {
    return ufunc(1, [test](const Values& v) { return map_elements<Complex>({strong(v[0])}, Scalar::Bool, test); });
  };
  const auto of_two = [](bool (*test)(Complex, Complex)) {
    return ufunc(2, [test](const Values& v) {
      return map_elements<Complex, Complex>({strong(v[0]), strong(v[1])}, Scalar::Bool, test);
    });
  };
  table["numpy.logical_not"] = of_one([](Complex z) { return z == 0.0; });
  table["numpy.logical_and"] = of_two([](Complex a, Complex b) { return a != 0.0 && b != 0.0; });
  table["numpy.logical_or"] = of_two([](Complex a, Complex b) { return a != 0.0 || b != 0.0; });
  table["numpy.isnan"] = of_one([](Complex z) { return std::isnan(z.real()) || std::isnan(z.imag()); });
  table["numpy.isinf"] = of_one([](Complex z) { return std::isinf(z.real()) || std::isinf(z.imag()); });
  table["numpy.isfinite"] = of_one([](Complex z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); });
}

}  // namespace

/// NumPy 2's rule: a Python number takes the other operand's type, unless it is of a higher kind.
Scalar numpy_type(const Value& a, const Value& b) {
  if (!is_numpys(a) && is_numpys(b)) return numpy_type(b, a);
  const Scalar type = natural_type(a);
  if (b.is<Complex>()) return is_float(repr_of(type)) ? promote(type, Scalar::Complex64) : Scalar::Complex128;
  if (b.is<double>()) return is_float(repr_of(type)) ? type : Scalar::Float64;
  if (b.is<Int>()) return type == Scalar::Bool ? Scalar::Int64 : type;
  return promote(type, natural_type(b));
}

/// The order matters, since float16 holds an int8 and a uint8 but not their int16. NumPy's floats come first, and
/// Python's numbers last.
Scalar numpy_type(Values operands) {
  const auto pythons = std::partition(operands.begin(), operands.end(), is_numpys);
  const auto first =
      std::find_if(operands.begin(), pythons, [](const Value& each) { return is_float(repr_of(natural_type(each))); });
  Scalar type = natural_type(first != pythons ? *first : operands.front());
  for (const Value& each : operands) type = numpy_type(Number{type}, each);
  return type;
}

std::optional<Value> numpy_binary(BinaryOp op, const Value& left, const Value& right) {
  const Value a = operand_from(left);
  const Value b = operand_from(right);
  if (!is_numpys(a) && !is_numpys(b)) return binary(op, a, b);  // An array of no dimensions may hold a time.
  // An array's `**` hands these two to other ufuncs.
  if (op == BinaryOp::Pow && a.is<Array>() && b.is<Int>() && b.integer() == 2) return square(a);
  if (op == BinaryOp::Pow && a.is<Array>() && b.is<double>() && *b.as<double>() == 0.5 &&
      is_float(repr_of(natural_type(a))))
    return call_library(builtin("numpy.sqrt"), {{a}, {}});
  const std::optional<Scalar> type = loop_type(op, numpy_type(a, b));
  if (!type) return std::nullopt;
  const bool are_scalars = !a.is<Array>() && !b.is<Array>();
  return with_lane(*type, [&]<class Lane>(Lane) {
    return map_elements<Lane, Lane>({in_type(a, *type), in_type(b, *type)}, *type, [&](Lane x, Lane y) {
      if constexpr (std::is_same_v<Lane, Int>) {
        if (are_scalars || (op == BinaryOp::FloorDiv && y == -1)) note_overflow(op, x, y, *type);
      } else if constexpr (std::is_same_v<Lane, double>) {
        if (op == BinaryOp::FloorDiv || op == BinaryOp::Mod) note_narrowing(x / y, *type);
      }
      return operate(op, x, y);
    });
  });
}

Value numpy_unary(ast::UnaryOp op, const Value& given) {
  const Value operand = operand_from(given);
  const Scalar type = natural_type(operand);
  if (op == ast::UnaryOp::Invert) {
    if (is_float(repr_of(type))) give_up("NumPy has no '~' for {}", name_of(type));
    return map_elements<Int>({operand}, type, [type](Int x) { return type == Scalar::Bool ? 1 - x : ~x; });
  }
  if (type == Scalar::Bool) give_up("NumPy refuses a sign on a bool");
  if (op == ast::UnaryOp::USub && operand.integer()) note_overflow(BinaryOp::Sub, 0, *operand.integer(), type);
  return with_lane(type, [&]<class Lane>(Lane) {
    return map_elements<Lane>({operand}, type, [op](Lane x) { return op == ast::UnaryOp::USub ? -x : x; });
  });
}

Value numpy_compare(CompareOp op, const Value& left, const Value& right) {
  Value a = operand_from(left);
  Value b = operand_from(right);
  if (!a.is<Array>() && !b.is<Array>() && !(a.number() && b.number()))
    return number_of(compare(op, a, b), Scalar::Bool);
  const bool orders = op != CompareOp::Eq && op != CompareOp::NotEq;
  for (Value* const each : {&a, &b}) {
    // What no element can equal stands as a float that none does.
    if (!orders && (each->is<None>() || each->is<String>())) *each = Number::of(double{NAN});
    if (!each->is<Int>() || each->number()) continue;
    const double large = require_real(*each);
    *each = is_integer(natural_type(each == &a ? b : a)) ? std::copysign(INFINITY, large) : large;
  }
  const Scalar type = numpy_type(a, b);
  if (is_complex(type) && !orders) {
    return map_elements<Complex, Complex>({in_type(a, type), in_type(b, type)}, Scalar::Bool,
                                          [op](Complex x, Complex y) { return (x == y) == (op == CompareOp::Eq); });
  }
  // Integers are compared by their values, whatever their types.
  const bool are_whole = !is_float(repr_of(natural_type(a))) && !is_float(repr_of(natural_type(b)));
  return with_real_lane(are_whole ? Scalar::Int64 : type, [&]<class Lane>(Lane) {
    return map_elements<Lane, Lane>(
        {are_whole ? strong(a) : in_type(a, type), are_whole ? strong(b) : in_type(b, type)}, Scalar::Bool,
        [op](Lane x, Lane y) { return holds(op, x, y); });
  });
}

void add_ufuncs(NativeTable& table) {
  add_operators(table);
  add_tests(table);
  for (const RealFunction& function : real_functions()) {
    if (function.numpy_name.empty()) continue;
    table["numpy." + std::string(function.numpy_name)] =
        ufunc(function.unary != nullptr ? 1 : 2, [&function](const Values& v) { return apply_math(function, v); });
  }
  table["numpy.abs"] = table["numpy.absolute"] = ufunc(1, absolute);
  table["numpy.round"] = table["numpy.around"] = rounded;
  table["numpy.minimum"] = ufunc(2, [](const Values& v) { return extreme_of(CompareOp::Lt, v); });
  table["numpy.maximum"] = ufunc(2, [](const Values& v) { return extreme_of(CompareOp::Gt, v); });
  table["numpy.clip"] = ufunc(3, clip);
  table["numpy.where"] = ufunc(3, where);
  table["numpy.sign"] = ufunc(1, sign);
  table["numpy.conj"] = table["numpy.conjugate"] = ufunc(1, conjugate);
  for (const char* const part : {"real", "imag"}) {
    table[std::string("numpy.") + part] = ufunc(1, [name = Name(part)](const Values& v) {
      natural_type(v[0]);  // Gives up for what is no number.
      return attribute(v[0], name).value_or(Value());
    });
  }
}

}  // namespace kukri::eval
