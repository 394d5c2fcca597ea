// Rewrites correct code that LLVM's back end or ptxas would get wrong. stores.cpp has one more such case.
#include <fmt/core.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

#include <charconv>
#include <map>
#include <set>

#include "compiler/codegen/instructions.hpp"
#include "compiler/codegen/nvptx/gpu.hpp"
#include "compiler/codegen/nvptx/stack_guard.hpp"

namespace kukri::codegen {
namespace {

using llvm::Instruction;

/// PTX's shifts give 0 for a long count, so LLVM 22 drops a test of the count that comes before one. But they read only
/// its low 32 bits, and `x << 2 ** 32` would be `x`. A masked count is not the one that was tested, so the test stays.
void mask_count(Instruction& shift) {
  if (!shift.isLogicalShift() || shift.getType()->getScalarSizeInBits() != 64) return;
  llvm::Value* const count = shift.getOperand(1);
  if (llvm::computeKnownBits(count, shift.getDataLayout()).countMaxActiveBits() <= 32) return;
  shift.setOperand(1, Builder(&shift).CreateAnd(count, 63));
}

/// Where ptxas 13 turns a 64-bit shift by 31 into a product, it makes the factor negative. It gets a product right.
void multiply_for_shift(Instruction& each) {
  using namespace llvm::PatternMatch;
  llvm::Value* x = nullptr;
  if (!each.getType()->isIntegerTy(64) || (!match(&each, m_Shl(m_Value(x), m_SpecificInt(31))) &&
                                           !match(&each, m_c_Mul(m_Value(x), m_SpecificInt(1ULL << 31U)))))
    return;
  Builder b(&each);
  each.replaceAllUsesWith(call_assembly(b, "mul.lo.s64 $0, $1, 2147483648;", "=l,l", {x}));
  each.eraseFromParent();
}

/// LLVM 22 makes a widening product of such a shift that it knows not to overflow, and gives the factor a sign.
void forget_exactness(Instruction& each) {
  using namespace llvm::PatternMatch;
  if (match(&each, m_Shl(m_Value(), m_SpecificInt(each.getType()->getScalarSizeInBits() - 1))))
    each.setHasNoSignedWrap(false);
}

/// The operand, if this is an absolute value that may wrap, in a form of which the back end makes an `abs`.
llvm::Value* operand_of_abs(Instruction& each) {
  using namespace llvm::PatternMatch;
  llvm::Value* x = nullptr;
  llvm::Value* other = nullptr;
  if (!each.getType()->isIntegerTy()) return nullptr;
  const auto sign = m_AShr(m_Deferred(x), m_SpecificInt(each.getType()->getIntegerBitWidth() - 1));
  const bool is_abs =
      match(&each, m_Intrinsic<llvm::Intrinsic::abs>(m_Value(x), m_Zero())) ||
      match(&each, m_c_SMax(m_Value(x), m_Neg(m_Deferred(x)))) ||
      match(&each, m_Sub(m_c_Xor(m_Value(x), sign), sign)) || match(&each, m_c_Xor(m_c_Add(m_Value(x), sign), sign)) ||
      (llvm::matchSelectPattern(&each, x, other).Flavor == llvm::SPF_ABS && x->getType() == each.getType());
  return is_abs ? x : nullptr;
}

/// The lowest integer is its own absolute value, but ptxas 13 takes what `abs` gives never to be negative.
void spell_out_abs(Instruction& each) {
  llvm::Value* const x = operand_of_abs(each);
  if (x == nullptr) return;
  const unsigned bits = x->getType()->getScalarSizeInBits();
  if (!llvm::is_contained({16U, 32U, 64U}, bits) || llvm::ComputeNumSignBits(x, each.getDataLayout()) > 1) return;
  Builder b(&each);
  const std::string text = fmt::format("{{ .reg .s{0} minus; neg.s{0} minus, $1; max.s{0} $0, $1, minus; }}", bits);
  each.replaceAllUsesWith(call_assembly(b, text, bits == 16 ? "=h,h" : bits == 32 ? "=r,r" : "=l,l", {x}));
  each.eraseFromParent();
}

/// ptxas 13 crashes if it drops the last outside call of a function that calls itself, unless that is visible.
void keep_if_recursive(llvm::Function& function, std::string_view owner) {
  if (!function.hasLocalLinkage() || !calls_itself(function)) return;
  // The owner's symbol is unique in whatever the module is linked into.
  std::string name = fmt::format("{}$in${}", function.getName().str(), owner);
  std::ranges::replace(name, '.', '$');
  function.setName(name);
  function.setLinkage(llvm::GlobalValue::ExternalLinkage);
}

/// Whether a few of these steps together overflow.
bool takes_huge_step(const Instruction& each) {
  constexpr unsigned kSpareBits = 6;
  namespace is = llvm::PatternMatch;
  const llvm::APInt* step = nullptr;
  return is::match(&each, is::m_Add(is::m_Value(), is::m_APInt(step))) &&
         llvm::isa<llvm::PHINode>(each.getOperand(0)) && step->getBitWidth() >= 32 &&
         step->getNumSignBits() <= kSpareBits;
}

/// ptxas 13 multiplies the step of a loop that it unrolls. If that wraps, the loop may never end.
void keep_loops_rolled(llvm::Function& function) {
  if (llvm::none_of(llvm::instructions(function), takes_huge_step)) return;
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  for (const Instruction& each : llvm::instructions(function)) {
    if (!takes_huge_step(each)) continue;
    llvm::Loop* const loop = loops.getLoopFor(llvm::cast<Instruction>(each.getOperand(0))->getParent());
    if (loop != nullptr) loop->setLoopAlreadyUnrolled();
  }
}

/// Replaces an instruction of one operand, as LLVM prints it, by another that also takes -1.
std::string with_minus_one(const std::string& ptx, std::string_view faulty, std::string_view sound) {
  const std::string start = fmt::format("\n\t{} \t", faulty);
  std::string mended;
  std::size_t copied = 0;
  for (std::size_t at = ptx.find(start); at != std::string::npos; at = ptx.find(start, copied)) {
    const std::size_t operands = at + start.size();
    const std::size_t end = std::min(ptx.find(';', operands), ptx.size());
    mended.append(ptx, copied, at - copied);
    mended += fmt::format("\n\t{} \t{}, -1", sound, ptx.substr(operands, end - operands));
    copied = end;
  }
  return mended.append(ptx, copied);
}

/// A 64-bit `add` or `mad` whose last operand is a constant.
struct ConstantSum {
  std::size_t begin, constant, end;  ///< Places in the PTX: of the instruction, of that operand, and of the semicolon.
  std::int64_t addend;
};

std::vector<ConstantSum> constant_sums(const std::string& ptx) {
  std::vector<ConstantSum> sums;
  for (const std::string_view start : {"\n\tadd.s64 \t", "\n\tmad.lo.s64 \t"}) {
    for (std::size_t at = ptx.find(start); at != std::string::npos; at = ptx.find(start, at + 1)) {
      ConstantSum sum{.begin = at + 2, .end = std::min(ptx.find(';', at), ptx.size())};
      sum.constant = ptx.rfind(' ', sum.end) + 1;
      const auto [stop, error] = std::from_chars(&ptx[sum.constant], &ptx[sum.end], sum.addend);
      if (error == std::errc() && stop == &ptx[sum.end]) sums.push_back(sum);
    }
  }
  std::ranges::sort(sums, {}, &ConstantSum::begin);
  return sums;
}

/// ptxas 13 may take the high halves of `a * b + c` and `a * b + d` for one value, if the constants have the same low
/// half. So their high halves are added apart. LLVM's back end makes such constants itself, of an index in 32 bits.
std::string with_addends_split(const std::string& ptx) {
  const std::vector<ConstantSum> sums = constant_sums(ptx);
  std::map<std::int32_t, std::set<std::int64_t>> by_low_half;
  for (const ConstantSum& sum : sums) by_low_half[static_cast<std::int32_t>(sum.addend)].insert(sum.addend);
  std::string mended;
  std::size_t copied = 0;
  for (const auto& [begin, constant, end, addend] : sums) {
    const auto low = static_cast<std::int32_t>(addend);
    if (addend == low || by_low_half[low].size() < 2) continue;
    const std::size_t result = ptx.find('\t', begin) + 1;
    mended.append(ptx, copied, constant - copied);
    mended += fmt::format(
        "{0};\n\t{{ .reg .b32 low, high; mov.b64 {{low, high}}, {1}; add.u32 high, high, {2}; mov.b64 {1}, {{low, "
        "high}}; }}",
        low, ptx.substr(result, ptx.find(',', result) - result), (static_cast<std::uint64_t>(addend) - low) >> 32U);
    copied = end + 1;
  }
  return mended.append(ptx, copied);
}

}  // namespace

void round_fma_once(llvm::Module& module) {
  using namespace llvm::PatternMatch;
  for (llvm::Function& function : module) {
    for (Instruction& each : llvm::make_early_inc_range(llvm::instructions(function))) {
      if (!each.getType()->isBFloatTy() || !match(&each, m_Intrinsic<llvm::Intrinsic::fma>())) continue;
      Builder b(&each);
      each.replaceAllUsesWith(narrow_fma(b, {each.getOperand(0), each.getOperand(1), each.getOperand(2)}));
      each.eraseFromParent();
    }
  }
}

std::string respell_faulty_instructions(const std::string& ptx) {
  // Under `if x == c`, ptxas 13 takes a 64-bit `not x` for `c` in a bitwise operation.
  const std::string without_nots = with_minus_one(ptx, "not.b64", "xor.b64");
  // It widens a 16-bit integer before it negates it, so the lowest comes out positive.
  return with_addends_split(with_minus_one(without_nots, "neg.s16", "mul.lo.s16"));
}

void work_round_faults(llvm::Module& module, std::string_view owner) {
  guard_partial_stores(module);
  for (llvm::Function& function : module) {
    llvm::for_each(llvm::instructions(function), mask_count);
    llvm::for_each(llvm::instructions(function), forget_exactness);
    llvm::for_each(llvm::make_early_inc_range(llvm::instructions(function)), spell_out_abs);
    llvm::for_each(llvm::make_early_inc_range(llvm::instructions(function)), multiply_for_shift);
    keep_if_recursive(function, owner);
    keep_loops_rolled(function);
  }
}

}  // namespace kukri::codegen
