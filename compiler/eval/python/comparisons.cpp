// Equality, identity, order, membership and truth.
#include <algorithm>

#include "compiler/eval/effects/host_libraries.hpp"
#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/numpy/arrays.hpp"
#include "compiler/eval/python/arithmetic.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/data_operations.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/methods.hpp"

namespace kukri::eval {

using ast::CompareOp;

namespace {

std::partial_ordering order(const Value& a, const Value& b);

bool is_numpy_type(const Value& value) { return value.is<TypeValue>() && value.as<TypeValue>()->from_numpy; }
bool is_dtype(const Value& value) {
  return is_numpy_type(value) && (value.as<TypeValue>()->is_dtype || !value.as<TypeValue>()->type.is_number());
}

bool is_nan(const Value& value) {
  const std::optional<Number> number = value.number();
  return number && (std::isnan(number->real()) || (is_complex(number->type) && std::isnan(number->imag())));
}

/// Whether a library's member is certainly a module or a function that it has under no other name.
bool has_one_name(Builtin member) {
  static constexpr std::string_view kShared[] = {"numpy.absolute", "numpy.true_divide", "numpy.remainder",
                                                 "numpy.conjugate"};
  const std::string& path = member.path.str();
  if (path.find('.') == std::string::npos || (path.starts_with("cuda.") && !path.starts_with("cuda.config")))
    return true;
  return path.starts_with("operator.") || (certainly_exists(path) && std::ranges::count(kShared, path) == 0);
}

/// Whether Python may keep one object for equal values of this kind.
bool may_be_shared(const Value& value) {
  return is_numeric(value) || value.is<String>() || value.is<Bytes>() || value.is<Tuple>() || value.is<Time>() ||
         value.is<Set>();
}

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
  if (a.is<Set>() && b.is<Set>()) {
    const Values& items = a.as<Set>()->items;
    return items.size() == b.as<Set>()->items.size() &&
           std::ranges::all_of(items, [&](const Value& item) { return has_key(b, item); });
  }
  const bool are_methods = a.is<Native>() && b.is<Native>() && a.as<Native>() != b.as<Native>();
  const auto is_mapping = [](const Value& each) {
    return each.is<Dict>() || each.is<DictView>() || each.is<Variables>() || each.is<Set>();
  };
  if (a.is<Array>() || b.is<Array>() || (is_mapping(a) && is_mapping(b)) ||
      (are_methods && a.describe() == b.describe()))
    give_up("the evaluator has no '==' for {} and {}", a.describe(), b.describe());
  if (const std::optional<bool> same = instances_equal(a, b)) return *same;
  if (const std::optional<bool> same = data_equal(a, b)) return *same;
  if (is_numpy_type(a) && is_numpy_type(b)) return a.as<TypeValue>()->type == b.as<TypeValue>()->type;
  // A dtype equals whatever describes it.
  if (is_dtype(a) || is_dtype(b)) {
    const Value& other = is_dtype(a) ? b : a;
    const bool is_name = (other.is<String>() || other.is<Builtin>()) && other.dtype();
    if (!is_name) give_up("the evaluator cannot tell whether {} equals {}", a.describe(), b.describe());
    return a.dtype() == b.dtype();
  }
  if (a.is<TypeValue>() && b.is<TypeValue>())
    return !is_numpy_type(a) && !is_numpy_type(b) && a.as<TypeValue>()->type == b.as<TypeValue>()->type;
  if ((a.is<Number>() && b.is<Sequence>()) || (b.is<Number>() && a.is<Sequence>()))
    give_up("NumPy compares {} with each item of {}", a.describe(), b.describe());
  if (a.is<Sequence>() && b.is<Sequence>()) {
    return a.is<List>() == b.is<List>() && a.is<Range>() == b.is<Range>() &&
           std::ranges::equal(a.as<Sequence>()->items, b.as<Sequence>()->items, same_item);
  }
  if (const Slice *const x = a.as<Slice>(), *const y = b.as<Slice>(); x != nullptr && y != nullptr)
    return equal(x->start, y->start) && equal(x->stop, y->stop) && equal(x->step, y->step);
  if (const auto *const x = a.as<SignatureValue>(), *const y = b.as<SignatureValue>(); x != nullptr && y != nullptr)
    return x->signature.parameters == y->signature.parameters && x->signature.result == y->signature.result;
  if (may_be_shared(a) && may_be_shared(b)) return false;
  return compare(CompareOp::Is, a, b);
}

Value owner_of(Value array) {
  while (!array.as<Array>()->base().is<None>()) array = Value(array.as<Array>()->base());
  return array;
}

bool identical(const Value& a, const Value& b) {
  if (a.is<Builtin>() && b.is<Builtin>() && a.as<Builtin>()->path == b.as<Builtin>()->path) return true;
  // A dotted builtin may be data that kukri does not know, such as `numba.config.DEBUG`.
  for (const Value* each : {&a, &b}) {
    if (!each->is<Builtin>()) continue;
    const bool is_not_none = (a.is<None>() || b.is<None>()) && certainly_exists(each->as<Builtin>()->path.str());
    if (!is_not_none && !has_one_name(*each->as<Builtin>()))
      give_up("the evaluator does not know the value of {}", each->describe());
  }
  if (a.is<TypeValue>() && b.is<TypeValue>()) {
    const bool are_alike = a.as<TypeValue>()->type == b.as<TypeValue>()->type && is_numpy_type(a) == is_numpy_type(b) &&
                           is_dtype(a) == is_dtype(b);
    if (!are_alike || !is_dtype(a) || a.as<TypeValue>()->type.is_number()) return are_alike;
    give_up("the evaluator cannot tell whether these equal dtypes are one object");
  }
  if (a.is<Object>() && a.as<Object>() == b.as<Object>()) return true;
  if (a.is<EnumMember>() && b.is<EnumMember>()) {
    return &a.as<EnumMember>()->owner == &b.as<EnumMember>()->owner && a.as<EnumMember>()->owner.is_flag &&
           a.integer() == b.integer();
  }
  if (a.is<bool>() || b.is<bool>()) return a.is<bool>() && b.is<bool>() && *a.as<bool>() == *b.as<bool>();
  if (a.is<Int>() && b.is<Int>() && (*a.as<Int>() != *b.as<Int>() || (*a.as<Int>() >= -5 && *a.as<Int>() <= 256)))
    return *a.as<Int>() == *b.as<Int>();
  const bool may_be_one = a.is<Array>() && b.is<Array>()
                              ? owner_of(a).as<Array>() == owner_of(b).as<Array>()
                              : may_be_shared(a) && may_be_shared(b) && (is_nan(a) || equal(a, b));
  if (may_be_one) give_up("the evaluator cannot tell whether {} and {} are one object", a.describe(), b.describe());
  return (a.is<None>() && b.is<None>()) || (a.is<Ellipsis>() && b.is<Ellipsis>());
}

std::partial_ordering order(const Value& a, const Value& b) {
  if (a.is<String>() && b.is<String>()) {
    spend(std::min(std::ssize(a.as<String>()->text), std::ssize(b.as<String>()->text)) / 1024);
    return a.as<String>()->text <=> b.as<String>()->text;
  }
  if (a.is<Sequence>() && b.is<Sequence>() && a.is<List>() == b.is<List>() && !a.is<Range>() && !b.is<Range>()) {
    const Values& x = a.as<Sequence>()->items;
    const Values& y = b.as<Sequence>()->items;
    const auto [i, j] = std::ranges::mismatch(x, y, same_item);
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
  if (container.is<Dict>() || container.is<Set>()) return has_key(container, item);
  const DictView* const view = container.as<DictView>();
  if (view != nullptr && view->part == DictView::Part::Keys) return has_key(view->dict, item);
  // Versions of Python differ on a value that is no member.
  const bool is_plain = container.is<EnumClass>() ? item.is<EnumMember>() && !item.as<EnumMember>()->name.empty()
                                                  : !container.is<String>();
  if (!is_plain) give_up("the evaluator cannot tell whether {} is in {}", item.describe(), container.describe());
  if (container.is<EnumClass>()) return &item.as<EnumMember>()->owner == container.as<EnumClass>();
  return any_item(container, [&](const Value& each) { return same_item(each, item); });
}

}  // namespace

bool same_item(const Value& a, const Value& b) {
  if (is_nan(a) && is_nan(b)) give_up("the evaluator cannot tell whether two NaNs are one object");
  if (a.is<Object>() && a.as<Object>() == b.as<Object>() && !a.is<Poison>()) return true;
  return equal(a, b);
}

bool same_key(const Value& a, const Value& b) {
  // A dtype equals its class and its name, but has another hash.
  if (is_dtype(a) != is_dtype(b)) return false;
  const bool are_tuples = (a.is<Tuple>() || a.is<NamedTuple>()) && (b.is<Tuple>() || b.is<NamedTuple>());
  if (are_tuples) {
    spend(1);
    return std::ranges::equal(a.as<Sequence>()->items, b.as<Sequence>()->items, same_key);
  }
  // So does a NumPy number that equals another only once that is rounded to its type.
  if (is_numeric(a) && is_numeric(b)) return same_item(python_number(a), python_number(b));
  return a.is<Sequence>() == b.is<Sequence>() && same_item(a, b);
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
  require_known(left);
  require_known(right);
  if (op == CompareOp::Eq || op == CompareOp::NotEq) {
    // The right operand may come first, or be asked for `__ne__`.
    const bool is_derived =
        is_instance(left) && is_instance(right) && class_of(left).as<Object>() != class_of(right).as<Object>();
    if (is_instance(right) && ((is_derived && class_declares(right, Name("__eq__"))) ||
                               (!is_instance(left) && class_declares(right, Name("__ne__")))))
      give_up("the evaluator does not run the reflected comparison of {}", right.describe());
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
  if (value.is<Set>()) return !value.as<Set>()->items.empty();
  if (value.is<DictView>()) return value.as<DictView>()->size() > 0;
  if (value.is<Dict>()) return !value.as<Dict>()->entries.empty();
  const bool has_own_truth = value.is<Array>() || (is_instance(value) && has_unknown_base(value)) || is_dtype(value);
  if (has_own_truth || (value.is<Builtin>() && value.as<Builtin>()->path.str().find('.') != std::string::npos)) {
    give_up("the evaluator does not know whether {} is true", value.describe());
  }
  return !value.is<None>();
}

bool same_enum_value(const Value& a, const Value& b) {
  return !a.poison() && !b.poison() && !a.is<Array>() && !b.is<Array>() && compare(ast::CompareOp::Eq, a, b);
}

}  // namespace kukri::eval
