// The types of the kernel language, interned so that comparing two is comparing pointers. Launch arguments use the same
// types, which is why they live in the runtime.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "runtime/support/interned.hpp"
#include "runtime/types/scalar.hpp"

namespace kukri {

enum class Layout : std::uint8_t { C, F, Any };

/// Each kind's comment lists the parts that a value of it is made of.
enum class TypeKind : std::uint8_t {
  None,       ///< Nothing.
  Scalar,     ///< The number, or its real and imaginary halves.
  Datetime,   ///< An int64 count of name() units.
  Timedelta,  ///< Likewise.
  Chars,      ///< Each character of a fixed-width string.
  Record,     ///< Its address.
  Array,      ///< The address, the extents, and for Layout::Any the byte strides.
  Pointer,    ///< The address.
  Tuple,      ///< Those of each member in turn.
  Enum,       ///< Those of its value.
  Optional,   ///< A flag that is true when present, then those of the value.
  Vector,     ///< Each lane.
  Composite,  ///< Those of each member in turn: a range, a slice, a zip, and the like.
  Constant,   ///< Nothing: a function, module, type or string that the compiler knows by its slot.
  Choice,     ///< The int32 slot of one of several Constants.
};

/// What a Composite stands for, with its members.
enum class Form : std::uint8_t {
  Range,      ///< start, stop, step
  Slice,      ///< start, stop, step, each an integer or None
  Enumerate,  ///< iterable, start
  Zip,        ///< the iterables
  Reversed,   ///< iterable
  Unrolled,   ///< the tuple given to literal_unroll
  Flat,       ///< array
  NdIndex,    ///< the extents
  Method,     ///< the Constant builtin, and the object that it was read from
  Function,   ///< the result and the parameters of a function type in a signature, which has no parts
  Declared,   ///< a Constant or a Choice, and the Function type that it is called as
  Instance,   ///< the attributes, which labels() names in alphabetical order
  Partial,    ///< a callee, a tuple of its first arguments, and Keywords; a bound method is one
  Keywords,   ///< the values of `**keywords`, which labels() names
  Super,      ///< the Constant class after which the search starts, and an object or a class
  Union,      ///< an int32 that says which of the other members is the value, from 0
  Small,      ///< a small array's elements, in C order
  Tile,       ///< none: see Type::tile()
  Packed,     ///< a record that a launch passes by value, whose parts are its bytes
  Formatted,  ///< for each piece of an f-string, a value and the Constant format
  // Those of row functions; see row_types.hpp.
  Null,
  Nullable,
  Text,
  Row,
};

/// What an enum derives from, which decides what its members do.
enum class EnumBase : std::uint8_t {
  Enum,     ///< A member is true, and equals only itself.
  Flag,     ///< The same, but a member is as true as its value.
  IntEnum,  ///< A member acts as its integer.
  IntFlag,  ///< The same, but the bit operators stay in the class.
  Mixed,    ///< A member acts as its value, as in a StrEnum or an enum that also derives from float.
};

struct TypeInfo;
struct Field;

/// The most characters that a fixed-width string can have as a value. Longer ones can only lie in arrays and records.
inline constexpr std::int64_t kMaxCharacters = 256;

inline constexpr std::int64_t kAnyExtent = -1;

class KUKRI_IN_REGISTERS Type {
 public:
  /// The type of None.
  Type();
  Type(Scalar scalar);

  /// A Python literal under `literals="weak"`: it takes on the width of a float that it meets.
  static Type weak(Scalar scalar);
  /// Where a uint64 meets a signed integer: 64 bits, then a flag that is true below 0. Its scalar() is int64, and
  /// memory never holds one.
  static Type int65();
  static Type datetime(std::string unit);
  static Type timedelta(std::string unit);
  /// NumPy's `S` strings have one byte a character, and its `U` strings four.
  static Type chars(std::int64_t count, int character_bytes);
  /// `aligned_struct` is NumPy's `align=True`. It only decides where a record that holds this one places it.
  static Type record(std::vector<Field> fields, std::int64_t size, bool aligned_struct);
  static Type array(Type element, int rank, Layout layout, bool readonly = false, bool aligned = true);
  static Type pointer(Type element);
  static Type tuple(std::vector<Type> members);
  static Type named_tuple(std::string name, std::vector<std::string> labels, std::vector<Type> members);
  /// The labels, such as "RED=1", tell apart two classes of one name.
  static Type enumeration(std::string name, Type value, EnumBase base, std::vector<std::string> labels,
                          std::int64_t flag_bits);
  static Type optional(Type value);
  static Type vector(Scalar lane, int count);
  static Type composite(Form form, std::vector<Type> members);
  static Type instance(std::string name, std::int64_t class_number, std::vector<std::string> labels,
                       std::vector<Type> members);
  static Type keywords(std::vector<std::string> labels, std::vector<Type> members);
  static Type union_of(std::vector<Type> alternatives);
  static Type small(Scalar element, std::vector<std::int64_t> shape);
  /// An array that a whole block holds. Its one part names it.
  static Type tile(Scalar element, std::vector<std::int64_t> shape);
  static Type packed(Type record);
  static Type function(Type result, std::vector<Type> parameters);
  static Type constant(int slot, std::string description);
  static Type choice(std::vector<Type> constants);

