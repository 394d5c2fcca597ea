// Import statements. A file is run only when something reads one of its names.
#include <algorithm>

#include "compiler/eval/interpreter.hpp"
#include "compiler/eval/operators.hpp"

namespace kukri::eval {
namespace {

Value find_module(Evaluator& evaluator, const std::string& dotted, const Place& where);

/// A module's globals and submodules.
class FileModule final : public Scope {
 public:
  FileModule(Evaluator& evaluator, std::string dotted, Place where)
      : evaluator_(evaluator), dotted_(std::move(dotted)), where_(std::move(where)) {}

  std::optional<Value> lookup(Name name) override {
    const std::lock_guard lock(evaluator_.mutex);
    std::optional<Value> value;
    // `from . import part` in a package's own __init__.py asks the package for the name that it is binding.
    if (reading_.insert(name.str()).second) {
      try {
        value = environment().lookup(name);
      } catch (const Error& error) {
        value = make<Poison>(where_, fmt::format("'{}' cannot be imported:\n{}", dotted_, error.what()));
      }
      reading_.erase(name.str());
    }
    const std::string part = dotted_ + "." + name.str();
    return !value && evaluator_.has_file(part) ? find_module(evaluator_, part, where_) : value;
  }

  bool rebind(Name name, const Value& value) override {
    environment().assign(name, value);
    return true;
  }

  std::vector<std::string> names() override { return environment().names(); }

 private:
  Environment& environment() {
    const std::lock_guard lock(evaluator_.mutex);
    const Env module = evaluator_.import_file(dotted_);
    if (!module) throw Error(ErrorKind::File, "its file has gone");
    return *module;
  }

  Evaluator& evaluator_;
  std::string dotted_;
  Place where_;
  std::set<std::string> reading_;
};

Value find_module(Evaluator& evaluator, const std::string& dotted, const Place& where) {
  if (const std::optional<Value> known = library_module(dotted)) return *known;
  if (evaluator.has_file(dotted))
    return make<Namespace>("the module '" + dotted + "'", std::make_shared<FileModule>(evaluator, dotted, where));
  ++evaluator.failures;
  return make<Poison>(where, fmt::format("kukri does not know the module '{}'", dotted),
                      "if it is one of your own files, name its folder with -I");
}

std::string absolute_name(const Environment& module, const ast::Import& node) {
  if (node.level == 0) return node.module;
  std::string base = module.package;
  for (int up = 1; up < node.level; ++up) base.resize(base.find('.') == std::string::npos ? 0 : base.rfind('.'));
  if (base.empty()) give_up("this relative import leads out of every package");
  return node.module.empty() ? base : base + "." + node.module;
}

Value member(const Value& module, Name name, const Place& where) {
  if (module.is<Poison>()) return module;
  const auto read = [=] {
    return attribute(module, name)
        .value_or(make<Poison>(where, fmt::format("{} has no name '{}'", module.describe(), name.str())));
  };
  return module.is<Namespace>() ? make<Deferred>(read) : read();
}

std::vector<std::string> exports(const Value& module) {
  require_known(module);
  if (module.is<Builtin>()) return library_exports(*module.as<Builtin>());
  if (!module.is<Namespace>()) give_up("{} is not a module", module.describe());
  std::vector<std::string> names;
  if (const std::optional<Value> listed = attribute(module, Name("__all__"))) {
    for (const Value& name : items_of(*listed)) names.push_back(to_text(name).value_or(""));
    return names;
  }
  names = module.as<Namespace>()->members->names();
  std::erase_if(names, [](const std::string& name) { return name.starts_with('_'); });
  return names;
}

}  // namespace

void execute_import(const Env& env, const ast::Import& node) {
  const Place where(node.span);
  if (node.kind == ast::Kind::Import) {
    for (const auto& [path, as] : node.aliases) {
      const std::string top = path.substr(0, path.find('.'));
      env->assign(as ? as : Name(top), find_module(env->evaluator, as ? path : top, where));
    }
    return;
  }
  const Value module = find_module(env->evaluator, absolute_name(env->module(), node), where);
  if (node.aliases.front().path != "*") {
    for (const auto& [path, as] : node.aliases) env->assign(as ? as : Name(path), member(module, Name(path), where));
    return;
  }
  try {
    locating_failures(node.span, [&] {
      for (const std::string& name : exports(module)) env->assign(Name(name), member(module, Name(name), where));
    });
  } catch (const Unknown& unknown) {
    env->module().unknown_star = unknown.poison;
  }
}

}  // namespace kukri::eval
