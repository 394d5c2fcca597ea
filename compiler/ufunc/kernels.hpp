// The kernels that apply a user's function to arrays, generated as kernel-language source.
#pragma once

#include <map>

#include "compiler/values/function.hpp"

namespace kukri::ufunc {

inline constexpr int kPacketBytes = 16;
/// A reduction's tree has a shape that depends on no device, so that every device rounds alike.
inline constexpr int kTreeThreads = 256;
inline constexpr std::int64_t kTreeBlocks = 1024;

/// A kernel's text, and what its two free names mean.
struct Recipe {
  std::string source;                          ///< Its last function is the kernel.
  std::shared_ptr<values::Function> function;  ///< `f`
  Type total = {};                             ///< `Total`: what a reduction accumulates in.

  auto operator<=>(const Recipe&) const = default;
};

/// `names` are further globals.
std::shared_ptr<values::Function> make_kernel(const Recipe& recipe,
                                              const std::map<std::string, values::Value>& names = {});
/// Returns its argument, so applying it copies and converts.
const std::shared_ptr<values::Function>& identity_function();

/// Whether neighbouring elements of this type can move as one access.
bool is_packable(Type element);
/// How many a thread of a reduction takes at once.
int packet_width(Type element);

/// Takes (count, operands...), the last being the output. A thread does `width` elements of contiguous arrays, whose
/// addresses must be multiples of that many elements.
std::string packed_source(const std::vector<bool>& is_array, int width);
/// Takes (count, operands...). A thread calls `f` at one position along the first `rank` axes of the arrays. The last
/// operand gets the result if `has_result`, and is otherwise an argument like the rest.
std::string strided_source(const std::vector<bool>& is_array, int rank, bool has_result);
/// Takes (count, operands..., mask, out). As strided_source(), but `f` is called only where the mask is true.
std::string masked_source(const std::vector<bool>& is_array, int rank);

// In these a thread goes along the last axis of the arrays, in order.

/// Takes (count, array, initial, out), and folds the axis.
std::string fold_source(int rank);
/// Takes (count, array, mask, initial, out), and folds the elements where the mask is true.
std::string masked_fold_source(int rank);
/// Takes (count, array, out), and keeps each total on the way.
std::string scan_source(int rank);
/// Takes (count, array, first, stop, out), and folds a slice of the axis. An empty one gives its first element.
std::string segment_source(int rank);
/// Takes (count, indices..., values, array), where `f` may do without values. It replaces each element that the indices
/// pick from the array's last axes with `f` of it and the next value.
std::string update_source(const std::vector<bool>& is_array, std::size_t indices, int rank);

/// Takes (array, initial, out). Each block leaves its total in `out`. The order is the same whether `packed` or not.
std::string tree_source(int width, bool packed);

}  // namespace kukri::ufunc
