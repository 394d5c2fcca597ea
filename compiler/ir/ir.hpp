// The typed SSA IR. Its values are machine scalars: the checker has already taken arrays, tuples and complex numbers
// apart, so a function may have many parameters and many results. Blocks have parameters instead of phis.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/source/file.hpp"
#include "runtime/cpu/abi.hpp"
#include "runtime/failure.hpp"
#include "runtime/type.hpp"

namespace kukri::eval {
struct Foreign;
}

namespace kukri::ir {

enum class Op : std::uint8_t {
#define KUKRI_OP(enumerator, name, operands, result, effect) enumerator,
#include "compiler/ir/ops.def"
#undef KUKRI_OP
};

enum class Effect : std::uint8_t { None, Allocate, Read, Write, Raise, End };

struct OpInfo {
  std::string_view name, operands;
  char result;
  Effect effect;
};
const OpInfo& info_of(Op op);

inline constexpr std::int64_t kNoSignedWrap = 1;  ///< Arithmetic on the indices and extents of an array.
inline constexpr std::int64_t kProvedNoWrap = 2;  ///< Any other that range analysis has shown not to overflow.
inline constexpr std::int64_t kApproximate = 1;

/// PTX's cache operators. A Load or Store that has one is a single access, to be neither merged nor widened.
/// Poll is none of them: it marks a load that a spin loop waits on.
enum class CacheHint : std::uint8_t { Poll = 1, FetchAgain, Global, All, Streaming, LastUse, WriteBack, Through };
inline constexpr std::string_view kCacheOperators[] = {"", "", "cv", "cg", "ca", "cs", "lu", "wb", "wt"};

/// The first four are followed by their y and z.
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

enum class ValueId : std::uint32_t {};
enum class BlockId : std::uint32_t {};
using ValueIds = std::vector<ValueId>;

template <class Id>
std::size_t index_of(Id id) {
  return static_cast<std::size_t>(id);
}

/// An instruction and the value that it gives are one thing.
struct Instruction {
  Op op = Op::Constant;
  Repr type = Repr::Void;
  std::int32_t aux = 0;
  std::int64_t imm = 0;
  ValueIds operands;
  Span span;

  bool floats() const { return op == Op::Constant || op == Op::Global; }
  /// Whether it is a Load that sees what another thread has stored in the meantime.
  bool reads_afresh() const { return op == Op::Load && imm != 0 && imm <= static_cast<int>(CacheHint::Global); }
  bool waits_for(Wait kind) const { return op == Op::Wait && imm == static_cast<int>(kind); }
  bool raises() const { return op == Op::Fail || op == Op::Check; }
  /// Whether it gives an address in the same memory as its first operand.
  bool moves_pointer() const { return op == Op::Offset || op == Op::Element; }
};

/// An Element's operands are the array's address, and then a position and a measure for each axis. Its imm is the size
/// of an item, if the axes are contiguous and the outermost comes first, or else kStrided. Its aux has a bit for each
/// axis that is not picked.
struct ElementAxis {
  ValueId position{};
  ValueId measure{};      ///< The extent of a contiguous axis, though 0 for the outermost; or the stride in bytes.
  bool is_picked = true;  ///< Otherwise a view goes on along it from the position.
};
inline constexpr std::int64_t kStrided = -1;
inline int element_rank(const Instruction& element) { return static_cast<int>(element.operands.size() / 2); }
ElementAxis element_axis(const Instruction& element, int axis);

struct Block {
  ValueIds parameters;
  ValueIds body;  ///< Ends with the one instruction whose effect is End.
  std::vector<BlockId> targets;
  std::vector<std::int64_t> cases;  ///< A Switch's value for each target but the last.
};

/// A variable of the source, at one of the types that it takes.
struct Variable {
  std::string name;
  Type type;
  Span span;         ///< Of its first assignment.
  int argument = 0;  ///< For a parameter, its position from 1.
};

struct Function {
  std::string name;
  Span span;
  std::vector<Repr> results;
  std::vector<Instruction> values;
  std::vector<Block> blocks;  ///< The first is the entry; its parameters are the function's.
  bool force_inline = false;
  bool is_builtin = false;  ///< From the prelude: its arithmetic is never fused, and its lines are its caller's.
  std::vector<Variable> variables;
  /// If its caller runs several threads by calling it for each: the positions of the parameters that stand for their
  /// x, and perhaps y and z. An exception then names that thread, and ends no other.
  std::vector<std::size_t> thread_index;

  Instruction& operator[](ValueId id) { return values[index_of(id)]; }
  const Instruction& operator[](ValueId id) const { return values[index_of(id)]; }
  Block& operator[](BlockId id) { return blocks[index_of(id)]; }
  const Block& operator[](BlockId id) const { return blocks[index_of(id)]; }

  const ValueIds& parameters() const { return blocks.front().parameters; }
  /// Stores a value without placing it in a block.
  ValueId add(Instruction instruction);
  BlockId add_block();
  std::optional<std::uint64_t> constant(ValueId id) const;
  /// The pointer that an address has been moved on from.
  ValueId base_of(ValueId address) const;
  /// Whether they are one value, or equal constants.
  bool same_value(ValueId a, ValueId b) const;
};

struct Global {
  enum class Space : std::uint8_t { Shared, DynamicShared, Constant, Text };

  Space space = Space::Constant;
  std::int64_t size = 0;
  int alignment = 1;
  std::string bytes;  ///< The contents of a Constant or a Text.
  Span span;
};

/// A piece of a CPU kernel, from its start or from a wait up to the next waits.
struct Region {
  std::size_t function = 0;
  Wait wait = Wait::Nothing;
  Span span;  ///< Of the wait.
};

/// A kernel or device function with all that it reaches.
struct Program {
  std::deque<Function> functions;
  std::size_t entry = 0;
  std::vector<Region> regions;  ///< Once a CPU kernel has been cut, these stand in for the entry.
  std::int64_t frame_bytes = 0;
  std::vector<Global> globals;
  std::vector<std::string> strings;
  std::vector<rt::FailureSite> failure_sites;
  std::vector<std::shared_ptr<const eval::Foreign>> foreign;
  std::vector<std::shared_ptr<const void>> sources;   ///< Keep the spans valid.
  std::vector<std::shared_ptr<const void>> captured;  ///< Device arrays whose addresses are in the code.

  std::int64_t intern(std::string_view text);
};

/// Whether an instruction must stay although nothing uses its value.
bool has_side_effects(const Function& function, const Instruction& instruction);

std::string print(const Program& program);

/// Throws an internal Error, naming `stage`, if the program is malformed.
void verify(const Program& program, std::string_view stage);

}  // namespace kukri::ir
