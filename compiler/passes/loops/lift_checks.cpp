// A check in a loop keeps a GPU from starting the next pass's loads. So an inner loop gets a second version without
// checks. An index that follows the counter is tested before that starts. Any other is clamped, and if a clamp has
// changed one, the loop as it was runs after all. That is possible only for a loop that changes no more than a few
// local variables.
#include <utility>

#include "compiler/analysis/counting.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;
using analysis::CountedLoop;

namespace {

/// Each such loop is in the code twice.
constexpr int kMostLoops = 8;
constexpr std::size_t kLongestLoop = 300;
constexpr int kDeepest = 8;
/// Of the local arrays that are put back before a loop runs again.
constexpr std::int64_t kMostLocalBytes = 256;
/// LLVM writes out a loop with constant bounds this close, and the loop around it has more to gain.
constexpr std::int64_t kShortLoop = 9;
constexpr std::uint64_t kLargestOffset = 1 << 20;

/// `0 <= position < extent`, where the position is the index, wrapped if that is negative.
struct Test {
  ValueId position{}, index{}, extent{};
};

class Lifter {
 public:
  Lifter(Function& function, const analysis::Ranges& ranges, const CountedLoop& counted)
      : function_(function),
        ranges_(ranges),
        counted_(counted),
        loop_(*counted.loop),
        homes_(home_blocks(function)),
        b_(function) {}

  bool is_worthwhile() {
    bool writes = false;
    std::size_t length = 0;
    std::int64_t local_bytes = 0;
    for (const BlockId block : loop_.blocks) {
      length += function_[block].body.size();
      for (const ValueId id : function_[block].body) {
        const Instruction& each = function_[id];
        // The header runs once more than the passes that are tested beforehand.
        if (each.op == Op::Check && block == loop_.header) return false;
        if (each.op == Op::Check
                ? !add_tests(each.operands.front(), 0)
                : has_side_effects(function_, each) && !each.is(kAccess) && each.effect() != Effect::End)
          return false;
        if (each.effect() != Effect::Write) continue;
        const ValueId base = function_.base_of(each.operands.front());
        writes = writes || function_[base].op != Op::Local;
        if (function_[base].op == Op::Local && !is_inside(base) && backups_.emplace(base, base).second)
          local_bytes += function_[base].bytes();
      }
    }
    writes = writes || local_bytes > kMostLocalBytes;
    if (std::ranges::all_of(tests_, [this](const Test& test) { return is_known_before(test); })) backups_.clear();
    const auto can_be_lifted = [&](const Test& test) {
      return is_invariant(test.extent, 0) && (!writes || is_known_before(test));
    };
    const Instruction& next = function_[counted_.counter.next];
    const bool ascends = !counted_.descends && (next.op == Op::SAddSat || next.never_overflows()) &&
                         ranges_.at(counted_.step, counted_.counter.latch).low >= 1;
    return !tests_.empty() && length <= kLongestLoop && ascends && !counted_.has_other_exits &&
           std::ranges::all_of(tests_, can_be_lifted);
  }

  void run() {
    const BlockId entry = counted_.counter.entry;
    const Instruction jump = function_[function_[entry].body.back()];
    b_.span = jump.span;
    const std::size_t old_blocks = function_.blocks.size();
    const ValueIds results = header_values();
    const BlockId merge = b_.new_block();
    Replacements merged;
    for (const ValueId result : results) merged.add(result, b_.parameter(merge, function_[result].type));
    for (std::size_t block = 0; block < old_blocks; ++block) {
      for (const ValueId id : loop_.holds(static_cast<BlockId>(block)) ? ValueIds() : function_.blocks[block].body)
        merged.apply_to(function_[id]);
    }
    b_.move_to(merge);
    b_.jump(counted_.exit);
    const BlockId checked = copy_loop(jump.operands, merge, results);

    function_[entry].body.pop_back();
    b_.move_to(entry);
    const ValueId is_safe = test_before();
    const BlockId unchecked = b_.new_block();
    b_.end(Op::Branch, {is_safe}, {unchecked, checked});
    b_.move_to(unchecked);
    for (auto& [local, backup] : backups_) {
      backup = b_.emit_like(Instruction(function_[local]), {});
      copy_local(backup, local);
    }
    b_.jump(loop_.header, jump.operands);
    for (const BlockId block : loop_.blocks) drop_checks(block);

    const BlockId after = b_.new_block();
    function_[loop_.header].targets[1] = after;
    b_.move_to(after);
    const ValueId is_right = limits_.empty()
                                 ? b_.boolean(true)
                                 : b_.op(Op::Eq, {b_.load(changes_type_, changes_, 8), b_.constant(changes_type_, 0)});
    const auto [done, again] = b_.branch(is_right);
    b_.move_to(again);
    for (const auto& [local, backup] : backups_) copy_local(local, backup);
    b_.jump(checked);
    b_.move_to(done);
    b_.jump(merge, results);
  }

