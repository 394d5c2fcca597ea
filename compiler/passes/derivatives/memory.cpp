#include "compiler/passes/derivatives/memory.hpp"

#include "compiler/ir/edit.hpp"
#include "compiler/passes/derivatives/ownership.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

namespace {

constexpr std::size_t kElsewhere = 0;

/// Whether they are different parts of one element.
bool are_parts_apart(const Function& function, ValueId a, ValueId b) {
  const auto split = [&](ValueId address) {
    const Instruction& each = function[address];
    const auto steps = each.op == Op::Offset ? function.constant(each.operands[1]) : std::nullopt;
    return steps ? std::pair(each.operands[0], *steps * each.bytes()) : std::pair(address, std::uint64_t{0});
  };
  return split(a).first == split(b).first && split(a).second != split(b).second;
}

}  // namespace

Memory::Memory(Primal& primal, std::span<const DerivedArray> arrays) : primal_(primal), is_kernel_(!arrays.empty()) {
  find_regions(arrays);
  find_accesses();
  ValueIds waits;
  std::ranges::copy_if(primal_.values(), std::back_inserter(waits),
                       [this](ValueId id) { return primal_[id].op == Op::Wait || primal_[id].op == Op::Call; });
  for (const ValueId id : ValueIds(primal_.values())) {
    if (primal_[id].op == Op::Store && role_of(id) == Role::Output) find_sum(id, waits);
  }
  primal_.index();
  find_accesses();
}

void Memory::find_regions(std::span<const DerivedArray> arrays) {
  regions_.emplace_back();
  const ValueIds& parameters = primal_.function.parameters();
  for (std::size_t i = 0; i < primal_.function.values.size(); ++i) {
    const auto id = static_cast<ValueId>(i);
    const Instruction& each = primal_[id];
    const std::size_t position = std::ranges::find(parameters, id) - parameters.begin();
    if (each.type != Repr::Ptr) continue;
    if (each.op == Op::Global) {
      const auto [found, is_new] = of_globals_.try_emplace(each.global(), regions_.size());
      if (is_new) regions_.push_back({id});
      within_[id] = {found->second};
    } else if (each.op == Op::Local || position < parameters.size()) {
      const auto array = std::ranges::find(arrays, position, &DerivedArray::data);
      within_[id] = {regions_.size()};
      regions_.push_back({id, array != arrays.end() ? &*array : nullptr});
    } else if (each.op == Op::Constant || each.op == Op::Bitcast || each.op == Op::Load || each.op == Op::Result) {
      // A null pointer stands for an absent array.
      if (primal_.function.constant(id) != 0U) within_[id] = {kElsewhere};
    }
  }
  std::set<std::size_t> stored;  // The regions whose addresses are in memory.
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    const auto add = [&](std::set<std::size_t>& to, const std::set<std::size_t>& more) {
      for (const std::size_t region : more) has_grown = to.insert(region).second || has_grown;
    };
    for (const ValueId id : primal_.values()) {
      const Instruction& each = primal_[id];
      if (each.op == Op::Store) add(stored, regions_of(each.operands[1]));
      if (each.type != Repr::Ptr) continue;
      if (each.op == Op::Load) add(within_[id], stored);
      if (each.op == Op::Result) add(within_[id], regions_for(each.operands[0]));
      if (!each.is(kAddress | kChoice) && each.op != Op::Parameter) continue;
      for (const ValueId source : primal_.sources(id)) add(within_[id], regions_of(source));
    }
  }
}

const Reach& Memory::reach_of(ValueId id) const {
  static const Reach kNothing;
  const Instruction& each = primal_[id];
  const Rule* const rule =
      each.op == Op::Rule && each.rule() != 0 ? &primal_.program.derivation.rules[each.rule() - 1] : nullptr;
  if (each.op != Op::Call && (rule == nullptr || rule->error || rule->joins_threads)) return kNothing;
  const std::size_t function = rule != nullptr ? rule->function : each.callee();
  if (!reaches_.contains(function)) reaches_[function] = derivatives::reach_of(primal_.program, function);
  return reaches_[function];
}

std::set<std::size_t> Memory::regions_for(ValueId id) const {
  const Instruction& each = primal_[id];
  std::set<std::size_t> all;
  for (const ValueId operand :
       std::span(each.operands).first(each.op == Op::Rule ? each.count() : each.operands.size()))
    all.insert(regions_of(operand).begin(), regions_of(operand).end());
  for (const std::size_t global : reach_of(id).globals) {
    if (of_globals_.contains(global)) all.insert(of_globals_.at(global));
  }
  return all;
}

