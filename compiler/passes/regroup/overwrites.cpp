// An array is overwritten if every point of a space stores the element at its own coordinates, and the space is as
// large as the array.
#include "compiler/passes/regroup/overwrites.hpp"

#include <utility>

#include "compiler/passes/regroup/regroup.hpp"

namespace kukri::passes::regroup {

using namespace ir;
using Array = rt::WordLayout::Array;

namespace {

/// For each axis of an array: the space's axis that indexes it, and what is added to the coordinate.
using Mapping = std::vector<std::pair<std::size_t, Term>>;

/// A thread that raises leaves its elements as they were.
bool can_raise(const Function& kernel) {
  bool can = false;
  for_each_instruction(
      kernel, [&](ValueId, const Instruction& each) { can = can || each.op == Op::Check || each.op == Op::Fail; });
  return can;
}

bool is_only_stored_to(const Function& kernel, const Array& array) {
  const ValueId address = kernel.parameters()[array.word];
  bool is_stored = false;
  bool has_other_use = false;
  for_each_instruction(kernel, [&](ValueId, const Instruction& each) {
    for (std::size_t i = 0; i < each.operands.size(); ++i) {
      const ValueId operand = each.operands[i];
      if (kernel[operand].type != Repr::Ptr || kernel.base_of(operand) != address || each.is(kAddress)) continue;
      (each.op == Op::Store && i == 0 ? is_stored : has_other_use) = true;
    }
  });
  return is_stored && !has_other_use;
}

/// Empty unless this store, if every point makes it, reaches every element.
std::optional<Mapping> mapping_of(const Survey& survey, const Instruction& store, const Array& array) {
  analysis::Premises& p = survey.space.premises;
  const Instruction& element = survey.body[store.operands.front()];
  if (element.op != Op::Element || element.operands.front() != survey.body.parameters()[array.word] ||
      byte_size(type_moved(survey.body, store)) != array.item_size ||
      element.bytes() != (array.strided ? kStrided : array.item_size) ||
      (array.strided && std::cmp_not_equal(element_rank(element), array.rank)))
    return std::nullopt;
  const auto word = [&](std::size_t part) { return p.word(array.word + 1 + part, Repr::I64); };
  Mapping mapping;
  Term reached = p.constant(1);
  for (int axis = 0; axis < element_rank(element); ++axis) {
    const ElementAxis each = element_axis(element, axis);
    const analysis::Linear index = survey.bounds.linear(each.position);
    const std::optional<Term> measure = survey.bounds.exact(each.measure);
    if (!each.is_picked || !measure || index.factors.size() != 1 || p.known(index.factors.begin()->second) != 1)
      return std::nullopt;
    const std::optional<std::size_t> which = survey.axis_named(index.factors.begin()->first);
    if (!which || std::ranges::count(mapping, *which, &Mapping::value_type::first) > 0) return std::nullopt;
    mapping.emplace_back(*which, index.constant);
    const Axis& along = survey.space.axes[*which];
    const Term end = p.add(along.high, index.constant);
    const bool spans_axis = array.strided
                                ? p.assume_equal(*measure, word(array.rank + axis)) && p.assume_equal(end, word(axis))
                                : axis == 0 || p.assume_equal(end, *measure);
    if (!spans_axis || !p.assume_equal(p.add(along.low, index.constant), p.constant(0))) return std::nullopt;
    reached = p.mul(reached, end);
  }
  // A contiguous array may have been reshaped.
  Term size = p.constant(1);
  for (std::size_t axis = 0; axis < array.rank; ++axis) size = p.mul(size, word(axis));
  return p.assume_equal(reached, size) ? std::optional(mapping) : std::nullopt;
}

bool can_end_without(const Function& body, std::set<BlockId> avoided) {
  for (std::vector<BlockId> pending = {BlockId{}}; !pending.empty();) {
    const BlockId block = pending.back();
    pending.pop_back();
    if (!avoided.insert(block).second) continue;
    if (body[block].targets.empty()) return true;
    std::ranges::copy(body[block].targets, std::back_inserter(pending));
  }
  return false;
}

bool covers(const Program& program, Space& space, const Array& array) {
  const Survey survey(program, space);
  std::map<Mapping, std::set<BlockId>> stores;
  for_each_instruction(survey.body, [&](ValueId id, const Instruction& each) {
    const std::optional<Mapping> mapping = each.op == Op::Store ? mapping_of(survey, each, array) : std::nullopt;
    if (mapping) stores[*mapping].insert(survey.home_of(id));
  });
  return std::ranges::any_of(stores, [&](const auto& each) { return !can_end_without(survey.body, each.second); });
}

}  // namespace

std::vector<std::size_t> find_overwritten(const Program& program, const analysis::Assumptions& assumptions,
                                          analysis::Premises& premises, const rt::WordLayout& layout) {
  const Function& kernel = program.functions[program.entry];
  if (find_obstacle(program, kernel) || can_raise(kernel)) return {};
  std::vector<std::size_t> words;
  for (const Array& array : layout.arrays()) {
    if (!is_only_stored_to(kernel, array)) continue;
    std::optional<Space> space = space_of(program, assumptions, premises, layout);
    for (std::size_t steps = 0; space && steps < kMostSpaces; ++steps) {
      if (Space tried = *space; covers(program, tried, array)) {
        premises = std::move(tried.premises);
        words.push_back(array.word);
        break;
      }
      if (std::optional<Obstacle> loop; !refine(program, *space, loop)) break;
    }
  }
  return words;
}

}  // namespace kukri::passes::regroup
