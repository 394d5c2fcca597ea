// Assigning to every element of a view. The result is NumPy's, as if the value had been copied first.
#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/emitter.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/overlap.hpp"
#include "compiler/builtins/semantics/small.hpp"
#include "runtime/support/text.hpp"

namespace kukri::builtins {

using ir::Op;
using ir::ValueId;
using ir::ValueIds;

namespace {

ValueId equal(ir::Builder& b, ValueId x, ValueId y) {
  return b.function().same_value(x, y) ? b.boolean(true) : b.op(Op::Eq, {x, y});
}

/// Emits `body` for each view of the last `rank` axes.
void for_each_inner_view(Context& c, const Array& view, std::size_t rank,
                         const std::function<void(const Array&)>& body) {
  if (view.shape.size() == rank) return body(view);
  c.repeat(view.shape.front(), [&](ValueId position) {
    for_each_inner_view(c, select_from(c, view.val(), {Scalar::UInt64, {position}}).view, rank, body);
  });
}

void fill(Context& c, const Array& view, const Val& value) {
  const Val element = view.element().is(TypeKind::Record) ? value : convert(c, value, view.element());
  for_each_position(c, view.shape, [&](const ValueIds& positions) {
    store_element(c, view.element(), view.address(c.b, positions), view.alignment(), element);
  });
}

/// How many axes nested tuples stand for. Among records, the innermost tuple is one element.
std::size_t nesting(const Context& c, Type value, Type element) {
  if (is_array_like(value) && (is_small(value) || value.rank() > 0) && !element.is(TypeKind::Record)) {
    c.error(Code::NeedsHeap, "assigning a tuple of such arrays would join them into a new array, which a kernel cannot")
        .help("assign them one at a time")
        .raise();
  }
  if (!value.is(TypeKind::Tuple)) return 0;
  const bool of_records = element.is(TypeKind::Record);
  if (value.members().empty()) return of_records ? 0 : 1;
  const std::size_t depth = of_records ? 0 : nesting(c, value.members().front(), element);
  for (const Type member : value.members()) {
    if (of_records && (!member.is(TypeKind::Record) || member.fields() != element.fields())) return 0;
    if (!of_records && nesting(c, member, element) != depth)
      c.error(Code::Conversion, "the members of {} are not nested equally deep", value.str()).raise();
  }
  return depth + 1;
}

[[noreturn]] void refuse_rank(const Context& c, Type value, std::size_t rank, const Array& view) {
  c.error(Code::Conversion, "{} has {}, and cannot be stored in {}", value.str(), count_of(rank, "dimension"),
          view.shape.empty() ? "one " + view.element().str() : "a slice that has " + std::to_string(view.shape.size()))
      .help("index the value further, or assign to a slice with as many dimensions")
      .raise();
}

void require_extent(Context& c, ValueId given, ValueId wanted) {
  const ValueId same = equal(c.b, given, wanted);
  if (c.b.known_truth(same) == true || c.b.known(given) == 1) return;
  c.raise_if(c.b.negation(c.b.op(Op::Or, {same, equal(c.b, given, c.b.i64(1))})), "ValueError",
             fmt::format("cannot assign {0} values to an axis of {0}", rt::kFailureValueMark), {given, wanted});
}

void assign_tuple(Context& c, const Array& view, const Val& tuple, std::size_t depth) {
  const Vals members = members_of(tuple);
  if (depth > view.shape.size()) refuse_rank(c, tuple.type, depth, view);
  if (members.size() == 1) return assign_view(c, view, members.front());
  require_extent(c, c.b.i64(std::ssize(members)), view.shape[view.shape.size() - depth]);
  for_each_inner_view(c, view, depth, [&](const Array& inner) {
    for (std::int64_t i = 0; i < std::ssize(members); ++i) set_item(c, inner.val(), int64_val(c.b.i64(i)), members[i]);
  });
}

/// A view that is written. Its elements are replaced or, with an operator, combined with the values.
struct Target : Array {
  void put(Context& c, const ValueIds& at, const Val& value) const {
    const ValueId place = address(c.b, at);
    store_element(c, element(), place, alignment(), op ? combined(c, load(c, place), value) : value);
  }

  Val combined(Context& c, const Val& old, const Val& value) const {
    Val result = binary(c, op.value_or(ast::BinaryOp::Add), old, value);
    if (result.type.is_float() && (element().is_integer() || element().is(Scalar::Bool))) {
      c.error(Code::Conversion, "this gives {}, which NumPy does not store in place in an array of {}",
              result.type.str(), element().str())
          .help("loop over the elements, and convert each result with int()")
          .raise();
    }
    return result;
  }

  /// The operator as a function for the prelude, or None.
  Val combiner(Context& c) const {
    if (!op) return {};
    const auto apply = [op = *op](Context& inner, const Vals& a) { return binary(inner, op, a[0], a[1]); };
    return lift(c, values::make<Emitter>(apply));
  }

