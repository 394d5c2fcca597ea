// Builds SSA form as the checker walks: it tracks what each variable holds, and merges that where paths meet.
#pragma once

#include <deque>
#include <utility>

#include "compiler/builtins/semantics/context.hpp"

namespace kukri::check {

using builtins::Slot;
using builtins::Val;
using builtins::Vals;

/// What a slot holds on one path.
struct Binding {
  enum class State : std::uint8_t {
    Unassigned,
    Failed,  ///< Its assignment had an error, which has been reported.
    Assigned,
    Conflict,  ///< Paths bring types that do not merge. That is an error only if it is read.
    Expired,   ///< A closure over the variables of a call in an earlier pass of a loop. Likewise.
  };

  State state = State::Unassigned;
  Val value;
  Span where;
  Type rival;  ///< For a Conflict, or a merge into a third type: the other type and its place.
  Span rival_where;
  /// Some path that leads here has not assigned it. Then `is_set` tells at run time.
  bool is_partial = false;
  ir::ValueId is_set{};
  bool is_zero = false;      ///< The number 0 on every path. It is set only if the flow tracks that.
  bool mixes_kinds = false;  ///< A small array of integers on some paths, where a store would truncate.
};

/// A path that has left an unfinished block, to be joined with others.
struct Edge {
  ir::BlockId block;
  std::vector<std::uint32_t> bindings;
};
using Edges = std::vector<Edge>;

struct Branches {
  Edges yes, no;
};

void append(Edges& to, Edges from);

class Flow {
 public:
  explicit Flow(builtins::Context& c) : c_(c) {}

  bool reachable() const { return reachable_; }
  Slot new_slot();
  std::size_t slot_count() const { return slots_; }
  /// Makes a temporary slot free for reuse.
  void release(Slot slot);
  const Binding& operator[](Slot slot) const { return binding_in(current_, slot); }
  const Binding& on(const Edge& edge, Slot slot) const { return binding_in(edge.bindings, slot); }
  void set(Slot slot, Binding binding);
  void assign(Slot slot, Val value, Span where);
  /// If the slot has just been assigned the number 0, that merges with a small array once zeros are tracked.
  void let_start_sum(Slot slot);
  /// It takes loops more rounds.
  void track_zeros() { tracks_zeros_ = true; }

  /// Takes the current path, if there is one. Nothing is reachable until the next enter().
  Edges leave();
  /// The same, keeping only one slot.
  Edges leave_with(Slot slot);
  /// Splits the current path. A constant condition leaves one side empty, so that side is never typed.
  Branches split(ir::ValueId condition);
  /// Joins the paths and continues from there.
  void enter(Edges edges);
  /// The current block has been ended by other means.
  void cut_off() { reachable_ = false; }
  /// Goes on, in a block that nothing leads to, with the variables of the last path.
  void resume();

  /// What a loop's header gives each of the slots that the loop assigns. Only states, types and places count.
  using Header = std::vector<std::pair<Slot, Binding>>;
  /// Widens the header to take what these paths bring. Returns whether it changed.
  bool widen(Header& header, const Edges& edges) const;
  /// Starts a block with parameters for the header; the other slots are as on `entry`.
  ir::BlockId open_header(const Header& header, const Edge& entry);
  /// Ends a path with a jump to such a block. `last` are the arguments that follow the header's.
  void jump_to_header(const Header& header, ir::BlockId block, const Edge& edge, const ir::ValueIds& last);

 private:
  const Binding& binding_in(const std::vector<std::uint32_t>& bindings, Slot slot) const;
  Val converted(const Binding& binding, Type type);
  ir::ValueId is_set(const Binding& binding);
  Binding join_slot(Slot slot, Edges& edges, ir::BlockId target, std::vector<ir::ValueIds>& arguments);

  builtins::Context& c_;
  bool tracks_zeros_ = false;
  std::deque<Binding> store_{1};  // The first is Unassigned.
  std::vector<std::uint32_t> current_;
  std::uint32_t slots_ = 0;
  std::vector<Slot> free_;
  bool reachable_ = true;
};

}  // namespace kukri::check
