// Where and when a launch on the CPU runs, and what becomes of its exception.
//
// It runs on the thread that makes it. If its stream is busy, or if it seems to wait for something that the program has
// yet to do, it goes on in the background.
#pragma once

#include <array>
#include <list>

#include "runtime/cpu/grid.hpp"
#include "runtime/cpu/streams.hpp"
#include "runtime/launch/origins.hpp"

namespace kukri::rt::cpu {

/// It must never be destroyed.
class Launches final : public Origins {
 public:
  /// The grid needs `stack_bytes` of stack; 0 if any thread's will do.
  void start(const std::shared_ptr<const KernelImage>& image, std::size_t stack_bytes, Stream stream,
             std::unique_ptr<RunningGrid> grid);
  /// Runs one of Streams' waits. If that is interrupted, this thread's launches stop, since their arrays may go.
  void await(const std::function<void()>& wait);

  bool has_waiting_launch() const { return waiting_launches_ > 0; }
  Streams& streams() { return streams_; }

 private:
  struct Late;

  Outcome outcome(const Origin& origin) const override { return outcomes_[origin.number]; }
  std::exception_ptr take(Origin& origin, Awaited at_hand) override;

  void put_off(const std::shared_ptr<Late>& launch, Stream stream);
  void finish(Late& launch);
  void offer(const Origin& origin, Outcome outcome, std::exception_ptr failure);
  std::vector<std::shared_ptr<Late>> late_launches_of(const HostThread* thread);

  Streams streams_;
  ShortMutex mutex_;
  std::list<std::weak_ptr<Late>> late_;
  std::atomic<int> waiting_launches_ = 0;  // Those among them that may wait.
  std::array<std::atomic<Outcome>, kOrigins> outcomes_{};
  std::array<std::exception_ptr, kOrigins> failures_;
};

}  // namespace kukri::rt::cpu
