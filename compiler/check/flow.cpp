#include "compiler/check/flow.hpp"

#include "compiler/builtins/semantics/convert.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::check {

using State = Binding::State;

namespace {

bool starts_sum(const Binding& binding, Type total) { return binding.is_zero && total.is(Form::Small); }

bool absorb_type(Binding& into, const Binding& other) {
  if (other.state > into.state) {
    into = other;
    return true;
  }
  if (into.state != State::Assigned || other.state != State::Assigned) return false;
  const std::optional<Type> merged = starts_sum(into, other.value.type)   ? other.value.type
                                     : starts_sum(other, into.value.type) ? into.value.type
                                                                          : merge(into.value.type, other.value.type);
  if (merged == into.value.type) return false;
  if (!merged) {
    into = {State::Conflict, into.value, into.where, other.value.type, other.where};
  } else if (merged == other.value.type) {
    into = other;
  } else {
    into = {State::Assigned, {*merged, {}}, into.where, other.value.type, other.where};
  }
  return true;
}

bool differ_in_kind(const Binding& a, const Binding& b) {
  const auto holds_array = [](const Binding& each) {
    return each.state == State::Assigned && each.value.type.is(Form::Small);
  };
  return holds_array(a) && holds_array(b) &&
         builtins::is_whole(a.value.type.scalar()) != builtins::is_whole(b.value.type.scalar());
}

bool may_be_fresh(const Binding& binding) {
  return binding.state != State::Assigned || binding.value.is_fresh || binding.value.is_none() || binding.is_zero;
}

/// Merges the state and type of `other` into `into`. Returns whether that changed them.
bool absorb(Binding& into, const Binding& other) {
  const bool was_partial = into.is_partial;
  const bool was_fresh = into.value.is_fresh;
  const bool mixes = into.mixes_kinds || other.mixes_kinds || differ_in_kind(into, other);
  const bool stays_fresh = may_be_fresh(into) && may_be_fresh(other) && !mixes;
  const bool was_zero = into.is_zero;
  const bool stays_zero =
      (was_zero || into.state != State::Assigned) && (other.is_zero || other.state != State::Assigned);
  bool changed = absorb_type(into, other);
  into.mixes_kinds = mixes;
  into.is_zero = stays_zero && into.state == State::Assigned;
  changed = changed || (was_zero && !stays_zero);
  into.value.is_fresh = stays_fresh && into.state == State::Assigned;
  changed = changed || (was_fresh && !stays_fresh);
  into.is_partial = was_partial || other.is_partial || other.state == State::Unassigned;
  return changed || (into.state == State::Assigned && into.is_partial != was_partial);
}

}  // namespace

void append(Edges& to, Edges from) { std::ranges::move(from, std::back_inserter(to)); }

Slot Flow::new_slot() {
  if (free_.empty()) return static_cast<Slot>(slots_++);
  const Slot slot = free_.back();
  free_.pop_back();
  return slot;
}

void Flow::release(Slot slot) {
  if (ir::index_of(slot) < current_.size()) current_[ir::index_of(slot)] = 0;
  free_.push_back(slot);
}

const Binding& Flow::binding_in(const std::vector<std::uint32_t>& bindings, Slot slot) const {
  return store_[ir::index_of(slot) < bindings.size() ? bindings[ir::index_of(slot)] : 0];
}

void Flow::set(Slot slot, Binding binding) {
  if (current_.size() <= ir::index_of(slot)) current_.resize(ir::index_of(slot) + 1);
  current_[ir::index_of(slot)] = store_.size();
  store_.push_back(std::move(binding));
}

void Flow::assign(Slot slot, Val value, Span where) {
  value.home.reset();
  set(slot, {Binding::State::Assigned, std::move(value), where});
}

void Flow::let_start_sum(Slot slot) {
  Binding& binding = store_[current_[ir::index_of(slot)]];
  const Val& value = binding.value;
  const bool is_real = value.type.is_integer() || value.type.is_float();
  binding.is_zero = tracks_zeros_ && is_real && c_.b.function().constant(value.parts[0]) == 0;
}

Edges Flow::leave() {
  if (!std::exchange(reachable_, false)) return {};
  Edges edges(1);
  edges.front() = {c_.b.block(), current_};
  return edges;
}

Edges Flow::leave_with(Slot slot) {
  if (!std::exchange(reachable_, false)) return {};
  Edge edge{c_.b.block(), std::vector<std::uint32_t>(ir::index_of(slot) + 1)};
  edge.bindings.back() = current_.at(ir::index_of(slot));
  return {edge};
}

Branches Flow::split(ir::ValueId condition) {
  if (const std::optional<bool> known = c_.b.known_truth(condition))
    return *known ? Branches{leave(), {}} : Branches{{}, leave()};
  const auto [yes, no] = c_.b.branch(condition);
  reachable_ = false;
  return {{{yes, current_}}, {{no, current_}}};
}

void Flow::resume() {
  c_.b.move_to(c_.b.new_block());
  reachable_ = true;
}

