#include "compiler/analysis/meetings.hpp"

#include <algorithm>

#include "compiler/analysis/writes.hpp"
#include "compiler/ir/edit.hpp"

namespace kukri::analysis {

using namespace ir;

namespace {

constexpr std::size_t kMostGuards = 4;
constexpr int kGuardDepth = 4;

std::array<bool, 4> coordinates_that_count(const Program& program, const Function& function, const Threads& threads) {
  if (!threads.ignores_twins || !threads.is_kernel) return {true, true, true, true};
  const std::vector<bool> asks =
      functions_reaching(program, [](const Instruction& each) { return each.op == Op::Special; });
  std::array<bool, 4> read{};
  for_each_instruction(function, [&](ValueId, const Instruction& each) {
    if (each.asks(Special::Thread)) read[each.axis()] = true;
    // Any of these may give each lane a number of its own.
    const bool callee_asks = each.op == Op::Call && asks[each.callee()];
    read[3] = read[3] || each.asks(Special::Lane) || callee_asks || each.is(kOpaque | kAtomic);
  });
  return read;
}

/// `a[:]` and `a[:n]` start where `a` does.
bool stays_in_place(const Function& function, const Instruction& step) {
  if (step.op != Op::Element) return false;
  for (int axis = 0; axis < element_rank(step); ++axis) {
    const ElementAxis each = element_axis(step, axis);
    if (each.is_picked || function.constant(each.position) != 0U) return false;
  }
  return true;
}

bool divides(Op op) { return op == Op::FloorDiv || op == Op::UDiv; }
bool takes_remainder(Op op) { return op == Op::FloorMod || op == Op::URem; }

}  // namespace

std::vector<Access> find_accesses(const Program& program, const Function& function, const FlowGraph& graph,
                                  const std::vector<Memories>& memories) {
  const WrittenParameters callees = written_parameters(program);
  const std::vector<int> uses = count_uses(function);
  std::vector<Access> accesses;
  for (const BlockId block : graph.order()) {
    for (const ValueId id : function[block].body) {
      const Instruction& each = function[id];
      if (!each.is(kAccess) && each.op != Op::Call) continue;
      for (std::size_t i = 0; i < each.operands.size(); ++i) {
        if (!memories[index_of(each.operands[i])].empty())
          accesses.push_back({id, block, each.operands[i], writes_through(each, i, callees), each.is(kAtomic),
                              uses[index_of(id)] > 0});
      }
    }
  }
  return accesses;
}

Memories find_written(const std::vector<Access>& accesses, const std::vector<Memories>& memories) {
  Memories written;
  for (const Access& access : accesses) {
    const Memories& own = memories[index_of(access.pointer)];
    if (access.writes) written.insert(own.begin(), own.end());
  }
  return written;
}

Meetings::Meetings(const Program& program, const Function& function, const Assumptions& assumptions,
                   const Threads& threads)
    : function_(function),
      threads_(threads),
      ranges_(function, assumptions),
      memories_(find_memories(program, function, graph())),
      accesses_(find_accesses(program, function, graph(), memories_)),
      written_(find_written(accesses_, memories_)),
      forms_(function, ranges_, threads.is_kernel,
             [this](const Instruction& load) {
               // A pointer that leads into none of them may be a local array's.
               const Memories& read = memories_[index_of(load.operands.front())];
               return !read.empty() && !is_written(read) && !load.reads_afresh();
             }),
      phases_(function, ranges_, forms_),
      pairs_(threads.block, coordinates_that_count(program, function, threads)),
      guards_(function.blocks.size()) {
  std::erase_if(accesses_, [this](const Access& each) { return !is_written(memories_of(each)); });
  find_guards();
  drop_private_arrays();
}

void Meetings::find_guards() {
  for (const BlockId block : std::span(graph().order()).subspan(1)) {
    const BlockId before = graph().immediate_dominator(block);
    guards_[index_of(block)] = guards_[index_of(before)];
    const Instruction& end = function_[function_[before].body.back()];
    if (end.op == Op::Branch && graph().predecessors(block).size() == 1)
      learn_guard(end.operands.front(), function_[before].targets.front() == block, block, 0);
  }
}

/// Finds the tests, such as `if thread == 0`, that let through only lanes that agree on a value.
void Meetings::learn_guard(ValueId condition, bool holds, BlockId block, int depth) {
  const Instruction& test = function_[condition];
  auto& guards = guards_[index_of(block)];
  if (depth == kGuardDepth || test.operands.size() != 2 || guards.size() >= kMostGuards) return;
  if (test.op == Op::Xor && function_.constant(test.operands[1]) == 1U)
    return learn_guard(test.operands[0], !holds, block, depth + 1);
  if (test.op == (holds ? Op::And : Op::Or)) {
    for (const ValueId part : test.operands) learn_guard(part, holds, block, depth + 1);
  }
  if (!is_integer(function_[test.operands[0]].type) || function_[test.operands[0]].type == Repr::I1) return;
  for (std::size_t side = 0; side < 2; ++side) {
    const ValueId tested = test.operands[side];
    const ValueId other = test.operands[1 - side];
    if (forms_.is_uniform(tested) || !forms_.is_uniform(other)) continue;
    if (test.op == (holds ? Op::Eq : Op::Ne)) {
      guards.emplace_back(tested, other);
    } else if (ranges_.at(tested, block).is_single() &&
               !ranges_.at(tested, graph().immediate_dominator(block)).is_single()) {
      guards.emplace_back(tested, condition);  // The test itself stands for the one value that passes it.
    }
  }
}

Meetings::Path Meetings::path_to(ValueId pointer) const {
  Path path;
  for (; function_[pointer].is(kAddress); pointer = function_[pointer].operands.front()) {
    if (!stays_in_place(function_, function_[pointer])) path.steps.push_back(&function_[pointer]);
  }
  path.base = pointer;
  std::ranges::reverse(path.steps);
  return path;
}

bool Meetings::are_same_and_uniform(ValueId a, ValueId b) const {
  return function_.same_value(a, b) && forms_.is_uniform(a);
}

bool Meetings::are_laid_out_alike(const Instruction& a, const Instruction& b) const {
  if (a.op != b.op || a.bytes() != b.bytes() || a.operands.size() != b.operands.size()) return false;
  for (int axis = 0; a.op == Op::Element && axis < element_rank(a); ++axis) {
    if (!are_same_and_uniform(element_axis(a, axis).measure, element_axis(b, axis).measure)) return false;
  }
  return true;
}

/// Pairs of indices that are equal wherever the two accesses overlap.
Meetings::IndexPairs Meetings::positions_that_agree(const Access& a, const Access& b) const {
  IndexPairs pairs;
  const Path first = path_to(a.pointer);
  const Path second = path_to(b.pointer);
  // Each step says something only if both set out from one address.
  bool together = are_same_and_uniform(first.base, second.base);
  for (std::size_t i = 0; together && i < std::min(first.steps.size(), second.steps.size()); ++i) {
    const Instruction& x = *first.steps[i];
    const Instruction& y = *second.steps[i];
    if (!are_laid_out_alike(x, y)) break;
    if (x.op == Op::Offset) together = are_same_and_uniform(x.operands[1], y.operands[1]);
    for (int axis = 0; x.op == Op::Element && axis < element_rank(x); ++axis) {
      const ElementAxis left = element_axis(x, axis);
      const ElementAxis right = element_axis(y, axis);
      if (left.is_picked && right.is_picked) {
        pairs.emplace_back(left.position, right.position);
      } else {
        together = together && left.is_picked == right.is_picked && are_same_and_uniform(left.position, right.position);
      }
    }
  }
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const std::optional<RowMajor> left = as_row_major(pairs[i].first, a.block);
    const std::optional<RowMajor> right = left ? as_row_major(pairs[i].second, b.block) : std::nullopt;
    if (!right || !function_.same_value(left->width, right->width)) continue;
    pairs.emplace_back(left->row, right->row);
    pairs.emplace_back(left->column, right->column);
  }
  return pairs;
}

