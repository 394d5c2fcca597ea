// `c[i, j] += ...` in a loop: the element is loaded before the loop and stored after it.
#include "compiler/ir/edit.hpp"
#include "compiler/passes/regroup/survey.hpp"

namespace kukri::passes::regroup {

using namespace ir;
using analysis::Access;
using analysis::CountedLoop;

namespace {

constexpr int kMostElements = 16;
constexpr int kDeepest = 16;

bool is_invariant(const Survey& survey, const analysis::Loop& loop, ValueId value, int depth) {
  const Instruction& each = survey.body[value];
  if (!loop.holds(survey.home_of(value))) return true;
  return depth < kDeepest && each.op != Op::Parameter && is_pure(survey.body, each) &&
         std::ranges::all_of(
             each.operands, [&](ValueId operand) { return is_invariant(survey, loop, operand, depth + 1); });
}

/// Whether it makes at least one pass, and ends only through its test.
bool runs_through(const Survey& survey, const CountedLoop& counted) {
  const auto has_check = [&](BlockId block) {
    return std::ranges::any_of(survey.body[block].body, [&](ValueId id) { return survey.body[id].raises(); });
  };
  return !counted.has_other_exits && !counted.descends && std::ranges::none_of(counted.loop->blocks, has_check) &&
         survey.graph().predecessors(counted.exit).size() == 1 &&
         survey.bounds.prove_at_most(counted.counter.first, 1, counted.stop, counted.counter.entry);
}

/// The loop's accesses of the stored array, if they are all plain ones of the same element.
ValueIds accesses_like(const Survey& survey, const CountedLoop& counted, const Access& store) {
  const Function& body = survey.body;
  ValueIds all;
  for (const Access& other : survey.accesses) {
    if (!counted.loop->holds(other.block) ||
        !may_overlap(survey.memories_of(other.pointer), survey.memories_of(store.pointer), true))
      continue;
    const Instruction& each = body[other.instruction];
    if (other.pointer != store.pointer || (each.op != Op::Load && each.op != Op::Store) ||
        type_moved(body, each) != type_moved(body, body[store.instruction]))
      return {};
    all.push_back(other.instruction);
  }
  return all;
}

void promote(const Survey& survey, const CountedLoop& counted, const Access& store, const ValueIds& accesses) {
  Function& body = survey.space.body;
  const Instruction model = body[store.instruction];
  const Repr type = type_moved(body, model);
  Builder b(body);
  b.span = model.span;
  ValueId element{};
  ValueId variable{};
  insert_at(b, counted.counter.entry, body[counted.counter.entry].body.size() - 1, [&] {
    element = Recomputation(b, body, [&](ValueId id) {
      return counted.loop->holds(survey.home_of(id)) ? std::nullopt : std::optional(id);
    })(store.pointer);
    variable = b.local(8, 8);
    b.store(variable, b.load(type, element, model.alignment()), model.alignment());
  });
  insert_at(b, counted.exit, 0,
            [&] { b.store(element, b.load(type, variable, model.alignment()), model.alignment()); });
  for (const ValueId access : accesses) body[access].operands.front() = variable;
}

bool promote_one(const Survey& survey) {
  for (const Access& store : survey.accesses) {
    const analysis::Loop* const loop = survey.loops.innermost(store.block);
    const CountedLoop* const counted = loop != nullptr ? survey.counted(*loop) : nullptr;
    if (counted == nullptr || survey.body[store.instruction].op != Op::Store ||
        !survey.graph().dominates(store.block, counted->counter.latch) ||
        !is_invariant(survey, *loop, store.pointer, 0))
      continue;
    // A pointer that is chosen at run time may be a local array's, whose other accesses are not listed.
    if (std::ranges::count(survey.body.parameters(), survey.body.base_of(store.pointer)) == 0) continue;
    const ValueIds accesses = accesses_like(survey, *counted, store);
    if (accesses.empty() || !runs_through(survey, *counted)) continue;
    promote(survey, *counted, store, accesses);
    return true;
  }
  return false;
}

}  // namespace

void keep_elements_in_registers(const Program& program, Space& space) {
  for (int count = 0; count < kMostElements && promote_one(Survey(program, space));) ++count;
}

}  // namespace kukri::passes::regroup
