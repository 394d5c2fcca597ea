// The user's classes as kernels see them, whether the evaluator or a live Python has made them.
#pragma once

#include "compiler/values/value.hpp"

namespace kukri::values {

/// What `staticmethod`, `property` and their kin give.
struct Descriptor final : Object {
  enum class Kind : std::uint8_t { Static, ClassMethod, Property, CachedProperty };

  Descriptor(Kind kind, Value function, Value setter = {})
      : kind(kind), function(std::move(function)), setter(std::move(setter)) {}
  std::string describe() const override { return "a method"; }

  Kind kind;
  Value function, setter;
};

/// A `functools.partial`, or a bound method.
struct Partial final : Object {
  using Keywords = std::vector<std::pair<Name, Value>>;

  Partial(Value function, Values positional, Keywords keywords)
      : function(std::move(function)), positional(std::move(positional)), keywords(std::move(keywords)) {}
  std::string describe() const override { return "a partial call of " + function.describe(); }

  Value function;
  Values positional;
  Keywords keywords;
};

/// One field of a dataclass.
struct DataField {
  Name name;
  std::optional<Value> fallback = {};
  Value factory = {};
  bool is_parameter = true;
  bool is_keyword_only = false;
  bool is_init_only = false;  ///< An `InitVar`, which goes to `__post_init__` and is not stored.
  bool is_compared = true;
};

struct ClassInfo {
  std::string name;
  std::int64_t number = 0;
  Values ancestors;                    ///< In the order that they are searched, without `object` and `tuple`.
  std::shared_ptr<Scope> body;         ///< What it binds itself, but for the methods that `dataclass` writes.
  std::shared_ptr<Scope> annotations;  ///< Likewise its own.
  /// Only if it has been decorated itself. Its bases' come first.
  std::optional<std::vector<DataField>> fields;
  bool makes_init = false, makes_eq = false, makes_order = false, is_frozen = false;
  std::string obstacle;  ///< Why a kernel cannot make an instance, if so. It completes "since ...".
};

/// Null unless the value is a class of the user's, or a named tuple's.
std::shared_ptr<const ClassInfo> class_info(const Value& value);
/// The same for the class and then for each of its ancestors.
std::vector<std::shared_ptr<const ClassInfo>> lineage_of(const Value& type);
/// The record in which an array holds an instance, by its fields' annotations. Throws CompileError if they give none.
Type layout_of(const Value& type, Span where);
std::optional<Type> layout_if_any(const Value& type);
/// An instance's type by the annotations of its fields, in which each that gives no type stands as None.
Type annotated_instance_type(const Value& type);

/// What an element of an array with that layout is in a kernel: an instance, or a named tuple.
Type instance_type_of(Type layout);

// A type names its class by a number that is never used again, so that it keeps nothing alive.

std::int64_t new_class_number();
/// Makes the class known by that number while it lives.
void register_class(std::int64_t number, const Value& type);
/// For the classes of a live Python. What the function gives keeps the class's members alive.
using ClassFinder = std::shared_ptr<const Value> (*)(std::int64_t number);
void set_class_finder(ClassFinder finder);
/// Null if it no longer exists.
std::shared_ptr<const Value> class_numbered(std::int64_t number);

}  // namespace kukri::values
