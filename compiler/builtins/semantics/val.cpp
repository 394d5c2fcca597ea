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

Val member_of(const Val& value, std::size_t position) {
  const std::vector<Type>& members = value.type.members();
  auto first = value.parts.begin();
  for (const Type earlier : std::span(members).first(position)) first += std::ssize(earlier.parts());
  return {members[position], {first, first + std::ssize(members[position].parts())}};
}

Val pack_keywords(const Keywords& keywords) {
  std::vector<std::string> labels;
  Vals members;
  for (const auto& [name, value] : keywords) {
    labels.push_back(name.str());
    members.push_back(value);
  }
  return assemble(Type::keywords(std::move(labels), types_of(members)), members);
}

Keywords unpack_keywords(const Val& packed) {
  Keywords keywords;
  for (const Val& member : members_of(packed))
    keywords.emplace_back(Name(packed.type.labels()[keywords.size()]), member);
  return keywords;
}

}  // namespace kukri::builtins
