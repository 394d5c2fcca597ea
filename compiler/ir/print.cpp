#include <fmt/core.h>

#include "compiler/ir/graph.hpp"
#include "compiler/source/repr.hpp"
#include "runtime/text.hpp"

namespace kukri::ir {
namespace {

constexpr std::string_view kSpecials[] = {
    "thread.x",    "thread.y",    "thread.z",   "block.x",    "block.y",    "block.z", "block_dim.x",
    "block_dim.y", "block_dim.z", "grid_dim.x", "grid_dim.y", "grid_dim.z", "lane",    "dynamic_shared_bytes"};
constexpr std::string_view kAtomics[] = {"add",  "sub",  "and",    "or",    "xor",       "exchange",
                                         "smax", "smin", "umax",   "umin",  "increment", "decrement",
                                         "fmax", "fmin", "nanmax", "nanmin"};
constexpr std::string_view kWaits[] = {"nothing",    "yield",        "barrier",     "barrier.count", "barrier.and",
                                       "barrier.or", "grid",         "activemask",  "warp",          "shuffle.index",
                                       "shuffle.up", "shuffle.down", "shuffle.xor", "vote.all",      "vote.any",
                                       "vote.equal", "ballot",       "match.any",   "match.all",     "step"};
constexpr std::string_view kSpaces[] = {"shared", "dynamic shared", "constant", "text"};

class Printer {
 public:
  Printer(const Program& program, const Function& function) : program_(program), function_(function) {}

  std::string print(std::size_t number) const {
    const std::string results = join(function_.results, ", ", [](Repr type) { return std::string(name_of(type)); });
    std::string text = fmt::format("function {}.{} -> ({})\n", function_.name, number, results);
    const FlowGraph graph(function_);
    for (const BlockId id : graph.order()) {
      const Block& block = function_[id];
      text += fmt::format("b{}({}):\n", index_of(id),
                          join(block.parameters, ", ", [this](ValueId value) { return definition(value); }));
      for (const ValueId value : block.body)
        text += "  " + line(value) + (value == block.body.back() ? edges(block) : "") + "\n";
    }
    return text;
  }

 private:
  std::string definition(ValueId id) const { return fmt::format("%{}: {}", index_of(id), name_of(function_[id].type)); }

  std::string use(ValueId id) const {
    const Instruction& value = function_[id];
    if (value.op == Op::Global) return fmt::format("@{}", value.imm);
    if (value.op != Op::Constant) return fmt::format("%{}", index_of(id));
    if (is_float(value.type)) return float_repr(float_value(value.imm, value.type));
    return std::to_string(value.type == Repr::I1 ? value.imm : sign_extend(value.imm, value.type));
  }

  std::string detail(const Instruction& instruction) const {
    switch (instruction.op) {
      case Op::Special: return std::string(kSpecials[instruction.imm]);
      case Op::Atomic: return std::string(kAtomics[instruction.imm]);
      case Op::Wait: return std::string(kWaits[instruction.imm]);
      case Op::Assembly:
      case Op::Library: return program_.strings[instruction.imm];
      case Op::Call: return fmt::format("{}.{}", program_.functions[instruction.imm].name, instruction.imm);
      case Op::Assigned: return function_.variables[instruction.imm].name;
      case Op::Check:
      case Op::Fail: return program_.failure_sites[instruction.imm].exception;
      default: return instruction.imm != 0 || instruction.op == Op::Result ? std::to_string(instruction.imm) : "";
    }
  }

  std::string line(ValueId id) const {
    const Instruction& instruction = function_[id];
    std::string text = instruction.type != Repr::Void || instruction.op == Op::Call ? definition(id) + " = " : "";
    text += info_of(instruction.op).name;
    if (const std::string extra = detail(instruction); !extra.empty()) text += "[" + extra + "]";
    if (!instruction.operands.empty())
      text += " " + join(instruction.operands, ", ", [this](ValueId value) { return use(value); });
    return text;
  }

  static std::string edges(const Block& block) {
    std::string text;
    for (std::size_t i = 0; i < block.targets.size(); ++i) {
      text +=
          fmt::format("{}{}b{}", i == 0 ? " -> " : ", ",
                      i < block.cases.size() ? fmt::format("{}: ", block.cases[i]) : "", index_of(block.targets[i]));
    }
    return text;
  }

  const Program& program_;
  const Function& function_;
};

}  // namespace

std::string print(const Program& program) {
  std::string text;
  for (std::size_t i = 0; i < program.globals.size(); ++i) {
    const Global& global = program.globals[i];
    text += fmt::format("@{} = {}, {} bytes, aligned to {}\n", i, kSpaces[static_cast<int>(global.space)], global.size,
                        global.alignment);
  }
  for (const std::size_t function : callees_first(program)) {
    text += (text.empty() ? "" : "\n") + Printer(program, program.functions[function]).print(function);
  }
  return text;
}

}  // namespace kukri::ir
