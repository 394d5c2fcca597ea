// Strides are measured, not derived: the body's integers are computed at a point in the middle of the sample, and at
// its neighbours. That sees through remainders, clamps and views alike. Nothing here can change a result.
#include "compiler/passes/regroup/traffic.hpp"

#include <cmath>
#include <numeric>

#include "compiler/ir/builder.hpp"

namespace kukri::passes::regroup {

using namespace ir;
using analysis::CountedLoop;
using analysis::Loop;

namespace {

constexpr double kUnknownPasses = 16;
/// A loop with up to this many passes is written out whole.
constexpr double kMostUnrolled = 9;
/// Accesses that are up to this many steps apart are costed together.
constexpr std::int64_t kNearby = 8;
constexpr int kDeepest = 64;

/// The body's integers and addresses at one point, in one pass of each loop. An address counts from its array's start.
class Probe {
 public:
  explicit Probe(const Survey& survey) : s_(survey), body_(survey.body), b_(scratch_) {
    b_.move_to(b_.new_block());
    for (std::size_t axis = 0; axis < survey.space.axes.size(); ++axis) {
      const std::int64_t low = survey.space.premises.sampled(survey.space.axes[axis].low).value_or(0);
      const std::int64_t middle = low + survey.space.extent(axis) * 3 / 7;
      point[axis] = middle < 64 ? low : middle / 16 * 16;
    }
  }

  std::int64_t operator()(ValueId value) {
    values_.clear();
    return of(value, 0);
  }

  std::array<std::int64_t, kMostAxes> point{};
  std::map<BlockId, std::int64_t> passes;  ///< By their loops' headers.

 private:
  std::int64_t of(ValueId value, int depth) {
    if (const auto found = values_.find(value); found != values_.end()) return found->second;
    values_[value] = 0;
    return values_[value] = depth == kDeepest ? 0 : compute(value, depth + 1);
  }

  /// What is loaded is taken to be scattered.
  static std::int64_t scattered(std::uint64_t seed) {
    return static_cast<std::int64_t>(seed * 0x9E3779B97F4A7C15 >> 44U);
  }

  std::int64_t parameter(ValueId value, int depth) {
    const BlockId home = s_.home_of(value);
    const std::size_t position = std::ranges::find(body_[home].parameters, value) - body_[home].parameters.begin();
    if (const std::optional<std::size_t> axis = s_.axis_named(value)) return point[*axis];
    if (home == BlockId{}) {
      const Repr type = body_[value].type;
      return is_integer(type) ? sign_extend(s_.space.premises.sample().words[position], type) : 0;
    }
    const std::optional<analysis::Carried> carried = analysis::carried_at(body_, s_.graph(), home, position);
    if (!carried) return of(body_[body_[s_.graph().predecessors(home).front()].body.back()].operands[position], depth);
    const std::optional<ValueId> step = step_of(body_, *carried);
    const std::uint64_t gained = step ? of(*step, depth) : scattered(1 + s_.axes_of(value));
    return static_cast<std::int64_t>(of(carried->first, depth) + passes[home] * gained);
  }

  /// A float that is made of integers and constants, as in `int(i / n)`.
  std::optional<double> real(ValueId value, int depth, int nesting = 0) {
    constexpr int kDeepestFormula = 4;
    const Instruction& each = body_[value];
    if (each.op == Op::Constant) return float_value(each.bits(), each.type);
    if (each.op == Op::SignedToFloat || each.op == Op::UnsignedToFloat)
      return static_cast<double>(of(each.operands.front(), depth));
    if (nesting == kDeepestFormula || (!each.is(kFloating) && each.op != Op::FloatCast)) return std::nullopt;
    ValueIds constants;
    for (const ValueId operand : each.operands) {
      const std::optional<double> known = real(operand, depth, nesting + 1);
      if (!known) return std::nullopt;
      constants.push_back(b_.real(body_[operand].type, *known));
    }
    if (each.op == Op::Fma) constants = {b_.op(Op::FMul, {constants[0], constants[1]}), constants[2]};
    const auto bits = scratch_.constant(b_.emit(each.op == Op::Fma ? Op::FAdd : each.op, each.type, constants));
    return bits ? std::optional(float_value(*bits, each.type)) : std::nullopt;
  }

