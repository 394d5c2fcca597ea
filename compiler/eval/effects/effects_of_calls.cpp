// What calls and imports might do and give, where they are not run.
#include <algorithm>

#include "compiler/eval/effects/effects.hpp"
#include "compiler/eval/effects/skipping.hpp"
#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/interpreter/decorated.hpp"
#include "compiler/eval/interpreter/sources.hpp"
#include "compiler/eval/model.hpp"
#include "compiler/eval/numpy/float_errors.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/iterators.hpp"

namespace kukri::eval {
namespace {

constexpr char kEntering = 0;
constexpr char kInstance = 0;

/// What the call may give to the parameter, which is the function's `position`th.
Aliases given_to(const ast::Parameter& parameter, std::size_t position, const PossibleArguments& arguments) {
  using enum ast::Parameter::Kind;
  Aliases given = position < arguments.positional.size() && parameter.kind <= Ordinary
                      ? arguments.positional[position]
                      : arguments.spread.value_or(Aliases());
  for (std::size_t i = position; parameter.kind == Star && i < arguments.positional.size(); ++i)
    given.add(arguments.positional[i]);
  for (const auto& [name, value] : arguments.keywords) {
    if (name == parameter.name || parameter.kind == DoubleStar) given.add(value);
  }
  return given;
}

/// Keywords through which NumPy and SciPy write, or give back an input where they would copy it.
bool may_write(Name keyword) {
  return keyword == "out" || keyword == "copy" || keyword == "to" || keyword == "file" ||
         keyword.str().starts_with("overwrite");
}

Aliases callables_in(const Aliases& aliases) {
  Aliases found;
  for (const Value& value : values_in(aliases)) {
    if (value.is<Function>() || value.is<Native>()) found.add(aliases_of(value));
  }
  return found;
}

}  // namespace

PossibleArguments PossibleArguments::of(const CallArguments& arguments) {
  PossibleArguments possible;
  for (const Value& value : arguments.positional) {
    if (value.is<String>()) possible.texts[possible.positional.size()] = value.as<String>()->text;
    possible.positional.push_back(aliases_of(value));
  }
  for (const auto& [name, value] : arguments.keywords) {
    if (value.is<String>()) possible.keyword_texts[name.str()] = value.as<String>()->text;
    possible.keywords.emplace_back(name, aliases_of(value));
  }
  return possible;
}

Aliases PossibleArguments::all() const {
  Aliases together = spread.value_or(Aliases());
  for (const Aliases& each : positional) together.add(each);
  for (const auto& keyword : keywords) together.add(keyword.second);
  return together;
}

Aliases PossibleArguments::at(std::size_t position) const {
  return position < positional.size() ? positional[position] : spread.value_or(Aliases());
}

Env Effects::scope_for(const Env& parent, const std::shared_ptr<const ast::Tree>& tree, const ast::Node& node,
                       const ast::Names* names) {
  Env& scope = scopes_[{parent.get(), &node}];
  if (!scope) {
    scope = evaluator_.new_environment(tree, names, parent);
    scope->is_imagined = true;
    scope->is_class_body = node.kind == ast::Kind::ClassDef;
    scope->self = scope->is_class_body || names == nullptr ? Name() : first_parameter(node.as<ast::Function>());
  }
  return scope;
}

Value Effects::function_for(const Env& env, const ast::Function& definition) {
  Value& stand_in = stand_ins_[{closure_scope(env).get(), &definition}];
  if (stand_in.is<None>()) stand_in = function_without_defaults(env, definition);
  return stand_in;
}

Aliases Effects::generator_for(const Env& scope, const ast::Comprehension& node) {
  Value& stand_in = stand_ins_[{scope.get(), &node}];
  if (stand_in.is<None>()) stand_in = make<Iterator>(nullptr, Values(), make<Clauses>(scope, node));
  return aliases_of(evaluator_.changing_quietly(stand_in));
}

Aliases Effects::method_for(const Value& function, const Value& self) {
  if (!function.is<Object>()) return aliases_of(function);
  if (function.is<Poison>()) return loosened(aliases_of(function) | aliases_of(self));
  Value& stand_in = stand_ins_[{function.as<Object>(), self.as<Object>()}];
  if (stand_in.is<None>()) stand_in = bound_method(function, self);
  return aliases_of(stand_in);
}

Aliases Effects::call(const Env& env, const Aliases& callee, const PossibleArguments& arguments) {
  if (callee.is_loose) {
    escape(callee);
    note_possible_import_error();
    return call_unknown(arguments);
  }
  Aliases result;
  for (const Value& value : candidates(callee)) result.add(call_object(env, value, arguments));
  return result;
}

Aliases Effects::call_unknown(const PossibleArguments& arguments) {
  escape(arguments.all());
  return anything();
}

Aliases Effects::call_object(const Env& env, const Value& callee, const PossibleArguments& arguments) {
  if (callee.is<Builtin>()) return call_library(env, callee.as<Builtin>()->path.str(), arguments);
  // Compiled code can write only its arguments.
  if (callee.is<Function>())
    return callee.as<Function>()->role == Role::Plain ? enter(callee, arguments) : call_unknown(arguments);
  if (callee.is<Descriptor>()) return call(env, aliases_of(callee.as<Descriptor>()->function), arguments);
  if (is_class(callee)) return instantiate(callee, arguments);
  if (is_instance(callee)) return call(env, attribute_of_class(callee, Name("__call__")), arguments);
  const Native* const native = callee.as<Native>();
  if (native != nullptr && native->held.empty())
    return call_listed(env, {Manner::Decorates}, {}, arguments) | anything();
  if (native != nullptr && native->forwards) {
    PossibleArguments longer = arguments;
    longer.texts.clear();
    longer.positional.clear();
    for (const Value& value : std::span(native->held).subspan(1)) longer.positional.push_back(aliases_of(value));
    std::ranges::copy(arguments.positional, std::back_inserter(longer.positional));
    return call(env, aliases_of(native->held.front()), longer);
  }
  if (callee.is<NamedTupleClass>() || callee.is<EnumClass>()) {
    // `_missing_` may run.
    if (callee.is<EnumClass>()) escape(hidden_members(callee));
    return loosened(aliases_of(callee) | arguments.all());
  }
  escape(aliases_of(callee));
  return call_unknown(arguments);
}

void Effects::follow(const Environment* scope, const std::function<void()>& walk) {
  // A long chain of calls must not take the stack.
  constexpr int kMostNested = 32;
  if (escaped_.is_visiting() || escaped_.contains(scope)) {
    escaped_.add(scope, walk);
    note_possible_import_error();
  } else if (first_visit(&kEntering, scope)) {
    ++depth_;
    depth_ > kMostNested ? postponed_.push_back(walk) : walk();
    --depth_;
  }
}

Aliases Effects::enter(const Value& callee, const PossibleArguments& arguments) {
  const Function& function = *callee.as<Function>();
  const Env closure = closure_of(function);
  if (!closure) {
    lose_modules();
    return call_unknown(arguments);
  }
  const ast::Function& definition = *function.definition;
  const Env scope = scope_for(closure, function.tree, definition, &definition.names);
  for (std::size_t i = 0; i < definition.parameters.size(); ++i) {
    const Aliases usual = function.defaults[i] ? aliases_of(*function.defaults[i]) : Aliases();
    const ast::Parameter& parameter = definition.parameters[i];
    const Aliases given = given_to(parameter, i, arguments);
    const bool collects =
        parameter.kind == ast::Parameter::Kind::Star || parameter.kind == ast::Parameter::Kind::DoubleStar;
    bind(*scope, parameter.name, collects ? loosened(given) : given | usual);
  }
  const Name returned("return");
  if (!scope->variables.contains(returned)) scope->put(returned, unknown({}));
  const auto walk = [this, scope, returned, &definition] {
    Skipper skipper(*this, scope);
    skipper.run(definition.body);
    bind(*scope, returned, skipper.returned);
  };
  follow(scope.get(), walk);
  Aliases result = read(*scope, returned);
  if (const Value memory = memory_of(function); memory.is<Dict>()) {
    spoil(memory);
    for (const auto& entry : memory.as<Dict>()->entries) result.add(aliases_of(entry.second));
  }
  // The body of a generator may run at any later time, and a function with other code may be any function.
  if (!definition.names.yields && definition.kind != ast::Kind::AsyncFunctionDef && !callee.poison()) return result;
  escape(aliases_of(callee) | result);
  return call_unknown(arguments);
}

Aliases Effects::instantiate(const Value& type, const PossibleArguments& arguments) {
  Value& stand_in = stand_ins_[{&kInstance, type.as<Object>()}];
  if (stand_in.is<None>()) stand_in = evaluator_.changing_quietly(blank_instance(type));
  const Value self = stand_in;
  spoil(self);
  if (!first_visit(&kInstance, type.as<Object>()) && arguments.all().values.empty()) return aliases_of(self);
  bool has_initializer = false;
  for (const Env& body : bodies_of(type)) {
    for (const char* const hook : {"__new__", "__init__", "__post_init__"}) {
      if (!body->variables.contains(Name(hook))) continue;
      PossibleArguments longer = arguments;
      longer.texts.clear();
      longer.positional.insert(longer.positional.begin(),
                               aliases_of(hook == std::string_view("__new__") ? type : self));
      escape(call(nullptr, aliases_of(body->variables.at(Name(hook))), longer));
    }
    has_initializer = has_initializer || body->variables.contains(Name("__init__"));
    if (body->variables.contains(Name("__del__"))) escape(aliases_of(self));
  }
  for (const Value& factory : factories_of(type)) escape(call(nullptr, aliases_of(factory), {}));
  if (!has_initializer || has_fields(type) || has_unknown_base(type) || type.poison()) escape(arguments.all());
  return aliases_of(self);
}

Aliases Effects::call_method(const Env& env, const Aliases& object, Name name, const PossibleArguments& arguments) {
  Aliases data = object.has_data ? plain_data() : Aliases();
  Aliases result;
  for (const Value& value : candidates(object)) {
    const bool has_own_methods = value.is<Builtin>() || value.is<Namespace>() || value.is<Function>() ||
                                 value.is<NamedTuple>() || !hidden_members(value).values.empty();
    const bool is_data = value.is<Sequence>() || value.is<Dict>() || value.is<Set>() || value.is<DictView>() ||
                         value.is<Array>() || value.is<Record>() || value.is<Variables>() || value.is<EnumMember>();
    if (is_data && !has_own_methods) {
      data.add(aliases_of(value));
    } else {
      result.add(call(env, attribute(aliases_of(value), name), arguments));
    }
  }
  if (data.is_scalar() && !object.is_scalar()) return result;
  if (object.is_loose) data.add(object);
  const Conduct conduct = conduct_of_method(name.str());
  if (conduct.manner != Manner::Unknown) return result | call_listed(env, conduct, data, arguments);
  change(data);
  // `sort` calls its key with the items, and `pop` gives one.
  const Aliases held = items(data);
  if (!arguments.keywords.empty() && name == "sort") escape(held);
  return result | held | (is_special(name) ? loosened(data) : Aliases()) | call_unknown(arguments);
}

Aliases Effects::call_listed(const Env& env, Conduct conduct, const Aliases& self, const PossibleArguments& arguments) {
  const Aliases inputs = self | arguments.all();
  if (conduct.manner == Manner::Decorates) return loosened(inputs);
  Aliases results = operate(inputs);
  for (std::size_t i = conduct.inputs; i < arguments.positional.size(); ++i) escape(arguments.positional[i]);
  if (arguments.spread && conduct.inputs != SIZE_MAX) escape(*arguments.spread);
  for (const auto& [name, value] : arguments.keywords) {
    if (may_write(name)) escape(name == "out" || name == "to" || name == "file" ? value : inputs);
    PossibleArguments each;
    each.spread = loosened(inputs);
    if (name == "key" || name == "default") operate(call(env, name == "key" ? value : callables_in(value), each));
  }
  switch (conduct.manner) {
    case Manner::Counts: return {};
    case Manner::Computes: return results.values.empty() ? plain_data() : loosened(results);
    case Manner::Observes:
      // Such as a function that draws each frame, or a handler of events.
      escape(callables_in(inputs));
      return {};
    case Manner::Copies: return loosened(combine(inputs));
    case Manner::Picks: {
      const bool has_several = arguments.positional.size() > 1 || arguments.spread;
      results.add(has_several ? arguments.all() : Aliases());
      for (const auto& [name, value] : arguments.keywords) results.add(name != "key" ? value : Aliases());
      return loosened(results | items(inputs));
    }
    default: return loosened(results | inputs);
  }
}

Aliases Effects::call_library(const Env& env, const std::string& path, const PossibleArguments& arguments) {
  if (!is_always_installed(path)) note_possible_import_error();
  if (const std::optional<Aliases> result = call_reflective(env, path, arguments)) return *result;
  if (path.starts_with("sys.path") || path == "site.addsitedir") evaluator_.has_other_search_path = true;
  if (path == "map" || path == "filter") {
    PossibleArguments each;
    each.spread = arguments.spread.value_or(Aliases());
    for (std::size_t i = 1; i < arguments.positional.size(); ++i) each.spread->add(items(arguments.positional[i]));
    // They call it later.
    escape(arguments.at(0));
    return loosened(call(env, arguments.at(0), each) | *each.spread);
  }
  Aliases own_result = from_library(path + "()");
  if (controls_errors(path)) {
    if (!may_make_errors_raise(path, arguments)) return own_result;
    make_errors_strict();
  }
  const Conduct conduct = path == "iter" && arguments.positional.size() > 1 ? Conduct() : conduct_of(path);
  if (conduct.manner == Manner::Unknown) {
    escape(arguments.all());
    return own_result;
  }
  Aliases result = call_listed(env, conduct, {}, arguments);
  const bool gives_own = conduct.manner == Manner::Observes || conduct.manner == Manner::Decorates ||
                         path.starts_with("tqdm") || path == "type" || path == "numpy.dtype";
  if (!gives_own) return result;
  return result.values.empty() ? own_result : result | own_result;
}

std::optional<Aliases> Effects::call_reflective(const Env& env, const std::string& path,
                                                const PossibleArguments& arguments) {
  const auto text = arguments.texts.find(path == "importlib.import_module" || path == "__import__" ? 0 : 1);
  const bool is_named = text != arguments.texts.end() && !text->second.starts_with('.');
  const bool is_bare = arguments.positional.empty() && !arguments.spread;
  const bool wants_variables = path == "globals" || path == "locals" || (path == "vars" && is_bare);
  const bool runs_text = path == "exec" || path == "eval" || path == kLeftOutCell;
  if (path == "importlib.import_module" && is_named) return import(text->second);
  if (path == "__import__" && is_named && text->second.find('.') == std::string::npos) return import(text->second);
  if (path == "sys._getframe" || path == "inspect.currentframe") return every_module();
  if (reaches_modules(path) || (!env && (wants_variables || runs_text || path == "super"))) {
    lose_modules();
    return call_unknown(arguments) | every_module();
  }
  if (wants_variables) return aliases_of(path == "globals" ? env->module().as_dict() : env->as_dict());
  if (runs_text) return execute_text(env, path != "eval", path == kLeftOutCell ? PossibleArguments() : arguments);
  if (path == "super") {
    Environment* method = env.get();
    while (!method->self && method->parent) method = method->parent.get();
    return is_bare ? read(*method, method->self) : arguments.at(1);
  }
  if (path == "cuda.jit_module") {
    change(is_bare && env ? aliases_of(env->module().as_dict()) | arguments.all() : arguments.all());
    return plain_data();
  }
  if (path != "getattr" && path != "hasattr" && path != "setattr" && path != "delattr") return std::nullopt;
  const Aliases object = arguments.at(0);
  if (path == "setattr" || path == "delattr") {
    is_named ? store_attribute(object, Name(text->second), arguments.at(2)) : escape(arguments.all());
    if (!is_named) change(object);
    return plain_data();
  }
  if (is_named) {
    const Aliases found = attribute(object, Name(text->second));
    return path == "hasattr" ? Aliases() : found | arguments.at(2);
  }
  Aliases result = loosened(object) | anything();
  for (const Value& value : candidates(object)) {
    if (value.is_builtin("sys") || value.is_builtin("builtins")) result.add(every_module());
    if (!is_instance(value) && !is_class(value)) continue;
    for (const Env& body : bodies_of(value)) {
      for (const Name name : std::vector(body->order)) result.add(attribute_of_class(value, name));
    }
  }
  return path == "hasattr" ? Aliases() : result | arguments.at(2);
}

Aliases Effects::execute_text(const Env& env, bool is_statement, const PossibleArguments& arguments) {
  note_possible_import_error();
  escape(arguments.all());
  const auto text = arguments.texts.find(0);
  const auto may_say = [&](std::string_view word) {
    return text == arguments.texts.end() || text->second.find(word) != std::string::npos;
  };
  if (may_say("import") && (is_statement || text != arguments.texts.end())) lose_imports();
  if (may_say("seterr") || may_say("errstate") || may_say("warnings")) make_errors_strict();
  const bool may_leave_code = may_say("def") || may_say("lambda") || may_say("for");
  const Aliases left_behind = may_leave_code && is_statement ? every_module() : anything();
  // Given a dict of its own, it has no other globals.
  const Values given = candidates(arguments.at(1));
  const bool is_dict = !given.empty() && !arguments.at(1).has_data && std::ranges::all_of(given, &Value::is<Dict>);
  for (Env scope = is_dict ? nullptr : env; scope; scope = scope->parent) lose_variables(*scope, left_behind);
  return may_leave_code && !is_dict ? every_module() : anything();
}

Aliases Effects::import(const std::string& dotted) {
  const std::size_t dot = dotted.rfind('.');
  const Aliases parent = dot != std::string::npos ? import(dotted.substr(0, dot)) : Aliases();
  if (const std::optional<Value> known = library_module(dotted)) {
    if (!import_is_certain(dotted)) note_possible_import_error();
    return aliases_of(*known);
  }
  Env module;
  try {
    module = evaluator_.load(dotted);
  } catch (const Error&) {
    lose_imports();
  }
  if (!module) {
    if (!certainly_exists(dotted)) note_possible_import_error();
    // It may be a plug-in of the user's, from a folder that the evaluator does not search.
    if (evaluator_.has_other_search_path && !is_well_known(dotted)) lose_imports();
    return from_library(dotted);
  }
  if (module->state == Environment::State::Run) return aliases_of(module->as_module());
  module->state = Environment::State::InDoubt;
  follow(module.get(), [this, module] { Skipper(*this, module).run(module->tree->body); });
  for (const Value& package : candidates(parent)) {
    if (!is_file_module(package)) continue;
    bind(environment_of(package), Name(dotted.substr(dot + 1)), aliases_of(module->as_module()));
  }
  return aliases_of(module->as_module());
}

}  // namespace kukri::eval
