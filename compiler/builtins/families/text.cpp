// The strings of a table's columns. Their views and methods are in semantics/text.cpp.
#include "compiler/builtins/semantics/text.hpp"

#include "compiler/builtins/families/family.hpp"

namespace kukri::builtins {
namespace {

std::string_view comparing_function(ast::CompareOp op) {
  switch (op) {
    case ast::CompareOp::Eq: return "equal";
    case ast::CompareOp::Lt: return "less";
    default: return "at_most";
  }
}

std::optional<ir::ValueId> compare_text(Context& c, ast::CompareOp op, const Val& left, const Val& right) {
  return call_on_text(c, comparing_function(op), {left, right}).id();
}

std::optional<ir::ValueId> text_contains(Context& c, const Val& text, const Val& item) {
  return call_on_text(c, "contains", {text, item}).id();
}

ir::ValueId text_truth(Context& c, const Val& text) { return c.b.op(ir::Op::Ne, {text.parts[1], c.b.i64(0)}); }

/// For a name that is none of the table's.
Val missing_text_attribute(Context& c, const Val& text, Name name) {
  static constexpr std::string_view kMakers[] = {"capitalize", "casefold",   "center", "encode",     "expandtabs",
                                                 "format",     "format_map", "join",   "ljust",      "lower",
                                                 "replace",    "rjust",      "rsplit", "splitlines", "split",
                                                 "title",      "translate",  "upper",  "zfill",      "swapcase"};
  if (std::ranges::count(kMakers, name.str()) == 0) refuse_attribute(c, text.type, name);
  c.error(Code::Attribute, "str has no attribute '{}' in a row function, which cannot make new strings", name.str())
      .help("test the string, or take views of it, as slices, strip() and partition() do")
      .raise();
}

Val convert_to_text(Context& c, const Val& value, Type) { return as_text(c, value); }

std::optional<Val> count_characters(Context& c, const Val& text) { return text_length(c, text); }

}  // namespace

constinit const Family kTextFamily = {
    .entry_prefix = "str",
    .get_attribute = missing_text_attribute,
    .get_item = text_item,
    // Whatever text is compared with is converted to text.
    .priority = 2,
    .compare = compare_text,
    .contains = text_contains,
    .truth = text_truth,
    .convert = convert_to_text,
    .as_given = {.len = count_characters},
};

}  // namespace kukri::builtins
