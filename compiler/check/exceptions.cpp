// raise and assert. Each ends its thread; the host hears of it at the next synchronisation.
#include "compiler/check/checker.hpp"
#include "compiler/eval/library.hpp"
#include "compiler/source/repr.hpp"

namespace kukri::check {
namespace {

/// Constants go into the message's text; integers known only at run time travel with the failure.
void raise_with(Checker& c, std::string exception, const Vals& arguments) {
  std::string message;
  ir::ValueIds values;
  for (const Val& argument : arguments) {
    if (&argument != &arguments.front()) message += ", ";
    const std::optional<eval::Value> known = builtins::lower(c, argument);
    if (std::optional<std::string> text = known ? eval::to_text(*known) : std::nullopt) {
      std::erase(*text, rt::kFailureValueMark);
      message += arguments.size() > 1 && known->is<eval::String>() ? string_repr(*text) : *text;
    } else if (argument.type.is_integer() && values.size() < rt::kFailureValues) {
      message += rt::kFailureValueMark;
      values.push_back(builtins::convert_id(c, argument, Scalar::Int64));
    } else {
      c.error(Code::NotConstant, "an exception can carry constants and up to {} integers, but not this {}",
              rt::kFailureValues, argument.type.str())
          .raise();
    }
  }
  c.raise(std::move(exception), arguments.size() > 1 ? "(" + message + ")" : message, std::move(values));
  c.flow.cut_off();
}

}  // namespace

void check_raise(Checker& c, const ast::Raise& node) {
  if (node.exception == nullptr) c.error(Code::Unsupported, "a kernel cannot use a bare 'raise'").raise();
  const auto* const call = dynamic_cast<const ast::Call*>(node.exception);
  const Val kind = check_expression(c, call != nullptr ? *call->callee : *node.exception);
  const std::optional<std::string> name =
      kind.type.is(TypeKind::Constant) ? eval::exception_name(c.unit.constants[kind.type]) : std::nullopt;
  if (!name) c.error(Code::Arguments, "only an exception can be raised, not {}", kind.type.str()).raise();
  if (call != nullptr && !call->keywords.empty())
    c.error(Code::Arguments, "an exception in a kernel takes no keywords").raise();
  raise_with(c, *name, call != nullptr ? check_items(c, call->arguments) : Vals());
}

void check_assert(Checker& c, const ast::Assert& node) {
  Branches branches = check_condition(c, *node.test);
  c.b.span = node.span;
  c.flow.enter(std::move(branches.no));
  if (c.flow.reachable())
    raise_with(c, "AssertionError", node.message != nullptr ? Vals{check_expression(c, *node.message)} : Vals());
  c.flow.enter(std::move(branches.yes));
}

}  // namespace kukri::check
