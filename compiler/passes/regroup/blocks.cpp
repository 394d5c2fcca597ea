// The entry of a regrouped kernel. It finds its block's tile and its thread's patch. A patch that lies within the space
// is run whole. Any other goes through a function for one point, which is the only place where the kernel raises.
#include <numeric>

#include "compiler/ir/edit.hpp"
#include "compiler/passes/regroup/patch.hpp"
#include "compiler/passes/regroup/regroup.hpp"

namespace kukri::passes::regroup {

using namespace ir;
using analysis::Interval;

namespace {

constexpr std::int64_t kVectorBytes = 16;
/// A row of threads starts at a multiple of this, so that its accesses do not straddle more sectors than they must.
constexpr std::int64_t kRowAlignment = 32;
/// Below this, a variant for small launches will do better.
constexpr double kFewestPoints = 1 << 14;

class EntryEmitter {
 public:
  EntryEmitter(Program& program, Prospect& prospect, const Plan& plan)
      : program_(program),
        prospect_(prospect),
        space_(prospect.space),
        p_(space_.premises),
        plan_(plan),
        entry_(entry_like(program.functions[program.entry])),
        b_(entry_),
        swept_(swept_axes(prospect.tallies, plan)),
        axes_(space_.axes.size()) {}

  std::optional<Regrouped> run() {
    const Term blocks = count_blocks();
    if (!p_.assume_at_most(blocks, rt::kModest)) return std::nullopt;
    assume_like_sample();
    shape_ = {blocks};
    b_.span = entry_.span;
    const ValueIds given = aligned_arguments();
    arguments_ = given;
    find_place();
    Gatherer gatherer(program_, b_, prospect_.survey, prospect_.tallies, plan_, arguments_);
    variables_ = gatherer.variables();
    add_point_function();
    sweep(plan_.order.size());
    ValueIds point = given;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) point.push_back(first_point(axis, axes_[axis].block));
    gatherer.finish(point, [this](Term term) { return value_of(term); });
    b_.end(Op::Return, {});

    result_.tailoring = p_.finish(shape_);
    result_.tailoring.threads = plan_.threads();
    analysis::Assumptions& assumed = result_.entry_assumptions = space_.given;
    assumed.parameters.resize(entry_.parameters().size(), {0, rt::kModest});
    assumed.specials[special_code(Special::Thread)] = {0, plan_.threads() - 1};
    assumed.specials[special_code(Special::Block)] = {0, p_.known(blocks).value_or(rt::kModest) - 1};
    if (plan_.chunk > 0)
      result_.resident_blocks = (prospect_.registers_for(plan_) <= 124 ? 512 : 256) / plan_.threads();
    result_.shares_writes = std::ranges::any_of(prospect_.staged_loops(plan_), &StagedLoop::shares_writes);
    program_.entry = program_.functions.size();
    program_.functions.push_back(std::move(entry_));
    return std::move(result_);
  }

 private:
  struct Along {
    Term origin{}, tiles{}, blocks{};
    ValueId block{};  ///< Which of those this is.
    ValueId place{};  ///< The thread's first point, from its tile's corner.
    ValueId tile{};
  };

  Term count_blocks() {
    Term all = p_.constant(1);
    for (const std::size_t axis : plan_.order) {
      const Share& share = plan_.shares[axis];
      const Axis& bounds = space_.axes[axis];
      const bool is_row =
          axis == plan_.order.front() && plan_.chunk == 0 && !plan_.is_serial && share.tile() >= kRowAlignment;
      Along& along = axes_[axis];
      along.origin = is_row ? p_.mul(p_.divide(bounds.low, p_.constant(kRowAlignment)), kRowAlignment) : bounds.low;
      along.blocks = along.tiles = p_.divide_up(p_.sub(bounds.high, along.origin), p_.constant(share.tile()));
      if (!has_axis(swept_, axis)) all = p_.mul(all, along.tiles);
    }
    const Term wanted = p_.constant(sweeping_blocks(prospect_.tallies, plan_, p_.sample().processors));
    for (const std::size_t axis : plan_.order) {
      if (!has_axis(swept_, axis)) continue;
      axes_[axis].blocks = p_.min(axes_[axis].tiles, p_.max(p_.divide(wanted, all), p_.constant(1)));
      all = p_.mul(all, axes_[axis].blocks);
    }
    return all;
  }

