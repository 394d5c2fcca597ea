// The exponential, the logarithm, the sine and the cosine, for one value and for a vector of them.
//
// Each has a *plain* range in which it is arithmetic with no branch, the same at every width. Outside that range it is
// the C library's. The polynomials are Taylor series. A float64's last sum is compensated, and a float32 is computed in
// float64, so either is within an ulp and nearly always correctly rounded.
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "runtime/cpu/library/functions.hpp"

// Only what is always inlined takes a vector without AVX.
#pragma GCC diagnostic ignored "-Wpsabi"
#define KUKRI_INLINE [[gnu::always_inline]] inline

namespace kukri::rt::cpu {
namespace {

using Doubles4 = double __attribute__((vector_size(32)));
using Bits4 = std::uint64_t __attribute__((vector_size(32)));

/// Below, a `D` is a double or a Doubles4, and `T` is the type that the result is for.
template <class D>
KUKRI_INLINE auto bits_of(D x) {
  return __builtin_bit_cast(std::conditional_t<std::is_same_v<D, double>, std::uint64_t, Bits4>, x);
}

template <class D, class Bits>
KUKRI_INLINE D from_bits(Bits bits) {
  return __builtin_bit_cast(D, bits);
}

KUKRI_INLINE double fused(double a, double b, double c) { return __builtin_fma(a, b, c); }

[[maybe_unused]] KUKRI_INLINE Doubles4 fused(Doubles4 a, Doubles4 b, Doubles4 c) {
#if __has_builtin(__builtin_elementwise_fma)
  return __builtin_elementwise_fma(a, b, c);
#else
  for (int lane = 0; lane < 4; ++lane) c[lane] = __builtin_fma(a[lane], b[lane], c[lane]);
  return c;
#endif
}

/// `a * b + c`, rounded once. Any of them may be one number for all the lanes.
template <class A, class B, class C>
KUKRI_INLINE auto fma(A a, B b, C c) {
  constexpr decltype(a * b + c) kZero{};
  return fused(a - kZero, b - kZero, c - kZero);
}

/// Adding it rounds a number to an integer, which is then in the sum's low bits.
constexpr double kRounder = 0x1.8p52;
// Each constant is the sum of its parts.
constexpr double kLn2[] = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
constexpr double kHalfPi[] = {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};

template <class T>
constexpr bool kIsWide = sizeof(T) == sizeof(double);

/// `1 / first!`, `sign / (first + step)!` and so on.
template <int Count>
constexpr std::array<double, Count> inverse_factorials(int first, int step, int sign) {
  std::array<double, Count> terms{};
  for (int i = 0; i < Count; ++i) {
    double factorial = i % 2 == 0 ? 1 : sign;
    for (int n = 2; n <= first + i * step; ++n) factorial *= n;
    terms[i] = 1 / factorial;
  }
  return terms;
}

/// The even and the odd terms are summed side by side, which halves the wait.
template <class D, std::size_t Count>
KUKRI_INLINE D polynomial(const std::array<double, Count>& terms, D x) {
  static_assert(Count % 2 == 0);
  const D square = x * x;
  D even = terms[Count - 2] - D{};
  D odd = terms[Count - 1] - D{};
#pragma GCC unroll 8
  for (std::size_t i = Count - 2; i > 0; i -= 2) {
    even = fma(even, square, terms[i - 2]);
    odd = fma(odd, square, terms[i - 1]);
  }
  return fma(odd, x, even);
}

template <class T>
struct Exp {
  static constexpr double kMost = kIsWide<T> ? 700 : 87, kLeast = -kMost;
  static T elsewhere(T x) { return std::exp(x); }

  template <class D>
  KUKRI_INLINE static D plain(const D& x) {
    static constexpr auto kTerms = inverse_factorials<kIsWide<T> ? 12 : 8>(2, 1, 1);
    const D rounded = fma(x, std::numbers::log2e, kRounder);
    const D power = rounded - kRounder;
    const D rest = fma(power, -kLn2[0], x);
    const D tail = rest * rest * polynomial(kTerms, rest);
    const D head = 1.0 + rest;
    D result = head + tail;
    if constexpr (kIsWide<T>) result = head + (1.0 - head + rest + fma(result, power * -kLn2[1], tail));
    return from_bits<D>(bits_of(result) + (bits_of(rounded) << 52U));
  }
};

template <class T>
struct Log {
  static constexpr double kMost = std::numeric_limits<T>::max(), kLeast = std::numeric_limits<T>::min();
  static T elsewhere(T x) { return std::log(x); }

