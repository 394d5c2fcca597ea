#include "compiler/passes/regroup/patch.hpp"

#include "compiler/ir/edit.hpp"

namespace kukri::passes::regroup {

using namespace ir;

namespace {

/// Of the passes of a staged loop that are written out together.
constexpr std::size_t kLongestChunk = 700;

class PatchEmitter {
 public:
  PatchEmitter(Program& program, Builder& b, const Prospect& prospect, const Plan& plan, const PatchSetting& setting)
      : program_(program),
        b_(b),
        s_(prospect.survey),
        body_(s_.body),
        plan_(plan),
        setting_(setting),
        branches_(prospect.branches(plan)),
        staged_(prospect.staged_loops(plan)),
        short_loops_(prospect.traffic.short_loops),
        points_(plan.patch()),
        values_(body_.values.size()) {}

  void run() {
    for (std::size_t i = 0; i < setting_.arguments.size(); ++i)
      values_[index_of(body_.parameters()[i])].assign(points_, setting_.arguments[i]);
    for (std::size_t axis = 0; axis < setting_.placements.size(); ++axis) {
      const Placement& placement = setting_.placements[axis];
      corner_.push_back(placement.corner);
      const ValueId first = b_.op(Op::Add, {placement.corner, placement.place});
      define(s_.space.axes[axis].coordinate, {},
             [&](int point) { return b_.op(Op::Add, {first, b_.i64(offset_of(point, axis))}); });
    }
    Walk walk{.finish = setting_.done};
    emit_block(walk, BlockId{});
    emit_rest(walk);
  }

 private:
  /// A copy of the blocks that lie before `stop`, or before the body's end: for all the points, or for one.
  struct Walk {
    std::optional<BlockId> stop;
    std::optional<int> point;
    BlockId finish{};  ///< The copy of `stop`.
    std::map<BlockId, BlockId> copies;
  };

  /// Points are numbered along the plan's first axis first.
  int step_along(std::size_t axis) const {
    int step = 1;
    for (std::size_t i = 0; plan_.order[i] != axis; ++i) step *= plan_.shares[plan_.order[i]].patch();
    return step;
  }
  int index_along(int point, std::size_t axis) const { return point / step_along(axis) % plan_.shares[axis].patch(); }
  int offset_of(int point, std::size_t axis) const { return plan_.shares[axis].offset_of(index_along(point, axis)); }

  /// The first point that must have the same value.
  int model_for(int point, ValueId value) const {
    for (const std::size_t axis : plan_.order) {
      if (!has_axis(s_.axes_of(value), axis)) point -= index_along(point, axis) * step_along(axis);
    }
    return point;
  }

  /// Those that have a value of their own.
  std::vector<int> points_for(ValueId value, std::optional<int> only) const {
    if (only) return {*only};
    std::vector<int> points;
    for (int point = 0; point < points_; ++point) {
      if (model_for(point, value) == point) points.push_back(point);
    }
    return points;
  }

  template <class Make>
  void define(ValueId value, std::optional<int> only, Make make) {
    ValueIds all = values_[index_of(value)];
    all.resize(points_);
    for (int point = only.value_or(0); point < (only ? *only + 1 : points_); ++point) {
      const int model = only ? point : model_for(point, value);
      all[point] = model == point ? make(point) : all[model];
    }
    values_[index_of(value)] = std::move(all);
  }

  ValueId at(ValueId value, int point) {
    const Instruction& each = body_[value];
    if (each.op == Op::Special)
      return b_.resize(setting_.value_of(s_.bounds.exact(value).value_or(Term())), Repr::I32, true);
    return each.is(kLiteral) ? b_.function().add(each) : values_[index_of(value)][point];
  }

  ValueIds operands_at(const Instruction& each, int point) {
    ValueIds operands;
    for (const ValueId operand : each.operands) operands.push_back(at(operand, point));
    return operands;
  }

  BlockId block_like(BlockId source, std::optional<int> only) {
    const BlockId copy = b_.new_block();
    for (const ValueId parameter : body_[source].parameters) {
      for (std::size_t i = 0; i < points_for(parameter, only).size(); ++i) b_.parameter(copy, body_[parameter].type);
    }
    return copy;
  }