  std::int64_t compute(ValueId value, int depth) {
    const Instruction& each = body_[value];
    if (each.op == Op::FloatToSigned || each.op == Op::FloatToUnsigned) {
      if (const std::optional<double> known = real(each.operands.front(), depth))
        return static_cast<std::int64_t>(saturate(*known, Repr::I64, true));
    }
    if (each.op == Op::Parameter) return parameter(value, depth);
    if (each.op == Op::Constant) return is_integer(each.type) ? sign_extend(each.bits(), each.type) : 0;
    if (each.op == Op::Special) {
      const Launch& launch = s_.space.premises.sample().launch;
      return rt::extents_of(each.asks(Special::BlockDim) ? launch.block : launch.grid)[each.axis()];
    }
    std::vector<std::uint64_t> operands;
    for (const ValueId operand : each.operands) operands.push_back(of(operand, depth));
    std::uint64_t total = 0;
    if (each.op == Op::Element) {
      for (std::size_t i = 1; i < operands.size(); i += 2)
        total =
            each.bytes() == kStrided ? total + operands[i] * operands[i + 1] : total * operands[i + 1] + operands[i];
      return static_cast<std::int64_t>(operands[0] + total * std::abs(each.bytes()));
    }
    if (each.op == Op::Offset) return static_cast<std::int64_t>(operands[0] + operands[1] * each.bytes());
    if (each.op == Op::Select) return static_cast<std::int64_t>(operands[operands[0] != 0 ? 1 : 2]);
    if (each.is(kIntegral | kResize | kComparison) && is_integer(body_[each.operands.front()].type)) {
      ValueIds constants;
      for (std::size_t i = 0; i < operands.size(); ++i)
        constants.push_back(b_.constant(body_[each.operands[i]].type, operands[i]));
      const Op op = each.op == Op::SAddSat ? Op::Add : each.op;
      if (const std::optional<std::int64_t> result = b_.known(b_.emit(op, each.type, constants))) return *result;
    }
    for (const std::uint64_t operand : operands) total = total * 31 + operand;
    // Any other float is followed only for what it varies with, so one that follows a coordinate is taken to do so
    // closely.
    return each.op == Op::Load
               ? scattered(total + 1)
               : static_cast<std::int64_t>(operands.empty() ? 0 : std::reduce(operands.begin(), operands.end()));
  }

