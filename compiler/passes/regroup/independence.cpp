// Points are independent if, for each array that is written, an element's position tells which point touches it.
#include "compiler/passes/regroup/independence.hpp"

#include <numeric>
#include <ranges>
#include <utility>

namespace kukri::passes::regroup {

using namespace ir;
using analysis::Access;
using analysis::Bound;
using analysis::Linear;

namespace {

/// Of the accesses to one array that are compared in pairs.
constexpr std::size_t kMostCompared = 48;

std::string_view cooperation_of(const Instruction& each) {
  if (each.waits_for(Wait::Yield) || each.op == Op::Sleep || each.reads_afresh())
    return "it may wait for another thread";
  if (each.op == Op::Wait) return "threads wait for each other here";
  if (each.op == Op::Fence || each.op == Op::CompareSwap) return "it orders its accesses with other threads";
  if (each.asks(Special::Lane)) return "it asks for its lane";
  if (each.op == Op::Print) return "it prints";
  if (each.op == Op::Call) return "this call is recursive, or too large to inline";
  if (each.is(kOpaque)) return "kukri cannot see into this code";
  if (each.op == Op::Assigned) return "it is compiled for a debugger";
  return each.has_cache_hint() ? "this access has a cache hint" : "";
}

/// Where an access falls along each axis of its array, as far as that is known.
struct Position {
  ValueId root{};
  std::vector<Term> strides;
  std::vector<std::optional<Linear>> indices;
  BlockId block{};
};

class Prover {
 public:
  Prover(const Survey& survey, std::vector<const Access*> accesses)
      : s_(survey), body_(survey.body), p_(survey.space.premises), accesses_(std::move(accesses)) {}

  bool tells_points_apart() {
    // Views that all threads share are arrays in their own right, if every access goes through the same one.
    for (const bool from_view : {true, false}) {
      known_.clear();
      dividends_.clear();
      const std::vector<std::vector<Sighting>> axes = sightings(from_view);
      for (std::size_t before = SIZE_MAX; std::exchange(before, known_.size()) != known_.size();) {
        for (const std::vector<Sighting>& axis : axes) learn_from(axis);
        learn_dividends();
      }
      const auto is_known = [&](const Axis& axis) {
        return known_.contains(axis.coordinate) || p_.assume_at_most(axis.high, p_.add(axis.low, 1));
      };
      if (std::ranges::all_of(s_.space.axes, is_known)) return true;
    }
    return false;
  }

  /// Sorts the accesses into groups, none of which touches another's elements, as `u[0, i]` and `u[1, i]` do not.
  std::vector<std::vector<const Access*>> groups() const {
    std::vector<std::optional<Position>> positions;
    std::vector<std::size_t> labels(accesses_.size());
    for (std::size_t i = 0; i < accesses_.size(); ++i) {
      positions.push_back(position_of(*accesses_[i], false));
      labels[i] = i;
      for (std::size_t j = 0; j < i; ++j) {
        if (labels[j] != labels[i] && (accesses_[i]->writes || accesses_[j]->writes) &&
            !are_apart(positions[i], positions[j]))
          std::ranges::replace(labels.begin(), labels.begin() + static_cast<std::ptrdiff_t>(i) + 1,
                               std::size_t(labels[j]), std::size_t(labels[i]));
      }
    }
    std::vector<std::vector<const Access*>> all(accesses_.size());
    for (std::size_t i = 0; i < accesses_.size(); ++i) all[labels[i]].push_back(accesses_[i]);
    return all;
  }

 private:
  bool are_apart(const std::optional<Position>& a, const std::optional<Position>& b) const {
    if (!a || !b || a->root != b->root || a->strides != b->strides) return false;
    const auto lies_below = [&](const Bound& low, const Bound& high) {
      return low.high && high.low && p_.assume_at_most(p_.add(*low.high, 1), *high.low);
    };
    for (std::size_t axis = 0; axis < a->strides.size(); ++axis) {
      const std::optional<Linear>& left = a->indices[axis];
      const std::optional<Linear>& right = b->indices[axis];
      if (!left || !right) continue;
      const Bound first = s_.bounds.at(*left, a->block);
      const Bound second = s_.bounds.at(*right, b->block);
      if (lies_below(first, second) || lies_below(second, first)) return true;
    }
    return false;
  }

  /// One access's index along one axis of the array.
  struct Sighting {
    Linear index;
    BlockId block{};
  };
  /// A part of an index that follows from the point.
  struct Digit {
    ValueId value{};
    Term factor{};
  };

  std::optional<std::vector<Term>> strides_of(const Instruction& element) const {
    std::vector<Term> strides(element_rank(element));
    Term inner = p_.constant(element.bytes());
    for (int axis = element_rank(element); axis-- > 0;) {
      const std::optional<Term> measure = s_.bounds.exact(element_axis(element, axis).measure);
      if (!measure) return std::nullopt;
      strides[axis] = element.bytes() == kStrided ? *measure : inner;
      inner = p_.mul(inner, *measure);
    }
    return strides;
  }

