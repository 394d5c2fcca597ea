#include "runtime/types/scalar.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace kukri {
namespace {

struct ReprRow {
  std::string_view name;
  int bits;
};
constexpr ReprRow kReprs[] = {{"void", 0}, {"i1", 1},    {"i8", 8},   {"i16", 16}, {"i32", 32}, {"i64", 64},
                              {"f16", 16}, {"bf16", 16}, {"f32", 32}, {"f64", 64}, {"ptr", 64}};

struct ScalarRow {
  std::string_view name;
  Repr repr;
};
constexpr ScalarRow kScalars[kScalarCount] = {
    {"bool", Repr::I1},     {"int8", Repr::I8},       {"int16", Repr::I16},      {"int32", Repr::I32},
    {"int64", Repr::I64},   {"uint8", Repr::I8},      {"uint16", Repr::I16},     {"uint32", Repr::I32},
    {"uint64", Repr::I64},  {"float16", Repr::F16},   {"bfloat16", Repr::BF16},  {"float32", Repr::F32},
    {"float64", Repr::F64}, {"complex64", Repr::F32}, {"complex128", Repr::F64},
};

/// The layout of a 16-bit float.
struct HalfFormat {
  explicit HalfFormat(Repr repr) : fraction(repr == Repr::F16 ? 10 : 7), bias(repr == Repr::F16 ? 15 : 127) {}

  std::uint64_t infinity() const { return static_cast<std::uint64_t>(2 * bias + 1) << fraction; }

  int fraction, bias;
};

/// For an exponent from -1022 to 1023. A product with it is much quicker than `std::ldexp`.
double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52); }

std::uint64_t half_bits(double value, HalfFormat format) {
  const std::uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | format.infinity() | (1U << (format.fraction - 1));
  if (std::isinf(value)) return sign | format.infinity();
  if (value == 0) return sign;
  const int own = static_cast<int>(std::bit_cast<std::uint64_t>(std::fabs(value)) >> 52) - 1023;
  const int exponent = std::max(own, 1 - format.bias);
  // The significand keeps its leading bit, which carries into the exponent field as rounding needs.
  const auto significand =
      static_cast<std::uint64_t>(std::nearbyint(std::fabs(value) * power_of_two(format.fraction - exponent)));
  const auto biased = static_cast<std::uint64_t>(exponent + format.bias - 1);
  return sign | std::min((biased << format.fraction) + significand, format.infinity());
}

double half_value(std::uint64_t bits, HalfFormat format) {
  const std::uint64_t magnitude = bits & 0x7FFF;
  const int biased = static_cast<int>(magnitude >> format.fraction);
  const std::uint64_t leading = std::uint64_t{1} << format.fraction;
  const std::uint64_t significand = (magnitude & (leading - 1)) | (biased != 0 ? leading : 0);
  double value = static_cast<double>(significand) * power_of_two(std::max(biased, 1) - format.bias - format.fraction);
  if (magnitude >= format.infinity()) value = magnitude == format.infinity() ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -value : value;
}

std::uint64_t real_bits(const Number& number, Repr repr) {
  // Going through double would round twice.
  if (repr == Repr::F32 && number.type == Scalar::UInt64) return float_bits(static_cast<float>(number.bits[0]), repr);
  if (repr == Repr::F32 && number.type == Scalar::Int64) return float_bits(static_cast<float>(number.as_int()), repr);
  return float_bits(number.real(), repr);
}

}  // namespace

int bit_width(Repr repr) { return kReprs[static_cast<int>(repr)].bits; }
int byte_size(Repr repr) { return (bit_width(repr) + 7) / 8; }
std::string_view name_of(Repr repr) { return kReprs[static_cast<int>(repr)].name; }

std::uint64_t zero_extend(std::uint64_t bits, Repr repr) {
  const int unused = 64 - bit_width(repr);
  return bits << unused >> unused;
}

