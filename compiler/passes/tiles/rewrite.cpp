#include "compiler/passes/tiles/rewrite.hpp"

#include <bit>

namespace kukri::passes::tiles {

using namespace ir;

TileTypes find_tiles(const Function& function) {
  TileTypes tiles;
  for (std::size_t known = SIZE_MAX; std::exchange(known, tiles.size()) != tiles.size();) {
    const auto flows = [&](ValueId from, ValueId to) {
      if (const auto found = tiles.find(from); found != tiles.end()) tiles.emplace(to, found->second);
    };
    for (const Block& block : function.blocks) {
      for (const ValueId id : block.body) {
        const Instruction& each = function[id];
        if (gives_tile(each)) tiles.emplace(id, TileType::of(each));
        for (std::size_t i = 0; i < each.operands.size(); ++i) {
          if (each.op == Op::Select) flows(each.operands[i], id);
          if (each.op == Op::Jump) flows(each.operands[i], function[block.targets.front()].parameters[i]);
        }
      }
    }
  }
  return tiles;
}

Source::Source(const Function& entry)
    : function(entry), graph(function), loops(function, graph), tiles(find_tiles(function)), order(graph.order()) {
  std::ranges::sort(order, {}, [this](BlockId block) { return loops.place(block); });
}

Rewrite::Rewrite(Program& program)
    : program_(program), source_(program.functions[program.entry]), b_(program.functions[program.entry]) {}

void Rewrite::run() {
  Function& function = b_.function();
  for (const BlockId id : source_.order) {
    const Block& block = source_.function[id];
    function[id] = {function[id].parameters};
    b_.move_to(id);
    b_.span = source_[block.body.front()].span;
    begin(id);
    for (const ValueId value : std::span(block.body).first(block.body.size() - 1)) {
      b_.span = source_[value].span;
      visit(value, source_[value]);
    }
    ValueIds operands = source_[block.body.back()].operands;
    leave(id, operands);
    function[block.body.back()].operands = std::move(operands);
    keep(block.body.back());
    function[b_.block()].targets = block.targets;
    function[b_.block()].cases = block.cases;
  }
  replacements_.apply_to(function);
}

ValueId thread_number(Builder& b) {
  ValueId number = b.special(Special::Thread, 2);
  for (const int axis : {1, 0}) {
    number = b.op(Op::Mul, {number, b.special(Special::BlockDim, axis)}, kProvedNoWrap);
    number = b.op(Op::Add, {number, b.special(Special::Thread, axis)}, kProvedNoWrap);
  }
  return number;
}

std::size_t add_tile_memory(Program& program) {
  // The patterns in which tensor cores read repeat after that many bytes.
  program.globals.push_back({.space = Global::Space::DynamicShared, .alignment = 1024});
  return program.globals.size() - 1;
}

void reserve_tile_memory(Program& program, std::size_t global, std::int64_t bytes) {
  program.tile_bytes = (bytes + 127) / 128 * 128;
  for (const std::size_t number : callees_first(program)) {
    Function& function = program.functions[number];
    function.is_elementwise = false;
    Builder b(function);
    const auto is_users = [&](ValueId id) {
      return function[id].op == Op::Global && function[id].global() != global &&
             program.globals[function[id].global()].space == Global::Space::DynamicShared;
    };
    for (std::size_t block = 0; block < function.blocks.size(); ++block) {
      b.move_to(static_cast<BlockId>(block));
      for (const ValueId id : std::exchange(function.blocks[block].body, {})) {
        Instruction each = function[id];
        b.span = each.span;
        for (ValueId& operand : each.operands) {
          if (is_users(operand)) operand = b.offset(operand, b.i64(program.tile_bytes));
        }
        if (each.asks(Special::DynamicSharedBytes))
          each = {Op::Sub, Repr::I32, 0, 0, {b.emit_like(each, {}), b.i32(program.tile_bytes)}, each.span};
        function[id] = std::move(each);
        function.blocks[block].body.push_back(id);
      }
    }
  }
}

ValueId apply(const Program& program, const Source& source, Builder& b, const Instruction& each,
              const ValueIds& elements) {
  const Instruction& call = element_call(source.function, each);
  ValueIds arguments = call.operands;
  std::ranges::copy(elements, arguments.begin());
  const Function& callee = program.functions[call.callee()];
  if (callee.blocks.size() > 1 || callee[callee.blocks.front().body.back()].op != Op::Return)
    return b.emit(Op::Result, callee.results.front(), {b.emit_like(call, std::move(arguments))});

  std::map<ValueId, ValueId> copies;
  for (std::size_t i = 0; i < arguments.size(); ++i) copies[callee.parameters()[i]] = arguments[i];
  const Span span = b.span;
  for (const ValueId id : callee.blocks.front().body) {
    arguments = callee[id].operands;
    for (ValueId& operand : arguments)
      operand = callee[operand].is(kLiteral) ? b.function().add(callee[operand]) : copies.at(operand);
    b.span = callee[id].span;
    if (callee[id].op != Op::Return) copies[id] = b.emit_like(callee[id], arguments);
  }
  b.span = span;
  return arguments.front();
}

std::vector<int> view_sources(const Function& function, const Instruction& view) {
  std::vector<int> sources;
  for (std::size_t i = 1; i < view.operands.size(); ++i) sources.push_back(constant_operand(function, view, i));
  return sources;
}

ValueId combine_steps(Builder& b, ValueId bits, const std::vector<int>& steps) {
  std::map<int, unsigned> masks;  // The bits that move by each distance.
  for (int i = 0; i < std::ssize(steps); ++i) {
    for (auto rest = static_cast<unsigned>(steps[i]); rest != 0; rest &= rest - 1)
      masks[std::countr_zero(rest) - i] |= 1U << i;
  }
  ValueId sum = b.i32(0);
  unsigned reached = 0;
  for (const auto& [distance, mask] : masks) {
    ValueId part = b.op(Op::And, {bits, b.i32(mask)});
    if (distance != 0) part = b.op(distance > 0 ? Op::Shl : Op::LShr, {part, b.i32(std::abs(distance))});
    const unsigned moved = distance > 0 ? mask << distance : mask >> -distance;
    sum = (reached & moved) == 0 ? b.op(Op::Add, {sum, part}, kProvedNoWrap) : b.op(Op::Xor, {sum, part});
    reached |= moved;
  }
  return sum;
}

ValueIds emit_rolled(Builder& b, int count, ValueIds carried, const std::function<void(ValueId, ValueIds&)>& body) {
  const BlockId header = b.new_block();
  carried.push_back(b.i32(0));
  b.jump(header, carried);
  for (ValueId& each : carried) each = b.parameter(header, b.type_of(each));
  const ValueId number = carried.back();
  carried.pop_back();
  b.move_to(header);
  const auto [inside, after] = b.branch(b.op(Op::SLt, {number, b.i32(count)}));
  b.move_to(inside);
  ValueIds next = carried;
  body(number, next);
  next.push_back(b.op(Op::Add, {number, b.i32(1)}, kProvedNoWrap));
  b.jump(header, next);
  b.function()[b.function()[b.block()].body.back()].set_seldom_called();
  b.move_to(after);
  return carried;
}

ProductShape::ProductShape(const Source& source, const Instruction& product)
    : rows(source.tiles.at(product.operands[0]).bits - constant_operand(source.function, product, 3)),
      columns(TileType::of(product).bits - rows),
      depth(constant_operand(source.function, product, 3)),
      operand(source.tiles.at(product.operands[0]).element),
      total(TileType::of(product).element),
      first_is_signed(constant_operand(source.function, product, 4) != 0),
      second_is_signed(constant_operand(source.function, product, 5) != 0) {}

ValueId widen(Builder& b, ValueId element, Repr total, bool is_signed) {
  if (b.type_of(element) == total) return element;
  return is_float(total) ? b.emit(Op::FloatCast, total, {element}) : b.resize(element, total, is_signed);
}

ValueId multiply_add(Builder& b, ValueId first, ValueId second, ValueId total) {
  if (is_float(b.type_of(total))) return b.op(Op::Fma, {first, second, total});
  return b.op(Op::Add, {b.op(Op::Mul, {first, second}), total});
}

}  // namespace kukri::passes::tiles
