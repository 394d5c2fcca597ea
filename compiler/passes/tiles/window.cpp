#include "compiler/passes/tiles/window.hpp"

namespace kukri::passes::tiles {

using namespace ir;

namespace {

ValueIds choose(Builder& b, ValueId condition, const std::function<ValueIds()>& first,
                const std::function<ValueIds()>& second) {
  if (const std::optional<bool> known = b.known_truth(condition)) return *known ? first() : second();
  const auto [yes, no] = b.branch(condition);
  const BlockId after = b.new_block();
  ValueIds values;
  for (const BlockId side : {yes, no}) {
    b.move_to(side);
    values = side == yes ? first() : second();
    b.jump(after, values);
  }
  b.move_to(after);
  for (ValueId& value : values) value = b.parameter(after, b.type_of(value));
  return values;
}

/// An i64 whose low bits are those of the address. What is known of an argument's does not reach LLVM otherwise.
ValueId low_bits_of(Builder& b, const Function& function, ValueId address, std::span<const PointerFacts> pointers,
                    const std::function<ValueId(ValueId)>& operand) {
  const Instruction& each = function[address];
  if (each.op == Op::Offset) {
    return b.op(Op::Add, {low_bits_of(b, function, each.operands[0], pointers, operand),
                          b.op(Op::Mul, {operand(each.operands[1]), b.i64(each.bytes())})});
  }
  const std::size_t position = std::ranges::find(function.parameters(), address) - function.parameters().begin();
  if (position < pointers.size() && pointers[position].aligned) return b.i64(0);
  return b.emit(Op::Bitcast, Repr::I64, {operand(address)});
}

}  // namespace

Window::Window(Team& team, const Source& source, const Instruction& access, std::span<const PointerFacts> pointers,
               const std::function<ValueId(ValueId)>& operand)
    : team_(team),
      b_(team.b),
      access_(access),
      order_(source.function, access),
      type_(TileType::of(access).element),
      alignment_(static_cast<int>(access.bytes())) {
  const auto clamp = [&](ValueId value, ValueId low, ValueId high) {
    return b_.op(Op::SMin, {b_.op(Op::SMax, {value, low}), high});
  };
  ValueId bytes = b_.i64(0);
  scattered_ = b_.i64(0);
  for (const TileAxis& axis : order_.axes) {
    const ValueId size = b_.i64(1 << axis.bits);
    const ValueId extent = operand(axis.extent);
    const ValueId stride = operand(axis.stride);
    const ValueId start = clamp(operand(axis.start), b_.i64(-(1 << axis.bits)), extent);
    const auto within = [&](ValueId edge) {
      return b_.resize(clamp(b_.op(Op::Sub, {edge, start}, kProvedNoWrap), b_.i64(0), size), Repr::I32, true);
    };
    axes_.push_back({axis.first_bit, axis.bits, within(b_.i64(0)), within(extent), stride});
    bytes = b_.op(Op::Add, {bytes, b_.op(Op::Mul, {start, stride})});
    if (axis.bits > 0 && axes_.size() - 1 != order_.inner) scattered_ = b_.op(Op::Or, {scattered_, stride});
  }
  origin_ = b_.offset(operand(access.operands[0]), bytes);
  const ValueId base = low_bits_of(b_, source.function, access.operands[0], pointers, operand);
  scattered_ = b_.op(Op::Or, {scattered_, b_.op(Op::Add, {base, bytes})});
  if (access.op == Op::TileLoad) padding_ = operand(access.operands[1]);
}

Window::Point Window::point(ValueId own_index, int index, bool is_contiguous) {
  Point result{origin_, b_.boolean(true), {}};
  ValueId further = b_.i64(0);
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const Axis& axis = axes_[i];
    const int mask = (1 << axis.bits) - 1;
    const ValueId stride = is_contiguous && i == order_.inner ? b_.i64(order_.item_size) : axis.stride;
    const ValueId own = b_.op(Op::And, {b_.op(Op::LShr, {own_index, b_.i32(axis.first_bit)}), b_.i32(mask)});
    const int more = (index >> axis.first_bit) & mask;
    const ValueId position = b_.op(Op::Add, {own, b_.i32(more)}, kProvedNoWrap);
    const ValueId is_inside =
        b_.op(Op::And, {b_.op(Op::SLe, {axis.low, position}), b_.op(Op::SLt, {position, axis.high})});
    result.is_inside = b_.op(Op::And, {result.is_inside, is_inside});
    result.address = b_.offset(result.address, b_.op(Op::Mul, {b_.resize(own, Repr::I64, false), stride}));
    further = b_.op(Op::Add, {further, b_.op(Op::Mul, {b_.i64(more), stride})});
    if (i == order_.inner) result.along = position;
  }
  result.address = b_.offset(result.address, further);
  return result;
}

