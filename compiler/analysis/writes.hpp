// Which of its parameters each function can write through.
#pragma once

#include "compiler/ir/ir.hpp"

namespace kukri::analysis {

/// For each function that the entry reaches, a flag for each parameter.
using WrittenParameters = std::vector<std::vector<bool>>;
WrittenParameters written_parameters(const ir::Program& program);

/// Whether an instruction writes through this pointer operand, or lets it out of sight.
bool writes_through(const ir::Instruction& instruction, std::size_t operand, const WrittenParameters& callees);

}  // namespace kukri::analysis
