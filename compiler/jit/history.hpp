// Remembers in the disk cache which variants of a kernel its launches have earned, so that a later run starts with
// them.
#pragma once

#include "compiler/codegen/codegen.hpp"
#include "compiler/jit/cache.hpp"
#include "runtime/launch/device.hpp"
#include "runtime/launch/facts.hpp"
#include "runtime/support/fork.hpp"

namespace kukri::jit {

/// Safe to use from many threads. Where two processes write at once, one's variant is forgotten.
class History {
 public:
  History(CacheSettings settings, const codegen::Entry& kernel, const rt::DeviceInfo& device);

  /// The latest first.
  std::vector<rt::Facts> recall() const;
  /// It replaces a variant for launches of the same shapes.
  void keep(const rt::Facts& facts);

 private:
  CacheSettings settings_;
  std::uint64_t shapes_;
  CacheKey key_;
  rt::LongMutex keeping_;
};

}  // namespace kukri::jit
