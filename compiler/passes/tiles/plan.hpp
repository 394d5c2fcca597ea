// What is decided before a GPU's tiles are expanded: their layouts, and which go straight to shared memory.
#pragma once

#include <set>

#include "compiler/analysis/counting.hpp"
#include "compiler/passes/tiles/products.hpp"

namespace kukri::passes::tiles {

/// A load that only tensor cores use.
struct Staged {
  Bits steps;
  int bytes = 0;
  Lifetime life;
  int offset = 0;  ///< Of its buffer, or of its ring's first.
};

/// A loop whose loads are started some passes early, into rings of buffers.
struct Pipeline {
  /// How many passes early.
  int lead() const { return stages - (overlaps ? 2 : 1); }

  analysis::CountedLoop counted;
  ir::ValueId test{};                       ///< Whether there is another pass.
  std::vector<analysis::Carried> counters;  ///< All that the loads depend on.
  ir::ValueIds loads;
  ir::ValueIds conditions;  ///< Of the checks that a pass makes before its last such load.
  int stages = 2;
  std::optional<ir::ValueId> sum;  ///< A parameter that only the loop's one product adds to, where nothing can raise.
  bool overlaps = false;           ///< That product runs on into the next pass.
  /// The first and last products, if odd groups of warps are to lag half a pass, so that some multiply while the rest
  /// do what lies between. They meet the even groups just after the first, and those meet them just before the last.
  std::optional<std::pair<ir::ValueId, ir::ValueId>> staggered;
};

struct Plan {
  Plan(const ir::Program& program, const Source& source, const Machine& machine, Arena& arena);

  /// Null unless an operand of a product is staged. Its placement has no start yet.
  std::optional<std::pair<ir::ValueId, Matrix>> matrix_of(const ir::Instruction& product, std::size_t operand) const;
  bool is_inside(const Pipeline& pipeline, ir::ValueId value) const;
  std::string explain() const;

  const Source& source;
  std::vector<ir::BlockId> homes;
  std::map<ir::ValueId, std::size_t> positions;  ///< Of each instruction, in Source::order.
  std::map<ir::ValueId, ir::ValueIds> users;     ///< Of each tile. A jump's tiles are used by its target's parameters.
  std::map<ir::ValueId, ProductPlan> products;
  std::map<ir::ValueId, Staged> staged;
  std::vector<Pipeline> pipelines;
  std::map<ir::ValueId, Layout> layouts;
  /// Views, and what depends on no memory. They are worked out where they are used, in the layout that is wanted there.
  std::set<ir::ValueId> deferred;
};

// Its steps, in order.
void find_staged(Plan& plan);
void find_pipelines(Plan& plan, const ir::Program& program, std::int64_t room);
void assign_layouts(Plan& plan, const ir::Program& program);

}  // namespace kukri::passes::tiles
