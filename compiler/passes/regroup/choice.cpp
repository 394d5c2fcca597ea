// Lists plans, and keeps those that the cost model favours.
#include <bit>
#include <numeric>
#include <random>

#include "compiler/passes/regroup/prospect.hpp"

namespace kukri::passes::regroup {
namespace {

using Mode = rt::RegroupPolicy::Mode;
using Prospects = std::span<const std::unique_ptr<Prospect>>;

constexpr std::size_t kMostCandidates = 4;
/// A plan that is estimated to take this many times as long as the best is not worth compiling.
constexpr double kHopeless = 1.5;
/// The user's own launch is kept unless a plan promises to take less than this share of its time.
constexpr double kWorthwhile = 0.93;
/// A launch's own cost hides any gain below about this, and events cannot time it.
constexpr double kFewestCycles = 6000;
constexpr std::int64_t kShortAxis = 24;

int power_up_to(std::int64_t limit) {
  return static_cast<int>(std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(limit, 1))));
}

/// The axes, from those along which accesses move least.
std::vector<std::size_t> by_closeness(const Prospect& prospect) {
  std::vector<std::size_t> axes(prospect.space.axes.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, {}, [&](std::size_t axis) {
    double distance = 0;
    for (const Stream& stream : prospect.traffic.streams)
      distance += static_cast<double>(std::bit_width(static_cast<std::uint64_t>(stream.strides[axis])));
    return std::pair(distance, axis);
  });
  return axes;
}

Plan as_launched(const Prospect& prospect) {
  Plan plan{.is_as_launched = true};
  const rt::Extents block = rt::extents_of(prospect.space.premises.sample().launch.block);
  for (int axis = 0; axis < 3; ++axis) {
    for (const auto& [threads, factor] : prospect.space.origins[axis].thread) {
      plan.order.push_back(threads);
      plan.shares[threads].threads = static_cast<int>(block[axis]);
    }
  }
  for (const std::size_t axis : by_closeness(prospect)) {
    if (std::ranges::count(plan.order, axis) == 0) plan.order.push_back(axis);
  }
  plan.cycles = estimate_cycles(prospect, plan);
  return plan;
}

class Lister {
 public:
  Lister(const Prospect& prospect, std::size_t number, std::vector<Plan>& plans)
      : prospect_(prospect), space_(prospect.space), number_(number), plans_(plans) {
    for (const Stream& stream : prospect.traffic.streams) {
      if (stream.kind != Stream::Kind::Atomic) runs_.insert(std::clamp(16 / stream.bytes, 1, 16));
    }
  }

  void run() {
    const std::vector<std::size_t> axes = by_closeness(prospect_);
    const std::size_t leading = std::min<std::size_t>(axes.size(), 3);
    if (axes.size() == 1) list_patches(axes);
    for (std::size_t first = 0; first < leading; ++first) {
      for (std::size_t second = 0; second < leading; ++second) {
        if (first == second) continue;
        std::vector<std::size_t> order = {axes[first], axes[second]};
        std::ranges::copy_if(axes, std::back_inserter(order),
                             [&](std::size_t axis) { return axis != order[0] && axis != order[1]; });
        list_patches(order);
      }
    }
  }

 private:
  void list_patches(const std::vector<std::size_t>& order) {
    const bool has_loops = !prospect_.survey.counted_loops.empty();
    std::set<Share> along = {{1, 1, 1}, {1, 1, 2}, {1, 1, 4}};
    std::set<Share> across = {{1, 1, 1}, {1, 2, 1}, {1, 4, 1}, {1, 8, 1}};
    for (const int run : runs_) {
      along.insert({{1, run, 1}, {1, run, 2}});
      if (has_loops && run <= 4) across.insert({1, run, 2});
    }
    for (const Share& first : along) {
      for (const Share& second : order.size() > 1 ? across : std::set{Share()}) {
        Plan plan{.space = number_, .order = order};
        plan.shares[order[0]] = first;
        if (order.size() > 1) plan.shares[order[1]] = second;
        const auto fits = [&](std::size_t axis) {
          return plan.shares[axis].patch() * 4 <= std::max<std::int64_t>(space_.extent(axis), 4);
        };
        if (std::ranges::all_of(order, fits) && prospect_.allows(plan) && !prospect_.branches(plan).has_loop_in_turn)
          list_blocks(plan);
      }
    }
  }

  void list_blocks(Plan plan) {
    std::set<std::array<Share, kMostAxes>> seen;
    for (const auto& [threads, in_row] : {std::pair(256, 256),
                                          {256, 128},
                                          {256, 64},
                                          {256, 32},
                                          {256, 16},
                                          {256, 8},
                                          {128, 128},
                                          {128, 16},
                                          {64, 64}}) {
      // Small blocks are for the rows that would not fit shared memory otherwise.
      if (threads == 64 && (plan.order.size() > 1 || plan.patch() > 1 || prospect_.survey.counted_loops.empty()))
        continue;
      int left = threads;
      for (const std::size_t axis : plan.order) {
        Share& share = plan.shares[axis];
        const std::int64_t patches = (space_.extent(axis) + share.patch() - 1) / share.patch();
        const int most = axis == plan.order.front() && plan.order.size() > 1 ? in_row : left;
        const bool takes_all =
            patches <= std::min<std::int64_t>(most, kShortAxis) && space_.premises.known(space_.axes[axis].high);
        share.threads =
            takes_all ? static_cast<int>(patches) : power_up_to(std::min<std::int64_t>(most, 2 * patches - 1));
        left = power_up_to(left / share.threads);
      }
      if (seen.insert(plan.shares).second) list_extras(plan);
    }
  }

