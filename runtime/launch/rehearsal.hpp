// Times a launch without changing any of the program's data.
#pragma once

#include "runtime/launch/dispatcher.hpp"

namespace kukri::rt {

/// The least milliseconds of a few runs, each on fresh copies of the arrays that the kernel can write. It waits for
/// them. Refuses a kernel that reaches memory that is no array of its arguments.
double rehearse(Specialization& specialization, const Launch& launch, Arguments arguments);

}  // namespace kukri::rt
