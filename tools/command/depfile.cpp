// A rule in Make's syntax, which Ninja and CMake read too.
#include <filesystem>

#include "compiler/source/repr.hpp"
#include "runtime/support/fail.hpp"
#include "tools/command/commands.hpp"

namespace kukri::command {
namespace {

std::string escaped(const std::string& given) {
  const std::string path = std::filesystem::absolute(given).lexically_normal();
  // These have no escape that both programs read, and Make would run what follows a ';' or a line break.
  if (path.find_first_of("\n\r\t;|") != std::string::npos || path.ends_with('\\')) {
    fail(ErrorKind::Value,
         "--depfile cannot name {}: Make's syntax has no way to write a line break, a tab, ';', '|' or a final '\\'",
         string_repr(path));
  }
  std::string text;
  for (const char c : path) {
    // Before an escape, and only there, backslashes are doubled.
    if (c == ' ' || c == '#' || c == ':') text.append(text.size() - text.find_last_not_of('\\'), '\\');
    text.append(c == '$' ? 2 : 1, c);
  }
  return text;
}

}  // namespace

std::string dependency_rule(const std::string& output, const Words& inputs) {
  std::string rule = escaped(output) + ":";
  for (const std::string& input : std::set(inputs.begin(), inputs.end())) {
    std::error_code absent;
    if (std::filesystem::is_regular_file(input, absent)) rule += " \\\n  " + escaped(input);
  }
  return rule + "\n";
}

}  // namespace kukri::command
