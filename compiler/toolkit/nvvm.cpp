// Writes LTO-IR, with libNVVM.
#include <memory>

#include "compiler/toolkit/shared_library.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::toolkit {
namespace {

using Program = void*;

const SharedLibrary& library() {
  static const auto* const instance = new SharedLibrary(Part::Nvvm);
  return *instance;
}

/// Reads the bytes that a pair of functions gives, such as nvvmGetProgramLogSize and nvvmGetProgramLog.
std::string read(Program program, const std::string& getter) {
  std::size_t size = 0;
  if (library().function<int(Program, std::size_t*)>(getter + "Size")(program, &size) != 0) return {};
  std::string bytes(size, '\0');
  library().function<int(Program, char*)>(getter)(program, bytes.data());
  return bytes;
}

}  // namespace

std::string to_lto_ir(const std::string& nvvm_module, const std::string& architecture) {
  Program program = nullptr;
  const std::unique_ptr<Program, int (*)(Program*)> owner(&program,
                                                          library().function<int(Program*)>("nvvmDestroyProgram"));
  const auto check = [&](int status) {
    if (status == 0) return;
    fail(ErrorKind::Compile, "libNVVM cannot make LTO-IR for {} ({}):\n{}", architecture,
         library().function<const char*(int)>("nvvmGetErrorString")(status),
         read(program, "nvvmGetProgramLog").c_str());
  };
  check(library().function<int(Program*)>("nvvmCreateProgram")(&program));
  check(library().function<int(Program, const char*, std::size_t, const char*)>("nvvmAddModuleToProgram")(
      program, nvvm_module.c_str(), nvvm_module.size(), "kukri"));
  const std::string target = "-arch=compute_" + architecture.substr(3);
  const char* const options[] = {target.c_str(), "-gen-lto"};
  check(library().function<int(Program, int, const char* const*)>("nvvmCompileProgram")(program, 2, options));
  return read(program, "nvvmGetCompiledResult");
}

}  // namespace kukri::toolkit
