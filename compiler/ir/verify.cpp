#include <algorithm>

#include "compiler/ir/graph.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::ir {
namespace {

class Verifier {
 public:
  Verifier(const Program& program, const Function& function, std::string_view stage)
      : program_(program), function_(function), stage_(stage), graph_(function), homes_(function.values.size()) {}

  void run() {
    for (const BlockId id : graph_.order()) {
      const Block& block = function_[id];
      require(!block.body.empty(), "a block is empty");
      for (const ValueId parameter : block.parameters) define(parameter, id);
      for (const ValueId value : block.body) {
        current_ = value;
        const Instruction& instruction = function_[value];
        require(!instruction.is(kLiteral) && instruction.op != Op::Parameter, "it belongs in no block's body");
        require((instruction.effect() == Effect::End) == (value == block.body.back()),
                "a block must end at its one terminator");
        for (const ValueId operand : instruction.operands) check_use(operand, id);
        check_letters(instruction);
        check_by_hand(instruction, block);
        define(value, id);
      }
    }
  }

 private:
  void require(bool holds, std::string_view rule) const {
    if (holds) return;
    fail(ErrorKind::Internal, "internal error: after {}, the IR of '{}' is malformed at %{} ({}): {}", stage_,
         function_.name, index_of(current_), info_of(function_[current_].op).name, rule);
  }

  void define(ValueId value, BlockId block) {
    require(!homes_[index_of(value)], "a value is defined twice");
    homes_[index_of(value)] = block;
  }

  void check_use(ValueId operand, BlockId block) const {
    require(index_of(operand) < function_.values.size(), "an operand does not exist");
    const std::optional<BlockId> home = homes_[index_of(operand)];
    require(function_[operand].is(kLiteral) || (home && graph_.dominates(*home, block)),
            "an operand's definition does not dominate its use");
  }

  void check_letters(const Instruction& instruction) const {
    const OpInfo& info = info_of(instruction.op);
    std::optional<Repr> shared;
    const auto fits = [&](char letter, Repr type) {
      if (letter == 'i' || letter == 'f' || letter == 'a') {
        if (shared.value_or(type) != type) return false;
        shared = type;
      }
      switch (letter) {
        case 'i':
        case 'I': return is_integer(type);
        case 'f':
        case 'F': return is_float(type);
        case 'b': return type == Repr::I1;
        case 'w': return type == Repr::I32;
        case 'l': return type == Repr::I64;
        case 'p': return type == Repr::Ptr;
        case '-': return type == Repr::Void;
        default: return true;
      }
    };
    require(fits(info.result, instruction.type), "its result has the wrong type");
    if (info.operands == "*") return;
    require(info.operands.size() == instruction.operands.size(), "it has the wrong number of operands");
    for (std::size_t i = 0; i < info.operands.size(); ++i)
      require(fits(info.operands[i], function_[instruction.operands[i]].type), "an operand has the wrong type");
  }

  static std::vector<Repr> types_of(const Function& function, const ValueIds& values) {
    std::vector<Repr> types;
    for (const ValueId value : values) types.push_back(function[value].type);
    return types;
  }

  void check_by_hand(const Instruction& instruction, const Block& block) const {
    const auto given = [&] { return types_of(function_, instruction.operands); };
    const auto from = [&] { return function_[instruction.operands.front()].type; };
    const auto bare = [&](BlockId target) { return function_[target].parameters.empty(); };
    const auto starts_with = [&](Repr first) {  // The rest are i64.
      std::vector<Repr> expected = {first};
      expected.resize(std::max<std::size_t>(instruction.operands.size(), 1), Repr::I64);
      return given() == expected;
    };
    switch (instruction.op) {
      case Op::Truncate: return require(instruction.type < from(), "it must narrow");
      case Op::SignExtend:
      case Op::ZeroExtend: return require(instruction.type > from(), "it must widen");
      case Op::Bitcast: return require(bit_width(instruction.type) == bit_width(from()), "it must keep the size");
      case Op::Return:
        return require(block.targets.empty() && given() == function_.results,
                       "it does not give the function's results");
      case Op::Fail:
        return require(block.targets.empty() && instruction.site() < program_.failure_sites.size() &&
                           given() == std::vector(given().size(), Repr::I64),
                       "it is malformed");
      case Op::Check:
        return require(instruction.site() < program_.failure_sites.size() && starts_with(Repr::I1), "it is malformed");
      case Op::Element: return require(starts_with(Repr::Ptr) && given().size() % 2 == 1, "it is malformed");
      case Op::Jump:
        return require(
            block.targets.size() == 1 && given() == types_of(function_, function_[block.targets.front()].parameters),
            "it does not fit its target");
      case Op::Branch:
        return require(block.targets.size() == 2 && std::ranges::all_of(block.targets, bare),
                       "it needs two targets without parameters");
      case Op::Switch:
        return require(block.targets.size() == block.cases.size() + 1 && std::ranges::all_of(block.targets, bare),
                       "its targets do not fit its cases");
      case Op::Call: {
        const Function& callee = program_.functions.at(instruction.callee());
        return require(given() == types_of(callee, callee.parameters()), "it does not fit its callee");
      }
      case Op::Result: {
        const Instruction& call = function_[instruction.operands.front()];
        require(call.has_results(), "its operand is no call");
        if (call.op != Op::Call) return;
        const std::vector<Repr>& results = program_.functions.at(call.callee()).results;
        return require(instruction.position() < results.size() && results[instruction.position()] == instruction.type,
                       "its callee has no such result");
      }
      default: return;
    }
  }

  const Program& program_;
  const Function& function_;
  std::string_view stage_;
  FlowGraph graph_;
  std::vector<std::optional<BlockId>> homes_;
  ValueId current_{};
};

}  // namespace

void verify(const Program& program, const Function& function, std::string_view stage) {
  Verifier(program, function, stage).run();
}

void verify(const Program& program, std::string_view stage) {
  for (const std::size_t function : callees_first(program)) verify(program, program.functions[function], stage);
}

}  // namespace kukri::ir
