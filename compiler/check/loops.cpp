// Loops. A body is typed, its IR thrown away, and typed again until what it carries round stops widening.
#include <set>

#include "compiler/builtins/iteration.hpp"
#include "compiler/check/checker.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::check {
namespace {

/// The slots that the loop may assign: its own targets, and whatever an inner function may assign for it.
Flow::Header carried_slots(const Checker& c, const ast::Loop& node) {
  std::set<Slot> slots;
  const Frame& frame = c.frame();
  for (const ast::Names::Use& binding : frame.definition.names.bindings) {
    const std::optional<Slot> slot = node.span.contains(binding.span) ? frame.find(binding.name) : std::nullopt;
    if (slot) slots.insert(*slot);
  }
  for (const Frame* each : c.active) {
    for (const Name name : each->definition.names.nested_nonlocals) {
      if (const std::optional<Slot> slot = each->find(name)) slots.insert(*slot);
    }
  }
  Flow::Header header;
  for (const Slot slot : slots) header.emplace_back(slot, Binding());
  return header;
}

/// Checks the body once, from the current path. Its end joins the `continue`s.
Frame::Loop check_body(Checker& c, const ast::Loop& node, const std::optional<Val>& item) {
  if (item) assign(c, *node.target, *item);
  c.frame().loops.emplace_back();
  check_block(c, node.body);
  Frame::Loop exits = std::move(c.frame().loops.back());
  c.frame().loops.pop_back();
  append(exits.continues, c.flow.leave());
  return exits;
}

/// Leaves the flow where the loop runs out, and returns its `break`s.
Edges check_rolled(Checker& c, const ast::Loop& node, const std::optional<builtins::Counter>& counter) {
  Frame& frame = c.frame();
  // An enclosing loop's next round starts from what this one found, so nesting costs no more than linear rounds.
  Flow::Header& header = frame.headers.try_emplace({&node, frame.copies}, carried_slots(c, node)).first->second;
  const Edges entry = c.flow.leave();
  c.flow.widen(header, entry);
  const std::size_t blocks = c.b.function().blocks.size();
  const std::size_t errors = c.errors.size();
  const std::size_t returns = frame.returns.size();
  const bool skipped_code = frame.skipped_code;

  for (int round = 0; round < limits::kTypingRounds; ++round) {
    const ir::BlockId top = c.flow.open_header(header, entry.front());
    c.b.span = node.subject->span;
    const ir::ValueId count = counter ? c.b.parameter(top, c.b.type_of(counter->first())) : ir::ValueId();
    Branches test = counter ? c.flow.split(counter->is_within(count)) : check_condition(c, *node.subject);
    c.flow.enter(std::move(test.yes));
    Frame::Loop exits;
    if (c.flow.reachable()) exits = check_body(c, node, counter ? std::optional(counter->item(count)) : std::nullopt);

    if (c.flow.widen(header, exits.continues)) {
      c.b.function().blocks.resize(blocks);
      c.errors.erase(c.errors.begin() + static_cast<std::ptrdiff_t>(errors), c.errors.end());
      frame.returns.resize(returns);
      frame.skipped_code = skipped_code;
      continue;
    }
    c.b.span = node.subject->span;
    c.flow.jump_to_header(header, top, entry.front(), counter ? ir::ValueIds{counter->first()} : ir::ValueIds());
    c.flow.enter(std::move(exits.continues));
    if (c.flow.reachable()) {
      const ir::ValueIds next = counter ? ir::ValueIds{counter->next(count)} : ir::ValueIds();
      c.flow.jump_to_header(header, top, c.flow.leave().front(), next);
    }
    c.flow.enter(std::move(test.no));
    return std::move(exits.breaks);
  }
  Diagnostic(Code::Limit, node.span, "the types in this loop still change after the limit of {} rounds",
             limits::kTypingRounds)
      .raise();
}

Edges check_unrolled(Checker& c, const ast::Loop& node, const Val& iterable) {
  const std::optional<std::int64_t> count = c.b.known(builtins::length_of(c, iterable));
  if (!count || *count > limits::kTupleMembers)
    c.error(Code::NotConstant, "a loop over items of different types needs a length that is known at compile time")
        .raise();
  Edges breaks;
  for (std::int64_t i = 0; i < *count && c.flow.reachable(); ++i) {
    const Val item = builtins::item_at(c, iterable, c.b.i64(i));
    c.frame().copies.push_back(i);
    Frame::Loop exits = check_body(c, node, item);
    c.frame().copies.pop_back();
    append(breaks, std::move(exits.breaks));
    c.flow.enter(std::move(exits.continues));
  }
  return breaks;
}

Edges check_for(Checker& c, const ast::Loop& node) {
  c.b.span = node.subject->span;
  const Val iterable = builtins::operand_of(c, check_expression(c, *node.subject));
  if (builtins::needs_unrolling(iterable.type)) return check_unrolled(c, node, iterable);
  const builtins::Counter counter(c, iterable);
  if (c.b.known_truth(counter.is_within(counter.first())) == false) return {};
  return check_rolled(c, node, counter);
}

}  // namespace

void check_loop(Checker& c, const ast::Loop& node) {
  Edges done = node.target != nullptr ? check_for(c, node) : check_rolled(c, node, std::nullopt);
  check_block(c, node.orelse);
  append(done, c.flow.leave());
  c.flow.enter(std::move(done));
}

}  // namespace kukri::check
