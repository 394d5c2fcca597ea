// Reverse mode. Outside loops, a block is replayed, then all that is under it is replayed and reversed, and then the
// block is reversed, from values that are still at hand. A loop is run again to be reversed, a pass at a time.
#include <ranges>

#include "compiler/ir/edit.hpp"
#include "compiler/passes/derivatives/adjoint_arrays.hpp"
#include "compiler/passes/derivatives/modes.hpp"
#include "compiler/passes/derivatives/replay.hpp"
#include "compiler/passes/derivatives/slopes.hpp"
#include "compiler/passes/derivatives/sums.hpp"
#include "compiler/passes/derivatives/tape.hpp"
#include "compiler/passes/derivatives/together.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

namespace {

class Reverse final : public Replay {
 public:
  Reverse(const Primal& primal, const Memory& memory, const Activity& activity, const AdjointArrays& arrays,
          StructuredBuilder& b)
      : Replay(primal, memory, b),
        activity_(activity),
        arrays_(arrays),
        slopes_(b, primal.function.fusion != Fusion::Never),
        has_claims_(arrays.has_claims()) {
    for (const ValueId id : primal.values()) {
      if (primal[id].op == Op::Load && activity.is_active(id)) gather_outside_loops(id);
    }
  }

  void emit(Mode mode, std::size_t inputs, Reversed& result) {
    Function& function = b_.function();
    const Level whole(*this, nullptr);
    const ValueIds& parameters = primal_.function.parameters();
    for (std::size_t i = 0; i < parameters.size(); ++i) define(parameters[i], function.parameters()[i]);
    prints_ = mode == Mode::Gradient;
    run_and_reverse(BlockId{});
    ValueIds given;
    for (const Variable each : results_) given.push_back(b_.read(each));
    for (const ValueId id : std::span(parameters).first(inputs)) given.push_back(adjoint(id).amount);
    for (const ValueId id : given) function.results.push_back(b_.type_of(id));
    b_.end(Op::Return, given);
    needs_.effects.push_back(function[b_.block()].body.back());
    conclude(prune(b_, needs_), result);
  }

 private:
  struct Adjoint {
    Variable amount, exists;
  };

  /// A copy that is reversed too.
  struct Level {
    Level(Reverse& reverse, const Loop* loop, int depth = 0)
        : copy(reverse, loop), outer(std::exchange(reverse.level_, this)), depth(depth), reverse(reverse) {}
    ~Level() { reverse.level_ = outer; }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;

    Copy copy;
    Level* const outer;
    const int depth;
    Reverse& reverse;
    std::map<ValueId, Adjoint> adjoints;
    std::map<ValueId, Change> nexts;    ///< For each of the loop's parameters, the adjoint of its next value.
    std::map<ValueId, Change> escapes;  ///< What the code after the loop has given the values of its last pass.
    std::map<const Loop*, Tape> tapes;
  };

  // Adjoints.

  /// A load's adjoint is summed in a register over the loops that do not change its address.
  void gather_outside_loops(ValueId load) {
    for (const Loop& loop : primal_.loops.all()) {
      if (!loop.holds(primal_.home(load)) || !is_unchanged(loop, arrays_.address_for(load), 0)) continue;
      gathered_[load] = &loop;
      return;
    }
  }

  bool is_unchanged(const Loop& loop, ValueId id, int depth) const {
    constexpr int kDeepest = 8;
    const Instruction& each = primal_[id];
    if (each.is(kLiteral) || !loop.holds(primal_.home(id))) return true;
    return depth < kDeepest && (each.is(kComputation | kAddress) || each.op == Op::Special) &&
           std::ranges::all_of(each.operands, [&](ValueId operand) { return is_unchanged(loop, operand, depth + 1); });
  }

  /// A value of the loop that it does not change, outside the loop.
  ValueId from_outside(const Loop& loop, ValueId id) {
    return Recomputation(b_, primal_.function, [&](ValueId each) {
      return loop.holds(primal_.home(each)) ? std::nullopt : std::optional(value(each));
    })(id);
  }

