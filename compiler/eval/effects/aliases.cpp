#include "compiler/eval/effects/aliases.hpp"

#include <algorithm>

#include "compiler/eval/effects/host_libraries.hpp"
#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/model.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/dataclass_fields.hpp"
#include "compiler/eval/python/exceptions.hpp"
#include "compiler/eval/python/iterators.hpp"

namespace kukri::eval {
namespace {

bool is_scalar(const Value& value) {
  if (value.is<String>() || value.is<Bytes>() || value.is<Range>()) return true;
  return value.is<Int>() || value.number().has_value();
}

/// Whether nothing can be changed or called through it.
bool is_inert(const Value& value) {
  if (value.is<None>() || value.is<Ellipsis>() || value.is<Time>() || value.is<SignatureValue>()) return true;
  const Tuple* const tuple = value.as<Tuple>();
  if (tuple == nullptr) return false;
  charge_for_analysis(std::ssize(tuple->items) / 16);
  return std::ranges::all_of(tuple->items, is_scalar);
}

void insert(Aliases& aliases, const Value& value) {
  if (is_scalar(value)) return;
  charge_for_analysis(1);
  if (const Poison* const poison = value.as<Poison>()) {
    aliases.add(poison->aliases ? *poison->aliases : anything());
  } else if (const Builtin* const named = value.as<Builtin>()) {
    aliases.add(from_library(named->path.str()));
  } else if (value.is<TypeValue>()) {
    aliases.add(from_library("numpy.generic"));
  } else if (is_inert(value)) {
    aliases.has_data = true;
  } else {
    const Value object = without_super(value);
    aliases.values.emplace(object.as<Object>(), object);
  }
}

void append_variables(Values& parts, const Environment& env) {
  for (const auto& variable : env.variables) parts.push_back(variable.second);
}

Values parts_of_namespace(const Value& value) {
  Values parts;
  if (const Attributes* const attributes = attributes_of(value)) {
    for (const auto& entry : attributes->values) parts.push_back(entry.second);
  }
  if (is_file_module(value)) append_variables(parts, environment_of(value));
  if (is_instance(value)) parts.push_back(class_of(value));
  if (!is_class(value)) return parts;
  append_variables(parts, *bodies_of(value).front());
  std::ranges::copy(ancestors_of(value), std::back_inserter(parts));
  std::ranges::copy(factories_of(value), std::back_inserter(parts));
  return parts;
}

}  // namespace

bool Aliases::add(const Aliases& other) {
  charge_for_analysis(std::ssize(other.values));
  const std::size_t size = values.size();
  const bool gains_flags = (other.has_data && !has_data) || (other.is_loose && !is_loose);
  values.insert(other.values.begin(), other.values.end());
  has_data = has_data || other.has_data;
  is_loose = is_loose || other.is_loose;
  return gains_flags || values.size() > size;
}

std::string_view Aliases::sole_path() const {
  if (values.size() != 1 || is_loose || !values.begin()->second.is<Builtin>()) return {};
  return values.begin()->second.as<Builtin>()->path.str();
}

Aliases operator|(Aliases left, const Aliases& right) {
  left.add(right);
  return left;
}

Aliases aliases_of(const Value& value) {
  Aliases aliases;
  insert(aliases, value);
  return aliases;
}

Aliases aliases_of(const Values& values) {
  charge_for_analysis(std::ssize(values) / 16);
  Aliases aliases;
  for (const Value& value : values) insert(aliases, value);
  return aliases;
}

Aliases plain_data() {
  Aliases aliases;
  aliases.has_data = true;
  return aliases;
}

Aliases from_library(std::string_view path) {
  const Name name(listed_path(path));
  Aliases aliases;
  aliases.values.emplace(&name.str(), Builtin{name});
  return aliases;
}

Aliases anything() { return from_library("?"); }
Aliases every_module() { return from_library("sys.modules"); }

Value from_outside(std::string_view path, const Poison& cause, bool is_imported) {
  Aliases aliases = from_library(path);
  aliases.is_imported = is_imported;
  const auto poison = std::make_shared<Poison>(cause.origin, cause.reason, cause.way_out);
  poison->code = cause.code;
  poison->aliases = std::make_shared<Aliases>(std::move(aliases));
  return std::shared_ptr<Object>(poison);
}

Values values_in(const Aliases& aliases) {
  Values all;
  for (const auto& entry : aliases.values) all.push_back(entry.second);
  charge_for_analysis(1 + std::ssize(all));
  return all;
}

Values parts_of(const Value& value) {
  if (value.is<Sequence>()) return value.as<Sequence>()->items;
  if (value.is<Set>()) return value.as<Set>()->items;
  if (value.is<FieldDeclaration>()) {
    const DataField& field = value.as<FieldDeclaration>()->field;
    return {field.fallback.value_or(Value()), field.factory};
  }
  if (value.is<Namespace>()) return parts_of_namespace(value);
  if (value.is<Native>()) return value.as<Native>()->held;
  if (value.is<Iterator>()) return value.as<Iterator>()->sources;
  if (value.is<DictView>()) return {value.as<DictView>()->dict};
  if (value.is<Record>()) return {value.as<Record>()->cell};
  if (value.is<ExceptionValue>()) return value.as<ExceptionValue>()->arguments;
  if (value.is<NamedTupleClass>()) return value.as<NamedTupleClass>()->defaults;
  if (value.is<EnumMember>()) return {value.as<EnumMember>()->value};
  if (const Slice* const slice = value.as<Slice>()) return {slice->start, slice->stop, slice->step};
  if (const Descriptor* const descriptor = value.as<Descriptor>()) return {descriptor->function, descriptor->setter};
  Values parts;
  if (const Dict* const dict = value.as<Dict>()) {
    for (const auto& [key, item] : dict->entries) parts.insert(parts.end(), {key, item});
  }
  if (const EnumClass* const owner = value.as<EnumClass>()) {
    for (const EnumMember& member : owner->members) parts.push_back(member.value);
  }
  if (value.is<Variables>()) append_variables(parts, *value.as<Variables>()->env);
  return parts;
}

}  // namespace kukri::eval
