#include "runtime/cpu/library.hpp"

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
