// Atomic updates whose results are unused are gathered in registers or in shared memory, and applied once for a block.
#pragma once

#include "compiler/ir/builder.hpp"
#include "compiler/passes/regroup/plan.hpp"
#include "compiler/passes/regroup/survey.hpp"

namespace kukri::passes::regroup {

/// An argument that the body only updates, in one way.
struct Tally {
  ir::ValueId array{};
  ir::ValueIds updates;
  ir::Atomic kind{};  ///< Never Sub.
  Repr type{};
  /// If no update's address depends on more than the point: the axes that they depend on.
  std::optional<unsigned> kept_axes;
  /// If a copy fits shared memory: how many cells it has, and how many there is room for.
  std::optional<Term> cells;
  std::int64_t capacity = 0;
  int copies = 1;
  bool only_counts = false;  ///< Every update adds 1, so a copy can count in the first 32 bits of each cell.

  Gathering place_under(const Plan& plan) const;
};

/// Those that are updated often enough to gain. `updates` estimates how often an instruction runs in the whole launch.
std::vector<Tally> find_tallies(const Survey& survey, const std::function<double(ir::ValueId)>& updates);

/// The axes along which a block may go on to further tiles, and about how many blocks there then are.
unsigned swept_axes(std::span<const Tally> tallies, const Plan& plan);
std::int64_t sweeping_blocks(std::span<const Tally> tallies, const Plan& plan, int processors);

/// Emits the code around a block's tiles.
class Gatherer {
 public:
  /// Sets up the registers and the copies. `arguments` are the body's, and those of copied arrays are changed.
  Gatherer(ir::Program& program, ir::Builder& b, const Survey& survey, std::span<const Tally> tallies, const Plan& plan,
           ir::ValueIds& arguments);

  /// For each update that goes to a register, the variable's address.
  const std::map<ir::ValueId, ir::ValueId>& variables() const { return variables_; }
  /// Applies what has been gathered. `point` has the kernel's arguments, and the thread's place on the kept axes.
  void finish(const ir::ValueIds& point, const std::function<ir::ValueId(Term)>& value_of);

 private:
  ir::ValueId across_threads(const Tally& tally, ir::ValueId value);
  void apply(const Tally& tally, ir::ValueId address, ir::ValueId value);

  ir::Program& program_;
  ir::Builder& b_;
  const Survey& survey_;
  std::span<const Tally> tallies_;
  const Plan& plan_;
  ir::ValueId thread_{};
  std::map<ir::ValueId, ir::ValueId> variables_;
  std::map<ir::ValueId, ir::ValueId> copies_;
};

/// Does to a thread's own variable what an Atomic would do to memory.
void accumulate(ir::Builder& b, const ir::Instruction& update, ir::ValueId variable, ir::ValueId value);

/// The address of a new array in shared memory.
ir::ValueId add_shared(ir::Program& program, ir::Builder& b, std::int64_t bytes);

}  // namespace kukri::passes::regroup
