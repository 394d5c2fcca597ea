// Making named tuple classes and enums, by a class statement or by a call, and calling them.
#include <algorithm>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/data_operations.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/values/special_methods.hpp"
#include "runtime/support/text.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;
using Entries = std::vector<std::pair<std::string, Value>>;

struct KnownEnum {
  std::string_view path;
  EnumBase base;
};

constexpr KnownEnum kEnums[] = {{"enum.Enum", EnumBase::Enum},
                                {"enum.Flag", EnumBase::Flag},
                                {"enum.IntEnum", EnumBase::IntEnum},
                                {"enum.IntFlag", EnumBase::IntFlag},
                                {"enum.StrEnum", EnumBase::Mixed}};

/// What `enum.auto()` gives. Its class numbers it once, so a second name for it is an alias.
struct Automatic final : Object {
  std::string describe() const override { return "enum.auto()"; }

  std::optional<Int> number;
};

std::string require_text(const Value& value) {
  require_known(value);
  if (!value.is<String>()) give_up("a name is needed here, not {}", value.describe());
  return value.as<String>()->text;
}

/// "x y", "x, y", or a sequence of names or of (name, value) pairs. A name alone is automatic.
Entries entries_of(const Value& listing) {
  Entries entries;
  if (const String* const text = listing.as<String>()) {
    constexpr std::string_view kSeparators = ", \t\n";
    for (std::size_t at = 0; (at = text->text.find_first_not_of(kSeparators, at)) != std::string::npos;) {
      entries.emplace_back(text->text.substr(at, text->text.find_first_of(kSeparators, at) - at), make<Automatic>());
      at += entries.back().first.size();
    }
    return entries;
  }
  for (const Value& item : items_of(listing)) {
    if (item.is<Sequence>() && item.as<Sequence>()->items.size() == 2) {
      entries.emplace_back(require_text(item.as<Sequence>()->items[0]), item.as<Sequence>()->items[1]);
    } else {
      entries.emplace_back(require_text(item), listing.is<Dict>() ? subscript(listing, item) : make<Automatic>());
    }
  }
  return entries;
}

OwnMethods own_methods_in(const Environment& body) {
  OwnMethods own;
  for (const Name name : body.order) {
    if (name == "_missing_" || name == "__new__" || std::ranges::count(special_methods(), name.str()) > 0)
      own.push_back(name.str());
  }
  std::ranges::sort(own);
  return own;
}

Value make_named_tuple_class(const std::string& name, const Entries& entries, Values defaults, OwnMethods own = {}) {
  std::vector<std::string> labels;
  for (const auto& entry : entries) {
    spend(std::ssize(labels) / 64);
    if (std::ranges::count(labels, entry.first) > 0) give_up("'{}' has two fields named '{}'", name, entry.first);
    labels.push_back(entry.first);
  }
  if (defaults.size() > labels.size()) give_up("'{}' has more defaults than fields", name);
  return make<NamedTupleClass>(name, std::move(labels), std::move(defaults), std::move(own));
}

/// A StrEnum's member is a string, which `auto()` takes from its name.
Value string_member(const std::string& label, const Value& value) {
  if (!value.is<Automatic>()) return make<String>(require_text(value));
  return call(attribute(make<String>(label), Name("lower")).value_or(Value()), {});
}

Value make_enum(const std::string& name, Entries entries, EnumBase base, Int start, OwnMethods own = {}) {
  weigh(500 * std::ssize(entries));
  const bool is_flag = base == EnumBase::Flag || base == EnumBase::IntFlag;
  // These members pass for their values in too many places to refuse each operation.
  if (base != EnumBase::Enum && base != EnumBase::Flag) refuse_own_methods(name, own, special_methods());
  std::optional<Int> highest;
  for (auto& [label, value] : entries) {
    value = plain(value);
    require_known(value);
    if (base == EnumBase::Mixed) value = string_member(label, value);
    if (const std::shared_ptr<Automatic> automatic = value.share<Automatic>()) {
      Int next = highest ? *highest + 1 : start;
      // A flag takes the next bit.
      while (is_flag && highest && (next & (next - 1)) != 0) next += next & -next;
      automatic->number = next = automatic->number.value_or(next);
      value = next;
    }
    const std::optional<Int> integer = value.integer();
    if (integer) highest = std::max<Int>(highest.value_or(*integer), *integer);
    if (base == EnumBase::Enum || base == EnumBase::Mixed) continue;
    if (!integer) give_up("the member '{}' of '{}' is {}, not an integer", label, name, value.describe());
    value = *integer;
  }
  return make<EnumClass>(name, entries, base, std::move(own), same_enum_value);
}

