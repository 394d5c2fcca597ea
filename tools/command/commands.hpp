// The subcommands of `kukri`, and their flags. Each returns the exit status, or throws Error for status 1.
#pragma once

#include <kukri/runtime.h>

#include "compiler/aot/products.hpp"
#include "compiler/jit/module.hpp"

namespace kukri::command {

using Words = std::vector<std::string>;

struct SourceFlags {
  Words include_directories;
  Words definitions;  ///< NAME=EXPR
  Options options;
};

struct SelectionFlags {
  Words kernels;
  Words signatures;
  bool device = false;
};

struct CompileFlags {
  std::string file;
  SourceFlags source;
  SelectionFlags selection;
  Words architectures = {"sm_75"};
  std::string output;
  std::string emit = "ptx";
  std::string abi;
  std::string symbol;
  bool cubins = false;
  bool explain = false;
  std::string manifest;
  std::string depfile;
};

struct RunFlags {
  std::string file;
  SourceFlags source;
  std::string kernel;
  Launch launch;
  bool has_shape = false;  ///< A kernel needs --grid and --block, and a ufunc refuses them.
  Target target = Target::Auto;
  Words arguments;  ///< NAME=VALUE
  Words printed;
  Words saved;  ///< NAME=FILE
};

struct CheckFlags {
  Words files;
  SourceFlags source;
  SelectionFlags selection;
  bool syntax_only = false;
  std::string diagnostics = "text";
};

struct InfoFlags {};

/// The flags asked for help or the version, or could not be parsed.
struct Finished {
  int status = 0;
};

using Command = std::variant<Finished, CompileFlags, RunFlags, CheckFlags, InfoFlags>;

/// `words` follow the program's name.
Command parse(Words words);
/// Reports any error, and gives the exit status: 2 for flags that cannot be parsed, and 1 for every other error.
int execute(const Command& command);

int compile(const CompileFlags& flags);
int run(const RunFlags& flags);
/// What `run` would compile.
jit::Job job_of(jit::Module& module, const RunFlags& flags);
int check(const CheckFlags& flags);
int info();

// common.cpp

/// Splits NAME=VALUE, which the flags' parser has seen to hold a '='.
std::pair<std::string, std::string> split_assignment(const std::string& word);
jit::Module load(const std::string& file, const SourceFlags& flags);

struct Selection {
  /// Each has the name by which the file knows it, which for a factory's kernel is not the function's own.
  std::vector<aot::NamedJob> jobs;
  Words left_out;       ///< Functions that have no signature.
  std::string reasons;  ///< Why their annotations are none, each after a line break.
};
Selection select(jit::Module& module, const SelectionFlags& flags);

void write_output(std::string_view bytes);
using aot::Files;
/// As aot::write_files(), with standard output.
void write_files(const Files& files, const Words& inputs);
/// A line for standard error.
void say(std::string_view message);
void report(std::span<const Diagnostic> diagnostics);

// depfile.cpp

std::string dependency_rule(const std::string& output, const Words& inputs);

}  // namespace kukri::command
