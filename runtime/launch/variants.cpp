#include "runtime/launch/variants.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "runtime/launch/contest.hpp"
#include "runtime/support/background.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::rt {
namespace {

constexpr int kMostFirstVariants = 3;
constexpr int kMostTailoredVariants = 3;
constexpr int kMostHotVariants = 6;
/// It doubles with each hot variant, so a program whose shapes keep drifting compiles ever less often.
constexpr std::int64_t kLaunchesUntilHot = 8;
constexpr std::size_t kStreaks = 4;
/// Other ways to regroup a hot kernel are compiled once it has run for this long.
constexpr double kWorthContestMs = 20;
/// Enough for buffers that take turns. Where addresses never come back, it bounds what is spent in vain.
constexpr int kMostPrecedents = 8;

/// How far kernels are specialized.
enum class VariantPolicy : std::uint8_t { General, Facts, Hot };

VariantPolicy policy() {
  static const VariantPolicy chosen = [] {
    const std::string name = read_setting(Setting::Variants);
    if (name == "general") return VariantPolicy::General;
    if (name == "facts") return VariantPolicy::Facts;
    if (!name.empty() && name != "hot")
      fail(ErrorKind::Value, "KUKRI_VARIANTS is '{}', but must be general, facts or hot", name);
    return VariantPolicy::Hot;
  }();
  return chosen;
}

bool is_general(const Variant& variant) {
  const Facts& facts = variant.facts;
  return facts.flags == 0 && facts.modest == 0 && !facts.block && !facts.grid && !facts.sample;
}

int merit_of(const Variant& variant) {
  if (variant.facts.grid) return 4;
  if (variant.facts.sample) return variant.facts.has(Facts::kSameOrDisjoint) ? 3 : 2;
  return is_general(variant) ? 0 : 1;
}

/// The kernels on GPUs that prepare_all() has not yet seen.
struct Unprepared {
  LongMutex preparing;
  ShortMutex mutex;
  std::set<Variants*> all;
};

Unprepared& unprepared() {
  static auto* const instance = new Unprepared;
  return *instance;
}

}  // namespace

Variants::Variants(std::span<const Type> signature, std::shared_ptr<const KernelImage> outline, Device& device)
    : layout_(signature), outline_(std::move(outline)), device_(device), regrouping_(RegroupPolicy::read()) {
  if (!outline_->specialize || device.info().target != Target::Cuda) return;
  const std::lock_guard lock(unprepared().mutex);
  unprepared().all.insert(this);
}

Variants::~Variants() {
  {
    const std::lock_guard lock(unprepared().mutex);
    unprepared().all.erase(this);
  }
  cancel_background(this);
  if (has_offered_) device_.cancel_loads(this);
}

void Variants::prepare_all(const Device& device) {
  const std::lock_guard preparing(unprepared().preparing);
  // The background thread does it because a kernel that is dropped meanwhile waits for that thread.
  std::vector<const void*> owners;
  {
    const std::lock_guard lock(unprepared().mutex);
    std::erase_if(unprepared().all, [&](Variants* each) {
      if (&each->device_ != &device) return false;
      if (each->loaded_general() != nullptr) return true;
      each->offer_in_background({});
      owners.push_back(each);
      return true;
    });
  }
  for (const void* const owner : owners) await_background(owner);
}

const Variant& Variants::load(const Facts& facts) {
  return load(facts, outline_->specialize ? outline_->specialize(facts) : outline_);
}

const Variant& Variants::load(const Facts& facts, std::shared_ptr<const KernelImage> image) {
  std::unique_ptr<LoadedKernel> kernel = device_.load(image);
  const std::lock_guard lock(table_);
  return variants_.add({facts, std::move(image), std::move(kernel)});
}

