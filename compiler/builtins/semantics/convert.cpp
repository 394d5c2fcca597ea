#include "compiler/builtins/semantics/convert.hpp"

#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/own_methods.hpp"
#include "compiler/builtins/semantics/strings.hpp"
#include "compiler/builtins/semantics/text.hpp"
#include "compiler/builtins/semantics/times.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/types/merge.hpp"
#include "runtime/types/ranking.hpp"

namespace kukri::builtins {

using ir::Op;
using ir::ValueId;

namespace {

ValueId convert_real(ir::Builder& b, ValueId value, Scalar from, Scalar to) {
  const Repr repr = repr_of(to);
  if (from == to) return value;
  if (is_float(from) && is_float(to)) {
    // The two 16-bit floats meet in float32, which holds both.
    if (byte_size(from) == byte_size(to)) value = b.emit(Op::FloatCast, Repr::F32, {value});
    return b.emit(Op::FloatCast, repr, {value});
  }
  if (is_float(to)) return b.emit(is_signed(from) ? Op::SignedToFloat : Op::UnsignedToFloat, repr, {value});
  // The GPU has no conversion from a float to 8 bits: it converts to 16 and keeps the low byte.
  if (is_float(from))
    value = b.emit(is_signed(to) ? Op::FloatToSigned : Op::FloatToUnsigned, std::max(repr, Repr::I16), {value});
  return b.resize(value, repr, is_signed(from));
}

Val convert_number(Context& c, const Val& value, Type to) {
  if (to.is(Scalar::Bool)) return bool_val(truth(c, value));
  if (to.is_int65()) return to_int65(c, value);
  Val result{to, {}};
  const Scalar real = real_part(to.scalar());
  if (value.type.is_int65()) {
    result.parts = {is_float(real) ? int65_to_float(c, value, real) : c.b.resize(value.id(), repr_of(real), true)};
  } else {
    for (const ValueId part : value.parts)
      result.parts.push_back(convert_real(c.b, part, real_part(value.type.scalar()), real));
  }
  if (result.parts.size() < to.parts().size()) result.parts.push_back(c.b.constant(to.parts().back(), 0));
  return result;
}

Val convert_to_optional(Context& c, const Val& value, Type to) {
  if (value.is_none()) return zero_of(c, to);
  const bool optional = value.type.is(TypeKind::Optional);
  return assemble(to, {bool_val(optional ? value.id() : c.b.boolean(true)),
                       convert(c, optional ? payload_of(value) : value, to.element())});
}

Val convert_to_nullable(Context& c, const Val& value, Type to) {
  if (value.type == null_type()) return zero_of(c, to);
  return make_nullable(convert(c, value_if_valid(value), to.element()), is_valid(c, value));
}

[[noreturn]] void refuse_conversion(const Context& c, Type from, Type to) {
  Diagnostic diagnostic = c.error(Code::Conversion, "{} cannot be converted to {}", from.str(), to.str());
  if (from.is_complex() && to.is_number()) diagnostic.help("take its .real, its .imag or its abs()");
  if (from.is(TypeKind::Enum) && to.is_number()) diagnostic.help("take its .value, or derive the class from IntEnum");
  if (from.is_time() && to.is_number()) diagnostic.help("int64(x) gives its count of units");
  if (from.is_number() && to.is_time())
    diagnostic.help("give it a unit, as in np.{}(x, 's')", to.str().substr(0, to.str().find('[')));
  if (from.is(TypeKind::Array) && to.is_number()) diagnostic.help("index it down to one element");
  if (from.is(TypeKind::Record) && to.is_number()) diagnostic.help("take one of its fields");
  if (from.is(TypeKind::Vector) && to.is_number()) diagnostic.help("take one of its lanes, such as .x");
  diagnostic.raise();
}

/// The last case is taken where no other holds.
Val first_that_holds(Context& c, const std::vector<Case>& cases) {
  Type type = cases.front().value.type;
  for (const Case& each : cases) {
    const std::optional<Type> merged = merge(type, each.value.type);
    if (!merged) {
      c.error(Code::TypeConflict, "this can be {} or {}, depending on a value that is known only at run time",
              type.str(), each.value.type.str())
          .help("make the alternatives alike, or choose at compile time")
          .raise();
    }
    type = *merged;
  }
  Val chosen = convert(c, cases.back().value, type);
  for (std::size_t i = cases.size() - 1; i-- > 0;)
    chosen = select(c, cases[i].holds, convert(c, cases[i].value, type), chosen);
  return chosen;
}

}  // namespace

Val convert(Context& c, const Val& value, Type to) {
  const Type from = value.type;
  if (from == to) return value;
  if (to.is(TypeKind::Chars) && is_string(c, from)) return convert_string(c, value, to);
  if (from.enum_base() == EnumBase::Mixed && to.is_number()) return convert(c, operand_of(c, value), to);
  if (conversion(from, to) == Conversion::Impossible) refuse_conversion(c, from, to);
  to = bind_functions(to, from);
  if (from == to || (to.is(Form::Declared) && from == to.element())) return {to, value.parts};
  if (to.is(TypeKind::Optional)) return convert_to_optional(c, value, to);
  if (may_be_null(to)) return convert_to_nullable(c, value, to);
  if (from.is(TypeKind::Optional) || from.is(TypeKind::Enum) || may_be_null(from))
    return convert(c, operand_of(c, value), to);
  if (is_text(to)) return as_text(c, value);
  if (to.is_number()) return convert_number(c, value, to);
  if (to.is_time()) return convert_time(c, value, to);
  if (to.is(TypeKind::Record)) return {to, value.parts};
  if (to.is(TypeKind::Choice)) return {to, {from.is(TypeKind::Choice) ? value.id() : c.b.i32(from.slot())}};
  if (to.is(TypeKind::Array)) {
    Array array(value);
    array.strides = to.layout() == Layout::Any ? array.byte_strides(c.b) : ir::ValueIds();
    array.type = to;
    return array.val();
  }
  Vals members = members_of(value);
  for (std::size_t i = 0; i < members.size(); ++i) members[i] = convert(c, members[i], to.members()[i]);
  return assemble(to, members);
}

Val cast(Context& c, const Val& value, Type to) {
  const Val given = operand_of(c, value);
  if (given.type.is_time() && to.is_number()) return convert(c, int64_val(given.id()), to);
  if (given.type.is_integer() && to.is_time()) return {to, {convert_id(c, given, Scalar::Int64)}};
  return convert(c, given, to);
}

Val payload_of(const Val& optional) {
  return {optional.type.element(), {optional.parts.begin() + 1, optional.parts.end()}};
}

Val operand_of(Context& c, const Val& value) {
  if (value.type.is_int_enum() || value.type.enum_base() == EnumBase::Mixed) return {value.type.element(), value.parts};
  if (may_be_null(value.type) && value.type != null_type()) {
    c.raise_if(c.b.negation(is_valid(c, value)), "TypeError",
               fmt::format("expected {}, got NA", value.type.element().str()));
    return operand_of(c, value_if_valid(value));
  }
  if (!value.type.is(TypeKind::Optional)) return value;
  c.raise_if(c.b.negation(value.id()), "TypeError", fmt::format("expected {}, got None", value.type.element().str()));
  return operand_of(c, payload_of(value));
}

ValueId truth(Context& c, const Val& value) {
  ir::Builder& b = c.b;
  const Type type = value.type;
  if (type.is(Scalar::Bool)) return value.id();
  if (type.is_int65()) return b.op(Op::Ne, {value.id(), b.i64(0)});
  refuse_own_methods(c, type, {"__bool__", "__len__"});
  if (type.is_number() || type.enum_base() != EnumBase::Enum || type.is(TypeKind::Timedelta)) {
    ValueId any = b.boolean(false);
    for (const ValueId part : value.parts) {
      any = b.op(Op::Or,
                 {any, b.op(is_float(b.type_of(part)) ? Op::FNe : Op::Ne, {part, b.constant(b.type_of(part), 0)})});
    }
    return any;
  }
  if (type.is(TypeKind::None) || type == null_type()) return b.boolean(false);
  if (may_be_null(type)) return b.op(Op::And, {is_valid(c, value), truth(c, value_if_valid(value))});
  if (is_text(type)) return b.op(Op::Ne, {value.parts[1], b.i64(0)});
  if (type.is(TypeKind::Enum)) return b.boolean(true);
  if (is_string(c, type)) return b.op(Op::Ne, {string_length(c, value), b.i64(0)});
  if (type.is(TypeKind::Choice))
    return for_each_choice(c, value, [&](const Val& each) { return bool_val(truth(c, each)); }).id();
  if (type.is(TypeKind::Tuple)) return b.boolean(!type.members().empty());
  if (type.is(TypeKind::Optional)) return b.op(Op::And, {value.id(), truth(c, payload_of(value))});
  if (type.is(TypeKind::Constant) && !c.unit.constants[type].is<values::Builtin>())
    return b.boolean(eval::truth(c.unit.constants[type]));
  Diagnostic diagnostic = c.error(Code::Conversion, "{} is neither true nor false", type.str());
  if (type.is(TypeKind::Array))
    diagnostic.help("test one element, its .size, .any() or .all(), or write 'is not None'");
  if (type.is(TypeKind::Datetime)) diagnostic.help("test it with np.isnat()");
  diagnostic.raise();
}

Val zero_of(Context& c, Type type) {
  Val zero{type, {}};
  for (const Repr part : type.parts()) zero.parts.push_back(c.b.constant(part, 0));
  return zero;
}

Val select(Context& c, ValueId condition, const Val& yes, const Val& no) {
  Val chosen{yes.type, {}};
  for (std::size_t i = 0; i < yes.parts.size(); ++i)
    chosen.parts.push_back(c.b.select(condition, yes.parts[i], no.parts[i]));
  return chosen;
}

Val look_up(Context& c, const std::vector<Case>& cases, std::string exception, std::string message) {
  if (cases.empty()) c.error(Code::Index, "there is nothing here to look a value up in").raise();
  ValueId found = c.b.boolean(false);
  for (const Case& each : cases) found = c.b.op(Op::Or, {found, each.holds});
  c.raise_if(c.b.negation(found), std::move(exception), std::move(message));
  return first_that_holds(c, cases);
}

Val for_each_choice(Context& c, const Val& value, const std::function<Val(const Val&)>& compute) {
  if (!value.type.is(TypeKind::Choice)) return compute(value);
  std::vector<Case> cases;
  for (const Type member : value.type.members())
    cases.push_back({c.b.op(Op::Eq, {value.id(), c.b.i32(member.slot())}), compute({member, {}})});
  return first_that_holds(c, cases);
}

}  // namespace kukri::builtins
