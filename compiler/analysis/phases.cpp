#include "compiler/analysis/phases.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "compiler/analysis/counting.hpp"
#include "compiler/ir/builder.hpp"

namespace kukri::analysis {

using namespace ir;

namespace {

/// Of the values that an index is computed from.
constexpr std::size_t kMostInputs = 32;
/// Passes within which a loop's buffers must have gone round.
constexpr std::size_t kLongestCycle = 8;

std::optional<Carried> carried_by(const Function& function, const FlowGraph& graph, const Loop& loop, ValueId value) {
  const ValueIds& parameters = function[loop.header].parameters;
  return carried_at(function, graph, loop.header, std::ranges::find(parameters, value) - parameters.begin());
}

/// Computes values as they are in one pass, where the loop's parameters hold constants.
class Turn {
 public:
  explicit Turn(const Function& function) : function_(function), b_(scratch_) { b_.move_to(b_.new_block()); }

  void set(ValueId parameter, std::uint64_t bits) { copies_[parameter] = b_.constant(function_[parameter].type, bits); }
  std::optional<std::uint64_t> bits_of(ValueId value) { return scratch_.constant(copy_of(value, 0)); }

 private:
  ValueId copy_of(ValueId value, std::size_t depth) {
    if (const auto found = copies_.find(value); found != copies_.end()) return found->second;
    const Instruction& each = function_[value];
    if (each.op == Op::Constant) return scratch_.add(each);
    if (!each.is(kComputation) || depth == kMostInputs) return b_.parameter(BlockId{}, each.type);
    ValueIds operands;
    for (const ValueId operand : each.operands) operands.push_back(copy_of(operand, depth + 1));
    return copies_[value] = b_.emit_like(each, std::move(operands));
  }

