#include "compiler/aot/names.hpp"

#include <fmt/core.h>

#include "compiler/codegen/codegen.hpp"

namespace kukri::aot {
namespace {

/// The keywords of both languages, and the macros and types that a header is likely to meet.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char char8_t char16_t char32_t "
    "class co_await co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue "
    "decltype default delete do double dynamic_cast else enum errno explicit export extern false float for friend "
    "goto I if imaginary inline int int8_t int16_t int32_t int64_t kukri linux long main memcpy mutable namespace new "
    "noexcept not not_eq NULL nullptr operator or or_eq private protected public register reinterpret_cast requires "
    "restrict return short signed sizeof static static_assert static_cast std stderr stdin stdout struct switch "
    "template this thread_local throw true try typedef typeid typename typeof uint8_t uint16_t uint32_t uint64_t "
    "union unix unsigned using virtual void volatile wchar_t while xor xor_eq __asm__ __attribute__ __extension__ "
    "__func__ __inline__ __int128 __null __restrict__ __thread __typeof__ __VA_ARGS__ __volatile__ ";

}  // namespace

bool is_reserved(std::string_view name) { return kReserved.find(fmt::format(" {} ", name)) != std::string_view::npos; }

bool is_c_identifier(std::string_view name) { return codegen::ptx_symbol(name) == name && !is_reserved(name); }

std::string safe_from_macros(const std::string& name) {
  if (name.starts_with('_')) return "arg" + name;
  if (name == "math_errhandling") return "arg_" + name;
  const bool is_axis = name.find("_extent") != std::string::npos || name.find("_stride") != std::string::npos;
  return name.size() > 1 && name.front() >= 'A' && name.front() <= 'Z' && !is_axis ? "arg_" + name : name;
}

std::string Names::take(std::string_view wanted) {
  const std::string base = codegen::ptx_symbol(wanted) + (is_reserved(wanted) ? "_" : "");
  std::string name = base;
  for (int number = 2; !taken_.insert(name).second; ++number) name = fmt::format("{}_{}", base, number);
  return name;
}

}  // namespace kukri::aot
