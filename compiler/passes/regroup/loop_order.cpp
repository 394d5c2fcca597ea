// The CPU runs a tile as nested loops. The innermost goes along the axis whose accesses are closest, which suits the
// caches and lets LLVM use vectors.
#include <cmath>
#include <numeric>

#include "compiler/passes/regroup/prospect.hpp"

namespace kukri::passes::regroup {
namespace {

constexpr std::int64_t kLineBytes = 64;
/// In instructions, for each line that an access brings in, and for starting a loop.
constexpr double kCostOfLine = 30, kCostOfLoop = 12;
/// Enough tiles that the cores end together, each large enough that starting it costs nothing.
constexpr double kTilesForEachCore = 64, kLargestTile = 1 << 14;
constexpr int kVector = 16;

double cost_along(const Prospect& prospect, std::size_t axis) {
  double cost = kCostOfLoop / static_cast<double>(prospect.space.extent(axis));
  for (const auto& [axes, count] : prospect.traffic.work) cost += count;
  for (const Stream& stream : prospect.traffic.streams) {
    // A long loop that goes through memory in order cares little where the next point starts.
    const bool has_own_order =
        !stream.loops.empty() && !stream.loops.front().is_unrolled && stream.loops.front().stride != 0;
    const std::int64_t stride = has_own_order ? stream.loops.front().stride : stream.strides[axis];
    const double times = prospect.traffic.weight_of(prospect.survey.home_of(stream.instruction));
    const double lines = times * static_cast<double>(std::min(stride, kLineBytes)) +
                         static_cast<double>(std::min(stream.strides[axis], kLineBytes));
    cost += lines / kLineBytes * kCostOfLine * (stream.kind == Stream::Kind::Load ? 1 : 2);
  }
  return cost * prospect.points();
}

Plan plan_for(const Prospect& prospect) {
  Plan plan{.order = std::vector<std::size_t>(prospect.space.axes.size()), .is_serial = true};
  std::iota(plan.order.begin(), plan.order.end(), 0);
  std::ranges::sort(plan.order, {}, [&](std::size_t axis) { return std::pair(cost_along(prospect, axis), axis); });
  const double cores = prospect.space.premises.sample().processors;
  plan.cycles = cost_along(prospect, plan.order.front()) / std::min(prospect.points(), cores);
  double left = std::clamp(prospect.points() / cores / kTilesForEachCore, 1.0, kLargestTile);
  for (const std::size_t axis : plan.order) {
    const auto extent = static_cast<double>(prospect.space.extent(axis));
    int& run = plan.shares[axis].run;
    run = static_cast<int>(std::max(std::min(left, extent), 1.0));
    if (run > kVector) run = (run + kVector - 1) / kVector * kVector;
    left /= run;
  }
  if (!prospect.tallies.empty()) plan.gathering = Gathering::Registers;
  return plan;
}

}  // namespace

Plan choose_loops(std::span<const std::unique_ptr<Prospect>> prospects) {
  // A loop of the user's own is as good as one of these.
  constexpr double kWorthwhile = 0.9;
  Plan best = plan_for(*prospects.front());
  for (std::size_t i = 1; i < prospects.size(); ++i) {
    Plan plan = plan_for(*prospects[i]);
    plan.space = i;
    if (plan.cycles < best.cycles * kWorthwhile) best = std::move(plan);
  }
  return best;
}

}  // namespace kukri::passes::regroup
