// `try` and `with`. While a handler waits, anything unknown may raise, and so puts what follows in doubt.
#include <algorithm>

#include "compiler/eval/effects/skipping.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/exceptions.hpp"
#include "compiler/eval/python/operators.hpp"

namespace kukri::eval {

using ast::Kind;
using ast::Node;

namespace {

enum class Catches : std::uint8_t { Nothing, ImportErrors, Anything };

/// Counts as a waiting handler while it lives.
class Guard {
 public:
  Guard(Guards& guards, Catches catches) : guards_(guards), catches_(catches) { count(1); }
  ~Guard() {
    count(-1);
    if (!guards_.any()) guards_.doubt = nullptr;
  }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

 private:
  void count(int change) {
    if (catches_ == Catches::Anything) guards_.of_anything += change;
    if (catches_ == Catches::ImportErrors) guards_.of_imports += change;
  }

  Guards& guards_;
  Catches catches_;
};

/// How a guarded block ended.
struct Ending {
  Outcome outcome;
  std::optional<Raised> raised;
  std::shared_ptr<Poison> doubt;  ///< Set if it may also have raised at an earlier place.
};

Ending run_guarded(const Env& env, Catches catches, const std::function<Outcome()>& block) {
  Ending ending;
  const Guard guard(env->evaluator.guards, catches);
  try {
    ending.outcome = block();
  } catch (const Raised& raised) {
    ending.raised = raised;
  }
  ending.doubt = env->evaluator.guards.doubt;
  return ending;
}

/// The statements of a block and of the blocks in it, but not those of functions and classes.
void collect(const ast::Nodes& block, ast::Nodes& all) {
  for (const Node* statement : block) {
    all.push_back(statement);
    std::vector<const ast::Nodes*> inner;
    if (const auto* branch = dynamic_cast<const ast::If*>(statement)) inner = {&branch->body, &branch->orelse};
    if (const auto* loop = dynamic_cast<const ast::Loop*>(statement)) inner = {&loop->body, &loop->orelse};
    if (const auto* with = dynamic_cast<const ast::With*>(statement)) inner = {&with->body};
    if (const auto* attempt = dynamic_cast<const ast::Try*>(statement)) {
      inner = {&attempt->body, &attempt->orelse, &attempt->finally};
      for (const ast::Try::Handler& handler : attempt->handlers) inner.push_back(&handler.body);
    }
    if (const auto* match = dynamic_cast<const ast::Match*>(statement)) {
      for (const ast::Match::Case& each : match->cases) inner.push_back(&each.body);
    }
    for (const ast::Nodes* each : inner) collect(*each, all);
  }
}

bool any_statement(const ast::Nodes& block, bool (*holds)(const Node*)) {
  ast::Nodes all;
  collect(block, all);
  return std::ranges::any_of(all, holds);
}

bool is_jump(const Node* statement) {
  return statement->kind == Kind::Return || statement->kind == Kind::Break || statement->kind == Kind::Continue;
}

bool may_return_true(const Node* statement) {
  const Node* const value = statement->kind == Kind::Return ? statement->as<ast::Wrapper>().value : nullptr;
  return value != nullptr && value->span.text() != "None" && value->span.text() != "False";
}

/// What a name or a library's attribute means, where finding out runs nothing. Otherwise None.
Value meaning_of(const Env& env, const Node& node) {
  if (node.kind == Kind::Name) {
    const Name name = node.as<ast::Identifier>().name;
    return env->peek(name).value_or(host_builtin(name).value_or(Value()));
  }
  const Value object = node.kind == Kind::Attribute ? meaning_of(env, *node.as<ast::Attribute>().value) : Value();
  return object.is<Builtin>() ? library_member(*object.as<Builtin>(), node.as<ast::Attribute>().name) : Value();
}

/// Whether the handler ends by raising or by leaving the program.
bool never_recovers(const Env& env, const ast::Try::Handler& handler) {
  const Node& last = *handler.body.back();
  const Node* const value = last.kind == Kind::Expr ? last.as<ast::Wrapper>().value : nullptr;
  const bool exits = value != nullptr && value->kind == Kind::Call &&
                     meaning_of(env, *value->as<ast::Call>().callee).is_builtin("sys.exit");
  return (exits || last.kind == Kind::Raise) && !any_statement(handler.body, is_jump);
}

Catches what_is_caught(const Env& env, const ast::Try& node) {
  const auto is_import_error = [&](const Node* type) {
    const Value value = meaning_of(env, *type);
    return value.is_builtin("ImportError") || value.is_builtin("ModuleNotFoundError");
  };
  Catches catches = Catches::Nothing;
  for (const ast::Try::Handler& handler : node.handlers) {
    if (!env->evaluator.guards.any() && never_recovers(env, handler)) continue;
    const bool is_for_imports =
        handler.type != nullptr && std::ranges::all_of(items_of(*handler.type), is_import_error);
    catches = std::max(catches, is_for_imports ? Catches::ImportErrors : Catches::Anything);
  }
  return catches;
}

Outcome run_handler(const Env& env, const ast::Try::Handler& handler, const Raised& raised) {
  if (handler.name) bind_name(env, handler.name, raised.exception);
  env->evaluator.handling.push_back(raised.exception);
  const Ending ending = run_guarded(env, Catches::Nothing, [&] { return execute(env, handler.body); });
  env->evaluator.handling.pop_back();
  if (handler.name) {
    const Poison cause(raised.poison->origin, "the name of an exception is unbound after its handler");
    bind_name(env, handler.name,
              env->evaluator.effects().analyse(cause, [&] { return read_aliases(*env, handler.name); }));
  }
  if (ending.raised) throw Raised(*ending.raised);
  return ending.outcome;
}

Outcome run_with_handlers(const Env& env, const ast::Try& node) {
  Effects& effects = env->evaluator.effects();
  const Ending ending = run_guarded(env, what_is_caught(env, node), [&] { return execute(env, node.body); });
  const auto skip_the_rest = [&](const Poison& cause) {
    return skip(env, cause, ending.outcome, [&](Skipper& skipper) {
      if (ending.raised) effects.escape(aliases_of(ending.raised->exception));
      // A manager may have swallowed the exception.
      if (ending.raised && ending.doubt) skipper.run(node.body);
      if (ending.raised || ending.doubt) skipper.run_handlers(node);
      skipper.run(node.orelse);
    });
  };
  if (ending.doubt) return skip_the_rest(*ending.doubt);
  if (ending.outcome.kind == Outcome::Kind::InDoubt) return skip_the_rest(*ending.outcome.value.poison());
  if (!ending.raised) return ending.outcome.kind == Outcome::Kind::Next ? execute(env, node.orelse) : ending.outcome;
  for (const ast::Try::Handler& handler : node.handlers) {
    if (handler.type == nullptr) return run_handler(env, handler, *ending.raised);
    const Value types = evaluate(env, *handler.type);
    const Value matches = attempt(
        env->evaluator, handler.type->span, [&] { return catches(types, ending.raised->exception); },
        [](Effects&) { return Aliases(); });
    if (matches.is<Poison>()) return skip_the_rest(*matches.poison());
    if (*matches.as<bool>()) return run_handler(env, handler, *ending.raised);
  }
  throw Raised(*ending.raised);
}

/// A manager of the user's, whose `__exit__` is a plain function.
const Function* exit_method_of(const Value& manager) {
  if (!is_instance(manager) || manager.poison() || !class_declares(manager, Name("__enter__"))) return nullptr;
  return class_declares(manager, Name("__exit__")).value_or(Value()).as<Function>();
}

Outcome run_items(const Env& env, const ast::With& node, std::size_t index);

/// One item of a `with` statement.
class Context {
 public:
  Context(const Env& env, const ast::With& node, std::size_t index)
      : env_(env),
        node_(node),
        index_(index),
        span_(node.items[index].manager->span),
        manager_(evaluate(env, *node.items[index].manager)),
        path_(aliases_of(manager_).sole_path()),
        is_own_(exit_method_of(manager_) != nullptr) {}

