#include "compiler/passes/regroup/space.hpp"

#include "compiler/analysis/guards.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/regroup/survey.hpp"

namespace kukri::passes::regroup {

using namespace ir;
using analysis::Linear;

namespace {

/// The one instruction that reads each of the thread's and the block's indices.
struct Indices {
  std::array<ValueId, 3> thread{}, block{};
};

Indices read_indices_once(Function& function) {
  Indices indices;
  Builder b(function);
  insert_at(b, BlockId{}, 0, [&] {
    for (int axis = 0; axis < 3; ++axis) {
      indices.thread[axis] = b.special(Special::Thread, axis);
      indices.block[axis] = b.special(Special::Block, axis);
    }
  });
  Replacements replacements;
  for_each_instruction(function, [&](ValueId id, const Instruction& each) {
    if (!each.asks(Special::Thread) && !each.asks(Special::Block)) return;
    const ValueId first = (each.asks(Special::Thread) ? indices.thread : indices.block)[each.axis()];
    if (id != first) replacements.add(id, first);
  });
  replacements.apply_to(function);
  return indices;
}

/// Whether the two indices reach nothing but multiples of `blockIdx * blockDim + threadIdx`.
bool uses_only_the_sum(const Survey& survey, const Indices& indices, int axis) {
  analysis::Premises& p = survey.space.premises;
  std::set<std::pair<Term, Term>> equations;
  for_each_instruction(survey.body, [&](ValueId id, const Instruction& each) {
    if (each.type == Repr::I64 && !survey.bounds.linear(id).factors.contains(id)) return;
    for (const ValueId operand : each.operands) {
      if (!is_integer(survey.body[operand].type)) continue;
      const Linear form = survey.bounds.linear(operand);
      const auto factor = [&](ValueId leaf) {
        return form.factors.contains(leaf) ? form.factors.at(leaf) : p.constant(0);
      };
      equations.emplace(factor(indices.block[axis]), p.mul(factor(indices.thread[axis]), p.block(axis)));
    }
  });
  const auto holds = [&](const auto& each) {
    return p.sampled(each.first) && p.sampled(each.first) == p.sampled(each.second);
  };
  return std::ranges::all_of(equations, holds) &&
         std::ranges::all_of(equations, [&](const auto& each) { return p.assume_equal(each.first, each.second); });
}

std::optional<std::size_t> axis_for(Space& space, Term count, std::string name) {
  if (space.premises.assume_at_most(count, 1)) return std::nullopt;
  const std::size_t axis = space.add_axis(space.premises.constant(0), count, std::move(name));
  space.axes[axis].period = count;
  return axis;
}

void use_axis(Space& space, ValueId index, std::optional<std::size_t> axis) {
  Builder b(space.body);
  const ValueId wide = axis ? space.axes[*axis].coordinate : b.i64(0);
  Replacements replacements;
  insert_at(b, BlockId{}, 0, [&] { replacements.add(index, b.resize(wide, Repr::I32, true)); });
  for_each_instruction(space.body, [&](ValueId id, const Instruction& each) {
    if (each.is(kResize) && each.type == Repr::I64 && each.operands.front() == index) replacements.add(id, wide);
  });
  replacements.apply_to(space.body);
}

/// Returns whether the guard is one on a single axis, which then has it as a bound.
bool bound_axis(const Survey& survey, const analysis::Guard& guard, std::vector<Axis>& axes) {
  analysis::Premises& p = survey.space.premises;
  if (!survey.follows_from_point(guard.condition)) return false;
  const Linear low = survey.bounds.linear(guard.low);
  const Linear high = survey.bounds.linear(guard.high);
  const Linear slack = survey.bounds.difference(high, low);
  if (slack.factors.size() > 1 || !survey.bounds.at(low, BlockId{}).low || !survey.bounds.at(high, BlockId{}).low)
    return false;
  // The guard is `factor * coordinate + rest >= 0`.
  const Term rest = p.add(slack.constant, guard.is_strict ? -1 : 0);
  if (slack.factors.empty()) return p.assume_at_least(rest, 0);
  const auto [leaf, factor] = *slack.factors.begin();
  const std::optional<std::size_t> which = survey.axis_named(leaf);
  if (!which) return false;
  Axis& axis = axes[*which];
  if (p.assume_at_least(factor, 1)) {
    axis.low = p.max(axis.low, p.divide_up(p.sub(p.constant(0), rest), factor));
  } else if (p.assume_at_most(factor, -1)) {
    axis.high = p.min(axis.high, p.add(p.divide(rest, p.sub(p.constant(0), factor)), 1));
  } else {
    return false;
  }
  return true;
}

}  // namespace

analysis::Assumptions Space::assumptions() const {
  analysis::Assumptions all = given;
  for (const Axis& axis : axes)
    all.parameters.push_back(
        {premises.known(axis.low).value_or(0), premises.known(axis.high).value_or(rt::kModest) - 1});
  return all;
}

std::int64_t Space::extent(std::size_t axis) const {
  return premises.sampled(axes[axis].high).value_or(0) - premises.sampled(axes[axis].low).value_or(0);
}

std::size_t Space::add_axis(Term low, Term high, std::string name) {
  axes.push_back({Builder(body).parameter(BlockId{}, Repr::I64), low, high, std::move(name)});
  return axes.size() - 1;
}

std::optional<Space> space_of(const Program& program, const analysis::Assumptions& assumptions,
                              const analysis::Premises& premises, const rt::WordLayout& layout) {
  Space space{program.functions[program.entry], assumptions, premises, layout.arrays()};
  analysis::Premises& p = space.premises;
  const Indices indices = read_indices_once(space.body);
  std::array<bool, 3> is_sum{};
  {
    const Survey survey(program, space);
    for (int axis = 0; axis < 3; ++axis) is_sum[axis] = uses_only_the_sum(survey, indices, axis);
  }
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name(1, "xyz"[axis]);
    Origin& origin = space.origins[axis];
    const Term threads = p.mul(p.grid(axis), p.block(axis));
    if (!p.assume_at_most(threads, rt::kModest)) return std::nullopt;
    const auto thread =
        is_sum[axis] ? axis_for(space, threads, name) : axis_for(space, p.block(axis), "threadIdx." + name);
    const auto block = is_sum[axis] ? std::nullopt : axis_for(space, p.grid(axis), "blockIdx." + name);
    use_axis(space, indices.thread[axis], thread);
    use_axis(space, indices.block[axis], block);
    origin.is_sum = is_sum[axis];
    if (thread) origin.thread = {{*thread, p.constant(1)}};
    if (block) origin.block = {{*block, p.constant(1)}};
    if (origin.is_sum) origin.block = origin.thread;
  }
  if (!narrow_to_guards(program, space)) return std::nullopt;
  return space;
}

bool narrow_to_guards(const Program& program, Space& space) {
  analysis::Premises& p = space.premises;
  const auto can_be_launched = [&](const Axis& axis) {
    return p.assume_at_most(p.add(axis.low, 1), axis.high) && p.assume_at_most(axis.high, rt::kModest);
  };
  if (!std::ranges::all_of(space.axes, can_be_launched)) return false;
  fold_all(space.body, space.assumptions());
  std::vector<Axis> narrowed = space.axes;
  Replacements decided;
  const Survey survey(program, space);
  std::vector<analysis::Guard> taken = analysis::opening_guards(space.body, survey.graph());
  std::erase_if(taken, [&](const analysis::Guard& guard) { return !bound_axis(survey, guard, narrowed); });
  if (taken.empty()) return true;
  for (const analysis::Guard& guard : taken) decided.add(guard.condition, Builder(space.body).boolean(guard.holds));
  decided.apply_to(space.body);
  space.axes = std::move(narrowed);
  if (!std::ranges::all_of(space.axes, can_be_launched)) return false;
  fold_all(space.body, space.assumptions());
  return true;
}

}  // namespace kukri::passes::regroup