  /// A plan is right for any launch that has a tile's worth of points, but fast only for those like the sample.
  void assume_like_sample() {
    Term points = p_.constant(1);
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      const Term extent = p_.sub(space_.axes[axis].high, space_.axes[axis].low);
      const int tile = plan_.shares[axis].tile();
      if (!plan_.is_serial) p_.assume_at_least(extent, plan_.chunk > 0 ? tile : tile / 2);
      points = p_.mul(points, extent);
    }
    p_.assume_at_least(points, static_cast<std::int64_t>(std::min(kFewestPoints * plan_.patch(),
                                                                  prospect_.points() / (plan_.is_serial ? 16 : 4))));
  }

  /// A number from 0 to kModest that the launcher works out.
  ValueId value_of(Term term) {
    if (const std::optional<std::int64_t> number = p_.known(term)) return b_.i64(*number);
    if (!words_.contains(term)) {
      words_[term] = b_.parameter(BlockId{}, Repr::I64);
      shape_.push_back(term);
    }
    return words_.at(term);
  }

  /// LLVM makes vectors of neighbouring accesses only if it sees that rows are aligned.
  ValueIds aligned_arguments() {
    ValueIds arguments = entry_.parameters();
    const auto has_runs = [](const Share& share) { return share.run > 1; };
    if (plan_.is_serial || std::ranges::none_of(plan_.shares, has_runs) || p_.sample().kind == rt::Sample::Kind::Wary)
      return arguments;
    const Function& body = space_.body;
    std::map<std::size_t, std::int64_t> multiples;
    for_each_instruction(body, [&](ValueId, const Instruction& each) {
      for (int axis = 0; each.op == Op::Element && axis < element_rank(each); ++axis) {
        const std::size_t word =
            std::ranges::find(body.parameters(), element_axis(each, axis).measure) - body.parameters().begin();
        const bool is_strided = each.bytes() == kStrided;
        if (word >= arguments.size() || (!is_strided && axis + 1 < element_rank(each))) continue;
        multiples[word] = is_strided ? kVectorBytes : kVectorBytes / std::gcd(kVectorBytes, each.bytes());
      }
    });
    for (const auto& [word, multiple] : multiples) {
      if (p_.assume_multiple(p_.word(word, Repr::I64), multiple))
        arguments[word] = b_.op(Op::And, {arguments[word], b_.i64(-multiple)});
    }
    return arguments;
  }

  void find_place() {
    ValueId block = b_.resize(b_.special(Special::Block), Repr::I64, true);
    ValueId thread = b_.resize(b_.special(Special::Thread), Repr::I64, true);
    for (const std::size_t axis : plan_.order) {
      const Share& share = plan_.shares[axis];
      Along& along = axes_[axis];
      along.place = b_.op(Op::Mul, {b_.op(Op::URem, {thread, b_.i64(share.threads)}), b_.i64(share.run)});
      thread = b_.op(Op::UDiv, {thread, b_.i64(share.threads)});
      along.block = block;
      if (axis == plan_.order.back()) break;
      along.block = b_.op(Op::URem, {block, value_of(along.blocks)});
      block = b_.op(Op::UDiv, {block, value_of(along.blocks)});
    }
  }

  /// It takes the body's parameters, then the launch's block and grid, the number 1, the origins' indices, and the
  /// variables that gather.
  void add_point_function() {
    Function point = space_.body;
    Builder b(point);
    result_.point_assumptions = space_.assumptions();
    const std::size_t extents = point.parameters().size();
    const std::size_t one = extents + 6;
    for (int i = 0; i < 13; ++i) b.parameter(BlockId{}, Repr::I32);
    for (const Special which : {Special::BlockDim, Special::GridDim}) {
      for (int axis = 0; axis < 3; ++axis)
        result_.point_assumptions.parameters.push_back(space_.given.specials[special_code(which, axis)]);
    }
    for (std::size_t i = 0; i < 6; ++i) {
      const bool is_block = i < 3;
      const std::size_t extent = extents + i % 3;
      const std::size_t divisor = is_block && space_.origins[i].is_sum ? extent : one;
      point.thread_index.insert(point.thread_index.end(), {one + 1 + i, divisor, is_block ? extent + 3 : extent});
    }
    Replacements replacements;
    for_each_instruction(point, [&](ValueId id, const Instruction& each) {
      if (each.op == Op::Special)
        replacements.add(id, point.parameters()[extents + each.axis() + (each.asks(Special::GridDim) ? 3 : 0)]);
    });
    replacements.apply_to(point);
    const auto do_plainly = [&](ValueId update, ValueId address) {
      const BlockId home = prospect_.survey.home_of(update);
      const std::size_t position = std::ranges::find(point[home].body, update) - point[home].body.begin();
      std::erase(point[home].body, update);
      const Instruction each = point[update];
      insert_at(b, home, position, [&] { accumulate(b, each, address, each.operands[1]); });
    };
    for (const auto& [update, variable] : variables_) do_plainly(update, b.parameter(BlockId{}, Repr::Ptr));
    // A block of one thread has its copies to itself.
    for (const Tally& tally : prospect_.tallies) {
      if (!plan_.is_serial || tally.place_under(plan_) != Gathering::SharedMemory) continue;
      for (const ValueId update : tally.updates) do_plainly(update, point[update].operands.front());
    }
    result_.point_assumptions.parameters.resize(point.parameters().size(), Interval::whole(Repr::I64));
    result_.point = program_.functions.size();
    program_.functions.push_back(std::move(point));
  }

