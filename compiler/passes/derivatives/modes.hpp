// The two ways to differentiate a function that has been prepared.
#pragma once

#include "compiler/ir/ir.hpp"

namespace kukri::passes::derivatives {

/// Each input is the position of a parameter, with that of its tangent, or none for a tangent of 1. The new function
/// returns what the old one does, and then the tangents of the floats among the first `results` of that.
using Directions = std::vector<std::pair<std::size_t, std::optional<std::size_t>>>;
ir::Function forward(const ir::Program& program, ir::Function function, const Directions& inputs, std::size_t results);

struct Reversed {
  /// It returns what the old one does, and then the adjoints of the first parameters.
  ir::Function function;
  bool has_tape = false;  ///< It keeps what loops carry in local arrays.
  rt::Demands demands;    ///< They name its parameters, and not the words of a launch.
};
/// Mode::Gradient or Mode::Kernel, by so many of the first parameters.
Reversed reverse(const ir::Program& program, ir::Function function, ir::Mode mode, std::size_t inputs);

}  // namespace kukri::passes::derivatives
