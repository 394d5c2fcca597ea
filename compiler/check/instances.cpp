#include "compiler/check/instances.hpp"

#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/tiles.hpp"
#include "compiler/check/checker.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/source/stack.hpp"
#include "compiler/types/merge.hpp"
#include "runtime/cuda/stack_floor.hpp"
#include "runtime/types/ranking.hpp"

namespace kukri::check {
namespace {

void require_stated_extents(Checker& c, const Val& argument) {
  if (argument.type.is(TypeKind::Array)) builtins::require_extents(c, builtins::Array(argument), argument.type);
  for (const Val& member : argument.type.is(TypeKind::Tuple) ? builtins::members_of(argument) : Vals())
    require_stated_extents(c, member);
}

/// Whatever holds an array carries its extents into calls and round loops, as the array itself would.
Val with_extents_inside(Checker& c, const Val& value) {
  const Type type = value.type;
  if (type.is(TypeKind::Array)) return builtins::with_known_extents(c, value);
  if (!type.is(TypeKind::Tuple) && !type.is(Form::Instance) && !type.is(Form::Partial) && !type.is(Form::Keywords))
    return value;
  Vals members = builtins::members_of(value);
  for (Val& member : members) member = with_extents_inside(c, member);
  return builtins::assemble(type.with_members(builtins::types_of(members)), members);
}

/// Each thread gets its own copy of a record that is passed by value.
Val unpacked(Checker& c, const Val& value) {
  if (!holds_packed(value.type)) return value;
  if (value.type.is(TypeKind::Tuple)) {
    Vals members = builtins::members_of(value);
    for (Val& member : members) member = unpacked(c, member);
    return builtins::assemble(value.type.with_members(builtins::types_of(members)), members);
  }
  const Type record = value.type.element();
  const ir::ValueId copy = c.b.local(8 * std::ssize(value.parts), 8);
  for (std::int64_t i = 0; i < std::ssize(value.parts); ++i)
    c.b.store(c.b.offset(copy, c.b.i64(i), 8), value.parts[i], 8);
  Val loaded = builtins::load_element(c, record, copy, record.alignment());
  if (loaded.type.is(TypeKind::Record)) loaded.type = record;
  return loaded;
}

/// A program that launches code built ahead of time knows nothing of a signature's extents, so the code tests them.
void apply_launch(Checker& c, Vals& arguments) {
  std::size_t word = 0;
  for (Val& argument : arguments) {
    require_stated_extents(c, argument);
    for (ir::ValueId& part : argument.parts) {
      const auto pin = c.instances.request().pins.words.find(word++);
      if (pin != c.instances.request().pins.words.end()) part = c.b.constant(c.b.type_of(part), pin->second);
    }
    argument = unpacked(c, argument);
    if (c.unit.tracks_extents) argument = with_extents_inside(c, argument);
  }
}

bool is_composed(Type type) { return type.is(Form::Small) || (type.class_number() != 0 && !type.is(TypeKind::Record)); }

/// Checks the body once. The result is absent if no path's could be typed.
std::optional<Type> check_body(Checker& c, Instance& instance) {
  Frame& frame = c.new_frame(*instance.function->definition, instance.function->scope, nullptr);
  frame.declared_result = instance.declared_result;
  Vals arguments;
  for (const Type type : instance.parameters) {
    Val& argument = arguments.emplace_back(Val{type, {}});
    for (const Repr part : type.parts()) argument.parts.push_back(c.b.parameter(c.b.block(), part));
  }
  if (c.instances.is_entry(instance)) apply_launch(c, arguments);
  const std::optional<Val> result = run_frame(c, frame, arguments);
  if (!result) return std::nullopt;
  instance.gives_fresh = result->is_fresh && !instance.recursed;
  instance.always_raises = frame.always_raises;
  // So that `a * b + c` is as fast, and rounds the same, for vectors as it does for their components.
  const bool is_operator = is_composed(result->type) || std::ranges::any_of(instance.parameters, is_composed);
  if (is_operator && c.b.function().fusion == ir::Fusion::Own) c.b.function().fusion = ir::Fusion::WithCallers;
  // Only the kernel itself knows where a tile is.
  if (builtins::holds_tile(result->type) || std::ranges::any_of(instance.parameters, builtins::holds_tile))
    c.b.function().force_inline = true;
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
    if (!options_for(source).fma) function.fusion = ir::Fusion::Never;
    function.add_block();
    Checker c(*this, instance, function);
    if (instance.tracks_zeros) c.flow.track_zeros();
    std::optional<Type> result;
    c.recovering([&] { result = check_body(c, instance); });
    const bool assumed = std::exchange(instance.recursed, false);
    const bool has_conflict = std::ranges::count(c.errors, Code::TypeConflict, &Diagnostic::code) > 0;
    if (type_unbound_reads(c) || (has_conflict && !std::exchange(instance.tracks_zeros, true))) {
      forget_dependents(instance);
      continue;
    }
    if (assumed && result && instance.result) result = merge(*result, *instance.result);
    if (assumed && result && result != instance.result) {
      instance.result = result;
      forget_dependents(instance);
      continue;
    }
    instance.errors = std::move(c.errors);
    // In a cycle, another function may yet bring the result.
    if (!result && instance.errors.empty() && instance.depends_on == nullptr) {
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

void Instances::note_cycle(Instance& called) {
  Instance* head = &called;
  while (head != nullptr && !head->in_progress) head = head->depends_on;
  if (head == nullptr) return;
  head->recursed = true;
  // Each depends on its caller, which depends on the next, down to the head.
  for (auto above = std::ranges::find(stack_, head) + 1; above != stack_.end(); ++above)
    (*above)->depends_on = *(above - 1);
}

void Instances::forget_dependents(const Instance& instance) {
  const auto depends = [&](const auto& entry) {
    const Instance* other = entry.second.in_progress ? nullptr : entry.second.depends_on;
    while (other != nullptr && other != &instance) other = other->depends_on;
    return other != nullptr;
  };
  std::vector<decltype(instances_)::iterator> stale;
  for (auto entry = instances_.begin(); entry != instances_.end(); ++entry) {
    if (depends(*entry)) stale.push_back(entry);
  }
  for (const auto entry : stale) instances_.erase(entry);
}

Instance& Instances::get(std::shared_ptr<values::Function> function, std::vector<Type> parameters,
                         const std::optional<Type>& declared_result, bool is_kernel, Span call) {
  const auto key =
      std::tuple(static_cast<const values::Function*>(function.get()), parameters, declared_result, is_kernel);
  if (const auto found = instances_.find(key); found != instances_.end()) {
    Instance& instance = found->second;
    note_cycle(instance);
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