  /// Emits the loops over a block's tiles along the first `count` axes, and the work in them.
  void sweep(std::size_t count) {
    if (count == 0 && plan_.is_serial) return emit_loops(ValueIds(axes_.size()), axes_.size());
    if (count == 0) return plan_.chunk > 0 ? emit_staged_tile() : emit_tile();
    Along& along = axes_[plan_.order[count - 1]];
    along.tile = along.block;
    if (along.blocks == along.tiles) return sweep(count - 1);
    emit_for(b_, along.block, value_of(along.tiles), value_of(along.blocks), [&](ValueId tile) {
      along.tile = tile;
      sweep(count - 1);
    });
  }

  ValueId corner_of(std::size_t axis, ValueId tile) {
    const int size = plan_.shares[axis].tile();
    // The bound changes nothing. It shows that the coordinates fit 32 bits.
    const ValueId bounded =
        b_.op(Op::SMin, {tile, b_.i64(p_.known(axes_[axis].tiles).value_or(rt::kModest / size + 1) - 1)});
    return b_.op(Op::Add, {value_of(axes_[axis].origin), b_.op(Op::Mul, {bounded, b_.i64(size)})});
  }

  ValueId first_point(std::size_t axis, ValueId tile) {
    return b_.op(Op::Add, {corner_of(axis, tile), axes_[axis].place});
  }

  /// Whether the points from `coordinate + first` to `coordinate + last` all lie within the space, along one axis. The
  /// coordinate itself is compared, so that range analysis learns about all of them.
  ValueId is_within(std::size_t axis, ValueId coordinate, int first, int last) {
    const Axis& bounds = space_.axes[axis];
    const ValueId is_below = b_.op(Op::SLt, {coordinate, b_.op(Op::Sub, {value_of(bounds.high), b_.i64(last)})});
    if (axes_[axis].origin == bounds.low) return is_below;
    return b_.op(Op::And,
                 {is_below, b_.op(Op::SLe, {b_.op(Op::Sub, {value_of(bounds.low), b_.i64(first)}), coordinate})});
  }

  PatchSetting setting() {
    PatchSetting all{arguments_,    {}, [this](Term term) { return value_of(term); }, variables_, b_.new_block(),
                     b_.new_block()};
    for (std::size_t axis = 0; axis < axes_.size(); ++axis)
      all.placements.push_back({corner_of(axis, axes_[axis].tile), axes_[axis].place});
    return all;
  }