std::optional<Meetings::RowMajor> Meetings::as_row_major(ValueId index, BlockId block) const {
  const bool may_wrap = function_[index].op == Op::WrapIndex;
  const Instruction& sum = function_[may_wrap ? function_[index].operands.front() : index];
  if (sum.op != Op::Add || sum.type != Repr::I64) return std::nullopt;
  for (const std::size_t term : {0, 1}) {
    const Instruction& product = function_[sum.operands[term]];
    if (product.op != Op::Mul) continue;
    for (const std::size_t factor : {0, 1}) {
      const RowMajor form{product.operands[factor], product.operands[1 - factor], sum.operands[1 - term]};
      if (!forms_.is_uniform(form.width) || (may_wrap && !ranges_.at(form.row, block).is_natural())) continue;
      const Interval columns{0, ranges_.at(form.width, block).low - 1};
      if (ranges_.is_index_below(form.column, form.width, block) || ranges_.at(form.column, block).is_within(columns))
        return form;
    }
  }
  return std::nullopt;
}

bool commute(const Function& function, const Access& a, const Access& b) {
  if (!a.is_atomic || !b.is_atomic) return false;
  const Instruction& first = function[a.instruction];
  const Instruction& second = function[b.instruction];
  if (a.is_used || b.is_used || first.op != Op::Atomic || second.op != Op::Atomic) return false;
  const auto adds = [](Atomic kind) { return kind == Atomic::Add || kind == Atomic::Sub; };
  const Atomic left = first.atomic();
  const Atomic right = second.atomic();
  const bool replaces = left == Atomic::Exchange || left == Atomic::Increment || left == Atomic::Decrement;
  return (adds(left) && adds(right)) || (left == right && !replaces);
}

