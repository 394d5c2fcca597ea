// A flat index that the body takes apart again becomes two axes. The division goes, and either can run along the lanes.
#include <utility>

#include "compiler/ir/edit.hpp"
#include "compiler/passes/regroup/survey.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::passes::regroup {

using namespace ir;

namespace {

struct Division {
  ValueId id{};
  std::size_t axis = 0;
  Term divisor{};
};

/// Those of a coordinate by a number that follows from the launch, from the least divisor on.
std::vector<Division> divisions_in(const Survey& survey) {
  const analysis::Premises& p = survey.space.premises;
  std::vector<Division> all;
  for_each_instruction(survey.body, [&](ValueId id, const Instruction& each) {
    const std::optional<std::size_t> axis = each.is(kDivision) ? survey.axis_named(each.operands[0]) : std::nullopt;
    const std::optional<Term> divisor = axis ? survey.bounds.exact(each.operands[1]) : std::nullopt;
    if (axis && divisor && p.sampled(*divisor) > 2) all.push_back({id, *axis, *divisor});
  });
  std::ranges::sort(all, {}, [&](const Division& each) { return std::pair(p.sampled(each.divisor), each.id); });
  return all;
}

bool assume_divides(analysis::Premises& p, Term divisor, Term number) {
  return p.assume_equal(number, p.mul(p.divide(number, divisor), divisor));
}

void split(Space& space, const Division& chosen, const std::vector<Division>& all) {
  analysis::Premises& p = space.premises;
  Function& body = space.body;
  const std::size_t known_values = body.values.size();
  const std::string name = space.axes[chosen.axis].name;
  const std::size_t inner = space.add_axis(p.constant(0), chosen.divisor, fmt::format("the remainder of {}", name));
  Axis& outer = space.axes[chosen.axis];
  outer = {outer.coordinate, outer.low, p.divide(outer.high, chosen.divisor), fmt::format("the quotient of {}", name)};
  const ValueId quotient = outer.coordinate;
  const ValueId remainder = space.axes[inner].coordinate;
  Builder b(body);
  Replacements replacements;
  ValueId whole{};
  insert_at(b, BlockId{}, 0, [&] {
    Recomputation again(b, body,
                        [&](ValueId id) { return body[id].op == Op::Parameter ? std::optional(id) : std::nullopt; });
    const ValueId divisor = again(ValueId(body[chosen.id].operands[1]));
    const auto joined = [&](ValueId high) { return b.op(Op::Add, {b.op(Op::Mul, {high, divisor}), remainder}); };
    whole = joined(quotient);
    for (const Division& each : all) {
      if (each.axis != chosen.axis) continue;
      const bool takes_quotient = body[each.id].op == Op::UDiv || body[each.id].op == Op::FloorDiv;
      if (p.assume_equal(each.divisor, chosen.divisor)) {
        replacements.add(each.id, takes_quotient ? quotient : remainder);
      } else if (p.assume_at_least(each.divisor, 1) && assume_divides(p, chosen.divisor, each.divisor)) {
        const ValueId further = b.op(Op::UDiv, {again(ValueId(body[each.id].operands[1])), divisor});
        replacements.add(each.id, takes_quotient ? b.op(Op::UDiv, {quotient, further})
                                                 : joined(b.op(Op::URem, {quotient, further})));
      }
    }
  });
  for_each_instruction(body, [&](ValueId id, Instruction& each) {
    if (index_of(id) < known_values) std::ranges::replace(each.operands, quotient, whole);
  });
  replacements.apply_to(body);
  for (Origin& origin : space.origins) {
    for (Index* const index : {&origin.block, &origin.thread}) {
      const auto part = std::ranges::find(*index, chosen.axis, &Index::value_type::first);
      if (part != index->end())
        index->emplace_back(inner, std::exchange(part->second, p.mul(part->second, chosen.divisor)));
    }
  }
}

}  // namespace

bool split_axis(const Program& program, Space& space) {
  analysis::Premises& p = space.premises;
  if (space.axes.size() == kMostAxes || p.sample().kind == rt::Sample::Kind::Wary) return false;
  const std::vector<Division> all = divisions_in(Survey(program, space));
  for (const Division& each : all) {
    const Axis& axis = space.axes[each.axis];
    if (p.known(axis.low) != 0 || !assume_divides(p, each.divisor, axis.high)) continue;
    split(space, each, all);
    space.is_split = true;
    return narrow_to_guards(program, space);
  }
  return false;
}

}  // namespace kukri::passes::regroup
