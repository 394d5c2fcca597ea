#include "compiler/codegen/nvptx/gpu.hpp"

#include <llvm/IR/IntrinsicsNVPTX.h>

#include <numbers>

#include "compiler/ir/graph.hpp"

namespace kukri::codegen {
namespace {

using ir::Op;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

constexpr std::int64_t kConstantBankBytes = 64 << 10;

/// LLVM cannot flush float32 alone: it would flush float16 too, and write `.ftz` where bfloat16 has none.
bool flushes_subnormals(const Entry& entry) {
  const auto is_narrow_float = [](const ir::Instruction& each) {
    return is_float(each.type) && bit_width(each.type) == 16;
  };
  const auto has_narrow_floats = [&](std::size_t index) {
    return std::ranges::any_of(entry.program.functions[index].values, is_narrow_float);
  };
  return entry.options.fastmath && std::ranges::none_of(callees_first(entry.program), has_narrow_floats);
}

class Gpu final : public Machine {
 public:
  Gpu(llvm::Module& module, const Entry& entry)
      : module_(module), entry_(entry), flushes_(flushes_subnormals(entry)), globals_(entry.program.globals.size()) {}

  std::vector<llvm::Type*> hidden_parameters() override { return {}; }
  bool abandons_waits() const override { return entry_.is_kernel && entry_.usage.fails; }
  llvm::SyncScope::ID atomic_scope() override { return module_.getContext().getOrInsertSyncScopeID("device"); }

  void set_attributes(llvm::Function& function) override {
    function.setConvergent();
    function.setDoesNotThrow();
    if (flushes_) function.addFnAttr(kSubnormalMode, "preserve-sign,preserve-sign");
  }

  Value* global(Builder& b, std::size_t index) override {
    if (globals_[index] == nullptr) globals_[index] = define(entry_.program.globals[index]);
    return b.CreateAddrSpaceCast(globals_[index], b.getPtrTy());
  }

  Value* library(Builder& b, const std::string& name, llvm::Type* result, Operands arguments) override {
    // Unless it flushes, this takes five instructions, and a softmax little else.
    if (name == "fast_expf" && entry_.program.tile_threads > 0) {
      Value* const scaled = b.CreateFMul(arguments.front(), llvm::ConstantFP::get(result, std::numbers::log2e));
      return call_assembly(b, "ex2.approx.ftz.f32 $0, $1;", "=f,f", {scaled});
    }
    return call_external(b, "__nv_" + name, result, arguments);
  }

  Value* lower(Builder& b, const ir::Instruction& instruction, Operands operands) override {
    static constexpr intrinsic::ID kFences[] = {intrinsic::nvvm_membar_cta, intrinsic::nvvm_membar_gl,
                                                intrinsic::nvvm_membar_sys};
    switch (instruction.op) {
      case Op::Special: return read_special(b, instruction.special_code(), instruction.bound());
      case Op::FDiv: return b.CreateIntrinsic(intrinsic::nvvm_div_approx_ftz_f, operands);
      case Op::Sqrt: return b.CreateIntrinsic(intrinsic::nvvm_sqrt_approx_ftz_f, operands);
      case Op::Load:
      case Op::Store: return lower_cache_hint(b, instruction, operands);
      case Op::Assembly: return lower_inline_ptx(b, entry_.program, instruction, operands);
      case Op::Fence: return b.CreateIntrinsic(kFences[static_cast<int>(instruction.fence_scope())], operands);
      case Op::Sleep: return b.CreateIntrinsic(intrinsic::nvvm_nanosleep, operands);
      default: return lower_gpu_wait(b, instruction, operands, abandons_waits());
    }
  }

  void print(Builder& b, Value* format, Value* arguments) override {
    call_external(b, "vprintf", b.getInt32Ty(), {format, arguments});
  }

  // LLVM would drop an empty block, and make the copies for the exit's values ahead of the test, where all threads run.
  Value* failure_site(Builder& b, std::int64_t site) override {
    llvm::CallInst* const number =
        call_assembly(b, "mov.b32 $0, $1;", "=r,r,~{memory}", {b.getInt32(entry_.first_site + site)});
    number->addFnAttr(llvm::Attribute::NoMerge);
    return number;
  }

