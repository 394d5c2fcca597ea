// Makes a function of each stretch of a CPU kernel between waits. A region that starts inside a loop can reach a
// value both from the frame and from its definition, so such values go through local cells, which LLVM removes.
#include <algorithm>
#include <unordered_set>

#include "compiler/ir/builder.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/passes/cpu/cuts.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/source/diagnostic.hpp"

namespace kukri::passes {

using namespace ir;
using rt::cpu::Slot;

namespace {

/// Each costs a comparison of the threads' values whenever the region runs.
constexpr int kMostCommon = 4;

class RegionBuilder {
 public:
  RegionBuilder(const Function& kernel, const Cuts& cuts)
      : kernel_(kernel), cuts_(cuts), region_{.name = kernel.name, .span = kernel.span}, b_(region_) {}

  /// The region that follows this cut, or for null the kernel's start.
  Function build(const Cut* from) {
    b_.span = kernel_.span;
    b_.move_to(prologue_ = b_.new_block());
    for (const ValueId parameter : kernel_.parameters())
      copies_[parameter] = b_.parameter(prologue_, kernel_[parameter].type);
    store(rt::cpu::kNextRegion, b_.i32(rt::cpu::kExited));
    if (from != nullptr) restore(*from);
    const BlockId first = block_for(from != nullptr ? from->start : BlockId{});
    // Taking blocks as they are first reached puts each after those that dominate it.
    for (std::size_t copied = 0; copied < reached_.size();) copy_block(reached_[copied++]);
    for (const auto& [block, cut] : stops_) save(block, *cut);
    b_.move_to(prologue_);
    b_.jump(first);
    return std::move(region_);
  }

 private:
  ValueId address(Slot slot) {
    return b_.emit(Op::ThreadSlot, Repr::Ptr, {}, slot.offset, static_cast<std::int32_t>(slot.size));
  }
  void store(Slot slot, ValueId value) { b_.store(address(slot), value, static_cast<int>(slot.size)); }
  ValueId load(Slot slot, Repr type) { return b_.load(type, address(slot), static_cast<int>(slot.size)); }

  template <class Make>
  ValueId in_prologue(Make make) {
    const BlockId current = b_.block();
    b_.move_to(prologue_);
    const ValueId value = make();
    b_.move_to(current);
    return value;
  }

  /// Where a value that is live at some cut is held while the region runs.
  ValueId cell(ValueId id) {
    if (!copies_.contains(id))
      copies_[id] = in_prologue([&] { return b_.local(byte_size(kernel_[id].type), byte_size(kernel_[id].type)); });
    return copies_[id];
  }

  void define(ValueId id, ValueId copy) {
    if (cuts_.slots.contains(id)) {
      b_.store(cell(id), copy, byte_size(kernel_[id].type));
    } else {
      copies_[id] = copy;
    }
  }

  ValueId use(ValueId id) {
    const Instruction& original = kernel_[id];
    if (!cuts_.recomputed[index_of(id)])
      return cuts_.slots.contains(id) ? b_.load(original.type, cell(id), byte_size(original.type)) : copies_.at(id);
    if (!copies_.contains(id)) {
      const ValueId copy = in_prologue([&] {
        return original.is(kLiteral)      ? region_.add(original)
               : original.op == Op::Local ? address(cuts_.slots.at(id))
                                          : copy_of(original);
      });
      copies_[id] = copy;
    }
    return copies_[id];
  }

  ValueId copy_of(const Instruction& original) {
    ValueIds operands;
    for (const ValueId operand : original.operands) operands.push_back(use(operand));
    return b_.emit_like(original, std::move(operands));
  }

  BlockId block_for(BlockId original) {
    const auto [entry, added] = blocks_.try_emplace(original);
    if (!added) return entry->second;
    reached_.push_back(original);
    return entry->second = b_.new_block();
  }

  /// A parameter that names a slot. Threads that agree on it are run together, and it is read once for them all.
  ValueId common(Slot slot, Repr type) {
    const ValueId parameter = b_.parameter(prologue_, type);
    region_[parameter].set_slot(slot);
    return parameter;
  }

