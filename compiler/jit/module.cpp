#include "compiler/jit/module.hpp"

#include <utility>

#include "compiler/builtins/library/table.hpp"

namespace kukri::jit {
namespace {

eval::EvaluatorOptions knowing_builtins(eval::EvaluatorOptions evaluation) {
  evaluation.members_in_kernels = builtins::members_named;
  return evaluation;
}

void find_decorated(const ast::Nodes& body, std::map<std::string, Span>& found) {
  for (const ast::Node* statement : body) {
    if (const auto* const function = dynamic_cast<const ast::Function*>(statement)) {
      if (!function->decorators.empty()) found[function->name.str()] = function->name_span;
    } else if (const auto* const branch = dynamic_cast<const ast::If*>(statement)) {
      find_decorated(branch->body, found);
      find_decorated(branch->orelse, found);
    }
  }
}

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
  std::map<std::string, Span> decorated;
  find_decorated(evaluator_.root().tree->body, decorated);
  std::vector<Diagnostic> errors;
  for (const auto& [name, value] : globals()) {
    if (value.poison() && decorated.contains(name)) errors.push_back(value.poison()->explain(decorated[name], name));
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
