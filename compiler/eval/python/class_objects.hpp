// What the user's classes and instances are made of. classes.hpp is their interface.
#pragma once

#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/dataclass_fields.hpp"

namespace kukri::eval {

class Class final : public Scope {
 public:
  Class(const ast::Class& definition, Env body) : definition(definition), body(std::move(body)) {}

  std::optional<Value> lookup(Name name) override;
  bool rebind(Name name, const Value& value) override;
  std::vector<std::string> names() override;
  std::shared_ptr<const ClassInfo> class_info() override;

  Value value() const { return self.lock(); }
  /// Whether an abstract method is what an instance would find under its name.
  bool is_abstract();
  /// The class itself is number 0.
  Class& ancestor(std::size_t index);
  /// What a class's body bound to the name. The search starts at this ancestor.
  std::optional<Value> declared(Name name, std::size_t first = 0);
  /// The attribute as `instance`, which may be None, sees it.
  std::optional<Value> member(Name name, std::size_t first, const Value& instance);

  const ast::Class& definition;
  Env body;
  const std::int64_t number = new_class_number();
  std::weak_ptr<Object> self;
  Values ancestors;  ///< In the order that they are searched.
  std::shared_ptr<Poison> unknown_base;
  bool trusts_its_base = true;  ///< Its unknown base, if it has one, leaves it alone.
  bool is_abstract_base = false;
  std::optional<DataclassFields> fields;  ///< A dataclass's.
  bool is_dataclass = false;              ///< It was decorated itself.
  bool compares_fields = false;
  bool makes_eq = false, makes_order = false;  ///< Its own decorator does.
  bool is_frozen = false;
  bool has_slots = false;  ///< From `dataclass`.

 private:
  Value described(Name name, const Value& raw, const Value& instance);
};

class Instance final : public Attributes {
 public:
  explicit Instance(Value class_value) : class_value(std::move(class_value)) {}

  std::optional<Value> lookup(Name name) override;
  Value object_class() override { return class_value; }
  Class& type() const;

  Value class_value;
  std::weak_ptr<Object> self;
};

template <class Members>
Members* members_as(const Value& value) {
  return value.is<Namespace>() ? dynamic_cast<Members*>(value.as<Namespace>()->members.get()) : nullptr;
}

// dataclasses.cpp
void initialize_fields(Instance& instance, const CallArguments& arguments);
/// Whether an `__init__` of the user's comes before any that `dataclass` made.
bool has_written_initializer(Class& type);
/// Of two instances of one dataclass.
bool fields_equal(const Instance& a, const Instance& b);
void add_dataclass_functions(NativeTable& table);

}  // namespace kukri::eval
