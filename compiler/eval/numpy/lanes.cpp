#include "compiler/eval/numpy/lanes.hpp"

#include <cstring>
#include <limits>

#include "compiler/eval/numpy/broadcast.hpp"

namespace kukri::eval {
namespace {

// An element as it lies in memory, where that is no type of C++'s. A bool's byte may hold anything.
struct Flag {
  std::uint8_t byte;
};
template <Repr Format>
struct Half {
  static constexpr Repr kFormat = Format;

  float value() const {
    static const auto* const table = [] {
      auto* const all = new std::array<float, 1 << 16>;
      for (std::size_t i = 0; i < all->size(); ++i) (*all)[i] = static_cast<float>(float_value(i, Format));
      return all;
    }();
    return (*table)[bits];
  }

  std::uint16_t bits;
};

template <class T>
concept IsHalf = requires { T::kFormat; };
template <class T>
concept IsComplex = requires(T number) { number.imag(); };

template <class Work>
void with_stored(Scalar type, Work work) {
  switch (type) {
    case Scalar::Bool: return work(Flag{});
    case Scalar::Int8: return work(std::int8_t{});
    case Scalar::Int16: return work(std::int16_t{});
    case Scalar::Int32: return work(std::int32_t{});
    case Scalar::Int64: return work(std::int64_t{});
    case Scalar::UInt8: return work(std::uint8_t{});
    case Scalar::UInt16: return work(std::uint16_t{});
    case Scalar::UInt32: return work(std::uint32_t{});
    case Scalar::UInt64: return work(std::uint64_t{});
    case Scalar::Float16: return work(Half<Repr::F16>{});
    case Scalar::BFloat16: return work(Half<Repr::BF16>{});
    case Scalar::Float32: return work(float{});
    case Scalar::Float64: return work(double{});
    case Scalar::Complex64: return work(std::complex<float>{});
    case Scalar::Complex128: return work(Complex{});
  }
}

/// As NumPy on x86-64: through a signed integer of 32 or 64 bits, whose lowest value stands for all that do not fit.
template <class To>
To truncated(double value) {
  using Limits = std::numeric_limits<To>;
  if (!(value >= static_cast<double>(Limits::min()) && value < static_cast<double>(Limits::max()) + 1))
    note_float_error();
  if (std::is_same_v<To, std::uint64_t> && value >= 0x1p63)
    return static_cast<To>(value < 0x1p64 ? static_cast<std::uint64_t>(value) : 0);
  constexpr double kLimit = sizeof(To) < 4 || std::is_same_v<To, std::int32_t> ? 0x1p31 : 0x1p63;
  return static_cast<To>(static_cast<std::int64_t>(std::fabs(value) < kLimit ? value : -kLimit));
}

template <class To, class From>
To converted(From value) {
  if constexpr (std::is_same_v<From, Flag>) {
    return converted<To>(value.byte != 0 ? 1 : 0);
  } else if constexpr (IsHalf<From>) {
    return converted<To>(value.value());
  } else if constexpr (std::is_same_v<To, Flag>) {
    return {value != From{}};
  } else if constexpr (IsHalf<To>) {
    weigh(30);
    const auto wide = converted<double>(value);
    note_narrowing(wide, To::kFormat == Repr::F16 ? Scalar::Float16 : Scalar::BFloat16);
    return {static_cast<std::uint16_t>(float_bits(wide, To::kFormat))};
  } else if constexpr (IsComplex<From> && !IsComplex<To>) {
    note_float_error();  // NumPy warns that the imaginary part is lost.
    return converted<To>(value.real());
  } else if constexpr (std::is_same_v<From, std::complex<float>>) {
    // NumPy multiplies up to a few parts in single precision, where a lane has room for any product.
    for (const double part : {value.real(), value.imag()}) note_narrowing(part * part * part * part, Scalar::Float32);
    return To(value);
  } else if constexpr (IsComplex<To> && !IsComplex<From>) {
    return To(converted<typename To::value_type>(value));
  } else if constexpr (std::is_floating_point_v<From> && !std::is_floating_point_v<To>) {
    return truncated<To>(value);
  } else if constexpr (std::is_same_v<From, Int> && std::is_floating_point_v<To>) {
    // The processor converts 64 bits by itself.
    const auto low = static_cast<std::int64_t>(value);
    return low == value ? static_cast<To>(low) : static_cast<To>(value);
  } else {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): an int8 is a number.
  }
}

template <class Lane, class Stored>
Lane load(const std::byte* address, Stored stored) {
  std::memcpy(&stored, address, sizeof stored);
  return converted<Lane>(stored);
}

template <class Lane, class Stored>
void save(std::byte* address, Lane value, Stored stored) {
  stored = converted<Stored>(value);
  std::memcpy(address, &stored, sizeof stored);
}

/// Whether the array's first axis is the one whose elements are closest. Absent if it has no two axes to tell by.
std::optional<bool> is_in_fortran_order(const rt::ArrayView& view) {
  if (view.shape.size() < 2) return std::nullopt;
  Shape steps;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] != 0) steps.push_back(std::abs(view.strides[axis]));
  }
  return steps.size() > 1 ? std::optional(std::ranges::is_sorted(steps)) : std::nullopt;
}

}  // namespace

