#include "runtime/support/stacks.hpp"

#include <pthread.h>

#include <cstdint>
#include <cstring>
#include <exception>
#include <memory>

#include "runtime/support/fail.hpp"

namespace kukri::rt {
namespace {

using Work = std::function<void()>;

struct Bounds {
  std::uintptr_t lowest = 0;
  std::size_t bytes = 0;
};

Bounds own_stack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(lowest), bytes};
}

void* run_and_free(void* work) {
  const std::unique_ptr<Work> owned(static_cast<Work*>(work));
  (*owned)();
  return nullptr;
}

pthread_t start(std::size_t bytes, Work work) {
  auto* const handed = new Work(std::move(work));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run_and_free, handed);
  pthread_attr_destroy(&attributes);
  if (error == 0) return thread;
  delete handed;
  fail(ErrorKind::Device, "out of memory or of threads: none can be started with a stack of {} MiB: {}", bytes >> 20U,
       std::strerror(error));
}

}  // namespace

std::size_t stack_left() {
  thread_local const Bounds bounds = own_stack();
  const std::size_t left = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - bounds.lowest;
  return left < bounds.bytes ? left : 0;
}

void run_on_stack(std::size_t bytes, const Work& work) {
  std::exception_ptr failure;
  const auto guarded = [&] {
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  pthread_join(start(bytes, guarded), nullptr);
  if (failure) std::rethrow_exception(failure);
}

void start_on_stack(std::size_t bytes, Work work) { pthread_detach(start(bytes, std::move(work))); }

}  // namespace kukri::rt