  BlockId adjoint_home(ValueId id) const {
    return gathered_.contains(id) ? primal_.entry_of(*gathered_.at(id)) : primal_.home(id);
  }

  Adjoint variables_of(ValueId id) {
    Level* owner = level_;
    while (owner->copy.loop != nullptr && !owner->copy.loop->holds(adjoint_home(id))) owner = owner->outer;
    if (const auto found = owner->adjoints.find(id); found != owner->adjoints.end()) return found->second;
    return owner->adjoints[id] = {b_.variable(primal_[id].type, owner->depth), b_.variable(Repr::I1, owner->depth)};
  }

  Change read(Adjoint from) { return {b_.read(from.amount), b_.read(from.exists)}; }
  void write(Adjoint to, Change change) {
    b_.write(to.amount, change.amount);
    b_.write(to.exists, change.exists);
  }
  Change adjoint(ValueId id) { return read(variables_of(id)); }
  void add(ValueId id, Change change) {
    if (activity_.is_active(id) && !slopes_.is_none(change)) write(variables_of(id), slopes_.sum(adjoint(id), change));
  }

  // Instructions.

  ValueId keep(ValueId effect) { return needs_.effects.emplace_back(effect); }

  void add_to_input(ValueId load, const std::function<ValueId()>& address) {
    const Change change = adjoint(load);
    const Instruction& each = primal_[load];
    b_.span = each.span;
    b_.when(change.exists, [&] {
      const ValueId to = address();
      if (arrays_.is_contended(load))
        return void(keep(b_.op(Op::Atomic, {to, change.amount}, static_cast<int>(Atomic::Add))));
      b_.store(to, b_.op(Op::FAdd, {b_.load(each.type, to, each.alignment()), change.amount}), each.alignment());
      keep(b_.function()[b_.block()].body.back());
    });
  }

  void reverse_write(ValueId id) {
    const Instruction& each = primal_[id];
    const Repr type = primal_[each.operands[1]].type;
    if (!is_float(type)) return;
    const ValueId from = value(arrays_.address_for(id));
    ValueId amount = b_.load(type, from, byte_size(type));
    if (arrays_.must_claim(id)) {
      const Repr bits = byte_size(type) == 8 ? Repr::I64 : byte_size(type) == 4 ? Repr::I32 : Repr::I16;
      amount = b_.emit(Op::Bitcast, type,
                       {keep(b_.op(Op::Atomic, {from, b_.constant(bits, 0)}, static_cast<int>(Atomic::Exchange)))});
    }
    if (each.op == Op::Atomic && each.atomic() == Atomic::Sub) amount = b_.op(Op::FNeg, {amount});
    add(each.operands[1], {amount, b_.boolean(true)});
  }

  void reverse_rule(ValueId id) {
    const Instruction rule = as_replayed(id);
    ValueIds adjoints;
    for (const ValueId each : std::span(rule.operands).subspan(rule.count()))
      adjoints.push_back(b_.constant(b_.type_of(each), 0));
    ValueId exists = b_.boolean(false);
    for (const ValueId result : primal_.users(id)) {
      if (!activity_.is_active(result)) continue;
      const Change change = adjoint(result);
      adjoints[primal_[result].position()] = change.amount;
      exists = b_.op(Op::Or, {exists, change.exists});
    }
    if (b_.known_truth(exists) == false) return;
    if (primal_.program.derivation.rules[rule.rule() - 1].joins_threads) {
      exists = b_.boolean(true);
      meetings_.insert(id);
    }
    for (const auto& [position, amount] :
         slopes_.pull_back(primal_.program, rule, b_.emit_like(rule, rule.operands), adjoints))
      add(primal_[id].operands[position], slopes_.only_if(exists, {amount, b_.boolean(true)}));
  }

