// cuda.inline_ptx: instructions that the language has no word for, with their registers chosen by type.
#include <algorithm>
#include <charconv>

#include "compiler/builtins/semantics/numeric.hpp"
#include "runtime/support/text.hpp"

namespace kukri::builtins {
namespace {

/// LLVM's letter for the class of registers that holds this type.
char register_letter(const Context& c, Type type) {
  if (type.is(Scalar::Bool)) return 'b';
  if (type.is(Scalar::Float32) || type.is(Scalar::Float64)) return type.is(Scalar::Float32) ? 'f' : 'd';
  if ((type.is_integer() || type.is_float()) && type.item_size() > 1)
    return type.item_size() == 2 ? 'h' : type.item_size() == 4 ? 'r' : 'l';
  c.error(Code::Arguments, "no PTX register holds {}", type.str())
      .help("use a bool, or an integer or a float of 16, 32 or 64 bits")
      .raise();
}

/// A 16-bit float travels as its bits.
Scalar carrier_of(Type type) { return is_half(type.scalar()) ? Scalar::UInt16 : type.scalar(); }

void check_text(const Context& c, std::string_view text, std::size_t registers) {
  if (std::ranges::any_of(text, [](unsigned char each) { return each == 0 || each > 0x7F; }))
    c.error(Code::Arguments, "PTX must be ASCII text").raise();
  for (std::size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$', at + 2)) {
    const std::string_view rest = text.substr(at + 1);
    if (rest.starts_with('$')) continue;
    std::size_t number = 0;
    const char* const start = rest.data();
    const auto [end, fault] = std::from_chars(start, start + rest.size(), number);
    if (fault == std::errc() && number < registers) continue;
    c.error(Code::Arguments, "this PTX names '${}', but it has {}", rest.substr(0, end - start),
            count_of(registers, "register"))
        .help("$0 is the first result, and the operands follow the results; write $$ for a dollar sign")
        .raise();
  }
}

Val inline_ptx(Context& c, const Vals& a) {
  const values::Value source = require_constant(c, a[0], "the PTX");
  require(source.is<values::String>(), "a string, the result's type, and the operands");
  const bool several = a[1].type.is(TypeKind::Tuple);
  std::vector<Type> results;
  std::vector<std::string> constraints;
  for (const Val& each : several ? members_of(a[1]) : a[1].is_none() ? Vals() : Vals{a[1]}) {
    results.push_back(require_dtype(c, each));
    constraints.push_back(fmt::format("={}", register_letter(c, results.back())));
  }
  ir::ValueIds operands;
  for (const Val& each : std::span(a).subspan(2, a.size() - 3)) {
    const Val operand = operand_of(c, each);
    const bool is_address = operand.type.is(TypeKind::Array) || operand.type.is(TypeKind::Pointer);
    constraints.emplace_back(1, is_address ? 'l' : register_letter(c, operand.type));
    operands.push_back(is_address ? operand.id() : reinterpret(c, operand, carrier_of(operand.type)).id());
  }
  const std::string& text = source.as<values::String>()->text;
  check_text(c, text, constraints.size());
  const std::optional<bool> pure = c.b.known_truth(truth(c, a.back()));
  if (!pure) c.error(Code::NotConstant, "'pure' must be known at compile time").raise();
  if (!*pure) constraints.emplace_back("~{memory}");

  ir::Program& program = c.unit.program;
  const std::int64_t interned = program.intern(text);
  const std::int64_t classes = program.intern(join(constraints, ",", [](const std::string& each) { return each; }));
  const ir::ValueId assembly =
      c.b.emit(ir::Op::Assembly, Repr::Void, operands, interned, static_cast<std::int32_t>(classes));
  Vals values;
  for (const Type type : results) {
    const ir::ValueId carried = c.b.emit(ir::Op::Result, repr_of(carrier_of(type)), {assembly}, std::ssize(values));
    values.push_back(reinterpret(c, {carrier_of(type), {carried}}, type.scalar()));
  }
  return several ? tuple_of(values) : values.empty() ? Val() : values.front();
}

}  // namespace

void add_inline_ptx_entry(Table& table) {
  table.add("cuda.inline_ptx", "(text, result, *operands, pure=False)",
            "Runs PTX, on a GPU only. `$0`, `$1` and so on are the results and then the operands.", inline_ptx);
}

}  // namespace kukri::builtins
