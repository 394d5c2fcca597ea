#include "compiler/builtins/semantics/text.hpp"

#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/array.hpp"
#include "compiler/builtins/semantics/character_classes.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/ir/graph.hpp"
#include "runtime/types/row_types.hpp"

namespace kukri::builtins {
namespace {

/// Starts the names of the prelude's functions for positions that are known only at run time.
constexpr std::string_view kSeeking = "seek_";

/// The prelude takes a view as the tuple (address, size).
Val pair_of(Context& c, const Val& string) {
  const Vals members = members_of(as_text(c, string));
  return tuple_of({members[0], members[1]});
}

Val is_known_ascii(const Val& text) { return bool_val(text.parts[2]); }

/// `bounds` is the tuple of the first byte and the one past the last.
Val part_of(Context& c, const Val& text, const Val& bounds) {
  const ir::ValueId first = bounds.parts[0];
  return {text.type, {c.b.offset(text.id(), first), c.b.op(ir::Op::Sub, {bounds.parts[1], first}), text.parts[2]}};
}

Val position_of(Context& c, const Val& index) {
  const Val position = operand_of(c, index);
  if (!position.type.is_integer()) c.error(Code::Index, "a string cannot be indexed with {}", index.type.str()).raise();
  return int64_val(clamped_to_int64(c, position));
}

/// A constant position is reached by walking from the nearer end, which costs less than testing all of the string.
Val view_at(Context& c, const Val& text, std::string_view function, Vals positions) {
  const bool seeks = std::ranges::any_of(positions, [&](const Val& each) { return !lower(c, each); });
  positions.insert(positions.begin(), pair_of(c, text));
  if (seeks) positions.push_back(is_known_ascii(text));
  return part_of(c, text, call_prelude(c, fmt::format("text.{}{}", seeks ? kSeeking : "", function), positions));
}

/// The part of a string that a method's `start` and `end` leave.
struct Window {
  Val text;   ///< Its size is negative if not even an empty string is found in it.
  Val first;  ///< Its first byte in the whole.
};

/// `a` is (self, part, start, end).
Window window_of(Context& c, const Vals& a) {
  const Val text = as_text(c, a[0]);
  const Val zero = int64_val(c.b.i64(0));
  if (a[2].is_none() && a[3].is_none()) return {text, zero};
  const Val bounds = call_prelude(
      c, "text.window",
      {pair_of(c, text), a[2].is_none() ? zero : position_of(c, a[2]), a[3].is_none() ? Val() : position_of(c, a[3])});
  return {part_of(c, text, bounds), members_of(bounds).front()};
}

Emit affix_test(const std::string& function) {
  return [function](Context& c, const Vals& a) {
    const Val text = window_of(c, a).text;
    ir::ValueId found = c.b.boolean(false);
    for (const Val& affix : a[1].type.is(TypeKind::Tuple) ? members_of(a[1]) : Vals{a[1]})
      found = c.b.op(ir::Op::Or, {found, call_on_text(c, function, {text, affix}).id()});
    return bool_val(found);
  };
}

Emit finder(bool from_end, bool must_exist) {
  return [from_end, must_exist](Context& c, const Vals& a) {
    const Window window = window_of(c, a);
    const Val at = call_on_text(c, from_end ? "search_back" : "first_match", {window.text, a[1]});
    return call_prelude(c, "text.position_of", {pair_of(c, a[0]), window.first, at, bool_val(c.b.boolean(must_exist))});
  };
}

Emit remover(const std::string& function) {
  return [function](Context& c, const Vals& a) { return part_of(c, as_text(c, a[0]), call_on_text(c, function, a)); };
}

Emit partitioner(bool from_end) {
  return [from_end](Context& c, const Vals& a) {
    const Val text = as_text(c, a[0]);
    const Val cut =
        call_prelude(c, "text.separator", {pair_of(c, text), pair_of(c, a[1]), bool_val(c.b.boolean(from_end))});
    return tuple_of({part_of(c, text, int64_tuple({c.b.i64(0), cut.parts[0]})), part_of(c, text, cut),
                     part_of(c, text, int64_tuple({cut.parts[1], text.parts[1]}))});
  };
}

Emit class_test(const std::string& function) {
  return [function](Context& c, const Vals& a) {
    return call_prelude(c, "text." + function, {pair_of(c, a[0]), lift(c, character_classes())});
  };
}

Emit stripper(bool left, bool right) {
  return [left, right](Context& c, const Vals& a) {
    const Vals arguments = {pair_of(c, a[0]), a[1].is_none() ? a[1] : pair_of(c, a[1]), bool_val(c.b.boolean(left)),
                            bool_val(c.b.boolean(right))};
    return part_of(c, as_text(c, a[0]), call_prelude(c, "text.strip", arguments));
  };
}

}  // namespace

Val as_text(Context& c, const Val& string) {
  return for_each_choice(c, operand_of(c, string), [&](const Val& each) -> Val {
    if (is_text(each.type)) return each;
    const auto* const literal =
        each.type.is(TypeKind::Constant) ? c.unit.constants[each.type].as<values::String>() : nullptr;
    if (literal == nullptr) c.error(Code::Conversion, "{} cannot be converted to str", each.type.str()).raise();
    const bool is_ascii = std::ranges::all_of(literal->text, [](unsigned char byte) { return byte < 0x80; });
    return {text_type(), {c.text(literal->text), c.b.i64(std::ssize(literal->text)), c.b.boolean(is_ascii)}};
  });
}

Val call_on_text(Context& c, std::string_view function, const Vals& strings) {
  Vals pairs;
  for (const Val& string : strings) pairs.push_back(pair_of(c, string));
  return call_prelude(c, fmt::format("text.{}", function), pairs);
}

Val text_item(Context& c, const Val& text, const Val& index) {
  if (!index.type.is(Form::Slice)) return view_at(c, text, "character", {position_of(c, index)});
  const Vals bounds = members_of(index);
  if (!bounds[2].is_none()) c.error(Code::Index, "a slice of a string is a view, so it cannot have a step").raise();
  const Val start = bounds[0].is_none() ? int64_val(c.b.i64(0)) : position_of(c, bounds[0]);
  const Val stop = bounds[1].is_none() ? Val() : position_of(c, bounds[1]);
  return view_at(c, text, "between", {start, stop});
}

Val text_length(Context& c, const Val& text) {
  return call_prelude(c, "text.quick_length", {pair_of(c, text), is_known_ascii(text)});
}

bool seeks_in_text(const ir::Program& program) {
  return std::ranges::any_of(ir::callees_first(program), [&](std::size_t index) {
    const ir::Function& function = program.functions[index];
    return function.is_builtin && function.name.starts_with(kSeeking);
  });
}

Val tested_for_ascii(Context& c, Val text, ir::ValueId is_valid) {
  // What lies under a null may be no address.
  Val readable = text;
  readable.parts[1] = c.b.select(is_valid, text.parts[1], c.b.i64(0));
  text.parts[2] = call_on_text(c, "is_all_ascii", {readable}).id();
  return text;
}

void add_text_entries(Table& table) {
  for (const std::string name : {"startswith", "endswith"}) {
    table.add("str." + name, "(self, affix, start=None, end=None)", "As in Python, for a string or a tuple of them.",
              affix_test(name));
  }
  const std::string searching = "(self, part, start=None, end=None)";
  const std::string by_character = "As in Python. A position counts characters.";
  table.add("str.find", searching, by_character, finder(false, false));
  table.add("str.rfind", searching, by_character, finder(true, false));
  table.add("str.index", searching, by_character, finder(false, true));
  table.add("str.rindex", searching, by_character, finder(true, true));
  table.add("str.count", searching, by_character,
            [](Context& c, const Vals& a) { return call_on_text(c, "count", {window_of(c, a).text, a[1]}); });
  for (const std::string name : {"isalnum", "isalpha", "isdecimal", "isdigit", "isidentifier", "islower", "isnumeric",
                                 "isprintable", "isspace", "istitle", "isupper"})
    table.add("str." + name, "(self)", "As in Python, for all of Unicode.", class_test(name));
  table.add("str.isascii", "(self)", "Whether every character is below 128.",
            [](Context& c, const Vals& a) { return call_on_text(c, "is_all_ascii", a); });
  table.add("str.removeprefix", "(self, prefix)", "A view without the prefix.", remover("without_prefix"));
  table.add("str.removesuffix", "(self, suffix)", "A view without the suffix.", remover("without_suffix"));
  table.add("str.partition", "(self, sep)", "Three views, cut at the first separator.", partitioner(false));
  table.add("str.rpartition", "(self, sep)", "Three views, cut at the last separator.", partitioner(true));
  const std::string doc = "A view without these characters, or white space, at the ends.";
  table.add("str.strip", "(self, chars=None)", doc, stripper(true, true));
  table.add("str.lstrip", "(self, chars=None)", doc, stripper(true, false));
  table.add("str.rstrip", "(self, chars=None)", doc, stripper(false, true));
}

}  // namespace kukri::builtins
