// The builtins for classes and their instances, with the methods that `object` has and that `dataclass` writes.
#include "compiler/builtins/semantics/objects.hpp"

#include <algorithm>

#include "compiler/builtins/semantics/calls.hpp"
#include "compiler/builtins/semantics/classes.hpp"
#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/values/data.hpp"
#include "compiler/values/special_methods.hpp"
#include "runtime/support/text.hpp"

namespace kukri::builtins {
namespace {

using values::ClassInfo;
using values::DataField;

const UserClass& class_argument(const Context& c, const Val& value) {
  const UserClass* const owner =
      value.type.is(TypeKind::Constant) ? as_class(c, c.unit.constants[value.type]) : nullptr;
  require(owner != nullptr, "a class of the program's");
  return *owner;
}

Name name_argument(const Context& c, const Val& value) {
  const values::Value name = require_constant(c, value, "an attribute's name");
  require(name.is<values::String>(), "a string for the attribute's name");
  return Name(name.as<values::String>()->text);
}

const std::vector<DataField>& fields_in(const ClassInfo* dataclass) {
  require(dataclass != nullptr && dataclass->fields, "an instance of a dataclass");
  return *dataclass->fields;  // NOLINT(bugprone-unchecked-optional-access): require() throws.
}

const std::vector<DataField>& fields_of_object(const Context& c, const Val& object) {
  const UserClass* const owner = class_of(c, object.type);
  return fields_in(owner != nullptr ? owner->dataclass() : nullptr);
}

Val new_object(Context& c, const Vals& a) {
  const UserClass& owner = class_argument(c, a.front());
  if (const auto* const tuple = owner.value->as<values::NamedTupleClass>())
    return make_named_tuple(c, *tuple, {a.begin() + 1, a.end() - 1}, unpack_keywords(a.back()));
  return fresh({Type::instance(owner.info().name, owner.info().number, {}, {}), {}});
}

Val new_tuple(Context& c, const Vals& a) {
  const auto* const owner = class_argument(c, a[0]).value->as<values::NamedTupleClass>();
  const std::optional<Vals> items = known_items(c, a[1]);
  require(owner != nullptr && items, "a named tuple's class, and a tuple");
  return make_named_tuple(c, *owner, *items, {});
}

Val store_attribute(Context& c, const Vals& a) {
  require(a[0].type.is(Form::Instance), "an instance that the kernel has made");
  const Name name = name_argument(c, a[1]);
  const std::optional<Member> member = find_member(*class_of(c, a[0].type), name);
  const values::Value written = member ? member->written.value_or(values::Value()) : values::Value();
  if (const auto* const property = written.as<values::Descriptor>();
      property != nullptr && property->kind == values::Descriptor::Kind::Property) {
    if (property->setter.is<values::None>())
      c.error(Code::Readonly, "the property '{}' has no setter", name.str()).raise();
    c.call(lift(c, property->setter, name.str()), {a[0], a[2]});
  } else if (!written.is<values::Namespace>() || !call_special(c, lift(c, written), "__set__", {a[0], a[2]})) {
    c.change(a[0], with_attribute(a[0], name, a[2]));
  }
  return {};
}

/// Takes out the keyword by which bind_member() says whose method it is.
const ClassInfo& take_holder(const Context& c, Keywords& keywords) {
  const auto found = std::ranges::find(keywords, Name("<class>"), &Keywords::value_type::first);
  require(found != keywords.end(), "nothing: only a dataclass has it");
  const ClassInfo& holder = class_argument(c, found->second).info();
  keywords.erase(found);
  return holder;
}

/// The argument for each field that is given one.
std::map<std::string, Val> bind_fields(const Context& c, const ClassInfo& holder, std::span<const Val> positional,
                                       const Keywords& keywords) {
  std::vector<std::string> names;
  std::map<std::string, Val> given;
  for (const DataField& field : fields_in(&holder)) {
    if (field.is_parameter) names.push_back(field.name.str());
    if (field.is_parameter && !field.is_keyword_only && given.size() < positional.size())
      given.emplace(field.name.str(), positional[given.size()]);
  }
  const std::string call = holder.name + "(" + join(names, ", ") + ")";
  if (given.size() < positional.size())
    c.error(Code::Arguments, "{} is given {}", call, count_of(positional.size(), "positional argument")).raise();
  for (const auto& [name, value] : keywords) {
    if (std::ranges::count(names, name.str()) == 0)
      c.error(Code::Arguments, "{} has no parameter '{}'", call, name.str()).suggest(name.str(), names).raise();
    if (!given.emplace(name.str(), value).second)
      c.error(Code::Arguments, "{} is given '{}' twice", call, name.str()).raise();
  }
  return given;
}

Val initialize_fields(Context& c, const Vals& a) {
  Keywords keywords = unpack_keywords(a.back());
  const ClassInfo& holder = take_holder(c, keywords);
  require(a.size() > 1 && a.front().type.is(Form::Instance), "an instance that the kernel has made");
  const std::map<std::string, Val> given = bind_fields(c, holder, std::span(a).subspan(1, a.size() - 2), keywords);
  const UserClass& owner = *class_of(c, a.front().type);
  Val self = a.front();
  Vals passed_on;
  for (const DataField& field : fields_in(&holder)) {
    std::optional<Val> value;
    if (given.contains(field.name.str())) {
      value = given.at(field.name.str());
    } else if (field.fallback) {
      value = lift(c, *field.fallback, field.name.str());
    } else if (!field.factory.is<values::None>()) {
      value = c.call(lift(c, field.factory, field.name.str()), {});
    } else if (field.is_parameter) {
      c.error(Code::Arguments, "{}() is missing the argument '{}'", holder.name, field.name.str()).raise();
    }
    if (value && field.is_init_only) passed_on.push_back(*value);
    if (!value || field.is_init_only) continue;
    const std::optional<Member> member = find_member(owner, field.name);
    const bool is_hidden = member && member->written && member->written->is<values::Descriptor>();
    if (is_hidden || (!holder.is_frozen && find_member(owner, Name("__setattr__")))) {
      c.error(Code::Unsupported, "a kernel cannot make a '{}', whose class steps in when '{}' is set", holder.name,
              field.name.str())
          .raise();
    }
    self = with_attribute(self, field.name, *value);
  }
  self = c.change(a.front(), self);
  if (find_member(class_numbered(c, holder.number), Name("__post_init__")))
    call_special(c, self, "__post_init__", passed_on);
  return {};
}

Emit compare_fields(ast::CompareOp op) {
  return [op](Context& c, const Vals& a) {
    Keywords keywords = unpack_keywords(a[2]);
    const ClassInfo& holder = take_holder(c, keywords);
    if (class_of(c, a[0].type) != class_of(c, a[1].type)) return lift(c, values::builtin("NotImplemented"));
    Vals sides[2];
    for (const DataField& field : fields_in(&holder)) {
      for (int side = 0; side < 2 && field.is_compared && !field.is_init_only; ++side)
        sides[side].push_back(get_attribute(c, a[side], field.name));
    }
    return bool_val(compare(c, op, tuple_of(sides[0]), tuple_of(sides[1])));
  };
}

Val replace(Context& c, const Vals& a) {
  const Val object = operand_of(c, a[0]);
  if (object.type.is(Form::Union) || object.type.is(TypeKind::Choice))
    return c.split(object, [&](const Val& each) { return replace(c, {each, a[1]}); });
  Keywords keywords = unpack_keywords(a[1]);
  for (const DataField& field : fields_of_object(c, object)) {
    if (field.is_parameter && !field.is_init_only && std::ranges::count(a[1].type.labels(), field.name.str()) == 0)
      keywords.emplace_back(field.name, get_attribute(c, object, field.name));
  }
  return instantiate(c, *class_of(c, object.type), {}, keywords);
}

Val as_tuple(Context& c, const Val& object) {
  Vals members;
  for (const DataField& field : fields_of_object(c, object)) {
    if (field.is_init_only) continue;
    const Val member = get_attribute(c, object, field.name);
    const UserClass* const inner = class_of(c, member.type);
    require(!member.type.is(TypeKind::Array), "an instance that holds no array in memory, which it would have to copy");
    members.push_back(inner != nullptr && inner->dataclass() != nullptr ? as_tuple(c, member) : member);
  }
  return tuple_of(members);
}

/// Absent if the value has no attribute of that name.
std::optional<Val> attribute_if_any(Context& c, const Val& object, Name name) {
  const auto is_known = [](Type type) {
    return !type.is(TypeKind::Optional) && !type.is(TypeKind::Choice) && !type.is(Form::Union);
  };
  if (!is_known(object.type))
    c.error(Code::NotConstant, "whether {} has an attribute is known only at run time", object.type.str()).raise();
  try {
    return get_attribute(c, object, name);
  } catch (const CompileError& error) {
    // Python's numbers and arrays have more attributes than a kernel's, so only a name that none has is missing.
    static constexpr std::string_view kOnlyOfArrays[] = {"__len__", "__iter__", "__call__", "_fields"};
    const bool lacks_it = class_of(c, object.type) != nullptr || object.type.is(TypeKind::Constant) ||
                          object.type.is(TypeKind::Tuple) || object.is_none() ||
                          (object.type.is_number() && std::ranges::count(kOnlyOfArrays, name.str()) > 0);
    if (error.diagnostics().front().code != Code::Attribute) throw;
    if (lacks_it && (object.type.is_number() || !name.str().starts_with("__"))) return std::nullopt;
    c.error(Code::Unsupported, "a kernel cannot tell whether {} has an attribute '{}' in Python", object.type.str(),
            name.str())
        .help("test its class with isinstance()")
        .raise();
  }
}

Val has_attribute(Context& c, const Vals& a) {
  const Name name = name_argument(c, a[1]);
  const Type type = a[0].type;
  const bool is_sequence = type.is(TypeKind::Array) || type.is(Form::Small) || type.is(TypeKind::Tuple);
  if (is_sequence && (name == "__len__" || name == "__iter__" || name == "__getitem__"))
    return bool_val(c.b.boolean(true));
  const UserClass* const owner = class_of(c, type);
  if (owner != nullptr && find_member(*owner, name)) return bool_val(c.b.boolean(true));
  return bool_val(c.b.boolean(attribute_if_any(c, a[0], name).has_value()));
}

Val named_attribute(Context& c, const Vals& a) {
  require(a.size() == 2 || a.size() == 3, "an object, a name, and optionally a default");
  const Name name = name_argument(c, a[1]);
  return a.size() == 2 ? get_attribute(c, a[0], name) : attribute_if_any(c, a[0], name).value_or(a[2]);
}

}  // namespace

void add_object_entries(Table& table) {
  table.add("object.__new__", "(cls, *arguments, **keywords)", "An instance without attributes, or a named tuple.",
            new_object);
  table.add("tuple.__new__", "(cls, items)", "A named tuple of these items.", new_tuple);
  table.add("object.__init__", "(self)", "Does nothing.", [](Context&, const Vals&) { return Val(); });
  table.add("object.__setattr__", "(self, name, value)", "Sets an attribute, even of a frozen dataclass.",
            store_attribute);
  table.add("dataclasses.__init__", "(*arguments, **keywords)", "The one that `dataclass` writes.", initialize_fields);
  for (const ast::CompareOp op :
       {ast::CompareOp::Eq, ast::CompareOp::Lt, ast::CompareOp::LtE, ast::CompareOp::Gt, ast::CompareOp::GtE}) {
    table.add("dataclasses." + values::comparing_method(op), "(self, other, **keywords)",
              "The one that `dataclass` writes.", compare_fields(op));
  }
  table.add("dataclasses.replace", "(obj, **changes)", "A new instance with some other fields.", replace);
  table.add("dataclasses.astuple", "(obj)", "The fields as a tuple.",
            [](Context& c, const Vals& a) { return as_tuple(c, operand_of(c, a[0])); });
  table.add("functools.partial", "(func, *arguments, **keywords)", "The function with some of its arguments.",
            [](Context&, const Vals& a) {
              Val partial = partial_of(a.front(), {a.begin() + 1, a.end() - 1}, unpack_keywords(a.back()));
              partial.home.reset();
              partial.is_fresh = false;
              return partial;
            });
  table.add("super", "(type, object)", "In a method the arguments may be left out.", [](Context& c, const Vals& a) {
    class_argument(c, a[0]);
    Val view = composite_of(Form::Super, a);
    view.home = a[1].home;
    return view;
  });
  table.add("hasattr", "(object, name)", "Decided at compile time.", has_attribute);
  table.add("getattr", "(*object_name_and_default)", "The name must be known at compile time.", named_attribute);
  table.add("setattr", "(object, name, value)", "Likewise.", [](Context& c, const Vals& a) {
    set_attribute(c, a[0], name_argument(c, a[1]), a[2]);
    return Val();
  });
}

}  // namespace kukri::builtins
