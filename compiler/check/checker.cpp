#include "compiler/check/checker.hpp"

#include "compiler/eval/unknown.hpp"

namespace kukri::check {

std::optional<Slot> Frame::find(Name name) const {
  if (const auto found = variables.find(name); found != variables.end()) return found->second;
  return enclosing != nullptr && !definition.names.is_global(name) ? enclosing->find(name) : std::nullopt;
}

Checker::Checker(Instances& instances, Instance& instance, ir::Function& function)
    : Context(instances.unit, function, instances.options_for(*instance.function)),
      instances(instances),
      instance(instance),
      flow(*this) {
  b.span = function.span;
}

Val Checker::call(const Val& callee, const Vals& arguments) { return call_value(*this, callee, arguments, {}); }

Frame& Checker::new_frame(const ast::Function& definition, std::shared_ptr<eval::Scope> scope, Frame* enclosing) {
  frames_.push_back({definition, std::move(scope), enclosing, flow.new_slot()});
  Frame& frame = frames_.back();
  for (const ast::Names::Use& binding : definition.names.bindings) {
    const bool is_outer =
        definition.names.is_global(binding.name) || std::ranges::count(definition.names.nonlocals, binding.name) > 0;
    if (!is_outer && !frame.variables.contains(binding.name)) frame.variables[binding.name] = flow.new_slot();
  }
  return frame;
}

Val Checker::read(Slot slot, std::string_view what) {
  const Binding& binding = flow[slot];
  switch (binding.state) {
    case Binding::State::Assigned: return binding.value;
    case Binding::State::Failed: throw Abandoned();
    case Binding::State::Unassigned: error(Code::Unassigned, "{} is read before it is assigned", what).raise();
    case Binding::State::Conflict: break;
  }
  error(Code::TypeConflict, "{} may be {} or {}, and no type holds both", what, binding.value.type.str(),
        binding.rival.str())
      .note(binding.where, "it is {} here", binding.value.type.str())
      .note(binding.rival_where, "and {} here", binding.rival.str())
      .raise();
}

void Checker::bind(Name name, Span where, Val value) {
  const std::optional<Slot> slot = frame().find(name);
  if (!slot) {
    Diagnostic(Code::Readonly, where, "a kernel cannot assign to '{}', which belongs to the host program", name.str())
        .help("globals and closure variables are frozen when the kernel is compiled; write to an array instead")
        .raise();
  }
  inferred_[{where.begin, where.file}] = {name.str(), value.type, where};
  flow.assign(*slot, std::move(value), where);
}

bool Checker::recovering(const std::function<void()>& step) {
  const std::size_t depth = active.size();
  try {
    step();
    return true;
  } catch (const CompileError& failure) {
    std::ranges::copy(failure.diagnostics(), std::back_inserter(errors));
  } catch (const eval::Unknown& unknown) {
    errors.push_back(unknown.poison->explain(b.span, b.span.text()));
  } catch (const Abandoned&) {  // NOLINT(bugprone-empty-catch): there is nothing new to report.
  }
  active.resize(depth);
  return false;
}

std::vector<Typing::Variable> Checker::inferred() const {
  std::vector<Typing::Variable> variables;
  for (const auto& [place, variable] : inferred_) {
    if (instance.function->definition->span.contains(variable.span)) variables.push_back(variable);
  }
  return variables;
}

}  // namespace kukri::check
