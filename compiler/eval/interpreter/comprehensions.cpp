// Comprehensions and generator expressions.
#include "compiler/eval/effects/skipping.hpp"
#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/operators.hpp"

namespace kukri::eval {
namespace {

void open_clause(Clauses& clauses, const Value& iterable) {
  const Name name = Clauses::iterator_name(clauses.open.size());
  clauses.env->put(name, iterable);
  clauses.open.push_back(iterator_over(iterable));
  clauses.env->put(name, clauses.open.back());
}

bool passes(const Clauses& clauses, const ast::Comprehension::Clause& clause) {
  for (const ast::Node* condition : clause.conditions) {
    if (!truth(evaluate_condition(clauses.env, *condition))) return false;
  }
  return true;
}

/// Binds the targets for the next item, if there is one.
bool advance(Clauses& clauses) {
  while (!clauses.open.empty()) {
    if (const std::shared_ptr<Poison> doubt = clauses.env->evaluator.guards.doubt) throw Unknown(doubt);
    const ast::Comprehension::Clause& clause = clauses.node->clauses[clauses.open.size() - 1];
    const std::optional<Value> item = next_of(clauses.open.back());
    if (!item) {
      clauses.open.pop_back();
      continue;
    }
    assign(clauses.env, *clause.target, *item);
    if (!passes(clauses, clause)) continue;
    if (clauses.open.size() == clauses.node->clauses.size()) return true;
    open_clause(clauses, evaluate(clauses.env, *clauses.node->clauses[clauses.open.size()].iterable));
  }
  return false;
}

Value generator(const std::shared_ptr<Clauses>& clauses) {
  constexpr int kStepsOfGenerator = 16;  // It takes as much memory as that many items.
  charge(kStepsOfGenerator);
  const auto step = [clauses] {
    const std::lock_guard lock(clauses->env->evaluator.mutex);  // A kernel may be what reads it.
    return advance(*clauses) ? std::optional(evaluate(clauses->env, *clauses->node->element)) : std::nullopt;
  };
  return clauses->env->evaluator.changing_quietly(make<Iterator>(step, Values(), std::shared_ptr<Object>(clauses)));
}

}  // namespace

Value evaluate_comprehension(const Env& env, const ast::Comprehension& node) {
  const Value first = evaluate(env, *node.clauses.front().iterable);
  const auto clauses = std::make_shared<Clauses>(env->evaluator.new_environment(env->tree, nullptr, env), node);
  Values made;
  const auto run = [&]() -> Value {
    open_clause(*clauses, first);
    if (node.kind == ast::Kind::GeneratorExp) return generator(clauses);
    Value dict = make<Dict>();
    while (advance(*clauses)) {
      spend(1);
      if (node.key != nullptr) made.push_back(evaluate(clauses->env, *node.key));
      made.push_back(evaluate(clauses->env, *node.element));
      if (node.key != nullptr) store(dict, made[made.size() - 2], made.back());
    }
    if (node.kind == ast::Kind::SetComp) return make_set(made);
    return node.key != nullptr ? dict : make<List>(made);
  };
  return attempt(env->evaluator, node.span, run, [&](Effects& effects) {
    effects.bind(*clauses->env, Clauses::iterator_name(0), aliases_of(first));
    if (node.kind == ast::Kind::GeneratorExp) return effects.generator_for(clauses->env, node);
    return effects.loosened(aliases_of(made) | Skipper(effects, clauses->env).run_clauses(node));
  });
}

}  // namespace kukri::eval
