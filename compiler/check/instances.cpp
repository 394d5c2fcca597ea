#include "compiler/check/instances.hpp"

#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/check/checker.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/source/stack.hpp"
#include "compiler/types/merge.hpp"
#include "runtime/cuda/stack_floor.hpp"

namespace kukri::check {
namespace {

/// Checks the body once. The result is absent if no path's could be typed.
std::optional<Type> check_body(Checker& c, Instance& instance) {
  Frame& frame = c.new_frame(*instance.function->definition, instance.function->scope, nullptr);
  frame.declared_result = instance.declared_result;
  Vals arguments;
  for (const Type type : instance.parameters) {
    Val& argument = arguments.emplace_back(Val{type, {}});
    for (const Repr part : type.parts()) argument.parts.push_back(c.b.parameter(c.b.block(), part));
  }
  const std::optional<Val> result = run_frame(c, frame, arguments);
  if (!result) return std::nullopt;
  instance.always_raises = frame.always_raises;
  c.b.function().results = result->type.parts();
  c.b.end(ir::Op::Return, result->parts);
  return result->type;
}

}  // namespace

Options Instances::options_for(const values::Function& function) const {
  const bool is_prelude = builtins::is_in_prelude(function.tree->file->path());
  Options options = is_prelude ? function.options : function.options.under(request_.options);
  options.sanitize = options.sanitize || request_.options.sanitize;
  const bool is_users = !is_prelude && !options.is_generated;
  options.boundscheck = options.sanitize || (is_users && options.boundscheck.value_or(false));
  return options;
}

void Instances::spend(std::int64_t steps, Span where) {
  steps_ += steps;
  if (steps_ <= limits::kCheckerSteps) return;
  throw Exhausted(
      Diagnostic(Code::Limit, where,
                 "with its loops unrolled and its callees specialized, '{}' is past the limit of {} steps of checking",
                 request_.function->name(), limits::kCheckerSteps)
          .help("loop over arrays instead of tuples, or split the kernel"));
}

void Instances::check_to_fixed_point(Instance& instance) {
  const values::Function& source = *instance.function;
  const Span where = source.definition->name_span;
  const bool is_prelude = builtins::is_in_prelude(source.tree->file->path());
  // Only once it is inlined does a builtin's access of an array have a line of the user's, for a report to name.
  const auto has_address = [](Type type) { return std::ranges::count(type.parts(), Repr::Ptr) > 0; };
  const bool force_inline = source.options.force_inline || (is_prelude && request_.options.sanitize &&
                                                            std::ranges::any_of(instance.parameters, has_address));
  for (int round = 0; round < limits::kTypingRounds; ++round) {
    ir::Function& function = unit.program.functions[instance.index];
    function = {.name = source.name(), .span = where, .force_inline = force_inline, .is_builtin = is_prelude};
    function.add_block();
    Checker c(*this, instance, function);
    std::optional<Type> result;
    c.recovering([&] { result = check_body(c, instance); });
    const bool assumed = std::exchange(instance.recursed, false);
    if (type_unbound_reads(c)) continue;
    if (assumed && result && instance.result) result = merge(*result, *instance.result);
    if (assumed && result && result != instance.result) {
      instance.result = result;
      continue;
    }
    instance.errors = std::move(c.errors);
    if (!result && instance.errors.empty()) {
      instance.errors.push_back(
          Diagnostic(Code::Recursion, where, "the result of '{}' cannot be inferred from its recursion", source.name())
              .help("give it a path that returns without calling itself, or declare a signature"));
    }
    instance.result = result;
    if (assumed) {
      unit.program.failure_sites.push_back(
          {"RecursionError", rt::cuda::stack_overflow_message(source.name()), where.file->path(), where.line()});
    }
    if (is_prelude) return;
    typings.emplace_back(instance.index,
                         Typing{source.name(), source.definition->span, {instance.parameters, result}, c.inferred()});
    return;
  }
  instance.errors.push_back(Diagnostic(Code::Limit, where,
                                       "the result type of '{}' still grows after the limit of {} rounds",
                                       source.name(), limits::kTypingRounds));
}

Instance& Instances::get(std::shared_ptr<values::Function> function, std::vector<Type> parameters,
                         std::optional<Type> declared_result, bool is_kernel, Span call) {
  const auto key =
      std::tuple(static_cast<const values::Function*>(function.get()), parameters, declared_result, is_kernel);
  if (const auto found = instances_.find(key); found != instances_.end()) {
    Instance& instance = found->second;
    if (instance.in_progress && stack_.back() != &instance) {
      if (stack_.back()->function == function) {
        Diagnostic(Code::Recursion, call, "'{}' calls itself with argument types that alternate", function->name())
            .help("convert the arguments to the types of the first call, or declare a signature")
            .raise();
      }
      Diagnostic(Code::Recursion, call, "'{}' and '{}' call each other, and a function may only call itself directly",
                 function->name(), stack_.back()->function->name())
          .help("merge them into one function, or turn the recursion into a loop")
          .raise();
    }
    instance.recursed = instance.in_progress;
    return instance;
  }
  if (stack_.size() >= limits::kCallDepth || stack_is_nearly_full())
    Diagnostic(Code::Limit, call, "calls are nested deeper than the limit of {}", limits::kCallDepth).raise();
  const auto same_function = [&](const Instance* outer) { return outer->function == function; };
  if (++counts_[function.get()] > limits::kSpecializationsOfOneFunction && std::ranges::any_of(stack_, same_function)) {
    Diagnostic(Code::Limit, call, "'{}' calls itself with ever new argument types, past the limit of {}",
               function->name(), limits::kSpecializationsOfOneFunction)
        .raise();
  }
  if (instances_.size() >= limits::kSpecializations) {
    throw Exhausted(Diagnostic(Code::Limit, call,
                               "the functions that '{}' reaches are past the limit of {} specializations",
                               request_.function->name(), limits::kSpecializations)
                        .help("each new list of argument types makes one; give '{}' fewer", function->name()));
  }
  unit.program.sources.push_back(function->tree);
  unit.program.functions.emplace_back();
  Instance& instance = instances_[key] = {
      std::move(function), std::move(parameters), is_kernel, declared_result, unit.program.functions.size() - 1,
      declared_result};
  stack_.push_back(&instance);
  check_to_fixed_point(instance);
  stack_.pop_back();
  instance.in_progress = false;
  return instance;
}

}  // namespace kukri::check
