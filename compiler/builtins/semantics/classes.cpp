#include "compiler/builtins/semantics/classes.hpp"

#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/own_methods.hpp"
#include "compiler/eval/python/data_operations.hpp"
#include "runtime/support/text.hpp"

namespace kukri::builtins {
namespace {

using DefaultFor = std::function<Val(std::size_t)>;

Val bind_fields(Context& c, const values::NamedTupleClass& owner, Vals given, const Keywords& keywords,
                const DefaultFor& default_for) {
  const std::size_t positional = given.size();
  std::vector<Name> names;
  for (const auto& [name, value] : keywords) {
    names.push_back(name);
    given.push_back(value);
  }
  const auto bound = owner.bind(positional, names);
  if (const std::string* const fault = std::get_if<std::string>(&bound)) {
    Diagnostic diagnostic = c.error(Code::Arguments, "{}", *fault);
    for (const Name name : names) {
      if (std::ranges::count(owner.labels, name.str()) == 0) diagnostic.suggest(name.str(), owner.labels);
    }
    diagnostic.raise();
  }
  Vals members;
  for (const std::size_t source : std::get<0>(bound))
    members.push_back(source < given.size() ? given[source] : default_for(source - given.size()));
  return assemble(owner.type(types_of(members)), members);
}

/// `tuple._replace(**keywords)` is a call of its class in which every field has its old value as a default.
Val replace_fields(Context& c, const Vals& arguments, const Keywords& keywords) {
  if (arguments.size() != 1) c.error(Code::Arguments, "_replace() takes only keywords").raise();
  const Type type = arguments.front().type;
  refuse_own_methods(c, type, {"_make", "__iter__"});
  values::NamedTupleClass owner(type.name(), type.labels(), values::Values(type.labels().size()), type.own_methods());
  owner.class_number = type.class_number();
  return bind_fields(c, owner, {}, keywords, [&](std::size_t i) { return member_of(arguments.front(), i); });
}

Val member_with_value(Context& c, const values::Value& owner, const Val& wanted) {
  std::vector<Case> cases;
  for (const values::Value& member : eval::enum_members(owner)) {
    const Val found = lift(c, member);
    if (found.type == wanted.type) return wanted;
    refuse_own_methods(c, found.type, {"_missing_"});
    cases.push_back({compare(c, ast::CompareOp::Eq, wanted, lift(c, member.as<values::EnumMember>()->value)), found});
  }
  return look_up(c, cases, "ValueError", "this is not a valid " + owner.as<values::EnumClass>()->name);
}

Val make_vector(Context& c, Type type, const Vals& arguments) {
  Val vector{type, {}};
  for (const Val& argument : arguments) {
    if (!argument.type.is(TypeKind::Vector)) {
      vector.parts.push_back(convert(c, argument, type.element()).id());
      continue;
    }
    for (const ir::ValueId lane : argument.parts)
      vector.parts.push_back(convert(c, {argument.type.element(), {lane}}, type.element()).id());
  }
  if (std::ssize(vector.parts) != type.count()) {
    c.error(Code::Arguments, "{} has {}, but is given {}", type.str(), count_of(type.count(), "lane"),
            vector.parts.size())
        .help("give one number for each lane, singly or in shorter vectors")
        .raise();
  }
  return vector;
}

}  // namespace

Val make_named_tuple(Context& c, const values::NamedTupleClass& owner, const Vals& given, const Keywords& keywords) {
  return bind_fields(c, owner, given, keywords,
                     [&](std::size_t i) { return lift(c, owner.defaults[i], "a field's default"); });
}

std::optional<Val> call_class(Context& c, const values::Value& callee, const Vals& arguments,
                              const Keywords& keywords) {
  if (const auto* const owner = callee.as<values::NamedTupleClass>(); owner != nullptr && owner->class_number == 0)
    return make_named_tuple(c, *owner, arguments, keywords);
  if (const UserClass* const owner = as_class(c, callee)) return instantiate(c, *owner, arguments, keywords);
  if (callee.is_builtin("tuple._replace")) return replace_fields(c, arguments, keywords);
  const Type type = callee.is<values::TypeValue>() ? callee.as<values::TypeValue>()->type : Type();
  if (type.is(TypeKind::Tuple) && !type.name().empty())
    return make_named_tuple(c, {type.name(), type.labels(), {}, type.own_methods()}, arguments, keywords);
  if (!keywords.empty()) return std::nullopt;
  if (type.is(TypeKind::Vector)) return make_vector(c, type, arguments);
  if (arguments.size() != 1) return std::nullopt;
  if (callee.is<values::EnumClass>()) return member_with_value(c, callee, arguments.front());
  if (callee.is_builtin("int") && arguments.front().type.is_time()) return cast(c, arguments.front(), Scalar::Int64);
  if (type.is_time() || (type.is_number() && arguments.front().type.is_time())) return cast(c, arguments.front(), type);
  return std::nullopt;
}

}  // namespace kukri::builtins
