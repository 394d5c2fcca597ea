#include "compiler/check/checker.hpp"

#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/eval/interpreter/unknown.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/syntax/uses.hpp"

namespace kukri::check {

std::optional<Slot> Frame::find(Name name) const {
  if (const auto found = variables.find(name); found != variables.end()) return found->second;
  return enclosing != nullptr && !definition.names.is_global(name) ? enclosing->find(name) : std::nullopt;
}

Checker::Checker(Instances& instances, Instance& instance, ir::Function& function)
    : Caller(instances.unit, function, instances.options_for(*instance.function)),
      instances(instances),
      instance(instance),
      flow(*this) {
  b.span = function.span;
}

Frame& Checker::new_frame(const ast::Function& definition, std::shared_ptr<values::Scope> scope, Frame* enclosing) {
  frames_.push_back({definition, std::move(scope), enclosing, flow.new_slot(), frames_.size()});
  return frames_.back();
}

Val Checker::close_frame(Frame& frame, std::string_view what) {
  Val result = read(frame.result, what);
  flow.release(frame.result);
  // A closure over this frame, or over a generator in it, may outlive it.
  const auto has_closures = [](const Frame& each) { return !each.inner_functions.empty(); };
  const auto self = frames_.begin() + static_cast<std::ptrdiff_t>(frame.serial);
  if (!frame.definition.names.nested_nonlocals.empty() || std::any_of(self, frames_.end(), has_closures)) return result;
  std::set<Slot> slots;
  for (const auto& variable : frame.variables) {
    if (!frame.borrowed.contains(variable.second)) slots.insert(variable.second);
  }
  for (const Slot slot : slots) flow.release(slot);
  return result;
}

void Checker::count_expansion() {
  if (++expansions_ <= limits::kExpansions) return;
  Diagnostic(Code::Limit, instance.function->definition->name_span,
             "the unrolled loops and inlined calls of '{}' are past the limit of {}", instance.function->name(),
             limits::kExpansions)
      .help("move some of the work into device functions at the top of the file")
      .raise();
}

void Checker::spend(std::size_t steps) {
  const std::size_t values = b.function().values.size();
  // An instruction takes about two steps' time, and each branch copies what all the variables hold.
  steps += 2 * (values - std::exchange(counted_values_, values)) + flow.slot_count() / 512;
  instances.spend(static_cast<std::int64_t>(steps), b.span);
}

Val Checker::read(Slot slot, std::string_view what) {
  const Binding& binding = flow[slot];
  switch (binding.state) {
    case Binding::State::Assigned: return binding.value;
    case Binding::State::Failed: throw Abandoned();
    case Binding::State::Unassigned: error(Code::Unassigned, "{} is read before it is assigned", what).raise();
    case Binding::State::Expired:
      error(Code::Unsupported, "{} holds a closure that an earlier pass of a loop made, which would need a heap", what)
          .note(binding.where, "it is assigned here")
          .help("make the closure again where it is needed")
          .raise();
    case Binding::State::Conflict: break;
  }
  error(Code::TypeConflict, "{} may be {} or {}, and no type holds both", what, binding.value.type.str(),
        binding.rival.str())
      .note(binding.where, "it is {} here", binding.value.type.str())
      .note(binding.rival_where, "and {} here", binding.rival.str())
      .help("{}", binding.value.type.is(Form::Tile) || binding.rival.is(Form::Tile)
                      ? "give it one shape and one dtype on every path: start from tile.zeros(), and use .astype()"
                      : "give it the same kind of value on every path")
      .raise();
}

void Checker::bind(Name name, Span where, Val value) {
  const std::optional<Slot> slot = frame().find(name);
  if (!slot) {
    Diagnostic(Code::Readonly, where, "a kernel cannot assign to '{}', which belongs to the host program", name.str())
        .help("globals and closure variables are frozen when the kernel is compiled; write to an array instead")
        .raise();
  }
  if (frame().borrowed.contains(*slot)) {
    Diagnostic(Code::Shared, where, "'{}' is the caller's, and is changed in place here, so it cannot also be assigned",
               name.str())
        .help("give the new value another name")
        .raise();
  }
  value = used_up_by_reading(*this, name, where, as_declared_local(*this, name, *slot, std::move(value)));
  inferred_[{where.begin, where.file}] = {name.str(), value.type, where};
  // An inlined call has no frame of its own for a debugger to show.
  if (instances.keeps_variables() && active.front()->find(name) == slot) keep_variable(name.str(), where, value);
  sharing.assign(*slot, std::move(value), where);
}

void Checker::keep_variable(const std::string& name, Span where, const Val& given) {
  if (!instances.keeps_variables() || b.function().is_builtin || given.parts.empty()) return;
  const Val value =
      convert(*this, given, builtins::without_int65(given.type, [](std::size_t) { return Scalar::Int64; }));
  std::vector<ir::Variable>& variables = b.function().variables;
  const auto [entry, is_new] = kept_.try_emplace({name, value.type}, std::ssize(variables));
  if (is_new) {
    const std::vector<ast::Parameter>& parameters = instance.function->definition->parameters;
    const auto parameter =
        std::ranges::find(parameters, name, [](const ast::Parameter& each) { return each.name.str(); });
    const int argument = parameter == parameters.end() ? 0 : static_cast<int>(parameter - parameters.begin()) + 1;
    variables.push_back({name, value.type, where, argument});
    if (argument > 0 && parameter->span.contains(where)) where = b.function().span;  // It is part of the prologue.
  }
  b.function()[b.emit(ir::Op::Assigned, Repr::Void, value.parts, entry->second)].span = where;
}

bool Checker::recovering(const std::function<void()>& step) {
  const std::size_t depth = active.size();
  try {
    step();
    return true;
  } catch (const CompileError& failure) {
    for (const Diagnostic& each : failure.diagnostics()) {
      blame_missing_attribute(errors.emplace_back(each), library_names);
      explain_types(errors.back(), reads);
      explain_missing_result(errors.back(), reads, raising_calls);
    }
  } catch (const eval::Unknown& unknown) {
    errors.push_back(unknown.poison->explain(b.span, b.span.text()));
  } catch (const Abandoned&) {  // NOLINT(bugprone-empty-catch): there is nothing new to report.
  }
  active.resize(depth);
  return false;
}

bool Checker::attempt(Span extent, const std::function<void()>& step) {
  const Edges before = flow.leave();
  flow.enter(before);
  if (recovering(step)) return true;
  flow.enter({{b.new_block(), before.front().bindings}});
  for (const Slot slot : assigned_in(extent)) flow.set(slot, {Binding::State::Failed});
  return false;
}

std::vector<Slot> Checker::assigned_in(Span extent) const {
  std::vector<Slot> slots;
  for (const ast::Names::Use& binding : ast::uses_in(frame().definition.names.bindings, extent)) {
    if (const std::optional<Slot> slot = frame().find(binding.name)) slots.push_back(*slot);
  }
  return slots;
}

std::vector<Typing::Variable> Checker::inferred() const {
  std::vector<Typing::Variable> variables;
  for (const auto& [place, variable] : inferred_) {
    if (instance.function->definition->span.contains(variable.span)) variables.push_back(variable);
  }
  return variables;
}

}  // namespace kukri::check
