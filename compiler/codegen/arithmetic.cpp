// LLVM leaves some results undefined that the IR defines: division by zero, long shifts, floats out of range.
#include "compiler/codegen/instructions.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::codegen {
namespace {

using ir::Op;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

Value* integer_like(const Value* model, std::int64_t value) {
  return llvm::ConstantInt::getSigned(model->getType(), value);
}

Value* floor_divide(Builder& b, Value* x, Value* y, bool remainder) {
  Value* const zero = integer_like(x, 0);
  if (const auto* const known = llvm::dyn_cast<llvm::ConstantInt>(y);
      known != nullptr && !known->isNegative() && known->getValue().isPowerOf2()) {
    return remainder ? b.CreateAnd(x, known->getValue() - 1) : b.CreateAShr(x, known->getValue().logBase2());
  }
  Value* const lowest = b.getInt(llvm::APInt::getSignedMinValue(x->getType()->getIntegerBitWidth()));
  Value* const undefined = b.CreateOr(b.CreateICmpEQ(y, zero),
                                      b.CreateAnd(b.CreateICmpEQ(y, integer_like(x, -1)), b.CreateICmpEQ(x, lowest)));
  Value* const divisor = b.CreateSelect(undefined, integer_like(x, 1), y);
  Value* const rest = b.CreateSRem(x, divisor);
  Value* const rounded_up = b.CreateAnd(b.CreateICmpNE(rest, zero), b.CreateICmpSLT(b.CreateXor(rest, divisor), zero));
  if (remainder) return b.CreateAdd(rest, b.CreateSelect(rounded_up, divisor, zero));
  return b.CreateSelect(undefined, zero, b.CreateSub(b.CreateSDiv(x, divisor), b.CreateZExt(rounded_up, x->getType())));
}

Value* unsigned_divide(Builder& b, Value* x, Value* y, bool remainder) {
  Value* const divisor = b.CreateBinaryIntrinsic(intrinsic::umax, y, integer_like(x, 1));
  return remainder ? b.CreateURem(x, divisor)
                   : b.CreateSelect(b.CreateIsNull(y), integer_like(x, 0), b.CreateUDiv(x, divisor));
}

Value* shift(Builder& b, Op op, Value* x, Value* count) {
  Value* const last = integer_like(x, x->getType()->getIntegerBitWidth() - 1);
  if (op == Op::AShr) return b.CreateAShr(x, b.CreateBinaryIntrinsic(intrinsic::umin, count, last));
  return b.CreateSelect(b.CreateICmpULE(count, last), op == Op::Shl ? b.CreateShl(x, count) : b.CreateLShr(x, count),
                        integer_like(x, 0));
}

/// The intrinsic that takes the operands as they are, if there is one.
intrinsic::ID plain_intrinsic(Op op) {
  switch (op) {
    case Op::SMin: return intrinsic::smin;
    case Op::SMax: return intrinsic::smax;
    case Op::UMin: return intrinsic::umin;
    case Op::UMax: return intrinsic::umax;
    case Op::SAddSat: return intrinsic::sadd_sat;
    case Op::UAddSat: return intrinsic::uadd_sat;
    case Op::PopCount: return intrinsic::ctpop;
    case Op::BitReverse: return intrinsic::bitreverse;
    case Op::Sqrt: return intrinsic::sqrt;
    case Op::Fma: return intrinsic::fma;
    case Op::FAbs: return intrinsic::fabs;
    case Op::CopySign: return intrinsic::copysign;
    case Op::FMin: return intrinsic::minimumnum;
    case Op::FMax: return intrinsic::maximumnum;
    case Op::FMinimum: return intrinsic::minimum;
    case Op::FMaximum: return intrinsic::maximum;
    case Op::Floor: return intrinsic::floor;
    case Op::Ceil: return intrinsic::ceil;
    case Op::FTrunc: return intrinsic::trunc;
    case Op::RoundEven: return intrinsic::roundeven;
    case Op::FloatToSigned: return intrinsic::fptosi_sat;
    case Op::FloatToUnsigned: return intrinsic::fptoui_sat;
    default: return intrinsic::not_intrinsic;
  }
}

Value* cast_float(Builder& b, Value* x, llvm::Type* to) {
  const bool both_narrow = x->getType()->is16bitFPTy() && to->is16bitFPTy();
  return b.CreateFPCast(both_narrow ? b.CreateFPExt(x, b.getFloatTy()) : x, to);
}

/// With AVX-512, LLVM 22's own minimumnum and maximumnum give the NaN if the other operand is known to be a number.
Value* float_extreme(Builder& b, Value* x, Value* y, bool is_max) {
  llvm::Type* const bits = b.getIntNTy(x->getType()->getPrimitiveSizeInBits());
  Value* const further = b.CreateSelect(is_max ? b.CreateFCmpOGT(x, y) : b.CreateFCmpOLT(x, y), x, y);
  // Equal values can differ only in the sign of a zero.
  Value* const tied = b.CreateBinOp(is_max ? llvm::Instruction::And : llvm::Instruction::Or, b.CreateBitCast(x, bits),
                                    b.CreateBitCast(y, bits));
  Value* const ordered = b.CreateSelect(b.CreateFCmpOEQ(x, y), b.CreateBitCast(tied, x->getType()), further);
  return b.CreateSelect(b.CreateFCmpUNO(y, y), x, ordered);
}

}  // namespace

