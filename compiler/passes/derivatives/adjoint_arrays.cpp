// An adjoint's address is worked out as the element's own is, from the adjoint's start and strides.
#include "compiler/passes/derivatives/adjoint_arrays.hpp"

#include "compiler/passes/derivatives/ownership.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

namespace {

/// A position and a condition stay the original's.
bool is_twinned(const Instruction& each, std::size_t operand) {
  if (each.op == Op::Element) return operand % 2 == 0;
  return each.op == Op::Parameter || (each.is(kAddress | kIntegral | kResize | kChoice) && each.type != Repr::I1);
}

}  // namespace

AdjointArrays::AdjointArrays(Primal& primal, const Memory& memory) : primal_(primal), memory_(memory) {
  const Ownership ownership(primal);
  const auto is_store = [&](ValueId id) { return primal[id].op == Op::Store; };
  for (std::size_t i = 0; i < memory.regions().size(); ++i) {
    const Region& region = memory.regions()[i];
    if ((region.role() == Role::Input && ownership.belong_to_threads(region.reads)) ||
        (region.role() == Role::Output && std::ranges::all_of(region.writes, is_store) &&
         ownership.are_all_apart(region.writes)))
      proved_.insert(i);
  }
  if (!proved_.empty()) unread_axes_ = ownership.unread_axes();
  find_twins();
}

bool AdjointArrays::is_proved(ValueId access) const {
  return std::ranges::all_of(memory_.regions_of(primal_[access].operands[0]),
                             [this](std::size_t each) { return proved_.contains(each); });
}

bool AdjointArrays::is_copied(std::size_t region) const {
  return std::ranges::any_of(memory_.regions()[region].writes, [this](ValueId id) { return must_claim(id); });
}

bool AdjointArrays::has_claims() const {
  return std::ranges::any_of(primal_.values(), [this](ValueId id) { return must_claim(id); });
}

void AdjointArrays::find_twins() {
  const ValueIds& parameters = primal_.function.parameters();
  for (const Region& region : memory_.regions()) {
    if (region.role() == Role::Other) continue;
    twins_[region.base] = parameters[region.array->adjoint];
    for (const auto& [own, other] : region.array->strides) twins_[parameters[own]] = parameters[other];
  }
  std::set<ValueId> dependent;
  ValueIds pending;
  for (const auto& each : twins_) pending.push_back(each.first);
  while (!pending.empty()) {
    const ValueId id = pending.back();
    pending.pop_back();
    for (const ValueId user : primal_.users(id)) {
      const Instruction& each = primal_[user];
      // What has tested a stride, as a reshape does, may go on without it.
      compares_strides_ = compares_strides_ || (each.is(kComparison) && primal_[id].type != Repr::Ptr);
      const ValueIds& sources = primal_.sources(user);
      for (std::size_t i = 0; i < sources.size(); ++i) {
        if (sources[i] == id && is_twinned(each, i) && dependent.insert(user).second) pending.push_back(user);
      }
    }
  }
  add_twins(dependent);
}

void AdjointArrays::add_twins(const std::set<ValueId>& dependent) {
  Function& function = primal_.function;
  for (const ValueId id : dependent) twins_[id] = function.add(function[id]);
  const auto twin_of = [this](ValueId id) { return twins_.contains(id) ? twins_[id] : id; };
  for (const BlockId block : primal_.graph.order()) {
    for (const ValueId id : std::exchange(function[block].body, {})) {
      function[block].body.push_back(id);
      for (std::size_t i = 0, count = function[id].operands.size(); i < count; ++i) {
        const ValueId twin = twin_of(function[id].operands[i]);
        if (dependent.contains(id) && is_twinned(function[id], i)) function[twins_[id]].operands[i] = twin;
        if (function[id].op == Op::Jump && dependent.contains(function[function[block].targets.front()].parameters[i]))
          function[id].operands.push_back(twin);
      }
      if (dependent.contains(id)) function[block].body.push_back(twins_[id]);
    }
    for (const ValueId id : ValueIds(function[block].parameters)) {
      if (dependent.contains(id)) function[block].parameters.push_back(twins_[id]);
    }
  }
  primal_.index();
}

rt::Demands AdjointArrays::demands() const {
  using enum rt::Demand::Kind;
  rt::Demands all;
  for (const std::size_t axis : unread_axes_) {
    all.push_back(
        {OneThread, axis, 0,
         fmt::format(
             "the kernel never asks for a thread's {0}, so its derivative needs a launch with one thread along {0}",
             "xyz"[axis])});
  }
  const auto part = [&](std::size_t first, const std::string& name, std::size_t second, const std::string& other) {
    all.push_back({Apart, first, second,
                   fmt::format("{} overlaps {}, which would make the derivative wrong; pass a copy", name, other)});
  };
  const std::vector<Region>& regions = memory_.regions();
  for (std::size_t i = 0; i < regions.size(); ++i) {
    if (regions[i].array == nullptr) continue;
    const DerivedArray& own = *regions[i].array;
    const std::string adjoint = fmt::format("the adjoint of '{}'", own.name);
    const std::string repeats = adjoint + " repeats its elements, with a stride of 0; pass a whole array";
    if (own.role != Role::Other) all.push_back({SameShape, own.data, own.adjoint, adjoint + " must have its shape"});
    if (own.role != Role::Other && compares_strides_)
      all.push_back(
          {SameStrides, own.data, own.adjoint, adjoint + " must have its strides, since the kernel depends on those"});
    if (own.role == Role::Input) all.push_back({Unrepeated, own.adjoint, 0, repeats});
    if (own.role == Role::Output)
      all.push_back({Unrepeated, own.data, 0, fmt::format("the output '{}' repeats its elements", own.name)});
    if (is_copied(i)) all.push_back({Copied, own.adjoint, 0, repeats});
    for (std::size_t j = 0; j < regions.size(); ++j) {
      if (regions[j].array == nullptr) continue;
      const DerivedArray& other = *regions[j].array;
      if (i != j && !regions[i].writes.empty() && (!regions[j].reads.empty() || other.role != Role::Other))
        part(own.data, "'" + own.name + "'", other.data, "'" + other.name + "'");
      if (own.role != Role::Input) continue;
      part(own.adjoint, adjoint, other.data, "'" + other.name + "'");
      if (other.role == Role::Output || (other.role == Role::Input && j < i))
        part(own.adjoint, adjoint, other.adjoint, fmt::format("that of '{}'", other.name));
    }
  }
  return all;
}

}  // namespace kukri::passes::derivatives
