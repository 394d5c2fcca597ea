// Gives a loop's passes back from the last to the first, in bounded memory.
//
// The passes come in segments. A stack of checkpoints has what the loop carried at the starts of some. The last segment
// is run again from the nearest, into a buffer, and is then reversed from that. Checkpoints are laid on the way as in
// Griewank's binomial scheme, so the work grows only with the logarithm of the loop's length.
#pragma once

#include "compiler/passes/derivatives/primal.hpp"
#include "compiler/passes/derivatives/structured_builder.hpp"

namespace kukri::passes::derivatives {

class Tape {
 public:
  /// For each of the loop's parameters: its first value, and if it is a counter its step.
  struct Carried {
    ir::ValueId first{};
    std::optional<ir::Instruction> step;  ///< A sum, whose one operand is what it adds.
  };

  /// Just before the loop.
  Tape(StructuredBuilder& b, std::vector<Carried> carried);
  /// At the start of each pass.
  void record(const ir::ValueIds& state);
  /// Just after the loop.
  void finish();

  using Step = std::function<ir::ValueIds(const ir::ValueIds&)>;
  /// Each is given what a pass starts with. `carried` is as it is here.
  void play_back(std::vector<Carried> carried, const Step& step,
                 const std::function<void(const ir::ValueIds&)>& reverse);

  /// The local arrays that hold what is carried.
  const ir::ValueIds& buffers() const { return buffer_; }

 private:
  ir::ValueId sum(ir::ValueId a, ir::ValueId b) { return b_.op(ir::Op::Add, {a, b}, ir::kProvedNoWrap); }
  ir::ValueId cell(ir::ValueId room, ir::ValueId slot, Repr type) { return b_.offset(room, slot, byte_size(type)); }
  void store(const ir::ValueIds& rooms, ir::ValueId slot, const ir::ValueIds& state);
  ir::ValueIds load(const ir::ValueIds& rooms, ir::ValueId slot);
  void push(ir::ValueId slot, ir::ValueId pass, const ir::ValueIds& state);
  ir::ValueIds with_counters(ir::ValueIds state, ir::ValueId pass);
  ir::ValueId next_checkpoint(ir::ValueId pass, ir::ValueId start, ir::ValueId top);
  void fill(ir::ValueId from, ir::ValueId start, ir::ValueId end, Variable top, const Step& step);

  StructuredBuilder& b_;
  std::vector<Carried> carried_;
  int bits_ = 0;            ///< Of a segment's length, which is also the number of checkpoints.
  std::int64_t slots_ = 0;  ///< That length.
  ir::ValueIds buffer_, checkpoints_;
  ir::ValueId positions_{};
  Variable count_, passes_;
};

}  // namespace kukri::passes::derivatives
