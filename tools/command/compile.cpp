#include <deque>
#include <filesystem>

#include "compiler/aot/library.hpp"
#include "compiler/ir/text.hpp"
#include "compiler/jit/linking.hpp"
#include "compiler/jit/signatures.hpp"
#include "compiler/jit/symbols.hpp"
#include "compiler/source/stack.hpp"
#include "compiler/syntax/parser.hpp"
#include "compiler/toolkit/toolkit.hpp"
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

/// What one run makes. Nothing is written until all of it has been made.
struct Products {
  Files files;
  std::vector<aot::Described> kernels;
  Words inputs;  ///< Those that are not modules.
};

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

Products produce_library(jit::Module& module, const CompileFlags& flags) {
  aot::LibraryRequest request{std::filesystem::path(flags.output).filename(), {}, flags.architectures, flags.cubins};
  request.kernels = jobs_for(module, flags.selection);
  request.record_names = jit::named_records(module);
  for (auto& [name, job] : request.kernels) job.options.boundscheck = job.options.boundscheck.value_or(true);
  aot::Library library = aot::compile_library(request);
  report(library.warnings);
  return {{{flags.output + ".o", std::move(library.object)}, {flags.output + ".h", std::move(library.header)}},
          std::move(library.kernels),
          std::move(library.linked_files)};
}

std::string to_cubin(const std::string& ptx, std::span<const codegen::Entry> entries, const CompileFlags& flags,
                     Words& inputs) {
  const std::string& architecture = flags.architectures.front();
  if (flags.selection.device || std::ranges::none_of(entries, jit::needs_linking))
    return toolkit::assemble(ptx, architecture, flags.selection.device);
  const jit::Linking linking(entries, architecture);
  inputs = linking.files();
  return linking.cubin(ptx);
}

Products produce_code(jit::Module& module, const CompileFlags& flags) {
  Products products;
  std::deque<jit::Compilation> all;
  std::vector<codegen::Entry> entries;
  for (const auto& [name, job] : jobs_for(module, flags.selection)) {
    const jit::Compilation& compiled = all.emplace_back(job, Target::Cuda);
    if (!flags.symbol.empty() && !entries.empty())
      fail(ErrorKind::Value, "--symbol names one entry; choose one function with -k, and one signature with -s");
    entries.push_back(compiled.entry(abi_for(flags), flags.symbol));
    products.kernels.push_back({job, compiled.describe()});
    report(compiled.checked().warnings);
    if (!job.as_kernel)
      say(fmt::format("{}({}) returns {}", compiled.name(), to_string(job.signature.parameters),
                      compiled.checked().result.str()));
  }
  jit::name_apart(entries);
  for (std::size_t i = 0; i < entries.size(); ++i) products.kernels[i].image.entry = entries[i].symbol;

  std::string bytes;
  if (flags.emit == "types") {
    bytes = join(all, "\n", [](const jit::Compilation& each) { return check::print_types(each.checked().typings); });
  } else if (flags.emit == "ir") {
    bytes = join(all, "\n", [](const jit::Compilation& each) { return ir::print(each.checked().program); });
  } else {
    bytes = jit::to_ptx(entries, flags.architectures.front(),
                        flags.emit == "llvm" ? codegen::Stage::Llvm : codegen::Stage::Assembly);
  }
  if (flags.emit == "cubin") bytes = to_cubin(bytes, entries, flags, products.inputs);
  products.files.emplace_back(flags.output, std::move(bytes));
  return products;
}

std::string explanation_of(const aot::Described& kernel) {
  jit::Job job = kernel.job;
  job.options.boundscheck = job.options.boundscheck.value_or(true);
  return jit::Prepared(job).explain();
}

Products produce(const CompileFlags& flags) {
  if (flags.emit == "ast") {
    std::string dump = on_large_stack([&] { return ast::dump(*syntax::parse_module(SourceFile::read(flags.file))); });
    return {{{flags.output, std::move(dump)}}, {}, {flags.file}};
  }
  jit::Module module = load(flags.file, flags.source);
  Products products = flags.emit == "library" ? produce_library(module, flags) : produce_code(module, flags);
  if (flags.explain) {
    if (flags.output.empty()) products.files.clear();
    products.files.emplace_back("", join(products.kernels, "\n", explanation_of));
  }
  if (!flags.manifest.empty())
    products.files.emplace_back(flags.manifest, aot::manifest(products.kernels, flags.architectures));
  products.kernels.clear();  // They must not outlive the module.
  std::ranges::copy(module.paths(), std::back_inserter(products.inputs));
  return products;
}

}  // namespace

int compile(const CompileFlags& flags) {
  check_flags(flags);
  Products products = produce(flags);
  if (!flags.depfile.empty())
    products.files.emplace_back(flags.depfile, dependency_rule(products.files.front().first, products.inputs));
  write_files(products.files, products.inputs);
  return 0;
}

}  // namespace kukri::command
