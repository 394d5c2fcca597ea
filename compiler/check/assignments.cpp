#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/checks.hpp"
#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/strings.hpp"
#include "compiler/builtins/semantics/tiles.hpp"
#include "compiler/check/checker.hpp"
#include "compiler/values/special_methods.hpp"
#include "runtime/support/text.hpp"

namespace kukri::check {

using ast::Kind;
using ast::Node;

namespace {

Vals items_to_unpack(Checker& c, const Val& packed, const ast::Nodes& targets) {
  const Val value = as_collection(c, builtins::as_it_is(c, packed));
  const std::size_t count = targets.size();
  if (!value.type.is(TypeKind::Tuple) && !value.type.is(TypeKind::Array) && !value.type.is(TypeKind::Composite) &&
      !value.type.is(TypeKind::Record) && !builtins::is_string(c, value.type)) {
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

bool is_row_of_small(const Checker& c, const Node& node) {
  if (node.kind != Kind::Subscript) return false;
  const auto& subscript = node.as<ast::Subscript>();
  // A list as an index gives a copy.
  if (subscript.index->kind == Kind::List) return false;
  if (subscript.value->kind != Kind::Name) return is_row_of_small(c, *subscript.value);
  const std::optional<Slot> slot = c.frame().find(subscript.value->as<ast::Identifier>().name);
  return slot && c.flow[*slot].value.type.is(Form::Small);
}

bool is_plain_display(const Node& node) {
  return (node.kind == Kind::Tuple || node.kind == Kind::List) &&
         std::ranges::count(node.as<ast::Sequence>().items, Kind::Starred, &Node::kind) == 0;
}

/// A target whose object and index have been evaluated, so that it can be read and then written.
struct Location {
  Location(Checker& c, const Node& target) : c(c), target(target) {
    if (target.kind == Kind::Attribute) object = check_expression(c, *target.as<ast::Attribute>().value);
    if (target.kind != Kind::Subscript) return;
    const Node& container = *target.as<ast::Subscript>().value;
    if (is_row_of_small(c, container)) whole = std::make_unique<Location>(c, container);
    object = whole ? whole->read() : check_expression(c, container);
    const Sharing::Extent extent(c.sharing);
    index = check_index(c, object, *target.as<ast::Subscript>().index);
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
    if (whole && builtins::is_small(object.type)) {
      const auto store = [&](const Val& row) { builtins::set_item(c, row, index, value); };
      return whole->write(c.prepared(builtins::fresh(object), store));
    }
    target.kind == Kind::Subscript ? builtins::set_item(c, object, index, value)
                                   : builtins::set_attribute(c, object, target.as<ast::Attribute>().name, value);
  }

  Checker& c;
  const Node& target;
  Val object, index;
  std::unique_ptr<Location> whole;  ///< For `m[i][j]` of a small array, `m[i]`, into which the changed row goes back.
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
    Vals items = items_to_unpack(c, value, targets);
    for (Val& item : items)
      item.is_fresh = value.is_fresh && value.type.is(TypeKind::Tuple) && is_changeable(item.type);
    for (std::size_t i = 0; i < items.size(); ++i)
      assign(c, targets[i]->kind == Kind::Starred ? *targets[i]->as<ast::Wrapper>().value : *targets[i], items[i]);
  } else {
    const Sharing::Extent extent(c.sharing);
    Location(c, target).write(value);
  }
  c.b.span = outer;
}

void check_assignment(Checker& c, const ast::Nodes& targets, const Node& source) {
  const Node& first = *targets.front();
  // Member by member, so that `a, b = np.zeros(3), np.zeros(3)` gives each name an array of its own.
  if (targets.size() == 1 && is_plain_display(first) && is_plain_display(source) &&
      first.as<ast::Sequence>().items.size() == source.as<ast::Sequence>().items.size()) {
    Vals items = check_items(c, source.as<ast::Sequence>().items);
    // In `u, v = v, u` each value leaves its variable.
    for (const Node* target : first.as<ast::Sequence>().items) {
      const std::optional<Slot> slot =
          target->kind == Kind::Name ? c.frame().find(target->as<ast::Identifier>().name) : std::nullopt;
      for (Val& item : items) item.is_fresh = item.is_fresh || (slot && item.home == slot && c.sharing.is_sole(item));
    }
    for (std::size_t i = 0; i < items.size(); ++i) assign(c, *first.as<ast::Sequence>().items[i], items[i]);
    return;
  }
  const auto unpacks = [](const Node* target) { return target->kind == Kind::Tuple || target->kind == Kind::List; };
  const std::size_t reads = c.sharing.mark();
  Val value = std::ranges::all_of(targets, unpacks) ? check_collection(c, source)
              : first.kind == Kind::Subscript && targets.size() == 1 &&
                      (source.kind == Kind::List || source.kind == Kind::ListComp)
                  ? check_sequence(c, source)
                  : check_expression(c, source);
  value.is_fresh = value.is_fresh && targets.size() == 1;
  // A store into an array copies, whatever the value is a view of.
  if (targets.size() == 1 && first.kind == Kind::Subscript && is_row_of_small(c, first)) c.sharing.forget(reads);
  for (const Node* target : targets) assign(c, *target, value);
}

void check_augmented(Checker& c, const ast::BinOp& node) {
  const Location location(c, *node.left);
  Val old = location.read();
  const std::size_t reads = c.sharing.mark();
  const bool is_array = builtins::is_array_like(old.type);
  const Val operand = is_array ? check_sequence(c, *node.right) : check_expression(c, *node.right);
  c.b.span = node.span;
  if (is_array) c.sharing.forget(reads);
  if (old.type.is(TypeKind::Array) && node.op != ast::BinaryOp::MatMult)
    return builtins::update_view(c, builtins::Array(old), node.op, operand);
  if (is_array) {
    const Val updated = builtins::updated_small(c, old, node.op, operand);
    if (old.type.is(TypeKind::Array)) return builtins::assign_view(c, builtins::Array(old), updated);
    // A new array, such as an index array picks, is not the target's own.
    if (location.object.type.is(Form::Small) || (old.is_fresh && node.left->kind != Kind::Name))
      return location.write(updated);
    // What may be a view cannot be written as a small array.
    if (old.type.is(Form::Union)) old.home.reset();
    c.change(old, updated);
    return;
  }
  if (builtins::may_be_object(c, old.type)) {
    // The variable is about to be assigned, so a method that changes its object can have it for its own.
    const Val self = node.left->kind == Kind::Name && c.sharing.is_sole(old) ? builtins::fresh(old) : old;
    const std::optional<Val> own = builtins::call_special(c, self, values::left_methods(node.op).back(), {operand});
    if (own && !builtins::is_not_implemented(c, *own)) return location.write(*own);
  }
  const Val result = builtins::written_binary(c, node.op, old, operand);
  location.write(builtins::is_tile(old.type) ? builtins::as_updated_tile(c, result, old.type) : result);
}

}  // namespace kukri::check
