#include "compiler/eval/interpreter/evaluator.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "compiler/eval/effects/effects.hpp"
#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/interpreter/sources.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/exceptions.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/source/stack.hpp"
#include "compiler/syntax/parser.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::eval {

namespace fs = std::filesystem;

namespace {

bool is_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

/// Whether the file has an import of anything in its own package.
bool imports_its_package(const Environment& module) {
  const auto is_inside = [top = module.package.substr(0, module.package.find('.'))](const std::string& dotted) {
    return dotted.substr(0, dotted.find('.')) == top;
  };
  return std::ranges::any_of(module.tree->nodes, [&](const std::unique_ptr<ast::Node>& node) {
    const auto* const import = dynamic_cast<const ast::Import*>(node.get());
    if (import == nullptr) return false;
    if (import->kind == ast::Kind::ImportFrom) return import->level > 0 || is_inside(import->module);
    return std::ranges::any_of(import->aliases, is_inside, &ast::Import::Alias::path);
  });
}

/// Whether it is a `sys.exit` that is the file's last statement, with a status that may mean success.
bool is_end_of_script(const Environment& module, const Raised& raised) {
  const ExceptionValue* const exit = raised.exception.as<ExceptionValue>();
  if (exit == nullptr || !exit->type.is_builtin("SystemExit") || module.tree->body.empty()) return false;
  const ast::Node& last = *module.tree->body.back();
  const Place& place = raised.poison->origin;
  const bool is_simple = last.kind == ast::Kind::Expr || last.kind == ast::Kind::Raise;
  if (!is_simple || place.file != module.tree->file->path() || place.line < last.span.line()) return false;
  const Value status = exit->arguments.empty() ? Value() : exit->arguments.front();
  return status.is<None>() || status.poison() || status.integer() == 0;
}

}  // namespace

Evaluator::Evaluator(std::shared_ptr<const SourceFile> file, EvaluatorOptions options)
    : options_(std::move(options)), effects_(std::make_unique<Effects>(*this)) {
  const fs::path path = file->path();
  const std::shared_ptr<const ast::Tree> tree = parse_program(std::move(file));
  root_ = new_environment(tree, &tree->names, nullptr);

  // A file inside a package is that package's module, so that its relative imports work.
  std::error_code unresolved;
  fs::path top = fs::absolute(path, unresolved).lexically_normal().parent_path();
  for (; top.has_filename() && is_file(top / "__init__.py"); top = top.parent_path()) {
    root_->package = top.filename().string() + (root_->package.empty() ? "" : "." + root_->package);
  }
  root_->module_name = root_->package;
  if (path.stem() != "__init__") root_->module_name += (root_->package.empty() ? "" : ".") + path.stem().string();
  if (is_file(path)) search_path_.push_back(path.has_parent_path() ? path.parent_path().string() : ".");
  if (!root_->package.empty()) search_path_.push_back(top);
  std::ranges::copy(options_.include_directories, std::back_inserter(search_path_));

  try {
    run_on_large_stack([this] {
      for (const auto& [target, text] : options_.overrides)
        overrides_[target] = syntax::parse_expression("<-D " + target + ">", text);
      add_module(root_);
      run_root();
      for (const auto& entry : overrides_) check_override(entry.first);
    });
  } catch (...) {
    release_cycles();
    throw;
  }
}

Evaluator::~Evaluator() { release_cycles(); }

void Evaluator::run_root() {
  try {
    // Python runs a package before its modules, and that may be what imports this one.
    if (!root_->package.empty() && imports_its_package(*root_)) import_module(*this, root_->module_name, {});
    if (root_->state != Environment::State::Run) run_module(root_);
  } catch (const Raised& raised) {
    if (is_end_of_script(*root_, raised)) return;
    Diagnostic diagnostic(Code::UnknownValue, {}, "Python cannot run this file: {}", raised.poison->reason);
    diagnostic.place = raised.poison->origin;
    diagnostic.way_out = raised.poison->way_out;
    diagnostic.raise();
  }
}

void Evaluator::check_override(const std::string& target) {
  const std::size_t dot = target.rfind('.');
  const Env module = dot == std::string::npos ? root_ : load(target.substr(0, dot));
  if (!module) fail(ErrorKind::Value, "cannot set {}: there is no module '{}'", target, target.substr(0, dot));
  const Name name(target.substr(dot + 1));
  const auto is_among = [name](const std::vector<ast::Names::Use>& uses) {
    return std::ranges::count(uses, name, &ast::Names::Use::name) > 0;
  };
  if (!module->variables.contains(name) && !is_among(module->declared->reads) &&
      !is_among(module->declared->bindings)) {
    Diagnostic(Code::UndefinedName, {}, "cannot set {}: '{}' never uses that name", target, module->tree->file->path())
        .suggest(name.str(), module->names())
        .raise();
  }
  if (module->state == Environment::State::New) return;
  if (const auto poison = module->peek(name).value_or(Value()).poison()) poison->explain({}, target).raise();
}