void Variants::offer(const Facts& facts) {
  const std::shared_ptr<const KernelImage> image = outline_->specialize(facts);
  has_offered_ = true;
  device_.load_when_safe(this, image, [this, facts, image](std::unique_ptr<LoadedKernel> kernel) {
    const std::lock_guard lock(table_);
    if (kernel) variants_.add({facts, image, std::move(kernel), contest_for(facts, *image)});
    end_streak(facts);
    --offers_;
  });
  ++offers_;
}

std::shared_ptr<Contest> Variants::contest_for(const Facts& facts, const KernelImage& image) {
  if (!facts.grid || !facts.sample || image.candidates <= 1) return nullptr;
  const auto summon = [this, facts, count = image.candidates](Contest& contest) {
    for (Facts rival = facts; ++rival.candidate < count;)
      run_in_background(this, [this, &contest, rival] { offer_rival(contest, rival); });
  };
  const auto announce = [this, keep = image.keep_winner](const Variant& winner) {
    if (keep) run_in_background(this, [keep, candidate = winner.facts.candidate] { keep(candidate); });
  };
  const Variant* incumbent = best_for(facts, facts.sample->launch, facts.sample->words);
  if (incumbent != nullptr && (incumbent->facts.grid || !incumbent->facts.sample)) incumbent = nullptr;
  const double worth_ms = regrouping_.is_forced() ? 0 : kWorthContestMs;
  return std::make_shared<Contest>(device_,
                                   Contest::Terms{image.candidates - 1, incumbent, worth_ms, summon, announce});
}

void Variants::offer_rival(Contest& contest, const Facts& facts) {
  try {
    const std::shared_ptr<const KernelImage> image = outline_->specialize(facts);
    device_.load_when_safe(this, image, [&contest, facts, image](std::unique_ptr<LoadedKernel> kernel) {
      contest.enter({facts, image, std::move(kernel)});
    });
  } catch (const std::exception&) {  // The others will do.
    contest.enter({});
  }
}

void Variants::offer_in_background(const Facts& facts) {
  run_in_background(this, [this, facts] {
    try {
      offer(facts);
    } catch (const std::exception&) {  // The variant that is running will do.
      const std::lock_guard lock(table_);
      end_streak(facts);
    }
  });
}

const Variant* Variants::loaded_general() const {
  const auto found = std::ranges::find_if(variants_, is_general);
  return found != variants_.end() ? &*found : nullptr;
}

const Variant& Variants::general() {
  const std::lock_guard compiling(compiling_);
  const Variant* const loaded = loaded_general();
  if (loaded != nullptr) return *loaded;
  // As a library does, all at once, so that no later launch loads code. It has none of them for the CPU.
  const bool is_stocked = outline_->specialize && policy() == VariantPolicy::General &&
                          (device_.info().target == Target::Cuda || regrouping_.is_forced());
  for (const Facts& facts : is_stocked ? layout_.stock_facts() : std::vector<Facts>()) {
    std::shared_ptr<const KernelImage> image = outline_->specialize(facts);
    if (is_worth_stocking(facts, *image)) load(facts, std::move(image));
  }
  return load({});
}

const Variant* Variants::best_for(const Facts& facts, const Launch& launch,
                                  std::span<const std::uint64_t> words) const {
  const Variant* best = nullptr;
  for (const Variant& variant : variants_) {
    if (best != nullptr && merit_of(variant) <= merit_of(*best)) continue;
    if (variant.facts.sample && variant.facts.sample->is_made_up() && !is_large(launch, words)) continue;
    if (is_general(variant) || (variant.facts.hold_for(facts, words) && variant.fits(launch, words))) best = &variant;
  }
  return best;
}

bool Variants::is_large(const Launch& launch, std::span<const std::uint64_t> words) const {
  return regrouping_.is_forced() || layout_.is_large(launch, words);
}

Sample Variants::sample_of(const Launch& launch, std::span<const std::uint64_t> words) const {
  Sample sample{.launch = launch, .words = {words.begin(), words.end()}};
  sample.processors = device_.info().processors;
  return sample;
}

