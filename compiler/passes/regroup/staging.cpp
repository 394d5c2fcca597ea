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

/// Whether each pass has an element of its own: one index is the counter, or its negative, plus what the loop leaves
/// alone.
bool differs_in_each_pass(const Survey& survey, const CountedLoop& counted, ValueId pointer) {
  const Instruction& element = survey.body[pointer];
  const auto is_outside = [&](ValueId value) {
    return survey.follows_from_point(value) || !counted.loop->holds(survey.home_of(value));
  };
  for (int axis = 0; element.op == Op::Element && is_outside(element.operands.front()) && axis < element_rank(element);
       ++axis) {
    analysis::Linear index = survey.bounds.linear(element_axis(element, axis).position);
    const auto counter = index.factors.extract(counted.counter.parameter);
    if (counter && std::abs(survey.space.premises.known(counter.mapped()).value_or(0)) == 1 &&
        std::ranges::all_of(index.factors, [&](const auto& term) { return is_outside(term.first); }))
      return true;
  }
  return false;
}

/// Finds what the loop does to an array that the kernel writes. Returns whether that can be done in shared memory.
bool follow_writes(const Survey& survey, const CountedLoop& counted, StagedArray& array) {
  const Function& body = survey.body;
  const Instruction& model = body[array.stream->instruction];
  if (std::ranges::count(body.parameters(), body.base_of(array.pointer)) == 0) return false;
  bool is_always_written = false, has_load = false, has_other_address = false;
  for (const analysis::Access& access : survey.accesses) {
    if (!counted.loop->holds(access.block) ||
        !may_overlap(survey.memories_of(access.pointer), survey.memories_of(array.pointer), true))
      continue;
    const Instruction& each = body[access.instruction];
    has_other_address = has_other_address || access.pointer != array.pointer || access.block == counted.loop->header ||
                        (each.op != Op::Load && each.op != Op::Store) ||
                        type_moved(body, each) != type_moved(body, model);
    has_load = has_load || !access.writes;
    array.is_written = array.is_written || access.writes;
    is_always_written =
        is_always_written || (access.writes && survey.graph().dominates(access.block, counted.counter.latch) &&
                              survey.loops.innermost(access.block) == counted.loop);
  }
  array.is_read = has_load || !is_always_written;
  return !array.is_written || (!has_other_address && differs_in_each_pass(survey, counted, array.pointer));
}

void find_arrays(const Survey& survey, const Traffic& traffic, unsigned tiled_axes, StagedLoop& loop) {
  const CountedLoop& counted = *loop.counted;
  for (const Stream& stream : traffic.streams) {
    const Instruction& each = survey.body[stream.instruction];
    if ((each.op != Op::Load && each.op != Op::Store) || stream.loops.empty() ||
        stream.loops.front().loop != counted.loop)
      continue;
    const ValueId pointer = each.operands.front();
    const unsigned axes = survey.axes_of(pointer) & tiled_axes;
    const BlockId home = survey.home_of(stream.instruction);
    const bool is_in_every_pass = home != counted.loop->header && survey.graph().dominates(home, counted.counter.latch);
    if (!is_in_every_pass || !std::has_single_bit(axes) || stream.loops.front().stride == 0 ||
        std::ranges::count(loop.arrays, pointer, &StagedArray::pointer) > 0)
      continue;
    const auto axis = static_cast<std::size_t>(std::countr_zero(axes));
    StagedArray array{&stream, pointer, axis, stream.loops.front().stride < stream.strides[axis]};
    const bool is_written = survey.is_written(pointer);
    if (!can_be_recomputed(survey, counted, axis, pointer, 0) ||
        (is_written && (axes != tiled_axes || !follow_writes(survey, counted, array))))
      continue;
    loop.arrays.push_back(array);
    loop.shares_writes = loop.shares_writes || is_written;
  }
}

}  // namespace

int StagedArray::pitch(const Plan& plan) const {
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
    StagedLoop staged{&counted, p.add(p.sub(*stop, *first), counted.includes_stop ? 1 : 0)};
    find_arrays(survey, traffic, tiled_axes, staged);
    if (!staged.arrays.empty()) all.push_back(std::move(staged));
  }
  return all;
}