/// A function refers to its scope, which refers to the function. Any other cycle passes through what was changed.
void Evaluator::release_cycles() {
  for (const std::weak_ptr<Object>& each : changed_) {
    const std::shared_ptr<Object> object = each.lock();
    if (!object) continue;
    const Value value(object);
    if (value.is<List>()) value.as<List>()->items.clear();
    if (value.is<Dict>()) value.as<Dict>()->entries.clear();
    if (value.is<Iterator>()) value.as<Iterator>()->sources.clear();
    if (Attributes* const attributes = attributes_of(value)) attributes->values.clear();
  }
  for (const std::weak_ptr<Environment>& each : environments_) {
    if (const Env environment = each.lock()) {
      environment->variables.clear();
      environment->overridden.clear();
      environment->annotation_names.clear();
      environment->unknown_star = nullptr;
      environment->dict_object_ = {};
    }
  }
}

Value Evaluator::changing(Value value) {
  if (value.is<Object>()) effects_->note_change(value);
  return changing_quietly(std::move(value));
}

Value Evaluator::changing_quietly(Value value) {
  if (!value.is<List>() && !value.is<Dict>() && !value.is<Iterator>() && attributes_of(value) == nullptr) return value;
  if (changed_.size() == changed_.capacity()) {
    std::erase_if(changed_, [](const auto& each) { return each.expired(); });
    std::ranges::sort(changed_, std::owner_less<>());
    const auto same = [](const auto& a, const auto& b) { return !a.owner_before(b); };
    changed_.erase(std::unique(changed_.begin(), changed_.end(), same), changed_.end());
    changed_.reserve(2 * changed_.size() + 64);
  }
  changed_.push_back(value.share<Object>());
  return value;
}

Env Evaluator::new_environment(std::shared_ptr<const ast::Tree> tree, const ast::Names* names, Env parent) {
  if (environments_.size() == environments_.capacity()) {
    std::erase_if(environments_, [](const auto& each) { return each.expired(); });
    environments_.reserve(2 * environments_.size() + 64);
  }
  Env environment = std::make_shared<Environment>(*this, std::move(tree), names, std::move(parent));
  environments_.push_back(environment);
  return environment;
}

void Evaluator::add_module(const Env& module) {
  modules_[module->module_name] = module;
  for (const auto& [target, expression] : overrides_) {
    const std::size_t name = target.rfind('.') + 1;
    const std::string prefix = target.substr(0, name);
    if ((prefix.empty() && module == root_) || prefix == module->module_name + ".")
      module->overrides[Name(target.substr(name))] = expression;
  }
  module->variables[Name("__name__")] =
      make<String>(module->module_name == "__main__" ? "__main__.py" : module->module_name);
}

void Evaluator::run_module(const Env& module) {
  module->state = Environment::State::Run;
  const std::shared_ptr<Poison> earlier_imports = module != root_ ? unseen_imports : nullptr;
  if (earlier_imports) {
    // It may have run already, and been changed since.
    module->state = Environment::State::InDoubt;
    effects_->assume(*earlier_imports, [&] {
      effects_->escape(effects_->import(module->module_name));
      return Aliases();
    });
    return;
  }
  try {
    execute(module, module->tree->body);
  } catch (const Raised&) {
    // Python forgets the module, and another import runs it again.
    if (module != root_ && !guards.doubt) modules_.erase(module->module_name);
    if (guards.doubt) module->state = Environment::State::InDoubt;
    throw;
  }
  if (guards.doubt) module->state = Environment::State::InDoubt;
}

std::vector<Env> Evaluator::modules() const {
  std::vector<Env> all;
  for (const auto& entry : modules_) all.push_back(entry.second);
  return all;
}

bool Evaluator::is_supplied_package(const std::string& dotted) const {
  const auto next = options_.modules.lower_bound(dotted + ".");
  return next != options_.modules.end() && next->first.starts_with(dotted + ".");
}

bool Evaluator::is_supplied(const std::string& dotted) const {
  return options_.modules.contains(dotted) || is_supplied_package(dotted);
}

std::string Evaluator::locate(const std::string& dotted) const {
  // getattr() can spell any name, and a null character would cut the ".py" off the path.
  if (dotted.find('\0') != std::string::npos) return {};
  std::string relative = dotted;
  std::ranges::replace(relative, '.', '/');
  for (const std::string& suffix : {std::string("/__init__.py"), std::string(".py"), std::string("/")}) {
    for (const std::string& directory : search_path_) {
      const fs::path path = (fs::path(directory) / (relative + suffix)).lexically_normal();
      std::error_code unreadable;
      if (suffix == "/" ? fs::is_directory(path, unreadable) : is_file(path)) return path;
    }
  }
  return {};
}