  /// This record as it is found in memory that cannot be written, or at an address below its alignment.
  Type placed(bool readonly, bool aligned) const;
  /// This tuple, of the same class, or this composite, with other members.
  Type with_members(std::vector<Type> members) const;
  /// This tuple or enum, of a class that replaces these of its base's methods.
  Type overriding(std::vector<std::string> methods) const;
  /// This tuple or record, as an instance of a class of the user's.
  Type of_class(std::string name, std::int64_t class_number) const;
  /// This array, with an extent or kAnyExtent for each axis. None at all is as kAnyExtent for each.
  Type with_extents(std::vector<std::int64_t> extents) const;

  TypeKind kind() const;
  bool is(TypeKind wanted) const { return kind() == wanted; }
  bool is(Scalar wanted) const { return is(TypeKind::Scalar) && scalar() == wanted; }
  bool is(Form wanted) const { return is(TypeKind::Composite) && form() == wanted; }
  bool is_number() const { return is(TypeKind::Scalar); }
  bool is_integer() const { return is_number() && kukri::is_integer(scalar()); }
  bool is_float() const { return is_number() && kukri::is_float(scalar()); }
  bool is_complex() const { return is_number() && kukri::is_complex(scalar()); }

  bool is_time() const { return is(TypeKind::Datetime) || is(TypeKind::Timedelta); }

  Scalar scalar() const;
  bool is_weak() const;
  bool is_int65() const;
  /// What an array, pointer, enum, optional or vector holds.
  Type element() const { return members().front(); }
  const std::vector<Type>& members() const;
  /// A named tuple's field names.
  const std::vector<std::string>& labels() const;
  const std::vector<Field>& fields() const;
  /// A named tuple's or an enum's class, a time unit, or a Constant's description.
  const std::string& name() const;
  int rank() const;
  Layout layout() const;
  bool readonly() const;
  bool aligned() const;
  bool is_aligned_struct() const;
  bool is_int_enum() const;
  EnumBase enum_base() const;
  /// What overriding() has been given.
  const std::vector<std::string>& own_methods() const;
  /// What compiler/values/classes.hpp knows its class by, or 0.
  std::int64_t class_number() const;
  /// A small array's shape, or what with_extents() has been given. Empty if no extent is known.
  const std::vector<std::int64_t>& extents() const;
  /// A Union's members, but for its tag.
  std::span<const Type> alternatives() const { return std::span(members()).subspan(1); }
  Form form() const;
  int slot() const;
  /// A vector's lanes, the characters of a fixed-width string, or the mask of a flag's bits.
  std::int64_t count() const;

  const std::vector<Repr>& parts() const;
  /// Size and alignment as an array element; the size is 0 for a type that cannot be one.
  std::int64_t item_size() const;
  int alignment() const;

  /// In Numba's notation, such as `float32[:, ::1]`.
  std::string str() const;

  bool operator==(const Type&) const = default;
  /// An arbitrary order, for use as a key.
  std::strong_ordering operator<=>(const Type& other) const { return identity() <=> other.identity(); }
  /// No other type has it while this one exists.
  std::uintptr_t identity() const { return reinterpret_cast<std::uintptr_t>(entry_.get()); }

 private:
  explicit Type(const rt::Interned& entry) : entry_(entry) {}
  static Type intern(TypeInfo info);
  const TypeInfo& info() const;

  rt::Interned entry_;
};

struct Field {
  std::string name;
  Type type;
  std::int64_t offset = 0;
  std::vector<std::int64_t> shape;  ///< Empty unless the field is an array.

  bool operator==(const Field&) const = default;
  std::strong_ordering operator<=>(const Field&) const = default;
};

/// "float32, int64[::1]".
std::string to_string(std::span<const Type> types);
/// The same for a note, with only the first fields of a long record or instance.
std::string brief(std::span<const Type> types);

}  // namespace kukri
