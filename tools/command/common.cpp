#include <cstdio>
#include <cstring>
#include <deque>
#include <filesystem>

#include "compiler/source/draft.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/types/ranking.hpp"
#include "tools/command/commands.hpp"

namespace kukri::command {
namespace {

/// A message may quote a null character.
void write_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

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
  std::vector<jit::Module::Named> functions;
  for (const std::string& expression : flags.kernels)
    functions.push_back({expression, module.function(expression, !flags.device)});
  if (flags.kernels.empty()) functions = module.functions(flags.device ? values::Role::Device : values::Role::Kernel);
  report(module.take_warnings());
  std::vector<Signature> given;
  std::ranges::transform(flags.signatures, std::back_inserter(given), parse_signature);
  Selection selection;
  for (const auto& [name, function] : functions) {
    const std::vector<Signature>& signatures = given.empty() ? function->signatures : given;
    if (signatures.empty() && function->parameter_count() == 0)
      selection.jobs.push_back({function, {}, !flags.device, module.options()});
    if (signatures.empty() && function->parameter_count() > 0) selection.left_out.push_back(name);
    for (const Signature& signature : signatures) {
      // Only a launch can say which function a function type stands for.
      if (flags.kernels.empty() && std::ranges::any_of(signature.parameters, awaits_function)) {
        selection.left_out.push_back(name);
      } else {
        selection.jobs.push_back({function, signature, !flags.device, module.options()});
      }
    }
  }
  return selection;
}

void write_output(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0) {
    fail(ErrorKind::File, "cannot write to standard output: {}", std::strerror(errno));
  }
}

void write_files(const Files& files, const Words& inputs) {
  // Where standard output is a file, replacing it by this name would lose what it holds.
  const auto is_output = [](const std::string& path) { return path.empty() || path == "/dev/stdout"; };
  std::deque<Draft> drafts;
  for (const auto& [path, bytes] : files) {
    if (is_output(path)) continue;
    const std::string& target = drafts.emplace_back(path, bytes).target();
    if (!target.empty() && std::ranges::count(drafts, target, &Draft::target) > 1)
      fail(ErrorKind::Value, "'{}' is named for two outputs", path);
    std::error_code absent;
    if (std::ranges::any_of(inputs,
                            [&](const auto& input) { return std::filesystem::equivalent(input, target, absent); }))
      fail(ErrorKind::Value, "'{}' is a source file, and an output would replace it", path);
  }
  for (const auto& [path, bytes] : files) {
    if (is_output(path)) write_output(bytes);
  }
  for (Draft& draft : drafts) draft.commit();
}

void say(std::string_view message) { write_error(fmt::format("kukri: {}\n", message)); }

void report(std::span<const Diagnostic> diagnostics) {
  if (!diagnostics.empty()) write_error(render_text(diagnostics) + "\n");
}

}  // namespace kukri::command
