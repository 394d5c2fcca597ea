// Emits a function's own code again, any number of times, without what it writes.
#pragma once

#include "compiler/passes/derivatives/memory.hpp"
#include "compiler/passes/derivatives/nesting.hpp"
#include "compiler/passes/derivatives/prune.hpp"

namespace kukri::passes::derivatives {

class Replay {
 public:
  Replay(const Primal& primal, const Memory& memory, StructuredBuilder& b);
  virtual ~Replay() = default;
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  /// One copy of a loop's body, or of the whole function. It lasts as long as this object.
  class Copy {
   public:
    Copy(Replay& replay, const Loop* loop);
    ~Copy() { replay_.copy_ = outer; }
    Copy(const Copy&) = delete;
    Copy& operator=(const Copy&) = delete;

    Copy* const outer;
    const Loop* const loop;
    std::map<ir::ValueId, Variable> values, nexts;
    std::map<ir::BlockId, Variable> reached;

   private:
    Replay& replay_;
  };
  using Visit = std::function<void(ir::BlockId)>;

  ir::ValueId value(ir::ValueId id);
  ir::ValueIds values(const ir::ValueIds& ids);
  /// The instruction, on the values of this copy.
  ir::Instruction as_replayed(ir::ValueId id);

  /// A block, and all that is under it.
  void run(ir::BlockId block);
  /// One pass from these values of the loop's parameters, which gives the next ones. The loop must have come to it.
  /// With `skips_test` it must also be known to pass the test in its header.
  ir::ValueIds run_pass(const Loop& loop, const ir::ValueIds& state, bool skips_test, const Visit& visit);
  /// The whole loop. `before_pass` is given its parameters.
  void run_loop(const Loop& loop, const Visit& visit, const std::function<void(const ir::ValueIds&)>& before_pass = {});

 protected:
  void define(ir::ValueId id, ir::ValueId value);
  void run_body(ir::BlockId block);
  void run_end(ir::BlockId block, const Visit& visit_arm);
  /// The block's branch. Only the arms that stay in its loop are visited; `leave` is for the others.
  void fork(ir::BlockId block, const Visit& visit_arm, const Visit& leave);
  void when_reached(const Sequel& sequel, const Visit& visit);
  ir::ValueId has_reached(ir::BlockId block);
  /// Whether a pass can be parted into its test, which carries no derivative, and the rest.
  virtual bool tests_first(const Loop& loop) const = 0;
  virtual void enter(const Loop& loop) = 0;
  virtual void on_leaving(ir::BlockId target) = 0;

  const Primal& primal_;
  const Memory& memory_;
  StructuredBuilder& b_;
  const std::vector<std::vector<Sequel>> sequels_;
  Copy* copy_ = nullptr;
  std::vector<Variable> results_;
  Needs needs_;
  std::map<ir::ValueId, ir::ValueId> originals_;
  bool insists_ = true;  ///< This copy raises what the function does, even if nothing else needs it.
  bool prints_ = false;

 private:
  void reach(ir::BlockId block);
  void emit_check(const ir::Instruction& each, ir::ValueIds operands);
  void define_parameters(const Loop& loop, const ir::ValueIds& state);
  ir::ValueIds next_state(const Loop& loop);
  ir::BlockId body_of(const Loop& loop) const;
};

}  // namespace kukri::passes::derivatives
