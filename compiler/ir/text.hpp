// The IR as text. tests/passes/README.md describes it.
#pragma once

#include "compiler/ir/ir.hpp"

namespace kukri::ir {

/// Values and blocks are numbered in the order in which they are printed.
std::string print(const Program& program);
/// One function, which need not be among the program's yet.
std::string print(const Program& program, const Function& function, std::size_t number);

/// Reads what `print` wrote, and verifies it. Throws an Error that names the line of a mistake.
///
/// The text has all that a pass looks at. Its own lines stand for the places in the source. It lacks the messages of
/// exceptions, the types of a debugger's variables and the declarations of foreign functions.
Program read(std::string_view text);

}  // namespace kukri::ir
