// The part of a cache key that stands for a kernel.
#pragma once

#include "compiler/codegen/codegen.hpp"
#include "compiler/jit/cache.hpp"

namespace kukri::jit {

/// Adds all that code generation reads of an entry. Its IR already holds every callee and constant that it reaches.
void add_fingerprint(CacheKey& key, const codegen::Entry& entry);

}  // namespace kukri::jit
