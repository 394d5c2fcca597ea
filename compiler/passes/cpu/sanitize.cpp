#include "compiler/passes/cpu/sanitize.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "compiler/ir/builder.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/source/generated.hpp"
#include "runtime/cpu/sanitizer/hooks.hpp"

namespace kukri::passes {

using namespace ir;
using rt::cpu::Access;

namespace {

/// A report quotes an expression up to this long.
constexpr std::size_t kLongestQuote = 60;

bool is_atomic(const Instruction& each) { return each.op == Op::Atomic || each.op == Op::CompareSwap; }

/// The language has no `volatile`, so the way in which a plain access is used has to tell that it is part of a
/// protocol.
class Idioms {
 public:
  explicit Idioms(const Function& function) : function_(function), graph_(function), spins_(function.blocks.size()) {
    std::vector<bool> yields(function.blocks.size());
    for (const BlockId block : graph_.order()) {
      const ValueIds& body = function[block].body;
      for (std::size_t at = 0; at < body.size(); ++at) {
        const Instruction& each = function[body[at]];
        if (each.waits_for(Wait::Yield)) yields[index_of(block)] = true;
        if (is_atomic(each)) atomics_.push_back({function.base_of(each.operands.front()), block, at});
      }
    }
    if (std::ranges::none_of(yields, std::identity())) return;
    for (const BlockId header : graph_.order()) {
      const std::vector<BlockId> loop = graph_.loop_at(header);
      if (std::ranges::none_of(loop, [&](BlockId block) -> bool { return yields[index_of(block)]; })) continue;
      for (const BlockId block : loop) spins_[index_of(block)] = true;
    }
  }

  /// A load in a loop that waits, or a first look at an array before an atomic operation on it.
  bool polls(BlockId block, std::size_t at) const {
    const Instruction& load = function_[function_[block].body[at]];
    if (load.reads_afresh() || spins_[index_of(block)]) return true;
    const ValueId base = function_.base_of(load.operands.front());
    return std::ranges::any_of(atomics_, [&](const Place& atomic) {
      return function_.same_value(base, atomic.base) &&
             (block == atomic.block ? at < atomic.at : graph_.dominates(block, atomic.block));
    });
  }

  /// A store that goes past the first cache, or that of an integer straight after a fence: a flag, or a lock's release.
  bool signals(BlockId block, std::size_t at) const {
    const Instruction& store = function_[function_[block].body[at]];
    if (store.cache_hint() == CacheHint::Global || store.cache_hint() == CacheHint::Through) return true;
    if (!is_integer(function_[store.operands[1]].type)) return false;
    while (true) {
      while (at-- > 0) {
        const Instruction& before = function_[function_[block].body[at]];
        const Effect effect = before.effect();
        if (before.op != Op::Wait && (effect == Effect::Read || effect == Effect::Write)) return before.op == Op::Fence;
      }
      if (graph_.predecessors(block).size() != 1 || block == BlockId{}) return false;
      block = graph_.predecessors(block).front();
      at = function_[block].body.size();
    }
  }

 private:
  struct Place {
    ValueId base;
    BlockId block;
    std::size_t at;
  };

  const Function& function_;
  FlowGraph graph_;
  std::vector<bool> spins_;
  std::vector<Place> atomics_;
};

class Instrumenter {
 public:
  Instrumenter(Program& program, Function& function, std::span<const PointerFacts> pointers)
      : program_(program), original_(function), idioms_(original_), uses_(count_uses(function)), b_(function) {
    for (std::size_t i = 0; i < pointers.size(); ++i) {
      if (pointers[i].read_only) unwatched_.insert(original_.parameters()[i]);
    }
    // The cells in which a library function leaves its results.
    for_each_instruction(original_, [&](ValueId, const Instruction& each) {
      if (each.op != Op::Library) return;
      for (const ValueId operand : each.operands) {
        if (original_[operand].op == Op::Local) unwatched_.insert(operand);
      }
    });
  }

  void run() {
    const FlowGraph graph(original_);
    for (const BlockId block : graph.order()) {
      b_.move_to(block);
      b_.function()[block].body.clear();
      const ValueIds& body = original_[block].body;
      for (std::size_t at = 0; at < body.size(); ++at) {
        const Instruction& instruction = original_[body[at]];
        b_.span = instruction.span;
        announce(block, at);
        b_.function()[block].body.push_back(body[at]);
        if (instruction.op == Op::Local && is_watched(body[at])) hook("local", {body[at], b_.i64(instruction.bytes())});
      }
    }
  }