Value enum_from_body(const ast::Class& node, Environment& body, EnumBase base) {
  if (node.bases.size() > 1 || !node.keywords.empty())
    give_up("the evaluator does not make an enum with other bases or with keywords");
  Entries entries;
  for (const Name name : body.order) {
    const Value value = body.peek(name).value_or(Value());
    const bool defined = std::ranges::any_of(node.body, [name](const ast::Node* statement) {
      return statement->kind == ast::Kind::FunctionDef && statement->as<ast::Function>().name == name;
    });
    if (name == "__new__" || name == "_generate_next_value_" || name == "_ignore_" ||
        (defined && (name == "value" || name == "name")))
      give_up("the evaluator does not run an enum's '{}'", name.str());
    const bool reserved = name.str().starts_with("__") || (name.str().starts_with('_') && name.str().ends_with('_'));
    if (!defined && !reserved && !value.is<Function>()) entries.emplace_back(name.str(), value);
  }
  return make_enum(node.name.str(), std::move(entries), base, 1, own_methods_in(body));
}

/// Lets kernels find the methods and the annotations in a named tuple's body.
Value with_members(const Value& made, const ast::Class& node, Environment& body, const Values& ancestors = {}) {
  NamedTupleClass& owner = *made.as<NamedTupleClass>();
  owner.members = class_for_body(node, body.shared_from_this(), ancestors);
  const auto is_own = [&](Name name) { return std::ranges::count(owner.labels, name.str()) == 0; };
  const std::int64_t number = class_info(made)->number;
  if (owner.class_number != 0 || std::ranges::any_of(body.order, is_own)) owner.class_number = number;
  register_class(number, made);
  body.evaluator.kept_classes.push_back(made);
  return made;
}

Value named_tuple_subclass(const ast::Class& node, Environment& body, const Value& base) {
  NamedTupleClass& parent = *base.as<NamedTupleClass>();
  OwnMethods own = own_methods_in(body);
  for (const Name name : body.order) {
    if (std::ranges::count(parent.labels, name.str()) > 0 || name == "_make" || name == "_replace" || name == "_fields")
      give_up("the evaluator does not make a named tuple that replaces its base's '{}'", name.str());
  }
  std::ranges::copy(parent.own_methods, std::back_inserter(own));
  std::ranges::sort(own);
  const Value made = make<NamedTupleClass>(node.name.str(), parent.labels, parent.defaults, std::move(own));
  made.as<NamedTupleClass>()->class_number = parent.class_number;
  Values ancestors = parent.members.is<None>() ? Values() : ancestors_of(parent.members);
  if (!parent.members.is<None>()) ancestors.insert(ancestors.begin(), parent.members);
  parent.subclasses.push_back(node.name.str());
  return with_members(made, node, body, ancestors);
}

Value named_tuple_from_body(const ast::Class& node, Environment& body) {
  Entries entries;
  Values defaults;
  for (const ast::Node* statement : node.body) {
    if (statement->kind != ast::Kind::AnnAssign) continue;
    const auto& field = statement->as<ast::AnnAssign>();
    if (field.target->kind != ast::Kind::Name) continue;
    const Name name = field.target->as<ast::Identifier>().name;
    entries.emplace_back(name.str(), Value());
    if (field.value != nullptr) defaults.push_back(body.peek(name).value_or(Value()));
    if (field.value == nullptr && !defaults.empty())
      give_up("the field '{}' has no default, but follows one that has", name.str());
  }
  return with_members(make_named_tuple_class(node.name.str(), entries, std::move(defaults), own_methods_in(body)), node,
                      body);
}