  /// Another thread's store may be the one that comes last.
  bool orders_stores(ValueId id) const {
    const Instruction& each = primal_[id];
    if (each.op == Op::Call)
      return has_claims_ && primal_.program.functions[each.callee()].is_builtin && !is_of_warp(each);
    return has_claims_ && each.op == Op::Wait &&
           (rt::cpu::is_barrier(each.wait()) || each.wait() == Wait::Grid || each.wait() == Wait::Warp);
  }

  bool is_of_warp(const Instruction& call) const {
    return !primal_.program.functions[call.callee()].name.starts_with("block_");
  }

  void reverse_one(ValueId id) {
    const Instruction& each = primal_[id];
    b_.span = each.span;
    if (orders_stores(id)) {
      if (each.waits_for(Wait::Warp)) {
        b_.emit_like(each, values(each.operands));
      } else {
        b_.wait(each.waits_for(Wait::Grid) ? Wait::Grid : Wait::Barrier);
      }
      keep(b_.function()[b_.block()].body.back());
      meetings_.insert(id);
    }
    if (!(activity_.is_active(id) || arrays_.must_claim(id)) || each.op == Op::Result || gathered_.contains(id)) return;
    if (each.op == Op::Load) return add_to_input(id, [&] { return value(arrays_.address_for(id)); });
    if (each.is(kAccess)) return reverse_write(id);
    if (each.op == Op::Rule) return reverse_rule(id);
    const Change change = adjoint(id);
    const Instruction replayed = as_replayed(id);
    for (std::size_t i = 0; i < each.operands.size() && !slopes_.is_none(change); ++i) {
      const ValueId operand = each.operands[i];
      if (activity_.is_active(operand) && passes_on(primal_.program, each, i))
        write(variables_of(operand), slopes_.add_term(adjoint(operand), replayed, value(id), i, change));
    }
  }

  // Blocks.

  void reverse_body(BlockId block) {
    for (const ValueId id : primal_.function[block].body | std::views::reverse | std::views::drop(1)) reverse_one(id);
  }

  void reverse_end(BlockId block) {
    const Instruction& end = primal_.end_of(block);
    b_.span = end.span;
    if (end.op == Op::Branch || end.op == Op::Switch)
      return fork(block, [this](BlockId arm) { reverse(arm); }, [](BlockId) {});
    if (end.op == Op::Return && !end.operands.empty())
      add(end.operands[0], {b_.real(primal_[end.operands[0]].type, 1), b_.boolean(true)});
    if (end.op != Op::Jump) return;
    const BlockId target = primal_.function[block].targets.front();
    const Loop* const loop = primal_.loop_at(target);
    if (loop != nullptr && !loop->holds(block)) return reverse_loop(*loop);
    for (std::size_t i = 0; i < end.operands.size(); ++i) {
      const ValueId parameter = primal_.function[target].parameters[i];
      if (activity_.is_active(parameter))
        add(end.operands[i], loop != nullptr ? level_->nexts.at(parameter) : adjoint(parameter));
    }
  }

  void reverse_sequels(std::span<const Sequel> sequels) {
    for (const Sequel& each : std::views::reverse(sequels)) when_reached(each, [this](BlockId next) { reverse(next); });
  }

  void reverse(BlockId block) {
    reverse_sequels(sequels_[index_of(block)]);
    reverse_end(block);
    reverse_body(block);
  }

  /// What comes last under a block is reversed at once, within the same branch.
  void run_and_reverse(BlockId block) {
    const Visit forward = [this](BlockId next) { run(next); };
    const Visit both = [this](BlockId next) { run_and_reverse(next); };
    const std::span<const Sequel> sequels = sequels_[index_of(block)];
    run_body(block);
    run_end(block, sequels.empty() ? both : forward);
    for (const Sequel& each : sequels) when_reached(each, &each == &sequels.back() ? both : forward);
    if (!sequels.empty()) reverse_sequels(sequels.first(sequels.size() - 1));
    if (!sequels.empty() || primal_.function[block].targets.size() < 2) reverse_end(block);
    reverse_body(block);
  }

  // Loops.

