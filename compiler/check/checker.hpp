// The state of checking one instance, and the functions that check each construct, a file each.
#pragma once

#include <set>
#include <unordered_map>

#include "compiler/builtins/semantics/calls.hpp"
#include "compiler/builtins/semantics/small.hpp"
#include "compiler/check/instances.hpp"
#include "compiler/check/origins.hpp"
#include "compiler/check/sharing.hpp"

namespace kukri::check {

/// Thrown to leave a statement whose trouble has been reported already, or will be typed in a later round.
struct Abandoned : std::exception {};

/// The body of the function that is being checked, or of a function or generator that is being inlined into it.
struct Frame {
  struct Loop {
    Edges breaks, continues;
  };

  const ast::Function& definition;
  std::shared_ptr<values::Scope> scope;
  Frame* enclosing;  ///< For an inner function, the frame whose variables it sees.
  Slot result;
  std::size_t serial;  ///< How many frames were made before it.
  std::unordered_map<Name, Slot> variables = {};
  std::map<const ast::Function*, Val> inner_functions = {};
  std::optional<Type> declared_result = {};
  std::set<std::size_t> changed_parameters = {};  ///< Those that it is known to change in place.
  std::set<Slot> borrowed = {};                   ///< The caller's variables that stand for some of its parameters.
  Edges returns = {};
  std::vector<Loop> loops = {};
  bool always_raises = false;
  bool skipped_code = false;  ///< An error hid some statements, so where control goes is unknown.
  /// Which copy of each unrolled loop is being checked, and the headers found for loops there in earlier rounds.
  std::vector<std::size_t> copies = {};
  std::map<std::pair<const ast::Node*, std::vector<std::size_t>>, Flow::Header> headers = {};

  std::optional<Slot> find(Name name) const;
};

/// An inner function or a lambda. It is inlined where it is called.
struct InnerFunction final : values::Object {
  InnerFunction(const ast::Function& definition, Frame& frame, const Instance& owner, Options options)
      : definition(definition), frame(frame), owner(&owner), options(std::move(options)) {}
  std::string describe() const override { return "the inner function '" + definition.name.str() + "'"; }

  const ast::Function& definition;
  Frame& frame;  ///< Alive only while `owner` is being checked.
  const Instance* owner;
  Options options;  ///< Those of the function that defines it.
};

class Checker final : public builtins::Caller {
 public:
  Checker(Instances& instances, Instance& instance, ir::Function& function);

  std::optional<Val> call_users_function(const values::Value& function, const Vals& arguments,
                                         const builtins::Keywords& keywords) override;
  Val split(const Val& value, const std::function<Val(const Val&)>& compute) override;
  Val change(const Val& old, Val changed) override;
  Val prepared(Val value, const std::function<void(const Val&)>& prepare) override;
  /// If the value is a parameter of this instance, tells its callers to inline it instead, and to lend it their
  /// variable.
  void note_changed_parameter(const Val& value);

  Frame& frame() const { return *active.back(); }
  /// A frame without variables yet.
  Frame& new_frame(const ast::Function& definition, std::shared_ptr<values::Scope> scope, Frame* enclosing);
  std::size_t frames_made() const { return frames_.size(); }
  /// Takes the result of a frame whose paths have been joined, and frees the variables that nothing can see now.
  Val close_frame(Frame& frame, std::string_view what);
  /// Counts one more typing of a loop's body or of an inlined call, against the limit.
  void count_expansion();
  /// Counts this many steps, and the instructions emitted since the last call, against the compilation's limit.
  void spend(std::size_t steps);
  /// The value in a slot. `what` names it in an error: "'x'", "the result".
  Val read(Slot slot, std::string_view what);
  void bind(const ast::Identifier& target, Val value) { bind(target.name, target.span, std::move(value)); }
  void bind(Name name, Span where, Val value);
  /// Tells a debugger, if the code is for one, what a variable of the outermost frame now holds.
  void keep_variable(const std::string& name, Span where, const Val& given);
  /// The variables of the current function that this text assigns.
  std::vector<Slot> assigned_in(Span extent) const;
  /// Runs `step`, noting its errors instead of passing them on. Returns whether it finished.
  bool recovering(const std::function<void()>& step);
  /// The same, and after an error goes on from the variables as they were, with those assigned in `extent` failed.
  bool attempt(Span extent, const std::function<void()>& step);
  std::vector<Typing::Variable> inferred() const;

