// A strided array in host or device memory. It owns nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/types/type.hpp"

namespace kukri::rt {

inline constexpr int kMaxRank = 32;

/// The bytes from `begin` up to `end`.
struct ByteRange {
  std::byte* begin = nullptr;
  std::byte* end = nullptr;

  std::size_t size() const { return static_cast<std::size_t>(end - begin); }
};

struct ArrayView {
  std::byte* data = nullptr;
  Type element;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;  ///< In bytes.
  bool readonly = false;

  /// Throws if an extent is negative or the size overflows.
  static ArrayView contiguous(void* data, Type element, std::vector<std::int64_t> shape, Layout layout = Layout::C);

  std::int64_t size() const;
  std::int64_t bytes() const { return size() * element.item_size(); }
  bool is_contiguous(Layout order) const;
  /// The type that a kernel sees. An array that is contiguous both ways counts as C.
  Type type() const;
  /// From its lowest byte to its highest.
  ByteRange footprint() const;
};

std::vector<std::int64_t> contiguous_strides(std::span<const std::int64_t> shape, std::int64_t item_size,
                                             Layout layout);

/// Strides without gaps, with the axes in the order that the strides `like` give them.
std::vector<std::int64_t> packed_strides(std::span<const std::int64_t> shape, std::span<const std::int64_t> like,
                                         std::int64_t item_size);

/// Copies between two host arrays of one shape and element type.
void copy_elements(const ArrayView& to, const ArrayView& from);

}  // namespace kukri::rt
