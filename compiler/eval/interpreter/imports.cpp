// Import statements.
#include <algorithm>

#include "compiler/eval/effects/skipping.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/operators.hpp"

namespace kukri::eval {
namespace {

/// A module's globals, as its attributes.
class FileModule final : public Scope {
 public:
  explicit FileModule(Env globals) : globals(std::move(globals)) {}

  std::optional<Value> lookup(Name name) override { return globals->lookup(name); }
  bool rebind(Name name, const Value& value) override {
    globals->assign(name, value);
    return true;
  }
  std::vector<std::string> names() override { return globals->names(); }

  Env globals;
};

FileModule* file_of(const Value& module) {
  return module.is<Namespace>() ? dynamic_cast<FileModule*>(module.as<Namespace>()->members.get()) : nullptr;
}

/// Does what importing a module that cannot be run might do.
void assume_import(Evaluator& evaluator, const std::string& dotted, const Poison& cause) {
  Effects& effects = evaluator.effects();
  const auto import = [&] { return effects.import(dotted); };
  import_is_certain(dotted) ? effects.analyse(cause, import) : effects.assume(cause, import);
}

Value unknown_module(Evaluator& evaluator, const std::string& dotted, Span where) {
  const Poison cause(Place(where),
                     fmt::format("kukri does not know the module '{}'", dotted.substr(0, dotted.find('.'))),
                     is_well_known(dotted) ? "" : "if it is one of your own files, name its folder with -I");
  assume_import(evaluator, dotted, cause);
  return from_outside(dotted, cause, true);
}

Value file_module(Evaluator& evaluator, const std::string& dotted, Span where) {
  Env module;
  try {
    module = evaluator.load(dotted);
  } catch (const Error& error) {
    Poison cause(Place(where), fmt::format("'{}' cannot be imported: {}", dotted, error.what()));
    if (const auto* const located = dynamic_cast<const CompileError*>(&error)) {
      const Diagnostic& first = located->diagnostics().front();
      cause = {first.place, fmt::format("'{}' cannot be imported: {}", dotted, first.message), first.way_out};
      cause.code = first.code;
    }
    assume_import(evaluator, dotted, cause);
    return from_outside("?", cause, false);
  }
  if (!module) return unknown_module(evaluator, dotted, where);
  if (module->state == Environment::State::InDoubt || evaluator.guards.doubt) {
    const Poison cause(Place(where), fmt::format("the evaluator cannot tell whether '{}' has run by now", dotted));
    assume_import(evaluator, dotted, cause);
  } else if (module->state == Environment::State::New) {
    evaluator.run_module(module);
    const std::size_t dot = dotted.rfind('.');
    const Env package = dot != std::string::npos ? evaluator.load(dotted.substr(0, dot)) : nullptr;
    if (package) bind_name(package, Name(dotted.substr(dot + 1)), module->as_module());
  }
  return module->as_module();
}

/// `from dotted import name`.
Value member(const Env& env, const Value& module, const std::string& dotted, Name name, Span where) {
  Evaluator& evaluator = env->evaluator;
  const std::string full = dotted + "." + name.str();
  if (!is_file_module(module)) {
    const Value found = module.is<Builtin>() ? attribute(module, name).value_or(Value()) : module;
    const Poison cause(Place(where),
                       found.is<Poison>() ? found.poison()->reason : fmt::format("'{}' may not exist", full),
                       found.is<Poison>() ? found.poison()->way_out : "");
    if (!import_is_certain(full)) evaluator.guards.note_failure(cause, true);
    return found.is<Poison>() ? from_outside(full, cause, true) : found;
  }
  Environment& globals = environment_of(module);
  if (!globals.variables.contains(name) && evaluator.has_file(full)) return import_module(evaluator, full, where);
  const auto read = [&] {
    if (evaluator.guards.any()) require_present(module, name);
    const std::optional<Value> found = host_attribute(module, name);
    if (!found) raise_error("ImportError", "{} has no name '{}'", module.describe(), name.str());
    return *found;
  };
  const Value found =
      attempt(evaluator, where, read, [&](Effects& effects) { return effects.attribute(aliases_of(module), name); });
  // It may be unbound.
  if (found.is<Poison>()) evaluator.guards.note_failure(*found.poison(), true);
  return found;
}

/// Whether it is one of the modules under `cuda` that hold builtins, and the evaluator has been told which.
bool is_kernel_module(const Evaluator& evaluator, const Value& module) {
  static constexpr std::string_view kPaths[] = {"cuda.bf16", "cuda.cg", "cuda.fp16", "cuda.libdevice", "cuda.random"};
  return evaluator.options().members_in_kernels &&
         std::ranges::any_of(kPaths, [&](std::string_view path) { return module.is_builtin(path); });
}

std::vector<std::string> kernel_module_exports(const Evaluator& evaluator, Builtin module) {
  std::vector<std::string> names = evaluator.options().members_in_kernels(module.path.str());
  if (module.path == "cuda.bf16") names.emplace_back("bfloat16");
  if (module.path == "cuda.random")
    names.insert(names.end(),
                 {"create_xoroshiro128p_states", "init_xoroshiro128p_states", "init_xoroshiro128p_states_cpu"});
  return names;
}

/// The names that a star import binds, as far as they are known.
std::vector<std::string> exports(const Evaluator& evaluator, const Value& module) {
  require_known(module);
  if (is_kernel_module(evaluator, module)) return kernel_module_exports(evaluator, *module.as<Builtin>());
  if (module.is<Builtin>()) return library_exports(*module.as<Builtin>());
  std::vector<std::string> names;
  if (const std::optional<Value> listed = environment_of(module).peek(Name("__all__"))) {
    for (const Value& name : items_of(*listed)) names.push_back(str_of(name));
    return names;
  }
  names = environment_of(module).names();
  std::erase_if(names, [](const std::string& name) { return name.starts_with('_'); });
  return names;
}

/// The library has names that kukri does not know, and any of them may replace one of the file's.
void import_unlisted(const Env& env, Builtin library, Span where) {
  const Poison cause(Place(where), fmt::format("'{}' may have a name of its own like this one", library.path.str()));
  Effects& effects = env->evaluator.effects();
  const std::vector<std::string> known = library_exports(library);
  const auto is_lower = [](char each) { return each >= 'a' && each <= 'z'; };
  effects.analyse(cause, [&] {
    for (const Name name : std::vector(env->order)) {
      // NumPy has no name in capitals.
      const bool is_safe = library.path == "numpy" && std::ranges::none_of(name.str(), is_lower);
      if (!is_safe && !keeps_its_meaning(name, env->variables.at(name)) && std::ranges::count(known, name.str()) == 0)
        effects.bind(*env, name, anything());
    }
    return Aliases();
  });
  env->library_star = library;
}

void import_all(const Env& env, const Value& module, const std::string& dotted, Span where) {
  Effects& effects = env->evaluator.effects();
  const auto forget = [&](Effects&) {
    effects.forget_names(*env, effects.loosened(aliases_of(module)) | anything());
    return Aliases();
  };
  std::vector<std::string> names;
  const auto list = [&] {
    names = exports(env->evaluator, module);
    return Value();
  };
  if (attempt(env->evaluator, where, list, forget).is<Poison>()) return;
  // What the module could not list, this one cannot either.
  Environment* const source = is_file_module(module) ? &environment_of(module) : nullptr;
  const bool has_list = source != nullptr && source->variables.contains(Name("__all__"));
  if (source != nullptr && !has_list && source->unknown_star)
    effects.analyse(*source->unknown_star, [&] { return forget(effects); });
  if (source != nullptr && !has_list && source->library_star) import_unlisted(env, *source->library_star, where);
  const bool is_listed =
      module.is_builtin("math") || module.is_builtin("numba") || is_kernel_module(env->evaluator, module);
  if (module.is<Builtin>() && !is_listed) import_unlisted(env, *module.as<Builtin>(), where);
  for (const std::string& text : names) {
    const Name name(text);
    const Value value = source != nullptr ? member(env, module, dotted, name, where) : *attribute(module, name);
    // An unknown value may be unbound, which would leave the name as it is.
    const auto either = [&] { return aliases_of(value) | read_aliases(*env, name); };
    const bool may_stay = value.is<Poison>() && !keeps_its_meaning(name, value);
    bind_name(env, name, may_stay ? effects.analyse(*value.poison(), either) : value);
  }
}

}  // namespace

Value Environment::as_module() {
  std::shared_ptr<Object> object = module_object_.lock();
  if (!object) {
    object = std::make_shared<Namespace>("the module '" + module_name + "'",
                                         std::make_shared<FileModule>(shared_from_this()));
    module_object_ = object;
  }
  return object;
}

Value import_module(Evaluator& evaluator, const std::string& dotted, Span where) {
  if (const std::optional<Value> known = library_module(dotted)) {
    const Poison cause(Place(where), fmt::format("'{}' may not be installed", dotted));
    if (!import_is_certain(dotted)) evaluator.guards.note_failure(cause, true);
    return *known;
  }
  // A file of the user's may have this name, and then comes first.
  if (dotted == "types" && !evaluator.has_file(dotted)) return builtin(dotted);
  const std::size_t dot = dotted.rfind('.');
  if (dot != std::string::npos && !is_file_module(import_module(evaluator, dotted.substr(0, dot), where)))
    return unknown_module(evaluator, dotted, where);
  return file_module(evaluator, dotted, where);
}

std::string absolute_name(const Environment& module, const ast::Import& node) {
  if (node.level == 0) return node.module;
  std::string base = module.package;
  for (int up = 1; up < node.level; ++up) base.resize(base.find('.') == std::string::npos ? 0 : base.rfind('.'));
  return node.module.empty() || base.empty() ? base : base + "." + node.module;
}

bool import_is_certain(const std::string& dotted) {
  const std::optional<Value> known = library_module(dotted);
  if (known && known->is<TypeValue>()) {
    const std::size_t dot = dotted.rfind('.');
    const Value parent = library_module(dotted.substr(0, dot)).value_or(Value());
    return !parent.is<Builtin>() || !is_gone_with_numpy_2(parent.as<Builtin>()->path.str() + dotted.substr(dot));
  }
  return certainly_exists(known && known->is<Builtin>() ? known->as<Builtin>()->path.str() : dotted);
}

void execute_import(const Env& env, const ast::Import& node) {
  Evaluator& evaluator = env->evaluator;
  if (node.kind == ast::Kind::Import) {
    for (const auto& [path, as] : node.aliases) {
      const Value module = import_module(evaluator, path, node.span);
      const std::string top = path.substr(0, path.find('.'));
      bind_name(env, as ? as : Name(top), as || top == path ? module : import_module(evaluator, top, node.span));
    }
    return;
  }
  const std::string dotted = absolute_name(env->module(), node);
  if (dotted.empty()) raise_error("ImportError", "this relative import leads out of every package");
  const Value module = import_module(evaluator, dotted, node.span);
  if (node.aliases.front().path == "*") return import_all(env, module, dotted, node.span);
  for (const auto& [path, as] : node.aliases)
    bind_name(env, as ? as : Name(path), member(env, module, dotted, Name(path), node.span));
}

bool is_file_module(const Value& value) { return file_of(value) != nullptr; }

Environment& environment_of(const Value& module) {
  require_known(module);
  const FileModule* const file = file_of(module);
  if (file == nullptr) give_up("a module of your own is needed here, not {}", module.describe());
  return *file->globals;
}

}  // namespace kukri::eval