template <class Lane>
Lane lane_of(Number number) {
  std::byte memory[sizeof(Complex)];
  number.store(memory);
  Lane value{};
  with_stored(number.type, [&](auto stored) { value = load<Lane>(memory, stored); });
  return value;
}

template <class Lane>
Number number_of(Lane value, Scalar type) {
  std::byte memory[sizeof(Complex)];
  with_stored(type, [&](auto stored) { save(memory, value, stored); });
  return Number::load(type, memory);
}

Walk::Walk(const rt::ArrayView& view) : address_(view.data) {
  for (std::size_t axis = view.shape.size(); axis-- > 0;) {
    if (view.shape[axis] <= 1) continue;
    (inner_.extent == 1 ? inner_ : outer_.emplace_back()) = {view.shape[axis], view.strides[axis]};
  }
}

void Walk::carry() {
  address_ -= (inner_.extent - 1) * inner_.stride;
  inner_.at = 0;
  for (Axis& axis : outer_) {
    if (++axis.at < axis.extent) {
      address_ += axis.stride;
      return;
    }
    address_ -= (axis.extent - 1) * axis.stride;
    axis.at = 0;
  }
}

template <class Lane>
void Reader<Lane>::refill() {
  const std::span<Lane> part(run_.data(), std::min(left_, kRun));
  with_stored(type_, [&](auto stored) {
    for (Lane& each : part) each = load<Lane>(walk_.next(), stored);
  });
  left_ -= std::ssize(part);
  at_ = 0;
}

template <class Lane>
void write_run(Walk& walk, Scalar type, std::span<const Lane> run) {
  with_stored(type, [&](auto stored) {
    for (const Lane each : run) save(walk.next(), each, stored);
  });
}

Broadcast::Broadcast(std::span<const Value> given, Scalar type) {
  weigh(350 * std::ssize(given));
  Shape shape;
  std::optional<bool> is_fortran;
  operands.reserve(given.size());
  for (const Value& each : given) {
    const rt::ArrayView& view = host_view(operands.emplace_back(as_array(each)));
    if (view.shape != shape) shape = broadcast_shapes(shape, view.shape);
    if (const std::optional<bool> own = is_in_fortran_order(view)) is_fortran = is_fortran.value_or(true) && *own;
  }
  result = zeroed(type, shape, is_fortran == true ? Layout::F : Layout::C);
  const auto in_memory_order = [&](rt::ArrayView view) {
    return is_fortran == true ? reversed_axes(std::move(view)) : std::move(view);
  };
  sources.reserve(given.size());
  for (const Value& operand : operands) sources.push_back(in_memory_order(broadcast_to(host_view(operand), shape)));
  target = in_memory_order(host_view(result));
}

template Int lane_of(Number);
template double lane_of(Number);
template Complex lane_of(Number);
template Number number_of(bool, Scalar);
template Number number_of(Int, Scalar);
template Number number_of(double, Scalar);
template Number number_of(Complex, Scalar);
template class Reader<Int>;
template class Reader<double>;
template class Reader<Complex>;
template void write_run(Walk&, Scalar, std::span<const Int>);
template void write_run(Walk&, Scalar, std::span<const double>);
template void write_run(Walk&, Scalar, std::span<const Complex>);

}  // namespace kukri::eval
