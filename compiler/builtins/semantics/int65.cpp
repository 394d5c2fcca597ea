#include "compiler/builtins/semantics/int65.hpp"

#include <bit>

#include "compiler/builtins/semantics/convert.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::builtins {

using ast::BinaryOp;
using ir::Op;
using ir::ValueId;

namespace {

/// How many operations back a value's history is followed.
constexpr int kHistory = 5;
/// See Instruction::is_counted.
constexpr std::int32_t kCounted = 1;

/// What the instructions that computed 64 bits show of the number that they stand for.
struct History {
  int bits = 64;  ///< Of its magnitude.
  bool may_be_negative = false;

  bool is_small() const { return bits < 63; }
  int unsigned_bits() const { return may_be_negative ? 64 : bits; }
};

History history_of(const ir::Function& function, ValueId value, int depth = kHistory) {
  if (const std::optional<std::uint64_t> constant = function.constant(value))
    return {static_cast<int>(std::bit_width(*constant))};
  const ir::Instruction& instruction = function[value];
  if (instruction.op == Op::ZeroExtend) return {bit_width(function[instruction.operands.front()].type)};
  if (depth == 0 || instruction.operands.size() != 2) return {};
  const History x = history_of(function, instruction.operands[0], depth - 1);
  const History y = history_of(function, instruction.operands[1], depth - 1);
  const bool negative = x.may_be_negative || y.may_be_negative;
  const std::optional<std::uint64_t> count = function.constant(instruction.operands[1]);
  const int places = static_cast<int>(std::min<std::uint64_t>(count.value_or(64), 64));
  switch (instruction.op) {
    case Op::Add: return {std::max(x.bits, y.bits) + 1, negative};
    case Op::Sub: return {std::max(x.bits, y.bits) + 1, true};
    case Op::Mul: return {x.bits + y.bits, negative};
    case Op::Shl: return {x.bits + places, x.may_be_negative};
    case Op::Or:
    case Op::Xor: return {std::max(x.unsigned_bits(), y.unsigned_bits())};
    case Op::And:
    case Op::URem: return {std::min({x.unsigned_bits(), y.unsigned_bits(), 64})};
    case Op::UDiv: return {std::min(x.unsigned_bits(), 64)};
    case Op::LShr: return {std::max(std::min(x.unsigned_bits(), 64) - (count ? places : 0), 0)};
    default: return {};
  }
}

/// A sum that is marked as one of Python's own integers, which is no hash.
ValueId counted_sum(ir::Builder& b, ValueId x, ValueId y) {
  // The builder would fold a 0 away, and the mark with it.
  if (b.known(x) && b.known(y)) return b.op(Op::Add, {x, y});
  const ValueId bits = b.function().add({Op::Add, Repr::I64, kCounted, 0, {x, y}, b.span});
  b.function()[b.block()].body.push_back(bits);
  return bits;
}

/// Whether the bits come from counted_sum(), or from such bits and a constant.
bool is_counted(const ir::Function& function, ValueId value, int depth = kHistory) {
  const ir::Instruction& instruction = function[value];
  if (instruction.op == Op::Add && instruction.is_counted()) return true;
  if (depth == 0 || instruction.operands.size() != 2) return false;
  return std::ranges::all_of(instruction.operands, [&](ValueId operand) {
    return function[operand].op == Op::Constant || is_counted(function, operand, depth - 1);
  });
}

struct Int65 {
  explicit Int65(const Val& value) : bits(value.parts[0]), negative(value.parts[1]) {}
  Int65(ValueId bits, ValueId negative) : bits(bits), negative(negative) {}

  Val val() const { return {Type::int65(), {bits, negative}}; }

