// Prints the table of builtins as JSON, for spec.py: [name, parameters, doc] for each entry.
#include <cstdio>
#include <nlohmann/json.hpp>

#include "compiler/builtins/library/table.hpp"

int main() {
  try {
    nlohmann::json entries = nlohmann::json::array();
    for (const auto& [name, entry] : kukri::builtins::table().entries())
      entries.push_back({name, entry.parameters, entry.doc});
    return std::puts(entries.dump().c_str()) < 0 ? 1 : 0;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
