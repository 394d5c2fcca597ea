// Unicode, as Python source needs it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kukri {

struct Decoded {
  std::string text;
  std::string problem;  ///< Empty on success.
};

/// Converts to UTF-8 by the byte-order mark or the coding line (PEP 263).
Decoded decode_python_source(std::string_view bytes);

/// The offset of the first byte that is not well-formed UTF-8, or npos.
std::size_t first_invalid_utf8(std::string_view text);

/// Takes the first character off UTF-8 text. Lone surrogates, which string escapes can spell, are let through.
char32_t take_character(std::string_view& text);
void append_character(std::string& text, char32_t character);
int character_count(std::string_view text);
/// The terminal cells that a character fills.
int display_width(char32_t character);

bool starts_identifier(char32_t character);
bool continues_identifier(char32_t character);
/// NFKC, under which Python compares identifiers.
std::string normalize_identifier(std::string_view text);

/// The character that "\N{name}" stands for.
std::optional<char32_t> character_named(std::string_view name);

}  // namespace kukri