  template <class Test>
  bool holds_any(const Loop& loop, Test test) const {
    return std::ranges::any_of(loop.blocks, [&](BlockId block) {
      return std::ranges::any_of(primal_.function[block].parameters, test) ||
             std::ranges::any_of(primal_.function[block].body, test);
    });
  }

  bool has_order(ValueId id) const { return arrays_.must_claim(id) || orders_stores(id); }
  bool is_reversed(ValueId id) const { return activity_.is_active(id) || has_order(id); }
  bool is_reversed(const Loop& loop) const {
    return holds_any(loop, [this](ValueId id) { return is_reversed(id); });
  }

  std::optional<Sums> sums_of(const Loop& loop) const {
    return holds_any(loop, [this](ValueId id) { return has_order(id); }) ? std::nullopt
                                                                         : find_sums(primal_, activity_, loop);
  }

  bool tests_first(const Loop& loop) const override {
    return has_one_exit(primal_, loop) &&
           std::ranges::none_of(primal_.function[loop.header].body, [this](ValueId id) { return is_reversed(id); });
  }

  std::vector<Tape::Carried> carried_by(const Loop& loop) {
    std::vector<Tape::Carried> all;
    for (const ValueId first : values(primal_.end_of(primal_.entry_of(loop)).operands)) {
      const auto carried = analysis::carried_at(primal_.function, primal_.graph, loop.header, all.size());
      const std::optional<ValueId> step = carried ? analysis::step_of(primal_.function, *carried) : std::nullopt;
      all.push_back({first});
      if (carried && step && is_unchanged(loop, *step, 0))
        all.back().step = {.op = tests_first(loop) ? Op::Add : primal_[carried->next].op,
                           .operands = {from_outside(loop, *step)}};
    }
    return all;
  }

  void enter(const Loop& loop) override {
    const Visit forward = [this](BlockId next) { run(next); };
    if (copy_ != &level_->copy || is_sweeping_ || !is_reversed(loop)) return sweep(loop, forward, {});
    if (sums_of(loop)) {
      const bool insisted = std::exchange(insists_, false);  // Its reversal runs every pass, in order.
      sweep(loop, forward, {});
      insists_ = insisted;
      return;
    }
    Tape& tape = level_->tapes.try_emplace(&loop, b_, carried_by(loop)).first->second;
    sweep(loop, forward, [&](const ValueIds& state) { tape.record(state); });
    tape.finish();
    std::ranges::copy(tape.buffers(), std::back_inserter(buffers_));
  }

  void sweep(const Loop& loop, const Visit& forward, const std::function<void(const ValueIds&)>& before_pass) {
    const bool was_sweeping = std::exchange(is_sweeping_, true);
    run_loop(loop, forward, before_pass);
    is_sweeping_ = was_sweeping;
  }

  void on_leaving(BlockId target) override {
    if (copy_ != &level_->copy || copy_->loop == nullptr || copy_->loop->holds(target)) return;
    for (const auto& [id, change] : level_->escapes) add(id, change);
  }

  void reverse_loop(const Loop& loop) {
    if (!is_reversed(loop)) return;
    std::map<ValueId, Change> escapes;
    for (const auto& [id, variables] : level_->adjoints) {
      if (loop.holds(adjoint_home(id))) escapes[id] = read(variables);
    }
    const bool printed = std::exchange(prints_, false);
    const std::optional<Sums> sums = sums_of(loop);
    const std::map<ValueId, Change> firsts =
        sums ? reverse_in_order(loop, *sums, escapes) : reverse_from_tape(loop, escapes);
    prints_ = printed;
    const ValueIds& parameters = primal_.function[loop.header].parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (firsts.contains(parameters[i]))
        add(primal_.end_of(primal_.entry_of(loop)).operands[i], firsts.at(parameters[i]));
    }
    for (const auto& [load, outermost] : gathered_) {
      if (outermost == &loop)
        add_to_input(load, [&, id = load] { return from_outside(loop, arrays_.address_for(id)); });
    }
  }

