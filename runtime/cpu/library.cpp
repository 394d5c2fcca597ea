#include "runtime/cpu/library.hpp"

#include <math.h>  // NOLINT(modernize-deprecated-headers): it declares the C names, which are libdevice's.

#include <bit>
#include <cstdint>
#include <cstdio>
#include <map>
#include <string>

namespace kukri::rt::cpu {
namespace {

using Table = std::map<std::string_view, void*>;

template <class Function>
void* address(Function* function) {
  return reinterpret_cast<void*>(function);
}

// Both widths of a function of the C library, whose type is given with T for the float type.
#define KUKRI_LIBM(name, ...)                           \
  {                                                     \
    using T = double;                                   \
    table[#name] = address<__VA_ARGS__>(::name);        \
  }                                                     \
  {                                                     \
    using T = float;                                    \
    table[#name "f"] = address<__VA_ARGS__>(::name##f); \
  }

Table make_table() {
  Table table;
#define KUKRI_UNARY(name) KUKRI_LIBM(name, T(T))
  KUKRI_UNARY(sin)
  KUKRI_UNARY(cos)
  KUKRI_UNARY(tan) KUKRI_UNARY(asin) KUKRI_UNARY(acos) KUKRI_UNARY(atan) KUKRI_UNARY(sinh) KUKRI_UNARY(cosh)
      KUKRI_UNARY(tanh) KUKRI_UNARY(asinh) KUKRI_UNARY(acosh) KUKRI_UNARY(atanh) KUKRI_UNARY(exp) KUKRI_UNARY(exp2)
          KUKRI_UNARY(expm1) KUKRI_UNARY(log) KUKRI_UNARY(log2) KUKRI_UNARY(log10) KUKRI_UNARY(log1p) KUKRI_UNARY(erf)
              KUKRI_UNARY(erfc) KUKRI_UNARY(tgamma) KUKRI_UNARY(lgamma) KUKRI_UNARY(cbrt)
#undef KUKRI_UNARY
                  KUKRI_LIBM(atan2, T(T, T)) KUKRI_LIBM(hypot, T(T, T)) KUKRI_LIBM(pow, T(T, T))
                      KUKRI_LIBM(fmod, T(T, T)) KUKRI_LIBM(remainder, T(T, T)) KUKRI_LIBM(nextafter, T(T, T))
                          KUKRI_LIBM(ldexp, T(T, int)) KUKRI_LIBM(frexp, T(T, int*)) KUKRI_LIBM(modf, T(T, T*))
                              table["print"] = address(print);
  return table;
}

#undef KUKRI_LIBM

}  // namespace

void* library_function(std::string_view name) {
  static const Table table = make_table();
  if (name.starts_with("fast_")) name.remove_prefix(5);  // The CPU has nothing quicker and rougher.
  const auto found = table.find(name);
  return found == table.end() ? nullptr : found->second;
}

int print(const char* format, const void* arguments) {
  const auto* next = static_cast<const std::uint64_t*>(arguments);
  std::string line;
  for (std::string_view rest = format; !rest.empty();) {
    const auto take = [&rest](std::string_view prefix) {
      const bool found = rest.starts_with(prefix);
      if (found) rest.remove_prefix(prefix.size());
      return found;
    };
    if (take("%lld")) {
      line += std::to_string(static_cast<std::int64_t>(*next++));
    } else if (take("%llu")) {
      line += std::to_string(*next++);
    } else if (take("%f")) {
      line += std::to_string(std::bit_cast<double>(*next++));
    } else if (take("%s")) {
      line += reinterpret_cast<const char*>(*next++);
    } else if (take("%%")) {
      line += '%';
    } else {
      line += rest.front();
      rest.remove_prefix(1);
    }
  }
  return static_cast<int>(std::fwrite(line.data(), 1, line.size(), stdout));
}

}  // namespace kukri::rt::cpu
