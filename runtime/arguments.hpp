// The arguments of one launch, packed as the kernel takes them: one 64-bit word for each part of each type.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/array_ref.hpp"

namespace kukri::rt {

/// An array or record in host memory, which a GPU launch has to copy.
struct HostArray {
  ArrayView view;
  std::size_t word = 0;  ///< The word that holds its address.
  bool copy_in = true;
  bool copy_out = true;  ///< It is copied back only if the kernel can also write it.
};

struct Arguments {
  std::vector<Type> types;
  std::vector<std::uint64_t> words;
  std::vector<HostArray> host_arrays;
  /// The words that hold the addresses of some arrays, for a caller that has to know whether those are written.
  std::vector<std::size_t> watched = {};

  /// Keeps the capacity.
  void clear();
  void add(Number number);
  void add_device_array(const ArrayRef& array);
  void add_device_array(const ArrayView& view) { add_device_array(ArrayRef::to(view)); }
  void add_host_array(const ArrayView& view);
  /// Makes the last `count` arguments one tuple.
  void group(std::size_t count);

  /// Repacks the words for a signature that every argument converts to.
  void convert_to(std::span<const Type> signature);
};

}  // namespace kukri::rt
