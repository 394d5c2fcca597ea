#include "compiler/jit/signatures.hpp"

#include <algorithm>

#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/library.hpp"
#include "compiler/values/data.hpp"

namespace kukri::jit {
namespace {

/// Whether a signature can name it for itself, as a parameter that takes no storage.
bool is_callable(const values::Value& value) {
  if (const auto* const tuple = value.as<values::Tuple>()) return std::ranges::all_of(tuple->items, is_callable);
  if (eval::is_instance(value)) return eval::class_declares(value, Name("__call__")).has_value();
  return value.is<values::Function>() || eval::partial_in(value) ||
         (value.is<values::Builtin>() && value.as<values::Builtin>()->path.str().starts_with("math."));
}

std::optional<Type> type_of(const values::Value& value, Job& job, bool as_element) {
  if (const auto* const owner = value.as<values::EnumClass>()) return owner->type;
  if (values::class_info(value) || value.is<values::NamedTupleClass>())
    return as_element ? values::layout_of(value, {}) : values::annotated_instance_type(value);
  if (const std::optional<Type> type = value.is<values::String>() ? std::nullopt : value.dtype()) return type;
  return is_callable(value) ? std::optional(job.constants.type_of(value)) : std::nullopt;
}

TypeFinder finder_for(const Lookup& lookup, Job& job) {
  return [&](std::string_view expression, bool as_element) {
    const std::optional<values::Value> value = lookup(expression);
    return value ? type_of(*value, job, as_element) : std::nullopt;
  };
}

Lookup lookup_in(eval::Environment& scope, values::Bindings bound = {}) {
  return [&scope, bound = std::move(bound)](std::string_view expression) -> std::optional<values::Value> {
    try {
      return scope.evaluator.evaluate("<signature>", expression, &scope, bound);
    } catch (const CompileError&) {
      // Of a name that nothing binds, the parser says that it is no type, and suggests one.
      const std::lock_guard lock(scope.evaluator.mutex);
      if (expression.find_first_of(".([") != std::string_view::npos || scope.peek(Name(expression))) throw;
      return std::nullopt;
    }
  };
}

/// A record is printed without its offsets, so its text can only stand for one that the file has.
std::string with_records_named(Module& module, std::string text) {
  if (text.find(':') == std::string::npos) return text;
  std::vector<std::pair<std::string, std::string>> spellings;
  for (const auto& [type, name] : named_records(module)) spellings.emplace_back(type.str(), name);
  for (const auto& [name, value] : module.globals()) {
    const auto info = values::class_info(value);
    const std::size_t at = info && info->name == name ? text.find(name + "(") : std::string::npos;
    if (at == std::string::npos || text.find(": ", at) >= text.find(')', at)) continue;
    if (const std::optional<Type> layout = values::layout_if_any(value)) spellings.emplace_back(layout->str(), name);
  }
  // One may hold another.
  std::ranges::sort(spellings, std::greater(),
                    [](const auto& each) { return std::pair(each.first.size(), each.second); });
  for (const auto& [printed, name] : spellings) {
    if (text.find(printed) != std::string::npos &&
        std::ranges::count(spellings, printed, &decltype(spellings)::value_type::first) > 1)
      Diagnostic(Code::Signature, {}, "several of the file's records are printed as {}", printed)
          .help("name one, such as '{}'", name)
          .raise();
    for (std::size_t at = 0; (at = text.find(printed, at)) != std::string::npos;)
      text.replace(at, printed.size(), name);
  }
  return text;
}

}  // namespace

Lookup lookup_around(const values::Function& function) {
  auto* const scope = dynamic_cast<eval::Environment*>(function.scope.get());
  if (scope != nullptr) return lookup_in(*scope, function.annotation_names);
  return [](std::string_view) { return std::optional<values::Value>(); };
}

Job with_signature(Job job, const Lookup& lookup, std::string_view text) {
  job.signature = parse_signature(text, finder_for(lookup, job));
  return job;
}

Job with_signature(Job job, Module& module, std::string_view text) {
  return with_signature(std::move(job), lookup_in(module.scope()), with_records_named(module, std::string(text)));
}

std::optional<Type> annotated_type(Job& job, const Lookup& lookup, const ast::Parameter& parameter) {
  if (parameter.annotation == nullptr || parameter.kind == ast::Parameter::Kind::Star) return std::nullopt;
  const auto* const quoted = dynamic_cast<const ast::Constant*>(parameter.annotation);
  const bool is_quoted = quoted != nullptr && quoted->type == ast::Constant::Type::String;
  return parse_type(is_quoted ? quoted->text : parameter.annotation->span.text(), finder_for(lookup, job));
}

std::variant<Job, std::string> with_annotated_signature(Job job) {
  const Lookup lookup = lookup_around(*job.function);
  const std::vector<ast::Parameter>& parameters = job.function->definition->parameters;
  if (!std::ranges::all_of(parameters, &ast::Parameter::annotation)) return "";
  for (const ast::Parameter& parameter : parameters) {
    try {
      const std::optional<Type> type = annotated_type(job, lookup, parameter);
      if (!type) return "";
      job.signature.parameters.push_back(*type);
    } catch (const CompileError& error) {
      // An annotation may be anything, such as `np.ndarray`.
      return fmt::format("the annotation of '{}' in '{}' gives no type: {}", parameter.name.str(), job.function->name(),
                         error.diagnostics().front().message);
    }
  }
  return job;
}

std::map<Type, std::string> named_records(Module& module) {
  std::map<Type, std::string> names;
  for (const auto& [name, value] : module.globals()) {
    if (const auto* const type = value.as<values::TypeValue>(); type != nullptr && type->type.is(TypeKind::Record))
      names.try_emplace(type->type, name);
  }
  return names;
}

}  // namespace kukri::jit
