// Equality, identity, order, membership and truth.
#include <algorithm>

#include "compiler/eval/arithmetic.hpp"
#include "compiler/eval/arrays.hpp"
#include "compiler/eval/budget.hpp"
#include "compiler/eval/classes.hpp"
#include "compiler/eval/data_operations.hpp"
#include "compiler/eval/iterators.hpp"
#include "compiler/eval/methods.hpp"

namespace kukri::eval {

using ast::CompareOp;

namespace {

std::partial_ordering order(const Value& a, const Value& b);

bool equal(const Value& a, const Value& b) {
  require_known(a);
  require_known(b);
  spend(1);
  if (is_numeric(a) && is_numeric(b)) {
    if (!python_number(a).is<Complex>() && !python_number(b).is<Complex>()) return std::is_eq(order(a, b));
    const Scalar type = a.is<Number>() || b.is<Number>() ? numpy_type(a, b) : Scalar::Complex128;
    return complex_of(python_number(cast_number(a, type))) == complex_of(python_number(cast_number(b, type)));
  }
  if (a.is<String>() && b.is<String>()) return std::is_eq(order(a, b));
  const bool are_methods = a.is<Native>() && b.is<Native>() && a.as<Native>() != b.as<Native>();
  if (a.is<Array>() || b.is<Array>() || a.is<Dict>() || (are_methods && a.describe() == b.describe()))
    give_up("the evaluator has no '==' for {} and {}", a.describe(), b.describe());
  if (const std::optional<bool> same = instances_equal(a, b)) return *same;
  if (const std::optional<bool> same = data_equal(a, b)) return *same;
  // A dtype equals its name, and the evaluator does not tell `np.float32` from its dtype.
  const auto is_dtype = [](const Value& each) { return each.is<TypeValue>() && each.as<TypeValue>()->from_numpy; };
  if ((is_dtype(a) || is_dtype(b)) && a.is<TypeValue>() != b.is<TypeValue>() && a.dtype() && a.dtype() == b.dtype())
    give_up("the evaluator cannot tell whether {} equals {}", a.describe(), b.describe());
  if (a.is<Sequence>() && b.is<Sequence>()) {
    return a.is<List>() == b.is<List>() && a.is<Range>() == b.is<Range>() &&
           std::ranges::equal(a.as<Sequence>()->items, b.as<Sequence>()->items, equal);
  }
  if (const Slice *const x = a.as<Slice>(), *const y = b.as<Slice>(); x != nullptr && y != nullptr)
    return equal(x->start, y->start) && equal(x->stop, y->stop) && equal(x->step, y->step);
  if (const auto *const x = a.as<SignatureValue>(), *const y = b.as<SignatureValue>(); x != nullptr && y != nullptr)
    return x->signature.parameters == y->signature.parameters && x->signature.result == y->signature.result;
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
  if (a.is<Object>() && a.as<Object>() == b.as<Object>()) return true;
  // A class or a module gets a new Namespace each time that it is come by.
  if (a.is<Namespace>() && b.is<Namespace>())
    return a.as<Namespace>()->members == b.as<Namespace>()->members ||
           (is_file_module(a) && a.describe() == b.describe());
  // Strings and numbers are taken for the same object if they are equal, as Python's constants are.
  if (a.is<String>() && b.is<String>()) return equal(a, b);
  if (const std::optional<Number> x = a.number(), y = b.number(); x && y && !a.is<Int>() && !b.is<Int>())
    return a.is<Number>() == b.is<Number>() && x->type == y->type && x->bits == y->bits;
  if (a.is<Int>() && b.is<Int>()) return *a.as<Int>() == *b.as<Int>();
  return (a.is<None>() && b.is<None>()) || (a.is<Ellipsis>() && b.is<Ellipsis>());
}

std::partial_ordering order(const Value& a, const Value& b) {
  if (a.is<String>() && b.is<String>()) {
    spend(std::min(std::ssize(a.as<String>()->text), std::ssize(b.as<String>()->text)) / 1024);
    return a.as<String>()->text <=> b.as<String>()->text;
  }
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
  // An integer that rounds to the float may still be more or less than it.
  const double first = require_real(a);
  const double second = require_real(b);
  if (first != second || (!x && !y)) return first <=> second;
  return x.value_or(static_cast<Int>(first)) <=> y.value_or(static_cast<Int>(second));
}

bool contains(const Value& container, const Value& item) {
  if (container.is<String>() && item.is<String>())
    return find_text(container.as<String>()->text, item.as<String>()->text) != std::string::npos;
  if (container.is<String>() && &plain(item) != &item) return contains(container, plain(item));
  if (item.is<EnumMember>() && &item.as<EnumMember>()->owner == container.as<EnumClass>()) return true;
  const auto is_item = [&](const Value& each) { return equal(each, item); };
  return container.is<EnumClass>() ? std::ranges::any_of(enum_members(container), is_item)
                                   : any_item(container, is_item);
}

}  // namespace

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
  if (op == CompareOp::Eq || op == CompareOp::NotEq) {
    std::optional<Value> same = op == CompareOp::NotEq ? call_special(left, "__ne__", {right}) : std::nullopt;
    if (same) return *same;
    same = call_special(left, "__eq__", {right});
    if (!same) same = call_special(right, "__eq__", {left});
    if (same) return op == CompareOp::Eq ? *same : Value(!truth(*same));
  }
  const auto is_numbers = [](const Value& each) { return is_numeric(each) || each.is<Sequence>(); };
  const bool is_for_numpy = left.is<Array>() || right.is<Array>() || (left.is<Number>() && is_numbers(right)) ||
                            (right.is<Number>() && is_numbers(left));
  return op < CompareOp::Is && is_for_numpy ? numpy_compare(op, left, right) : compare(op, left, right);
}

bool truth(const Value& value) {
  require_known(value);
  if (is_numeric(value)) return complex_of(python_number(value)) != 0.0;
  if (const std::optional<bool> holds = data_truth(value)) return *holds;
  for (const char* const method : {"__bool__", "__len__"}) {
    const std::optional<Value> answer = call_special(value, method, {});
    if (answer) return require_int64(*answer) != 0;
  }
  if (value.is<String>()) return !value.as<String>()->text.empty();
  if (value.is<Sequence>()) return !value.as<Sequence>()->items.empty();
  if (value.is<Dict>()) return !value.as<Dict>()->entries.empty();
  if (value.is<Array>() || (value.is<Builtin>() && value.as<Builtin>()->path.str().find('.') != std::string::npos)) {
    give_up("the evaluator does not know whether {} is true", value.describe());
  }
  return !value.is<None>();
}

}  // namespace kukri::eval
