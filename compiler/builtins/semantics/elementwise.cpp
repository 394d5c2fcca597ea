#include "compiler/builtins/semantics/elementwise.hpp"

#include <algorithm>

#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/overlap.hpp"
#include "compiler/builtins/semantics/small.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;

bool is_array(const Val& value) { return value.type.is(TypeKind::Array); }

void require_broadcast(Context& c, const Array& input, const Array& out) {
  require(input.shape.size() <= out.shape.size(), "an `out` with at least as many axes as each argument");
  auto wanted = out.shape.end() - std::ssize(input.shape);
  for (const ir::ValueId extent : input.shape) {
    const ir::ValueId differs = c.b.op(Op::Ne, {extent, *wanted});
    c.raise_if(c.b.op(Op::And, {differs, c.b.op(Op::Ne, {extent, c.b.i64(1)})}), "ValueError",
               fmt::format("an axis of {0} elements cannot be broadcast to {0}", rt::kFailureValueMark),
               {extent, *wanted});
    ++wanted;
  }
}

Val element_at(Context& c, const Array& input, const ir::ValueIds& positions) {
  ir::ValueIds own(positions.end() - std::ssize(input.shape), positions.end());
  for (std::size_t axis = 0; axis < own.size(); ++axis)
    own[axis] = c.b.select(c.b.op(Op::Eq, {input.shape[axis], c.b.i64(1)}), c.b.i64(0), own[axis]);
  return load_element(c, input.element(), input.address(c.b, own), input.alignment());
}

/// The input in the shape of `out`.
Array broadcast(ir::Builder& b, const Array& input, const Array& out) {
  const ir::ValueIds own = input.byte_strides(b);
  ir::ValueIds strides(out.shape.size() - own.size(), b.i64(0));
  for (std::size_t axis = 0; axis < own.size(); ++axis)
    strides.push_back(b.select(b.op(Op::Eq, {input.shape[axis], b.i64(1)}), b.i64(0), own[axis]));
  return input.recast(input.element(), Layout::Any, out.shape, strides);
}

/// Whether `out` must be filled from its end, so that no input's element is overwritten before it is read. Raises if
/// neither order will do.
ir::ValueId needs_reverse_order(Context& c, const Vals& inputs, const Array& out) {
  ir::Builder& b = c.b;
  ir::ValueId spoils_forward = b.boolean(false);
  ir::ValueId spoils_backward = b.boolean(false);
  for (const Val& each : inputs) {
    if (!is_array(each) || out.shape.empty()) continue;
    const Array input(each);
    if (each.parts == out.val().parts || known_apart(c, out.data, input.data)) continue;
    const Val spoils = call_prelude(
        c, "overlap.orders_that_spoil",
        {out.val(), broadcast(b, input, out).val(), gap_between(b, out, input), bool_val(may_overlap(b, out, input))});
    spoils_forward = b.op(Op::Or, {spoils_forward, spoils.parts[0]});
    spoils_backward = b.op(Op::Or, {spoils_backward, spoils.parts[1]});
  }
  c.raise_if(b.op(Op::And, {spoils_forward, spoils_backward}), "ValueError",
             "'out' overlaps an argument in a way that needs a copy; copy the argument to a local array first");
  return spoils_forward;
}

}  // namespace

Emit elementwise(Emit of_elements) {
  return [of_elements = std::move(of_elements)](Context& c, Vals inputs) {
    Val target = inputs.back();
    inputs.pop_back();
    const auto has_axes = [](const Val& each) {
      return is_array_like(each.type) || (each.type.is(TypeKind::Tuple) && !each.type.members().empty());
    };
    if (target.is_none())
      return std::ranges::any_of(inputs, has_axes) ? map_elements(c, inputs, of_elements) : of_elements(c, inputs);
    if (is_small(target.type) || std::ranges::any_of(inputs, is_small, &Val::type)) {
      const Val result = map_elements(c, inputs, of_elements);
      set_item(c, target, lift(c, values::Ellipsis{}), result);
      if (!is_small(target.type)) return target;
      const Small stored = small_of(c, result);
      return Small::of(c, target.type.scalar(), target.type.extents(), [&](const Shape& at) { return stored.at(at); })
          .val();
    }
    require(is_array(target), "an array for `out`");
    require_writable(c, target.type);
    const Array out(target);
    for (const Val& input : inputs) {
      if (is_array(input)) require_broadcast(c, Array(input), out);
    }
    const auto compute = [&](const ir::ValueIds& positions) {
      Vals elements;
      for (const Val& input : inputs)
        elements.push_back(is_array(input) ? element_at(c, Array(input), positions) : input);
      const Val result = of_elements(c, elements);
      store_element(c, out.element(), out.address(c.b, positions), out.alignment(), result);
    };
    const auto compute_mirrored = [&](ir::ValueIds positions) {
      for (std::size_t axis = 0; axis < positions.size(); ++axis)
        positions[axis] = c.b.exact(Op::Sub, c.b.exact(Op::Sub, out.shape[axis], c.b.i64(1)), positions[axis]);
      compute(positions);
    };
    const auto backward = [&] { for_each_position(c, out.shape, compute_mirrored); };
    const auto forward = [&] { for_each_position(c, out.shape, compute); };
    c.either(needs_reverse_order(c, inputs, out), backward, forward);
    return target;
  };
}

}  // namespace kukri::builtins
