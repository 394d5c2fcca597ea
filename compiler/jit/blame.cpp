#include "compiler/jit/blame.hpp"

#include "compiler/source/generated.hpp"

namespace kukri::jit {
namespace {

bool has_place(const Note& note) { return !note.place.file.empty(); }

/// A diagnostic in generated code has no place. It takes the nearest that the user wrote.
void give_place(Diagnostic& diagnostic, const values::Function& entry, const values::Function& subject) {
  if (!diagnostic.place.file.empty()) return;
  std::vector<Note>& notes = diagnostic.notes;
  // These list the calls among generated functions.
  if (entry.options.is_generated) std::erase_if(notes, std::not_fn(has_place));
  const auto nearest = std::ranges::find_if(notes, has_place);
  if (nearest == notes.end()) {
    diagnostic.place = Place(subject.definition->name_span);
    // A builtin has no place either.
    if (diagnostic.place.file.empty() && notes.empty()) diagnostic.note({}, "while applying {}()", subject.name());
  } else {
    diagnostic.place = nearest->place;
    notes.erase(nearest);
  }
}

void give_place(rt::FailureSite& site, const values::Function& subject) {
  if (site.file != kGeneratedFile) return;
  const Place place(subject.definition->name_span);
  site.file = place.file.empty() ? subject.name() + "()" : place.file;
  site.line = place.line;
}

}  // namespace

std::shared_ptr<values::Function> subject_of(const std::shared_ptr<values::Function>& function) {
  if (!function->options.is_generated) return function;
  const auto applied = function->scope->lookup(Name("f")).value_or(values::Value()).share<values::Function>();
  return applied ? applied : function;
}

check::Checked check_for_user(const check::Request& request) {
  const std::shared_ptr<values::Function>& entry = request.function;
  const std::shared_ptr<values::Function> subject = subject_of(entry);
  try {
    check::Checked checked = check::check(request);
    for (Diagnostic& warning : checked.warnings) give_place(warning, *entry, *subject);
    for (rt::FailureSite& site : checked.program.failure_sites) give_place(site, *subject);
    return checked;
  } catch (const CompileError& error) {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    for (Diagnostic& each : diagnostics) give_place(each, *entry, *subject);
    throw CompileError(std::move(diagnostics));
  }
}

}  // namespace kukri::jit
