#include "compiler/passes/derivatives/structured_builder.hpp"

#include <algorithm>

namespace kukri::passes::derivatives {

using namespace ir;

StructuredBuilder::StructuredBuilder(Function& function) : Builder(function), segments_(1), constructs_(1) {}

Variable StructuredBuilder::variable(Repr type, int depth) {
  variables_.push_back({type, depth});
  return static_cast<Variable>(variables_.size() - 1);
}

Variable StructuredBuilder::variable(ValueId first) {
  const Variable made = variable(type_of(first), depth());
  write(made, first);
  return made;
}

ValueId StructuredBuilder::read(Variable variable) {
  const ValueId value = value_after(block(), variable);
  return segments_[index_of(block())].values[variable] = value;
}

void StructuredBuilder::write(Variable variable, ValueId value) {
  segments_[index_of(block())].values[variable] = value;
  variables_[index_of(variable)].writes.push_back(block());
}

bool StructuredBuilder::is_written(Variable variable, BlockId after, BlockId until) const {
  const std::vector<BlockId>& writes = variables_[index_of(variable)].writes;
  const auto next = std::ranges::upper_bound(writes, after);
  return next != writes.end() && *next < until;
}

ValueId StructuredBuilder::value_after(BlockId block, Variable variable) {
  const VariableInfo& info = variables_[index_of(variable)];
  for (std::optional<BlockId> at = block; at; at = segments_[index_of(*at)].before) {
    const Segment& segment = segments_[index_of(*at)];
    if (const auto found = segment.values.find(variable); found != segment.values.end()) return found->second;
    if (segment.header_depth > info.depth) return carry(*at, variable);
    if (segment.header_depth == 0 && !segment.arrivals.empty() &&
        is_written(variable, segment.before.value_or(BlockId{}), *at))
      return merge(*at, variable);
  }
  return constant(info.type, 0);
}

void StructuredBuilder::pass(BlockId from, ValueId value) {
  function()[function()[from].body.back()].operands.push_back(value);
}

ValueId StructuredBuilder::merge(BlockId block, Variable variable) {
  const std::vector<BlockId>& arrivals = segments_[index_of(block)].arrivals;
  ValueIds given;
  for (const BlockId from : arrivals) given.push_back(value_after(from, variable));
  ValueId merged = given.front();
  if (!std::ranges::all_of(given, [&](ValueId each) { return function().same_value(each, merged); })) {
    merged = parameter(block, type_of(merged));
    for (std::size_t i = 0; i < given.size(); ++i) pass(arrivals[i], given[i]);
  }
  return segments_[index_of(block)].values[variable] = merged;
}

ValueId StructuredBuilder::carry(BlockId header, Variable variable) {
  Segment& segment = segments_[index_of(header)];
  const ValueId first = value_after(segment.arrivals.front(), variable);
  const ValueId carried = segment.values[variable] = parameter(header, type_of(first));
  pass(segment.arrivals.front(), first);
  segment.carried.push_back(variable);
  if (segment.arrivals.size() == 1) return carried;
  // Looking for the next pass's value may add other parameters, so this one's place is kept first.
  const ValueId back = function()[segment.arrivals.back()].body.back();
  const std::size_t position = function()[back].operands.size();
  function()[back].operands.push_back(carried);
  const ValueId next = value_after(segment.arrivals.back(), variable);
  function()[back].operands[position] = next;
  return carried;
}

BlockId StructuredBuilder::begin(BlockId before) {
  segments_.push_back({.before = before, .construct = construct_, .joined = construct_});
  move_to(new_block());
  return block();
}

void StructuredBuilder::join(BlockId before, const std::vector<BlockId>& arrivals) {
  const std::size_t joined = std::exchange(construct_, constructs_[construct_].parent);
  const BlockId after = begin(before);
  segments_.back().arrivals = arrivals;
  segments_.back().joined = joined;
  for (const BlockId from : arrivals) {
    move_to(from);
    jump(after);
  }
  move_to(after);
}

void StructuredBuilder::fork(ValueId subject, const std::vector<std::int64_t>& cases,
                             const std::function<void(std::size_t)>& arm) {
  const BlockId before = block();
  end(cases.empty() ? Op::Branch : Op::Switch, {subject});
  function()[before].cases = cases;
  constructs_.push_back({construct_, false, {function()[before].body.back()}});
  construct_ = constructs_.size() - 1;
  std::vector<BlockId> arrivals;
  for (std::size_t i = 0; i < std::max<std::size_t>(cases.size() + 1, 2); ++i) {
    const BlockId start = begin(before);
    function()[before].targets.push_back(start);
    arm(i);
    arrivals.push_back(block());
  }
  join(before, arrivals);
}

void StructuredBuilder::when(ValueId condition, const std::function<void()>& body) {
  const std::optional<bool> known = known_truth(condition);
  if (known == true) body();
  if (!known) fork(condition, {}, [&](std::size_t way) { way == 0 ? body() : void(); });
}

void StructuredBuilder::loop(const std::function<void()>& body) {
  const BlockId before = block();
  constructs_.push_back({construct_, true});
  construct_ = constructs_.size() - 1;
  loops_.emplace_back();
  const BlockId header = begin(before);
  segments_.back().arrivals = {before};
  segments_.back().header_depth = depth();
  move_to(before);
  jump(header);
  move_to(header);
  // The header stays empty, so that what it holds is what each pass starts with.
  const BlockId start = begin(header);
  move_to(header);
  jump(start);
  move_to(start);
  body();
  const BlockId latch = block();
  jump(header);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (std::size_t i = 0; i < segments_[index_of(header)].carried.size(); ++i)
    pass(latch, value_after(latch, segments_[index_of(header)].carried[i]));
  segments_[index_of(header)].arrivals.push_back(latch);
  const std::vector<BlockId> exits = std::move(loops_.back());
  loops_.pop_back();
  join(before, exits);
}

void StructuredBuilder::leave_unless(ValueId condition, const std::function<void()>& on_leaving) {
  if (known_truth(condition) == true) return;
  const BlockId before = block();
  end(Op::Branch, {condition});
  constructs_[construct_].branches.push_back(function()[before].body.back());
  const BlockId out = begin(before);
  on_leaving();
  loops_.back().push_back(block());
  const BlockId on = begin(before);
  function()[before].targets = {on, out};
}

ValueId StructuredBuilder::room(std::int64_t bytes, int alignment) {
  const ValueId local = function().add({Op::Local, Repr::Ptr, alignment, bytes, {}, span});
  ValueIds& body = function().blocks.front().body;
  body.insert(body.begin(), local);
  return local;
}

}  // namespace kukri::passes::derivatives
