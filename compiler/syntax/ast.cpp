#include "compiler/syntax/ast.hpp"

#include <algorithm>

namespace kukri::ast {

std::string_view name_of(Kind kind) {
#define KUKRI_KIND(kind, type, phrase) #kind,
  static constexpr std::string_view kNames[] = {KUKRI_AST_KINDS(KUKRI_KIND)};
#undef KUKRI_KIND
  return kNames[static_cast<int>(kind)];
}

std::string_view phrase_for(Kind kind) {
#define KUKRI_KIND(kind, type, phrase) phrase,
  static constexpr std::string_view kPhrases[] = {KUKRI_AST_KINDS(KUKRI_KIND)};
#undef KUKRI_KIND
  return kPhrases[static_cast<int>(kind)];
}

Nodes items_of(const Node& node) {
  return node.kind == Kind::Tuple || node.kind == Kind::List ? node.as<Sequence>().items : Nodes{&node};
}

bool Names::is_global(Name name) const { return std::ranges::find(globals, name) != globals.end(); }

bool Names::is_local(Name name) const {
  return !is_global(name) && std::ranges::find(nonlocals, name) == nonlocals.end() &&
         std::ranges::find(bindings, name, &Use::name) != bindings.end();
}

}  // namespace kukri::ast
