#include "compiler/types/merge.hpp"

#include <algorithm>

#include "runtime/types/ranking.hpp"
#include "runtime/types/row_types.hpp"
#include "runtime/types/times.hpp"

namespace kukri {
namespace {

/// Whether NumPy casts safely, which differs from Numba's ranking in one place.
bool holds(Scalar wide, Scalar narrow) {
  if (narrow == Scalar::UInt16 && real_part(wide) == Scalar::Float32) return true;
  return conversion(narrow, wide) <= Conversion::Safe;
}

std::optional<std::vector<Type>> merge_members(Type a, Type b) {
  if (a.members().size() != b.members().size()) return std::nullopt;
  std::vector<Type> members;
  for (std::size_t i = 0; i < a.members().size(); ++i) {
    const std::optional<Type> member = merge(a.members()[i], b.members()[i]);
    if (!member) return std::nullopt;
    members.push_back(*member);
  }
  return members;
}

bool is_function_like(Type type) { return type.is(TypeKind::Constant) || type.is(TypeKind::Choice); }
std::vector<Type> alternatives(Type type) { return type.is(TypeKind::Choice) ? type.members() : std::vector{type}; }
Type present(Type type) { return type.is(TypeKind::Optional) ? type.element() : type; }

Type merge_numbers(Type a, Type b) {
  if (mixes_signs(a, b)) return Type::int65();
  if (a.is_weak() && b.is_weak()) return Type::weak(promote(a.scalar(), b.scalar()));
  if (b.is_weak()) std::swap(a, b);
  const bool adapts = a.is_weak() && (b.is_float() || b.is_complex());
  return promote(adapts ? weak_beside(a.scalar(), b.scalar()) : a.scalar(), b.scalar());
}

std::optional<Type> merge_nullable(Type a, Type b) {
  if (a == null_type()) return nullable_type(b);
  if (b == null_type()) return nullable_type(a);
  const std::optional<Type> value = merge(nullable_type(a).element(), nullable_type(b).element());
  return value ? std::optional(nullable_type(*value)) : std::nullopt;
}

std::optional<Type> merge_arrays(Type a, Type b) {
  if (!same_storage(a.element(), b.element()) || a.element().class_number() != b.element().class_number() ||
      a.rank() != b.rank())
    return std::nullopt;
  std::vector<std::int64_t> extents = b.extents().empty() ? b.extents() : a.extents();
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] != b.extents()[axis]) extents[axis] = kAnyExtent;
  }
  return Type::array(a.element(), a.rank(), a.layout() == b.layout() ? a.layout() : Layout::Any,
                     a.readonly() || b.readonly(), a.aligned() && b.aligned())
      .with_extents(std::move(extents));
}

std::optional<Type> merge_same_kind(Type a, Type b) {
  if (a.is_number()) return merge_numbers(a, b);
  if (a.is_time()) {
    const std::optional<std::string_view> unit = common_time_unit(a, b);
    return unit ? time_type(a.kind(), *unit) : std::nullopt;
  }
  if (a.is(TypeKind::Chars) && a.element() == b.element()) return a.count() < b.count() ? b : a;
  if (a.is(TypeKind::Record) && same_storage(a, b))
    return a.placed(a.readonly() || b.readonly(), a.aligned() && b.aligned());
  if (a.is(TypeKind::Array)) return merge_arrays(a, b);
  if (!a.is(TypeKind::Tuple) && !(a.is(TypeKind::Composite) && a.form() == b.form())) return std::nullopt;
  if (a.name() != b.name() || a.labels() != b.labels() || a.own_methods() != b.own_methods() ||
      a.class_number() != b.class_number() || a.extents() != b.extents())
    return std::nullopt;
  if (a.is(Form::Small)) {
    // Narrow integers wrap, which a wider type would hide.
    const auto wraps = [](Type each) { return is_integer(each.scalar()) && each.scalar() != Scalar::Int64; };
    if (wraps(a) || wraps(b) || a.scalar() == Scalar::Bool || b.scalar() == Scalar::Bool) return std::nullopt;
    return Type::small(promote(a.scalar(), b.scalar()), a.extents());
  }
  // Each function keeps its own arguments, and each f-string its own formats.
  if ((a.is(Form::Partial) && a.element() != b.element()) || a.is(Form::Formatted) || a.is(Form::Tile))
    return std::nullopt;
  std::optional<std::vector<Type>> members = merge_members(a, b);
  return members ? std::optional(a.with_members(std::move(*members))) : std::nullopt;
}

