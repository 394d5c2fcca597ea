// What a name means: a variable, a global, a closure variable or a builtin.
#include "compiler/builtins/semantics/convert.hpp"
#include "compiler/check/checker.hpp"
#include "compiler/eval/python/library.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::check {
namespace {

[[noreturn]] void refuse_unassigned(const Checker& c, Name name) {
  const Frame* owner = &c.frame();
  while (!owner->variables.contains(name)) owner = owner->enclosing;
  Diagnostic diagnostic = c.error(Code::Unassigned, "'{}' is read before it is assigned", name.str());
  const std::vector<ast::Names::Use>& bindings = owner->definition.names.bindings;
  if (const auto first = std::ranges::find(bindings, name, &ast::Names::Use::name); first != bindings.end())
    diagnostic.note(first->span, "it is assigned here, but no path leads from there to the read");
  if (owner->enclosing != nullptr && owner->enclosing->find(name)) {
    diagnostic.help("assigning to '{0}' makes it local; to change the outer one, add 'nonlocal {0}'", name.str());
  } else if (owner->scope->peek(name) || eval::python_builtin(name)) {
    diagnostic.help("assigning to '{}' makes it local, which hides the global; give the local another name",
                    name.str());
  }
  diagnostic.raise();
}

std::string unbound_message(Name name) {
  return fmt::format("cannot access local variable '{}' where it is not associated with a value", name.str());
}

/// numba-cuda compiles such a read if another branch gives it a type, and code that never runs it must go on working.
Val read_unassigned(Checker& c, const ast::Identifier& node) {
  const auto typed = c.instance.unbound_reads.find(&node);
  if (typed == c.instance.unbound_reads.end()) {
    if (c.active.size() == 1) c.unassigned_reads.insert(&node);
    refuse_unassigned(c, node.name);
  }
  Diagnostic warning = c.error(Code::Unassigned, "'{}' is read on a branch that never assigns it", node.name.str());
  warning.severity = Severity::Warning;
  c.unit.warnings.push_back(warning.help("a thread that gets here raises UnboundLocalError"));
  c.raise("UnboundLocalError", unbound_message(node.name));
  c.flow.resume();
  return builtins::zero_of(c, typed->second);
}

[[noreturn]] void refuse_undefined(const Checker& c, Name name) {
  Diagnostic diagnostic = c.error(Code::UndefinedName, "the name '{}' is not defined", name.str());
  if (name == "math" || name == "cmath" || name == "operator" || name == "numba" || name == "numpy")
    diagnostic.help("add 'import {}'", name.str()).raise();
  if (name == "np") diagnostic.help("add 'import numpy as np'").raise();
  if (name == "cuda" || name == "literal_unroll" || numba_type_named(name.str()))
    diagnostic.help("add 'from kukri import {}'", name.str()).raise();

  // A close name of the user's own is the better guess, so it comes last and replaces these.
  for (const char* const module : {"cuda", "math"}) {
    if (std::ranges::count(builtins::members_named(module), name.str()) > 0)
      diagnostic.help("did you mean '{}.{}'?", module, name.str());
  }
  std::vector<std::string> candidates = c.frame().scope->names();
  if (diagnostic.way_out.empty()) std::ranges::copy(eval::python_builtin_names(), std::back_inserter(candidates));
  for (const Frame* each = &c.frame(); each != nullptr; each = each->enclosing) {
    for (const auto& variable : each->variables) candidates.push_back(variable.first.str());
  }
  diagnostic.suggest(name.str(), candidates).raise();
}

}  // namespace

Val read_name(Checker& c, const ast::Identifier& node) {
  const Frame& frame = c.frame();
  if (const std::optional<Slot> slot = frame.find(node.name)) {
    const Binding& binding = c.flow[*slot];
    if (binding.state == Binding::State::Unassigned) return read_unassigned(c, node);
    c.unassigned_reads.erase(&node);  // An earlier round of a loop may have refused it.
    Val value = c.read(*slot, "'" + node.name.str() + "'");
    if (binding.is_partial) c.raise_unless(binding.is_set, "UnboundLocalError", unbound_message(node.name));
    // The chain of calls already shows what each parameter is.
    const auto is_here = [&](const ast::Parameter& each) { return each.span.contains(binding.where); };
    if (binding.rival_where.file != nullptr || std::ranges::none_of(frame.definition.parameters, is_here))
      c.reads.push_back({node.name, node.span, binding});
    return c.sharing.read(*slot, std::move(value));
  }
  if (node.name == "__debug__") return builtins::lift(c, values::Value(true));
  const std::tuple<const values::Scope*, std::string, bool> key(frame.scope.get(), node.name.str(),
                                                                c.options.weak_literals);
  if (const auto known = c.constant_tuples.find(key); known != c.constant_tuples.end()) return known->second;
  std::optional<values::Value> value = frame.scope->lookup(node.name);
  if (!value) value = eval::python_builtin(node.name);
  if (!value && node.name == "NotImplemented") value = values::Builtin{node.name};
  if (!value) refuse_undefined(c, node.name);
  Val lifted = builtins::lift(c, *value, node.name.str());
  const auto is_constant = [&](ir::ValueId part) { return c.b.function()[part].is(ir::kLiteral); };
  if (lifted.type.is(TypeKind::Tuple) && std::ranges::all_of(lifted.parts, is_constant))
    c.constant_tuples[key] = lifted;
  return lifted;
}

bool type_unbound_reads(Checker& c) {
  if (c.errors.empty() || c.errors.size() > limits::kErrorsReported) return false;
  const std::vector<Typing::Variable> assignments = c.inferred();
  bool found = false;
  for (const ast::Identifier* const read : std::exchange(c.unassigned_reads, {})) {
    const auto gives_type = [&](const Typing::Variable& each) {
      return each.name == read->name.str() && each.span.begin < read->span.begin && !holds_inner_function(c, each.type);
    };
    const auto earlier = std::ranges::find_if(assignments, gives_type);
    if (earlier != assignments.end()) found = c.instance.unbound_reads.emplace(read, earlier->type).second || found;
  }
  return found;
}

}  // namespace kukri::check