  BlockId copy_of(Walk& walk, BlockId source) {
    if (source == walk.stop) return walk.finish;
    if (!walk.copies.contains(source)) walk.copies[source] = block_like(source, walk.point);
    return walk.copies.at(source);
  }

  void bind(BlockId source, std::optional<int> only, std::span<const ValueId> given) {
    std::size_t next = 0;
    for (const ValueId parameter : body_[source].parameters)
      define(parameter, only, [&](int) { return given[next++]; });
  }

  void emit_rest(Walk& walk) {
    for (const BlockId source : s_.graph().order()) {
      if (!walk.copies.contains(source)) continue;
      b_.move_to(walk.copies.at(source));
      bind(source, walk.point, ValueIds(b_.function()[b_.block()].parameters));
      emit_block(walk, source);
    }
  }

  void emit_instructions(const Walk& walk, BlockId source) {
    for (const ValueId id : std::span(body_[source].body).first(body_[source].body.size() - 1)) {
      const Instruction& each = body_[id];
      b_.span = each.span;
      if (each.op == Op::Check) {
        go_on_if(fold_conditions(Op::And, each.operands.front(), walk.point));
      } else if (s_.has_effect(each) || each.type == Repr::Void) {
        emit_effect(id, walk.point);
      } else if (each.op == Op::WrapIndex && is_checked_at_once(id)) {
        // A negative index then fails the check, and its point is run again with the rest.
        define(id, walk.point, [&](int point) { return at(each.operands.front(), point); });
      } else if (each.op != Op::Special) {
        define(id, walk.point, [&](int point) { return compute(each, point); });
      }
    }
  }

  bool tests(ValueId condition, ValueId position) const {
    const Instruction& each = body_[condition];
    if (each.op == Op::And) return tests(each.operands[0], position) || tests(each.operands[1], position);
    return each.op == Op::ULt && each.operands[0] == position;
  }

  bool is_checked_at_once(ValueId position) const {
    const ValueIds& block = body_[s_.home_of(position)].body;
    const auto next = std::find_if(std::ranges::find(block, position), block.end(),
                                   [&](ValueId id) { return !is_pure(body_, body_[id]); });
    return body_[*next].op == Op::Check && tests(body_[*next].operands.front(), position);
  }

  void emit_block(Walk& walk, BlockId source) {
    emit_instructions(walk, source);
    const Instruction& end = body_[body_[source].body.back()];
    b_.span = end.span;
    const Way way = walk.point ? Way::Together : branches_.ways[index_of(source)];
    if (end.op == Op::Return || end.op == Op::Fail) {
      b_.jump(end.op == Op::Return ? walk.finish : setting_.start_again);
    } else if (end.op == Op::Jump) {
      jump(
          walk, body_[source].targets.front(), [&](std::size_t i, int point) { return at(end.operands[i], point); },
          source);
    } else if (way == Way::InTurn) {
      emit_in_turn(walk, source);
    } else {
      if (way == Way::Guessed) {
        const ValueId condition = end.operands.front();
        go_on_if(b_.op(Op::Eq, {fold_conditions(Op::And, condition, {}), fold_conditions(Op::Or, condition, {})}));
      }
      emit_branch(walk, source);
    }
  }

  void emit_branch(Walk& walk, BlockId source) {
    const Instruction& end = body_[body_[source].body.back()];
    std::vector<BlockId> targets;
    for (const BlockId target : body_[source].targets) targets.push_back(copy_of(walk, target));
    b_.end(end.op, operands_at(end, walk.point.value_or(0)), std::move(targets));
    b_.function()[b_.block()].cases = body_[source].cases;
  }