  const Function& function_;
  Function scratch_;
  Builder b_;
  std::map<ValueId, ValueId> copies_;
};

/// `(base + offset) % modulus`
struct Remainder {
  ValueId base{};
  std::int64_t offset = 0, modulus = 0;
};

std::optional<Remainder> as_remainder(const Function& function, ValueId value) {
  const Instruction& each = function[value];
  if (each.type != Repr::I64 || (each.op != Op::FloorMod && each.op != Op::URem && each.op != Op::And))
    return std::nullopt;
  const std::uint64_t modulus = function.constant(each.operands[1]).value_or(UINT32_MAX) + (each.op == Op::And ? 1 : 0);
  if (modulus == 0 || modulus > INT32_MAX || (each.op == Op::And && !std::has_single_bit(modulus))) return std::nullopt;
  Remainder form{each.operands[0], 0, static_cast<std::int64_t>(modulus)};
  const Instruction& sum = function[form.base];
  // An unsigned remainder would see the sum wrap below zero.
  const bool adds = sum.op == Op::Add || (sum.op == Op::Sub && (each.op != Op::URem || sum.never_overflows()));
  if (const std::optional<std::uint64_t> step = adds ? function.constant(sum.operands[1]) : std::nullopt;
      step && *step <= INT32_MAX) {
    form.base = sum.operands[0];
    form.offset = static_cast<std::int64_t>(sum.op == Op::Add ? *step : -*step);
  }
  return form;
}

}  // namespace

Phases::Phases(const Function& function, const Ranges& ranges, const AffineForms& forms)
    : function_(function), ranges_(ranges), forms_(forms), loops_(function, ranges.graph()) {
  const FlowGraph& graph = ranges.graph();
  const auto is_barrier = [&](ValueId id) {
    return function[id].op == Op::Wait && rt::cpu::is_barrier(function[id].wait());
  };
  for (const Loop& loop : loops_.all()) {
    if (loop.latches.size() != 1) continue;
    for (const BlockId block : loop.blocks) {
      const auto barrier = std::ranges::find_if(function[block].body, is_barrier);
      if (barrier == function[block].body.end() || loops_.innermost(block) != &loop ||
          !graph.dominates(block, loop.latches.front()))
        continue;
      phased_.push_back({&loop, *barrier, block});
      break;
    }
  }
}

bool Phases::keep_apart(const Index& a, const Index& b) const {
  const auto are_apart = [&](const Loop* loop) {
    return lies_below(loop, a, b) || lies_below(loop, b, a) || have_other_remainders(loop, a.value, b.value);
  };
  return are_apart(nullptr) || std::ranges::any_of(phased_, [&](const PhasedLoop& each) {
           return are_in_one_pass(each, a, b) &&
                  (are_apart(each.loop) || differ_in_each_turn(*each.loop, a.value, b.value));
         });
}

bool Phases::follows_barrier(const PhasedLoop& phased, const Index& index) const {
  if (index.block != phased.block) return ranges_.graph().dominates(phased.block, index.block);
  const ValueIds& body = function_[index.block].body;
  return std::ranges::find(body, phased.barrier) < std::ranges::find(body, index.access);
}

/// Accesses on one side of the barrier have it between them if they are in different passes.
bool Phases::are_in_one_pass(const PhasedLoop& phased, const Index& a, const Index& b) const {
  const Loop& loop = *phased.loop;
  if (!loop.holds(a.block) || !loop.holds(b.block)) return false;
  const bool follows = follows_barrier(phased, a);
  if (follows != follows_barrier(phased, b)) return false;
  if (follows || loop.depth == 0) return true;
  // A thread could leave before the barrier, and start the loop again.
  const auto stays_inside = [&](BlockId block) {
    return block == loop.header ||
           std::ranges::all_of(function_[block].targets, [&](BlockId target) { return loop.holds(target); });
  };
  return a.block != loop.header && b.block != loop.header && std::ranges::all_of(loop.blocks, stays_inside);
}

bool Phases::is_agreed(const Loop* loop, ValueId value) const {
  std::set<ValueId> seen;
  for (ValueIds pending = {value}; !pending.empty();) {
    const ValueId next = pending.back();
    pending.pop_back();
    if (forms_.is_uniform(next) || !seen.insert(next).second) continue;
    if (loop == nullptr || seen.size() > kMostInputs) return false;
    if (const std::optional<Carried> carried = carried_by(function_, ranges_.graph(), *loop, next)) {
      pending.insert(pending.end(), {carried->first, carried->next});
    } else if (function_[next].is(kComputation)) {
      std::ranges::copy(function_[next].operands, std::back_inserter(pending));
    } else {
      return false;
    }
  }
  return true;
}

/// As `s[t]` does below `s[t + half]`, under `if t < half`.
bool Phases::lies_below(const Loop* loop, const Index& low, const Index& high) const {
  const bool may_wrap = function_[high.value].op == Op::WrapIndex;
  const Instruction& sum = function_[may_wrap ? function_[high.value].operands.front() : high.value];
  if (sum.op != Op::Add || sum.type != Repr::I64) return false;
  for (const std::size_t side : {0, 1}) {
    const ValueId bound = sum.operands[side];
    if (ranges_.is_index_below(low.value, bound, low.block) &&
        ranges_.at(sum.operands[1 - side], high.block).is_natural() && is_agreed(loop, bound))
      return true;
  }
  return false;
}

/// As `k % 2` and `(k + 1) % 2` have.
bool Phases::have_other_remainders(const Loop* loop, ValueId a, ValueId b) const {
  const std::optional<Remainder> left = as_remainder(function_, a);
  const std::optional<Remainder> right = as_remainder(function_, b);
  return left && right && left->base == right->base && left->modulus == right->modulus &&
         (left->offset - right->offset) % left->modulus != 0 && is_agreed(loop, left->base);
}

/// As `side` and `1 - side` do. It runs the loop's parameters that are constants until those that matter repeat.
bool Phases::differ_in_each_turn(const Loop& loop, ValueId a, ValueId b) const {
  std::map<ValueId, Carried> carried;
  std::set<ValueId> seen;
  for (ValueIds pending = {a, b}; !pending.empty();) {
    const ValueId next = pending.back();
    pending.pop_back();
    if (!seen.insert(next).second) continue;
    if (seen.size() > kMostInputs) return false;
    if (const std::optional<Carried> each = carried_by(function_, ranges_.graph(), loop, next)) {
      carried.emplace(next, *each);
      pending.push_back(each->next);
    } else if (function_[next].is(kComputation)) {
      std::ranges::copy(function_[next].operands, std::back_inserter(pending));
    }
  }
  using State = std::map<ValueId, std::optional<std::uint64_t>>;
  State state;
  for (const auto& [parameter, each] : carried) state[parameter] = function_.constant(each.first);
  std::set<State> earlier;
  while (earlier.insert(state).second) {
    Turn turn(function_);
    for (const auto& [parameter, bits] : state) {
      if (bits) turn.set(parameter, *bits);
    }
    const std::optional<std::uint64_t> left = turn.bits_of(a);
    const std::optional<std::uint64_t> right = turn.bits_of(b);
    if (!left || !right || left == right || earlier.size() > kLongestCycle) return false;
    for (const auto& [parameter, each] : carried) state[parameter] = turn.bits_of(each.next);
  }
  return true;
}

}  // namespace kukri::analysis
