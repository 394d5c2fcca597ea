// Values that only the compiler holds, such as functions, modules, types, literals and global lists and dicts. A Choice
// is one of several of them, picked at run time.
#include <algorithm>

#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/classes.hpp"
#include "compiler/builtins/semantics/emitter.hpp"
#include "compiler/builtins/semantics/instance_tests.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/own_methods.hpp"
#include "compiler/builtins/semantics/strings.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/eval/python/library.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/values/data.hpp"

namespace kukri::builtins {

using ast::CompareOp;
using ir::Op;
using ir::ValueId;

namespace {

/// A list's or a set's items, or a dict's keys.
Val as_tuple(Context& c, const values::Value& container) {
  const auto* const set = container.as<values::Set>();
  return lift(c, values::make<values::Tuple>(set != nullptr ? set->items : eval::items_of(container)));
}

/// A member of a class or of its global instance that the host cannot give, but a kernel can run: a method that
/// `dataclass` writes, a device function, a property that needs a thread, or anything of a named tuple's class.
std::optional<Val> kernels_member(Context& c, const values::Value& object, Name name,
                                  const std::optional<values::Value>& from_host) {
  const bool may_be_method = !from_host || from_host->is<values::Poison>() || from_host->is<values::Function>();
  if (!may_be_method && !name.str().starts_with("__")) return std::nullopt;
  const Val self = lift(c, object);
  const UserClass* const own = as_class(c, object);
  const UserClass* const owner = own != nullptr ? own : class_of(c, self.type);
  const std::optional<Member> member = owner != nullptr ? find_member(*owner, name) : std::nullopt;
  if (!member) return std::nullopt;
  const bool is_hosts =
      member->written && from_host &&
      (from_host->is<values::Poison>() ? !member->written->is<values::Descriptor>()
                                       : member->written->as<values::Object>() != from_host->as<values::Object>());
  return is_hosts ? std::nullopt : std::optional(bind_member(c, *owner, name, *member, own != nullptr ? Val() : self));
}

Val constant_attribute(Context& c, const values::Value& object, Name name) {
  // Inside a kernel a dtype may be either library's, and both have `.type`.
  if (object.is<values::TypeValue>() && name == "type") return lift(c, object);
  if (object.is<values::Dict>() && find_entry("dict." + name.str()) != nullptr)
    return bound_method(c, "dict." + name.str(), lift(c, object));
  if (object.is<values::List>() && (name == "index" || name == "count"))
    return bound_method(c, "tuple." + name.str(), as_tuple(c, object));
  if (object.is<values::NamedTupleClass>() && name == "_make") return bound_method(c, "tuple.__new__", lift(c, object));
  const std::optional<values::Value> member = eval::attribute(object, name);
  if (std::optional<Val> method = kernels_member(c, object, name, member)) return std::move(*method);
  if (member) return lift(c, *member, c.b.span.text());
  Diagnostic diagnostic = c.error(Code::Attribute, "{} has no attribute '{}'", object.describe(), name.str());
  if (object.is<values::Namespace>()) diagnostic.suggest(name.str(), object.as<values::Namespace>()->members->names());
  if (const auto* const owner = object.as<values::EnumClass>()) {
    std::vector<std::string> names;
    for (const auto& entry : owner->by_name) names.push_back(entry.first);
    diagnostic.suggest(name.str(), names);
  }
  diagnostic.raise();
}

Val attribute_of_each(Context& c, const Val& object, Name name) {
  const auto read = [&](const Val& each) {
    return constant_attribute(c, values::Value(c.unit.constants[each.type]), name);
  };
  const auto has_property = [&](Type each) {
    const UserClass* const owner = class_of(c, each);
    const std::optional<Member> member = owner != nullptr ? find_member(*owner, name) : std::nullopt;
    return member && member->written && member->written->is<values::Descriptor>();
  };
  return std::ranges::any_of(object.type.members(), has_property) ? c.split(object, read)
                                                                  : for_each_choice(c, object, read);
}

/// A global dict's value for a key that is known only at run time.
Val dict_item(Context& c, const values::Dict& dict, const Val& key) {
  if (dict.entries.size() > limits::kTupleMembers)
    c.error(Code::Limit, "this dict is past the limit of {} entries", limits::kTupleMembers)
        .help("use a NumPy array")
        .raise();
  std::vector<Case> cases;
  for (const auto& entry : dict.entries)
    cases.push_back({compare(c, ast::CompareOp::Eq, key, lift(c, entry.first)), lift(c, entry.second)});
  return look_up(c, cases, "KeyError", "the dict has no such key");
}

Val constant_item(Context& c, const Val& constant, const Val& index) {
  if (is_string(c, constant.type)) return kStringFamily.get_item(c, constant, index);
  const values::Value container = c.unit.constants[constant.type];
  const bool fixed = lower(c, index).has_value();
  if (container.is<values::List>() && !fixed) return kTupleFamily.get_item(c, as_tuple(c, container), index);
  if (container.is<values::Dict>() && !fixed) return dict_item(c, *container.as<values::Dict>(), index);
  if (!container.is<values::Dict>() && !container.is<values::List>() && !container.is<values::TypeValue>() &&
      !container.is<values::EnumClass>())
    refuse_subscript(c, constant.type);
  if (container.is<values::Dict>()) refuse_own_methods(c, index.type, {"__eq__"});
  return lift(c, eval::subscript(container, require_constant(c, index, "this key")), c.b.span.text());
}

void set_constant_item(Context& c, const Val& constant, const Val& index, const Val& value) {
  if (!is_string(c, constant.type)) refuse_to_set_item(c, constant.type.str());
  kStringFamily.set_item(c, constant, index, value);
}

Val choice_item(Context& c, const Val& choice, const Val& index) {
  if (!is_string(c, choice.type)) refuse_subscript(c, choice.type);
  return kStringFamily.get_item(c, choice, index);
}

void set_choice_item(Context& c, const Val& choice, const Val& index, const Val& value) {
  if (!is_string(c, choice.type)) refuse_subscript(c, choice.type);
  kStringFamily.set_item(c, choice, index, value);
}

bool is_constant_like(Type type) { return type.is(TypeKind::Constant) || type.is(TypeKind::Choice); }

/// Whether `type`, which may be a dtype or come from `type(x)`, is what `other` names.
bool names_type(const Context& c, const values::TypeValue& type, const values::Value& other) {
  return other.dtype() ? strong(*other.dtype()) == strong(type.type)
                       : !type.from_numpy && has_class(c, type.type, other);
}

/// Each is in the table once, but a type has many names, and lists and dicts are equal if their items are.
bool are_alike(const Context& c, CompareOp op, const values::Value& x, const values::Value& y) {
  if (x.is<values::TypeValue>()) return names_type(c, *x.as<values::TypeValue>(), y);
  if (y.is<values::TypeValue>()) return names_type(c, *y.as<values::TypeValue>(), x);
  if (op != CompareOp::Eq) return false;
  if ((x.is<values::List>() && y.is<values::List>()) || (x.is<values::Set>() && y.is<values::Set>()))
    return eval::compare(op, x, y);
  const auto* const left = x.as<values::Dict>();
  const auto* const right = y.as<values::Dict>();
  if (left == nullptr || right == nullptr || left->entries.size() != right->entries.size()) return false;
  return std::ranges::all_of(left->entries, [&](const auto& entry) {
    return eval::compare(CompareOp::In, entry.first, y) &&
           eval::compare(op, entry.second, eval::subscript(y, entry.first));
  });
}

/// `op` is Eq or Is.
ValueId same_constant(Context& c, CompareOp op, const Val& left, const Val& right) {
  ir::Builder& b = c.b;
  const auto tag = [&](const Val& value) { return value.parts.empty() ? b.i32(value.type.slot()) : value.id(); };
  const auto members = [](Type type) { return type.is(TypeKind::Choice) ? type.members() : std::vector{type}; };
  const auto has_equals = [&](Type type) {
    const values::Value& value = c.unit.constants[type];
    return value.is<values::TypeValue>() || value.is<values::List>() || value.is<values::Dict>() ||
           value.is<values::Set>();
  };
  ValueId same = b.op(Op::Eq, {tag(left), tag(right)});
  const std::vector<Type> lefts = members(left.type);
  const std::vector<Type> rights = members(right.type);
  if (std::ranges::none_of(lefts, has_equals) && std::ranges::none_of(rights, has_equals)) return same;
  for (const Type x : lefts) {
    for (const Type y : rights) {
      if (x == y || !are_alike(c, op, c.unit.constants[x], c.unit.constants[y])) continue;
      const ValueId is_x = b.op(Op::Eq, {tag(left), b.i32(x.slot())});
      same = b.op(Op::Or, {same, b.op(Op::And, {is_x, b.op(Op::Eq, {tag(right), b.i32(y.slot())})})});
    }
  }
  return same;
}

bool is_enum_member(const Context& c, Type type) {
  if (type.is(TypeKind::Choice)) return is_enum_member(c, type.members().front());
  return type.is(TypeKind::Enum) || (type.is(TypeKind::Constant) && c.unit.constants[type].is<values::EnumMember>());
}

/// Whether a value of this type may be a compile-time value that passes the test.
bool may_be(const Context& c, Type type, bool (*test)(const values::Value&)) {
  if (type.is(TypeKind::Constant)) return test(c.unit.constants[type]);
  return type.is(TypeKind::Choice) &&
         std::ranges::any_of(type.members(), [&](Type member) { return test(c.unit.constants[member]); });
}

bool is_object(const values::Value& value) { return value.is<values::Namespace>(); }

/// Such as a member of a StrEnum.
bool acts_as_value(const values::Value& value) {
  return value.is<values::EnumMember>() && value.as<values::EnumMember>()->owner.base == EnumBase::Mixed;
}

Val acting_value(Context& c, const Val& operand) {
  if (!may_be(c, operand.type, acts_as_value)) return operand;
  return for_each_choice(c, operand, [&](const Val& each) {
    const values::Value known = c.unit.constants[each.type];
    return acts_as_value(known) ? lift(c, known.as<values::EnumMember>()->value) : each;
  });
}

/// An instance, or any other object of the host's, says itself what it equals. `op` is Eq or NotEq.
std::optional<ValueId> compare_objects(Context& c, CompareOp op, const Val& left, const Val& right) {
  const auto is_known = [](const Val& side) { return is_constant_like(side.type) || side.is_none(); };
  if (!is_known(left) || !is_known(right)) return std::nullopt;
  if (!may_be(c, left.type, is_object) && !may_be(c, right.type, is_object)) return std::nullopt;
  const auto with_each_right = [&](const Val& x) {
    return for_each_choice(c, right, [&](const Val& y) {
      const values::Value answer =
          eval::compare_values(op, require_constant(c, x, "this"), require_constant(c, y, "this"));
      if (!answer.is<bool>())
        c.error(Code::Operands, "this comparison gives {}, not a bool", answer.describe()).raise();
      return bool_val(c.b.boolean(*answer.as<bool>()));
    });
  };
  return for_each_choice(c, left, with_each_right).id();
}

std::optional<ValueId> compare_constants(Context& c, CompareOp op, const Val& left, const Val& right) {
  if (may_be(c, left.type, acts_as_value) || may_be(c, right.type, acts_as_value)) {
    const Val x = acting_value(c, left);
    return compare(c, op, x, acting_value(c, right));
  }
  if (!is_equality(op)) return std::nullopt;
  if (const std::optional<ValueId> answer = compare_objects(c, op, left, right)) return answer;
  std::optional<ValueId> same;
  if (is_constant_like(left.type) && is_constant_like(right.type)) {
    same = same_constant(c, CompareOp::Eq, left, right);
  } else if (is_enum_member(c, left.type) && is_enum_member(c, right.type)) {
    same = identical(c, left, right);
  }
  if (same && op == CompareOp::NotEq) return c.b.negation(*same);
  return same;
}

std::optional<ValueId> compare_as_string(Context& c, CompareOp op, const Val& left, const Val& right) {
  return kStringFamily.compare(c, op, left, right);
}

std::optional<ValueId> identical_constants(Context& c, const Val& left, const Val& right) {
  if (!is_constant_like(right.type)) return std::nullopt;
  return same_constant(c, CompareOp::Is, left, right);
}

std::optional<ValueId> contains_as_string(Context& c, const Val& container, const Val& item) {
  if (!is_string(c, container.type)) return std::nullopt;
  return kStringFamily.contains(c, container, item);
}

std::optional<ValueId> constant_contains(Context& c, const Val& container, const Val& item) {
  if (const std::optional<ValueId> found = contains_as_string(c, container, item)) return found;
  const values::Value& known = c.unit.constants[container.type];
  const bool is_collection = known.is<values::Dict>() || known.is<values::List>() || known.is<values::Set>();
  if (is_collection && (!lower(c, item) || known.is<values::Set>()))
    return kTupleFamily.contains(c, as_tuple(c, known), item);
  if (!is_collection && !known.is<values::String>()) return std::nullopt;
  return c.b.boolean(eval::compare(CompareOp::In, require_constant(c, item, "what is looked for"), known));
}

ValueId constant_truth(Context& c, const Val& constant) {
  if (is_string(c, constant.type)) return kStringFamily.truth(c, constant);
  const values::Value& known = c.unit.constants[constant.type];
  if (known.is<values::Builtin>()) refuse_truth(c, constant.type);
  return c.b.boolean(eval::truth(known));
}

ValueId choice_truth(Context& c, const Val& choice) {
  if (is_string(c, choice.type)) return kStringFamily.truth(c, choice);
  return for_each_choice(c, choice, [&](const Val& each) { return bool_val(truth(c, each)); }).id();
}

std::optional<Val> collection_length(Context& c, const Val& constant) {
  const values::Value& known = c.unit.constants[constant.type];
  if (const auto* const dict = known.as<values::Dict>()) return int64_val(c.b.i64(std::ssize(dict->entries)));
  if (const auto* const set = known.as<values::Set>()) return int64_val(c.b.i64(std::ssize(set->items)));
  if (const auto* const list = known.as<values::List>()) return int64_val(c.b.i64(std::ssize(list->items)));
  return std::nullopt;
}

void require_string(const Context& c, Type type) {
  if (is_string(c, type)) return;
  const bool is_list = type.is(TypeKind::Constant) && c.unit.constants[type].is<values::List>();
  if (type.is(TypeKind::Constant) && c.unit.constants[type].is<values::Set>())
    c.error(Code::NotIterable, "a set's order may differ from run to run").help("go through sorted() of it").raise();
  refuse_loop(c, type, is_list ? "make it a tuple or a NumPy array" : "");
}

/// `np.finfo` and `np.iinfo`, which the evaluator answers.
Val call_limits(Context& c, const values::Value& function, const Val& type) {
  const values::Value named =
      type.type.is_number() ? values::TypeValue{strong(type.type), true} : require_constant(c, type, "this type");
  return lift(c, eval::call_library(function, {{named}, {}}));
}

Val call_constant(Caller& c, const Val& callee, const Vals& arguments, const Keywords& keywords) {
  const values::Value target = c.unit.constants[callee.type];
  if (std::optional<Val> result = c.call_users_function(target, arguments, keywords)) return std::move(*result);
  if (const auto* const overloaded = target.as<Overloaded>())
    return call_value(c, overloaded->choose(c, arguments, keywords), arguments, keywords);
  if (target.is<Emitter>()) return target.as<Emitter>()->emit(c, arguments);
  if ((target.is_builtin("numpy.finfo") || target.is_builtin("numpy.iinfo")) && arguments.size() == 1)
    return call_limits(c, target, arguments.front());
  if (const std::optional<Val> made = call_class(c, target, arguments, keywords)) return *made;
  if (const auto* const builtin = target.as<values::Builtin>()) {
    const std::string& path = builtin->path.str();
    Val result = call_builtin(c, path, arguments, keywords);
    return path.starts_with("numpy.") || path.starts_with("array.") ? as_numpys(c, std::move(result)) : result;
  }
  if (!target.is<values::TypeValue>()) refuse_call(c, callee.type, " in a kernel");
  if (!keywords.empty()) refuse_call(c, callee.type, " with keywords");
  return as_numpys(c, construct(c, target.as<values::TypeValue>()->type, arguments));
}

Val call_choice(Caller& c, const Val& callee, const Vals& arguments, const Keywords& keywords) {
  return c.split(callee, [&](const Val& each) { return call_value(c, each, arguments, keywords); });
}

Val convert_to_choice(Context& c, const Val& value, Type to) {
  return {to, {value.type.is(TypeKind::Choice) ? value.id() : c.b.i32(value.type.slot())}};
}

}  // namespace

constinit const Family kConstantFamily = {
    .get_attribute = attribute_of_each,
    .get_item = constant_item,
    .set_item = set_constant_item,
    .compare = compare_as_string,
    .identical = identical_constants,
    .contains = constant_contains,
    .truth = constant_truth,
    .require_iterable = require_string,
    .length = string_length,
    .item_at = character_at,
    .call = call_constant,
    .as_given = {.len = collection_length, .compare = compare_constants},
};

constinit const Family kChoiceFamily = {
    .get_attribute = attribute_of_each,
    .get_item = choice_item,
    .set_item = set_choice_item,
    .compare = compare_as_string,
    .identical = identical_constants,
    .contains = contains_as_string,
    .truth = choice_truth,
    .require_iterable = require_string,
    .length = string_length,
    .item_at = character_at,
    .call = call_choice,
    .convert = convert_to_choice,
    .as_given = {.compare = compare_constants},
};

}  // namespace kukri::builtins