Value make_named_tuple(const NamedTupleClass& owner, Args arguments) {
  // Arithmetic, `==` and truth look for a class's own methods. What takes any sequence does not.
  refuse_own_methods(owner.name, owner.own_methods,
                     {"__new__", "__len__", "__iter__", "__reversed__", "__getitem__", "__contains__",
                      "__getattribute__", "__lt__", "__le__", "__gt__", "__ge__"});
  Values given = arguments.positional;
  std::vector<Name> keywords;
  for (const auto& [name, value] : arguments.keywords) {
    keywords.push_back(name);
    given.push_back(value);
  }
  const auto bound = owner.bind(arguments.positional.size(), keywords);
  if (const std::string* const fault = std::get_if<std::string>(&bound)) give_up("{}", *fault);
  given.insert(given.end(), owner.defaults.begin(), owner.defaults.end());
  Values items;
  for (const std::size_t source : std::get<0>(bound)) items.push_back(given[source]);
  return make<NamedTuple>(owner.name, owner.labels, std::move(items), owner.own_methods, owner.class_number);
}

}  // namespace

void refuse_own_methods(const std::string& owner, const OwnMethods& own, const std::vector<std::string>& methods) {
  if (const auto found = std::ranges::find_first_of(own, methods); found != own.end())
    give_up("the class '{}' has its own '{}', which kukri does not run", owner, *found);
}

void add_class_makers(NativeTable& table) {
  table["collections.namedtuple"] = table["typing.NamedTuple"] = [](Args a) {
    a.allow(2, {"typename", "field_names", "defaults", "module"});
    const Value defaults = a.find(SIZE_MAX, "defaults").value_or(Value());
    return make_named_tuple_class(require_text(a.require(0, "typename")), entries_of(a.require(1, "field_names")),
                                  defaults.is<None>() ? Values() : items_of(defaults));
  };
  for (const KnownEnum& known : kEnums) {
    table[std::string(known.path)] = [base = known.base](Args a) {
      a.allow(2, {"names", "start", "module", "qualname"});
      return make_enum(require_text(a.require(0)), entries_of(a.require(1, "names")), base,
                       require_int64(a.find(SIZE_MAX, "start").value_or(Int{1})));
    };
  }
  table["enum.auto"] = [](Args a) {
    a.allow(0);
    return make<Automatic>();
  };
  table["enum.unique"] = [](Args a) {
    a.allow(1);
    return a.require(0);
  };
}

std::optional<Value> make_data_class(const Env& env, const ast::Class& node, const Value& base) {
  const std::string_view path = base.is<Builtin>() ? std::string_view(base.as<Builtin>()->path.str()) : "";
  const auto* const known = std::ranges::find(kEnums, path, &KnownEnum::path);
  const bool is_enum = known != std::end(kEnums);
  if (!is_enum && path != "typing.NamedTuple" && !base.is<NamedTupleClass>()) return std::nullopt;
  const Env body = env->evaluator.new_environment(env->tree, &node.names, env);
  body->is_class_body = true;
  execute(body, node.body);
  if (base.is<NamedTupleClass>()) return named_tuple_subclass(node, *body, base);
  return is_enum ? enum_from_body(node, *body, known->base) : named_tuple_from_body(node, *body);
}

std::optional<Value> call_data_class(const Value& callee, const CallArguments& arguments) {
  if (callee.is<NamedTupleClass>()) return make_named_tuple(*callee.as<NamedTupleClass>(), arguments);
  if (!callee.is<EnumClass>()) return std::nullopt;
  arguments.allow(1);
  const Value wanted = arguments.require(0);
  for (const Value& member : enum_members(callee)) {
    if (member.as<Object>() == wanted.as<Object>() ||
        compare(ast::CompareOp::Eq, member.as<EnumMember>()->value, wanted))
      return member;
  }
  give_up("no member of {} has the value {}", callee.describe(), wanted.describe());
}

Values enum_members(const Value& enum_class) {
  const std::shared_ptr<EnumClass> owner = enum_class.share<EnumClass>();
  Values all;
  for (EnumMember& member : owner->members) all.emplace_back(std::shared_ptr<Object>(owner, &member));
  return all;
}

Values enum_items(const Value& enum_class) {
  Values members = enum_members(enum_class);
  if (!enum_class.as<EnumClass>()->is_flag) return members;
  std::erase_if(members, [](const Value& member) {
    const Int bits = member.as<EnumMember>()->value.integer().value_or(0);
    return bits <= 0 || (bits & (bits - 1)) != 0;
  });
  return members;
}

}  // namespace kukri::eval
