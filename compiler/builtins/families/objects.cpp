// Instances of the user's classes, what `super()` gives, and a Union, which is one of several kinds at run time.
// Operators and other special methods are in semantics/objects.cpp, which serves named tuples and global objects too.
#include "compiler/builtins/semantics/objects.hpp"

#include <algorithm>

#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/small.hpp"
#include "runtime/types/ranking.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;
using ir::ValueId;

/// The host has stored a private attribute under the name of the class that set it.
std::optional<std::size_t> label_position(const Context& c, Type instance, Name name) {
  const std::vector<std::string>& labels = instance.labels();
  const bool is_private = name.str().starts_with("__") && !name.str().ends_with("__");
  const auto matches = [&](const std::string& each) { return is_private ? each.ends_with(name.str()) : name == each; };
  if (std::ranges::count_if(labels, matches) > 1)
    c.error(Code::Unsupported, "several classes of this instance have a private '{}'", name.str()).raise();
  const auto found = std::ranges::find_if(labels, matches);
  return found != labels.end() ? std::optional(found - labels.begin()) : std::nullopt;
}

Val instance_attribute(Context& c, const Val& instance, Name name) {
  if (const std::optional<std::size_t> position = label_position(c, instance.type, name)) {
    const Val member = member_of(instance, *position);
    // An argument's attribute that kernels cannot hold is an error only here.
    return member.type.is(TypeKind::Constant) ? lift(c, values::Value(c.unit.constants[member.type]), name.str())
                                              : member;
  }
  std::vector<std::string> names = instance.type.labels();
  for (const auto& each : class_of(c, instance.type)->lineage)
    std::ranges::copy(each->body->names(), std::back_inserter(names));
  refuse_attribute(c, instance.type, name, names);
}

void set_instance_attribute(Context& c, const Val& instance, Name name, const Val& value) {
  const Val label = lift(c, values::make<values::String>(name.str()));
  const values::ClassInfo* const fields = class_of(c, instance.type)->dataclass();
  if (fields != nullptr && fields->is_frozen) {
    c.error(Code::Readonly, "'{}' is frozen, so its '{}' cannot be assigned", instance.type.name(), name.str())
        .help("make a changed copy with dataclasses.replace(..., {}=...)", name.str())
        .raise();
  }
  if (!call_special(c, instance, "__setattr__", {label, value}))
    call_builtin(c, "object.__setattr__", {instance, label, value});
}

ValueId always_true(Context& c, const Val&) { return c.b.boolean(true); }

Val super_attribute(Context& c, const Val& view, Name name) {
  const UserClass& holder = *as_class(c, c.unit.constants[view.type.element()]);
  Val self = member_of(view, 1);
  self.home = view.home;
  const UserClass* owner = self.type.is(TypeKind::Constant) ? as_class(c, c.unit.constants[self.type]) : nullptr;
  const bool is_class = owner != nullptr;
  if (self.type.is(Form::Union) || self.type.is(TypeKind::Choice)) {
    return c.split(self, [&](const Val& each) {
      return super_attribute(c, composite_of(Form::Super, {member_of(view, 0), each}), name);
    });
  }
  if (!is_class) owner = class_of(c, self.type);
  const std::optional<std::size_t> position = owner != nullptr ? owner->find(holder.info().number) : std::nullopt;
  if (!position)
    c.error(Code::Arguments, "super() needs an instance of '{}', not {}", holder.info().name, self.type.str()).raise();
  if (const std::optional<Member> member = find_member(*owner, name, *position + 1))
    return bind_member(c, *owner, name, *member, is_class ? Val() : self);
  if (name == "__new__") return lift(c, values::builtin("object.__new__"));
  if (name == "__init__" || name == "__setattr__") return bound_method(c, "object." + name.str(), self);
  c.error(Code::Attribute, "no base of '{}' has a '{}' that a kernel can use", holder.info().name, name.str()).raise();
}

Val attribute_of_each(Context& c, const Val& value, Name name) {
  if (is_small(value.type) && name == "flat") {
    const Val array = operand_of(c, value);
    return array.type.rank() == 1 ? value : get_attribute(c, array, name);
  }
  return c.split(value, [&](const Val& each) { return get_attribute(c, each, name); });
}

void set_attribute_of_each(Context& c, const Val& object, Name name, const Val& value) {
  c.change(object, c.split(object, [&](Val each) {
    each.is_fresh = each.type.is(Form::Instance);
    return c.prepared(std::move(each), [&](const Val& self) { set_attribute(c, self, name, value); });
  }));
}

ValueId truth_of_each(Context& c, const Val& value) {
  return c.split(value, [&](const Val& each) { return bool_val(truth(c, each)); }).id();
}

void require_arrays(const Context& c, Type type) {
  if (!is_small(type)) refuse_loop(c, type, "");
}

ValueId length_of_each(Context& c, const Val& value) {
  return c.split(value, [&](const Val& each) { return int64_val(length_of(c, each)); }).id();
}

Val item_of_each(Context& c, const Val& value, ValueId position) {
  return c.split(value, [&](const Val& each) { return item_at(c, each, position); });
}

Val call_each(Caller& c, const Val& callee, const Vals& arguments, const Keywords& keywords) {
  return c.split(callee, [&](const Val& each) { return call_value(c, each, arguments, keywords); });
}

Val convert_to_union(Context& c, const Val& value, Type to) {
  if (value.type.is(Form::Union)) {
    const Vals members = members_of(value);
    Val chosen = convert(c, members.back(), to);
    for (std::int64_t i = 1; i + 1 < std::ssize(members); ++i)
      chosen = select(c, c.b.op(Op::Eq, {value.id(), c.b.i32(i - 1)}), convert(c, members[i], to), chosen);
    return chosen;
  }
  const std::size_t position = alternative_for(value.type, to).value_or(0);
  Vals members = members_of(zero_of(c, to));
  members.front().parts = {c.b.i32(static_cast<std::int64_t>(position))};
  members[position + 1] = convert(c, value, to.alternatives()[position]);
  return assemble(to, members);
}

}  // namespace

constinit const Family kInstanceFamily = {
    .get_attribute = instance_attribute,
    .set_attribute = set_instance_attribute,
    .truth = always_true,
    .hints = {.index = "give its class a __getitem__",
              .loop = "give its class an __iter__ that yields its items one by one",
              .as_number = "take one of its fields"},
};

constinit const Family kSuperFamily = {.get_attribute = super_attribute};

constinit const Family kUnionFamily = {
    .get_attribute = attribute_of_each,
    .set_attribute = set_attribute_of_each,
    .truth = truth_of_each,
    .require_iterable = require_arrays,
    .length = length_of_each,
    .item_at = item_of_each,
    .call = call_each,
    .convert = convert_to_union,
};

}  // namespace kukri::builtins
