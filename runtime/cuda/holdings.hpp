// What kukri keeps in a context for one era.
#pragma once

#include "runtime/cuda/pool.hpp"
#include "runtime/cuda/staged_copier.hpp"

namespace kukri::rt::cuda {

/// It is never destroyed, since memory and kernels may be dropped after their era. The context must be current.
struct Holdings {
  explicit Holdings(ContextHandle context) : era(context), copier(context) {}

  Era era;
  Fences fences;
  Lulls lulls{era, fences};
  Pool pool{era, fences, lulls};
  StagedCopier copier;
};

}  // namespace kukri::rt::cuda
