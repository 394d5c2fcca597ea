#include "runtime/launch/origins.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <vector>

#include "runtime/support/fail.hpp"

namespace kukri::rt {
namespace {

/// Its address stands for every stream that has been destroyed.
char destroyed_stream;

std::uintptr_t bits_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

Stream canonical(Stream stream) { return is_legacy(stream) ? nullptr : stream; }

/// Where this thread last found the origin of a stream.
Origin*& hint_for(const void* table, Stream stream) {
  constexpr int kBits = 6;
  constexpr std::uintptr_t kGoldenRatio = 0x9E3779B97F4A7C15;
  thread_local std::array<Origin*, 1 << kBits> hints{};
  return hints[(bits_of(table) + bits_of(stream)) * kGoldenRatio >> (64 - kBits)];
}

/// A thread that has waited for something.
struct Listener {
  const HostThread& thread;
  Awaited awaited;
  bool follows_others = false;

  bool hears(const Origin& origin) const {
    const bool is_own = origin.thread == &thread;
    const bool is_orphan = origin.kept->has_ended;
    switch (awaited.kind) {
      case Awaited::DeviceForAllThreads: return true;
      case Awaited::Device: return is_own || is_orphan;
      case Awaited::Event: return is_own;
      case Awaited::OneStream: break;
    }
    // The legacy default stream waits for the others, and they wait for it.
    if (awaited.stream == nullptr) return is_own || (is_orphan && origin.stream == nullptr);
    // Threads meet in a default stream by chance, and in any other by intent.
    if (origin.stream == awaited.stream) return is_own || !is_default(awaited.stream);
    return is_own && (origin.stream == nullptr || follows_others);
  }
};

}  // namespace

Origin& Origins::for_launch(Stream stream) {
  Origin& origin = find(stream);
  if (outcome(origin) == Outcome::Nothing) return origin;
  if (const std::exception_ptr failure = take(origin, {Awaited::OneStream, canonical(stream)}))
    std::rethrow_exception(failure);
  return origin;
}

void Origins::report(Awaited awaited) {
  awaited.stream = canonical(awaited.stream);
  Listener listener{this_host_thread(), awaited};
  const bool is_whole_device = awaited.kind == Awaited::Device || awaited.kind == Awaited::DeviceForAllThreads;
  std::vector<Origin*> raised;
  std::vector<Origin*> gave_up;
  {
    const std::lock_guard lock(mutex_);
    for (Origin& origin : origins_) {
      if (origin.thread != &listener.thread) continue;
      const bool is_that_stream = awaited.kind == Awaited::OneStream && origin.stream == awaited.stream;
      if (is_that_stream) listener.follows_others = origin.follows_others;
      if (is_that_stream || is_whole_device) origin.may_be_waiting = false;
    }
    for (Origin& origin : origins_) {
      const Outcome found = outcome(origin);
      if (found != Outcome::Nothing && listener.hears(origin))
        (found == Outcome::Raised ? raised : gave_up).push_back(&origin);
    }
  }
  std::exception_ptr failure;
  for (Origin* const origin : raised) {
    if (!failure) failure = take(*origin, awaited);
  }
  // That a launch gave up is no news to whoever is told why.
  for (Origin* const origin : gave_up) {
    const std::exception_ptr consequence = take(*origin, awaited);
    if (!failure) failure = consequence;
  }
  if (failure) std::rethrow_exception(failure);
}

void Origins::forget_stream(Stream stream) {
  const std::lock_guard lock(mutex_);
  for (Origin& origin : origins_) {
    if (origin.stream == stream) origin.stream = &destroyed_stream;
  }
}

bool Origins::any_sibling(const Origin& origin, const std::function<bool(const Origin&)>& holds) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(origins_, [&](const Origin& other) {
    return &other != &origin && other.thread == origin.thread && holds(other);
  });
}

Origin& Origins::find(Stream stream) {
  stream = canonical(stream);
  HostThread& thread = this_host_thread();
  const auto matches = [&](const Origin& origin) { return origin.thread == &thread && origin.stream == stream; };
  Origin*& hint = hint_for(this, stream);
  if (hint != nullptr && hint->table == this && matches(*hint)) return *hint;

  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::find_if(origins_, matches);
  if (known != origins_.end()) {
    hint = &*known;
    return *hint;
  }
  Origin& origin = spare();
  origin.alarm = alarm_for(thread);
  origin.thread = &thread;
  origin.kept = thread.shared_from_this();
  origin.stream = stream;
  origin.follows_others = false;
  origin.may_be_waiting = false;
  hint = &origin;
  return origin;
}

// A launch or a graph may outlive its thread and its stream, so an origin is reused as late as possible.
Origin& Origins::spare() {
  if (kFirstOrigin + origins_.size() < kOrigins) return origins_.emplace_back(this, kFirstOrigin + origins_.size());
  for (const bool must_be_over : {true, false}) {
    for (std::size_t tried = 0; tried < origins_.size(); ++tried) {
      Origin& origin = origins_[next_reused_++ % origins_.size()];
      const bool is_over = origin.kept->has_ended || origin.stream == &destroyed_stream;
      if ((is_over || !must_be_over) && outcome(origin) == Outcome::Nothing) return origin;
    }
  }
  fail(ErrorKind::Device, "{} exceptions of kernels have not been heard; synchronise the device to get them",
       origins_.size());
}

std::uint32_t Origins::alarm_for(const HostThread& thread) const {
  std::bitset<kOrigins> taken;
  for (const Origin& origin : origins_) {
    if (origin.thread == &thread) return origin.alarm;
    taken.set(origin.alarm);
  }
  std::uint32_t alarm = 1;  // Bare PTX names number 0.
  while (taken.test(alarm)) ++alarm;
  return alarm;
}

}  // namespace kukri::rt