ValueId Window::own_index(const Layout& layout) { return team_.thread_part(index_steps(layout.threads)); }

ValueId Window::allows_vectors(int bits, bool may_cross_end) {
  const Axis& inner = axes_[order_.inner];
  const auto divides = [&](int power, ValueId value) {
    const Repr type = b_.type_of(value);
    return b_.op(Op::Eq, {b_.op(Op::And, {value, b_.constant(type, power - 1)}), b_.constant(type, 0)});
  };
  const ValueId edges = may_cross_end ? inner.low : b_.op(Op::Or, {inner.low, inner.high});
  return b_.op(Op::And, {b_.op(Op::Eq, {inner.stride, b_.i64(order_.item_size)}),
                         b_.op(Op::And, {divides(order_.item_size << bits, scattered_), divides(1 << bits, edges)})});
}

void Window::each_element(const Layout& layout, const std::function<void(ValueId, ValueId)>& body) {
  const ValueId own = own_index(layout);
  emit_rolled(b_, layout.count(), {}, [&](ValueId number, ValueIds&) {
    body(number, b_.op(Op::Or, {own, combine_steps(b_, number, index_steps(layout.registers))}));
  });
}

void Window::load_one(ValueId index, ValueId into) {
  const Point at = point(index, 0, false);
  const ValueId value = choose(
      b_, at.is_inside, [&] { return load_run(b_, at.address, type_, 1, alignment_); },
      [&] { return ValueIds{padding_}; })[0];
  b_.store(into, value, order_.item_size);
}

ValueIds Window::load_vectors(const Layout& layout, int bits) {
  // What lies outside is read from the first place that lies inside, so that no load needs a branch.
  ValueId inside = origin_;
  for (const Axis& axis : axes_)
    inside = b_.offset(inside, b_.op(Op::Mul, {b_.resize(axis.low, Repr::I64, false), axis.stride}));
  const ValueId own = own_index(layout);
  ValueIds items;
  for (int i = 0; i < layout.count(); i += 1 << bits) {
    const Point at = point(own, combined(index_steps(layout.registers), i), bits > 0);
    for (const ValueId item : load_run(b_, b_.select(at.is_inside, at.address, inside), type_, 1 << bits, alignment_))
      items.push_back(b_.select(at.is_inside, item, padding_));
  }
  return items;
}

Held Window::load(const Layout& wanted) {
  const Layout chosen = order_.suiting(wanted);
  const int bits = order_.vector_bits(chosen);
  const Layout layout = chosen.leading({order_.order.begin(), order_.order.begin() + bits});
  ValueId is_quick = bits > 0 ? allows_vectors(bits, false) : b_.boolean(true);
  for (const Axis& axis : axes_) is_quick = b_.op(Op::And, {is_quick, b_.op(Op::SLt, {axis.low, axis.high})});
  const auto slowly = [&] {
    ValueIds items(layout.count(), padding_);
    if (bits == 0) return items;
    const ValueId room = b_.local(std::int64_t{layout.count()} * order_.item_size, kVectorBytes);
    const auto cell = [&](ValueId number) {
      return b_.offset(room, b_.resize(number, Repr::I64, false), order_.item_size);
    };
    each_element(layout, [&](ValueId number, ValueId index) { load_one(index, cell(number)); });
    for (int i = 0; i < layout.count(); i += 1 << bits)
      std::ranges::copy(load_run(b_, cell(b_.i32(i)), type_, 1 << bits, 1), items.begin() + i);
    return items;
  };
  return team_.convert({layout, choose(b_, is_quick, [&] { return load_vectors(layout, bits); }, slowly)}, wanted);
}

