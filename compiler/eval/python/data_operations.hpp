// What the evaluator does with the values of data.hpp. Each answer is absent where the operands are of other kinds.
#pragma once

#include "compiler/eval/interpreter/interpreter.hpp"
#include "compiler/eval/model.hpp"

namespace kukri::eval {

// data_operations.cpp
void add_data_functions(NativeTable& table);
std::optional<Value> data_attribute(const Value& value, Name name);
std::optional<Value> data_item(const Value& container, const Value& index);
/// Returns whether the container was a record, or an array of them that is indexed by a field's name.
bool store_data_item(const Value& container, const Value& index, const Value& value);
std::optional<Value> data_binary(ast::BinaryOp op, const Value& left, const Value& right);
std::optional<bool> data_equal(const Value& left, const Value& right);
std::optional<bool> data_truth(const Value& value);
/// `~member` of a flag.
std::optional<Value> data_unary(ast::UnaryOp op, const Value& operand);
/// The value that a member of an IntEnum or a StrEnum acts as; any other value is itself.
const Value& plain(const Value& value);

// data_classes.cpp
void add_class_makers(NativeTable& table);
/// Gives up if the class has its own version of one of these methods.
void refuse_own_methods(const std::string& owner, const OwnMethods& own, const std::vector<std::string>& methods);
/// The class that a statement makes if it derives from an enum or from NamedTuple.
std::optional<Value> make_data_class(const Env& env, const ast::Class& node, const Value& base);
std::optional<Value> call_data_class(const Value& callee, const CallArguments& arguments);
/// An EnumClass's members, without its aliases.
Values enum_members(const Value& enum_class);
/// The members that a loop over it meets. A flag's zero and its combinations are not among them.
Values enum_items(const Value& enum_class);

// dtypes.cpp
void add_dtype_functions(NativeTable& table);
std::optional<Value> dtype_attribute(Type type, Name name);

// elements.cpp
/// `np.array(source, dtype)`, where the source's elements or the result's are not numbers.
std::optional<Value> data_array(const Value& source, const std::optional<Type>& dtype, Layout layout);

// times.cpp
void add_time_functions(NativeTable& table);
/// A Time, a count, None, or text such as "2024-02-29T12:30" or "NaT". A generic unit takes on the value's own.
Time time_from(const Value& value, Type type);
std::optional<Value> time_binary(ast::BinaryOp op, const Value& left, const Value& right);

}  // namespace kukri::eval
