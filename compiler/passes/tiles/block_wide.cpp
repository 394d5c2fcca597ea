// Checks the operations that a whole block makes, and puts the barriers round them that order memory.
#include <ranges>

#include "compiler/analysis/writes.hpp"
#include "compiler/passes/tiles/tiles.hpp"
#include "compiler/passes/tiles/variation.hpp"
#include "compiler/source/diagnostic.hpp"

namespace kukri::passes::tiles {

using namespace ir;

namespace {

bool is_on_tiles(const Instruction& each) { return each.is(kTile); }

void require_of_elements_alone(const Program& program, const Instruction& call, const std::vector<bool>& acts,
                               const analysis::WrittenParameters& written) {
  if (!program.functions[call.callee()].is_elementwise) return;
  if (!acts[call.callee()] && std::ranges::count(written[call.callee()], true) == 0) return;
  Diagnostic(Code::Divergent, call.span,
             "a function of a tile's elements cannot store, print, wait, use tiles or ask which thread it is")
      .help("any thread may run it, and several may; return a value, or hand out elements with tile.to_threads()")
      .raise();
}

void require_together(const Source& source, const Variation& variation, BlockId block, const Instruction& each) {
  const char* const what = each.is(kTile) ? "operation on tiles" : "collective operation";
  if (const std::optional<Span>& parting = variation.parting(block)) {
    Diagnostic(Code::Divergent, each.span, "every thread of the block must come to this {}, and some may not", what)
        .note(*parting, "threads can go different ways here")
        .help("{}", each.is(kTile) ? "do it before the test, or drop the test: loads pad a tile, and stores clip it"
                                   : "let every thread come, with a neutral value such as 0 if it has none")
        .raise();
  }
  const auto varies = [&](ValueId operand) { return variation.varies(operand); };
  if (each.op != Op::FromThreads && std::ranges::any_of(each.operands, varies)) {
    Diagnostic(Code::Divergent, each.span, "every thread must give this {} the same operands, and they may differ",
               what)
        .help("work them out from blockIdx and the arguments, or gather the threads' values with tile.from_threads()")
        .raise();
  }
  if (std::ranges::any_of(tile_operands(source.function, each), [&](ValueId id) { return !source.tiles.contains(id); }))
    Diagnostic(Code::Operands, each.span, "no tile has been assigned to this by now").raise();
}

/// A tile has no address, so it can only be passed on as a variable is.
void require_in_sight(const Source& source, BlockId block, ValueId id) {
  const Instruction& each = source[id];
  for (std::size_t i = 0; i < each.operands.size() && !each.is(kTile) && each.op != Op::Assigned; ++i) {
    const auto tile = source.tiles.find(each.operands[i]);
    if (tile == source.tiles.end()) continue;
    const ValueId heir = each.op == Op::Jump ? source.function[source.function[block].targets[0]].parameters[i] : id;
    if (source.tiles.contains(heir) && source.tiles.at(heir).field() == tile->second.field()) continue;
    Diagnostic(Code::Operands, each.span, "a tile cannot be kept here")
        .help("keep it in a variable or a tuple that always has tiles of one shape and dtype there")
        .raise();
  }
}

/// What may have happened since the last barrier, or may happen later.
enum Event : std::uint8_t { kRead = 1, kWritten = 2, kRaised = 4, kOnTiles = 8 };

class Ordering final : public Rewrite {
 public:
  explicit Ordering(Program& program)
      : Rewrite(program),
        variation_(program, source_),
        written_(analysis::written_parameters(program)),
        raises_(functions_reaching(program, [](const Instruction& each) { return each.raises(); })),
        loads_(functions_reaching(program, [](const Instruction& each) { return each.is(kAccess | kOpaque); })),
        before_(source_.function.blocks.size()),
        later_(source_.function.values.size()) {
    check();
    look_ahead();
    for (std::vector<unsigned> known; std::exchange(known, before_) != before_;) carry_events();
    is_emitting_ = true;
  }

