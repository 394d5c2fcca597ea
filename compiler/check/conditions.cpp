// Expressions that branch.
#include "compiler/builtins/semantics/instance_tests.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/check/checker.hpp"

namespace kukri::check {

using ast::Kind;
using ast::Node;

namespace {

/// Whether it is NA, named outright. A variable may hold NA in one round of a loop, and a value in the next.
bool names_null(const Checker& c, const Node& node, const Val& value) {
  const bool is_global = node.kind == Kind::Name && !c.frame().find(node.as<ast::Identifier>().name);
  return value.type == null_type() && (is_global || node.kind == Kind::Attribute);
}

/// `x == NA` looks like a test for a null, and is never true.
void refuse_equality_with_null(const Checker& c, const ast::Compare& node, const Val& left, const Val& right) {
  const bool is_equality = node.ops.front() == ast::CompareOp::Eq || node.ops.front() == ast::CompareOp::NotEq;
  if (!c.unit.reads_rows || !is_equality || node.ops.size() > 1) return;
  if (!names_null(c, *node.left, left) && !names_null(c, *node.comparators.front(), right)) return;
  Diagnostic(Code::Operands, node.span, "a comparison with NA is null, and so false, whatever the other side is")
      .help("test for a null with `is NA` or `is not NA`")
      .raise();
}

Val right_side(Checker& c, const ast::Compare& node, std::size_t i) {
  const bool searches = node.ops[i] == ast::CompareOp::In || node.ops[i] == ast::CompareOp::NotIn;
  const Node& side = *node.comparators[i];
  if (!searches || i + 1 < node.ops.size()) return check_expression(c, side);
  if (side.kind == Kind::Set) return builtins::tuple_of(check_items(c, side.as<ast::Sequence>().items));
  if (side.kind == Kind::List || side.kind == Kind::ListComp) return check_collection(c, side);
  const Val value = list_as_tuple(c, check_expression(c, side), side.span.text());
  const builtins::UserClass* const owner = builtins::class_of(c, value.type);
  return owner != nullptr && !builtins::find_member(*owner, Name("__contains__")) ? as_collection(c, value) : value;
}

Branches comparison_chain(Checker& c, const ast::Compare& node) {
  Val left = check_expression(c, *node.left);
  return short_circuit(c, node.ops.size(), true, [&](std::size_t i) {
    const Val right = right_side(c, node, i);
    refuse_equality_with_null(c, node, left, right);
    return c.flow.split(builtins::compare(c, node.ops[i], std::exchange(left, right), right));
  });
}

/// Whether it can be evaluated again with no effect.
bool only_names(const Node& node) {
  if (node.kind == Kind::Attribute) return only_names(*node.as<ast::Attribute>().value);
  if (node.kind != Kind::Tuple) return node.kind == Kind::Name;
  return std::ranges::all_of(node.as<ast::Sequence>().items, [](const Node* each) { return only_names(*each); });
}

/// A value that several paths give.
class Outcome {
 public:
  explicit Outcome(Checker& c) : c_(c), slot_(c.flow.new_slot()) {}

  void add(Edges edges, Span where, const std::function<Val()>& value) {
    c_.flow.enter(std::move(edges));
    if (!c_.flow.reachable()) return;
    if (attempt(where, [&] { c_.flow.assign(slot_, value(), where); })) append(edges_, c_.flow.leave());
  }

