// The user's classes and their instances, as far as a file needs them to hold constants and kernels. Both are
// Namespaces.
#pragma once

#include "compiler/eval/interpreter/interpreter.hpp"
#include "compiler/values/classes.hpp"

namespace kukri::eval {

/// The attributes of an instance, or of any plain holder of values.
class Attributes : public Scope {
 public:
  explicit Attributes(std::map<std::string, Value> values = {}) : values(std::move(values)) {}

  std::optional<Value> lookup(Name name) override;
  bool rebind(Name name, const Value& value) override;
  std::vector<std::string> names() override;

  std::map<std::string, Value> values;
};

/// Null unless the value is an instance or another holder of values.
Attributes* attributes_of(const Value& value);
/// Such as `__init__`.
bool is_special(Name name);
bool is_class(const Value& value);
bool is_instance(const Value& value);

// Each of these takes a class or an instance of it.
Value class_of(const Value& value);
const Values& ancestors_of(const Value& value);
/// The variables of the class and of its ancestors, in the order that they are searched.
std::vector<Env> bodies_of(const Value& value);
std::optional<Value> class_declares(const Value& value, Name name);
bool has_unknown_base(const Value& value);
bool has_fields(const Value& value);
/// Its fields' default factories.
Values factories_of(const Value& value);

/// Whether an attribute that the evaluator does not find is certainly missing, unless it is a special one.
bool has_only_known_attributes(const Value& value);
/// Whether equal instances are certainly one key of a dict.
bool has_plain_hash(const Value& instance);
/// An instance that no initializer has seen.
Value blank_instance(const Value& type);
Value bound_method(const Value& function, const Value& first);
/// The instance behind `super()`; any other value itself.
Value without_super(const Value& value);

// class_statement.cpp
/// A class for the members in this body, which has been run. It stands behind a named tuple's class.
Value class_for_body(const ast::Class& node, const Env& body, const Values& ancestors);
Value make_class(const Env& env, const ast::Class& node);
/// The attribute's name, which inside a class `C` is `_C__x` for `__x`.
Name attribute_name(const Environment& env, const ast::Attribute& node);

/// Absent unless the callee is a class or an instance.
std::optional<Value> call_class(const Value& callee, const CallArguments& arguments);
/// `super()`, in the method that `env` runs.
Value super_of(const Env& env);
/// Absent unless `type` is one of the user's classes.
std::optional<bool> is_instance_of_class(const Value& value, const Value& type);
/// What an instance's method such as `__len__` gives. Absent if the value has no such method.
std::optional<Value> call_special(const Value& value, std::string_view method, const Values& arguments);
/// What an operator's methods give. Absent if neither operand is an instance that has one.
std::optional<Value> call_operator(ast::BinaryOp op, const Value& left, const Value& right);
/// Whether two instances or namespaces are equal, where that is more than being the same. It runs none of the user's
/// code.
std::optional<bool> instances_equal(const Value& a, const Value& b);
/// Returns whether the attribute is a property, which has then taken the value.
bool call_setter(const Value& object, Name name, const Value& value);
/// A property's `setter`.
std::optional<Value> property_attribute(const Value& value, Name name);
/// The function inside a `staticmethod`; any other value itself.
Value without_staticmethod(const Value& value);
void add_class_functions(NativeTable& table);

}  // namespace kukri::eval
