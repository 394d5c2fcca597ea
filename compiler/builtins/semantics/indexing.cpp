// NumPy's basic indexing: integers, slices, `...` and None.
#include <bit>
#include <numeric>

#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/checks.hpp"
#include "compiler/builtins/semantics/convert.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/small.hpp"
#include "compiler/source/limits.hpp"
#include "runtime/support/text.hpp"

namespace kukri::builtins {

using ir::Op;
using ir::ValueId;

namespace {

/// What one index does to one axis.
struct Step {
  enum class Kind { Pick, Whole, Run, Strided, NewAxis } kind;
  ValueId start{}, count{}, step{};
  std::optional<Subscript> subscript = {};  ///< For a Pick.
};

Val as_integer(Context& c, const Val& index) {
  Val value = operand_of(c, index);
  if (value.type.is_integer()) return value;
  if (value.type.is(TypeKind::Array) && value.type.rank() == 0 && value.type.element().is_integer())
    return as_integer(c, Array(value).load(c, value.id()));
  refuse_index(c, value);
}

Step pick(Context& c, const Val& subscript, ValueId extent) {
  const Val index = as_integer(c, subscript);
  const ValueId given = convert_id(c, index, Scalar::Int64);
  ValueId position = given;
  if (is_signed(index.type.scalar())) position = c.b.op(Op::WrapIndex, {clamped_to_int64(c, index), extent});
  Subscript checked{given, position, index.type.is(Scalar::UInt64)};
  if (index.type.is_int65()) {
    // Its top bit is no sign.
    position = c.b.select(index.parts[1], position, given);
    checked = {magnitude_of(c, index).id(), position, true, c.b.resize(index.parts[1], Repr::I64, false)};
  }
  return {.kind = Step::Kind::Pick, .start = position, .subscript = checked};
}

/// A slice's start, stop or step after `adjust`, or `absent` for None.
ValueId slice_part(Context& c, const Val& given, ValueId absent, const std::function<ValueId(ValueId)>& adjust) {
  if (given.is_none()) return absent;
  if (given.type.is(TypeKind::Optional))
    return c.b.select(given.id(), slice_part(c, payload_of(given), absent, adjust), absent);
  return adjust(clamped_to_int64(c, as_integer(c, given)));
}

/// What an integer would be, were all that it is computed from arbitrary. Equal expressions give equal samples.
std::uint64_t sample_of(const ir::Function& function, ValueId id, int depth) {
  constexpr int kDeepest = 10;
  constexpr std::uint64_t kScramble = 0x9E3779B97F4A7C15;
  const ir::Instruction& each = function[id];
  if (const std::optional<std::uint64_t> bits = function.constant(id)) return *bits;
  if (each.operands.empty() || each.operands.size() > 3 || depth == kDeepest) {
    return (each.op == Op::Special ? ~each.special_code() : ir::index_of(id) + 1) * kScramble;
  }
  std::vector<std::uint64_t> inputs;
  for (const ValueId operand : each.operands) inputs.push_back(sample_of(function, operand, depth + 1));
  switch (each.op) {
    case Op::Add: return inputs[0] + inputs[1];
    case Op::Sub: return inputs[0] - inputs[1];
    case Op::Mul: return inputs[0] * inputs[1];
    case Op::SignExtend:
    case Op::ZeroExtend: return inputs[0];
    default:
      return std::accumulate(
          inputs.begin(), inputs.end(), static_cast<std::uint64_t>(each.op),
          [](std::uint64_t sum, std::uint64_t next) { return std::rotl((sum ^ next) * kScramble, 29); });
  }
}

Step cut(Context& c, const Val& slice, ValueId extent) {
  ir::Builder& b = c.b;
  const Vals bounds = members_of(slice);
  const ValueId zero = b.i64(0);
  const ValueId step = slice_part(c, bounds[2], b.i64(1), std::identity());
  const bool unit = b.known(step) == 1;
  if (unit && bounds[0].is_none() && bounds[1].is_none()) return {Step::Kind::Whole, zero, extent, step};
  c.raise_if(b.op(Op::Eq, {step, zero}), "ValueError", "slice step cannot be zero");

  const ValueId backward = b.op(Op::SLt, {step, zero});
  const ValueId lowest = b.select(backward, b.i64(-1), zero);
  const ValueId highest = b.exact(Op::Add, extent, lowest);
  const auto bound = [&](const Val& given, ValueId absent) {
    return slice_part(c, given, absent, [&](ValueId position) {
      return b.op(Op::SMin, {b.op(Op::SMax, {b.op(Op::WrapIndex, {position, extent}), lowest}), highest});
    });
  };
  const ValueId start = bound(bounds[0], b.select(backward, highest, lowest));
  const ValueId stop = bound(bounds[1], b.select(backward, lowest, highest));
  const ValueId distance =
      b.op(Op::SMax, {b.exact(Op::Sub, b.select(backward, start, stop), b.select(backward, stop, start)), zero});
  if (const auto length = c.unit.tracks_extents && !b.known(distance) ? window_length(c, slice) : std::nullopt)
    c.windows[distance] = *length;
  if (unit) return {Step::Kind::Run, start, distance, step};
  const ValueId stride = b.select(backward, b.op(Op::Sub, {zero, step}), step);
  return {Step::Kind::Strided, start,
          b.op(Op::UDiv, {b.op(Op::Add, {distance, b.op(Op::Sub, {stride, b.i64(1)})}), stride}), step};
}

std::vector<Step> plan(Context& c, const Array& array, const Vals& indices) {
  const auto is_ellipsis = [&](const Val& index) {
    return index.type.is(TypeKind::Constant) && c.unit.constants[index.type].is<values::Ellipsis>();
  };
  const std::size_t ellipses = std::ranges::count_if(indices, is_ellipsis);
  const std::size_t used = indices.size() - ellipses - std::ranges::count_if(indices, &Val::is_none);
  if (ellipses > 1) c.error(Code::Index, "an index can hold only one '...'").raise();
  if (used > array.shape.size()) {
    c.error(Code::Index, "{} has {}, but is given {} indices", array.type.str(),
            count_of(array.shape.size(), "dimension"), used)
        .raise();
  }
  std::vector<Step> steps;
  std::size_t axis = 0;
  const auto keep_whole = [&](std::size_t count) {
    for (; count > 0; --count) steps.push_back({Step::Kind::Whole, c.b.i64(0), array.shape[axis++], c.b.i64(1)});
  };
  for (const Val& index : indices) {
    if (index.is_none()) {
      steps.push_back({Step::Kind::NewAxis});
    } else if (is_ellipsis(index)) {
      keep_whole(array.shape.size() - used);
    } else {
      const ValueId extent = array.shape[axis++];
      steps.push_back(index.type.is(Form::Slice) ? cut(c, index, extent) : pick(c, index, extent));
    }
  }
  keep_whole(array.shape.size() - axis);
  return steps;
}

/// From the outermost axis inward: picks, at most one run, then whole axes.
bool stays_contiguous(std::vector<Step> steps, Layout layout) {
  std::erase_if(steps, [](const Step& step) { return step.kind == Step::Kind::NewAxis; });
  if (layout == Layout::F) std::ranges::reverse(steps);
  auto next = std::ranges::find_if(steps, [](const Step& step) { return step.kind != Step::Kind::Pick; });
  if (next != steps.end() && next->kind == Step::Kind::Run) ++next;
  return layout != Layout::Any &&
         std::all_of(next, steps.end(), [](const Step& step) { return step.kind == Step::Kind::Whole; });
}

Selection select(Context& c, const Val& array, const Val& index, bool may_stray) {
  const Array whole(array);
  const Vals indices = index.type.is(TypeKind::Tuple) ? members_of(index) : Vals{index};
  const std::vector<Step> steps = plan(c, whole, indices);
  const bool contiguous = stays_contiguous(steps, whole.type.layout());
  const bool picks = std::ranges::all_of(steps, [](const Step& step) { return step.kind == Step::Kind::Pick; });
  const ir::ValueIds strides = contiguous || picks ? ir::ValueIds() : whole.byte_strides(c.b);

  Selection selection{{}, picks && indices.size() == steps.size()};
  Array& view = selection.view;
  ir::ValueIds starts;
  std::vector<bool> sliced;
  std::vector<std::optional<Subscript>> subscripts;
  for (const Step& step : steps) {
    const bool is_new = step.kind == Step::Kind::NewAxis;
    if (step.kind != Step::Kind::Pick) {
      view.shape.push_back(is_new ? c.b.i64(1) : step.count);
      if (!contiguous)
        view.strides.push_back(is_new ? c.b.i64(0) : c.b.op(Op::Mul, {strides[starts.size()], step.step}));
    }
    if (is_new) continue;
    starts.push_back(step.start);
    sliced.push_back(step.kind != Step::Kind::Pick);
    subscripts.push_back(step.subscript);
  }
  if (view.shape.size() > rt::kMaxRank)
    c.error(Code::Limit, "an array can have at most {} dimensions", rt::kMaxRank).raise();
  if (may_stray) check_bounds(c, whole.shape, subscripts);
  view.data = whole.address(c.b, starts, sliced);
  view.type = Type::array(whole.element(), static_cast<int>(view.shape.size()),
                          contiguous ? whole.type.layout() : Layout::Any, whole.type.readonly(), whole.type.aligned());
  return selection;
}

}  // namespace

void refuse_index(const Context& c, const Val& index) {
  Diagnostic diagnostic = c.error(Code::Index, "an array cannot be indexed with {}", index.type.str());
  if (index.type.is_float()) {
    const Op source = c.b.function()[index.id()].op;
    const bool is_rounded =
        source == Op::Floor || source == Op::Ceil || source == Op::FTrunc || source == Op::RoundEven;
    diagnostic.help("{}", is_rounded
                              ? "in a kernel, as in Numba, floor, ceil and trunc give a float; put int() round it"
                          : source == Op::FDiv ? "'/' gives a float; use '//' or int()"
                                               : "convert it with int()");
  }
  if (index.type.is(Scalar::Bool)) diagnostic.help("NumPy would take it for a mask; int() makes it 0 or 1");
  if (index.type.is(TypeKind::Enum)) diagnostic.help("take its .value, or derive the class from IntEnum");
  if (is_array_like(index.type)) diagnostic.help("loop over its elements");
  diagnostic.raise();
}

std::optional<std::int64_t> window_length(const Context& c, const Val& slice) {
  const Vals bounds = members_of(slice);
  if (!bounds[1].type.is_integer() || !bounds[2].is_none()) return std::nullopt;
  if (!bounds[0].type.is_integer() && !bounds[0].is_none()) return std::nullopt;
  const ir::Function& function = c.b.function();
  const std::uint64_t length =
      sample_of(function, bounds[1].id(), 0) - (bounds[0].is_none() ? 0 : sample_of(function, bounds[0].id(), 0));
  return length > 0 && length <= limits::kSmallElements ? std::optional(length) : std::nullopt;
}

Selection select_from(Context& c, const Val& array, const Val& index) { return select(c, array, index, true); }

ValueId element_address(Context& c, const Val& array, const Val& index) {
  const Selection selection = select_from(c, array, index);
  if (!selection.is_element) {
    c.error(Code::Index, "one element of {} is needed here, so give {}", array.type.str(),
            count_of(array.type.rank(), "integer"))
        .raise();
  }
  return selection.view.data;
}

Val row_at(Context& c, const Val& array, ValueId position) {
  const auto [view, is_element] = select(c, array, {Scalar::UInt64, {position}}, false);
  return is_element ? view.load(c, view.data) : view.val();
}

}  // namespace kukri::builtins
