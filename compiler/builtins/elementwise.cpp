#include "compiler/builtins/elementwise.hpp"

#include <algorithm>

#include "compiler/builtins/array.hpp"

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

}  // namespace

Emit elementwise(Emit of_elements) {
  return [of_elements = std::move(of_elements)](Context& c, Vals inputs) {
    Val target = inputs.back();
    inputs.pop_back();
    if (target.is_none() && std::ranges::none_of(inputs, is_array)) return of_elements(c, inputs);
    if (target.is_none()) {
      c.error(Code::NeedsHeap, "this would make a new array for its result, which a kernel cannot")
          .help("pass an array for the result as the last argument, or call it on one element")
          .raise();
    }
    require(is_array(target), "an array for `out`");
    require_writable(c, target.type);
    const Array out(target);
    for (const Val& input : inputs) {
      if (is_array(input)) require_broadcast(c, Array(input), out);
    }
    for_each_position(c, out.shape, [&](const ir::ValueIds& positions) {
      Vals elements;
      for (const Val& input : inputs)
        elements.push_back(is_array(input) ? element_at(c, Array(input), positions) : input);
      const Val result = of_elements(c, elements);
      store_element(c, out.element(), out.address(c.b, positions), out.alignment(), result);
    });
    return target;
  };
}

}  // namespace kukri::builtins
