// The typed SSA IR. Its values are machine scalars: the checker has already taken arrays, tuples and complex numbers
// apart, so a function may have many parameters and many results. Blocks have parameters instead of phis.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/derivation.hpp"
#include "compiler/ir/op.hpp"
#include "compiler/source/file.hpp"
#include "runtime/launch/failure.hpp"
#include "runtime/types/type.hpp"

namespace kukri::values {
struct Foreign;
}

namespace kukri::ir {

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
  /// The operation's second and first fields. Only code that treats all operations alike uses them by these names.
  std::int32_t aux = 0;
  std::int64_t imm = 0;
  ValueIds operands;
  Span span;

  /// Whether its operation has any of these traits.
  bool is(unsigned traits) const { return has_trait(op, traits); }
  Effect effect() const { return info_of(op).effect; }
  bool raises() const { return op == Op::Fail || op == Op::Check; }

  // Each of the rest is for the operations that have its field.

  std::uint64_t bits() const { return imm; }  ///< Extended with zeros.
  /// The size of a Local or a Copy, the step of an Offset, or an Element's item.
  std::int64_t bytes() const { return imm; }
  int alignment() const { return aux; }
  bool never_overflows() const { return imm != 0; }
  bool is_index_arithmetic() const { return imm == kNoSignedWrap; }
  /// Whether an Add gives a count or a remainder, which is to be treated as an `int` and not as a NumPy integer.
  bool is_counted() const { return aux != 0; }
  bool is_approximate() const { return imm == kApproximate; }
  CacheHint cache_hint() const { return static_cast<CacheHint>(imm); }
  Atomic atomic() const { return static_cast<Atomic>(imm); }
  FenceScope fence_scope() const { return static_cast<FenceScope>(imm); }
  Wait wait() const { return static_cast<Wait>(imm); }
  rt::cpu::Slot slot() const { return {imm, aux}; }
  bool is_seldom_called() const { return aux != 0; }
  Mode mode() const { return static_cast<Mode>(imm); }
  std::size_t rule() const { return imm; }
  std::size_t count() const { return aux; }
  std::size_t position() const { return imm; }  ///< Among the results.

  std::int64_t special_code() const { return imm; }
  Special special() const { return static_cast<Special>(imm - axis()); }
  int axis() const { return imm < ir::special_code(Special::Lane) ? static_cast<int>(imm % 3) : 0; }
  std::int32_t bound() const { return aux; }  ///< The most that a Special can be, or 0.

  std::size_t global() const { return imm; }       ///< In Program::globals.
  std::size_t callee() const { return imm; }       ///< In Program::functions.
  std::size_t site() const { return imm; }         ///< In Program::failure_sites.
  std::size_t foreign() const { return imm; }      ///< In Program::foreign.
  std::size_t text() const { return imm; }         ///< In Program::strings.
  std::size_t constraints() const { return aux; }  ///< Likewise.
  std::size_t variable() const { return imm; }     ///< In Function::variables.

  void set_cache_hint(CacheHint hint) { imm = static_cast<int>(hint); }
  void set_never_overflows() { imm = imm != 0 ? imm : kProvedNoWrap; }
  void set_bound(std::int32_t bound) { aux = bound; }
  void set_site(std::size_t site) { imm = static_cast<std::int64_t>(site); }
  void set_seldom_called() { aux = 1; }
  void set_slot(rt::cpu::Slot slot) {
    imm = slot.offset;
    aux = static_cast<std::int32_t>(slot.size);
  }

  // These may be asked of any instruction.

  /// Whether Results can be taken of it.
  bool has_results() const {
    return op == Op::Call || op == Op::Assembly || op == Op::Derive || op == Op::Derived || op == Op::Rule;
  }
  bool asks(Special which) const { return op == Op::Special && special() == which; }
  bool asks(Special which, int along) const { return asks(which) && axis() == along; }
  bool calls(std::size_t function) const { return op == Op::Call && callee() == function; }
  bool waits_for(Wait kind) const { return op == Op::Wait && wait() == kind; }
  bool has_cache_hint() const { return (op == Op::Load || op == Op::Store) && cache_hint() != CacheHint::None; }
  /// Whether it is a Load that sees what another thread has stored in the meantime.
  bool reads_afresh() const {
    const CacheHint hint = op == Op::Load ? cache_hint() : CacheHint::None;
    return hint == CacheHint::Poll || hint == CacheHint::FetchAgain || hint == CacheHint::Global;
  }
};

/// An Element's operands are the array's address, and then a position and a measure for each axis. Its bytes are
/// the size of an item, if the axes are contiguous and the outermost comes first, or else kStrided. Field::ViewAxes has
/// a bit for each axis that is not picked.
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

/// Which sums a function's products may be rounded once with.
enum class Fusion : std::uint8_t { Own, Never, WithCallers };

struct Function {
  std::string name;
  Span span;
  std::vector<Repr> results;
  std::vector<Instruction> values;
  std::vector<Block> blocks;  ///< The first is the entry; its parameters are the function's.
  bool force_inline = false;
  bool is_builtin = false;      ///< From the prelude: its arithmetic is never fused, and its lines are its caller's.
  bool is_elementwise = false;  ///< It is applied to the elements of tiles, and is not inlined until they are expanded.
  Fusion fusion = Fusion::Own;
  std::vector<Variable> variables;
  /// If its caller runs several threads by calling it for each, an exception names that thread, and ends no other.
  /// The x, y and z of its block, and then those of the thread, are each `a / b % c`. These are the positions of those
  /// parameters, three for each.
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
  std::int64_t tile_threads = 0;  ///< Those of a block, if it has tiles.
  std::int64_t tile_bytes = 0;    ///< Once they are expanded: the start of dynamic shared memory, which is theirs.
  std::vector<Global> globals;
  std::vector<std::string> strings;
  std::vector<rt::FailureSite> failure_sites;
  std::vector<std::shared_ptr<const values::Foreign>> foreign;
  Derivation derivation;
  std::vector<std::shared_ptr<const void>> sources;   ///< Keep the spans valid.
  std::vector<std::shared_ptr<const void>> captured;  ///< Device arrays whose addresses are in the code.

  std::int64_t intern(std::string_view text);
};

/// Whether an instruction must stay although nothing uses its value.
bool has_side_effects(const Function& function, const Instruction& instruction);

/// Whether it only gives a value, so that it may be moved, repeated or dropped.
bool is_pure(const Function& function, const Instruction& instruction);

/// Throws an internal Error, naming `stage`, if the program is malformed.
void verify(const Program& program, std::string_view stage);
/// One function, which need not be among the program's yet.
void verify(const Program& program, const Function& function, std::string_view stage);

}  // namespace kukri::ir
