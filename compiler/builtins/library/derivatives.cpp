// kukri.grad and its kin. They only mark the code: see ir/derivation.hpp.
#include "compiler/builtins/semantics/derivatives.hpp"

#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/calls.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/small.hpp"
#include "compiler/builtins/semantics/tiles.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/source/generated.hpp"
#include "runtime/support/text.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;
using ir::ValueId;
using ir::ValueIds;
using Role = ir::DerivedArray::Role;

bool has_members(Type type) {
  return type.is(TypeKind::Tuple) || type.is(Form::Instance) || type.is(Form::Partial) || type.is(Form::Keywords);
}

/// With its arrays of floats read into small ones, so that all of its floats are among its parts.
Val as_numbers(Context& c, const Val& given) {
  const Type type = given.type;
  if (type.is(TypeKind::Array) ? holds_floats(type.element()) && type.element().is_number() : is_small(type))
    return fresh(small_of(c, given).val());
  if (type.is_number()) return strong(given);
  if (type.is(TypeKind::Array) && type.element().is_number()) return given;
  if (has_members(type)) {
    Vals members = members_of(given);
    for (Val& each : members) each = as_numbers(c, each);
    return fresh(assemble(type.with_members(types_of(members)), members));
  }
  if (holds_tile(type) || std::ranges::count(type.parts(), Repr::Ptr) > 0) {
    c.error(Code::Derivative, "a derivative cannot follow the numbers in {}", type.str())
        .help("pass floats, or tuples, instances or small arrays of them")
        .raise();
  }
  return {type, given.parts, true};
}

void add_floats(const Context& c, const Val& value, ValueIds& floats) {
  std::ranges::copy_if(value.parts, std::back_inserter(floats),
                       [&](ValueId part) { return is_float(c.b.type_of(part)); });
}

/// The results of a `derive` or a `derived`, one after another.
class Results {
 public:
  Results(Context& c, ValueId of) : c_(c), of_(of) {}

  ValueId next(Repr type) { return c_.b.emit(Op::Result, type, {of_}, count_++); }

  Val in_place_of_floats(Val model) {
    for (ValueId& part : model.parts) part = is_float(c_.b.type_of(part)) ? next(c_.b.type_of(part)) : part;
    return model;
  }

  Val in_place_of(Val model) {
    for (ValueId& part : model.parts) part = next(c_.b.type_of(part));
    return {model.type, model.parts};
  }

  /// Its integers are 0.
  Val derivative_of(const Val& model) {
    if (!has_members(model.type))
      return fresh((model.type.is_number() || is_small(model.type)) && !holds_floats(model.type)
                       ? zero_of(c_, model.type)
                       : in_place_of_floats(model));
    Vals members = members_of(model);
    for (Val& each : members) each = derivative_of(each);
    return fresh(assemble(model.type, members));
  }

 private:
  Context& c_;
  ValueId of_;
  std::int64_t count_ = 0;
};

/// What a generated function does is blamed on the user's function that it stands for.
void blame(Context& c, const Val& subject) {
  const values::Function* const function =
      subject.type.is(TypeKind::Constant) ? c.unit.constants[subject.type].as<values::Function>() : nullptr;
  if (function != nullptr && c.b.span.file->path() == kGeneratedFile) c.b.span = function->definition->name_span;
}

ValueId open(Context& c, ir::Mode mode, const ValueIds& operands, std::size_t count) {
  if (!c.unit.differentiates) throw WantsDerivatives();
  return c.b.emit(Op::Derive, Repr::Void, operands, static_cast<int>(mode), static_cast<std::int32_t>(count));
}

Results close(Context& c, ValueId opened, const Val& value) {
  ValueIds operands = value.parts;
  operands.insert(operands.begin(), opened);
  return {c, c.b.emit(Op::Derived, Repr::Void, operands)};
}

std::vector<std::size_t> positions_of(Context& c, const values::Value& argnums, std::size_t count) {
  std::vector<std::size_t> positions;
  for (const values::Value& each :
       argnums.is<values::Sequence>() ? argnums.as<values::Sequence>()->items : values::Values{argnums}) {
    const values::Int given = each.integer().value_or(0);
    const values::Int position = given < 0 ? given + static_cast<values::Int>(count) : given;
    if (!each.integer() || position < 0 || position >= static_cast<values::Int>(count) ||
        std::ranges::count(positions, position) > 0) {
      c.error(Code::Arguments, "argnums must name, once each, some of the {} given by position, but it holds {}",
              count_of(count, "argument"), each.describe())
          .raise();
    }
    positions.push_back(static_cast<std::size_t>(position));
  }
  return positions;
}

