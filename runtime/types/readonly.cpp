#include "runtime/types/readonly.hpp"

#include <algorithm>

namespace kukri {
namespace {

bool is_in_memory(Type type) { return type.is(TypeKind::Array) || type.is(TypeKind::Record); }

Type with_readonly(Type type, bool readonly) {
  return type.is(TypeKind::Record) ? type.placed(readonly, type.aligned())
                                   : Type::array(type.element(), type.rank(), type.layout(), readonly, type.aligned())
                                         .with_extents(type.extents());
}

Type writable(Type type) {
  if (is_in_memory(type)) return with_readonly(type, false);
  if (type.is(TypeKind::Optional)) return Type::optional(writable(type.element()));
  if (!type.is(TypeKind::Tuple)) return type;
  std::vector<Type> members = type.members();
  std::ranges::transform(members, members.begin(), writable);
  return type.with_members(std::move(members));
}

}  // namespace

std::optional<Match> best_match_for_reading(std::span<const std::vector<Type>> candidates,
                                            std::span<const Type> arguments) {
  if (const std::optional<Match> match = best_match(candidates, arguments)) return match;
  std::vector<Type> relaxed(arguments.size());
  std::ranges::transform(arguments, relaxed.begin(), writable);
  return best_match(candidates, relaxed);
}

Type readonly_like(Type declared, Type given) {
  if (given.is(TypeKind::Optional)) return readonly_like(declared, given.element());
  if (declared.is(TypeKind::Optional)) return Type::optional(readonly_like(declared.element(), given));
  if (declared.kind() != given.kind()) return declared;
  if (is_in_memory(declared)) return given.readonly() ? with_readonly(declared, true) : declared;
  if (!declared.is(TypeKind::Tuple)) return declared;
  std::vector<Type> members = declared.members();
  std::ranges::transform(members, given.members(), members.begin(), readonly_like);
  return declared.with_members(std::move(members));
}

}  // namespace kukri
