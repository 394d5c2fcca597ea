// What a kukri_device is: all the state of the C API. A program may hold the runtime twice, in libkukri_runtime and
// in libkukri, and either copy can use a handle that the other made.
#pragma once

#include <kukri/runtime.h>

#include <map>

#include "runtime/launch/device.hpp"
#include "runtime/support/fork.hpp"

namespace kukri::api {
class LoadedLibrary;
}

struct kukri_device {
  const char* release;  ///< The version of the copy that made it. It stays the first field in every version.
  kukri::rt::Device& device;
  kukri::rt::ShortMutex mutex;
  std::map<void*, std::shared_ptr<std::byte>> allocations;
  std::map<void*, std::shared_ptr<void>> streams;
  std::map<const kukri_library*, std::shared_ptr<kukri::api::LoadedLibrary>> libraries;
};

namespace kukri::api {

/// Throws if the handle is NULL, or was made by another version of kukri.
rt::Device& device_of(const kukri_device* handle);
Launch launch_of(const kukri_launch* launch);

}  // namespace kukri::api
