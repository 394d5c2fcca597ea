// How far each stream has come with the work that kukri has given it.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/cuda/driver.hpp"
#include "runtime/support/fork.hpp"

namespace kukri::rt::cuda {

/// It outlasts its stream, which may be another library's and be destroyed at any time.
enum class StreamId : std::uint64_t { Legacy };
/// Empty if the stream is being captured.
std::optional<StreamId> id_of(StreamHandle stream);

/// Whether its work has ended. Empty if it, or a stream that it waits for, is being captured, when asking would ruin
/// that.
std::optional<bool> is_drained(StreamHandle stream);

/// A place in a stream. It stays that place for as long as anyone but Fences holds it.
struct Fence {
  enum class State : std::uint8_t {
    Open,  ///< It stands for the end of the legacy stream, wherever that is, until Fences::close().
    Recording,
    Queued,
    Passed
  };

  /// Asks the driver, unless it is known. A device that is lost runs nothing.
  bool has_passed();

  EventHandle event;
  StreamId stream;
  std::atomic<State> state = State::Recording;
};

/// Safe to use from many threads. The context must be current.
///
/// A program that uses only the legacy stream pays for no event: its one fence stays open. Recording that late would
/// put it behind the work of other streams, so once there is any, every fence is recorded at once.
class Fences {
 public:
  /// Call after giving the stream work.
  void mark(StreamHandle stream, StreamId id);
  /// Null if all of the stream's work is known to have ended. It does not call the driver.
  std::shared_ptr<Fence> latest(StreamId stream);
  bool have_all_passed();
  /// Records the open fence, if there is one. Returns false if a capture forbids that.
  bool close();
  /// Call before work in any other stream, or work that may wait.
  void keep_closed() {
    may_stay_open_.store(false, std::memory_order_relaxed);
    close();
  }

 private:
  std::shared_ptr<Fence> make(StreamId stream);

  std::atomic<bool> may_stay_open_ = true, is_open_ = false, is_closing_ = false;
  ShortMutex closing_;
  ShortMutex mutex_;
  std::map<StreamId, std::shared_ptr<Fence>> latest_;
  ShortMutex spares_mutex_;
  std::vector<EventHandle> spares_;
};

}  // namespace kukri::rt::cuda
