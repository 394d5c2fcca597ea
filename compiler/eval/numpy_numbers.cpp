// NumPy's arithmetic, which wraps and gives infinities where Python's raises, and its ufuncs.
#include <cmath>

#include "compiler/eval/arrays.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;
using ast::BinaryOp;

Number wrapped(Int value, Scalar type) {
  return Number{Scalar::UInt64, {static_cast<std::uint64_t>(value), 0}}.to(type);
}

/// A Python number as the NumPy scalar that a ufunc makes of it.
Number strong(const Value& value) { return cast_number(value, natural_type(value)); }
/// The narrowest float that NumPy's math functions compute a type in.
Scalar inexact(Scalar type) {
  if (is_float(repr_of(type))) return type;
  return byte_size(type) == 1 ? Scalar::Float16 : byte_size(type) == 2 ? Scalar::Float32 : Scalar::Float64;
}

std::uint64_t wrapping_power(std::uint64_t base, Int exponent) {
  if (exponent < 0) give_up("NumPy refuses to raise an integer to a negative power");
  std::uint64_t result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) result *= exponent % 2 == 1 ? base : 1;
  return result;
}

Int integer_binary(BinaryOp op, Int a, Int b) {
  const auto bits = static_cast<std::uint64_t>(a);
  const bool shifts_all = b < 0 || b >= 64;
  switch (op) {
    case BinaryOp::Mult: return Int{bits * static_cast<std::uint64_t>(b)};
    case BinaryOp::Pow: return wrapping_power(bits, b);
    case BinaryOp::LShift: return shifts_all ? 0 : bits << static_cast<int>(b);
    case BinaryOp::RShift: return a >> (shifts_all ? 64 : static_cast<int>(b));
    default: break;
  }
  if (b == 0 && (op == BinaryOp::Mod || op == BinaryOp::FloorDiv)) return 0;
  return *binary(op, a, b).as<Int>();
}

double real_binary(BinaryOp op, double a, double b) {
  if (op == BinaryOp::Pow) return std::pow(a, b);
  if (b == 0 && (op == BinaryOp::Div || op == BinaryOp::FloorDiv)) return a / b;
  return b == 0 && op == BinaryOp::Mod ? NAN : *binary(op, a, b).as<double>();
}

using OfNumbers = std::function<Value(const Values&)>;

Native::Body ufunc(std::size_t count, const OfNumbers& function) {
  return [count, function](Args a) {
    a.allow(count);
    Values operands;
    for (std::size_t i = 0; i < count; ++i) operands.push_back(a.require(i));
    return elementwise(std::move(operands), function);
  };
}

Scalar common_type(const Value& a, const Value& b) {
  return a.is<Number>() || b.is<Number>() ? numpy_type(a, b) : promote(natural_type(a), natural_type(b));
}

Value extreme(const Value& a, const Value& b, ast::CompareOp better) {
  const Scalar type = common_type(a, b);
  const Number x = cast_number(a, type);
  const Number y = cast_number(b, type);
  return std::isnan(x.real()) || compare(better, x, y) ? x : y;
}

Value absolute(const Values& v) {
  const Number x = strong(v[0]);
  if (is_complex(x.type)) return Number::of(std::hypot(x.real(), x.imag())).to(real_part(x.type));
  return std::signbit(x.real()) ? numpy_unary(ast::UnaryOp::USub, x) : x;
}

Value rounded(Args a) {
  a.allow(2, {"decimals"});
  const std::int64_t digits = require_int64(a.find(1, "decimals").value_or(Int{0}));
  if (digits < 0 || digits > 22) give_up("the evaluator's np.round takes from 0 to 22 decimals");
  const double scale = std::pow(10.0, digits);
  return elementwise({a.require(0)}, [scale](const Values& v) -> Value {
    const Number x = strong(v[0]);
    if (!is_float(repr_of(x.type))) return x;
    const Number whole = Number::of(std::nearbyint(require_real(binary(BinaryOp::Mult, x, scale)))).to(x.type);
    return binary(BinaryOp::Div, whole, scale);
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
        2, [op = entry.second](const Values& v) { return binary(op, v[1].is<Number>() ? v[0] : strong(v[0]), v[1]); });
  }
  table["numpy.negative"] = ufunc(1, [](const Values& v) { return unary(ast::UnaryOp::USub, strong(v[0])); });
  table["numpy.square"] = ufunc(1, [](const Values& v) { return binary(BinaryOp::Mult, strong(v[0]), strong(v[0])); });
  table["numpy.logical_not"] = ufunc(1, [](const Values& v) { return strong(!truth(v[0])); });
  table["numpy.logical_and"] = ufunc(2, [](const Values& v) { return strong(truth(v[0]) && truth(v[1])); });
  table["numpy.logical_or"] = ufunc(2, [](const Values& v) { return strong(truth(v[0]) || truth(v[1])); });
}

