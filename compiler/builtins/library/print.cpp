// print, which becomes one printf so that a line is never torn.
#include <utility>

#include "compiler/builtins/library/table.hpp"
#include "compiler/builtins/semantics/formatted.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/small.hpp"
#include "compiler/builtins/semantics/weak.hpp"

namespace kukri::builtins {
namespace {

/// What CUDA's printf takes.
constexpr std::size_t kMaxValues = 32;
/// Each doubles the number of formats.
constexpr int kMaxOptionals = 4;

class Line {
 public:
  explicit Line(Context& c) : c_(c) {}

  void add_all(const Vals& values, std::string_view separator) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      add_text(i == 0 ? "" : separator);
      add(values[i]);
    }
  }

  void add_text(std::string_view text) {
    for (const char each : text) format_.append(each == '%' ? 2 : each == '\0' ? 0 : 1, each);
  }

  void print() {
    if (values_.size() > kMaxValues)
      c_.error(Code::Limit, "this prints {} numbers, past the limit of {}", values_.size(), kMaxValues).raise();
    values_.insert(values_.begin(), c_.text(format_));
    c_.b.emit(ir::Op::Print, Repr::Void, values_);
  }

 private:
  void add_field(std::string_view conversion, ir::ValueId value) {
    format_ += conversion;
    values_.push_back(value);
  }

  void add_constant(const values::Value& value) {
    if (value.is<values::String>()) return add_text(value.as<values::String>()->text);
    if (value.is<values::TypeValue>()) return add_text(strong(value.as<values::TypeValue>()->type).str());
    const std::string path = value.is<values::Builtin>() ? value.as<values::Builtin>()->path.str() : "";
    require(find_entry(path + ".x") != nullptr, kNeeds);
    add(tuple_of({lift(c_, values::builtin(path + ".x")), lift(c_, values::builtin(path + ".y")),
                  lift(c_, values::builtin(path + ".z"))}));
  }

  void add_complex(const Val& value) {
    add_field("(%f", value.parts[0]);
    const ir::ValueId negative = c_.b.op(ir::Op::FLt, {value.parts[1], c_.b.real(Repr::F64, 0)});
    add_field("%s", c_.b.select(negative, c_.text("-"), c_.text("+")));
    add_field("%fj)", c_.b.op(ir::Op::FAbs, {value.parts[1]}));
  }

  /// One of several strings.
  void add_choice(const Val& value) {
    std::optional<ir::ValueId> chosen;
    for (const Type member : value.type.members()) {
      const auto* const string = c_.unit.constants[member].as<values::String>();
      require(string != nullptr, kNeeds);
      const ir::ValueId text = c_.text(string->text);
      chosen = c_.b.select(c_.b.op(ir::Op::Eq, {value.id(), c_.b.i32(member.slot())}), text, chosen.value_or(text));
    }
    add_field("%s", chosen.value_or(ir::ValueId()));
  }

  void add_piece(const Piece& piece) {
    if (piece.specification.empty()) return add(piece.value);
    const char type = piece.format.type == 'd' && piece.value.type.is(Scalar::UInt64) ? 'u' : piece.format.type;
    add_field(piece.format.conversion((piece.format.is_for_floats() ? "" : "ll") + std::string(1, type)),
              piece.value.id());
  }

  void add_rows(const Val& array) {
    add_text("[");
    add_all(known_items(c_, operand_of(c_, array)).value_or(Vals()), " ");
    add_text("]");
  }

  /// As `dataclass` shows it. A class's own way cannot be run, as it makes a string.
  void add_object(const Val& object) {
    const UserClass& owner = *class_of(c_, object.type);
    const values::ClassInfo* const dataclass = owner.dataclass();
    require(dataclass != nullptr && dataclass->fields && !find_member(owner, Name("__repr__")) &&
                !find_member(owner, Name("__str__")),
            "an instance only of a dataclass without its own __repr__ or __str__");
    add_text(owner.info().name + "(");
    const char* separator = "";
    for (const values::DataField& field : dataclass->fields.value_or(std::vector<values::DataField>())) {
      if (field.is_init_only) continue;
      add_text(std::exchange(separator, ", ") + field.name.str() + "=");
      add(get_attribute(c_, object, field.name));
    }
    add_text(")");
  }