/// `(function, argnums, has_aux, gives_value, *arguments, **keywords)`
Val gradient(Context& c, const Vals& a) {
  const values::Value argnums = require_constant(c, a[1], "argnums");
  const bool has_aux = require_constant(c, a[2], "has_aux").integer() == 1;
  Vals arguments(a.begin() + 4, a.end() - 1);
  const std::vector<std::size_t> positions = positions_of(c, argnums, arguments.size());
  ValueIds floats;
  for (const std::size_t i : positions) {
    arguments[i] = as_numbers(c, arguments[i]);
    if (!holds_floats(arguments[i].type))
      c.error(Code::Derivative, "a gradient is by floats, but argument {} is {}", i, arguments[i].type.str())
          .help("convert it, or write 2.0 for 2")
          .raise();
    add_floats(c, arguments[i], floats);
  }
  blame(c, a[0]);
  const ValueId opened = open(c, ir::Mode::Gradient, floats, floats.size());
  Results seeds(c, opened);
  Vals seeded = arguments;
  for (const std::size_t i : positions) seeded[i] = seeds.in_place_of_floats(arguments[i]);
  Val value = operand_of(c, call_with(c, a[0], seeded, unpack_keywords(a.back())));
  const bool is_pair = value.type.is(TypeKind::Tuple) && value.type.members().size() == 2;
  if (has_aux ? !is_pair || !value.type.members()[0].is_float() : !value.type.is_float()) {
    c.error(Code::Derivative, "a gradient is of a function that returns {}, not {}",
            has_aux ? "a float and one more value" : "one float", value.type.str())
        .help("sum its results, or use jvp()")
        .raise();
  }
  Results results = close(c, opened, value);
  value = results.in_place_of(value);
  Vals slopes;
  for (const std::size_t i : positions) slopes.push_back(results.derivative_of(arguments[i]));
  const Val slope = argnums.is<values::Sequence>() ? fresh(tuple_of(slopes)) : slopes.front();
  if (require_constant(c, a[3], "gives_value").integer() == 1) return fresh(tuple_of({value, slope}));
  return has_aux ? fresh(tuple_of({slope, member_of(value, 1)})) : slope;
}

Emit gradient_of(bool gives_value) {
  return [=](Context& c, const Vals& a) {
    // As types, they stay known wherever the function goes.
    const auto frozen = [&](const values::Value& value) { return Val{c.unit.constants.type_of(value), {}}; };
    const auto option = [&](const Val& given, std::string_view name, const values::Value& usual) {
      return frozen(given.is_none() ? usual : require_constant(c, given, name));
    };
    return partial_of(
        lift(c, values::builtin("numba._primitive.gradient")),
        {a[0], option(a[1], "argnums", values::Int{0}), option(a[2], "has_aux", false), frozen(gives_value)});
  };
}

/// One for each float of the model, from a value that is like it, or has None for a part that is 0.
void add_changes(Context& c, const Val& given, const Val& model, Vals& changes) {
  if (!holds_floats(model.type)) return;
  const Val change =
      given.type.is(TypeKind::Optional) && !model.type.is(TypeKind::Optional) ? payload_of(given) : given;
  if (has_members(model.type) && has_members(change.type) &&
      model.type.members().size() == change.type.members().size()) {
    for (std::size_t i = 0; i < model.type.members().size(); ++i)
      add_changes(c, member_of(change, i), member_of(model, i), changes);
    return;
  }
  Val like = change.is_none() ? zero_of(c, model.type) : change;
  if (model.type.is(Form::Small)) like = broadcast_into(c, like, model.type.extents(), model.type.scalar()).val();
  if (like.type != model.type && !(like.type.is_number() && model.type.is_number()))
    c.error(Code::Derivative, "a derivative for {} must be like it, and not {}", model.type.str(), change.type.str())
        .raise();
  for (const ValueId part : convert(c, like, model.type).parts) {
    const Repr type = c.b.type_of(part);
    constexpr Scalar kFloats[] = {Scalar::Float16, Scalar::BFloat16, Scalar::Float32, Scalar::Float64};
    if (is_float(type)) changes.push_back({*std::ranges::find(kFloats, type, repr_of), {part}});
  }
}

