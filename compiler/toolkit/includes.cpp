#include "compiler/toolkit/includes.hpp"

#include <filesystem>

#include "compiler/source/file.hpp"

namespace kukri::toolkit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWord = "include";

/// Whether the word at `at` is the name of a directive, or ends `__has_include`.
bool asks_for_header(std::string_view text, std::size_t at) {
  const std::string_view before = text.substr(0, at);
  const std::size_t last = before.find_last_not_of(" \t\r\n\\");
  const std::string_view trimmed = before.substr(0, last + 1);
  return before.ends_with("__has_") || trimmed.ends_with('#') || trimmed.ends_with("*/");
}

void scan(std::string_view text, const fs::path& path, const CudaSource& source, Includes& found) {
  std::vector<fs::path> folders = {path.parent_path(), fs::path(source.name).parent_path()};
  folders.insert(folders.end(), source.include_directories.begin(), source.include_directories.end());
  for (std::size_t at = text.find(kWord); at != std::string_view::npos; at = text.find(kWord, at + 1)) {
    if (!asks_for_header(text, at)) continue;
    const std::size_t open = text.find_first_not_of(" \t(", at + kWord.size());
    if (open == std::string_view::npos || (text[open] != '"' && text[open] != '<')) {
      found.complete = false;
      continue;
    }
    const std::string_view rest = text.substr(open + 1);
    for (const fs::path& folder : folders) {
      std::error_code absent;
      const fs::path named = fs::absolute(folder / rest.substr(0, rest.find_first_of("\">\n")), absent);
      // A header that is a link keeps its own name, since what it includes is looked for beside that.
      const fs::path header = fs::canonical(named.parent_path(), absent) / named.filename();
      if (!fs::is_regular_file(named, absent) || found.headers.contains(header)) continue;
      scan(found.headers[header] = read_bytes(header), header, source, found);
    }
  }
}

}  // namespace

Includes scan_includes(const CudaSource& source) {
  Includes found;
  scan(source.text, source.name, source, found);
  return found;
}

}  // namespace kukri::toolkit
