// What can be assigned to.
#include "compiler/syntax/grammar.hpp"

namespace kukri::syntax {

using ast::Kind;

void declare_target(Cursor& in, const ast::Node& target, Use use) {
  switch (target.kind) {
    case Kind::Name:
      if (use != Use::Comprehension) in.bind(target.as<ast::Identifier>().name, target.span);
      return;
    case Kind::Attribute:
    case Kind::Subscript: return;
    case Kind::Tuple:
    case Kind::List:
      for (const ast::Node* item : target.as<ast::Sequence>().items) declare_target(in, *item, use);
      return;
    case Kind::Starred:
      if (use != Use::Delete) return declare_target(in, *target.as<ast::Wrapper>().value, use);
      break;
    default: break;
  }
  syntax_error(target.span,
               fmt::format("cannot {} {}", use == Use::Delete ? "delete" : "assign to", phrase_for(target.kind)));
}

ast::Node* star_target(Cursor& in) { return in.sees("*") ? wrapped(in, Kind::Starred, primary) : primary(in); }

}  // namespace kukri::syntax
