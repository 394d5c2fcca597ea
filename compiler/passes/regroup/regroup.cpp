#include "compiler/passes/regroup/regroup.hpp"

#include "compiler/passes/regroup/independence.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::passes::regroup {
namespace {

/// The analyses compare accesses with each other, and a kernel this long has little to gain.
constexpr std::size_t kLongestKernel = 4000;
/// With the further words, these stay within the 4 KB that any driver takes.
constexpr std::size_t kMostWords = 400;

std::size_t length_of(const ir::Function& function) {
  std::size_t length = 0;
  for (const ir::Block& block : function.blocks) length += block.body.size();
  return length;
}

}  // namespace

std::optional<Obstacle> find_obstacle(const ir::Program& program, const ir::Function& kernel) {
  if (std::optional<Obstacle> obstacle = find_cooperation(program, kernel)) return obstacle;
  if (length_of(kernel) > kLongestKernel)
    return Obstacle{{}, fmt::format("it has more than {} instructions", kLongestKernel)};
  if (kernel.parameters().size() > kMostWords)
    return Obstacle{{}, fmt::format("its arguments take more than {} words", kMostWords)};
  return std::nullopt;
}

bool refine(const ir::Program& program, Space& space, std::optional<Obstacle>& loop) {
  // A step that fails may have changed the space.
  Space next = space;
  loop = spread_loop(program, next);
  if (loop) next = space;
  if (loop && !split_axis(program, next)) return false;
  space = std::move(next);
  return true;
}

Outcome left_alone(const Obstacle& obstacle) {
  return {.explanation = "The threads run as they are launched.\n" + explain(obstacle)};
}

Outcome regroup_threads(ir::Program& program, const analysis::Assumptions& assumptions,
                        const analysis::Premises& premises, const rt::WordLayout& layout, bool is_for_gpu) {
  const rt::Facts& facts = premises.facts();
  const rt::RegroupPolicy policy = rt::RegroupPolicy::read();
  const ir::Function& kernel = program.functions[program.entry];
  if (policy.mode == rt::RegroupPolicy::Mode::Off) return left_alone({{}, "KUKRI_REGROUP is off"});
  if (const std::optional<Obstacle> obstacle = find_obstacle(program, kernel)) return left_alone(*obstacle);
  std::optional<Space> space = space_of(program, assumptions, premises, layout);
  if (!space) {
    Outcome outcome = left_alone({{}, "no thread has work, or there are more than 2^30 along an axis"});
    outcome.is_too_small = true;
    return outcome;
  }

  // A space may be independent although the one that it was spread from is not known to be.
  std::vector<std::unique_ptr<Prospect>> prospects;
  std::optional<Obstacle> meeting, loop;
  for (std::size_t steps = 0;;) {
    Space tried = *space;
    const std::optional<Obstacle> met = find_meeting(Survey(program, tried));
    if (!met && !tried.axes.empty()) {
      keep_elements_in_registers(program, tried);
      prospects.push_back(std::make_unique<Prospect>(program, std::move(tried), policy.is_forced()));
      meeting.reset();
    } else if (!meeting) {
      meeting = met;
    }
    if (++steps == kMostSpaces || !refine(program, *space, loop)) break;
  }
  // The threads of a grid-stride loop are shown to keep apart only once it is spread.
  const bool blames_loop = loop && !loop->reason.empty() && (!meeting || (prospects.empty() && space->spread.empty()));
  std::string hindrance = blames_loop ? explain(*loop) : "";
  if (meeting) hindrance += explain(*meeting);
  if (prospects.empty()) return {.explanation = left_alone({}).explanation + hindrance};
  const std::vector<Plan> plans = is_for_gpu ? choose_plans(prospects, policy) : std::vector{choose_loops(prospects)};

  const Plan& plan = plans[facts.candidate % plans.size()];
  Prospect& prospect = *prospects[plan.space];
  Outcome outcome{.candidates = static_cast<int>(plans.size())};
  if (!plan.is_as_launched) outcome.regrouped = carry_out(program, prospect, plan);
  outcome.explanation = outcome.regrouped ? explain(prospect, plan)
                                          : left_alone({{}, "no other grouping promises to be faster"}).explanation;
  outcome.explanation += hindrance;
  outcome.is_too_small = plan.is_as_launched && plans.size() == 1;
  if (policy.mode == rt::RegroupPolicy::Mode::Candidate)
    outcome.explanation += fmt::format("  the cost model expects {:.0f} cycles\n", plan.cycles);
  return outcome;
}

}  // namespace kukri::passes::regroup