 private:
  void check() const {
    const std::vector<bool> acts = functions_reaching(program_, [](const Instruction& each) {
      return each.op == Op::Print || each.is(kBlockWide) || (is_threads_own(each) && !each.is(kOpaque));
    });
    for (const BlockId block : source_.order) {
      for (const ValueId id : source_.function[block].body) {
        const Instruction& each = source_[id];
        if (each.op == Op::Call) require_of_elements_alone(program_, each, acts, written_);
        if (each.is(kBlockWide)) require_together(source_, variation_, block, each);
        require_in_sight(source_, block, id);
      }
    }
  }

  unsigned events_of(BlockId block, ValueId id) const {
    const Instruction& each = source_[id];
    if (each.op == Op::TileLoad) return kRead;
    if (each.op == Op::TileStore || each.op == Op::TileAdd) return kWritten;
    if (each.op == Op::TileMap || each.op == Op::TileReduce || each.op == Op::TileScan) {
      const std::size_t callee = element_call(source_.function, each).callee();
      return (raises_[callee] ? kRaised : 0) | (loads_[callee] ? kRead : 0);
    }
    if (is_for_elements(program_, source_.function, each)) return 0;
    const bool calls = each.op == Op::Call;
    const bool is_alone = variation_.parting(block) || variation_.varies(id);
    unsigned events = is_alone && (each.raises() || (calls && raises_[each.callee()])) ? kRaised : 0;
    if (each.is(kOpaque)) events |= kRead | kWritten;
    for (std::size_t i = 0; (calls || each.is(kAccess)) && i < each.operands.size(); ++i) {
      const ValueId operand = each.operands[i];
      if (source_[operand].type != Repr::Ptr || source_[source_.function.base_of(operand)].op == Op::Local) continue;
      events |= analysis::writes_through(each, i, written_) ? kWritten : kRead;
    }
    return events;
  }

  /// Finds the threads' own accesses that may follow each instruction, and whether tiles may.
  void look_ahead() {
    std::vector<unsigned> from(source_.function.blocks.size());
    for (std::vector<unsigned> known; std::exchange(known, from) != from;) {
      for (const BlockId block : std::views::reverse(source_.order)) {
        unsigned events = 0;
        for (const BlockId target : source_.function[block].targets) events |= from[index_of(target)];
        for (const ValueId id : std::views::reverse(source_.function[block].body)) {
          later_[index_of(id)] = events;
          events |= source_[id].is(kTile) ? kOnTiles : events_of(block, id);
        }
        from[index_of(block)] = events;
      }
    }
  }

  /// Carries what has happened along each edge.
  void carry_events() {
    for (const BlockId block : source_.order) {
      begin(block);
      const ValueIds& body = source_.function[block].body;
      for (const ValueId id : std::span(body).first(body.size() - 1)) visit(id, source_[id]);
      ValueIds none;
      leave(block, none);
    }
  }

  void begin(BlockId block) override {
    block_ = block;
    events_ = before_[index_of(block)];
    if (is_emitting_ && block == BlockId{} && program_.tile_threads > 0) require_block_size();
  }

  void visit(ValueId id, const Instruction& each) override {
    const unsigned own = events_of(block_, id);
    if (each.is(kTile) && !is_pure(source_.function, each)) end_if_raised();
    if (each.op == Op::TileProduct || each.op == Op::TileScalar || each.op == Op::ToThreads) end_if_raised();
    if (each.is(kTile) && conflict(events_, own)) barrier();
    if (is_emitting_) emit(id, each);
    events_ |= own;
    if (each.is(kTile) && conflict(own, later_[index_of(id)])) barrier();
    if (each.op == Op::Wait && rt::cpu::is_barrier(each.wait()) && !variation_.parting(block_)) events_ &= kRaised;
  }

  void leave(BlockId block, ValueIds& operands) override {
    const Block& own = source_.function[block];
    const analysis::Loop* const loop = own.targets.size() == 1 ? source_.loops.innermost(own.targets[0]) : nullptr;
    // Otherwise each pass of the loop would have the test.
    if (loop != nullptr && !loop->holds(block) && !variation_.parting(block) &&
        (later_[index_of(own.body.back())] & kOnTiles) != 0)
      end_if_raised();
    for (const BlockId target : own.targets) before_[index_of(target)] |= events_;
    for (std::size_t i = 0; own.targets.size() == 1 && i < operands.size(); ++i)
      operands[i] = as_tile_for(source_.function[own.targets[0]].parameters[i], operands[i]);
  }

