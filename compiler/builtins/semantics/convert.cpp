#include "compiler/builtins/semantics/convert.hpp"

#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/own_methods.hpp"
#include "compiler/builtins/semantics/small.hpp"
#include "compiler/builtins/semantics/strings.hpp"
#include "compiler/types/merge.hpp"
#include "runtime/types/ranking.hpp"

namespace kukri::builtins {

using ir::Op;
using ir::ValueId;

namespace {

Val convert_to_optional(Context& c, const Val& value, Type to) {
  if (value.is_none()) return zero_of(c, to);
  if (!value.type.is(TypeKind::Optional))
    return assemble(to, {bool_val(c.b.boolean(true)), convert(c, value, to.element())});
  return assemble(to, {bool_val(value.id()), convert(c, payload_of(value), to.element())});
}

Val convert_to_nullable(Context& c, const Val& value, Type to) {
  if (value.type == null_type()) return zero_of(c, to);
  return make_nullable(convert(c, value_if_valid(value), to.element()), is_valid(c, value));
}

[[noreturn]] void refuse_conversion(const Context& c, Type from, Type to) {
  Diagnostic diagnostic = c.error(Code::Conversion, "{} cannot be converted to {}", from.str(), to.str());
  const std::string_view hint =
      from.is_complex() ? "take its .real, its .imag or its abs()" : family_of(from).hints.as_number;
  if (to.is_number() && !hint.empty()) diagnostic.help("{}", hint);
  if (from.is_number() && to.is_time())
    diagnostic.help("give it a unit, as in np.{}(x, 's')", to.str().substr(0, to.str().find('[')));
  diagnostic.raise();
}

}  // namespace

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
  if (const auto hook = family_of(to).convert) return hook(c, value, to);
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

bool acts_as_number(Type type) { return type.is_int_enum() || type.enum_base() == EnumBase::Mixed; }

Val operand_of(Context& c, const Val& value) {
  if (acts_as_number(value.type)) return {value.type.element(), value.parts};
  if (value.type.is(Form::Union) && is_small(value.type))
    return c.split(value, [&](const Val& each) { return small_of(c, each).val(); });
  if (may_be_null(value.type) && value.type != null_type()) {
    c.raise_if(c.b.negation(is_valid(c, value)), "TypeError",
               fmt::format("expected {}, got NA", value.type.element().str()));
    return operand_of(c, value_if_valid(value));
  }
  if (!value.type.is(TypeKind::Optional)) return value;
  c.raise_if(c.b.negation(value.id()), "TypeError", fmt::format("expected {}, got None", value.type.element().str()));
  return operand_of(c, payload_of(value));
}

Val as_it_is(Context& c, const Val& value) { return value.type.is(Form::Union) ? value : operand_of(c, value); }

ValueId is_nonzero(Context& c, const Val& value) {
  ir::Builder& b = c.b;
  ValueId any = b.boolean(false);
  for (const ValueId part : value.parts) {
    const Repr repr = b.type_of(part);
    any = b.op(Op::Or, {any, b.op(is_float(repr) ? Op::FNe : Op::Ne, {part, b.constant(repr, 0)})});
  }
  return any;
}

void refuse_truth(const Context& c, Type type) {
  Diagnostic diagnostic = c.error(Code::Conversion, "{} is neither true nor false", type.str());
  if (const std::string_view hint = family_of(type).hints.truth; !hint.empty()) diagnostic.help("{}", hint);
  diagnostic.raise();
}

ValueId truth(Context& c, const Val& value) {
  ir::Builder& b = c.b;
  const Type type = value.type;
  if (type.is(Scalar::Bool)) return value.id();
  // The host says whether its own objects are true.
  for (const char* const method : {"__bool__", "__len__"}) {
    if (type.class_number() == 0) break;
    if (const std::optional<Val> answer = call_special(c, value, method, {})) return truth(c, *answer);
  }
  if (!type.is(TypeKind::Optional)) refuse_own_methods(c, type, {"__bool__", "__len__"});
  if (value.is_none() || type == null_type()) return b.boolean(false);
  if (may_be_null(type)) return b.op(Op::And, {is_valid(c, value), truth(c, value_if_valid(value))});
  if (type.is(TypeKind::Optional)) {
    if (!may_be_object(c, type)) return b.op(Op::And, {value.id(), truth(c, payload_of(value))});
    return if_present(c, value.id(), [&] { return truth(c, payload_of(value)); });
  }
  const Family& family = family_of(type);
  if (family.truth == nullptr) refuse_truth(c, type);
  return family.truth(c, value);
}

ValueId if_present(Context& c, ValueId is_present, const std::function<ValueId()>& test) {
  const auto [present, absent] = c.b.branch(is_present);
  const ir::BlockId after = c.b.new_block();
  c.b.move_to(present);
  const ValueId answer = test();
  c.b.jump(after, {answer});
  c.b.move_to(absent);
  c.b.jump(after, {c.b.boolean(false)});
  c.b.move_to(after);
  return c.b.parameter(after, Repr::I1);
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
