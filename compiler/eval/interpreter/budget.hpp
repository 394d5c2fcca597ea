// Bounds the evaluator's work, so that a host program's own loops and big arrays cannot hold up a compilation.
#pragma once

#include <algorithm>
#include <cstdint>
#include <exception>

#include "compiler/source/limits.hpp"

namespace kukri::eval {

/// About how many nanoseconds some work takes. These are fixed estimates, so a program is refused on every machine or
/// on none. tools/benchmarks/endless.py checks them.
using Cost = std::int64_t;
inline constexpr Cost kCostOfStep = 150;

struct Allowance {
  std::int64_t steps;
  /// What the work may cost in all, as a number of simple steps.
  std::int64_t weighed_steps = limits::kEvaluatorSteps * 11 / 10;
  /// The elements of arrays that do not count as steps, since they take less time and memory.
  std::int64_t elements = 0;
};

/// While it lives, it is what `spend` draws on in this thread.
class Budget {
 public:
  explicit Budget(Allowance allowance);
  ~Budget();
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;

  static bool is_set();
  /// Counts the cost of giving up on something, which is that of many steps.
  static void note_failure();
  /// The steps taken, or as many simple ones as would have cost the same if that is more.
  std::int64_t spent() const { return std::max(spent_, cost_ / kCostOfStep); }

 private:
  friend void spend(std::int64_t steps);
  friend void spend_on_elements(std::int64_t count);
  friend void charge(std::int64_t steps);
  friend void weigh(Cost cost);

  void take(std::int64_t steps, Cost each);

  Budget* outer_;
  Allowance allowance_;
  std::int64_t spent_ = 0;
  Cost cost_ = 0;
};

/// While it lives, it is what `charge_for_analysis` draws on in this thread. An analysis cannot stop half way and
/// leave anything known, so it has a limit of its own.
class AnalysisBudget {
 public:
  struct Spent : std::exception {};

  AnalysisBudget(std::int64_t& spent, std::int64_t limit);
  ~AnalysisBudget();
  AnalysisBudget(const AnalysisBudget&) = delete;
  AnalysisBudget& operator=(const AnalysisBudget&) = delete;

 private:
  friend void charge_for_analysis(std::int64_t steps);

  std::int64_t& spent_;
  std::int64_t limit_;
};

/// Throws Spent past the limit, or where the stack is nearly full. It counts towards the Budget too.
void charge_for_analysis(std::int64_t steps);

/// Gives up, before the work is done, if the budget does not cover it. Without a Budget everything is free.
void spend(std::int64_t steps);
void spend_on_elements(std::int64_t count);
/// Counts work that is already done. If that passes the limit, the next `spend` gives up.
void charge(std::int64_t steps);
/// Likewise for what a costly operation takes beyond its steps and elements.
void weigh(Cost cost);

}  // namespace kukri::eval
