#include "compiler/passes/regroup/staging.hpp"

#include <bit>

#include "compiler/ir/edit.hpp"
#include "compiler/passes/regroup/gathering.hpp"

namespace kukri::passes::regroup {

using namespace ir;
using analysis::CountedLoop;

namespace {

constexpr int kDeepest = 24;

/// Whether the value can be computed for any pass, at any place along the axis.
bool can_be_recomputed(const Survey& survey, const CountedLoop& counted, std::size_t axis, ValueId value, int depth) {
  if (value == counted.counter.parameter || survey.axis_named(value)) return true;
  if (!counted.loop->holds(survey.home_of(value)) && !has_axis(survey.axes_of(value), axis)) return true;
  const Instruction& each = survey.body[value];
  return depth < kDeepest && each.op != Op::Parameter && is_pure(survey.body, each) &&
         std::ranges::all_of(
             each.operands,
             [&](ValueId operand) { return can_be_recomputed(survey, counted, axis, operand, depth + 1); });
}

/// A point that two tiles run may read what the other has written. That must steer nothing.
bool may_be_run_twice(const Survey& survey) {
  bool reads_written = false;
  for (const analysis::Access& access : survey.accesses) {
    if (access.is_atomic && access.is_used) return false;
    if (access.writes && survey.body[access.instruction].op == Op::Library) return false;
    reads_written = reads_written || (!access.writes && survey.is_written(access.pointer));
  }
  bool is_steered = false;
  for_each_instruction(survey.body, [&](ValueId, const Instruction& each) {
    const bool steers = each.op == Op::Branch || each.op == Op::Switch || each.is(kAddress);
    for (const ValueId operand : steers ? each.operands : ValueIds()) {
      if (survey.body[operand].op != Op::Local && (survey.influences_on(operand) & analysis::kChangingMemory) != 0)
        is_steered = true;
    }
  });
  return !reads_written || !is_steered;
}

std::vector<StagedLoad> loads_of(const Survey& survey, const Traffic& traffic, const CountedLoop& counted,
                                 unsigned tiled_axes) {
  std::vector<StagedLoad> loads;
  for (const Stream& stream : traffic.streams) {
    const Instruction& each = survey.body[stream.instruction];
    if (each.op != Op::Load || stream.loops.empty() || stream.loops.front().loop != counted.loop) continue;
    const ValueId pointer = each.operands.front();
    const unsigned axes = survey.axes_of(pointer) & tiled_axes;
    const BlockId home = survey.home_of(stream.instruction);
    const bool is_in_every_pass = home != counted.loop->header && survey.graph().dominates(home, counted.counter.latch);
    if (!is_in_every_pass || !std::has_single_bit(axes) || survey.is_written(pointer) ||
        stream.loops.front().stride == 0 || std::ranges::count(loads, pointer, &StagedLoad::pointer) > 0)
      continue;
    const auto axis = static_cast<std::size_t>(std::countr_zero(axes));
    if (can_be_recomputed(survey, counted, axis, pointer, 0))
      loads.push_back({&stream, pointer, axis, stream.loops.front().stride < stream.strides[axis]});
  }
  return loads;
}

}  // namespace

int StagedLoad::pitch(const Plan& plan) const {
  // Threads that store a column must reach different banks, and those that load a run must find it aligned.
  const Share& share = plan.shares[axis];
  return share.tile() + (is_along_passes ? std::max(share.run, 4 / stream->bytes) : 0);
}

std::vector<StagedLoop> find_staged_loops(const Survey& survey, const Traffic& traffic, unsigned tiled_axes) {
  if (survey.counted_loops.empty() || !may_be_run_twice(survey)) return {};
  const Branches branches(survey, tiled_axes, false);
  if (branches.obstacle) return {};
  std::vector<StagedLoop> all;
  for (const CountedLoop& counted : survey.counted_loops) {
    const std::optional<Term> first = survey.bounds.exact(counted.counter.first);
    const std::optional<Term> stop = survey.bounds.exact(counted.stop);
    const bool is_plain = first && stop && survey.body.constant(counted.step) == 1U && !counted.descends &&
                          !counted.has_other_exits && survey.body[counted.counter.parameter].type == Repr::I64;
    const auto is_inside = [&](const StagedLoop& outer) { return outer.counted->loop->holds(counted.loop->header); };
    if (!is_plain || branches.is_in_turn[index_of(counted.loop->header)] || std::ranges::any_of(all, is_inside) ||
        branches.ways[index_of(counted.loop->header)] != Way::Together)
      continue;
    analysis::Premises& p = survey.space.premises;
    StagedLoop staged{&counted, p.add(p.sub(*stop, *first), counted.includes_stop ? 1 : 0),
                      loads_of(survey, traffic, counted, tiled_axes)};
    if (!staged.loads.empty()) all.push_back(std::move(staged));
  }
  return all;
}

Stage::Stage(Program& program, Builder& b, const Survey& survey, const Plan& plan, const StagedLoop& loop,
             std::span<const ValueId> corner, std::function<ValueId(ValueId)> outer)
    : b_(b), survey_(survey), plan_(plan), loop_(loop), corner_(corner), outer_(std::move(outer)) {
  const ValueId thread = b.resize(b.special(Special::Thread), Repr::I64, true);
  for (const StagedLoad& load : loop.loads) {
    arrays_[&load] = add_shared(program, b, std::int64_t{plan.chunk} * load.pitch(plan) * load.stream->bytes);
    const int places = plan.shares[load.axis].tile();
    const int count = places * plan.chunk;
    const int width = load.is_along_passes ? plan.chunk : places;
    for (int first = 0; first < count; first += plan.threads()) {
      // Threads that are left over move an element again.
      const bool is_regular = plan.threads() % width == 0 && first + plan.threads() <= count;
      const ValueId number =
          is_regular ? thread : b.op(Op::URem, {b.op(Op::Add, {thread, b.i64(first)}), b.i64(count)});
      const ValueId near = b.op(Op::URem, {number, b.i64(width)});
      const ValueId far =
          b.op(Op::Add, {b.op(Op::UDiv, {number, b.i64(width)}), b.i64(is_regular ? first / width : 0)});
      parts_.push_back(load.is_along_passes ? Part{&load, near, far} : Part{&load, far, near});
    }
  }
}

ValueIds Stage::fetch(ValueId first) {
  ValueIds fetched;
  const Function& body = survey_.body;
  for (const Part& part : parts_) {
    const std::size_t axis = part.load->axis;
    const ValueId counter = b_.op(Op::Add, {first, part.pass});
    const ValueId coordinate = b_.op(Op::Add, {corner_[axis], part.place});
    Recomputation again(b_, body, [&](ValueId id) -> std::optional<ValueId> {
      if (id == loop_.counted->counter.parameter) return counter;
      if (survey_.axis_named(id) == axis) return coordinate;
      const bool is_inside = loop_.counted->loop->holds(survey_.home_of(id));
      if (body[id].op != Op::Special && (is_inside || has_axis(survey_.axes_of(id), axis))) return std::nullopt;
      return outer_(id);
    });
    const Instruction& load = body[part.load->stream->instruction];
    b_.span = load.span;
    fetched.push_back(b_.emit_like(load, {again(part.load->pointer)}));
  }
  return fetched;
}

void Stage::publish(const ValueIds& fetched) {
  b_.wait(Wait::Barrier);
  for (std::size_t i = 0; i < parts_.size(); ++i)
    b_.store(cell(*parts_[i].load, parts_[i].pass, parts_[i].place), fetched[i], parts_[i].load->stream->bytes);
  b_.wait(Wait::Barrier);
}

const StagedLoad* Stage::load_at(ValueId pointer) const {
  const auto found = std::ranges::find(loop_.loads, pointer, &StagedLoad::pointer);
  return found != loop_.loads.end() ? &*found : nullptr;
}

ValueId Stage::read(const StagedLoad& load, ValueId pass, ValueId place) {
  return b_.load(survey_.body[load.stream->instruction].type, cell(load, pass, place), load.stream->bytes);
}

ValueId Stage::cell(const StagedLoad& load, ValueId pass, ValueId place) {
  return b_.element(arrays_.at(&load), load.stream->bytes, {{pass, b_.i64(0)}, {place, b_.i64(load.pitch(plan_))}});
}

}  // namespace kukri::passes::regroup
