// Forward mode: each active value is followed by its tangent, on the same paths.
#include "compiler/passes/derivatives/activity.hpp"
#include "compiler/passes/derivatives/modes.hpp"
#include "compiler/passes/derivatives/slopes.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

namespace {

class Forward {
 public:
  Forward(const Primal& primal, const Activity& activity, Function& function, std::size_t results)
      : primal_(primal),
        activity_(activity),
        b_(function),
        slopes_(b_, function.fusion != Fusion::Never),
        results_(results) {}

  void run(const Directions& inputs) {
    Function& function = b_.function();
    for (const auto& [input, tangent] : inputs) {
      const ValueId id = function.parameters()[input];
      tangents_[id] = {tangent ? function.parameters()[*tangent] : b_.real(b_.type_of(id), 1), b_.boolean(true)};
    }
    for (const BlockId block : primal_.graph.order()) {
      for (const ValueId id : primal_.function[block].parameters) {
        if (block != BlockId{} && activity_.is_active(id))
          tangents_[id] = {b_.parameter(block, b_.type_of(id)), b_.parameter(block, Repr::I1)};
      }
      b_.move_to(block);
      for (const ValueId id : std::exchange(function[block].body, {})) {
        b_.span = primal_[id].span;
        function[block].body.push_back(id);
        if (primal_[id].effect() == Effect::End) pass_on(block, id);
        if (activity_.is_active(id) && primal_[id].op != Op::Result)
          primal_[id].op == Op::Rule ? follow_rule(id) : follow(id);
      }
    }
    for (const Repr type : std::span(primal_.function.results).first(results_)) {
      if (is_float(type)) function.results.push_back(type);
    }
  }

 private:
  Change tangent_of(ValueId id) { return tangents_.contains(id) ? tangents_[id] : slopes_.none(b_.type_of(id)); }

  void follow(ValueId id) {
    const Instruction& each = primal_[id];
    Change total = slopes_.none(each.type);
    for (std::size_t i = 0; i < each.operands.size(); ++i) {
      if (passes_on(primal_.program, each, i))
        total = slopes_.add_term(total, each, id, i, tangent_of(each.operands[i]));
    }
    tangents_[id] = total;
  }

  /// A rule gives one row of the Jacobian for each call.
  void follow_rule(ValueId id) {
    const Instruction& rule = primal_[id];
    for (const ValueId result : primal_.users(id)) {
      if (!activity_.is_active(result)) continue;
      ValueIds unit;
      for (const ValueId value : std::span(rule.operands).subspan(rule.count()))
        unit.push_back(b_.constant(b_.type_of(value), 0));
      const Repr type = primal_[result].type;
      unit[primal_[result].position()] = b_.real(type, 1);
      Change total = slopes_.none(type);
      for (const auto& [position, slope] : slopes_.pull_back(primal_.program, rule, id, unit)) {
        const Change given = tangent_of(rule.operands[position]);
        if (slopes_.is_none(given)) continue;
        total = slopes_.add_product(total, {as(type, given.amount), given.exists}, as(type, slope));
      }
      tangents_[result] = total;
    }
  }

  ValueId as(Repr type, ValueId value) {
    if (b_.type_of(value) == type) return value;
    return b_.emit(Op::FloatCast, type,
                   {byte_size(type) == byte_size(b_.type_of(value)) ? as(Repr::F32, value) : value});
  }

  void pass_on(BlockId block, ValueId id) {
    const Instruction& end = primal_[id];
    ValueIds operands = end.operands;
    for (std::size_t i = 0; i < end.operands.size(); ++i) {
      const bool is_result = end.op == Op::Return && i < results_ && is_float(b_.type_of(end.operands[i]));
      const bool is_passed =
          end.op == Op::Jump && activity_.is_active(primal_.function[primal_.function[block].targets[0]].parameters[i]);
      if (is_result || is_passed) operands.push_back(tangent_of(end.operands[i]).amount);
      if (is_passed) operands.push_back(tangent_of(end.operands[i]).exists);
    }
    b_.function()[id].operands = std::move(operands);
  }

  const Primal& primal_;
  const Activity& activity_;
  Builder b_;
  Slopes slopes_;
  std::size_t results_;
  std::map<ValueId, Change> tangents_;
};

}  // namespace

Function forward(const Program& program, Function function, const Directions& inputs, std::size_t results) {
  Primal primal(program, function);
  const Memory memory(primal, {});
  memory.require_pure();
  ValueIds varying;
  for (const auto& input : inputs) varying.push_back(function.parameters()[input.first]);
  Forward(primal, Activity(primal, memory, varying, results), function, results).run(inputs);
  return function;
}

}  // namespace kukri::passes::derivatives
