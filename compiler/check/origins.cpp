#include "compiler/check/origins.hpp"

#include "compiler/builtins/library/table.hpp"
#include "compiler/builtins/semantics/instance_tests.hpp"
#include "compiler/eval/python/library.hpp"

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

bool leads_somewhere(const std::string& path) {
  return builtins::find_entry(path) != nullptr || !builtins::members_named(path).empty() ||
         builtins::is_testable_class(path) || path == "numpy.finfo" || path == "numpy.iinfo" ||
         path.find('.') == std::string::npos;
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

void blame_missing_attribute(Diagnostic& error, const LibraryNames& names) {
  if (error.code == Code::NotCallable || error.code == Code::NeedsHeap) return;
  for (const auto& [path, span] : names) {
    if (leads_somewhere(path) || !names_type(error.message, values::builtin(path).describe())) continue;
    std::size_t dot = path.rfind('.');
    while (!leads_somewhere(path.substr(0, dot))) dot = path.rfind('.', dot - 1);
    const std::string parent = path.substr(0, dot);
    const std::string name = path.substr(dot + 1, path.find('.', dot + 1) - dot - 1);
    std::vector<std::string> members = builtins::members_named(parent);
    for (const std::string& constant : eval::known_constant_paths()) {
      if (constant.starts_with(parent + ".")) members.push_back(constant.substr(dot + 1));
    }
    error = Diagnostic(Code::Attribute, span, "'{}' has no attribute '{}' that a kernel can use", parent, name);
    error.suggest(name, members);
    return;
  }
}

}  // namespace kukri::check
