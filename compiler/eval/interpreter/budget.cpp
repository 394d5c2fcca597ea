#include "compiler/eval/interpreter/budget.hpp"

#include <algorithm>
#include <utility>

#include "compiler/eval/interpreter/unknown.hpp"
#include "compiler/source/stack.hpp"

namespace kukri::eval {
namespace {

constexpr Cost kCostOfElement = 7;  // Making the memory for one is weighed apart.

thread_local Budget* current = nullptr;
thread_local AnalysisBudget* current_analysis = nullptr;

}  // namespace

Budget::Budget(Allowance allowance) : outer_(std::exchange(current, this)), allowance_(allowance) {}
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
  if (current == nullptr) return;
  current->spent_ += steps;
  current->cost_ += steps * kCostOfStep;
}

void weigh(Cost cost) {
  if (current != nullptr) current->cost_ += cost;
}

void Budget::take(std::int64_t steps, Cost each) {
  if (steps > allowance_.steps - spent_)
    give_up("this is past the evaluator's limit of {} steps for one statement", allowance_.steps);
  if (cost_ + steps * each > allowance_.weighed_steps * kCostOfStep)
    give_up("this costs as much as the evaluator's limit of {} steps for one statement", allowance_.weighed_steps);
  spent_ += steps;
  cost_ += steps * each;
  if (stack_is_nearly_full()) give_up("this is nested past the evaluator's limit");
}

void spend_on_elements(std::int64_t count) {
  if (current == nullptr) return;
  const std::int64_t covered = std::min(count, current->allowance_.elements);
  current->take(count - covered, kCostOfElement);
  current->allowance_.elements -= covered;
  weigh(covered * kCostOfElement);
}

void spend(std::int64_t steps) {
  if (current != nullptr) current->take(steps, kCostOfStep);
}

}  // namespace kukri::eval
