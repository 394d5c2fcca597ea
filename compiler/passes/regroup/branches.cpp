#include "compiler/passes/regroup/branches.hpp"

namespace kukri::passes::regroup {

using namespace ir;

namespace {

constexpr int kDeepest = 8;

/// The blocks that can be reached from the ends of these, without going through `stop`.
std::set<BlockId> blocks_after(const Function& body, std::vector<BlockId> pending, std::optional<BlockId> stop) {
  std::set<BlockId> reached;
  while (!pending.empty()) {
    const BlockId from = pending.back();
    pending.pop_back();
    for (const BlockId target : body[from].targets) {
      if (target != stop && reached.insert(target).second) pending.push_back(target);
    }
  }
  return reached;
}

template <class Matches>
bool holds_any(const Function& body, BlockId block, Matches matches) {
  return std::ranges::any_of(body[block].body, [&](ValueId id) { return matches(body[id]); });
}

/// Whether it changes only at a few planes of the space, as `i == 0` does and `i % 2 == 0` does not.
bool is_about_edges(const Survey& survey, ValueId value, unsigned axes, int depth) {
  const Instruction& each = survey.body[value];
  if ((survey.axes_of(value) & axes) == 0 || survey.axis_named(value)) return true;
  const bool is_smooth =
      each.is(kPolynomial | kExtreme | kComparison | kResize) || (each.is(kBitwise) && each.type == Repr::I1);
  return depth < kDeepest && is_smooth &&
         std::ranges::all_of(
             each.operands, [&](ValueId operand) { return is_about_edges(survey, operand, axes, depth + 1); });
}

}  // namespace

Branches::Branches(const Survey& survey, unsigned axes, bool may_start_again)
    : ways(survey.body.blocks.size()),
      joins(analysis::find_joins(survey.body, survey.graph())),
      is_in_turn(survey.body.blocks.size()) {
  const Function& body = survey.body;
  const auto has_effect = [&](BlockId block) {
    return holds_any(body, block, [&](const Instruction& each) { return survey.has_effect(each); });
  };
  const auto raises = [&](BlockId block) {
    return holds_any(body, block, [](const Instruction& each) { return each.raises(); });
  };
  const auto only_fails = [&](BlockId block) { return body[body[block].body.back()].op == Op::Fail; };
  const auto refuse = [&](Span span, std::string_view reason) {
    if (!obstacle) obstacle = {span, "a thread does not take several points, since " + std::string(reason)};
  };
  std::vector<BlockId> effects;
  std::ranges::copy_if(survey.graph().order(), std::back_inserter(effects), has_effect);
  const std::set<BlockId> after_effects = blocks_after(body, effects, std::nullopt);

  std::set<BlockId> together = {BlockId{}};
  for (const BlockId block : survey.graph().order()) {
    bool is_too_late = after_effects.contains(block) || !may_start_again;
    for (const ValueId id : body[block].body) {
      if (body[id].raises() && is_too_late) refuse(body[id].span, "this can raise after an element has been written");
      is_too_late = is_too_late || survey.has_effect(body[id]);
    }
    if (!together.contains(block)) continue;
    const std::vector<BlockId>& targets = body[block].targets;
    const Instruction& end = body[body[block].body.back()];
    Way& way = ways[index_of(block)];
    if (targets.size() > 1 && (survey.axes_of(end.operands.front()) & axes) != 0) {
      const bool is_lopsided =
          std::ranges::any_of(targets, only_fails) || is_about_edges(survey, end.operands.front(), axes, 0);
      const analysis::Loop* const loop = survey.loops.innermost(block);
      const bool may_leave_loop = loop != nullptr && std::ranges::any_of(targets, [&](BlockId target) {
                                    return !loop->holds(target) && !only_fails(target);
                                  });
      way = end.op == Op::Branch && is_lopsided && !is_too_late && !may_leave_loop ? Way::Guessed : Way::InTurn;
    }
    if (way != Way::InTurn) {
      together.insert(targets.begin(), targets.end());
      continue;
    }
    const std::optional<BlockId> join = joins[index_of(block)];
    if (join) together.insert(*join);
    const std::set<BlockId> alone = blocks_after(body, {block}, join);
    for (const BlockId each : alone) {
      is_in_turn[index_of(each)] = true;
      has_loop_in_turn = has_loop_in_turn || survey.loops.innermost(each) != survey.loops.innermost(block);
    }
    if (std::ranges::any_of(alone, [&](BlockId each) { return survey.graph().dominates(each, block); }))
      refuse(end.span, "they may leave this loop at different times");
    if (std::ranges::any_of(alone, has_effect) && std::ranges::any_of(alone, raises))
      refuse(end.span, "one may raise under this condition after another has written");
  }
}

}  // namespace kukri::passes::regroup
