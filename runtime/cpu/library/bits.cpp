#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "runtime/cpu/library/functions.hpp"

namespace kukri::rt::cpu {
namespace {

using I32 = std::int32_t;
using U32 = std::uint32_t;
using I64 = std::int64_t;
using U64 = std::uint64_t;

template <class T>
T reversed(T x) {
  T result = 0;
  for (unsigned i = 0; i < 8 * sizeof(T); ++i, x >>= 1U) result = result << 1U | (x & 1U);
  return result;
}

U32 permute_bytes(U32 low, U32 high, U32 selectors) {
  const U64 bytes = U64{high} << 32U | low;
  U32 result = 0;
  for (unsigned i = 0; i < 4; ++i) result |= static_cast<U32>(bytes >> 8 * (selectors >> 4 * i & 7U) & 0xFFU) << 8 * i;
  return result;
}

template <class T>
void add_counts(Functions& functions, const std::string& suffix) {
  functions.add("brev" + suffix, reversed<T>);
  functions.add("clz" + suffix, [](T x) -> I32 { return std::countl_zero(x); });
  functions.add("ffs" + suffix, [](T x) -> I32 { return x == 0 ? 0 : std::countr_zero(x) + 1; });
  functions.add("popc" + suffix, [](T x) -> I32 { return std::popcount(x); });
}

/// `prefix` is "u" for the unsigned types.
template <class Word, class Long, class Longer>
void add_arithmetic(Functions& functions, const std::string& prefix) {
  const auto add = [&](const char* name, auto function) { functions.add(prefix + name, function); };
  add("max", [](Word x, Word y) { return std::max(x, y); });
  add("min", [](Word x, Word y) { return std::min(x, y); });
  add("llmax", [](Long x, Long y) { return std::max(x, y); });
  add("llmin", [](Long x, Long y) { return std::min(x, y); });
  add("hadd", [](Word x, Word y) { return static_cast<Word>((Long{x} + y) >> 1); });
  add("rhadd", [](Word x, Word y) { return static_cast<Word>((Long{x} + y + 1) >> 1); });
  add("mulhi", [](Word x, Word y) { return static_cast<Word>(Long{x} * y >> 32); });
  add("mul64hi", [](Long x, Long y) { return static_cast<Long>(Longer{x} * y >> 64); });
  add("mul24", [](Word x, Word y) { return static_cast<Word>(Long{x << 8 >> 8} * (y << 8 >> 8)); });
  add("sad", [](Word x, Word y, U32 sum) { return static_cast<U32>(Long{std::max(x, y)} - std::min(x, y)) + sum; });
}

template <class T>
void add_tests(Functions& functions, const std::string& suffix) {
  functions.add(sizeof(T) == 8 ? "isfinited" : "finitef", [](T x) -> I32 { return std::isfinite(x) ? 1 : 0; });
  functions.add("isinf" + suffix, [](T x) -> I32 { return std::isinf(x) ? 1 : 0; });
  functions.add("isnan" + suffix, [](T x) -> I32 { return std::isnan(x) ? 1 : 0; });
  functions.add("signbit" + suffix, [](T x) -> I32 { return std::signbit(x) ? 1 : 0; });
}

}  // namespace

void add_bit_functions(Functions& functions) {
  add_counts<U32>(functions, "");
  add_counts<U64>(functions, "ll");
  add_arithmetic<I32, I64, __int128_t>(functions, "");
  add_arithmetic<U32, U64, __uint128_t>(functions, "u");
  add_tests<float>(functions, "f");
  add_tests<double>(functions, "d");
  functions.add("abs", [](I32 x) { return x < 0 ? 0 - static_cast<U32>(x) : static_cast<U32>(x); });
  functions.add("llabs", [](I64 x) { return x < 0 ? 0 - static_cast<U64>(x) : static_cast<U64>(x); });
  functions.add("byte_perm", permute_bytes);
  functions.add("float_as_int", [](float x) { return std::bit_cast<U32>(x); });
  functions.add("int_as_float", [](U32 x) { return std::bit_cast<float>(x); });
  functions.add("double_as_longlong", [](double x) { return std::bit_cast<U64>(x); });
  functions.add("longlong_as_double", [](U64 x) { return std::bit_cast<double>(x); });
  functions.add("double2hiint", [](double x) { return static_cast<U32>(std::bit_cast<U64>(x) >> 32U); });
  functions.add("double2loint", [](double x) { return static_cast<U32>(std::bit_cast<U64>(x)); });
  functions.add("hiloint2double", [](U32 high, U32 low) { return std::bit_cast<double>(U64{high} << 32U | low); });
}

}  // namespace kukri::rt::cpu
