#include "compiler/eval/interpreter/sources.hpp"

#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "compiler/source/repr.hpp"
#include "compiler/syntax/parser.hpp"

namespace kukri::eval {
namespace {

bool among(std::string_view words, std::string_view word) {
  return words.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

/// Magics that run the Python that follows them, once and in the notebook's own scope.
constexpr std::string_view kRunOnce = " time capture prun ";
/// Magics that leave the notebook's variables alone.
constexpr std::string_view kHarmless =
    " autoreload bash cat cd conda config env history html javascript js latex load_ext ls lsmagic markdown matplotlib "
    "mkdir pip precision pwd reload_ext rm set_env sh svg sx system who whos writefile xmode ";

std::string_view first_word(std::string_view text) { return text.substr(0, text.find_first_of(" \n")); }

std::string left_out(const std::string& reason) { return fmt::format("{}({})\n", kLeftOutCell, string_repr(reason)); }

/// What follows `%timeit` and its options.
std::string_view timed_code(std::string_view text) {
  const auto drop_word = [&] {
    text.remove_prefix(first_word(text).size());
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  };
  for (drop_word(); text.starts_with('-') || (!text.empty() && std::isdigit(text.front()) != 0);) drop_word();
  return text;
}

std::string translated_magic(std::string_view magic) {
  const std::string_view name = first_word(magic);
  if (among(kHarmless, name)) return "pass\n";
  if (name == "time" && magic.starts_with("time ")) return std::string(magic.substr(magic.find_first_not_of(' ', 4)));
  // It runs an unknown number of times.
  if (name == "timeit") return "while get_ipython(): " + std::string(timed_code(magic));
  return left_out(fmt::format("'%{}' may have changed it", name));
}

/// The line as Python. What a shell command or a magic would assign becomes unknown.
std::string translated(std::string_view line) {
  const std::size_t start = std::min(line.size(), line.find_first_not_of(" \t"));
  const std::string indent(line.substr(0, start));
  const std::string_view code = line.substr(start);
  if (code.starts_with('%')) return indent + translated_magic(code.substr(1));
  const bool asks = code.starts_with('?') || (code.ends_with("?\n") && code.find(' ') == std::string_view::npos);
  if (code.starts_with('!') || asks) return indent + "pass\n";
  const std::size_t assignment = std::min(line.find("= !"), line.find("= %"));
  if (assignment == std::string_view::npos || line.find_first_of("'\"#") < assignment) return std::string(line);
  const std::string_view command = line.substr(assignment + 2);
  const std::string target(line.substr(0, assignment));
  if (command.starts_with('!') || among(kHarmless, first_word(command.substr(1)))) return target + "= get_ipython()\n";
  return target + "= " + left_out(fmt::format("'{}' may have changed it", first_word(command)));
}

/// IPython takes the first line's indentation, and the prompts of a pasted session, off every line.
std::string without_margin(std::string_view cell) {
  while (cell.starts_with('\n')) cell.remove_prefix(1);
  const std::string_view indent = cell.substr(0, cell.find_first_not_of(" \t"));
  const bool has_prompts = cell.substr(indent.size()).starts_with(">>> ");
  std::string text;
  for (std::size_t length = 0; !cell.empty(); cell.remove_prefix(length)) {
    length = cell.find('\n') + 1;
    std::string_view line = cell.substr(0, length);
    if (line.starts_with(indent)) line.remove_prefix(indent.size());
    if (has_prompts && (line.starts_with(">>> ") || line.starts_with("... "))) line.remove_prefix(4);
    text += line;
  }
  return text;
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
    const std::string_view name = first_word(cell.substr(2));
    if (among(kHarmless, name)) return {};
    if (!among(kRunOnce, name) && name != "timeit") return left_out(fmt::format("'%%{}' may have changed it", name));
    std::string body = as_python(cell.substr(cell.find('\n') + 1));
    if (name != "timeit") return body;
    std::string loop = "while get_ipython():\n pass\n " + std::string(timed_code(cell.substr(0, cell.find('\n') + 1)));
    for (std::size_t at = 0, end = 0; at < body.size(); at = end) {
      end = body.find('\n', at) + 1;
      loop += " " + body.substr(at, end - at);
    }
    return loop;
  }
  // A cell of one line may leave out the '%'.
  const bool is_one_line = cell.find('\n') + 1 == cell.size();
  if (is_one_line && among(kHarmless, first_word(cell)) &&
      (cell.find(' ') == std::string_view::npos || !syntax_fault(cell).empty()))
    return {};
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
  constexpr std::size_t kMostTrees = 256;
  static std::mutex mutex;
  static auto* const trees = new std::map<std::string, std::shared_ptr<const ast::Tree>>;
  const std::lock_guard lock(mutex);
  if (trees->size() >= kMostTrees) std::erase_if(*trees, [](const auto& each) { return each.second.use_count() <= 1; });
  std::shared_ptr<const ast::Tree>& tree = (*trees)[file->path()];
  if (!tree || tree->file->text() != file->text()) tree = syntax::parse_module(std::move(file));
  return tree;
}

std::shared_ptr<const ast::Tree> parse_program(std::shared_ptr<const SourceFile> file) {
  if (!file->path().ends_with(".ipynb")) return syntax::parse_module(std::move(file));
  std::string text;
  int number = 0;
  for (const std::string& cell : code_cells(*file)) {
    const std::string code = as_python(without_margin(cell));
    const std::string fault = syntax_fault(code);
    ++number;
    text +=
        fault.empty() ? code : left_out(fmt::format("code cell {} is not Python, and was left out: {}", number, fault));
  }
  return syntax::parse_module(std::make_shared<SourceFile>(file->path(), text));
}

}  // namespace kukri::eval
