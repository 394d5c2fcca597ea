#include "compiler/builtins/semantics/objects.hpp"

#include <algorithm>

#include "compiler/builtins/semantics/calls.hpp"

namespace kukri::builtins {
namespace {

using values::Descriptor;

bool is_written_by_dataclass(const values::ClassInfo& holder, Name name) {
  if (name == "__init__") return holder.makes_init;
  if (name == "__eq__") return holder.makes_eq;
  return holder.makes_order && (name == "__lt__" || name == "__le__" || name == "__gt__" || name == "__ge__");
}

std::span<const Type> alternatives_of(Type type) {
  if (type.is(Form::Union)) return type.alternatives();
  return type.is(TypeKind::Choice) ? type.members() : std::span<const Type>();
}

bool has_method(const Context& c, Type type, Name name) {
  if (!alternatives_of(type).empty())
    return std::ranges::all_of(alternatives_of(type), [&](Type each) { return has_method(c, each, name); });
  const UserClass* const owner = class_of(c, type);
  return owner != nullptr && find_member(*owner, name);
}

/// A device function is no method to Python, but one whose first parameter is `self` can only be meant as one.
bool binds(const values::Value& member) {
  const auto* const function = member.as<values::Function>();
  if (function == nullptr) return false;
  const std::vector<ast::Parameter>& parameters = function->definition->parameters;
  return function->role == values::Role::Plain || (!parameters.empty() && parameters.front().name == "self");
}

}  // namespace

std::optional<std::size_t> UserClass::find(std::int64_t number) const {
  const auto found = std::ranges::find(lineage, number, &values::ClassInfo::number);
  return found != lineage.end() ? std::optional(found - lineage.begin()) : std::nullopt;
}

const values::ClassInfo* UserClass::dataclass() const {
  const auto found = std::ranges::find_if(lineage, [](const auto& each) { return each->fields.has_value(); });
  return found != lineage.end() ? found->get() : nullptr;
}

const UserClass& class_numbered(const Context& c, std::int64_t number) {
  if (const auto known = c.unit.classes.find(number); known != c.unit.classes.end()) return *known->second;
  const std::shared_ptr<const values::Value> value = values::class_numbered(number);
  if (value && value->poison()) value->poison()->explain(c.b.span, "this class").raise();
  const auto found =
      std::make_shared<UserClass>(value, value ? values::lineage_of(*value) : decltype(UserClass::lineage)());
  if (found->lineage.empty()) c.error(Code::UnknownValue, "the class of this value no longer exists").raise();
  return *c.unit.classes.emplace(number, found).first->second;
}

const UserClass* as_class(const Context& c, const values::Value& value) {
  const std::shared_ptr<const values::ClassInfo> info = values::class_info(value);
  return info ? &class_numbered(c, info->number) : nullptr;
}

const UserClass* class_of(const Context& c, Type type) {
  if (type.class_number() != 0) return type.is(TypeKind::Record) ? nullptr : &class_numbered(c, type.class_number());
  const auto* const object = type.is(TypeKind::Constant) ? c.unit.constants[type].as<values::Namespace>() : nullptr;
  return object != nullptr ? as_class(c, object->members->object_class()) : nullptr;
}

bool may_be_object(const Context& c, Type type) {
  if (type.is_number()) return false;
  if (type.is(TypeKind::Optional)) return may_be_object(c, type.element());
  return class_of(c, type) != nullptr ||
         std::ranges::any_of(alternatives_of(type), [&](Type each) { return may_be_object(c, each); });
}

std::optional<Member> find_member(const UserClass& owner, Name name, std::size_t first) {
  const bool is_private = name.str().starts_with("__") && !name.str().ends_with("__");
  for (const auto& holder : std::span(owner.lineage).subspan(first)) {
    const std::size_t start = std::min(holder->name.find_first_not_of('_'), holder->name.size());
    const Name stored = is_private ? Name("_" + holder->name.substr(start) + name.str()) : name;
    if (std::optional<values::Value> written = holder->body->lookup(stored)) return Member{holder.get(), written};
    if (is_written_by_dataclass(*holder, name)) return Member{holder.get(), std::nullopt};
  }
  return std::nullopt;
}

Val bind_member(Context& c, const UserClass& owner, Name name, const Member& member, const Val& self) {
  const Vals bound = self.is_none() ? Vals() : Vals{self};
  if (!member.written) {
    const Val holder = lift(c, *class_numbered(c, member.holder->number).value);
    return partial_of(lift(c, values::builtin("dataclasses." + name.str())), bound, {{Name("<class>"), holder}});
  }
  const auto* const descriptor = member.written->as<Descriptor>();
  Val value = lift(c, descriptor != nullptr ? descriptor->function : *member.written, name.str());
  if (descriptor == nullptr) {
    if (binds(*member.written) && name != "__new__") return partial_of(value, bound);
    return call_special(c, value, "__get__", {self, lift(c, *owner.value)}).value_or(value);
  }
  if (descriptor->kind == Descriptor::Kind::Static) return value;
  if (descriptor->kind == Descriptor::Kind::ClassMethod) return partial_of(value, {lift(c, *owner.value)});
  if (self.is_none()) c.error(Code::Attribute, "the property '{}' needs an instance", name.str()).raise();
  if (descriptor->kind == Descriptor::Kind::CachedProperty && owner.dataclass() != nullptr &&
      !owner.dataclass()->is_frozen) {
    c.error(Code::Unsupported, "a kernel cannot keep the cached property '{}' of an instance that may change",
            name.str())
        .help("make it a property, or the dataclass frozen")
        .raise();
  }
  return c.call(value, {self});
}

std::optional<Val> special_method(Context& c, const Val& self, std::string_view name) {
  const UserClass* const owner = class_of(c, self.type);
  const std::optional<Member> member = owner != nullptr ? find_member(*owner, Name(name)) : std::nullopt;
  return member ? std::optional(bind_member(c, *owner, Name(name), *member, self)) : std::nullopt;
}

std::optional<Val> call_special(Context& c, const Val& self, std::string_view name, const Vals& arguments) {
  if (!may_be_object(c, self.type)) return std::nullopt;
  if (self.type.is(TypeKind::Optional)) {
    if (!has_method(c, self.type.element(), Name(name))) return std::nullopt;
    return call_special(c, operand_of(c, self), name, arguments);
  }
  if (!has_method(c, self.type, Name(name))) return std::nullopt;
  if (const std::optional<Val> method = special_method(c, self, name)) return c.call(*method, arguments);
  return c.split(self, [&](const Val& each) { return call_special(c, each, name, arguments).value_or(Val()); });
}

bool is_not_implemented(const Context& c, const Val& result) {
  const auto is_it = [&](Type type) {
    return type.is(TypeKind::Constant) && c.unit.constants[type].is_builtin("NotImplemented");
  };
  if (std::ranges::any_of(alternatives_of(result.type), is_it)) {
    c.error(Code::NotConstant, "whether this operator gives NotImplemented must be known at compile time")
        .help("decide it by the operands' classes alone")
        .raise();
  }
  return is_it(result.type);
}

std::optional<Val> class_attribute(Context& c, const Val& self, Name name) {
  const UserClass& owner = class_numbered(c, self.type.class_number());
  if (name == "__class__") return lift(c, *owner.value);
  if (find_member(owner, Name("__getattribute__"))) {
    c.error(Code::Unsupported, "the class '{}' has its own '__getattribute__', which a kernel cannot run",
            self.type.name())
        .raise();
  }
  const std::optional<Member> member = find_member(owner, name);
  const auto* const descriptor = member && member->written ? member->written->as<Descriptor>() : nullptr;
  const bool is_field = std::ranges::count(self.type.labels(), name.str()) > 0;
  if (is_field && (descriptor == nullptr || descriptor->kind != Descriptor::Kind::Property)) return std::nullopt;
  if (member) return bind_member(c, owner, name, *member, self);
  return call_special(c, self, "__getattr__", {lift(c, values::make<values::String>(name.str()))});
}

}  // namespace kukri::builtins
