#include "runtime/cuda/kernel.hpp"

#include <algorithm>
#include <array>

#include "runtime/cuda/device.hpp"
#include "runtime/cuda/stack_floor.hpp"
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

/// Null if the driver refuses.
std::shared_ptr<CUmod_st> load_as_library(const std::string& ptx, ContextHandle context) {
  // A library may be loaded into contexts that are made later, so its options are for good.
  static int name = kJitLineInfo;
  static void* value = reinterpret_cast<void*>(1);
  const Driver& api = driver();
  const Era era(context);
  LibraryHandle library = nullptr;
  if (api.cuLibraryLoadData == nullptr ||
      api.cuLibraryLoadData(&library, ptx.c_str(), &name, &value, has_line_info(ptx) ? 1 : 0, nullptr, nullptr, 0) !=
          kSuccess)
    return nullptr;
  const std::shared_ptr<CUlib_st> owner(library, [era](LibraryHandle loaded) {
    release(era, [loaded](const Driver& live) { live.cuLibraryUnload(loaded); });
  });
  ModuleHandle module = nullptr;
  if (api.cuLibraryGetModule(&module, library) != kSuccess) return nullptr;
  return {owner, module};
}

/// A driver that is older than the cubin's toolkit may refuse it, and can then still compile the PTX.
std::shared_ptr<CUmod_st> load_module(const KernelImage& image, LoadAs form, ContextHandle context) {
  if (image.cubin.empty() && form == LoadAs::Library) {
    if (std::shared_ptr<CUmod_st> module = load_as_library(image.ptx, context)) return module;
  }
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
    return {module, [era = Era(context)](ModuleHandle loaded) {
              release(era, [loaded](const Driver& api) { api.cuModuleUnload(loaded); });
            }};
  }
  fail(ErrorKind::Device, "the driver cannot load '{}'{}", image.name, refusals);
}

class CudaKernel final : public LoadedKernel {
 public:
  CudaKernel(std::shared_ptr<const KernelImage> image, LoadAs form, const DeviceInfo& device, ContextHandle context,
             Failures& failures, LoadGate& gate)
      : image_(std::move(image)), context_(context), failures_(failures), gate_(gate) {
    const CurrentContext current(context_);
    const RelaxedCapture relaxed;
    module_ = load_module(*image_, form, context_);
    KUKRI_CUDA(cuModuleGetFunction, &function_, module_.get(), image_->entry.c_str());
    resources_ = {attribute(kFunctionRegisters), attribute(kFunctionSharedBytes), attribute(kFunctionLocalBytes),
                  attribute(kFunctionConstantBytes), attribute(kFunctionMaxThreads)};
    // Without this, dynamic shared memory stops at 48 KB.
    KUKRI_CUDA(cuFuncSetAttribute, function_, kFunctionMaxDynamicShared,
               static_cast<int>(device.max_shared_bytes - resources_.shared_bytes));
    if (image_->shared_carveout >= 0)
      KUKRI_CUDA(cuFuncSetAttribute, function_, kFunctionSharedCarveout, image_->shared_carveout);
    if (!image_->failure_sites.empty()) number_ = failures_.connect(context_, module_.get(), image_->failure_sites);
    // A recursion that became a loop has no need of the entry.
    if (std::ranges::count(image_->failure_sites, "RecursionError", &FailureSite::exception) > 0 &&
        driver().cuModuleGetFunction(&find_stack_floor_, module_.get(), kFindStackFloor) != kSuccess)
      find_stack_floor_ = nullptr;
  }

  ~CudaKernel() override {
    module_.reset();  // Unloading waits for the module's launches.
    failures_.forget(number_);
  }

  const KernelResources& resources() const override { return resources_; }

  int resident_blocks(std::int64_t threads, std::int64_t shared_bytes) const override {
    const CurrentContext current(context_);
    int blocks = 0;
    KUKRI_CUDA(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function_, static_cast<int>(threads),
               shared_bytes);
    return blocks;
  }

  void launch(const Launch& launch, std::span<std::uint64_t> words) override {
    const CurrentContext current(context_);
    Origin& origin = failures_.for_launch(launch.stream);
    const std::uint32_t ticket = origin.number | origin.alarm << kTicketShift;
    if (!image_->may_wait) return enqueue(launch, words, ticket);
    origin.may_be_waiting = true;
    auto* const stream = static_cast<StreamHandle>(launch.stream);
    const LoadGate::Pass pass = gate_.pass_for(stream, context_);
    if (!pass) std::call_once(is_held_, [this] { hold_ = gate_.hold(); });
    enqueue(launch, words, ticket);
    if (pass) KUKRI_CUDA(cuEventRecord, pass.get(), stream);
  }

 private:
  void enqueue(const Launch& launch, std::span<std::uint64_t> words, std::uint32_t ticket) const {
    std::array<void*, 64> few;
    const auto many = words.size() >= few.size() ? std::make_unique<void*[]>(words.size() + 1) : nullptr;
    void** const parameters = many ? many.get() : few.data();
    for (std::size_t i = 0; i < words.size(); ++i) parameters[i] = &words[i];  // Narrow values are in the low bytes.
    parameters[words.size()] = &ticket;  // The driver reads only as many as the kernel takes.
    const auto& [grid, block, shared_bytes, stream] = launch;
    if (find_stack_floor_ != nullptr) find_stack_floor(static_cast<StreamHandle>(stream));
    if (image_->cooperative) {
      KUKRI_CUDA(cuLaunchCooperativeKernel, function_, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes,
                 static_cast<StreamHandle>(stream), parameters);
    } else {
      KUKRI_CUDA(cuLaunchKernel, function_, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes,
                 static_cast<StreamHandle>(stream), parameters, nullptr);
    }
  }

  void find_stack_floor(StreamHandle stream) const {
    const RelaxedCapture relaxed;
    std::size_t limit = 0;
    KUKRI_CUDA(cuCtxGetLimit, &limit, kLimitStackSize);
    // The driver enlarges the stack to hold a kernel's own frame.
    auto bytes = static_cast<std::uint32_t>(std::max<std::size_t>(limit, resources_.local_bytes));
    void* parameter = &bytes;
    KUKRI_CUDA(cuLaunchKernel, find_stack_floor_, 1, 1, 1, 1, 1, 1, 0, stream, &parameter, nullptr);
  }

  int attribute(int which) const {
    int value = 0;
    KUKRI_CUDA(cuFuncGetAttribute, &value, which, function_);
    return value;
  }

  std::shared_ptr<const KernelImage> image_;
  ContextHandle context_;
  Failures& failures_;
  LoadGate& gate_;
  std::once_flag is_held_;
  LoadGate::Hold hold_;
  std::shared_ptr<CUmod_st> module_;
  FunctionHandle function_ = nullptr;
  FunctionHandle find_stack_floor_ = nullptr;
  KernelResources resources_;
  std::uint64_t number_ = 0;
};

}  // namespace

std::unique_ptr<LoadedKernel> load_kernel(std::shared_ptr<const KernelImage> image, LoadAs form,
                                          const DeviceInfo& device, ContextHandle context, Failures& failures,
                                          LoadGate& gate) {
  return std::make_unique<CudaKernel>(std::move(image), form, device, context, failures, gate);
}

std::string assemble_in_current_context(const std::string& ptx) {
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
