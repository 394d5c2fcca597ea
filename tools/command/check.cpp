#include "compiler/syntax/parser.hpp"
#include "runtime/support/text.hpp"
#include "tools/command/commands.hpp"

namespace kukri::command {
namespace {

class Findings {
 public:
  /// Runs a step, and keeps what it finds wrong.
  void attempt(const std::string& file, const std::function<void()>& step) {
    try {
      step();
    } catch (const CompileError& error) {
      add(error.diagnostics());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::File) throw;
      all.push_back(Diagnostic(Code::Unreadable, {}, "{}", error.what()).at_start_of(file));
    }
  }

  void add(const std::vector<Diagnostic>& diagnostics) {
    for (const Diagnostic& each : diagnostics) {
      if (std::ranges::none_of(
              all, [&](const Diagnostic& known) { return known.place == each.place && known.message == each.message; }))
        all.push_back(each);
    }
  }

  std::vector<Diagnostic> all;
};

void check_file(const std::string& file, const CheckFlags& flags, Findings& findings) {
  if (flags.syntax_only) {
    syntax::parse_module(SourceFile::read(file));
    return;
  }
  jit::Module module = load(file, flags.source);
  const Selection selection = select(module, flags.selection);
  for (const aot::NamedJob& each : selection.jobs)
    findings.attempt(file, [&] { findings.add(jit::Prepared(each.job).checked().warnings); });
  if (selection.jobs.empty() && selection.left_out.empty())
    say(fmt::format("{} defines no {}", file, flags.selection.device ? "device function" : "kernel"));
  if (!selection.left_out.empty())
    say(fmt::format("{}: left out, for want of a signature: {}{}", file, join(selection.left_out, ", "),
                    selection.reasons));
}

}  // namespace

int check(const CheckFlags& flags) {
  Findings findings;
  for (const std::string& file : flags.files) findings.attempt(file, [&] { check_file(file, flags, findings); });
  flags.diagnostics == "json" ? write_output(render_json(findings.all)) : report(findings.all);
  return std::ranges::count(findings.all, Severity::Error, &Diagnostic::severity) > 0 ? 1 : 0;
}

}  // namespace kukri::command
