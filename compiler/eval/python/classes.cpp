#include <algorithm>

#include "compiler/eval/effects/effects.hpp"
#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/python/class_objects.hpp"
#include "compiler/eval/python/exceptions.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/values/special_methods.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;

/// Calls a method that nothing names. A kernel may be what asks for it.
Value call_implicitly(Evaluator& evaluator, const Value& function, const Values& arguments) {
  const std::lock_guard lock(evaluator.mutex);
  std::optional<Budget> budget;
  if (!Budget::is_set())
    budget.emplace(Allowance{std::max(evaluator.allowance({}).steps, limits::kEvaluatorSteps / 1000)});
  try {
    return call(function, {arguments, {}});
  } catch (const Raised& raised) {
    if (budget) return std::shared_ptr<Object>(raised.poison);
    // Python may go on to `__getattr__`, or to the default of `getattr`.
    if (catches(builtin("AttributeError"), raised.exception)) throw Unknown(raised.poison);
    throw;
  }
}

/// The same reason with no aliases, so that Effects is asked what the value may be.
Value undetermined(const Poison& cause) { return make<Poison>(cause.origin, cause.reason, cause.way_out); }

/// What `super()` gives.
class Ancestors final : public Scope {
 public:
  Ancestors(std::size_t first, Value instance) : instance(std::move(instance)), first_(first) {}

  std::optional<Value> lookup(Name name) override {
    Class& type = members_as<Instance>(instance)->type();
    std::optional<Value> found = type.member(name, first_, instance);
    if (found || name != "__init__" || type.fields) return found;
    // What an unknown base sets here is unknown when it is read.
    const auto initialize = [](Args a) {
      a.allow(0);
      return Value();
    };
    return make<Native>("an initializer", initialize, Values{builtin("?")});
  }
  std::vector<std::string> names() override { return {}; }

  Value instance;

 private:
  std::size_t first_;
};

Class* class_in(const Value& value) {
  const Instance* const instance = members_as<Instance>(value);
  return instance != nullptr ? &instance->type() : members_as<Class>(value);
}

Value instantiate(Class& type, Args arguments) {
  weigh(1200);
  for (const char* const hook : {"__new__", "__setattr__", "__getattribute__", "__del__"}) {
    const std::optional<Value> found = type.declared(Name(hook));
    if (found) require_known(*found);
    if (found) give_up("the evaluator does not run '{}'", hook);
  }
  if (!type.trusts_its_base) throw Unknown(type.unknown_base);
  if (type.is_abstract()) raise_error("TypeError", "the class '{}' is abstract", type.definition.name.str());
  Value value = blank_instance(type.value());
  Instance& instance = *members_as<Instance>(value);
  if (type.fields && !has_written_initializer(type)) {
    initialize_fields(instance, arguments);
  } else if (const std::optional<Value> initializer = instance.lookup(Name("__init__"))) {
    call(*initializer, arguments);
  } else if (type.unknown_base) {
    throw Unknown(type.unknown_base);
  } else if (!arguments.positional.empty() || !arguments.keywords.empty()) {
    raise_error("TypeError", "'{}' takes no arguments", type.definition.name.str());
  }
  return value;
}

/// Gives up where `__slots__` may refuse the attribute.
void require_slot(Class& type, Name name) {
  bool has_slots = type.has_slots;
  if (type.fields && std::ranges::count(*type.fields, name, &DataclassField::name) > 0) return;
  for (std::size_t i = 0; i <= type.ancestors.size(); ++i) {
    const auto slots = type.ancestor(i).body->variables.find(Name("__slots__"));
    if (slots == type.ancestor(i).body->variables.end()) continue;
    has_slots = true;
    if (slots->second.is<Sequence>() && has_key(slots->second, make<String>(name.str()))) return;
  }
  if (has_slots) give_up("'{}' may have no slot '{}'", type.definition.name.str(), name.str());
}

}  // namespace

std::optional<Value> Attributes::lookup(Name name) {
  const auto found = values.find(name.str());
  return found != values.end() ? std::optional(found->second) : std::nullopt;
}

bool Attributes::rebind(Name name, const Value& value) {
  values[name.str()] = value;
  return true;
}

std::vector<std::string> Attributes::names() {
  std::vector<std::string> all;
  for (const auto& entry : values) all.push_back(entry.first);
  return all;
}

