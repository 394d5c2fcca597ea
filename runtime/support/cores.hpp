// How much of the machine is ours.
#pragma once

namespace kukri::rt {

/// The cores that this process may use.
int core_count();

}  // namespace kukri::rt
