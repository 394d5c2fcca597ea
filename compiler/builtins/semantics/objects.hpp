// Values of the user's classes: instances, named tuples that have methods, and global objects. Finding a member is
// done at compile time, by Python's rules.
#pragma once

#include "compiler/builtins/semantics/context.hpp"
#include "compiler/values/classes.hpp"

namespace kukri::builtins {

struct UserClass {
  const values::ClassInfo& info() const { return *lineage.front(); }
  /// Its position in the lineage, if it is there.
  std::optional<std::size_t> find(std::int64_t number) const;
  /// The nearest in the lineage that is a dataclass itself, or null.
  const values::ClassInfo* dataclass() const;

  std::shared_ptr<const values::Value> value;
  std::vector<std::shared_ptr<const values::ClassInfo>> lineage;  ///< Itself, and then its ancestors.
};

const UserClass& class_numbered(const Context& c, std::int64_t number);
/// Null unless the value is a class of the user's.
const UserClass* as_class(const Context& c, const values::Value& value);
/// Null unless the values of this type are of a class of the user's.
const UserClass* class_of(const Context& c, Type type);
/// Whether they are, or may be at run time.
bool may_be_object(const Context& c, Type type);

struct Member {
  const values::ClassInfo* holder;
  std::optional<values::Value> written;  ///< Absent for a method that `dataclass` writes.
};
/// The search starts at this position in the lineage.
std::optional<Member> find_member(const UserClass& owner, Name name, std::size_t first = 0);
/// The member as an object of that class sees it, or with None for `self`, as the class does.
Val bind_member(Context& c, const UserClass& owner, Name name, const Member& member, const Val& self);

/// A method such as `__len__`, bound to the value. Absent unless its class has one.
std::optional<Val> special_method(Context& c, const Val& self, std::string_view name);
/// Its result. For a value that is one of several, absent unless each has the method.
std::optional<Val> call_special(Context& c, const Val& self, std::string_view name, const Vals& arguments);
bool is_not_implemented(const Context& c, const Val& result);

/// For an instance or a named tuple. Absent if its class adds nothing of this name to its fields.
std::optional<Val> class_attribute(Context& c, const Val& self, Name name);

// object_operators.cpp. Each is absent where no operand's class has a say.
std::optional<Val> objects_binary(Context& c, ast::BinaryOp op, const Val& left, const Val& right);
/// For `==`, `!=`, `<`, `<=`, `>` and `>=`.
std::optional<Val> objects_compare(Context& c, ast::CompareOp op, const Val& left, const Val& right);
/// `is`, where an operand is an instance or may be one.
std::optional<ir::ValueId> objects_identical(Context& c, const Val& left, const Val& right);
/// A builtin such as `abs` or `float`, by its first argument's method.
std::optional<Val> call_builtin_method(Context& c, std::string_view path, const Vals& arguments);

// instances.cpp
/// Calls the class.
Val instantiate(Context& c, const UserClass& owner, const Vals& arguments, const Keywords& keywords);
/// An instance with this attribute set, whatever its class would say to that.
Val with_attribute(const Val& instance, Name name, const Val& value);
/// What an element of an array of a class gives, and storing an object into a record.
Val load_instance(Context& c, const Val& record);
void store_instance(Context& c, const Val& record, const Val& object);

}  // namespace kukri::builtins
