#include "compiler/passes/derivatives/together.hpp"

#include "compiler/analysis/dependence.hpp"
#include "compiler/passes/tiles/variation.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

void require_together(const Primal& primal, const std::set<ValueId>& meetings) {
  if (meetings.empty()) return;
  const tiles::Source source(primal.function);
  const tiles::Variation variation(primal.program, source);
  const std::vector<std::optional<BlockId>> joins = analysis::find_joins(primal.function, primal.graph);
  const auto leads_to = [&](BlockId from, BlockId to) {
    std::optional<BlockId> at = from;
    while (at && at != to) at = joins[index_of(*at)];
    return at && primal.graph.dominates(from, to);
  };
  for (const ValueId id : meetings) {
    const BlockId home = primal.home(id);
    const std::optional<Span>& parting = variation.parting(home);
    const auto has_same_threads = [&](ValueId other) {
      return leads_to(home, primal.home(other)) || leads_to(primal.home(other), home);
    };
    if (!parting || (primal.loops.innermost(home) == nullptr && std::ranges::all_of(meetings, has_same_threads)))
      continue;
    refusal(primal[id].span, "threads meet here that may have gone different ways, so it cannot be run backwards")
        .note(*parting, "threads can go different ways here")
        .help("let every thread come, with a neutral value such as 0 if it has none")
        .raise();
  }
}

}  // namespace kukri::passes::derivatives