  std::optional<Position> position_of(const Access& access, bool from_view) const {
    ValueIds steps;
    Position position{.root = access.pointer, .block = access.block};
    for (; body_[position.root].is(kAddress); position.root = body_[position.root].operands.front()) {
      if (from_view && s_.influences_on(position.root) == 0) break;
      steps.push_back(position.root);
    }
    if (s_.influences_on(position.root) != 0 || steps.empty() || body_[steps.back()].op != Op::Element)
      return std::nullopt;
    const std::optional<std::vector<Term>> strides = strides_of(body_[steps.back()]);
    if (!strides) return std::nullopt;
    position.strides = *strides;
    position.indices.resize(strides->size(), Linear{.constant = p_.constant(0)});
    std::vector<std::size_t> open(strides->size());
    std::iota(open.begin(), open.end(), 0);
    for (const ValueId step : std::views::reverse(steps)) {
      if (open.empty() || (step != steps.back() && !can_tell_apart(position, open)) ||
          !follow(body_[step], position, open))
        break;
    }
    for (const std::size_t axis : open) position.indices[axis].reset();
    return position;
  }

  /// A view's axes are known by their strides, so a transposed one must not look like the original.
  bool can_tell_apart(const Position& position, const std::vector<std::size_t>& open) const {
    for (std::size_t i = 0; i < open.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const Term a = position.strides[open[i]];
        const Term b = position.strides[open[j]];
        if (!p_.assume_at_most(p_.add(a, 1), b) && !p_.assume_at_most(p_.add(b, 1), a)) return false;
      }
    }
    return true;
  }

  /// Adds an Element's indices to the axes that a view has left open, if it is laid out as they are.
  bool follow(const Instruction& step, Position& position, std::vector<std::size_t>& open) const {
    const std::optional<std::vector<Term>> strides = step.op == Op::Element ? strides_of(step) : std::nullopt;
    const auto is_alike = [&](Term stride, std::size_t axis) {
      return p_.assume_equal(stride, position.strides[axis]);
    };
    if (!strides || !std::ranges::equal(*strides, open, is_alike)) return false;
    std::vector<std::size_t> still_open;
    for (int axis = 0; axis < element_rank(step); ++axis) {
      const ElementAxis each = element_axis(step, axis);
      std::optional<Linear>& index = position.indices[open[axis]];
      index = s_.bounds.sum(index.value_or(Linear()), p_.constant(1), s_.bounds.linear(each.position));
      if (!each.is_picked) still_open.push_back(open[axis]);
    }
    open = std::move(still_open);
    return true;
  }

  /// For each axis of the array on which every access has an index.
  std::vector<std::vector<Sighting>> sightings(bool from_view) const {
    std::vector<Position> positions;
    for (const Access* const access : accesses_) {
      std::optional<Position> position = position_of(*access, from_view);
      if (!position) return {};
      positions.push_back(std::move(*position));
      if (positions.back().root != positions.front().root || positions.back().strides != positions.front().strides)
        return {};
    }
    std::vector<std::vector<Sighting>> axes;
    for (std::size_t axis = 0; axis < positions.front().strides.size(); ++axis) {
      std::vector<Sighting> all;
      for (const Position& each : positions) {
        if (const std::optional<Linear>& index = each.indices[axis]) all.push_back({*index, each.block});
      }
      if (all.size() == positions.size()) axes.push_back(std::move(all));
    }
    return axes;
  }

  /// The parts that all the indices have alike. They are taken out of those.
  std::vector<Digit> take_digits(std::vector<Sighting>& all) const {
    std::vector<Digit> digits;
    for (const auto& [value, factor] : std::map(all.front().index.factors)) {
      const auto has_it = [&](const Sighting& each) {
        return each.index.factors.contains(value) && each.index.factors.at(value) == factor;
      };
      const bool is_fixed_for_point = (s_.influences_on(value) & (analysis::kChangingMemory | analysis::kPasses)) == 0;
      if (!is_fixed_for_point || !std::ranges::all_of(all, has_it)) continue;
      for (Sighting& each : all) each.index.factors.erase(value);
      if (known_.contains(value) || s_.axes_of(value) == 0) continue;
      const bool is_negative = p_.sampled(factor) < 0;
      digits.push_back({value, is_negative ? p_.sub(p_.constant(0), factor) : factor});
    }
    std::ranges::sort(digits, {}, [&](const Digit& each) { return p_.sampled(each.factor); });
    return digits;
  }

  /// How far apart the values of some forms can be.
  std::optional<Term> spread_of(const std::vector<Sighting>& all) const {
    std::optional<std::pair<Term, Term>> ends;
    for (const Sighting& each : all) {
      const auto [low, high] = s_.bounds.at(each.index, each.block);
      if (!low || !high) return std::nullopt;
      ends = ends ? std::pair(p_.min(ends->first, *low), p_.max(ends->second, *high)) : std::pair(*low, *high);
    }
    return ends ? std::optional(p_.sub(ends->second, ends->first)) : std::nullopt;
  }