  Instances& instances;
  Instance& instance;
  Flow flow;
  Sharing sharing{flow};
  std::vector<Frame*> active;  ///< The innermost last.
  std::vector<Diagnostic> errors;
  std::set<Slot> nonlocals;         ///< The variables that an inner function may assign.
  std::vector<Span> raising_calls;  ///< The calls so far of functions that never return.
  std::vector<Read> reads;          ///< Those of the statement that is being checked.
  /// The reads of variables that no path has assigned, which have been refused.
  std::set<const ast::Identifier*> unassigned_reads;
  std::map<ir::ValueId, Span> inlined_arrays;  ///< The local arrays that inlined calls may return, with those calls.
  LibraryNames library_names;
  /// The global tuples of constants that have been read, since generated code may index a long one many times.
  /// The key's last member is whether literals are weak.
  std::map<std::tuple<const values::Scope*, std::string, bool>, Val> constant_tuples;

 private:
  int expansions_ = 0;
  std::size_t counted_values_ = 0;
  std::deque<Frame> frames_;
  std::map<std::pair<std::uint32_t, const SourceFile*>, Typing::Variable> inferred_;
  std::map<std::pair<std::string, Type>, std::int64_t> kept_;  ///< To indices in the function's variables.
};

// expressions.cpp
Val check_expression(Checker& c, const ast::Node& node);
/// What that does last. `reads` is the Sharing::mark() from before the expression.
Val finish_expression(Checker& c, const ast::Node& node, Val value, std::size_t reads);
/// The values of a tuple display or an argument list, with starred ones spread.
using CheckItem = Val (*)(Checker&, const ast::Node&);
Vals check_items(Checker& c, const ast::Nodes& nodes, CheckItem check_item = check_expression);
/// The same for a call, where the builtins that only go through their arguments take lists too.
Vals check_arguments(Checker& c, const Val& callee, const ast::Nodes& nodes);
/// Among an array's indices, a list stands for an array.
Val check_index(Checker& c, const Val& container, const ast::Node& node);
/// `object.name`, where the object has been checked.
Val check_attribute(Checker& c, const Val& object, Name name);
[[noreturn]] void refuse_construct(const ast::Node& node);

// collections.cpp
/// Something that is only read. A list there, at any depth, is as good as a tuple.
Val check_sequence(Checker& c, const ast::Node& node);
/// Something that is only gone through or searched. So is a dict there, an object with `__iter__`, and unless its
/// order matters, a set.
Val check_collection(Checker& c, const ast::Node& node, bool in_order = true);
/// The same for a value.
Val as_collection(Checker& c, const Val& value, bool in_order = true);
/// A global list's items. Any other value stays as it is.
Val list_as_tuple(Checker& c, const Val& value, std::string_view what);

// formatted.cpp
Val check_formatted(Checker& c, const ast::Sequence& node);

// names.cpp
Val read_name(Checker& c, const ast::Identifier& node);
/// Notes which refused reads have a variable that another branch assigns. Returns whether to check again for them.
bool type_unbound_reads(Checker& c);

// generators.cpp
/// A call whose first argument is a generator expression.
Val check_reduction(Checker& c, const ast::Call& node);
/// The items of a list comprehension, as a tuple.
Val check_comprehension(Checker& c, const ast::Comprehension& node);

// conditions.cpp
Branches check_condition(Checker& c, const ast::Node& node);
/// The same paths, on which `isinstance(subject, classes)` has this answer. A variable has only the classes that suit
/// that.
Edges narrowing(Checker& c, Edges edges, const ast::Node& subject, const ast::Node& classes, bool answer);
/// `and`, `or`, a chained comparison or a conditional expression, for its value.
Val check_choice(Checker& c, const ast::Node& node);
/// Tests each in turn, going on while they give `continues_on`.
Branches short_circuit(Checker& c, std::size_t count, bool continues_on,
                       const std::function<Branches(std::size_t)>& test);

// patterns.cpp
void check_match(Checker& c, const ast::Match& node);

// statements.cpp
void check_block(Checker& c, const ast::Nodes& body);

// assignments.cpp
void assign(Checker& c, const ast::Node& target, const Val& value);
/// One value for each target, with those that the one of kind `star` takes in a tuple. Absent if the counts differ.
std::optional<Vals> fit_to_targets(const Checker& c, Vals items, const ast::Nodes& targets, ast::Kind star);
void check_assignment(Checker& c, const ast::Nodes& targets, const ast::Node& source);
void check_augmented(Checker& c, const ast::BinOp& node);

// loops.cpp
void check_loop(Checker& c, const ast::Loop& node);

/// What a `for` statement, or a clause of a generator, does with each item.
struct LoopBody {
  const ast::Node& identity;
  Span extent;                ///< The variables that are assigned in here are carried round.
  std::vector<Slot> carried;  ///< And so are these.
  bool unroll = false;
  std::function<Frame::Loop(const std::optional<Val>& item)> check;
};
/// Leaves the flow where the items run out, and returns the `break`s.
Edges check_iteration(Checker& c, const Val& iterable, const LoopBody& body);

// exceptions.cpp
void check_raise(Checker& c, const ast::Raise& node);
void check_assert(Checker& c, const ast::Assert& node);

// calls.cpp
Val check_call(Checker& c, const ast::Call& node);

// super.cpp
/// `super()` without arguments.
Val check_super(Checker& c);

// declarations.cpp
/// Converts the arguments of an `njit` function to its best signature, if one suits them, and gives its result type.
std::optional<Type> apply_cpu_signature(Checker& c, const values::Function& function, Vals& arguments);
/// A value converted as an `njit` function's declaration of it says.
Val as_declared(Checker& c, const Val& value, Type declared);
/// A value for the variable in this slot, converted to the type that the function's `locals` gives it, if any.
Val as_declared_local(Checker& c, Name name, Slot slot, Val value);

// adapters.cpp
/// A value for a variable of the current frame. A `zip` or the like becomes an iterator if it may be read twice.
Val used_up_by_reading(Checker& c, Name name, Span where, Val value);

// local_arrays.cpp
/// Notes the local arrays that an inlined call, whose values start at this index, may have returned.
void note_inlined_result(Checker& c, const Val& result, std::size_t first_value, Span call);
/// Refuses to make a local array, or to call what returns one, while the one from an earlier pass is still in use.
void check_local_arrays(Checker& c, const Val& result);

// functions.cpp
Val call_function(Checker& c, const std::shared_ptr<values::Function>& function, const Vals& arguments,
                  const builtins::Keywords& keywords);
Val call_inner_function(Checker& c, const InnerFunction& function, const Vals& arguments,
                        const builtins::Keywords& keywords);
Val define_inner_function(Checker& c, const ast::Function& definition);
/// Whether a value of this type holds a function that was defined in the frame with this serial, or in a later one.
bool holds_inner_function(const Checker& c, Type type, std::size_t first_serial = 0);
/// Starts to check a function's body in place. The frame becomes the last of those that are active.
void enter_frame(Checker& c, Frame& frame, const Vals& arguments);
/// Checks a frame's body and joins its returns. Absent if no path's result could be typed.
std::optional<Val> run_frame(Checker& c, Frame& frame, const Vals& arguments);
/// Whether nothing holds the value once the function has returned it.
bool outlives_its_holder(const Checker& c, const Val& result);
void leave_frame(Checker& c, Val result, Span where);
/// A signature's types as one for each parameter, with those that `*args` takes in a tuple.
std::vector<Type> group_parameters(const ast::Function& definition, std::vector<Type> types);

}  // namespace kukri::check
