#include "compiler/codegen/nvptx/architecture.hpp"

#include <algorithm>

#include "compiler/codegen/codegen.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"

namespace kukri::codegen {
namespace {

// sm_70 and sm_72 date from PTX 6.0 and 6.1, but `activemask` and `nanosleep` need 6.3. sm_75 has tanh from 7.0.
constexpr Architecture kArchitectures[] = {
    {"sm_70", 70, 63},    {"sm_72", 72, 63},    {"sm_75", 75, 70},    {"sm_80", 80, 70},    {"sm_86", 86, 71},
    {"sm_87", 87, 74},    {"sm_88", 88, 90},    {"sm_89", 89, 78},    {"sm_90", 90, 78},    {"sm_90a", 90, 80},
    {"sm_100", 100, 86},  {"sm_100a", 100, 86}, {"sm_100f", 100, 88}, {"sm_101", 101, 86},  {"sm_101a", 101, 86},
    {"sm_101f", 101, 88}, {"sm_103", 103, 88},  {"sm_103a", 103, 88}, {"sm_103f", 103, 88}, {"sm_110", 110, 90},
    {"sm_110a", 110, 90}, {"sm_110f", 110, 90}, {"sm_120", 120, 87},  {"sm_120a", 120, 87}, {"sm_120f", 120, 88},
    {"sm_121", 121, 88},  {"sm_121a", 121, 88}, {"sm_121f", 121, 88}};

bool is_word_character(unsigned char c) {
  return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20U) >= 'a' && (c | 0x20U) <= 'z');
}

}  // namespace

const Architecture& architecture_named(const std::string& name) {
  const auto* const found = std::ranges::find(kArchitectures, name, &Architecture::name);
  if (found != std::end(kArchitectures)) return *found;
  fail(ErrorKind::Value, "there is no architecture '{}'; kukri compiles for {}", name,
       join(kArchitectures, ", ", [](const Architecture& each) { return each.name; }));
}

std::string architecture_for(int device) {
  const Architecture* best = nullptr;
  for (const Architecture& each : kArchitectures) {
    if (each.number <= device && (best == nullptr || each.number > best->number)) best = &each;
  }
  if (best == nullptr) fail(ErrorKind::Device, "this GPU is sm_{}, and kukri needs sm_70 or later", device);
  return std::string(best->name);
}

std::string specific_architecture_for(int device) {
  const std::string specific = fmt::format("sm_{}a", device);
  return std::ranges::count(kArchitectures, specific, &Architecture::name) > 0 ? specific : architecture_for(device);
}

std::string ptx_symbol(std::string_view name) {
  // ptxas defines A7 itself.
  const bool reserved = name == "_" || name == "WARP_SZ" || name == "vprintf" || name == "function_name" ||
                        name == "inlined_at" || name == "A7" || name.starts_with("kukri_") ||
                        name.starts_with("__nv") || name.starts_with("__cuda");
  if (!name.empty() && !reserved && (name.front() < '0' || name.front() > '9') &&
      std::ranges::all_of(name, is_word_character))
    return std::string(name);
  std::string symbol = "kukri_name_";
  for (const unsigned char c : name)
    symbol += is_word_character(c) && c != '_' ? std::string(1, static_cast<char>(c)) : fmt::format("_{:02x}", c);
  return symbol;
}

}  // namespace kukri::codegen
