#include "compiler/builtins/semantics/val.hpp"

namespace kukri::builtins {

std::vector<Type> types_of(const Vals& values) {
  std::vector<Type> types;
  types.reserve(values.size());
  for (const Val& value : values) types.push_back(value.type);
  return types;
}

Vals members_of(const Val& value) {
  Vals members;
  auto next = value.parts.begin();
  for (const Type type : value.type.members()) {
    members.push_back({type, {next, next + std::ssize(type.parts())}});
    next += std::ssize(type.parts());
  }
  return members;
}

Val assemble(Type type, const Vals& members) {
  Val whole{type, {}};
  for (const Val& member : members) whole.parts.insert(whole.parts.end(), member.parts.begin(), member.parts.end());
  return whole;
}

}  // namespace kukri::builtins