void add_math(NativeTable& table) {
  for (const RealFunction& function : real_functions()) {
    if (function.numpy_name.empty()) continue;
    const bool keeps_integers = function.numpy_name == "floor" || function.numpy_name == "ceil" ||
                                function.numpy_name == "trunc" || function.numpy_name == "fmod";
    const std::size_t count = function.unary != nullptr ? 1 : 2;
    table["numpy." + std::string(function.numpy_name)] = ufunc(count, [=](const Values& v) -> Value {
      const Scalar given = common_type(v.front(), v.back());
      if (function.complex != nullptr && is_complex(given))
        return Number::of(function.complex(*python_number(v[0]).as<Complex>())).to(given);
      if (keeps_integers && is_integer(given) && count == 1) return strong(v[0]);
      const Scalar type = keeps_integers && is_integer(given) ? given : inexact(given);
      const double x = require_real(cast_number(v.front(), type));
      const double y = require_real(cast_number(v.back(), type));
      return Number::of(count == 1 ? function.unary(x) : function.binary(x, y)).to(type);
    });
  }
}

}  // namespace

/// NumPy 2's rule: a Python number takes the other operand's type, unless it is of a higher kind.
Scalar numpy_type(const Value& a, const Value& b) {
  if (!a.is<Number>()) return numpy_type(b, a);
  const Scalar type = a.as<Number>()->type;
  if (b.is<Number>()) return promote(type, b.as<Number>()->type);
  if (b.is<Complex>()) return is_float(repr_of(type)) ? promote(type, Scalar::Complex64) : Scalar::Complex128;
  if (b.is<double>()) return is_float(repr_of(type)) ? type : Scalar::Float64;
  return type == Scalar::Bool && b.is<Int>() ? Scalar::Int64 : type;
}

std::optional<Value> numpy_binary(BinaryOp op, const Value& a, const Value& b) {
  Scalar type = numpy_type(a, b);
  if (op == BinaryOp::MatMult || (type == Scalar::Bool && op == BinaryOp::Sub)) return std::nullopt;
  if (op == BinaryOp::Div && !is_float(repr_of(type))) type = Scalar::Float64;
  if (type == Scalar::Bool && op != BinaryOp::Add && op != BinaryOp::Mult && op != BinaryOp::BitAnd &&
      op != BinaryOp::BitOr && op != BinaryOp::BitXor) {
    type = Scalar::Int8;
  }
  const Value x = python_number(cast_number(a, type));
  const Value y = python_number(cast_number(b, type));
  if (is_complex(type)) return cast_number(binary(op, x, y), type);
  if (is_float(type)) return Number::of(real_binary(op, require_real(x), require_real(y))).to(type);
  return wrapped(integer_binary(op, x.integer().value_or(0), y.integer().value_or(0)), type);
}

Value numpy_unary(ast::UnaryOp op, Number operand) {
  if (operand.type == Scalar::Bool && op != ast::UnaryOp::Invert) give_up("NumPy refuses a sign on a bool");
  if (operand.type == Scalar::Bool) return strong(!truth(operand));
  const Value result = unary(op, python_number(operand));
  return result.is<Int>() ? wrapped(*result.as<Int>(), operand.type) : cast_number(result, operand.type);
}

void add_ufuncs(NativeTable& table) {
  using Numbers = const Values&;
  add_operators(table);
  add_math(table);
  table["numpy.abs"] = table["numpy.absolute"] = ufunc(1, absolute);
  table["numpy.round"] = table["numpy.around"] = rounded;
  table["numpy.minimum"] = ufunc(2, [](Numbers v) { return extreme(v[0], v[1], ast::CompareOp::Lt); });
  table["numpy.maximum"] = ufunc(2, [](Numbers v) { return extreme(v[0], v[1], ast::CompareOp::Gt); });
  table["numpy.clip"] =
      ufunc(3, [](Numbers v) { return extreme(extreme(v[0], v[1], ast::CompareOp::Gt), v[2], ast::CompareOp::Lt); });
  table["numpy.where"] =
      ufunc(3, [](Numbers v) { return cast_number(v[truth(v[0]) ? 1 : 2], common_type(v[1], v[2])); });
  table["numpy.isnan"] = ufunc(1, [](Numbers v) { return strong(std::isnan(require_real(v[0]))); });
  table["numpy.isinf"] = ufunc(1, [](Numbers v) { return strong(std::isinf(require_real(v[0]))); });
  table["numpy.isfinite"] = ufunc(1, [](Numbers v) { return strong(std::isfinite(require_real(v[0]))); });
  table["numpy.sign"] = ufunc(1, [](Numbers v) {
    const double x = require_real(v[0]);
    return Number::of(std::isnan(x) ? x : x == 0 ? 0.0 : std::copysign(1.0, x)).to(natural_type(v[0]));
  });
  table["numpy.conj"] = table["numpy.conjugate"] = ufunc(1, [](Numbers v) {
    const Number x = strong(v[0]);
    return is_complex(x.type) ? Number::of(Complex(x.real(), -x.imag())).to(x.type) : x;
  });
  for (const char* const part : {"real", "imag"}) {
    table[std::string("numpy.") + part] =
        ufunc(1, [name = Name(part)](Numbers v) { return attribute(strong(v[0]), name).value_or(Value()); });
  }
}

}  // namespace kukri::eval