/// Lanes that agree on `i // n` and on `i % n` agree on `i`.
ValueIds Meetings::with_dividends(ValueIds values) const {
  for (std::size_t newest = 0; newest < values.size(); ++newest) {
    for (std::size_t other = 0; other < newest; ++other) {
      const Instruction& a = function_[values[newest]];
      const Instruction& b = function_[values[other]];
      const bool are_partners = (divides(a.op) && takes_remainder(b.op)) || (divides(b.op) && takes_remainder(a.op));
      if (are_partners && a.operands[0] == b.operands[0] && are_same_and_uniform(a.operands[1], b.operands[1]) &&
          std::ranges::count(values, a.operands[0]) == 0)
        values.push_back(a.operands[0]);
    }
  }
  return values;
}

bool Meetings::may_meet(const Access& a, const Access& b) const {
  if ((!a.writes && !b.writes) || commute(function_, a, b)) return false;
  if (!may_overlap(memories_of(a), memories_of(b), threads_.disjoint)) return false;
  const IndexPairs positions = positions_that_agree(a, b);
  for (const auto& [left, right] : positions) {
    if (ranges_.at(left, a.block).meet(ranges_.at(right, b.block)).is_empty()) return false;
    if (left != right && phases_.keep_apart({left, a.instruction, a.block}, {right, b.instruction, b.block}))
      return false;
  }
  std::vector<Equation> equations;
  ValueIds common;
  for (const auto& [left, right] : positions) {
    if (left == right) {
      common.push_back(left);
    } else {
      equations.push_back({forms_.at(left, a.block), forms_.at(right, b.block)});
    }
  }
  for (const auto& guard : guards_[index_of(a.block)]) {
    if (std::ranges::count(guards_[index_of(b.block)], guard) > 0) common.push_back(guard.first);
  }
  for (const ValueId value : with_dividends(std::move(common)))
    equations.push_back({forms_.at(value, a.block), forms_.at(value, b.block)});
  return pairs_.may_solve(equations);
}

bool Meetings::may_share_array(const Access& a, const Access& b) const {
  return may_overlap(memories_of(a), memories_of(b), true);
}

/// Most arrays are indexed by the thread in the same way throughout, which spares comparing each access with each.
void Meetings::drop_private_arrays() {
  std::map<Memories, std::vector<const Access*>> groups;
  for (const Access& access : accesses_) groups[memories_of(access)].push_back(&access);
  std::set<Memories> own;
  for (const auto& [memories, group] : groups) {
    const auto overlaps = [&](const auto& other) { return may_overlap(memories, other.first, threads_.disjoint); };
    if (std::ranges::count_if(groups, overlaps) > 1) continue;
    // The indices that all of them have, each on the same axis.
    const Access& first = *group.front();
    IndexPairs everywhere = positions_that_agree(first, first);
    for (const Access* const access : group) {
      const IndexPairs here = positions_that_agree(first, *access);
      const auto is_doubtful = [&](const auto& pair) {
        return std::ranges::count(here, pair) != std::ranges::count(everywhere, pair);
      };
      IndexPairs kept;
      std::ranges::remove_copy_if(everywhere, std::back_inserter(kept), is_doubtful);
      everywhere = std::move(kept);
    }
    std::vector<Equation> equations;
    for (const auto& pair : everywhere)
      equations.push_back({forms_.at(pair.first, BlockId{}), forms_.at(pair.first, BlockId{})});
    if (!pairs_.may_solve(equations)) own.insert(memories);
  }
  std::erase_if(accesses_, [&](const Access& each) { return own.contains(memories_of(each)); });
}

}  // namespace kukri::analysis
