// Proves, from their indices, that no element of an array is touched by two threads, or stored twice.
#pragma once

#include "compiler/passes/derivatives/primal.hpp"

namespace kukri::passes::derivatives {

class Ownership {
 public:
  explicit Ownership(const Primal& primal);

  /// The accesses are all of one array.
  bool belong_to_threads(const ir::ValueIds& accesses) const;
  bool are_all_apart(const ir::ValueIds& accesses) const;
  /// Of y and z, those on which the kernel never asks where it is. Both proofs need a launch with one thread along
  /// each.
  const std::vector<std::size_t>& unread_axes() const { return unread_axes_; }

 private:
  /// What a position tells.
  struct Coordinate {
    bool operator==(const Coordinate&) const = default;

    unsigned specials = 0;       ///< A bit for each of the thread's and the block's axes.
    const Loop* pass = nullptr;  ///< Of which loop.
    std::optional<std::uint64_t> constant = {};
  };
  struct Place {
    std::vector<Coordinate> coordinates;
    std::vector<std::pair<bool, std::int64_t>> form;  ///< Two places are comparable if this is the same.
  };

  ir::ValueId bare(ir::ValueId id) const;
  bool is_product(ir::ValueId id, ir::Special first, ir::Special second, int axis) const;
  std::optional<int> grid_axis(ir::ValueId id) const;
  Coordinate coordinate_of(ir::ValueId position) const;
  bool is_fixed(ir::ValueId measure, bool is_stride, int depth = 0) const;
  std::optional<std::vector<Place>> places_of(const ir::ValueIds& accesses) const;
  bool may_follow(ir::BlockId first, ir::BlockId second) const;

  const Primal& primal_;
  unsigned needed_ = 0;
  std::vector<std::size_t> unread_axes_;
};

}  // namespace kukri::passes::derivatives
