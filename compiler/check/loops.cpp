// Loops. A body is typed, its IR thrown away, and typed again until what it carries round stops widening.
#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/check/checker.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::check {

using State = Binding::State;

namespace {

/// The header holds the slots that the loop may assign: its own targets, whatever an inner function may assign,
/// and what can be changed in place.
Flow::Header& header_for(Checker& c, const LoopBody& body) {
  Frame& frame = c.frame();
  std::set<Slot> slots = c.nonlocals;
  slots.insert(body.carried.begin(), body.carried.end());
  for (const Slot slot : c.assigned_in(body.extent)) slots.insert(slot);
  for (const Slot slot : c.sharing.sole_variables()) slots.insert(slot);
  // An enclosing loop's next round starts from what this one found, so nesting costs no more than linear rounds.
  Flow::Header& header = frame.headers[{&body.identity, frame.copies}];
  for (const auto& known : header) slots.erase(known.first);
  for (const Slot slot : slots) header.emplace_back(slot, Binding());
  return header;
}

/// Each pass reuses the variables of the calls that are inlined in it, so a closure over them cannot go round.
bool expire_closures(const Checker& c, Flow::Header& header, const Edges& edges, std::size_t first_serial) {
  bool changed = false;
  for (auto& [slot, binding] : header) {
    for (const Edge& edge : edges) {
      const Binding& brought = c.flow.on(edge, slot);
      if (binding.state == State::Expired || brought.state != State::Assigned) continue;
      if (!holds_inner_function(c, brought.value.type, first_serial)) continue;
      binding = {State::Expired, {}, brought.where};
      changed = true;
    }
  }
  return changed;
}

/// Repeats while the counter has items or, without one, while `condition` holds.
Edges check_rolled(Checker& c, const LoopBody& body, const builtins::Counter* counter, const ast::Node* condition) {
  Frame& frame = c.frame();
  const Span subject = c.b.span;
  Flow::Header& header = header_for(c, body);
  const Edges entry = c.flow.leave();
  c.flow.widen(header, entry);
  const std::size_t blocks = c.b.function().blocks.size();
  const std::size_t errors = c.errors.size();
  const std::size_t returns = frame.returns.size();
  const std::size_t first_serial = c.frames_made();
  const bool skipped_code = frame.skipped_code;

  for (int round = 0; round < limits::kTypingRounds; ++round) {
    c.count_expansion();
    const ir::BlockId top = c.flow.open_header(header, entry.front());
    c.b.span = subject;
    const ir::ValueId count = counter != nullptr ? c.b.parameter(top, c.b.type_of(counter->first())) : ir::ValueId();
    Branches test = counter != nullptr ? c.flow.split(counter->is_within(count)) : check_condition(c, *condition);
    c.flow.enter(std::move(test.yes));
    Frame::Loop exits;
    if (c.flow.reachable()) exits = body.check(counter != nullptr ? std::optional(counter->item(count)) : std::nullopt);

    const bool expired = expire_closures(c, header, exits.continues, first_serial);
    if (c.flow.widen(header, exits.continues) || expired) {
      c.b.function().blocks.resize(blocks);
      c.errors.erase(c.errors.begin() + static_cast<std::ptrdiff_t>(errors), c.errors.end());
      frame.returns.resize(returns);
      frame.skipped_code = skipped_code;
      continue;
    }
    c.b.span = subject;
    c.flow.jump_to_header(header, top, entry.front(),
                          counter != nullptr ? ir::ValueIds{counter->first()} : ir::ValueIds());
    c.flow.enter(std::move(exits.continues));
    if (c.flow.reachable()) {
      const ir::ValueIds next = counter != nullptr ? ir::ValueIds{counter->next(count)} : ir::ValueIds();
      c.flow.jump_to_header(header, top, c.flow.leave().front(), next);
    }
    c.flow.enter(std::move(test.no));
    return std::move(exits.breaks);
  }
  Diagnostic(Code::Limit, subject, "the types in this loop still change after the limit of {} rounds",
             limits::kTypingRounds)
      .raise();
}

/// A function can be chosen at run time, but little can be done with a string, a type or a list that is.
bool holds_constant_data(const Checker& c, Type type) {
  if (!type.is(TypeKind::Constant))
    return std::ranges::any_of(type.members(), [&](Type member) { return holds_constant_data(c, member); });
  const values::Value& value = c.unit.constants[type];
  return value.is<values::String>() || value.is<values::TypeValue>() || value.is<values::List>();
}

/// A tuple bounds the length of whatever is zipped with it.
std::optional<std::int64_t> most_items(Type type) {
  if (type.is(TypeKind::Tuple)) return std::ssize(type.members());
  if (!type.is(Form::Zip) && !type.is(Form::Enumerate) && !type.is(Form::Unrolled)) return std::nullopt;
  std::optional<std::int64_t> most;
  for (const Type member : type.members()) {
    if (const std::optional<std::int64_t> bound = most_items(member)) most = std::min(*bound, most.value_or(*bound));
  }
  return most;
}

Edges check_unrolled(Checker& c, const LoopBody& body, const Val& iterable) {
  const ir::ValueId length = builtins::length_of(c, iterable);
  std::optional<std::int64_t> count = c.b.known(length);
  if (!count && !body.unroll) count = most_items(iterable.type);
  if (!count) {
    c.error(Code::NotConstant, "{} needs a length that is known at compile time",
            body.unroll ? "a tuple" : "a loop over items of different types")
        .raise();
  }
  if (static_cast<std::uint64_t>(*count) > limits::kTupleMembers)
    c.error(Code::Limit, "this loop is unrolled, and is past the limit of {} items", limits::kTupleMembers).raise();
  Frame& frame = c.frame();
  // Finding one item takes a tuple apart, so that is done once where it can be, and is otherwise counted.
  const Val plain = iterable.type.is(Form::Unrolled) ? builtins::members_of(iterable).front() : iterable;
  const Vals members = plain.type.is(TypeKind::Tuple) ? builtins::members_of(plain) : Vals();
  Edges breaks, ended;
  for (std::int64_t i = 0; i < *count && c.flow.reachable() && c.errors.size() <= limits::kErrorsReported; ++i) {
    c.count_expansion();
    Branches within = c.flow.split(c.b.op(ir::Op::SLt, {c.b.i64(i), length}));
    append(ended, std::move(within.no));
    c.flow.enter(std::move(within.yes));
    c.spend(members.empty() && most_items(plain.type) ? *count / 8 : 0);
    const Val item = members.empty() ? builtins::item_at(c, iterable, c.b.i64(i)) : members[i];
    frame.copies.push_back(i);
    Frame::Loop exits = body.check(item);
    frame.copies.pop_back();
    append(breaks, std::move(exits.breaks));
    c.flow.enter(std::move(exits.continues));
  }
  append(ended, c.flow.leave());
  c.flow.enter(std::move(ended));
  return breaks;
}

/// Checks a statement's body once, from the current path. Its end joins the `continue`s.
Frame::Loop check_body(Checker& c, const ast::Loop& node, const std::optional<Val>& item) {
  if (item) assign(c, *node.target, *item);
  c.frame().loops.emplace_back();
  check_block(c, node.body);
  Frame::Loop exits = std::move(c.frame().loops.back());
  c.frame().loops.pop_back();
  append(exits.continues, c.flow.leave());
  return exits;
}

/// If the iterable is at fault, the body is still searched for errors of its own.
Val check_iterable(Checker& c, const ast::Loop& node) {
  Val iterable;
  const bool is_sound = c.attempt(node.span, [&] {
    iterable = builtins::as_it_is(c, check_collection(c, *node.subject));
    if (!builtins::is_iterator(c, iterable.type)) builtins::require_iterable(c, iterable.type);
  });
  if (is_sound) return iterable;
  check_body(c, node, std::nullopt);
  throw Abandoned();
}

}  // namespace

Edges check_iteration(Checker& c, const Val& iterable, const LoopBody& body) {
  const Val items = builtins::as_it_is(c, iterable);
  if (body.unroll || builtins::needs_unrolling(items.type) ||
      (most_items(items.type) && holds_constant_data(c, items.type)))
    return check_unrolled(c, body, items);
  const builtins::Counter counter(c, items);
  if (c.b.known_truth(counter.is_within(counter.first())) == false) return {};
  return check_rolled(c, body, &counter, nullptr);
}

void check_loop(Checker& c, const ast::Loop& node) {
  const LoopBody body{
      node, node.span, {}, false, [&](const std::optional<Val>& item) { return check_body(c, node, item); }};
  c.b.span = node.subject->span;
  Edges done = node.target != nullptr ? check_iteration(c, check_iterable(c, node), body)
                                      : check_rolled(c, body, nullptr, node.subject);
  check_block(c, node.orelse);
  append(done, c.flow.leave());
  c.flow.enter(std::move(done));
}

}  // namespace kukri::check
