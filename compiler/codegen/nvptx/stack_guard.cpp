#include "compiler/codegen/nvptx/stack_guard.hpp"

#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/codegen/nvptx/gpu.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/ir/graph.hpp"
#include "runtime/cuda/stack_floor.hpp"

namespace kukri::codegen {
namespace {

constexpr const char* kFailureRecorder = "kukri_record_failure";  // What record_gpu_failure calls.
constexpr const char* kSiteAttribute = "kukri-recursion-site";

llvm::Value* stack_pointer(Builder& b) {
  return call_assembly(b, "{ .reg .b64 top; stacksave.u64 top; cvt.u32.u64 $0, top; }", "=r,~{memory}", {});
}

/// It never returns and calls nothing, so it needs no stack. In its caller, its registers would enlarge every frame.
llvm::Function* define_overflow(llvm::Module& module, std::int64_t site) {
  Builder b(module.getContext());
  llvm::Function* const function =
      llvm::Function::Create(llvm::FunctionType::get(b.getVoidTy(), false), llvm::GlobalValue::InternalLinkage,
                             fmt::format("kukri_stack_overflow_{}", module.size()), module);
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", function));
  record_gpu_failure(b, b.getInt32(site), {}, std::vector<llvm::Value*>(rt::kFailureValues, b.getInt64(0)));
  auto& record = llvm::cast<llvm::CallInst>(b.GetInsertBlock()->back());
  call_assembly(b, "exit;", "~{memory}", {});
  b.CreateRetVoid();
  llvm::InlineFunctionInfo unused;
  llvm::InlineFunction(record, unused);
  return function;
}

/// Raises unless there is room for another frame as large as this one. Nothing of the check lives across a call, so it
/// makes the frame no larger.
void check_room(llvm::Function& function) {
  const auto site = static_cast<std::int64_t>(function.getFnAttributeAsParsedInteger(kSiteAttribute));
  function.setMemoryEffects(llvm::MemoryEffects::unknown());
  function.removeFnAttr(llvm::Attribute::WillReturn);
  llvm::BasicBlock& entry = function.getEntryBlock();
  llvm::BasicBlock* const body = entry.splitBasicBlock(entry.getFirstNonPHIOrDbgOrAlloca());
  entry.getTerminator()->eraseFromParent();
  Builder b(&entry);
  llvm::Value* const here = stack_pointer(b);
  llvm::Value* const frame = b.CreateSub(function.getArg(function.arg_size() - 1), here);
  llvm::Value* const floor = call_assembly(b, "ld.global.u32 $0, [kukri_stack_floor];", "=r,~{memory}", {});
  emit_if(b, b.CreateICmpSLT(b.CreateSub(here, frame), floor), [&] {
    b.CreateCall(define_overflow(*function.getParent(), site));
    call_assembly(b, "exit;", "~{memory}", {});  // So that ptxas keeps nothing across the call.
  });
  b.CreateBr(body);
}

}  // namespace

bool calls_itself(const llvm::Function& function) {
  return std::ranges::any_of(function.users(), [&](const llvm::User* call) {
    return llvm::cast<llvm::Instruction>(call)->getFunction() == &function;
  });
}

bool has_recursion(const Entry& entry) {
  const auto recurses = [&](std::size_t index) { return ir::calls_itself(entry.program, index); };
  return std::ranges::any_of(ir::callees_first(entry.program), recurses);
}

bool needs_stack_guard(const Entry& entry) {
  return entry.is_kernel && entry.abi == Abi::Kukri && has_recursion(entry);
}

void mark_recursion(const Entry& entry, std::span<llvm::Function* const> functions) {
  if (!needs_stack_guard(entry)) return;
  const std::vector<rt::FailureSite>& sites = entry.program.failure_sites;
  for (const std::size_t index : ir::callees_first(entry.program)) {
    if (!ir::calls_itself(entry.program, index)) continue;
    const ir::Function& function = entry.program.functions[index];
    const std::string message = rt::cuda::stack_overflow_message(function.name);
    const auto site = std::ranges::find_if(sites, [&](const rt::FailureSite& each) {
      return each.message == message && each.line == function.span.line() && each.file == function.span.file->path();
    });
    if (site != sites.end()) functions[index]->addFnAttr(kSiteAttribute, std::to_string(site - sites.begin()));
  }
}

void guard_stack(llvm::Module& module) {
  std::vector<llvm::Function*> recursive;
  for (llvm::Function& function : module) {
    if (function.hasFnAttribute(kSiteAttribute) && calls_itself(function)) recursive.push_back(&function);
  }
  if (recursive.empty()) return;
  // LLVM may have changed the parameters of the recorder that is there, so the checks get one of their own.
  if (llvm::Function* const recorder = module.getFunction(kFailureRecorder)) recorder->setName("kukri_record_raise");
  // Each is also given its caller's stack pointer.
  for (llvm::Function* const function : recursive) check_room(append_parameter(*function, stack_pointer));
  module.getFunction(kFailureRecorder)->eraseFromParent();
  // The floor stays 0, and so checks nothing, when another program launches the PTX.
  module.appendModuleInlineAsm(fmt::format(R"(.weak .global .align 4 .u32 kukri_stack_floor;
.weak .entry {}(.param .u32 stack_bytes)
{{
	.reg .b64 top;
	.reg .b32 floor, bytes;
	stacksave.u64 top;
	cvt.u32.u64 floor, top;
	ld.param.u32 bytes, [stack_bytes];
	sub.u32 floor, floor, bytes;
	st.global.u32 [kukri_stack_floor], floor;
	ret;
}})",
                                           rt::cuda::kFindStackFloor));
}

}  // namespace kukri::codegen
