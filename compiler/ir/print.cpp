#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "compiler/ir/graph.hpp"
#include "compiler/ir/spelling.hpp"
#include "compiler/ir/text.hpp"
#include "runtime/support/number_text.hpp"
#include "runtime/support/text.hpp"

namespace kukri::ir {
namespace {

std::string quoted(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// As in `saxpy.0`.
std::string numbered(const std::string& name, std::size_t number) {
  const std::string text = fmt::format("{}.{}", name, number);
  const auto is_plain = [](unsigned char each) { return std::isalnum(each) != 0 || each == '_' || each == '.'; };
  return std::ranges::all_of(text, is_plain) ? text : quoted(text);
}

std::string constant_text(const Instruction& constant) {
  if (constant.type == Repr::I1) return constant.bits() != 0 ? "true" : "false";
  const std::string suffix = fmt::format("_{}", name_of(constant.type));
  if (!is_float(constant.type))
    return std::to_string(sign_extend(constant.bits(), constant.type)) + (constant.type == Repr::I64 ? "" : suffix);
  const double value = float_value(constant.bits(), constant.type);
  if (!std::isfinite(value)) return fmt::format("{:#x}{}", constant.bits(), suffix);
  return float_repr(value) + (constant.type == Repr::F64 ? "" : suffix);
}

class Printer {
 public:
  Printer(const Program& program, const Function& function)
      : program_(program),
        function_(function),
        graph_(function),
        value_numbers_(function.values.size(), -1),
        block_numbers_(function.blocks.size()) {
    int values = 0;
    int blocks = 0;
    for (const BlockId block : graph_.order()) {
      block_numbers_[index_of(block)] = blocks++;
      for (const ValueId id : function[block].parameters) value_numbers_[index_of(id)] = values++;
      for (const ValueId id : function[block].body) {
        if (is_named(function[id])) value_numbers_[index_of(id)] = values++;
      }
    }
  }

  std::string print(std::size_t number) const {
    std::string text = heading(number);
    for (const BlockId id : graph_.order()) {
      const Block& block = function_[id];
      const auto parameter = [this](ValueId value) { return definition(value) + fields(function_[value]); };
      text += fmt::format("{}({}):\n", label(id), join(block.parameters, ", ", parameter));
      for (const ValueId value : block.body)
        text += "  " + line(value) + (value == block.body.back() ? edges(block) : "") + "\n";
    }
    return text;
  }

 private:
  static bool is_named(const Instruction& each) { return each.type != Repr::Void || each.has_results(); }

  std::string heading(std::size_t number) const {
    const std::string results = join(function_.results, ", ", [](Repr type) { return std::string(name_of(type)); });
    std::string text = fmt::format("function {} -> ({})", numbered(function_.name, number), results);
    if (function_.force_inline) text += " inline";
    if (function_.is_builtin) text += " builtin";
    if (function_.is_elementwise) text += " elementwise";
    if (function_.fusion != Fusion::Own) text += function_.fusion == Fusion::Never ? " unfused" : " joins";
    for (const std::size_t position : function_.thread_index) text += fmt::format(" thread={}", position);
    return text + "\n";
  }

  std::string label(BlockId id) const { return fmt::format("b{}", block_numbers_[index_of(id)]); }
  std::string definition(ValueId id) const { return fmt::format("{}: {}", use(id), name_of(function_[id].type)); }

  std::string use(ValueId id) const {
    const Instruction& value = function_[id];
    if (value.op == Op::Global) return fmt::format("@{}", value.global());
    if (value.op == Op::Constant) return constant_text(value);
    return fmt::format("%{}", value_numbers_[index_of(id)]);
  }

  /// Empty where the field has nothing to say.
  std::string field_text(Field field, std::int64_t value) const {
    switch (field) {
      case Field::None: return "";
      case Field::Text: return quoted(program_.strings[value]);
      case Field::Constraints: return fmt::format("{}={}", key_of(field), quoted(program_.strings[value]));
      case Field::Callee: return numbered(program_.functions[value].name, value);
      case Field::Site: return numbered(program_.failure_sites[value].exception, value);
      case Field::Variable: return numbered(function_.variables[value].name, value);
      default: break;
    }
    if (!names_of(field).empty()) return std::string(names_of(field)[value]);
    return value == 0 ? "" : fmt::format("{}={}", key_of(field), value);
  }

  std::string fields(const Instruction& instruction) const {
    const std::string first = field_text(info_of(instruction.op).first, instruction.imm);
    const std::string second = field_text(info_of(instruction.op).second, instruction.aux);
    if (first.empty() && second.empty()) return "";
    return fmt::format("[{}{}{}]", first, first.empty() || second.empty() ? "" : ", ", second);
  }

  std::string line(ValueId id) const {
    const Instruction& instruction = function_[id];
    std::string text = is_named(instruction) ? definition(id) + " = " : "";
    text += std::string(info_of(instruction.op).name) + fields(instruction);
    if (!instruction.operands.empty())
      text += " " + join(instruction.operands, ", ", [this](ValueId value) { return use(value); });
    return text;
  }

  std::string edges(const Block& block) const {
    std::string text;
    for (std::size_t i = 0; i < block.targets.size(); ++i) {
      text += i == 0 ? " -> " : ", ";
      if (i < block.cases.size()) text += fmt::format("{}: ", block.cases[i]);
      text += label(block.targets[i]);
    }
    return text;
  }

  const Program& program_;
  const Function& function_;
  FlowGraph graph_;
  std::vector<int> value_numbers_, block_numbers_;
};

std::string global_text(const Global& global, std::size_t number) {
  std::string text = fmt::format("@{} = {} bytes={} align={}", number, kSpaces[static_cast<int>(global.space)],
                                 global.size, global.alignment);
  if (!global.bytes.empty()) text += " contents=";
  for (const unsigned char byte : global.bytes) text += fmt::format("{:02x}", byte);
  return text + "\n";
}

}  // namespace

std::string print(const Program& program, const Function& function, std::size_t number) {
  return Printer(program, function).print(number);
}

std::string print(const Program& program) {
  std::string text;
  for (std::size_t i = 0; i < program.globals.size(); ++i) text += global_text(program.globals[i], i);
  if (!program.regions.empty()) text += fmt::format("frame bytes={}\n", program.frame_bytes);
  for (const Region& region : program.regions) {
    text += fmt::format("region {} after {}\n", numbered(program.functions[region.function].name, region.function),
                        names_of(Field::Wait)[static_cast<int>(region.wait)]);
  }
  for (const std::size_t function : callees_first(program))
    text += (text.empty() ? "" : "\n") + print(program, program.functions[function], function);
  return text;
}

}  // namespace kukri::ir