  void add(const Val& value) {
    const Type type = value.type;
    if (type.is(Form::Formatted)) {
      for (const Piece& piece : pieces_of(c_, value)) add_piece(piece);
      return;
    }
    if (is_small(type)) return add_rows(value);
    if (type.is(Form::Instance)) return add_object(value);
    if (type.is(TypeKind::None)) return add_text("None");
    if (type.is(TypeKind::Constant)) return add_constant(values::Value(c_.unit.constants[type]));
    if (type.is(Scalar::Bool)) return add_field("%s", c_.b.select(value.id(), c_.text("True"), c_.text("False")));
    if (type.is_int65()) {
      const std::optional<bool> is_negative = c_.b.known_truth(value.parts[1]);
      if (is_negative != false) add_field("%s", c_.b.select(value.parts[1], c_.text("-"), c_.text("")));
      return add(magnitude_of(c_, value));
    }
    if (type.is_integer())
      return add_field(is_signed(type.scalar()) ? "%lld" : "%llu", convert_id(c_, value, Scalar::Int64));
    if (type.is_float()) return add_field("%f", convert_id(c_, value, Scalar::Float64));
    if (type.is_complex()) return add_complex(convert(c_, value, Scalar::Complex128));
    if (type.is(TypeKind::Choice)) return add_choice(value);
    if (type.is_int_enum()) return add(operand_of(c_, value));
    require(type.is(TypeKind::Tuple), kNeeds);
    add_text("(");
    add_all(members_of(value), ", ");
    add_text(type.members().size() == 1 ? ",)" : ")");
  }

  static constexpr std::string_view kNeeds =
      "numbers, None, string literals, f-strings, small arrays, and tuples and dataclasses of them";

  Context& c_;
  std::string format_;
  ir::ValueIds values_;
};

std::string text_or(const Context& c, const Val& value, std::string otherwise) {
  if (value.is_none()) return otherwise;
  const values::Value known = require_constant(c, value, "this text");
  require(known.is<values::String>(), "string literals for sep and end");
  return known.as<values::String>()->text;
}

bool is_optional(const Val& value) { return value.type.is(TypeKind::Optional); }

/// None and a value need different formats, so each Optional is a branch.
void print_line(Context& c, Vals values, std::string_view separator, std::string_view end) {
  const auto optional = std::ranges::find_if(values, is_optional);
  if (optional == values.end()) {
    Line line(c);
    line.add_all(values, separator);
    line.add_text(end);
    return line.print();
  }
  const Val value = std::exchange(*optional, Val());
  const auto [present, absent] = c.b.branch(value.id());
  const ir::BlockId after = c.b.new_block();
  for (const ir::BlockId side : {present, absent}) {
    c.b.move_to(side);
    *optional = side == present ? operand_of(c, value) : Val();
    print_line(c, values, separator, end);
    c.b.jump(after);
  }
  c.b.move_to(after);
}

}  // namespace

void add_print_entry(Table& table) {
  table.add("print", "(*values, sep=None, end=None, flush=None)",
            "Writes numbers, strings, tuples, small arrays and dataclasses to standard output. Floats have six "
            "decimals, unless an f-string says otherwise.",
            [](Context& c, const Vals& a) {
              const auto keywords = a.end() - 3;
              if (std::count_if(a.begin(), keywords, is_optional) > kMaxOptionals)
                c.error(Code::Limit, "this is past the limit of {} values that may be None", kMaxOptionals).raise();
              print_line(c, {a.begin(), keywords}, text_or(c, keywords[0], " "), text_or(c, keywords[1], "\n"));
              return Val();
            });
}

}  // namespace kukri::builtins