 private:
  bool is_watched(ValueId address) const {
    const ValueId base = original_.base_of(address);
    if (original_[base].op != Op::Global) return !unwatched_.contains(base);
    const Global::Space space = program_.globals[original_[base].global()].space;
    return space == Global::Space::Shared || space == Global::Space::DynamicShared;
  }

  void hook(std::string_view name, ValueIds operands) {
    b_.emit(Op::Library, Repr::Void, std::move(operands),
            program_.intern(std::string(rt::cpu::kHookPrefix).append(name)));
  }

  ValueId site(std::string what) {
    const std::string_view text = b_.span.text();
    if (text.size() <= kLongestQuote && text.find('\n') == std::string_view::npos)
      what.append(", `").append(text) += "`,";
    program_.failure_sites.push_back({"", std::move(what), b_.span.file->path(), b_.span.line()});
    return b_.i64(std::ssize(program_.failure_sites) - 1);
  }

  void access(ValueId address, Repr type, Access kind, const char* what) {
    if (is_watched(address))
      hook("access", {address, b_.i64(byte_size(type)), site(what), b_.i64(static_cast<int>(kind))});
  }

  ValueId bits_of(ValueId value) {
    const int width = bit_width(b_.type_of(value));
    if (!is_integer(b_.type_of(value)))
      value = b_.emit(Op::Bitcast, width == 64 ? Repr::I64 : width == 32 ? Repr::I32 : Repr::I16, {value});
    return b_.resize(value, Repr::I64, false);
  }

  void announce(BlockId block, std::size_t at) {
    const ValueId id = original_[block].body[at];
    const Instruction& each = original_[id];
    const ValueIds& operands = each.operands;
    if (each.op == Op::Load) {
      access(operands[0], each.type, idioms_.polls(block, at) ? Access::Poll : Access::Read, "a read");
    } else if (each.op == Op::Store && idioms_.signals(block, at)) {
      access(operands[0], b_.type_of(operands[1]), Access::Signal, "a write");
    } else if (each.op == Op::Store) {
      hook("write", {operands[0], b_.i64(byte_size(b_.type_of(operands[1]))), site("a write"), bits_of(operands[1])});
    } else if (each.op == Op::Copy) {
      const ValueId target = site("a write");
      site("a read");
      hook("copy", {operands[0], b_.i64(each.bytes()), target, operands[1]});
    } else if (is_atomic(each)) {
      const bool replaces = each.op == Op::Atomic && each.atomic() == Atomic::Exchange;
      const Access kind = uses_[index_of(id)] > 0 ? Access::Observe : replaces ? Access::Signal : Access::Update;
      access(operands[0], each.type, kind, "an atomic operation");
    } else if (each.op == Op::Fence) {
      hook("fence", {b_.constant(Repr::Ptr, 0), b_.i64(each.fence_scope() != FenceScope::Block ? 1 : 0)});
    }
  }

  Program& program_;
  const Function original_;
  Idioms idioms_;
  std::vector<int> uses_;
  std::unordered_set<ValueId> unwatched_;
  Builder b_;
};

}  // namespace

void place_failures(Program& program) {
  std::vector<rt::FailureSite>& sites = program.failure_sites;
  for (const std::size_t index : callees_first(program)) {
    if (program.functions[index].is_builtin) continue;
    for_each_instruction(program.functions[index], [&](ValueId, Instruction& each) {
      if (!each.raises() || each.span.file->path() == kGeneratedFile) return;
      rt::FailureSite site = sites[each.site()];
      if (site.line == each.span.line() && site.file == each.span.file->path()) return;
      sites.push_back({std::move(site.exception), std::move(site.message), each.span.file->path(), each.span.line()});
      each.set_site(sites.size() - 1);
    });
  }
}

void call_sanitizer(Program& program, std::span<const PointerFacts> pointers) {
  for (const std::size_t index : callees_first(program))
    Instrumenter(program, program.functions[index], index == program.entry ? pointers : pointers.first(0)).run();
  // Even a kernel that touches no memory has its barriers and masks watched.
  program.failure_sites.emplace_back();
}

}  // namespace kukri::passes
