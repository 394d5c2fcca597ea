#include "runtime/launch/variants.hpp"

#include <algorithm>
#include <set>

#include "runtime/launch/contest.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::rt {
namespace {

constexpr int kMostPlainVariants = 3;
constexpr int kMostTailoredVariants = 3;
/// Small launches that keep changing their shapes get a variant after this many.
constexpr int kLaunchesOnGeneral = 24;
/// Other ways to regroup a hot kernel are compiled once it has run for this long.
constexpr double kWorthContestMs = 20;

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

bool is_general(const Facts& facts) {
  return facts.flags == 0 && facts.modest == 0 && !facts.block && !facts.grid && !facts.sample;
}

bool is_stock(const Facts& facts) { return facts.sample && facts.sample->is_made_up(); }

/// Whether a variant was made with no knowledge of launches like this one, and so serves only until one is.
bool stands_in(const Facts& variant, const Facts& launch) {
  return is_stock(variant) || (variant.is_recalled && (!variant.grid || variant.flags != launch.flags));
}

bool is_final(const Facts& variant, const Facts& launch) { return variant.grid && !stands_in(variant, launch); }

int merit_of(const Facts& variant, const Facts& launch) {
  if (is_general(variant)) return 0;
  if (!variant.grid && !variant.sample) return variant.is_recalled ? 1 : 2;
  if (is_stock(variant)) return 3;
  if (stands_in(variant, launch)) return variant.grid ? 4 : 5;
  if (variant.grid) return 8;
  return variant.has(Facts::kSameOrDisjoint) ? 7 : 6;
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

Variants::Variants(const WordLayout& layout, std::shared_ptr<const KernelImage> outline, Device& device)
    : layout_(layout),
      outline_(std::move(outline)),
      device_(device),
      regrouping_(RegroupPolicy::read()),
      always_waits_(policy() != VariantPolicy::Hot || regrouping_.is_forced()),
      is_general_first_(!always_waits_ && device.info().target == Target::Cuda) {
  if (device.info().target != Target::Cuda) return;
  const std::lock_guard lock(unprepared().mutex);
  unprepared().all.insert(this);
}

Variants::~Variants() {
  {
    const std::lock_guard lock(unprepared().mutex);
    unprepared().all.erase(this);
  }
  cancel_background(this);
  const std::lock_guard lock(life_->mutex);
  life_->is_over = true;
}

void Variants::prepare() {
  std::unique_lock compiling(compiling_);
  if (recalled_) return;
  recall();
  const bool has_past = recalled_ && !recalled_->empty();
  compiling.unlock();
  if (!is_general_first_) return;
  if (outline_->specialize && !has_past) {
    for (const Facts& facts : layout_.stock_facts()) offer_in_background(facts, Urgency::Low);
  }
  offer_general();
}

void Variants::prepare_all(Device& device) {
  if (device.has_waiting_launch()) return;  // It is too late.
  const std::lock_guard preparing(unprepared().preparing);
  await_urgent_jobs();  // They add the declared signatures.
  bool lacks_code = false;
  {
    const std::lock_guard lock(unprepared().mutex);
    std::erase_if(unprepared().all, [&](Variants* each) {
      if (&each->device_ != &device) return false;
      if (each->general_ != nullptr) return true;
      // The background threads do it because a kernel that is dropped meanwhile waits for them.
      run_in_background(each, [each] { each->offer_general(); }, Urgency::High);
      return lacks_code = true;
    });
  }
  if (!lacks_code) return;
  await_urgent_jobs();
  device.load_offers(true);
}

void Variants::recall(const Facts* facts, std::span<const std::uint64_t> words) {
  if (recalled_) return;
  recalled_ = outline_->recall && policy() == VariantPolicy::Hot ? outline_->recall() : std::vector<Facts>();
  for (const Facts& each : *recalled_) {
    if (facts == nullptr || (each.hold_for(*facts, words) && is_final(each, *facts))) {
      offer(each);
    } else {
      offer_in_background(each);
    }
  }
}

void Variants::offer(const Facts& facts) {
  const std::shared_ptr<const KernelImage> image = outline_->specialize ? outline_->specialize(facts) : outline_;
  if (!image) return;
  // The CPU's plain variants are made by the launch that needs them, so no run gains from knowing them beforehand.
  const bool is_earned = facts.sample ? !is_stock(facts) : facts.grid || (is_general_first_ && !is_general(facts));
  if (outline_->keep && is_earned && !facts.is_recalled && policy() == VariantPolicy::Hot) outline_->keep(facts);
  offer_image(facts, image, [this](Variant variant) { receive(std::move(variant)); });
}

void Variants::offer_image(const Facts& facts, const std::shared_ptr<const KernelImage>& image,
                           const std::function<void(Variant)>& receive) {
  device_.offer(image, [life = life_, facts, image, receive](std::unique_ptr<LoadedKernel> kernel) {
    const std::lock_guard lock(life->mutex);
    if (!life->is_over) receive({facts, image, std::move(kernel)});
  });
}

void Variants::offer_general() {
  const std::lock_guard generalizing(generalizing_);
  if (has_general_code_) return;
  offer({});
  has_general_code_ = true;
}

void Variants::offer_in_background(const Facts& facts, Urgency urgency) {
  const auto job = [this, facts] {
    if (is_stock(facts) && tailored_variants_ > 0) return;
    try {
      offer(facts);
    } catch (const std::exception&) {  // The variant that is running will do.
      receive({facts});
    }
  };
  run_in_background(this, job, urgency);
}

void Variants::receive(Variant variant) {
  const std::lock_guard lock(table_);
  const Facts& facts = variant.facts;
  if (facts.grid) streaks_.end(facts);
  if (coming_ == facts) coming_.reset();
  if (!variant.kernel) return;
  variant.contest = contest_for(variant);
  const Variant& added = variants_.add(std::move(variant));
  if (is_general(added.facts)) general_ = &added;
}

std::shared_ptr<Contest> Variants::contest_for(const Variant& holder) {
  const Facts& facts = holder.facts;
  const int candidates = holder.image->candidates;
  if (!facts.grid || !facts.sample || facts.has_won || candidates <= 1) return nullptr;
  const auto summon = [this, facts, candidates](Contest& contest) {
    for (Facts rival = facts; ++rival.candidate < candidates;)
      run_in_background(this, [this, &contest, rival] { offer_rival(contest, rival); });
  };
  const auto announce = [this](const Variant& winner) {
    Facts won = winner.facts;
    won.has_won = true;
    if (outline_->keep) run_in_background(this, [this, won] { outline_->keep(won); });
  };
  const Variant* incumbent = best_for(facts, {facts.sample->launch, facts.sample->words});
  if (incumbent != nullptr && (incumbent->facts.grid || !incumbent->facts.sample)) incumbent = nullptr;
  const double worth_ms = regrouping_.is_forced() ? 0 : kWorthContestMs;
  return std::make_shared<Contest>(device_, Contest::Terms{candidates - 1, incumbent, worth_ms, summon, announce});
}

void Variants::offer_rival(Contest& contest, const Facts& facts) {
  try {
    offer_image(facts, outline_->specialize(facts), [&contest](Variant rival) { contest.enter(std::move(rival)); });
  } catch (const std::exception&) {  // The others will do.
    contest.enter({});
  }
}

const Variant& Variants::general() {
  if (const Variant* const loaded = general_) return *loaded;
  const std::lock_guard compiling(compiling_);
  const Variant& loaded = load_general();
  if (!recalled_) run_in_background(this, [this] { prepare(); });
  return loaded;
}

const Variant& Variants::load_general() {
  // As a library does, all at once, so that no later launch loads code. It has none of them for the CPU.
  if (!has_general_code_ && outline_->specialize && policy() == VariantPolicy::General &&
      (device_.info().target == Target::Cuda || regrouping_.is_forced())) {
    for (const Facts& facts : layout_.stock_facts()) offer(facts);
  }
  offer_general();
  if (general_ == nullptr) device_.load_offers(true);
  if (general_ == nullptr) {
    // This time the device says why it refuses.
    const std::shared_ptr<const KernelImage> image = outline_->specialize ? outline_->specialize({}) : outline_;
    receive({{}, image, device_.load(image)});
  }
  return *general_;
}

const Variant* Variants::best_for(const Facts& facts, const Call& call) const {
  const Variant* best = nullptr;
  for (const Variant& variant : variants_) {
    if (best != nullptr && merit_of(variant.facts, facts) <= merit_of(best->facts, facts)) continue;
    if (!variant.facts.hold_for(facts, call.words) || (is_stock(variant.facts) && !is_large(call))) continue;
    if (variant.fits(call.launch, call.words)) best = &variant;
  }
  return best;
}

bool Variants::is_large(const Call& call) const {
  return regrouping_.is_forced() || layout_.is_large(call.launch, call.words);
}

std::shared_ptr<Sample> Variants::sample_of(const Call& call) const {
  return std::make_shared<Sample>(Sample{.launch = call.launch,
                                         .words = layout_.outline_of(call.words),
                                         .processors = device_.info().processors,
                                         .copies_arrays = call.copies_arrays});
}

bool Variants::deserves_better(const Variant& best, const Facts& facts, const Call& call) const {
  if (is_final(best.facts, facts) || policy() == VariantPolicy::General) return false;
  // One launch with overlapping arrays must not keep the others from being regrouped.
  if (best.facts.sample && !stands_in(best.facts, facts) &&
      (best.facts.has(Facts::kSameOrDisjoint) || !facts.has(Facts::kSameOrDisjoint)))
    return false;
  if (tailored_variants_ < kMostTailoredVariants && is_large(call)) return true;
  return &best == general_ && plain_variants_ < kMostPlainVariants;
}

bool Variants::waits_for_better(const Variant& best, const Facts& facts, const Call& call) const {
  return !is_general_first_ && (always_waits_ || &best == general_) && deserves_better(best, facts, call);
}

Variants::Choice Variants::choose(const Call& call) {
  if (!outline_->specialize) return {general(), false};
  const Facts facts = layout_.facts_of(call.launch, call.words, outline_->written);
  const Variant* const best = best_for(facts, call);
  if (best == nullptr || waits_for_better(*best, facts, call)) return {make(facts, call), false};
  if (is_final(best->facts, facts)) return {*best, true};
  if (policy() == VariantPolicy::Hot) observe(*best, facts, call);
  return {*best, false};
}

void Variants::observe(const Variant& best, const Facts& facts, const Call& call) {
  const std::lock_guard lock(table_);
  Streaks::Verdict verdict = streaks_.count(facts, call.words, variants_);
  if (verdict.hot) {
    verdict.hot->values = layout_.outline_of(verdict.hot->values);
    if (is_large(call)) verdict.hot->sample = sample_of(call);
    offer_in_background(*verdict.hot);
  }
  if (verdict.is_ripe || !deserves_better(best, facts, call)) return;
  const bool is_tailored = tailored_variants_ < kMostTailoredVariants && is_large(call);
  note(facts, is_tailored);
  const bool is_coming = coming_ && (!is_tailored || (coming_->sample && coming_->hold_for(facts, call.words)));
  if (is_coming || (!is_tailored && ++launches_on_general_ < kLaunchesOnGeneral)) return;
  launches_on_general_ = 0;
  if (const std::optional<Facts> next = next_facts(call)) offer_in_background(*next);
}

void Variants::note(const Facts& facts, bool is_large) {
  std::optional<Facts>& common = is_large ? large_launches_ : small_launches_;
  if (!common) common = facts;
  common->meet(facts);
  common->grid.reset();
}

std::optional<Facts> Variants::next_facts(const Call& call) {
  if (policy() == VariantPolicy::General) return std::nullopt;
  const Facts given = layout_.facts_of(call.launch, call.words, outline_->written);
  std::optional<Facts> facts;
  if (tailored_variants_ < kMostTailoredVariants && is_large(call)) {
    note(given, true);
    facts = large_launches_.value_or(given);
    facts->flags |= given.flags & (Facts::kDisjoint | Facts::kSameOrDisjoint);
    const std::shared_ptr<Sample> sample = sample_of(call);
    if (tailored_variants_++ > 0) sample->kind = Sample::Kind::Wary;
    facts->sample = sample;
  } else if (plain_variants_ < kMostPlainVariants) {
    ++plain_variants_;
    note(given, false);
    facts = small_launches_;
  }
  if (!facts || is_general(*facts)) return std::nullopt;
  return coming_ = facts;
}

void Variants::load_first_variants(const Facts& facts, const Call& call) {
  // The driver compiles one module at a time, and general code for tiles is nearly as fast as any.
  const bool wants_tailored = !has_general_code_ && is_large(call) && !outline_->has_tiles;
  if (wants_tailored) run_in_background(this, [this] { offer_general(); }, Urgency::High);
  recall(&facts, call.words);
  const auto serves = [&](const Facts& each) { return each.hold_for(facts, call.words) && is_final(each, facts); };
  if (wants_tailored && recalled_ && std::ranges::none_of(*recalled_, serves)) {
    std::unique_lock lock(table_);
    const std::optional<Facts> first = next_facts(call);
    lock.unlock();
    if (first) offer(*first);
  }
  offer_general();
  device_.load_offers(true);
  load_general();
}

const Variant& Variants::make(const Facts& facts, const Call& call) {
  const std::lock_guard compiling(compiling_);
  if (is_general_first_ && general_ == nullptr) load_first_variants(facts, call);
  recall(&facts, call.words);
  const Launch& launch = call.launch;
  const bool breaks_bound =
      outline_->max_threads > 0 && launch.block.x * launch.block.y * launch.block.z > outline_->max_threads;
  // On a GPU only a block for which the general variant has too many registers gets further. Each round uses up one of
  // the variants that may be made.
  for (bool has_tried = false; !breaks_bound; has_tried = true) {
    const Variant* const best = best_for(facts, call);
    if (best != nullptr && !waits_for_better(*best, facts, call)) return *best;
    if (best == nullptr && (has_tried || (outline_->cooperative && general_ != nullptr))) break;
    std::unique_lock lock(table_);
    const std::optional<Facts> next = next_facts(call);
    lock.unlock();
    if (!next) break;
    offer(*next);
    device_.load_offers(true);
  }
  const Variant& any = load_general();
  const Variant* const best = best_for(facts, call);
  return best != nullptr ? *best : any;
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

std::vector<Facts> Variants::settle() {
  await_urgent_jobs();
  await_background(this);
  device_.load_offers(false);
  std::vector<Facts> all;
  for (const Variant& variant : variants_) all.push_back(variant.facts);
  return all;
}

}  // namespace kukri::rt
