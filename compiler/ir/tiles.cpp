#include "compiler/ir/tiles.hpp"

namespace kukri::ir {

int constant_operand(const Function& function, const Instruction& each, std::size_t position) {
  return static_cast<int>(function[each.operands[position]].bits());
}

std::vector<TileAxis> tile_axes(const Function& function, const Instruction& access) {
  std::vector<TileAxis> axes;
  int left = TileType::of(access).bits;
  for (std::size_t at = 2; at < access.operands.size(); at += 4) {
    const int bits = constant_operand(function, access, at);
    left -= bits;
    axes.push_back({left, bits, access.operands[at + 1], access.operands[at + 2], access.operands[at + 3]});
  }
  return axes;
}

const Instruction& element_call(const Function& function, const Instruction& each) {
  return function[function[each.operands.front()].operands.front()];
}

bool is_for_elements(const Program& program, const Function& function, const Instruction& each) {
  if (each.op == Op::Result) return is_for_elements(program, function, function[each.operands.front()]);
  return each.op == Op::TileElement || (each.op == Op::Call && program.functions[each.callee()].is_elementwise);
}

bool gives_tile(const Instruction& each) { return each.is(kTile) && info_of(each.op).result == 'w'; }

ValueIds tile_operands(const Function& function, const Instruction& each) {
  switch (each.op) {
    case Op::TileView:
    case Op::TileScalar:
    case Op::ToThreads: return {each.operands[0]};
    case Op::TileStore:
    case Op::TileAdd: return {each.operands[1]};
    case Op::TileProduct: return {each.operands[0], each.operands[1], each.operands[2]};
    case Op::TileReduce:
    case Op::TileScan: return {function[element_call(function, each).operands[0]].operands[0]};
    case Op::TileMap: break;
    default: return {};
  }
  ValueIds tiles;
  for (const ValueId argument : element_call(function, each).operands) {
    if (function[argument].op == Op::TileElement) tiles.push_back(function[argument].operands[0]);
  }
  return tiles;
}

}  // namespace kukri::ir
