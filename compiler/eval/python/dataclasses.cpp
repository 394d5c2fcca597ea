// The module dataclasses.
#include <algorithm>

#include "compiler/eval/python/class_objects.hpp"
#include "compiler/eval/python/operators.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;

bool option(Args a, std::string_view name, bool otherwise) { return truth(a.find(SIZE_MAX, name).value_or(otherwise)); }

Value dataclass(const Value& target, Args options) {
  Class* const type = members_as<Class>(target);
  if (type == nullptr) give_up("only a class can be a dataclass, not {}", target.describe());
  DataclassFields fields;
  for (std::size_t i = type->ancestors.size(); i > 0; --i)
    merge_fields(fields, type->ancestor(i).fields.value_or(DataclassFields()));
  const DataclassFields own = declared_fields(type->definition, *type->body, *type, option(options, "kw_only", false));
  for (const DataclassField& field : own) {
    const auto bound = type->body->variables.find(field.name);
    if (bound == type->body->variables.end() || !bound->second.is<FieldDeclaration>()) continue;
    if (field.fallback) {
      bound->second = *field.fallback;
    } else {
      type->body->variables.erase(bound);
      std::erase(type->body->order, field.name);
    }
  }
  merge_fields(fields, own);
  type->makes_eq = option(options, "eq", true);
  type->makes_order = option(options, "order", false);
  type->fields = std::move(fields);
  type->is_dataclass = true;
  type->compares_fields = type->compares_fields || option(options, "eq", true);
  type->is_frozen = option(options, "frozen", false);
  type->has_slots = type->has_slots || option(options, "slots", false);
  return target;
}

Value declare_field(Args a) {
  a.allow(0, {"default", "default_factory", "init", "repr", "hash", "compare", "metadata", "kw_only"});
  Value made = make<FieldDeclaration>();
  DataField& field = made.as<FieldDeclaration>()->field;
  field.fallback = a.find(SIZE_MAX, "default");
  field.factory = a.find(SIZE_MAX, "default_factory").value_or(Value());
  if (field.fallback && !field.factory.is<None>()) raise_error("ValueError", "a field has a default or a factory");
  field.is_parameter = option(a, "init", true);
  field.is_compared = option(a, "compare", true);
  field.is_keyword_only = option(a, "kw_only", false);
  made.as<FieldDeclaration>()->says_keyword_only = a.find(SIZE_MAX, "kw_only").has_value();
  return made;
}

Value replace(Args a) {
  const Value old = a.require(0);
  if (a.positional.size() > 1 || !is_instance(old) || !has_fields(old))
    give_up("the evaluator replaces fields only in an instance of a dataclass");
  CallArguments all{{}, a.keywords};
  for (const DataclassField& field : members_as<Instance>(old)->type().fields.value_or(DataclassFields())) {
    if (!field.is_parameter || a.find(SIZE_MAX, field.name.str())) continue;
    const std::optional<Value> kept = field.is_init_only || field.may_move ? std::nullopt : attribute(old, field.name);
    if (!kept) give_up("the evaluator does not carry over the field '{}'", field.name.str());
    all.keywords.emplace_back(field.name, *kept);
  }
  return call(class_of(old), all);
}

}  // namespace

void initialize_fields(Instance& instance, Args arguments) {
  Class& type = instance.type();
  const DataclassFields fields = type.fields.value_or(DataclassFields());
  const std::vector<std::optional<Value>> given = bind_fields(type.definition.name, fields, arguments);
  CallArguments passed_on;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::optional<Value>& usual = fields[i].fallback;
    if (usual && is_instance(*usual) && class_declares(*usual, Name("__get__")))
      give_up("the evaluator does not run a descriptor as the default of '{}'", fields[i].name.str());
    std::optional<Value> value = given[i] ? given[i] : usual;
    if (!value && !fields[i].factory.is<None>()) value = call(fields[i].factory, {});
    if (!value && !fields[i].is_parameter) continue;
    if (!value) raise_error("TypeError", "the field '{}' is given no value", fields[i].name.str());
    if (fields[i].is_init_only) {
      passed_on.positional.push_back(*value);
    } else {
      instance.rebind(fields[i].name, *value);
    }
  }
  if (const std::optional<Value> finish = instance.lookup(Name("__post_init__"))) call(*finish, passed_on);
}

bool has_written_initializer(Class& type) {
  for (std::size_t i = 0; i <= type.ancestors.size(); ++i) {
    if (type.ancestor(i).body->variables.contains(Name("__init__"))) return true;
    if (type.ancestor(i).is_dataclass) break;
  }
  return false;
}

bool fields_equal(const Instance& a, const Instance& b) {
  const auto field_of = [](const Attributes& holder, Name name) {
    if (!holder.values.contains(name.str())) give_up("the field '{}' has not been set", name.str());
    return holder.values.at(name.str());
  };
  bool is_in_doubt = false;
  for (const DataclassField& field : a.type().fields.value_or(DataclassFields())) {
    if (field.is_init_only || !field.is_compared || same_item(field_of(a, field.name), field_of(b, field.name)))
      continue;
    // It may inherit a comparison that knows only the base's fields.
    if (!field.may_be_uncompared && a.type().makes_eq) return false;
    is_in_doubt = true;
  }
  if (is_in_doubt)
    give_up("the evaluator does not know which fields of '{}' are compared", a.type().definition.name.str());
  return true;
}

void add_dataclass_functions(NativeTable& table) {
  table["dataclasses.dataclass"] = [](Args a) {
    a.allow(1, {"frozen", "slots", "eq", "order", "repr", "kw_only"});
    if (!a.positional.empty()) return dataclass(a.require(0), a);
    return make<Native>("a dataclass decorator", [a](Args later) { return dataclass(later.only(), a); });
  };
  table["dataclasses.field"] = declare_field;
  table["dataclasses.replace"] = replace;
}

}  // namespace kukri::eval
