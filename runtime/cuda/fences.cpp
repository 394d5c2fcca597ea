#include "runtime/cuda/fences.hpp"

#include <algorithm>

#include "runtime/cuda/queries.hpp"
#include "runtime/launch/device.hpp"

namespace kukri::rt::cuda {
namespace {

/// Past this many streams, those whose work has ended are forgotten.
constexpr std::size_t kKeptStreams = 64;

void record(Fence& fence, StreamHandle stream) {
  const Result result = driver().cuEventRecord(fence.event, stream);
  fence.state.store(Fence::State::Queued, std::memory_order_release);
  check(result, "cuEventRecord");
}

}  // namespace

std::optional<StreamId> id_of(StreamHandle stream) {
  if (is_legacy(stream)) return StreamId::Legacy;
  if (is_capturing(stream)) return std::nullopt;  // Asking for its id would ruin the capture.
  if (driver().cuStreamGetId == nullptr) {
    thread_local const char this_thread = 0;
    return StreamId{
        reinterpret_cast<std::uintptr_t>(is_per_thread(stream) ? static_cast<const void*>(&this_thread) : stream)};
  }
  const RelaxedCapture relaxed;
  unsigned long long id = 0;
  KUKRI_CUDA(cuStreamGetId, stream, &id);
  return StreamId{id + 1};
}

std::optional<bool> is_drained(StreamHandle stream) {
  int is_captured = 0;
  if (driver().cuStreamIsCapturing(stream, &is_captured) != kSuccess || is_captured != 0) return std::nullopt;
  const RelaxedCapture relaxed;
  return driver().cuStreamQuery(stream) != kNotReady;
}

bool Fence::has_passed() {
  const State known = state.load(std::memory_order_acquire);
  if (known == State::Open) return is_drained(nullptr) == true;
  if (known != State::Queued) return known == State::Passed;
  const RelaxedCapture relaxed;  // Otherwise asking would ruin any thread's capture.
  if (driver().cuEventQuery(event) == kNotReady) return false;
  state.store(State::Passed, std::memory_order_release);
  return true;
}

void Fences::mark(StreamHandle stream, StreamId id) {
  if (id == StreamId::Legacy && is_open_) return;
  std::unique_lock lock(mutex_);
  if (id == StreamId::Legacy && is_open_) return;
  auto found = latest_.find(id);
  if (found == latest_.end()) {
    if (latest_.size() >= kKeptStreams)
      std::erase_if(latest_, [](auto& each) { return each.first != StreamId::Legacy && each.second->has_passed(); });
    found = latest_.emplace(id, make(id)).first;
  } else if (found->second.use_count() > 1) {
    found->second = make(id);
  }
  if (id == StreamId::Legacy && may_stay_open_) {
    found->second->state = Fence::State::Open;
    is_open_ = true;
    return;
  }
  const std::shared_ptr<Fence> fence = found->second;
  fence->state.store(Fence::State::Recording, std::memory_order_relaxed);
  lock.unlock();  // Recording may wait for room in the stream.
  record(*fence, stream);
}

bool Fences::close() {
  if (!is_open_ && !is_closing_) return true;
  const std::lock_guard closing(closing_);
  if (!is_open_) return true;
  if (!is_drained(nullptr).has_value()) return false;
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Fence> fence = latest_.at(StreamId::Legacy);
  is_closing_ = true;
  is_open_ = false;
  lock.unlock();
  record(*fence, nullptr);
  is_closing_ = false;
  return true;
}

std::shared_ptr<Fence> Fences::latest(StreamId stream) {
  const std::lock_guard lock(mutex_);
  const auto found = latest_.find(stream);
  return found == latest_.end() || found->second->state == Fence::State::Passed ? nullptr : found->second;
}

bool Fences::have_all_passed() {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(latest_, [](auto& each) { return each.second->has_passed(); });
}

std::shared_ptr<Fence> Fences::make(StreamId stream) {
  EventHandle event = nullptr;
  if (const std::lock_guard lock(spares_mutex_); !spares_.empty()) {
    event = spares_.back();
    spares_.pop_back();
  }
  if (event == nullptr) {
    const RelaxedCapture relaxed;
    KUKRI_CUDA(cuEventCreate, &event, kEventNoTiming);
  }
  return {new Fence{event, stream}, [this](const Fence* fence) {
            const std::lock_guard lock(spares_mutex_);
            spares_.push_back(fence->event);
            delete fence;
          }};
}

}  // namespace kukri::rt::cuda
