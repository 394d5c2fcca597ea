// The flags of the `kukri` command.
#include <CLI/CLI.hpp>
#include <charconv>

#include "tools/command/commands.hpp"

namespace kukri::command {
namespace {

/// A flag that takes one value each time, and may be repeated.
CLI::Option* add_repeated(CLI::App& app, const std::string& names, Words& words, const std::string& value,
                          const std::string& help) {
  return app.add_option(names, words, help)->allow_extra_args(false)->type_name(value);
}

std::string unless_assignment(const std::string& word) {
  const std::size_t equals = word.find('=');
  return equals == 0 || equals == std::string::npos || equals + 1 == word.size()
             ? "'" + word + "' is not of the form NAME=VALUE"
             : "";
}

CLI::Option* add_extents(CLI::App& app, const std::string& name, Dim3& extents, const std::string& help) {
  const auto parse = [name, &extents](const std::string& text) {
    const char* next = text.data();
    const char* const end = next + text.size();
    for (std::int64_t* const extent : {&extents.x, &extents.y, &extents.z}) {
      const auto [after, error] = std::from_chars(next, end, *extent);
      if (error == std::errc() && after == end) return;
      if (error != std::errc() || *after != ',') break;
      next = after + 1;
    }
    throw CLI::ValidationError(name, "'" + text + "' is not one to three integers between commas");
  };
  return app.add_option_function<std::string>(name, parse, help)->type_name("X[,Y[,Z]]");
}

void add_source_flags(CLI::App& app, SourceFlags& flags) {
  add_repeated(app, "-I", flags.include_directories, "DIR", "Also look for imported modules here");
  add_repeated(app, "-D", flags.definitions, "NAME=EXPR", "Replace a global; module.NAME is another module's")
      ->check(unless_assignment);
  app.add_flag("--fastmath", flags.options.fastmath, "Use approximate float32 division, roots and transcendentals");
  app.add_flag("--lineinfo", flags.options.lineinfo, "Carry source lines into the PTX");
  app.add_flag_function(
      "--boundscheck,!--no-boundscheck", [&flags](std::int64_t votes) { flags.options.boundscheck = votes > 0; },
      "Check indices; that is the default, except for bare PTX and cubins");
  app.add_flag("--sanitize", flags.options.sanitize, "Check every index; on the CPU also races, barriers and masks");
  app.add_option_function<std::string>(
         "--literals", [&flags](const std::string& rule) { flags.options.weak_literals = rule == "weak"; },
         "weak: a Python literal does not widen float32")
      ->check(CLI::IsMember({"weak", "strong"}));
}

void add_selection_flags(CLI::App& app, SelectionFlags& flags) {
  add_repeated(app, "-k,--kernel", flags.kernels, "EXPR",
               "A kernel, as an expression in the file; the default is all of them");
  add_repeated(app, "-s,--signature", flags.signatures, "SIGNATURE",
               "Argument types in Numba's notation; the default is those declared");
  app.add_flag("--device", flags.device, "Take device functions instead of kernels");
}

void add_compile_flags(CLI::App& app, CompileFlags& flags) {
  app.add_option("FILE", flags.file, "A Python file")->required();
  add_selection_flags(app, flags.selection);
  add_repeated(app, "--arch", flags.architectures, "sm_XX", "The GPU architecture; the default is sm_75");
  app.add_option("-o,--output", flags.output, "Write to this file instead of standard output");
  app.add_option("--emit", flags.emit, "What to write; the default is ptx")
      ->check(CLI::IsMember({"ptx", "cubin", "library", "llvm", "ir", "types", "ast"}));
  app.add_option("--abi", flags.abi, "How arguments are passed; the default is kukri, or c with --device")
      ->check(CLI::IsMember({"kukri", "numba", "c"}));
  app.add_option("--symbol", flags.symbol, "The name of the one entry; the default is the function's own")
      ->type_name("NAME");
  app.add_flag("--cubins", flags.cubins, "Put cubins in a library beside its PTX");
  app.add_flag("--explain", flags.explain,
               "Print what a library does to each kernel's checks and threads; code then needs -o");
  app.add_option("--manifest", flags.manifest, "Also describe the entries and their parameters, as JSON")
      ->type_name("FILE");
  app.add_option("--depfile", flags.depfile, "Also list the files that were read, as a rule for Make")
      ->type_name("FILE");
  add_source_flags(app, flags.source);
}

void add_run_flags(CLI::App& app, RunFlags& flags) {
  app.add_option("FILE", flags.file, "A Python file")->required();
  app.add_option("ARGUMENT", flags.arguments, "An argument: a .npy file, or an expression such as np.zeros(8)")
      ->check(unless_assignment);
  app.add_option("-k,--kernel", flags.kernel, "The kernel or ufunc, as an expression in the file")->required();
  CLI::Option* const grid = add_extents(app, "--grid", flags.launch.grid, "Blocks in the grid; a ufunc takes none");
  grid->needs(add_extents(app, "--block", flags.launch.block, "Threads in a block")->needs(grid));
  app.callback([&flags, grid] { flags.has_shape = grid->count() > 0; });
  app.add_option("--shared", flags.launch.shared_bytes, "Bytes of dynamic shared memory");
  const auto set_target = [&flags](const std::string& name) {
    flags.target = name == "cuda" ? Target::Cuda : name == "cpu" ? Target::Cpu : Target::Auto;
  };
  app.add_option_function<std::string>("--target", set_target, "Where to run; the default is auto")
      ->check(CLI::IsMember({"auto", "cuda", "cpu"}));
  add_repeated(app, "--print", flags.printed, "NAME", "Print this array afterwards");
  add_repeated(app, "--save", flags.saved, "NAME=FILE", "Save this array afterwards, as .npy")
      ->check(unless_assignment);
  add_source_flags(app, flags.source);
}

void add_check_flags(CLI::App& app, CheckFlags& flags) {
  app.add_option("FILE", flags.files, "Python files")->required();
  add_selection_flags(app, flags.selection);
  app.add_flag("--syntax-only", flags.syntax_only, "Only parse");
  app.add_option("--diagnostics", flags.diagnostics, "json goes to standard output")
      ->check(CLI::IsMember({"text", "json"}));
  add_source_flags(app, flags.source);
}

}  // namespace

Command parse(Words words) {
  CLI::App app("Compiles and runs GPU kernels written in Python.", "kukri");
  app.set_version_flag("--version", "kukri " KUKRI_VERSION);
  app.require_subcommand(1);
  CompileFlags compile_flags;
  RunFlags run_flags;
  CheckFlags check_flags;
  add_compile_flags(*app.add_subcommand("compile", "Compile kernels to PTX"), compile_flags);
  add_run_flags(*app.add_subcommand("run", "Launch a kernel once"), run_flags);
  add_check_flags(*app.add_subcommand("check", "Report what is wrong with kernels"), check_flags);
  app.add_subcommand("info", "Show the devices, the driver and the CUDA toolkit");
  try {
    std::ranges::reverse(words);  // CLI11 takes them from the back.
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return Finished{app.exit(error) == 0 ? 0 : 2};
  }
  if (app.got_subcommand("compile")) return compile_flags;
  if (app.got_subcommand("run")) return run_flags;
  if (app.got_subcommand("check")) return check_flags;
  return InfoFlags();
}

}  // namespace kukri::command
