// The arguments of one launch, packed as the kernel takes them: one 64-bit word for each part of each type.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/arrays/array_ref.hpp"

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
  /// A record by value.
  void add_packed(Type record, const void* bytes);
  void add_pointer(Type element, const void* address);
  /// A value that takes no storage, such as None or a function.
  void add_constant(Type type) { types.push_back(type); }
  /// Short cuts for a real number, and for a small rank of aligned device array in C order that has elements. They
  /// return false for anything else, having perhaps added a part of it.
  bool add_plain_number(Scalar type, const void* bytes);
  bool add_plain_array(Scalar element, const void* data, std::span<const std::int64_t> shape, bool readonly);
  /// Makes the last `count` arguments one tuple.
  void group(std::size_t count);
  /// Or the members of a type like this one.
  void group(std::size_t count, Type model);

  /// Repacks the words for a signature that every argument converts to.
  void convert_to(std::span<const Type> signature);
};

}  // namespace kukri::rt
