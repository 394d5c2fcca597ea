// How the points of a patch get through each branch of the body.
#pragma once

#include "compiler/passes/regroup/survey.hpp"

namespace kukri::passes::regroup {

enum class Way : std::uint8_t {
  Together,  ///< They all have one condition.
  Guessed,   ///< They nearly always agree. If not, nothing has been done yet, and they start again one by one.
  InTurn,    ///< Each goes alone, as far as the branch's join.
};

struct Branches {
  /// For a patch that spans these axes.
  Branches(const Survey& survey, unsigned axes, bool may_start_again);

  std::optional<Obstacle> obstacle;  ///< If there is one, no such patch can be run.
  bool has_loop_in_turn = false;     ///< A patch then gains nothing.
  std::vector<Way> ways;             ///< For each block.
  std::vector<std::optional<ir::BlockId>> joins;
  std::vector<bool> is_in_turn;  ///< Whether a point may be alone in that block.
};

}  // namespace kukri::passes::regroup
