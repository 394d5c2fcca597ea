#include "compiler/builtins/prelude/prelude.hpp"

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

Val call_prelude(Context& c, std::string_view path, const Vals& arguments) {
  const std::size_t dot = path.find('.');
  const std::optional<values::Value> function =
      module_named(path.substr(0, dot)).root().lookup(Name(path.substr(dot + 1)));
  if (!function) fail(ErrorKind::Internal, "internal error: the prelude has no function '{}'", path);
  return c.call(lift(c, *function, path), arguments);
}

Emit in_prelude(std::string path) {
  return [path = std::move(path)](Context& c, const Vals& arguments) { return call_prelude(c, path, arguments); };
}

bool is_in_prelude(std::string_view file) { return file.starts_with(kFilePrefix); }

}  // namespace kukri::builtins
