// The CPU as a device. Its work is done by the time a call returns, so streams and events order nothing.
#pragma once

#include "runtime/device.hpp"

namespace kukri::rt::cpu {

Device& open_device();

}  // namespace kukri::rt::cpu
