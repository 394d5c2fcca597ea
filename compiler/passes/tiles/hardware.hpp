// The instructions that feed and run tensor cores. The CPU can imitate them, so that all else is tested without a GPU.
#pragma once

#include <memory>

#include "compiler/passes/tiles/team.hpp"

namespace kukri::passes::tiles {

/// One `wgmma`: 64 rows, and 32 bytes of depth.
struct GroupStep {
  std::size_t first_total = 0;
  ir::ValueIds first;  ///< A descriptor, or four words.
  ir::ValueId second{};
  bool is_first = false;  ///< Of those for its totals.
};

struct GroupProduct {
  int columns = 0;
  bool first_is_transposed = false, second_is_transposed = false;  ///< Its depth is not what is contiguous.
  bool starts_from_zero = false;
  std::vector<GroupStep> steps;
};

/// Offsets are i32 values, within the tiles' memory.
class Hardware {
 public:
  virtual ~Hardware() = default;

  /// What a descriptor calls that place.
  virtual ir::ValueId shared_address(ir::ValueId offset) = 0;

  /// Starts to copy `bytes` of a vector, and to fill the rest of it with zeros.
  virtual void copy(ir::ValueId offset, ir::ValueId from, ir::ValueId bytes) = 0;
  virtual void commit_copies() = 0;
  /// Waits until only so many of the thread's latest groups are unfinished.
  virtual void wait_for_copies(int left) = 0;
  /// Lets a `wgmma` see what the thread has put in shared memory, after the next barrier.
  virtual void publish() = 0;
  /// A barrier that warps may come to at different places.
  virtual void meet() = 0;

  /// For each offset, which is that of a row, `ldmatrix` gives four words.
  virtual ir::ValueIds load_matrices(const ir::ValueIds& offsets, bool transposes) = 0;
  /// `mma.sync` of each 16 rows, which are four words, with each 8 columns, which are two. Each pair has four totals,
  /// and those of one set of rows are together.
  virtual void multiply(const ProductShape& shape, const ir::ValueIds& first, const ir::ValueIds& second,
                        ir::ValueIds& totals) = 0;

  virtual void start_product(const ProductShape& shape, const GroupProduct& product, ir::ValueIds& totals) = 0;
  virtual void wait_for_products(int left, ir::ValueIds& totals) = 0;
  /// Puts them in their registers now. If that came just before a wait, ptxas would serialise the products.
  virtual void settle(ir::ValueIds& totals) = 0;
};

/// Each emits what the entry starts with.
std::unique_ptr<Hardware> make_gpu(ir::Program& program, Team& team);
/// It takes memory from `start` on, and raises `end` past that.
std::unique_ptr<Hardware> make_imitation(Team& team, std::int64_t start, std::int64_t& end);

}  // namespace kukri::passes::tiles