  Outcome run() {
    const bool may_swallow = is_own_ ? any_statement(exit_method_of(manager_)->definition->body, may_return_true)
                                     : !lets_exceptions_through(path_);
    const Value entered = is_own_ ? call_own("__enter__", {}) : pass_over();
    const Ending ending = run_guarded(env_, may_swallow ? Catches::Anything : Catches::Nothing, [&] {
      if (const Node* const target = node_.items[index_].target) assign(env_, *target, entered);
      return run_items(env_, node_, index_ + 1);
    });
    if (ending.doubt) return leave_in_doubt(ending);
    if (!ending.raised) {
      is_own_ ? call_own("__exit__", Values(3)) : pass_over();
      return ending.outcome;
    }
    const Value swallows = leave_with(ending.raised->exception);
    // If that is unknown, the file is refused unless a handler waits, for which this is in doubt.
    if (!swallows.is<bool>() || !*swallows.as<bool>()) throw Raised(*ending.raised);
    return {};
  }

 private:
  Value call_own(std::string_view method, Values arguments) {
    const Value callee = read_attribute(env_, span_, manager_, Name(method));
    return call_or_assume(env_, span_, callee, {std::move(arguments), {}});
  }

  /// Stands for entering or leaving a manager that is not run.
  Value pass_over() {
    if (manager_.is<Suppressor>()) return {};
    Effects& effects = env_->evaluator.effects();
    const auto manage = [&] { return effects.manage(aliases_of(manager_)); };
    const Poison cause = manager_.poison()
                             ? *manager_.poison()
                             : Poison(Place(span_), "the evaluator does not enter " + manager_.describe());
    return never_raises(path_) ? effects.analyse(cause, manage) : effects.assume(cause, manage);
  }

