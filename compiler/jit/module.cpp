#include "compiler/jit/module.hpp"

#include <utility>

#include "compiler/builtins/library/table.hpp"

namespace kukri::jit {
namespace {

eval::EvaluatorOptions knowing_builtins(eval::EvaluatorOptions evaluation) {
  evaluation.members_in_kernels = builtins::members_named;
  return evaluation;
}

/// The name that a decorator such as `a.b(c)` starts with.
Name head_of(const ast::Node* node) {
  while (node->kind == ast::Kind::Call || node->kind == ast::Kind::Attribute)
    node = node->kind == ast::Kind::Call ? node->as<ast::Call>().callee : node->as<ast::Attribute>().value;
  return node->kind == ast::Kind::Name ? node->as<ast::Identifier>().name : Name();
}

/// Finds the globals that would have to be known to tell whether a function is a kernel.
struct DecoratorSearch {
  void search(const ast::Nodes& body, bool is_global) {
    for (const ast::Node* statement : body) {
      if (const auto* const function = dynamic_cast<const ast::Function*>(statement)) {
        if (is_global) functions.insert(function->name.str());
        for (const ast::Node* decorator : function->decorators)
          is_global ? need(function->name, function->name_span) : need(head_of(decorator), decorator->span);
        search(function->body, false);
      } else if (const auto* const type = dynamic_cast<const ast::Class*>(statement)) {
        search(type->body, false);
      } else if (const auto* const assignment = dynamic_cast<const ast::Assign*>(statement)) {
        if (wraps_function(*assignment->value)) need(head_of(assignment->value), assignment->value->span);
      } else {
        for (const ast::Nodes* inner : bodies_of(*statement)) search(*inner, is_global);
      }
    }
  }

  static std::vector<const ast::Nodes*> bodies_of(const ast::Node& statement) {
    if (const auto* const each = dynamic_cast<const ast::If*>(&statement)) return {&each->body, &each->orelse};
    if (const auto* const each = dynamic_cast<const ast::Loop*>(&statement)) return {&each->body, &each->orelse};
    if (const auto* const each = dynamic_cast<const ast::With*>(&statement)) return {&each->body};
    std::vector<const ast::Nodes*> all;
    if (const auto* const guarded = dynamic_cast<const ast::Try*>(&statement)) {
      all = {&guarded->body, &guarded->orelse, &guarded->finally};
      for (const ast::Try::Handler& handler : guarded->handlers) all.push_back(&handler.body);
    } else if (const auto* const match = dynamic_cast<const ast::Match*>(&statement)) {
      for (const ast::Match::Case& each : match->cases) all.push_back(&each.body);
    }
    return all;
  }

  bool wraps_function(const ast::Node& value) const {
    const auto* const call = dynamic_cast<const ast::Call*>(&value);
    return call != nullptr && call->arguments.size() == 1 &&
           functions.contains(std::string(call->arguments.front()->span.text()));
  }

  void need(const Name& name, Span where) {
    if (name) needed.try_emplace(name.str(), where);
  }

  std::set<std::string> functions;
  std::map<std::string, Span> needed;
};

}  // namespace

Module::Module(std::shared_ptr<const SourceFile> file, eval::EvaluatorOptions evaluation, Options options)
    : path_(file->path()),
      options_(std::move(options)),
      evaluator_(std::move(file), knowing_builtins(std::move(evaluation))) {}

values::Value Module::callable(std::string_view expression) {
  const std::lock_guard lock(callables_mutex_);
  if (const auto found = callables_.find(expression); found != callables_.end()) return found->second;
  return callables_[std::string(expression)] = evaluator_.evaluate_function("<kernel>", expression, warnings_);
}

std::vector<Diagnostic> Module::take_warnings() {
  const std::lock_guard lock(callables_mutex_);
  return std::exchange(warnings_, {});
}

std::shared_ptr<values::Function> Module::function(std::string_view expression, bool as_kernel) {
  const values::Value value = callable(expression);
  std::shared_ptr<values::Function> found = value.share<values::Function>();
  if (!found)
    Diagnostic(Code::NotKernel, {}, "'{}' is {}, not a function", expression, value.describe())
        .at_start_of(path_)
        .raise();
  if (as_kernel && found->role == values::Role::Device) {
    Diagnostic(Code::NotKernel, found->definition->name_span, "'{}' is a device function, which only a kernel can call",
               found->name())
        .help("name a kernel that calls it, or compile it alone with --device")
        .raise();
  }
  return found;
}

Kernel& Module::kernel(std::string_view expression) {
  const std::lock_guard lock(mutex_);
  if (const auto found = kernels_.find(expression); found != kernels_.end()) return found->second;
  return kernels_.try_emplace(std::string(expression), function(expression, true), options_).first->second;
}

std::vector<std::pair<std::string, values::Value>> Module::globals() {
  const std::lock_guard lock(evaluator_.mutex);
  eval::Environment& root = evaluator_.root();
  std::vector<std::pair<std::string, values::Value>> all;
  for (const Name name : std::vector(root.order))
    all.emplace_back(name.str(), root.peek(name).value_or(values::Value()));
  return all;
}

void Module::refuse_unknown_definitions() {
  DecoratorSearch search;
  search.search(evaluator_.root().tree->body, true);
  std::vector<Diagnostic> errors;
  for (const auto& [name, value] : globals()) {
    if (value.poison() && search.needed.contains(name))
      errors.push_back(value.poison()->explain(search.needed[name], name));
  }
  if (!errors.empty()) throw CompileError(std::move(errors));
}

std::vector<Module::Named> Module::functions(values::Role role) {
  std::vector<Named> found;
  std::vector<Diagnostic> errors;
  for (const auto& [name, value] : globals()) {
    const std::shared_ptr<values::Poison> poison = value.poison();
    if (poison && (poison->code == Code::Signature || poison->code == Code::KernelReturn))
      errors.push_back(poison->explain({}, name));
    const std::shared_ptr<values::Function> function = value.share<values::Function>();
    if (function && function->role == role && std::ranges::count(found, function, &Named::function) == 0)
      found.push_back({name, function});
  }
  if (!errors.empty()) throw CompileError(std::move(errors));
  return found;
}

}  // namespace kukri::jit
