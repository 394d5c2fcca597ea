#include "compiler/passes/regroup/gathering.hpp"

#include <bit>
#include <cmath>

#include "compiler/ir/edit.hpp"

namespace kukri::passes::regroup {

using namespace ir;
using analysis::Access;
using rt::cpu::kWarpSize;

namespace {

constexpr std::int64_t kMostSharedBytes = 40 << 10;
/// Further copies, which spare the threads from taking turns, must leave room for many blocks.
constexpr std::int64_t kRoomForCopies = 24 << 10;
constexpr std::int64_t kFewestCells = 256;
/// A copy pays if each cell is updated this often.
constexpr double kFewestUpdatesOfCell = 256;

/// The bits of the value that changes nothing.
std::uint64_t identity_of(Atomic kind, Repr type) {
  const std::uint64_t sign = std::uint64_t{1} << (bit_width(type) - 1);
  switch (kind) {
    case Atomic::Add: return is_float(type) ? sign : 0;
    case Atomic::And:
    case Atomic::UMin: return ~std::uint64_t{0};
    case Atomic::SMax: return sign;
    case Atomic::SMin: return sign - 1;
    case Atomic::FMax: return float_bits(-INFINITY, type);
    case Atomic::FMin: return float_bits(INFINITY, type);
    case Atomic::NanMax:
    case Atomic::NanMin: return float_bits(NAN, type);
    default: return 0;
  }
}

ValueId combine(Builder& b, Atomic kind, ValueId old, ValueId value) {
  const bool is_real = is_float(b.type_of(old));
  switch (kind) {
    case Atomic::Add: return b.op(is_real ? Op::FAdd : Op::Add, {old, value});
    case Atomic::Sub: return b.op(is_real ? Op::FSub : Op::Sub, {old, value});
    case Atomic::And: return b.op(Op::And, {old, value});
    case Atomic::Or: return b.op(Op::Or, {old, value});
    case Atomic::Xor: return b.op(Op::Xor, {old, value});
    case Atomic::SMax: return b.op(Op::SMax, {old, value});
    case Atomic::SMin: return b.op(Op::SMin, {old, value});
    case Atomic::UMax: return b.op(Op::UMax, {old, value});
    case Atomic::UMin: return b.op(Op::UMin, {old, value});
    default: break;
  }
  const bool takes_most = kind == Atomic::FMax || kind == Atomic::NanMax;
  ValueId is_better = takes_most ? b.op(Op::FLt, {old, value}) : b.op(Op::FLt, {value, old});
  if (kind == Atomic::NanMax || kind == Atomic::NanMin)
    is_better = b.op(Op::Or, {is_better, b.op(Op::FNe, {old, old})});
  return b.select(is_better, value, old);
}

ValueId as_type(Builder& b, ValueId value, Repr type) {
  return b.type_of(value) == type ? value : b.emit(Op::Bitcast, type, {value});
}

Repr bits_of(Repr type) { return bit_width(type) == 32 ? Repr::I32 : Repr::I64; }
ValueId identity(Builder& b, const Tally& tally) { return b.constant(tally.type, identity_of(tally.kind, tally.type)); }

ValueId as_total(Builder& b, const Tally& tally, ValueId count) {
  const ValueId total = b.emit(is_float(tally.type) ? Op::UnsignedToFloat : Op::ZeroExtend, tally.type, {count});
  return b.select(b.op(Op::Eq, {count, b.i32(0)}), identity(b, tally), total);
}

/// How many cells from the array's start an update can reach, if it goes straight through the argument.
std::optional<Term> cells_reached(const Survey& survey, const Tally& tally, ValueId update) {
  analysis::Premises& p = survey.space.premises;
  const Instruction& element = survey.body[survey.body[update].operands.front()];
  if (element.op != Op::Element || element.operands.front() != tally.array) return std::nullopt;
  // An array's extents follow its address.
  const ValueIds& parameters = survey.body.parameters();
  const std::size_t word = std::ranges::find(parameters, tally.array) - parameters.begin();
  const auto array = std::ranges::find(survey.space.arrays, word, &rt::WordLayout::Array::word);
  if (array == survey.space.arrays.end() || array->item_size != byte_size(tally.type)) return std::nullopt;
  Term cells = p.constant(1);
  for (std::size_t axis = 1; axis <= array->rank; ++axis) {
    const Term extent = p.word(word + axis, Repr::I64);
    if (!array->strided) {
      cells = p.mul(cells, extent);
      continue;
    }
    const Term stride = p.word(word + array->rank + axis, Repr::I64);
    if (!p.assume_at_least(stride, 0)) return std::nullopt;
    cells = p.add(cells, p.mul(p.add(extent, -1), p.divide(stride, p.constant(array->item_size))));
  }
  return cells;
}

bool only_counts(const Survey& survey, const Tally& tally) {
  analysis::Premises& p = survey.space.premises;
  const auto adds_one = [&](ValueId update) {
    const Instruction& each = survey.body[update];
    return each.atomic() == Atomic::Add && survey.loops.innermost(survey.home_of(update)) == nullptr &&
           survey.body.constant(each.operands[1]) == (is_float(each.type) ? float_bits(1, each.type) : 1);
  };
  Term updates = p.constant(std::ssize(tally.updates));
  for (const Axis& axis : survey.space.axes) updates = p.mul(updates, p.sub(axis.high, axis.low));
  return tally.type != Repr::I32 && std::ranges::all_of(tally.updates, adds_one) &&
         p.assume_at_most(updates, UINT32_MAX);
}

void plan_copies(const Survey& survey, Tally& tally, double updates, std::int64_t& room) {
  analysis::Premises& p = survey.space.premises;
  std::optional<Term> cells;
  for (const ValueId update : tally.updates) {
    cells = cells_reached(survey, tally, update);
    if (!cells) return;
  }
  const std::int64_t count = p.sampled(cells.value_or(Term())).value_or(INT32_MAX);
  if (count < 1 || count > room || updates < kFewestUpdatesOfCell * static_cast<double>(count)) return;
  const auto rounded =
      static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(std::max(count, kFewestCells))));
  const int size = byte_size(tally.type);
  // An odd length puts a cell's copies in different banks.
  const std::int64_t capacity = (p.known(cells.value_or(Term())) ? count : std::min(rounded, room / size - 1)) | 1;
  if (count > capacity || capacity * size > room) return;
  tally.cells = cells;
  tally.capacity = capacity;
  // A GPU updates 32-bit integers there in one instruction. For the rest it tries again until it is alone.
  tally.only_counts = only_counts(survey, tally);
  while (tally.type != Repr::I32 && !tally.only_counts && tally.copies < kWarpSize &&
         2 * tally.copies * capacity * size <= std::min(room, kRoomForCopies))
    tally.copies *= 2;
  room -= tally.copies * capacity * size;
}

