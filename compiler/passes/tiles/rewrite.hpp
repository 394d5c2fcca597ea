// What the passes over tiles share: a walk that emits the entry again, and the memory that they take.
#pragma once

#include <map>

#include "compiler/analysis/loops.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/ir/tiles.hpp"

namespace kukri::passes::tiles {

using TileTypes = std::map<ir::ValueId, ir::TileType>;

/// The values that name tiles, with the parameters and choices that they pass through.
TileTypes find_tiles(const ir::Function& function);

/// The entry as it was.
struct Source {
  explicit Source(const ir::Function& entry);
  const ir::Instruction& operator[](ir::ValueId id) const { return function[id]; }

  const ir::Function function;
  const ir::FlowGraph graph;
  const analysis::Loops loops;
  const TileTypes tiles;
  std::vector<ir::BlockId> order;  ///< All of a loop comes before any way out of it.
};

/// Values keep their numbers, and blocks their starts.
class Rewrite {
 public:
  explicit Rewrite(ir::Program& program);
  virtual ~Rewrite() = default;
  Rewrite(const Rewrite&) = delete;
  Rewrite& operator=(const Rewrite&) = delete;

  void run();

 protected:
  virtual void begin(ir::BlockId block) = 0;
  virtual void visit(ir::ValueId id, const ir::Instruction& each) = 0;
  /// It may change the operands of the block's last instruction.
  virtual void leave(ir::BlockId block, ir::ValueIds& operands) = 0;

  void keep(ir::ValueId id) { b_.function()[b_.block()].body.push_back(id); }

  ir::Program& program_;
  const Source source_;
  ir::Builder b_;
  ir::Replacements replacements_;
};

ir::ValueId thread_number(ir::Builder& b);
/// A new name for the start of dynamic shared memory.
std::size_t add_tile_memory(ir::Program& program);
/// Gives the tiles that many bytes there, and moves the user's arrays past them.
void reserve_tile_memory(ir::Program& program, std::size_t global, std::int64_t bytes);

/// Makes the call of a map, a reduction or a scan, with these in place of its tiles' elements.
ir::ValueId apply(const ir::Program& program, const Source& source, ir::Builder& b, const ir::Instruction& each,
                  const ir::ValueIds& elements);
/// For each bit of a view's index, that of its operand's, or -1.
std::vector<int> view_sources(const ir::Function& function, const ir::Instruction& view);
/// The exclusive or of `steps[i]` over the bits `i` that are set in an i32.
ir::ValueId combine_steps(ir::Builder& b, ir::ValueId bits, const std::vector<int>& steps);

/// Emits a loop that is not to be unrolled. The body is given its pass's i32 number, and changes what is carried.
ir::ValueIds emit_rolled(ir::Builder& b, int count, ir::ValueIds carried,
                         const std::function<void(ir::ValueId, ir::ValueIds&)>& body);

/// How many bits a product's rows, columns and depth have.
struct ProductShape {
  ProductShape(const Source& source, const ir::Instruction& product);

  int rows, columns, depth;
  Repr operand, total;
  bool first_is_signed, second_is_signed;
};
/// An operand's element in the type of the total.
ir::ValueId widen(ir::Builder& b, ir::ValueId element, Repr total, bool is_signed);
ir::ValueId multiply_add(ir::Builder& b, ir::ValueId first, ir::ValueId second, ir::ValueId total);

}  // namespace kukri::passes::tiles