  Outcome leave_in_doubt(const Ending& ending) {
    return skip(env_, *ending.doubt, ending.outcome, [&](Skipper& skipper) {
      Effects& effects = env_->evaluator.effects();
      if (ending.raised) effects.escape(aliases_of(ending.raised->exception));
      if (ending.raised) skipper.run(node_);
      effects.manage(aliases_of(manager_));
    });
  }

  Value leave_with(const Value& exception) {
    const auto unknown = [&](Effects& effects) {
      effects.escape(aliases_of(exception));
      effects.manage(aliases_of(manager_));
      effects.note_possible_import_error();
      return Aliases();
    };
    const auto known = [&]() -> Value {
      if (manager_.is<Suppressor>()) return catches(manager_.as<Suppressor>()->types, exception);
      if (!is_own_ || !exception.is<ExceptionValue>()) give_up("the evaluator cannot tell what this manager does");
      const Value traceback = from_outside("?", Poison(Place(span_), "the evaluator has no tracebacks"), false);
      return truth(call_own("__exit__", {exception.as<ExceptionValue>()->type, exception, traceback}));
    };
    return attempt(env_->evaluator, span_, known, unknown);
  }

  Env env_;
  const ast::With& node_;
  std::size_t index_;
  Span span_;
  Value manager_;
  std::string path_;
  bool is_own_;
};

Outcome run_items(const Env& env, const ast::With& node, std::size_t index) {
  return index < node.items.size() ? Context(env, node, index).run() : execute(env, node.body);
}

}  // namespace

void Guards::note_failure(const Poison& cause, bool may_be_import_error) {
  if (doubt || (of_anything == 0 && (of_imports == 0 || !may_be_import_error))) return;
  doubt = std::make_shared<Poison>(cause.origin, "the evaluator cannot tell whether this raises: " + cause.reason);
}

Outcome run_with(const Env& env, const ast::With& node) { return run_items(env, node, 0); }

Outcome run_try(const Env& env, const ast::Try& node) {
  if (node.finally.empty()) return run_with_handlers(env, node);
  // A jump out of `finally` swallows the exception.
  const Catches catches = any_statement(node.finally, is_jump) ? Catches::Anything : Catches::Nothing;
  const Ending ending = run_guarded(
      env, catches, [&] { return node.handlers.empty() ? execute(env, node.body) : run_with_handlers(env, node); });
  Outcome last = execute(env, node.finally);
  if (last.kind == Outcome::Kind::InDoubt) {
    return skip(env, *last.value.poison(), ending.outcome, [&](Skipper& skipper) {
      skipper.returned.add(aliases_of(last.value));
      skipper.may_return = skipper.may_return || last.may_return;
      skipper.may_leave_loop = skipper.may_leave_loop || last.may_leave_loop;
      if (ending.raised) env->evaluator.effects().note_possible_import_error();
    });
  }
  if (last.kind != Outcome::Kind::Next) return last;
  if (ending.raised) throw Raised(*ending.raised);
  return ending.outcome;
}

}  // namespace kukri::eval
