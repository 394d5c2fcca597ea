#include "compiler/builtins/semantics/null_tests.hpp"

#include <bit>
#include <cmath>

#include "compiler/builtins/semantics/convert.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/eval/python/operators.hpp"

namespace kukri::builtins {
namespace {

using ast::CompareOp;
using ir::Op;
using ir::ValueId;

constexpr std::uint64_t kNotATime = std::uint64_t{1} << 63U;

/// A value that is null in some rows. NA itself is not one.
bool is_nullable(const Val& value) {
  const Type present = value.type.is(TypeKind::Optional) ? value.type.element() : value.type;
  return present.is(Form::Nullable);
}

/// A constant NaN or NaT.
bool is_unordered(const Context& c, const Val& value) {
  if (value.type.is_time()) return c.b.function().constant(value.id()) == kNotATime;
  if (!value.type.is_float()) return false;
  const std::optional<std::uint64_t> bits = c.b.function().constant(value.id());
  if (!bits) return false;
  const Number number{value.type.scalar(), {*bits, 0}};
  return std::isnan(std::bit_cast<double>(number.to(Scalar::Float64).bits[0]));
}

bool stands_for_null(const Context& c, const Val& value) {
  return value.is_none() || value.type == null_type() || is_unordered(c, value);
}

/// `value is marker`, for a nullable value and a marker that stands for a null.
ValueId is_marked(Context& c, const Val& value, const Val& marker) {
  if (value.type.is(TypeKind::Optional))
    return c.b.select(value.id(), is_marked(c, payload_of(value), marker), c.b.boolean(marker.is_none()));
  const ValueId is_null = c.b.negation(is_valid(c, value));
  const Val present = value_if_valid(value);
  if (!present.type.is_float() || !is_unordered(c, marker)) return is_null;
  return c.b.op(Op::Or, {is_null, compare(c, CompareOp::NotEq, present, present)});
}

std::optional<ValueId> find_identical(Context& c, const Val& left, const Val& right) {
  if (is_nullable(left) && stands_for_null(c, right)) return is_marked(c, left, right);
  if (is_nullable(right) && stands_for_null(c, left)) return is_marked(c, right, left);
  return std::nullopt;
}

std::optional<ValueId> find_equal(Context& c, const Val& left, const Val& right) {
  if (left.is_none() || right.is_none()) return find_identical(c, left, right);
  const bool is_itself = left.type.is(Form::Nullable) && left.type == right.type && left.parts == right.parts;
  if (!is_itself) return std::nullopt;
  return truth(c, propagate_nulls(c, {left, right}, [](Context& inner, const Vals& a) {
                 return bool_val(compare(inner, CompareOp::Eq, a[0], a[1]));
               }));
}

Vals items_in(Context& c, const Val& container) {
  if (container.type.is(TypeKind::Tuple)) return members_of(container);
  if (!container.type.is(TypeKind::Constant)) return {};
  const values::Value known = c.unit.constants[container.type];
  if (!known.is<values::List>() && !known.is<values::Dict>()) return {};
  return members_of(lift(c, values::make<values::Tuple>(eval::items_of(known))));
}

/// As in Python, a search tests identity as well as equality.
std::optional<ValueId> find_member(Context& c, const Val& item, const Val& container) {
  const bool seeks_null = stands_for_null(c, item) && container.type.is(TypeKind::Tuple);
  if (!seeks_null && !is_nullable(item)) return std::nullopt;
  const Vals members = items_in(c, container);
  const auto is_null_test = [&](const Val& each) { return seeks_null ? is_nullable(each) : stands_for_null(c, each); };
  if (std::ranges::none_of(members, is_null_test)) return std::nullopt;
  ValueId found = c.b.boolean(false);
  for (const Val& member : members) {
    const CompareOp op = seeks_null || is_null_test(member) ? CompareOp::Is : CompareOp::Eq;
    found = c.b.op(Op::Or, {found, compare(c, op, item, member)});
  }
  return found;
}

/// `np.where`, which is null only if its condition or the value that it chooses is.
Val choose(Context& c, const Vals& a) {
  const auto present = [&](const Val& value, const Val& other) {
    return value_if_valid(value.type == null_type() ? other : value);
  };
  const Val condition = value_if_valid(a[0]);
  const Val chosen = find_entry("numpy.where")->emit(c, {condition, present(a[1], a[2]), present(a[2], a[1])});
  const ValueId has_value = c.b.select(truth(c, condition), is_valid(c, a[1]), is_valid(c, a[2]));
  return make_nullable(chosen, c.b.op(Op::And, {is_valid(c, a[0]), has_value}));
}

std::optional<ValueId> negated(Context& c, std::optional<ValueId> test) {
  return test ? std::optional(c.b.negation(*test)) : std::nullopt;
}

}  // namespace

std::optional<ValueId> compare_for_null(Context& c, CompareOp op, const Val& left, const Val& right) {
  if (!c.unit.reads_rows) return std::nullopt;
  switch (op) {
    case CompareOp::Is: return find_identical(c, left, right);
    case CompareOp::IsNot: return negated(c, find_identical(c, left, right));
    case CompareOp::Eq: return find_equal(c, left, right);
    case CompareOp::NotEq: return negated(c, find_equal(c, left, right));
    case CompareOp::In: return find_member(c, left, right);
    case CompareOp::NotIn: return negated(c, find_member(c, left, right));
    default: return std::nullopt;
  }
}

std::optional<Val> classify_null(Context& c, const std::string& path, const Vals& arguments) {
  if (!c.unit.reads_rows || arguments.empty() || !any_may_be_null(arguments)) return std::nullopt;
  if (path == "type" && arguments.front().type.is(Form::Nullable)) {
    c.error(Code::NotConstant, "the type of a {} depends on whether it is null", arguments.front().type.str())
        .help("test it with `is NA` or isinstance()")
        .raise();
  }
  if (path == "numpy.where" && arguments.front().type != null_type()) return choose(c, arguments);
  const bool asks_if_equal = path == "operator.eq" || path == "numpy.equal";
  if (asks_if_equal || path == "operator.ne" || path == "numpy.not_equal") {
    const std::optional<ValueId> is_equal = find_equal(c, arguments[0], arguments[1]);
    if (!is_equal) return std::nullopt;
    return bool_val(asks_if_equal ? *is_equal : c.b.negation(*is_equal));
  }
  const bool is_missing = path.ends_with(".isnan") || path.ends_with(".isnat");
  if (!is_missing && !path.ends_with(".isfinite")) return std::nullopt;
  const ValueId holds = truth(c, propagate_nulls(c, arguments, find_entry(path)->emit));
  if (!is_missing) return bool_val(holds);
  return bool_val(c.b.op(Op::Or, {holds, c.b.negation(is_valid(c, arguments.front()))}));
}

}  // namespace kukri::builtins
