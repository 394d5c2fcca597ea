// `object.name`, read and written.
#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/own_methods.hpp"

namespace kukri::builtins {
namespace {

Val present(Context& c, const Val& object) {
  if (!object.type.is(TypeKind::Optional)) return object;
  c.raise_if(c.b.negation(object.id()), "TypeError", fmt::format("expected {}, got None", object.type.element().str()));
  Val value = payload_of(object);
  value.home = object.home;
  return present(c, value);
}

}  // namespace

const Entry* member_entry(Type type, Name name) {
  const std::string_view prefix = family_of(type).entry_prefix;
  return prefix.empty() ? nullptr : find_entry(std::string(prefix) + "." + name.str());
}

void refuse_attribute(const Context& c, Type type, Name name, const std::vector<std::string>& names,
                      std::string_view help) {
  const std::string_view prefix = family_of(type).entry_prefix;
  std::vector<std::string> all = prefix.empty() ? std::vector<std::string>() : members_named(prefix);
  all.insert(all.end(), names.begin(), names.end());
  Diagnostic diagnostic = c.error(Code::Attribute, "{} has no attribute '{}'", type.str(), name.str());
  if (!help.empty()) diagnostic.help("{}", help);
  diagnostic.suggest(name.str(), all).raise();
}

void refuse_to_set_attribute(Context& c, const Val& object, Name name, std::string_view help) {
  const Type held = get_attribute(c, object, name).type;
  Diagnostic diagnostic =
      c.error(Code::Readonly, "the attribute '{}' of {} cannot be assigned", name.str(), object.type.str());
  if (!help.empty()) diagnostic.help("{}", help);
  if (may_be_object(c, object.type) && help.empty())
    diagnostic.help("a global object is frozen when the kernel is compiled; change a copy from dataclasses.replace()");
  if (held.is(TypeKind::Array) || held.is(Form::Flat)) diagnostic.help("to write to its elements, index it");
  diagnostic.raise();
}

Val get_attribute(Context& c, const Val& object, Name name) {
  const Val self = present(c, object);
  if (self.type.class_number() != 0 && !self.type.is(TypeKind::Record)) {
    if (std::optional<Val> member = class_attribute(c, self, name)) return std::move(*member);
  }
  refuse_own_methods(c, self.type, {name.str(), "__getattribute__"});
  // A nullable's method is bound to the nullable, and its call gives the null.
  const Entry* const entry = member_entry(value_if_valid(self).type, name);
  if (entry != nullptr && !entry->is_value()) return bound_method(c, entry->name, self);
  if (may_be_null(self.type))
    return propagate_nulls(c, {self}, [&](Context&, const Vals& a) { return get_attribute(c, a[0], name); });
  if (entry != nullptr)
    return (self.type.is(Form::Small) && entry->of_small ? entry->of_small : entry->emit)(c, {self});
  const Family& family = family_of(self.type);
  if (family.get_attribute == nullptr) refuse_attribute(c, self.type, name);
  return family.get_attribute(c, self, name);
}

void set_attribute(Context& c, const Val& object, Name name, const Val& value) {
  const Val self = present(c, object);
  const Family& family = family_of(self.type);
  if (family.set_attribute == nullptr) refuse_to_set_attribute(c, self, name);
  family.set_attribute(c, self, name, value);
}

}  // namespace kukri::builtins
