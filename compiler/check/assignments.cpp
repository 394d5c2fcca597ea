#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/checks.hpp"
#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/strings.hpp"
#include "compiler/check/checker.hpp"
#include "runtime/support/text.hpp"

namespace kukri::check {

using ast::Kind;
using ast::Node;

namespace {

Vals items_to_unpack(Checker& c, const Val& packed, const ast::Nodes& targets) {
  const Val value = list_as_tuple(c, builtins::operand_of(c, packed), "this");
  const std::size_t count = targets.size();
  if (!value.type.is(TypeKind::Tuple) && !value.type.is(TypeKind::Array) && !value.type.is(TypeKind::Composite) &&
      !builtins::is_string(c, value.type)) {
    c.error(Code::Unpack, "{} is one value, and cannot be unpacked into {}", value.type.str(),
            count_of(count, "target"))
        .raise();
  }
  if (const std::optional<Vals> known = builtins::known_items(c, value)) {
    if (std::optional<Vals> items = fit_to_targets(c, *known, targets, Kind::Starred)) return std::move(*items);
    c.error(Code::Unpack, "{} has {}, and cannot be unpacked into {}", value.type.str(),
            count_of(known->size(), "item"), count_of(count, "target"))
        .raise();
  }
  if (const auto star = std::ranges::find(targets, Kind::Starred, &Node::kind); star != targets.end()) {
    Diagnostic(Code::NeedsHeap, (*star)->span, "a starred target needs a length that is known at compile time")
        .help("take a slice instead")
        .raise();
  }
  const ir::ValueId length = builtins::length_of(c, value);
  const auto wanted = static_cast<std::int64_t>(count);
  c.raise_if(c.b.op(ir::Op::Ne, {length, c.b.i64(wanted)}), "ValueError",
             fmt::format("cannot unpack {} values into {}", rt::kFailureValueMark, count_of(count, "target")),
             {length});
  Vals items;
  for (std::int64_t i = 0; i < wanted; ++i) items.push_back(builtins::item_at(c, value, c.b.i64(i)));
  return items;
}

/// A target whose object and index have been evaluated, so that it can be read and then written.
struct Location {
  Location(Checker& c, const Node& target) : c(c), target(target) {
    if (target.kind == Kind::Attribute) object = check_expression(c, *target.as<ast::Attribute>().value);
    if (target.kind != Kind::Subscript) return;
    object = check_expression(c, *target.as<ast::Subscript>().value);
    index = check_expression(c, *target.as<ast::Subscript>().index);
  }

  Val read() const {
    c.b.span = target.span;
    if (target.kind == Kind::Name) return check_expression(c, target);
    return target.kind == Kind::Subscript ? builtins::get_item(c, object, index)
                                          : builtins::get_attribute(c, object, target.as<ast::Attribute>().name);
  }

  void write(const Val& value) const {
    c.b.span = target.span;
    if (target.kind == Kind::Name) return c.bind(target.as<ast::Identifier>(), value);
    target.kind == Kind::Subscript ? builtins::set_item(c, object, index, value)
                                   : builtins::set_attribute(c, object, target.as<ast::Attribute>().name, value);
  }

  Checker& c;
  const Node& target;
  Val object, index;
};

}  // namespace

std::optional<Vals> fit_to_targets(const Checker& c, Vals items, const ast::Nodes& targets, Kind star) {
  const auto stars = std::ranges::count(targets, star, &Node::kind);
  if (stars > 1) c.error(Code::Syntax, "only one target can be starred").raise();
  if (stars == 0 ? items.size() != targets.size() : items.size() + 1 < targets.size()) return std::nullopt;
  if (stars == 0) return items;
  const auto first = items.begin() + (std::ranges::find(targets, star, &Node::kind) - targets.begin());
  const auto last = first + (std::ssize(items) + 1 - std::ssize(targets));
  const Val rest = builtins::tuple_of({first, last});
  items.insert(items.erase(first, last), rest);
  return items;
}

void assign(Checker& c, const Node& target, const Val& value) {
  if (target.kind == Kind::Starred)
    Diagnostic(Code::Syntax, target.span, "a starred target must be in a tuple or a list").raise();
  const Span outer = std::exchange(c.b.span, target.span);
  if (target.kind == Kind::Tuple || target.kind == Kind::List) {
    const ast::Nodes& targets = target.as<ast::Sequence>().items;
    const Vals items = items_to_unpack(c, value, targets);
    for (std::size_t i = 0; i < items.size(); ++i)
      assign(c, targets[i]->kind == Kind::Starred ? *targets[i]->as<ast::Wrapper>().value : *targets[i], items[i]);
  } else {
    Location(c, target).write(value);
  }
  c.b.span = outer;
}

void check_augmented(Checker& c, const ast::BinOp& node) {
  const Location location(c, *node.left);
  const Val old = location.read();
  const Val operand = check_expression(c, *node.right);
  c.b.span = node.span;
  if (old.type.is(TypeKind::Array) && node.op != ast::BinaryOp::MatMult)
    return builtins::update_view(c, builtins::Array(old), node.op, operand);
  location.write(builtins::written_binary(c, node.op, old, operand));
}

}  // namespace kukri::check