bool Variants::deserves_better(const Variant& best, const Facts& facts, const Launch& launch,
                               std::span<const std::uint64_t> words) const {
  if (best.facts.grid || offers_ > 0 || policy() == VariantPolicy::General) return false;
  // One launch with overlapping arrays must not keep the others from being regrouped.
  if (best.facts.sample && (best.facts.has(Facts::kSameOrDisjoint) || !facts.has(Facts::kSameOrDisjoint))) return false;
  if (tailored_variants_ < kMostTailoredVariants && is_large(launch, words)) return true;
  // The general variant may be there only because someone has asked for it.
  return is_general(best) && first_variants_ < kMostFirstVariants;
}

const Variant* Variants::find(const Launch& launch, std::span<const std::uint64_t> words) {
  if (!outline_->specialize) return loaded_general();
  if (offers_ > 0) device_.retry_loads();
  const Facts facts = layout_.facts_of(launch, words, outline_->written);
  const Variant* const best = best_for(facts, launch, words);
  if (best == nullptr || best->facts.grid) return best;
  if (deserves_better(*best, facts, launch, words)) return nullptr;
  if (facts.block && hot_variants_ < kMostHotVariants && policy() == VariantPolicy::Hot)
    count_toward_hot(facts, launch, words);
  return best;
}

void Variants::launch(const Variant& variant, const Launch& launch, std::span<std::uint64_t> words) {
  latest_.store(&variant, std::memory_order_release);
  variant.contest ? variant.contest->launch(variant, launch, words) : variant.launch(launch, words);
}

std::string Variants::explain() const {
  const Variant* const latest = latest_;
  if (latest == nullptr) return {};
  return latest->contest ? latest->contest->explain(*latest) : latest->image->explanation;
}

const Variant* Variants::recall(const Launch& launch, std::span<const std::uint64_t> words) const {
  const auto same = [](const Dim3& a, const Dim3& b) { return a.x == b.x && a.y == b.y && a.z == b.z; };
  for (const Precedent& each : precedents_) {
    if (std::ranges::all_of(each.words, [&](const auto& word) { return words[word.first] == word.second; }) &&
        same(each.launch.grid, launch.grid) && same(each.launch.block, launch.block) &&
        each.launch.shared_bytes == launch.shared_bytes)
      return each.variant;
  }
  return nullptr;
}

void Variants::remember(const Variant& variant, const Launch& launch, std::span<const std::uint64_t> words) {
  if (!variant.facts.grid || precedent_count_ >= kMostPrecedents) return;
  Precedent precedent{launch, {}, &variant};
  const auto add = [&](std::size_t word) { precedent.words.emplace_back(word, words[word]); };
  // These are all that facts are drawn from.
  for (const WordLayout::Array& array : layout_.arrays()) {
    for (std::size_t part = 0; part <= array.rank * (array.strided ? 2 : 1); ++part) add(array.word + part);
  }
  for (std::uint64_t rest = layout_.integers() & ~layout_.shapes(); rest != 0; rest &= rest - 1)
    add(std::countr_zero(rest));
  // Premises may be about any word.
  for (const Formula& formula : variant.image->tailoring.formulas) {
    if (formula.kind == Formula::Kind::Word) add(formula.left);
  }
  const std::lock_guard lock(table_);
  precedents_.add(std::move(precedent));
  ++precedent_count_;
}

const Variant& Variants::make(const Launch& launch, std::span<const std::uint64_t> words) {
  if (outline_->specialize) {
    const std::lock_guard compiling(compiling_);
    const Facts given = layout_.facts_of(launch, words, outline_->written);
    // Each round uses up one of the variants that may be made.
    while (true) {
      const Variant* const best = best_for(given, launch, words);
      if (best != nullptr && !deserves_better(*best, given, launch, words)) return *best;
      if (!make_first(given, launch, words)) break;
    }
  }
  const Variant& any = general();
  return outline_->specialize ? *best_for(layout_.facts_of(launch, words, outline_->written), launch, words) : any;
}

