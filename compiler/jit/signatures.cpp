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

/// For a named tuple's class without annotations. A signature has to give the types of its fields.
Type outline_of(const values::NamedTupleClass& owner) { return owner.type(std::vector<Type>(owner.labels.size())); }

std::optional<Type> type_of(const values::Value& value, Job& job, bool as_element) {
  if (const auto* const owner = value.as<values::EnumClass>()) return owner->type;
  if (const auto info = values::class_info(value)) {
    const auto* const tuple = value.as<values::NamedTupleClass>();
    if (tuple != nullptr && !as_element && !tuple->labels.empty() &&
        !info->annotations->lookup(Name(tuple->labels.front())))
      return outline_of(*tuple);
    const Type layout = values::layout_of(value, {});
    return as_element ? layout : values::instance_type_of(layout);
  }
  if (const auto* const tuple = value.as<values::NamedTupleClass>()) return outline_of(*tuple);
  if (const std::optional<Type> type = value.is<values::String>() ? std::nullopt : value.dtype()) return type;
  return is_callable(value) ? std::optional(job.constants.type_of(value)) : std::nullopt;
}

TypeFinder finder_for(const Lookup& lookup, Job& job) {
  return [&](std::string_view expression, bool as_element) {
    const std::optional<values::Value> value = lookup(expression);
    return value ? type_of(*value, job, as_element) : std::nullopt;
  };
}

Lookup lookup_in(eval::Environment& scope) {
  return [&scope](std::string_view expression) -> std::optional<values::Value> {
    try {
      return scope.evaluator.evaluate("<signature>", expression, &scope);
    } catch (const CompileError& error) {
      // The parser says that it is no type, and suggests one.
      if (error.diagnostics().front().code != Code::UndefinedName) throw;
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
    if (at != std::string::npos && text.find(": ", at) < text.find(')', at))
      spellings.emplace_back(values::layout_of(value, {}).str(), name);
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
  return scope != nullptr ? lookup_in(*scope) : [](std::string_view) { return std::optional<values::Value>(); };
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
  try {
    return parse_type(is_quoted ? quoted->text : parameter.annotation->span.text(), finder_for(lookup, job));
  } catch (const CompileError&) {
    return std::nullopt;  // An annotation may be anything, such as `np.ndarray`.
  }
}

std::optional<Job> with_annotated_signature(Job job, const Lookup& lookup) {
  for (const ast::Parameter& parameter : job.function->definition->parameters) {
    const std::optional<Type> type = annotated_type(job, lookup, parameter);
    if (!type) return std::nullopt;
    job.signature.parameters.push_back(*type);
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
