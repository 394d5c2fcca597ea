#include "compiler/eval/python/methods.hpp"

#include <cstring>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/interpreter/evaluator.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/library.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/source/encoding.hpp"
#include "runtime/support/text.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;
using Method = Value (*)(const Value& self, Args);
using Methods = std::map<std::string_view, Method>;

Values& items_in(const Value& self) { return self.as<Sequence>()->items; }
const std::string& text_in(const Value& value) {
  if (!value.is<String>()) give_up("a string is needed here, not {}", value.describe());
  return value.as<String>()->text;
}

/// An unknown item does not make the rest of a container unknown.
const Value& stored_argument(Args a, std::size_t position) {
  a.allow(position + 1);
  if (a.positional.size() <= position) give_up("this call is missing its argument number {}", position + 1);
  return a.positional[position];
}

Value insert(const Value& self, std::int64_t at, const Values& added) {
  Values& items = items_in(self);
  require_room(items.size() + added.size());
  const std::int64_t length = std::ssize(items);
  const std::int64_t place = std::clamp<std::int64_t>(at < 0 ? at + length : at, 0, length);
  spend(std::ssize(added) + (length - place) / 16);
  items.insert(items.begin() + place, added.begin(), added.end());
  return {};
}

/// An iterator may look at the list, or fail half way.
Value extend(const Value& self, Args a) {
  if (!a.only().is<Iterator>()) return insert(self, INT64_MAX, items_of(a.only()));
  for (std::optional<Value> item; (item = next_of(a.only()));) insert(self, INT64_MAX, {*item});
  return {};
}

Value index_of(const Value& self, Args a) {
  const Values items = items_in(self);
  spend(std::ssize(items));
  const auto found = std::ranges::find_if(items, [&](const Value& item) { return same_item(item, a.only()); });
  if (found == items.end()) raise_error("ValueError", "{} is not in the sequence", a.only().describe());
  return Int{found - items.begin()};
}

Value pop(const Value& self, Args a) {
  a.allow(1);
  Values& items = items_in(self);
  const auto place = items.begin() + position(a.find(0, "").value_or(Int{-1}), std::ssize(items));
  spend((items.end() - place) / 16);
  Value item = *place;
  items.erase(place);
  return item;
}

/// Replaces a list's items by what a builtin makes of them.
Value rearrange(const Value& self, std::string_view function, CallArguments a) {
  a.positional.insert(a.positional.begin(), self);
  Values items = items_of(call_library(builtin(function), a));
  items_in(self) = std::move(items);
  return {};
}

const Methods& list_methods() {
  static const Methods methods = {
      {"append", [](const Value& self, Args a) { return insert(self, INT64_MAX, {stored_argument(a, 0)}); }},
      {"extend", extend},
      {"insert",
       [](const Value& self, Args a) { return insert(self, require_int64(a.require(0)), {stored_argument(a, 1)}); }},
      {"copy", [](const Value& self, Args) { return make<List>(items_in(self)); }},
      {"reverse", [](const Value& self, Args a) { return rearrange(self, "reversed", a); }},
      {"sort", [](const Value& self, Args a) { return rearrange(self, "sorted", a); }},
      {"index", index_of},
      {"pop", pop}};
  return methods;
}

template <DictView::Part kPart>
Value view(const Value& self, Args a) {
  a.allow(0);
  return make<DictView>(self, kPart);
}

Value get(const Value& self, Args a) {
  a.allow(2);
  return has_key(self, a.require(0)) ? subscript(self, a.require(0)) : a.find(1, "").value_or(Value());
}

Value update(const Value& self, Args a) {
  if (a.positional.size() == 1 && a.keywords.empty() && a.only().is<Iterator>()) {
    for (std::optional<Value> pair; (pair = next_of(a.only()));) update(self, {{make<Tuple>(Values{*pair})}, {}});
    return {};
  }
  const Value other = call_library(builtin("dict"), a);
  for (const auto& [key, value] : other.as<Dict>()->entries) store(self, key, value);
  return {};
}

Value set_default(const Value& self, Args a) {
  Value value = get(self, a);
  store(self, a.require(0), value);
  return value;
}

Value pop_entry(const Value& self, Args a) {
  Value value = a.positional.size() == 1 ? subscript(self, a.only()) : get(self, a);
  std::erase_if(self.as<Dict>()->entries, [&](const auto& entry) { return same_key(entry.first, a.require(0)); });
  return value;
}

const Methods& dict_methods() {
  using Item = const Value&;
  static const Methods methods = {
      {"keys", view<DictView::Part::Keys>},
      {"values", view<DictView::Part::Values>},
      {"items", view<DictView::Part::Items>},
      {"copy", [](Item self, Args) { return binary(ast::BinaryOp::BitOr, self, make<Dict>()); }},
      {"get", get},
      {"update", update},
      {"setdefault", set_default},
      {"pop", pop_entry}};
  return methods;
}

Value recased(const Value& self, int (*change)(int)) {
  std::string text = text_in(self);
  if (character_count(text) != std::ssize(text)) give_up("the evaluator changes the case only of ASCII text");
  std::ranges::transform(text, text.begin(), change);
  return make<String>(std::move(text));
}

std::vector<std::string> pieces(std::string_view text, const Value& separator) {
  const std::string& mark = text_in(separator);
  if (mark.empty()) give_up("the separator is empty");
  std::vector<std::string> found;
  for (std::size_t end = 0; (end = find_text(text, mark)) != std::string_view::npos;
       text.remove_prefix(end + mark.size())) {
    spend(found.size() % 16 == 0 ? 1 : 0);
    weigh(70);
    found.emplace_back(text.substr(0, end));
  }
  found.emplace_back(text);
  return found;
}

