// Tiles on the CPU, where one core runs a whole block anyway.
#include "compiler/passes/tiles/rewrite.hpp"
#include "compiler/passes/tiles/tiles.hpp"

namespace kukri::passes::tiles {

using namespace ir;

namespace {

struct Buffer {
  std::int64_t offset = 0;
  TileType type;
};

using Body = std::function<void(ValueId)>;

class InMemory final : public Rewrite {
 public:
  explicit InMemory(Program& program) : Rewrite(program), memory_(add_tile_memory(program)) {
    for (const auto& [id, type] : source_.tiles) {
      buffers_[id] = allocate(type);
      if (source_[id].op == Op::Parameter) incoming_[id] = allocate(type);
    }
  }

  void finish() { reserve_tile_memory(program_, memory_, bytes_); }

 private:
  void begin(BlockId block) override {
    if (block == BlockId{}) thread_ = b_.resize(thread_number(b_), Repr::I64, false);
    std::erase_if(b_.function()[block].parameters, [this](ValueId id) { return source_.tiles.contains(id); });
    // A jump cannot fill a parameter's own buffer, which may be what it gives another.
    for (const ValueId id : source_.function[block].parameters) {
      if (source_.tiles.contains(id)) alone([&] { copy(buffers_[id], incoming_[id]); });
    }
  }

  void leave(BlockId block, ValueIds& operands) override {
    const std::vector<BlockId>& targets = source_.function[block].targets;
    for (std::size_t i = 0; targets.size() == 1 && i < operands.size(); ++i) {
      const ValueId heir = source_.function[targets.front()].parameters[i];
      if (source_.tiles.contains(heir)) alone([&] { copy(incoming_[heir], buffers_[operands[i]]); });
    }
    std::erase_if(operands, [this](ValueId id) { return source_.tiles.contains(id); });
  }

  void visit(ValueId id, const Instruction& each) override {
    if (is_for_elements(program_, source_.function, each)) return;
    if (!each.is(kTile)) return keep(id);
    if (each.op != Op::FromThreads && each.op != Op::ToThreads && each.op != Op::TileScalar)
      return alone([&] { expand(id, each); });
    b_.wait(Wait::Barrier);
    if (each.op == Op::FromThreads) {
      set(buffers_[id], thread_, each.operands[0]);
    } else {
      replacements_.add(id, get(buffers_[each.operands[0]], each.op == Op::ToThreads ? thread_ : b_.i64(0)));
    }
    b_.wait(Wait::Barrier);
  }

  void expand(ValueId id, const Instruction& each) {
    const Buffer result = gives_tile(each) ? buffers_[id] : buffers_[each.operands[1]];
    switch (each.op) {
      case Op::TileFull: return fill(result, [&](ValueId) { return each.operands[0]; });
      case Op::TileIota: return fill(result, [&](ValueId at) { return b_.resize(at, Repr::I32, false); });
      case Op::TileView: return view(result, each);
      case Op::TileMap: return map(result, each);
      case Op::TileReduce: return reduce(result, each);
      case Op::TileScan: return scan(result, each);
      case Op::TileProduct: return multiply(result, each);
      default: return access(result, each);
    }
  }

  void view(const Buffer& result, const Instruction& each) {
    std::vector<int> steps = view_sources(source_.function, each);
    for (int& step : steps) step = step < 0 ? 0 : 1 << step;
    fill(result, [&](ValueId at) {
      const ValueId from = combine_steps(b_, b_.resize(at, Repr::I32, false), steps);
      return get(buffers_[each.operands[0]], b_.resize(from, Repr::I64, false));
    });
  }

  void map(const Buffer& result, const Instruction& each) {
    fill(result, [&](ValueId at) {
      ValueIds elements = tile_operands(source_.function, each);
      for (ValueId& element : elements) element = get(buffers_[element], at);
      return apply(program_, source_, b_, each, elements);
    });
  }

  /// Each step folds one bit away, in place.
  void reduce(const Buffer& result, const Instruction& each) {
    Buffer from = buffers_[tile_operands(source_.function, each).front()];
    const int first = constant_operand(source_.function, each, 1);
    Buffer work = allocate({from.type.element, std::max(from.type.bits - 1, 0)});
    for (int left = constant_operand(source_.function, each, 2); left > 0; --left) {
      const int bit = static_cast<FoldOrder>(each.imm) == FoldOrder::Neighbours ? first : first + left - 1;
      work.type.bits = from.type.bits - 1;
      loop(work.type.size() >> bit, [&](ValueId high) {
        loop(1 << bit, [&](ValueId low) {
          const ValueId at = place(high, 2 << bit, low);
          const ValueIds pair = {get(from, at), get(from, place(b_.i64(1), 1 << bit, at))};
          set(work, place(high, 1 << bit, low), apply(program_, source_, b_, each, pair));
        });
      });
      from = work;
    }
    copy(result, from);
  }