  void emit_tile() {
    const PatchSetting all = setting();
    ValueIds first;
    ValueId is_whole = b_.boolean(plan_.patch() > 1);
    const auto last = [this](std::size_t axis) { return plan_.shares[axis].offset_of(plan_.shares[axis].patch() - 1); };
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      first.push_back(b_.op(Op::Add, {all.placements[axis].corner, axes_[axis].place}));
      is_whole = b_.op(Op::And, {is_whole, is_within(axis, first.back(), 0, last(axis))});
    }
    if (plan_.patch() > 1) {
      const BlockId whole = b_.new_block();
      b_.end(Op::Branch, {is_whole}, {whole, all.start_again});
      b_.move_to(whole);
      emit_patch(program_, b_, prospect_, plan_, all);
      b_.move_to(all.start_again);
      b_.span = entry_.span;
      ValueId has_any = b_.boolean(true);
      for (std::size_t axis = 0; axis < axes_.size(); ++axis)
        has_any = b_.op(Op::And, {has_any, is_within(axis, first[axis], last(axis), 0)});
      const ValueId count = b_.select(has_any, b_.i64(plan_.patch()), b_.i64(0));
      emit_for(b_, b_.i64(0), count, b_.i64(1), [&](ValueId which) { emit_point(first, which); });
    } else {
      b_.jump(all.start_again);
      b_.move_to(all.start_again);
      emit_point(first, b_.i64(0));
    }
    b_.jump(all.done);
    b_.move_to(all.done);
  }

  void emit_point(ValueIds point, ValueId which) {
    ValueId is_inside = b_.boolean(true);
    for (const std::size_t axis : plan_.order) {
      const Share& share = plan_.shares[axis];
      const ValueId along = b_.op(Op::URem, {which, b_.i64(share.patch())});
      which = b_.op(Op::UDiv, {which, b_.i64(share.patch())});
      const ValueId runs = b_.op(
          Op::Mul, {b_.op(Op::UDiv, {along, b_.i64(share.run)}), b_.i64(std::int64_t{share.threads} * share.run)});
      point[axis] = b_.op(Op::Add, {point[axis], b_.op(Op::Add, {runs, b_.op(Op::URem, {along, b_.i64(share.run)})})});
      is_inside = b_.op(Op::And, {is_inside, is_within(axis, point[axis], 0, 0)});
    }
    emit_if(b_, is_inside, [&] { call_point(point); });
  }

  void emit_loops(ValueIds point, std::size_t count) {
    if (count == 0) return call_point(point);
    const std::size_t axis = plan_.order[count - 1];
    const ValueId corner = corner_of(axis, axes_[axis].tile);
    const ValueId end = b_.op(
        Op::SMin, {b_.op(Op::Add, {corner, b_.i64(plan_.shares[axis].tile())}), value_of(space_.axes[axis].high)});
    emit_for(b_, corner, end, b_.i64(1), [&](ValueId coordinate) {
      point[axis] = coordinate;
      emit_loops(point, count - 1);
    });
  }

  void call_point(const ValueIds& point) {
    ValueIds given = arguments_;
    given.insert(given.end(), point.begin(), point.end());
    for (int i = 0; i < 6; ++i)
      given.push_back(b_.resize(value_of(i < 3 ? p_.block(i) : p_.grid(i - 3)), Repr::I32, true));
    given.push_back(b_.i32(1));
    for (int i = 0; i < 6; ++i) {
      ValueId index = b_.i64(0);
      for (const auto& [axis, factor] : i < 3 ? space_.origins[i].block : space_.origins[i - 3].thread)
        index = b_.op(Op::Add, {index, b_.op(Op::Mul, {point[axis], value_of(factor)})});
      given.push_back(b_.resize(index, Repr::I32, true));
    }
    for (const auto& [update, variable] : variables_) given.push_back(variable);
    const ValueId call = b_.emit(Op::Call, Repr::Void, std::move(given), static_cast<std::int64_t>(result_.point));
    if (plan_.patch() > 1 && !plan_.is_serial) entry_[call].set_seldom_called();
  }

  void emit_staged_tile() {
    PatchSetting all = setting();
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      const Share& share = plan_.shares[axis];
      const Term extent = p_.sub(space_.axes[axis].high, space_.axes[axis].low);
      if (share.tile() == 1 || p_.known(extent).value_or(1) % share.tile() == 0) continue;
      Placement& placement = all.placements[axis];
      placement.own_from = placement.corner;
      if (p_.sample().kind != rt::Sample::Kind::Wary && p_.assume_multiple(extent, share.run))
        placement.grain = share.run;
      const ValueId runs = value_of(p_.divide(p_.add(extent, -share.tile()), p_.constant(placement.grain)));
      const ValueId room =
          b_.op(Op::Mul, {b_.op(Op::SMin, {runs, b_.i64(rt::kModest / placement.grain)}), b_.i64(placement.grain)});
      placement.corner = b_.op(Op::SMin, {placement.corner, b_.op(Op::Add, {value_of(axes_[axis].origin), room})});
    }
    emit_patch(program_, b_, prospect_, plan_, all);
    b_.move_to(all.start_again);  // Nothing leads here.
    b_.jump(all.done);
    b_.move_to(all.done);
  }

  Program& program_;
  Prospect& prospect_;
  Space& space_;
  analysis::Premises& p_;
  const Plan& plan_;
  Function entry_;
  Builder b_;
  unsigned swept_;
  std::vector<Along> axes_;
  std::vector<Term> shape_;
  std::map<Term, ValueId> words_;
  ValueIds arguments_;
  std::map<ValueId, ValueId> variables_;
  Regrouped result_;
};

}  // namespace

std::optional<Regrouped> carry_out(Program& program, Prospect& prospect, const Plan& plan) {
  return EntryEmitter(program, prospect, plan).run();
}

}  // namespace kukri::passes::regroup
