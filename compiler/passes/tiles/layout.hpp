// Where a tile's elements are: among the registers of a block's threads, or in shared memory.
#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/tiles.hpp"

namespace kukri::passes::tiles {

using Bits = std::vector<int>;

inline constexpr int kLaneBits = 5;
inline constexpr int kVectorBytes = 16;

int log2_of(std::int64_t power);
/// `count` numbers from `first` on.
Bits run_of(int first, int count);
Bits joined(std::initializer_list<Bits> parts);
/// -1 if it is not there.
int position_of(const Bits& bits, int bit);

/// For each bit of a register's number and of a thread's, the bit of the element's index that it gives. A thread's may
/// be -1: the threads that differ in it hold copies.
struct Layout {
  bool operator==(const Layout&) const = default;
  int count() const { return 1 << registers.size(); }
  /// With these of its registers' bits first, or last.
  Layout leading(const Bits& bits) const;
  Layout trailing(const Bits& bits) const;
  /// With each bit `i` called `names[i]`. For -1 it is gone.
  Layout renamed(const Bits& names) const;

  Bits registers, threads;
};

/// The first bits go to registers, the next to threads, and the rest to registers again.
Layout dealt(const Bits& order, int leading_bits, int thread_bits);
/// The names that the bits have once `count` of them from `first` on are gone.
Bits names_without(int bits, int first, int count);

struct Held {
  /// For a layout whose threads are alike. The bits of its registers that this one lacks select nothing.
  Held in(const Layout& wanted) const;

  Layout layout;
  ir::ValueIds items;
};

/// The exclusive or of `steps[i]` over the bits `i` that are set.
int combined(const Bits& steps, int bits);
/// What each of these bits adds to an index.
Bits index_steps(Bits bits);

/// For each bit of an element's index, what it adds to the element's offset in bytes, by exclusive or.
struct Placement {
  Bits steps_of(const Bits& bits) const;

  Bits steps;
  ir::ValueId start{};  ///< An i32, within the tiles' memory.
};

/// How an array holds the elements of a load or a store.
struct ArrayOrder {
  ArrayOrder(const ir::Function& function, const ir::Instruction& access);

  /// The layout in which a warp's accesses are neighbours.
  Layout coalesced(int thread_bits) const;
  /// `layout`, unless that would waste much of what memory delivers.
  Layout suiting(const Layout& layout) const;
  /// How many of a layout's registers' bits give neighbours that one access can take.
  int vector_bits(const Layout& layout) const;

  std::vector<ir::TileAxis> axes;
  std::size_t inner = 0;  ///< The axis that is most likely to be contiguous.
  Bits order;             ///< From the fastest.
  int widest = 0;         ///< The most bits that a vector can have.
  int item_size;
};

}  // namespace kukri::passes::tiles