  ValueId bits, negative;
};

/// `x and y`, which is known to be false if either is.
ValueId both(ir::Builder& b, ValueId x, ValueId y) {
  return b.known_truth(x) == false || b.known_truth(y) == false ? b.boolean(false) : b.op(Op::And, {x, y});
}

ValueId below_zero(ir::Builder& b, ValueId bits) { return b.op(Op::SLt, {bits, b.i64(0)}); }

ValueId negated_if(ir::Builder& b, ValueId condition, ValueId bits) {
  if (b.known_truth(condition) == false) return bits;
  return b.select(condition, b.op(Op::Sub, {b.i64(0), bits}), bits);
}

/// Zero has no sign.
Int65 with_sign(ir::Builder& b, ValueId bits, ValueId negative) {
  return {bits, both(b, negative, b.op(Op::Ne, {bits, b.i64(0)}))};
}

/// As to_int65(). But a difference of narrow unsigned integers, such as two pixels, is a uint64 that has wrapped, and
/// under Numba a signed operand gives it its sign back.
Int65 operand(Context& c, const Val& value) {
  Int65 result(to_int65(c, value));
  const History history = history_of(c.b.function(), result.bits);
  if (value.type.is(Scalar::UInt64) && history.is_small() && history.may_be_negative)
    result.negative = below_zero(c.b, result.bits);
  return result;
}

Int65 sum(ir::Builder& b, Int65 x, Int65 y) {
  const ValueId bits = b.op(Op::Add, {x.bits, y.bits});
  const ValueId carries = b.op(Op::ULt, {bits, x.bits});
  const ValueId stays_below = both(b, b.op(Op::Or, {x.negative, y.negative}), b.negation(carries));
  return {bits, b.op(Op::Or, {both(b, x.negative, y.negative), stays_below})};
}

ValueId is_less(ir::Builder& b, Int65 x, Int65 y, Op order = Op::ULt) {
  return b.select(b.op(Op::Xor, {x.negative, y.negative}), x.negative, b.op(order, {x.bits, y.bits}));
}

/// Whether these bits come from a product or a left shift that has passed 64 bits.
ValueId has_wrapped(ir::Builder& b, ValueId value, int depth = kHistory) {
  const ir::Instruction source = b.function()[value];
  if (depth == 0 || source.operands.size() != 2 || history_of(b.function(), value).is_small()) return b.boolean(false);
  const ValueId x = source.operands[0];
  const ValueId y = source.operands[1];
  if (source.op == Op::Shl) return b.op(Op::Ne, {b.op(Op::LShr, {value, y}), x});
  if (source.op == Op::Mul) {
    const ValueId are_negative = both(b, below_zero(b, x), below_zero(b, y));
    const ValueId quotient = b.op(Op::UDiv, {value, negated_if(b, are_negative, y)});
    return both(b, b.op(Op::Ne, {y, b.i64(0)}), b.op(Op::Ne, {quotient, negated_if(b, are_negative, x)}));
  }
  if (source.op != Op::Add && source.op != Op::Sub && source.op != Op::Or && source.op != Op::Xor)
    return b.boolean(false);
  const ValueId left = has_wrapped(b, x, depth - 1);
  return b.op(Op::Or, {left, has_wrapped(b, y, depth - 1)});
}

/// Once a hash such as `(h << 5) - h` has lost its upper bits, which side is the greater means nothing: it wraps.
Int65 difference(Context& c, const Val& left, const Val& right) {
  const Int65 x = operand(c, left);
  const Int65 y = operand(c, right);
  const auto has_64_bits = [](Type type) { return type.is_int65() || type.is(Scalar::UInt64); };
  ValueId negative = is_less(c.b, x, y);
  if (has_64_bits(left.type) && has_64_bits(right.type)) {
    const ValueId wrapped = c.b.op(Op::Or, {has_wrapped(c.b, x.bits), has_wrapped(c.b, y.bits)});
    negative = both(c.b, negative, c.b.op(Op::Or, {x.negative, c.b.negation(wrapped)}));
  }
  return {c.b.op(Op::Sub, {x.bits, y.bits}), negative};
}

/// Rounds down, and the remainder has the divisor's sign.
Int65 division(ir::Builder& b, BinaryOp op, Int65 x, Int65 y) {
  const ValueId dividend = negated_if(b, x.negative, x.bits);
  const ValueId divisor = negated_if(b, y.negative, y.bits);
  const ValueId signs_differ = b.op(Op::Xor, {x.negative, y.negative});
  const ValueId rest = b.op(Op::URem, {dividend, divisor});
  const ValueId rounds = both(b, signs_differ, b.op(Op::Ne, {rest, b.i64(0)}));
  if (op == BinaryOp::Mod) {
    const ValueId size = b.select(rounds, b.op(Op::Sub, {divisor, rest}), rest);
    return with_sign(b, negated_if(b, y.negative, size), y.negative);
  }
  const ValueId size = b.op(Op::Add, {b.op(Op::UDiv, {dividend, divisor}), b.resize(rounds, Repr::I64, false)});
  return with_sign(b, negated_if(b, signs_differ, size), signs_differ);
}

Int65 shift_right(ir::Builder& b, Int65 x, ValueId count) {
  // A negative number's complement is shifted instead, so that ones come in.
  const ValueId ones = b.select(x.negative, b.i64(-1), b.i64(0));
  return {b.op(Op::Xor, {b.op(Op::LShr, {b.op(Op::Xor, {x.bits, ones}), count}), ones}), x.negative};
}

}  // namespace

