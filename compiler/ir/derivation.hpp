// How the checker asks for derivatives, which passes/derivatives then makes.
//
// - `derive operands` opens the code to be differentiated. Each of its results is the operand at that position. The
//   first Field::Count of them are the numbers to differentiate by. In forward mode their tangents follow.
// - `derived opening, values` closes it. Its results are those values, and then the derivatives: of the first value by
//   each number, or of each float among the values along the tangents, or of a kernel's outputs by each number.
// - `rule arguments, values` gives those values, whatever made them. Their derivative by the first Field::Count
//   operands is what the rule says, or for rule 0 nothing.
#pragma once

#include <exception>

#include "runtime/launch/demands.hpp"
#include "runtime/types/scalar.hpp"

namespace kukri::ir {

/// Field::Mode.
enum class Mode : std::uint8_t { Gradient, Forward, Kernel };

/// An argument of a kernel that is differentiated. The positions are among the operands of its `derive`.
struct DerivedArray {
  enum class Role : std::uint8_t { Other, Input, Output };

  std::string name;
  Role role = Role::Other;
  Repr element = Repr::Void;  ///< What its elements are made of, or Void for records.
  std::size_t data = 0, adjoint = 0;
  std::vector<std::pair<std::size_t, std::size_t>> strides;  ///< Its own, each with its adjoint's.
};

struct Rule {
  /// It takes the values' adjoints, the values and the arguments, and gives the adjoints of the arguments' floats.
  std::size_t function = 0;
  bool joins_threads = false;  ///< It is a collective's.
  std::exception_ptr error;    ///< Why it has no function. That matters only if a derivative passes through it.
};

struct Derivation {
  bool is_asked = false;
  std::vector<Rule> rules;  ///< Field::Rule counts them from 1.
  std::vector<DerivedArray> arrays;
  rt::Demands demands;  ///< What the pass has relied on.
};

}  // namespace kukri::ir
