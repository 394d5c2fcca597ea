// Launches the kernels of a library that was compiled ahead of time. Each is loaded when it is first launched.
#include "runtime/cpu/library.hpp"

#include <algorithm>
#include <atomic>

#include "runtime/api/device.hpp"
#include "runtime/api/errors.hpp"
#include "runtime/api/library_format.hpp"
#include "runtime/launch/variant.hpp"
#include "runtime/support/environment.hpp"

namespace kukri::api {
namespace {

bool runs_tuned_code() {
#ifdef __x86_64__
  __builtin_cpu_init();
  return rt::read_setting(rt::Setting::CpuBaseline) != "1" && __builtin_cpu_supports("x86-64-v3");
#else
  return false;
#endif
}

void bind_imports(const kukri_library& library) {
  for (std::size_t i = 0; i < library.import_count; ++i) {
    void* const address = rt::cpu::library_function(library.import_names[i]);
    if (address == nullptr) {
      fail(ErrorKind::Value, "the library of kernels calls '{}', which this runtime lacks; link a newer one",
           library.import_names[i]);
    }
    void* unbound = nullptr;  // Another device's launch may be reading it.
    std::atomic_ref(library.imports[i]).compare_exchange_strong(unbound, address);
  }
}

void check_array(const ArrayParameter& array, const std::uint64_t* words, const std::string& kernel) {
  bool empty = false;
  for (std::int64_t axis = 0; axis < array.rank; ++axis) {
    const auto extent = static_cast<std::int64_t>(words[array.word + 1 + axis]);
    if (extent < 0) fail(ErrorKind::Value, "'{}' of {}() has the negative extent {}", array.name, kernel, extent);
    empty = empty || extent == 0;
  }
  if (empty) return;
  std::uint64_t offsets = words[array.word];
  if (offsets == 0) fail(ErrorKind::Value, "'{}' of {}() has a null address", array.name, kernel);
  for (std::int64_t axis = 0; axis < array.rank && array.strided; ++axis) {
    if (words[array.word + 1 + axis] > 1) offsets |= words[array.word + 1 + array.rank + axis];
  }
  if (offsets % array.alignment != 0)
    fail(ErrorKind::Value, "the elements of '{}' of {}() are not aligned to {} bytes", array.name, kernel,
         array.alignment);
}

}  // namespace

/// A library's kernels on one device.
class LoadedLibrary {
 public:
  struct Kernel {
    PackedKernel packed;
    std::size_t first_region = 0;
    rt::Variant general;
    std::vector<rt::Variant> tailored;

    const rt::Variant& variant_for(const Launch& launch, std::span<const std::uint64_t> words) const {
      if (tailored.empty() || !packed.layout.is_large(launch, words)) return general;
      const rt::Facts facts = packed.layout.facts_of(launch, words, tailored.front().image->written);
      const auto found = std::ranges::find_if(tailored, [&](const rt::Variant& each) {
        return each.facts.hold_for(facts, words) && each.fits(launch, words);
      });
      return found != tailored.end() ? *found : general;
    }
  };

  explicit LoadedLibrary(const kukri_library& library) : library_(library) {
    if (library.abi_version == 0 || library.abi_version > KUKRI_ABI_VERSION) {
      fail(ErrorKind::Value,
           "the library of kernels was compiled for version {} of kukri's ABI, and this runtime has version {}; "
           "compile it again",
           library.abi_version, KUKRI_ABI_VERSION);
    }
    std::size_t regions = 0;
    for (PackedKernel& packed : decode({library.description, library.description_size}, library.abi_version)) {
      kernels_.push_back({std::move(packed), regions});
      regions += kernels_.back().packed.cpu.regions.size();
    }
  }

