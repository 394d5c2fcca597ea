#include "compiler/codegen/functions.hpp"

#include <llvm/IR/MDBuilder.h>

#include "compiler/codegen/codegen.hpp"
#include "compiler/codegen/instructions.hpp"
#include "compiler/codegen/nvptx/foreign.hpp"
#include "compiler/codegen/variables.hpp"
#include "compiler/ir/graph.hpp"

namespace kukri::codegen {
namespace {

using ir::Op;
using llvm::Value;

bool raises(const ir::Instruction& instruction) { return instruction.raises(); }
bool can_be_abandoned(const ir::Instruction& instruction) {
  return instruction.waits_for(ir::Wait::Yield) || instruction.waits_for(ir::Wait::Grid);
}

/// A spin loop's back edge needs it. In a loop that it has unrolled, ptxas gives the warp's other lanes no turn, so the
/// holder of a lock would wait until they had used up their tries.
void keep_rolled(llvm::BranchInst& back_edge) {
  llvm::LLVMContext& context = back_edge.getContext();
  llvm::MDNode* const option = llvm::MDNode::get(context, llvm::MDString::get(context, "llvm.loop.unroll.disable"));
  llvm::MDNode* const loop = llvm::MDNode::getDistinct(context, {nullptr, option});
  loop->replaceOperandWith(0, loop);
  back_edge.setMetadata(llvm::LLVMContext::MD_loop, loop);
}

/// What the emitters of one program's functions share.
struct Shared {
  const ir::Program& program;
  Machine& machine;
  Lines& lines;
  std::vector<bool> has_status;
  std::vector<llvm::Function*> functions;
};

class Emitter {
 public:
  Emitter(Shared& shared, std::size_t index)
      : shared_(shared),
        machine_(shared.machine),
        source_(shared.program.functions[index]),
        function_(*shared.functions[index]),
        has_status_(shared.has_status[index]),
        b_(llvm::BasicBlock::Create(function_.getContext(), "", &function_)),
        values_(source_.values.size()),
        blocks_(source_.blocks.size()) {}

  void run() {
    shared_.lines.start_function(b_, source_.span, source_.name);
    if (llvm::DIBuilder* const dwarf = shared_.lines.dwarf()) variables_.declare(b_, *dwarf, source_.variables);
    const ir::FlowGraph graph(source_);
    for (const ir::BlockId id : graph.order()) open_block(id);
    for (const ir::BlockId id : graph.order()) {
      b_.SetInsertPoint(blocks_[index_of(id)]);
      for (const ir::ValueId value : source_[id].body) {
        const ir::Instruction& instruction = source_[value];
        shared_.lines.move_to(b_, instruction.span);
        llvm::SmallVector<Value*, 4> operands;
        for (const ir::ValueId operand : instruction.operands) operands.push_back(value_of(operand));
        if (value == source_[id].body.back()) {
          end_block(source_[id], instruction, operands);
        } else {
          values_[index_of(value)] = lower(instruction, operands);
        }
      }
    }
    if (!failures_.empty()) emit_cold_exit();
  }

 private:
  /// A block that raises.
  struct Failure {
    llvm::BasicBlock* block;
    std::int64_t site;
    std::vector<Value*> values;
  };

  llvm::Type* type_of(Repr type) const { return llvm_type(function_.getContext(), type); }

  void open_block(ir::BlockId id) {
    const bool is_entry = id == ir::BlockId{};
    if (!is_entry) b_.SetInsertPoint(new_block(b_));
    blocks_[index_of(id)] = b_.GetInsertBlock();
    std::size_t position = function_.arg_size() - source_.parameters().size();
    for (const ir::ValueId parameter : source_[id].parameters) {
      values_[index_of(parameter)] = is_entry ? static_cast<Value*>(function_.getArg(position++))
                                              : b_.CreatePHI(type_of(source_[parameter].type), 2);
    }
  }

  Value* value_of(ir::ValueId id) {
    const ir::Instruction& value = source_[id];
    if (value.op == Op::Global) return machine_.global(b_, value.global());
    if (value.op != Op::Constant) return values_[index_of(id)];
    return b_.CreateBitOrPointerCast(b_.getIntN(bit_width(value.type), value.bits()), type_of(value.type));
  }