std::optional<Value> Class::lookup(Name name) {
  return name == "__name__" ? make<String>(definition.name.str()) : member(name, 0, Value());
}

bool Class::rebind(Name name, const Value& value) {
  body->put(name, value);
  return true;
}

std::vector<std::string> Class::names() {
  std::vector<std::string> all;
  for (const Name name : body->order) all.push_back(name.str());
  return all;
}

bool Class::is_abstract() {
  std::set<std::string> seen;
  for (std::size_t i = 0; is_abstract_base && i <= ancestors.size(); ++i) {
    for (const ast::Node* statement : ancestor(i).definition.body) {
      const auto* const method = dynamic_cast<const ast::Function*>(statement);
      const auto marks = [](const ast::Node* decorator) { return decorator->span.text().ends_with("abstractmethod"); };
      if (method != nullptr && !seen.contains(method->name.str()) && std::ranges::any_of(method->decorators, marks))
        return true;
    }
    for (const Name name : ancestor(i).body->order) seen.insert(name.str());
  }
  return false;
}

Class& Class::ancestor(std::size_t index) { return index == 0 ? *this : *members_as<Class>(ancestors[index - 1]); }

std::optional<Value> Class::declared(Name name, std::size_t first) {
  const std::lock_guard lock(body->evaluator.mutex);
  for (std::size_t i = first; i <= ancestors.size(); ++i) {
    const Class& holder = ancestor(i);
    if (const std::shared_ptr<Poison> cause = holder.value().poison()) return undetermined(*cause);
    if (holder.body->variables.contains(name)) return holder.body->variables.at(name);
  }
  return std::nullopt;
}

std::optional<Value> Class::member(Name name, std::size_t first, const Value& instance) {
  if (const std::optional<Value> raw = declared(name, first)) return described(name, *raw, instance);
  if (!unknown_base || is_special(name)) return std::nullopt;
  return undetermined(*unknown_base);
}

Value Class::described(Name name, const Value& raw, const Value& instance) {
  // It may be a method or a property.
  if (raw.is<Poison>() || (is_instance(raw) && raw.poison())) return undetermined(*raw.poison());
  const Descriptor* const descriptor = raw.as<Descriptor>();
  if (descriptor == nullptr) {
    const bool binds = raw.is<Function>() && !instance.is<None>() && raw.as<Function>()->role == Role::Plain;
    return binds ? bound_method(raw, instance) : call_special(raw, "__get__", {instance, value()}).value_or(raw);
  }
  if (descriptor->kind == Descriptor::Kind::Static) return descriptor->function;
  if (descriptor->kind == Descriptor::Kind::ClassMethod) return bound_method(descriptor->function, value());
  if (instance.is<None>()) return raw;
  const std::lock_guard lock(body->evaluator.mutex);
  Value result = call_implicitly(body->evaluator, descriptor->function, {instance});
  if (descriptor->kind == Descriptor::Kind::CachedProperty)
    attributes_of(body->evaluator.changing(instance))->rebind(name, result);
  return result;
}

Class& Instance::type() const { return *members_as<Class>(class_value); }

std::optional<Value> Instance::lookup(Name name) {
  const std::lock_guard lock(type().body->evaluator.mutex);
  if (name == "__class__") return class_value;
  std::optional<Value> found = Attributes::lookup(name);
  if (!found) found = type().member(name, 0, self.lock());
  if (found || is_special(name)) return found;
  return call_special(self.lock(), "__getattr__", {make<String>(name.str())});
}

bool is_special(Name name) { return name.str().starts_with("__") && name.str().ends_with("__"); }
Attributes* attributes_of(const Value& value) { return members_as<Attributes>(value); }
bool is_class(const Value& value) { return members_as<Class>(value) != nullptr; }
bool is_instance(const Value& value) { return members_as<Instance>(value) != nullptr; }
Value class_of(const Value& value) { return class_in(value)->value(); }
const Values& ancestors_of(const Value& value) { return class_in(value)->ancestors; }
bool has_unknown_base(const Value& value) { return class_in(value)->unknown_base != nullptr; }
bool has_fields(const Value& value) { return class_in(value)->fields.has_value(); }
std::optional<Value> class_declares(const Value& value, Name name) { return class_in(value)->declared(name); }

