#include "runtime/cuda/failures.hpp"

#include <algorithm>
#include <cstddef>
#include <memory>

#include "runtime/cuda/queries.hpp"

namespace kukri::rt::cuda {
namespace {

Address claim_in(Address flags, std::uint32_t origin) {
  return flags + offsetof(FailureFlags, claims) + origin * sizeof(std::uint32_t);
}

Address alarm_in(Address flags, std::uint32_t alarm) {
  return flags + offsetof(FailureFlags, alarms) + alarm * sizeof(std::uint64_t);
}

/// 0 if the module has none.
Address find_global(ModuleHandle module, const char* name) {
  Address global = 0;
  const Result found = driver().cuModuleGetGlobal_v2(&global, nullptr, module, name);
  if (found == kNotFound) return 0;
  check(found, "cuModuleGetGlobal_v2");
  return global;
}

}  // namespace

std::uint64_t Failures::connect(ContextHandle context, ModuleHandle module, const std::vector<FailureSite>& sites) {
  Address global = find_global(module, kFailureChannelSymbol);
  const bool is_version_1 = global == 0;
  if (is_version_1) global = find_global(module, kVersion1ChannelSymbol);
  if (global == 0) return 0;

  const std::lock_guard lock(mutex_);
  drop_stale_records();
  if (records_ == nullptr) allocate_records(context);
  FailureChannel channel{records_, flags_, next_module_++};
  if (is_version_1) {
    channel.records += kVersion1Origin;
    channel.flags = claim_in(flags_, kVersion1Origin);
  }
  write(global, &channel, sizeof channel);
  sites_[channel.module] = sites;
  return channel.module;
}

void Failures::forget(std::uint64_t module) {
  if (module == 0) return;
  const std::lock_guard lock(mutex_);
  drop_stale_records();
  const FailureRecord* const records = records_;
  const auto is_its = [module](const FailureRecord& record) { return record.complete != 0 && record.module == module; };
  if (records == nullptr || std::none_of(records, records + kOrigins, is_its)) sites_.erase(module);
}

void Failures::report_after_wait(Awaited awaited) {
  if (records_ != nullptr) {
    const std::lock_guard lock(mutex_);
    drop_stale_records();
  }
  report(awaited);
  // Such a kernel does not say who launched it.
  if (outcome(of_version_1_) == Outcome::Nothing) return;
  if (const std::exception_ptr failure = take(of_version_1_, {Awaited::Event})) std::rethrow_exception(failure);
}

Origins::Outcome Failures::outcome(const Origin& origin) const {
  FailureRecord* const records = records_.load(std::memory_order_acquire);
  if (records == nullptr) return Outcome::Nothing;
  FailureRecord& record = records[origin.number];
  if (std::atomic_ref(record.complete).load(std::memory_order_acquire) != 0)
    return record.site == kGaveUpSite ? Outcome::GaveUp : Outcome::Raised;
  // Its claim still stands, so a launch has to wait in take().
  return being_emptied_ == &origin ? Outcome::Raised : Outcome::Nothing;
}

std::exception_ptr Failures::take(Origin& origin, Awaited at_hand) {
  if (!finish_launches(origin, at_hand)) return nullptr;
  const std::lock_guard lock(mutex_);
  if (outcome(origin) == Outcome::Nothing) return nullptr;
  FailureRecord& record = records_.load()[origin.number];
  const std::exception_ptr failure = describe(record);
  const auto done = [this](const Origin*) { being_emptied_ = nullptr; };
  const std::unique_ptr<const Origin, decltype(done)> emptying(being_emptied_ = &origin, done);
  std::atomic_ref(record.complete).store(0);
  const RelaxedCapture relaxed;
  const std::uint64_t zero = 0;
  write(alarm_in(flags_, origin.alarm), &zero, sizeof(std::uint64_t));
  write(claim_in(flags_, origin.number), &zero, sizeof(std::uint32_t));
  return failure;
}

// The claim and the alarm release waiting threads, so they must stand until those threads' launches have ended.
// Waiting for the whole device is the last resort, since another thread's kernel may be waiting for this thread.
bool Failures::finish_launches(const Origin& origin, Awaited at_hand) {
  if (at_hand.kind == Awaited::Device || at_hand.kind == Awaited::DeviceForAllThreads) return true;
  const bool has_stream = at_hand.kind == Awaited::OneStream;
  if (has_stream && is_capturing(at_hand.stream)) return false;
  const RelaxedCapture relaxed;
  const bool others_may_wait = any_sibling(origin, [](const Origin& other) { return other.may_be_waiting.load(); });
  if (has_stream && origin.stream == at_hand.stream && !others_may_wait) {
    KUKRI_CUDA(cuStreamSynchronize, static_cast<StreamHandle>(at_hand.stream));
  } else {
    KUKRI_CUDA(cuCtxSynchronize);  // Any other stream may have been destroyed.
  }
  return true;
}

void Failures::drop_stale_records() {
  if (!era_ || !era_->is_over()) return;
  era_.reset();
  records_ = nullptr;
  stream_ = nullptr;
  flags_ = 0;
}

void Failures::allocate_records(ContextHandle context) {
  // An attempt that ran out of memory leaves its first parts to the next.
  void* host = nullptr;
  era_.emplace(context);
  if (stream_ == nullptr) KUKRI_CUDA(cuStreamCreate, &stream_, kStreamNonBlocking);
  if (flags_ == 0) KUKRI_CUDA(cuMemAlloc_v2, &flags_, sizeof(FailureFlags));
  write(flags_, std::make_unique<FailureFlags>().get(), sizeof(FailureFlags));
  KUKRI_CUDA(cuMemHostAlloc, &host, kOrigins * sizeof(FailureRecord), kHostAllocMapped);
  auto* const records = static_cast<FailureRecord*>(host);
  std::uninitialized_value_construct_n(records, kOrigins);
  records_ = records;
}

void Failures::write(Address to, const void* from, std::size_t bytes) {
  KUKRI_CUDA(cuMemcpyAsync, to, reinterpret_cast<Address>(from), bytes, stream_);
  KUKRI_CUDA(cuStreamSynchronize, stream_);
}

std::exception_ptr Failures::describe(const FailureRecord& record) const {
  if (record.site == kGaveUpSite) return std::make_exception_ptr(KernelError("RuntimeError", kGaveUpMessage));
  const auto sites = sites_.find(record.module);
  if (sites == sites_.end() || record.site >= sites->second.size()) {
    return std::make_exception_ptr(
        KernelError("RuntimeError", "a thread of a kernel that has since been unloaded raised an exception"));
  }
  return std::make_exception_ptr(KernelError(sites->second[record.site], record));
}

}  // namespace kukri::rt::cuda
