// NumPy's sums, extremes and products of matrices.
#include <numeric>
#include <utility>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/numpy/lanes.hpp"
#include "compiler/eval/numpy/numpy_numbers.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;
using ast::BinaryOp;

/// Small integers are added up in 64 bits.
Scalar accumulator_for(Scalar type) {
  return is_float(repr_of(type)) ? type : is_unsigned(type) ? Scalar::UInt64 : Scalar::Int64;
}

Scalar at_least_single(Scalar type) { return is_float(type) && byte_size(type) == 2 ? Scalar::Float32 : type; }

template <class Lane>
Lane combined(BinaryOp op, Scalar type, Lane a, Lane b) {
  return rounded_to(type, operate(op, a, b));
}

/// The arguments of a reduction, as lines of elements that each give one result.
struct Lines {
  /// Without an axis there is one line, which NumPy goes through as it lies in memory unless it must count places.
  explicit Lines(Args a, bool counts_places = false) {
    a.allow(2, {"axis"});
    array = as_array(a.require(0));
    const rt::ArrayView& whole = host_view(array);
    type = require_scalar(whole.element);
    spend_on(whole);
    weigh(500);
    std::vector<std::size_t> axes(whole.shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    const auto step = [&](std::size_t axis) { return std::abs(whole.strides[axis]); };
    if (const Value given = a.find(1, "axis").value_or(Value()); given.is<None>()) {
      length = whole.size();
      if (!counts_places) std::ranges::sort(axes, {}, [&](std::size_t axis) { return std::pair(-step(axis), axis); });
    } else {
      const std::size_t along = axis_from(given, axes.size());
      length = whole.shape[along];
      std::erase(axes, along);
      for (const std::size_t axis : axes) {
        shape.push_back(whole.shape[axis]);
        is_innermost = is_innermost && (whole.shape[axis] == 1 || step(axis) > step(along));
      }
      axes.push_back(along);
      weigh(is_innermost ? 0 : 10 * whole.size());
    }
    view = {whole.data, whole.element, {}, {}};
    for (const std::size_t axis : axes) {
      view.shape.push_back(whole.shape[axis]);
      view.strides.push_back(whole.strides[axis]);
    }
  }

  /// `line` must read `length` elements each time.
  template <class Lane, class Line>
  Value reduce(Scalar result, Line line) const {
    Reader<Lane> reader(view);
    if (shape.empty()) return number_of(line(reader), result);
    return computed(result, shape, [&] { return line(reader); });
  }

  Value array;
  Scalar type;
  rt::ArrayView view;
  Shape shape;  ///< The result's.
  std::int64_t length;
  bool is_innermost = true;
};

template <class Lane>
Lane folded(BinaryOp op, Scalar type, Lane total, Reader<Lane>& reader, std::int64_t count) {
  for (; count > 0; --count) total = combined(op, type, total, reader.next());
  return total;
}

/// In NumPy's order, on which the rounding depends: halves, down to blocks that are summed in eight floats at once.
template <class Lane>
Lane pairwise_sum(Scalar type, Reader<Lane>& reader, std::int64_t count) {
  constexpr std::int64_t kWidth = std::is_same_v<Lane, Complex> ? 4 : 8;
  const auto add = [type](Lane a, Lane b) { return combined(BinaryOp::Add, type, a, b); };
  if (count > 16 * kWidth) {
    const std::int64_t half = count / 2 / kWidth * kWidth;
    const Lane first = pairwise_sum(type, reader, half);
    return add(first, pairwise_sum(type, reader, count - half));
  }
  std::array<Lane, kWidth> totals{};
  for (std::int64_t round = 0; round < count / kWidth; ++round) {
    for (Lane& total : totals) total = add(total, reader.next());
  }
  for (std::int64_t gap = 1; gap < kWidth && count >= kWidth; gap *= 2) {
    for (std::int64_t i = 0; i < kWidth; i += 2 * gap) totals[i] = add(totals[i], totals[i + gap]);
  }
  return folded(BinaryOp::Add, type, totals[0], reader, count % kWidth);
}

/// Along any axis but the innermost, NumPy adds whole rows one after another.
template <class Lane>
Lane total_of(const Lines& lines, Scalar type, Reader<Lane>& reader) {
  return lines.is_innermost ? pairwise_sum(at_least_single(type), reader, lines.length)
                            : folded(BinaryOp::Add, type, Lane{}, reader, lines.length);
}

Value sum(Args a) {
  const Lines lines(a);
  const Scalar type = accumulator_for(lines.type);
  return with_lane(type, [&]<class Lane>(Lane) {
    return lines.reduce<Lane>(type, [&](Reader<Lane>& reader) { return total_of(lines, type, reader); });
  });
}

Value mean(Args a) {
  const Lines lines(a);
  const Scalar type = is_float(repr_of(lines.type)) ? lines.type : Scalar::Float64;
  const auto in_lane = [&]<class Lane>(Lane count) {
    return lines.reduce<Lane>(type, [&](Reader<Lane>& reader) {
      return operate(BinaryOp::Div, total_of(lines, at_least_single(type), reader), count);
    });
  };
  if (lines.length == 0) note_float_error();
  const auto count = static_cast<double>(lines.length);
  return is_complex(type) ? in_lane(Complex(count)) : in_lane(count);
}

Value product(Args a) {
  const Lines lines(a);
  const Scalar type = accumulator_for(lines.type);
  const Scalar working = lines.is_innermost ? at_least_single(type) : type;
  return with_lane(type, [&]<class Lane>(Lane) {
    return lines.reduce<Lane>(
        type, [&](Reader<Lane>& reader) { return folded(BinaryOp::Mult, working, Lane{1}, reader, lines.length); });
  });
}

/// The first NaN wins.
Value extreme(Args a, bool greatest, bool as_place) {
  const Lines lines(a, as_place);
  return with_real_lane(lines.type, [&]<class Lane>(Lane) {
    const auto search = [&](Reader<Lane>& reader) {
      if (lines.length == 0) give_up("an empty array has no least or greatest element");
      std::pair<Int, Lane> best(0, reader.next());
      for (std::int64_t i = 1; i < lines.length; ++i) {
        const Lane each = reader.next();
        const bool loses = greatest ? each <= best.second : each >= best.second;
        if (!loses && best.second == best.second) best = {i, each};  // NOLINT(misc-redundant-expression)
      }
      return best;
    };
    if (as_place) return lines.reduce<Lane>(Scalar::Int64, [&](Reader<Lane>& reader) { return search(reader).first; });
    return lines.reduce<Lane>(lines.type, [&](Reader<Lane>& reader) { return search(reader).second; });
  });
}

/// `np.any` looks for a true element, and `np.all` for a false one.
Value holds_truth(Args a, bool wanted) {
  const Lines lines(a);
  return lines.reduce<Complex>(Scalar::Bool, [&](Reader<Complex>& reader) {
    bool found = false;
    for (std::int64_t i = 0; i < lines.length; ++i) found = (reader.next() != 0.0) == wanted || found;
    return found == wanted;
  });
}

Value running(Args a, BinaryOp op) {
  const Value array = as_array(a.only());
  const rt::ArrayView& view = host_view(array);
  const Scalar type = accumulator_for(require_scalar(view.element));
  return with_lane(type, [&]<class Lane>(Lane total) {
    Reader<Lane> reader(view);
    bool is_first = true;
    return computed(type, {view.size()}, [&] {
      return total = std::exchange(is_first, false) ? reader.next() : combined(op, type, total, reader.next());
    });
  });
}

Value sorted(Args a) {
  const Value array = as_array(a.only());
  const rt::ArrayView& view = host_view(array);
  if (view.shape.size() != 1) give_up("the evaluator sorts only arrays of one dimension");
  spend(view.size());
  return with_real_lane(require_scalar(view.element), [&]<class Lane>(Lane) {
    Reader<Lane> reader(view);
    std::vector<Lane> numbers(view.size());
    for (Lane& number : numbers) number = reader.next();
    // NaNs go last.
    std::sort(numbers.begin(), std::partition(numbers.begin(), numbers.end(),
                                              [](Lane x) { return x <= x; }));  // NOLINT(misc-redundant-expression)
    return computed(view.element, view.shape, [next = numbers.begin()]() mutable { return *next++; });
  });
}

}  // namespace

