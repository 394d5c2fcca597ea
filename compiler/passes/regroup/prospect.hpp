// A space whose points are independent, with all that is needed to choose a plan for it and to carry that out.
#pragma once

#include "compiler/passes/regroup/gathering.hpp"
#include "compiler/passes/regroup/staging.hpp"

namespace kukri::passes::regroup {

class Prospect {
 public:
  /// With `gathers_anyway`, atomic updates are gathered however few they are.
  Prospect(const ir::Program& program, Space independent, bool gathers_anyway);

  double points() const;
  const Branches& branches(const Plan& plan) const;
  /// Those of the plan that are long enough for its chunks.
  std::vector<StagedLoop> staged_loops(const Plan& plan) const;
  /// Whether the plan can be carried out, within a block's memory and a thread's registers.
  bool allows(const Plan& plan) const;
  double registers_for(const Plan& plan) const;
  /// Of a patch's code.
  double length_for(const Plan& plan) const;

  Space space;
  const Survey survey;
  const Traffic traffic;
  const std::vector<Tally> tallies;

 private:
  mutable std::map<std::pair<unsigned, bool>, Branches> branches_;
  mutable std::map<unsigned, std::vector<StagedLoop>> staged_;
};

/// How many different values a thread has of something that varies along these axes.
int copies_in_patch(const Plan& plan, unsigned axes);

/// A GPU's clock cycles for the whole launch.
double estimate_cycles(const Prospect& prospect, const Plan& plan);

/// The plans that are worth trying, the most promising first. Leaving the launch as it is may be among them.
std::vector<Plan> choose_plans(std::span<const std::unique_ptr<Prospect>> prospects, const rt::RegroupPolicy& policy);

/// The plan for the CPU.
Plan choose_loops(std::span<const std::unique_ptr<Prospect>> prospects);

}  // namespace kukri::passes::regroup
