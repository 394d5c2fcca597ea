#include "compiler/jit/code.hpp"

#include "compiler/codegen/digest.hpp"
#include "compiler/codegen/native.hpp"
#include "compiler/codegen/nvptx/architecture.hpp"
#include "compiler/jit/compilation.hpp"
#include "compiler/jit/fingerprint.hpp"
#include "compiler/source/stack.hpp"
#include "compiler/toolkit/toolkit.hpp"

namespace kukri::jit {
namespace {

std::string counted(CacheCounts& counts, const CacheSettings& cache, const CacheKey& key,
                    const std::function<std::string()>& make) {
  bool was_made = false;
  std::string bytes = cached(cache, key, [&] {
    was_made = true;
    return make();
  });
  ++(was_made ? counts.misses : counts.hits);
  return bytes;
}

void add_libdevice(CacheKey& key, const ir::Program& program) {
  if (program.strings.empty() || toolkit::find(toolkit::Part::Libdevice).found.empty()) return;
  static const auto* const digest = new std::string(codegen::digest(toolkit::libdevice_bitcode()));
  key.add(*digest);
}

void add_cpu_code(rt::KernelImage& image, const codegen::Entry& entry, const CacheSettings& cache,
                  CacheCounts& counts) {
  const auto compile = [&] { return on_large_stack([&] { return codegen::compile_native(entry); }); };
  CacheKey key;
  if (is_kept(cache, entry)) {
    key.add("cpu", codegen::native_processor());
    add_fingerprint(key, entry);
  }
  codegen::NativeKernel native =
      codegen::load_native(entry, is_kept(cache, entry) ? counted(counts, cache, key, compile) : compile());
  image.regions = std::move(native.regions);
  image.owners.push_back(std::move(native.code));
}

/// Empty unless there is a toolkit that suits the driver and knows the GPU. The driver then compiles the PTX, and has a
/// cache of its own.
std::string cubin_of(const std::string& ptx, const rt::DeviceInfo& device, bool is_specific) {
  try {
    toolkit::require_linker_suits_driver(device.driver_version);
    return toolkit::assemble(ptx, fmt::format("sm_{}{}", device.architecture, is_specific ? "a" : ""));
  } catch (const Error&) {
    return {};
  }
}

void add_gpu_code(rt::KernelImage& image, codegen::Entry entry, const rt::DeviceInfo& device, const Linking* linking,
                  const CacheSettings& cache, CacheCounts& counts) {
  entry.takes_ticket = true;
  const std::string architecture = architecture_of(entry.program, device);
  image.entry = entry.symbol;
  if (!is_kept(cache, entry)) {
    image.ptx = to_ptx({entry}, architecture);
    if (linking != nullptr) image.cubin = linking->cubin(image.ptx);
    return;
  }
  CacheKey key;
  key.add("cuda", device.architecture, device.driver_version, toolkit::ptxas_identity());
  add_fingerprint(key, entry);
  add_libdevice(key, entry.program);
  if (linking != nullptr) linking->add_to(key);
  // The driver takes longer over the PTX than kukri does, so an entry holds the cubin too.
  const std::string both = counted(counts, cache, key, [&] {
    const std::string ptx = to_ptx({entry}, architecture);
    return ptx + '\0' + (linking != nullptr ? linking->cubin(ptx) : cubin_of(ptx, device, architecture.ends_with('a')));
  });
  image.ptx = both.substr(0, both.find('\0'));
  image.cubin = both.substr(image.ptx.size() + 1);
}

}  // namespace

std::string architecture_of(const ir::Program& program, const rt::DeviceInfo& device) {
  const std::string portable = codegen::architecture_for(device.architecture);
  return program.tile_threads > 0 && device.architecture == 90 ? portable + "a" : portable;
}

bool is_kept(const CacheSettings& cache, const codegen::Entry& entry) {
  return cache.is_on(entry.options.cache) && entry.program.captured.empty();
}

std::shared_ptr<const Linking> linking_for(const codegen::Entry& entry, const rt::DeviceInfo& device) {
  if (device.target == Target::Cpu || !needs_linking(entry)) return nullptr;
  toolkit::require_linker_suits_driver(device.driver_version);
  return std::make_shared<Linking>(std::span(&entry, 1), codegen::specific_architecture_for(device.architecture));
}

void add_code(rt::KernelImage& image, const codegen::Entry& entry, const rt::DeviceInfo& device, const Linking* linking,
              CacheCounts& counts) {
  const CacheSettings cache(entry.options.cache_folder);
  device.target == Target::Cpu ? add_cpu_code(image, entry, cache, counts)
                               : add_gpu_code(image, entry, device, linking, cache, counts);
}

}  // namespace kukri::jit
