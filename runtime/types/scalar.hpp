// The numeric types, the machine types that hold them, and numbers as raw bits.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <optional>
#include <string_view>

namespace kukri {

/// A machine type. Integers have no sign: operations do.
enum class Repr : std::uint8_t { Void, I1, I8, I16, I32, I64, F16, BF16, F32, F64, Ptr };

int bit_width(Repr repr);
int byte_size(Repr repr);
std::string_view name_of(Repr repr);
inline bool is_integer(Repr repr) { return repr >= Repr::I1 && repr <= Repr::I64; }
inline bool is_float(Repr repr) { return repr >= Repr::F16 && repr <= Repr::F64; }

/// The low bits of `bits` that `repr` holds, extended with zeros or with their sign.
std::uint64_t zero_extend(std::uint64_t bits, Repr repr);
std::int64_t sign_extend(std::uint64_t bits, Repr repr);

/// Between a double and the bits of a float of any width, rounding to nearest even.
std::uint64_t float_bits(double value, Repr repr);
double float_value(std::uint64_t bits, Repr repr);

/// Truncates toward zero and saturates; NaN gives 0.
std::uint64_t saturate(double value, Repr repr, bool is_signed);

enum class Scalar : std::uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128,
};
inline constexpr int kScalarCount = 15;

inline bool is_signed(Scalar s) { return s >= Scalar::Int8 && s <= Scalar::Int64; }
inline bool is_unsigned(Scalar s) { return s >= Scalar::UInt8 && s <= Scalar::UInt64; }
inline bool is_integer(Scalar s) { return is_signed(s) || is_unsigned(s); }
inline bool is_float(Scalar s) { return s >= Scalar::Float16 && s <= Scalar::Float64; }
inline bool is_complex(Scalar s) { return s >= Scalar::Complex64; }

std::string_view name_of(Scalar scalar);
std::optional<Scalar> scalar_named(std::string_view name);
/// The machine type of a value, or of each half of a complex one.
Repr repr_of(Scalar scalar);
int byte_size(Scalar scalar);
/// The type of `z.real`; any other type is its own.
Scalar real_part(Scalar scalar);

/// A number of a definite type. Only a complex one uses the second word.
struct Number {
  Scalar type = Scalar::Int64;
  std::array<std::uint64_t, 2> bits = {};

  static Number of(std::int64_t value) { return {Scalar::Int64, {static_cast<std::uint64_t>(value), 0}}; }
  static Number of(double value) { return {Scalar::Float64, {float_bits(value, Repr::F64), 0}}; }
  static Number of(std::complex<double> value);
  static Number load(Scalar type, const void* memory);

  void store(void* memory) const;
  /// Converts as a kernel does; a complex number loses its imaginary part.
  Number to(Scalar target) const;
  std::int64_t as_int() const { return static_cast<std::int64_t>(to(Scalar::Int64).bits[0]); }
  double real() const;
  double imag() const;
};

}  // namespace kukri
