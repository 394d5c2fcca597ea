#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/check/checker.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::check {

using ast::Kind;
using ast::Node;

namespace {

bool is_bounds_test(const Node& node) {
  if (node.kind == Kind::BoolOp) {
    return std::ranges::all_of(node.as<ast::BoolOp>().values, [](const Node* each) { return is_bounds_test(*each); });
  }
  const auto orders = [](ast::CompareOp op) { return op >= ast::CompareOp::Lt && op <= ast::CompareOp::GtE; };
  return node.kind == Kind::Compare && std::ranges::all_of(node.as<ast::Compare>().ops, orders);
}

/// A test that fails hides both sides, since it may have been meant to rule one out. But a bounds test seldom is,
/// and often guards all of a kernel.
Branches check_test(Checker& c, const Node& test) {
  if (!is_bounds_test(test)) return check_condition(c, test);
  Branches branches;
  if (c.attempt(test.span, [&] { branches = check_condition(c, test); })) return branches;
  return c.flow.split(c.b.parameter(c.b.block(), Repr::I1));
}

/// A chain of `elif`s is one join, however long.
void check_if(Checker& c, const ast::If& first) {
  Edges done;
  for (const ast::If* node = &first; node != nullptr;) {
    Branches branches = check_test(c, *node->test);
    c.flow.enter(std::move(branches.yes));
    check_block(c, node->body);
    append(done, c.flow.leave());
    c.flow.enter(std::move(branches.no));
    const ast::Nodes& orelse = node->orelse;
    node = c.flow.reachable() && orelse.size() == 1 ? dynamic_cast<const ast::If*>(orelse.front()) : nullptr;
    if (node == nullptr) check_block(c, orelse);
  }
  append(done, c.flow.leave());
  c.flow.enter(std::move(done));
}

bool holds_iterator(const Checker& c, Type type) {
  return builtins::is_iterator(c, type) ||
         std::ranges::any_of(type.members(), [&](Type member) { return holds_iterator(c, member); });
}

/// A tuple is fresh if nothing else will hold any of its members.
Val check_result(Checker& c, const Node& node) {
  if (node.kind != Kind::Tuple) return check_expression(c, node);
  const Vals items = check_items(c, node.as<ast::Sequence>().items);
  Val tuple = builtins::tuple_of(items);
  tuple.is_fresh = std::ranges::all_of(
      items, [&](const Val& each) { return !is_changeable(each.type) || outlives_its_holder(c, each); });
  return finish_expression(c, node, std::move(tuple), c.sharing.mark());
}

void check_return(Checker& c, const ast::Wrapper& node) {
  Val value = node.value != nullptr ? check_result(c, *node.value) : Val();
  if (c.instance.is_kernel && c.active.size() == 1 && !value.is_none()) {
    c.error(Code::KernelReturn, "kernels are void, but this returns {}", value.type.str())
        .help("write the result into an array argument, or make '{}' a device function with device=True",
              c.instance.function->name())
        .raise();
  }
  if (c.active.size() == 1 && holds_iterator(c, value.type)) {
    c.error(Code::NeedsHeap, "a device function cannot return an iterator")
        .help("return what it goes through, and call iter() on that")
        .raise();
  }
  leave_frame(c, std::move(value), node.span);
}

void check_loop_exit(Checker& c, const Node& node) {
  if (c.frame().loops.empty()) c.error(Code::Syntax, "{} is outside a loop", phrase_for(node.kind)).raise();
  Frame::Loop& loop = c.frame().loops.back();
  append(node.kind == Kind::Break ? loop.breaks : loop.continues, c.flow.leave());
}

bool is_function(const Checker& c, Type type) {
  if (!type.is(TypeKind::Constant)) return type.is(Form::Method) || type.is(Form::Partial);
  const values::Value& value = c.unit.constants[type];
  if (const auto* named = value.as<values::Builtin>()) return builtins::find_entry(named->path.str()) != nullptr;
  return value.is<values::Function>() || value.is<InnerFunction>();
}

/// A bare `cuda.syncthreads` is legal, and is a race that can take days to find.
void check_for_effect(Checker& c, const Node& node) {
  if (node.kind == Kind::Constant) return;
  const Val value = check_expression(c, node);
  Diagnostic warning(Code::NoEffect, {}, "this statement has no effect");
  if ((node.kind == Kind::Name || node.kind == Kind::Attribute) && is_function(c, value.type))
    warning.help("to call it, write {}()", node.span.text());
  if (node.kind == Kind::Compare && node.as<ast::Compare>().ops == std::vector{ast::CompareOp::Eq})
    warning.help("to assign, write '='");
  if (warning.way_out.empty()) return;
  warning.place = Place(node.span);
  warning.severity = Severity::Warning;
  c.unit.warnings.push_back(std::move(warning));
}

void check_statement(Checker& c, const Node& node) {
  c.b.span = node.span;
  c.spend(1);
  switch (node.kind) {
    case Kind::Pass:
    case Kind::Global:
    case Kind::Nonlocal: return;
    case Kind::Break:
    case Kind::Continue: return check_loop_exit(c, node);
    case Kind::Return: return check_return(c, node.as<ast::Wrapper>());
    case Kind::If: return check_if(c, node.as<ast::If>());
    case Kind::For:
    case Kind::While: return check_loop(c, node.as<ast::Loop>());
    case Kind::Match: return check_match(c, node.as<ast::Match>());
    case Kind::Raise: return check_raise(c, node.as<ast::Raise>());
    case Kind::Assert: return check_assert(c, node.as<ast::Assert>());
    case Kind::AugAssign: return check_augmented(c, node.as<ast::BinOp>());
    case Kind::Expr: return check_for_effect(c, *node.as<ast::Wrapper>().value);
    case Kind::Assign: return check_assignment(c, node.as<ast::Assign>().targets, *node.as<ast::Assign>().value);
    case Kind::AnnAssign: {
      const auto& assignment = node.as<ast::AnnAssign>();
      if (assignment.value != nullptr) check_assignment(c, {assignment.target}, *assignment.value);
      return;
    }
    case Kind::FunctionDef: {
      const auto& definition = node.as<ast::Function>();
      return c.bind(definition.name, definition.name_span, define_inner_function(c, definition));
    }
    default: refuse_construct(node);
  }
}

/// Lets checking go on after a statement that failed, without errors that only follow from it.
void recover_from(Checker& c, const Node& statement) {
  Frame& frame = c.frame();
  c.flow.resume();
  for (const Slot slot : c.assigned_in(statement.span)) c.flow.set(slot, {Binding::State::Failed});
  const bool holds_blocks = statement.kind >= Kind::For && statement.kind <= Kind::TryStar;
  frame.skipped_code = frame.skipped_code || holds_blocks;
  if (statement.kind != Kind::Return && statement.kind != Kind::Raise) return;
  c.flow.set(frame.result, {Binding::State::Failed});
  append(frame.returns, c.flow.leave());
}

}  // namespace

void check_block(Checker& c, const ast::Nodes& body) {
  const std::size_t reads = c.reads.size();
  for (const Node* statement : body) {
    if (!c.flow.reachable()) return;
    if (c.errors.size() > limits::kErrorsReported) {
      c.frame().skipped_code = true;
      return;
    }
    const Sharing::Extent extent(c.sharing);
    const Sharing::Within within(c.sharing, Sharing::Within::Construct);
    if (!c.recovering([&] { check_statement(c, *statement); })) recover_from(c, *statement);
    c.reads.resize(reads);
  }
}

}  // namespace kukri::check
