#include "compiler/builtins/semantics/overlap.hpp"

namespace kukri::builtins {

using ir::Op;
using ir::ValueId;
using ir::ValueIds;

namespace {

/// The address of the lowest byte, and the one after the highest.
std::pair<ValueId, ValueId> footprint(ir::Builder& b, const Array& array) {
  ValueId low = b.i64(0);
  ValueId high = b.i64(array.element().item_size());
  const ValueIds strides = array.byte_strides(b);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    const ValueId span =
        b.op(Op::Mul, {strides[axis], b.op(Op::SMax, {b.op(Op::Sub, {array.shape[axis], b.i64(1)}), b.i64(0)})});
    low = b.op(Op::Add, {low, b.op(Op::SMin, {span, b.i64(0)})});
    high = b.op(Op::Add, {high, b.op(Op::SMax, {span, b.i64(0)})});
  }
  return {b.offset(array.data, low), b.offset(array.data, high)};
}

}  // namespace

bool known_apart(const Context& c, ValueId x, ValueId y) {
  const ir::Function& function = c.b.function();
  x = function.base_of(x);
  y = function.base_of(y);
  const auto is_outside = [&](ValueId root) {
    return function[root].op == Op::Global || std::ranges::count(function.parameters(), root) > 0;
  };
  const auto lies_in = [&](ValueId root, ir::Global::Space space) {
    return function[root].op == Op::Global && c.unit.program.globals[function[root].global()].space == space;
  };
  if (lies_in(y, ir::Global::Space::Constant)) return true;
  if (function[x].op == Op::Global && function[y].op == Op::Global) {
    // Every dynamic shared array starts at one address.
    return function[x].global() != function[y].global() &&
           !(lies_in(x, ir::Global::Space::DynamicShared) && lies_in(y, ir::Global::Space::DynamicShared));
  }
  if (function[x].op == Op::Local) return x != y && (function[y].op == Op::Local || is_outside(y));
  return function[y].op == Op::Local && is_outside(x);
}

Val gap_between(ir::Builder& b, const Array& target, const Array& source) {
  return int64_val(b.op(Op::Distance, {source.data, target.data}));
}

ValueId may_overlap(ir::Builder& b, const Array& x, const Array& y) {
  const auto [x_low, x_high] = footprint(b, x);
  const auto [y_low, y_high] = footprint(b, y);
  return b.op(Op::And, {b.op(Op::ULt, {x_low, y_high}), b.op(Op::ULt, {y_low, x_high})});
}

}  // namespace kukri::builtins
