#include "compiler/eval/sources.hpp"

#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "compiler/syntax/parser.hpp"

namespace kukri::eval {
namespace {

/// Magics that run the Python that follows them.
bool only_observes(std::string_view magic) {
  const std::string_view name = magic.substr(0, magic.find_first_of(" \n"));
  return name == "time" || name == "capture" || name == "prun";
}

/// The line as Python. What a shell command or a magic would assign becomes unknown.
std::string translated(std::string_view line) {
  const std::size_t start = std::min(line.size(), line.find_first_not_of(" \t"));
  const std::string indent(line.substr(0, start));
  const std::string_view code = line.substr(start);
  if (code.starts_with("%time ")) return indent + std::string(code.substr(code.find_first_not_of(' ', 5)));
  const bool asks = code.starts_with('?') || (code.ends_with("?\n") && code.find(' ') == std::string_view::npos);
  if (code.starts_with('%') || code.starts_with('!') || asks) return indent + "pass\n";
  const std::size_t assignment = std::min(line.find("= !"), line.find("= %"));
  if (assignment == std::string_view::npos || line.find_first_of("'\"#") < assignment) return std::string(line);
  return std::string(line.substr(0, assignment)) + "= get_ipython()\n";
}

/// Why the text is not Python; empty if it is.
std::string syntax_fault(std::string_view text) {
  try {
    syntax::parse_module(std::make_shared<SourceFile>("", text));
    return {};
  } catch (const CompileError& error) {
    return error.diagnostics().front().message;
  }
}

std::string as_python(std::string_view cell) {
  if (cell.starts_with("%%")) {
    if (!only_observes(cell.substr(2))) return {};
    cell.remove_prefix(cell.find('\n') + 1);
  }
  // In Python a line may go on with `%` or `!=`, so a cell that parses is left alone.
  if (syntax_fault(cell).empty()) return std::string(cell);
  std::string text;
  for (std::size_t length = 0; !cell.empty(); cell.remove_prefix(length)) {
    length = cell.find('\n') + 1;
    text += translated(cell.substr(0, length));
  }
  return text;
}

/// The code cells, each ending in a line break.
std::vector<std::string> code_cells(const SourceFile& file) {
  std::vector<std::string> cells;
  try {
    const nlohmann::json notebook = nlohmann::json::parse(file.text());
    for (const nlohmann::json& cell : notebook.at("cells")) {
      if (cell.at("cell_type") != "code") continue;
      std::string& text = cells.emplace_back();
      // The source is a string or a list of them, and iterating over a string yields itself.
      for (const nlohmann::json& line : cell.at("source")) text += line.get<std::string>();
      if (!text.ends_with('\n')) text += '\n';
    }
  } catch (const nlohmann::json::exception& error) {
    Diagnostic(Code::Syntax, {}, "this is not a notebook of format 4: {}", error.what())
        .at_start_of(file.path())
        .raise();
  }
  return cells;
}

}  // namespace

std::shared_ptr<const ast::Tree> parse_once(std::shared_ptr<const SourceFile> file) {
  static std::mutex mutex;
  static auto* const trees = new std::map<std::string, std::shared_ptr<const ast::Tree>>;
  const std::lock_guard lock(mutex);
  std::shared_ptr<const ast::Tree>& tree = (*trees)[file->path()];
  if (!tree || tree->file->text() != file->text()) tree = syntax::parse_module(std::move(file));
  return tree;
}

Program parse_program(std::shared_ptr<const SourceFile> file) {
  if (!file->path().ends_with(".ipynb")) return {syntax::parse_module(std::move(file)), nullptr};
  std::string text;
  std::shared_ptr<Poison> gap;
  int number = 0;
  for (const std::string& cell : code_cells(*file)) {
    const std::string code = as_python(cell);
    const std::string fault = syntax_fault(code);
    ++number;
    if (fault.empty()) text += code;
    if (fault.empty() || gap) continue;
    gap = std::make_shared<Poison>(Place(),
                                   fmt::format("code cell {} is not Python, and was left out: {}", number, fault));
  }
  return {syntax::parse_module(std::make_shared<SourceFile>(file->path(), text)), gap};
}

}  // namespace kukri::eval
