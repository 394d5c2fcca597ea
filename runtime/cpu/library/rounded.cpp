#include <bit>
#include <cfenv>
#include <cmath>
#include <type_traits>

#include "runtime/cpu/library/functions.hpp"
#include "runtime/types/scalar.hpp"

namespace kukri::rt::cpu {
namespace {

/// Hides a value from the compiler, which would otherwise move arithmetic past a change of the rounding.
template <class T>
T pinned(T value) {
  const volatile T copy = value;
  return copy;
}

template <int Mode, class Compute>
auto rounding(Compute compute) {
  const int before = std::fegetround();
  std::fesetround(Mode);
  const auto result = pinned(compute());
  std::fesetround(before);
  return result;
}

/// As PTX's `cvt` does: it saturates, and a NaN gives the sign bit unless both types have 32 bits.
template <class Integer, class Float>
Integer saturated(Float whole) {
  constexpr Repr kRepr = sizeof(Integer) == 8 ? Repr::I64 : Repr::I32;
  if (std::isnan(whole) && sizeof(Integer) + sizeof(Float) > 8)
    return static_cast<Integer>(1ULL << (bit_width(kRepr) - 1));
  return static_cast<Integer>(saturate(whole, kRepr, std::is_signed_v<Integer>));
}

template <int Mode, class To, class From>
To converted(From x) {
  if constexpr (std::is_integral_v<To>) {
    return saturated<To>(rounding<Mode>([x] { return std::nearbyint(pinned(x)); }));
  } else {
    // A long double holds each exactly, and so leaves one rounding.
    const auto exact = static_cast<long double>(x);
    return rounding<Mode>([exact] { return static_cast<To>(pinned(exact)); });
  }
}

template <int Mode, class T>
void add_width(Functions& functions, const std::string& mode) {
  const bool wide = sizeof(T) == 8;
  const std::string letter = wide ? "d" : "f";
  const std::string type = wide ? "double" : "float";
  const auto add = [&](const std::string& name, auto function) { functions.add(name + mode, function); };
  add(letter + "add", [](T x, T y) { return rounding<Mode>([=] { return pinned(x) + y; }); });
  add(letter + "sub", [](T x, T y) { return rounding<Mode>([=] { return pinned(x) - y; }); });
  add(letter + "mul", [](T x, T y) { return rounding<Mode>([=] { return pinned(x) * y; }); });
  add(letter + "div", [](T x, T y) { return rounding<Mode>([=] { return pinned(x) / y; }); });
  add(letter + "rcp", [](T x) { return rounding<Mode>([=] { return 1 / pinned(x); }); });
  add(letter + "sqrt", [](T x) { return rounding<Mode>([=] { return std::sqrt(pinned(x)); }); });
  add(wide ? "fma" : "fmaf", [](T x, T y, T z) { return rounding<Mode>([=] { return std::fma(pinned(x), y, z); }); });
  const auto add_both_ways = [&]<class Integer>(const std::string& name, Integer) {
    add(type + "2" + name, converted<Mode, Integer, T>);
    add(name + "2" + type, converted<Mode, T, Integer>);
  };
  add_both_ways("int", std::int32_t{});
  add_both_ways("uint", std::uint32_t{});
  add_both_ways("ll", std::int64_t{});
  add_both_ways("ull", std::uint64_t{});
}

template <int Mode>
void add_mode(Functions& functions, const std::string& mode) {
  add_width<Mode, float>(functions, mode);
  add_width<Mode, double>(functions, mode);
  functions.add("double2float" + mode, converted<Mode, float, double>);
}

// A 16-bit float is passed in the low bits of the register that would hold a float.
template <Repr Half, class From>
float to_half(From x) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(float_bits(x, Half)));
}

template <Repr Half, class To>
To from_half(float bits) {
  return static_cast<To>(float_value(std::bit_cast<std::uint32_t>(bits) & 0xFFFFU, Half));
}

}  // namespace

void add_rounded_functions(Functions& functions) {
  add_mode<FE_TONEAREST>(functions, "_rn");
  add_mode<FE_TOWARDZERO>(functions, "_rz");
  add_mode<FE_DOWNWARD>(functions, "_rd");
  add_mode<FE_UPWARD>(functions, "_ru");
  functions.add("llrint", converted<FE_TONEAREST, std::int64_t, double>);
  functions.add("llrintf", converted<FE_TONEAREST, std::int64_t, float>);
  functions.add("llround", [](double x) { return saturated<std::int64_t>(std::round(x)); });
  functions.add("llroundf", [](float x) { return saturated<std::int64_t>(std::round(x)); });

  functions.add("__truncsfhf2", to_half<Repr::F16, float>);
  functions.add("__truncdfhf2", to_half<Repr::F16, double>);
  functions.add("__truncsfbf2", to_half<Repr::BF16, float>);
  functions.add("__truncdfbf2", to_half<Repr::BF16, double>);
  functions.add("__extendhfsf2", from_half<Repr::F16, float>);
  functions.add("__extendhfdf2", from_half<Repr::F16, double>);
  functions.add("__extendbfsf2", from_half<Repr::BF16, float>);
}

}  // namespace kukri::rt::cpu