bool Variants::make_first(Facts facts, const Launch& launch, std::span<const std::uint64_t> words) {
  facts.grid.reset();
  if (policy() == VariantPolicy::General) return false;
  if (tailored_variants_ < kMostTailoredVariants && is_large(launch, words)) {
    Sample sample = sample_of(launch, words);
    // Small launches have variants of their own, and say nothing of large ones.
    const unsigned overlap = facts.flags & (Facts::kDisjoint | Facts::kSameOrDisjoint);
    for (const Variant& earlier : variants_) {
      if (earlier.facts.sample) facts.meet(earlier.facts);
    }
    facts.flags |= overlap;
    if (tailored_variants_++ > 0) sample.kind = Sample::Kind::Wary;
    facts.sample = std::make_shared<Sample>(std::move(sample));
  } else if (first_variants_ < kMostFirstVariants) {
    ++first_variants_;
    for (const Variant& earlier : variants_) {
      if (!is_general(earlier)) facts.meet(earlier.facts);
    }
  } else {
    return false;
  }
  if (loaded_general() != nullptr) {
    offer(facts);
  } else if (!load(facts).fits(launch, words)) {
    first_variants_ = kMostFirstVariants;  // It takes too many registers.
    tailored_variants_ = kMostTailoredVariants;
  }
  return true;
}

void Variants::count_toward_hot(const Facts& facts, const Launch& launch, std::span<const std::uint64_t> words) {
  const std::lock_guard lock(table_);
  const auto changed_since = [&](const Facts& earlier) {
    std::uint64_t changed = 0;
    for (std::size_t word = 0; word < earlier.values.size(); ++word)
      changed |= earlier.values[word] != words[word] ? word_bit(word) : 0;
    return changed;
  };
  const auto streak = std::ranges::find_if(streaks_, [&](const Streak& each) {
    return each.facts.block == facts.block && each.facts.grid == facts.grid &&
           (changed_since(each.facts) & layout_.shapes()) == 0;
  });
  if (streak == streaks_.end()) {
    // The oldest makes way, and leaves its storage.
    if (streaks_.size() < kStreaks) {
      streaks_.emplace_back();
    } else {
      std::ranges::rotate(streaks_, streaks_.begin() + 1);
    }
    Streak& fresh = streaks_.back();
    fresh.facts = facts;
    fresh.facts.fixed = layout_.integers();
    fresh.facts.values.assign(words.begin(), words.begin() + std::bit_width(layout_.integers()));
    fresh.launches = 1;
    return;
  }
  // An integer that has differed from a hot variant's is one that changes, though perhaps only now and then.
  for (const Variant& earlier : variants_) {
    const std::uint64_t changed = changed_since(earlier.facts);
    if ((changed & layout_.shapes()) == 0) streak->facts.fixed &= ~changed;
  }
  streak->facts.fixed &= ~changed_since(streak->facts);
  streak->facts.meet(facts);
  if (++streak->launches < kLaunchesUntilHot << hot_variants_ || hot_variants_ == kMostHotVariants) return;
  ++hot_variants_;
  streak->launches = INT64_MIN;  // Its launches go on while it is compiled, and count no further.
  Facts hot = streak->facts;
  if (is_large(launch, words)) hot.sample = std::make_shared<Sample>(sample_of(launch, words));
  offer_in_background(hot);
}

void Variants::end_streak(const Facts& hot) {
  std::erase_if(streaks_, [&](const Streak& each) {
    return each.launches < 0 && each.facts.grid == hot.grid && each.facts.block == hot.block &&
           each.facts.values == hot.values;
  });
}

std::vector<Facts> Variants::settle() {
  await_background(this);
  device_.retry_loads();
  std::vector<Facts> all;
  for (const Variant& variant : variants_) all.push_back(variant.facts);
  return all;
}

}  // namespace kukri::rt
