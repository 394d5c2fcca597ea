#include "compiler/codegen/host/long_functions.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace kukri::codegen {
namespace {

// In instructions.
constexpr std::size_t kLongestWhole = 1500;
constexpr std::size_t kLongestPiece = 600;
constexpr std::size_t kLongestBlock = 150;
constexpr std::size_t kLongestCrowded = 4000;  ///< Of a function that has too many values in use to be cut.

constexpr std::size_t kMostPassed = 256;

/// Values that cross a wait go through cells. A piece could not keep those of another in registers.
void promote_cells(llvm::Function& function) {
  std::vector<llvm::AllocaInst*> cells;
  for (llvm::Instruction& each : function.getEntryBlock()) {
    auto* const cell = llvm::dyn_cast<llvm::AllocaInst>(&each);
    if (cell != nullptr && llvm::isAllocaPromotable(cell)) cells.push_back(cell);
  }
  llvm::DominatorTree tree(function);
  llvm::PromoteMemToReg(cells, tree);
}

/// From each block's end, so that an instruction moves only once.
void split_long_blocks(llvm::Function& function) {
  for (llvm::BasicBlock& block : llvm::make_early_inc_range(function)) {
    std::vector<llvm::Instruction*> starts;
    std::size_t length = 0;
    for (llvm::Instruction& each : llvm::reverse(block)) {
      if (llvm::isa<llvm::PHINode, llvm::AllocaInst>(each)) break;
      if (++length % kLongestBlock == 0 || llvm::isa<llvm::ReturnInst>(each)) starts.push_back(&each);
    }
    for (llvm::Instruction* const start : starts) block.splitBasicBlock(start);
  }
}

/// The blocks that one block dominates, chosen to be as near to half of the function as may be. Empty if none will do.
std::vector<llvm::BasicBlock*> choose_piece(llvm::Function& function) {
  const llvm::DominatorTree tree(function);
  const llvm::LoopInfo loops(tree);
  llvm::DenseMap<const llvm::Loop*, std::size_t> loop_lengths;
  for (const llvm::BasicBlock& block : function) {
    for (const llvm::Loop* loop = loops.getLoopFor(&block); loop != nullptr; loop = loop->getParentLoop())
      loop_lengths[loop] += block.size();
  }
  const std::size_t total = function.getInstructionCount();
  llvm::DenseMap<const llvm::DomTreeNode*, std::size_t> lengths;
  llvm::BasicBlock* best = nullptr;
  std::size_t best_share = kLongestPiece / 4;  // Of the shorter side.
  for (const llvm::DomTreeNode* const node : llvm::post_order(tree.getRootNode())) {
    llvm::BasicBlock* const block = node->getBlock();
    const std::size_t length = lengths[node] += block->size();
    lengths[node->getIDom()] += length;
    const llvm::Loop* const loop = loops.getLoopFor(block);
    const std::size_t share = std::min(length, total - length);
    if (block->isEntryBlock() || share <= best_share || (loop != nullptr && loop_lengths[loop] <= kLongestPiece))
      continue;
    best = block;
    best_share = share;
  }
  llvm::SmallVector<llvm::BasicBlock*> blocks;
  if (best != nullptr) tree.getDescendants(best, blocks);
  llvm::erase_if(blocks,
                 [](const llvm::BasicBlock* each) { return llvm::isa<llvm::ReturnInst>(each->getTerminator()); });
  return {blocks.begin(), blocks.end()};
}

bool passes_too_much(const llvm::CodeExtractor& extractor, llvm::ArrayRef<llvm::BasicBlock*> blocks) {
  llvm::SetVector<llvm::Value*> inputs;
  llvm::SetVector<llvm::Value*> outputs;
  extractor.findInputsOutputs(inputs, outputs, {});
  const llvm::SmallPtrSet<const llvm::BasicBlock*, 16> inside(blocks.begin(), blocks.end());
  // All the values that go to one phi, as those of a failure's message do, leave the piece as one.
  llvm::SmallPtrSet<const llvm::Value*, 16> results;
  for (const llvm::Value* const output : outputs) {
    const bool is_merged = llvm::all_of(output->users(), [&](const llvm::User* user) {
      return llvm::isa<llvm::PHINode>(user) || inside.contains(llvm::cast<llvm::Instruction>(user)->getParent());
    });
    const auto phi = llvm::find_if(output->users(), llvm::IsaPred<llvm::PHINode>);
    results.insert(is_merged && phi != output->user_end() ? *phi : output);
  }
  return inputs.size() + results.size() > kMostPassed;
}

/// With that many values in use at once, most of them live on the stack in any case.
void leave_unoptimized(llvm::Function& function) {
  function.removeFnAttr(llvm::Attribute::AlwaysInline);
  function.addFnAttr(llvm::Attribute::NoInline);
  function.addFnAttr(llvm::Attribute::OptimizeNone);
}

void cut(llvm::Function& whole) {
  promote_cells(whole);
  split_long_blocks(whole);
  for (std::vector<llvm::Function*> pending = {&whole}; !pending.empty();) {
    llvm::Function& function = *pending.back();
    pending.pop_back();
    const std::size_t length = function.getInstructionCount();
    const std::vector<llvm::BasicBlock*> blocks =
        length > kLongestPiece ? choose_piece(function) : std::vector<llvm::BasicBlock*>();
    if (blocks.empty()) continue;
    llvm::CodeExtractor extractor(blocks);
    if (passes_too_much(extractor, blocks)) {
      if (length > kLongestCrowded) leave_unoptimized(function);
      continue;
    }
    llvm::Function* const piece = extractor.extractCodeRegion(llvm::CodeExtractorAnalysisCache(function));
    if (piece == nullptr) continue;
    piece->removeFnAttr(llvm::Attribute::AlwaysInline);
    piece->addFnAttr(llvm::Attribute::NoInline);
    // Passing values on takes instructions too, so a cut may have gained nothing.
    for (llvm::Function* const part : {&function, piece}) {
      if (part->getInstructionCount() < length) pending.push_back(part);
    }
  }
}

}  // namespace

void cut_long_functions(llvm::Module& module) {
  std::vector<llvm::Function*> long_ones;
  for (llvm::Function& function : module) {
    if (function.getInstructionCount() > kLongestWhole) long_ones.push_back(&function);
  }
  for (llvm::Function* const function : long_ones) cut(*function);
}

}  // namespace kukri::codegen
