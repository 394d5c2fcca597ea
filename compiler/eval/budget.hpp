// Bounds the evaluator's work, so that a host program's own loops and big arrays cannot hold up a compilation.
#pragma once

#include <cstdint>
#include <exception>

namespace kukri::eval {

/// While it lives, it is what `spend` draws on in this thread.
class Budget {
 public:
  explicit Budget(std::int64_t steps) : Budget(steps, steps) {}
  /// With more for the elements of arrays, which take less time and memory than a step of the interpreter.
  Budget(std::int64_t steps, std::int64_t with_elements);
  ~Budget();
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;

  static bool is_set();
  /// Counts the cost of giving up on something, which is that of many steps.
  static void note_failure();
  std::int64_t spent() const { return spent_; }

 private:
  friend void spend(std::int64_t steps);
  friend void spend_on_elements(std::int64_t count);
  friend void charge(std::int64_t steps);

  Budget* outer_;
  std::int64_t limit_;
  std::int64_t spare_;  // What elements may take before they count as steps.
  std::int64_t spent_ = 0;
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

}  // namespace kukri::eval
