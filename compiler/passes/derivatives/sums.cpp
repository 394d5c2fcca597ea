#include "compiler/passes/derivatives/sums.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

namespace {

/// All in the loop that the parameter's change reaches within one pass.
std::set<ValueId> reached_from(const Primal& primal, const Activity& activity, const Loop& loop, ValueId parameter) {
  std::set<ValueId> reached = {parameter};
  for (ValueIds pending = {parameter}; !pending.empty();) {
    const ValueId id = pending.back();
    pending.pop_back();
    for (const ValueId user : primal.users(id)) {
      const bool is_next_pass = primal[user].op == Op::Parameter && primal.home(user) == loop.header;
      if (activity.is_active(user) && loop.holds(primal.home(user)) && !is_next_pass && reached.insert(user).second)
        pending.push_back(user);
    }
  }
  return reached;
}

bool continues(const Primal& primal, const std::set<ValueId>& sum, ValueId id) {
  const ValueIds& sources = primal.sources(id);
  const auto count = std::ranges::count_if(sources, [&](ValueId each) { return sum.contains(each); });
  switch (primal[id].op) {
    case Op::FAdd: return count == 1;
    case Op::FSub: return count == 1 && sum.contains(sources[0]);
    case Op::Fma: return count == 1 && sum.contains(sources[2]);
    case Op::Select: return count == 2;
    case Op::Parameter: return count == std::ssize(sources);
    default: return false;
  }
}

}  // namespace

std::optional<Sums> find_sums(const Primal& primal, const Activity& activity, const Loop& loop) {
  Sums sums;
  std::set<ValueId> taken;
  const ValueIds& parameters = primal.function[loop.header].parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (!activity.is_active(parameters[i])) continue;
    const std::set<ValueId>& sum = sums[parameters[i]] = reached_from(primal, activity, loop, parameters[i]);
    const auto belongs = [&](ValueId id) {
      return taken.insert(id).second && (id == parameters[i] || continues(primal, sum, id));
    };
    if (!std::ranges::all_of(sum, belongs) || !sum.contains(primal.end_of(Primal::latch_of(loop)).operands[i]))
      return std::nullopt;
  }
  return sums;
}

}  // namespace kukri::passes::derivatives
