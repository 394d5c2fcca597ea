// The C API's modules and values.
#include "compiler/api/handles.hpp"
#include "compiler/jit/signatures.hpp"
#include "compiler/ufunc/contract.hpp"

using namespace kukri;
using namespace kukri::api;

namespace {

void apply(const kukri_option& option, eval::EvaluatorOptions& evaluation, Options& options) {
  const auto name = [&] { return required(option.name, "an option's name"); };
  const auto text = [&] { return required(option.text, "an option's text"); };
  switch (option.kind) {
    case KUKRI_OPTION_DEFINE: evaluation.overrides.emplace_back(name(), text()); break;
    case KUKRI_OPTION_INCLUDE: evaluation.include_directories.emplace_back(text()); break;
    case KUKRI_OPTION_MODULE: evaluation.modules[name()] = text(); break;
    case KUKRI_OPTION_FASTMATH: options.fastmath = true; break;
    case KUKRI_OPTION_BOUNDSCHECK: options.boundscheck = true; break;
    case KUKRI_OPTION_NO_BOUNDSCHECK: options.boundscheck = false; break;
    case KUKRI_OPTION_LINEINFO: options.lineinfo = true; break;
    case KUKRI_OPTION_WEAK_LITERALS: options.weak_literals = true; break;
    case KUKRI_OPTION_SANITIZE: options.sanitize = true; break;
    case KUKRI_OPTION_CACHE:
      options.cache = true;
      options.cache_folder = option.text != nullptr ? option.text : "";
      break;
    default: fail(ErrorKind::Value, "{} is no kind of option", option.kind);
  }
}

kukri_module* load(std::shared_ptr<const SourceFile> file, const kukri_option* given, std::size_t count) {
  eval::EvaluatorOptions evaluation;
  Options options;
  for (std::size_t i = 0; i < count; ++i) apply(required(given, "options")[i], evaluation, options);
  const auto program = std::make_shared<Program>();
  program->source =
      std::make_shared<Source>(std::make_shared<jit::Module>(std::move(file), std::move(evaluation), options));
  return new kukri_module{program};
}

std::vector<Finding> findings_of(const std::vector<Diagnostic>& diagnostics) {
  std::vector<Finding> findings;
  for (const Diagnostic& each : diagnostics) {
    const Place& place = each.place;
    findings.push_back({place.file, place.line, place.column, std::string(name_of(each.code)), each.message,
                        each.severity == Severity::Warning, place.end_column, each.way_out});
    for (const Note& note : each.notes)
      findings.back().notes.push_back({note.place.file, note.place.line, note.place.column, "", note.message});
  }
  return findings;
}

}  // namespace

kukri_error* api::report_of(const std::vector<Diagnostic>& warnings) {
  return warnings.empty() ? nullptr : make_error(KUKRI_WARNINGS, render_text(warnings), findings_of(warnings));
}

kukri_error* api::compiling(const std::function<void()>& work) noexcept {
  kukri_error* located = nullptr;
  kukri_error* const other = guarded([&] {
    try {
      work();
    } catch (const CompileError& error) {
      located = current_error(findings_of(error.diagnostics()));
    }
  });
  return located != nullptr ? located : other;
}

kukri_error* kukri_module_from_file(const char* path, const kukri_option* options, std::size_t option_count,
                                    kukri_module** module) {
  return compiling([&] {
    kukri_module*& made = result(module, "module");
    made = load(SourceFile::read(required(path, "path")), options, option_count);
    made->program->files.emplace_back(path);
  });
}

kukri_error* kukri_module_from_source(const char* source, std::size_t size, const char* name,
                                      const kukri_option* options, std::size_t option_count, kukri_module** module) {
  return compiling([&] {
    kukri_module*& made = result(module, "module");
    const std::string_view text(size > 0 ? required(source, "source") : "", size);
    made = load(SourceFile::decode(required(name, "name"), text), options, option_count);
  });
}

void kukri_module_free(kukri_module* module) { delete module; }

kukri_error* kukri_module_kernel(kukri_module* module, const char* expression, kukri_kernel** kernel) {
  return compiling([&] {
    kukri_kernel*& made = result(kernel, "kernel");
    Program& program = *required(module, "module")->program;
    const std::lock_guard lock(program.mutex);
    auto found = program.kernels.find(required(expression, "expression"));
    if (found == program.kernels.end()) {
      const auto callee =
          std::make_shared<Callee<jit::Kernel>>(program.source->module, program.module().function(expression, true));
      callee->warnings.add(program.module().take_warnings());
      found = program.kernels.emplace(expression, callee).first;
    }
    made = new kukri_kernel{module->program, *found->second};
  });
}

const char* kukri_module_file(kukri_module* module, std::size_t index) {
  const char* found = nullptr;
  kukri_error_free(guarded([&] {
    Program& program = *required(module, "module")->program;
    const std::lock_guard lock(program.mutex);
    // An import inside a function is read when a kernel first needs it.
    for (const std::string& path :
         index < program.files.size() ? std::vector<std::string>() : program.module().paths()) {
      const bool is_file = path != program.module().path() && !path.starts_with('<') && !path.ends_with('/');
      if (is_file && std::ranges::count(program.files, path) == 0) program.files.push_back(path);
    }
    if (index < program.files.size()) found = program.files[index].c_str();
  }));
  return found;
}

kukri_error* kukri_module_evaluate(kukri_module* module, const char* expression, kukri_value** value) {
  return compiling([&] {
    kukri_value*& made = result(value, "value");
    const Program& program = *required(module, "module")->program;
    made = new kukri_value{{program.source},
                           program.module().evaluate("<expression>", required(expression, "expression"))};
  });
}

kukri_error* kukri_module_check(kukri_module* module, const kukri_value* functions, const char* contract,
                                kukri_value** checked) {
  return compiling([&] {
    kukri_value*& made = result(checked, "checked");
    Program& program = *required(module, "module")->program;
    const Signature signature = jit::with_signature({}, program.module(), required(contract, "contract")).signature;
    const std::shared_ptr<Source>& owner = required(functions, "functions")->sources.front();
    const ufunc::Contract met =
        ufunc::check_contract(functions->value, signature, program.module().options(), owner->module->path());
    program.warnings.add(met.warnings);
    made = new kukri_value{{owner, program.source}, functions->value, met.type};
  });
}

kukri_error* kukri_module_take_warnings(kukri_module* module, kukri_error** warnings) {
  return compiling([&] {
    kukri_error*& made = result(warnings, "warnings");
    Program& program = *required(module, "module")->program;
    const std::lock_guard lock(program.mutex);
    program.warnings.add(program.module().take_warnings());
    for (const auto& [expression, callee] : program.kernels) program.warnings.add(callee->take_warnings());
    for (auto& [expression, runner] : program.ufuncs) program.warnings.add(runner.take_warnings());
    made = report_of(program.warnings.take());
  });
}

void kukri_value_free(kukri_value* value) { delete value; }
