#include "compiler/builtins/iteration.hpp"
#include "compiler/builtins/operators.hpp"
#include "compiler/check/checker.hpp"
#include "compiler/eval/library.hpp"
#include "compiler/eval/operators.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/source/stack.hpp"

namespace kukri::check {

using ast::Kind;
using ast::Node;

namespace {

/// Arithmetic on literals alone, which CPython has done before Numba sees it: `2 ** 63` and `-1` are literals.
std::optional<eval::Value> fold_literals(const Node& node) {
  if (node.kind == Kind::Constant) return eval::literal(node.as<ast::Constant>());
  if (node.kind == Kind::UnaryOp) {
    const std::optional<eval::Value> operand = fold_literals(*node.as<ast::Unary>().operand);
    return operand ? std::optional(eval::unary(node.as<ast::Unary>().op, *operand)) : std::nullopt;
  }
  if (node.kind != Kind::BinOp) return std::nullopt;
  // The right side first: a long chain leans left, and its right operands rule it out at once.
  const auto& operation = node.as<ast::BinOp>();
  const std::optional<eval::Value> right = fold_literals(*operation.right);
  const std::optional<eval::Value> left = right ? fold_literals(*operation.left) : std::nullopt;
  return left && right ? std::optional(eval::binary(operation.op, *left, *right)) : std::nullopt;
}

std::optional<Val> folded(Checker& c, const Node& node) {
  try {
    const std::optional<eval::Value> value = fold_literals(node);
    return value ? std::optional(builtins::lift(c, *value)) : std::nullopt;
  } catch (const eval::Unknown&) {
    return std::nullopt;  // Such as 1 / 0, which has a meaning at run time.
  }
}

Val read_name(Checker& c, const ast::Identifier& node) {
  const Frame& frame = c.frame();
  if (const std::optional<Slot> slot = frame.find(node.name)) return c.read(*slot, "'" + node.name.str() + "'");
  std::optional<eval::Value> value = frame.scope->lookup(node.name);
  if (!value) value = eval::python_builtin(node.name);
  if (value) return builtins::lift(c, *value, node.name.str());

  std::vector<std::string> candidates = frame.scope->names();
  std::ranges::copy(eval::python_builtin_names(), std::back_inserter(candidates));
  for (const Frame* each = &frame; each != nullptr; each = each->enclosing) {
    for (const auto& variable : each->variables) candidates.push_back(variable.first.str());
  }
  Diagnostic diagnostic = c.error(Code::UndefinedName, "the name '{}' is not defined", node.name.str());
  if (node.name == "math" || node.name == "cmath" || node.name == "operator")
    diagnostic.help("add 'import {}'", node.name.str()).raise();
  if (node.name == "np") diagnostic.help("add 'import numpy as np'").raise();
  if (node.name == "cuda" || numba_type_named(node.name.str()))
    diagnostic.help("add 'from kukri import {}'", node.name.str());
  diagnostic.suggest(node.name.str(), candidates).raise();
}

/// A literal that the evaluator cannot hold is one that a kernel cannot either.
[[noreturn]] void refuse_literal(const ast::Constant& node) {
  if (node.type == ast::Constant::Type::Bytes)
    Diagnostic(Code::Unsupported, node.span, "a kernel cannot use a bytes literal").raise();
  Diagnostic(Code::Conversion, node.span, "this integer fits neither int64 nor uint64").raise();
}

Val operation(Checker& c, const Node& node) {
  if (std::optional<Val> value = folded(c, node)) return *value;
  if (node.kind == Kind::Constant) refuse_literal(node.as<ast::Constant>());
  if (node.kind == Kind::UnaryOp)
    return builtins::unary(c, node.as<ast::Unary>().op, check_expression(c, *node.as<ast::Unary>().operand));
  const auto& binary = node.as<ast::BinOp>();
  const Val left = check_expression(c, *binary.left);
  return builtins::binary(c, binary.op, left, check_expression(c, *binary.right));
}

Val compute(Checker& c, const Node& node) {
  switch (node.kind) {
    case Kind::Constant:
    case Kind::UnaryOp:
    case Kind::BinOp: return operation(c, node);
    case Kind::BoolOp:
    case Kind::Compare:
    case Kind::IfExp: return check_choice(c, node);
    case Kind::Name: return read_name(c, node.as<ast::Identifier>());
    case Kind::Tuple: return builtins::tuple_of(check_items(c, node.as<ast::Sequence>().items));
    case Kind::Call: return check_call(c, node.as<ast::Call>());
    case Kind::Lambda: return define_inner_function(c, node.as<ast::Function>());
    case Kind::Attribute:
      return builtins::get_attribute(c, check_expression(c, *node.as<ast::Attribute>().value),
                                     node.as<ast::Attribute>().name);
    case Kind::Subscript: {
      const Val container = check_expression(c, *node.as<ast::Subscript>().value);
      return builtins::get_item(c, container, check_expression(c, *node.as<ast::Subscript>().index));
    }
    case Kind::Slice: {
      const auto& slice = node.as<ast::Slice>();
      Vals bounds;
      for (const Node* bound : {slice.lower, slice.upper, slice.step})
        bounds.push_back(bound != nullptr ? check_expression(c, *bound) : Val());
      return builtins::composite_of(Form::Slice, bounds);
    }
    case Kind::NamedExpr: {
      Val value = check_expression(c, *node.as<ast::NamedExpr>().value);
      assign(c, *node.as<ast::NamedExpr>().target, value);
      return value;
    }
    default: refuse_construct(node);
  }
}

}  // namespace

void refuse_construct(const Node& node) {
  const std::string_view phrase = phrase_for(node.kind);
  switch (node.kind) {
    case Kind::List:
    case Kind::Set:
    case Kind::Dict:
    case Kind::ListComp:
    case Kind::SetComp:
    case Kind::DictComp:
      Diagnostic(Code::NeedsHeap, node.span, "{} allocates memory, which a kernel cannot", phrase)
          .help("use a tuple for a few fixed values, or cuda.local.array(shape, dtype) for scratch space")
          .raise();
    default: break;
  }
  Diagnostic diagnostic(Code::Unsupported, node.span, "a kernel cannot use {}", phrase);
  if (node.kind == Kind::JoinedStr) diagnostic.help("give print() the pieces as separate arguments");
  if (node.kind == Kind::GeneratorExp) diagnostic.help("write it as a loop");
  if (node.kind == Kind::Import || node.kind == Kind::ImportFrom)
    diagnostic.help("move the import to the top of the file");
  if (node.kind == Kind::Try || node.kind == Kind::TryStar)
    diagnostic.help("an exception ends its thread, and the host sees it at the next synchronisation");
  diagnostic.raise();
}

Val check_expression(Checker& c, const Node& node) {
  if (stack_is_nearly_full())
    Diagnostic(Code::Limit, node.span, "expressions and calls are nested past the limit of the compiler's stack")
        .raise();
  const Span outer = std::exchange(c.b.span, node.span);
  Val value = compute(c, node);
  c.b.span = outer;
  return value;
}

Vals check_items(Checker& c, const ast::Nodes& nodes) {
  Vals values;
  for (const Node* node : nodes) {
    if (node->kind != Kind::Starred) {
      values.push_back(check_expression(c, *node));
      continue;
    }
    const std::optional<Vals> items = builtins::known_items(c, check_expression(c, *node->as<ast::Wrapper>().value));
    if (!items)
      Diagnostic(Code::NotConstant, node->span, "the length of what '*' spreads must be known at compile time").raise();
    values.insert(values.end(), items->begin(), items->end());
  }
  std::size_t parts = 0;
  for (const Val& value : values) parts += value.parts.size();
  if (std::max(values.size(), parts / 4) > limits::kTupleMembers)
    c.error(Code::Limit, "this is past the limit of {} members in a tuple", limits::kTupleMembers).raise();
  return values;
}

}  // namespace kukri::check
