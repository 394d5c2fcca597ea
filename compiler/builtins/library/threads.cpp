// A thread's place in the grid, and the ways in which threads wait for one another.
#include "compiler/builtins/library/table.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;
using ir::Special;
using ir::ValueId;
using ir::Wait;

Val int32_val(ValueId id) { return {Scalar::Int32, {id}}; }

Val across_grid(Context& c, const Val& rank, bool size) {
  ir::Builder& b = c.b;
  const std::int64_t count = require_constant_integer(c, rank, "the number of dimensions");
  require(count >= 1 && count <= 3, "1, 2 or 3");
  Vals axes;
  for (int axis = 0; axis < count; ++axis) {
    const auto wide = [&](Special which) { return b.resize(b.special(which, axis), Repr::I64, true); };
    const ValueId threads = b.exact(Op::Mul, wide(size ? Special::GridDim : Special::Block), wide(Special::BlockDim));
    axes.push_back(int64_val(size ? threads : b.exact(Op::Add, threads, wide(Special::Thread))));
  }
  return count == 1 ? axes.front() : tuple_of(axes);
}

void add_index_entries(Table& table) {
  static constexpr std::tuple<const char*, Special, const char*> kTriples[] = {
      {"threadIdx", Special::Thread, "The thread's index in its block"},
      {"blockIdx", Special::Block, "The block's index in the grid"},
      {"blockDim", Special::BlockDim, "The block's extent"},
      {"gridDim", Special::GridDim, "The grid's extent, in blocks"}};
  for (const auto& [name, special, doc] : kTriples) {
    for (int axis = 0; axis < 3; ++axis) {
      table.add(fmt::format("cuda.{}.{}", name, "xyz"[axis]), "", fmt::format("{}, an int32.", doc),
                [which = special, axis](Context& c, const Vals&) {
                  const std::int64_t pinned = which == Special::BlockDim ? c.unit.block[axis] : 0;
                  return int32_val(pinned > 0 ? c.b.i32(pinned) : c.b.special(which, axis));
                });
    }
  }
  table.add("cuda.laneid", "", "The thread's index in its warp, an int32.",
            [](Context& c, const Vals&) { return int32_val(c.b.special(Special::Lane)); });
  table.add("cuda.warpsize", "", "32, an int32.",
            [](Context& c, const Vals&) { return int32_val(c.b.i32(rt::cpu::kWarpSize)); });
  table.add("cuda.grid", "(ndim)", "The thread's index in the whole grid: an int64, or a tuple of 2 or 3.",
            [](Context& c, const Vals& a) { return across_grid(c, a[0], false); });
  table.add("cuda.gridsize", "(ndim)", "The grid's extent in threads: an int64, or a tuple of 2 or 3.",
            [](Context& c, const Vals& a) { return across_grid(c, a[0], true); });
  table.add("cuda.lanemask_lt", "()", "The lanes below this one, as a uint32 mask.", [](Context& c, const Vals&) {
    return Val{Scalar::UInt32,
               {c.b.op(Op::Sub, {c.b.op(Op::Shl, {c.b.i32(1), c.b.special(Special::Lane)}), c.b.i32(1)})}};
  });
}

ValueId word(Context& c, const Val& value) {
  const Val integer = operand_of(c, value);
  require(integer.type.is_integer(), "integers for the mask and the lane");
  return convert_id(c, integer, Scalar::Int32);
}

ValueId wait(Context& c, Wait kind, Repr result, std::optional<ValueId> mask = {}, std::optional<ValueId> value = {},
             std::optional<ValueId> lane = {}) {
  return c.b.emit(Op::Wait, result, {mask.value_or(c.b.i32(-1)), value.value_or(c.b.i32(0)), lane.value_or(c.b.i32(0))},
                  static_cast<int>(kind));
}

Repr integer_like(Repr type) {
  return !is_float(type) ? type : bit_width(type) == 64 ? Repr::I64 : bit_width(type) == 32 ? Repr::I32 : Repr::I16;
}

/// A part's bits as the 32- or 64-bit integer that crosses between lanes.
ValueId to_lane_word(ir::Builder& b, ValueId part) {
  const Repr bits = integer_like(b.type_of(part));
  return b.resize(is_float(b.type_of(part)) ? b.emit(Op::Bitcast, bits, {part}) : part, std::max(bits, Repr::I32),
                  false);
}

Emit shuffle(Wait kind) {
  return [kind](Context& c, const Vals& a) {
    Val value = operand_of(c, a[1]);
    require(std::ranges::count(value.type.parts(), Repr::Ptr) == 0,
            "a mask, a value that holds no array, and an integer");
    const ValueId mask = word(c, a[0]);
    const ValueId lane = word(c, a[2]);
    for (ValueId& part : value.parts) {
      const Repr type = c.b.type_of(part);
      const ValueId sent = to_lane_word(c.b, part);
      part = c.b.resize(wait(c, kind, c.b.type_of(sent), mask, sent, lane), integer_like(type), false);
      if (is_float(type)) part = c.b.emit(Op::Bitcast, type, {part});
    }
    return value;
  };
}

Emit vote(Wait kind, Scalar result) {
  return [=](Context& c, const Vals& a) {
    return Val{result, {wait(c, kind, repr_of(result), word(c, a[0]), truth(c, a[1]))}};
  };
}

