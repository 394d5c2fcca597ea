#include "tests/corpus/case.hpp"

#include <algorithm>
#include <sstream>

#include "compiler/source/file.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::corpus {
namespace {

/// At spaces, except inside single or double quotes.
Words split_words(std::string_view text) {
  Words words;
  char quote = 0;
  bool between = true;
  for (const char c : text) {
    if (c == ' ' && quote == 0) {
      between = true;
      continue;
    }
    if (between) words.emplace_back();
    between = false;
    if (c == quote || (quote == 0 && (c == '\'' || c == '"'))) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  return words;
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ', prefix.size())));
  return true;
}

template <class T>
T& last(std::vector<T>& items, const Case& test) {
  if (items.empty()) fail(ErrorKind::Value, "{}: a directive comes before the one that it belongs to", test.path);
  return items.back();
}

/// `comment` is what follows the '#' and its spaces, at this column.
void read_comment(Case& test, std::string_view comment, int column, int code_line) {
  const bool at_start = take(comment, "<");
  if (take(comment, "run:")) {
    test.runs.push_back({split_words(comment)});
  } else if (take(comment, "prints:")) {
    last(test.runs, test).prints += std::string(comment) + "\n";
  } else if (take(comment, "fails:")) {
    last(test.runs, test).fails.emplace_back(comment);
  } else if (take(comment, "check:")) {
    test.checks.push_back(split_words(comment));
  } else if (take(comment, "only:")) {
    test.only = comment;
  } else if (take(comment, "note:")) {
    last(test.diagnostics, test).notes.emplace_back(comment);
  } else if (at_start || take(comment, "^")) {
    const std::size_t colon = comment.find(": ");
    const std::size_t code = comment.rfind(" [");
    if (code == std::string_view::npos || colon >= code)
      fail(ErrorKind::Value, "{}: '{}' is not 'SEVERITY: TEXT [code]'", test.path, comment);
    test.diagnostics.push_back({code_line, at_start ? 1 : column, std::string(comment.substr(0, colon)),
                                std::string(comment.substr(colon + 2, code - colon - 2)),
                                std::string(comment.substr(code + 2, comment.size() - code - 3))});
  }
}

}  // namespace

Case read_case(const std::string& path) {
  Case test{path};
  std::istringstream lines(read_bytes(path));
  int number = 0;
  int code_line = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (line.ends_with('\r')) line.pop_back();
    std::string_view rest = line;
    take(rest, "");
    if (take(rest, "#")) {
      read_comment(test, rest, static_cast<int>(line.size() - rest.size()) + 1, code_line);
    } else if (!rest.empty()) {
      code_line = number;
    }
  }
  const bool blind_run =
      std::ranges::any_of(test.runs, [](const Run& run) { return run.prints.empty() && run.fails.empty(); });
  if (blind_run || (test.checks.empty() && (test.runs.empty() || !test.diagnostics.empty()))) {
    fail(ErrorKind::Value, "{}: it needs a 'check', or a 'run'; and each 'run' a 'prints' or a 'fails'", path);
  }
  return test;
}

}  // namespace kukri::corpus
