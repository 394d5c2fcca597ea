#include "compiler/check/origins.hpp"

namespace kukri::check {
namespace {

constexpr std::size_t kMostExplained = 2;

bool lies_in(const Place& outer, Span span) {
  if (span.line() != outer.line || span.file->path() != outer.file) return false;
  const int column = span.file->column_of(span.begin);
  return outer.column <= column && column < outer.end_column;
}

/// "int64" is not named by "uint64", nor by "int64[::1]".
bool names_type(std::string_view message, const std::string& type) {
  for (std::size_t at = message.find(type); at != std::string_view::npos; at = message.find(type, at + 1)) {
    const bool starts = at == 0 || message[at - 1] == ' ' || message[at - 1] == '(';
    if (starts && !message.substr(at + type.size()).starts_with('[')) return true;
  }
  return false;
}

}  // namespace

void explain_types(Diagnostic& error, std::span<const Read> reads) {
  std::vector<Name> explained;
  for (const auto& [name, span, binding] : reads) {
    if (explained.size() == kMostExplained) return;
    if (std::ranges::count(explained, name) > 0 || !lies_in(error.place, span)) continue;
    const std::string type = binding.value.type.str();
    if (!names_type(error.message, type)) continue;
    explained.push_back(name);
    if (binding.rival_where.file == nullptr) {
      error.note(binding.where, "'{}' is {} because of this assignment", name.str(), type);
    } else {
      error.note(binding.where, "'{}' is {} because it must hold both what it is given here", name.str(), type)
          .note(binding.rival_where, "and the {} that it is given here", binding.rival.str());
    }
  }
}

void explain_missing_result(Diagnostic& error, std::span<const Read> reads, std::span<const Span> raising_calls) {
  if (!names_type(error.message, Type().str())) return;
  for (const Span call : raising_calls) {
    const auto has_its_result = [&](const Read& read) {
      const Span assigned = read.binding.where;
      return read.binding.value.is_none() && assigned.file == call.file && assigned.line() == call.line();
    };
    const bool is_on_line = error.place.line == call.line() && error.place.file == call.file->path();
    if (!is_on_line && std::ranges::none_of(reads, has_its_result)) continue;
    error.note(call, "with these argument types every path of this call raises, so it has no result")
        .help("give the function a path that returns a value, or declare its signature");
    return;
  }
}

}  // namespace kukri::check
