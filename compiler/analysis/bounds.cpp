#include "compiler/analysis/bounds.hpp"

#include "compiler/analysis/counting.hpp"

namespace kukri::analysis {

using namespace ir;

namespace {

constexpr int kDeepest = 32;

/// The power of two that a shift multiplies or divides by.
std::optional<std::int64_t> shift_factor(const Function& function, const Instruction& shift) {
  const std::uint64_t count = function.constant(shift.operands[1]).value_or(64);
  return count < 31 ? std::optional(std::int64_t{1} << count) : std::nullopt;
}

std::size_t position_in(const ValueIds& values, ValueId value) {
  return std::ranges::find(values, value) - values.begin();
}

}  // namespace

Bounds::Bounds(const Function& function, const Ranges& ranges, Premises& premises, std::map<ValueId, Bound> further)
    : function_(function), ranges_(ranges), p_(premises), further_(std::move(further)), homes_(home_blocks(function)) {}

std::optional<Term> Bounds::exact(ValueId value, int depth) {
  if (!is_integer(function_[value].type) || function_[value].type == Repr::I1 || depth == kDeepest) return std::nullopt;
  if (const auto found = exact_.find(value); found != exact_.end()) return found->second;
  const std::optional<Term> term = evaluate_exactly(value, depth);
  return exact_[value] = term && p_.sampled(*term) ? term : std::nullopt;
}

std::optional<Term> Bounds::evaluate_exactly(ValueId value, int depth) {
  const Instruction& each = function_[value];
  if (each.op == Op::Constant) return p_.constant(sign_extend(each.bits(), each.type));
  if (each.asks(Special::BlockDim)) return p_.block(each.axis());
  if (each.asks(Special::GridDim)) return p_.grid(each.axis());
  if (each.op == Op::Parameter) {
    if (homes_[index_of(value)] != BlockId{} || further_.contains(value)) return std::nullopt;
    return p_.word(position_in(function_.parameters(), value), each.type);
  }
  if (!each.is(kIntegral | kResize)) return std::nullopt;
  const std::optional<Term> a = exact(each.operands.front(), depth + 1);
  const std::optional<Term> b = a ? exact(each.operands.back(), depth + 1) : std::nullopt;
  if (!a || !b) return std::nullopt;
  const auto if_fits = [&](Term term) { return if_it_fits({term, term}, each.type).low; };
  const bool is_unsigned = each.op == Op::ZeroExtend || each.op == Op::UDiv || each.op == Op::URem;
  if ((is_unsigned && !p_.assume_at_least(*a, 0)) || (each.is(kDivision) && !p_.assume_at_least(*b, 1)))
    return std::nullopt;
  switch (each.op) {
    case Op::SignExtend:
    case Op::ZeroExtend: return a;
    case Op::Truncate: return if_fits(*a);
    case Op::Add: return if_fits(p_.add(*a, *b));
    case Op::Sub: return if_fits(p_.sub(*a, *b));
    case Op::Mul: return if_fits(p_.mul(*a, *b));
    case Op::SMin: return p_.min(*a, *b);
    case Op::SMax: return p_.max(*a, *b);
    case Op::FloorDiv:
    case Op::UDiv: return p_.divide(*a, *b);
    case Op::FloorMod:
    case Op::URem: return p_.sub(*a, p_.mul(p_.divide(*a, *b), *b));
    default: return std::nullopt;
  }
}

/// Nothing, unless the arithmetic that it bounds does not wrap.
Bound Bounds::if_it_fits(const Bound& bound, Repr type) {
  if (!bound.low || !bound.high || !p_.sampled(*bound.low) || !p_.sampled(*bound.high)) return {};
  if (type == Repr::I64)
    return p_.assume_no_overflow(*bound.low) && p_.assume_no_overflow(*bound.high) ? bound : Bound();
  const Bound whole = from_interval(Interval::whole(type));
  const bool fits = whole.low && whole.high && p_.is_at_most(*bound.high, *whole.high) &&
                    p_.assume_at_most(*whole.low, *bound.low) && p_.assume_at_most(*bound.high, *whole.high);
  return fits ? bound : Bound();
}

Bound Bounds::from_interval(const Interval& interval) {
  const auto term = [&](Interval::Bound end) -> std::optional<Term> {
    if (interval.is_empty() || end <= -rt::kLargestFormula || end >= rt::kLargestFormula) return std::nullopt;
    return p_.constant(static_cast<std::int64_t>(end));
  };
  return {term(interval.low), term(interval.high)};
}

Bound Bounds::at(ValueId value, BlockId block, int depth) {
  if (const std::optional<Term> term = exact(value)) return {term, term};
  const Bound plain = from_interval(ranges_.at(value, block));
  if (depth == kDeepest || function_[value].type == Repr::I1) return plain;
  // Two values that are compared each bound the other. The inner question gets the answer so far.
  if (const auto [found, is_new] = bounds_.try_emplace({value, block}, plain); !is_new) return found->second;
  Bound bound = evaluate(value, block, depth + 1);
  if (!bound.low || (plain.low && !p_.is_at_most(*plain.low, *bound.low))) bound.low = plain.low;
  if (!bound.high || (plain.high && !p_.is_at_most(*bound.high, *plain.high))) bound.high = plain.high;
  bounds_[{value, block}] = bound;
  narrow(bound, value, block, depth + 1);
  round_to_steps(bound, value);
  return bounds_[{value, block}] = bound;
}

void Bounds::narrow(Bound& bound, ValueId value, BlockId block, int depth) {
  for (const Ranges::Condition& condition : ranges_.conditions_on(value)) {
    if (!ranges_.graph().dominates(condition.from, block)) continue;
    const Bound other = at(condition.other, block, depth);
    const Op op = condition.op;
    const auto lower = [&](Term high) { bound.high = bound.high ? p_.min(*bound.high, high) : high; };
    const auto raise = [&](Term low) { bound.low = bound.low ? p_.max(*bound.low, low) : low; };
    if (op == Op::Ne) {
      // As in `if i != n - 1`, which leaves out an end.
      const std::optional<Term> excluded = exact(condition.other);
      if (excluded && bound.low && p_.assume_equal(*excluded, *bound.low)) raise(p_.add(*excluded, 1));
      if (excluded && bound.high && p_.assume_equal(*excluded, *bound.high)) lower(p_.add(*excluded, -1));
    } else if (op == Op::SLt || op == Op::SLe || op == Op::Eq) {
      const int gap = op == Op::SLt ? 1 : 0;
      if (other.high && (op == Op::Eq || !condition.reversed)) lower(p_.add(*other.high, -gap));
      if (other.low && (op == Op::Eq || condition.reversed)) raise(p_.add(*other.low, gap));
    }
  }
}

/// `range(0, n, 16)` stops at a multiple of 16. A counter with a bound above has not saturated.
void Bounds::round_to_steps(Bound& bound, ValueId value) {
  const BlockId home = homes_[index_of(value)];
  if (function_[value].op != Op::Parameter || !bound.low || !bound.high) return;
  const std::optional<Carried> counter =
      carried_at(function_, ranges_.graph(), home, position_in(function_[home].parameters, value));
  const std::optional<ValueId> added = counter ? step_of(function_, *counter) : std::nullopt;
  if (!counter || !added || function_[value].type != Repr::I64) return;
  const Instruction& next = function_[counter->next];
  const std::optional<Term> first = exact(counter->first);
  const std::optional<Term> step = exact(*added);
  if (!first || !step || (next.op == Op::Add && !next.never_overflows()) || p_.known(*step) == 1) return;
  if (p_.assume_at_least(*step, 1))
    bound.high = p_.add(*first, p_.mul(p_.divide(p_.sub(*bound.high, *first), *step), *step));
}

Bound Bounds::evaluate(ValueId value, BlockId block, int depth) {
  const Instruction& each = function_[value];
  if (each.asks(Special::Thread)) return {p_.constant(0), p_.add(p_.block(each.axis()), -1)};
  if (each.asks(Special::Block)) return {p_.constant(0), p_.add(p_.grid(each.axis()), -1)};
  if (each.op == Op::Parameter) return parameter(value, block, depth);
  const auto operand = [&](std::size_t i) { return at(each.operands[i], block, depth); };
  switch (each.op) {
    case Op::Select: return join(operand(1), operand(2));
    case Op::SignExtend: return function_[each.operands[0]].type == Repr::I1 ? Bound() : operand(0);
    case Op::ZeroExtend: return ranges_.at(each.operands[0], block).is_natural() ? operand(0) : Bound();
    case Op::Truncate: return if_it_fits(operand(0), each.type);
    case Op::WrapIndex: return wrapped(operand(0), exact(each.operands[1]));
    case Op::And:
      return ranges_.at(each.operands[1], block).is_natural() ? Bound{p_.constant(0), operand(1).high} : Bound();
    case Op::SMin:
    case Op::SMax: {
      const Bound a = operand(0);
      const Bound b = operand(1);
      const bool is_min = each.op == Op::SMin;
      const auto pick = [&](std::optional<Term> x, std::optional<Term> y, bool one_will_do) -> std::optional<Term> {
        if (x && y) return is_min ? p_.min(*x, *y) : p_.max(*x, *y);
        if (!one_will_do) return std::nullopt;
        return x ? x : y;
      };
      return {pick(a.low, b.low, !is_min), pick(a.high, b.high, is_min)};
    }
    default: return each.is(kIntegral) && each.operands.size() == 2 ? arithmetic(value, block, depth) : Bound();
  }
}

Bound Bounds::arithmetic(ValueId value, BlockId block, int depth) {
  const Instruction& each = function_[value];
  const bool shifts = each.op == Op::Shl || each.op == Op::AShr;
  const std::optional<std::int64_t> power = shifts ? shift_factor(function_, each) : std::nullopt;
  if (!each.is(kPolynomial | kDivision) && each.op != Op::SAddSat && !power) return {};
  if (each.op == Op::Sub && each.type == Repr::I64) {
    // The length of a slice, or of a thread's chunk, is far tighter than its ends are.
    if (const Linear form = linear(value); form.factors.empty())
      return if_it_fits({form.constant, form.constant}, each.type);
  }
  const Bound b = power ? Bound{p_.constant(*power), p_.constant(*power)} : at(each.operands[1], block, depth);
  const bool divides = each.is(kDivision) || each.op == Op::AShr;
  if (!b.low || !b.high || (divides && !p_.assume_at_least(*b.low, 1))) return {};
  if (each.op == Op::FloorMod || each.op == Op::URem) return {p_.constant(0), p_.add(*b.high, -1)};
  const Bound a = at(each.operands[0], block, depth);
  if (!a.low || !a.high) return {};
  if (divides) {
    if ((each.op == Op::UDiv || b.low != b.high) && !p_.assume_at_least(*a.low, 0)) return {};
    return {p_.divide(*a.low, *b.high), p_.divide(*a.high, *b.low)};
  }
  Bound result{p_.add(*a.low, *b.low), p_.add(*a.high, *b.high)};
  if (each.op == Op::Sub) result = {p_.sub(*a.low, *b.high), p_.sub(*a.high, *b.low)};
  if (each.op == Op::Mul || each.op == Op::Shl) result = product(a, b);
  return ranges_.never_wraps(each, block) ? result : if_it_fits(result, each.type);
}

Bound Bounds::product(const Bound& a, const Bound& b) {
  if (!a.low || !a.high || !b.low || !b.high) return {};
  if (p_.sampled(*b.low) >= 0 && p_.assume_at_least(*a.low, 0) && p_.assume_at_least(*b.low, 0))
    return {p_.mul(*a.low, *b.low), p_.mul(*a.high, *b.high)};
  Term low = p_.mul(*a.low, *b.low);
  Term high = low;
  for (const Term corner : {p_.mul(*a.low, *b.high), p_.mul(*a.high, *b.low), p_.mul(*a.high, *b.high)}) {
    low = p_.min(low, corner);
    high = p_.max(high, corner);
  }
  return {low, high};
}

Bound Bounds::join(const Bound& a, const Bound& b) {
  Bound both;
  if (a.low && b.low) both.low = p_.min(*a.low, *b.low);
  if (a.high && b.high) both.high = p_.max(*a.high, *b.high);
  return both;
}

Bound Bounds::wrapped(const Bound& index, std::optional<Term> extent) {
  if (!index.low || !index.high) return {};
  if (p_.assume_at_least(*index.low, 0)) return index;
  if (!extent) return {};
  return if_it_fits({p_.min(p_.constant(0), p_.add(*index.low, *extent)), p_.max(*index.high, p_.add(*extent, -1))},
                    Repr::I64);
}

/// A counter is bounded on one side by its first value. The loop's test gives the other.
Bound Bounds::parameter(ValueId value, BlockId block, int depth) {
  const BlockId home = homes_[index_of(value)];
  if (further_.contains(value)) return further_.at(value);
  if (home == BlockId{}) return {};
  const FlowGraph& graph = ranges_.graph();
  const std::size_t position = position_in(function_[home].parameters, value);
  if (const std::optional<Carried> counter = carried_at(function_, graph, home, position)) {
    const std::optional<ValueId> added = step_of(function_, *counter);
    const Instruction& next = function_[counter->next];
    if (!added) {
      bound_by_induction(home);
      return further_.contains(value) ? further_.at(value) : Bound();
    }
    if (next.op == Op::Add && !next.never_overflows()) return {};
    const Bound first = at(counter->first, block, depth);
    if (prove_natural(*added, counter->latch)) return {.low = first.low};
    const Bound step = at(*added, counter->latch, depth);
    return step.high && p_.assume_at_most(*step.high, 0) ? Bound{.high = first.high} : Bound();
  }
  std::optional<Bound> all;
  for (const BlockId from : graph.predecessors(home)) {
    if (graph.is_back_edge(from, home)) return {};
    const Bound given = at(function_[function_[from].body.back()].operands[position], from, depth);
    all = all ? join(*all, given) : given;
  }
  return all.value_or(Bound());
}

/// A binary search stays between the ends that it starts with, or one beyond. That is guessed for the variables that
/// the loop's test compares, and is so if no pass leads out of the guess.
void Bounds::bound_by_induction(BlockId header) {
  if (is_trial_ || !induced_.insert(header).second) return;
  std::vector<Carried> ends;
  std::optional<Bound> hull;
  for (std::size_t i = 0; i < function_[header].parameters.size(); ++i) {
    const std::optional<Carried> each = carried_at(function_, ranges_.graph(), header, i);
    const auto compares_it = [&](ValueId id) {
      return std::ranges::count(function_[id].operands, function_[header].parameters[i]) > 0;
    };
    if (!each || function_[each->parameter].type != Repr::I64 ||
        std::ranges::none_of(function_[header].body, compares_it))
      continue;
    ends.push_back(*each);
    const Bound first = at(each->first, each->entry);
    hull = hull ? join(*hull, first) : first;
  }
  if (!hull || !hull->low || !hull->high) return;
  for (const int margin : {0, 1}) {
    const Term low = p_.add(*hull->low, -margin);
    const Term high = p_.add(*hull->high, margin);
    Bounds trial(function_, ranges_, p_, further_);
    trial.is_trial_ = true;
    for (const Carried& each : ends) trial.further_[each.parameter] = {low, high};
    const auto stays_within = [&](const Carried& each) {
      const Bound next = trial.at(each.next, each.latch);
      return next.low && next.high && p_.assume_at_most(low, *next.low) && p_.assume_at_most(*next.high, high);
    };
    if (!std::ranges::all_of(ends, stays_within)) continue;
    further_ = std::move(trial.further_);
    return;
  }
}

bool Bounds::prove_natural(ValueId value, BlockId block) {
  if (ranges_.at(value, block).is_natural()) return true;
  const std::optional<Term> low = at(value, block).low;
  return low && p_.assume_at_least(*low, 0);
}

bool Bounds::prove_at_most(ValueId a, std::int64_t gap, ValueId b, BlockId block) {
  const std::optional<Term> high = at(a, block).high;
  const std::optional<Term> low = high ? at(b, block).low : std::nullopt;
  return high && low && p_.assume_at_most(p_.add(*high, gap), *low);
}

Linear Bounds::sum(Linear a, Term times, const Linear& b) {
  const bool subtracts = p_.known(times) == -1;
  a.constant = subtracts ? p_.sub(a.constant, b.constant) : p_.add(a.constant, p_.mul(times, b.constant));
  for (const auto& [leaf, factor] : b.factors) {
    const Term before = a.factors.contains(leaf) ? a.factors.at(leaf) : p_.constant(0);
    a.factors[leaf] = subtracts ? p_.sub(before, factor) : p_.add(before, p_.mul(times, factor));
    if (p_.known(a.factors.at(leaf)) == 0) a.factors.erase(leaf);
  }
  return a;
}

Linear Bounds::linear(ValueId value, int depth) {
  if (const std::optional<Term> term = exact(value)) return {.constant = *term};
  if (const auto found = forms_.find(value); found != forms_.end()) return found->second;
  const std::optional<Linear> form = depth < kDeepest ? expand(value, depth + 1) : std::nullopt;
  return forms_[value] = form.value_or(Linear{{{value, p_.constant(1)}}, p_.constant(0)});
}

std::optional<Linear> Bounds::expand(ValueId value, int depth) {
  const Instruction& each = function_[value];
  if (bit_width(each.type) < 32 || !each.is(kIntegral | kResize)) return std::nullopt;
  const ValueId left = each.operands.front();
  const ValueId right = each.operands.back();
  const Linear zero{.constant = p_.constant(0)};
  const bool keeps_value =
      (each.op == Op::SignExtend && function_[left].type == Repr::I32) ||
      (each.op == Op::ZeroExtend && function_[left].type == Repr::I32 && ranges_.of(left).is_natural()) ||
      (each.op == Op::Truncate && if_it_fits(at(left, BlockId{}), each.type).low);
  if (keeps_value) return linear(left, depth);
  if (each.type != Repr::I64) return std::nullopt;
  if (each.op == Op::Add) return sum(linear(left, depth), p_.constant(1), linear(right, depth));
  if (each.op == Op::Sub) return difference(linear(left, depth), linear(right, depth));
  if (const std::optional<std::int64_t> power = each.op == Op::Shl ? shift_factor(function_, each) : std::nullopt)
    return sum(zero, p_.constant(*power), linear(left, depth));
  if (each.op != Op::Mul) return std::nullopt;
  if (const std::optional<Term> factor = exact(right)) return sum(zero, *factor, linear(left, depth));
  if (const std::optional<Term> factor = exact(left)) return sum(zero, *factor, linear(right, depth));
  return std::nullopt;
}

Bound Bounds::at(const Linear& form, BlockId block) {
  Term low = form.constant;
  Term high = form.constant;
  for (const auto& [leaf, factor] : form.factors) {
    const Bound part = product({factor, factor}, at(leaf, block));
    if (!part.low || !part.high) return {};
    low = p_.add(low, *part.low);
    high = p_.add(high, *part.high);
  }
  return if_it_fits({low, high}, Repr::I64);
}

}  // namespace kukri::analysis