Val to_int65(Context& c, const Val& number) {
  if (number.type.is_int65()) return number;
  ir::Builder& b = c.b;
  const ValueId bits = convert_id(c, number, Scalar::Int64);
  if (number.type.is_float()) {
    const ValueId negative = below_zero(b, bits);
    return Int65(b.select(negative, bits, convert_id(c, number, Scalar::UInt64)), negative).val();
  }
  // The mask `1 << i` is an int64, but is not negative for its 63rd bit.
  const ir::Instruction source = b.function()[bits];
  const bool is_mask = source.op == Op::Shl && b.known(source.operands.front()).value_or(-1) >= 0;
  return Int65(bits, is_signed(number.type.scalar()) && !is_mask ? below_zero(b, bits) : b.boolean(false)).val();
}

Val int65_operand(Context& c, const Val& number) { return operand(c, number).val(); }

ValueId clamped_to_int64(Context& c, const Val& integer) {
  ir::Builder& b = c.b;
  const ValueId bits = convert_id(c, integer, Scalar::Int64);
  if (!integer.type.is_int65() && !integer.type.is(Scalar::UInt64)) return bits;
  const ValueId upper = b.op(Op::UMin, {bits, b.i64(INT64_MAX)});
  if (!integer.type.is_int65()) return upper;
  return b.select(Int65(integer).negative, b.op(Op::UMax, {bits, b.i64(INT64_MIN)}), upper);
}

Val count_from(Context& c, const Val& start, ValueId distance, ValueId is_backward) {
  ir::Builder& b = c.b;
  const Int65 first(start);
  const ValueId offset = negated_if(b, is_backward, distance);
  const ValueId bits = counted_sum(b, first.bits, offset);
  const ValueId going_down = b.op(Op::Or, {first.negative, b.op(Op::ULt, {first.bits, distance})});
  const ValueId going_up = both(b, first.negative, b.op(Op::ULe, {first.bits, bits}));
  return Int65(bits, b.select(is_backward, going_down, going_up)).val();
}

Val magnitude_of(Context& c, const Val& value) {
  const Int65 x(value);
  return {Scalar::UInt64, {negated_if(c.b, x.negative, x.bits)}};
}

ValueId int65_to_float(Context& c, const Val& value, Scalar to) {
  const ValueId size = convert_id(c, magnitude_of(c, value), to);
  return c.b.select(Int65(value).negative, c.b.op(Op::FNeg, {size}), size);
}

Val checked_result(Context& c, const Val& value, Type element) {
  if (!value.type.is_int65() || !element.is(Scalar::Int64)) return value;
  const ValueId top_bit = c.b.op(Op::SLt, {value.id(), c.b.i64(0)});
  c.raise_unless(c.b.op(Op::Eq, {top_bit, value.parts[1]}), "OverflowError",
                 "the result does not fit int64, its inferred type; return uint64(...) or int64(...)");
  return value;
}

bool needs_int65(BinaryOp op, Type left, Type right) {
  if (op == BinaryOp::RShift) return left.is_int65() && mixes_signs(left, right);
  if (op == BinaryOp::LShift && is_unsigned(left.scalar())) return false;
  // The operators count a bool as signed.
  const auto as_operand = [](Type type) { return type.is(Scalar::Bool) ? Type(Scalar::Int8) : type; };
  return mixes_signs(as_operand(left), as_operand(right));
}