  void return_with(Operands results, int status) {
    if (function_.getReturnType()->isVoidTy()) {
      b_.CreateRetVoid();
      return;
    }
    Value* all = llvm::Constant::getNullValue(function_.getReturnType());
    for (unsigned i = 0; i < results.size(); ++i) all = b_.CreateInsertValue(all, results[i], i);
    b_.CreateRet(has_status_ ? b_.CreateInsertValue(all, b_.getInt32(status), source_.results.size()) : all);
  }

  void end_thread_if(Value* condition) {
    emit_if(b_, condition, [this] { return_with({}, 1); });
  }

  void check(std::int64_t site, Operands operands) {
    llvm::BasicBlock* const failing = new_block(b_);
    llvm::BasicBlock* const passing = new_block(b_);
    b_.CreateCondBr(operands.front(), passing, failing, llvm::MDBuilder(b_.getContext()).createLikelyBranchWeights());
    failures_.push_back({failing, site, operands.drop_front()});
    b_.SetInsertPoint(passing);
  }

  /// Every failure of the function leaves through this one block.
  void emit_cold_exit() {
    llvm::BasicBlock* const exit = new_block(b_);
    b_.SetInsertPoint(exit);
    llvm::PHINode* const site = b_.CreatePHI(b_.getInt32Ty(), failures_.size());
    std::vector<Value*> values;
    for (const Failure& failure : failures_) {
      while (values.size() < failure.values.size()) values.push_back(b_.CreatePHI(b_.getInt64Ty(), failures_.size()));
    }
    for (const Failure& failure : failures_) {
      Builder cold(failure.block);
      site->addIncoming(machine_.failure_site(cold, failure.site), failure.block);
      cold.CreateBr(exit);
      for (std::size_t i = 0; i < values.size(); ++i) {
        Value* const given = i < failure.values.size() ? failure.values[i] : llvm::UndefValue::get(b_.getInt64Ty());
        llvm::cast<llvm::PHINode>(values[i])->addIncoming(given, failure.block);
      }
    }
    values.resize(rt::kFailureValues, b_.getInt64(0));
    const auto index = [&](std::size_t i) {
      return b_.CreateTrunc(value_of(source_.parameters()[source_.thread_index[i]]), b_.getInt32Ty());
    };
    std::vector<Value*> thread;
    for (std::size_t i = 0; i < source_.thread_index.size(); i += 3)
      thread.push_back(b_.CreateURem(b_.CreateUDiv(index(i), index(i + 1)), index(i + 2)));
    machine_.record_failure(b_, site, values, thread);
    return_with({}, 1);
  }

  Value* call(std::size_t callee, Operands operands) {
    std::vector<Value*> arguments;
    for (std::size_t i = 0; i < function_.arg_size() - source_.parameters().size(); ++i)
      arguments.push_back(function_.getArg(i));
    arguments.insert(arguments.end(), operands.begin(), operands.end());
    Value* const results = b_.CreateCall(shared_.functions[callee], arguments);
    if (shared_.has_status[callee] && shared_.program.functions[callee].thread_index.empty())
      end_thread_if(
          b_.CreateIsNotNull(b_.CreateExtractValue(results, shared_.program.functions[callee].results.size())));
    return results;
  }

  Value* lower(const ir::Instruction& instruction, Operands operands) {
    switch (instruction.op) {
      case Op::Call:
        if (instruction.is_seldom_called()) shared_.functions[instruction.callee()]->addFnAttr(kSeldomCalled);
        return call(instruction.callee(), operands);
      case Op::Check: check(instruction.site(), operands); return nullptr;
      case Op::Assigned: variables_.assign(b_, instruction.variable(), operands); return nullptr;
      case Op::Result: return b_.CreateExtractValue(operands.front(), instruction.position());
      case Op::Library:
        return machine_.library(b_, shared_.program.strings[instruction.text()], type_of(instruction.type), operands);
      case Op::Foreign: return call_foreign(b_, *shared_.program.foreign[instruction.foreign()], operands);
      case Op::Print: machine_.print(b_, operands.front(), spill(b_, operands.drop_front())); return nullptr;
      case Op::Assembly:
      case Op::Special:
      case Op::Fence:
      case Op::Sleep:
      case Op::ThreadSlot:
      case Op::Wait: {
        Value* const result = machine_.lower(b_, instruction, operands);
        if (can_be_abandoned(instruction) && machine_.abandons_waits()) end_thread_if(result);
        return result;
      }
      case Op::Load:
      case Op::Store:
        if (Value* const hinted = instruction.has_cache_hint() ? machine_.lower(b_, instruction, operands) : nullptr)
          return hinted;
        break;
      case Op::FDiv:
      case Op::Sqrt:
        if (Value* const approximate =
                instruction.is_approximate() ? machine_.lower(b_, instruction, operands) : nullptr)
          return approximate;
        break;
      default: break;
    }
    if (instruction.is(ir::kComputation)) return lower_arithmetic(b_, instruction, operands);
    return lower_memory(b_, instruction, operands, machine_.atomic_scope());
  }