  /// An index is read like a number: a digit follows from it if its factor is more than all that is below it can span.
  void learn_from(std::vector<Sighting> all) {
    const std::vector<Digit> digits = take_digits(all);
    std::vector<std::optional<Term>> below = {spread_of(all)};
    for (const Digit& digit : digits) {
      std::vector<Sighting> own = all;
      for (Sighting& each : own) each.index = {{{digit.value, digit.factor}}, p_.constant(0)};
      const std::optional<Term> span = spread_of(own);
      below.push_back(span && below.back() ? std::optional(p_.add(*span, below.back().value_or(Term())))
                                           : std::nullopt);
    }
    // Without a bound on the whole, the index might wrap. One that is a single value has nothing to wrap round to.
    if (!below.back() && (digits.size() != 1 || p_.known(digits.front().factor) != 1)) return;
    for (std::size_t i = digits.size(); i-- > 0;) {
      const std::optional<Term> span = below[i];
      if (!span || !p_.assume_at_least(*span, 0) || !p_.assume_at_most(p_.add(*span, 1), digits[i].factor)) return;
      known_.insert(digits[i].value);
    }
  }

  /// `i // n` and `i % n` together tell `i`.
  void learn_dividends() {
    for (const ValueId quotient : std::set(known_)) {
      const Instruction& a = body_[quotient];
      if (a.op != Op::UDiv && a.op != Op::FloorDiv) continue;
      const auto is_partner = [&](ValueId remainder) {
        const Instruction& b = body_[remainder];
        return b.op == (a.op == Op::UDiv ? Op::URem : Op::FloorMod) && b.operands[0] == a.operands[0] &&
               body_.same_value(a.operands[1], b.operands[1]);
      };
      const std::optional<Term> divisor = s_.bounds.exact(a.operands[1]);
      if (divisor && std::ranges::any_of(known_, is_partner) && p_.assume_at_least(*divisor, 1))
        dividends_.insert(a.operands[0]);
    }
    for (const ValueId dividend : dividends_) learn_from({{s_.bounds.linear(dividend), BlockId{}}});
  }

  const Survey& s_;
  const Function& body_;
  analysis::Premises& p_;
  std::vector<const Access*> accesses_;
  std::set<ValueId> known_;  ///< Values on which two points agree, if they touch one element.
  std::set<ValueId> dividends_;
};

/// Whether these are atomic operations whose order nothing can tell.
bool all_commute(const Function& body, const std::vector<const Access*>& accesses) {
  return std::ranges::all_of(accesses, [&](const Access* each) { return commute(body, *accesses.front(), *each); });
}

/// If threads meet in one instruction that each runs once, which comes first is open however they are grouped.
bool is_one_write(const Survey& survey, const std::vector<const Access*>& accesses) {
  const Access& access = *accesses.front();
  const Instruction& each = survey.body[access.instruction];
  if (accesses.size() > 1 || each.op == Op::Copy) return false;
  if (each.op == Op::Store && survey.influences_on(each.operands[1]) == 0) return true;
  return survey.space.spread.empty() && survey.loops.innermost(access.block) == nullptr;
}

}  // namespace

std::optional<Obstacle> find_cooperation(const Program& program, const Function& kernel) {
  std::optional<Obstacle> first;
  for_each_instruction(kernel, [&](ValueId, const Instruction& each) {
    const auto is_shared = [&](ValueId operand) {
      return kernel[operand].op == Op::Global &&
             program.globals[kernel[operand].global()].space <= Global::Space::DynamicShared;
    };
    const bool shares = each.asks(Special::DynamicSharedBytes) || std::ranges::any_of(each.operands, is_shared);
    const std::string_view reason = shares ? "it uses shared memory" : cooperation_of(each);
    if (!first && !reason.empty()) first = {each.span, std::string(reason)};
  });
  return first;
}

std::optional<Obstacle> find_meeting(const Survey& survey) {
  for (const analysis::Memory& memory : survey.written) {
    std::vector<const Access*> accesses;
    for (const Access& access : survey.accesses) {
      if (may_overlap(survey.memories_of(access.pointer), {memory}, true)) accesses.push_back(&access);
    }
    const auto is_safe = [&](const std::vector<const Access*>& some) {
      return std::ranges::none_of(some, &Access::writes) || all_commute(survey.body, some) ||
             is_one_write(survey, some) || Prover(survey, some).tells_points_apart();
    };
    if (is_safe(accesses) ||
        (accesses.size() <= kMostCompared && std::ranges::all_of(Prover(survey, accesses).groups(), is_safe)))
      continue;
    const Access& write = **std::ranges::find_if(accesses, &Access::writes);
    return Obstacle{survey.body[write.instruction].span,
                    survey.space.spread.empty() ? "another thread may read or write the element that is written here"
                                                : "another pass may read or write the element that is written here"};
  }
  return std::nullopt;
}

}  // namespace kukri::passes::regroup