Val changes_like(Context& c, const Vals& a) {
  Vals changes;
  add_changes(c, a[0], a[1], changes);
  return tuple_of(changes);
}

Val with_floats(Context& c, const Vals& a) {
  Val value{a[0].type, a[0].parts};
  auto next = a[1].parts.begin();
  for (ValueId& part : value.parts) part = is_float(c.b.type_of(part)) ? *next++ : part;
  return fresh(value);
}

Val is_same(Context& c, const Vals& a) {
  ValueId same = c.b.boolean(true);
  for (std::size_t i = 0; i < a[0].parts.size(); ++i) {
    const ValueId x = a[0].parts[i];
    const ValueId y = a[1].parts[i];
    const ValueId alike = is_float(c.b.type_of(x))
                              ? c.b.op(Op::Or, {c.b.op(Op::FEq, {x, y}),
                                                c.b.op(Op::And, {c.b.op(Op::FNe, {x, x}), c.b.op(Op::FNe, {y, y})})})
                              : c.b.op(Op::Eq, {x, y});
    same = c.b.op(Op::And, {same, alike});
  }
  return bool_val(same);
}

Val require_plain_sum(Context& c, const Vals& a) {
  if (has_members(a[0].type) && special_method(c, a[0], "__add__")) {
    c.error(Code::Derivative, "a derivative cannot pass through a collective that adds by the method of {}",
            a[0].type.str())
        .help("add up a tuple or a small array of its numbers")
        .raise();
  }
  for (const Val& each : has_members(a[0].type) ? members_of(a[0]) : Vals()) require_plain_sum(c, {each});
  return {};
}

Val adjoints_of(Context& c, const Vals& a) {
  const std::size_t count = a[1].type.members().size();
  if (!a[0].type.is(TypeKind::Tuple) || a[0].type.members().size() != count) {
    c.error(Code::Derivative, "the backward rule must return a tuple with an adjoint or None for each of {}, not {}",
            count_of(count, "argument"), a[0].type.str())
        .raise();
  }
  return tuple_of(members_of(a[0]));
}

Val push_forward(Context& c, const Vals& a) {
  if (a[1].is_none() && a[2].is_none()) return partial_of(lift(c, values::builtin("numba.jvp")), {a[0]});
  require(a[1].type.is(TypeKind::Tuple) && a[2].type.is(TypeKind::Tuple) &&
              a[1].type.members().size() == a[2].type.members().size(),
          "a function, a tuple of its arguments, and a tuple of as many tangents");
  Vals primals = members_of(a[1]);
  const Vals tangents = members_of(a[2]);
  ValueIds operands;
  Vals changes;
  for (std::size_t i = 0; i < primals.size(); ++i) {
    if (tangents[i].is_none()) continue;
    const Val given = std::exchange(primals[i], as_numbers(c, primals[i]));
    if (given.type.is_integer() && holds_floats(tangents[i].type))
      c.error(Code::Derivative, "argument {} is {}, which has no tangent", i, given.type.str())
          .help("make it a float, or give None as its tangent")
          .raise();
    add_floats(c, primals[i], operands);
    add_changes(c, tangents[i], primals[i], changes);
  }
  std::ranges::copy(tuple_of(changes).parts, std::back_inserter(operands));
  blame(c, a[0]);
  const ValueId opened = open(c, ir::Mode::Forward, operands, changes.size());
  Results seeds(c, opened);
  for (std::size_t i = 0; i < primals.size(); ++i)
    primals[i] = tangents[i].is_none() ? primals[i] : seeds.in_place_of_floats(primals[i]);
  Val value = as_numbers(c, c.call(a[0], primals));
  Results results = close(c, opened, value);
  value = results.in_place_of(value);
  return fresh(tuple_of({value, results.derivative_of(value)}));
}

Val stop_gradient(Context& c, const Vals& a) {
  const Val value = a[0].type.is_number() ? a[0] : as_numbers(c, a[0]);
  return c.unit.differentiates ? with_rule(c, {}, {}, value) : value;
}

