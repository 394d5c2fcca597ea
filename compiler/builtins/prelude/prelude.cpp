#include "compiler/builtins/prelude/prelude.hpp"

#include "compiler/builtins/semantics/derivatives.hpp"
#include "compiler/eval/interpreter/evaluator.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::builtins {
namespace {

constexpr std::string_view kFilePrefix = "<prelude ";

eval::Evaluator& module_named(std::string_view module) {
  static std::mutex mutex;
  static auto* const modules = new std::map<std::string_view, eval::Evaluator>;
  const std::lock_guard lock(mutex);
  if (const auto found = modules->find(module); found != modules->end()) return found->second;
  const auto source = std::ranges::find(prelude_sources(), module, &PreludeSource::module);
  if (source == prelude_sources().end())
    fail(ErrorKind::Internal, "internal error: the prelude has no module '{}'", module);
  const auto file = std::make_shared<SourceFile>(fmt::format("{}{}>", kFilePrefix, module), source->text);
  return modules->try_emplace(source->module, file, eval::EvaluatorOptions()).first->second;
}

}  // namespace

std::optional<values::Value> prelude_member(std::string_view module, std::string_view name) {
  std::optional<values::Value> found = module_named(module).root().lookup(Name(name));
  return found && found->is<values::Builtin>() ? std::nullopt : found;
}

Val call_prelude(Context& c, std::string_view path, const Vals& arguments) {
  const std::string_view name = path.substr(path.find('.') + 1);
  const std::optional<values::Value> function = prelude_member(path.substr(0, path.find('.')), name);
  if (!function) fail(ErrorKind::Internal, "internal error: the prelude has no function '{}'", path);
  Val result = c.call(lift(c, *function, path), arguments);
  return holds_floats(result.type) ? with_own_rule(c, name, arguments, std::move(result)) : result;
}

Emit in_prelude(std::string path) {
  return [path = std::move(path)](Context& c, const Vals& arguments) { return call_prelude(c, path, arguments); };
}

bool is_in_prelude(std::string_view file) { return file.starts_with(kFilePrefix); }

}  // namespace kukri::builtins
