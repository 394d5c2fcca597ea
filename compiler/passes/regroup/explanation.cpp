// Says what a plan does, in the user's terms.
#include "compiler/passes/regroup/regroup.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"

namespace kukri::passes::regroup {
namespace {

/// Such as "32 along y by 8 along x".
template <class Count>
std::string shape_of(const Space& space, const Plan& plan, Count count) {
  std::vector<std::string> parts;
  for (const std::size_t axis : plan.order) {
    const int along = std::invoke(count, plan.shares[axis]);
    if (along > 1) parts.push_back(fmt::format("{} along {}", along, space.axes[axis].name));
  }
  return join(parts, " by ");
}

}  // namespace

std::string explain(const Obstacle& obstacle) {
  if (obstacle.reason.empty()) return {};
  if (obstacle.span.file == nullptr) return fmt::format("  {}\n", obstacle.reason);
  return fmt::format("  {}:{}: {}\n", obstacle.span.file->path(), obstacle.span.line(), obstacle.reason);
}

std::string explain(const Prospect& prospect, const Plan& plan) {
  const Space& space = prospect.space;
  const auto at = [&](ir::ValueId id, std::string what) {
    return explain(Obstacle{space.body[id].span, std::move(what)});
  };
  std::string text = "The threads are regrouped.\n";
  for (const Span span : space.spread)
    text += explain(Obstacle{span, "the passes of this loop are spread over threads"});
  if (plan.threads() > 1)
    text += fmt::format("  a block has {} threads: {}\n", plan.threads(), shape_of(space, plan, &Share::threads));
  if (plan.is_serial) {
    const auto name_of = [&](std::size_t axis) { return space.axes[axis].name; };
    text +=
        fmt::format("  each core runs loops, from the innermost on: along {}\n", join(plan.order, ", then ", name_of));
  } else if (plan.patch() > 1)
    text += fmt::format("  a thread takes {} points: {}\n", plan.patch(), shape_of(space, plan, &Share::patch));
  for (const std::size_t axis : plan.order) {
    const Share& share = plan.shares[axis];
    if (share.repeats > 1)
      text += fmt::format("  along {} they lie in {} runs, {} apart\n", space.axes[axis].name, share.repeats,
                          share.threads * share.run);
  }
  for (const StagedLoop& loop : prospect.staged_loops(plan)) {
    std::set<std::string> lines;
    for (const StagedArray& array : loop.arrays) {
      const std::string line =
          at(array.stream->instruction, fmt::format("a {} goes through shared memory, {} passes at a time",
                                                    array.is_written ? "write" : "read", plan.chunk));
      if (lines.insert(line).second) text += line;
    }
  }
  const char* const copy = plan.is_serial ? "a private copy" : "shared memory";
  for (const Tally& tally : prospect.tallies) {
    const Gathering place = tally.place_under(plan);
    for (const ir::ValueId update : place != Gathering::Nowhere ? tally.updates : ir::ValueIds())
      text += at(update, fmt::format("these atomic updates are gathered in {}",
                                     place == Gathering::Registers ? "registers" : copy));
  }
  if (plan.patch() == 1 && !plan.is_serial) {
    Plan wider = plan;
    wider.shares[plan.order.front()].run = 2;
    text += explain(prospect.branches(wider).obstacle.value_or(Obstacle()));
  }
  return text;
}

}  // namespace kukri::passes::regroup
