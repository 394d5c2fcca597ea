// Remembers in the disk cache which way to regroup a hot variant was the fastest, so that no later run times them
// again.
#pragma once

#include "compiler/codegen/codegen.hpp"
#include "compiler/jit/cache.hpp"
#include "runtime/launch/device.hpp"
#include "runtime/launch/facts.hpp"

namespace kukri::jit {

/// It does nothing unless the cache is on, and the facts are those of a hot variant's first candidate.
class Winners {
 public:
  Winners(const codegen::Entry& kernel, const rt::Facts& facts, const rt::DeviceInfo& device);

  std::optional<int> look_up() const;
  void keep(int candidate) const;

 private:
  CacheSettings settings_;
  std::optional<CacheKey> key_;
};

}  // namespace kukri::jit