  /// A path that fails leaves the others to give the type, which is how a recursion finds its base case.
  bool attempt(Span where, const std::function<void()>& step) {
    if (c_.attempt(where, step)) return true;
    c_.flow.set(slot_, {Binding::State::Failed});
    append(edges_, c_.flow.leave());
    return false;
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

/// The first comparison that is false or null, and otherwise the last.
Val comparison_chain_value(Checker& c, const ast::Compare& node) {
  Val left = check_expression(c, *node.left);
  if (node.ops.size() == 1) {
    const Val right = right_side(c, node, 0);
    refuse_equality_with_null(c, node, left, right);
    return builtins::comparison_value(c, node.ops.front(), left, right);
  }
  Outcome outcome(c);
  for (std::size_t i = 0; i < node.ops.size() && c.flow.reachable(); ++i) {
    const Val right = right_side(c, node, i);
    Val value = builtins::comparison_value(c, node.ops[i], std::exchange(left, right), right);
    Branches branches = c.flow.split(i + 1 == node.ops.size() ? c.b.boolean(false) : builtins::truth(c, value));
    outcome.add(std::move(branches.no), node.span, [&] { return value; });
    c.flow.enter(std::move(branches.yes));
  }
  return outcome.finish();
}

Val boolean_value(Checker& c, const ast::BoolOp& node) {
  Outcome outcome(c);
  for (const Node* operand : node.values) {
    if (!c.flow.reachable()) break;
    Val value;
    if (!outcome.attempt(operand->span, [&] { value = check_expression(c, *operand); })) break;
    Branches branches =
        c.flow.split(operand == node.values.back() ? c.b.boolean(!node.is_and) : builtins::truth(c, value));
    outcome.add(std::move(node.is_and ? branches.no : branches.yes), operand->span, [&] { return value; });
    c.flow.enter(std::move(node.is_and ? branches.yes : branches.no));
  }
  return outcome.finish();
}

}  // namespace

Branches short_circuit(Checker& c, std::size_t count, bool continues_on,
                       const std::function<Branches(std::size_t)>& test) {
  Edges decided;
  for (std::size_t i = 0; i < count && c.flow.reachable(); ++i) {
    Branches branches = test(i);
    append(decided, std::move(continues_on ? branches.no : branches.yes));
    c.flow.enter(std::move(continues_on ? branches.yes : branches.no));
  }
  return continues_on ? Branches{c.flow.leave(), std::move(decided)} : Branches{std::move(decided), c.flow.leave()};
}

Edges narrowing(Checker& c, Edges edges, const Node& subject, const Node& classes, bool answer) {
  const std::optional<Slot> slot =
      subject.kind == Kind::Name ? c.frame().find(subject.as<ast::Identifier>().name) : std::nullopt;
  if (!slot || edges.empty() || !builtins::may_be_object(c, c.flow.on(edges.front(), *slot).value.type) ||
      !only_names(classes))
    return edges;
  c.flow.enter(std::move(edges));
  Binding binding = c.flow[*slot];
  const std::optional<values::Value> known = builtins::lower(c, check_expression(c, classes));
  if (known && binding.state == Binding::State::Assigned) {
    binding.value = builtins::narrowed(c, binding.value, *known, answer);
    c.flow.set(*slot, std::move(binding));
  }
  return c.flow.leave();
}

Branches check_condition(Checker& c, const Node& node) {
  const Sharing::Extent extent(c.sharing);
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
  Branches branches = c.flow.split(builtins::truth(c, check_expression(c, node)));
  const auto* const call = dynamic_cast<const ast::Call*>(&node);
  if (call == nullptr || call->callee->span.text() != "isinstance" || call->arguments.size() != 2) return branches;
  if (branches.yes.empty() || branches.no.empty() || c.frame().find(Name("isinstance")) ||
      c.frame().scope->lookup(Name("isinstance")).value_or(values::Value()).is<values::Function>())
    return branches;
  branches.yes = narrowing(c, std::move(branches.yes), *call->arguments[0], *call->arguments[1], true);
  branches.no = narrowing(c, std::move(branches.no), *call->arguments[0], *call->arguments[1], false);
  return branches;
}

Val check_choice(Checker& c, const Node& node) {
  if (node.kind == Kind::BoolOp) return boolean_value(c, node.as<ast::BoolOp>());
  if (node.kind == Kind::Compare) return comparison_chain_value(c, node.as<ast::Compare>());
  const auto& choice = node.as<ast::IfExp>();
  Branches branches = check_condition(c, *choice.test);
  c.b.span = node.span;
  Outcome outcome(c);
  for (const bool holds : {true, false}) {
    const Node& side = holds ? *choice.body : *choice.orelse;
    outcome.add(std::move(holds ? branches.yes : branches.no), side.span, [&] { return check_expression(c, side); });
  }
  return outcome.finish();
}

}  // namespace kukri::check
