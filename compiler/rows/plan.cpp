#include "compiler/rows/plan.hpp"

#include <set>

#include "compiler/builtins/semantics/text.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::rows {
namespace {

/// Which parameters of a program's functions matter. Passing one to a callee that ignores it does not count.
class ParameterUses {
 public:
  explicit ParameterUses(const ir::Program& program) : program_(program) {}

  const std::vector<bool>& of(std::size_t index) {
    const ir::Function& function = program_.functions[index];
    // Until its answer is known, a recursive call counts as using everything.
    const auto [entry, added] = known_.try_emplace(index, function.parameters().size(), true);
    if (!added) return entry->second;
    std::vector<bool> is_used(function.values.size());
    for (const ir::Block& block : function.blocks) {
      for (const ir::ValueId id : block.body) mark_operands(function[id], is_used);
    }
    for (std::size_t i = 0; i < entry->second.size(); ++i)
      entry->second[i] = is_used[ir::index_of(function.parameters()[i])];
    return entry->second;
  }

 private:
  void mark_operands(const ir::Instruction& instruction, std::vector<bool>& is_used) {
    for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
      if (instruction.op != ir::Op::Call || of(instruction.callee())[i])
        is_used[ir::index_of(instruction.operands[i])] = true;
    }
  }

  const ir::Program& program_;
  std::map<std::size_t, std::vector<bool>> known_;
};

std::vector<std::size_t> columns_read(const ir::Program& program, Type parameter) {
  if (!is_row(parameter)) return {0};
  ParameterUses uses(program);
  auto part = uses.of(program.entry).begin();
  const std::vector<Type>& columns = parameter.element().members();
  std::vector<std::size_t> reads;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto end = part + std::ssize(columns[i].parts());
    if (std::find(part, end, true) != end) reads.push_back(i);
    part = end;
  }
  return reads;
}

std::vector<std::size_t> columns_tested(const ir::Program& program, Type parameter) {
  if (!builtins::seeks_in_text(program)) return {};
  ParameterUses uses(program);
  const std::vector<bool>& is_used = uses.of(program.entry);
  const std::vector<Type> columns = is_row(parameter) ? parameter.element().members() : std::vector{parameter};
  std::vector<std::size_t> tested;
  std::size_t part = 0;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const bool holds_text = columns[i] == nullable_type(text_type());
    if (holds_text && is_used[part + text_type().parts().size() - 1]) tested.push_back(i);
    part += columns[i].parts().size();
  }
  return tested;
}

}  // namespace

Plan make_plan(const jit::Job& job) {
  const check::Checked checked = jit::check(job);
  const std::optional<Type> result = stored_type(checked.result);
  if (!result) {
    Diagnostic(Code::Conversion, job.function->definition->name_span,
               "'{}' returns {}, which cannot be a result column", job.function->name(), checked.result.str())
        .help("return a real number, a bool, a timestamp or a duration on at least one path")
        .raise();
  }
  const Type parameter = job.signature.parameters.front();
  return {parameter, *result, columns_read(checked.program, parameter), columns_tested(checked.program, parameter)};
}

ColumnType result_type(const Plan& plan, const Schema& schema) {
  std::set<std::string> zones;
  for (const std::size_t i : plan.reads) {
    if (schema.columns[i].value.is(TypeKind::Datetime)) zones.insert(schema.columns[i].zone);
  }
  ColumnType type{"", plan.result, plan.result.is(Scalar::Bool) ? Encoding::Bits : Encoding::Fixed};
  if (!plan.result.is(TypeKind::Datetime) || zones.empty()) return type;
  if (zones.size() > 1 && zones.contains("")) {
    fail(ErrorKind::Type,
         "the function reads timestamps with and without a time zone, so its result's is unknown; give them all one");
  }
  type.zone = zones.size() == 1 ? *zones.begin() : "UTC";
  return type;
}

}  // namespace kukri::rows
