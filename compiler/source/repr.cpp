#include "compiler/source/repr.hpp"

#include <fmt/core.h>

#include "compiler/source/encoding.hpp"

namespace kukri {

std::string string_repr(std::string_view text, bool is_bytes) {
  const auto holds = [text](char c) { return text.find(c) != std::string_view::npos; };
  const char quote = holds('\'') && !holds('"') ? '"' : '\'';
  std::string result = is_bytes ? "b" : "";
  result += quote;
  while (!text.empty()) {
    std::string_view byte = text.substr(0, 1);
    const auto c = static_cast<std::uint32_t>(take_character(is_bytes ? byte : text));
    if (is_bytes) text.remove_prefix(1);
    if (c == '\\' || c == static_cast<std::uint32_t>(quote)) {
      result += {'\\', static_cast<char>(c)};
    } else if (c == '\n' || c == '\r' || c == '\t') {
      result += c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t";
    } else if (c >= ' ' && c < 0x7F) {
      result += static_cast<char>(c);
    } else {
      result += c < 0x100     ? fmt::format("\\x{:02x}", c)
                : c < 0x10000 ? fmt::format("\\u{:04x}", c)
                              : fmt::format("\\U{:08x}", c);
    }
  }
  return result + quote;
}

}  // namespace kukri