Value matrix_product(const Value& left, const Value& right) {
  weigh(500);
  const Values arrays = {as_array(left), as_array(right)};
  const rt::ArrayView& a = host_view(arrays[0]);
  const rt::ArrayView& b = host_view(arrays[1]);
  if (a.shape.empty() || b.shape.empty() || a.shape.size() > 2 || b.shape.size() > 2 || a.shape.back() != b.shape[0])
    give_up("the evaluator multiplies only vectors and matrices whose inner extents agree");
  Shape shape(a.shape.begin(), a.shape.end() - 1);
  shape.insert(shape.end(), b.shape.begin() + 1, b.shape.end());
  const Scalar type = promote(require_scalar(a.element), require_scalar(b.element));
  const Scalar working = at_least_single(type);
  // Both are seen as the factors of every term: by row, then by column, then along the inner axis.
  const std::int64_t inner = b.shape.front();
  const Shape terms = {a.shape.size() == 2 ? a.shape.front() : 1, b.shape.size() == 2 ? b.shape.back() : 1, inner};
  spend_on(rt::ArrayView::contiguous(nullptr, type, terms));
  return with_lane(type, [&]<class Lane>(Lane) {
    Reader<Lane> rows({a.data, a.element, terms, {a.strides.front(), 0, a.strides.back()}});
    Reader<Lane> columns({b.data, b.element, terms, {0, b.strides.back(), b.strides.front()}});
    return unwrapped(computed(type, shape, [&] {
      Lane total{};
      for (std::int64_t k = 0; k < inner; ++k)
        total = combined(BinaryOp::Add, working, total, combined(BinaryOp::Mult, working, rows.next(), columns.next()));
      return total;
    }));
  });
}

void add_reductions(NativeTable& table) {
  table["numpy.sum"] = sum;
  table["numpy.mean"] = mean;
  table["numpy.prod"] = product;
  table["numpy.any"] = [](Args a) { return holds_truth(a, true); };
  table["numpy.all"] = [](Args a) { return holds_truth(a, false); };
  for (const bool greatest : {false, true}) {
    const std::string name = greatest ? "max" : "min";
    table["numpy." + name] = table["numpy.a" + name] = [greatest](Args a) { return extreme(a, greatest, false); };
    table["numpy.arg" + name] = [greatest](Args a) { return extreme(a, greatest, true); };
  }
  table["numpy.cumsum"] = [](Args a) { return running(a, BinaryOp::Add); };
  table["numpy.cumprod"] = [](Args a) { return running(a, BinaryOp::Mult); };
  table["numpy.sort"] = sorted;
  table["numpy.dot"] = table["numpy.matmul"] = [](Args a) {
    a.allow(2);
    return matrix_product(a.require(0), a.require(1));
  };
  table["numpy.outer"] = [](Args a) {
    a.allow(2);
    return binary(BinaryOp::Mult, reshaped(as_array(a.require(0)), {-1, 1}), reshaped(as_array(a.require(1)), {-1}));
  };
}

}  // namespace kukri::eval
