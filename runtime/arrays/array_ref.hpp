// An array whose shape and strides are someone else's, so that a launch can describe it without allocating.
#pragma once

#include <span>

#include "runtime/arrays/array_view.hpp"

namespace kukri::rt {

struct ArrayRef {
  std::byte* data;
  Type element;
  std::span<const std::int64_t> shape;
  std::span<const std::int64_t> strides;  ///< In bytes. None stand for C order.
  bool readonly = false;

  static ArrayRef to(const ArrayView& view) {
    return {view.data, view.element, view.shape, view.strides, view.readonly};
  }

  /// Throws if an extent is negative, the size overflows, or an array with elements has no address.
  void validate() const;
  /// The type that a kernel sees. An array that is contiguous both ways counts as C.
  Type type() const;
  ArrayView view() const;
};

}  // namespace kukri::rt
