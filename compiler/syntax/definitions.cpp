// def, lambda and class.
#include "compiler/syntax/grammar.hpp"

namespace kukri::syntax {

using ast::Kind;
using ast::Node;
using ParameterKind = ast::Parameter::Kind;

namespace {

ast::Parameter parameter(Cursor& in, ParameterKind kind, bool annotated) {
  ast::Parameter result;
  result.kind = kind;
  result.span = in.span();
  result.name = in.expect_name();
  if (annotated && in.accept(":"))
    result.annotation = kind == ParameterKind::Star ? star_expression(in) : expression(in);
  if ((kind == ParameterKind::Ordinary || kind == ParameterKind::KeywordOnly) && in.accept("="))
    result.default_value = expression(in);
  return result;
}

std::vector<ast::Parameter> parameters(Cursor& in, std::string_view closer) {
  const bool annotated = closer == ")";
  std::vector<ast::Parameter> list;
  ParameterKind kind = ParameterKind::Ordinary;
  while (!in.sees(closer)) {
    if (!list.empty() && list.back().kind == ParameterKind::DoubleStar)
      syntax_error(in.span(), "no parameter can follow a '**' parameter");
    if (kind == ParameterKind::Ordinary && !list.empty() && list.front().kind == kind && in.accept("/")) {
      for (ast::Parameter& earlier : list) earlier.kind = ParameterKind::PositionalOnly;
    } else if (kind == ParameterKind::Ordinary && in.accept("*")) {
      kind = ParameterKind::KeywordOnly;
      if (!in.sees(",") || in.kind(1) != TokenKind::Name) list.push_back(parameter(in, ParameterKind::Star, annotated));
    } else if (in.accept("**")) {
      list.push_back(parameter(in, ParameterKind::DoubleStar, annotated));
    } else {
      const bool needs_default =
          kind == ParameterKind::Ordinary && !list.empty() && list.back().default_value != nullptr;
      list.push_back(parameter(in, kind, annotated));
      if (needs_default && list.back().default_value == nullptr) {
        syntax_error(list.back().span, "a parameter without a default cannot follow one with a default");
      }
    }
    if (!in.accept(",")) break;
  }
  return list;
}

void function_body(Cursor& in, ast::Function& function, ast::Nodes (*body)(Cursor&)) {
  ast::Names& outer = in.enter_scope(function.names);
  for (const ast::Parameter& each : function.parameters) in.bind(each.name, each.span);
  function.body = body(in);
  in.leave_scope(outer);
  in.add_function(function);
}

Node* function_definition(Cursor& in, Span start, ast::Nodes decorators) {
  auto& node = in.begin<ast::Function>(in.accept("async") ? Kind::AsyncFunctionDef : Kind::FunctionDef, start);
  node.decorators = std::move(decorators);
  in.expect("def");
  node.name_span = in.span();
  node.name = in.expect_name();
  in.bind(node.name, node.name_span);
  node.type_parameters = type_parameters(in);
  in.expect("(");
  node.parameters = parameters(in, ")");
  in.expect(")");
  if (in.accept("->")) node.returns = expression(in);
  function_body(in, node, block);
  return in.finish(node);
}

Node* class_definition(Cursor& in, Span start, ast::Nodes decorators) {
  auto& node = in.begin<ast::Class>(Kind::ClassDef, start);
  node.decorators = std::move(decorators);
  const Span name = in.span();
  node.name = in.expect_name();
  in.bind(node.name, name);
  node.type_parameters = type_parameters(in);
  if (in.accept("(")) arguments(in, {}, node.bases, node.keywords);
  ast::Names& outer = in.enter_scope(node.names);
  node.body = block(in);
  in.leave_scope(outer);
  return in.finish(node);
}

}  // namespace

std::vector<ast::TypeParameter> type_parameters(Cursor& in) {
  std::vector<ast::TypeParameter> list;
  if (!in.accept("[")) return list;
  do {
    ast::TypeParameter each;
    each.stars = in.accept("*") ? 1 : in.accept("**") ? 2 : 0;
    each.name = in.expect_name();
    if (each.stars == 0 && in.accept(":")) each.bound = expression(in);
    if (in.accept("=")) each.default_value = each.stars == 1 ? star_expression(in) : expression(in);
    list.push_back(each);
  } while (in.accept(",") && !in.sees("]"));
  in.expect("]");
  return list;
}

Node* lambda(Cursor& in) {
  auto& node = in.begin<ast::Function>(Kind::Lambda, in.take());
  node.name = Name("<lambda>");
  node.name_span = node.span;
  node.parameters = parameters(in, ":");
  in.expect(":");
  function_body(in, node, [](Cursor& inner) {
    auto& result = inner.begin<ast::Wrapper>(Kind::Return, inner.span());
    result.value = expression(inner);
    return ast::Nodes{inner.finish(result)};
  });
  return in.finish(node);
}

Node* definition(Cursor& in) {
  const Span start = in.span();
  ast::Nodes decorators;
  while (in.accept("@")) {
    decorators.push_back(named_expression(in));
    if (!in.accept(TokenKind::Newline)) in.expected("the end of the line");
  }
  return in.accept("class") ? class_definition(in, start, std::move(decorators))
                            : function_definition(in, start, std::move(decorators));
}

}  // namespace kukri::syntax