void Memory::find_accesses() {
  for (Region& region : regions_) region.reads = region.writes = {};
  for (const ValueId id : primal_.values()) {
    const Instruction& each = primal_[id];
    if (each.op == Op::Call || each.op == Op::Rule) {
      for (const std::size_t number : regions_for(id)) regions_[number].reads.push_back(id);
    }
    for (std::size_t i = 0; i < each.operands.size() && (each.op == Op::Library || each.is(kOpaque | kAccess)); ++i) {
      const bool reads = each.op == Op::Load || (each.op == Op::Copy && i == 1);
      for (const std::size_t number : regions_of(each.operands[i]))
        (reads ? regions_[number].reads : regions_[number].writes).push_back(id);
    }
  }
  const auto gives_results = [this](ValueId id) {
    return primal_[id].op == Op::Library || primal_[id].op == Op::Foreign;
  };
  for (Region& region : std::span(regions_).subspan(1))
    region.is_scratch = primal_[region.base].op == Op::Local && std::ranges::all_of(region.writes, gives_results);
}

void Memory::find_sum(ValueId store, const ValueIds& waits) {
  Function& function = primal_.function;
  const Instruction stored = function[store];
  const auto without_cast = [&](ValueId id) {
    return function[id].op == Op::FloatCast && primal_.users(id).size() == 1 ? function[id].operands[0] : id;
  };
  const Instruction sum = function[without_cast(stored.operands[1])];
  if (sum.op != Op::FAdd && sum.op != Op::FSub && sum.op != Op::Fma) return;
  const auto place = [&](ValueId id) {
    const ValueIds& body = function[primal_.home(id)].body;
    return std::pair(primal_.loops.place(primal_.home(id)), std::ranges::find(body, id) - body.begin());
  };
  for (std::size_t i = sum.op == Op::Fma ? 2 : 0; i < (sum.op == Op::FSub ? 1 : sum.operands.size()); ++i) {
    const ValueId load = without_cast(sum.operands[i]);
    if (function[load].op != Op::Load || function[load].operands[0] != stored.operands[0] ||
        primal_.loops.innermost(primal_.home(load)) != primal_.loops.innermost(primal_.home(store)))
      continue;
    const auto comes_between = [&](ValueId write) {
      return place(load) < place(write) && place(write) < place(store) &&
             !are_parts_apart(function, function[write].operands[0], stored.operands[0]);
    };
    const auto is_disturbed = [&](std::size_t region) {
      return std::ranges::any_of(regions_[region].writes, comes_between);
    };
    if (std::ranges::any_of(regions_of(stored.operands[0]), is_disturbed)) continue;
    // Threads that all load before a barrier, and all store after it, add once between them.
    const auto lies_between = [&](ValueId id) { return place(load) < place(id) && place(id) < place(store); };
    if (std::ranges::any_of(waits, lies_between) && !Ownership(primal_).belong_to_threads({store})) continue;
    Builder b(function);
    b.span = stored.span;
    const Repr type = function[load].type;
    ValueId addend = sum.operands[i == 0 ? 1 : 0];
    insert_at(b, primal_.home(store), place(store).second, [&] {
      if (sum.op == Op::Fma) addend = b.op(Op::FMul, {sum.operands[0], sum.operands[1]});
      if (sum.type != type) addend = b.emit(Op::FloatCast, type, {addend});
    });
    const Atomic kind = sum.op == Op::FSub ? Atomic::Sub : Atomic::Add;
    function[store] = {Op::Atomic, type, 0, static_cast<int>(kind), {stored.operands[0], addend}, stored.span};
    return;
  }
}

const std::set<std::size_t>& Memory::regions_of(ValueId address) const {
  static const std::set<std::size_t> kNone;
  const auto found = within_.find(address);
  return found != within_.end() ? found->second : kNone;
}

Role Memory::role_of(ValueId id) const {
  const Instruction& each = primal_[id];
  if (!each.is(kAccess) || regions_of(each.operands[0]).empty()) return Role::Other;
  return regions_[*regions_of(each.operands[0]).begin()].role();
}

bool Memory::is_shared(const Region& region) const {
  return &region != &regions_[kElsewhere] && primal_[region.base].op == Op::Global &&
         primal_.program.globals[primal_[region.base].global()].space <= Global::Space::DynamicShared;
}

bool Memory::is_spoiled(ValueId id) const {
  const Instruction& each = primal_[id];
  const auto changes = [this](std::size_t number) {
    const Region& region = regions_[number];
    return (is_kernel_ && is_shared(region)) || (!region.writes.empty() && !region.is_scratch);
  };
  const bool is_collective = each.op == Op::Call && primal_.program.functions[each.callee()].is_builtin;
  return (each.is(kAccess) || each.op == Op::Call || each.op == Op::Rule) && !is_collective &&
         std::ranges::any_of(regions_for(id), changes);
}

std::string Memory::name_of(const Region& region) const {
  if (region.array != nullptr) return "'" + region.array->name + "'";
  if (is_shared(region)) return "shared memory";
  return &region != &regions_[kElsewhere] && primal_[region.base].op == Op::Local ? "a local array" : "an array";
}