void Window::store_vectors(const Held& tile, int bits) {
  const ValueId own = own_index(tile.layout);
  for (int i = 0; i < tile.layout.count(); i += 1 << bits) {
    const Point at = point(own, combined(index_steps(tile.layout.registers), i), bits > 0);
    emit_if(b_, at.is_inside, [&] {
      if (access_.op == Op::TileStore)
        return store_run(b_, at.address, std::span(tile.items).subspan(i, 1 << bits), alignment_);
      b_.op(Op::Atomic, {at.address, tile.items[i]}, static_cast<int>(Atomic::Add));
    });
  }
}

void Window::store(const Held& tile) {
  const Layout chosen = order_.suiting(tile.layout);
  const int bits = order_.vector_bits(chosen);
  const Held held = team_.convert(tile, chosen.leading({order_.order.begin(), order_.order.begin() + bits}));
  const auto slowly = [&] {
    const ValueId room = b_.local(std::ssize(held.items) * order_.item_size, kVectorBytes);
    const auto cell = [&](ValueId number) {
      return b_.offset(room, b_.resize(number, Repr::I64, false), order_.item_size);
    };
    for (int i = 0; i < held.layout.count(); i += 1 << bits)
      store_run(b_, cell(b_.i32(i)), std::span(held.items).subspan(i, 1 << bits), 1);
    each_element(held.layout, [&](ValueId number, ValueId index) {
      const Point at = point(index, 0, false);
      emit_if(b_, at.is_inside,
              [&] { b_.store(at.address, b_.load(type_, cell(number), order_.item_size), alignment_); });
    });
    return ValueIds();
  };
  const auto quickly = [&] {
    store_vectors(held, bits);
    return ValueIds();
  };
  emit_if(b_, team_.is_first_holder(held.layout),
          [&] { choose(b_, bits > 0 ? allows_vectors(bits, false) : b_.boolean(true), quickly, slowly); });
}

void Window::stage(Hardware& hardware, const Placement& placement) {
  const int bits = log2_of(kVectorBytes / order_.item_size);
  const Layout layout = dealt(order_.order, bits, team_.thread_bits());
  const auto quickly = [&] {
    const ValueId own = own_index(layout);
    for (int i = 0; i < layout.count(); i += 1 << bits) {
      const Point at = point(own, combined(index_steps(layout.registers), i), true);
      const ValueId left = b_.op(Op::SMin, {b_.op(Op::Sub, {axes_[order_.inner].high, at.along}), b_.i32(1 << bits)});
      const int step = combined(placement.steps_of(layout.registers), i);
      hardware.copy(team_.offset_of(placement, placement.steps_of(layout.threads), step), at.address,
                    b_.select(at.is_inside, b_.op(Op::Mul, {left, b_.i32(order_.item_size)}), b_.i32(0)));
    }
    return ValueIds();
  };
  const auto slowly = [&] {
    each_element(layout, [&](ValueId, ValueId index) {
      load_one(index, team_.address(b_.op(Op::Add, {placement.start, combine_steps(b_, index, placement.steps)})));
    });
    return ValueIds();
  };
  emit_if(b_, team_.is_first_holder(layout), [&] { choose(b_, allows_vectors(bits, true), quickly, slowly); });
}

}  // namespace kukri::passes::tiles
