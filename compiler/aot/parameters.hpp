// A kernel's parameters as another language passes them: tuples taken apart, and each piece a few plain values.
#pragma once

#include "compiler/jit/compilation.hpp"

namespace kukri::aot {

/// One parameter of the PTX entry, and one 64-bit word of a launch.
struct Word {
  enum class Role : std::uint8_t { Value, Real, Imaginary, Present, Data, Extent, Stride };

  Role role = Role::Value;
  int axis = 0;                  ///< Of an extent or a stride; for a value in several parts, which it is.
  std::optional<Scalar> scalar;  ///< Absent for an address.
};

/// A number, an array or the like.
struct Piece {
  std::string name;  ///< The parameter's, followed for a tuple's member by its index or label: "shape_0".
  Type type;
  std::size_t first_word = 0;
  std::vector<Word> words;
  bool optional = false;     ///< The piece before it says whether it is there.
  bool is_by_value = false;  ///< A record, whose words are its bytes.
};

/// The job with each instance, and each record that it cannot write, passed as the bytes of a struct.
jit::Job with_structs_by_value(jit::Job job);

std::vector<Piece> pieces_of(const jit::Job& job);

}  // namespace kukri::aot