  static bool conflict(unsigned first, unsigned second) {
    constexpr unsigned kAccessed = kRead | kWritten;
    return (first & kAccessed) != 0 && (second & kAccessed) != 0 && ((first | second) & kWritten) != 0;
  }

  void barrier() {
    if (is_emitting_) b_.wait(Wait::Barrier);
    events_ &= kRaised;
  }

  /// The rest would wait for that thread, or take what it has never given.
  void end_if_raised() {
    if ((events_ & kRaised) == 0) return;
    events_ = 0;
    if (!is_emitting_) return;
    const ValueId running =
        b_.emit(Op::Wait, Repr::I32, {b_.i32(-1), b_.boolean(true), b_.i32(0)}, static_cast<int>(Wait::BarrierCount));
    const auto [whole, broken] = b_.branch(b_.op(Op::Eq, {running, b_.i32(program_.tile_threads)}));
    b_.move_to(broken);
    b_.end(Op::Return, {});
    b_.move_to(whole);
  }

  void require_block_size() {
    const Span span = source_.function.span;
    program_.failure_sites.push_back(
        {"ValueError", fmt::format("this kernel's tiles need blocks of {} threads", program_.tile_threads),
         span.file->path(), span.line()});
    ValueId count = b_.i32(1);
    for (int axis = 0; axis < 3; ++axis) count = b_.op(Op::Mul, {count, b_.special(Special::BlockDim, axis)});
    b_.op(Op::Check, {b_.op(Op::Eq, {count, b_.i32(program_.tile_threads)})}, std::ssize(program_.failure_sites) - 1);
  }

  /// A variable that is not yet bound holds a number in place of its tile.
  ValueId as_tile_for(ValueId heir, ValueId given) {
    if (!source_.tiles.contains(heir) || source_.tiles.contains(given)) return given;
    const TileType type = source_.tiles.at(heir);
    return b_.emit(Op::TileFull, Repr::I32, {b_.constant(type.element, 0)}, 0, type.field());
  }

  void emit(ValueId id, const Instruction& each) {
    const auto is_tile = [this](ValueId value) { return source_.tiles.contains(value); };
    if (each.op == Op::Collective || (each.op == Op::Assigned && std::ranges::any_of(each.operands, is_tile))) return;
    if (each.op != Op::Select || !is_tile(id)) return keep(id);
    const BlockId after = b_.new_block();
    replacements_.add(id, b_.parameter(after, Repr::I32));
    const auto [yes, no] = b_.branch(each.operands[0]);
    for (const auto& [side, given] : {std::pair(yes, each.operands[1]), std::pair(no, each.operands[2])}) {
      b_.move_to(side);
      b_.jump(after, {as_tile_for(id, given)});
    }
    b_.move_to(after);
  }

  const Variation variation_;
  const analysis::WrittenParameters written_;
  const std::vector<bool> raises_, loads_;
  std::vector<unsigned> before_;  ///< For each block.
  std::vector<unsigned> later_;   ///< For each instruction.
  BlockId block_{};
  unsigned events_ = 0;
  bool is_emitting_ = false;
};

}  // namespace

void check_block_wide(Program& program, bool is_kernel) {
  if (!functions_reaching(program, [](const Instruction& each) { return each.is(kBlockWide); })[program.entry]) {
    program.tile_threads = 0;
    return;
  }
  for (const std::size_t number : callees_first(program)) {
    Function& function = program.functions[number];
    if ((number == program.entry && is_kernel && !calls_itself(program, number)) || function.is_elementwise) continue;
    for (Block& block : function.blocks) {
      std::erase_if(block.body, [&](ValueId id) {
        if (!is_on_tiles(function[id])) return function[id].op == Op::Collective;
        Diagnostic(Code::Divergent, function[id].span, "tiles cannot be used in a recursion, or outside a kernel")
            .raise();
      });
    }
  }
  Ordering(program).run();
}

}  // namespace kukri::passes::tiles
