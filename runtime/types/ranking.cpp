#include "runtime/types/ranking.hpp"

#include <algorithm>
#include <array>

#include "runtime/types/row_types.hpp"
#include "runtime/types/times.hpp"

namespace kukri {
namespace {

bool fits_float(Scalar integer, Scalar real) {
  if (real == Scalar::Float64) return true;
  if (real == Scalar::Float32) return byte_size(integer) == 1 || integer == Scalar::Int16;
  return byte_size(integer) == 1;
}

Conversion scalar_conversion(Scalar from, Scalar to) {
  if (from == to) return Conversion::Exact;
  if (from == Scalar::Bool) return Conversion::Safe;
  if (is_complex(from) && !is_complex(to)) return Conversion::Impossible;
  const bool wider = byte_size(to) > byte_size(from);
  const bool same_family = (is_signed(from) && is_signed(to)) || (is_unsigned(from) && is_unsigned(to)) ||
                           (is_float(from) && is_float(to)) || is_complex(from);
  if (same_family) return wider ? Conversion::Promote : Conversion::Unsafe;
  bool safe = is_unsigned(from) && is_signed(to) && wider;
  if (is_integer(from) && is_float(real_part(to))) safe = fits_float(from, real_part(to));
  if (is_float(from) && is_complex(to)) safe = byte_size(real_part(to)) >= byte_size(from);
  return safe ? Conversion::Safe : Conversion::Unsafe;
}

bool promises_no_more(Type from, Type to) {
  return (!from.readonly() || to.readonly()) && (from.aligned() || !to.aligned());
}

/// An extent that only `to` knows is checked at run time.
Conversion extent_conversion(Type from, Type to) {
  Conversion worst = Conversion::Safe;
  for (std::size_t axis = 0; axis < to.extents().size(); ++axis) {
    const std::int64_t given = from.extents().empty() ? kAnyExtent : from.extents()[axis];
    if (to.extents()[axis] == kAnyExtent || to.extents()[axis] == given) continue;
    worst = std::max(worst, given == kAnyExtent ? Conversion::Unsafe : Conversion::Impossible);
  }
  return worst;
}

Conversion array_conversion(Type from, Type to) {
  const bool suits = same_storage(from.element(), to.element()) && from.rank() == to.rank() &&
                     (from.layout() == to.layout() || to.layout() == Layout::Any) && promises_no_more(from, to);
  return suits ? extent_conversion(from, to) : Conversion::Impossible;
}

Conversion time_conversion(Type from, Type to) {
  if (!time_converts(from, to)) return Conversion::Impossible;
  return finer_unit(from.name(), to.name()) == to.name() ? Conversion::Safe : Conversion::Unsafe;
}

Conversion chars_conversion(Type from, Type to) {
  if (from.element() != to.element()) return Conversion::Impossible;
  return from.count() < to.count() ? Conversion::Safe : Conversion::Unsafe;
}

Conversion member_conversion(Type from, Type to) {
  if (from.members().size() != to.members().size()) return Conversion::Impossible;
  Conversion worst = Conversion::Safe;
  for (std::size_t i = 0; i < from.members().size(); ++i) {
    worst = std::max(worst, conversion(from.members()[i], to.members()[i]));
  }
  return worst;
}

Conversion composite_conversion(Type from, Type to) {
  const bool is_alike = from.form() == to.form() && from.class_number() == to.class_number() &&
                        from.labels() == to.labels() && from.extents() == to.extents();
  return is_alike ? member_conversion(from, to) : Conversion::Impossible;
}

Conversion union_conversion(Type from, Type to) {
  if (!from.is(Form::Union)) return alternative_for(from, to) ? Conversion::Safe : Conversion::Impossible;
  const auto suits = [&](Type each) { return alternative_for(each, to).has_value(); };
  return std::ranges::all_of(from.alternatives(), suits) ? Conversion::Safe : Conversion::Impossible;
}

bool is_same_class(Type from, Type to) {
  return from.name() == to.name() &&
         (from.class_number() == to.class_number() || from.class_number() == 0 || to.class_number() == 0);
}

Conversion null_conversion(Type from, Type to) {
  if (from == null_type()) return may_be_null(to) ? Conversion::Promote : Conversion::Impossible;
  if (to == null_type()) return Conversion::Impossible;
  if (!may_be_null(to)) return std::max(Conversion::Unsafe, conversion(from.element(), to));
  return std::max(Conversion::Promote, conversion(may_be_null(from) ? from.element() : from, to.element()));
}

bool is_among(Type from, Type choice) {
  const auto by_slot = [](Type a, Type b) { return a.slot() < b.slot(); };
  const std::vector<Type>& all = choice.members();
  if (from.is(TypeKind::Constant)) return std::binary_search(all.begin(), all.end(), from, by_slot);
  return from.is(TypeKind::Choice) &&
         std::includes(all.begin(), all.end(), from.members().begin(), from.members().end(), by_slot);
}

}  // namespace

bool same_storage(Type a, Type b) {
  if (a == b) return true;
  const auto same_field = [](const Field& x, const Field& y) {
    return x.name == y.name && x.offset == y.offset && x.shape == y.shape && same_storage(x.type, y.type);
  };
  return a.is(TypeKind::Record) && b.is(TypeKind::Record) && a.item_size() == b.item_size() &&
         std::ranges::equal(a.fields(), b.fields(), same_field);
}

std::optional<std::size_t> alternative_for(Type from, Type to) {
  std::optional<std::size_t> found;
  Conversion best = Conversion::Impossible;
  for (std::size_t i = 0; i < to.alternatives().size(); ++i) {
    if (const Conversion each = conversion(from, to.alternatives()[i]); each < best) {
      best = each;
      found = i;
    }
  }
  return found;
}

Conversion conversion(Type from, Type to) {
  if (from == to) return Conversion::Exact;
  if (to.is(TypeKind::Optional)) {
    if (from.is(TypeKind::None)) return Conversion::Promote;
    return std::max(Conversion::Promote, conversion(from.is(TypeKind::Optional) ? from.element() : from, to.element()));
  }
  if (from.is(TypeKind::Optional)) return std::max(Conversion::Unsafe, conversion(from.element(), to));
  if (may_be_null(from) || may_be_null(to)) return null_conversion(from, to);
  if (is_text(to) && (from.is(TypeKind::Constant) || from.is(TypeKind::Choice))) return Conversion::Safe;
  if (from.is_int_enum() && to.is_number()) return std::max(Conversion::Safe, conversion(from.element(), to));
  if (to.is(Form::Union)) return union_conversion(from, to);
  if (to.is(TypeKind::Choice)) return is_among(from, to) ? Conversion::Safe : Conversion::Impossible;
  if (to.is(Form::Function)) {
    const bool may_be_function = from.is(TypeKind::Constant) || from.is(TypeKind::Choice) || from.is(Form::Declared) ||
                                 from.is(Form::Partial) || from.class_number() != 0;
    return may_be_function ? Conversion::Safe : Conversion::Impossible;
  }
  if (to.is(Form::Declared) && from == to.element()) return Conversion::Safe;
  if (from.is(Form::Packed)) return same_storage(from.element(), to) ? Conversion::Safe : Conversion::Impossible;
  if (from.kind() != to.kind()) return Conversion::Impossible;
  switch (from.kind()) {
    case TypeKind::Scalar: return scalar_conversion(from.scalar(), to.scalar());
    case TypeKind::Datetime:
    case TypeKind::Timedelta: return time_conversion(from, to);
    case TypeKind::Chars: return chars_conversion(from, to);
    case TypeKind::Record:
      return same_storage(from, to) && promises_no_more(from, to) ? Conversion::Safe : Conversion::Impossible;
    case TypeKind::Array: return array_conversion(from, to);
    case TypeKind::Tuple:
      return to.name().empty() || is_same_class(from, to) ? member_conversion(from, to) : Conversion::Impossible;
    case TypeKind::Composite: return composite_conversion(from, to);
    default: return Conversion::Impossible;
  }
}

bool awaits_function(Type type) {
  if (type.is(TypeKind::Choice)) return false;  // It may have thousands of members, and all are constants.
  return type.is(Form::Function) || (!type.is(Form::Declared) && std::ranges::any_of(type.members(), awaits_function));
}

Type bind_functions(Type declared, Type given) {
  if (declared == given || given.is(TypeKind::None) || !awaits_function(declared)) return declared;
  if (declared.is(TypeKind::Optional))
    return Type::optional(bind_functions(declared.element(), given.is(TypeKind::Optional) ? given.element() : given));
  if (given.is(TypeKind::Optional)) return bind_functions(declared, given.element());
  if (given.is(Form::Declared) && given.members().back() == declared) return given;
  if (declared.is(Form::Function)) return Type::composite(Form::Declared, {given, declared});
  std::vector<Type> members = declared.members();
  for (std::size_t i = 0; i < members.size(); ++i) members[i] = bind_functions(members[i], given.members()[i]);
  return declared.with_members(std::move(members));
}

bool holds_packed(Type type) {
  return type.is(Form::Packed) || (type.is(TypeKind::Tuple) && std::ranges::any_of(type.members(), holds_packed));
}

Type bind_packed(Type declared, Type given) {
  if (!holds_packed(given)) return declared;
  if (given.is(Form::Packed)) return given;
  if (declared.is(TypeKind::Optional)) return bind_packed(declared.element(), given);
  std::vector<Type> members = declared.members();
  std::ranges::transform(members, given.members(), members.begin(), bind_packed);
  return declared.with_members(std::move(members));
}

std::optional<Match> best_match(std::span<const std::vector<Type>> candidates, std::span<const Type> arguments) {
  using Score = std::array<int, 5>;  // Counts of each Conversion, the worst first.
  std::optional<Match> match;
  Score best{};
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (candidates[i].size() != arguments.size()) continue;
    Score score{};
    for (std::size_t a = 0; a < arguments.size(); ++a) {
      ++score[score.size() - 1 - static_cast<std::size_t>(conversion(arguments[a], candidates[i][a]))];
    }
    if (score.front() > 0) continue;
    if (!match || score < best) {
      match = Match{i, std::nullopt};
      best = score;
    } else if (score == best) {
      match->rival = i;
    }
  }
  return match;
}

}  // namespace kukri