/// `(function, forward, backward, *arguments)`
Val call_with_rule(Context& c, const Vals& a) {
  Val result = c.call(a[0], {a.begin() + 3, a.end()});
  if (!c.unit.differentiates) return result;
  if (a[1].is_none())
    c.error(Code::Derivative, "this function has no rule yet").help("call its defvjp(forward, backward)").raise();
  blame(c, a[2].type.is(TypeKind::Constant) ? a[2] : a[0]);
  const Val rule = lift(c, prelude_member("derivatives", "custom").value_or(values::Value()));
  return with_rule(c, rule, {a.begin() + 1, a.end()}, as_numbers(c, result));
}

/// Pairs a kernel's arguments with their adjoints.
class KernelArguments {
 public:
  explicit KernelArguments(Context& c) : c_(c) {}

  /// Gives the argument as the kernel is to take it.
  Val add(const std::string& name, Role role, const Val& value, const Val& adjoint) {
    const Type type = value.type;
    if (adjoint.is_none()) role = Role::Other;
    if (type.is(TypeKind::Array)) return add_array(name, role, value, adjoint);
    if (has_members(type)) {
      if (role != Role::Other && !(has_members(adjoint.type) && adjoint.type.members().size() == type.members().size()))
        refuse(name, value, adjoint, "one like it, with None for each member that needs none");
      Vals members = members_of(value);
      for (std::size_t i = 0; i < members.size(); ++i) {
        const std::string own = type.labels().empty() ? fmt::format("{}[{}]", name, i) : name + "." + type.labels()[i];
        members[i] = add(own, role, members[i], role == Role::Other ? Val() : member_of(adjoint, i));
      }
      return assemble(type.with_members(types_of(members)), members);
    }
    if (role == Role::Other) return value;
    if (role == Role::Output || !type.is_number() || !holds_floats(type)) {
      c_.error(Code::Derivative, "'{}' is {}, which cannot be an {}", name, type.str(),
               role == Role::Input ? "input" : "output")
          .help("an output is an array of floats, and an input is one or a float")
          .raise();
    }
    if (!adjoint.type.is(TypeKind::Array) || adjoint.type.rank() > 1 || !holds_floats(adjoint.type.element()))
      refuse(name, value, adjoint, "an array of one float, to which it is added");
    numbers_.emplace_back(value, adjoint);
    return value;
  }

  void differentiate(const Val& kernel, Val arguments) {
    ValueIds operands;
    for (const auto& each : numbers_) add_floats(c_, each.first, operands);
    const std::size_t count = operands.size();
    operands.insert(operands.end(), parts_.begin(), parts_.end());
    const ValueId opened = open(c_, ir::Mode::Kernel, operands, count);
    for (ValueId& part : arguments.parts) {
      const std::int64_t position = std::ranges::find(operands, part) - operands.begin();
      if (position < std::ssize(operands)) part = c_.b.emit(Op::Result, c_.b.type_of(part), {opened}, position);
    }
    for (ir::DerivedArray& each : arrays_) {
      each.data += count;
      each.adjoint += count;
      for (auto& [own, other] : each.strides) std::tie(own, other) = std::pair(own + count, other + count);
    }
    c_.unit.program.derivation.arrays = arrays_;
    c_.call(kernel, members_of(arguments));
    Results results = close(c_, opened, {});
    for (const auto& [number, adjoint] : numbers_)
      call_prelude(c_, "derivatives.add_to_first", {adjoint, results.in_place_of(number)});
  }

 private:
  [[noreturn]] void refuse(const std::string& name, const Val& value, const Val& adjoint,
                           std::string_view wanted) const {
    c_.error(Code::Derivative, "'{}' is {}, so its adjoint must be {}, and not {}", name, value.type.str(), wanted,
             adjoint.type.str())
        .raise();
  }

  std::size_t position_of(ValueId part) {
    parts_.push_back(part);
    return parts_.size() - 1;
  }

