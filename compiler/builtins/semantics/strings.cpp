#include "compiler/builtins/semantics/strings.hpp"

#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/source/encoding.hpp"
#include "compiler/values/data.hpp"

namespace kukri::builtins {

using ir::Op;
using ir::ValueId;

namespace {

std::u32string characters_of(const values::Value& literal) {
  std::u32string characters;
  if (const auto* const bytes = literal.as<values::Bytes>()) {
    for (const char each : bytes->text) characters += static_cast<unsigned char>(each);
    return characters;
  }
  for (std::string_view rest = literal.as<values::String>()->text; !rest.empty();) characters += take_character(rest);
  return characters;
}

[[noreturn]] void refuse_conversion(const Context& c, Type from, Type to) {
  c.error(Code::Conversion, "{} cannot be converted to {}", from.str(), to.str())
      .help("an S string holds bytes and a U string text; only a literal that is all ASCII suits both")
      .raise();
}

Val convert_literal(Context& c, Type literal, Type to) {
  const std::u32string characters = characters_of(c.unit.constants[literal]);
  const bool crosses = fixed_width_type(c, literal).element() != to.element();
  if (crosses && std::ranges::any_of(characters, [](char32_t each) { return each > 0x7F; }))
    refuse_conversion(c, literal, to);
  Val result = zero_of(c, to);
  for (std::size_t i = 0; i < std::min(characters.size(), result.parts.size()); ++i)
    result.parts[i] = c.b.constant(to.parts().front(), characters[i]);
  return result;
}

}  // namespace

bool is_string(const Context& c, Type type) {
  if (type.is(TypeKind::Choice))
    return std::ranges::all_of(type.members(), [&](Type each) { return is_string(c, each); });
  if (!type.is(TypeKind::Constant)) return type.is(TypeKind::Chars);
  return c.unit.constants[type].is<values::String>() || c.unit.constants[type].is<values::Bytes>();
}

void require_short_enough(const Context& c, Type type) {
  if (!type.is(TypeKind::Chars) || type.count() <= kMaxCharacters) return;
  c.error(Code::Limit, "a string of {} characters is past the limit of {}", type.count(), kMaxCharacters)
      .help("view its array as uint8 or uint32, and work on those")
      .raise();
}

Type fixed_width_type(const Context& c, Type string) {
  if (string.is(TypeKind::Chars)) return string;
  if (string.is(TypeKind::Constant)) {
    const values::Value& literal = c.unit.constants[string];
    return Type::chars(std::max<std::int64_t>(1, std::ssize(characters_of(literal))),
                       literal.is<values::Bytes>() ? 1 : 4);
  }
  Type widest = fixed_width_type(c, string.members().front());
  for (const Type member : string.members()) {
    const Type each = fixed_width_type(c, member);
    if (each.element() != widest.element()) refuse_conversion(c, member, widest);
    if (each.count() > widest.count()) widest = each;
  }
  return widest;
}

Val convert_string(Context& c, const Val& string, Type to) {
  require_short_enough(c, to);
  if (!string.type.is(TypeKind::Chars))
    return for_each_choice(c, string, [&](const Val& literal) { return convert_literal(c, literal.type, to); });
  if (string.type.element() != to.element()) refuse_conversion(c, string.type, to);
  Val result{to, string.parts};
  result.parts.resize(to.parts().size(), c.b.constant(to.parts().front(), 0));
  return result;
}

ValueId string_length(Context& c, const Val& string) {
  if (!string.type.is(TypeKind::Chars)) {
    const auto length = [&](const Val& literal) {
      return int64_val(c.b.i64(std::ssize(characters_of(c.unit.constants[literal.type]))));
    };
    return for_each_choice(c, string, length).id();
  }
  const ValueId padding = c.b.constant(string.type.parts().front(), 0);
  ValueId length = c.b.i64(0);
  for (std::int64_t i = 0; i < std::ssize(string.parts); ++i)
    length = c.b.select(c.b.op(Op::Eq, {string.parts[i], padding}), length, c.b.i64(i + 1));
  return length;
}

Val character_codes(Context& c, const Val& string, std::int64_t count) {
  const Type unit = fixed_width_type(c, string.type).element();
  const Val padded = convert_string(c, string, Type::chars(count, static_cast<int>(unit.item_size())));
  return {Type::tuple(std::vector(count, unit)), padded.parts};
}

Val character_at(Context& c, const Val& string, ValueId position) {
  const Type type = fixed_width_type(c, string.type);
  const Val code = tuple_member_at(c, character_codes(c, string, type.count()), position);
  return type.element().is(Scalar::UInt8) ? code : Val{Type::chars(1, 4), code.parts};
}

}  // namespace kukri::builtins
