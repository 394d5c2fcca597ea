// Expressions that branch, and the match statement.
#include "compiler/builtins/operators.hpp"
#include "compiler/check/checker.hpp"

namespace kukri::check {

using ast::Kind;
using ast::Node;

namespace {

/// Tests each in turn, going on while they give `continues_on`.
template <class Test>
Branches short_circuit(Checker& c, std::size_t count, bool continues_on, Test test) {
  Edges decided;
  for (std::size_t i = 0; i < count && c.flow.reachable(); ++i) {
    Branches branches = test(i);
    append(decided, std::move(continues_on ? branches.no : branches.yes));
    c.flow.enter(std::move(continues_on ? branches.yes : branches.no));
  }
  return continues_on ? Branches{c.flow.leave(), std::move(decided)} : Branches{std::move(decided), c.flow.leave()};
}

Branches comparison_chain(Checker& c, const ast::Compare& node) {
  Val left = check_expression(c, *node.left);
  return short_circuit(c, node.ops.size(), true, [&](std::size_t i) {
    const Val right = check_expression(c, *node.comparators[i]);
    return c.flow.split(builtins::compare(c, node.ops[i], std::exchange(left, right), right));
  });
}

/// A value that several paths give.
class Outcome {
 public:
  explicit Outcome(Checker& c) : c_(c), slot_(c.flow.new_slot()) {}

  void add(Edges edges, Span where, const std::function<Val()>& value) {
    c_.flow.enter(std::move(edges));
    if (!c_.flow.reachable()) return;
    c_.flow.assign(slot_, value(), where);
    append(edges_, c_.flow.leave());
  }

  Val finish() {
    c_.flow.enter(std::move(edges_));
    Val value = c_.read(slot_, "this value");
    c_.flow.release(slot_);
    return value;
  }

 private:
  Checker& c_;
  Slot slot_;
  Edges edges_;
};

Val boolean_value(Checker& c, const ast::BoolOp& node) {
  Outcome outcome(c);
  for (const Node* operand : node.values) {
    if (!c.flow.reachable()) break;
    Val value = check_expression(c, *operand);
    Branches branches =
        c.flow.split(operand == node.values.back() ? c.b.boolean(!node.is_and) : builtins::truth(c, value));
    outcome.add(std::move(node.is_and ? branches.no : branches.yes), operand->span, [&] { return value; });
    c.flow.enter(std::move(node.is_and ? branches.yes : branches.no));
  }
  return outcome.finish();
}

Branches match_pattern(Checker& c, const ast::Pattern& pattern, const Val& subject) {
  c.b.span = pattern.span;
  const auto part = [&](std::size_t i) -> const ast::Pattern& { return pattern.patterns[i]->as<ast::Pattern>(); };
  const std::size_t count = pattern.patterns.size();
  switch (pattern.kind) {
    case Kind::MatchValue:
      return c.flow.split(builtins::compare(c, ast::CompareOp::Eq, subject, check_expression(c, *pattern.value)));
    case Kind::MatchSingleton:
      return c.flow.split(builtins::compare(c, ast::CompareOp::Is, subject, check_expression(c, *pattern.value)));
    case Kind::MatchOr:
      return short_circuit(c, count, false, [&](std::size_t i) { return match_pattern(c, part(i), subject); });
    case Kind::MatchAs: {
      Branches branches =
          short_circuit(c, count, true, [&](std::size_t i) { return match_pattern(c, part(i), subject); });
      c.flow.enter(std::move(branches.yes));
      if (pattern.name && c.flow.reachable()) c.bind(pattern.name, pattern.span, subject);
      return {c.flow.leave(), std::move(branches.no)};
    }
    case Kind::MatchSequence: {
      const auto star = std::ranges::find(pattern.patterns, Kind::MatchStar, &Node::kind);
      if (star != pattern.patterns.end()) refuse_construct(**star);
      if (!subject.type.is(TypeKind::Tuple) || subject.type.members().size() != count) return {{}, c.flow.leave()};
      const Vals members = builtins::members_of(subject);
      return short_circuit(c, count, true, [&](std::size_t i) { return match_pattern(c, part(i), members[i]); });
    }
    default: refuse_construct(pattern);
  }
}

}  // namespace

Branches check_condition(Checker& c, const Node& node) {
  c.b.span = node.span;
  if (node.kind == Kind::Compare) return comparison_chain(c, node.as<ast::Compare>());
  if (node.kind == Kind::BoolOp) {
    const auto& operation = node.as<ast::BoolOp>();
    return short_circuit(c, operation.values.size(), operation.is_and,
                         [&](std::size_t i) { return check_condition(c, *operation.values[i]); });
  }
  if (node.kind == Kind::UnaryOp && node.as<ast::Unary>().op == ast::UnaryOp::Not) {
    Branches branches = check_condition(c, *node.as<ast::Unary>().operand);
    return {std::move(branches.no), std::move(branches.yes)};
  }
  return c.flow.split(builtins::truth(c, check_expression(c, node)));
}

Val check_choice(Checker& c, const Node& node) {
  if (node.kind == Kind::BoolOp) return boolean_value(c, node.as<ast::BoolOp>());
  if (node.kind == Kind::Compare && node.as<ast::Compare>().ops.size() == 1) {
    const auto& comparison = node.as<ast::Compare>();
    const Val left = check_expression(c, *comparison.left);
    return builtins::bool_val(
        builtins::compare(c, comparison.ops.front(), left, check_expression(c, *comparison.comparators.front())));
  }
  const auto* const choice = dynamic_cast<const ast::IfExp*>(&node);
  Branches branches = check_condition(c, choice != nullptr ? *choice->test : node);
  c.b.span = node.span;
  Outcome outcome(c);
  for (const bool holds : {true, false}) {
    const Node& side = choice == nullptr ? node : holds ? *choice->body : *choice->orelse;
    outcome.add(std::move(holds ? branches.yes : branches.no), side.span,
                [&] { return choice != nullptr ? check_expression(c, side) : builtins::bool_val(c.b.boolean(holds)); });
  }
  return outcome.finish();
}

void check_match(Checker& c, const ast::Match& node) {
  const Val subject = check_expression(c, *node.subject);
  Edges done;
  for (const ast::Match::Case& each : node.cases) {
    if (!c.flow.reachable()) break;
    Branches branches = short_circuit(c, each.guard != nullptr ? 2 : 1, true, [&](std::size_t i) {
      return i == 0 ? match_pattern(c, each.pattern->as<ast::Pattern>(), subject) : check_condition(c, *each.guard);
    });
    c.flow.enter(std::move(branches.yes));
    check_block(c, each.body);
    append(done, c.flow.leave());
    c.flow.enter(std::move(branches.no));
  }
  append(done, c.flow.leave());
  c.flow.enter(std::move(done));
}

}  // namespace kukri::check
