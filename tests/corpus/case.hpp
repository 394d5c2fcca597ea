// A corpus file's expectations. README.md gives the format.
#pragma once

#include <string>
#include <vector>

namespace kukri::corpus {

using Words = std::vector<std::string>;

struct Run {
  Words words;
  std::string prints;
  Words fails;
};

struct Expected {
  int line = 0, column = 0;
  std::string severity, text, code;
  Words notes;
};

struct Case {
  std::string path;
  std::vector<Run> runs;
  std::vector<Words> checks;
  std::vector<Expected> diagnostics;
  std::string only;  ///< "cpu", "cuda", or empty for both.
};

/// Throws if the file expects nothing, or its directives are out of order.
Case read_case(const std::string& path);

}  // namespace kukri::corpus
