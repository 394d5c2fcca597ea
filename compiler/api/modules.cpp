// The C API's modules and values.
#include "compiler/api/handles.hpp"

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
    default: fail(ErrorKind::Value, "{} is no kind of option", option.kind);
  }
}

kukri_module* load(std::shared_ptr<const SourceFile> file, const kukri_option* given, std::size_t count) {
  eval::EvaluatorOptions evaluation;
  Options options;
  for (std::size_t i = 0; i < count; ++i) apply(required(given, "options")[i], evaluation, options);
  const auto program = std::make_shared<Program>();
  program->source = std::make_shared<jit::Module>(std::move(file), std::move(evaluation), options);
  return new kukri_module{program};
}

}  // namespace

kukri_error* api::compiling(const std::function<void()>& work) noexcept {
  kukri_error* located = nullptr;
  kukri_error* const other = guarded([&] {
    try {
      work();
    } catch (const CompileError& error) {
      std::vector<Finding> findings;
      for (const Diagnostic& each : error.diagnostics()) {
        findings.push_back(
            {each.place.file, each.place.line, each.place.column, std::string(name_of(each.code)), each.message});
      }
      located = current_error(std::move(findings));
    }
  });
  return located != nullptr ? located : other;
}

kukri_error* kukri_module_from_file(const char* path, const kukri_option* options, std::size_t option_count,
                                    kukri_module** module) {
  return compiling([&] {
    kukri_module*& made = result(module, "module");
    made = load(SourceFile::read(required(path, "path")), options, option_count);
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
      jit::Module& source = *program.source;
      found = program.kernels.try_emplace(expression, source.function(expression, true), source.options()).first;
    }
    made = new kukri_kernel{module->program, found->second};
  });
}

kukri_error* kukri_module_evaluate(kukri_module* module, const char* expression, kukri_value** value) {
  return compiling([&] {
    kukri_value*& made = result(value, "value");
    const std::shared_ptr<jit::Module>& source = required(module, "module")->program->source;
    made = new kukri_value{source, source->evaluate("<expression>", required(expression, "expression"))};
  });
}

void kukri_value_free(kukri_value* value) { delete value; }
