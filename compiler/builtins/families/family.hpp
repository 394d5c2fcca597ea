// What the values of each family of types do: one table of hooks a family, defined in a file of this folder.
//
// The dispatchers in semantics/ deal with what is common to all types: nulls, optionals and the methods of a class.
// Then they call a hook. Where the hook is null, or gives nothing, they refuse the operation.
#pragma once

#include "compiler/builtins/semantics/calls.hpp"

namespace kukri::builtins {

struct Family {
  /// What a refusal suggests instead. Each may be empty.
  struct Hints {
    std::string_view index = {}, loop = {}, truth = {}, as_number = {};
  };

  /// Most hooks see a value as operand_of() gives it, so a member of an IntEnum is a number to them. These are asked
  /// before that, and the operation goes on as usual where they give nothing. The left operand's is asked first.
  struct AsGiven {
    /// Comes even before a null index gives a null.
    Val (*get_item)(Context&, const Val& container, const Val& index) = nullptr;
    /// `len(value)`, where a loop cannot go through the value.
    std::optional<Val> (*len)(Context&, const Val& value) = nullptr;
    std::optional<Val> (*unary)(Context&, ast::UnaryOp, const Val& operand) = nullptr;
    std::optional<Val> (*binary)(Context&, ast::BinaryOp, const Val& left, const Val& right) = nullptr;
    /// Any of `==`, `!=`, `<`, `<=`, `>` and `>=`.
    std::optional<ir::ValueId> (*compare)(Context&, ast::CompareOp, const Val& left, const Val& right) = nullptr;
  };

  /// With "array" here, the builtins' entry "array.shape" is an attribute. Such entries come before `get_attribute`.
  std::string_view entry_prefix = {};
  Val (*get_attribute)(Context&, const Val& object, Name) = nullptr;
  void (*set_attribute)(Context&, const Val& object, Name, const Val& value) = nullptr;

  Val (*get_item)(Context&, const Val& container, const Val& index) = nullptr;
  void (*set_item)(Context&, const Val& container, const Val& index, const Val& value) = nullptr;

  /// Of two operands, the one with the higher priority has its `binary` or `compare` called; the left one in a tie.
  int priority = 0;
  std::optional<Val> (*unary)(Context&, ast::UnaryOp, const Val& operand) = nullptr;
  std::optional<Val> (*binary)(Context&, ast::BinaryOp, const Val& left, const Val& right) = nullptr;
  /// The operator is Eq, Lt or LtE. The other three are made of those.
  std::optional<ir::ValueId> (*compare)(Context&, ast::CompareOp, const Val& left, const Val& right) = nullptr;
  /// Raises a clearer error than the usual one, where `compare` gives nothing.
  void (*refuse_comparison)(const Context&, Type left, Type right) = nullptr;
  /// `is`, by the left operand's family. By default two values are identical if their types and their parts are equal.
  std::optional<ir::ValueId> (*identical)(Context&, const Val& left, const Val& right) = nullptr;
  std::optional<ir::ValueId> (*contains)(Context&, const Val& container, const Val& item) = nullptr;
  ir::ValueId (*truth)(Context&, const Val& value) = nullptr;

  /// A value can be looped over if its family has `length`, and if this does not refuse its type.
  void (*require_iterable)(const Context&, Type) = nullptr;
  /// An i64.
  ir::ValueId (*length)(Context&, const Val& iterable) = nullptr;
  /// At an i64 position that is in range.
  Val (*item_at)(Context&, const Val& iterable, ir::ValueId position) = nullptr;
  /// All the items, where the type alone says how many there are.
  Vals (*known_items)(const Val& iterable) = nullptr;
  /// Whether the items may differ in type.
  bool (*needs_unrolling)(Type) = nullptr;

  Val (*call)(Caller&, const Val& callee, const Vals& arguments, const Keywords&) = nullptr;

  /// To a type of this family, where conversion() allows it. By default each member is converted.
  Val (*convert)(Context&, const Val& value, Type to) = nullptr;
  /// As an array's element. By default they are load_parts() and store_parts().
  Val (*load)(Context&, Type element, ir::ValueId address, int alignment) = nullptr;
  void (*store)(Context&, Type element, ir::ValueId address, int alignment, const Val& value) = nullptr;

  AsGiven as_given = {};
  Hints hints = {};
};

/// An array takes over any operator that it meets.
inline constexpr int kArrayPriority = 4;

/// None, optionals and nulls have a family without hooks.
const Family& family_of(Type type);
/// The family that has an operator on these two.
const Family& family_of(Type left, Type right);

/// The entry of the builtins' table for this attribute or method, or null.
const Entry* member_entry(Type type, Name name);

extern const Family kNumberFamily;
extern const Family kDatetimeFamily, kTimedeltaFamily;
extern const Family kStringFamily;
extern const Family kRecordFamily;
extern const Family kArrayFamily;
extern const Family kPointerFamily;
extern const Family kTupleFamily;
extern const Family kEnumFamily;
extern const Family kVectorFamily;
extern const Family kConstantFamily, kChoiceFamily;
extern const Family kMethodFamily, kFunctionTypeFamily, kDeclaredFamily;
extern const Family kRangeFamily, kSliceFamily;
extern const Family kEnumerateFamily, kZipFamily, kReversedFamily, kUnrolledFamily, kFlatFamily, kNdIndexFamily;
extern const Family kInstanceFamily, kSuperFamily, kUnionFamily;
extern const Family kPartialFamily, kKeywordsFamily;
extern const Family kSmallFamily, kTileFamily;
extern const Family kTextFamily;
extern const Family kRowFamily;

// The dispatchers' own refusals, for a hook that suits only some of its family's values. `help` may be empty.

/// `names` are the attributes that there are, besides the builtins' entries.
[[noreturn]] void refuse_attribute(const Context& c, Type type, Name name, const std::vector<std::string>& names = {},
                                   std::string_view help = {});
[[noreturn]] void refuse_to_set_attribute(Context& c, const Val& object, Name name, std::string_view help = {});
[[noreturn]] void refuse_subscript(const Context& c, Type type);
/// For a container that can only be read. `what` is "a tuple".
[[noreturn]] void refuse_to_set_item(const Context& c, std::string_view what,
                                     std::string_view help = "use cuda.local.array for scratch space");
[[noreturn]] void refuse_loop(const Context& c, Type type, std::string_view help = {});
[[noreturn]] void refuse_truth(const Context& c, Type type);
/// `detail` ends the sentence, as " in a kernel" does.
[[noreturn]] void refuse_call(const Context& c, Type type, std::string_view detail = {});

}  // namespace kukri::builtins