void Memory::refuse_spoiled(ValueId id) const {
  const Instruction& each = primal_[id];
  if (each.is(kAtomic)) {
    refusal(each.span, "the derivative depends on what this atomic operation gives, which cannot be had again")
        .help("do that in a kernel before this one, and pass what it finds in an array")
        .raise();
  }
  const Region* region = &regions_[kElsewhere];
  for (const std::size_t number : regions_for(id)) region = region->writes.empty() ? &regions_[number] : region;
  const std::string name = name_of(*region);
  Diagnostic diagnostic = refusal(each.span, "the derivative depends on this read of {}, which is also changed", name);
  if (!region->writes.empty()) diagnostic.note(primal_[region->writes.front()].span, "it is changed here");
  if (name == "shared memory")
    diagnostic.help("read the arguments directly, and combine threads with block.sum()").raise();
  if (name == "a local array")
    diagnostic
        .help(
            "use a small array, or one of at most 256 numbers of one type that is only indexed: copy rows, and do not "
            "swap them")
        .raise();
  diagnostic.help("keep the value in a variable, write to another array than is read, or do this in an earlier kernel")
      .raise();
}

void Memory::require_address_in_sight(ValueId id) const {
  std::set<ValueId> seen;
  for (ValueIds pending = primal_.users(id); !pending.empty();) {
    const ValueId user = pending.back();
    pending.pop_back();
    const Instruction& each = primal_[user];
    if (each.is(kOpaque) || each.op == Op::Call || each.op == Op::Bitcast)
      refusal(primal_[id].span, "a derivative cannot follow an array through its address")
          .help("index the array")
          .raise();
    if (is_integer(each.type) && each.type != Repr::I1 && seen.insert(user).second)
      std::ranges::copy(primal_.users(user), std::back_inserter(pending));
  }
}

void Memory::require_pure() const {
  const auto refuse = [this](ValueId id, std::string_view what) {
    refusal(primal_[id].span, "a function that is differentiated cannot {}", what)
        .help("return the value instead, or differentiate the whole kernel with vjp()")
        .raise();
  };
  for (const Region& region : regions_) {
    const bool is_own = &region != &regions_[kElsewhere] && primal_[region.base].op == Op::Local;
    if (!is_own && !region.writes.empty()) refuse(region.writes.front(), "write outside its own local arrays");
  }
  for (const ValueId id : primal_.values()) {
    const Instruction& each = primal_[id];
    if (each.op == Op::Wait || each.is(kBlockWide)) refuse(id, "wait for other threads, or use tiles");
    if (each.op == Op::Call && has_effects(id)) refuse(id, "call what writes to memory, or waits for other threads");
  }
}

void Memory::require_role(const Region& region, ValueId id, bool writes) const {
  const Instruction& each = primal_[id];
  const std::string name = name_of(region);
  if (writes && region.role() == Role::Input) {
    Diagnostic diagnostic =
        refusal(each.span, "{} is an input, so the kernel must only read it, but this changes it", name);
    if (!region.reads.empty()) diagnostic.note(primal_[region.reads.front()].span, "it is read here");
    diagnostic.help("write the new values to another array, and make that an output").raise();
  }
  const auto is_address = [this](ValueId user) { return primal_[user].type == Repr::Ptr; };
  if (each.op == Op::Call && std::ranges::any_of(primal_.users(id), is_address))
    refusal(each.span, "a derivative cannot follow {} through a recursion", name).help("make it a loop").raise();
  if (each.op == Op::Call || each.op == Op::Rule || (each.op == Op::Load && region.role() == Role::Output)) return;
  const bool adds = each.op == Op::Atomic && (each.atomic() == Atomic::Add || each.atomic() == Atomic::Sub);
  if (each.op != Op::Load && each.op != Op::Store && !adds) {
    refusal(each.span, "{} carries a derivative, which this does not pass on", name)
        .help("read, store or add its numbers one by one")
        .raise();
  }
  const Repr type = writes ? primal_[each.operands[1]].type : each.type;
  if (region.array->element != Repr::Void && type != region.array->element)
    refusal(each.span, "{} carries a derivative, so it cannot be viewed as another dtype", name).raise();
  for (const std::size_t other : regions_of(each.operands[0])) {
    if (regions_[other].role() == region.role()) continue;
    refusal(each.span, "this may be {} or {}, which differ in whether they are inputs or outputs", name,
            name_of(regions_[other]))
        .help("choose between their elements, and not between the arrays")
        .raise();
  }
}

void Memory::require_roles() const {
  for (const Region& region : regions_) {
    if (region.role() == Role::Other) continue;
    for (const ValueId id : region.reads) {
      if (primal_[id].op == Op::Call) require_role(region, id, false);
    }
    for (const ValueId id : region.writes) require_role(region, id, true);
    for (const ValueId id : region.reads) require_role(region, id, false);
  }
  for (const ValueId id : primal_.values()) {
    const Instruction& each = primal_[id];
    if (each.is(kTile))
      refusal(each.span, "tiles have no derivatives").help("write the backward kernel by hand").raise();
    if (each.op == Op::Bitcast && primal_[each.operands[0]].type == Repr::Ptr) require_address_in_sight(id);
    if (each.op == Op::Call && !primal_.program.functions[each.callee()].is_builtin && has_effects(id))
      refusal(each.span, "a recursion that writes to memory or waits cannot be replayed")
          .help("make it a loop")
          .raise();
  }
}

}  // namespace kukri::passes::derivatives
