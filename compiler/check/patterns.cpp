// The match statement. A pattern that the subject's type cannot match is decided at compile time.
#include "compiler/builtins/operators.hpp"
#include "compiler/check/checker.hpp"

namespace kukri::check {

using ast::Kind;
using ast::Node;
using ast::Pattern;

namespace {

Branches match_pattern(Checker& c, const Node& node, const Val& subject);

Branches no_match(Checker& c) { return {{}, c.flow.leave()}; }

bool is_compile_time(Type type) { return type.is(TypeKind::Constant) || type.is(TypeKind::Choice); }

Branches match_value(Checker& c, const Pattern& pattern, const Val& subject) {
  const Val value = check_expression(c, *pattern.value);
  const bool unlike = subject.type.is(TypeKind::Tuple) != value.type.is(TypeKind::Tuple) ||
                      (subject.type.is_number() && is_compile_time(value.type)) ||
                      (value.type.is_number() && is_compile_time(subject.type));
  return unlike ? no_match(c) : c.flow.split(builtins::compare(c, ast::CompareOp::Eq, subject, value));
}

Branches match_sequence(Checker& c, const Pattern& pattern, const Val& subject) {
  if (!subject.type.is(TypeKind::Tuple)) return no_match(c);
  const ast::Nodes& parts = pattern.patterns;
  const std::optional<Vals> items = fit_to_targets(c, builtins::members_of(subject), parts, Kind::MatchStar);
  if (!items) return no_match(c);
  return short_circuit(c, parts.size(), true, [&](std::size_t i) { return match_pattern(c, *parts[i], (*items)[i]); });
}

/// `int()`, `float32()`: a test of the type alone.
Branches match_class(Checker& c, const Pattern& pattern, const Val& subject) {
  if (!pattern.patterns.empty() || !pattern.keywords.empty())
    c.error(Code::Unsupported, "a kernel cannot use a class pattern with arguments").raise();
  return c.flow.split(builtins::call_builtin(c, "isinstance", {subject, check_expression(c, *pattern.value)}).id());
}

Branches match_capture(Checker& c, const Pattern& pattern, const Val& subject) {
  Branches branches =
      pattern.patterns.empty() ? Branches{c.flow.leave(), {}} : match_pattern(c, *pattern.patterns.front(), subject);
  c.flow.enter(std::move(branches.yes));
  if (pattern.name && c.flow.reachable()) c.bind(pattern.name, pattern.span, subject);
  return {c.flow.leave(), std::move(branches.no)};
}

bool needs_a_value(const Pattern& pattern) {
  if (pattern.kind == Kind::MatchSingleton) return pattern.value->as<ast::Constant>().type != ast::Constant::Type::None;
  return pattern.kind == Kind::MatchValue || pattern.kind == Kind::MatchSequence;
}

Branches match_pattern(Checker& c, const Node& node, const Val& subject) {
  const auto& pattern = node.as<Pattern>();
  c.b.span = pattern.span;
  if (subject.type.is(TypeKind::Optional) && needs_a_value(pattern)) {
    return short_circuit(c, 2, true, [&](std::size_t i) {
      return i == 0 ? c.flow.split(subject.id()) : match_pattern(c, pattern, builtins::operand_of(c, subject));
    });
  }
  switch (pattern.kind) {
    case Kind::MatchValue: return match_value(c, pattern, subject);
    case Kind::MatchSingleton:
      return c.flow.split(builtins::compare(c, ast::CompareOp::Is, subject, check_expression(c, *pattern.value)));
    case Kind::MatchOr:
      return short_circuit(c, pattern.patterns.size(), false,
                           [&](std::size_t i) { return match_pattern(c, *pattern.patterns[i], subject); });
    case Kind::MatchAs:
    case Kind::MatchStar: return match_capture(c, pattern, subject);
    case Kind::MatchSequence: return match_sequence(c, pattern, subject);
    case Kind::MatchClass: return match_class(c, pattern, subject);
    default: refuse_construct(pattern);
  }
}

}  // namespace

void check_match(Checker& c, const ast::Match& node) {
  const Val subject = check_expression(c, *node.subject);
  Edges done;
  for (const ast::Match::Case& each : node.cases) {
    if (!c.flow.reachable()) break;
    Branches branches = short_circuit(c, each.guard != nullptr ? 2 : 1, true, [&](std::size_t i) {
      return i == 0 ? match_pattern(c, *each.pattern, subject) : check_condition(c, *each.guard);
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