  /// In runs that double, the last of the first half is combined with each of the second.
  void scan(const Buffer& result, const Instruction& each) {
    copy(result, buffers_[tile_operands(source_.function, each).front()]);
    const int first = constant_operand(source_.function, each, 1);
    for (int bit = first; bit < first + constant_operand(source_.function, each, 2); ++bit) {
      loop(result.type.size() >> (bit + 1), [&](ValueId high) {
        loop(1 << bit, [&](ValueId low) {
          const ValueId last = b_.op(Op::Or, {low, b_.i64((1 << bit) - (1 << first))});
          const ValueId at = place(high, 2 << bit, place(b_.i64(1), 1 << bit, low));
          const ValueIds pair = {get(result, place(high, 2 << bit, last)), get(result, at)};
          set(result, at, apply(program_, source_, b_, each, pair));
        });
      });
    }
  }

  void multiply(const Buffer& result, const Instruction& each) {
    const ProductShape shape(source_, each);
    const auto widened = [&](const Buffer& operand, bool is_signed) {
      if (shape.operand == shape.total) return operand;
      const Buffer wide = allocate({shape.total, operand.type.bits});
      fill(wide, [&](ValueId at) { return widen(b_, get(operand, at), shape.total, is_signed); });
      return wide;
    };
    const Buffer first = widened(buffers_[each.operands[0]], shape.first_is_signed);
    const Buffer second = widened(buffers_[each.operands[1]], shape.second_is_signed);
    copy(result, buffers_[each.operands[2]]);
    loop(1 << shape.rows, [&](ValueId row) {
      loop(1 << shape.depth, [&](ValueId step) {
        const ValueId factor = get(first, place(row, 1 << shape.depth, step));
        loop(1 << shape.columns, [&](ValueId column) {
          const ValueId at = place(row, 1 << shape.columns, column);
          const ValueId other = get(second, place(step, 1 << shape.columns, column));
          set(result, at, multiply_add(b_, factor, other, get(result, at)));
        });
      });
    });
  }

  void access(const Buffer& tile, const Instruction& each) {
    const int alignment = static_cast<int>(each.bytes());
    if (each.op == Op::TileLoad) fill(tile, [&](ValueId) { return each.operands[1]; });
    walk(tile_axes(source_.function, each), each.operands[0], b_.i64(0), [&](ValueId address, ValueId at) {
      if (each.op == Op::TileLoad) return set(tile, at, b_.load(tile.type.element, address, alignment));
      if (each.op == Op::TileStore) return b_.store(address, get(tile, at), alignment);
      b_.op(Op::Atomic, {address, get(tile, at)}, static_cast<int>(Atomic::Add));
    });
  }

  /// Visits the elements that lie inside the array.
  void walk(std::span<const TileAxis> axes, ValueId address, ValueId at,
            const std::function<void(ValueId, ValueId)>& body) {
    if (axes.empty()) return body(address, at);
    const TileAxis& axis = axes.front();
    const ValueId end = b_.op(Op::SMin, {axis.extent, b_.op(Op::Add, {axis.start, b_.i64(1 << axis.bits)})});
    emit_for(b_, b_.op(Op::SMax, {axis.start, b_.i64(0)}), end, b_.i64(1), [&](ValueId position) {
      walk(axes.subspan(1), b_.offset(address, b_.op(Op::Mul, {position, axis.stride})),
           place(b_.op(Op::Sub, {position, axis.start}), 1 << axis.first_bit, at), body);
    });
  }

  Buffer allocate(TileType type) {
    return {std::exchange(bytes_, bytes_ + (type.size() * type.item_size() + 63) / 64 * 64), type};
  }
  ValueId place(ValueId high, int step, ValueId low) {
    return b_.op(Op::Add, {b_.op(Op::Mul, {high, b_.i64(step)}, kProvedNoWrap), low}, kProvedNoWrap);
  }
  ValueId address(const Buffer& buffer, ValueId at) {
    return b_.offset(b_.offset(b_.global(memory_), b_.i64(buffer.offset)), at, buffer.type.item_size());
  }
  ValueId get(const Buffer& from, ValueId at) {
    return b_.load(from.type.element, address(from, at), from.type.item_size());
  }
  void set(const Buffer& to, ValueId at, ValueId value) { b_.store(address(to, at), value, to.type.item_size()); }
  void loop(std::int64_t count, const Body& body) {
    count == 1 ? body(b_.i64(0)) : emit_for(b_, b_.i64(0), b_.i64(count), b_.i64(1), body);
  }
  void fill(const Buffer& to, const std::function<ValueId(ValueId)>& element) {
    loop(to.type.size(), [&](ValueId at) { set(to, at, element(at)); });
  }
  void copy(const Buffer& to, const Buffer& from) {
    b_.emit(Op::Copy, Repr::Void, {address(to, b_.i64(0)), address(from, b_.i64(0))},
            to.type.size() * to.type.item_size(), to.type.item_size());
  }
  void alone(const std::function<void()>& body) { emit_if(b_, b_.op(Op::Eq, {thread_, b_.i64(0)}), body); }

  std::size_t memory_;
  std::int64_t bytes_ = 0;
  std::map<ValueId, Buffer> buffers_, incoming_;
  ValueId thread_{};
};

}  // namespace

void expand_in_memory(Program& program) {
  InMemory pass(program);
  pass.run();
  pass.finish();
}

}  // namespace kukri::passes::tiles
