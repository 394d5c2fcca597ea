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
  merge_fields(fields, declared_fields(type->definition, *type->body, option(options, "kw_only", false)));
  // It may inherit a comparison that knows only the base's fields.
  for (DataclassField& field : fields)
    field.may_be_uncompared = field.may_be_uncompared || !option(options, "eq", true);
  type->fields = std::move(fields);
  type->is_dataclass = true;
  type->compares_fields = type->compares_fields || option(options, "eq", true);
  type->is_frozen = option(options, "frozen", false);
  type->has_slots = type->has_slots || option(options, "slots", false);
  return target;
}

}  // namespace

void initialize_fields(Instance& instance, Args arguments) {
  Class& type = instance.type();
  const DataclassFields fields = type.fields.value_or(DataclassFields());
  const std::vector<std::optional<Value>> given = bind_fields(type.definition.name, fields, arguments);
  CallArguments passed_on;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::optional<Value> usual = type.declared(fields[i].name);
    if (usual && is_instance(*usual) && class_declares(*usual, Name("__get__")))
      give_up("the evaluator does not run a descriptor as the default of '{}'", fields[i].name.str());
    const std::optional<Value> value = given[i] ? given[i] : usual;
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
    if (field.is_init_only || same_item(field_of(a, field.name), field_of(b, field.name))) continue;
    if (!field.may_be_uncompared) return false;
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
  table["dataclasses.field"] = [](Args a) {
    a.allow(0, {"default", "repr", "compare"});
    return a.require(0, "default");
  };
}

}  // namespace kukri::eval
