// Each (function, argument types) pair of a compilation, checked once however many callers it has.
#pragma once

#include "compiler/builtins/semantics/context.hpp"
#include "compiler/check/check.hpp"

namespace kukri::check {

struct Instance {
  std::shared_ptr<values::Function> function;
  std::vector<Type> parameters;  ///< One for each of the definition's; `*args` is a tuple.
  bool is_kernel = false;
  std::optional<Type> declared_result;
  std::size_t index = 0;  ///< In the program's functions.

  /// While it is being checked, this is what its recursive calls assume.
  std::optional<Type> result;
  bool in_progress = true;
  bool recursed = false;
  bool always_raises = false;
  bool tracks_zeros = false;
  bool gives_fresh = false;  ///< Nothing else holds its result.
  /// Its first caller, if it leads back to that or to an earlier one. It is checked again whenever that is.
  Instance* depends_on = nullptr;
  std::set<std::size_t> changed_parameters = {};  ///< Those that it would change in place, for which it has errors.
  std::vector<Diagnostic> errors;
  /// The reads that can only raise, each with the type that its variable has on another branch.
  std::map<const ast::Identifier*, Type> unbound_reads = {};
};

/// Ends all checking, where an ordinary error would let it go on to the next statement.
struct Exhausted : std::exception {
  explicit Exhausted(Diagnostic diagnostic) : diagnostic(std::move(diagnostic)) {}

  Diagnostic diagnostic;
};

class Instances {
 public:
  Instances(builtins::Unit& unit, const Request& request) : unit(unit), request_(request) {}

  /// Checks the instance unless that has been done. `call` places the error for a limit or a cycle.
  Instance& get(std::shared_ptr<values::Function> function, std::vector<Type> parameters,
                const std::optional<Type>& declared_result, bool is_kernel, Span call);
  const Request& request() const { return request_; }
  bool is_entry(const Instance& instance) const {
    return stack_.front() == &instance && instance.function == request_.function;
  }
  Options options_for(const values::Function& function) const;
  /// Whether the code is for a debugger, which wants the variables of the user's functions.
  bool keeps_variables() const { return request_.function->options.debug && !request_.function->options.optimize; }
  /// Counts work against the limit for the whole compilation.
  void spend(std::int64_t steps, Span where);

  builtins::Unit& unit;
  std::vector<std::pair<std::size_t, Typing>> typings;  ///< With the index of each in the program.

 private:
  void check_to_fixed_point(Instance& instance);
  /// The instances that are being checked call one that is under them, or that depends on one.
  void note_cycle(Instance& called);
  /// Those that have assumed something of this one, which is to be checked again.
  void forget_dependents(const Instance& instance);

  const Request& request_;
  std::map<std::tuple<const values::Function*, std::vector<Type>, std::optional<Type>, bool>, Instance> instances_;
  std::map<const values::Function*, int> counts_;
  std::vector<Instance*> stack_;
  std::int64_t steps_ = 0;
};

}  // namespace kukri::check
