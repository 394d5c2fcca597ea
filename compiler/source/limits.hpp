// Every limit on what the compiler takes. Passing one ends in a diagnostic that names it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kukri::limits {

inline constexpr std::int64_t kFileBytes = 16 << 20;
inline constexpr int kBrackets = 200;    // As in CPython.
inline constexpr int kIndentation = 99;  // As in CPython.
inline constexpr int kSyntaxDepth = 6000;
inline constexpr std::size_t kChainLength = 1'000'000;  // Of comparisons, of `and` or `or`, or of a pattern's `|`.
inline constexpr int kDecimalDigits = 4300;             // As in CPython.
inline constexpr int kNumberLength = 20'000;

inline constexpr std::int64_t kEvaluatorSteps = 20'000'000;
inline constexpr std::int64_t kEvaluatorBytes = std::int64_t{1} << 30;
inline constexpr int kEvaluatorCallDepth = 200;

inline constexpr int kCallDepth = 2000;
inline constexpr int kInlineDepth = 64;
inline constexpr std::int64_t kInlinedInstructions = 4'000'000;
inline constexpr int kSpecializationsOfOneFunction = 256;
inline constexpr int kSpecializations = 50'000;  // Of all the functions that one kernel reaches.
inline constexpr std::int64_t kCheckerSteps = 10'000'000;
inline constexpr int kTypingRounds = 64;
inline constexpr int kExpansions = 100'000;  // Loop bodies and inlined calls typed for one function.
inline constexpr int kTupleMembers = 4096;
inline constexpr int kNestedMembers = 8 * kTupleMembers;
inline constexpr int kTupleDepth = 64;
inline constexpr int kSmallElements = 256;
inline constexpr int kTileElements = 1 << 17;
inline constexpr int kTileElementsOfThread = 512;
inline constexpr int kDifferentiatedInstructions = 200'000;
inline constexpr int kNestedDerivatives = 256;
inline constexpr int kErrorsReported = 20;

// PTX spells out each byte of a frozen array, in up to five characters.
inline constexpr std::int64_t kFrozenBytes = 64 << 20;
inline constexpr std::int64_t kAllFrozenBytes = 4 * kFrozenBytes;
inline constexpr std::int64_t kStaticSharedBytes = 48 << 10;
inline constexpr std::int64_t kLocalBytes = 512 << 10;
inline constexpr std::int64_t kParameterBytes = 32764;

}  // namespace kukri::limits
