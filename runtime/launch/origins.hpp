// Who hears of a kernel's exception. Each pair of a host thread and a stream is an origin, with room for one exception.
#pragma once

#include <atomic>
#include <deque>
#include <exception>

#include "runtime/launch/device.hpp"
#include "runtime/launch/host_thread.hpp"
#include "runtime/support/fork.hpp"

namespace kukri::rt {

/// It is never freed, but may be given to another thread and stream once all are in use.
struct Origin {
  Origin(const void* table, std::uint32_t number) : table(table), number(number) {}

  const void* const table;
  const std::uint32_t number;  ///< Its place in a GPU's FailureFlags.
  std::atomic<const HostThread*> thread = nullptr;
  std::atomic<Stream> stream = nullptr;
  std::atomic<std::uint32_t> alarm = 0;      ///< The same for all of a thread's origins, and for no other's.
  std::atomic<bool> follows_others = false;  ///< Its stream has been made to wait for another.
  std::atomic<bool> may_be_waiting = false;  ///< A kernel that may wait was launched, and not yet waited for.
  std::shared_ptr<const HostThread> kept;    ///< Keeps `thread` alive.
};

/// What a thread has waited for.
struct Awaited {
  enum Kind : std::uint8_t { OneStream, Event, Device, DeviceForAllThreads };

  Kind kind = OneStream;
  Stream stream = nullptr;
};

/// One for each device, which says where the exceptions are kept.
class Origins {
 public:
  virtual ~Origins() = default;

  /// The calling thread's. If one of its launches has raised, this throws that instead. Otherwise it takes no lock.
  Origin& for_launch(Stream stream);
  /// Throws one of the exceptions that this wait is to hear of.
  void report(Awaited awaited);
  /// The calling thread has made the stream wait for an event.
  void follow_others(Stream stream) { find(stream).follows_others = true; }
  /// The stream is destroyed, and another may get its handle.
  void forget_stream(Stream stream);

 protected:
  enum class Outcome : std::uint8_t { Nothing, GaveUp, Raised };

  virtual Outcome outcome(const Origin& origin) const = 0;
  /// Empties the origin. The result is null if another thread was quicker. `at_hand` is what the caller has waited for,
  /// or the stream that it is about to launch in.
  virtual std::exception_ptr take(Origin& origin, Awaited at_hand) = 0;

  /// Whether `holds` for one of the same thread's other origins.
  bool any_sibling(const Origin& origin, const std::function<bool(const Origin&)>& holds);

 private:
  Origin& find(Stream stream);
  // These need the lock.
  Origin& spare();
  std::uint32_t alarm_for(const HostThread& thread) const;

  ShortMutex mutex_;
  std::deque<Origin> origins_;
  std::size_t next_reused_ = 0;
};

}  // namespace kukri::rt
