// What operators, subscripts and attributes might do and give, where they are not run.
#include <algorithm>

#include "compiler/eval/effects/effects.hpp"
#include "compiler/eval/effects/skipping.hpp"
#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/interpreter/decorated.hpp"
#include "compiler/eval/model.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/exceptions.hpp"
#include "compiler/eval/python/iterators.hpp"

namespace kukri::eval {
namespace {

constexpr char kAdvancing = 0;

bool among(std::initializer_list<std::string_view> names, Name name) {
  return std::ranges::count(names, name.str()) > 0;
}

/// Whether an operator or a builtin may call the method.
bool is_called_implicitly(Name name, Effects::Use use) {
  if (!is_special(name)) return false;
  if (among({"__init__", "__post_init__", "__new__", "__init_subclass__", "__call__", "__enter__", "__exit__",
             "__set__", "__setattr__", "__delattr__"},
            name))
    return false;
  const bool writes =
      among({"__setitem__", "__delitem__", "__iadd__", "__isub__", "__imul__", "__imatmul__", "__itruediv__",
             "__ifloordiv__", "__imod__", "__ipow__", "__ilshift__", "__irshift__", "__iand__", "__ior__", "__ixor__"},
            name);
  return !writes || use == Effects::Use::Write;
}

/// Whether so many numbers select one element, which is then a copy.
bool selects_a_copy(const Array& array, std::size_t scalars) {
  return array.description().shape.size() == scalars && !array.description().element.is(TypeKind::Record);
}

bool is_data(const Value& value) {
  return value.is<Sequence>() || value.is<Dict>() || value.is<Set>() || value.is<DictView>() || value.is<Array>() ||
         value.is<Record>();
}

/// Attributes that are numbers, strings or types, whatever has them.
bool only_describes(Name name) {
  return among({"shape", "strides", "size", "ndim", "itemsize", "nbytes", "dtype"}, name);
}

/// What the classes have under the name, which shows wherever an assignment has not run or has been deleted.
Aliases inherited(Effects& effects, const Value& owner, Name name) {
  Aliases members;
  for (const Env& body : is_class(owner) || is_instance(owner) ? bodies_of(owner) : std::vector<Env>()) {
    if (body->variables.contains(name)) members.add(aliases_of(body->variables.at(name)));
  }
  const auto binds = [](const Value& member) { return member.is<Function>() || member.is<Descriptor>(); };
  return std::ranges::any_of(values_in(members), binds) ? effects.loosened(members | aliases_of(owner)) : members;
}

}  // namespace

bool may_be_descriptor(const Aliases& member) {
  return std::ranges::any_of(values_in(member), [&](const Value& each) {
    if (each.is<Builtin>()) return conduct_of(each.as<Builtin>()->path.str()).manner == Manner::Unknown;
    return is_instance(each) ? class_declares(each, Name("__set__")).has_value()
                             : member.is_loose && each.is<Function>();
  });
}

Aliases Effects::operate(const Aliases& operands, Use use) {
  Aliases results;
  Aliases seen;
  Values pending;
  const auto reach = [&](const Aliases& more) {
    for (const Value& value : candidates(more)) {
      if (seen.add(aliases_of(value))) pending.push_back(value);
    }
  };
  // A result may be an iterator, which the operation then goes through.
  const auto give = [&](const Aliases& more) {
    results.add(more);
    reach(more);
  };
  reach(operands);
  while (!pending.empty()) {
    const Value value = std::move(pending.back());
    pending.pop_back();
    if (value.is<Iterator>()) give(advance(value));
    const auto is_implicit = [use](const Value& member) {
      return member.is<Function>() && is_called_implicitly(member.as<Function>()->definition->name, use);
    };
    if (std::ranges::any_of(values_in(hidden_members(value)), is_implicit)) {
      escape(operands);
      results.add(anything());
    }
    if (is_class(value) && use == Use::Read && class_declares(value, Name("__class_getitem__")))
      escape(aliases_of(value));
    if (is_data(value)) reach(aliases_of(parts_of(value)));
    // Among loose aliases, a class stands for its instances that have escaped.
    if (!is_instance(value) && !(is_class(value) && operands.is_loose)) continue;
    for (const Env& body : bodies_of(value)) {
      for (const Name name : std::vector(body->order)) {
        if (is_called_implicitly(name, use)) give(call_special(value, name, operands));
      }
    }
    if (!is_instance(value)) continue;
    for (const auto& entry : attributes_of(value)->values) reach(aliases_of(entry.second));
    if (has_unknown_base(value) || class_of(value).poison()) results.add(anything() | loosened(aliases_of(value)));
  }
  return results;
}

Aliases Effects::advance(const Value& iterator) {
  spoil(iterator);
  const Iterator& state = *iterator.as<Iterator>();
  Aliases& all = items_of_iterators_[iterator.share<Object>()];
  if (!first_visit(&kAdvancing, &state)) return all;
  Aliases given = items(aliases_of(state.sources));
  if (const Clauses* const clauses = state.producer.as<Clauses>()) {
    given.add(Skipper(*this, clauses->env).run_clauses(*clauses->node));
  } else if (!state.producer.is<None>()) {
    PossibleArguments arguments;
    arguments.spread = given;
    given.add(call(nullptr, aliases_of(state.producer), arguments));
  }
  if (all.add(state.makes_tuples ? loosened(given) : given)) {
    has_grown_ = true;
    note_change(iterator);
  }
  return all;
}

Aliases Effects::items_of_object(const Value& value) {
  if (value.is<Builtin>() || value.is<Function>()) return aliases_of(value);
  if (value.is<Iterator>()) return advance(value);
  if (value.is<Array>()) return selects_a_copy(*value.as<Array>(), 1) ? Aliases() : aliases_of(value);
  if (value.is<Record>()) return aliases_of(value);
  if (value.is<DictView>()) {
    const Aliases entries = items_of_object(value.as<DictView>()->dict);
    return value.as<DictView>()->part == DictView::Part::Items ? loosened(entries) : entries;
  }
  if (value.is<EnumClass>()) return loosened(aliases_of(value));
  if (value.is<Namespace>()) return loosened(operate(aliases_of(value)));
  if (value.is<Variables>()) {
    const std::shared_ptr<Poison> others = value.as<Variables>()->env->unknown_star;
    if (others) return aliases_of(parts_of(value)) | aliases_of(std::shared_ptr<Object>(others));
  }
  // What was stored into a spoiled container has escaped.
  return aliases_of(parts_of(value)) | (value.poison() ? anything() : Aliases());
}

Aliases Effects::items(const Aliases& container) {
  Aliases result = container.has_data ? plain_data() : Aliases();
  if (container.is_loose) result.add(container);
  for (const Value& value : candidates(container)) result.add(items_of_object(value));
  return result;
}

Aliases Effects::combine(const Aliases& operands) {
  if (operands.is_scalar()) return {};
  Aliases shared = operate(operands);
  Aliases foreign;
  if (operands.is_loose) shared.add(operands);
  for (const Value& value : candidates(operands)) {
    if (value.is<Builtin>()) foreign.add(aliases_of(value));
    if (is_data(value) && !value.is<Array>()) shared.add(items_of_object(value));
    if (value.is<EnumMember>() || value.is<Variables>()) shared.add(aliases_of(value));
  }
  return loosened(shared) | foreign;
}

Aliases Effects::subscript(const Aliases& container, const Aliases& index, std::size_t scalars) {
  Aliases result = container.has_data ? plain_data() : Aliases();
  if (container.is_loose) result.add(container);
  operate(index);
  for (const Value& value : candidates(container)) {
    if (value.is<Array>()) {
      if (!selects_a_copy(*value.as<Array>(), scalars) || scalars == 0) result.add(aliases_of(value));
    } else if (value.is<Namespace>()) {
      result.add(operate(aliases_of(value) | index));
    } else {
      // A slice is a new sequence.
      const bool may_slice = value.is<Sequence>() && scalars != 1;
      result.add(may_slice ? loosened(items_of_object(value)) : items_of_object(value));
    }
  }
  return result;
}

Aliases Effects::attribute(const Aliases& object, Name name) {
  if (name == "f_globals" || name == "f_locals" || name == "__subclasses__") return every_module();
  Aliases result;
  if (object.has_data || object.is_scalar()) result = only_describes(name) ? plain_data() : anything();
  if (object.is_loose && !only_describes(name)) result.add(object);
  for (const Value& value : candidates(object)) result.add(attribute_of_object(value, name));
  return result;
}

Aliases Effects::attribute_of_object(const Value& value, Name name) {
  if (const Builtin* const named = value.as<Builtin>()) {
    if (reaches_modules(named->path.str())) return every_module();
    if (named->path == "builtins" && name == "__dict__") return every_module();
    const Value member = library_member(*named, name);
    return member.is<Poison>() ? from_library(named->path.str() + "." + name.str()) : aliases_of(member);
  }
  if (value.is<Function>()) return attribute_of_function(value, name);
  if (is_class(value) || is_instance(value)) return attribute_of_class(value, name);
  Aliases itself = aliases_of(value);
  if (is_file_module(value)) {
    Environment& module = environment_of(value);
    if (name == "__dict__") return aliases_of(module.as_dict());
    return read(module, name) | call(nullptr, read(module, Name("__getattr__")), {}) |
           (module.variables.contains(name) ? Aliases() : anything());
  }
  if (const Attributes* const attributes = attributes_of(value); attributes != nullptr && !is_special(name)) {
    const auto found = attributes->values.find(name.str());
    return (found != attributes->values.end() ? aliases_of(found->second) : Aliases()) |
           (value.poison() ? anything() : Aliases());
  }
  if (value.is<Array>() && only_describes(name)) return plain_data();
  if (value.is<Array>() && among({"T", "real", "imag"}, name)) return itself;
  if (const NamedTuple* const tuple = value.as<NamedTuple>()) {
    const auto label = std::ranges::find(tuple->labels, name.str());
    if (label != tuple->labels.end()) return aliases_of(tuple->items[label - tuple->labels.begin()]);
  }
  if (value.is<EnumMember>() && among({"name", "value"}, name)) return aliases_of(parts_of(value));
  if (const std::optional<Value> member = value.is<EnumClass>() ? enum_member(value, name.str()) : std::nullopt)
    return aliases_of(*member);
  // A property may run now.
  if (!hidden_members(value).values.empty()) escape(itself);
  return loosened(itself) | anything();
}

Aliases Effects::attribute_of_function(const Value& function, Name name) {
  const Function& state = *function.as<Function>();
  const Env closure = closure_of(state);
  if (among({"__name__", "__qualname__", "__module__", "__doc__"}, name)) return {};
  if (state.role != Role::Plain && name != "py_func" && !is_special(name)) return anything();
  if (!closure) return every_module();
  if (name == "__globals__") return aliases_of(closure->module().as_dict());
  Aliases reached = aliases_of(function_for(closure, *state.definition)) | aliases_of(function);
  if (among({"__defaults__", "__kwdefaults__", "py_func"}, name)) {
    for (const std::optional<Value>& value : state.defaults) reached.add(aliases_of(value.value_or(Value())));
  }
  for (Env outer = closure; name == "__closure__" && outer->parent; outer = outer->parent)
    reached.add(aliases_of(outer->as_dict()));
  // Its `__kwdefaults__` is a dict that can be changed.
  if (name == "__kwdefaults__") function.as<Function>()->spoiled = cause_;
  return loosened(reached) | anything();
}

/// Every ancestor's member counts, which covers `super()`.
Aliases Effects::attribute_of_class(const Value& value, Name name) {
  if (name == "__name__" || name == "__qualname__") return {};
  if (name == "__class__" && is_instance(value)) return aliases_of(class_of(value));
  Aliases result = value.poison() || class_of(value).poison() ? anything() : Aliases();
  bool is_found = false;
  if (const Attributes* const own = attributes_of(value); own != nullptr && own->values.contains(name.str())) {
    result.add(aliases_of(own->values.at(name.str())));
    is_found = true;
  }
  for (const Env& body : bodies_of(value)) {
    if (!body->variables.contains(name)) continue;
    is_found = true;
    const Aliases member = aliases_of(body->variables.at(name));
    if (body->variables.at(name).is<Poison>() && may_be_descriptor(member)) {
      if (is_instance(value)) escape(member | aliases_of(value));
      result.add(loosened(aliases_of(value)));
    }
    result.has_data = result.has_data || member.has_data;
    if (member.is_loose) result.add(member);
    for (const Value& each : candidates(member)) result.add(described(each, value));
  }
  if (is_instance(value)) {
    result.add(call_special(value, Name("__getattr__"), {}) | call_special(value, Name("__getattribute__"), {}));
  }
  const bool is_inherited = has_unknown_base(value) || is_special(name) || is_class(value);
  if (!is_found && is_inherited) result.add(loosened(aliases_of(value)) | anything());
  return result;
}

Aliases Effects::described(const Value& member, const Value& owner) {
  if (member.is<Function>() && is_instance(owner)) return method_for(member, owner);
  const Descriptor* const descriptor = member.as<Descriptor>();
  if (descriptor == nullptr) {
    const Aliases got = is_instance(member) ? call_special(member, Name("__get__"), aliases_of(owner)) : Aliases();
    return aliases_of(member) | got;
  }
  if (descriptor->kind == Descriptor::Kind::Static) return aliases_of(descriptor->function);
  if (descriptor->kind == Descriptor::Kind::ClassMethod) return method_for(descriptor->function, class_of(owner));
  if (!is_instance(owner)) return aliases_of(member);
  Aliases result = call(nullptr, method_for(descriptor->function, owner), {});
  if (descriptor->kind == Descriptor::Kind::CachedProperty) {
    escape(result);
    spoil(owner);
  }
  return result;
}

Aliases Effects::call_special(const Value& owner, Name name, const Aliases& operands) {
  PossibleArguments arguments;
  arguments.positional.push_back(aliases_of(owner));
  arguments.spread = operands | plain_data();
  Aliases result;
  for (const Env& body : bodies_of(owner)) {
    if (!body->variables.contains(name)) continue;
    const Value& member = body->variables.at(name);
    result.add(
        call(nullptr, aliases_of(member.is<Descriptor>() ? member.as<Descriptor>()->function : member), arguments));
  }
  return result;
}

Aliases Effects::update(const Aliases& target, const Aliases& operand) {
  if (target.is_scalar()) return combine(operand);
  const Aliases results = operate(target | operand, Use::Write);
  const Aliases combined = combine(target | operand);
  // An array copies the operand's elements, where a list keeps its items.
  const bool copies = !target.has_data && std::ranges::all_of(candidates(target), &Value::is<Array>);
  if (!copies) escape(items(operand));
  for (const Value& value : candidates(target)) {
    if (!is_instance(value) || target.is_loose || has_unknown_base(value)) change(aliases_of(value));
  }
  return copies ? target : target | results | combined;
}

void Effects::store_item(const Aliases& container, const Aliases& index, const Aliases& value) {
  operate(container | index | value, Use::Write);
  const auto only_copies = [](const Value& each) { return each.is<Array>() || each.is<Record>(); };
  if (container.has_data || !std::ranges::all_of(candidates(container), only_copies)) escape(index | value);
  for (const Value& each : candidates(container)) {
    if (!is_instance(each) || container.is_loose || has_unknown_base(each)) change(aliases_of(each));
  }
}

void Effects::store_attribute(const Aliases& object, Name name, const Aliases& value) {
  escape(value);
  const bool is_structural = is_special(name) && !among({"__doc__", "__module__", "__qualname__"}, name);
  for (const Value& each : candidates(object)) {
    if (const Builtin* const named = each.as<Builtin>()) {
      const std::string path = named->path.str() + "." + name.str();
      const bool is_known = named->path == "builtins" ? python_builtin(name).has_value() : is_implemented(path);
      if (is_known && !path.starts_with("numba.config")) {
        evaluator_.loss = std::make_shared<Poison>(cause_->origin, fmt::format("the file assigns to '{}'", path));
      }
      change(aliases_of(each) | from_library(path));
    } else if (is_file_module(each)) {
      bind(environment_of(each), name, anything());
    } else if (each.is<Function>()) {
      if (name == "__name__") rename(*each.as<Function>(), unknown({}));
      if (among({"__code__", "__defaults__", "__kwdefaults__"}, name)) each.as<Function>()->spoiled = cause_;
    } else if (is_class(each) && !is_structural) {
      Environment& body = *bodies_of(each).front();
      if (!body.variables.contains(name)) body.put(name, unknown({}));
      bind(body, name, inherited(*this, each, name) | value);
    } else if (Attributes* const attributes = attributes_of(each); attributes != nullptr && !is_structural) {
      const auto old = attributes->values.find(name.str());
      Aliases all = old != attributes->values.end() ? aliases_of(old->second) : Aliases();
      if (all.add(inherited(*this, each, name) | (value.is_scalar() ? value : anything()))) {
        has_grown_ = true;
        evaluator_.changing(each);
      }
      attributes->rebind(name, unknown(all));
    } else {
      spoil(each);
    }
    if (!is_instance(each)) continue;
    call_special(each, Name("__setattr__"), anything());
    call_special(each, Name("__delattr__"), {});
    for (const Env& body : bodies_of(each)) {
      const Aliases members = body->variables.contains(name) ? aliases_of(body->variables.at(name)) : Aliases();
      // It may be a descriptor, which can do anything to the instance.
      const auto may_intercept = [](const Value& member) { return member.is<Descriptor>() || is_instance(member); };
      if (may_be_descriptor(members) || std::ranges::any_of(candidates(members), may_intercept))
        escape(aliases_of(each));
    }
  }
}

Aliases Effects::manage(const Aliases& manager) {
  Aliases result = call_method(nullptr, manager, Name("__enter__"), {});
  PossibleArguments arguments;
  arguments.spread = anything();
  call_method(nullptr, manager, Name("__exit__"), arguments);
  return result;
}

}  // namespace kukri::eval