Values factories_of(const Value& value) {
  Values factories;
  for (const DataclassField& field : class_in(value)->fields.value_or(DataclassFields())) {
    if (!field.factory.is<None>()) factories.push_back(field.factory);
  }
  return factories;
}

std::vector<Env> bodies_of(const Value& value) {
  Class& type = *class_in(value);
  std::vector<Env> bodies;
  charge_for_analysis(std::ssize(type.ancestors));
  for (std::size_t i = 0; i <= type.ancestors.size(); ++i) bodies.push_back(type.ancestor(i).body);
  return bodies;
}

bool has_only_known_attributes(const Value& value) {
  const Class* const type = class_in(value);
  if (type == nullptr) return attributes_of(value) != nullptr && value.describe() == "a namespace";
  return is_instance(value) ||
         (!type->is_abstract_base && !type->has_slots && !type->body->variables.contains(Name("__slots__")));
}

Value blank_instance(const Value& type) {
  const auto instance = std::make_shared<Instance>(type);
  Value value = make<Namespace>("an instance of '" + instance->type().definition.name.str() + "'", instance);
  instance->self = value.share<Object>();
  return value;
}

Value bound_method(const Value& function, const Value& first) {
  const auto body = [function, first](CallArguments a) {
    a.positional.insert(a.positional.begin(), first);
    return call(function, a);
  };
  Value method = make<Native>("a bound method", body, Values{function, first}, true);
  method.as<Native>()->keywords.emplace();
  return method;
}

std::optional<Value> call_class(const Value& callee, const CallArguments& arguments) {
  require_known(callee);
  if (Class* const type = members_as<Class>(callee)) return instantiate(*type, arguments);
  const Instance* const instance = members_as<Instance>(callee);
  const std::optional<Value> method =
      instance != nullptr ? instance->type().member(Name("__call__"), 0, callee) : std::nullopt;
  return method ? std::optional(call(*method, arguments)) : std::nullopt;
}

Value super_of(const Env& env) {
  const Value self = env->self ? env->peek(env->self).value_or(Value()) : Value();
  const Instance* const instance = members_as<Instance>(self);
  require_known(self);
  for (std::size_t i = 0; instance != nullptr && i <= instance->type().ancestors.size(); ++i) {
    const auto is_running = [&](const ast::Node* statement) {
      return statement->kind == ast::Kind::FunctionDef && &statement->as<ast::Function>().names == env->declared;
    };
    if (std::ranges::any_of(instance->type().ancestor(i).definition.body, is_running))
      return make<Namespace>("super()", std::make_shared<Ancestors>(i + 1, self));
  }
  give_up("the evaluator knows super() only directly inside an instance's method");
}

Value without_super(const Value& value) {
  const Ancestors* const ancestors = members_as<Ancestors>(value);
  return ancestors != nullptr ? ancestors->instance : value;
}

std::optional<bool> is_instance_of_class(const Value& value, const Value& type) {
  if (!is_class(type) || class_declares(type, Name("__subclasshook__"))) return std::nullopt;
  if (!is_instance(value)) return false;
  return class_of(value).as<Object>() == type.as<Object>() ||
         std::ranges::count(ancestors_of(value), type.as<Object>(), &Value::as<Object>) > 0;
}

std::optional<Value> call_special(const Value& value, std::string_view method, const Values& arguments) {
  const Instance* const instance = members_as<Instance>(value);
  if (instance == nullptr || !instance->type().declared(Name(method))) return std::nullopt;
  spend(1);
  Value function = instance->type().member(Name(method), 0, value).value_or(Value());
  // A kernel that asks is given the poison, and reports it.
  if (function.is<Poison>() && !Budget::is_set()) return function;
  return call_implicitly(instance->type().body->evaluator, function, arguments);
}

std::optional<Value> call_operator(ast::BinaryOp op, const Value& left, const Value& right) {
  const std::string reflected = right_methods(op).front();
  const bool may_go_first = is_instance(left) && is_instance(right) && class_in(left) != class_in(right) &&
                            class_declares(right, Name(reflected));
  if (may_go_first && is_instance_of_class(right, class_of(left)) != false)
    give_up("the evaluator does not run '{}' of a subclass", reflected);
  if (std::optional<Value> result = call_special(left, left_methods(op).front(), {right})) return result;
  // NumPy's own operators take any object.
  const bool is_asked = !left.is<Array>() && !left.is<Number>() && !left.is<String>() && !left.is<NamedTuple>() &&
                        !left.is<EnumMember>() && (!is_instance(left) || !has_unknown_base(left));
  return is_asked && class_in(left) != class_in(right) ? call_special(right, reflected, {left}) : std::nullopt;
}

