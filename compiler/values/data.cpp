#include "compiler/values/data.hpp"

#include <algorithm>
#include <bit>

#include "compiler/source/repr.hpp"
#include "compiler/types/merge.hpp"
#include "runtime/support/text.hpp"

namespace kukri::values {
namespace {

/// Every bit up to a flag's highest, or -1 if a member is negative.
std::int64_t flag_bits(const EnumClass& owner) {
  Int all = 0;
  for (const EnumMember& member : owner.members) all |= member.value.integer().value_or(0);
  if (all < 0 || all > INT64_MAX) return -1;
  return static_cast<std::int64_t>((std::uint64_t{1} << std::bit_width(static_cast<std::uint64_t>(all))) - 1);
}

std::optional<Type> enum_type(const EnumClass& owner) {
  std::optional<Scalar> common;
  std::vector<std::string> labels;
  for (const EnumMember& member : owner.members) {
    const std::optional<Number> number = member.value.number();
    if (!number) return std::nullopt;
    common = common ? promote(*common, number->type) : number->type;
    labels.push_back(fmt::format("{}={}", member.name, python_number(member.value).describe()));
  }
  // Integers on both sides of int64's range have no type that holds them exactly.
  if (!common || ((owner.is_int || owner.is_flag) && !is_integer(*common))) return std::nullopt;
  return Type::enumeration(owner.name, *common, owner.base, std::move(labels), owner.is_flag ? flag_bits(owner) : 0)
      .overriding(owner.own_methods);
}

}  // namespace

std::variant<std::vector<std::size_t>, std::string> NamedTupleClass::bind(std::size_t positional,
                                                                          const std::vector<Name>& keywords) const {
  const std::string call = name + "(" + join(labels, ", ") + ")";
  if (positional > labels.size()) return fmt::format("{} is given {}", call, count_of(positional, "argument"));
  for (const Name keyword : keywords) {
    const auto label = std::ranges::find(labels, keyword.str());
    if (label == labels.end()) return fmt::format("{} has no field '{}'", call, keyword.str());
    if (static_cast<std::size_t>(label - labels.begin()) < positional)
      return fmt::format("{} is given '{}' twice", call, keyword.str());
  }
  std::vector<std::size_t> sources;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const auto keyword = std::ranges::find(keywords, Name(labels[i]));
    if (i < positional) {
      sources.push_back(i);
    } else if (keyword != keywords.end()) {
      sources.push_back(positional + (keyword - keywords.begin()));
    } else if (i + defaults.size() >= labels.size()) {
      sources.push_back(positional + keywords.size() + i + defaults.size() - labels.size());
    } else {
      return fmt::format("{} is missing the argument '{}'", call, labels[i]);
    }
  }
  return sources;
}

std::string EnumMember::describe() const {
  return name.empty() ? fmt::format("{}({})", owner.name, value.integer().value_or(0)) : owner.name + "." + name;
}

EnumClass::EnumClass(std::string name, const std::vector<std::pair<std::string, Value>>& entries, EnumBase base,
                     OwnMethods own_methods, bool (*are_equal)(const Value&, const Value&))
    : name(std::move(name)),
      base(base),
      is_int(base == EnumBase::IntEnum || base == EnumBase::IntFlag),
      is_flag(base == EnumBase::Flag || base == EnumBase::IntFlag),
      own_methods(std::move(own_methods)) {
  for (const auto& entry : entries) {
    const auto same =
        std::ranges::find_if(members, [&](const EnumMember& member) { return are_equal(member.value, entry.second); });
    by_name.emplace_back(entry.first,
                         same != members.end() ? &*same : &members.emplace_back(*this, entry.first, entry.second));
  }
  type = enum_type(*this);
}

std::optional<Value> enum_member(const Value& enum_class, std::string_view name) {
  const std::shared_ptr<EnumClass> owner = enum_class.share<EnumClass>();
  for (const auto& [label, member] : owner->by_name) {
    if (label == name) return std::shared_ptr<Object>(owner, member);
  }
  return std::nullopt;
}

Value flag_member(const Value& enum_class, Int bits) {
  const std::shared_ptr<EnumClass> owner = enum_class.share<EnumClass>();
  for (std::deque<EnumMember>* const known : {&owner->members, &owner->combinations}) {
    for (EnumMember& member : *known) {
      if (member.value.integer() == bits) return std::shared_ptr<Object>(owner, &member);
    }
  }
  return std::shared_ptr<Object>(owner, &owner->combinations.emplace_back(*owner, "", bits));
}

std::string Bytes::describe() const { return "the bytes " + string_repr(text, true); }

std::optional<Payload> payload_of(const Value& value) {
  if (const std::optional<Number> number = value.number()) return Payload{number->type, *number};
  if (const Time* const time = value.as<Time>()) return Payload{time->type, Number::of(time->count)};
  const EnumMember* const member = value.as<EnumMember>();
  const std::optional<Type> type = member != nullptr ? member->owner.type : std::nullopt;
  if (!type) return std::nullopt;
  return Payload{*type, member->value.number().value_or(Number()).to(type->element().scalar())};
}

}  // namespace kukri::values
