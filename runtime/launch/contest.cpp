#include "runtime/launch/contest.hpp"

#include <algorithm>
#include <mutex>

#include "runtime/support/fail.hpp"

namespace kukri::rt {
namespace {

/// An entrant's time is its least. A first launch is often slow, so none is dropped before its second.
constexpr int kMostTrials = 5, kFewestTrials = 2;
constexpr double kHopeless = 1.25;
/// A later entrant must be this much faster, so that noise does not decide.
constexpr double kMargin = 0.985;

}  // namespace

void Contest::enter(Variant rival) {
  const std::lock_guard lock(mutex_);
  if (rival.kernel) rivals_.add(std::move(rival));
  --awaited_;
}

const Variant* Contest::leader_for(const Launch& launch, std::span<const std::uint64_t> words) const {
  const Variant* const best = leader_;
  return best != nullptr && best->fits(launch, words) ? best : nullptr;
}

void Contest::launch(const Variant& holder, const Launch& launch, std::span<std::uint64_t> words) {
  // A graph would replay a trial for ever.
  if (is_decided_ || device_.is_capturing(launch.stream) || is_busy_.test_and_set()) {
    const Variant* const best = leader_for(launch, words);
    return (best != nullptr ? *best : holder).launch(launch, words);
  }
  const std::unique_ptr<std::atomic_flag, void (*)(std::atomic_flag*)> busy(&is_busy_,
                                                                            [](auto* flag) { flag->clear(); });
  run_or_try(holder, launch, words);
}

void Contest::run_or_try(const Variant& holder, const Launch& launch, std::span<std::uint64_t> words) {
  const bool all_have_entered = awaited_ == 0;
  const auto admit = [this](const Variant* variant) {
    if (variant != nullptr && std::ranges::count(entrants_, variant, &Entrant::variant) == 0)
      entrants_.push_back({variant});
  };
  admit(&holder);
  admit(terms_.incumbent);
  for (const Variant& rival : rivals_) admit(&rival);
  read_trials();
  ++launches_;
  if (!has_summoned_ && static_cast<double>(launches_) * fastest(false).best_ms.value_or(0) >= terms_.worth_ms) {
    has_summoned_ = true;
    terms_.summon(*this);
  }
  for (Entrant& entrant : entrants_) {
    if (entrant.start || !needs_trial(entrant)) continue;
    ++entrant.trials;
    if (!entrant.variant->fits(launch, words)) continue;
    auto start = device_.create_event(true);
    auto end = device_.create_event(true);
    device_.record(start.get(), launch.stream);
    entrant.variant->launch(launch, words);
    device_.record(end.get(), launch.stream);
    entrant.start = std::move(start);
    entrant.end = std::move(end);
    return;
  }
  const auto is_done = [this](const Entrant& each) { return !each.start && !needs_trial(each); };
  if (all_have_entered && std::ranges::all_of(entrants_, is_done)) decide();
  const Variant* const best = leader_for(launch, words);
  (best != nullptr ? *best : holder).launch(launch, words);
}

void Contest::read_trials() {
  for (Entrant& entrant : entrants_) {
    if (!entrant.start || !device_.is_done(entrant.end.get())) continue;
    const double time = device_.elapsed_ms(entrant.start.get(), entrant.end.get());
    entrant.best_ms = std::min(time, entrant.best_ms.value_or(time));
    entrant.start = entrant.end = nullptr;
  }
  leader_ = fastest(false).variant;
}

const Contest::Entrant& Contest::fastest(bool among_candidates) const {
  const Entrant* best = &entrants_.front();
  for (const Entrant& each : entrants_) {
    if (among_candidates && each.variant == terms_.incumbent) continue;
    if (each.best_ms && best->best_ms && *each.best_ms < *best->best_ms * kMargin) best = &each;
  }
  return *best;
}

bool Contest::needs_trial(const Entrant& entrant) const {
  if (entrant.trials < kFewestTrials) return true;
  return entrant.trials < kMostTrials && entrant.best_ms <= fastest(false).best_ms.value_or(0) * kHopeless;
}

void Contest::decide() {
  const Entrant& winner = fastest(false);
  std::string others;
  for (const Entrant& each : entrants_) {
    if (&each != &winner && each.best_ms)
      others += fmt::format("{}{:.1f}", others.empty() ? "" : ", ", *each.best_ms * 1e3);
  }
  terms_.announce(*fastest(true).variant);
  const std::lock_guard lock(mutex_);
  verdict_ = fmt::format("Timed on this program's launches: {:.1f} µs, against {} for the other versions.\n",
                         winner.best_ms.value_or(0) * 1e3, others.empty() ? "no time" : others);
  is_decided_ = true;
}

std::string Contest::explain(const Variant& holder) const {
  const std::lock_guard lock(mutex_);
  const Variant* const best = leader_;
  return (best != nullptr ? *best : holder).image->explanation +
         (is_decided_ ? verdict_ : "Other versions may yet be timed against this one.\n");
}

}  // namespace kukri::rt
