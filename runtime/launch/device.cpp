#include "runtime/launch/device.hpp"

#include "runtime/cpu/device.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/support/coded_error.hpp"
#include "runtime/support/environment.hpp"

namespace kukri::rt {
namespace {

void check_extent(const char* what, char axis, std::int64_t extent, std::int64_t limit) {
  if (extent < 1) fail(ErrorKind::Value, "{}.{} is {}, but must be at least 1", what, axis, extent);
  if (extent > limit) fail(ErrorKind::Value, "{}.{} is {}, above the device's limit of {}", what, axis, extent, limit);
}

void check_extents(const char* what, const Dim3& extents, const Dim3& limits) {
  check_extent(what, 'x', extents.x, limits.x);
  check_extent(what, 'y', extents.y, limits.y);
  check_extent(what, 'z', extents.z, limits.z);
}

Target as_configured(Target target) {
  if (target != Target::Auto) return target;
  const std::string name = read_setting(Setting::Target);
  if (name == "cuda") return Target::Cuda;
  if (name == "cpu") return Target::Cpu;
  if (!name.empty() && name != "auto")
    fail(ErrorKind::Value, "KUKRI_TARGET is '{}', but must be cuda, cpu or auto", name);
  return Target::Auto;
}

}  // namespace
std::string why_no_gpu() { return cuda::why_absent(); }

Target resolve_target(Target target) {
  target = as_configured(target);
  if (target != Target::Auto) return target;
  return why_no_gpu().empty() ? Target::Cuda : Target::Cpu;
}

std::string fallback_note(Target target) {
  if (as_configured(target) != Target::Auto || why_no_gpu().empty()) return {};
  return fmt::format("running on the CPU: {}. KUKRI_TARGET=cpu silences this.", why_no_gpu());
}

int device_count(Target target) {
  if (resolve_target(target) == Target::Cpu) return 1;
  return why_no_gpu().empty() ? cuda::device_count() : 0;
}

Device& open_device(Target target, int ordinal) {
  if (resolve_target(target) == Target::Cuda) return cuda::open_device(ordinal);
  if (ordinal != 0) fail(ErrorKind::Value, "there is no device {}: the CPU target has one, number 0", ordinal);
  return cpu::open_device();
}

void check_shape(const Launch& launch, const DeviceInfo& device) {
  check_extents("grid", launch.grid, device.max_grid);
  check_extents("block", launch.block, device.max_block);
  const std::int64_t threads = launch.block.x * launch.block.y * launch.block.z;
  if (threads > device.max_threads) {
    fail(kBlockTooLarge, "a block of {} threads is above the device's limit of {} threads per block", threads,
         device.max_threads);
  }
}

void check_resources(const Launch& launch, const DeviceInfo& device, const KernelImage& image,
                     const LoadedKernel& kernel) {
  const std::int64_t threads = launch.block.x * launch.block.y * launch.block.z;
  KernelResources resources = kernel.resources();
  // What regrouped threads use is none of the user's doing.
  if (image.tailoring.regroups()) resources = {.max_threads = device.max_threads};
  if (threads > resources.max_threads) {
    const bool declared = image.max_threads == resources.max_threads;
    fail(kBlockTooLarge, "a block of {} threads is above the limit of {} threads per block that {} for '{}'", threads,
         resources.max_threads,
         declared ? "launch_bounds sets" : fmt::format("{} registers a thread leave", resources.registers), image.name);
  }
  if (launch.shared_bytes < 0) fail(ErrorKind::Value, "dynamic shared memory cannot be {} bytes", launch.shared_bytes);
  if (launch.shared_bytes > device.max_shared_bytes - resources.shared_bytes) {
    fail(ErrorKind::Value,
         "{} static and {} dynamic bytes of shared memory are above the device's limit of {} bytes per block",
         resources.shared_bytes, launch.shared_bytes, device.max_shared_bytes);
  }
  if (image.cooperative) {
    const std::int64_t blocks = launch.grid.x * launch.grid.y * launch.grid.z;
    const std::int64_t limit = std::int64_t{device.processors} * kernel.resident_blocks(threads, launch.shared_bytes);
    if (blocks > limit) {
      fail(ErrorKind::Value,
           "'{}' synchronises the grid, so its {} blocks must all run at once; the device's limit is {}", image.name,
           blocks, limit);
    }
  }
}

}  // namespace kukri::rt