/// One for each way in which the argument is updated, if nothing else is done with it. Several must be at different
/// constant places, as a least and a greatest value are.
std::vector<Tally> tallies_of(const Survey& survey, const analysis::Memory& memory) {
  std::vector<Tally> all;
  std::map<std::optional<Term>, Atomic> kinds;
  for (const Access& access : survey.accesses) {
    if (!may_overlap(survey.memories_of(access.pointer), {memory}, true)) continue;
    const Instruction& each = survey.body[access.instruction];
    if (!commute(survey.body, access, access) || survey.memories_of(access.pointer).size() > 1 ||
        bit_width(each.type) < 32 || (!all.empty() && each.type != all.front().type))
      return {};
    const Atomic kind = each.atomic() == Atomic::Sub ? Atomic::Add : each.atomic();
    if (std::ranges::count(all, kind, &Tally::kind) == 0)
      all.push_back({.array = static_cast<ValueId>(memory.index), .kind = kind, .type = each.type, .kept_axes = 0U});
    Tally& tally = *std::ranges::find(all, kind, &Tally::kind);
    tally.updates.push_back(access.instruction);
    if (!survey.follows_from_point(access.pointer)) tally.kept_axes.reset();
    if (tally.kept_axes) *tally.kept_axes |= survey.axes_of(access.pointer);
    const Instruction& element = survey.body[access.pointer];
    const bool is_constant = element.op == Op::Element && element_rank(element) == 1 &&
                             element.operands.front() == tally.array && survey.body.constant(element.operands[1]);
    if (kinds.try_emplace(is_constant ? survey.bounds.exact(element.operands[1]) : std::nullopt, kind).first->second !=
        kind)
      return {};
  }
  return all.size() > 1 && kinds.contains(std::nullopt) ? std::vector<Tally>() : all;
}

}  // namespace

