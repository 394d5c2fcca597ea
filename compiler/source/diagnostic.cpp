#include "compiler/source/diagnostic.hpp"

#include <algorithm>
#include <cctype>

#include "compiler/source/encoding.hpp"
#include "compiler/source/generated.hpp"

namespace kukri {
namespace {

/// Characters shown on each side of a caret in a very long line.
constexpr int kContext = 100;

/// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      cost[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

std::string excerpt(const Place& place) {
  if (place.text.empty()) return {};
  std::string line;
  std::string marks;
  std::string_view rest = place.text;
  for (int column = std::max(1, place.column - kContext); !rest.empty(); ++column) {
    const char32_t character = take_character(rest);
    // A control character would move the caret, or drive the terminal.
    const bool control = character < ' ' || (character >= 0x7F && character < 0xA0);
    const int width = character == '\t' ? 4 : control ? 1 : display_width(character);
    control ? void(line.append(width, ' ')) : append_character(line, character);
    if (column < place.end_column) marks.append(width, column < place.column ? ' ' : '~');
  }
  const std::size_t caret = marks.find('~');
  caret == std::string::npos ? void(marks += '^') : void(marks[caret] = '^');
  return fmt::format("{:>5} | {}\n      | {}\n", place.line, line, marks);
}

std::string heading(const Place& place) {
  return place.file.empty() ? std::string() : fmt::format("{}:{}:{}: ", place.file, place.line, place.column);
}

std::string without_last_newline(std::string text) {
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

}  // namespace

std::string_view name_of(Code code) {
  static constexpr std::string_view kNames[] = {
#define KUKRI_CODE(enumerator, name, meaning) name,
#include "compiler/source/codes.def"
#undef KUKRI_CODE
  };
  return kNames[static_cast<int>(code)];
}

Place::Place(Span span) {
  if (span.file == nullptr || span.file->path() == kGeneratedFile) return;
  file = span.file->path();
  line = span.line();
  const std::string_view whole = span.file->line_text(span.begin);
  const std::size_t at = std::min<std::size_t>(span.text().data() - whole.data(), whole.size());
  column = character_count(whole.substr(0, at)) + 1;
  // The evaluator keeps a place for each value that it gives up on, and one line may hold thousands of those.
  std::size_t first = at;
  for (int left = kContext; left > 0 && first > 0;) left -= character_count(whole.substr(--first, 1));
  std::string_view rest = whole.substr(at);
  for (int left = kContext; left > 0 && !rest.empty(); --left) take_character(rest);
  text = whole.substr(first, whole.size() - rest.size() - first);
  const std::string_view marked = span.text();
  end_column = column + std::max(1, character_count(marked.substr(0, marked.find('\n'))));
}

Diagnostic& Diagnostic::suggest(std::string_view misspelt, const std::vector<std::string>& candidates) {
  if (std::ssize(misspelt) > kContext) return *this;
  const std::string* closest = nullptr;
  std::size_t best = (misspelt.size() + 1) / 3 + 1;
  for (const std::string& candidate : candidates) {
    if (candidate == misspelt || std::ssize(candidate) > kContext) continue;
    const std::size_t distance = edit_distance(misspelt, candidate);
    if (distance < best || (distance == best && closest != nullptr && candidate < *closest)) {
      best = distance;
      closest = &candidate;
    }
  }
  return closest != nullptr ? help("did you mean '{}'?", *closest) : *this;
}

Diagnostic& Diagnostic::at_start_of(std::string path) {
  place.file = std::move(path);
  place.line = place.column = place.end_column = 1;
  return *this;
}

void Diagnostic::raise() const { throw CompileError({*this}); }

std::string render_text(std::span<const Diagnostic> diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) {
    text += fmt::format("{}{}: {} [{}]\n{}", heading(diagnostic.place),
                        diagnostic.severity == Severity::Error ? "error" : "warning", diagnostic.message,
                        name_of(diagnostic.code), excerpt(diagnostic.place));
    if (!diagnostic.way_out.empty()) text += fmt::format("      = help: {}\n", diagnostic.way_out);
    for (const Note& note : diagnostic.notes)
      text += fmt::format("{}note: {}\n{}", heading(note.place), note.message, excerpt(note.place));
  }
  return text;
}

CompileError::CompileError(std::vector<Diagnostic> diagnostics)
    : Error(ErrorKind::Compile, without_last_newline(render_text(diagnostics))),
      diagnostics_(std::make_shared<std::vector<Diagnostic>>(std::move(diagnostics))) {}

}  // namespace kukri
