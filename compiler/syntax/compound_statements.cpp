// Statements that hold blocks.
#include "compiler/syntax/grammar.hpp"

namespace kukri::syntax {

using ast::Kind;
using ast::Node;

namespace {

ast::Nodes optional_block(Cursor& in, std::string_view keyword) {
  return in.accept(keyword) ? block(in) : ast::Nodes();
}

void expect_indent(Cursor& in) {
  if (!in.accept(TokenKind::Indent)) Diagnostic(Code::Indentation, in.span(), "expected an indented block").raise();
}

Node* if_statement(Cursor& in) {
  Cursor::Nesting nesting(in);
  nesting.deepen();
  auto& node = in.begin<ast::If>(Kind::If, in.take());
  node.test = named_expression(in);
  node.body = block(in);
  node.orelse = in.sees("elif") ? ast::Nodes{if_statement(in)} : optional_block(in, "else");
  return in.finish(node);
}

Node* loop(Cursor& in, Kind kind, Span start) {
  auto& node = in.begin<ast::Loop>(kind, start);
  in.take();
  if (kind == Kind::While) {
    node.subject = named_expression(in);
  } else {
    node.target = item_or_tuple(in, star_target);
    declare_target(in, *node.target);
    in.expect("in");
    node.subject = star_expressions(in);
  }
  node.body = block(in);
  node.orelse = optional_block(in, "else");
  return in.finish(node);
}

ast::With::Item with_item(Cursor& in) {
  ast::With::Item item{expression(in), nullptr};
  if (in.accept("as")) {
    item.target = star_target(in);
    declare_target(in, *item.target);
  }
  return item;
}

Node* with_statement(Cursor& in, Kind kind, Span start) {
  auto& node = in.begin<ast::With>(kind, start);
  in.take();
  // Parentheses here may group the items, or start the first one's expression.
  const bool grouped = in.sees("(") && in.attempt([&] {
    in.take();
    do {
      node.items.push_back(with_item(in));
    } while (in.accept(",") && !in.sees(")"));
    in.expect(")");
    if (!in.sees(":")) in.expected("':'");
  });
  if (!grouped) {
    node.items.clear();
    do {
      node.items.push_back(with_item(in));
    } while (in.accept(","));
  }
  node.body = block(in);
  return in.finish(node);
}

Node* try_statement(Cursor& in) {
  auto& node = in.begin<ast::Try>(Kind::Try, in.take());
  node.body = block(in);
  if (in.sees("except") && in.sees("*", 1)) node.kind = Kind::TryStar;
  while (in.accept("except")) {
    ast::Try::Handler handler;
    if (node.kind == Kind::TryStar) in.expect("*");
    if (node.kind == Kind::TryStar || !in.sees(":")) handler.type = expression(in);
    if (handler.type != nullptr && in.sees(",")) {
      auto& types = in.begin<ast::Sequence>(Kind::Tuple, handler.type->span);
      for (types.items = {handler.type}; in.accept(",") && !in.sees(":");) types.items.push_back(expression(in));
      handler.type = in.finish(types);
      if (in.sees("as")) syntax_error(types.span, "several exception types need parentheses before 'as'");
    }
    if (handler.type != nullptr && in.accept("as")) {
      const Span name = in.span();
      handler.name = in.expect_name();
      in.bind(handler.name, name);
    }
    handler.body = block(in);
    node.handlers.push_back(std::move(handler));
  }
  if (node.handlers.empty() && !in.sees("finally")) in.expected("'except' or 'finally'");
  node.orelse = optional_block(in, "else");
  node.finally = optional_block(in, "finally");
  return in.finish(node);
}

/// Null if `match` turns out to be an ordinary name.
Node* match_statement(Cursor& in) {
  auto& node = in.begin<ast::Match>(Kind::Match, in.span());
  const bool is_statement = in.attempt([&] {
    in.take();
    node.subject = item_or_tuple(in, star_named_expression);
    in.expect(":");
    if (node.subject->kind == Kind::Starred || !in.accept(TokenKind::Newline)) in.expected("a new line");
  });
  if (!is_statement) return nullptr;
  expect_indent(in);
  while (!in.accept(TokenKind::Dedent)) {
    if (!in.sees_soft_keyword("case")) in.expected("'case'");
    in.take();
    ast::Match::Case each;
    each.pattern = patterns(in);
    if (in.accept("if")) each.guard = named_expression(in);
    each.body = block(in);
    node.cases.push_back(std::move(each));
  }
  return in.finish(node);
}

Node* compound_statement(Cursor& in) {
  const Span start = in.span();
  if (in.sees_soft_keyword("match")) return match_statement(in);
  if (in.kind() != TokenKind::Symbol) return nullptr;
  if (in.sees("if")) return if_statement(in);
  if (in.sees("for")) return loop(in, Kind::For, start);
  if (in.sees("while")) return loop(in, Kind::While, start);
  if (in.sees("with")) return with_statement(in, Kind::With, start);
  if (in.sees("try")) return try_statement(in);
  if (in.sees("for", 1) && in.accept("async")) return loop(in, Kind::AsyncFor, start);
  if (in.sees("with", 1) && in.accept("async")) return with_statement(in, Kind::AsyncWith, start);
  if (in.sees("def") || in.sees("class") || in.sees("@") || in.sees("async")) return definition(in);
  return nullptr;
}

}  // namespace

void statement(Cursor& in, ast::Nodes& body) {
  const Node* const compound = compound_statement(in);
  compound != nullptr ? body.push_back(compound) : simple_statements(in, body);
}

ast::Nodes block(Cursor& in) {
  ast::Nodes body;
  in.expect(":");
  if (!in.accept(TokenKind::Newline)) {
    simple_statements(in, body);
    return body;
  }
  expect_indent(in);
  while (!in.accept(TokenKind::Dedent)) statement(in, body);
  return body;
}

}  // namespace kukri::syntax
