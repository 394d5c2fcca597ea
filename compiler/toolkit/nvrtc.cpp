#include "compiler/toolkit/nvrtc.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <filesystem>
#include <sstream>

#include "compiler/toolkit/shared_library.hpp"
#include "compiler/toolkit/stamp.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::toolkit {
namespace {

using Program = void*;

struct Nvrtc {
  Nvrtc() {
    // NVRTC asks for this by name alone, which finds it only if its folder is on the loader's path.
    int major = 0;
    int minor = 0;
    library.function<int(int*, int*)>("nvrtcVersion")(&major, &minor);
    const std::string builtins = fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
    dlopen(std::filesystem::path(library.path()).replace_filename(builtins).c_str(), RTLD_NOW | RTLD_LOCAL);
  }

  /// Reads the text that a pair of functions gives, such as nvrtcGetPTXSize and nvrtcGetPTX.
  std::string read(Program program, const std::string& getter) const {
    std::size_t size = 0;
    if (library.function<int(Program, std::size_t*)>(getter + "Size")(program, &size) != 0) return {};
    std::string text(size, '\0');
    library.function<int(Program, char*)>(getter)(program, text.data());
    text.resize(std::min(size, text.find('\0')));
    return text;
  }

  SharedLibrary library{Part::Nvrtc};
};

const Nvrtc& nvrtc() {
  static const auto* const instance = new Nvrtc;
  return *instance;
}

constexpr Part kHeaders[] = {Part::Headers, Part::CcclHeaders};

/// The one thing that the library prints, and only when it is asked to.
void dump_if_asked(const CudaSource& source) {
  if (rt::read_setting(rt::Setting::DumpSourceOnError) != "1") return;
  std::string dump = source.name + ":\n";
  std::istringstream lines(source.text);
  int number = 0;
  for (std::string line; std::getline(lines, line);) dump += fmt::format("{:5} | {}\n", ++number, line);
  std::fputs(dump.c_str(), stderr);
}

/// Each file's path, size and time of modification.
std::string stamps_under(const std::string& folder) {
  namespace fs = std::filesystem;
  std::string stamps;
  std::error_code unreadable;
  for (fs::recursive_directory_iterator next(folder, fs::directory_options::skip_permission_denied, unreadable);
       next != fs::recursive_directory_iterator(); next.increment(unreadable)) {
    stamps += stamp_of(next->path());
  }
  return stamps;
}

}  // namespace

std::string compile_cuda(const CudaSource& source, const std::string& architecture, bool line_info) {
  const SharedLibrary& library = nvrtc().library;
  std::vector<std::string> options = {"--gpu-architecture=compute_" + architecture.substr(3),
                                      "--relocatable-device-code=true"};
  if (line_info) options.emplace_back("--generate-line-info");
  std::string absences;
  for (const Part part : kHeaders) {
    const Search search = find(part);
    if (search.found.empty())
      absences += fmt::format("\nIf it needs the {}: {}", name_of(part), describe_absence(part, search));
    if (!search.found.empty()) options.push_back("--include-path=" + search.found);
  }
  for (const std::string& folder : source.include_directories) options.push_back("--include-path=" + folder);
  std::vector<const char*> words;
  for (const std::string& option : options) words.push_back(option.c_str());

  Program program = nullptr;
  int status = library.function<int(Program*, const char*, const char*, int, const char* const*, const char* const*)>(
      "nvrtcCreateProgram")(&program, source.text.c_str(), source.name.c_str(), 0, nullptr, nullptr);
  const std::unique_ptr<Program, int (*)(Program*)> owner(&program,
                                                          library.function<int(Program*)>("nvrtcDestroyProgram"));
  if (status == 0) {
    status = library.function<int(Program, int, const char* const*)>("nvrtcCompileProgram")(
        program, static_cast<int>(words.size()), words.data());
  }
  if (status == 0) return nvrtc().read(program, "nvrtcGetPTX");
  dump_if_asked(source);
  fail(ErrorKind::Compile, "NVRTC cannot compile {} ({}):\n{}{}", source.name,
       library.function<const char*(int)>("nvrtcGetErrorString")(status), nvrtc().read(program, "nvrtcGetProgramLog"),
       absences);
}

std::string nvrtc_identity() {
  std::string identity = nvrtc().library.identity();
  for (const Part part : kHeaders) identity += "\n" + find(part).found;
  return identity;
}

std::string headers_identity() {
  const std::string headers = find(Part::Headers).found;
  const std::string cccl = find(Part::CcclHeaders).found;
  const bool is_within = cccl == headers || cccl.starts_with(headers + "/");
  return stamps_under(headers) + (is_within && !headers.empty() ? "" : stamps_under(cccl));
}

}  // namespace kukri::toolkit
