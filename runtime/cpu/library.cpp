#include "runtime/cpu/library.hpp"

#include <fmt/printf.h>

#include <bit>
#include <cstdint>
#include <cstdio>

#include "runtime/cpu/library/functions.hpp"
#include "runtime/cpu/sanitizer/hooks.hpp"

namespace kukri::rt::cpu {

void Functions::add_address(std::string_view name, void* address) { addresses_[std::string(name)] = address; }

void* library_function(std::string_view name) {
  static const Functions* const all = [] {
    auto* const functions = new Functions;
    add_standard_functions(*functions);
    add_elementary_functions(*functions);
    add_special_functions(*functions);
    add_rounded_functions(*functions);
    add_bit_functions(*functions);
    add_hooks(*functions);
    functions->add("print", print);
    return functions;
  }();
  if (name.starts_with("fast_")) name.remove_prefix(5);  // The CPU has nothing quicker and rougher.
  return all->find(name);
}

int print(const char* format, const void* arguments) {
  const auto* next = static_cast<const std::uint64_t*>(arguments);
  std::string line;
  for (std::string_view rest = format; !rest.empty();) {
    const bool is_conversion = rest.front() == '%';
    const std::string piece(
        rest.substr(0, is_conversion ? rest.find_first_of("%sduxXoeEfFgG", 1) + 1 : rest.find('%')));
    rest.remove_prefix(piece.size());
    if (!is_conversion || piece == "%%") {
      line += is_conversion ? piece.substr(1) : piece;
    } else if (piece.back() == 's') {
      line += reinterpret_cast<const char*>(*next++);
    } else if (piece.find("ll") != std::string::npos) {
      line += fmt::sprintf(piece, static_cast<std::int64_t>(*next++));
    } else {
      line += fmt::sprintf(piece, std::bit_cast<double>(*next++));
    }
  }
  return static_cast<int>(std::fwrite(line.data(), 1, line.size(), stdout));
}

}  // namespace kukri::rt::cpu
