// Compile-time forms of the data that is more than a number: named tuples, enums, times, bytes and records.
// A structured dtype is a TypeValue that holds a Type::record.
#pragma once

#include <deque>

#include "compiler/values/value.hpp"

namespace kukri::values {

/// The methods and fields of its base that a class replaces, in alphabetical order.
using OwnMethods = std::vector<std::string>;

struct NamedTupleClass final : Object {
  NamedTupleClass(std::string name, std::vector<std::string> labels, Values defaults, OwnMethods own_methods)
      : name(std::move(name)),
        labels(std::move(labels)),
        defaults(std::move(defaults)),
        own_methods(std::move(own_methods)) {}
  Type type(std::vector<Type> members) const {
    return Type::named_tuple(name, labels, std::move(members)).overriding(own_methods).of_class(name, class_number);
  }
  std::string describe() const override { return "the named tuple class '" + name + "'"; }

  /// Where each field's value is among the positional arguments, the keywords and the defaults, counted in that
  /// order; or what is wrong with the call.
  std::variant<std::vector<std::size_t>, std::string> bind(std::size_t positional,
                                                           const std::vector<Name>& keywords) const;

  std::string name;
  std::vector<std::string> labels;
  Values defaults;  ///< Of the last fields.
  OwnMethods own_methods;
  std::vector<std::string> subclasses;  ///< Their names, at any depth.
  Value members;                        ///< A Namespace that answers for it as for any other class, or None.
  std::int64_t class_number = 0;        ///< Only if it has members of its own, which its instances' type leads to.
};

/// With no labels, an instance of any other subclass of `tuple` that has methods of its own.
struct NamedTuple final : Sequence {
  NamedTuple(std::string name, std::vector<std::string> labels, Values items, OwnMethods own_methods,
             std::int64_t class_number)
      : Sequence(std::move(items)),
        name(std::move(name)),
        labels(std::move(labels)),
        own_methods(std::move(own_methods)),
        class_number(class_number) {}
  Type type(std::vector<Type> members) const {
    return Type::named_tuple(name, labels, std::move(members)).overriding(own_methods).of_class(name, class_number);
  }
  std::string describe() const override { return "a named tuple '" + name + "'"; }

  std::string name;
  std::vector<std::string> labels;
  OwnMethods own_methods;
  std::int64_t class_number;
};

struct EnumClass;

struct EnumMember final : Object {
  EnumMember(EnumClass& owner, std::string name, Value value)
      : owner(owner), name(std::move(name)), value(std::move(value)) {}
  std::string describe() const override;

  EnumClass& owner;  ///< A value of the member keeps it alive.
  std::string name;  ///< Empty for a combination of flags.
  Value value;
};

struct EnumClass final : Object {
  /// The entries are Python's `__members__`, each with its `.value`: one that repeats a value is an alias.
  EnumClass(std::string name, const std::vector<std::pair<std::string, Value>>& entries, EnumBase base,
            OwnMethods own_methods, bool (*are_equal)(const Value&, const Value&));
  EnumClass(const EnumClass&) = delete;
  EnumClass& operator=(const EnumClass&) = delete;
  std::string describe() const override { return "the enum '" + name + "'"; }

  std::string name;
  EnumBase base;
  bool is_int, is_flag;
  OwnMethods own_methods;
  std::deque<EnumMember> members;
  std::deque<EnumMember> combinations;  ///< Those of a flag's members that have been asked for.
  std::vector<std::pair<std::string, EnumMember*>> by_name;
  /// Absent unless every value is a number. The members of any other enum take no storage, as functions do.
  std::optional<Type> type;
};

/// The member of an EnumClass with this name.
std::optional<Value> enum_member(const Value& enum_class, std::string_view name);

/// The member of a flag that has these bits, whether or not it has a name.
Value flag_member(const Value& enum_class, Int bits);

/// The members of a Namespace that stands for a live object, which also answers for its truth and its equality.
class HostObject : public Scope {
 public:
  /// Each gives a bool, or a Poison.
  virtual Value truth() = 0;
  virtual Value equals(const Value& other) = 0;
};

/// A datetime64 or a timedelta64.
struct Time final : Object {
  Time(Type type, std::int64_t count) : type(type), count(count) {}
  std::string describe() const override { return "a " + type.str(); }

  Type type;
  std::int64_t count;
};

struct Bytes final : Object {
  explicit Bytes(std::string text) : text(std::move(text)) {}
  std::string describe() const override;

  std::string text;
};

/// One record, which lies in the memory of `cell`, an Array of no dimensions.
struct Record final : Object {
  explicit Record(Value cell) : cell(std::move(cell)) {}
  std::string describe() const override { return "a " + cell.as<Array>()->description().element.str(); }

  Value cell;
};

/// A number, a time, or a member of an enum of numbers, as a kernel holds it.
struct Payload {
  Type type;
  Number bits;
};
std::optional<Payload> payload_of(const Value& value);

}  // namespace kukri::values
