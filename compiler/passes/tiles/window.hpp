// Loads and stores of a tile: the part of an array that it covers, with its edges.
#pragma once

#include "compiler/passes/pointer_facts.hpp"
#include "compiler/passes/tiles/hardware.hpp"

namespace kukri::passes::tiles {

/// Each access has a path for whole, aligned vectors, and a loop over elements for when those cannot be had.
class Window {
 public:
  /// `operand` gives what stands for one of the access's operands.
  Window(Team& team, const Source& source, const ir::Instruction& access, std::span<const PointerFacts> pointers,
         const std::function<ir::ValueId(ir::ValueId)>& operand);

  Held load(const Layout& wanted);
  void store(const Held& tile);
  /// Starts to copy it to shared memory.
  void stage(Hardware& hardware, const Placement& placement);

 private:
  struct Axis {
    int first_bit, bits;
    ir::ValueId low, high;  ///< Positions in the tile, as i32: the array has those from the first up to the second.
    ir::ValueId stride;
  };
  struct Point {
    ir::ValueId address, is_inside;
    ir::ValueId along;  ///< The inner axis.
  };

  /// An element's index is in two parts, so that threads work out theirs once.
  Point point(ir::ValueId own_index, int index, bool is_contiguous);
  ir::ValueId own_index(const Layout& layout);
  /// Whether vectors of so many bits are aligned, and none lies across an edge but perhaps the last.
  ir::ValueId allows_vectors(int bits, bool may_cross_end);
  void each_element(const Layout& layout, const std::function<void(ir::ValueId number, ir::ValueId index)>& body);
  void load_one(ir::ValueId index, ir::ValueId into);
  ir::ValueIds load_vectors(const Layout& layout, int bits);
  void store_vectors(const Held& tile, int bits);

  Team& team_;
  ir::Builder& b_;
  const ir::Instruction& access_;
  const ArrayOrder order_;
  Repr type_;
  int alignment_;
  std::vector<Axis> axes_;
  ir::ValueId origin_{};     ///< The address of the tile's first element, which the array need not have.
  ir::ValueId scattered_{};  ///< Its low bits are set if those of the origin or of an outer stride are.
  ir::ValueId padding_{};
};

}  // namespace kukri::passes::tiles
