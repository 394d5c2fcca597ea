#include "compiler/check/sharing.hpp"

#include <algorithm>

#include "compiler/check/checker.hpp"

namespace kukri::check {
namespace {

bool members_may_hold(Type holder, Type held);

/// Any small array may be a view of another.
bool may_hold(Type holder, Type held) {
  if (held.is(TypeKind::Optional) || held.is(Form::Union))
    return std::ranges::any_of(held.members(), [&](Type each) { return may_hold(holder, each); });
  if (held.is(Form::Small) && (holder.is(Form::Small) || holder.is(Form::Flat))) return true;
  if (held.is(Form::Instance) && holder.is(Form::Instance) && holder.class_number() == held.class_number()) return true;
  return members_may_hold(holder, held);
}

bool members_may_hold(Type holder, Type held) {
  if (holder.is(Form::Small) || holder.is(TypeKind::Choice)) return false;
  return std::ranges::any_of(holder.members(), [&](Type member) { return may_hold(member, held); });
}

bool may_hold(const Val& holder, Type held) {
  if (!holder.is_fresh) return may_hold(holder.type, held);
  const bool is_one = !holder.type.is(TypeKind::Optional) && !holder.type.is(Form::Union);
  return is_one ? members_may_hold(holder.type, held)
                : std::ranges::any_of(holder.type.members(), [&](Type each) { return members_may_hold(each, held); });
}

std::string_view name_in(const Checker& c, Slot slot) {
  for (const Frame* frame = &c.frame(); frame != nullptr; frame = frame->enclosing) {
    for (const auto& [name, own] : frame->variables) {
      if (own == slot) return name.str();
    }
  }
  return {};
}

}  // namespace

bool is_changeable(Type type) {
  if (type.is(TypeKind::Optional) || type.is(Form::Union)) return std::ranges::any_of(type.members(), is_changeable);
  return type.is(Form::Instance) || type.is(Form::Small);
}

Val Sharing::read(Slot slot, Val value) {
  const bool is_sole = std::exchange(value.is_fresh, false);
  if (!is_changeable(value.type)) return value;
  if (is_sole) reads_.push_back({slot, value.type});
  value.home = slot;
  return value;
}

void Sharing::forget(std::size_t first, const Val& result) {
  if (first >= reads_.size()) return;
  const auto is_over = [&](const Read& each) { return !may_hold(result, each.type); };
  reads_.erase(std::remove_if(reads_.begin() + static_cast<std::ptrdiff_t>(first), reads_.end(), is_over),
               reads_.end());
}

void Sharing::assign(Slot slot, Val value, Span where) {
  for (const Read& each : std::span(reads_).subspan(std::min(first_visible_, reads_.size()))) {
    if (each.slot == slot || each.is_lent || !may_hold(value, each.type)) continue;
    Binding shared = flow_[each.slot];
    if (std::exchange(shared.value.is_fresh, false)) flow_.set(each.slot, std::move(shared));
  }
  for (Read& each : reads_) each.is_current = each.is_current && each.slot != slot;
  value.is_fresh = value.is_fresh && is_changeable(value.type);
  if (value.is_fresh) ever_sole_.insert(slot);
  flow_.assign(slot, std::move(value), where);
  flow_.let_start_sum(slot);
}

bool Sharing::is_sole(const Val& value) const {
  if (!value.home) return false;
  const Binding& binding = flow_[*value.home];
  const ir::ValueIds& parts = binding.value.parts;
  const auto is_rival = [&](const Read& each) { return each.slot == *value.home && !each.is_lent; };
  if (binding.state != Binding::State::Assigned || !binding.value.is_fresh ||
      std::ranges::count_if(reads_, is_rival) > 1)
    return false;
  // A loop in an inlined call gives the variable new parts, although it keeps its value.
  if (std::ranges::any_of(reads_, [&](const Read& each) { return is_rival(each) && each.is_current; })) return true;
  // An Optional's value follows its flag.
  return parts.size() >= value.parts.size() &&
         std::ranges::equal(value.parts, std::span(parts).last(value.parts.size()));
}

void Sharing::lend(Slot slot, bool is_lent) {
  const auto is_next = [&](const Read& each) { return each.slot == slot && each.is_lent != is_lent; };
  if (const auto found = std::find_if(reads_.rbegin(), reads_.rend(), is_next); found != reads_.rend())
    found->is_lent = is_lent;
}

std::vector<Slot> Sharing::sole_variables() const {
  std::vector<Slot> slots;
  std::ranges::copy_if(ever_sole_, std::back_inserter(slots), [this](Slot slot) { return flow_[slot].value.is_fresh; });
  return slots;
}

void Checker::note_changed_parameter(const Val& value) {
  const Frame& outermost = *active.front();
  const std::vector<ast::Parameter>& parameters = outermost.definition.parameters;
  for (std::size_t i = 0; value.home && i < parameters.size(); ++i) {
    if (outermost.find(parameters[i].name) == value.home && parameters[i].span.contains(flow[*value.home].where))
      instance.changed_parameters.insert(i);
  }
}

Val Checker::change(const Val& old, Val changed) {
  changed = builtins::fresh(std::move(changed));
  if (old.is_fresh) return changed;
  if (const std::optional<Slot> home = old.home; home && sharing.is_sole(old)) {
    sharing.assign(*home, changed, b.span);
    changed.is_fresh = false;
    changed.home = home;
    return changed;
  }
  if (old.home && flow[*old.home].mixes_kinds) {
    error(Code::TypeConflict,
          "this array holds integers on some paths and floats on others, so it cannot be changed in place")
        .help("make it of floats from the start")
        .raise();
  }
  note_changed_parameter(old);
  const bool is_array = builtins::is_small(old.type);
  const std::string_view name = old.home ? name_in(*this, *old.home) : "";
  const std::string what = !name.empty() ? fmt::format("'{}'", name) : is_array ? "this array" : "this instance";
  Diagnostic diagnostic =
      error(Code::Shared,
            "{} cannot be changed in place: it may be held elsewhere too, where Python would show the "
            "change and a kernel would not",
            what);
  if (old.home && flow[*old.home].where.file != nullptr)
    diagnostic.note(flow[*old.home].where, "{} is given its value here", what);
  diagnostic
      .help("{}", is_array ? "make a new array, as 'v = v + w' does, or change a .copy()"
                           : "make a changed copy with dataclasses.replace(), and assign or store that")
      .raise();
}

Val Checker::prepared(Val value, const std::function<void(const Val&)>& prepare) {
  const Slot slot = flow.new_slot();
  sharing.assign(slot, value, b.span);
  {
    const Sharing::Extent extent(sharing);
    prepare(sharing.read(slot, flow[slot].value));
  }
  value = read(slot, "the new value");
  flow.release(slot);
  return value;
}

}  // namespace kukri::check