  const Kernel& load(std::size_t index, rt::Device& device) {
    if (index >= kernels_.size()) fail(ErrorKind::Value, "the library has no kernel number {}", index);
    Kernel& kernel = kernels_[index];
    if (kernel.general.kernel) return kernel;
    const rt::DeviceInfo& info = device.info();
    GpuCode code = info.target == Target::Cpu ? GpuCode{.image = cpu_image(kernel)}
                                              : choose_gpu_code(kernel.packed.gpu, info.architecture);
    if (library_.abi_version == 1)
      code.image.may_wait =
          std::ranges::count(kernel.packed.cpu.regions, rt::cpu::Wait::Yield, &rt::cpu::Region::wait) > 0;
    const auto loaded = [&](const rt::Facts& facts, rt::KernelImage& image) {
      const auto shared = std::make_shared<rt::KernelImage>(std::move(image));
      return rt::Variant{facts, shared, device.load(shared)};
    };
    // All at once, since a later load would wait for the kernels that are running.
    kernel.tailored.clear();
    for (TailoredCode& each : code.tailored) kernel.tailored.push_back(loaded(each.facts, each.image));
    kernel.general = loaded({}, code.image);
    return kernel;
  }

 private:
  rt::KernelImage cpu_image(const Kernel& kernel) const {
    rt::KernelImage image = kernel.packed.cpu;
    if (!kernel.packed.why_no_cpu.empty())
      fail(ErrorKind::Device, "'{}' has no code for the CPU: {}", image.name, kernel.packed.why_no_cpu);
    bind_imports(library_);
    const kukri_library::Run* next = (runs_tuned_code() ? library_.tuned : library_.baseline) + kernel.first_region;
    for (rt::cpu::Region& region : image.regions) region.run = *next++;
    return image;
  }

  const kukri_library& library_;
  std::vector<Kernel> kernels_;
};

}  // namespace kukri::api

using namespace kukri;
using namespace kukri::api;

kukri_error* kukri_library_launch(kukri_device* device, const kukri_library* library, std::uint32_t kernel,
                                  const kukri_launch* launch, std::uint64_t* words) {
  return guarded([&] {
    rt::Device& target = device_of(device);
    const Launch shape = launch_of(launch);
    std::unique_lock lock(device->mutex);
    std::shared_ptr<LoadedLibrary>& loaded = device->libraries[required(library, "library")];
    if (!loaded) loaded = std::make_shared<LoadedLibrary>(*library);
    const LoadedLibrary::Kernel& chosen = loaded->load(kernel, target);
    lock.unlock();
    required(words, "words");
    for (const ArrayParameter& array : chosen.packed.arrays) check_array(array, words, chosen.general.image->name);
    rt::check_shape(shape, target.info());
    const rt::Demands& demands = chosen.packed.demands;
    rt::check_demands(demands, chosen.packed.layout, shape, {words, chosen.packed.words});
    const rt::DemandedCopies copies(demands, chosen.packed.layout, target, shape.stream, {words, chosen.packed.words});
    const rt::Variant& variant = chosen.variant_for(shape, {words, chosen.packed.words});
    rt::check_resources(shape, target.info(), *variant.image, *variant.kernel);
    variant.launch(shape, {words, chosen.packed.words});
  });
}

kukri_error* kukri_library_reduce(kukri_device* device, const kukri_library* library, const kukri_reduction* reduction,
                                  void* stream, const void* values, std::int64_t count, void* total) {
  const auto pass = [&](const void* from, std::int64_t size, void* to, std::int64_t blocks) {
    const kukri_launch launch = {{blocks, 1, 1}, {reduction->threads, 1, 1}, 0, stream};
    std::uint64_t words[] = {reinterpret_cast<std::uintptr_t>(from), static_cast<std::uint64_t>(size),
                             reinterpret_cast<std::uintptr_t>(to), static_cast<std::uint64_t>(blocks)};
    return kukri_library_launch(device, library, reduction->kernel, &launch, words);
  };
  std::int64_t blocks = 1;
  std::shared_ptr<std::byte> partials;
  kukri_error* error = guarded([&] {
    required(reduction, "reduction");
    if (count > 0) blocks = std::min((count - 1) / reduction->values_per_block + 1, reduction->most_blocks);
    if (blocks > 1) partials = device_of(device).allocate_in_order(blocks * reduction->item_size, stream);
  });
  if (error == nullptr) error = pass(values, count, partials ? partials.get() : total, blocks);
  return error == nullptr && partials ? pass(partials.get(), blocks, total, 1) : error;
}