  template <class Argument>
  void jump(Walk& walk, BlockId target, Argument argument, std::optional<BlockId> from) {
    ValueIds arguments;
    for (std::size_t i = 0; i < body_[target].parameters.size(); ++i) {
      for (const int point : points_for(body_[target].parameters[i], walk.point))
        arguments.push_back(argument(i, point));
    }
    const auto is_entered = [&](const analysis::CountedLoop& each) {
      return each.counter.entry == from && each.loop->header == target;
    };
    const auto loop = std::ranges::find_if(s_.counted_loops, is_entered);
    if (loop != s_.counted_loops.end() && !walk.point) {
      const auto staged = std::ranges::find(staged_, &*loop, &StagedLoop::counted);
      if (staged != staged_.end()) {
        arguments = emit_any_chunks(*staged, arguments);
      } else if (short_loops_.contains(target) && !holds_staged_loop(*loop)) {
        // The loop itself follows, for no passes. Its test is then a constant, and its header's values are there.
        while (goes_on(*loop, arguments)) arguments = emit_pass(*loop, arguments);
      }
    }
    b_.jump(copy_of(walk, target), std::move(arguments));
  }

  bool holds_staged_loop(const analysis::CountedLoop& outer) const {
    return std::ranges::any_of(staged_,
                               [&](const StagedLoop& each) { return outer.loop->holds(each.counted->loop->header); });
  }

  /// Where the counter is among the copies of the header's parameters.
  std::size_t place_of_counter(const analysis::CountedLoop& loop) const {
    std::size_t place = 0;
    for (const ValueId parameter : body_[loop.loop->header].parameters) {
      if (parameter == loop.counter.parameter) break;
      place += points_for(parameter, std::nullopt).size();
    }
    return place;
  }

  /// Whether a loop with constant bounds is sure to make another pass.
  bool goes_on(const analysis::CountedLoop& loop, const ValueIds& carried) {
    const std::optional<std::int64_t> counter = b_.known(carried[place_of_counter(loop)]);
    const std::optional<std::int64_t> stop = b_.known(at(loop.stop, 0));
    const std::int64_t step = b_.known(at(loop.step, 0)).value_or(0);
    if (!counter || !stop || step == 0 || (step < 0) != loop.descends) return false;
    return *counter == *stop ? loop.includes_stop : (*counter < *stop) != loop.descends;
  }

  void emit_in_turn(Walk& walk, BlockId source) {
    const std::optional<BlockId> join = branches_.joins[index_of(source)];
    std::vector<ValueIds> results;
    for (int point = 0; point < points_; ++point) {
      Walk alone{join, point, join ? block_like(*join, point) : b_.new_block()};
      emit_branch(alone, source);
      emit_rest(alone);
      b_.move_to(alone.finish);
      results.push_back(b_.function()[alone.finish].parameters);
    }
    if (!join) return b_.jump(walk.finish);
    jump(walk, *join, [&](std::size_t i, int point) { return results[point][i]; }, std::nullopt);
  }

  ValueId fold_conditions(Op op, ValueId condition, std::optional<int> only) {
    ValueId all = b_.boolean(op == Op::And);
    for (const int point : points_for(condition, only)) all = b_.op(op, {all, at(condition, point)});
    return all;
  }

  void go_on_if(ValueId condition) {
    const BlockId onward = b_.new_block();
    b_.end(Op::Branch, {condition}, {onward, setting_.start_again});
    b_.move_to(onward);
  }

  /// Where an access goes in shared memory, if it is staged.
  std::optional<ValueId> cell_for(const Instruction& access, int point) {
    if (stage_ == nullptr || (access.op != Op::Load && access.op != Op::Store)) return std::nullopt;
    const StagedArray* const staged = stage_->array_at(access.operands.front());
    if (staged == nullptr || type_moved(body_, body_[staged->stream->instruction]) != type_moved(body_, access))
      return std::nullopt;
    return stage_->cell(
        *staged, pass_,
        b_.op(Op::Add, {setting_.placements[staged->axis].place, b_.i64(offset_of(point, staged->axis))}));
  }

  ValueId compute(const Instruction& each, int point) {
    if (const std::optional<ValueId> cell = cell_for(each, point))
      return b_.load(each.type, *cell, byte_size(each.type));
    ValueIds operands = operands_at(each, point);
    // `i + 1` at one point is `i` at the next, and should be seen to be.
    const std::optional<std::int64_t> addend =
        each.type == Repr::I64 && each.is(kPolynomial) ? b_.known(operands[1]) : std::nullopt;
    const Instruction inner = addend && each.op != Op::Mul ? b_.function()[operands[0]] : Instruction();
    if (inner.op != Op::Add || !b_.known(inner.operands[1])) return b_.emit_like(each, std::move(operands));
    return b_.op(Op::Add, {inner.operands[0], b_.op(each.op, {inner.operands[1], operands[1]})});
  }

