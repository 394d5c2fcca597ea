// Gives a kernel's image its code: generated and linked, or read from the disk cache.
#pragma once

#include "compiler/codegen/codegen.hpp"
#include "compiler/jit/cache.hpp"
#include "compiler/jit/linking.hpp"
#include "runtime/launch/device.hpp"

namespace kukri::jit {

/// Whether the cache takes it. Code that holds the address of a captured array is of no use to another process.
bool is_kept(const CacheSettings& cache, const codegen::Entry& entry);

/// The linked code of an entry that a device will load; null if it has none.
std::shared_ptr<const Linking> linking_for(const codegen::Entry& entry, const rt::DeviceInfo& device);

/// `entry` has been through the passes for the device's target.
void add_code(rt::KernelImage& image, const codegen::Entry& entry, const rt::DeviceInfo& device, const Linking* linking,
              CacheCounts& counts);

/// What code for that GPU is compiled for.
std::string architecture_of(const ir::Program& program, const rt::DeviceInfo& device);

}  // namespace kukri::jit
