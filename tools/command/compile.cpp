#include "compiler/jit/signatures.hpp"
#include "compiler/jit/symbols.hpp"
#include "compiler/source/stack.hpp"
#include "compiler/syntax/parser.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"
#include "tools/command/commands.hpp"

namespace kukri::command {
namespace {

std::vector<aot::NamedJob> jobs_for(jit::Module& module, const SelectionFlags& flags) {
  Selection selection = select(module, flags);
  const std::string_view kind = flags.device ? "device function" : "kernel";
  if (selection.left_out.empty() && selection.jobs.empty())
    fail(ErrorKind::Value, "{} defines no {}; name an undecorated function with -k and -s", module.path(), kind);
  if (selection.left_out.empty()) return std::move(selection.jobs);
  const std::string names = join(selection.left_out, ", ");
  if (selection.jobs.empty() || !flags.kernels.empty()) {
    fail(ErrorKind::Value,
         "no signature is declared for: {}{}\nGive the argument types, for example: -k '{}' -s '(float32[::1], int64)'",
         names, selection.reasons, selection.left_out.front());
  }
  say("left out, for want of a signature: " + names + selection.reasons);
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

void check_flags(const CompileFlags& flags) {
  const bool is_library = flags.emit == "library";
  const bool has_entries = is_library || flags.emit == "ptx" || flags.emit == "cubin";
  const bool is_kukri_abi = abi_for(flags) == codegen::Abi::Kukri;
  if (flags.architectures.size() > 1 && !is_library) fail(ErrorKind::Value, "--emit {} takes one --arch", flags.emit);
  if (!flags.symbol.empty() && (is_library || !(has_entries || flags.emit == "llvm")))
    fail(ErrorKind::Value, "--symbol is for --emit ptx, cubin or llvm");
  if (!flags.symbol.empty()) jit::require_symbol(flags.symbol);
  if (flags.explain && (flags.selection.device || !has_entries))
    fail(ErrorKind::Value, "--explain is for kernels, with --emit ptx, cubin or library");
  if (flags.cubins && !is_library) fail(ErrorKind::Value, "--cubins is for --emit library");
  if (is_library && !is_kukri_abi) fail(ErrorKind::Value, "--emit library takes kernels, in kukri's own ABI");
  if (is_library && flags.output.empty()) fail(ErrorKind::Value, "--emit library needs -o NAME, for NAME.h and NAME.o");
  if (!flags.depfile.empty() && flags.output.empty()) fail(ErrorKind::Value, "--depfile needs -o");
  if (!flags.manifest.empty() && !(has_entries && is_kukri_abi))
    fail(ErrorKind::Value, "--manifest describes kernels in kukri's own ABI, for --emit ptx, cubin or library");
}

std::string explanation_of(const aot::Described& kernel, const CompileFlags& flags) {
  // A library for Hopper also holds code for its own instructions, which is what runs there.
  const bool has_more = flags.emit == "library" && flags.architectures.back() == "sm_90";
  jit::Job job = kernel.job;
  job.options.boundscheck = job.options.boundscheck.value_or(true);
  return jit::Prepared(job).explain(has_more ? "sm_90a" : flags.architectures.back());
}

/// Nothing is written until all of it has been made.
Files produce(const CompileFlags& flags, Words& inputs) {
  if (flags.emit == "ast") {
    inputs = {flags.file};
    return {
        {flags.output, on_large_stack([&] { return ast::dump(*syntax::parse_module(SourceFile::read(flags.file))); })}};
  }
  jit::Module module = load(flags.file, flags.source);
  aot::Products products =
      aot::produce({jobs_for(module, flags.selection), flags.emit, flags.output, flags.architectures, flags.manifest,
                    flags.cubins, abi_for(flags), flags.symbol, jit::named_records(module)});
  report(products.warnings);
  for (std::size_t i = 0; flags.selection.device && i < products.kernels.size(); ++i) {
    const Signature& signature = products.signatures[i];
    say(fmt::format("{}({}) returns {}", products.kernels[i].image.name, to_string(signature.parameters),
                    signature.result->str()));
  }
  if (flags.explain) {
    if (flags.output.empty()) products.files.erase(products.files.begin());
    products.files.emplace_back(
        "", join(products.kernels, "\n", [&](const aot::Described& each) { return explanation_of(each, flags); }));
  }
  inputs = products.linked_files;
  std::ranges::copy(module.paths(), std::back_inserter(inputs));
  return products.files;
}

}  // namespace

int compile(const CompileFlags& flags) {
  check_flags(flags);
  Words inputs;
  Files files = produce(flags, inputs);
  if (!flags.depfile.empty()) files.emplace_back(flags.depfile, dependency_rule(files.front().first, inputs));
  write_files(files, inputs);
  return 0;
}

}  // namespace kukri::command
