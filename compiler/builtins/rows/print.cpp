// print, which becomes one printf so that a line is never torn.
#include "compiler/builtins/table.hpp"

namespace kukri::builtins {
namespace {

/// What CUDA's printf takes.
constexpr std::size_t kMaxValues = 32;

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
      c_.error(Code::Limit, "print() takes at most {} numbers, and this has {}", kMaxValues, values_.size()).raise();
    values_.insert(values_.begin(), c_.text(format_));
    c_.b.emit(ir::Op::Print, Repr::Void, values_);
  }

 private:
  void add_field(std::string_view conversion, ir::ValueId value) {
    format_ += conversion;
    values_.push_back(value);
  }

  void add_constant(const eval::Value& value) {
    if (value.is<eval::String>()) return add_text(value.as<eval::String>()->text);
    const std::string path = value.is<eval::Builtin>() ? value.as<eval::Builtin>()->path.str() : "";
    require(find_row(path + ".x") != nullptr, kNeeds);
    add(tuple_of({lift(c_, eval::builtin(path + ".x")), lift(c_, eval::builtin(path + ".y")),
                  lift(c_, eval::builtin(path + ".z"))}));
  }

  void add(const Val& value) {
    const Type type = value.type;
    if (type.is(TypeKind::None)) return add_text("None");
    if (type.is(TypeKind::Constant)) return add_constant(eval::Value(c_.unit.constants[type]));
    if (type.is(Scalar::Bool)) return add_field("%s", c_.b.select(value.id(), c_.text("True"), c_.text("False")));
    if (type.is_integer())
      return add_field(is_signed(type.scalar()) ? "%lld" : "%llu", convert_id(c_, value, Scalar::Int64));
    if (type.is_float()) return add_field("%f", convert_id(c_, value, Scalar::Float64));
    require(type.is(TypeKind::Tuple), kNeeds);
    add_text("(");
    add_all(members_of(value), ", ");
    add_text(type.members().size() == 1 ? ",)" : ")");
  }

  static constexpr std::string_view kNeeds = "real numbers, string literals and tuples of them";

  Context& c_;
  std::string format_;
  ir::ValueIds values_;
};

std::string text_or(const Context& c, const Val& value, std::string otherwise) {
  if (value.is_none()) return otherwise;
  const eval::Value known = require_constant(c, value, "this text");
  require(known.is<eval::String>(), "string literals for sep and end");
  return known.as<eval::String>()->text;
}

}  // namespace

void add_print_row(Table& table) {
  table.add("print", "(*values, sep=None, end=None)",
            "Writes numbers, string literals and tuples to standard output. Floats have six decimals.",
            [](Context& c, const Vals& a) {
              Line line(c);
              line.add_all({a.begin(), a.end() - 2}, text_or(c, a[a.size() - 2], " "));
              line.add_text(text_or(c, a.back(), "\n"));
              line.print();
              return Val();
            });
}

}  // namespace kukri::builtins
