#include "compiler/builtins/semantics/formatted.hpp"

#include <bit>

#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/source/encoding.hpp"

namespace kukri::builtins {
namespace {

Val text_val(Context& c, std::string text) { return lift(c, values::make<values::String>(std::move(text))); }

[[noreturn]] void refuse_format(const Context& c, const Piece& piece, std::string_view help) {
  c.error(Code::Unsupported, "a kernel cannot format {} as '{}'", piece.value.type.str(), piece.specification)
      .help("{}", help)
      .raise();
}

/// `[<|>|^][width][s]`.
std::string padded(const Context& c, const Piece& piece, const std::string& text) {
  std::string_view rest = piece.specification;
  const char side = rest.find_first_of("<>^") == 0 ? rest.front() : '<';
  rest.remove_prefix(rest.front() == side ? 1 : 0);
  rest.remove_suffix(rest.ends_with('s') ? 1 : 0);
  const std::optional<rt::NumberFormat> format = rt::NumberFormat::parse(rest);
  if (!format || format->has_type || !format->flags.empty())
    refuse_format(c, piece, "a string takes '<', '>' or '^', and a width");
  const auto room = static_cast<std::size_t>(
      std::max<std::int64_t>(format->width - static_cast<std::int64_t>(character_count(text)), 0));
  const std::size_t before = side == '>' ? room : side == '^' ? room / 2 : 0;
  return std::string(before, ' ') + text + std::string(room - before, ' ');
}

void settle(Context& c, Piece& piece) {
  const std::optional<values::Value> known = lower(c, piece.value);
  if (known && known->is<values::String>()) {
    piece = {text_val(c, padded(c, piece, known->as<values::String>()->text)), {}};
    return;
  }
  const Val number = operand_of(c, piece.value);
  const std::optional<rt::NumberFormat> format = rt::NumberFormat::parse(piece.specification);
  if (!format || !number.type.is_number() || number.type.is_complex())
    refuse_format(c, piece,
                  "a real number takes '<' or '>', a sign, '0', a width, a precision, and one of d x o e f g %");
  if (number.type.is_float() && !format->is_for_floats())
    refuse_format(c, piece, "end the format with 'e', 'f' or 'g'");
  const bool is_natural = is_unsigned(number.type.scalar()) || (known && known->integer() >= 0);
  // printf has no sign for an unsigned number, and writes a negative one in another base as its complement.
  const bool needs_unsigned = !format->is_for_floats() && (format->type != 'd' || number.type.is(Scalar::UInt64));
  if (needs_unsigned && format->flags.find_first_of("+ ") != std::string::npos)
    refuse_format(c, piece, "leave out the sign");
  if (needs_unsigned && !is_natural) refuse_format(c, piece, "convert it to an unsigned type");
  if (number.type.is_int65() && !format->is_for_floats()) refuse_format(c, piece, "convert it to int64 or uint64");
  piece.format = *format;
  piece.value = convert(c, number,
                        format->is_for_floats() ? Scalar::Float64
                        : needs_unsigned        ? Scalar::UInt64
                                                : Scalar::Int64);
  if (format->type == '%') piece.value = binary(c, ast::BinaryOp::Mult, piece.value, lift(c, Number::of(100.0)));
}

std::optional<std::string> known_text(const Context& c, const Piece& piece) {
  const std::optional<values::Value> known = lower(c, piece.value);
  if (!known || piece.specification.empty()) return known ? values::to_text(*known) : std::nullopt;
  const auto bits = std::bit_cast<std::int64_t>(known->number().value_or(Number()).bits[0]);
  return piece.format.apply(bits, piece.value.type.is(Scalar::UInt64));
}

}  // namespace

Val join_pieces(Context& c, std::vector<Piece> pieces) {
  Vals members;
  std::string whole;
  bool is_known = true;
  for (Piece& piece : pieces) {
    if (!piece.specification.empty()) settle(c, piece);
    const std::optional<std::string> text = known_text(c, piece);
    is_known = is_known && text;
    whole += text.value_or("");
    members.insert(members.end(),
                   {text ? text_val(c, *text) : piece.value, text_val(c, text ? "" : piece.specification)});
  }
  return is_known ? text_val(c, whole) : composite_of(Form::Formatted, members);
}

std::vector<Piece> pieces_of(const Context& c, const Val& formatted) {
  const Vals members = members_of(formatted);
  std::vector<Piece> pieces;
  for (std::size_t i = 0; i < members.size(); i += 2) {
    const std::string& specification = c.unit.constants[members[i + 1].type].as<values::String>()->text;
    pieces.push_back({members[i], specification, rt::NumberFormat::parse(specification).value_or(rt::NumberFormat())});
  }
  return pieces;
}

}  // namespace kukri::builtins