  const Survey& s_;
  const Function& body_;
  Function scratch_;
  Builder b_;
  std::map<ValueId, std::int64_t> values_;
};

std::int64_t gap(std::int64_t from, std::int64_t to) {
  constexpr double kFar = 1 << 30;
  return static_cast<std::int64_t>(std::min(std::abs(static_cast<double>(to) - static_cast<double>(from)), kFar));
}

Repeat repeat_of(const Survey& survey, Probe& probe, const Loop& loop) {
  const CountedLoop* const counted = survey.counted(loop);
  if (counted == nullptr) return {&loop, 0, kUnknownPasses};
  const ValueId first = counted->counter.first;
  if (((survey.influences_on(first) | survey.influences_on(counted->stop)) &
       (analysis::kSteadyMemory | analysis::kChangingMemory)) != 0)
    return {&loop, 0, kUnknownPasses};
  const auto length = static_cast<double>(gap(probe(first), probe(counted->stop)) + (counted->includes_stop ? 1 : 0));
  const double passes =
      std::max(std::ceil(length / static_cast<double>(std::max<std::int64_t>(gap(0, probe(counted->step)), 1))), 1.0);
  const bool is_constant =
      survey.body.constant(first) && survey.body.constant(counted->stop) && survey.body.constant(counted->step);
  return {&loop, 0, passes, is_constant && passes <= kMostUnrolled && !counted->has_other_exits};
}

/// About how many of a GPU's instructions it takes.
double cost_of(const Survey& survey, ValueId id) {
  const Instruction& each = survey.body[id];
  const bool is_local = each.op == Op::Local || (each.is(kAccess) && survey.memories_of(each.operands.front()).empty());
  if (each.is(kResize) || each.op == Op::Special || each.op == Op::Jump || each.op == Op::Return || is_local ||
      each.is(kAccess))
    return 0;
  if (each.is(kDivision)) return survey.body.constant(each.operands[1]) ? 3 : 18;
  const double width = each.type == Repr::F64 ? 2 : 1;
  if (each.op == Op::Library) return 25 * width;
  if (each.op == Op::FDiv || each.op == Op::Sqrt) return 9 * width;
  // Much of the arithmetic on indices becomes constant offsets.
  const bool is_index =
      !is_float(each.type) && (survey.influences_on(id) & (analysis::kSteadyMemory | analysis::kChangingMemory)) == 0;
  if (is_index) return 0.3;
  return is_float(each.type) ? width : 1.2;
}

Stream stream_of(const Survey& survey, Probe& probe, const analysis::Access& access, std::vector<Repeat> loops) {
  const Instruction& each = survey.body[access.instruction];
  Stream stream{.instruction = access.instruction, .loops = std::move(loops), .offset = probe(access.pointer)};
  if (access.writes) stream.kind = access.is_atomic ? Stream::Kind::Atomic : Stream::Kind::Store;
  const Repr type = type_moved(survey.body, each);
  stream.bytes = each.op == Op::Copy ? static_cast<int>(std::clamp<std::int64_t>(each.bytes(), 1, 16))
                                     : std::max(byte_size(type), 1);
  stream.is_also_read = std::ranges::any_of(survey.accesses, [&](const analysis::Access& other) {
    return !other.writes && survey.memories_of(other.pointer) == survey.memories_of(access.pointer);
  });
  const analysis::Premises& p = survey.space.premises;
  const Instruction& address = survey.body[access.pointer];
  const bool has_rows = address.op != Op::Element || element_rank(address) > 1 || address.bytes() == kStrided ||
                        survey.body[address.operands.front()].op != Op::Parameter;
  stream.may_be_aligned =
      p.facts().has(rt::Facts::kAligned) && (p.sample().kind != rt::Sample::Kind::Wary || !has_rows);
  const auto stride_along = [&](std::int64_t& coordinate) {
    ++coordinate;
    const std::int64_t stride = gap(stream.offset, probe(access.pointer));
    --coordinate;
    return stride;
  };
  for (std::size_t axis = 0; axis < survey.space.axes.size(); ++axis)
    stream.strides[axis] = stride_along(probe.point[axis]);
  for (Repeat& repeat : stream.loops) repeat.stride = stride_along(probe.passes[repeat.loop->header]);
  return stream;
}

/// Adds an access to the box of an earlier one, if it moves alike and is a few steps from it.
bool join(Stream& first, const Stream& other) {
  const auto moves_alike = [](const Repeat& a, const Repeat& b) { return a.loop == b.loop && a.stride == b.stride; };
  if (first.is_neighbour || first.kind != other.kind || first.strides != other.strides ||
      !std::ranges::equal(first.loops, other.loops, moves_alike))
    return false;
  std::set<std::int64_t, std::greater<>> strides(first.strides.begin(), first.strides.end());
  strides.insert(first.bytes);
  strides.erase(0);
  auto box = first.box;
  std::int64_t rest = other.offset < first.offset ? -gap(first.offset, other.offset) : gap(first.offset, other.offset);
  for (const std::int64_t stride : strides) {
    const bool is_within_item = stride > first.bytes && stride <= kNearby * first.bytes;
    const std::int64_t steps =
        is_within_item ? rest / stride : std::llround(static_cast<double>(rest) / static_cast<double>(stride));
    if (std::abs(steps) > kNearby) return false;
    box[stride] = {std::min(box[stride].first, steps), std::max(box[stride].second, steps)};
    rest -= steps * stride;
  }
  first.box = std::move(box);
  ++first.members;
  return true;
}

}  // namespace

Traffic::Traffic(const Survey& survey) : weights(survey.body.blocks.size(), 1) {
  const Function& body = survey.body;
  Probe probe(survey);
  std::vector<std::vector<Repeat>> around(body.blocks.size());
  std::vector<double> copies(body.blocks.size(), 1);
  for (const Loop& loop : survey.loops.all()) {
    const Repeat repeat = repeat_of(survey, probe, loop);
    if (repeat.is_unrolled) short_loops[loop.header] = static_cast<int>(repeat.passes);
    for (const BlockId block : loop.blocks) {
      weights[index_of(block)] *= repeat.passes;
      if (repeat.is_unrolled) copies[index_of(block)] *= repeat.passes;
      around[index_of(block)].insert(around[index_of(block)].begin(), repeat);
    }
    for (const ValueId parameter : repeat.is_unrolled ? ValueIds() : body[loop.header].parameters)
      carried[survey.axes_of(parameter)] += body[parameter].type == Repr::F64 ? 2 : 1;
  }
  for_each_instruction(body, [&](ValueId id, const Instruction& each) {
    const std::size_t block = index_of(survey.home_of(id));
    const bool is_unrolled_away = survey.axes_of(id) == 0 && copies[block] == weights[block];
    work[survey.axes_of(id)] += is_unrolled_away ? 0 : cost_of(survey, id) * weights[block];
    length[survey.axes_of(id)] += std::max(cost_of(survey, id), 0.5) * copies[block];
    if (each.op == Op::Local) carried[survey.axes_of(id)] += std::max(static_cast<double>(each.bytes()) / 8, 1.0);
  });
  for (const analysis::Access& access : survey.accesses) {
    Stream stream = stream_of(survey, probe, access, around[index_of(access.block)]);
    for (Stream& first : streams) {
      if (!stream.is_neighbour &&
          survey.memories_of(body[first.instruction].operands.front()) == survey.memories_of(access.pointer))
        stream.is_neighbour = join(first, stream);
    }
    streams.push_back(std::move(stream));
  }
}

}  // namespace kukri::passes::regroup
