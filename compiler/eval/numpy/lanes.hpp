// Goes through the elements of arrays at the speed of typed loops. Each number is widened to its *lane*: Int for a bool
// or an integer, double for a float, and Complex. Elements come in C order, whatever the layout.
#pragma once

#include <array>
#include <tuple>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/numpy/arrays.hpp"
#include "compiler/eval/numpy/float_errors.hpp"

namespace kukri::eval {

/// Calls `work` with a zero of the type's lane.
template <class Work>
auto with_lane(Scalar type, Work work) {
  return is_complex(type) ? work(Complex()) : is_float(type) ? work(0.0) : work(Int{0});
}

/// Likewise, but gives up for a complex type.
template <class Work>
auto with_real_lane(Scalar type, Work work) {
  if (is_complex(type)) give_up("real numbers are needed here, not {}", name_of(type));
  return is_float(type) ? work(0.0) : work(Int{0});
}

/// Both convert as NumPy's `astype` does.
template <class Lane>
Lane lane_of(Number number);
template <class Lane>
Number number_of(Lane value, Scalar type);

/// A result in the middle of a computation, rounded to the type that it is done in. Integers wrap when they are
/// written.
inline Int rounded_to(Scalar, Int value) { return value; }
inline double rounded_to(Scalar type, double value) {
  if (type == Scalar::Float64 || type == Scalar::Complex128) return value;
  if (type == Scalar::Float32 || type == Scalar::Complex64) return static_cast<float>(value);
  note_narrowing(value, type);
  weigh(25);
  return float_value(float_bits(value, repr_of(type)), repr_of(type));
}
inline Complex rounded_to(Scalar type, Complex value) {
  return {rounded_to(type, value.real()), rounded_to(type, value.imag())};
}

/// The addresses of an array's elements.
class Walk {
 public:
  explicit Walk(const rt::ArrayView& view);

  std::byte* next() {
    std::byte* const address = address_;
    if (++inner_.at < inner_.extent) {
      address_ += inner_.stride;
    } else {
      carry();
    }
    return address;
  }

 private:
  struct Axis {
    std::int64_t extent = 1, stride = 0, at = 0;
  };

  void carry();

  std::byte* address_;
  Axis inner_;
  std::vector<Axis> outer_;  // From the inside out.
};

/// Elements are converted this many at a time.
inline constexpr std::int64_t kRun = 128;

template <class Lane>
class Reader {
 public:
  explicit Reader(const rt::ArrayView& view) : walk_(view), type_(require_scalar(view.element)), left_(view.size()) {}

  Lane next() {
    if (at_ == kRun) refill();
    return run_[at_++];
  }

 private:
  void refill();

  Walk walk_;
  Scalar type_;
  std::int64_t left_, at_ = kRun;
  std::array<Lane, kRun> run_;
};

template <class Lane>
void write_run(Walk& walk, Scalar type, std::span<const Lane> run);

/// Stores what `next()` gives into each element. That is a lane, or a bool.
template <class Next>
void write_elements(const rt::ArrayView& view, Next next) {
  using Lane = std::conditional_t<std::is_same_v<decltype(next()), bool>, Int, decltype(next())>;
  const Scalar type = require_scalar(view.element);
  spend_on(view);
  Walk walk(view);
  std::array<Lane, kRun> run;
  for (std::int64_t left = view.size(); left > 0; left -= kRun) {
    const std::span<Lane> part(run.data(), std::min(left, kRun));
    spend(0);  // The elements may be costly.
    for (Lane& each : part) each = next();
    write_run<Lane>(walk, type, part);
  }
}

/// A new array of what `next()` gives.
template <class Next>
Value computed(Type element, Shape shape, Next next) {
  Value array = zeroed(element, std::move(shape));
  write_elements(host_view(array), std::move(next));
  return array;
}

/// An array whose elements are computed when they are first needed, so `at` must own all that it reads. That is given
/// each element's place in memory.
template <class At>
Value generated(Type element, Shape shape, Layout layout, At at) {
  require_scalar(element);
  return make<Array>(element, std::move(shape), layout, [at](const rt::ArrayView& view) {
    weigh_fresh_memory(view);
    write_elements(rt::ArrayView::contiguous(view.data, view.element, {view.size()}),
                   [&, index = std::int64_t{0}]() mutable { return at(index++); });
  });
}

/// A ufunc's operands and its new result, under one shape.
struct Broadcast {
  Broadcast(std::span<const Value> given, Scalar type);

  Values operands;
  std::vector<rt::ArrayView> sources;
  Value result;
  rt::ArrayView target;
};

/// Applies a function of these lanes to Numbers and Arrays that broadcast. Numbers alone give a Number.
template <class... Lanes, class Function>
Value map_elements(const std::array<Value, sizeof...(Lanes)>& operands, Scalar type, Function function) {
  return [&]<std::size_t... Place>(std::index_sequence<Place...>) -> Value {
    if (std::ranges::all_of(operands, &Value::is<Number>))
      return number_of(function(lane_of<Lanes>(*operands[Place].template as<Number>())...), type);
    const Broadcast all(operands, type);
    std::tuple<Reader<Lanes>...> readers(all.sources[Place]...);
    write_elements(all.target, [&] { return function(std::get<Place>(readers).next()...); });
    return all.result;
  }(std::index_sequence_for<Lanes...>());
}

}  // namespace kukri::eval