  Val add_array(const std::string& name, Role role, const Val& value, const Val& adjoint) {
    Array own(value);
    ir::DerivedArray& array = arrays_.emplace_back(ir::DerivedArray{name, role, Repr::Void, position_of(own.data)});
    if (role == Role::Other) return value;
    const Type element = own.element();
    if (!element.is(TypeKind::Record) && !holds_floats(element))
      c_.error(Code::Derivative, "'{}' is {}, which has no derivative", name, value.type.str())
          .help("leave it out of the inputs and outputs")
          .raise();
    if (!adjoint.type.is(TypeKind::Array) || adjoint.type.element() != element ||
        adjoint.type.rank() != own.type.rank() || !adjoint.type.aligned())
      refuse(name, value, adjoint, "an aligned array of its dtype and shape");
    if (role == Role::Input) require_writable(c_, adjoint.type);
    const Array other(adjoint);
    array.element = element.is(TypeKind::Record) ? Repr::Void : element.parts().front();
    array.adjoint = position_of(other.data);
    if (own.type.layout() == other.type.layout() && own.type.layout() != Layout::Any) return value;
    own = own.recast(element, Layout::Any, own.shape, own.byte_strides(c_.b));
    const ValueIds theirs = other.byte_strides(c_.b);
    for (std::size_t axis = 0; axis < theirs.size(); ++axis) {
      // A stride may be a constant that is used elsewhere. This stands for the stride alone.
      own.strides[axis] = c_.b.function().add({Op::Bitcast, Repr::I64, 0, 0, {own.strides[axis]}, c_.b.span});
      c_.b.function()[c_.b.block()].body.push_back(own.strides[axis]);
      array.strides.emplace_back(position_of(own.strides[axis]), 0);
      array.strides.back().second = position_of(theirs[axis]);
    }
    return {own.type.with_extents(value.type.extents()), own.val().parts};
  }

  Context& c_;
  std::vector<std::pair<Val, Val>> numbers_;
  std::vector<ir::DerivedArray> arrays_;
  ValueIds parts_;
};

/// `(kernel, roles, arguments, adjoints)`. Each role is "o", "i" or "-".
Val pull_back(Context& c, const Vals& a) {
  const ast::Function& kernel = *require_constant(c, a[0], "the kernel").as<values::Function>()->definition;
  const std::string roles = require_constant(c, a[1], "the roles").as<values::String>()->text;
  blame(c, a[0]);
  KernelArguments pairs(c);
  Vals arguments = members_of(a[2]);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Role role = roles[i] == 'o' ? Role::Output : roles[i] == 'i' ? Role::Input : Role::Other;
    arguments[i] = pairs.add(kernel.parameters[i].name.str(), role, arguments[i], member_of(a[3], i));
  }
  pairs.differentiate(a[0], tuple_of(arguments));
  return {};
}

}  // namespace

void add_derivative_entries(Table& table) {
  const std::string parameters = "(function, argnums=0, has_aux=False)";
  table.add("numba.grad", parameters, "A function that gives the gradient by these arguments.", gradient_of(false));
  table.add("numba.value_and_grad", parameters, "A function that gives the value and that gradient.",
            gradient_of(true));
  table.add("numba.jvp", "(function, primals=None, tangents=None)",
            "The function's value, and its derivative along the tangents. Without those, a function that takes them.",
            push_forward);
  table.add("numba.stop_gradient", "(value)", "The same value, with no derivative.", stop_gradient);
  table.add("numba._primitive.gradient", "(function, argnums, has_aux, gives_value, *arguments, **keywords)",
            "What those functions do.", gradient);
  table.add("numba._primitive.call_with_rule", "(function, forward, backward, *arguments)", "A call under custom_vjp.",
            call_with_rule);
  table.add("numba._primitive.pull_back", "(kernel, roles, arguments, adjoints)", "The body of what vjp() gives.",
            pull_back);
  table.add("numba._primitive.adjoints_of", "(adjoints, arguments)", "The first, if it has one for each.", adjoints_of);
  table.add("numba._primitive.with_floats", "(model, floats)", "The model, with a tuple's floats for its own.",
            with_floats);
  table.add("numba._primitive.is_same", "(a, b)", "Whether all of their parts are equal, or both NaN.", is_same);
  table.add("numba._primitive.require_plain_sum", "(value)", "Refuses a class with a `+` of its own.",
            require_plain_sum);
  table.add("numba._primitive.changes_like", "(changes, model)", "A tuple with one for each of the model's floats.",
            changes_like);
}

}  // namespace kukri::builtins