  void end_block(const ir::Block& block, const ir::Instruction& end, Operands operands) {
    const auto target = [&](std::size_t i) { return blocks_[index_of(block.targets[i])]; };
    if (end.op == Op::Jump) {
      const ir::ValueIds& parameters = source_[block.targets.front()].parameters;
      for (std::size_t i = 0; i < operands.size(); ++i)
        llvm::cast<llvm::PHINode>(values_[index_of(parameters[i])])->addIncoming(operands[i], b_.GetInsertBlock());
      llvm::BranchInst* const jump = b_.CreateBr(target(0));
      const auto yields = [this](ir::ValueId id) { return source_[id].waits_for(ir::Wait::Yield); };
      if (end.is_seldom_called() || std::ranges::any_of(block.body, yields)) keep_rolled(*jump);
    } else if (end.op == Op::Branch) {
      const bool fails = source_[source_[block.targets.front()].body.back()].op == Op::Fail;
      b_.CreateCondBr(operands.front(), target(0), target(1),
                      fails ? llvm::MDBuilder(b_.getContext()).createUnlikelyBranchWeights() : nullptr);
    } else if (end.op == Op::Switch) {
      llvm::SwitchInst* const choice = b_.CreateSwitch(operands.front(), target(block.cases.size()));
      auto* const type = llvm::cast<llvm::IntegerType>(operands.front()->getType());
      for (std::size_t i = 0; i < block.cases.size(); ++i)
        choice->addCase(llvm::ConstantInt::getSigned(type, block.cases[i]), target(i));
    } else if (end.op == Op::Return) {
      return_with(operands, 0);
    } else {
      failures_.push_back({b_.GetInsertBlock(), static_cast<std::int64_t>(end.site()), operands});
    }
  }

  Shared& shared_;
  Machine& machine_;
  const ir::Function& source_;
  llvm::Function& function_;
  bool has_status_;
  Builder b_;
  std::vector<Value*> values_;
  std::vector<llvm::BasicBlock*> blocks_;
  std::vector<Failure> failures_;
  Variables variables_;
};

llvm::Function* declare(const Shared& shared, std::size_t index, llvm::Module& module) {
  llvm::LLVMContext& context = module.getContext();
  const ir::Function& source = shared.program.functions[index];
  std::vector<llvm::Type*> parameters = shared.machine.hidden_parameters();
  std::vector<llvm::Type*> results;
  for (const ir::ValueId parameter : source.parameters())
    parameters.push_back(llvm_type(context, source[parameter].type));
  for (const Repr result : source.results) results.push_back(llvm_type(context, result));
  if (shared.has_status[index]) results.push_back(llvm::Type::getInt32Ty(context));
  // PTX has no way to return an empty struct.
  llvm::Type* const returned =
      results.empty() ? llvm::Type::getVoidTy(context) : llvm::StructType::get(context, results);
  auto* const type = llvm::FunctionType::get(returned, parameters, false);
  auto* const function = llvm::Function::Create(type, llvm::GlobalValue::InternalLinkage,
                                                "kukri_function_" + ptx_symbol(source.name), module);
  shared.machine.set_attributes(*function);
  return function;
}

}  // namespace

std::vector<llvm::Function*> emit_functions(const ir::Program& program, llvm::Module& module, Machine& machine,
                                            Lines& lines) {
  const auto raises_or_gives_up = [](const ir::Instruction& instruction) {
    return raises(instruction) || can_be_abandoned(instruction);
  };
  Shared shared{program,
                machine,
                lines,
                functions_reaching(program, machine.abandons_waits() ? +raises_or_gives_up : raises),
                {}};
  shared.functions.resize(program.functions.size());
  for (const std::size_t index : callees_first(program)) {
    shared.functions[index] = declare(shared, index, module);
    Emitter(shared, index).run();
  }
  return std::move(shared.functions);
}

}  // namespace kukri::codegen
