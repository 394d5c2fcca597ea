#include "compiler/source/encoding.hpp"

#include <fmt/core.h>
#include <iconv.h>
#include <llvm/Support/Unicode.h>
#include <utf8proc.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>

// In a conda environment, GNU libiconv's header hides the C library's.
#ifdef _LIBICONV_VERSION
#undef iconv_open
#undef iconv
#undef iconv_close
extern "C" {
iconv_t iconv_open(const char* to, const char* from);
std::size_t iconv(iconv_t converter, char** from, std::size_t* from_left, char** to, std::size_t* to_left);
int iconv_close(iconv_t converter);
}
#endif

namespace kukri {
namespace {

bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

/// The encoding that a comment on one of the first two lines names, in lower case with '-' for '_'.
std::string declared_encoding(std::string_view bytes) {
  for (int number = 0; number < 2 && !bytes.empty(); ++number) {
    const std::string_view line = bytes.substr(0, bytes.find_first_of("\r\n"));
    bytes.remove_prefix(line.size());
    bytes.remove_prefix(bytes.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, bytes.size()));
    const std::size_t first = line.find_first_not_of(" \t\f");
    if (first == std::string_view::npos) continue;
    if (line[first] != '#') break;
    for (std::size_t at = line.find("coding"); at != std::string_view::npos; at = line.find("coding", at + 1)) {
      const std::string_view rest = line.substr(at + 6);
      if (!rest.starts_with(':') && !rest.starts_with('=')) continue;
      std::string name;
      for (std::size_t i = rest.find_first_not_of(" \t", 1); i < rest.size(); ++i) {
        const auto c = static_cast<unsigned char>(rest[i]);
        if (std::isalnum(c) == 0 && c != '-' && c != '_' && c != '.') break;
        name += static_cast<char>(c == '_' ? '-' : std::tolower(c));
      }
      if (!name.empty()) return name;
    }
  }
  return {};
}

/// Python's spellings that iconv does not know.
std::string iconv_name(std::string name) {
  if (name.empty()) return "utf-8";
  if (const std::size_t last = name.find_last_not_of('-'); last != std::string::npos)
    name = name.substr(0, last + 1).substr(name.find_first_not_of('-'));
  const auto is = [&name](const std::string& base) { return name == base || name.starts_with(base + "-"); };
  if (is("utf-8") || name == "utf8" || name == "utf" || name == "u8" || name == "cp65001") return "utf-8";
  if (is("latin-1") || is("iso-8859-1") || is("iso-latin-1") || name == "latin") return "iso-8859-1";
  if (name.starts_with("latin-")) return "latin" + name.substr(6);
  if (name == "mac-roman" || name == "macroman") return "macintosh";
  return name;
}

bool in(char32_t c, char32_t first, char32_t last) { return c >= first && c <= last; }

/// Letters whose normal form is no identifier, which Unicode leaves out of XID_Continue.
bool is_unstable(char32_t c) {
  return c == 0x37A || c == 0x2E2F || in(c, 0xFC5E, 0xFC63) || in(c, 0xFDFA, 0xFDFB) ||
         (in(c, 0xFE70, 0xFE7E) && c % 2 == 0);
}

}  // namespace

Decoded decode_python_source(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return {{}, "the file is UTF-16 or UTF-32, which Python source cannot be; save it as UTF-8"};
  }
  const bool marked = bytes.starts_with("\xEF\xBB\xBF");
  if (marked) bytes.remove_prefix(3);
  const std::string declared = declared_encoding(bytes);
  if (marked && !declared.empty() && declared != "utf-8" && !declared.starts_with("utf-8-")) {
    return {
        {},
        fmt::format("the file starts with a byte-order mark, but its coding line says '{}', not 'utf-8'", declared)};
  }
  const std::string encoding = iconv_name(declared);
  if (encoding == "utf-8") return {std::string(bytes), {}};

  iconv_t converter = iconv_open("utf-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    return {{}, fmt::format("the coding line names the unknown encoding '{}'", declared)};
  std::string input(bytes);
  std::string text(4 * input.size(), '\0');
  char* from = input.data();
  char* to = text.data();
  std::size_t from_left = input.size();
  std::size_t to_left = text.size();
  iconv(converter, &from, &from_left, &to, &to_left);
  iconv_close(converter);
  if (from_left != 0) {
    return {{},
            fmt::format("line {} is not valid '{}', which the coding line names",
                        1 + std::count(input.data(), from, '\n'), declared)};
  }
  text.resize(text.size() - to_left);
  return {std::move(text), {}};
}

std::size_t first_invalid_utf8(std::string_view text) {
  const auto* const bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  for (std::size_t at = 0; at < text.size();) {
    utf8proc_int32_t character = 0;
    const auto length = bytes[at] < 0x80
                            ? 1
                            : utf8proc_iterate(bytes + at, static_cast<utf8proc_ssize_t>(text.size() - at), &character);
    if (length < 0) return at;
    at += length;
  }
  return std::string_view::npos;
}

char32_t take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  std::size_t length = 1;
  while (lead >= 0xC0 && length < std::min<std::size_t>(4, text.size()) && is_continuation(text[length])) ++length;
  char32_t character = length == 1 ? lead : lead & (0x7F >> length);
  for (std::size_t i = 1; i < length; ++i) character = character << 6 | (text[i] & 0x3F);
  text.remove_prefix(length);
  return character;
}

void append_character(std::string& text, char32_t character) {
  utf8proc_uint8_t bytes[4];
  text.append(bytes, bytes + utf8proc_encode_char(static_cast<utf8proc_int32_t>(character), bytes));
}

int character_count(std::string_view text) {
  return static_cast<int>(std::ssize(text) - std::ranges::count_if(text, is_continuation));
}

int display_width(char32_t character) { return utf8proc_charwidth(static_cast<utf8proc_int32_t>(character)); }

bool starts_identifier(char32_t c) {
  if (c == '_' || in(c, 0x1885, 0x1886) || c == 0x2118 || c == 0x212E) return true;
  if (is_unstable(c) || c == 0xE33 || c == 0xEB3 || in(c, 0xFF9E, 0xFF9F)) return false;
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(c));
  return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) || category == UTF8PROC_CATEGORY_NL;
}

bool continues_identifier(char32_t c) {
  if (starts_identifier(c) || c == 0xB7 || c == 0x387 || in(c, 0x1369, 0x1371) || c == 0x19DA) return true;
  if (c == 0xE33 || c == 0xEB3 || in(c, 0xFF9E, 0xFF9F)) return true;
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(c));
  return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC || category == UTF8PROC_CATEGORY_ND ||
         category == UTF8PROC_CATEGORY_PC;
}

std::string normalize_identifier(std::string_view text) {
  std::string result(text);
  if (std::ranges::all_of(text, [](char c) { return (c & 0x80) == 0; })) return result;
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> normal(
      utf8proc_NFKC(reinterpret_cast<const utf8proc_uint8_t*>(result.c_str())), std::free);
  if (normal) result = reinterpret_cast<const char*>(normal.get());
  return result;
}

std::optional<char32_t> character_named(std::string_view name) {
  std::string upper(name);
  for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return llvm::sys::unicode::nameToCodepointStrict(upper);
}

}  // namespace kukri
