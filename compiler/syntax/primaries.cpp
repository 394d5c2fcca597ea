// Atoms, displays, comprehensions, calls and subscripts.
#include <algorithm>

#include "compiler/syntax/grammar.hpp"

namespace kukri::syntax {

using ast::Kind;
using ast::Node;

namespace {

bool starts_comprehension(const Cursor& in) { return in.sees("for") || (in.sees("async") && in.sees("for", 1)); }

Node* comprehension(Cursor& in, Kind kind, Span start, const Node* key, const Node* element, std::string_view closer) {
  if (element->kind == Kind::Starred) syntax_error(element->span, "a comprehension's element cannot be starred");
  auto& node = in.begin<ast::Comprehension>(kind, start);
  node.key = key;
  node.element = element;
  while (starts_comprehension(in)) {
    ast::Comprehension::Clause clause;
    clause.is_async = in.accept("async");
    in.take();
    clause.target = item_or_tuple(in, star_target);
    declare_target(in, *clause.target, Use::Comprehension);
    in.expect("in");
    clause.iterable = disjunction(in);
    while (in.accept("if")) clause.conditions.push_back(disjunction(in));
    node.clauses.push_back(std::move(clause));
  }
  in.expect(closer);
  return in.finish(node);
}

Node* display(Cursor& in, Kind kind, Span start, const Node* first, std::string_view closer) {
  auto& node = in.begin<ast::Sequence>(kind, start);
  if (first != nullptr) node.items.push_back(first);
  while (first != nullptr && in.accept(",") && !in.sees(closer)) node.items.push_back(star_named_expression(in));
  if (!in.accept(closer)) in.expected(fmt::format("',' or '{}'", closer));
  return in.finish(node);
}

Node* parenthesized(Cursor& in) {
  const Span start = in.take();
  if (in.sees(")")) return display(in, Kind::Tuple, start, nullptr, ")");
  const bool yields = in.sees("yield");
  Node* const first = yields ? yield_or_star_expressions(in) : star_named_expression(in);
  if (!yields && starts_comprehension(in)) return comprehension(in, Kind::GeneratorExp, start, nullptr, first, ")");
  if (!yields && in.sees(",")) return display(in, Kind::Tuple, start, first, ")");
  if (first->kind == Kind::Starred) syntax_error(first->span, "a starred expression cannot stand alone in parentheses");
  in.expect(")");
  first->parenthesized = true;
  return first;
}

Node* bracketed(Cursor& in) {
  const Span start = in.take();
  const Node* const first = in.sees("]") ? nullptr : star_named_expression(in);
  if (first != nullptr && starts_comprehension(in))
    return comprehension(in, Kind::ListComp, start, nullptr, first, "]");
  return display(in, Kind::List, start, first, "]");
}

bool is_bare_walrus(const Node& node) { return node.kind == Kind::NamedExpr && !node.parenthesized; }

Node* dictionary(Cursor& in, Span start, const Node* key) {
  auto& node = in.begin<ast::Dict>(Kind::Dict, start);
  while (key != nullptr || !in.sees("}")) {
    if (key == nullptr && !in.accept("**")) key = expression(in);
    if (key != nullptr) in.expect(":");
    const Node* const value = key != nullptr ? expression(in) : bitwise_or(in);
    if (key != nullptr && node.keys.empty() && starts_comprehension(in))
      return comprehension(in, Kind::DictComp, start, key, value, "}");
    node.keys.push_back(std::exchange(key, nullptr));
    node.values.push_back(value);
    if (!in.accept(",")) break;
  }
  in.expect("}");
  return in.finish(node);
}

Node* braced(Cursor& in) {
  const Span start = in.take();
  if (in.sees("}") || in.sees("**")) return dictionary(in, start, nullptr);
  const Node* const first = star_named_expression(in);
  if (in.sees(":") && first->kind != Kind::Starred && !is_bare_walrus(*first)) return dictionary(in, start, first);
  if (starts_comprehension(in)) return comprehension(in, Kind::SetComp, start, nullptr, first, "}");
  return display(in, Kind::Set, start, first, "}");
}

Node* slice(Cursor& in) {
  if (in.sees("*")) return wrapped(in, Kind::Starred, expression);
  const Span start = in.span();
  Node* const lower = in.sees(":") ? nullptr : named_expression(in);
  if (lower != nullptr && (!in.sees(":") || is_bare_walrus(*lower))) return lower;
  in.take();
  auto& node = in.begin<ast::Slice>(Kind::Slice, start);
  node.lower = lower;
  if (starts_expression(in)) node.upper = expression(in);
  if (in.accept(":") && starts_expression(in)) node.step = expression(in);
  return in.finish(node);
}

Node* slices(Cursor& in) {
  const Span start = in.span();
  Node* const first = slice(in);
  if (!in.sees(",") && first->kind != Kind::Starred) return first;
  auto& tuple = in.begin<ast::Sequence>(Kind::Tuple, start);
  tuple.items.push_back(first);
  while (in.accept(",") && !in.sees("]")) tuple.items.push_back(slice(in));
  return in.finish(tuple);
}

}  // namespace

Node* identifier(Cursor& in) {
  auto& node = in.begin<ast::Identifier>(Kind::Name, in.span());
  node.name = in.expect_name();
  in.names().reads.push_back({node.name, node.span});
  return &node;
}

Node* atom(Cursor& in) {
  using Type = ast::Constant::Type;
  static constexpr std::pair<std::string_view, Type> kWords[] = {
      {"None", Type::None}, {"True", Type::True}, {"False", Type::False}, {"...", Type::Ellipsis}};
  if (in.kind() == TokenKind::Name) return identifier(in);
  if (in.kind() == TokenKind::Number) return number(in);
  if (in.kind() == TokenKind::String || in.kind() == TokenKind::FStringStart) return strings(in);
  if (in.sees("(")) return parenthesized(in);
  if (in.sees("[")) return bracketed(in);
  if (in.sees("{")) return braced(in);
  for (const auto& [word, type] : kWords) {
    if (!in.sees(word)) continue;
    auto& node = in.begin<ast::Constant>(Kind::Constant, in.take());
    node.type = type;
    return &node;
  }
  in.expected("an expression");
}

void arguments(Cursor& in, Span opener, ast::Nodes& positional, std::vector<ast::Keyword>& keywords) {
  while (!in.sees(")")) {
    if (in.accept("**")) {
      keywords.push_back({Name(), expression(in)});
    } else if (in.kind() == TokenKind::Name && in.sees("=", 1)) {
      const Name name = in.expect_name();
      in.take();
      keywords.push_back({name, expression(in)});
    } else if (in.sees("*")) {
      if (std::ranges::find(keywords, Name(), &ast::Keyword::name) != keywords.end())
        syntax_error(in.span(), "'*' cannot follow '**' in a call");
      positional.push_back(wrapped(in, Kind::Starred, expression));
    } else {
      if (!keywords.empty()) syntax_error(in.span(), "a positional argument cannot follow a keyword argument");
      const Node* const argument = named_expression(in);
      if (opener.file != nullptr && positional.empty() && starts_comprehension(in)) {
        return positional.push_back(comprehension(in, Kind::GeneratorExp, opener, nullptr, argument, ")"));
      }
      positional.push_back(argument);
    }
    if (!in.accept(",")) break;
  }
  if (!in.accept(")")) in.expected("',' or ')'");
}

Node* primary(Cursor& in) {
  Cursor::Nesting nesting(in);
  const Span start = in.span();
  for (Node* value = atom(in);; nesting.wrap()) {
    if (in.accept(".")) {
      auto& node = in.begin<ast::Attribute>(Kind::Attribute, start);
      node.value = value;
      node.name = in.expect_name();
      value = in.finish(node);
    } else if (in.sees("(")) {
      auto& node = in.begin<ast::Call>(Kind::Call, start);
      node.callee = value;
      arguments(in, in.take(), node.arguments, node.keywords);
      value = in.finish(node);
    } else if (in.accept("[")) {
      auto& node = in.begin<ast::Subscript>(Kind::Subscript, start);
      node.value = value;
      node.index = slices(in);
      in.expect("]");
      value = in.finish(node);
    } else {
      return value;
    }
  }
}

}  // namespace kukri::syntax
