// Products of tiles: how a block shares one out, and the three ways to compute it.
#pragma once

#include <variant>

#include "compiler/passes/tiles/hardware.hpp"
#include "compiler/passes/tiles/tiles.hpp"

namespace kukri::passes::tiles {

struct ProductPlan {
  /// With `by_rows`, a warp has whole rows if it can, so that they are reduced or multiplied again where they are.
  ProductPlan(const ProductShape& shape, Instructions best, std::int64_t threads, bool by_rows);

  /// In which tensor cores take the first operand from registers.
  Layout first_layout() const;

  ProductShape shape;
  Instructions instructions = Instructions::Plain;
  Layout total;
};

/// An operand in shared memory, as tensor cores read it: panels of up to 128 bytes a row, with their vectors swizzled.
struct Matrix {
  Placement placement;
  Bits outer, depth;           ///< Its rows or columns, and its depth, as the placement calls them.
  bool is_transposed = false;  ///< The depth is not what is contiguous.
};
/// The steps of such a placement. `along` are the bits of the contiguous axis.
Bits swizzled_steps(const Bits& along, const Bits& across, int item_size);
inline constexpr int kMatrixAlignment = 1024;

/// In shared memory already, or in registers.
using Operand = std::variant<Matrix, Held>;

/// A `wgmma` is only started.
void multiply(Team& team, Hardware& hardware, const ProductPlan& plan, Operand first, Operand second,
              ir::ValueIds& totals, bool starts_from_zero);

}  // namespace kukri::passes::tiles
