// The host's end of the channel through which a GPU thread reports an exception.
#pragma once

#include <atomic>
#include <map>
#include <optional>

#include "runtime/cuda/driver.hpp"
#include "runtime/launch/origins.hpp"

namespace kukri::rt::cuda {

/// One for each device. Its context must be current for every call but forget() and forget_stream().
class Failures final : public Origins {
 public:
  /// Points a module's channel at this device's records. The result is the module's number.
  std::uint64_t connect(ContextHandle context, ModuleHandle module, const std::vector<FailureSite>& sites);
  /// Call once the module's launches have finished. A failure of its that is still unreported keeps its text.
  void forget(std::uint64_t module);

  /// Like report(), for a caller that has loaded nothing, and so cannot know that the device has not been reset.
  void report_after_wait(Awaited awaited);

 private:
  Outcome outcome(const Origin& origin) const override;
  std::exception_ptr take(Origin& origin, Awaited at_hand) override;
  /// False if that cannot be done now.
  bool finish_launches(const Origin& origin, Awaited at_hand);

  // These need the lock.
  /// After a reset the records are no longer mapped.
  void drop_stale_records();
  void allocate_records(ContextHandle context);
  void write(Address to, const void* from, std::size_t bytes);
  std::exception_ptr describe(const FailureRecord& record) const;

  ShortMutex mutex_;
  std::optional<Era> era_;  // That of the records.
  std::atomic<FailureRecord*> records_ = nullptr;
  Address flags_ = 0;
  StreamHandle stream_ = nullptr;  // Our own, so that connecting never waits for the user's work.
  std::atomic<const Origin*> being_emptied_ = nullptr;
  Origin of_version_1_{this, kVersion1Origin};
  std::uint64_t next_module_ = 1;
  std::map<std::uint64_t, std::vector<FailureSite>> sites_;
};

}  // namespace kukri::rt::cuda
