#include "runtime/cuda/kernel.hpp"

#include <algorithm>
#include <array>

#include "runtime/cuda/stack_floor.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::rt::cuda {
namespace {

class CudaKernel final : public LoadedKernel {
 public:
  CudaKernel(std::shared_ptr<const KernelImage> image, const Library& compiled, const DeviceInfo& device,
             Holdings& holdings, Failures& failures)
      : image_(std::move(image)), context_(holdings.era.context()), holdings_(holdings), failures_(failures) {
    const RelaxedCapture relaxed;
    module_ = load_module(*image_, compiled, holdings.era);
    KUKRI_CUDA(cuModuleGetFunction, &function_, module_.get(), image_->entry.c_str());
    resources_ = {attribute(kFunctionRegisters),     attribute(kFunctionSharedBytes), attribute(kFunctionLocalBytes),
                  attribute(kFunctionConstantBytes), attribute(kFunctionMaxThreads),  device.processors};
    // Without this, dynamic shared memory stops at 48 KB.
    KUKRI_CUDA(cuFuncSetAttribute, function_, kFunctionMaxDynamicShared,
               static_cast<int>(device.max_shared_bytes - resources_.shared_bytes));
    resources_.shared_bytes += image_->tile_bytes;
    if (image_->shared_carveout >= 0)
      KUKRI_CUDA(cuFuncSetAttribute, function_, kFunctionSharedCarveout, image_->shared_carveout);
    if (!image_->failure_sites.empty()) number_ = failures_.connect(context_, module_.get(), image_->failure_sites);
    // A recursion that became a loop has no need of the entry.
    if (std::ranges::count(image_->failure_sites, "RecursionError", &FailureSite::exception) > 0 &&
        driver().cuModuleGetFunction(&find_stack_floor_, module_.get(), kFindStackFloor) != kSuccess)
      find_stack_floor_ = nullptr;
  }

  ~CudaKernel() override {
    // Unloading waits for the GPU. Until then a launch may still use the arrays that the image has captured.
    holdings_.lulls.defer(
        [module = std::move(module_), image = image_, &failures = failures_, number = number_]() mutable {
          module.reset();
          failures.forget(number);
        });
  }

  const KernelResources& resources() const override { return resources_; }

  int resident_blocks(std::int64_t threads, std::int64_t shared_bytes) const override {
    const CurrentContext current(context_);
    int blocks = 0;
    KUKRI_CUDA(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function_, static_cast<int>(threads),
               shared_bytes + image_->tile_bytes);
    return blocks;
  }

  void launch(const Launch& launch, std::span<std::uint64_t> words) override {
    if (holdings_.era.is_over()) {
      driver();  // In a forked child, this says so.
      fail(ErrorKind::Device, "'{}' was lost when its device was reset; compile it again", image_->name);
    }
    const CurrentContext current(context_);
    Origin& origin = failures_.for_launch(launch.stream);
    const std::uint32_t ticket = origin.number | origin.alarm << kTicketShift;
    auto* const stream = static_cast<StreamHandle>(launch.stream);
    holdings_.lulls.before_launch(stream);
    const auto submit = [&] { holdings_.pool.use(stream, words, [&] { enqueue(launch, words, ticket); }); };
    if (!image_->may_wait) return submit();
    origin.may_be_waiting = true;
    holdings_.lulls.launch_waiter(stream, submit);
  }

 private:
  void enqueue(const Launch& launch, std::span<std::uint64_t> words, std::uint32_t ticket) const {
    std::array<void*, 64> few;
    const auto many = words.size() >= few.size() ? std::make_unique<void*[]>(words.size() + 1) : nullptr;
    void** const parameters = many ? many.get() : few.data();
    for (std::size_t i = 0; i < words.size(); ++i) parameters[i] = &words[i];  // Narrow values are in the low bytes.
    parameters[words.size()] = &ticket;  // The driver reads only as many as the kernel takes.
    const auto& [grid, block, asked_bytes, stream] = launch;
    const std::int64_t shared_bytes = asked_bytes + image_->tile_bytes;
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
  Holdings& holdings_;
  Failures& failures_;
  Module module_;
  FunctionHandle function_ = nullptr;
  FunctionHandle find_stack_floor_ = nullptr;
  KernelResources resources_;
  std::uint64_t number_ = 0;
};

}  // namespace

std::unique_ptr<LoadedKernel> load_kernel(std::shared_ptr<const KernelImage> image, const Library& compiled,
                                          const DeviceInfo& device, Holdings& holdings, Failures& failures) {
  return std::make_unique<CudaKernel>(std::move(image), compiled, device, holdings, failures);
}

}  // namespace kukri::rt::cuda
