#include "runtime/launch/host_thread.hpp"

namespace kukri::rt {
namespace {

thread_local std::shared_ptr<HostThread>* own = nullptr;

/// A launch from a later destructor, or from an exit handler, counts as that of a new thread which never ends.
struct EndOfThread {
  ~EndOfThread() {
    (*own)->has_ended = true;
    delete own;
    own = nullptr;
  }
};

}  // namespace

HostThread& this_host_thread() {
  if (own == nullptr) {
    own = new std::shared_ptr(std::make_shared<HostThread>());
    thread_local const EndOfThread watch;
  }
  return **own;
}

}  // namespace kukri::rt
