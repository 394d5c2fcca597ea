// LLVM merges neighbouring accesses only where it sees them to be neighbours, and aligned. It often loses sight of
// both. So an address that is a constant distance from an earlier one is written that way, and each access states its
// alignment.
#include <bit>
#include <utility>

#include "compiler/analysis/counting.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

constexpr int kDeepest = 12;
/// Of a vector's 16 bytes.
constexpr int kMostZeros = 4;

/// A pointer, plus values times factors, plus a constant. All of it wraps at 64 bits.
struct Address {
  ValueId base{};
  std::map<ValueId, std::uint64_t> terms;
  std::uint64_t constant = 0;
};

class Anchorer {
 public:
  Anchorer(Function& function, std::span<const PointerFacts> pointers)
      : function_(function), pointers_(pointers), graph_(function), homes_(home_blocks(function)), b_(function) {}

  void run() {
    for (const BlockId block : graph_.order()) {
      for (const ValueId id : function_[block].body) {
        if (function_[id].op == Op::Load || function_[id].op == Op::Store)
          addresses_[id] = address_of(function_[id].operands.front());
      }
    }
    std::map<ValueId, int> alignments;
    for (const auto& [id, address] : addresses_) alignments[id] = 1 << zeros_of(address);
    for (const BlockId block : graph_.order()) {
      b_.move_to(block);
      for (const ValueId id : std::exchange(function_[block].body, {})) {
        if (addresses_.contains(id)) anchor(id, block, alignments.at(id));
        function_[block].body.push_back(id);
      }
    }
  }

 private:
  struct Anchor {
    ValueId pointer{};
    std::uint64_t constant = 0;
    BlockId block{};
  };

  void add_terms(Address& address, ValueId value, std::uint64_t factor, int depth) const {
    const Instruction& each = function_[value];
    const bool expands = each.is(kPolynomial) && depth < kDeepest;
    if (each.op == Op::Constant) {
      address.constant += factor * each.bits();
    } else if (expands && each.op != Op::Mul) {
      add_terms(address, each.operands[0], factor, depth + 1);
      add_terms(address, each.operands[1], each.op == Op::Add ? factor : -factor, depth + 1);
    } else if (const auto right = expands ? function_.constant(each.operands[1]) : std::nullopt) {
      add_terms(address, each.operands[0], factor * *right, depth + 1);
    } else if (const auto left = expands ? function_.constant(each.operands[0]) : std::nullopt) {
      add_terms(address, each.operands[1], factor * *left, depth + 1);
    } else {
      address.terms[value] += factor;
    }
  }

  Address address_of(ValueId pointer) const {
    Address address;
    for (; function_[pointer].op == Op::Offset; pointer = function_[pointer].operands.front())
      add_terms(address, function_[pointer].operands[1], function_[pointer].bytes(), 0);
    address.base = pointer;
    return address;
  }

  /// How many of an integer's low bits are sure to be 0.
  int zeros_of(ValueId value, int depth) {
    const Instruction& each = function_[value];
    if (each.op == Op::Constant) return std::min(std::countr_zero(each.bits()), kMostZeros);
    if (const auto found = zeros_.find(value); found != zeros_.end() || depth == kDeepest)
      return found != zeros_.end() ? found->second : 0;
    const auto operand = [&](std::size_t i) { return zeros_of(each.operands[i], depth + 1); };
    int zeros = 0;
    if (each.op == Op::Mul) {
      zeros = std::min(operand(0) + operand(1), kMostZeros);
    } else if (each.op == Op::And) {
      zeros = std::max(operand(0), operand(1));
    } else if (each.is(kPolynomial | kExtreme)) {
      zeros = std::min(operand(0), operand(1));
    } else if (each.op == Op::Parameter) {
      const ValueIds& parameters = function_[homes_[index_of(value)]].parameters;
      const auto carried = analysis::carried_at(function_, graph_, homes_[index_of(value)],
                                                std::ranges::find(parameters, value) - parameters.begin());
      const std::optional<ValueId> step =
          carried && function_[carried->next].op == Op::Add ? step_of(function_, *carried) : std::nullopt;
      zeros_[value] = 0;
      if (carried && step) zeros = std::min(zeros_of(carried->first, depth + 1), zeros_of(*step, depth + 1));
    }
    return zeros_[value] = zeros;
  }

  int zeros_of(const Address& address) {
    const std::size_t word = std::ranges::find(function_.parameters(), address.base) - function_.parameters().begin();
    if (word >= pointers_.size() || !pointers_[word].aligned) return 0;
    int zeros = std::min(std::countr_zero(address.constant), kMostZeros);
    for (const auto& [value, factor] : address.terms)
      zeros = std::min(zeros, std::countr_zero(factor) + zeros_of(value, 0));
    return zeros;
  }

  void anchor(ValueId access, BlockId block, int alignment) {
    const Address& address = addresses_.at(access);
    function_[access].aux = std::max(function_[access].alignment(), alignment);
    const Anchor own{function_[access].operands.front(), address.constant, block};
    Anchor& first = anchors_.try_emplace({address.base, address.terms}, own).first->second;
    if (!graph_.dominates(first.block, block)) first = own;
    b_.span = function_[access].span;
    const ValueId pointer =
        b_.offset(first.pointer, b_.i64(static_cast<std::int64_t>(address.constant - first.constant)));
    function_[access].operands.front() = pointer;
  }

  Function& function_;
  std::span<const PointerFacts> pointers_;
  FlowGraph graph_;
  std::vector<BlockId> homes_;
  Builder b_;
  std::map<ValueId, Address> addresses_;
  std::map<ValueId, int> zeros_;
  std::map<std::pair<ValueId, std::map<ValueId, std::uint64_t>>, Anchor> anchors_;
};

}  // namespace

void anchor_addresses(Function& function, std::span<const PointerFacts> pointers) {
  Anchorer(function, pointers).run();
}

}  // namespace kukri::passes
