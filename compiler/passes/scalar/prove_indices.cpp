// Moves index checks out of the kernel, into premises that the launcher tests once for all the threads.
#include <bit>
#include <utility>

#include "compiler/analysis/bounds.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;
using analysis::Term;

namespace {

constexpr int kDeepest = 16;

class Prover {
 public:
  Prover(Function& function, const Assumptions& assumptions, analysis::Premises& premises)
      : original_(function),
        ranges_(original_, assumptions),
        bounds_(original_, ranges_, premises),
        p_(premises),
        function_(function),
        b_(function),
        is_index_(function.values.size()) {
    find_indices();
  }

  bool run() {
    for (const BlockId block : ranges_.graph().order()) {
      b_.move_to(block);
      function_[block].body.clear();
      for (const ValueId id : original_[block].body) {
        const Instruction& each = original_[id];
        b_.span = each.span;
        if (each.op == Op::Check) {
          const ValueId rest = unproved(each.operands.front(), block, 0);
          function_[id].operands.front() = rest;
        }
        const std::optional<ValueId> simpler = is_index_[index_of(id)] ? simplified(each, block) : std::nullopt;
        simpler ? replacements_.add(id, *simpler) : function_[block].body.push_back(id);
        has_changed_ = has_changed_ || simpler;
      }
    }
    replacements_.apply_to(function_);
    return has_changed_;
  }

 private:
  /// Premises about other arithmetic would gain little, and make the variant fit fewer launches.
  void find_indices() {
    ValueIds pending;
    for_each_instruction(original_, [&](ValueId id, const Instruction& each) {
      if (each.op == Op::Element || each.op == Op::Check) pending.push_back(id);
    });
    while (!pending.empty()) {
      const ValueId id = pending.back();
      pending.pop_back();
      for (const ValueId operand : original_[id].operands) {
        if (is_index_[index_of(operand)] || !original_[operand].is(kIntegral | kResize | kComparison)) continue;
        is_index_[index_of(operand)] = true;
        pending.push_back(operand);
      }
    }
  }

  /// What is left to test of a condition.
  ValueId unproved(ValueId condition, BlockId block, int depth) {
    const Instruction& test = original_[condition];
    if (test.op == Op::And && depth < kDeepest) {
      const ValueId left = unproved(test.operands[0], block, depth + 1);
      const ValueId right = unproved(test.operands[1], block, depth + 1);
      return left == test.operands[0] && right == test.operands[1] ? condition : b_.op(Op::And, {left, right});
    }
    const bool is_proved = test.op == Op::ULt && original_[test.operands[0]].type == Repr::I64 &&
                           bounds_.prove_natural(test.operands[0], block) &&
                           bounds_.prove_at_most(test.operands[0], 1, test.operands[1], block);
    return is_proved ? b_.boolean(true) : condition;
  }

  std::optional<ValueId> simplified(const Instruction& each, BlockId block) {
    if (each.type != Repr::I64) return std::nullopt;
    const ValueId left = each.operands.front();
    const ValueId right = each.operands.back();
    if (each.op == Op::WrapIndex) return bounds_.prove_natural(left, block) ? std::optional(left) : std::nullopt;
    if (each.op == Op::FloorDiv && original_.constant(right) == 2U && bounds_.prove_natural(left, block))
      return b_.op(Op::UDiv, {left, right});
    if (each.op == Op::FloorMod || each.op == Op::URem) return without_division(each, block);
    // The ends of a slice that lies within its array.
    if (each.op == Op::SMax && original_.constant(right) == 0U && bounds_.prove_natural(left, block)) return left;
    if (each.op == Op::SMin && bounds_.prove_at_most(left, 0, right, block)) return left;
    return std::nullopt;
  }

  /// As `i + 1` and `i + di` are. Any other value may stay below its modulus on one sample only.
  bool is_near_coordinate(ValueId value) {
    const analysis::Linear form = bounds_.linear(value);
    const auto count = [&](Op op) {
      return std::ranges::count_if(form.factors, [&](const auto& term) { return original_[term.first].op == op; });
    };
    return count(Op::Special) + count(Op::Parameter) == std::ssize(form.factors) &&
           (count(Op::Parameter) > 0 || p_.known(form.constant) != 0);
  }

  /// `(i + 1) % n` and `(i - 1) % n` go round at most once.
  std::optional<ValueId> without_division(const Instruction& each, BlockId block) {
    const ValueId value = each.operands[0];
    const ValueId modulus = each.operands[1];
    const std::optional<Term> n = bounds_.exact(modulus);
    if (!n || bounds_.exact(value) || std::has_single_bit(original_.constant(modulus).value_or(0))) return std::nullopt;
    if (p_.sample().kind != rt::Sample::Kind::Real && !is_near_coordinate(value)) return std::nullopt;
    const auto [low, high] = bounds_.at(value, block);
    if (!low || !high || !p_.is_at_most(p_.add(*high, 1), p_.mul(*n, 2)) || !p_.assume_at_least(*n, 1))
      return std::nullopt;
    const bool may_be_negative = !p_.assume_at_least(*low, 0);
    if (may_be_negative && (each.op == Op::URem || !p_.assume_at_most(p_.mul(*n, -1), *low))) return std::nullopt;
    ValueId result = value;
    if (may_be_negative)
      result = b_.op(Op::Add, {result, b_.select(b_.op(Op::SLt, {value, b_.i64(0)}), modulus, b_.i64(0))});
    if (p_.assume_at_most(p_.add(*high, 1), *n)) return result;
    p_.assume_at_most(p_.add(*high, 1), p_.mul(*n, 2));
    return b_.op(Op::Sub, {result, b_.select(b_.op(Op::SLe, {modulus, value}), modulus, b_.i64(0))});
  }

  const Function original_;
  const analysis::Ranges ranges_;
  analysis::Bounds bounds_;
  analysis::Premises& p_;
  Function& function_;
  Builder b_;
  std::vector<bool> is_index_;
  Replacements replacements_;
  bool has_changed_ = false;
};

}  // namespace

bool prove_indices(Function& function, const Assumptions& assumptions, analysis::Premises& premises) {
  return Prover(function, assumptions, premises).run();
}

}  // namespace kukri::passes
