// Times a hot variant against other ways to regroup it, on the program's own launches. They all give the same bits, so
// each launch runs once, on one of them.
#pragma once

#include <atomic>

#include "runtime/launch/variant.hpp"
#include "runtime/support/fork.hpp"
#include "runtime/support/growing_list.hpp"

namespace kukri::rt {

/// Safe to use from many threads. The *holder* is the variant that has the contest.
class Contest {
 public:
  struct Terms {
    int rivals = 0;
    const Variant* incumbent = nullptr;  ///< What ran these launches before the holder, if anything did.
    double worth_ms = 0;                 ///< The rivals are compiled once the kernel has run for this long.
    std::function<void(Contest&)> summon;
    std::function<void(const Variant&)> announce;  ///< It is given the fastest candidate.
  };

  Contest(Device& device, Terms terms) : device_(device), terms_(std::move(terms)), awaited_(terms_.rivals) {}

  /// For each rival. One that could not be loaded has no kernel.
  void enter(Variant rival);
  void launch(const Variant& holder, const Launch& launch, std::span<std::uint64_t> words);
  /// Of the variant that leads.
  std::string explain(const Variant& holder) const;

 private:
  struct Entrant {
    const Variant* variant;
    int trials = 0;
    std::optional<double> best_ms;
    std::shared_ptr<void> start, end;  ///< The events of a trial that has not been read yet.
  };

  /// What a launch runs on between trials, or null for the holder.
  const Variant* leader_for(const Launch& launch, std::span<const std::uint64_t> words) const;
  void run_or_try(const Variant& holder, const Launch& launch, std::span<std::uint64_t> words);
  void read_trials();
  const Entrant& fastest(bool among_candidates) const;
  bool needs_trial(const Entrant& entrant) const;
  void decide();

  Device& device_;
  Terms terms_;
  mutable ShortMutex mutex_;  // For adding a rival, and for the verdict.
  GrowingList<Variant> rivals_;
  std::string verdict_;
  std::atomic<int> awaited_;
  std::atomic<const Variant*> leader_ = nullptr;
  std::atomic<bool> is_decided_ = false;

  std::atomic_flag is_busy_;  // The rest belongs to the one launch that has set it.
  std::vector<Entrant> entrants_;
  std::int64_t launches_ = 0;
  bool has_summoned_ = false;
};

}  // namespace kukri::rt