std::optional<Val> int65_operation(Context& c, BinaryOp op, const Val& left, const Val& right) {
  if (op == BinaryOp::Sub) return difference(c, left, right).val();
  ir::Builder& b = c.b;
  const Int65 x = operand(c, left);
  const Int65 y = operand(c, right);
  const auto of_bits = [&](Op which) { return b.op(which, {x.bits, y.bits}); };
  const auto of_signs = [&](Op which) { return b.op(which, {x.negative, y.negative}); };
  switch (op) {
    case BinaryOp::Add: return sum(b, x, y).val();
    case BinaryOp::Mult: return with_sign(b, of_bits(Op::Mul), of_signs(Op::Xor)).val();
    case BinaryOp::FloorDiv: return division(b, op, x, y).val();
    case BinaryOp::Mod: {
      // What is left by a signed divisor is within int64, as an index into a table is.
      Int65 rest = division(b, op, x, y);
      if (!right.type.is_int65() && is_signed(right.type.scalar())) rest.bits = counted_sum(b, rest.bits, b.i64(0));
      return rest.val();
    }
    case BinaryOp::BitAnd: return Int65(of_bits(Op::And), both(b, x.negative, y.negative)).val();
    case BinaryOp::BitOr: return Int65(of_bits(Op::Or), of_signs(Op::Or)).val();
    case BinaryOp::BitXor: return Int65(of_bits(Op::Xor), of_signs(Op::Xor)).val();
    case BinaryOp::LShift: return with_sign(b, of_bits(Op::Shl), x.negative).val();
    case BinaryOp::RShift: return shift_right(b, x, y.bits).val();
    default: return std::nullopt;
  }
}

Val int65_unary(Context& c, ast::UnaryOp op, const Val& value) {
  ir::Builder& b = c.b;
  const Int65 x(value);
  if (op == ast::UnaryOp::UAdd) return value;
  if (op == ast::UnaryOp::USub) return with_sign(b, b.op(Op::Sub, {b.i64(0), x.bits}), b.negation(x.negative)).val();
  // The complement of a hash is a uint64's. That of a count, a remainder or a number known to be small is Python's, `-x
  // - 1`.
  const bool is_pythons = history_of(b.function(), x.bits).is_small() || is_counted(b.function(), x.bits);
  return Int65(b.op(Op::Xor, {x.bits, b.i64(-1)}), both(b, b.boolean(is_pythons), b.negation(x.negative))).val();
}

ValueId compare_int65(Context& c, ast::CompareOp op, const Val& left, const Val& right) {
  ir::Builder& b = c.b;
  const Int65 x(to_int65(c, left));
  const Int65 y(to_int65(c, right));
  if (op != ast::CompareOp::Eq) return is_less(b, x, y, op == ast::CompareOp::Lt ? Op::ULt : Op::ULe);
  return both(b, b.op(Op::Eq, {x.bits, y.bits}), b.negation(b.op(Op::Xor, {x.negative, y.negative})));
}

bool is_never_negative(const ir::Function& function, ValueId flag) {
  // Every flag starts out false, and is raised until none changes, so that a loop's own flag proves nothing against it.
  std::vector<bool> may_hold(function.values.size());
  const auto may = [&](ValueId value) {
    return function.constant(value).value_or(0) != 0 || may_hold[ir::index_of(value)];
  };
  for (const ValueId parameter : function.parameters()) may_hold[ir::index_of(parameter)] = true;
  for (bool changed = true; changed;) {
    changed = false;
    const auto raise_if = [&](ValueId value, bool condition) {
      if (condition && !may(value)) may_hold[ir::index_of(value)] = changed = true;
    };
    for (const ir::Block& block : function.blocks) {
      for (const ValueId id : block.body) {
        const ir::ValueIds& operands = function[id].operands;
        switch (function[id].op) {
          case Op::And: raise_if(id, std::ranges::all_of(operands, may)); break;
          case Op::Or:
          case Op::Xor: raise_if(id, std::ranges::any_of(operands, may)); break;
          case Op::Select: raise_if(id, may(operands[1]) || may(operands[2])); break;
          case Op::Jump:
            for (std::size_t i = 0; i < operands.size(); ++i)
              raise_if(function[block.targets.front()].parameters[i], may(operands[i]));
            break;
          default: raise_if(id, true);
        }
      }
    }
  }
  return !may(flag);
}

Type without_int65(Type type, const std::function<Scalar(std::size_t flag)>& replacement, std::size_t first_part) {
  if (type.is_int65()) return replacement(first_part + 1);
  if (type.is(TypeKind::Optional)) return Type::optional(without_int65(type.element(), replacement, first_part + 1));
  if (!type.is(TypeKind::Tuple) && !type.is(TypeKind::Composite)) return type;
  std::vector<Type> members;
  for (const Type member : type.members()) {
    members.push_back(without_int65(member, replacement, first_part));
    first_part += member.parts().size();
  }
  return members == type.members() ? type : type.with_members(std::move(members));
}

}  // namespace kukri::builtins