  /// The coordinates that decide whether a point is this tile's own.
  std::vector<int> owner_key(int point) const {
    std::vector<int> key;
    for (std::size_t axis = 0; axis < setting_.placements.size(); ++axis) {
      const Placement& placement = setting_.placements[axis];
      key.push_back(placement.own_from ? index_along(point, axis) / placement.grain : 0);
    }
    return key;
  }

  ValueId is_own(int point) {
    ValueId own = b_.boolean(true);
    for (std::size_t axis = 0; axis < setting_.placements.size(); ++axis) {
      if (const std::optional<ValueId> from = setting_.placements[axis].own_from)
        own = b_.op(Op::And, {own, b_.op(Op::SLe, {*from, at(s_.space.axes[axis].coordinate, point)})});
    }
    return own;
  }

  void emit_effect(ValueId id, std::optional<int> only) {
    const Instruction& each = body_[id];
    ValueIds& results = values_[index_of(id)];
    results.resize(points_);
    std::map<std::vector<int>, std::vector<int>> groups;
    for (int point = only.value_or(0); point < (only ? *only + 1 : points_); ++point) {
      if (const std::optional<ValueId> cell = cell_for(each, point)) {
        b_.store(*cell, at(each.operands[1], point), byte_size(type_moved(body_, each)));
      } else {
        groups[s_.has_effect(each) ? owner_key(point) : std::vector<int>()].push_back(point);
      }
    }
    for (const auto& group : groups) {
      emit_if(b_, s_.has_effect(each) ? is_own(group.second.front()) : b_.boolean(true), [&] {
        for (const int point : group.second) {
          if (setting_.variables.contains(id)) {
            accumulate(b_, each, setting_.variables.at(id), at(each.operands[1], point));
          } else {
            results[point] = b_.emit_like(each, operands_at(each, point));
          }
        }
      });
    }
  }

  /// One pass of a loop, from its header's parameters to those for the next.
  ValueIds emit_pass(const analysis::CountedLoop& counted, const ValueIds& carried) {
    const BlockId header = counted.loop->header;
    Walk walk{header, std::nullopt, block_like(header, std::nullopt)};
    bind(header, std::nullopt, carried);
    emit_instructions(walk, header);
    b_.jump(copy_of(walk, counted.body));
    emit_rest(walk);
    b_.move_to(walk.finish);
    ValueIds next = b_.function()[walk.finish].parameters;
    // A constant stays one.
    if (const ValueId counter = at(counted.counter.next, 0); b_.known(counter))
      next[place_of_counter(counted)] = counter;
    return next;
  }

  /// Opens a loop that carries these values, and gives them as they are in each pass.
  std::pair<BlockId, ValueIds> open_loop(const ValueIds& first) {
    const BlockId header = b_.new_block();
    for (const ValueId value : first) b_.parameter(header, b_.type_of(value));
    b_.jump(header, first);
    b_.move_to(header);
    return {header, b_.function()[header].parameters};
  }

  void close_loop(BlockId header, ValueId goes_on, const ValueIds& next) {
    const auto [again, after] = b_.branch(goes_on);
    b_.move_to(again);
    b_.jump(header, next);
    b_.move_to(after);
  }

  int passes_to_write_out(const StagedLoop& loop) const {
    std::size_t length = 0;
    for (const BlockId block : loop.counted->loop->blocks) {
      for (const ValueId id : body_[block].body)
        length += body_[id].is(kAddress) ? 0 : copies_in_patch(plan_, s_.axes_of(id));
    }
    int count = plan_.chunk;
    while (count > 1 && (plan_.chunk % count != 0 || count * length > kLongestChunk)) --count;
    return count;
  }

