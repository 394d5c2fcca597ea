// The grammar's rules that its files share, named as in Python's reference grammar.
#pragma once

#include "compiler/syntax/cursor.hpp"

namespace kukri::syntax {

// expressions.cpp
bool starts_expression(const Cursor& in);
ast::Node* star_expressions(Cursor& in);
ast::Node* star_expression(Cursor& in);
ast::Node* star_named_expression(Cursor& in);
ast::Node* named_expression(Cursor& in);
ast::Node* expression(Cursor& in);
ast::Node* disjunction(Cursor& in);
ast::Node* bitwise_or(Cursor& in);
ast::Node* yield_or_star_expressions(Cursor& in);
/// `*` or the like, which is next, followed by `operand`.
ast::Node* wrapped(Cursor& in, ast::Kind kind, ast::Node* (*operand)(Cursor&));
/// One item alone, or a tuple of them where there is a comma.
ast::Node* item_or_tuple(Cursor& in, ast::Node* (*item)(Cursor&));

// primaries.cpp
ast::Node* primary(Cursor& in);
ast::Node* atom(Cursor& in);
ast::Node* identifier(Cursor& in);
/// After the '(' at `opener`, through the ')'.
void arguments(Cursor& in, Span opener, ast::Nodes& positional, std::vector<ast::Keyword>& keywords);

// literals.cpp
ast::Node* number(Cursor& in);
ast::Node* strings(Cursor& in);

// targets.cpp
enum class Use { Assign, Delete, Comprehension };
/// Refuses what cannot be a target, and records the names that it binds.
void declare_target(Cursor& in, const ast::Node& target, Use use = Use::Assign);
ast::Node* star_target(Cursor& in);

// definitions.cpp
ast::Node* lambda(Cursor& in);
/// A def or a class, with its decorators.
ast::Node* definition(Cursor& in);
std::vector<ast::TypeParameter> type_parameters(Cursor& in);

// simple_statements.cpp
void simple_statements(Cursor& in, ast::Nodes& body);

// compound_statements.cpp
void statement(Cursor& in, ast::Nodes& body);
/// ':' and the statements under it.
ast::Nodes block(Cursor& in);

// patterns.cpp
ast::Node* patterns(Cursor& in);

}  // namespace kukri::syntax