Stage::Stage(Program& program, Builder& b, const Survey& survey, const Plan& plan, const StagedLoop& loop,
             std::span<const ValueId> corner, std::function<ValueId(ValueId)> outer)
    : b_(b), survey_(survey), plan_(plan), loop_(loop), corner_(corner), outer_(std::move(outer)) {
  const ValueId thread = b.resize(b.special(Special::Thread), Repr::I64, true);
  for (const StagedArray& array : loop.arrays) {
    arrays_[&array] = add_shared(program, b, std::int64_t{plan.chunk} * array.pitch(plan) * array.stream->bytes);
    const int places = plan.shares[array.axis].tile();
    const int count = places * plan.chunk;
    const int width = array.is_along_passes ? plan.chunk : places;
    for (int first = 0; first < count; first += plan.threads()) {
      // Threads that are left over move an element again.
      const bool is_regular = plan.threads() % width == 0 && first + plan.threads() <= count;
      const ValueId number =
          is_regular ? thread : b.op(Op::URem, {b.op(Op::Add, {thread, b.i64(first)}), b.i64(count)});
      const ValueId near = b.op(Op::URem, {number, b.i64(width)});
      const ValueId far =
          b.op(Op::Add, {b.op(Op::UDiv, {number, b.i64(width)}), b.i64(is_regular ? first / width : 0)});
      parts_.push_back(array.is_along_passes ? Part{&array, near, far} : Part{&array, far, near});
    }
  }
}

ValueId Stage::address_of(const Part& part, ValueId first) {
  const Function& body = survey_.body;
  const std::size_t axis = part.array->axis;
  b_.span = body[part.array->stream->instruction].span;
  const ValueId counter = b_.op(Op::Add, {first, part.pass});
  const ValueId coordinate = b_.op(Op::Add, {corner_[axis], part.place});
  Recomputation again(b_, body, [&](ValueId id) -> std::optional<ValueId> {
    if (id == loop_.counted->counter.parameter) return counter;
    if (survey_.axis_named(id) == axis) return coordinate;
    const bool is_inside = loop_.counted->loop->holds(survey_.home_of(id));
    if (body[id].op != Op::Special && (is_inside || has_axis(survey_.axes_of(id), axis))) return std::nullopt;
    return outer_(id);
  });
  return again(part.array->pointer);
}

ValueIds Stage::fetch(ValueId first) {
  ValueIds fetched;
  for (const Part& part : parts_) {
    const Instruction& model = survey_.body[part.array->stream->instruction];
    if (part.array->is_read)
      fetched.push_back(b_.load(type_moved(survey_.body, model), address_of(part, first), model.alignment()));
  }
  return fetched;
}

void Stage::publish(const ValueIds& fetched) {
  b_.wait(Wait::Barrier);
  auto next = fetched.begin();
  for (const Part& part : parts_) {
    if (part.array->is_read) b_.store(cell(*part.array, part.pass, part.place), *next++, part.array->stream->bytes);
  }
  b_.wait(Wait::Barrier);
}

void Stage::write_out(ValueId first, const std::function<std::optional<ValueId>(std::size_t)>& own_from) {
  if (std::ranges::none_of(loop_.arrays, &StagedArray::is_written)) return;
  b_.wait(Wait::Barrier);
  for (const Part& part : parts_) {
    if (!part.array->is_written) continue;
    const Instruction& model = survey_.body[part.array->stream->instruction];
    const ValueId value =
        b_.load(type_moved(survey_.body, model), cell(*part.array, part.pass, part.place), part.array->stream->bytes);
    const ValueId address = address_of(part, first);
    const std::optional<ValueId> from = own_from(part.array->axis);
    emit_if(b_,
            from ? b_.op(Op::SLe, {*from, b_.op(Op::Add, {corner_[part.array->axis], part.place})}) : b_.boolean(true),
            [&] { b_.store(address, value, model.alignment()); });
  }
}

const StagedArray* Stage::array_at(ValueId pointer) const {
  const auto found = std::ranges::find(loop_.arrays, pointer, &StagedArray::pointer);
  return found != loop_.arrays.end() ? &*found : nullptr;
}

ValueId Stage::cell(const StagedArray& array, ValueId pass, ValueId place) {
  return b_.element(arrays_.at(&array), array.stream->bytes, {{pass, b_.i64(0)}, {place, b_.i64(array.pitch(plan_))}});
}

}  // namespace kukri::passes::regroup
