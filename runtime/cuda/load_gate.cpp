#include "runtime/cuda/load_gate.hpp"

#include <utility>

#include "runtime/cuda/callbacks.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/queries.hpp"

namespace kukri::rt::cuda {
namespace {

/// Up to this many streams keep their events for the next launch.
constexpr std::size_t kKeptPasses = 64;

}  // namespace

// An event is needed because the stream itself may be another library's, and be destroyed before anyone asks about it.
LoadGate::Pass LoadGate::pass_for(StreamHandle stream, ContextHandle context) {
  // A graph may be replayed at any time. Without ids, a new stream cannot be told from one that had its handle.
  if (driver().cuStreamGetId == nullptr || is_capturing(stream)) return nullptr;
  unsigned long long id = 0;
  KUKRI_CUDA(cuStreamGetId, stream, &id);
  const std::lock_guard lock(mutex_);
  if (!era_ || era_->is_over()) {
    passes_.clear();
    era_.emplace(context);
  }
  load_if_open();
  if (const auto found = passes_.find(id); found != passes_.end()) return found->second;
  if (passes_.size() >= kKeptPasses) forget_ended_launches();
  const RelaxedCapture relaxed;
  EventHandle event = nullptr;
  KUKRI_CUDA(cuEventCreate, &event, kEventNoTiming);
  const Pass pass(event, [era = *era_](EventHandle made) {
    release(era, [made](const Driver& api) { api.cuEventDestroy_v2(made); });
  });
  has_given_pass_ = true;
  return passes_[id] = pass;
}

LoadGate::Hold LoadGate::hold() {
  const std::lock_guard lock(mutex_);
  Hold hold = hold_.lock();
  if (!hold) hold_ = hold = std::make_shared<char>();
  return hold;
}

void LoadGate::submit(const void* owner, std::function<void()> load) {
  const std::lock_guard lock(mutex_);
  loads_.push_back({owner, std::move(load)});
  load_if_open();
}

void LoadGate::retry() {
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) load_if_open();
}

void LoadGate::cancel(const void* owner) {
  const std::lock_guard lock(mutex_);
  loads_.remove_if([owner](const Load& each) { return each.owner == owner; });
}

bool LoadGate::has_waiting_launch() noexcept {
  if (!has_given_pass_) return false;
  const std::lock_guard lock(mutex_);
  try {
    forget_ended_launches();
  } catch (const Error&) {
    return false;  // A device that is lost runs nothing.
  }
  return has_given_pass_ = !passes_.empty();
}

void LoadGate::forget_ended_launches() {
  if (passes_.empty() || era_->is_over()) return passes_.clear();
  const CurrentContext current(era_->context());
  const RelaxedCapture relaxed;  // Otherwise asking would ruin any thread's capture.
  std::erase_if(passes_, [](const auto& each) {
    return each.second.use_count() == 1 && driver().cuEventQuery(each.second.get()) != kNotReady;
  });
}

void LoadGate::load_if_open() {
  if (loads_.empty() || !hold_.expired() || has_callbacks()) return;
  forget_ended_launches();
  if (!passes_.empty()) return;
  for (const Load& load : std::exchange(loads_, {})) load.run();
}

}  // namespace kukri::rt::cuda