bool is_object(Type type) { return type.is(Form::Partial) || (type.class_number() != 0 && !type.is(TypeKind::Record)); }

/// An array in memory stays a view beside a small one, so that it shows what is written later.
bool may_share_union(Type a, Type b) {
  if (a.is(TypeKind::Array)) std::swap(a, b);
  if (a.is(Form::Small)) return b.is(TypeKind::Array) && b.element().is_number() && b.rank() == a.rank();
  return (is_object(a) || is_function_like(a)) && (is_object(b) || is_function_like(b));
}

std::vector<Type> alternatives_in(Type type) {
  return type.is(Form::Union) ? std::vector(type.alternatives().begin(), type.alternatives().end()) : std::vector{type};
}

std::optional<Type> merge_kin(Type a, Type b) {
  if (a == b) return a;
  if (is_function_like(a) && is_function_like(b)) return merge(a, b);
  return a.kind() == b.kind() ? merge_same_kind(a, b) : std::nullopt;
}

std::optional<Type> merge_into_union(Type a, Type b) {
  std::vector<Type> all = alternatives_in(a);
  for (const Type added : alternatives_in(b)) {
    bool is_placed = false;
    for (Type& each : all) {
      const std::optional<Type> both = is_placed ? std::nullopt : merge_kin(each, added);
      is_placed = is_placed || both;
      each = both.value_or(each);
    }
    if (is_placed) continue;
    if (!std::ranges::all_of(all, [&](Type each) { return may_share_union(each, added); })) return std::nullopt;
    all.push_back(added);
  }
  return Type::union_of(std::move(all));
}

}  // namespace

Scalar promote(Scalar a, Scalar b) {
  if (holds(a, b)) return a;
  if (holds(b, a)) return b;
  for (const Scalar candidate :
       {Scalar::Int16, Scalar::Int32, Scalar::Int64, Scalar::Float32, Scalar::Float64, Scalar::Complex64}) {
    if (holds(candidate, a) && holds(candidate, b)) return candidate;
  }
  return Scalar::Complex128;
}

bool mixes_signs(Type a, Type b) {
  const auto is_whole = [](Type type) { return type.is_integer() || type.is(Scalar::Bool); };
  if (!is_whole(a) || !is_whole(b)) return false;
  if (a.is_int65() || b.is_int65()) return true;
  return (a.is(Scalar::UInt64) && is_signed(b.scalar())) || (b.is(Scalar::UInt64) && is_signed(a.scalar()));
}

Scalar weak_beside(Scalar weak, Scalar other) {
  return is_complex(weak) ? promote(other, Scalar::Complex64) : real_part(other);
}

std::optional<Type> merge(Type a, Type b) {
  if (a == b) return a;
  if (a.is(TypeKind::None)) return Type::optional(b);
  if (b.is(TypeKind::None)) return Type::optional(a);
  if (a.is(TypeKind::Optional) || b.is(TypeKind::Optional)) {
    const std::optional<Type> value = merge(present(a), present(b));
    return value ? std::optional(Type::optional(*value)) : std::nullopt;
  }
  if (may_be_null(a) || may_be_null(b)) return merge_nullable(a, b);
  if ((is_text(a) && is_function_like(b)) || (is_text(b) && is_function_like(a))) return text_type();
  if (is_function_like(a) && is_function_like(b)) {
    std::vector<Type> all = alternatives(a);
    std::ranges::copy(alternatives(b), std::back_inserter(all));
    return Type::choice(std::move(all));
  }
  if (a.is_int_enum() && (b.is_number() || b.is_int_enum())) return merge(a.element(), b);
  if (b.is_int_enum() && a.is_number()) return merge(a, b.element());
  return merge_into_union(a, b);
}

}  // namespace kukri
