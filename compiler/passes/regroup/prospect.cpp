#include "compiler/passes/regroup/prospect.hpp"

#include <cmath>

namespace kukri::passes::regroup {
namespace {

constexpr double kMostRegisters = 168;
constexpr double kLongestCode = 3000;
constexpr std::int64_t kMostStagedBytes = 40 << 10;

double sum_over_patch(const std::map<unsigned, double>& counts, const Plan& plan) {
  double total = 0;
  for (const auto& [axes, count] : counts) total += count * copies_in_patch(plan, axes);
  return total;
}

}  // namespace

int copies_in_patch(const Plan& plan, unsigned axes) {
  int copies = 1;
  for (const std::size_t axis : plan.order) copies *= has_axis(axes, axis) ? plan.shares[axis].patch() : 1;
  return copies;
}

Prospect::Prospect(const ir::Program& program, Space independent, bool gathers_anyway)
    : space(std::move(independent)),
      survey(program, space),
      traffic(survey),
      tallies(find_tallies(survey, [&](ir::ValueId update) {
        return gathers_anyway ? HUGE_VAL : points() * traffic.weight_of(survey.home_of(update));
      })) {}

double Prospect::points() const {
  double all = 1;
  for (std::size_t axis = 0; axis < space.axes.size(); ++axis) all *= static_cast<double>(space.extent(axis));
  return all;
}

const Branches& Prospect::branches(const Plan& plan) const {
  const std::pair key(plan.patched_axes(), plan.chunk == 0);
  return branches_.try_emplace(key, survey, key.first, key.second).first->second;
}

std::vector<StagedLoop> Prospect::staged_loops(const Plan& plan) const {
  if (plan.chunk == 0) return {};
  const auto [found, is_new] = staged_.try_emplace(plan.tiled_axes());
  if (is_new) found->second = find_staged_loops(survey, traffic, plan.tiled_axes());
  std::vector<StagedLoop> loops = found->second;
  std::erase_if(loops, [&](const StagedLoop& each) { return space.premises.sampled(each.passes) < plan.chunk; });
  return loops;
}

double Prospect::registers_for(const Plan& plan) const {
  constexpr double kForIndices = 18;
  const std::vector<StagedLoop> staged = staged_loops(plan);
  double loaded = 0;
  for (const Stream& stream : traffic.streams) {
    if (stream.kind != Stream::Kind::Load) continue;
    const unsigned axes = survey.axes_of(survey.body[stream.instruction].operands.front());
    // ptxas keeps some loads in flight, but not all.
    loaded += copies_in_patch(plan, axes) * std::max(stream.bytes / 4, 1) * (stream.is_neighbour ? 0.4 : 1);
  }
  double fetched = 0;
  for (const StagedLoop& loop : staged) {
    double words = 0;
    for (const StagedArray& array : loop.arrays)
      words += array.is_read ? plan.shares[array.axis].tile() * std::max(array.stream->bytes / 4, 1) : 0;
    fetched = std::max(fetched, words * plan.chunk / plan.threads());
  }
  return kForIndices + sum_over_patch(traffic.carried, plan) + loaded + fetched;
}

double Prospect::length_for(const Plan& plan) const { return sum_over_patch(traffic.length, plan); }

bool Prospect::allows(const Plan& plan) const {
  if (plan.patch() > 1 && (branches(plan).obstacle || length_for(plan) > kLongestCode)) return false;
  if (plan.chunk > 0) {
    std::int64_t bytes = 0;
    for (const StagedLoop& loop : staged_loops(plan)) {
      for (const StagedArray& array : loop.arrays)
        bytes += std::int64_t{plan.chunk} * array.pitch(plan) * array.stream->bytes + 16;
    }
    const auto has_room = [&](std::size_t axis) { return space.extent(axis) >= plan.shares[axis].tile(); };
    if (bytes == 0 || bytes > kMostStagedBytes || plan.gathering != Gathering::Nowhere ||
        !std::ranges::all_of(plan.order, has_room))
      return false;
  }
  return (plan.patch() == 1 && plan.chunk == 0) || registers_for(plan) <= kMostRegisters;
}

}  // namespace kukri::passes::regroup