ValueId match(Context& c, Wait kind, const Vals& a) {
  require(a[1].type.is_number() && !a[1].type.is_complex(), "a mask and a real number");
  return wait(c, kind, Repr::I32, word(c, a[0]), to_lane_word(c.b, a[1].id()));
}

void add_warp_entries(Table& table) {
  table.add("cuda.syncwarp", "(mask=0xFFFFFFFF)", "Waits for the mask's lanes.", [](Context& c, const Vals& a) {
    wait(c, Wait::Warp, Repr::Void, a[0].is_none() ? std::nullopt : std::optional(word(c, a[0])));
    return Val();
  });
  table.add("cuda.activemask", "()", "The lanes that are running together here, as a uint32.",
            [](Context& c, const Vals&) { return Val{Scalar::UInt32, {wait(c, Wait::ActiveMask, Repr::I32)}}; });
  table.add("cuda.shfl_sync", "(mask, value, src_lane)", "The value that lane `src_lane` offers.",
            shuffle(Wait::ShuffleIndex));
  table.add("cuda.shfl_up_sync", "(mask, value, delta)",
            "The value from `delta` lanes below, or its own if there is none.", shuffle(Wait::ShuffleUp));
  table.add("cuda.shfl_down_sync", "(mask, value, delta)",
            "The value from `delta` lanes above, or its own if there is none.", shuffle(Wait::ShuffleDown));
  table.add("cuda.shfl_xor_sync", "(mask, value, lane_mask)", "The value from lane `laneid ^ lane_mask`.",
            shuffle(Wait::ShuffleXor));
  table.add("cuda.all_sync", "(mask, predicate)", "Whether it is true in all the mask's lanes.",
            vote(Wait::VoteAll, Scalar::Bool));
  table.add("cuda.any_sync", "(mask, predicate)", "Whether it is true in some lane of the mask.",
            vote(Wait::VoteAny, Scalar::Bool));
  table.add("cuda.eq_sync", "(mask, predicate)", "Whether the mask's lanes all agree.",
            vote(Wait::VoteEqual, Scalar::Bool));
  table.add("cuda.ballot_sync", "(mask, predicate)", "The lanes where it is true, as an int32.",
            vote(Wait::Ballot, Scalar::Int32));
  table.add("cuda.match_any_sync", "(mask, value)", "The lanes whose value has the same bits, as an int32.",
            [](Context& c, const Vals& a) { return int32_val(match(c, Wait::MatchAny, a)); });
  table.add("cuda.match_all_sync", "(mask, value)",
            "The mask and True if its lanes all have the same bits, and otherwise 0 and False.",
            [](Context& c, const Vals& a) {
              const Val lanes = int32_val(match(c, Wait::MatchAll, a));
              return tuple_of({lanes, bool_val(truth(c, lanes))});
            });
}

void add_barrier_entries(Table& table) {
  const auto counting = [](Wait kind) {
    return [kind](Context& c, const Vals& a) { return int32_val(wait(c, kind, Repr::I32, {}, truth(c, a[0]))); };
  };
  const auto plain = [](Wait kind) {
    return [kind](Context& c, const Vals&) {
      wait(c, kind, Repr::Void);
      return Val();
    };
  };
  const auto fence = [](ir::FenceScope scope) {
    return [scope](Context& c, const Vals&) {
      c.b.emit(Op::Fence, Repr::Void, {}, static_cast<int>(scope));
      return Val();
    };
  };
  table.add("cuda.syncthreads", "()", "Waits for every thread of the block that has not ended.", plain(Wait::Barrier));
  table.add("cuda.syncthreads_count", "(predicate)", "A barrier that counts the threads where it is true, as an int32.",
            counting(Wait::BarrierCount));
  table.add("cuda.syncthreads_and", "(predicate)", "A barrier that gives 1 if it is true in every thread, else 0.",
            counting(Wait::BarrierAnd));
  table.add("cuda.syncthreads_or", "(predicate)", "A barrier that gives 1 if it is true in some thread, else 0.",
            counting(Wait::BarrierOr));
  table.add("cuda.cg.this_grid", "()", "The group of all the launch's threads.",
            [](Context& c, const Vals&) { return lift(c, values::builtin("cuda.cg.GridGroup")); });
  table.add("cuda.cg.GridGroup.sync", "()",
            "Waits for every thread of the grid, whose blocks must all fit on the device at once.", plain(Wait::Grid));
  table.add("cuda.threadfence_block", "()", "Orders this thread's memory accesses, as its block sees them.",
            fence(ir::FenceScope::Block));
  table.add("cuda.threadfence", "()", "Orders this thread's memory accesses, as the device sees them.",
            fence(ir::FenceScope::Device));
  table.add("cuda.threadfence_system", "()",
            "Orders this thread's memory accesses, as the host and all devices see them.",
            fence(ir::FenceScope::System));
  table.add("cuda.nanosleep", "(ns)", "Lets other threads run, for up to twice this many nanoseconds.",
            [](Context& c, const Vals& a) {
              require(a[0].type.is_integer(), "an integer");
              c.b.emit(Op::Sleep, Repr::Void, {word(c, a[0])});
              return Val();
            });
}

}  // namespace

void add_thread_entries(Table& table) {
  add_index_entries(table);
  add_warp_entries(table);
  add_barrier_entries(table);
}

}  // namespace kukri::builtins
