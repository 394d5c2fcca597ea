#include "compiler/eval/python/data_operations.hpp"

#include <algorithm>

#include "compiler/eval/numpy/elements.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/values/special_methods.hpp"

namespace kukri::eval {
namespace {

Value label_tuple(const std::vector<std::string>& labels) {
  Values names;
  for (const std::string& label : labels) names.push_back(make<String>(label));
  return make<Tuple>(std::move(names));
}

std::optional<Value> named_tuple_attribute(const Value& self, Name name) {
  const NamedTuple& tuple = *self.as<NamedTuple>();
  const auto label = std::ranges::find(tuple.labels, name.str());
  if (label != tuple.labels.end()) return tuple.items[label - tuple.labels.begin()];
  if (name == "_fields") return label_tuple(tuple.labels);
  if (name != "_replace") return std::nullopt;
  return make<Native>("the method '_replace'", [self](const CallArguments& a) {
    const NamedTuple& old = *self.as<NamedTuple>();
    if (!a.positional.empty()) give_up("'_replace' takes only keywords");
    const Value owner = make<NamedTupleClass>(old.name, old.labels, old.items, old.own_methods);
    owner.as<NamedTupleClass>()->class_number = old.class_number;
    return call_data_class(owner, a).value_or(self);
  });
}

/// The array that holds the fields which a string selects from this container, or None.
Value records_in(const Value& container) {
  const Value& array = container.is<Record>() ? container.as<Record>()->cell : container;
  const bool readable = array.is<Array>() && !array.as<Array>()->on_device();
  return readable && array.as<Array>()->description().element.is(TypeKind::Record) ? array : Value();
}

std::optional<rt::ArrayView> selected_field(const Value& container, const Value& index) {
  const Value records = records_in(container);
  if (records.is<None>() || !(index.is<String>() || container.is<Record>())) return std::nullopt;
  require_known(records);
  const rt::ArrayView& view = records.as<Array>()->view();
  const std::vector<Field>& fields = view.element.fields();
  if (!index.is<String>()) {
    return field_view(view, fields[position(index, std::ssize(fields))]);
  }
  const auto field = std::ranges::find(fields, index.as<String>()->text, &Field::name);
  if (field == fields.end()) give_up("{} has no field '{}'", view.element.str(), index.as<String>()->text);
  return field_view(view, *field);
}

void refuse_own(const Value& value, const std::vector<std::string>& methods) {
  if (const auto* const tuple = value.as<NamedTuple>()) refuse_own_methods(tuple->name, tuple->own_methods, methods);
  if (const auto* const member = value.as<EnumMember>())
    refuse_own_methods(member->owner.name, member->owner.own_methods, methods);
}

bool may_have_own_methods(const Value& value) { return value.is<NamedTuple>() || value.is<EnumMember>(); }

/// The class of a flag's member, or None.
Value flag_class_of(const Value& value) {
  const std::shared_ptr<EnumMember> member = value.share<EnumMember>();
  if (!member || !member->owner.is_flag) return {};
  return std::shared_ptr<Object>(member, &member->owner);
}

/// The bit operators keep a flag in its class, and so does an IntFlag's with a Python integer.
std::optional<Value> combine_flags(ast::BinaryOp op, const Value& left, const Value& right) {
  if (op != ast::BinaryOp::BitAnd && op != ast::BinaryOp::BitOr && op != ast::BinaryOp::BitXor) return std::nullopt;
  const Value owner = flag_class_of(left.is<Int>() ? right : left);
  if (owner.is<None>()) return std::nullopt;
  const auto bits_of = [&](const Value& side) -> std::optional<Int> {
    if (flag_class_of(side).as<EnumClass>() == owner.as<EnumClass>()) return side.as<EnumMember>()->value.integer();
    return side.is<Int>() && owner.as<EnumClass>()->is_int ? side.integer() : std::nullopt;
  };
  const std::optional<Int> x = bits_of(left);
  const std::optional<Int> y = bits_of(right);
  if (!x || !y) return std::nullopt;
  const Int bits = binary(op, *x, *y).integer().value_or(0);
  if (bits < 0 || bits > INT64_MAX) give_up("the evaluator does not make a flag of the bits {}", bits);
  return flag_member(owner, bits);
}

HostObject* host_object(const Value& value) {
  return value.is<Namespace>() ? dynamic_cast<HostObject*>(value.as<Namespace>()->members.get()) : nullptr;
}

}  // namespace

void add_data_functions(NativeTable& table) {
  add_class_makers(table);
  add_dtype_functions(table);
  table["numba.dtype_of"] = [](const CallArguments& a) { return TypeValue{layout_of(a.only(), {}), true, true}; };
  add_time_functions(table);
}

std::optional<Value> data_attribute(const Value& value, Name name) {
  if (value.is_builtin("cuda")) {
    if (const std::optional<Type> vector = vector_type_named(name.str())) return TypeValue{*vector};
  }
  if (value.is<TypeValue>()) return dtype_attribute(value.as<TypeValue>()->type, name);
  if (value.is<NamedTuple>()) return named_tuple_attribute(value, name);
  if (value.is<NamedTupleClass>() && name == "_fields") return label_tuple(value.as<NamedTupleClass>()->labels);
  if (value.is<EnumClass>()) return enum_member(value, name.str());
  if (value.is<EnumMember>() && name == "value") return value.as<EnumMember>()->value;
  if (value.is<EnumMember>() && name == "name") {
    if (value.as<EnumMember>()->name.empty()) give_up("the evaluator does not name a combination of flags");
    return make<String>(value.as<EnumMember>()->name);
  }
  if (value.is<Time>() && name == "dtype") return TypeValue{value.as<Time>()->type, true};
  if (value.is<Record>() && name == "dtype") return array_attribute(value.as<Record>()->cell, name);
  return std::nullopt;
}

std::optional<Value> data_item(const Value& container, const Value& index) {
  if (container.is<EnumClass>()) {
    std::optional<Value> member = enum_member(container, index.is<String>() ? index.as<String>()->text : "");
    if (!member) give_up("{} has no member for {}", container.describe(), index.describe());
    return member;
  }
  std::optional<rt::ArrayView> field = selected_field(container, index);
  if (!field) return std::nullopt;
  if (container.is<Record>() && field->shape.empty()) return value_at(records_in(container), std::move(*field));
  return make<Array>(std::move(*field), records_in(container));
}

bool store_data_item(const Value& container, const Value& index, const Value& value) {
  const std::optional<rt::ArrayView> field = selected_field(container, index);
  if (field) assign_elements(*field, value);
  return field.has_value();
}

std::optional<Value> data_binary(ast::BinaryOp op, const Value& left, const Value& right) {
  if (may_have_own_methods(left)) refuse_own(left, left_methods(op));
  if (may_have_own_methods(right)) refuse_own(right, right_methods(op));
  if (std::optional<Value> flags = combine_flags(op, left, right)) return flags;
  if (&plain(left) != &left || &plain(right) != &right) return binary(op, plain(left), plain(right));
  return left.is<Time>() || right.is<Time>() ? time_binary(op, left, right) : std::nullopt;
}

std::optional<Value> data_unary(ast::UnaryOp op, const Value& operand) {
  const Value owner = flag_class_of(operand);
  if (op != ast::UnaryOp::Invert || owner.is<None>()) return std::nullopt;
  // Python inverts only the bits up to the class's highest.
  const Int all = owner.as<EnumClass>()->type.value_or(Type()).count();
  const Int bits = operand.integer().value_or(-1);
  if (bits < 0 || bits > all) give_up("the evaluator has no '~' for {}", operand.describe());
  return flag_member(owner, all ^ bits);
}

std::optional<bool> data_equal(const Value& left, const Value& right) {
  for (const Value* const side : {&left, &right}) {
    if (may_have_own_methods(*side)) refuse_own(*side, comparing_methods(ast::CompareOp::Eq));
  }
  if (HostObject* const object = host_object(left)) return truth(object->equals(right));
  if (HostObject* const object = host_object(right)) return truth(object->equals(left));
  if (&plain(left) != &left || &plain(right) != &right) return compare(ast::CompareOp::Eq, plain(left), plain(right));
  if (left.is<Bytes>() && right.is<Bytes>()) return left.as<Bytes>()->text == right.as<Bytes>()->text;
  if (left.is<Record>() || right.is<Record>()) give_up("the evaluator does not compare records");
  if ((!left.is<Time>() && !right.is<Time>()) || left.is<None>() || right.is<None>()) return std::nullopt;
  const Value difference = binary(ast::BinaryOp::Sub, left, right);
  return difference.as<Time>()->type.is(TypeKind::Timedelta) && difference.as<Time>()->count == 0;
}

std::optional<bool> data_truth(const Value& value) {
  if (may_have_own_methods(value)) refuse_own(value, {"__bool__", "__len__"});
  if (HostObject* const object = host_object(value)) return truth(object->truth());
  if (!flag_class_of(value).is<None>()) return truth(value.as<EnumMember>()->value);
  if (value.is<Record>()) give_up("the evaluator does not know whether a record is true");
  if (value.is<Time>()) return value.as<Time>()->count != 0;
  if (value.is<Bytes>()) return !value.as<Bytes>()->text.empty();
  return &plain(value) != &value ? std::optional(truth(plain(value))) : std::nullopt;
}

const Value& plain(const Value& value) {
  const EnumMember* const member = value.as<EnumMember>();
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): either way the result lives as long as the argument.
  return member != nullptr && (member->owner.is_int || member->owner.base == EnumBase::Mixed) ? member->value : value;
}

}  // namespace kukri::eval