 private:
  void copy_local(ValueId to, ValueId from) {
    b_.emit(Op::Copy, Repr::Void, {to, from}, function_[to].bytes(), function_[to].alignment());
  }

  bool is_counter(ValueId value) const {
    return (function_[value].op == Op::SignExtend ? function_[value].operands.front() : value) ==
           counted_.counter.parameter;
  }

  bool add_tests(ValueId condition, int depth) {
    const Instruction& each = function_[condition];
    if (each.op == Op::And && depth < kDeepest)
      return add_tests(each.operands[0], depth + 1) && add_tests(each.operands[1], depth + 1);
    if (each.op != Op::ULt || function_[each.operands[0]].type != Repr::I64 ||
        !ranges_.of(each.operands[1]).is_natural()) {
      // Such as whether a variable has been assigned.
      conditions_.push_back(condition);
      return is_invariant(condition, 0);
    }
    const Instruction& position = function_[each.operands[0]];
    tests_.push_back(
        {each.operands[0], position.op == Op::WrapIndex ? position.operands[0] : each.operands[0], each.operands[1]});
    return true;
  }

  bool is_inside(ValueId value) const { return !function_[value].is(kLiteral) && loop_.holds(homes_[index_of(value)]); }

  bool is_invariant(ValueId value, int depth) const {
    const Instruction& each = function_[value];
    return !is_inside(value) ||
           (depth < kDeepest && each.is(kComputation) &&
            std::ranges::all_of(each.operands, [&](ValueId operand) { return is_invariant(operand, depth + 1); }));
  }

  std::optional<std::int64_t> offset_from_counter(ValueId index) const {
    if (is_counter(index)) return 0;
    const Instruction& each = function_[index];
    if ((each.op != Op::Add && each.op != Op::Sub) || !is_counter(each.operands[0])) return std::nullopt;
    const std::uint64_t offset = function_.constant(each.operands[1]).value_or(UINT64_MAX);
    if (offset > kLargestOffset) return std::nullopt;
    return static_cast<std::int64_t>(each.op == Op::Add ? offset : -offset);
  }

  bool is_known_before(const Test& test) const {
    return offset_from_counter(test.index) || is_invariant(test.index, 0);
  }

  ValueIds header_values() const {
    ValueIds all = function_[loop_.header].parameters;
    std::ranges::copy_if(function_[loop_.header].body, std::back_inserter(all),
                         [&](ValueId id) { return function_[id].type != Repr::Void; });
    return all;
  }

  /// Gives the block that starts the copy.
  BlockId copy_loop(const ValueIds& arguments, BlockId merge, ValueIds results) {
    std::map<BlockId, BlockId> blocks = {{counted_.exit, b_.new_block()}};
    Replacements copies;
    for (const BlockId block : loop_.blocks) {
      blocks[block] = b_.new_block();
      Block copy = function_[block];
      for (ValueIds* const values : {&copy.parameters, &copy.body}) {
        for (ValueId& id : *values) {
          const ValueId old = std::exchange(id, function_.add(Instruction(function_[id])));
          copies.add(old, id);
        }
      }
      function_[blocks[block]] = std::move(copy);
    }
    for (const BlockId block : loop_.blocks) {
      for (const ValueId id : function_[blocks[block]].body) copies.apply_to(function_[id]);
      for (BlockId& target : function_[blocks[block]].targets) target = blocks.at(target);
    }
    for (ValueId& result : results) result = copies(result);
    b_.move_to(blocks[counted_.exit]);
    b_.jump(merge, std::move(results));
    b_.move_to(b_.new_block());
    b_.jump(blocks[loop_.header], arguments);
    return b_.block();
  }

