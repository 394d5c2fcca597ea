// The CPU as a device. Its work is done by the time a call returns, unless that work has to wait: see streams.hpp.
#pragma once

#include "runtime/launch/device.hpp"

namespace kukri::rt::cpu {

Device& open_device();

}  // namespace kukri::rt::cpu
