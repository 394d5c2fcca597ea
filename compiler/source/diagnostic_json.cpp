// Diagnostics for editors.
#include <nlohmann/json.hpp>

#include "compiler/source/diagnostic.hpp"

namespace kukri {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

Json located(const Place& place, const std::string& message) {
  if (place.file.empty()) return {{"message", message}};
  return {{"file", place.file},
          {"line", place.line},
          {"column", place.column},
          {"end_column", place.end_column},
          {"message", message}};
}

}  // namespace

std::string render_json(std::span<const Diagnostic> diagnostics) {
  Json list = Json::array();
  for (const Diagnostic& diagnostic : diagnostics) {
    Json entry = located(diagnostic.place, diagnostic.message);
    entry["severity"] = diagnostic.severity == Severity::Error ? "error" : "warning";
    entry["code"] = name_of(diagnostic.code);
    if (!diagnostic.way_out.empty()) entry["help"] = diagnostic.way_out;
    entry["notes"] = Json::array();
    for (const Note& note : diagnostic.notes) entry["notes"].push_back(located(note.place, note.message));
    list.push_back(std::move(entry));
  }
  return Json{{"version", kFormatVersion}, {"diagnostics", list}}.dump(2, ' ', false, Json::error_handler_t::replace) +
         "\n";
}

}  // namespace kukri
