// Barriers, warp operations and the grid's synchronisation on a GPU.
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "compiler/codegen/nvptx/gpu.hpp"

namespace kukri::codegen {
namespace {

using ir::Special;
using ir::Wait;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

Value* barrier(Builder& b) { return b.CreateIntrinsic(intrinsic::nvvm_barrier_cta_sync_aligned_all, {b.getInt32(0)}); }
Value* counting_barrier(Builder& b, intrinsic::ID id, Value* predicate) {
  return b.CreateIntrinsic(id, {b.getInt32(0), predicate});
}

Value* shuffle(Builder& b, intrinsic::ID id, Operands operands) {
  const auto word = [&](Value* value) {
    return b.CreateIntrinsic(id, {operands[0], b.CreateTrunc(value, b.getInt32Ty()), operands[2],
                                  b.getInt32(id == intrinsic::nvvm_shfl_sync_up_i32 ? 0 : 31)});
  };
  Value* const low = word(operands[1]);
  if (operands[1]->getType()->isIntegerTy(32)) return low;
  Value* const high = word(b.CreateLShr(operands[1], 32));
  return b.CreateOr(b.CreateShl(b.CreateZExt(high, b.getInt64Ty()), 32), b.CreateZExt(low, b.getInt64Ty()));
}

Value* over_axes(Builder& b, Special which, llvm::Instruction::BinaryOps op) {
  const auto axis = [&](int number) { return read_special(b, special_code(which, number)); };
  return b.CreateBinOp(op, b.CreateBinOp(op, axis(0), axis(1)), axis(2));
}

/// The driver gives a cooperative launch a counter. Each block adds to it, and their sum flips its top bit.
Value* synchronize_grid(Builder& b, bool abandons) {
  const auto environment = [&](intrinsic::ID id) {
    return b.CreateZExt(b.CreateIntrinsic(id, Operands()), b.getInt64Ty());
  };
  Value* const abandoned = stack_memory(b, 1, 1);
  b.CreateStore(b.getFalse(), abandoned);
  barrier(b);
  emit_if(b, b.CreateIsNull(over_axes(b, Special::Thread, llvm::Instruction::Or)), [&] {
    Value* const workspace = b.CreateOr(b.CreateShl(environment(intrinsic::nvvm_read_ptx_sreg_envreg1), 32),
                                        environment(intrinsic::nvvm_read_ptx_sreg_envreg2));
    Value* const counter = b.CreateIntToPtr(b.CreateAdd(workspace, b.getInt64(4)), b.getPtrTy());
    Value* const rest = b.CreateSub(b.getInt32(0x80000001), over_axes(b, Special::GridDim, llvm::Instruction::Mul));
    Value* const share =
        b.CreateSelect(b.CreateIsNull(over_axes(b, Special::Block, llvm::Instruction::Or)), rest, b.getInt32(1));
    b.CreateIntrinsic(intrinsic::nvvm_membar_gl, Operands());
    Value* const before =
        b.CreateAtomicRMW(llvm::AtomicRMWInst::Add, counter, share, {}, llvm::AtomicOrdering::Monotonic,
                          b.getContext().getOrInsertSyncScopeID("device"));
    llvm::BasicBlock* const spin = new_block(b);
    llvm::BasicBlock* const done = new_block(b);
    b.CreateBr(spin);
    b.SetInsertPoint(spin);
    Value* const gives_up = abandons ? failure_is_claimed(b) : b.getFalse();
    b.CreateStore(gives_up, abandoned);
    b.CreateCondBr(
        b.CreateOr(gives_up, b.CreateIsNeg(b.CreateXor(before, b.CreateLoad(b.getInt32Ty(), counter, true)))), done,
        spin);
    b.SetInsertPoint(done);
    b.CreateIntrinsic(intrinsic::nvvm_membar_gl, Operands());
  });
  return abandons ? counting_barrier(b, intrinsic::nvvm_barrier_cta_red_or_aligned_all,
                                     b.CreateLoad(b.getInt1Ty(), abandoned))
                  : barrier(b);
}

}  // namespace

Value* lower_gpu_wait(Builder& b, const ir::Instruction& wait, Operands operands, bool abandons) {
  Value* const value = operands[1];
  const bool wide = value->getType()->isIntegerTy(64);
  const auto among_lanes = [&](intrinsic::ID id) { return b.CreateIntrinsic(id, operands.take_front(2)); };
  switch (wait.wait()) {
    case Wait::Nothing:
    case Wait::Yield: return abandons ? gives_up_spinning(b) : nullptr;
    case Wait::Barrier: return barrier(b);
    case Wait::BarrierCount: return counting_barrier(b, intrinsic::nvvm_barrier_cta_red_popc_aligned_all, value);
    case Wait::BarrierAnd:
      return b.CreateZExt(counting_barrier(b, intrinsic::nvvm_barrier_cta_red_and_aligned_all, value), b.getInt32Ty());
    case Wait::BarrierOr:
      return b.CreateZExt(counting_barrier(b, intrinsic::nvvm_barrier_cta_red_or_aligned_all, value), b.getInt32Ty());
    case Wait::Grid: return synchronize_grid(b, abandons);
    case Wait::ActiveMask: return b.CreateIntrinsic(intrinsic::nvvm_activemask, Operands());
    case Wait::Step:  // None is left by now.
    case Wait::Warp: return b.CreateIntrinsic(intrinsic::nvvm_bar_warp_sync, operands.take_front());
    case Wait::ShuffleIndex: return shuffle(b, intrinsic::nvvm_shfl_sync_idx_i32, operands);
    case Wait::ShuffleUp: return shuffle(b, intrinsic::nvvm_shfl_sync_up_i32, operands);
    case Wait::ShuffleDown: return shuffle(b, intrinsic::nvvm_shfl_sync_down_i32, operands);
    case Wait::ShuffleXor: return shuffle(b, intrinsic::nvvm_shfl_sync_bfly_i32, operands);
    case Wait::VoteAll: return among_lanes(intrinsic::nvvm_vote_all_sync);
    case Wait::VoteAny: return among_lanes(intrinsic::nvvm_vote_any_sync);
    case Wait::VoteEqual: return among_lanes(intrinsic::nvvm_vote_uni_sync);
    case Wait::Ballot: return among_lanes(intrinsic::nvvm_vote_ballot_sync);
    case Wait::MatchAny:
      return among_lanes(wide ? intrinsic::nvvm_match_any_sync_i64 : intrinsic::nvvm_match_any_sync_i32);
    case Wait::MatchAll: break;
  }
  return b.CreateExtractValue(
      among_lanes(wide ? intrinsic::nvvm_match_all_sync_i64p : intrinsic::nvvm_match_all_sync_i32p), 0);
}

}  // namespace kukri::codegen
