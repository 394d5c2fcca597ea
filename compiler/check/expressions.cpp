#include "compiler/builtins/semantics/checks.hpp"
#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/check/checker.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/source/stack.hpp"
#include "runtime/types/row_types.hpp"

namespace kukri::check {

using ast::Kind;
using ast::Node;

namespace {

/// A value, or a literal that may yet be folded into a larger one.
struct Operand {
  Span span;
  std::optional<values::Value> literal;
  Val value;
};

Val value_of(Checker& c, const Operand& operand) {
  if (!operand.literal) return operand.value;
  const Span outer = std::exchange(c.b.span, operand.span);
  Val value = builtins::lift(c, *operand.literal);
  c.b.span = outer;
  return value;
}

template <class Fold>
std::optional<values::Value> folded(Fold fold) {
  try {
    return fold();
  } catch (const eval::Unknown&) {
    return std::nullopt;  // Such as 1 / 0, which has a meaning at run time.
  }
}

/// A literal that the evaluator cannot hold is one that a kernel cannot either.
values::Value literal_of(const ast::Constant& node) {
  if (std::optional<values::Value> value = folded([&] { return eval::literal(node); })) return std::move(*value);
  Diagnostic(Code::Conversion, node.span, "this integer fits neither int64 nor uint64").raise();
}

void require_stack(const Node& node) {
  if (stack_is_nearly_full())
    Diagnostic(Code::Limit, node.span, "expressions and calls are nested past the limit of the compiler's stack")
        .raise();
}

Operand operation(Checker& c, const Node& node);

/// Beside an array, a list is as good as a tuple.
Operand side_of_operation(Checker& c, const Node& node) {
  if (node.kind != Kind::List) return operation(c, node);
  Operand list{node.span};
  list.value = check_sequence(c, node);
  return list;
}

/// Arithmetic on literals alone is done as CPython has done it before Numba sees it: `2 ** 63` and `-1` are literals.
Operand operation(Checker& c, const Node& node) {
  require_stack(node);
  Operand result{node.span};
  if (node.kind == Kind::Constant) {
    result.literal = literal_of(node.as<ast::Constant>());
  } else if (node.kind == Kind::UnaryOp) {
    const auto& unary = node.as<ast::Unary>();
    const Operand x = operation(c, *unary.operand);
    c.b.span = node.span;
    if (x.literal) result.literal = folded([&] { return eval::unary(unary.op, *x.literal); });
    if (!result.literal) result.value = builtins::unary(c, unary.op, value_of(c, x));
  } else if (node.kind == Kind::BinOp) {
    const auto& binary = node.as<ast::BinOp>();
    const Operand x = side_of_operation(c, *binary.left);
    const Operand y = side_of_operation(c, *binary.right);
    if (binary.left->kind == Kind::List && !builtins::is_array_like(y.value.type)) refuse_construct(*binary.left);
    if (binary.right->kind == Kind::List && !builtins::is_array_like(x.value.type)) refuse_construct(*binary.right);
    c.b.span = node.span;
    if (x.literal && y.literal)
      result.literal = folded([&] { return eval::binary(binary.op, *x.literal, *y.literal); });
    if (result.literal) return result;
    const Val left = value_of(c, x);
    result.value = builtins::written_binary(c, binary.op, left, value_of(c, y));
  } else {
    result.value = check_expression(c, node);
  }
  return result;
}

/// Counts a type's members at every depth, giving up at the limits, since they can double with each statement.
void require_small(const Checker& c, Type type, int depth, int& count) {
  if (depth > limits::kTupleDepth)
    c.error(Code::Limit, "tuples are nested deeper than the limit of {}", limits::kTupleDepth).raise();
  if (is_row(type)) return;  // A table may be wide, but the program cannot make it wider.
  if (!type.is(TypeKind::Tuple) && !type.is(TypeKind::Composite) && !type.is(TypeKind::Optional)) return;
  count += static_cast<int>(type.members().size());
  if (count > limits::kNestedMembers)
    c.error(Code::Limit, "nested tuples are past the limit of {} members in all", limits::kNestedMembers).raise();
  for (const Type member : type.members()) require_small(c, member, depth + 1, count);
}

Val call(Checker& c, const ast::Call& node) {
  if (node.arguments.empty()) return check_call(c, node);
  const std::string_view name = node.callee->span.text();
  // These take every item, so a list need not be made, nor have a known length.
  const bool takes_all =
      name == "sum" || ((name == "min" || name == "max") && node.arguments.size() == 1 && node.keywords.empty());
  const Kind first = node.arguments.front()->kind;
  return first == Kind::GeneratorExp || (first == Kind::ListComp && takes_all) ? check_reduction(c, node)
                                                                               : check_call(c, node);
}

Val subscript(Checker& c, const ast::Subscript& node) {
  const Val container =
      node.value->kind == Kind::List ? check_sequence(c, *node.value) : check_expression(c, *node.value);
  return builtins::get_item(c, container, check_index(c, container, *node.index));
}

Val compute(Checker& c, const Node& node) {
  switch (node.kind) {
    case Kind::Constant:
    case Kind::UnaryOp:
    case Kind::BinOp: return value_of(c, operation(c, node));
    case Kind::BoolOp:
    case Kind::Compare:
    case Kind::IfExp: return check_choice(c, node);
    case Kind::Name: return read_name(c, node.as<ast::Identifier>());
    case Kind::Tuple: return builtins::tuple_of(check_items(c, node.as<ast::Sequence>().items));
    case Kind::Call: return call(c, node.as<ast::Call>());
    case Kind::Lambda: return define_inner_function(c, node.as<ast::Function>());
    case Kind::Attribute:
      return check_attribute(c, check_expression(c, *node.as<ast::Attribute>().value), node.as<ast::Attribute>().name);
    case Kind::Subscript: return subscript(c, node.as<ast::Subscript>());
    case Kind::JoinedStr: return check_formatted(c, node.as<ast::Sequence>());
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
      return is_changeable(value.type) ? check_expression(c, *node.as<ast::NamedExpr>().target) : value;
    }
    default: refuse_construct(node);
  }
}

/// If it fails, those that follow are still searched for errors of their own.
Val check_item_before(Checker& c, const Node& node, std::span<const Node* const> rest, CheckItem check_item) {
  Val value;
  if (c.recovering([&] { value = check_item(c, node); })) return value;
  if (!c.flow.reachable()) c.flow.resume();
  for (const Slot slot : c.assigned_in(node.span)) c.flow.set(slot, {Binding::State::Failed});
  for (const Node* later : rest) {
    if (later->kind != Kind::Starred) c.attempt(later->span, [&] { check_item(c, *later); });
  }
  throw Abandoned();
}

}  // namespace

