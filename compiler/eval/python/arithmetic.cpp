#include "compiler/eval/python/arithmetic.hpp"

#include <algorithm>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/numpy/lanes.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/data_operations.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/values/special_methods.hpp"

namespace kukri::eval {

using ast::BinaryOp;

namespace {

#ifdef __x86_64__
using Quadruple = __float128;
#else
using Quadruple = long double;
#endif

constexpr Int kIntLimit = Int{1} << 126;
constexpr Int kExactInDouble = Int{1} << 53;

[[noreturn]] void too_large() { give_up("this integer is past the evaluator's limit of 126 bits"); }
[[noreturn]] void no_operator(std::string_view symbol, const Value& a, const Value& b) {
  const auto is_basic = [](const Value& each) {
    return each.is<None>() || each.is<bool>() || each.is<Int>() || each.is<double>() || each.is<String>() ||
           each.is<List>() || each.is<Tuple>();
  };
  if (is_basic(a) && is_basic(b))
    raise_error("TypeError", "there is no '{}' for {} and {}", symbol, a.describe(), b.describe());
  give_up("the evaluator has no '{}' for {} and {}", symbol, a.describe(), b.describe());
}

Int magnitude(Int value) { return value < 0 ? -value : value; }
Int bounded(Int value) { return magnitude(value) < kIntLimit ? value : (too_large(), 0); }

Int multiply(Int a, Int b) {
  if (b != 0 && magnitude(a) > kIntLimit / magnitude(b)) too_large();
  return bounded(a * b);
}

Int power(Int base, Int exponent) {
  if (magnitude(base) <= 1) exponent = std::min(exponent, 2 + exponent % 2);
  Int result = 1;
  for (; exponent > 0; --exponent) {
    weigh(10);
    result = multiply(result, base);
  }
  return result;
}

std::optional<Value> real_binary(BinaryOp op, double a, double b) {
  if (b == 0 && (op == BinaryOp::Div || op == BinaryOp::Mod || op == BinaryOp::FloorDiv))
    raise_error("ZeroDivisionError", "this divides by zero");
  switch (op) {
    case BinaryOp::Add: return a + b;
    case BinaryOp::Sub: return a - b;
    case BinaryOp::Mult: return a * b;
    case BinaryOp::Div: return a / b;
    case BinaryOp::Mod: return floored_remainder(a, b);
    case BinaryOp::FloorDiv: return floored_quotient(a, b);
    case BinaryOp::Pow: {
      const double result = std::pow(a, b);
      if (!std::isfinite(result) && std::isfinite(a) && std::isfinite(b))
        give_up("this power is not a finite real number");
      return result;
    }
    default: return std::nullopt;
  }
}

std::optional<Value> integer_binary(BinaryOp op, Int a, Int b) {
  if (b == 0 && (op == BinaryOp::Mod || op == BinaryOp::FloorDiv))
    raise_error("ZeroDivisionError", "this divides by zero");
  if (b < 0 && (op == BinaryOp::LShift || op == BinaryOp::RShift))
    raise_error("ValueError", "this shifts by a negative count");
  switch (op) {
    case BinaryOp::Add: return bounded(bounded(a) + bounded(b));
    case BinaryOp::Sub: return bounded(bounded(a) - bounded(b));
    case BinaryOp::Mult: return multiply(a, b);
    case BinaryOp::FloorDiv: return floored_quotient(a, b);
    case BinaryOp::Mod: return floored_remainder(a, b);
    case BinaryOp::LShift: return a == 0 ? a : multiply(a, power(2, b));
    case BinaryOp::RShift: return a >> static_cast<int>(std::min<Int>(b, 127));
    case BinaryOp::BitAnd: return a & b;
    case BinaryOp::BitOr: return a | b;
    case BinaryOp::BitXor: return a ^ b;
    case BinaryOp::Pow:
      if (b >= 0) return power(a, b);
      break;
    case BinaryOp::Div:
      // Converting each side first would round twice.
      if (b != 0 && std::max(magnitude(a), magnitude(b)) > kExactInDouble) {
        return static_cast<double>(static_cast<Quadruple>(a) / static_cast<Quadruple>(b));
      }
      break;
    default: break;
  }
  return real_binary(op, static_cast<double>(a), static_cast<double>(b));
}

Complex complex_quotient(Complex a, Complex b) {
  if (b == 0.0) raise_error("ZeroDivisionError", "this divides by zero");
  const auto [numerator, denominator] = smith_fraction(a, b);
  return numerator / denominator;
}

Complex complex_power(Complex base, Complex exponent) {
  if (const std::optional<Complex> power = small_power(base, exponent))
    return exponent.real() < 0 ? complex_quotient(1, *power) : *power;
  if (base == 0.0) return exponent.imag() != 0 || exponent.real() < 0 ? complex_quotient(1, base) : Complex();
  // In CPython's steps, which round otherwise than the C library's.
  double length = std::pow(std::abs(base), exponent.real());
  double angle = std::arg(base) * exponent.real();
  if (exponent.imag() != 0) {
    length /= std::exp(std::arg(base) * exponent.imag());
    angle += exponent.imag() * std::log(std::abs(base));
  }
  return {length * std::cos(angle), length * std::sin(angle)};
}

std::optional<Value> complex_binary(BinaryOp op, Complex a, Complex b) {
  switch (op) {
    case BinaryOp::Add: return a + b;
    case BinaryOp::Sub: return a - b;
    case BinaryOp::Mult: return a * b;
    case BinaryOp::Div: return complex_quotient(a, b);
    case BinaryOp::Pow: return complex_power(a, b);
    default: return std::nullopt;
  }
}

std::optional<Value> python_binary(BinaryOp op, const Value& a, const Value& b) {
  if (a.is<Complex>() || b.is<Complex>()) return complex_binary(op, complex_of(a), complex_of(b));
  const std::optional<Int> x = a.integer();
  const std::optional<Int> y = b.integer();
  if (!x || !y) return real_binary(op, require_real(a), require_real(b));
  const std::optional<Value> result = integer_binary(op, *x, *y);
  const bool logical = op == BinaryOp::BitAnd || op == BinaryOp::BitOr || op == BinaryOp::BitXor;
  return result && logical && a.is<bool>() && b.is<bool>() ? Value(truth(*result)) : result;
}

template <class Items>
Items repeated(const Items& items, const Value& count) {
  const std::int64_t times = items.empty() ? 0 : require_int64(count);
  require_room(Int{times} * items.size());
  Items result;
  for (std::int64_t i = 0; i < times; ++i) result.insert(result.end(), items.begin(), items.end());
  return result;
}

std::optional<Value> sequence_binary(BinaryOp op, const Value& a, const Value& b) {
  if (op == BinaryOp::Mult && a.integer()) return b.integer() ? std::nullopt : sequence_binary(op, b, a);
  if (a.is<String>() && op == BinaryOp::Mod) return percent_format(a.as<String>()->text, b);
  if (a.is<Dict>() && b.is<Dict>() && op == BinaryOp::BitOr) {
    spend(std::ssize(a.as<Dict>()->entries));
    Value both = make<Dict>(*a.as<Dict>());
    for (const auto& [key, value] : b.as<Dict>()->entries) store(both, key, value);
    return both;
  }
  if (a.is<String>() && op == BinaryOp::Mult) return make<String>(repeated(a.as<String>()->text, b));
  if (a.is<String>() && b.is<String>() && op == BinaryOp::Add) {
    require_room(a.as<String>()->text.size() + b.as<String>()->text.size());
    return make<String>(a.as<String>()->text + b.as<String>()->text);
  }
  if (!a.is<Sequence>() || a.is<Range>() || b.is<Range>()) return std::nullopt;
  const Values& own = a.as<Sequence>()->items;
  Values items;
  if (op == BinaryOp::Mult) {
    items = repeated(own, b);
  } else if (op == BinaryOp::Add && b.is<Sequence>() && a.is<List>() == b.is<List>()) {
    require_room(own.size() + b.as<Sequence>()->items.size());
    items = own;
    std::ranges::copy(b.as<Sequence>()->items, std::back_inserter(items));
  } else {
    return std::nullopt;
  }
  return a.is<List>() ? make<List>(std::move(items)) : make<Tuple>(std::move(items));
}

}  // namespace

Value literal(const ast::Constant& constant) {
  using Kind = ast::Constant::Type;
  switch (constant.type) {
    case Kind::None: return {};
    case Kind::True: return true;
    case Kind::False: return false;
    case Kind::Ellipsis: return Ellipsis{};
    case Kind::Int: return constant.huge ? (too_large(), Int{0}) : bounded(constant.integer);
    case Kind::Float: return constant.real;
    case Kind::Imaginary: return Complex(0, constant.real);
    case Kind::String: return make<String>(constant.text);
    case Kind::Bytes: break;
  }
  return make<Bytes>(constant.text);
}

double require_real(const Value& value) {
  require_known(value);
  if (const std::optional<Int> integer = value.integer()) return static_cast<double>(*integer);
  const std::optional<Number> number = value.number();
  if (!number || is_complex(number->type)) give_up("a real number is needed here, not {}", value.describe());
  return number->real();
}

Number cast_number(const Value& value, Scalar type) {
  std::optional<Number> number = value.number();
  if (!number || (is_complex(number->type) && !is_complex(type) && type != Scalar::Bool))
    number = Number::of(require_real(value));
  if (value.is<Number>() && is_float(number->type) && is_integer(type)) return number_of(number->real(), type);
  if (is_float(repr_of(type)) && type != number->type) {
    note_narrowing(number->real(), type);
    if (is_complex(number->type)) note_narrowing(number->imag(), type);
  }
  const Number result = number->to(type);
  // NumPy wraps its own integers, and refuses a Python number that does not fit.
  if (is_integer(type) && (value.is<Int>() || value.is<double>())) {
    const bool fits = value.is<Int>() ? Value(result).integer() == *value.as<Int>()
                                      : result.real() == std::trunc(*value.as<double>());
    if (!fits) give_up("{} is out of range for {}", value.describe(), name_of(type));
  }
  return result;
}

Value binary(BinaryOp op, const Value& left, const Value& right) {
  require_known(left);
  require_known(right);
  weigh(is_numpys(left) || is_numpys(right) ? 150 : 0);
  if (is_instance(left) || is_instance(right)) {
    if (const std::optional<Value> result = call_operator(op, left, right)) return *result;
  }
  const bool has_array = left.is<Array>() || right.is<Array>();
  if (has_array && op == BinaryOp::MatMult) return matrix_product(left, right);
  std::optional<Value> result = has_array ? std::nullopt : data_binary(op, left, right);
  if (result) return *result;
  if (!has_array && (!is_numeric(left) || !is_numeric(right))) {
    // NumPy's numbers take a sequence for an array.
    if ((left.is<Number>() || right.is<Number>()) && !(op == BinaryOp::Mod && left.is<String>()) &&
        !(op == BinaryOp::Mult && (left.integer() || right.integer())))
      no_operator(symbol_of(op), left, right);
    result = sequence_binary(op, left, right);
  } else {
    result = is_numpys(left) || is_numpys(right) ? numpy_binary(op, left, right) : python_binary(op, left, right);
  }
  if (!result) no_operator(symbol_of(op), left, right);
  return has_array ? with_layout_noted("operator", {{left, right}, {}}, *result) : *result;
}

Value unary(ast::UnaryOp op, const Value& operand) {
  require_known(operand);
  if (op == ast::UnaryOp::Not) return !truth(operand);
  if (std::optional<Value> result = is_instance(operand) ? call_special(operand, unary_method(op), {}) : std::nullopt)
    return *result;
  if (std::optional<Value> result = data_unary(op, operand)) return *result;
  if (is_numpys(operand)) return with_layout_noted("operator", {{operand}, {}}, numpy_unary(op, operand));
  if (op == ast::UnaryOp::Invert && operand.is<bool>()) note_float_error();  // Python 3.12 warns of it.
  const bool negate = op == ast::UnaryOp::USub;
  if (const std::optional<Int> integer = operand.integer())
    return op == ast::UnaryOp::Invert ? ~*integer : negate ? -*integer : *integer;
  if (op == ast::UnaryOp::Invert || !is_numeric(operand))
    give_up("the evaluator has no '{}' for {}", symbol_of(op), operand.describe());
  if (!negate) return operand;
  return operand.is<double>() ? Value(-*operand.as<double>()) : Value(-*operand.as<Complex>());
}

}  // namespace kukri::eval