  void list_extras(Plan plan) {
    add(plan);
    for (const int chunk : {8, 16, 32}) {
      plan.chunk = chunk;
      if (!prospect_.survey.counted_loops.empty() && prospect_.allows(plan)) add(plan);
    }
    plan.chunk = 0;
    for (const Gathering place : {Gathering::Registers, Gathering::SharedMemory}) {
      plan.gathering = place;
      if (std::ranges::any_of(prospect_.tallies, [&](const Tally& each) { return each.place_under(plan) == place; }))
        add(plan);
    }
  }

  void add(const Plan& plan) { plans_.emplace_back(plan).cycles = estimate_cycles(prospect_, plan); }

  const Prospect& prospect_;
  const Space& space_;
  std::size_t number_;
  std::vector<Plan>& plans_;
  std::set<int> runs_ = {4};
};

/// For the fuzzer: any plan that is right, however slow. Its tiles are small, so that small launches have several.
Plan random_plan(Prospects prospects, unsigned seed) {
  std::mt19937 random(seed);
  const auto one_of = [&](std::initializer_list<int> all) { return all.begin()[random() % all.size()]; };
  // Each wish is dropped after some tries, until the plan is one that any space allows.
  const int wish = one_of({0, 1, 2, 2, 2});
  for (int tries = 0;; ++tries) {
    const std::size_t any = random() % prospects.size();
    Plan plan{.space = wish == 2 && tries < 40 ? any : std::max(any, random() % prospects.size())};
    const Prospect& prospect = *prospects[plan.space];
    for (std::size_t axis = 0; axis < prospect.space.axes.size(); ++axis) {
      plan.order.insert(plan.order.begin() + static_cast<std::ptrdiff_t>(random() % (axis + 1)), axis);
      plan.shares[axis].threads = one_of({1, 2, 3, 4, 8, 32, 64});
      if (wish == 0 || tries > 60) continue;
      plan.shares[axis].run = one_of({1, 1, 2, 3, 4});
      plan.shares[axis].repeats = one_of({1, 1, 2});
    }
    if (wish == 2 && tries < 40 && prospect.tallies.empty()) plan.chunk = one_of({1, 2, 3, 4, 8});
    if (plan.chunk == 0) plan.gathering = static_cast<Gathering>(one_of({0, 1, 1, 2, 2}));
    const auto is_small = [&] {
      double threads = 1, patch = 1;
      for (const Share& share : plan.shares) threads *= share.threads, patch *= share.patch();
      return threads <= 256 && patch <= 12;
    };
    if (is_small() && prospect.allows(plan)) return plan;
  }
}

/// Plans that differ only in their blocks' shapes tend to take the same time.
bool are_alike(const Plan& a, const Plan& b) {
  const auto patches_match = [](const Share& x, const Share& y) { return x.run == y.run && x.repeats == y.repeats; };
  return a.space == b.space && a.order.front() == b.order.front() && (a.chunk > 0) == (b.chunk > 0) &&
         a.gathering == b.gathering && a.is_as_launched == b.is_as_launched &&
         std::ranges::equal(a.shares, b.shares, patches_match);
}

}  // namespace

std::vector<Plan> choose_plans(Prospects prospects, const rt::RegroupPolicy& policy) {
  if (policy.mode == Mode::Random) return {random_plan(prospects, policy.number)};
  std::vector<Plan> all;
  const Prospect& first = *prospects.front();
  const bool knows_launch =
      first.space.spread.empty() && !first.space.is_split && !first.space.premises.sample().is_made_up();
  const std::optional<Plan> own = knows_launch ? std::optional(as_launched(first)) : std::nullopt;
  if (own && own->cycles < kFewestCycles && !policy.is_forced()) return {*own};
  for (std::size_t i = 0; i < prospects.size(); ++i) Lister(*prospects[i], i, all).run();
  if (own && !policy.is_forced()) all.emplace_back(*own).cycles *= kWorthwhile;
  std::ranges::sort(all, {}, &Plan::cycles);

  const std::size_t wanted = policy.mode == Mode::Candidate ? policy.number + 1 : kMostCandidates;
  std::vector<Plan> chosen;
  for (const Plan& plan : all) {
    const bool is_hopeless =
        plan.cycles > all.front().cycles * kHopeless || (!chosen.empty() && plan.cycles < kFewestCycles);
    if (is_hopeless && !policy.is_forced()) break;
    const bool is_new = std::ranges::none_of(chosen, [&](const Plan& other) { return are_alike(plan, other); });
    // The user's own launch always gets its chance.
    if (is_new && (chosen.size() < wanted || plan.is_as_launched)) chosen.push_back(plan);
  }
  if (policy.mode == Mode::Candidate && !chosen.empty()) return {chosen[policy.number % chosen.size()]};
  return chosen;
}

}  // namespace kukri::passes::regroup