  std::optional<ast::BinaryOp> op;
};

void copy_one(Context& c, const Target& target, const ValueIds& to, const Array& source, const ValueIds& from) {
  target.put(c, to, source.load(c, source.address(c.b, from)));
}

/// For one axis with equal strides: whether going forward would write an element of the source before it is read.
ValueId overtakes(ir::Builder& b, const Array& target, const Array& source) {
  const ValueId stride = target.byte_strides(b).front();
  const ValueId descending = b.op(Op::SLt, {stride, b.i64(0)});
  const auto ahead = [&](ValueId bytes) { return b.select(descending, b.op(Op::Sub, {b.i64(0), bytes}), bytes); };
  const ValueId lead = ahead(b.op(Op::Distance, {target.data, source.data}));
  const ValueId step = ahead(stride);
  const ValueId length = b.op(Op::Mul, {step, target.shape.front()});
  const ValueId is_inside = b.op(Op::And, {b.op(Op::SLt, {b.i64(0), lead}), b.op(Op::SLt, {lead, length})});
  const std::int64_t item = std::max(target.element().item_size(), source.element().item_size());
  if (b.known(step) == item) return is_inside;
  // Two columns of one matrix interleave, and share nothing.
  const ValueId phase = b.op(Op::URem, {b.op(Op::Add, {lead, b.i64(item - 1)}), step});
  return b.op(Op::And, {is_inside, b.op(Op::ULt, {phase, b.i64(2 * item - 1)})});
}

/// Goes backward only where it must, so that the lanes of a warp which copy each other's rows share a loop.
void shift(Context& c, const Target& target, const Array& source) {
  ir::Builder& b = c.b;
  const ValueId count = target.shape.front();
  const auto loop = [&](bool backward) {
    c.repeat(count, [&](ValueId step) {
      const ValueId position = backward ? b.exact(Op::Sub, b.exact(Op::Sub, count, b.i64(1)), step) : step;
      copy_one(c, target, {position}, source, {position});
    });
  };
  c.either(overtakes(b, target, source), [&] { loop(true); }, [&] { loop(false); });
}

/// Between two views of one shape.
void copy_all(Context& c, const Target& target, const Array& source) {
  ir::Builder& b = c.b;
  const auto in_order = [&] {
    for_each_position(c, target.shape, [&](const ValueIds& at) { copy_one(c, target, at, source, at); });
  };
  const auto at_any_strides = [&] {
    const Val gap = gap_between(b, target, source);
    const auto move = [&] { call_prelude(c, "overlap.move", {target.val(), source.val(), gap, target.combiner(c)}); };
    const Val spoils = call_prelude(c, "overlap.orders_that_spoil",
                                    {target.val(), source.val(), gap, bool_val(may_overlap(b, target, source))});
    c.either(spoils.parts.front(), move, in_order);
  };
  const ValueId parallel = target.shape.size() > 1
                               ? b.boolean(false)
                               : equal(b, target.byte_strides(b).front(), source.byte_strides(b).front());
  c.either(parallel, [&] { shift(c, target, source); }, at_any_strides);
}

/// Where nothing is shared. It loops over constant extents where either side has them, so that a small local array can
/// stay in registers.
void copy_apart(Context& c, const Target& target, const Array& source) {
  ir::Builder& b = c.b;
  ValueIds shape = target.shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!b.known(shape[axis]) && b.known(source.shape[axis]).value_or(1) != 1) shape[axis] = source.shape[axis];
  }
  for_each_position(c, shape, [&](const ValueIds& to) {
    ValueIds from;
    for (std::size_t axis = 0; axis < to.size(); ++axis)
      from.push_back(b.select(equal(b, source.shape[axis], b.i64(1)), b.i64(0), to[axis]));
    copy_one(c, target, to, source, from);
  });
}

/// The source goes to the target's first corner, and is spread from there along the axes that it lacks. So each of its
/// elements is read once, which is what lets an overlapping one be moved without a buffer.
void copy_sharing(Context& c, const Target& target, const Array& source) {
  ir::Builder& b = c.b;
  ValueIds corner;
  ValueId fills = b.boolean(true);
  for (std::size_t axis = 0; axis < target.shape.size(); ++axis) {
    const ValueId same = equal(b, source.shape[axis], target.shape[axis]);
    corner.push_back(b.known_truth(same) == true ? target.shape[axis]
                                                 : b.op(Op::SMin, {source.shape[axis], target.shape[axis]}));
    fills = b.op(Op::And, {fills, same});
  }
  const auto corner_of = [&](const Array& array) {
    const bool keeps_layout = corner.size() == 1 || b.known_truth(fills) == true;
    return array.recast(array.element(), keeps_layout ? array.type.layout() : Layout::Any, corner,
                        array.byte_strides(b));
  };
  if (target.op) {
    // The corner would hold results rather than the source, so it cannot be spread.
    const auto broadcast = [&] {
      c.raise_if(may_overlap(b, target, source), "ValueError",
                 "an array that is broadcast in an augmented assignment must lie outside the target; copy it first");
      copy_apart(c, target, source);
    };
    return c.either(fills, [&] { copy_all(c, target, corner_of(source)); }, broadcast);
  }
  copy_all(c, {corner_of(target), {}}, corner_of(source));
  c.either(
      fills, [] {},
      [&] {
        for_each_position(c, target.shape, [&](const ValueIds& to) {
          ValueIds from;
          for (std::size_t axis = 0; axis < to.size(); ++axis)
            from.push_back(b.op(Op::SMin, {to[axis], b.exact(Op::Sub, corner[axis], b.i64(1))}));
          copy_one(c, target, to, target, from);
        });
      });
}

