#include <algorithm>
#include <cmath>

#include "compiler/eval/arrays.hpp"
#include "compiler/eval/budget.hpp"
#include "compiler/eval/data_operations.hpp"

namespace kukri::eval {

using ast::BinaryOp;
using ast::CompareOp;

namespace {

constexpr Int kIntLimit = Int{1} << 126;
constexpr Int kExactInDouble = Int{1} << 53;

[[noreturn]] void too_large() { give_up("this integer is past the evaluator's limit of 126 bits"); }
[[noreturn]] void no_operator(std::string_view symbol, const Value& a, const Value& b) {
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
  for (; exponent > 0; --exponent) result = multiply(result, base);
  return result;
}

bool is_numeric(const Value& v) {
  return v.is<bool>() || v.is<Int>() || v.is<double>() || v.is<Complex>() || v.is<Number>();
}
Complex complex_of(const Value& value) {
  return value.is<Complex>() ? *value.as<Complex>() : Complex(require_real(value));
}

std::optional<Value> real_binary(BinaryOp op, double a, double b) {
  if (b == 0 && (op == BinaryOp::Div || op == BinaryOp::Mod || op == BinaryOp::FloorDiv))
    give_up("this divides by zero");
  const auto modulo = [&] {
    const double rest = std::fmod(a, b);
    return rest == 0 ? std::copysign(0.0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
  };
  switch (op) {
    case BinaryOp::Add: return a + b;
    case BinaryOp::Sub: return a - b;
    case BinaryOp::Mult: return a * b;
    case BinaryOp::Div: return a / b;
    case BinaryOp::Mod: return modulo();
    case BinaryOp::FloorDiv: {
      const double rest = std::fmod(a, b);
      const double quotient = std::round((a - rest) / b - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0));
      return quotient == 0 ? std::copysign(0.0, a / b) : quotient;
    }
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
  if (b == 0 && (op == BinaryOp::Mod || op == BinaryOp::FloorDiv)) give_up("this divides by zero");
  if (b < 0 && (op == BinaryOp::LShift || op == BinaryOp::RShift)) give_up("this shifts by a negative count");
  const auto rounds_up = [&] { return a % b != 0 && (a < 0) != (b < 0); };
  switch (op) {
    case BinaryOp::Add: return bounded(bounded(a) + bounded(b));
    case BinaryOp::Sub: return bounded(bounded(a) - bounded(b));
    case BinaryOp::Mult: return multiply(a, b);
    case BinaryOp::FloorDiv: return a / b - (rounds_up() ? 1 : 0);
    case BinaryOp::Mod: return a % b + (rounds_up() ? b : 0);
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
        return static_cast<double>(static_cast<__float128>(a) / static_cast<__float128>(b));
      }
      break;
    default: break;
  }
  return real_binary(op, static_cast<double>(a), static_cast<double>(b));
}

/// Python multiplies for a small whole exponent, which keeps `1j ** 2` exact.
Complex complex_power(Complex base, Complex exponent) {
  const double count = std::fabs(exponent.real());
  if (exponent.imag() != 0 || count > 100 || count != std::floor(count)) return std::pow(base, exponent);
  Complex result = 1;
  for (int rest = static_cast<int>(count); rest > 0; rest /= 2, base *= base) {
    if (rest % 2 == 1) result *= base;
  }
  return exponent.real() < 0 ? 1.0 / result : result;
}

std::optional<Value> complex_binary(BinaryOp op, Complex a, Complex b) {
  if (op == BinaryOp::Div && b == 0.0) give_up("this divides by zero");
  switch (op) {
    case BinaryOp::Add: return a + b;
    case BinaryOp::Sub: return a - b;
    case BinaryOp::Mult: return a * b;
    case BinaryOp::Div: return a / b;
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
    Value both = make<Dict>(*a.as<Dict>());
    for (const auto& [key, value] : b.as<Dict>()->entries) store(both, key, value);
    return both;
  }
  if (a.is<String>() && op == BinaryOp::Mult) return make<String>(repeated(a.as<String>()->text, b));
  if (a.is<String>() && b.is<String>() && op == BinaryOp::Add) {
    require_room(a.as<String>()->text.size() + b.as<String>()->text.size());
    return make<String>(a.as<String>()->text + b.as<String>()->text);
  }
  if (!a.is<Sequence>()) return std::nullopt;
  Values items = a.as<Sequence>()->items;
  if (op == BinaryOp::Mult) {
    items = repeated(items, b);
  } else if (op == BinaryOp::Add && b.is<Sequence>() && a.is<List>() == b.is<List>()) {
    require_room(items.size() + b.as<Sequence>()->items.size());
    std::ranges::copy(b.as<Sequence>()->items, std::back_inserter(items));
  } else {
    return std::nullopt;
  }
  return a.is<List>() ? make<List>(std::move(items)) : make<Tuple>(std::move(items));
}

std::partial_ordering order(const Value& a, const Value& b);

bool equal(const Value& a, const Value& b) {
  require_known(a);
  require_known(b);
  spend(1);
  if (a.is<Array>() || b.is<Array>() || a.is<Dict>()) no_operator("==", a, b);
  if (is_numeric(a) && is_numeric(b)) {
    const Value x = python_number(a);
    const Value y = python_number(b);
    return x.is<Complex>() || y.is<Complex>() ? complex_of(x) == complex_of(y) : std::is_eq(order(a, b));
  }
  if (const std::optional<bool> same = data_equal(a, b)) return *same;
  // A dtype equals its name, and the evaluator does not tell `np.float32` from its dtype.
  const auto is_dtype = [](const Value& each) { return each.is<TypeValue>() && each.as<TypeValue>()->from_numpy; };
  if ((is_dtype(a) || is_dtype(b)) && a.is<TypeValue>() != b.is<TypeValue>() && a.dtype() && a.dtype() == b.dtype())
    give_up("the evaluator cannot tell whether {} equals {}", a.describe(), b.describe());
  if (a.is<String>() && b.is<String>()) return a.as<String>()->text == b.as<String>()->text;
  if (a.is<Sequence>() && b.is<Sequence>()) {
    return a.is<List>() == b.is<List>() && std::ranges::equal(a.as<Sequence>()->items, b.as<Sequence>()->items, equal);
  }
  return compare(CompareOp::Is, a, b);
}

bool identical(const Value& a, const Value& b) {
  if (a.is<Builtin>() && b.is<Builtin>() && a.as<Builtin>()->path == b.as<Builtin>()->path) return true;
  // A dotted builtin may be data that kukri does not know, such as `numba.config.DEBUG`.
  for (const Value* each : {&a, &b}) {
    const Builtin* const known = each->as<Builtin>();
    if (known != nullptr && known->path.str().find('.') != std::string::npos && !a.is<None>() && !b.is<None>() &&
        !(a.is<Builtin>() && b.is<Builtin>())) {
      give_up("the evaluator does not know the value of {}", each->describe());
    }
  }
  if (a.is<TypeValue>() && b.is<TypeValue>()) {
    return a.as<TypeValue>()->type == b.as<TypeValue>()->type &&
           a.as<TypeValue>()->from_numpy == b.as<TypeValue>()->from_numpy;
  }
  if (a.is<Object>()) return a.as<Object>() == b.as<Object>();
  if (a.is<bool>() && b.is<bool>()) return *a.as<bool>() == *b.as<bool>();
  if (a.is<Int>() && b.is<Int>()) return *a.as<Int>() == *b.as<Int>();
  return (a.is<None>() && b.is<None>()) || (a.is<Ellipsis>() && b.is<Ellipsis>());
}

std::partial_ordering order(const Value& a, const Value& b) {
  if (a.is<String>() && b.is<String>()) return a.as<String>()->text <=> b.as<String>()->text;
  if (a.is<Sequence>() && b.is<Sequence>()) {
    const Values& x = a.as<Sequence>()->items;
    const Values& y = b.as<Sequence>()->items;
    const auto [i, j] = std::ranges::mismatch(x, y, equal);
    return i != x.end() && j != y.end() ? order(*i, *j) : x.size() <=> y.size();
  }
  const std::optional<Int> x = a.integer();
  const std::optional<Int> y = b.integer();
  if (x && y) return *x <=> *y;
  if ((a.is<Number>() || b.is<Number>()) && is_numeric(a) && is_numeric(b)) {
    const Scalar type = numpy_type(a, b);
    return require_real(cast_number(a, type)) <=> require_real(cast_number(b, type));
  }
  return (x ? static_cast<long double>(*x) : require_real(a)) <=> (y ? static_cast<long double>(*y) : require_real(b));
}

bool contains(const Value& container, const Value& item) {
  if (container.is<String>() && item.is<String>())
    return container.as<String>()->text.find(item.as<String>()->text) != std::string::npos;
  return std::ranges::any_of(items_of(container), [&](const Value& each) { return equal(each, item); });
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

Value python_number(const Value& value) {
  const Number* const number = value.as<Number>();
  if (number == nullptr) return value;
  if (number->type == Scalar::Bool) return number->bits[0] != 0;
  if (const std::optional<Int> integer = value.integer()) return *integer;
  return is_complex(number->type) ? Value(Complex(number->real(), number->imag())) : Value(number->real());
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
  if (left.is<Array>() || right.is<Array>()) {
    if (op == BinaryOp::MatMult) return matrix_product(left, right);
    return elementwise({left, right}, [op](const Values& v) { return binary(op, v[0], v[1]); });
  }
  std::optional<Value> result = data_binary(op, left, right);
  if (result) return *result;
  if (!is_numeric(left) || !is_numeric(right)) {
    result = sequence_binary(op, left, right);
  } else {
    result = left.is<Number>() || right.is<Number>() ? numpy_binary(op, left, right) : python_binary(op, left, right);
  }
  if (!result) no_operator(symbol_of(op), left, right);
  return *result;
}

Value unary(ast::UnaryOp op, const Value& operand) {
  require_known(operand);
  if (op == ast::UnaryOp::Not) return !truth(operand);
  if (operand.is<Array>()) return elementwise({operand}, [op](const Values& v) { return unary(op, v[0]); });
  if (operand.is<Number>()) return numpy_unary(op, *operand.as<Number>());
  const bool negate = op == ast::UnaryOp::USub;
  if (const std::optional<Int> integer = operand.integer())
    return op == ast::UnaryOp::Invert ? ~*integer : negate ? -*integer : *integer;
  if (op == ast::UnaryOp::Invert || !is_numeric(operand))
    give_up("the evaluator has no '{}' for {}", symbol_of(op), operand.describe());
  if (!negate) return operand;
  return operand.is<double>() ? Value(-*operand.as<double>()) : Value(-*operand.as<Complex>());
}

bool compare(CompareOp op, const Value& left, const Value& right) {
  require_known(left);
  require_known(right);
  switch (op) {
    case CompareOp::Eq: return equal(left, right);
    case CompareOp::NotEq: return !equal(left, right);
    case CompareOp::Lt: return std::is_lt(order(left, right));
    case CompareOp::LtE: return std::is_lteq(order(left, right));
    case CompareOp::Gt: return std::is_gt(order(left, right));
    case CompareOp::GtE: return std::is_gteq(order(left, right));
    case CompareOp::Is: return identical(left, right);
    case CompareOp::IsNot: return !identical(left, right);
    case CompareOp::In: return contains(right, left);
    case CompareOp::NotIn: break;
  }
  return !contains(right, left);
}

Value compare_values(CompareOp op, const Value& left, const Value& right) {
  if (op >= CompareOp::Is || (!left.is<Array>() && !right.is<Array>())) return compare(op, left, right);
  return elementwise({left, right}, [op](const Values& v) { return compare(op, v[0], v[1]); });
}

bool truth(const Value& value) {
  require_known(value);
  if (is_numeric(value)) return complex_of(python_number(value)) != 0.0;
  if (const std::optional<bool> holds = data_truth(value)) return *holds;
  if (value.is<String>()) return !value.as<String>()->text.empty();
  if (value.is<Sequence>()) return !value.as<Sequence>()->items.empty();
  if (value.is<Dict>()) return !value.as<Dict>()->entries.empty();
  if (value.is<Array>() || (value.is<Builtin>() && value.as<Builtin>()->path.str().find('.') != std::string::npos)) {
    give_up("the evaluator does not know whether {} is true", value.describe());
  }
  return !value.is<None>();
}

}  // namespace kukri::eval
