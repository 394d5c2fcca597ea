// The operations of the IR, and what can be asked about each. ops.def is their table.
#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/cpu/abi.hpp"

namespace kukri::ir {

enum class Op : std::uint8_t {
#define KUKRI_OP(enumerator, ...) enumerator,
#include "compiler/ir/ops.def"
#undef KUKRI_OP
};

/// What an operation does beside giving a value.
enum class Effect : std::uint8_t { None, Allocate, Read, Write, Raise, End };

/// Families of operations, a bit for each.
enum Trait : unsigned {
  kLiteral = 1U << 0,     ///< A value that belongs to no block.
  kIntegral = 1U << 1,    ///< Arithmetic on integers or their bits.
  kPolynomial = 1U << 2,  ///< A sum, difference or product of integers.
  kDivision = 1U << 3,    ///< A quotient or remainder of integers.
  kBitwise = 1U << 4,
  kExtreme = 1U << 5,     ///< The least or greatest of two integers.
  kComparison = 1U << 6,  ///< Of integers or pointers.
  kFloating = 1U << 7,    ///< It computes with floats, or compares them.
  kRounding = 1U << 8,    ///< Arithmetic on floats whose result is rounded.
  kConversion = 1U << 9,
  kResize = 1U << 10,  ///< From one integer type to another.
  kChoice = 1U << 11,
  kAddress = 1U << 12,  ///< It gives an address in the same memory as its first operand.
  kAccess = 1U << 13,   ///< It reads or writes memory at its pointers, and does nothing else.
  kAtomic = 1U << 14,
  kOpaque = 1U << 15,     ///< It runs code that kukri cannot see into.
  kBlockWide = 1U << 16,  ///< Every thread of a block must come to it.
  kTile = 1U << 17,
  /// Its value follows from those of its operands, and it moves no pointer.
  kComputation = kIntegral | kComparison | kFloating | kConversion | kChoice,
};

/// What one of an instruction's two numbers means. Instruction has an accessor for each.
enum class Field : std::uint8_t {
  None,
  Bits,
  Global,
  SlotOffset,
  SlotSize,
  Special,
  Bound,
  Overflow,
  Counted,
  Precision,
  Bytes,
  Alignment,
  ViewAxes,
  CacheHint,
  Atomic,
  FenceScope,
  Wait,
  Text,
  Constraints,
  Foreign,
  Callee,
  Seldom,
  Position,
  Site,
  Variable,
  Tile,
  Order,
  Mode,
  Rule,
  Count,
};

struct OpInfo {
  std::string_view name, operands;
  char result;
  Effect effect;
  unsigned traits;
  Field first, second;
};

inline constexpr OpInfo kOps[] = {
#define KUKRI_OP(enumerator, name, operands, result, effect, traits, first, second) \
  {name, operands, result, Effect::effect, traits, Field::first, Field::second},
#include "compiler/ir/ops.def"
#undef KUKRI_OP
};
inline const OpInfo& info_of(Op op) { return kOps[static_cast<int>(op)]; }
/// Whether it has any of these.
inline bool has_trait(Op op, unsigned traits) { return (info_of(op).traits & traits) != 0; }

// The values of Field::Overflow and Field::Precision, beside 0.
inline constexpr std::int64_t kNoSignedWrap = 1;  ///< Arithmetic on the indices and extents of an array.
inline constexpr std::int64_t kProvedNoWrap = 2;  ///< Any other that range analysis has shown not to overflow.
inline constexpr std::int64_t kApproximate = 1;

/// PTX's cache operators. A Load or Store that has one is a single access, to be neither merged nor widened.
/// Poll is none of them: it marks a load that a spin loop waits on.
enum class CacheHint : std::uint8_t { None, Poll, FetchAgain, Global, All, Streaming, LastUse, WriteBack, Through };
inline constexpr std::string_view kCacheOperators[] = {"", "", "cv", "cg", "ca", "cs", "lu", "wb", "wt"};

/// What a thread can ask about its place. The first four have three axes, each with a code of its own.
enum class Special : std::uint8_t { Thread = 0, Block = 3, BlockDim = 6, GridDim = 9, Lane = 12, DynamicSharedBytes };
inline std::int64_t special_code(Special which, int axis = 0) { return static_cast<int>(which) + axis; }

/// FMax and FMin leave the cell alone if either side is NaN; NanMax and NanMin prefer the number.
enum class Atomic : std::uint8_t {
  Add,
  Sub,
  And,
  Or,
  Xor,
  Exchange,
  SMax,
  SMin,
  UMax,
  UMin,
  Increment,
  Decrement,
  FMax,
  FMin,
  NanMax,
  NanMin
};
enum class FenceScope : std::uint8_t { Block, Device, System };
using rt::cpu::Wait;

}  // namespace kukri::ir
