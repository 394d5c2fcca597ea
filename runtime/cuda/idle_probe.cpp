#include "runtime/cuda/idle_probe.hpp"

#include <algorithm>
#include <kukri/error.hpp>
#include <system_error>
#include <thread>

#include "runtime/cuda/device.hpp"
#include "runtime/cuda/modules.hpp"

namespace kukri::rt::cuda {
namespace {

using namespace std::chrono_literals;

/// With a pause that doubles at each failure, they last for hours of another library's work.
constexpr std::size_t kSpares = 24;
constexpr std::size_t kLargestCubin = std::size_t{128} << 10;
constexpr const char* kEntry = "kukri_spare";
constexpr const char* kEmptyKernel =
    ".version 6.0\n.target sm_70\n.address_size 64\n.visible .entry kukri_spare() { ret; }\n";

}  // namespace

void IdleProbe::consider(const KernelImage& image) {
  is_wanted_ = true;
  if (image.cubin.empty() || image.cubin.size() >= (cubin_.empty() ? kLargestCubin : cubin_.size())) return;
  cubin_ = image.cubin;
  entry_ = image.entry;
}

void IdleProbe::restock() noexcept {
  failures_ = 0;
  next_try_ = {};
  try {
    const RelaxedCapture relaxed;
    while (is_wanted_ && spares_.size() < kSpares) {
      if (cubin_.empty()) {
        cubin_ = assemble(kEmptyKernel);
        entry_ = kEntry;
      }
      ModuleHandle module = nullptr;
      KUKRI_CUDA(cuModuleLoadDataEx, &module, cubin_.data(), 0, nullptr, nullptr);
      spares_.push_back(module);
      FunctionHandle function = nullptr;
      KUKRI_CUDA(cuModuleGetFunction, &function, module, entry_.c_str());  // Only now does its code reach the GPU.
    }
  } catch (const std::exception&) {
    cubin_.clear();
  }
}

bool IdleProbe::finds_idle() {
  if (!is_wanted_) return true;
  if (spares_.empty() || Clock::now() < next_try_) return false;
  if (unloading_.valid() && unloading_.wait_for(0s) != std::future_status::ready) return false;
  std::promise<void> started, ended;
  const std::future<void> start = started.get_future();
  unloading_ = ended.get_future();
  try {
    std::thread([era = era_, module = spares_.back(), started = std::move(started),
                 ended = std::move(ended)]() mutable {
      started.set_value();
      release(era, [module](const Driver& api) { api.cuModuleUnload(module); });
      ended.set_value();
    }).detach();
  } catch (const std::system_error&) {
    return false;
  }
  spares_.pop_back();
  start.wait();
  // A host may be slow, and a GPU busy for hours. So each failure makes the next try both more patient and later.
  if (unloading_.wait_for(1ms * (1 << std::min(failures_, 3))) == std::future_status::ready) return true;
  next_try_ = Clock::now() + 1ms * (1 << ++failures_);
  return false;
}

}  // namespace kukri::rt::cuda
