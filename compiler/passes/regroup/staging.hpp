// A block reads and writes together what its threads need in some passes of a loop, and keeps it in shared memory.
#pragma once

#include "compiler/ir/builder.hpp"
#include "compiler/passes/regroup/branches.hpp"
#include "compiler/passes/regroup/plan.hpp"
#include "compiler/passes/regroup/traffic.hpp"

namespace kukri::passes::regroup {

/// An address that moves with the loop, and with one of the tile's axes.
struct StagedArray {
  const Stream* stream = nullptr;
  ir::ValueId pointer{};
  std::size_t axis = 0;
  bool is_along_passes = false;  ///< Neighbouring elements belong to neighbouring passes, not points.
  bool is_read = true, is_written = false;

  /// In elements, from one pass to the next in shared memory.
  int pitch(const Plan& plan) const;
};

struct StagedLoop {
  const analysis::CountedLoop* counted = nullptr;
  Term passes{};
  std::vector<StagedArray> arrays;
  bool shares_writes = false;  ///< One thread moves what another has written, or will read.
};

/// For a tile that spans these axes. Every thread must come to such a loop, so the tiles at the far edges are moved
/// back to lie within the space, and their threads write nothing for the points that another tile has.
std::vector<StagedLoop> find_staged_loops(const Survey& survey, const Traffic& traffic, unsigned tiled_axes);

/// Emits a block's reads and writes for one loop.
class Stage {
 public:
  /// `outer` gives what stands for a value from outside the loop that no tiled axis moves. `corner` is the tile's.
  Stage(ir::Program& program, ir::Builder& b, const Survey& survey, const Plan& plan, const StagedLoop& loop,
        std::span<const ir::ValueId> corner, std::function<ir::ValueId(ir::ValueId)> outer);

  /// Loads this thread's part of the passes from `first` on.
  ir::ValueIds fetch(ir::ValueId first);
  /// Stores that, between two barriers.
  void publish(const ir::ValueIds& fetched);
  /// Stores this thread's part of what the passes from `first` on have written. `own_from` is as for a Placement.
  void write_out(ir::ValueId first, const std::function<std::optional<ir::ValueId>(std::size_t)>& own_from);
  /// Null unless the address is staged.
  const StagedArray* array_at(ir::ValueId pointer) const;
  /// `place` counts from the tile's corner, and `pass` from the chunk's first.
  ir::ValueId cell(const StagedArray& array, ir::ValueId pass, ir::ValueId place);

 private:
  /// One of the elements that this thread moves.
  struct Part {
    const StagedArray* array;
    ir::ValueId pass, place;
  };

  ir::ValueId address_of(const Part& part, ir::ValueId first);

  ir::Builder& b_;
  const Survey& survey_;
  const Plan& plan_;
  const StagedLoop& loop_;
  std::span<const ir::ValueId> corner_;
  std::function<ir::ValueId(ir::ValueId)> outer_;
  std::map<const StagedArray*, ir::ValueId> arrays_;
  std::vector<Part> parts_;
};

}  // namespace kukri::passes::regroup