  void record_failure(Builder& b, Value* site, Operands values, Operands thread) override {
    if (entry_.is_kernel) record_gpu_failure(b, site, thread, values);
  }

 private:
  llvm::GlobalVariable* define(const ir::Global& global) {
    if (global.space == ir::Global::Space::Text) return frozen_bytes(module_, global, kGlobalSpace);
    if (global.space == ir::Global::Space::Constant)
      return frozen_bytes(module_, global, fits_constant_bank(global) ? kConstantSpace : kGlobalSpace);
    // Dynamic shared memory must be external: an internal array of no bytes would lose its stores.
    const bool dynamic = global.space == ir::Global::Space::DynamicShared;
    llvm::GlobalVariable* variable = dynamic ? module_.getGlobalVariable("kukri_dynamic_shared") : nullptr;
    if (variable == nullptr) {
      auto* const type = llvm::ArrayType::get(llvm::Type::getInt8Ty(module_.getContext()),
                                              dynamic ? 0 : std::max<std::int64_t>(global.size, 1));
      variable = new llvm::GlobalVariable(
          module_, type, false, dynamic ? llvm::GlobalValue::ExternalLinkage : llvm::GlobalValue::InternalLinkage,
          dynamic ? nullptr : llvm::UndefValue::get(type), dynamic ? "kukri_dynamic_shared" : "kukri_shared", nullptr,
          llvm::GlobalValue::NotThreadLocal, kSharedSpace);
    }
    variable->setAlignment(std::max(llvm::Align(global.alignment), variable->getAlign().valueOrOne()));
    return variable;
  }

  bool fits_constant_bank(const ir::Global& global) const {
    std::int64_t bytes = global.size + global.alignment;
    for (const llvm::GlobalVariable& other : module_.globals()) {
      if (other.getAddressSpace() == kConstantSpace)
        bytes += static_cast<std::int64_t>(other.getValueType()->getArrayNumElements() + other.getAlignment());
    }
    return bytes <= kConstantBankBytes;
  }

  llvm::Module& module_;
  const Entry& entry_;
  bool flushes_;
  std::vector<llvm::GlobalVariable*> globals_;
};

}  // namespace

std::unique_ptr<Machine> make_gpu(llvm::Module& module, const Entry& entry) {
  return std::make_unique<Gpu>(module, entry);
}

Value* read_special(Builder& b, std::int64_t code, std::uint32_t highest) {
  struct Register {
    intrinsic::ID id;
    std::uint32_t lowest, highest;
  };
  static constexpr Register kRegisters[] = {{intrinsic::nvvm_read_ptx_sreg_tid_x, 0, 1023},
                                            {intrinsic::nvvm_read_ptx_sreg_tid_y, 0, 1023},
                                            {intrinsic::nvvm_read_ptx_sreg_tid_z, 0, 63},
                                            {intrinsic::nvvm_read_ptx_sreg_ctaid_x, 0, 0x7FFFFFFE},
                                            {intrinsic::nvvm_read_ptx_sreg_ctaid_y, 0, 65534},
                                            {intrinsic::nvvm_read_ptx_sreg_ctaid_z, 0, 65534},
                                            {intrinsic::nvvm_read_ptx_sreg_ntid_x, 1, 1024},
                                            {intrinsic::nvvm_read_ptx_sreg_ntid_y, 1, 1024},
                                            {intrinsic::nvvm_read_ptx_sreg_ntid_z, 1, 64},
                                            {intrinsic::nvvm_read_ptx_sreg_nctaid_x, 1, 0x7FFFFFFF},
                                            {intrinsic::nvvm_read_ptx_sreg_nctaid_y, 1, 65535},
                                            {intrinsic::nvvm_read_ptx_sreg_nctaid_z, 1, 65535},
                                            {intrinsic::nvvm_read_ptx_sreg_laneid, 0, 31},
                                            {intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size, 0, 1 << 24}};
  const Register& special = kRegisters[code];
  llvm::CallInst* const value = b.CreateIntrinsic(special.id, Operands());
  value->addRangeRetAttr(
      {llvm::APInt(32, special.lowest), llvm::APInt(32, highest != 0 ? highest : special.highest) + 1});
  return value;
}

}  // namespace kukri::codegen