void refuse_construct(const Node& node) {
  const std::string_view phrase = phrase_for(node.kind);
  switch (node.kind) {
    case Kind::ListComp:
      Diagnostic(Code::NeedsHeap, node.span, "{} allocates memory, which a kernel cannot", phrase)
          .help("pass it straight to np.array, sum, min, max, any, all or tuple, or fill a cuda.local.array in a loop")
          .raise();
    case Kind::List:
    case Kind::Set:
    case Kind::Dict:
    case Kind::SetComp:
    case Kind::DictComp:
      Diagnostic(Code::NeedsHeap, node.span, "{} allocates memory, which a kernel cannot", phrase)
          .help("use a tuple or np.array for a few values, or cuda.local.array(shape, dtype) for scratch space")
          .raise();
    default: break;
  }
  Diagnostic diagnostic(Code::Unsupported, node.span, "a kernel cannot use {}", phrase);
  if (node.kind == Kind::GeneratorExp)
    diagnostic.help("pass it straight to sum, min, max, any, all or tuple, or write it as a loop");
  if (node.kind == Kind::Delete) diagnostic.help("leave it out: a variable that is no longer read costs nothing");
  if (node.kind == Kind::ClassDef) diagnostic.help("define the class at the top of the file");
  if (node.kind == Kind::Yield || node.kind == Kind::YieldFrom)
    diagnostic.help("write the values into an array, or take a function to call with each");
  if (node.kind == Kind::Import || node.kind == Kind::ImportFrom)
    diagnostic.help("move the import to the top of the file");
  if (node.kind == Kind::Try || node.kind == Kind::TryStar)
    diagnostic.help("an exception ends its thread, and the host sees it at the next synchronisation");
  diagnostic.raise();
}

Val check_index(Checker& c, const Val& container, const Node& node) {
  const auto check_part = [](Checker& inner, const Node& part) {
    return part.kind == Kind::List ? builtins::small_of(inner, check_sequence(inner, part)).val()
                                   : check_expression(inner, part);
  };
  if (!builtins::is_array_like(container.type)) return check_expression(c, node);
  const bool has_list =
      node.kind == Kind::Tuple && std::ranges::count(node.as<ast::Sequence>().items, Kind::List, &Node::kind) > 0;
  return has_list ? builtins::tuple_of(check_items(c, node.as<ast::Sequence>().items, check_part))
                  : check_part(c, node);
}