void assign_array(Context& c, const Target& target, Array source) {
  ir::Builder& b = c.b;
  if (source.shape.size() > target.shape.size()) refuse_rank(c, source.type, source.shape.size(), target);
  // A conversion that is impossible should be reported here, and not from inside the prelude.
  if (!target.op && !target.element().is(TypeKind::Record)) convert(c, zero_of(c, source.element()), target.element());
  const std::size_t added = target.shape.size() - source.shape.size();
  if (added > 0) {
    ValueIds shape(added, b.i64(1));
    ValueIds strides(added, b.i64(0));
    std::ranges::copy(source.shape, std::back_inserter(shape));
    std::ranges::copy(source.byte_strides(b), std::back_inserter(strides));
    source = source.recast(source.element(), Layout::Any, shape, strides);
  }
  for (std::size_t axis = 0; axis < target.shape.size(); ++axis)
    require_extent(c, source.shape[axis], target.shape[axis]);
  const bool apart = target.shape.empty() || known_apart(c, target.data, source.data);
  apart ? copy_apart(c, target, source) : copy_sharing(c, target, source);
}

/// Its elements are values already, so it cannot overlap the target.
void assign_small(Context& c, const Target& target, const Small& source) {
  if (source.shape.size() > target.shape.size()) refuse_rank(c, source.val().type, source.shape.size(), target);
  const std::size_t first = target.shape.size() - source.shape.size();
  ValueIds looped = target.shape;
  for (std::size_t axis = 0; axis < source.shape.size(); ++axis) {
    const ValueId extent = c.b.i64(source.shape[axis]);
    if (source.shape[axis] == 1) continue;
    c.raise_unless(equal(c.b, extent, target.shape[first + axis]), "ValueError",
                   fmt::format("cannot assign {} values to an axis of {}", source.shape[axis], rt::kFailureValueMark),
                   {target.shape[first + axis]});
    looped[first + axis] = c.b.i64(1);
  }
  const auto store_all = [&](ValueIds at) {
    Small::of(c, source.element, source.shape, [&](const Shape& position) {
      for (std::size_t axis = 0; axis < position.size(); ++axis) {
        if (source.shape[axis] != 1) at[first + axis] = c.b.i64(position[axis]);
      }
      target.put(c, at, source.at(position));
      return source.at(position);
    });
  };
  const bool is_once = std::ranges::all_of(looped, [&](ValueId extent) { return c.b.known(extent) == 1; });
  is_once ? store_all(ValueIds(looped.size(), c.b.i64(0))) : for_each_position(c, looped, store_all);
}

bool is_for_small(const Val& value, const Array& view) {
  const auto holds_array = [](Type member) { return is_array_like(member) && (is_small(member) || member.rank() > 0); };
  return is_small(value.type) || (value.type.is(TypeKind::Tuple) && view.element().is_number() &&
                                  std::ranges::any_of(value.type.members(), holds_array));
}

}  // namespace

void assign_view(Context& c, const Array& view, const Val& value) {
  const Val given = value.type.is(TypeKind::Optional) ? operand_of(c, value) : value;
  if (given.type.is(TypeKind::Array)) return assign_array(c, {view, {}}, Array(given));
  if (is_for_small(given, view)) return assign_small(c, {view, {}}, small_of(c, given));
  const std::size_t depth = nesting(c, given.type, view.element());
  depth > 0 ? assign_tuple(c, view, given, depth) : fill(c, view, given);
}

void update_view(Context& c, const Array& view, ast::BinaryOp op, const Val& value) {
  require_writable(c, view.type);
  const Target target{view, op};
  Val given = operand_of(c, value);
  if (given.type.is(TypeKind::Array) && given.type.rank() > 0) return assign_array(c, target, Array(given));
  if (is_small(given.type) || given.type.is(TypeKind::Tuple)) return assign_small(c, target, small_of(c, given));
  if (given.type.is(TypeKind::Array)) given = get_item(c, given, tuple_of({}));
  for_each_position(c, view.shape, [&](const ValueIds& at) { target.put(c, at, given); });
}

}  // namespace kukri::builtins