std::optional<bool> instances_equal(const Value& a, const Value& b) {
  const Attributes* const x = attributes_of(a);
  const Attributes* const y = attributes_of(b);
  for (const Value& each : {a, b}) {
    if (is_instance(each) && (class_declares(each, Name("__eq__")) || has_unknown_base(each)))
      give_up("the evaluator runs '__eq__' only for '==' and '!='");
  }
  if (x == y || x == nullptr || y == nullptr) return std::nullopt;
  const auto same = [](const auto& first, const auto& second) {
    return first.first == second.first && same_item(first.second, second.second);
  };
  if (!is_instance(a) && !is_instance(b)) return std::ranges::equal(x->values, y->values, same);
  if (class_in(a) != class_in(b) || !class_in(a)->compares_fields) return std::nullopt;
  return fields_equal(*members_as<Instance>(a), *members_as<Instance>(b));
}

bool has_plain_hash(const Value& instance) {
  Class& type = *class_in(instance);
  const bool is_written = type.declared(Name("__hash__")) || type.declared(Name("__eq__"));
  return !is_written && !type.unknown_base && (!type.compares_fields || type.is_frozen);
}

bool call_setter(const Value& object, Name name, const Value& value) {
  if (!is_instance(object)) return false;
  weigh(1100);
  Class& type = *class_in(object);
  if (type.is_frozen) give_up("'{}' is frozen", type.definition.name.str());
  const Value raw = type.declared(name).value_or(Value());
  if (raw.is<Poison>() && (!raw.as<Poison>()->aliases || may_be_descriptor(aliases_of(raw)))) require_known(raw);
  if (!raw.is<Descriptor>() || raw.as<Descriptor>()->kind != Descriptor::Kind::Property) {
    if (call_special(raw, "__set__", {object, value})) return true;
    require_slot(type, name);
    return false;
  }
  if (raw.as<Descriptor>()->setter.is<None>())
    raise_error("AttributeError", "the property '{}' has no setter", name.str());
  call(bound_method(raw.as<Descriptor>()->setter, object), {{value}, {}});
  return true;
}

std::optional<Value> property_attribute(const Value& value, Name name) {
  if (name != "setter" || !value.is<Descriptor>()) return std::nullopt;
  const auto body = [value](Args a) {
    Descriptor property = *value.as<Descriptor>();
    property.setter = a.only();
    return make<Descriptor>(std::move(property));
  };
  return make<Native>("a property's setter", body, Values{value});
}

Value without_staticmethod(const Value& value) {
  const Descriptor* const descriptor = value.as<Descriptor>();
  return descriptor != nullptr && descriptor->kind == Descriptor::Kind::Static ? descriptor->function : value;
}

void add_class_functions(NativeTable& table) {
  add_dataclass_functions(table);
  table["staticmethod"] = [](Args a) {
    const Value function = a.only();
    const bool would_bind = function.is<Function>() && function.as<Function>()->role == Role::Plain;
    return would_bind ? make<Descriptor>(Descriptor::Kind::Static, function) : function;
  };
  table["classmethod"] = [](Args a) { return make<Descriptor>(Descriptor::Kind::ClassMethod, a.only()); };
  table["property"] = [](Args a) { return make<Descriptor>(Descriptor::Kind::Property, a.only()); };
  table["functools.cached_property"] = [](Args a) {
    return make<Descriptor>(Descriptor::Kind::CachedProperty, a.only());
  };
  table["type"] = [](Args a) {
    if (!is_instance(a.only())) give_up("the evaluator does not know the type of {}", a.only().describe());
    return class_of(a.only());
  };
  table["types.SimpleNamespace"] = [](Args a) {
    if (!a.positional.empty()) give_up("the evaluator's SimpleNamespace takes only keywords");
    const auto members = std::make_shared<Attributes>();
    for (const auto& [name, value] : a.keywords) members->rebind(name, value);
    return make<Namespace>("a namespace", members);
  };
}

}  // namespace kukri::eval
