// The signatures and `locals` of a function that was decorated for Numba's CPU compiler.
#include "compiler/check/checker.hpp"
#include "runtime/types/ranking.hpp"

namespace kukri::check {
namespace {

/// The type that a value takes where `declared` is asked for. Only numbers change: a kernel may pass an array that is
/// read-only or strided, which no signature for the host has foreseen.
Type adapted(Type declared, Type given) {
  if (declared.is(TypeKind::None)) return given;
  if (declared.is(TypeKind::Array) && given.is(TypeKind::Array))
    return same_storage(declared.element(), given.element()) && declared.rank() == given.rank() ? given : declared;
  if (declared.is(TypeKind::Record) && same_storage(declared, given)) return given;
  if (declared.is(TypeKind::Optional))
    return Type::optional(adapted(declared.element(), given.is(TypeKind::Optional) ? given.element() : given));
  if (!declared.is(TypeKind::Tuple) || !given.is(TypeKind::Tuple) ||
      declared.members().size() != given.members().size())
    return declared;
  std::vector<Type> members;
  for (std::size_t i = 0; i < given.members().size(); ++i)
    members.push_back(adapted(declared.members()[i], given.members()[i]));
  return given.with_members(std::move(members));
}

}  // namespace

std::optional<Type> apply_cpu_signature(Checker& c, const values::Function& function, Vals& arguments) {
  if (!function.options.cpu) return std::nullopt;
  const std::vector<Signature>& signatures = function.options.cpu->signatures;
  std::vector<std::vector<Type>> candidates;
  for (const Signature& signature : signatures) {
    std::vector<Type>& parameters = candidates.emplace_back(signature.parameters);
    for (std::size_t i = 0; i < std::min(parameters.size(), arguments.size()); ++i)
      parameters[i] = adapted(parameters[i], arguments[i].type);
  }
  // With no match the host has no value to agree with, and numba-cuda compiles the function for what it is given.
  const std::optional<Match> match = best_match(candidates, builtins::types_of(arguments));
  if (!match) return std::nullopt;
  for (std::size_t i = 0; i < arguments.size(); ++i)
    arguments[i] = builtins::convert(c, arguments[i], candidates[match->index][i]);
  return signatures[match->index].result;
}

Val as_declared(Checker& c, const Val& value, Type declared) {
  return builtins::convert(c, value, adapted(declared, value.type));
}

Val as_declared_local(Checker& c, Name name, Slot slot, Val value) {
  if (!c.options.cpu) return value;
  // An inner function has its definer's options, but variables of its own.
  const Frame* definer = &c.frame();
  while (definer->enclosing != nullptr) definer = definer->enclosing;
  if (definer->find(name) != slot) return value;
  for (const auto& [local, type] : c.options.cpu->locals) {
    if (local == name) return as_declared(c, value, type);
  }
  return value;
}

}  // namespace kukri::check
