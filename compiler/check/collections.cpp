// What a kernel cannot hold, but can go through or search: lists, sets, dicts and objects. Each becomes a tuple there.
#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/check/checker.hpp"

namespace kukri::check {

using ast::Kind;
using ast::Node;

namespace {

[[noreturn]] void refuse_iterator(Span where) {
  Diagnostic(Code::Unsupported, where,
             "a kernel can run an '__iter__' only if it is made of 'yield' statements, or returns iter()")
      .help("write 'yield self.x', or 'return iter((self.x, self.y))'")
      .raise();
}

/// Adds what one statement of an `__iter__` gives. Only its first can give a number of items that is not known.
void add_items(Checker& c, const Node& statement, std::optional<Val>& items) {
  const bool has_value = statement.kind == Kind::Expr || statement.kind == Kind::Return;
  const Node* const value = has_value ? statement.as<ast::Wrapper>().value : nullptr;
  if (value != nullptr && value->kind == Kind::Constant && statement.kind == Kind::Expr) return;
  const auto* const call = dynamic_cast<const ast::Call*>(value);
  const Node* given = nullptr;
  if (statement.kind == Kind::Return && call != nullptr && call->arguments.size() == 1 && !items) {
    const Val callee = check_expression(c, *call->callee);
    if (callee.type.is(TypeKind::Constant) && c.unit.constants[callee.type].is_builtin("iter"))
      given = call->arguments.front();
  } else if (statement.kind == Kind::Expr && (value->kind == Kind::Yield || value->kind == Kind::YieldFrom)) {
    given = value->as<ast::Wrapper>().value;
  }
  if (given == nullptr) refuse_iterator(statement.span);
  const Val more =
      value->kind == Kind::Yield ? builtins::tuple_of({check_expression(c, *given)}) : check_collection(c, *given);
  const auto members = [&](const Val& each) {
    return builtins::members_of(builtins::call_builtin(c, "tuple", {each}));
  };
  Vals all = items ? members(*items) : Vals();
  if (items) std::ranges::copy(members(more), std::back_inserter(all));
  items = items ? builtins::tuple_of(all) : more;
}

/// A generator has nowhere to keep its state, so all its items are taken at once.
Val items_of_object(Checker& c, const Val& object, const builtins::Member& method) {
  const std::shared_ptr<values::Function> function =
      method.written ? method.written->share<values::Function>() : nullptr;
  if (!function || function->parameter_count() != 1) refuse_iterator(c.b.span);
  c.count_expansion();
  c.unit.program.sources.push_back(function->tree);
  Frame& frame = c.new_frame(*function->definition, function->scope, nullptr);
  enter_frame(c, frame, {object});
  std::optional<Val> items;
  for (const Node* statement : function->definition->body) {
    add_items(c, *statement, items);
    if (statement->kind == Kind::Return) break;
  }
  c.active.pop_back();
  if (!items) refuse_iterator(function->definition->name_span);
  c.flow.assign(frame.result, *items, c.b.span);
  return c.close_frame(frame, "the items");
}

}  // namespace

Val list_as_tuple(Checker& c, const Val& value, std::string_view what) {
  const auto* const list =
      value.type.is(TypeKind::Constant) ? c.unit.constants[value.type].as<values::List>() : nullptr;
  return list != nullptr ? builtins::lift(c, values::make<values::Tuple>(list->items), what) : value;
}

Val as_collection(Checker& c, const Val& value, bool in_order) {
  const values::Value known = value.type.is(TypeKind::Constant) ? c.unit.constants[value.type] : values::Value();
  if (known.is<values::Dict>() || value.type.is(Form::Keywords)) return builtins::call_builtin(c, "dict.keys", {value});
  if (known.is<values::Set>() && !in_order)
    return builtins::lift(c, values::make<values::Tuple>(known.as<values::Set>()->items));
  if (!builtins::may_be_object(c, value.type)) return list_as_tuple(c, value, "this");
  const Val object = builtins::operand_of(c, value);
  const builtins::UserClass* const owner = builtins::class_of(c, object.type);
  if (owner == nullptr) return c.split(object, [&](const Val& each) { return as_collection(c, each, in_order); });
  const std::optional<builtins::Member> method = builtins::find_member(*owner, Name("__iter__"));
  return method ? items_of_object(c, object, *method) : object;
}

Val check_sequence(Checker& c, const Node& node) {
  if (node.kind == Kind::ListComp) return check_comprehension(c, node.as<ast::Comprehension>());
  if (node.kind == Kind::List || node.kind == Kind::Tuple)
    return builtins::tuple_of(check_items(c, node.as<ast::Sequence>().items, check_sequence));
  return list_as_tuple(c, check_expression(c, node), node.span.text());
}

Val check_collection(Checker& c, const Node& node, bool in_order) {
  if (node.kind == Kind::List) return builtins::tuple_of(check_items(c, node.as<ast::Sequence>().items));
  if (node.kind == Kind::ListComp) return check_comprehension(c, node.as<ast::Comprehension>());
  return as_collection(c, list_as_tuple(c, check_expression(c, node), node.span.text()), in_order);
}

}  // namespace kukri::check
