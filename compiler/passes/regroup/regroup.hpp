// Deals a kernel's work out to blocks and threads anew, where its threads are independent. docs/regrouping.md has the
// whole story.
#pragma once

#include "compiler/passes/regroup/prospect.hpp"

namespace kukri::passes::regroup {

/// The program's entry takes the words of its tailoring after the kernel's own, and may call `point`.
struct Regrouped {
  rt::Tailoring tailoring;
  analysis::Assumptions entry_assumptions, point_assumptions;
  std::size_t point = 0;       ///< The function that runs one point.
  bool shares_writes = false;  ///< Threads hand written elements to each other.
  int resident_blocks = 0;     ///< If not 0, ptxas is to leave registers for this many on a multiprocessor.
};

struct Outcome {
  std::optional<Regrouped> regrouped;
  bool is_too_small = false;  ///< To gain from it, though a larger launch might.
  int candidates = 1;
  std::string explanation;
};

/// What keeps a kernel from being seen as a space at all.
std::optional<Obstacle> find_obstacle(const ir::Program& program, const ir::Function& kernel);
inline constexpr std::size_t kMostSpaces = 6;
/// Makes the next space, by spreading a loop or else splitting an axis, and returns whether there is one. `loop` is
/// what kept a loop from being spread.
bool refine(const ir::Program& program, Space& space, std::optional<Obstacle>& loop);

/// The assumptions must hold for any grouping: see assume_any_grouping(). No written array may overlap another.
Outcome regroup_threads(ir::Program& program, const analysis::Assumptions& assumptions,
                        const analysis::Premises& premises, const rt::WordLayout& layout, bool is_for_gpu);
Outcome left_alone(const Obstacle& obstacle);

/// Replaces the program's entry. It does nothing if there would be too many blocks.
std::optional<Regrouped> carry_out(ir::Program& program, Prospect& prospect, const Plan& plan);

std::string explain(const Prospect& prospect, const Plan& plan);
/// As "  line 7: ...", on a line of its own.
std::string explain(const Obstacle& obstacle);

}  // namespace kukri::passes::regroup
