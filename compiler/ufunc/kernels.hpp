// The kernels that apply a user's function to arrays, generated as kernel-language source.
#pragma once

#include <map>

#include "compiler/values/function.hpp"

namespace kukri::ufunc {

inline constexpr int kPacketBytes = 16;
inline constexpr int kTreeThreads = 256;

/// A kernel's text, and what its two free names mean.
struct Recipe {
  std::string source;                          ///< Its last function is the kernel.
  std::shared_ptr<values::Function> function;  ///< `f`
  Type total = {};                             ///< `Total`: what a reduction accumulates in.

  auto operator<=>(const Recipe&) const = default;
};

/// `names` are further globals, and `file` is what diagnostics call the source.
std::shared_ptr<values::Function> make_kernel(const Recipe& recipe,
                                              const std::map<std::string, values::Value>& names = {},
                                              const std::string& file = "<ufunc>");
/// Returns its argument, so applying it copies and converts.
const std::shared_ptr<values::Function>& identity_function();

/// Whether neighbouring elements of this type can move as one access.
bool is_packable(Type element);

/// Takes (count, operands...), the last being the output. A thread does `width` elements of contiguous arrays, whose
/// addresses must be multiples of that many elements.
std::string packed_source(const std::vector<bool>& is_array, int width);
/// Takes (count, operands...). A thread calls `f` at one position along the first `rank` axes of the arrays. The last
/// operand gets the result if `has_result`, and is otherwise an argument like the rest.
std::string strided_source(const std::vector<bool>& is_array, int rank, bool has_result);
/// Takes (count, array, initial, out). A thread folds the array's last axis in order.
std::string fold_source(int rank);
/// Takes (array, initial, out). Each block leaves its total in `out`. The order is the same whether `packed` or not.
std::string tree_source(int width, bool packed);

}  // namespace kukri::ufunc