  ValueId test_before() {
    // That a sum does not wrap may have followed from a condition in the loop.
    Recomputation outside(b_, function_, [&](ValueId id) { return is_inside(id) ? std::nullopt : std::optional(id); });
    const std::size_t first_new = function_.values.size();
    ValueId all = b_.boolean(true);
    const auto require = [&](Op op, ValueId low, ValueId high) { all = b_.op(Op::And, {all, b_.op(op, {low, high})}); };
    for (const ValueId condition : conditions_) all = b_.op(Op::And, {all, outside(condition)});
    for (const Test& test : tests_) {
      const ValueId extent = outside(test.extent);
      require(Op::SLt, b_.i64(0), extent);
      if (const std::optional<std::int64_t> offset = offset_from_counter(test.index)) {
        require(Op::SLe, b_.i64(-*offset), b_.resize(counted_.counter.first, Repr::I64, true));
        require(Op::SLe, b_.resize(outside(counted_.stop), Repr::I64, true),
                b_.op(Op::Sub, {extent, b_.i64(*offset + (counted_.includes_stop ? 1 : 0))}));
      } else if (is_invariant(test.index, 0)) {
        require(Op::ULt, outside(test.index), extent);
      } else {
        const ValueId last = b_.op(Op::SMax, {b_.op(Op::Sub, {extent, b_.i64(1)}), b_.i64(0)});
        limits_[test.position] =
            limits_.contains(test.position) ? b_.op(Op::SMin, {limits_[test.position], last}) : last;
        if (!ranges_.of(test.index).fits(Repr::I32)) changes_type_ = Repr::I64;
      }
    }
    for (Instruction& each : std::span(function_.values).subspan(first_new)) {
      if (each.is(kPolynomial)) each = {.op = each.op, .type = each.type, .operands = each.operands, .span = each.span};
    }
    if (limits_.empty()) return all;
    changes_ = b_.local(8, 8);
    b_.store(changes_, b_.constant(changes_type_, 0), 8);
    return all;
  }

  /// What stands for a position in the version without checks.
  ValueId unchecked(const Test& test) {
    if (!limits_.contains(test.position)) return test.index;
    const ValueId clamped = b_.op(Op::UMin, {test.index, limits_.at(test.position)});
    const ValueId change = b_.resize(b_.op(Op::Xor, {test.index, clamped}), changes_type_, true);
    b_.store(changes_, b_.op(Op::Or, {b_.load(changes_type_, changes_, 8), change}), 8);
    return clamped;
  }

  void drop_checks(BlockId block) {
    b_.move_to(block);
    std::map<ValueId, ValueId> positions;
    const auto position_for = [&](const Test& test) {
      if (!positions.contains(test.position)) positions[test.position] = unchecked(test);
      return positions.at(test.position);
    };
    for (const ValueId id : std::exchange(function_[block].body, {})) {
      const Instruction each = function_[id];
      b_.span = each.span;
      if (each.op == Op::Check) {
        const std::size_t known = tests_.size();
        add_tests(each.operands.front(), 0);
        for (const Test& test : std::span(tests_).subspan(known)) position_for(test);
        continue;
      }
      for (std::size_t i = 1; each.op == Op::Element && i < each.operands.size(); i += 2) {
        const auto test = std::ranges::find(tests_, each.operands[i], &Test::position);
        const ValueId position = test != tests_.end() ? position_for(*test) : each.operands[i];
        function_[id].operands[i] = position;
      }
      function_[block].body.push_back(id);
    }
  }

  Function& function_;
  const analysis::Ranges& ranges_;
  const CountedLoop& counted_;
  const analysis::Loop& loop_;
  std::vector<BlockId> homes_;
  Builder b_;
  std::vector<Test> tests_;
  ValueIds conditions_;                 ///< Those of the other checks, which no pass changes.
  std::map<ValueId, ValueId> backups_;  ///< For each local array that the loop writes.
  std::map<ValueId, ValueId> limits_;   ///< For each position that is clamped.
  ValueId changes_{};                   ///< A variable that stays 0 unless a clamp changes an index.
  Repr changes_type_ = Repr::I32;
};

}  // namespace

void lift_checks(Function& function, const Assumptions& assumptions) {
  const std::size_t own_blocks = function.blocks.size();
  for (int count = 0; count < kMostLoops; ++count) {
    const analysis::Ranges ranges(function, assumptions);
    const analysis::Loops loops(function, ranges.graph());
    const std::vector<CountedLoop> all = counted_loops(function, ranges.graph(), loops);
    const auto is_short = [&](const CountedLoop& each) {
      const analysis::Interval counter = ranges.at(each.counter.parameter, each.body);
      return function.constant(each.counter.first) && function.constant(each.stop) &&
             function.constant(each.step).value_or(0) != 0 && counter.high - counter.low < kShortLoop;
    };
    const auto lift = [&](const CountedLoop& counted) {
      const auto is_simple = [&](BlockId block) {
        const auto around = std::ranges::find(all, loops.innermost(block), &CountedLoop::loop);
        return around != all.end() && (around->loop == counted.loop) != is_short(*around);
      };
      if (index_of(counted.loop->header) >= own_blocks || !std::ranges::all_of(counted.loop->blocks, is_simple))
        return false;
      Lifter lifter(function, ranges, counted);
      if (!lifter.is_worthwhile()) return false;
      lifter.run();
      return true;
    };
    if (std::ranges::none_of(all, lift)) return;
  }
}

}  // namespace kukri::passes
