#include "compiler/builtins/semantics/instance_tests.hpp"

#include "compiler/builtins/library/table.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/strings.hpp"
#include "compiler/builtins/semantics/text.hpp"
#include "compiler/values/data.hpp"

namespace kukri::builtins {
namespace {

using Test = bool (*)(const Context&, Type);

bool holds_characters(const Context& c, Type type, Scalar code) {
  return is_string(c, type) && fixed_width_type(c, type).element().is(code);
}

template <class Kind>
bool is_constant(const Context& c, Type type) {
  return type.is(TypeKind::Constant) && c.unit.constants[type].is<Kind>();
}

struct LibraryClass {
  std::string_view path;
  bool is_abstract;
  Test test;
};

constexpr LibraryClass kClasses[] = {
    {"tuple", false, [](const Context&, Type t) { return t.is(TypeKind::Tuple); }},
    {"str", false, [](const Context& c, Type t) { return is_text(t) || holds_characters(c, t, Scalar::UInt32); }},
    {"bytes", false, [](const Context& c, Type t) { return holds_characters(c, t, Scalar::UInt8); }},
    {"list", false, is_constant<values::List>},
    {"dict", false, is_constant<values::Dict>},
    {"range", false, [](const Context&, Type t) { return t.is(Form::Range); }},
    {"object", true, [](const Context&, Type) { return true; }},
    {"slice", false, [](const Context&, Type t) { return t.is(Form::Slice); }},
    {"numpy.ndarray", false, [](const Context&, Type t) { return t.is(TypeKind::Array) || t.is(Form::Small); }},
    {"numpy.datetime64", false, [](const Context&, Type t) { return t.is(TypeKind::Datetime); }},
    {"numpy.timedelta64", false, [](const Context&, Type t) { return t.is(TypeKind::Timedelta); }},
    {"numpy.number", true, [](const Context&, Type t) { return t.is_number() && !t.is(Scalar::Bool); }},
    {"numpy.integer", true, [](const Context&, Type t) { return t.is_integer(); }},
    {"numpy.signedinteger", true, [](const Context&, Type t) { return t.is_integer() && is_signed(t.scalar()); }},
    {"numpy.unsignedinteger", true, [](const Context&, Type t) { return t.is_integer() && !is_signed(t.scalar()); }},
    {"numpy.floating", true, [](const Context&, Type t) { return t.is_float(); }},
    {"numpy.complexfloating", true, [](const Context&, Type t) { return t.is_complex(); }}};

const LibraryClass* find_class(std::string_view path) {
  const auto* const found = std::ranges::find(kClasses, path, &LibraryClass::path);
  return found == std::end(kClasses) ? nullptr : found;
}

const LibraryClass* find_class(const values::Value& value) {
  return value.is<values::Builtin>() ? find_class(value.as<values::Builtin>()->path.str()) : nullptr;
}

/// Absent if `wanted` is no class. The type is neither optional nor a choice.
std::optional<bool> belongs_to(const Context& c, Type type, const values::Value& wanted) {
  if (const LibraryClass* const known = find_class(wanted)) return known->test(c, type);
  if (const UserClass* const own = class_of(c, type); own != nullptr && values::class_info(wanted))
    return own == as_class(c, wanted);
  if (const auto* named = wanted.as<values::NamedTupleClass>())
    return type.is(TypeKind::Tuple) && type.name() == named->name && type.labels() == named->labels;
  if (const auto* owner = wanted.as<values::EnumClass>()) {
    if (owner->type) return type == owner->type;
    return is_constant<values::EnumMember>(c, type) && &c.unit.constants[type].as<values::EnumMember>()->owner == owner;
  }
  if (const auto info = values::class_info(wanted); info && info->obstacle.empty()) return false;
  const std::optional<Type> dtype = wanted.is<values::String>() ? std::nullopt : wanted.dtype();
  if (!dtype) return std::nullopt;
  return dtype->is_number() ? type.is(dtype->scalar()) : type == *dtype;
}

/// Whether the class of a named tuple or an enum derives from `base`.
bool inherits_from(const Context& c, Type type, const values::Value& base) {
  const UserClass* const own = class_of(c, type);
  const UserClass* const wanted = own != nullptr ? as_class(c, base) : nullptr;
  if (wanted != nullptr && own->find(wanted->info().number)) return true;
  if (const auto* const named = base.as<values::NamedTupleClass>()) {
    return type.is(TypeKind::Tuple) && type.labels() == named->labels &&
           std::ranges::count(named->subclasses, type.name()) > 0;
  }
  if (type.is_int_enum()) return base.is_builtin("int");
  if (type.enum_base() == EnumBase::Mixed) return belongs_to(c, type.element(), base) == true;
  const auto* const member = type.is(TypeKind::Constant) ? c.unit.constants[type].as<values::EnumMember>() : nullptr;
  if (member == nullptr || member->owner.base != EnumBase::Mixed) return false;
  if (member->value.is<values::String>()) return base.is_builtin("str");
  if (member->value.is<values::Bytes>()) return base.is_builtin("bytes");
  return member->value.is<values::Tuple>() && base.is_builtin("tuple");
}

bool belongs_to_any(const Context& c, Type type, const values::Value& classes) {
  if (const auto* several = classes.as<values::Tuple>())
    return std::ranges::any_of(several->items,
                               [&](const values::Value& each) { return belongs_to_any(c, type, each); });
  if (inherits_from(c, type, classes)) return true;
  const std::optional<bool> belongs = belongs_to(c, type, classes);
  require(belongs.has_value(), "a value, and a type or a tuple of types");
  return belongs == true;
}

}  // namespace

ir::ValueId is_instance(Context& c, const Val& value, const values::Value& classes) {
  if (value.type.is(TypeKind::Optional))
    return c.b.select(value.id(), is_instance(c, payload_of(value), classes), is_instance(c, Val(), classes));
  if (value.type.is(Form::Union)) {
    std::vector<Case> cases;
    for (std::int64_t i = 0; i < std::ssize(value.type.alternatives()); ++i)
      cases.push_back(
          {c.b.op(ir::Op::Eq, {value.id(), c.b.i32(i)}), bool_val(is_instance(c, member_of(value, i + 1), classes))});
    const auto agrees = [&](const Case& each) {
      return c.b.function().same_value(each.value.id(), cases.front().value.id());
    };
    return (std::ranges::all_of(cases, agrees) ? cases.front().value : first_that_holds(c, cases)).id();
  }
  const auto test = [&](const Val& each) { return bool_val(c.b.boolean(belongs_to_any(c, each.type, classes))); };
  const ir::ValueId belongs = for_each_choice(c, value_if_valid(value), test).id();
  if (!c.unit.reads_rows || !value.type.is(Form::Nullable)) return c.b.op(ir::Op::And, {belongs, is_valid(c, value)});
  const bool takes_none = belongs_to_any(c, Type(), classes);
  if (!takes_none && belongs_to_any(c, Scalar::Float64, classes)) {
    c.raise_if(c.b.negation(is_valid(c, value)), "TypeError",
               "a null is a float in pandas, and not elsewhere: test `is NA` before isinstance()");
  }
  return c.b.select(is_valid(c, value), belongs, c.b.boolean(takes_none));
}

Val narrowed(Context& c, const Val& value, const values::Value& classes, bool answer) {
  const bool is_union = value.type.is(Form::Union);
  if ((!is_union && !value.type.is(TypeKind::Choice)) || !may_be_object(c, value.type)) return value;
  std::vector<Case> cases;
  const std::vector<Type>& members = value.type.members();
  for (std::int64_t i = is_union ? 1 : 0; i < std::ssize(members); ++i) {
    const Val each = is_union ? member_of(value, i) : Val{members[i], {}};
    if (c.b.known_truth(is_instance(c, each, classes)) == !answer) continue;
    cases.push_back({c.b.op(ir::Op::Eq, {value.id(), c.b.i32(is_union ? i - 1 : members[i].slot())}), each});
  }
  if (cases.empty()) return value;
  Val one = first_that_holds(c, cases);
  one.is_fresh = value.is_fresh;
  return one;
}

bool has_class(const Context& c, Type type, const values::Value& python_class) {
  const LibraryClass* const known = find_class(python_class);
  const bool is_named_tuple = type.is(TypeKind::Tuple) && !type.name().empty();
  if (known != nullptr && (known->is_abstract || is_named_tuple)) return false;
  if (!type.is(TypeKind::Choice)) return belongs_to(c, type, python_class) == true;
  return std::ranges::all_of(type.members(), [&](Type member) { return has_class(c, member, python_class); });
}

bool is_testable_class(std::string_view path) { return find_class(path) != nullptr; }

}  // namespace kukri::builtins
