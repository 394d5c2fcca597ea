#include <deque>

#include "compiler/source/stack.hpp"
#include "compiler/syntax/parser.hpp"
#include "compiler/toolkit/toolkit.hpp"
#include "runtime/fail.hpp"
#include "runtime/text.hpp"
#include "tools/command/commands.hpp"

namespace kukri::command {
namespace {

std::vector<jit::Job> jobs_for(jit::Module& module, const SelectionFlags& flags) {
  Selection selection = select(module, flags);
  const std::string_view kind = flags.device ? "device function" : "kernel";
  if (selection.left_out.empty() && selection.jobs.empty())
    fail(ErrorKind::Value, "{} defines no {}; name an undecorated function with -k and -s", module.path(), kind);
  if (selection.left_out.empty()) return std::move(selection.jobs);
  const std::string names = join(selection.left_out, ", ");
  if (selection.jobs.empty() || !flags.kernels.empty()) {
    fail(ErrorKind::Value,
         "no signature is declared for: {}\nGive the argument types, for example: -k '{}' -s '(float32[::1], int64)'",
         names, selection.left_out.front());
  }
  say("left out, for want of a signature: " + names);
  return std::move(selection.jobs);
}

codegen::Abi abi_for(const CompileFlags& flags) {
  const bool device = flags.selection.device;
  if (flags.abi == (device ? "kukri" : "c"))
    fail(ErrorKind::Value, "--abi {} is for {}", flags.abi,
         device ? "kernels, not for --device" : "device functions; add --device");
  if (flags.abi == "numba") return codegen::Abi::Numba;
  return device ? codegen::Abi::C : codegen::Abi::Kukri;
}

std::string produce(const CompileFlags& flags) {
  if (flags.emit == "ast")
    return on_large_stack([&] { return ast::dump(*syntax::parse_module(SourceFile::read(flags.file))); });
  if (flags.architectures.size() > 1) fail(ErrorKind::Value, "--emit {} takes one --arch", flags.emit);
  const codegen::Abi abi = abi_for(flags);
  jit::Module module = load(flags.file, flags.source);
  std::deque<jit::Compilation> all;
  std::vector<codegen::Entry> entries;
  for (const jit::Job& job : jobs_for(module, flags.selection)) {
    const jit::Compilation& compiled = all.emplace_back(job, Target::Cuda);
    entries.push_back(compiled.entry(abi));
    report(compiled.checked().warnings);
    if (!job.as_kernel)
      say(fmt::format("{}({}) returns {}", compiled.name(), to_string(job.signature.parameters),
                      compiled.checked().result.str()));
  }
  if (flags.emit == "types")
    return join(all, "\n", [](const jit::Compilation& each) { return check::print_types(each.checked().typings); });
  if (flags.emit == "ir")
    return join(all, "\n", [](const jit::Compilation& each) { return ir::print(each.checked().program); });
  const std::string& architecture = flags.architectures.front();
  const std::string text = jit::to_ptx(std::move(entries), architecture,
                                       flags.emit == "llvm" ? codegen::Stage::Llvm : codegen::Stage::Assembly);
  return flags.emit == "cubin" ? toolkit::assemble(text, architecture, flags.selection.device) : text;
}

}  // namespace

int compile(const CompileFlags& flags) {
  write_output(flags.output, produce(flags));
  return 0;
}

}  // namespace kukri::command
