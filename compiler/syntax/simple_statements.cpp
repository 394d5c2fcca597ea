// Statements that fit on a line.
#include "compiler/syntax/grammar.hpp"

namespace kukri::syntax {

using ast::Kind;
using ast::Node;

namespace {

std::string dotted_name(Cursor& in) {
  std::string path = in.expect_name().str();
  while (in.accept(".")) path += "." + in.expect_name().str();
  return path;
}

void import_alias(Cursor& in, ast::Import& node) {
  const Span start = in.span();
  ast::Import::Alias alias{node.kind == Kind::Import ? dotted_name(in) : in.expect_name().str(), Name()};
  if (in.accept("as")) alias.as = in.expect_name();
  in.bind(alias.as ? alias.as : Name(alias.path.substr(0, alias.path.find('.'))), in.since(start));
  node.aliases.push_back(std::move(alias));
}

Node* import(Cursor& in) {
  const Kind kind = in.sees("from") ? Kind::ImportFrom : Kind::Import;
  auto& node = in.begin<ast::Import>(kind, in.take());
  bool parenthesized = false;
  if (kind == Kind::ImportFrom) {
    while (in.sees(".") || in.sees("...")) node.level += static_cast<int>(in.take().text().size());
    if (node.level == 0 || !in.sees("import")) node.module = dotted_name(in);
    in.expect("import");
    if (in.accept("*")) {
      node.aliases.push_back({"*", Name()});
      return in.finish(node);
    }
    parenthesized = in.accept("(");
  }
  do {
    import_alias(in, node);
  } while (in.accept(",") && !(parenthesized && in.sees(")")));
  if (parenthesized) in.expect(")");
  return in.finish(node);
}

Node* declaration(Cursor& in) {
  const bool global = in.sees("global");
  auto& node = in.begin<ast::Declaration>(global ? Kind::Global : Kind::Nonlocal, in.take());
  do {
    node.names.push_back(in.expect_name());
    (global ? in.names().globals : in.names().nonlocals).push_back(node.names.back());
  } while (in.accept(","));
  return in.finish(node);
}

Node* deletion(Cursor& in) {
  auto& node = in.begin<ast::Sequence>(Kind::Delete, in.take());
  do {
    node.items.push_back(bitwise_or(in));
    declare_target(in, *node.items.back(), Use::Delete);
  } while (in.accept(",") && starts_expression(in));
  return in.finish(node);
}

Node* raise(Cursor& in) {
  auto& node = in.begin<ast::Raise>(Kind::Raise, in.take());
  if (starts_expression(in)) {
    node.exception = expression(in);
    if (in.accept("from")) node.cause = expression(in);
  }
  return in.finish(node);
}

Node* assertion(Cursor& in) {
  auto& node = in.begin<ast::Assert>(Kind::Assert, in.take());
  node.test = expression(in);
  if (in.accept(",")) node.message = expression(in);
  return in.finish(node);
}

Node* type_alias(Cursor& in) {
  auto& node = in.begin<ast::TypeAlias>(Kind::TypeAlias, in.take());
  node.target = identifier(in);
  declare_target(in, *node.target);
  node.type_parameters = type_parameters(in);
  in.expect("=");
  node.value = expression(in);
  return in.finish(node);
}

void declare_single_target(Cursor& in, const Node& target) {
  if (target.kind == Kind::Tuple || target.kind == Kind::List || target.kind == Kind::Starred) {
    syntax_error(target.span, fmt::format("this assignment needs a single target, not {}", phrase_for(target.kind)));
  }
  declare_target(in, target);
}

/// Python's grammar takes a parenthesized target at the start of an annotation for the whole of it: `(a).b: int` fails.
bool starts_with_parenthesized_target(const Node& target) {
  const Node* first = &target;
  const auto is_place = [&] { return first->kind == Kind::Attribute || first->kind == Kind::Subscript; };
  while (!first->parenthesized && (is_place() || first->kind == Kind::Call)) {
    first = first->kind == Kind::Call        ? first->as<ast::Call>().callee
            : first->kind == Kind::Attribute ? first->as<ast::Attribute>().value
                                             : first->as<ast::Subscript>().value;
  }
  return first != &target && first->parenthesized && (is_place() || first->kind == Kind::Name);
}

Node* assignment_or_expression(Cursor& in) {
  const Span start = in.span();
  const Node* first = yield_or_star_expressions(in);
  if (in.sees("=")) {
    auto& node = in.begin<ast::Assign>(Kind::Assign, start);
    for (; in.accept("="); first = yield_or_star_expressions(in)) {
      declare_target(in, *first);
      node.targets.push_back(first);
    }
    node.value = first;
    return in.finish(node);
  }
  if (in.accept(":")) {
    auto& node = in.begin<ast::AnnAssign>(Kind::AnnAssign, start);
    declare_single_target(in, *first);
    if (starts_with_parenthesized_target(*first))
      syntax_error(first->span, "an annotated target cannot start with parentheses");
    node.target = first;
    node.annotation = expression(in);
    if (in.accept("=")) node.value = yield_or_star_expressions(in);
    return in.finish(node);
  }
  for (std::size_t op = 0; in.kind() == TokenKind::Symbol && op < std::size(ast::kBinarySymbols); ++op) {
    if (!in.accept(std::string(ast::kBinarySymbols[op]) + "=")) continue;
    auto& node = in.begin<ast::BinOp>(Kind::AugAssign, start);
    declare_single_target(in, *first);
    node.op = static_cast<ast::BinaryOp>(op);
    node.left = first;
    node.right = yield_or_star_expressions(in);
    return in.finish(node);
  }
  auto& node = in.begin<ast::Wrapper>(Kind::Expr, start);
  node.value = first;
  return in.finish(node);
}

Node* simple_statement(Cursor& in) {
  if (in.sees("pass")) return &in.begin<Node>(Kind::Pass, in.take());
  if (in.sees("break")) return &in.begin<Node>(Kind::Break, in.take());
  if (in.sees("continue")) return &in.begin<Node>(Kind::Continue, in.take());
  if (in.sees("return"))
    return wrapped(in, Kind::Return,
                   [](Cursor& rest) { return starts_expression(rest) ? star_expressions(rest) : nullptr; });
  if (in.sees("import") || in.sees("from")) return import(in);
  if (in.sees("global") || in.sees("nonlocal")) return declaration(in);
  if (in.sees("del")) return deletion(in);
  if (in.sees("raise")) return raise(in);
  if (in.sees("assert")) return assertion(in);
  if (in.sees_soft_keyword("type") && in.kind(1) == TokenKind::Name) return type_alias(in);
  return assignment_or_expression(in);
}

}  // namespace

void simple_statements(Cursor& in, ast::Nodes& body) {
  do {
    body.push_back(simple_statement(in));
  } while (in.accept(";") && in.kind() != TokenKind::Newline);
  if (!in.accept(TokenKind::Newline)) in.expected("the end of the statement");
}

}  // namespace kukri::syntax
