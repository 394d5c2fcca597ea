// How each integer of a kernel differs between the lanes of a warp, and from one pass of a loop to the next.
#pragma once

#include <array>
#include <functional>
#include <map>

#include "compiler/analysis/ranges.hpp"

namespace kukri::analysis {

/// One number for each of a thread's x, y and z, and one for its lane.
using Coordinates = std::array<std::int64_t, 4>;

/// What is known of a number that may be another in each lane and at each moment.
struct Drift {
  std::int64_t unit = 0;    ///< It is a multiple of this, so by default it is zero.
  unsigned block_axes = 7;  ///< A bit for each axis along which the block's extent divides it.
  Interval range = {0, 0};
};

/// The sum of four parts.
struct Affine {
  Coordinates slopes{};  ///< What it gains with each of the thread's coordinates.
  std::int64_t constant = 0;
  std::map<ir::ValueId, std::int64_t> uniform;  ///< Uniform values, each with its factor.
  Drift drift;
};

/// A snapshot, like the ranges that it is made from.
class AffineForms {
 public:
  /// `is_steady` tells whether a Load gives the same whenever it reads one address. A kernel's parameters are uniform,
  /// and a device function's are not.
  AffineForms(const ir::Function& function, const Ranges& ranges, bool is_kernel,
              const std::function<bool(const ir::Instruction&)>& is_steady);

  /// Whether all the threads of a block have one value for it, which never changes.
  bool is_uniform(ir::ValueId value) const {
    return uniform_[ir::index_of(value)] || function_[value].is(ir::kLiteral);
  }
  /// An integer, where that block uses it.
  Affine at(ir::ValueId value, ir::BlockId block) const;

 private:
  Affine opaque(ir::ValueId value) const;
  Affine evaluate(ir::ValueId value, ir::BlockId block) const;
  Affine counter(ir::BlockId header, std::size_t position) const;
  std::optional<Drift> distance(ir::ValueId from, ir::ValueId to, int depth) const;
  Drift divisors(ir::ValueId value, int depth) const;

  const ir::Function& function_;
  const Ranges& ranges_;
  std::vector<bool> uniform_;
  std::vector<std::optional<Affine>> forms_;
};

}  // namespace kukri::analysis
