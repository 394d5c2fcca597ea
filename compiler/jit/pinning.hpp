// Finds what a kernel has to know of its launches in order to be checked.
#pragma once

#include "compiler/jit/compilation.hpp"
#include "runtime/launch/variants.hpp"

namespace kukri::jit {

/// Pins the same things as `earlier` does, to this launch's values.
rt::Pins pins_like(const rt::Pins& earlier, const rt::Call& call);

/// For a job that fails its check as it is: pins with which it passes, none of which it can do without. If there are
/// none, it throws the errors that remain with everything pinned.
rt::Pins find_pins(Job job, const rt::Call& call);

}  // namespace kukri::jit
