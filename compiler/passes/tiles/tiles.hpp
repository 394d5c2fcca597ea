// The passes for what a whole block does at once.
#pragma once

#include "compiler/ir/tiles.hpp"
#include "compiler/passes/pointer_facts.hpp"

namespace kukri::passes::tiles {

/// Refuses a block-wide operation that some threads may miss, or come to with operands of their own. Then it orders
/// the tiles' accesses among the threads' own, and ends a block of which a thread has raised.
void check_block_wide(ir::Program& program, bool is_kernel);

enum class Instructions : std::uint8_t { Plain, Mma, Wgmma };

struct Machine {
  /// For "sm_90a" and the like. KUKRI_TILES can hold it back.
  static Machine of_gpu(std::string_view architecture);
  /// The GPU that KUKRI_TILES has the CPU imitate, if any.
  static std::optional<Machine> imitated();

  Instructions instructions = Instructions::Plain;
  std::int64_t shared_bytes = 0;  ///< The most that a block can have.
  bool is_imitated = false;
};

/// Both of these need flat addresses. They leave no tile in the entry, and set Program::tile_bytes.
/// For a GPU. It returns what it has done, for the user.
std::string expand_in_registers(ir::Program& program, const Machine& machine, std::span<const PointerFacts> pointers);
/// For the CPU: a tile is an array, and the block's first thread loops over it.
void expand_in_memory(ir::Program& program);

}  // namespace kukri::passes::tiles
