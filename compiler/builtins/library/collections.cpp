// The methods of tuples, of global dicts and of `**keywords`, and the builtins that take such collections.
#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/eval/python/library.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::builtins {
namespace {

using ir::Op;

struct Entries {
  Vals keys, values;
};

Entries entries_of(Context& c, const Val& dict, bool with_values = true) {
  Entries entries;
  if (dict.type.is(Form::Keywords)) {
    for (const std::string& label : dict.type.labels())
      entries.keys.push_back(lift(c, values::make<values::String>(label)));
    entries.values = members_of(dict);
    return entries;
  }
  const auto known = dict.type.is(TypeKind::Constant) ? c.unit.constants[dict.type].share<values::Dict>() : nullptr;
  require(known != nullptr, "a dict");
  if (known->entries.size() > limits::kTupleMembers)
    c.error(Code::Limit, "this dict is past the limit of {} entries", limits::kTupleMembers)
        .help("use a NumPy array")
        .raise();
  for (const auto& [key, value] : known->entries) {
    entries.keys.push_back(lift(c, key));
    if (with_values) entries.values.push_back(lift(c, value));
  }
  return entries;
}

Val get(Context& c, const Vals& a) {
  if (lower(c, a[1])) {
    const std::optional<bool> is_there = c.b.known_truth(compare(c, ast::CompareOp::In, a[1], a[0]));
    if (is_there) return *is_there ? get_item(c, a[0], a[1]) : a[2];
  }
  const Entries entries = entries_of(c, a[0]);
  std::vector<Case> cases;
  for (std::size_t i = 0; i < entries.keys.size(); ++i)
    cases.push_back({compare(c, ast::CompareOp::Eq, a[1], entries.keys[i]), entries.values[i]});
  cases.push_back({c.b.boolean(true), a[2]});
  return first_that_holds(c, cases);
}

Val items(Context& c, const Vals& a) {
  const Entries entries = entries_of(c, a[0]);
  Vals pairs;
  for (std::size_t i = 0; i < entries.keys.size(); ++i) pairs.push_back(tuple_of({entries.keys[i], entries.values[i]}));
  return tuple_of(pairs);
}

Val position_in(Context& c, const Vals& a) {
  std::vector<Case> cases;
  for (const Val& member : members_of(a[0]))
    cases.push_back({compare(c, ast::CompareOp::Eq, member, a[1]), int64_val(c.b.i64(std::ssize(cases)))});
  return look_up(c, cases, "ValueError", "tuple.index(x): x not in tuple");
}

Val count_in(Context& c, const Vals& a) {
  ir::ValueId count = c.b.i64(0);
  for (const Val& member : members_of(a[0]))
    count = c.b.op(Op::Add, {count, c.b.resize(compare(c, ast::CompareOp::Eq, member, a[1]), Repr::I64, false)});
  return int64_val(count);
}

/// Neighbours are exchanged, which keeps equal items in order.
Val sorted(Context& c, const Vals& a) {
  const bool backwards = !a[1].is_none() && require_constant(c, a[1], "reverse").integer() != 0;
  if (const std::optional<values::Value> known = lower(c, a[0])) {
    const values::Value list =
        eval::call_library(values::builtin("sorted"), {{*known}, {{Name("reverse"), backwards}}});
    return lift(c, values::make<values::Tuple>(list.as<values::List>()->items));
  }
  constexpr std::size_t kMostSorted = 32;
  const std::optional<Vals> given = known_items(c, operand_of(c, a[0]));
  if (!given) c.error(Code::NotConstant, "the length of what is sorted must be known at compile time").raise();
  require(given->size() <= kMostSorted, fmt::format("at most {} items", kMostSorted));
  Vals order = *given;
  for (std::size_t placed = 1; placed < order.size(); ++placed) {
    for (std::size_t i = placed; i > 0; --i) {
      const ir::ValueId swaps = compare(c, backwards ? ast::CompareOp::Gt : ast::CompareOp::Lt, order[i], order[i - 1]);
      const Val earlier = first_that_holds(c, {{swaps, order[i]}, {swaps, order[i - 1]}});
      order[i] = first_that_holds(c, {{swaps, order[i - 1]}, {swaps, order[i]}});
      order[i - 1] = earlier;
    }
  }
  return tuple_of(order);
}

Val keyword_item(Context& c, const Val& keywords, const Val& key) {
  const std::string name = values::to_text(require_constant(c, key, "this key")).value_or("");
  const std::vector<std::string>& labels = keywords.type.labels();
  const auto found = std::ranges::find(labels, name);
  if (found == labels.end()) c.error(Code::Index, "no keyword '{}' is given here", name).suggest(name, labels).raise();
  return member_of(keywords, found - labels.begin());
}

std::optional<ir::ValueId> has_keyword(Context& c, const Val& keywords, const Val& key) {
  return compare(c, ast::CompareOp::In, key, tuple_of(entries_of(c, keywords).keys));
}

std::optional<Val> count_keywords(Context& c, const Val& keywords) {
  return int64_val(c.b.i64(std::ssize(keywords.type.members())));
}

}  // namespace

constinit const Family kKeywordsFamily = {
    .entry_prefix = "dict",
    .get_item = keyword_item,
    .contains = has_keyword,
    .truth = [](Context& c, const Val& keywords) { return c.b.boolean(!keywords.type.members().empty()); },
    .as_given = {.len = count_keywords},
};

void add_collection_entries(Table& table) {
  table.add("dict.get", "(self, key, default=None)", "Of a global dict, or of `**keywords`.", get);
  table.add("dict.keys", "(self)", "As a tuple.",
            [](Context& c, const Vals& a) { return tuple_of(entries_of(c, a[0], false).keys); });
  table.add("dict.values", "(self)", "As a tuple.",
            [](Context& c, const Vals& a) { return tuple_of(entries_of(c, a[0]).values); });
  table.add("dict.items", "(self)", "As a tuple of pairs.", items);
  table.add("tuple.index", "(self, value)", "Where the value first is, or `ValueError`.", position_in);
  table.add("tuple.count", "(self, value)", "How many members equal the value.", count_in);
  table.add("sorted", "(iterable, reverse=False)", "A tuple: of constants, or of up to 32 other items.", sorted);
}

}  // namespace kukri::builtins
