// The code around a row function, generated as kernel-language source.
#pragma once

#include "compiler/rows/plan.hpp"

namespace kukri::rows {

/// Bitmaps are written a word at a time.
inline constexpr std::int64_t kWordBits = 32;
inline constexpr std::int64_t kBlockThreads = 256;

/// How many rows one block of the kernel does.
std::int64_t block_rows(Target target);

/// The kernel takes (extra arguments..., count, lead, out, validity, rows, columns...).
/// - `lead` is how many bits of the output's first bitmap word belong to earlier chunks.
/// - `rows` is (bitmap or None, first bit), for the validity of whole rows.
/// - Each column that the plan reads is (bitmap or None, first bit, values), and for a string its characters too.
std::string kernel_source(const Plan& plan, const Schema& schema, std::size_t extras, Target target);
/// A plan's parameter as an engine passes it, which for a string is only its address and its size.
Type linked_type(Type type);
/// The function takes (row of the linked type, extra arguments...), and returns (value, is_valid).
std::string linkable_source(std::size_t extras);

/// The last function of either source.
std::shared_ptr<values::Function> wrap(const std::shared_ptr<values::Function>& function, const Plan& plan,
                                       const std::string& source);

}  // namespace kukri::rows
