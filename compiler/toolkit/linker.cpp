#include "compiler/toolkit/linker.hpp"

#include <algorithm>

#include "compiler/toolkit/prototypes.hpp"
#include "compiler/toolkit/shared_library.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::toolkit {
namespace {

using Handle = void*;

const SharedLibrary& library() {
  static const auto* const instance = new SharedLibrary(Part::JitLink);
  return *instance;
}

/// Every release keeps the functions of its major version's first.
template <class Function>
Function* function(std::string_view name) {
  return library().function<Function>(fmt::format("__nvJitLink{}_{}_0", name, library().major_version()));
}

/// Reads the bytes that a pair of functions gives, such as GetErrorLogSize and GetErrorLog.
std::string read(Handle link, const std::string& getter) {
  std::size_t size = 0;
  if (link == nullptr || function<int(Handle, std::size_t*)>(getter + "Size")(link, &size) != 0) return {};
  std::string bytes(size, '\0');
  function<int(Handle, void*)>(getter)(link, bytes.data());
  return bytes;
}

std::string link_in_order(std::span<const LinkInput> inputs, const LinkOptions& options) {
  std::vector<std::string> flags = {"-arch=" + options.architecture};
  if (options.max_registers > 0) flags.push_back(fmt::format("-maxrregcount={}", options.max_registers));
  if (options.line_info) flags.emplace_back("-lineinfo");
  if (std::ranges::count(inputs, LinkInput::Kind::LtoIr, &LinkInput::kind) > 0) flags.emplace_back("-lto");
  std::vector<const char*> words;
  for (const std::string& flag : flags) words.push_back(flag.c_str());

  Handle handle = nullptr;
  const std::unique_ptr<Handle, int (*)(Handle*)> owner(&handle, function<int(Handle*)>("Destroy"));
  const auto check = [&](int status, const std::string& what) {
    if (status == 0) return;
    fail(ErrorKind::Compile, "nvJitLink cannot {} (its status is {}):\n{}", what, status,
         read(handle, "GetErrorLog").c_str());
  };
  check(function<int(Handle*, std::uint32_t, const char* const*)>("Create")(&handle, words.size(), words.data()),
        "link for " + options.architecture);
  for (const LinkInput& input : inputs) {
    const std::size_t size = input.bytes.size() + (input.kind == LinkInput::Kind::Ptx ? 1 : 0);
    check(function<int(Handle, int, const void*, std::size_t, const char*)>("AddData")(
              handle, static_cast<int>(input.kind), input.bytes.c_str(), size, input.name.c_str()),
          "use " + input.name);
  }
  check(function<int(Handle)>("Complete")(handle), "link " + inputs.front().name);
  return read(handle, "GetLinkedCubin");
}

}  // namespace

std::string link(std::span<const LinkInput> inputs, const LinkOptions& options) {
  require_prototypes_match(inputs);
  std::string cubin = link_in_order(inputs, options);
  const auto is_text = [](const LinkInput& input) { return input.kind == LinkInput::Kind::Ptx; };
  if (std::ranges::all_of(inputs, is_text)) return cubin;
  std::vector<LinkInput> kernel_last(inputs.begin() + 1, inputs.end());
  kernel_last.push_back(inputs.front());
  require_links_agree(inputs.front().bytes, cubin, link_in_order(kernel_last, options));
  return cubin;
}

void require_linker_suits_driver(int driver_version) {
  const int driver = driver_version / 1000;
  if (library().major_version() <= driver) return;
  fail(ErrorKind::Device,
       "{0} is from CUDA {1}, and the driver loads only code from CUDA {2} or earlier\n"
       "Update the driver, or set CUDA_HOME to a CUDA {2} toolkit.",
       library().path(), library().major_version(), driver);
}

std::string linker_identity() { return library().identity(); }

}  // namespace kukri::toolkit