  /// Both of these give the adjoints of the values that the loop starts with.
  std::map<ValueId, Change> reverse_in_order(const Loop& loop, const Sums& sums,
                                             const std::map<ValueId, Change>& escapes) {
    Level level(*this, &loop, b_.depth() + 1);
    level.escapes = escapes;
    for (const auto& [parameter, members] : sums) {
      Change& total = level.nexts[parameter] = slopes_.none(primal_[parameter].type);
      for (const ValueId id : members) total = escapes.contains(id) ? slopes_.sum(total, escapes.at(id)) : total;
    }
    run_loop(loop, [this](BlockId block) { run_and_reverse(block); });
    return level.nexts;
  }

  std::map<ValueId, Change> reverse_from_tape(const Loop& loop, const std::map<ValueId, Change>& escapes) {
    const bool skips_test = tests_first(loop);
    std::map<ValueId, Adjoint> carried;
    for (const ValueId id : primal_.function[loop.header].parameters) {
      const Change last = skips_test && escapes.contains(id)
                              ? escapes.at(id)
                              : Change{b_.constant(primal_[id].type, 0), b_.boolean(false)};
      if (activity_.is_active(id)) carried[id] = {b_.variable(last.amount), b_.variable(last.exists)};
    }
    const auto step = [&](const ValueIds& state) {
      const Copy copy(*this, &loop);
      return run_pass(loop, state, skips_test, [this](BlockId block) { run(block); });
    };
    const auto reverse_pass = [&](const ValueIds& state) {
      Level level(*this, &loop, b_.depth());
      level.escapes = escapes;
      for (const auto& [id, variables] : carried) level.nexts[id] = read(variables);
      run_pass(loop, state, skips_test, [this](BlockId block) { run_and_reverse(block); });
      for (const auto& [id, variables] : carried) write(variables, adjoint(id));
    };
    const bool insisted = std::exchange(insists_, false);
    level_->tapes.at(&loop).play_back(carried_by(loop), step, reverse_pass);
    insists_ = insisted;
    std::map<ValueId, Change> firsts;
    for (const auto& [id, variables] : carried) firsts[id] = read(variables);
    return firsts;
  }

  /// Refuses what the derivative has turned out to need, and cannot have.
  void conclude(const std::vector<bool>& live, Reversed& result) {
    for (const auto& [made, id] : originals_) {
      if (!live[index_of(made)]) continue;
      const Instruction& each = primal_[id];
      if (memory_.is_spoiled(id)) memory_.refuse_spoiled(id);
      if (each.op == Op::Wait || (each.op == Op::Call && primal_.program.functions[each.callee()].is_builtin))
        meetings_.insert(id);
    }
    require_together(primal_, meetings_);
    result.has_tape = std::ranges::any_of(buffers_, [&](ValueId id) { return live[index_of(id)]; });
    result.demands = arrays_.demands();
  }

  const Activity& activity_;
  const AdjointArrays& arrays_;
  Slopes slopes_;
  const bool has_claims_;
  Level* level_ = nullptr;
  bool is_sweeping_ = false;  ///< It is inside a loop that is only run.
  std::map<ValueId, const Loop*> gathered_;
  std::set<ValueId> meetings_;
  ValueIds buffers_;
};

}  // namespace

Reversed reverse(const Program& program, Function function, Mode mode, std::size_t inputs) {
  Reversed result{entry_like(function)};
  Primal primal(program, std::move(function));
  const Memory memory(primal,
                      mode == Mode::Kernel ? std::span(program.derivation.arrays) : std::span<const DerivedArray>());
  mode == Mode::Kernel ? memory.require_roles() : memory.require_pure();
  const ValueIds& parameters = primal.function.parameters();
  const Activity activity(primal, memory,
                          {parameters.begin(), parameters.begin() + static_cast<std::ptrdiff_t>(inputs)}, 1);
  const AdjointArrays arrays(primal, memory);
  StructuredBuilder b(result.function);
  Reverse(primal, memory, activity, arrays, b).emit(mode, inputs, result);
  return result;
}

}  // namespace kukri::passes::derivatives