Value* lower_arithmetic(Builder& b, const ir::Instruction& instruction, Operands operands) {
  llvm::Type* const type = llvm_type(b.getContext(), instruction.type);
  if (!b.GetInsertBlock()->getModule()->getTargetTriple().isNVPTX()) {
    if (instruction.op == Op::Fma && type->is16bitFPTy()) return narrow_fma(b, operands);
    if (instruction.op == Op::FMin || instruction.op == Op::FMax)
      return float_extreme(b, operands[0], operands[1], instruction.op == Op::FMax);
  }
  if (const intrinsic::ID id = plain_intrinsic(instruction.op)) return b.CreateIntrinsic(type, id, operands);
  Value* const x = operands.front();
  Value* const y = operands.back();
  const bool exact = instruction.never_overflows();
  switch (instruction.op) {
    case Op::Add: return b.CreateAdd(x, y, "", false, exact);
    case Op::Sub: return b.CreateSub(x, y, "", false, exact);
    case Op::Mul: return b.CreateMul(x, y, "", false, exact);
    case Op::FloorDiv:
    case Op::FloorMod: return floor_divide(b, x, y, instruction.op == Op::FloorMod);
    case Op::UDiv:
    case Op::URem: return unsigned_divide(b, x, y, instruction.op == Op::URem);
    case Op::And: return b.CreateAnd(x, y);
    case Op::Or: return b.CreateOr(x, y);
    case Op::Xor: return b.CreateXor(x, y);
    case Op::Shl:
    case Op::AShr:
    case Op::LShr: return shift(b, instruction.op, x, y);
    case Op::WrapIndex: return b.CreateNSWAdd(x, b.CreateSelect(b.CreateIsNeg(x), y, integer_like(x, 0)));
    case Op::LeadingZeros: return b.CreateIntrinsic(type, intrinsic::ctlz, {x, b.getFalse()});
    case Op::TrailingZeros: return b.CreateIntrinsic(type, intrinsic::cttz, {x, b.getFalse()});
    case Op::Eq: return b.CreateICmpEQ(x, y);
    case Op::Ne: return b.CreateICmpNE(x, y);
    case Op::SLt: return b.CreateICmpSLT(x, y);
    case Op::SLe: return b.CreateICmpSLE(x, y);
    case Op::ULt: return b.CreateICmpULT(x, y);
    case Op::ULe: return b.CreateICmpULE(x, y);
    case Op::FAdd: return b.CreateFAdd(x, y);
    case Op::FSub: return b.CreateFSub(x, y);
    case Op::FMul: return b.CreateFMul(x, y);
    case Op::FDiv: return b.CreateFDiv(x, y);
    case Op::FNeg: return b.CreateFNeg(x);
    case Op::FEq: return b.CreateFCmpOEQ(x, y);
    case Op::FNe: return b.CreateFCmpUNE(x, y);
    case Op::FLt: return b.CreateFCmpOLT(x, y);
    case Op::FLe: return b.CreateFCmpOLE(x, y);
    case Op::Truncate: return b.CreateTrunc(x, type);
    case Op::SignExtend: return b.CreateSExt(x, type);
    case Op::ZeroExtend: return b.CreateZExt(x, type);
    case Op::SignedToFloat:
    case Op::UnsignedToFloat: return integer_to_float(b, x, type, instruction.op == Op::SignedToFloat);
    case Op::FloatCast: return cast_float(b, x, type);
    case Op::Bitcast: return b.CreateBitOrPointerCast(x, type);
    case Op::Pair: {
      Value* const none = llvm::PoisonValue::get(llvm::FixedVectorType::get(x->getType(), 2));
      return b.CreateBitCast(b.CreateInsertElement(b.CreateInsertElement(none, x, b.getInt32(0)), y, 1), type);
    }
    case Op::Select: return b.CreateSelect(x, operands[1], y);
    default: fail(ErrorKind::Internal, "internal error: '{}' has no lowering", info_of(instruction.op).name);
  }
}

}  // namespace kukri::codegen