Val check_expression(Checker& c, const Node& node) {
  require_stack(node);
  const Span outer = std::exchange(c.b.span, node.span);
  const std::size_t reads = c.sharing.mark();
  const Sharing::Within within(c.sharing, Sharing::Within::Construct);
  Val value = finish_expression(c, node, compute(c, node), reads);
  c.b.span = outer;
  return value;
}

Val finish_expression(Checker& c, const Node& node, Val value, std::size_t reads) {
  c.sharing.forget(reads, value);
  if (value.type.is(TypeKind::Array)) value = builtins::with_known_extents(c, std::move(value));
  const std::size_t size = value.type.members().size() + value.parts.size();
  c.spend(1 + (node.kind == Kind::Name ? size / 16 : size));
  if (value.type.is(TypeKind::Constant) && c.unit.constants[value.type].is<values::Builtin>())
    c.library_names[c.unit.constants[value.type].as<values::Builtin>()->path.str()] = node.span;
  return value;
}

// Where the language has no such attribute, the host program may: its scope answers ".name" with an Overloaded
// function, and whether that is a method.
Val check_attribute(Checker& c, const Val& object, Name name) {
  try {
    return builtins::get_attribute(c, object, name);
  } catch (const CompileError& error) {
    if (error.diagnostics().front().code != Code::Attribute || object.type.is(TypeKind::Constant)) throw;
    const values::Value added = c.frame().scope->lookup(Name("." + name.str())).value_or(values::Value());
    if (!added.is<values::Tuple>()) throw;
    const values::Values& pair = added.as<values::Tuple>()->items;
    const Val function = builtins::lift(c, pair.front());
    return eval::truth(pair.back()) ? builtins::composite_of(Form::Method, {function, object})
                                    : c.call(function, {object});
  }
}

Vals check_arguments(Checker& c, const Val& callee, const ast::Nodes& nodes) {
  static constexpr std::string_view kInOrder[] = {
      "enumerate", "zip", "reversed", "tuple", "numba.literal_unroll", "math.dist", "math.sumprod"};
  static constexpr std::string_view kInAnyOrder[] = {"all", "any",    "max",       "min",
                                                     "sum", "sorted", "math.fsum", "math.prod"};
  const values::Value known = callee.type.is(TypeKind::Constant) ? c.unit.constants[callee.type] : values::Value();
  const std::string_view path =
      known.is<values::Builtin>() ? std::string_view(known.as<values::Builtin>()->path.str()) : "";
  if (std::ranges::count(kInOrder, path) > 0)
    return check_items(c, nodes, [](Checker& inner, const Node& each) { return check_collection(inner, each); });
  if (std::ranges::count(kInAnyOrder, path) > 0 && !nodes.empty() && (nodes.size() == 1 || !path.starts_with('m'))) {
    Vals all = check_items(c, {nodes.front()},
                           [](Checker& inner, const Node& each) { return check_collection(inner, each, false); });
    std::ranges::copy(check_items(c, {nodes.begin() + 1, nodes.end()}), std::back_inserter(all));
    return all;
  }
  const bool only_reads = path.starts_with("numpy.") || known.is<values::TypeValue>() || path == "min" || path == "max";
  return check_items(c, nodes, only_reads ? check_sequence : check_expression);
}

Vals check_items(Checker& c, const ast::Nodes& nodes, CheckItem check_item) {
  Vals values;
  for (const Node* const& node : nodes) {
    if (node->kind != Kind::Starred) {
      const auto rest = std::span(nodes).subspan(&node - nodes.data() + 1);
      values.push_back(rest.empty() ? check_item(c, *node) : check_item_before(c, *node, rest, check_item));
      continue;
    }
    const Val spread = check_collection(c, *node->as<ast::Wrapper>().value);
    const std::optional<Vals> items = builtins::known_items(c, builtins::operand_of(c, spread));
    if (!items)
      Diagnostic(Code::NotConstant, node->span, "the length of what '*' spreads must be known at compile time").raise();
    values.insert(values.end(), items->begin(), items->end());
    if (values.size() > limits::kTupleMembers) break;
  }
  if (values.size() > limits::kTupleMembers)
    c.error(Code::Limit, "this is past the limit of {} members in a tuple", limits::kTupleMembers).raise();
  int count = 0;
  for (const Val& value : values) require_small(c, value.type, 1, count);
  return values;
}

}  // namespace kukri::check