Gathering Tally::place_under(const Plan& plan) const {
  if (plan.gathering == Gathering::Nowhere) return Gathering::Nowhere;
  const bool fits_registers = kept_axes && (*kept_axes & plan.patched_axes()) == 0;
  if (fits_registers && (plan.gathering == Gathering::Registers || !cells)) return Gathering::Registers;
  return cells ? Gathering::SharedMemory : Gathering::Nowhere;
}

std::vector<Tally> find_tallies(const Survey& survey, const std::function<double(ValueId)>& updates) {
  std::vector<Tally> tallies;
  std::int64_t room = kMostSharedBytes;
  for (const analysis::Memory& memory : survey.written) {
    if (memory.kind != analysis::Memory::Kind::Argument) continue;
    std::vector<Tally> found = tallies_of(survey, memory);
    for (Tally& tally : found) {
      double count = 0;
      for (const ValueId update : tally.updates) count += updates(update);
      if (found.size() == 1) plan_copies(survey, tally, count, room);
      if (tally.kept_axes || tally.cells) tallies.push_back(tally);
    }
  }
  return tallies;
}

unsigned swept_axes(std::span<const Tally> tallies, const Plan& plan) {
  unsigned kept = 0;
  bool gathers = false;
  for (const Tally& tally : tallies) {
    gathers = gathers || tally.place_under(plan) != Gathering::Nowhere;
    if (tally.place_under(plan) == Gathering::Registers) kept |= tally.kept_axes.value_or(0);
  }
  return gathers ? ((1U << plan.order.size()) - 1) & ~kept : 0;
}

std::int64_t sweeping_blocks(std::span<const Tally> tallies, const Plan& plan, int processors) {
  constexpr std::int64_t kBlocksForEachCore = 16;
  if (plan.is_serial) return processors * kBlocksForEachCore;
  constexpr std::int64_t kResidentThreads = 2048, kResidentBytes = 200 << 10;
  std::int64_t bytes = 1;
  for (const Tally& tally : tallies) {
    if (tally.place_under(plan) == Gathering::SharedMemory)
      bytes += tally.copies * tally.capacity * byte_size(tally.type);
  }
  return processors * std::min({kResidentThreads / plan.threads(), kResidentBytes / bytes, std::int64_t{32}});
}

void accumulate(Builder& b, const Instruction& update, ValueId variable, ValueId value) {
  const int size = byte_size(update.type);
  b.store(variable, combine(b, update.atomic(), b.load(update.type, variable, size), value), size);
}

ValueId add_shared(Program& program, Builder& b, std::int64_t bytes) {
  program.globals.push_back({.space = Global::Space::Shared, .size = bytes, .alignment = 16, .span = b.span});
  return b.global(program.globals.size() - 1);
}

Gatherer::Gatherer(Program& program, Builder& b, const Survey& survey, std::span<const Tally> tallies, const Plan& plan,
                   ValueIds& arguments)
    : program_(program), b_(b), survey_(survey), tallies_(tallies), plan_(plan) {
  thread_ = b.resize(b.special(Special::Thread), Repr::I64, true);
  for (const Tally& tally : tallies) {
    const int size = byte_size(tally.type);
    for (const ValueId update : tally.place_under(plan) == Gathering::Registers ? tally.updates : ValueIds()) {
      variables_[update] = b.local(size, size);
      b.store(variables_[update], identity(b, tally), size);
    }
    if (tally.place_under(plan) != Gathering::SharedMemory) continue;
    survey.space.premises.assume_at_least(tally.cells.value_or(Term()), 0);
    survey.space.premises.assume_at_most(tally.cells.value_or(Term()), tally.capacity);
    const ValueId copies = copies_[tally.array] = add_shared(program, b, tally.copies * tally.capacity * size);
    emit_for(b, thread_, b.i64(std::min(tally.copies, plan.threads()) * tally.capacity), b.i64(plan.threads()),
             [&](ValueId cell) {
               b.store(b.offset(copies, cell, size), tally.only_counts ? b.i32(0) : identity(b, tally), size);
             });
    for (const ValueId update : tally.only_counts ? tally.updates : ValueIds()) {
      Function& body = survey.space.body;
      const ValueId one = Builder(body).i32(1);
      body[update].type = Repr::I32;
      body[update].operands[1] = one;
    }
    const ValueIds& parameters = survey.body.parameters();
    const ValueId own = b.op(Op::Mul, {b.op(Op::And, {thread_, b.i64(tally.copies - 1)}), b.i64(tally.capacity)});
    arguments[std::ranges::find(parameters, tally.array) - parameters.begin()] = b.offset(copies, own, size);
  }
  if (!copies_.empty() && plan.threads() > 1) b.wait(Wait::Barrier);
}

