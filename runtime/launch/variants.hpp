// The variants of one specialization, and the choice among them for each launch.
//
// On a GPU the first launch brings the general variant, and a tailored one beside it if the launch is large. From then
// on no launch waits: better variants are compiled in the background, for what the launches have in common, and for a
// launch that keeps coming back with the same shapes. A CPU's general variant is slow, so there a launch that no other
// can run waits for one.
#pragma once

#include <atomic>

#include "runtime/launch/streaks.hpp"
#include "runtime/support/background.hpp"
#include "runtime/support/fork.hpp"

namespace kukri::rt {

/// A launch with its arguments.
struct Call {
  const Launch& launch;
  std::span<const std::uint64_t> words;
  bool copies_arrays = false;
};

/// Safe to use from many threads. A variant stays loaded as long as this does, since a CUDA graph may hold it.
class Variants {
 public:
  /// Without KernelImage::specialize, the image is the one variant.
  Variants(const WordLayout& layout, std::shared_ptr<const KernelImage> outline, Device& device);
  ~Variants();
  Variants(const Variants&) = delete;
  Variants& operator=(const Variants&) = delete;

  /// For a background thread, ahead of any launch. It compiles what earlier runs have used, or else what a library
  /// holds.
  void prepare();
  /// Call before launching a kernel that may wait for later launches. It gives every kernel on the device its general
  /// variant, so that none of those launches has to load code.
  static void prepare_all(Device& device);

  /// It may wait for a compilation and for the device.
  const Variant& general();
  /// Null if it is not loaded.
  const Variant* loaded_general() const { return general_; }
  struct Choice {
    const Variant& variant;
    bool is_final;  ///< No better one will ever be made for such a launch.
  };
  /// The best for this launch. It waits only if there is none.
  Choice choose(const Call& call);
  void launch(const Variant& variant, const Launch& launch, std::span<std::uint64_t> words);
  /// What was done to the code that the latest launch ran. Empty before the first.
  std::string explain() const;
  /// Waits for background compilation, and gives the facts of every variant, oldest first.
  std::vector<Facts> settle();

 private:
  const Variant* best_for(const Facts& facts, const Call& call) const;
  bool is_large(const Call& call) const;
  std::shared_ptr<Sample> sample_of(const Call& call) const;
  bool deserves_better(const Variant& best, const Facts& facts, const Call& call) const;
  bool waits_for_better(const Variant& best, const Facts& facts, const Call& call) const;
  /// Counts a launch that `best` will run, and has what it deserves compiled in the background.
  void observe(const Variant& best, const Facts& facts, const Call& call);
  const Variant& make(const Facts& facts, const Call& call);

  // These need the table's lock.
  void note(const Facts& facts, bool is_large);
  /// For the launches that have been noted. Empty if no more variants may be made for this one.
  std::optional<Facts> next_facts(const Call& call);

  // These need `compiling_`.
  /// Offers the variants that earlier runs have used, once. With a launch, only those for it are waited for.
  void recall(const Facts* facts = nullptr, std::span<const std::uint64_t> words = {});
  void load_first_variants(const Facts& facts, const Call& call);
  const Variant& load_general();

  /// Compiles a variant, which may then come later, or never.
  void offer(const Facts& facts);
  void offer_general();
  void offer_in_background(const Facts& facts, Urgency urgency = Urgency::Usual);
  /// As Device::offer(), but `receive` is not called once this has been destroyed.
  void offer_image(const Facts& facts, const std::shared_ptr<const KernelImage>& image,
                   const std::function<void(Variant)>& receive);
  /// One that could not be made has no kernel.
  void receive(Variant variant);
  std::shared_ptr<Contest> contest_for(const Variant& holder);
  void offer_rival(Contest& contest, const Facts& facts);

  struct Life {
    ShortMutex mutex;
    bool is_over = false;
  };

  std::shared_ptr<Life> life_ = std::make_shared<Life>();
  const WordLayout& layout_;
  std::shared_ptr<const KernelImage> outline_;
  Device& device_;
  RegroupPolicy regrouping_;
  bool always_waits_;  // The settings ask for particular variants.
  bool is_general_first_;

  LongMutex compiling_;  // Held while a launch waits for a variant.
  std::optional<std::vector<Facts>> recalled_;
  LongMutex generalizing_;
  std::atomic<bool> has_general_code_ = false;

  ShortMutex table_;  // For adding a variant, and for what is known of the launches.
  GrowingList<Variant> variants_;
  Streaks streaks_{layout_};
  std::optional<Facts> small_launches_, large_launches_;  // What those that deserved better have in common.
  int launches_on_general_ = 0;
  std::optional<Facts> coming_;  // The latest variant for those, while it is on its way.
  std::atomic<int> plain_variants_ = 0, tailored_variants_ = 0;
  std::atomic<const Variant*> general_ = nullptr, latest_ = nullptr;
};

}  // namespace kukri::rt