Value joined(const std::vector<std::string>& parts, const std::string& separator) {
  Int size = 0;
  for (const std::string& part : parts) size += part.size() + separator.size();
  require_room(size);
  return make<String>(join(parts, separator));
}

Value split(const Value& self, Args a) {
  Values parts;
  for (const std::string& piece : pieces(text_in(self), a.only())) parts.push_back(make<String>(piece));
  return make<List>(std::move(parts));
}

Value replace(const Value& self, Args a) {
  a.allow(2);
  return joined(pieces(text_in(self), a.require(0)), text_in(a.require(1)));
}

Value join_items(const Value& self, Args a) {
  std::vector<std::string> parts;
  Int size = 0;
  for (const Value& item : items_of(a.only())) require_room(size += parts.emplace_back(text_in(item)).size());
  return joined(parts, text_in(self));
}

/// Fields are `{}`, `{0}` and `{name}`.
Value format(const Value& self, Args a) {
  std::string text;
  std::size_t next = 0;
  weigh(7 * std::ssize(text_in(self)));
  for (std::string_view rest = text_in(self); !rest.empty();) {
    spend(rest.front() == '{' ? 1 : 0);
    const bool doubled = rest.starts_with("{{") || rest.starts_with("}}");
    if (doubled || rest.front() != '{') {
      text += rest.front();
      rest.remove_prefix(doubled ? 2 : 1);
      continue;
    }
    const std::string_view field = rest.substr(1, rest.find('}') - 1);
    const bool is_digit = field.size() == 1 && std::isdigit(field.front()) != 0;
    const std::optional<Value> value = a.find(field.empty() ? next++
                                              : is_digit    ? field.front() - '0'
                                                            : SIZE_MAX,
                                              field);
    if (!value || field.size() + 1 == rest.size()) give_up("the evaluator cannot format the field '{}'", field);
    text += str_of(*value);
    require_room(text.size());
    rest.remove_prefix(field.size() + 2);
  }
  return make<String>(std::move(text));
}

const Methods& string_methods() {
  static const Methods methods = {
      {"lower", [](const Value& self, Args) { return recased(self, std::tolower); }},
      {"upper", [](const Value& self, Args) { return recased(self, std::toupper); }},
      {"startswith", [](const Value& self, Args a) { return Value(text_in(self).starts_with(text_in(a.only()))); }},
      {"endswith", [](const Value& self, Args a) { return Value(text_in(self).ends_with(text_in(a.only()))); }},
      {"split", split},
      {"replace", replace},
      {"join", join_items},
      {"format", format}};
  return methods;
}

Value bit_length(const Value& self, Args a) {
  a.allow(0);
  weigh(400);
  Int length = 0;
  for (Int rest = *self.as<Int>(); rest != 0; rest /= 2) ++length;
  return length;
}

}  // namespace

std::string str_of(const Value& value) {
  require_known(value);
  weigh(value.is<String>() ? 0 : 500);
  const std::optional<std::string> text = to_text(value.is<Number>() && value.integer() ? python_number(value) : value);
  if (!text) give_up("the evaluator does not know the text of {}", value.describe());
  return *text;
}

std::size_t find_text(std::string_view text, std::string_view part) {
  const void* const found = memmem(text.data(), text.size(), part.data(), part.size());
  const std::size_t at = found != nullptr ? static_cast<const char*>(found) - text.data() : std::string_view::npos;
  spend(static_cast<std::int64_t>(std::min(at, text.size()) / 256));
  return at;
}

Value percent_format(std::string_view pattern, const Value& arguments) {
  const Values values = indices_of(arguments);
  std::string text;
  std::size_t next = 0;
  for (; !pattern.empty(); pattern.remove_prefix(pattern.front() == '%' ? 2 : 1)) {
    if (pattern.front() != '%' || pattern.starts_with("%%")) {
      text += pattern.front();
    } else if (next < values.size() &&
               (pattern.starts_with("%s") || (pattern.starts_with("%d") && values[next].is<Int>()))) {
      text += str_of(values[next++]);
      require_room(text.size());
    } else {
      give_up("the evaluator formats only '%s', and '%d' of an int");
    }
  }
  if (next != values.size()) give_up("the format has fewer fields than values");
  return make<String>(std::move(text));
}

std::optional<Value> python_method(const Value& self, Name name) {
  static const Methods tuple_methods = {{"index", index_of}};
  static const Methods integer_methods = {{"bit_length", bit_length}};
  static const Methods globals_methods = {{"update", update}};
  const Methods* const methods = self.is<List>()                        ? &list_methods()
                                 : self.is<Variables>()                 ? &globals_methods
                                 : self.is<Dict>()                      ? &dict_methods()
                                 : self.is<String>()                    ? &string_methods()
                                 : self.is<Tuple>() || self.is<Range>() ? &tuple_methods
                                 : self.is<Int>()                       ? &integer_methods
                                                                        : nullptr;
  if (methods == nullptr || !methods->contains(name.str())) return std::nullopt;
  const auto body = [self, method = methods->at(name.str())](Args a) {
    require_known(self);
    return method(self, a);
  };
  return make<Native>("the method '" + name.str() + "'", body, Values{self});
}

}  // namespace kukri::eval