/// A path that never assigned the slot brings a zero, which nothing gets to read.
Val Flow::converted(const Binding& binding, Type type) {
  return binding.state == State::Assigned && !starts_sum(binding, type) ? builtins::convert(c_, binding.value, type)
                                                                        : builtins::zero_of(c_, type);
}

ir::ValueId Flow::is_set(const Binding& binding) {
  if (binding.state == State::Assigned && binding.is_partial) return binding.is_set;
  return c_.b.boolean(binding.state == State::Assigned);
}

Binding Flow::join_slot(Slot slot, Edges& edges, ir::BlockId target, std::vector<ir::ValueIds>& arguments) {
  Binding joined;
  for (const Edge& edge : edges) absorb(joined, binding_in(edge.bindings, slot));
  if (joined.state != State::Assigned) return joined;
  Vals incoming;
  for (Edge& edge : edges) {
    c_.b.move_to(edge.block);
    incoming.push_back(converted(binding_in(edge.bindings, slot), joined.value.type));
    edge.block = c_.b.block();
  }
  joined.value = {incoming.front().type, incoming.front().parts, joined.value.is_fresh};
  for (std::size_t part = 0; part < joined.value.parts.size(); ++part) {
    ir::ValueId& value = joined.value.parts[part];
    if (std::ranges::all_of(incoming,
                            [&](const Val& each) { return c_.b.function().same_value(each.parts[part], value); }))
      continue;
    value = c_.b.parameter(target, joined.value.type.parts()[part]);
    for (std::size_t i = 0; i < edges.size(); ++i) arguments[i].push_back(incoming[i].parts[part]);
  }
  if (!joined.is_partial) return joined;
  joined.is_set = c_.b.parameter(target, Repr::I1);
  for (std::size_t i = 0; i < edges.size(); ++i) arguments[i].push_back(is_set(binding_in(edges[i].bindings, slot)));
  return joined;
}

void Flow::enter(Edges edges) {
  reachable_ = !edges.empty();
  if (edges.empty()) return;
  if (edges.size() == 1) {
    c_.b.move_to(edges.front().block);
    current_ = std::move(edges.front().bindings);
    return;
  }
  std::size_t used = 0;
  for (const Edge& edge : edges) used = std::max(used, edge.bindings.size());
  for (Edge& edge : edges) edge.bindings.resize(used);
  current_ = edges.front().bindings;
  const ir::BlockId target = c_.b.new_block();
  std::vector<ir::ValueIds> arguments(edges.size());
  for (std::size_t slot = 0; slot < used; ++slot) {
    if (std::ranges::all_of(edges, [&](const Edge& edge) { return edge.bindings[slot] == current_[slot]; })) continue;
    set(static_cast<Slot>(slot), join_slot(static_cast<Slot>(slot), edges, target, arguments));
  }
  for (std::size_t i = 0; i < edges.size(); ++i) {
    c_.b.move_to(edges[i].block);
    c_.b.jump(target, std::move(arguments[i]));
  }
  c_.b.move_to(target);
}

bool Flow::widen(Header& header, const Edges& edges) const {
  bool changed = false;
  for (auto& [slot, binding] : header) {
    for (const Edge& edge : edges) {
      // A failure inside the loop is not carried round: the next round would hide the error that caused it.
      const Binding& brought = binding_in(edge.bindings, slot);
      if (brought.state != State::Failed) changed = absorb(binding, brought) || changed;
    }
  }
  return changed;
}

ir::BlockId Flow::open_header(const Header& header, const Edge& entry) {
  resume();
  current_ = entry.bindings;
  for (auto [slot, binding] : header) {
    if (binding.state == State::Unassigned) continue;
    binding.value.parts.clear();
    for (const Repr part : binding.state == State::Assigned ? binding.value.type.parts() : std::vector<Repr>()) {
      binding.value.parts.push_back(c_.b.parameter(c_.b.block(), part));
    }
    // As a constant, it takes the width of the first array that is added to it.
    if (binding.is_zero) binding.value = builtins::zero_of(c_, binding.value.type);
    if (binding.state == State::Assigned && binding.is_partial) binding.is_set = c_.b.parameter(c_.b.block(), Repr::I1);
    set(slot, std::move(binding));
  }
  return c_.b.block();
}

void Flow::jump_to_header(const Header& header, ir::BlockId block, const Edge& edge, const ir::ValueIds& last) {
  c_.b.move_to(edge.block);
  ir::ValueIds arguments;
  for (const auto& [slot, binding] : header) {
    if (binding.state != State::Assigned) continue;
    const Binding& brought = binding_in(edge.bindings, slot);
    std::ranges::copy(converted(brought, binding.value.type).parts, std::back_inserter(arguments));
    if (binding.is_partial) arguments.push_back(is_set(brought));
  }
  arguments.insert(arguments.end(), last.begin(), last.end());
  c_.b.jump(block, std::move(arguments));
}

}  // namespace kukri::check
