// How well one type converts to another, and which of several signatures suits a call best: Numba's rules.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/types/type.hpp"

namespace kukri {

/// From best to worst.
enum class Conversion { Exact, Promote, Safe, Unsafe, Impossible };

Conversion conversion(Type from, Type to);
/// Which of a Union's alternatives takes a value of this type best.
std::optional<std::size_t> alternative_for(Type from, Type to);

/// Whether the same bytes mean the same thing under both types. Records may differ in how NumPy was asked to pad them.
bool same_storage(Type a, Type b);

/// A function is part of its value's type, so a declared function type takes on the one that it is given.
/// `given` must convert to `declared`.
Type bind_functions(Type declared, Type given);

/// Whether it is a record that is passed by value, or a tuple with one.
bool holds_packed(Type type);
/// The declared type, but with each record that is given by value still passed so.
Type bind_packed(Type declared, Type given);
/// Whether there is a function type in it that has been given no function.
bool awaits_function(Type type);

struct Match {
  std::size_t index = 0;             ///< The first of the best candidates.
  std::optional<std::size_t> rival;  ///< Another that is as good.
};

/// Candidates are scored by their unsafe, then safe, then promoting conversions; fewer is better.
std::optional<Match> best_match(std::span<const std::vector<Type>> candidates, std::span<const Type> arguments);

}  // namespace kukri
