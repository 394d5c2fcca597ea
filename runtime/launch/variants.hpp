// The variants of one specialization, and the choice among them for each launch.
//
// A first launch compiles a variant for its own facts. A launch that breaks them compiles one for what the two have
// in common, and after a few of those the general variant serves. A launch that keeps coming back with the same
// shapes is compiled again in the background, with those as constants. For a large launch, either is also tailored.
#pragma once

#include <atomic>

#include "runtime/launch/variant.hpp"
#include "runtime/support/fork.hpp"
#include "runtime/support/growing_list.hpp"

namespace kukri::rt {

/// Safe to use from many threads. A variant stays loaded as long as this does, since a CUDA graph may hold it.
class Variants {
 public:
  /// Without KernelImage::specialize, the image is the one variant.
  Variants(std::span<const Type> signature, std::shared_ptr<const KernelImage> outline, Device& device);
  ~Variants();
  Variants(const Variants&) = delete;
  Variants& operator=(const Variants&) = delete;

  const Variant& general();
  /// The best variant that exists for this launch, or null. It never compiles.
  const Variant* find(const Launch& launch, std::span<const std::uint64_t> words);
  /// The hot variant that has run just this launch before, floats aside, or null. It is quicker than find().
  const Variant* recall(const Launch& launch, std::span<const std::uint64_t> words) const;
  /// Call once a variant has passed the checks of a launch.
  void remember(const Variant& variant, const Launch& launch, std::span<const std::uint64_t> words);
  /// Compiles one, for a launch that find() has none for.
  const Variant& make(const Launch& launch, std::span<const std::uint64_t> words);
  void launch(const Variant& variant, const Launch& launch, std::span<std::uint64_t> words);
  /// What was done to the code that the latest launch ran. Empty before the first.
  std::string explain() const;
  /// Call before launching a kernel that may wait for later launches. It gives every kernel on the device its general
  /// variant, so that none of those launches has to load code.
  static void prepare_all(const Device& device);
  /// Waits for background compilation, and gives the facts of every variant, oldest first.
  std::vector<Facts> settle();

 private:
  /// Launches that share their facts and shapes. `fixed` has the integers that have not changed among them.
  struct Streak {
    Facts facts;
    std::int64_t launches = 0;
  };

  struct Precedent {
    Launch launch;
    std::vector<std::pair<std::size_t, std::uint64_t>> words;  ///< The place and value of each address and integer.
    const Variant* variant;
  };

  const Variant* best_for(const Facts& facts, const Launch& launch, std::span<const std::uint64_t> words) const;
  const Variant* loaded_general() const;
  Sample sample_of(const Launch& launch, std::span<const std::uint64_t> words) const;
  bool is_large(const Launch& launch, std::span<const std::uint64_t> words) const;
  /// Whether a launch should have a variant made for it, although `best` could run it.
  bool deserves_better(const Variant& best, const Facts& facts, const Launch& launch,
                       std::span<const std::uint64_t> words) const;
  /// Returns false if no more variants of the kind that the launch needs may be made.
  bool make_first(Facts facts, const Launch& launch, std::span<const std::uint64_t> words);
  std::shared_ptr<Contest> contest_for(const Facts& facts, const KernelImage& image);
  void offer_rival(Contest& contest, const Facts& facts);
  const Variant& load(const Facts& facts);
  const Variant& load(const Facts& facts, std::shared_ptr<const KernelImage> image);
  /// For a variant that launches can do without. It may come later, or never.
  void offer(const Facts& facts);
  void offer_in_background(const Facts& facts);
  /// Needs the table's lock.
  void end_streak(const Facts& hot);
  void count_toward_hot(const Facts& facts, const Launch& launch, std::span<const std::uint64_t> words);

  WordLayout layout_;
  std::shared_ptr<const KernelImage> outline_;
  Device& device_;
  RegroupPolicy regrouping_;
  LongMutex compiling_;  // Held while a launch waits for a variant.
  ShortMutex table_;     // For adding a variant, and for the streaks.
  GrowingList<Variant> variants_;
  GrowingList<Precedent> precedents_;
  std::vector<Streak> streaks_;
  std::atomic<int> first_variants_ = 0, tailored_variants_ = 0, hot_variants_ = 0, precedent_count_ = 0;
  std::atomic<int> offers_ = 0;  // Those whose load is put off. It is below 0 for a moment if one is not.
  std::atomic<bool> has_offered_ = false;
  std::atomic<const Variant*> latest_ = nullptr;
};

}  // namespace kukri::rt
