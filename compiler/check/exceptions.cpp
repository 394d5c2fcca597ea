// raise and assert. Each ends its thread; the host hears of it at the next synchronisation.
#include "compiler/builtins/semantics/formatted.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/check/checker.hpp"
#include "compiler/eval/python/library.hpp"
#include "compiler/source/repr.hpp"
#include "runtime/support/text.hpp"

namespace kukri::check {
namespace {

/// Constants go into the text. Numbers that are known only at run time travel with the failure, as far as it has room.
class Message {
 public:
  explicit Message(Checker& c) : c_(c) {}

  /// As `str` shows it, or with `quoted`, as `repr` does.
  std::string show(const Val& value, bool quoted) {
    const std::optional<values::Value> known = builtins::lower(c_, value);
    if (std::optional<std::string> text = known ? values::to_text(*known) : std::nullopt) {
      if (quoted && known->is<values::String>()) return string_repr(*text);
      std::erase(*text, rt::kFailureValueMark);
      return *text;
    }
    if (value.type.is(Form::Formatted))
      return join(builtins::pieces_of(c_, value), "", [this](const builtins::Piece& each) { return show_piece(each); });
    if (value.type.is(Form::Small))
      return "[" +
             join(builtins::known_items(c_, value).value_or(Vals()), " ",
                  [this](const Val& each) { return show(each, false); }) +
             "]";
    if (value.type.is(TypeKind::Tuple)) return show_tuple(builtins::members_of(value));
    if (value.type.is(Scalar::Bool)) return carry(value, Scalar::Int64, rt::FailureMark::Bool);
    if (value.type.is_int65() && values.size() + 2 <= rt::kFailureValues) {
      const std::string sign = carry(builtins::bool_val(value.parts[1]), Scalar::Int64, rt::FailureMark::Minus);
      return sign + show(builtins::magnitude_of(c_, value), quoted);
    }
    if (value.type.is_int65()) return left_out(value);
    if (value.type.is(Scalar::UInt64)) return carry(value, Scalar::UInt64, rt::FailureMark::Unsigned);
    if (value.type.is_integer()) return carry(value, Scalar::Int64, rt::FailureMark::Signed);
    if (value.type.is(Scalar::Float64)) return carry(value, Scalar::Float64, rt::FailureMark::Float64);
    if (value.type.is_float()) return carry(value, Scalar::Float64, rt::FailureMark::Float32);
    return left_out(value);
  }

  std::string show_tuple(const Vals& items) {
    const std::string text = join(items, ", ", [this](const Val& each) { return show(each, true); });
    return "(" + text + (items.size() == 1 ? ",)" : ")");
  }

  ir::ValueIds values;

 private:
  static std::string left_out(const Val& value) { return "<" + value.type.str() + ">"; }

  std::string show_piece(const builtins::Piece& piece) {
    if (piece.specification.empty()) return show(piece.value, false);
    if (values.size() == rt::kFailureValues) return left_out(piece.value);
    const bool is_unsigned = piece.value.type.is(Scalar::UInt64);
    return carry(piece.value, piece.value.type.scalar(),
                 is_unsigned ? rt::FailureMark::FormattedUnsigned : rt::FailureMark::Formatted) +
           piece.specification + ";";
  }

  std::string carry(const Val& value, Scalar as, rt::FailureMark mark) {
    if (values.size() == rt::kFailureValues) return left_out(value);
    const ir::ValueId wide = builtins::convert_id(c_, value, as);
    values.push_back(as == Scalar::Float64 ? c_.b.emit(ir::Op::Bitcast, Repr::I64, {wide}) : wide);
    return rt::failure_mark(mark);
  }

  Checker& c_;
};

void raise_with(Checker& c, std::string exception, const Vals& arguments) {
  Message message(c);
  std::string text;
  if (arguments.size() == 1) text = message.show(arguments.front(), false);
  if (arguments.size() > 1) text = message.show_tuple(arguments);
  c.raise(std::move(exception), std::move(text), std::move(message.values));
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
