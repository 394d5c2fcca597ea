// Formulas on a launch's integers, and what a variant takes for granted of them. Anything that is true of the sample
// may be assumed, since the launcher tests it again for every launch.
#pragma once

#include <map>
#include <set>

#include "runtime/launch/facts.hpp"

namespace kukri::analysis {

/// A formula. Equal terms have equal values.
enum class Term : std::uint32_t {};

class Premises {
 public:
  Premises(const rt::Facts& facts, rt::Sample sample) : facts_(&facts), sample_(std::move(sample)) {}

  const rt::Facts& facts() const { return *facts_; }
  const rt::Sample& sample() const { return sample_; }

  Term constant(std::int64_t number) { return intern({.left = number}); }
  Term word(std::size_t position, Repr type);
  Term block(int axis);
  Term grid(int axis);
  Term add(Term a, Term b);
  Term add(Term a, std::int64_t b) { return add(a, constant(b)); }
  Term sub(Term a, Term b);
  Term mul(Term a, Term b);
  Term mul(Term a, std::int64_t b) { return mul(a, constant(b)); }
  /// These two need a positive divisor.
  Term divide(Term a, Term b);
  Term divide_up(Term a, Term b) { return divide(add(add(a, b), -1), b); }
  Term min(Term a, Term b) { return extreme(rt::Formula::Kind::Min, a, b); }
  Term max(Term a, Term b) { return extreme(rt::Formula::Kind::Max, a, b); }

  /// Its value, if that is the same for every launch.
  std::optional<std::int64_t> known(Term term) const;
  /// Empty if it has none there, having overflowed.
  std::optional<std::int64_t> sampled(Term term) const { return values_[index(term)]; }
  bool is_at_most(Term a, Term b) const { return sampled(a) && sampled(b) && sampled(a) <= sampled(b); }

  /// Each of these becomes a premise, and returns true, if it is true of the sample.
  bool assume_at_most(Term a, Term b);
  bool assume_at_most(Term a, std::int64_t b) { return assume_at_most(a, constant(b)); }
  bool assume_at_least(Term a, std::int64_t b) { return assume_at_most(constant(b), a); }
  bool assume_equal(Term a, Term b) { return is_at_most(b, a) && assume_at_most(a, b) && assume_at_most(b, a); }
  bool assume_multiple(Term a, std::int64_t of) { return assume_equal(a, mul(divide(a, constant(of)), of)); }
  bool assume_no_overflow(Term term);

  /// With only the formulas that are needed. `shape` is empty, or the count of blocks and then the further words.
  rt::Tailoring finish(std::span<const Term> shape = {}) const;

 private:
  /// A term, or none for zero, and a number that is added to it.
  using Sum = std::pair<std::optional<Term>, std::int64_t>;

  static std::size_t index(Term term) { return static_cast<std::size_t>(term); }
  Term intern(const rt::Formula& formula);
  Term binary(rt::Formula::Kind kind, Term a, Term b);
  Term extreme(rt::Formula::Kind kind, Term a, Term b);
  Sum as_sum(Term term) const;
  Term from_sum(const Sum& sum);

  const rt::Facts* facts_;
  rt::Sample sample_;
  std::vector<rt::Formula> formulas_;
  std::vector<std::optional<std::int64_t>> values_;
  std::map<rt::Formula, Term> terms_;
  std::set<rt::Premise> premises_;
  std::set<Term> finite_;
};

}  // namespace kukri::analysis