  void restore(const Cut& cut) {
    int room = kMostCommon;
    for (const ValueId id : cut.live) {
      const Repr type = kernel_[id].type;
      if (cuts_.common[index_of(id)] && room-- > 0) {
        define(id, common(cuts_.slots.at(id), type));
        continue;
      }
      define(id, id == cut.wait ? b_.resize(load(rt::cpu::kResult, Repr::I64), type, false)
                                : load(cuts_.slots.at(id), type));
    }
    changed_.insert(cut.wait);
  }

  void copy_block(BlockId id) {
    const Block& block = kernel_[id];
    b_.move_to(blocks_.at(id));
    for (const ValueId parameter : id == BlockId{} ? ValueIds() : block.parameters) {
      define(parameter, b_.parameter(b_.block(), kernel_[parameter].type));
      changed_.insert(parameter);
    }
    for (const ValueId value : block.body) {
      b_.span = kernel_[value].span;
      if (kernel_[value].op == Op::Wait) return stop_at(value);
      if (!cuts_.recomputed[index_of(value)]) define(value, copy_of(kernel_[value]));
      changed_.insert(value);
    }
    std::vector<BlockId> targets;
    for (const BlockId target : block.targets) targets.push_back(block_for(target));
    region_[b_.block()].targets = std::move(targets);
    region_[b_.block()].cases = block.cases;
  }

  void stop_at(ValueId id) {
    const Instruction& wait = kernel_[id];
    const auto cut = std::ranges::find(cuts_.cuts, id, &Cut::wait);
    store(rt::cpu::kNextRegion, b_.i32(cut - cuts_.cuts.begin() + 1));
    if (rt::cpu::is_warp_operation(wait.wait())) store(rt::cpu::kLaneMask, use(wait.operands[0]));
    if (wait.type != Repr::Void) {
      store(rt::cpu::kOperand, b_.resize(use(wait.operands[1]), Repr::I64, false));
      store(rt::cpu::kSourceLane, b_.resize(use(wait.operands[2]), Repr::I64, false));
    }
    stops_.emplace_back(b_.block(), &*cut);
  }

  /// What this region never defines is in the frame already.
  void save(BlockId block, const Cut& cut) {
    b_.move_to(block);
    for (const ValueId id : cut.live) {
      if (id != cut.wait && changed_.contains(id)) store(cuts_.slots.at(id), use(id));
    }
    b_.end(Op::Return, {});
  }

  const Function& kernel_;
  const Cuts& cuts_;
  Function region_;
  Builder b_;
  BlockId prologue_{};
  std::unordered_map<ValueId, ValueId> copies_;
  std::unordered_set<ValueId> changed_;
  std::unordered_map<BlockId, BlockId> blocks_;
  std::vector<BlockId> reached_;
  std::vector<std::pair<BlockId, const Cut*>> stops_;
};

/// All that waits has been inlined, except under a recursive function. There a spin loop goes without its yield.
void refuse_waits_in_callees(const Program& program) {
  for (const std::size_t index : callees_first(program)) {
    for_each_instruction(program.functions[index], [&](ValueId, const Instruction& instruction) {
      if (instruction.op != Op::Wait || instruction.waits_for(Wait::Yield) || instruction.waits_for(Wait::Step)) return;
      Diagnostic(Code::Target, instruction.span,
                 "the CPU target cannot synchronise threads inside the recursion of '{}'",
                 program.functions[index].name)
          .help("turn the recursion into a loop")
          .raise();
    });
  }
}

}  // namespace

void cut_regions(Program& program) {
  Function kernel = program.functions[program.entry];
  const Cuts cuts = make_cuts(kernel);
  if (cuts.cuts.empty()) {
    program.regions = {{program.entry, Wait::Nothing, kernel.span}};
  } else {
    const auto add = [&](const Cut* from, Wait wait, Span span) {
      program.regions.push_back({program.functions.size(), wait, span});
      program.functions.push_back(RegionBuilder(kernel, cuts).build(from));
    };
    add(nullptr, Wait::Nothing, kernel.span);
    for (const Cut& cut : cuts.cuts) add(&cut, kernel[cut.wait].wait(), kernel[cut.wait].span);
    program.frame_bytes = cuts.frame_bytes;
  }
  refuse_waits_in_callees(program);
}

}  // namespace kukri::passes
