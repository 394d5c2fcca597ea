#include "compiler/builtins/semantics/formatted.hpp"

#include "compiler/check/checker.hpp"
#include "compiler/source/repr.hpp"

namespace kukri::check {
namespace {

builtins::Piece check_field(Checker& c, const ast::FormattedValue& node) {
  builtins::Piece piece{check_expression(c, *node.value), {}};
  if (node.format != nullptr) {
    const values::Value known = builtins::require_constant(c, check_expression(c, *node.format), "a format");
    piece.specification = values::to_text(known).value_or("");
  }
  if (node.conversion < 0) return piece;
  const std::optional<values::Value> known = builtins::lower(c, piece.value);
  const bool is_string = known && known->is<values::String>();
  if (node.conversion == 'a' || (!is_string && !piece.specification.empty()))
    Diagnostic(Code::Unsupported, node.span, "a kernel cannot use this conversion").help("leave it out").raise();
  if (is_string && node.conversion == 'r')
    piece.value = builtins::lift(c, values::make<values::String>(string_repr(known->as<values::String>()->text)));
  return piece;
}

}  // namespace

Val check_formatted(Checker& c, const ast::Sequence& node) {
  std::vector<builtins::Piece> pieces;
  for (const ast::Node* item : node.items) {
    const bool is_field = item->kind == ast::Kind::FormattedValue;
    pieces.push_back(is_field ? check_field(c, item->as<ast::FormattedValue>())
                              : builtins::Piece{check_expression(c, *item), {}});
  }
  return builtins::join_pieces(c, std::move(pieces));
}

}  // namespace kukri::check
