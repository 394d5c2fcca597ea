// The state of checking one instance, and the functions that check each construct, a file each.
#pragma once

#include <unordered_map>

#include "compiler/builtins/table.hpp"
#include "compiler/check/flow.hpp"
#include "compiler/check/instances.hpp"

namespace kukri::check {

/// Thrown to leave a statement whose trouble has been reported already, or will be typed in a later round.
struct Abandoned : std::exception {};

/// The body of the function that is being checked, or of one that is being inlined into it.
struct Frame {
  struct Loop {
    Edges breaks, continues;
  };

  const ast::Function& definition;
  std::shared_ptr<eval::Scope> scope;
  Frame* enclosing;  ///< For an inner function, the frame whose variables it sees.
  Slot result;
  std::unordered_map<Name, Slot> variables = {};
  std::unordered_map<const ast::Node*, Slot> defaults = {};  ///< Those of the inner functions that it defines.
  std::optional<Type> declared_result = {};
  Edges returns = {};
  std::vector<Loop> loops = {};
  bool skipped_code = false;  ///< An error hid some statements, so where control goes is unknown.
  /// Which copy of each unrolled loop is being checked, and the headers found for loops there in earlier rounds.
  std::vector<std::size_t> copies = {};
  std::map<std::pair<const ast::Node*, std::vector<std::size_t>>, Flow::Header> headers = {};

  std::optional<Slot> find(Name name) const;
};

/// An inner function or a lambda. It is inlined where it is called.
struct InnerFunction final : eval::Object {
  InnerFunction(const ast::Function& definition, Frame& frame, const Instance& owner)
      : definition(definition), frame(frame), owner(owner) {}
  std::string describe() const override { return "the inner function '" + definition.name.str() + "'"; }

  const ast::Function& definition;
  Frame& frame;  ///< Alive only while `owner` is being checked.
  const Instance& owner;
};

class Checker final : public builtins::Context {
 public:
  Checker(Instances& instances, Instance& instance, ir::Function& function);

  Val call(const Val& callee, const Vals& arguments) override;

  Frame& frame() const { return *active.back(); }
  Frame& new_frame(const ast::Function& definition, std::shared_ptr<eval::Scope> scope, Frame* enclosing);
  /// The value in a slot. `what` names it in an error: "'x'", "the result".
  Val read(Slot slot, std::string_view what);
  void bind(const ast::Identifier& target, Val value) { bind(target.name, target.span, std::move(value)); }
  void bind(Name name, Span where, Val value);
  /// Runs `step`, noting its errors instead of passing them on. Returns whether it finished.
  bool recovering(const std::function<void()>& step);
  std::vector<Typing::Variable> inferred() const;

  Instances& instances;
  Instance& instance;
  Flow flow;
  std::vector<Frame*> active;  ///< The innermost last.
  std::vector<Diagnostic> errors;
  std::map<std::pair<const ast::Function*, const Frame*>, Val> inner_functions;

 private:
  std::deque<Frame> frames_;
  std::map<std::pair<std::uint32_t, const SourceFile*>, Typing::Variable> inferred_;
};

// expressions.cpp
Val check_expression(Checker& c, const ast::Node& node);
/// The values of a tuple display or an argument list, with starred ones spread.
Vals check_items(Checker& c, const ast::Nodes& nodes);
[[noreturn]] void refuse_construct(const ast::Node& node);

// conditions.cpp
Branches check_condition(Checker& c, const ast::Node& node);
/// `and`, `or`, a chained comparison or a conditional expression, for its value.
Val check_choice(Checker& c, const ast::Node& node);
void check_match(Checker& c, const ast::Match& node);

// statements.cpp
void check_block(Checker& c, const ast::Nodes& body);

// assignments.cpp
void assign(Checker& c, const ast::Node& target, const Val& value);
void check_augmented(Checker& c, const ast::BinOp& node);

// loops.cpp
void check_loop(Checker& c, const ast::Loop& node);

// exceptions.cpp
void check_raise(Checker& c, const ast::Raise& node);
void check_assert(Checker& c, const ast::Assert& node);

// calls.cpp
Val check_call(Checker& c, const ast::Call& node);
Val call_value(Checker& c, const Val& callee, const Vals& arguments, const builtins::Keywords& keywords);

// functions.cpp
Val call_function(Checker& c, const std::shared_ptr<eval::Function>& function, const Vals& arguments,
                  const builtins::Keywords& keywords);
Val call_inner_function(Checker& c, const InnerFunction& function, const Vals& arguments,
                        const builtins::Keywords& keywords);
Val define_inner_function(Checker& c, const ast::Function& definition);
/// Checks a frame's body and joins its returns. Absent if no path's result could be typed.
std::optional<Val> run_frame(Checker& c, Frame& frame, const Vals& arguments);
void leave_frame(Checker& c, Val result, Span where);
/// A signature's types as one for each parameter, with those that `*args` takes in a tuple.
std::vector<Type> group_parameters(const ast::Function& definition, std::vector<Type> types);

}  // namespace kukri::check