  /// With `x = 2^power * (1 + f)` and `s = f / (2 + f)`, it is `power * ln 2 + 2 atanh s`.
  template <class D>
  KUKRI_INLINE static D plain(const D& x) {
    static constexpr auto kTerms = [] {
      std::array<double, kIsWide<T> ? 10 : 6> terms{};
      for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = 2.0 / static_cast<double>(2 * i + 3);
      return terms;
    }();
    const auto exponent = (bits_of(x) + (bits_of(1.0) - bits_of(std::numbers::sqrt2 / 2))) >> 52U;
    const D power = from_bits<D>(exponent + bits_of(kRounder)) - (kRounder + 1023);
    const D f = from_bits<D>(bits_of(x) + bits_of(1.0) - (exponent << 52U)) - 1.0;
    const D s = f / (2.0 + f);
    const D series = s * s * polynomial(kTerms, s * s);
    if constexpr (!kIsWide<T>) return fma(power, kLn2[0], fma(s, series, 2.0 * s));
    const D half_square = 0.5 * f * f;
    const D head = f - half_square;
    const D whole = power * kLn2[0];
    const D sum = whole + head;
    const D lost =
        (f - head - half_square) - fma(0.5 * f, f, -half_square) + (whole - sum + head) + fma(power, kLn2[0], -whole);
    return sum + fma(s, half_square + series, fma(power, kLn2[1], lost));
  }
};

/// The cosine is the sine a quarter of a turn later.
template <class T, std::uint64_t Quarters>
struct Wave {
  static constexpr double kMost = 1e5, kLeast = -kMost;
  static T elsewhere(T x) { return Quarters == 0 ? std::sin(x) : std::cos(x); }

  template <class D>
  KUKRI_INLINE static D plain(const D& x) {
    static constexpr auto kSine = inverse_factorials<kIsWide<T> ? 8 : 6>(3, 2, -1);
    static constexpr auto kCosine = inverse_factorials<kIsWide<T> ? 8 : 4>(4, 2, -1);
    const D rounded = fma(x, 2 / std::numbers::pi, kRounder);
    const D turns = rounded - kRounder;
    const D rough = fma(turns, -kHalfPi[0], x);
    const D excess = turns * kHalfPi[1];
    const D r = rough - excess;
    const D square = r * r;
    const D head = 1.0 - 0.5 * square;
    D sine_tail = -r * square * polynomial(kSine, square);
    D cosine_tail = square * square * polynomial(kCosine, square);
    if constexpr (kIsWide<T>) {
      const D lost = fma(turns, -kHalfPi[2], rough - r - excess - fma(turns, kHalfPi[1], -excess));
      sine_tail = fma(lost, head, sine_tail);
      cosine_tail += 1.0 - head - 0.5 * square - fma(r, lost, 0.5 * fma(r, r, -square));
    }
    const auto quarter = bits_of(rounded) + Quarters;
    const auto takes_cosine = -(quarter & 1U);
    const auto size = (bits_of(r + sine_tail) & ~takes_cosine) | (bits_of(head + cosine_tail) & takes_cosine);
    const D result = from_bits<D>(size ^ (quarter >> 1U << 63U));
    if constexpr (Quarters == 0) return x == 0.0 ? x : result;  // A zero keeps its sign.
    return result;
  }
};

template <class Function, class T>
KUKRI_INLINE T of_one(T x) {
  return x >= Function::kLeast && x <= Function::kMost ? static_cast<T>(Function::plain(double{x}))
                                                       : Function::elsewhere(x);
}

template <class Function, class T>
T anywhere(T x) {
  return of_one<Function>(x);
}

#ifdef __x86_64__
template <class Function, class T>
[[gnu::target("avx2,fma")]] T with_fma(T x) {
  return of_one<Function>(x);
}

/// Only by reference can a vector be passed between code with and without AVX.
template <class Function>
KUKRI_INLINE void apply_plainly(Doubles4& lanes) {
  lanes = Function::plain(lanes);
}

/// In place, since compilers do not agree on how such a function takes a vector.
template <class Function, class T, int Count>
[[gnu::target("avx2,fma")]] void of_each(T* values) {
  for (T* four = values; four != values + Count; four += 4) {
    const Doubles4 given = {four[0], four[1], four[2], four[3]};
    const auto is_plain = (given >= Function::kLeast) & (given <= Function::kMost);
    Doubles4 results = given;
    apply_plainly<Function>(results);
    for (int lane = 0; lane < 4; ++lane) four[lane] = static_cast<T>(results[lane]);
    if ((is_plain[0] & is_plain[1] & is_plain[2] & is_plain[3]) != 0) continue;
    for (int lane = 0; lane < 4; ++lane) {
      if (is_plain[lane] == 0) four[lane] = Function::elsewhere(static_cast<T>(given[lane]));
    }
  }
}
#endif

template <class Wide, class Narrow>
void add_widths(Functions& functions, const std::string& name) {
  functions.add(name, anywhere<Wide, double>);
  functions.add(name + "f", anywhere<Narrow, float>);
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return;
  functions.add(name, with_fma<Wide, double>);
  functions.add(name + "f", with_fma<Narrow, float>);
  functions.add(name + "_4", of_each<Wide, double, 4>);
  functions.add(name + "f_4", of_each<Narrow, float, 4>);
  functions.add(name + "f_8", of_each<Narrow, float, 8>);
#endif
}

template <class T>
void sine_and_cosine(T x, T* sine, T* cosine) {
  *sine = of_one<Wave<T, 0>>(x);
  *cosine = of_one<Wave<T, 1>>(x);
}

}  // namespace

void add_elementary_functions(Functions& functions) {
  add_widths<Exp<double>, Exp<float>>(functions, "exp");
  add_widths<Log<double>, Log<float>>(functions, "log");
  add_widths<Wave<double, 0>, Wave<float, 0>>(functions, "sin");
  add_widths<Wave<double, 1>, Wave<float, 1>>(functions, "cos");
  functions.add("sincos", sine_and_cosine<double>);
  functions.add("sincosf", sine_and_cosine<float>);
}

}  // namespace kukri::rt::cpu