  /// Runs as many whole chunks as the loop has, and gives what the loop itself then starts from. While the threads work
  /// on one chunk, the next is on its way to their registers.
  ValueIds emit_any_chunks(const StagedLoop& loop, const ValueIds& carried) {
    analysis::Premises& p = s_.space.premises;
    p.assume_at_most(loop.passes, rt::kModest);
    const ValueId chunks = setting_.value_of(p.divide(p.max(loop.passes, p.constant(0)), p.constant(plan_.chunk)));
    const BlockId after = block_like(loop.counted->loop->header, std::nullopt);
    const auto [some, none] = b_.branch(b_.op(Op::SLt, {b_.i64(0), chunks}));
    b_.move_to(none);
    b_.jump(after, carried);
    b_.move_to(some);
    const ValueId last = b_.op(Op::Sub, {b_.op(Op::SMin, {chunks, b_.i64(rt::kModest / plan_.chunk)}), b_.i64(1)});
    b_.jump(after, emit_chunks(loop, carried, b_.op(Op::Mul, {last, b_.i64(plan_.chunk)})));
    b_.move_to(after);
    return b_.function()[after].parameters;
  }

  /// `last` is the first pass of the last chunk.
  ValueIds emit_chunks(const StagedLoop& loop, ValueIds carried, ValueId last) {
    const analysis::CountedLoop& counted = *loop.counted;
    const ValueId first = at(counted.counter.first, 0);
    const std::size_t counter = place_of_counter(counted);
    Stage stage(program_, b_, s_, plan_, loop, corner_, [this](ValueId id) { return at(id, 0); });
    const auto count = static_cast<std::ptrdiff_t>(carried.size());
    const auto with = [](ValueIds values, const ValueIds& more) {
      values.insert(values.end(), more.begin(), more.end());
      return values;
    };

    // In the place of the loop's own counter, the outer loop carries the passes that are done, and the inner one too.
    carried[counter] = b_.i64(0);
    if (loop.shares_writes) b_.wait(Wait::Barrier);
    const auto [chunks, state] = open_loop(with(carried, stage.fetch(first)));
    const ValueId done = state[counter];
    stage.publish({state.begin() + count, state.end()});
    const ValueId next = b_.op(Op::Add, {done, b_.i64(plan_.chunk)});
    const ValueIds fetched = stage.fetch(b_.op(Op::Add, {first, b_.op(Op::SMin, {next, last})}));
    carried.assign(state.begin(), state.begin() + count);
    carried[counter] = b_.i64(0);
    const auto [passes, inner] = open_loop(carried);
    carried = inner;
    const int together = passes_to_write_out(loop);
    stage_ = &stage;
    for (int i = 0; i < together; ++i) {
      pass_ = b_.op(Op::Add, {inner[counter], b_.i64(i)});
      carried[counter] = b_.op(Op::Add, {b_.op(Op::Add, {first, done}), pass_});
      carried = emit_pass(counted, carried);
    }
    stage_ = nullptr;
    carried[counter] = b_.op(Op::Add, {inner[counter], b_.i64(together)});
    close_loop(passes, b_.op(Op::SLt, {carried[counter], b_.i64(plan_.chunk)}), carried);
    stage.write_out(b_.op(Op::Add, {first, done}),
                    [this](std::size_t axis) { return setting_.placements[axis].own_from; });
    carried[counter] = next;
    close_loop(chunks, b_.op(Op::SLe, {next, last}), with(carried, fetched));
    if (loop.shares_writes) b_.wait(Wait::Barrier);
    carried[counter] = b_.op(Op::Add, {first, b_.op(Op::Add, {last, b_.i64(plan_.chunk)})});
    return carried;
  }

  Program& program_;
  Builder& b_;
  const Survey& s_;
  const Function& body_;
  const Plan& plan_;
  const PatchSetting& setting_;
  const Branches& branches_;
  std::vector<StagedLoop> staged_;
  const std::map<BlockId, int>& short_loops_;
  int points_;
  std::vector<ValueIds> values_;  ///< For each of the body's, what stands for it at each point.
  ValueIds corner_;
  Stage* stage_ = nullptr;  ///< While a chunk's passes are emitted,
  ValueId pass_{};          ///< and which of them.
};

}  // namespace

void emit_patch(Program& program, Builder& b, const Prospect& prospect, const Plan& plan, const PatchSetting& setting) {
  PatchEmitter(program, b, prospect, plan, setting).run();
}

}  // namespace kukri::passes::regroup