/// Leaves the whole in the first of the threads that share the address, and nothing in the others.
ValueId Gatherer::across_threads(const Tally& tally, ValueId value) {
  const unsigned kept = tally.kept_axes.value_or(0);
  if (plan_.threads() % kWarpSize != 0 || (kept & plan_.lane_axes()) != 0) return value;
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    const ValueId other =
        b_.emit(Op::Wait, bits_of(tally.type), {b_.i32(-1), as_type(b_, value, bits_of(tally.type)), b_.i32(distance)},
                static_cast<int>(Wait::ShuffleXor));
    value = combine(b_, tally.kind, value, as_type(b_, other, tally.type));
  }
  const auto only_where_zero = [&](ValueId index, ValueId whole) {
    return b_.select(b_.op(Op::Eq, {index, b_.i64(0)}), whole, identity(b_, tally));
  };
  const ValueId lane = b_.op(Op::And, {thread_, b_.i64(kWarpSize - 1)});
  const int warps = plan_.threads() / kWarpSize;
  if (warps == 1 || (kept & plan_.tiled_axes()) != 0) return only_where_zero(lane, value);
  const int size = byte_size(tally.type);
  const ValueId parts = add_shared(program_, b_, std::int64_t{warps} * size);
  emit_if(b_, b_.op(Op::Eq, {lane, b_.i64(0)}),
          [&] { b_.store(b_.offset(parts, b_.op(Op::UDiv, {thread_, b_.i64(kWarpSize)}), size), value, size); });
  b_.wait(Wait::Barrier);
  for (int warp = 1; warp < warps; ++warp)
    value = combine(b_, tally.kind, value, b_.load(tally.type, b_.offset(parts, b_.i64(warp), size), size));
  return only_where_zero(thread_, value);
}

/// A cell that was never updated is not touched, since its address may be none of the array's.
void Gatherer::apply(const Tally& tally, ValueId address, ValueId value) {
  const Repr bits = bits_of(tally.type);
  emit_if(b_, b_.op(Op::Ne, {as_type(b_, value, bits), as_type(b_, identity(b_, tally), bits)}),
          [&] { b_.emit(Op::Atomic, tally.type, {address, value}, static_cast<int>(tally.kind)); });
}

void Gatherer::finish(const ValueIds& point, const std::function<ValueId(Term)>& value_of) {
  const Function& body = survey_.body;
  const auto given = [&](ValueId id) -> std::optional<ValueId> {
    if (body[id].op == Op::Special)
      return b_.resize(value_of(survey_.bounds.exact(id).value_or(Term())), Repr::I32, true);
    if (body[id].op != Op::Parameter) return std::nullopt;
    return point[std::ranges::find(body.parameters(), id) - body.parameters().begin()];
  };
  if (!copies_.empty() && plan_.threads() > 1) b_.wait(Wait::Barrier);
  for (const Tally& tally : tallies_) {
    const int size = byte_size(tally.type);
    for (const ValueId update : tally.place_under(plan_) == Gathering::Registers ? tally.updates : ValueIds()) {
      b_.span = body[update].span;
      const ValueId value = across_threads(tally, b_.load(tally.type, variables_.at(update), size));
      apply(tally, Recomputation(b_, body, given)(body[update].operands.front()), value);
    }
    if (!copies_.contains(tally.array)) continue;
    emit_for(b_, thread_, value_of(tally.cells.value_or(Term())), b_.i64(plan_.threads()), [&](ValueId cell) {
      const ValueId first = b_.offset(copies_.at(tally.array), cell, size);
      ValueId value =
          tally.only_counts ? as_total(b_, tally, b_.load(Repr::I32, first, size)) : b_.load(tally.type, first, size);
      for (int copy = 1; copy < std::min(tally.copies, plan_.threads()); ++copy)
        value = combine(b_, tally.kind, value,
                        b_.load(tally.type, b_.offset(first, b_.i64(copy * tally.capacity), size), size));
      apply(tally, b_.offset(given(tally.array).value_or(ValueId()), cell, size), value);
    });
  }
}

}  // namespace kukri::passes::regroup
