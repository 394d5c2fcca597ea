// Small arrays: indexing them, and storing into them. Their methods are those of any array, in the builtins' table.
#include "compiler/builtins/semantics/small.hpp"

#include <algorithm>
#include <utility>

#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/checks.hpp"
#include "compiler/builtins/semantics/index_arrays.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/eval/python/operators.hpp"
#include "runtime/support/text.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;
using ir::ValueId;

/// The elements that an index selects. An integer that is known only at run time gives a start for each of its values,
/// and selects choose among those, so that the array stays in registers.
class Region {
 public:
  struct Start {
    ValueId holds;
    std::int64_t offset;
  };

  Region(Context& c, const Small& whole, const Val& index) : c_(c), whole_(whole) {
    starts = {{c.b.boolean(true), 0}};
    const Vals indices = index.type.is(TypeKind::Tuple) ? members_of(index) : Vals{index};
    const auto is_ellipsis = [&](const Val& each) {
      return each.type.is(TypeKind::Constant) && c.unit.constants[each.type].is<values::Ellipsis>();
    };
    const auto ellipses = std::ranges::count_if(indices, is_ellipsis);
    const auto used = std::ssize(indices) - ellipses - std::ranges::count_if(indices, &Val::is_none);
    if (ellipses > 1) c.error(Code::Index, "an index can hold only one '...'").raise();
    if (used > whole.rank()) {
      c.error(Code::Index, "this array has {}, but is given {} indices", count_of(whole.rank(), "dimension"), used)
          .raise();
    }
    for (const Val& each : indices) {
      if (each.is_none()) {
        shape.push_back(1);
      } else if (is_ellipsis(each)) {
        for (auto left = whole.rank() - used; left > 0; --left) cut({0, 1, extent()});
      } else {
        take(operand_of(c, each));
      }
    }
    while (axis_ < whole.rank()) cut({0, 1, extent()});
    check_bounds(c, extents_, subscripts_);
  }

  Shape shape;
  Shape offsets = {0};  ///< In C order, from a start.
  std::vector<Start> starts;

 private:
  std::int64_t extent() const { return whole_.shape[axis_]; }
  std::int64_t stride() const { return small_size(c_, {whole_.shape.begin() + axis_ + 1, whole_.shape.end()}); }

  void next_axis(std::optional<Subscript> subscript) {
    extents_.push_back(c_.b.i64(extent()));
    subscripts_.push_back(subscript);
    ++axis_;
  }

  void cut(const eval::Selection& run) {
    Shape longer;
    for (const std::int64_t offset : offsets) {
      for (std::int64_t i = 0; i < run.count; ++i) longer.push_back(offset + (run.start + i * run.step) * stride());
    }
    offsets = std::move(longer);
    shape.push_back(run.count);
    next_axis(std::nullopt);
  }

  /// Replaces each start by one for each of the first `count` values of this position.
  void start_at(ValueId position, std::int64_t count) {
    ir::Builder& b = c_.b;
    std::vector<Start> more;
    for (const Start& start : starts) {
      for (std::int64_t i = 0; i < count; ++i) {
        const ValueId is_this = b.op(Op::Eq, {position, b.i64(i)});
        if (b.known_truth(is_this) != false)
          more.push_back({b.op(Op::And, {start.holds, is_this}), start.offset + i * stride()});
      }
    }
    starts = std::move(more);
  }

  void take_window(const Vals& bounds, std::int64_t length) {
    ir::Builder& b = c_.b;
    const ValueId first = bounds[0].is_none() ? b.i64(0) : clamped_to_int64(c_, bounds[0]);
    const std::int64_t count = extent() - length + 1;
    const ValueId has_length = b.op(Op::Eq, {b.op(Op::Sub, {clamped_to_int64(c_, bounds[1]), first}), b.i64(length)});
    require_whole_window(c_, b.op(Op::And, {has_length, b.op(Op::ULt, {first, b.i64(count)})}), length);
    start_at(first, count);
    cut({0, 1, length});
  }

  void take(const Val& index) {
    const auto length = index.type.is(Form::Slice) && !lower(c_, index) ? window_length(c_, index) : std::nullopt;
    if (length && *length <= extent()) return take_window(members_of(index), *length);
    if (index.type.is(Form::Slice))
      return cut(eval::select(*require_constant(c_, index, "a small array's slice").as<values::Slice>(), extent()));
    if (!index.type.is_integer()) refuse_index(c_, index);
    ir::Builder& b = c_.b;
    const ValueId given = clamped_to_int64(c_, index);
    const ValueId position = b.op(Op::WrapIndex, {given, b.i64(extent())});
    if (b.known_truth(b.op(Op::ULt, {position, b.i64(extent())})) == false || extent() == 0)
      c_.error(Code::Index, "this index is out of bounds for shape {}", shape_text(whole_.shape)).raise();
    start_at(position, extent());
    next_axis(Subscript{given, position});
  }

  Context& c_;
  const Small& whole_;
  int axis_ = 0;
  ir::ValueIds extents_;
  std::vector<std::optional<Subscript>> subscripts_;
};

Val small_item(Context& c, const Val& array, const Val& index) {
  if (has_index_array(index.type)) return gather(c, array, index);
  const Small whole = small_of(c, array);
  const Region region(c, whole, index);
  Small part{whole.element, region.shape, {}};
  for (const std::int64_t offset : region.offsets) {
    std::vector<Case> cases;
    for (const auto& [holds, start] : region.starts) cases.push_back({holds, whole.items[start + offset]});
    part.items.push_back(first_that_holds(c, cases));
  }
  return as_numpys(c, part.val());
}

void set_small_item(Context& c, const Val& array, const Val& index, const Val& value) {
  if (has_index_array(index.type)) return scatter(c, array, index, value);
  Small whole = small_of(c, array);
  const Region region(c, whole, index);
  const Small given = broadcast_into(c, value, region.shape, whole.element);
  for (const auto& [holds, start] : region.starts) {
    for (std::size_t i = 0; i < given.items.size(); ++i) {
      Val& item = whole.items[start + region.offsets[i]];
      item = select(c, holds, given.items[i], item);
    }
  }
  c.change(array, whole.val());
}

std::optional<ValueId> small_contains(Context& c, const Val& array, const Val& item) {
  const std::optional<Val> equal = compare_arrays(c, ast::CompareOp::Eq, array, item);
  return equal ? std::optional(is_nonzero(c, *equal)) : std::nullopt;
}

ValueId small_truth(Context& c, const Val& array) {
  if (array.type.members().size() != 1) refuse_truth(c, array.type);
  return truth(c, member_of(array, 0));
}

ValueId small_length(Context& c, const Val& array) { return c.b.i64(array.type.extents().front()); }

Val small_row(Context& c, const Val& array, ValueId position) {
  const std::optional<bool> checks = std::exchange(c.options.boundscheck, false);
  Val row = small_item(c, array, int64_val(position));
  c.options.boundscheck = checks;
  return row;
}

}  // namespace

constinit const Family kSmallFamily = {
    .entry_prefix = "array",
    .get_item = small_item,
    .set_item = set_small_item,
    .priority = kArrayPriority,
    .unary = array_unary,
    .binary = array_binary,
    .contains = small_contains,
    .truth = small_truth,
    .length = small_length,
    .item_at = small_row,
    .hints = {.truth = "test .any() or .all()", .as_number = "index it down to one element"},
};

}  // namespace kukri::builtins
