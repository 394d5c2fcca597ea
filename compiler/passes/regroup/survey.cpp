#include "compiler/passes/regroup/survey.hpp"

namespace kukri::passes::regroup {

using namespace ir;

namespace {

std::map<ValueId, analysis::Bound> bounds_of_axes(Space& space) {
  std::map<ValueId, analysis::Bound> all;
  for (const Axis& axis : space.axes) all[axis.coordinate] = {axis.low, space.premises.add(axis.high, -1)};
  return all;
}

ValueIds coordinates_of(const Space& space) {
  ValueIds all;
  for (const Axis& axis : space.axes) all.push_back(axis.coordinate);
  return all;
}

}  // namespace

Survey::Survey(const Program& program, Space& space)
    : space(space),
      body(space.body),
      assumptions(space.assumptions()),
      ranges(body, assumptions),
      loops(body, graph()),
      counted_loops(analysis::counted_loops(body, graph(), loops)),
      homes(home_blocks(body)),
      memories(analysis::find_memories(program, body, graph())),
      accesses(analysis::find_accesses(program, body, graph(), memories)),
      written(find_written(accesses, memories)),
      influences(analysis::find_influences(body, graph(), coordinates_of(space),
                                           [this](const Instruction& load) {
                                             const ValueId pointer = load.operands.front();
                                             // A pointer that leads into no memory may be a local array's.
                                             return memories_of(pointer).empty()
                                                        ? body[body.base_of(pointer)].op == Op::Global
                                                        : !is_written(pointer);
                                           })),
      bounds(body, ranges, space.premises, bounds_of_axes(space)) {}

bool Survey::follows_from_point(ValueId value) const {
  std::set<ValueId> seen;
  for (ValueIds pending = {value}; !pending.empty();) {
    const ValueId next = pending.back();
    pending.pop_back();
    if (!seen.insert(next).second) continue;
    if (body[next].op == Op::Parameter ? home_of(next) != BlockId{} : !is_pure(body, body[next])) return false;
    std::ranges::copy(body[next].operands, std::back_inserter(pending));
  }
  return true;
}

std::optional<std::size_t> Survey::axis_named(ValueId value) const {
  const std::size_t axis = std::ranges::find(space.axes, value, &Axis::coordinate) - space.axes.begin();
  return axis < space.axes.size() ? std::optional(axis) : std::nullopt;
}

bool Survey::has_effect(const Instruction& instruction) const {
  if (instruction.effect() == Effect::Write) return !memories_of(instruction.operands.front()).empty();
  return instruction.op == Op::Library &&
         std::ranges::any_of(instruction.operands, [this](ValueId operand) { return !memories_of(operand).empty(); });
}

const analysis::CountedLoop* Survey::counted(const analysis::Loop& loop) const {
  const auto found = std::ranges::find(counted_loops, &loop, &analysis::CountedLoop::loop);
  return found != counted_loops.end() ? &*found : nullptr;
}

}  // namespace kukri::passes::regroup