Env Evaluator::load(const std::string& dotted) {
  if (!has_file(dotted)) return nullptr;
  if (const auto found = modules_.find(dotted); found != modules_.end()) return found->second;
  const auto supplied = options_.modules.find(dotted);
  const bool has_text = supplied != options_.modules.end();
  std::string path = has_text ? "<" + dotted + ">" : locate(dotted);
  if (path.empty() && is_supplied_package(dotted)) path = "<" + dotted + ">/";
  // A mere folder gives way to an installed package.
  if (path.ends_with('/') && !is_supplied(dotted) && is_well_known(dotted)) return nullptr;
  const bool is_package = path.ends_with('/') || path.ends_with("/__init__.py") || is_supplied_package(dotted);
  paths_read_.insert(path);
  const auto tree = parse_once(has_text              ? SourceFile::decode(path, supplied->second)
                               : path.ends_with('/') ? SourceFile::decode(path, "")
                                                     : SourceFile::read(path));
  Env module = new_environment(tree, &tree->names, nullptr);
  module->module_name = dotted;
  const std::size_t dot = dotted.rfind('.');
  module->package = is_package ? dotted : dotted.substr(0, dot == std::string::npos ? 0 : dot);
  add_module(module);
  return module;
}

std::vector<std::string> Evaluator::paths() {
  const std::lock_guard lock(mutex);
  std::set<std::string> all = paths_read_;
  all.insert(root_->tree->file->path());
  return {all.begin(), all.end()};
}

Allowance Evaluator::allowance(Span statement) const {
  // Costly statements must not starve the definitions that follow them, which take fewer steps than they have bytes.
  const std::int64_t left = limits::kEvaluatorSteps - steps_spent;
  const std::int64_t least = left > -limits::kEvaluatorSteps / 4 ? limits::kEvaluatorSteps / 1000
                                                                 : 2 * std::int64_t{statement.end - statement.begin};
  return {std::min(std::max(left, least), limits::kEvaluatorSteps / 4), std::max(left, 4 * least)};
}

Value Evaluator::evaluate_in(Environment& module, const std::shared_ptr<const ast::Tree>& expression, bool is_function,
                             const values::Bindings& bound) {
  const Env scope = new_environment(expression, &expression->names, module.shared_from_this());
  scope->variables[Name("np")] = builtin("numpy");
  for (const auto& [name, value] : bound) scope->variables[name] = value;
  // Unlike a module's statements, this was asked for. Unless it names a kernel, it may be a launch's large array.
  const Budget budget(is_function
                          ? Allowance{limits::kEvaluatorSteps * 2 / 5}
                          : Allowance{.steps = limits::kEvaluatorSteps, .elements = 9 * limits::kEvaluatorSteps});
  // An override may be read inside a `try`, which has no bearing on it.
  const Guards outer = std::exchange(guards, {});
  Value value;
  try {
    value = eval::evaluate(scope, *expression->body.front());
    // Each read of an override must give the same.
    if (value.is<Iterator>()) value = value.as<Iterator>()->remaining();
  } catch (const Unknown& unknown) {
    value = std::shared_ptr<Object>(unknown.poison);
  }
  guards = outer;
  return value;
}

Value Evaluator::evaluate(const std::string& origin, std::string_view text, Environment* scope,
                          const values::Bindings& bound) {
  return evaluate_text(origin, text, scope != nullptr ? *scope : *root_, nullptr, bound);
}

Value Evaluator::evaluate_function(const std::string& origin, std::string_view text,
                                   std::vector<Diagnostic>& warnings) {
  return evaluate_text(origin, text, *root_, &warnings);
}

Value Evaluator::evaluate_text(const std::string& origin, std::string_view text, Environment& scope,
                               std::vector<Diagnostic>* warnings, const values::Bindings& bound) {
  return on_large_stack([&] {
    const std::lock_guard lock(mutex);
    const auto tree = syntax::parse_expression(origin, text);
    Value value = evaluate_in(scope, tree, warnings != nullptr, bound);
    if (const auto hidden = wrapped.find(value.share<Object>()); warnings != nullptr && hidden != wrapped.end()) {
      const auto& [function, wrapper, reason] = hidden->second;
      Diagnostic warning(Code::UnknownValue, {}, "'{}' is taken without its wrapper, which {}", function->name(),
                         reason);
      warning.severity = Severity::Warning;
      warning.place = wrapper;
      warnings->push_back(std::move(warning));
      value = std::shared_ptr<Object>(function);
    }
    if (const auto poison = value.poison()) poison->explain(tree->body.front()->span, text).raise();
    return for_kernels(value);
  });
}

}  // namespace kukri::eval
