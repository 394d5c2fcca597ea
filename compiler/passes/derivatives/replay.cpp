#include "compiler/passes/derivatives/replay.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

namespace {

template <class Key>
Variable variable_for(StructuredBuilder& b, std::map<Key, Variable>& known, Key key, Repr type) {
  const auto found = known.find(key);
  return found != known.end() ? found->second : known[key] = b.variable(type, StructuredBuilder::kNeverCarried);
}

}  // namespace

Replay::Replay(const Primal& primal, const Memory& memory, StructuredBuilder& b)
    : primal_(primal), memory_(memory), b_(b), sequels_(find_sequels(primal)) {
  for (const Repr type : primal.function.results)
    results_.push_back(b.variable(type, StructuredBuilder::kNeverCarried));
}

Replay::Copy::Copy(Replay& replay, const Loop* loop)
    : outer(std::exchange(replay.copy_, this)), loop(loop), replay_(replay) {}

ValueId Replay::value(ValueId id) {
  if (primal_[id].is(kLiteral)) return b_.function().add(primal_[id]);
  Copy* owner = copy_;
  while (owner->loop != nullptr && !owner->loop->holds(primal_.home(id))) owner = owner->outer;
  return b_.read(variable_for(b_, owner->values, id, primal_[id].type));
}

ValueIds Replay::values(const ValueIds& ids) {
  ValueIds all;
  for (const ValueId id : ids) all.push_back(value(id));
  return all;
}

void Replay::define(ValueId id, ValueId value) {
  b_.write(variable_for(b_, copy_->values, id, primal_[id].type), value);
}

Instruction Replay::as_replayed(ValueId id) {
  Instruction each = primal_[id];
  each.operands = values(each.operands);
  return each;
}

void Replay::reach(BlockId block) { b_.write(variable_for(b_, copy_->reached, block, Repr::I1), b_.boolean(true)); }

ValueId Replay::has_reached(BlockId block) { return b_.read(variable_for(b_, copy_->reached, block, Repr::I1)); }

void Replay::emit_check(const Instruction& each, ValueIds operands) {
  (insists_ ? needs_.checks : needs_.weak_checks)
      .push_back(b_.emit(Op::Check, Repr::Void, std::move(operands), each.imm));
}

void Replay::run_body(BlockId block) {
  const ValueIds& body = primal_.function[block].body;
  for (const ValueId id : std::span(body).first(body.size() - 1)) {
    const Instruction& each = primal_[id];
    b_.span = each.span;
    if (each.op == Op::Check) emit_check(each, values(each.operands));
    if (each.op == Op::Check || each.op == Op::Store || each.op == Op::Copy) continue;
    const ValueId made =
        each.op == Op::Local ? b_.room(each.bytes(), each.alignment()) : b_.emit_like(each, values(each.operands));
    define(id, made);
    if (each.op == Op::Print && prints_) needs_.effects.push_back(made);
    if (each.is(kAccess) || each.op == Op::Call || each.op == Op::Wait) originals_[made] = id;
    if (memory_.is_spoiled(id)) needs_.spoiled.insert(made);
  }
}

void Replay::fork(BlockId block, const Visit& visit_arm, const Visit& leave) {
  const Block& own = primal_.function[block];
  const Loop* const loop = primal_.loops.innermost(block);
  b_.span = primal_.end_of(block).span;
  b_.fork(value(primal_.end_of(block).operands.front()), own.cases, [&](std::size_t way) {
    const BlockId target = own.targets[way];
    (loop == nullptr || loop->holds(target) ? visit_arm : leave)(target);
  });
}

void Replay::run_end(BlockId block, const Visit& visit_arm) {
  const Instruction& end = primal_.end_of(block);
  b_.span = end.span;
  if (end.op == Op::Branch || end.op == Op::Switch) {
    return fork(block, visit_arm, [this](BlockId target) {
      reach(target);
      on_leaving(target);
    });
  }
  ValueIds given = values(end.operands);
  if (end.op == Op::Fail) {
    given.insert(given.begin(), b_.boolean(false));
    return emit_check(end, given);
  }
  for (std::size_t i = 0; end.op == Op::Return && i < given.size(); ++i) b_.write(results_[i], given[i]);
  if (end.op == Op::Return) return;
  const BlockId target = primal_.function[block].targets.front();
  const Loop* const loop = primal_.loop_at(target);
  if (loop != nullptr && !loop->holds(block)) return enter(*loop);
  for (std::size_t i = 0; i < given.size(); ++i) {
    const ValueId parameter = primal_.function[target].parameters[i];
    b_.write(variable_for(b_, loop != nullptr ? copy_->nexts : copy_->values, parameter, primal_[parameter].type),
             given[i]);
  }
  reach(target);
}

void Replay::when_reached(const Sequel& sequel, const Visit& visit) {
  b_.when(sequel.is_certain ? b_.boolean(true) : has_reached(sequel.block), [&] { visit(sequel.block); });
}

void Replay::run(BlockId block) {
  const auto again = [this](BlockId next) { run(next); };
  run_body(block);
  run_end(block, again);
  for (const Sequel& each : sequels_[index_of(block)]) when_reached(each, again);
}

void Replay::define_parameters(const Loop& loop, const ValueIds& state) {
  for (std::size_t i = 0; i < state.size(); ++i) define(primal_.function[loop.header].parameters[i], state[i]);
}

ValueIds Replay::next_state(const Loop& loop) {
  ValueIds state;
  for (const ValueId id : primal_.function[loop.header].parameters)
    state.push_back(b_.read(variable_for(b_, copy_->nexts, id, primal_[id].type)));
  return state;
}

BlockId Replay::body_of(const Loop& loop) const {
  return *std::ranges::find_if(primal_.function[loop.header].targets,
                               [&](BlockId target) { return loop.holds(target); });
}

ValueIds Replay::run_pass(const Loop& loop, const ValueIds& state, bool skips_test, const Visit& visit) {
  define_parameters(loop, state);
  if (skips_test) run_body(loop.header);
  visit(skips_test ? body_of(loop) : loop.header);
  return next_state(loop);
}

void Replay::run_loop(const Loop& loop, const Visit& visit, const std::function<void(const ValueIds&)>& before_pass) {
  const BlockId entry = primal_.entry_of(loop);
  std::vector<Variable> carried;
  for (const ValueId first : values(primal_.end_of(entry).operands)) carried.push_back(b_.variable(first));
  b_.loop([&] {
    ValueIds state;
    for (const Variable each : carried) state.push_back(b_.read(each));
    define_parameters(loop, state);
    // A loop that counts keeps the shape by which later passes know it.
    if (tests_first(loop)) {
      run_body(loop.header);
      const std::vector<BlockId>& ways = primal_.function[loop.header].targets;
      const ValueId test = value(primal_.end_of(loop.header).operands.front());
      const bool stays_if = loop.holds(ways[0]);
      b_.leave_unless(stays_if ? test : b_.negation(test), [&] { reach(ways[stays_if ? 1 : 0]); });
    }
    if (before_pass) before_pass(state);
    visit(tests_first(loop) ? body_of(loop) : loop.header);
    if (!tests_first(loop)) b_.leave_unless(has_reached(loop.header));
    state = next_state(loop);
    for (std::size_t i = 0; i < state.size(); ++i) b_.write(carried[i], state[i]);
  });
}

}  // namespace kukri::passes::derivatives
