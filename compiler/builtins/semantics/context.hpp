// What the code that types an operation and emits its IR works with.
#pragma once

#include <set>

#include "compiler/builtins/semantics/constant_table.hpp"
#include "compiler/builtins/semantics/val.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/values/function.hpp"

namespace kukri::builtins {

struct UserClass;

/// A rule for a derivative, which is checked once the kernel has been, since it may call what led to it.
struct AskedRule {
  std::vector<Type> parameters;  ///< Of `pull_back` in prelude/derivatives.py.
  Span span;
  bool joins_threads = false;
};

/// What all the functions of one compilation share.
struct Unit {
  ir::Program program;
  ConstantTable constants;
  std::map<std::shared_ptr<values::Array>, std::size_t> frozen_arrays;  ///< To indices in program.globals.
  std::set<std::size_t> giving_local_arrays;  ///< The functions that may return a local array of their own.
  std::vector<Diagnostic> warnings;
  bool asks_for_float64 = false;  ///< The user's code calls float64() or complex128().
  bool reads_rows = false;        ///< The user's code is a row function.
  /// Arrays' types carry the extents that are known, across calls and loops. That takes more specializations, so it is
  /// done only for code that needs them.
  bool tracks_extents = false;
  std::array<std::int64_t, 3> block = {};  ///< The extents of every launch's blocks, or 0 where they may differ.
  std::map<std::int64_t, std::shared_ptr<const UserClass>> classes;  ///< Those met so far, by their numbers.
  std::int64_t bound_threads = 0;                                    ///< What the kernel's launch_bounds says, or 0.
  std::optional<std::size_t> exchange_room;  ///< The shared memory through which collectives send values.
  std::vector<Type> arguments;               ///< The entry's.
  bool differentiates = false;               ///< Builtins attach their rules.
  std::vector<AskedRule> asked_rules;
};

class Context {
 public:
  Context(Unit& unit, ir::Function& function, Options options) : unit(unit), b(function), options(std::move(options)) {}
  virtual ~Context() = default;

  /// Calls a function value, as the user's code would.
  virtual Val call(const Val& callee, const Vals& arguments) = 0;
  /// Branches on which of its alternatives a Choice or a Union is, and merges what `compute` gives for each.
  virtual Val split(const Val& value, const std::function<Val(const Val&)>& compute) = 0;
  /// Changes an instance or a small array in place, or refuses where Python would show that under another name.
  /// It gives the changed value, which can be changed again.
  virtual Val change(const Val& old, Val changed) = 0;
  /// Holds a new value in a variable while `prepare` changes it, and gives what that has made of it.
  virtual Val prepared(Val value, const std::function<void(const Val&)>& prepare) = 0;

  /// An error at the expression that is being checked.
  template <class... Args>
  Diagnostic error(Code code, fmt::format_string<Args...> format, Args&&... args) const {
    return Diagnostic(code, b.span, format, std::forward<Args>(args)...);
  }

  /// Ends the block by raising. Each rt::kFailureValueMark in the message stands for one of the i64 values.
  void raise(std::string exception, std::string message, ir::ValueIds values = {});
  /// Raises where the condition holds, and goes on where it does not.
  void raise_if(ir::ValueId condition, std::string exception, std::string message, ir::ValueIds values = {});
  /// The reverse, within one block. A branch would keep a product from fusing with its sum, so a check that an option
  /// adds takes this form, and changes no result's bits.
  void raise_unless(ir::ValueId condition, std::string exception, std::string message, ir::ValueIds values = {});
  ir::ValueId new_global(ir::Global global);
  /// The address of a C string.
  ir::ValueId text(std::string_view text);
  ir::ValueId library(std::string_view name, Repr result, ir::ValueIds arguments);
  /// Emits a branch whose sides meet again, or only the one side that a constant condition takes.
  void either(ir::ValueId condition, const std::function<void()>& yes, const std::function<void()>& no);
  /// Emits `body` inside a loop over the i64 values from 0 up to `count`.
  void repeat(ir::ValueId count, const std::function<void(ir::ValueId)>& body);

  Unit& unit;
  ir::Builder b;
  Options options;
  /// The first parts of the constants that are NumPy's numbers. Beside an array they keep their width.
  std::set<ir::ValueId> numpy_constants;
  /// The extents of slices that have a window_length(), with that.
  std::map<ir::ValueId, std::int64_t> windows;
};

// Between compile-time values and a kernel's: constants.cpp.

/// `what` names the value in an error.
Val lift(Context& c, const values::Value& value, std::string_view what = "this");
Val lift(Context& c, Number number);
/// The same value. If it is a constant number, that is now one of NumPy's.
Val as_numpys(Context& c, Val value);
bool is_numpys(const Context& c, const Val& value);
/// The compile-time value that `value` is known to have.
std::optional<values::Value> lower(const Context& c, const Val& value);
/// The same, where it is needed: `what` names it in the error.
values::Value require_constant(const Context& c, const Val& value, std::string_view what);
std::int64_t require_constant_integer(const Context& c, const Val& value, std::string_view what);
Type require_dtype(const Context& c, const Val& value);

}  // namespace kukri::builtins
