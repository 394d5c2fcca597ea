// Makes the passes of a loop points of the space. The body then runs one pass, and its test becomes a guard.
#include "compiler/ir/edit.hpp"
#include "compiler/passes/regroup/survey.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::passes::regroup {

using namespace ir;
using analysis::CountedLoop;
using analysis::Linear;
using analysis::Loop;

namespace {

class Spreader {
 public:
  Spreader(const Program& program, Space& space)
      : program_(program), space_(space), p_(space.premises), survey_(program, space), b_(space.body) {}

  std::optional<Obstacle> run() {
    const Loop* const loop = working_loop();
    if (survey_.loops.all().empty() || space_.axes.size() == kMostAxes) return Obstacle();
    const Span span =
        survey_.body[survey_.body[(loop != nullptr ? loop : &survey_.loops.all().front())->header].body.back()].span;
    const bool hands_on = survey_.body[survey_.loops.all().front().header].parameters.size() > 1;
    const std::string_view elsewhere =
        hands_on ? "each hands a value on to the next" : "the kernel also writes or checks outside it";
    const std::string_view fault = loop != nullptr ? fault_of(*loop) : elsewhere;
    if (!fault.empty())
      return Obstacle{span, fmt::format("the passes of this loop stay in one thread, since {}", fault)};
    const CountedLoop counted = *survey_.counted(*loop);
    const std::string name = fmt::format("the loop at line {}", span.file != nullptr ? span.line() : 0);
    std::optional<ValueId> counter = extend_axis(counted);
    if (!counter) counter = add_axis(counted, name);
    if (!counter)
      return Obstacle{span,
                      "the passes of this loop stay in one thread, since their number is not known at the launch"};
    space_.spread.push_back(span);
    Function& body = space_.body;
    body[body[counted.counter.entry].body.back()].operands = {*counter};
    body[body[counted.counter.latch].body.back()] = {.op = Op::Return, .span = span};
    body[counted.counter.latch].targets.clear();
    return narrow_to_guards(program_, space_) ? std::nullopt : std::optional(Obstacle());
  }

 private:
  /// The outermost loop, if all that the body does is done in it.
  const Loop* working_loop() const {
    for (const Loop& loop : survey_.loops.all()) {
      bool does_all = loop.depth == 0;
      for_each_instruction(survey_.body, [&](ValueId id, const Instruction& each) {
        does_all = does_all && (loop.holds(survey_.home_of(id)) || (!survey_.has_effect(each) && each.op != Op::Check));
      });
      if (does_all) return &loop;
    }
    return nullptr;
  }

  std::string_view fault_of(const Loop& loop) const {
    const CountedLoop* const counted = survey_.counted(loop);
    if (counted == nullptr || counted->descends) return "it does not simply count up";
    if (survey_.body[counted->counter.parameter].type != Repr::I64) return "it counts in a type narrower than int64";
    if (survey_.body[loop.header].parameters.size() > 1) return "each hands a value on to the next";
    if (counted->has_other_exits) return "it can be left early";
    std::string_view fault;
    for_each_instruction(survey_.body, [&](ValueId id, const Instruction& each) {
      if (each.op == Op::Local && !loop.holds(survey_.home_of(id))) fault = "they share a local array";
      if (each.op == Op::Fail) fault = "the kernel can raise outside it";
      if (survey_.home_of(id) == loop.header && (each.op == Op::Check || each.effect() == Effect::Write))
        fault = "it does not simply count up";
      if (each.op == Op::Check && program_.failure_sites[each.site()].exception != "IndexError")
        fault = "one of them can raise";
    });
    return fault;
  }

  /// The most that `stop - from` can be, if that follows from the launch.
  std::optional<Term> room(ValueId stop, const Linear& from, BlockId block) const {
    const Instruction& each = survey_.body[stop];
    if (each.op == Op::SMin && !survey_.bounds.exact(stop)) {
      const std::optional<Term> left = room(each.operands[0], from, block);
      const std::optional<Term> right = room(each.operands[1], from, block);
      if (left && right) return p_.min(*left, *right);
      return left ? left : right;
    }
    const Linear end = survey_.bounds.linear(stop);
    const Linear gap = survey_.bounds.difference(end, from);
    const auto is_known = [&](const auto& term) { return survey_.follows_from_point(term.first); };
    if (!std::ranges::all_of(gap.factors, is_known) || !survey_.bounds.at(end, block).low ||
        !survey_.bounds.at(from, block).low)
      return std::nullopt;
    return survey_.bounds.at(gap, block).high;
  }