std::int64_t sign_extend(std::uint64_t bits, Repr repr) {
  const int unused = 64 - bit_width(repr);
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

std::uint64_t float_bits(double value, Repr repr) {
  if (repr == Repr::F64) return std::bit_cast<std::uint64_t>(value);
  if (repr == Repr::F32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return half_bits(value, HalfFormat(repr));
}

double float_value(std::uint64_t bits, Repr repr) {
  if (repr == Repr::F64) return std::bit_cast<double>(bits);
  if (repr == Repr::F32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return half_value(bits, HalfFormat(repr));
}

std::uint64_t saturate(double value, Repr repr, bool is_signed) {
  if (std::isnan(value)) return 0;
  const double limit = std::ldexp(1.0, bit_width(repr) - (is_signed ? 1 : 0));
  const std::uint64_t highest = zero_extend(~std::uint64_t{0}, repr) >> (is_signed ? 1 : 0);
  if (value >= limit) return highest;
  if (!is_signed) return value <= 0 ? 0 : static_cast<std::uint64_t>(value);
  return value <= -limit ? highest + 1 : zero_extend(static_cast<std::int64_t>(value), repr);
}

std::string_view name_of(Scalar scalar) { return kScalars[static_cast<int>(scalar)].name; }
Repr repr_of(Scalar scalar) { return kScalars[static_cast<int>(scalar)].repr; }
int byte_size(Scalar scalar) { return byte_size(repr_of(scalar)) * (is_complex(scalar) ? 2 : 1); }

std::optional<Scalar> scalar_named(std::string_view name) {
  for (int i = 0; i < kScalarCount; ++i) {
    if (kScalars[i].name == name) return static_cast<Scalar>(i);
  }
  return std::nullopt;
}

Scalar real_part(Scalar scalar) {
  if (!is_complex(scalar)) return scalar;
  return scalar == Scalar::Complex64 ? Scalar::Float32 : Scalar::Float64;
}

Number Number::of(std::complex<double> value) {
  return {Scalar::Complex128, {float_bits(value.real(), Repr::F64), float_bits(value.imag(), Repr::F64)}};
}

Number Number::load(Scalar type, const void* memory) {
  Number number{type};
  const int size = byte_size(repr_of(type));
  std::memcpy(&number.bits[0], memory, size);
  if (is_complex(type)) std::memcpy(&number.bits[1], static_cast<const char*>(memory) + size, size);
  if (type == Scalar::Bool) number.bits[0] = number.bits[0] != 0 ? 1 : 0;
  return number;
}

void Number::store(void* memory) const {
  const int size = byte_size(repr_of(type));
  std::memcpy(memory, &bits[0], size);
  if (is_complex(type)) std::memcpy(static_cast<char*>(memory) + size, &bits[1], size);
}

double Number::real() const {
  if (is_float(repr_of(type))) return float_value(bits[0], repr_of(type));
  if (is_signed(type)) return static_cast<double>(sign_extend(bits[0], repr_of(type)));
  return static_cast<double>(bits[0]);
}

double Number::imag() const { return is_complex(type) ? float_value(bits[1], repr_of(type)) : 0.0; }

Number Number::to(Scalar target) const {
  if (target == type) return *this;
  const Repr repr = repr_of(target);
  if (target == Scalar::Bool) return {target, {real() != 0 || imag() != 0 ? 1U : 0U, 0}};
  if (is_float(repr)) return {target, {real_bits(*this, repr), is_complex(target) ? float_bits(imag(), repr) : 0}};
  if (is_float(repr_of(type))) {
    // The GPU has no conversion to 8 bits: it converts to 16 and keeps the low byte.
    return {target, {zero_extend(saturate(real(), std::max(repr, Repr::I16), is_signed(target)), repr), 0}};
  }
  const std::uint64_t wide = is_signed(type) ? sign_extend(bits[0], repr_of(type)) : bits[0];
  return {target, {zero_extend(wide, repr), 0}};
}

}  // namespace kukri
