#include "compiler/builtins/iteration.hpp"
#include "compiler/builtins/operators.hpp"
#include "compiler/check/checker.hpp"
#include "runtime/text.hpp"

namespace kukri::check {

using ast::Kind;
using ast::Node;

namespace {

Vals items_to_unpack(Checker& c, const Val& packed, std::size_t count) {
  const Val value = builtins::operand_of(c, packed);
  if (value.type.is(TypeKind::Tuple)) {
    if (value.type.members().size() == count) return builtins::members_of(value);
    c.error(Code::Unpack, "{} has {}, but there are {} targets", value.type.str(),
            count_of(value.type.members().size(), "member"), count)
        .raise();
  }
  if (!value.type.is(TypeKind::Array) && !value.type.is(TypeKind::Composite)) {
    c.error(Code::Unpack, "{} is one value, and cannot be unpacked into {}", value.type.str(),
            count_of(count, "target"))
        .raise();
  }
  const ir::ValueId length = builtins::length_of(c, value);
  const auto wanted = static_cast<std::int64_t>(count);
  if (c.b.known(length).value_or(wanted) != wanted)
    c.error(Code::Unpack, "this has {} items, but there are {} targets", c.b.known(length).value_or(0), count).raise();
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

void assign(Checker& c, const Node& target, const Val& value) {
  if (target.kind == Kind::Starred)
    Diagnostic(Code::NeedsHeap, target.span, "a starred target makes a list, which a kernel cannot")
        .help("slice the tuple instead")
        .raise();
  const Span outer = std::exchange(c.b.span, target.span);
  if (target.kind == Kind::Tuple || target.kind == Kind::List) {
    const ast::Nodes& targets = target.as<ast::Sequence>().items;
    if (const auto star = std::ranges::find(targets, Kind::Starred, &Node::kind); star != targets.end())
      assign(c, **star, value);
    const Vals items = items_to_unpack(c, value, targets.size());
    for (std::size_t i = 0; i < items.size(); ++i) assign(c, *targets[i], items[i]);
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
  location.write(builtins::binary(c, node.op, old, operand));
}

}  // namespace kukri::check