  std::optional<Term> passes(const CountedLoop& loop, const Linear& from, Term step) const {
    const std::optional<Term> most = room(loop.stop, from, loop.counter.entry);
    if (!most || !p_.assume_at_least(step, 1)) return std::nullopt;
    return p_.divide_up(p_.add(*most, loop.includes_stop ? 1 : 0), step);
  }

  /// For a loop that starts at `factor * coordinate` and strides over all the threads. It gives the counter.
  std::optional<ValueId> extend_axis(const CountedLoop& loop) {
    const std::optional<Term> step = survey_.bounds.exact(loop.step);
    const Linear first = survey_.bounds.linear(loop.counter.first);
    for (const auto& [leaf, factor] : first.factors) {
      const std::optional<std::size_t> which = survey_.axis_named(leaf);
      if (!step || !which || has_axis(survey_.axes_of(loop.stop), *which)) continue;
      Linear rest = first;
      rest.factors.erase(leaf);
      const auto varies = [&](const auto& term) { return has_axis(survey_.axes_of(term.first), *which); };
      const std::optional<std::int64_t> times = p_.known(factor);
      Axis& axis = space_.axes[*which];
      if (!axis.period || !times || std::ranges::any_of(rest.factors, varies) ||
          !survey_.follows_from_point(loop.counter.first) || !p_.assume_equal(*step, p_.mul(*axis.period, factor)))
        continue;
      const std::optional<Term> high = passes(loop, rest, factor);
      // No guard may have turned away a thread that has a pass to make.
      if (!high || !p_.assume_at_most(axis.low, 0) || !p_.assume_at_most(p_.min(*axis.period, *high), axis.high))
        continue;
      axis.high = *high;
      axis.period.reset();
      return unfold(loop, *which, *times);
    }
    return std::nullopt;
  }

  /// Lets the coordinate run on past the threads. All that used it now takes its remainder, but for the counter.
  ValueId unfold(const CountedLoop& loop, std::size_t axis, std::int64_t times) {
    Function& body = space_.body;
    const ValueId coordinate = space_.axes[axis].coordinate;
    const std::size_t known_values = body.values.size();
    ValueId counter{};
    ValueId thread{};
    insert_at(b_, BlockId{}, 0, [&] {
      // A narrower type that held every thread's first index need not hold the later ones.
      Recomputation again(b_, body, [&](ValueId id) -> std::optional<ValueId> {
        if (body[id].op == Op::Parameter) return id;
        if (!body[id].is(kResize) || !has_axis(survey_.axes_of(id), axis)) return std::nullopt;
        return again(ValueId(body[id].operands.front()));
      });
      counter = again(loop.counter.first);
      thread = b_.op(Op::URem, {coordinate, b_.op(Op::UDiv, {again(loop.step), b_.i64(times)})});
    });
    for_each_instruction(body, [&](ValueId id, Instruction& each) {
      if (index_of(id) < known_values) std::ranges::replace(each.operands, coordinate, thread);
    });
    return counter;
  }

  std::optional<ValueId> add_axis(const CountedLoop& loop, const std::string& name) {
    const std::optional<Term> step = survey_.bounds.exact(loop.step);
    const std::optional<Term> count =
        step ? passes(loop, survey_.bounds.linear(loop.counter.first), *step) : std::nullopt;
    if (!step || !count) return std::nullopt;
    const std::optional<Term> first = survey_.bounds.exact(loop.counter.first);
    if (first && p_.known(*step) == 1 && p_.assume_at_least(*first, 0))
      return space_.axes[space_.add_axis(*first, p_.add(*first, *count), name)].coordinate;
    // The counter of a pass that a thread does not make must not wrap round to one that it does.
    const std::optional<Term> last = survey_.bounds.at(loop.counter.first, loop.counter.entry).high;
    if (!last || !p_.assume_no_overflow(p_.add(*last, p_.mul(*count, *step)))) return std::nullopt;
    const ValueId pass = space_.axes[space_.add_axis(p_.constant(0), *count, name)].coordinate;
    Function& body = space_.body;
    ValueId counter{};
    insert_at(b_, loop.counter.entry, body[loop.counter.entry].body.size() - 1, [&] {
      Recomputation again(b_, body,
                          [&](ValueId id) { return body[id].op == Op::Parameter ? std::optional(id) : std::nullopt; });
      counter = b_.op(Op::Add, {loop.counter.first, b_.op(Op::Mul, {pass, again(loop.step)})});
    });
    return counter;
  }

  const Program& program_;
  Space& space_;
  analysis::Premises& p_;
  const Survey survey_;
  Builder b_;
};

}  // namespace

std::optional<Obstacle> spread_loop(const Program& program, Space& space) { return Spreader(program, space).run(); }

}  // namespace kukri::passes::regroup
