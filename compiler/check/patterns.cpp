// The match statement. A pattern that the subject's type cannot match is decided at compile time.
#include "compiler/builtins/semantics/instance_tests.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/own_methods.hpp"
#include "compiler/check/checker.hpp"
#include "compiler/values/data.hpp"

namespace kukri::check {

using ast::Kind;
using ast::Node;
using ast::Pattern;

namespace {

/// Where a case's names wait: they are assigned only once its whole pattern has matched.
using Captures = std::vector<std::pair<Name, Slot>>;

Branches match_pattern(Checker& c, const Node& node, const Val& subject, Captures& captures);

Branches no_match(Checker& c) { return {{}, c.flow.leave()}; }

/// Whether it is known at compile time, and is no object that may equal a number.
bool is_plain_constant(const Checker& c, Type type) {
  if (type.is(TypeKind::Choice))
    return std::ranges::all_of(type.members(), [&](Type member) { return is_plain_constant(c, member); });
  if (!type.is(TypeKind::Constant)) return false;
  return !c.unit.constants[type].is<values::Namespace>();
}

Branches match_value(Checker& c, const Pattern& pattern, const Val& subject) {
  const Val value = check_expression(c, *pattern.value);
  if (builtins::may_be_object(c, subject.type) || builtins::may_be_object(c, value.type))
    return c.flow.split(builtins::compare(c, ast::CompareOp::Eq, subject, value));
  for (const Type side : {subject.type, value.type}) builtins::refuse_own_methods(c, side, {"__eq__"});
  const bool unlike = subject.type.is(TypeKind::Tuple) != value.type.is(TypeKind::Tuple) ||
                      (subject.type.is_number() && is_plain_constant(c, value.type)) ||
                      (value.type.is_number() && is_plain_constant(c, subject.type));
  return unlike ? no_match(c) : c.flow.split(builtins::compare(c, ast::CompareOp::Eq, subject, value));
}

Branches match_sequence(Checker& c, const Pattern& pattern, const Val& given, Captures& captures) {
  const Val subject = list_as_tuple(c, given, "the subject");
  if (subject.type.is(Form::Range))
    c.error(Code::Unsupported, "a kernel cannot match a range against a sequence").raise();
  if (!subject.type.is(TypeKind::Tuple)) return no_match(c);
  builtins::refuse_own_methods(c, subject.type, {"__len__", "__iter__", "__getitem__"});
  const ast::Nodes& parts = pattern.patterns;
  const std::optional<Vals> items = fit_to_targets(c, builtins::members_of(subject), parts, Kind::MatchStar);
  if (!items) return no_match(c);
  return short_circuit(c, parts.size(), true,
                       [&](std::size_t i) { return match_pattern(c, *parts[i], (*items)[i], captures); });
}

/// The attributes that a class pattern's positions stand for.
std::vector<Name> positional_names(Checker& c, const values::Value& type) {
  std::vector<Name> names;
  const builtins::UserClass* const owner = builtins::as_class(c, type);
  const std::optional<builtins::Member> own =
      owner != nullptr ? builtins::find_member(*owner, Name("__match_args__")) : std::nullopt;
  if (own && own->written && own->written->is<values::Tuple>()) {
    for (const values::Value& name : own->written->as<values::Tuple>()->items)
      names.emplace_back(values::to_text(name).value_or(""));
  } else if (const auto* const tuple = type.as<values::NamedTupleClass>()) {
    for (const std::string& label : tuple->labels) names.emplace_back(label);
  } else if (owner != nullptr && owner->dataclass() != nullptr) {
    for (const values::DataField& field : owner->dataclass()->fields.value_or(std::vector<values::DataField>())) {
      if (field.is_parameter && !field.is_keyword_only) names.push_back(field.name);
    }
  }
  return names;
}

Branches match_class(Checker& c, const Pattern& pattern, const Val& subject, Captures& captures) {
  const Val type = check_expression(c, *pattern.value);
  std::vector<ast::Keyword> parts;
  if (!pattern.patterns.empty()) {
    const std::vector<Name> names = positional_names(c, builtins::require_constant(c, type, "the class"));
    if (pattern.patterns.size() > names.size())
      c.error(Code::Arguments, "this class takes {} positional patterns in a kernel", names.size()).raise();
    for (const Node* part : pattern.patterns) parts.push_back({names[parts.size()], part});
  }
  parts.insert(parts.end(), pattern.keywords.begin(), pattern.keywords.end());
  return short_circuit(c, parts.size() + 1, true, [&](std::size_t i) {
    if (i == 0) return c.flow.split(builtins::call_builtin(c, "isinstance", {subject, type}).id());
    const Val object = builtins::narrowed(c, subject, builtins::require_constant(c, type, "the class"), true);
    return match_pattern(c, *parts[i - 1].value, builtins::get_attribute(c, object, parts[i - 1].name), captures);
  });
}

Branches match_capture(Checker& c, const Pattern& pattern, const Val& subject, Captures& captures) {
  Branches branches = pattern.patterns.empty() ? Branches{c.flow.leave(), {}}
                                               : match_pattern(c, *pattern.patterns.front(), subject, captures);
  c.flow.enter(std::move(branches.yes));
  if (pattern.name && c.flow.reachable()) {
    auto capture = std::ranges::find(captures, pattern.name, &Captures::value_type::first);
    if (capture == captures.end()) capture = captures.emplace(capture, pattern.name, c.flow.new_slot());
    c.flow.assign(capture->second, subject, pattern.span);
  }
  return {c.flow.leave(), std::move(branches.no)};
}

bool needs_a_value(const Pattern& pattern) {
  if (pattern.kind == Kind::MatchSingleton) return pattern.value->as<ast::Constant>().type != ast::Constant::Type::None;
  return pattern.kind == Kind::MatchValue || pattern.kind == Kind::MatchSequence;
}

Branches match_pattern(Checker& c, const Node& node, const Val& subject, Captures& captures) {
  const auto& pattern = node.as<Pattern>();
  c.b.span = pattern.span;
  if (subject.type.is(TypeKind::Optional) && needs_a_value(pattern)) {
    return short_circuit(c, 2, true, [&](std::size_t i) {
      return i == 0 ? c.flow.split(subject.id())
                    : match_pattern(c, pattern, builtins::operand_of(c, subject), captures);
    });
  }
  switch (pattern.kind) {
    case Kind::MatchValue: return match_value(c, pattern, subject);
    case Kind::MatchSingleton:
      return c.flow.split(builtins::compare(c, ast::CompareOp::Is, subject, check_expression(c, *pattern.value)));
    case Kind::MatchOr:
      return short_circuit(c, pattern.patterns.size(), false,
                           [&](std::size_t i) { return match_pattern(c, *pattern.patterns[i], subject, captures); });
    case Kind::MatchAs:
    case Kind::MatchStar: return match_capture(c, pattern, subject, captures);
    case Kind::MatchSequence: return match_sequence(c, pattern, subject, captures);
    case Kind::MatchClass: return match_class(c, pattern, subject, captures);
    default: refuse_construct(pattern);
  }
}

Branches match_case(Checker& c, const Node& pattern, const Val& subject) {
  Captures captures;
  Branches branches = match_pattern(c, pattern, subject, captures);
  c.flow.enter(std::move(branches.yes));
  for (const auto& [name, slot] : captures) {
    if (c.flow.reachable() && c.flow[slot].state != Binding::State::Unassigned)
      c.bind(name, c.flow[slot].where, c.read(slot, "'" + name.str() + "'"));
    c.flow.set(slot, {});
  }
  branches.yes = c.flow.leave();
  c.flow.enter(std::move(branches.no));
  for (const auto& capture : captures) c.flow.release(capture.second);
  branches.no = c.flow.leave();
  return branches;
}

/// Whether the subject is a variable that still has that value. A capture or a guard may have assigned it.
bool is_unchanged(const Checker& c, const Node& node, const Val& subject, const Edges& edges) {
  const std::optional<Slot> slot =
      node.kind == Kind::Name ? c.frame().find(node.as<ast::Identifier>().name) : std::nullopt;
  return slot && std::ranges::all_of(
                     edges, [&](const Edge& edge) { return c.flow.on(edge, *slot).value.parts == subject.parts; });
}

}  // namespace

void check_match(Checker& c, const ast::Match& node) {
  Val subject = check_expression(c, *node.subject);
  subject.is_fresh = false;  // Several names may capture it.
  Edges done;
  for (const ast::Match::Case& each : node.cases) {
    if (!c.flow.reachable()) break;
    Branches branches = short_circuit(c, each.guard != nullptr ? 2 : 1, true, [&](std::size_t i) {
      if (i > 0) return check_condition(c, *each.guard);
      Branches matched = match_case(c, *each.pattern, subject);
      if (each.pattern->kind == Kind::MatchClass && is_unchanged(c, *node.subject, subject, matched.yes))
        matched.yes = narrowing(c, std::move(matched.yes), *node.subject, *each.pattern->as<Pattern>().value, true);
      return matched;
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
