// Members of enums whose values are numbers of one type. Those of any other enum are Constants.
#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/operators.hpp"

namespace kukri::builtins {

using ast::BinaryOp;
using ast::CompareOp;
using ir::Op;
using ir::ValueId;

namespace {

Val member_attribute(Context& c, const Val& member, Name name) {
  if (name == "value") return members_of(member).front();
  refuse_attribute(c, member.type, name, {"value"}, "in a kernel, a member of an enum has only its .value");
}

/// Python inverts only the bits up to the class's highest.
std::optional<Val> invert_flag(Context& c, ast::UnaryOp op, const Val& flag) {
  if (op != ast::UnaryOp::Invert || flag.type.enum_base() != EnumBase::IntFlag) return std::nullopt;
  const std::int64_t all = flag.type.count();
  if (all < 0)
    c.error(Code::Operands, "a kernel has no '~' for {}, which has a negative member", flag.type.str()).raise();
  c.raise_if(c.b.op(Op::ULt, {c.b.i64(all), flag.id()}), "ValueError",
             fmt::format("a kernel cannot invert a {} that has bits above those of its members", flag.type.str()));
  return Val{flag.type, {c.b.op(Op::Xor, {flag.id(), c.b.i64(all)})}};
}

/// The bit operators keep a flag in its class, and so does an IntFlag's with a Python integer.
std::optional<Val> flag_operation(Context& c, BinaryOp op, const Val& left, const Val& right) {
  if (op != BinaryOp::BitAnd && op != BinaryOp::BitOr && op != BinaryOp::BitXor) return std::nullopt;
  const Type flag = left.type.is(TypeKind::Enum) ? left.type : right.type;
  const auto suits = [&](const Val& side) {
    const bool is_mask = side.type.is(Scalar::Int64) && c.b.known(side.id()).value_or(-1) >= 0;
    return side.type == flag || (is_mask && flag.is_int_enum());
  };
  const bool is_flag = flag.enum_base() == EnumBase::Flag || flag.enum_base() == EnumBase::IntFlag;
  if (!is_flag || flag.element().item_size() != 8 || !suits(left) || !suits(right)) return std::nullopt;
  return Val{flag, {binary(c, op, int64_val(left.id()), int64_val(right.id())).id()}};
}

/// Unless both act as numbers, a member equals only itself.
std::optional<ValueId> compare_members(Context& c, CompareOp op, const Val& left, const Val& right) {
  if (!is_equality(op) || left.type.kind() != right.type.kind()) return std::nullopt;
  if (acts_as_number(left.type) && acts_as_number(right.type)) return std::nullopt;
  const ValueId same = identical(c, left, right);
  return op == CompareOp::Eq ? same : c.b.negation(same);
}

void refuse_as_number(const Context& c, Type left, Type right) {
  c.error(Code::Operands, "{} and {} cannot be compared: a member of an Enum is not a number", left.str(), right.str())
      .help("compare its .value, or derive the class from IntEnum")
      .raise();
}

ValueId member_truth(Context& c, const Val& member) {
  return member.type.enum_base() == EnumBase::Enum ? c.b.boolean(true) : is_nonzero(c, member);
}

}  // namespace

constinit const Family kEnumFamily = {
    .get_attribute = member_attribute,
    .priority = 1,
    .refuse_comparison = refuse_as_number,
    .truth = member_truth,
    .as_given = {.unary = invert_flag, .binary = flag_operation, .compare = compare_members},
    .hints = {.as_number = "take its .value, or derive the class from IntEnum"},
};

}  // namespace kukri::builtins
