// Bounds on each integer of a kernel over a whole launch, as formulas. Where ranges.hpp knows only that `i < 2^30`,
// this knows that `i <= min(threads, a.size) - 1`. Asking for a bound may add premises, such as that a sum cannot wrap.
#pragma once

#include "compiler/analysis/premises.hpp"
#include "compiler/analysis/ranges.hpp"

namespace kukri::analysis {

/// Both ends are included. Either may be unknown.
struct Bound {
  std::optional<Term> low, high;
};

/// A constant, and some values that are each multiplied by a factor. It equals the integer, but for wrapping.
struct Linear {
  std::map<ir::ValueId, Term> factors;
  Term constant{};
};

/// A snapshot, like the ranges that it is made from.
class Bounds {
 public:
  /// `further` is for the parameters that follow the launch's own words.
  Bounds(const ir::Function& function, const Ranges& ranges, Premises& premises,
         std::map<ir::ValueId, Bound> further = {});

  /// If every thread has the same value, and it follows from the launch.
  std::optional<Term> exact(ir::ValueId value) { return exact(value, 0); }
  Bound at(ir::ValueId value, ir::BlockId block) { return at(value, block, 0); }
  /// Whether `a + gap <= b` there, in which case the premises for it are assumed.
  bool prove_at_most(ir::ValueId a, std::int64_t gap, ir::ValueId b, ir::BlockId block);
  bool prove_natural(ir::ValueId value, ir::BlockId block);

  Linear linear(ir::ValueId value) { return linear(value, 0); }
  /// `a + times * b`
  Linear sum(Linear a, Term times, const Linear& b);
  Linear difference(const Linear& a, const Linear& b) { return sum(a, p_.constant(-1), b); }
  /// Of the form itself, so where both ends are known it equals the integer.
  Bound at(const Linear& form, ir::BlockId block);

 private:
  std::optional<Term> exact(ir::ValueId value, int depth);
  std::optional<Term> evaluate_exactly(ir::ValueId value, int depth);
  Bound at(ir::ValueId value, ir::BlockId block, int depth);
  Bound evaluate(ir::ValueId value, ir::BlockId block, int depth);
  Bound arithmetic(ir::ValueId value, ir::BlockId block, int depth);
  Bound parameter(ir::ValueId value, ir::BlockId block, int depth);
  void bound_by_induction(ir::BlockId header);
  Bound wrapped(const Bound& index, std::optional<Term> extent);
  Bound product(const Bound& a, const Bound& b);
  Bound join(const Bound& a, const Bound& b);
  Bound if_it_fits(const Bound& bound, Repr type);
  void narrow(Bound& bound, ir::ValueId value, ir::BlockId block, int depth);
  void round_to_steps(Bound& bound, ir::ValueId value);
  Linear linear(ir::ValueId value, int depth);
  std::optional<Linear> expand(ir::ValueId value, int depth);
  Bound from_interval(const Interval& interval);

  const ir::Function& function_;
  const Ranges& ranges_;
  Premises& p_;
  std::map<ir::ValueId, Bound> further_;
  std::vector<ir::BlockId> homes_;
  std::set<ir::BlockId>
      induced_;  ///< The loops whose parameters have been tried, and are in `further_` if that worked.
  bool is_trial_ = false;
  std::map<ir::ValueId, std::optional<Term>> exact_;
  std::map<std::pair<ir::ValueId, ir::BlockId>, Bound> bounds_;
  std::map<ir::ValueId, Linear> forms_;
};

}  // namespace kukri::analysis
