#include <cstdio>
#include <cstring>

#include "compiler/aot/names.hpp"
#include "compiler/jit/signatures.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/types/ranking.hpp"
#include "tools/command/commands.hpp"

namespace kukri::command {
namespace {

/// A message may quote a null character.
void write_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void add_function(Selection& selection, jit::Module& module, const jit::Module::Named& named, const Words& given,
                  bool as_device_function, bool is_chosen) {
  const jit::Job blank{named.function, {}, !as_device_function, module.options()};
  std::vector<jit::Job> jobs;
  for (const std::string& text : given) jobs.push_back(jit::with_signature(blank, module, text));
  for (const Signature& declared : given.empty() ? named.function->signatures : std::vector<Signature>())
    jobs.emplace_back(blank).signature = declared;
  if (jobs.empty()) {
    auto annotated = jit::with_annotated_signature(blank);
    if (const auto* const fault = std::get_if<std::string>(&annotated)) {
      selection.left_out.push_back(named.name);
      if (!fault->empty()) selection.reasons += "\n  " + *fault;
    } else {
      jobs.push_back(std::get<jit::Job>(std::move(annotated)));
    }
  }
  for (jit::Job& job : jobs) {
    // Only a launch can say which function a function type stands for.
    if (!is_chosen && std::ranges::any_of(job.signature.parameters, awaits_function)) {
      selection.left_out.push_back(named.name);
    } else {
      selection.jobs.push_back(
          {aot::is_c_identifier(named.name) || !is_chosen ? named.name : named.function->name(), std::move(job)});
    }
  }
}

void add_ufunc(Selection& selection, jit::Module& module, const std::string& expression, const eval::Ufunc& ufunc,
               const Words& given, bool as_device_function) {
  if (as_device_function) return add_function(selection, module, {expression, ufunc.function}, given, true, true);
  std::vector<Signature> signatures = given.empty() ? ufunc.function->signatures : std::vector<Signature>();
  for (const std::string& text : given) signatures.push_back(jit::with_signature({}, module, text).signature);
  if (signatures.empty()) selection.left_out.push_back(expression);
  std::string name = expression;
  std::ranges::replace(name, '.', '_');
  if (!aot::is_c_identifier(name)) name = ufunc.function->name();
  for (const Signature& each : signatures)
    selection.jobs.push_back(aot::job_for_ufunc(name, ufunc, each, module.options()));
}

/// Those for a GPU that declare signatures.
void add_ufuncs(Selection& selection, jit::Module& module) {
  std::set<const eval::Ufunc*> seen;
  for (const auto& [name, value] : module.globals()) {
    const auto* const ufunc = value.as<eval::Ufunc>();
    if (ufunc == nullptr || ufunc->target == Target::Cpu || ufunc->loops.empty() || !seen.insert(ufunc).second)
      continue;
    if (ufunc->kind != eval::Ufunc::Kind::Accumulation && ufunc->kind != eval::Ufunc::Kind::Outer)
      add_ufunc(selection, module, name, *ufunc, {}, false);
  }
}

}  // namespace

std::pair<std::string, std::string> split_assignment(const std::string& word) {
  const std::size_t equals = word.find('=');
  return {word.substr(0, equals), word.substr(equals + 1)};
}

jit::Module load(const std::string& file, const SourceFlags& flags) {
  eval::EvaluatorOptions evaluation{flags.include_directories, {}};
  std::ranges::transform(flags.definitions, std::back_inserter(evaluation.overrides), split_assignment);
  return {SourceFile::read(file), std::move(evaluation), flags.options};
}

Selection select(jit::Module& module, const SelectionFlags& flags) {
  // `-s 'name: signature'` is for that one kernel, which it also chooses.
  Words expressions = flags.kernels;
  Words common;
  std::multimap<std::string, std::string> own;
  for (const std::string& text : flags.signatures) {
    const std::size_t colon = text.find_first_of(":([");
    if (colon == std::string::npos || text[colon] != ':') {
      common.push_back(text);
      continue;
    }
    const std::string name = text.substr(0, text.find_last_not_of(' ', colon - 1) + 1);
    own.emplace(name, text.substr(std::min(text.find_first_not_of(' ', colon + 1), text.size())));
    if (std::ranges::count(expressions, name) == 0) expressions.push_back(name);
  }
  Selection selection;
  for (const std::string& expression : expressions) {
    Words given;
    for (auto [each, end] = own.equal_range(expression); each != end; ++each) given.push_back(each->second);
    if (given.empty()) given = common;
    if (const auto ufunc = module.callable(expression).share<eval::Ufunc>()) {
      add_ufunc(selection, module, expression, *ufunc, given, flags.device);
    } else {
      add_function(selection, module, {expression, module.function(expression, !flags.device)}, given, flags.device,
                   true);
    }
  }
  if (expressions.empty()) {
    const auto functions = module.functions(flags.device ? values::Role::Device : values::Role::Kernel);
    if (functions.empty()) module.refuse_unknown_definitions();
    for (const jit::Module::Named& each : functions) add_function(selection, module, each, common, flags.device, false);
    if (!flags.device && common.empty()) add_ufuncs(selection, module);
  }
  report(module.take_warnings());
  return selection;
}

void write_output(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0) {
    fail(ErrorKind::File, "cannot write to standard output: {}", std::strerror(errno));
  }
}

void write_files(const Files& files, const Words& inputs) {
  // Where standard output is a file, replacing it by this name would lose what it holds.
  const auto is_output = [](const auto& file) { return file.first.empty() || file.first == "/dev/stdout"; };
  Files named = files;
  std::erase_if(named, is_output);
  aot::write_files(named, inputs, [&] {
    for (const auto& file : files) {
      if (is_output(file)) write_output(file.second);
    }
  });
}

void say(std::string_view message) { write_error(fmt::format("kukri: {}\n", message)); }

void report(std::span<const Diagnostic> diagnostics) {
  if (!diagnostics.empty()) write_error(render_text(diagnostics) + "\n");
}

}  // namespace kukri::command
