#include "compiler/eval/budget.hpp"

#include <algorithm>
#include <utility>

#include "compiler/eval/unknown.hpp"
#include "compiler/source/stack.hpp"

namespace kukri::eval {
namespace {

thread_local Budget* current = nullptr;
thread_local AnalysisBudget* current_analysis = nullptr;

}  // namespace

Budget::Budget(std::int64_t steps, std::int64_t with_elements)
    : outer_(std::exchange(current, this)), limit_(steps), spare_(with_elements - steps) {}
Budget::~Budget() { current = outer_; }

bool Budget::is_set() { return current != nullptr; }

void Budget::note_failure() {
  constexpr std::int64_t kFailureSteps = 200;
  charge(kFailureSteps);
}

AnalysisBudget::AnalysisBudget(std::int64_t& spent, std::int64_t limit) : spent_(spent), limit_(limit) {
  current_analysis = this;
}
AnalysisBudget::~AnalysisBudget() { current_analysis = nullptr; }

void charge_for_analysis(std::int64_t steps) {
  charge(steps);
  if (current_analysis == nullptr) return;
  current_analysis->spent_ += steps;
  if (current_analysis->spent_ > current_analysis->limit_ || stack_is_nearly_full()) throw AnalysisBudget::Spent();
}

void charge(std::int64_t steps) {
  if (current != nullptr) current->spent_ += steps;
}

void spend_on_elements(std::int64_t count) {
  if (current == nullptr) return;
  const std::int64_t covered = std::min(count, current->spare_);
  spend(count - covered);
  current->spare_ -= covered;
}

void spend(std::int64_t steps) {
  if (current == nullptr) return;
  if (steps > current->limit_ - current->spent_)
    give_up("this is past the evaluator's limit of {} steps for one statement", current->limit_);
  current->spent_ += steps;
  if (stack_is_nearly_full()) give_up("this is nested past the evaluator's limit");
}

}  // namespace kukri::eval
