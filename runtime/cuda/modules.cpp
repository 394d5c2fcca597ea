#include "runtime/cuda/modules.hpp"

#include <array>

#include "runtime/cuda/device.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::rt::cuda {
namespace {

/// For the driver's compiler, which keeps the addresses of the values while it works.
struct JitOptions {
  explicit JitOptions(const std::string& ptx) : count(has_line_info(ptx) ? 3 : 2) {}
  JitOptions(const JitOptions&) = delete;
  JitOptions& operator=(const JitOptions&) = delete;

  std::array<char, 8192> log{};
  unsigned count;
  int names[3] = {kJitErrorLog, kJitErrorLogSize, kJitLineInfo};
  void* values[3] = {log.data(), reinterpret_cast<void*>(log.size() - 1), reinterpret_cast<void*>(1)};
};

bool loads_lazily() {
  int mode = 0;
  return driver().cuLibraryLoadData != nullptr && driver().cuModuleGetLoadingMode != nullptr &&
         driver().cuModuleGetLoadingMode(&mode) == kSuccess && mode == kLazyLoading;
}

}  // namespace

Library compile_ahead(const KernelImage& image, const Era& era) {
  // A library may be loaded into contexts that are made later, so its options are for good.
  static int name = kJitLineInfo;
  static void* value = reinterpret_cast<void*>(1);
  if (!image.cubin.empty() || !loads_lazily()) return nullptr;
  const RelaxedCapture relaxed;
  LibraryHandle library = nullptr;
  const unsigned options = has_line_info(image.ptx) ? 1 : 0;
  if (driver().cuLibraryLoadData(&library, image.ptx.c_str(), &name, &value, options, nullptr, nullptr, 0) != kSuccess)
    return nullptr;
  return {library,
          [era](LibraryHandle loaded) { release(era, [loaded](const Driver& api) { api.cuLibraryUnload(loaded); }); }};
}

// A driver that is older than the cubin's toolkit may refuse it, and can then still compile the PTX.
Module load_module(const KernelImage& image, const Library& compiled, const Era& era) {
  if (ModuleHandle module = nullptr; compiled && driver().cuLibraryGetModule(&module, compiled.get()) == kSuccess)
    return {compiled, module};
  std::string refusals;
  for (const std::string* const code : {&image.cubin, &image.ptx}) {
    if (code->empty()) continue;
    JitOptions options(image.ptx);
    ModuleHandle module = nullptr;
    try {
      KUKRI_CUDA(cuModuleLoadDataEx, &module, code->c_str(), options.count, options.names, options.values);
    } catch (const Error& error) {
      refusals +=
          fmt::format("\nfrom its {}: {}\n{}", code == &image.ptx ? "PTX" : "cubin", error.what(), options.log.data());
      continue;
    }
    return {module,
            [era](ModuleHandle loaded) { release(era, [loaded](const Driver& api) { api.cuModuleUnload(loaded); }); }};
  }
  fail(ErrorKind::Device, "the driver cannot load '{}'{}", image.name, refusals);
}

std::string assemble(const std::string& ptx) {
  const RelaxedCapture relaxed;
  JitOptions options(ptx);
  LinkHandle state = nullptr;
  KUKRI_CUDA(cuLinkCreate_v2, options.count, options.names, options.values, &state);
  const std::unique_ptr<CUlinkState_st, Result (*)(LinkHandle)> link(state, driver().cuLinkDestroy);
  void* cubin = nullptr;
  std::size_t size = 0;
  try {
    KUKRI_CUDA(cuLinkAddData_v2, state, kJitInputPtx, const_cast<char*>(ptx.c_str()), ptx.size() + 1, "kukri.ptx", 0,
               nullptr, nullptr);
    KUKRI_CUDA(cuLinkComplete, state, &cubin, &size);
  } catch (const Error& error) {
    fail(ErrorKind::Device, "the driver cannot compile the PTX: {}\n{}", error.what(), options.log.data());
  }
  return {static_cast<const char*>(cubin), size};
}

}  // namespace kukri::rt::cuda
