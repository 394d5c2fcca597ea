// Running a `class` statement.
#include <algorithm>

#include "compiler/eval/effects/skipping.hpp"
#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/python/class_objects.hpp"
#include "compiler/eval/python/data_operations.hpp"
#include "compiler/eval/python/exceptions.hpp"
#include "compiler/values/special_methods.hpp"

namespace kukri::eval {
namespace {

bool is_private(Name name) { return name.str().starts_with("__") && !is_special(name); }

Name mangled(const ast::Class& owner, Name name) {
  const std::size_t start = owner.name.str().find_first_not_of('_');
  return start == std::string::npos ? name : Name("_" + owner.name.str().substr(start) + name.str());
}

/// Python's C3 order.
Values linearized(const Values& bases) {
  std::vector<Values> chains;
  for (const Value& base : bases) {
    Values& chain = chains.emplace_back(1, base);
    std::ranges::copy(ancestors_of(base), std::back_inserter(chain));
    spend(std::ssize(chain));
  }
  if (chains.size() <= 1) return chains.empty() ? Values() : chains.front();
  chains.push_back(bases);
  Values order;
  while (!chains.empty()) {
    const auto is_in_no_tail = [&](const Values& candidate) {
      return std::ranges::none_of(chains, [&](const Values& chain) {
        spend(std::ssize(chain) / 16);
        return std::ranges::count(std::span(chain).subspan(1), candidate.front().as<Object>(), &Value::as<Object>) > 0;
      });
    };
    const auto next = std::ranges::find_if(chains, is_in_no_tail);
    if (next == chains.end()) raise_error("TypeError", "these bases have no consistent order");
    order.push_back(next->front());
    for (Values& chain : chains) {
      if (chain.front().as<Object>() == order.back().as<Object>()) chain.erase(chain.begin());
    }
    std::erase_if(chains, [](const Values& chain) { return chain.empty(); });
  }
  return order;
}

void inherit(Class& type, const Values& bases) {
  Values known_bases;
  for (const Value& base : bases) {
    const Aliases possible = aliases_of(base);
    if (const Class* const known = members_as<Class>(base)) {
      require_known(base);
      if (type.unknown_base) throw Unknown(type.unknown_base);
      known_bases.push_back(base);
      type.unknown_base = known->unknown_base;
      type.trusts_its_base = type.trusts_its_base && known->trusts_its_base;
      type.is_abstract_base = type.is_abstract_base || known->is_abstract_base;
      if (!type.fields) type.fields = known->fields;
      type.compares_fields = type.compares_fields || known->compares_fields;
      type.is_frozen = type.is_frozen || known->is_frozen;
      type.has_slots = type.has_slots || known->has_slots;
    } else if (base.is<Poison>() && possible.sole_path().starts_with("typing.Generic")) {
      continue;  // It adds only special attributes.
    } else if (base.is<Poison>() && !possible.sole_path().empty() && !possible.sole_path().starts_with('?')) {
      type.unknown_base =
          std::make_shared<Poison>(base.poison()->origin, base.poison()->reason, base.poison()->way_out);
      type.trusts_its_base = type.trusts_its_base && leaves_subclasses_alone(possible.sole_path());
    } else if (base.is_builtin("abc.ABC")) {
      type.is_abstract_base = true;
    } else if (!base.is_builtin("object")) {
      require_known(base);
      give_up("the evaluator does not make classes derived from {}", base.describe());
    }
  }
  type.ancestors = linearized(known_bases);
}

/// Tells a new class's attributes their names, and its bases of the class.
void announce(Class& type, const CallArguments& keywords) {
  for (const Name name : std::vector(type.body->order)) {
    const Value member = type.body->variables.at(name);
    if (member.poison() && !aliases_of(member).values.empty()) {
      Effects& effects = type.body->evaluator.effects();
      effects.analyse(*member.poison(), [&] {
        for (const Value& each : effects.candidates(aliases_of(member))) {
          if (is_instance(each) && class_declares(each, Name("__set_name__")))
            effects.escape(aliases_of(Values{each, type.value()}));
        }
        return Aliases();
      });
    } else {
      call_special(member, "__set_name__", {type.value(), make<String>(name.str())});
    }
  }
  const std::optional<Value> hook = type.declared(Name("__init_subclass__"), 1);
  if (!hook && !type.unknown_base) keywords.allow(0);
  if (hook)
    call(hook->is<Descriptor>() ? hook->as<Descriptor>()->function : *hook, {{type.value()}, keywords.keywords});
}

/// A base from a library may have a metaclass that replaces the members, as those of enums and of models do.
void hand_over_members(Class& type, const CallArguments& keywords) {
  Effects& effects = type.body->evaluator.effects();
  effects.assume(*type.unknown_base, [&] {
    effects.escape(PossibleArguments::of(keywords).all());
    for (const Name name : std::vector(type.body->order)) {
      const Value member = type.body->variables.at(name);
      if (member.is<Function>() && member.as<Function>()->role != Role::Plain) continue;
      effects.escape(aliases_of(member));
      effects.bind(*type.body, name, anything());
    }
    return Aliases();
  });
}

Value make_ordinary_class(const Env& env, const ast::Class& node, const Values& bases, CallArguments keywords) {
  const auto type = std::make_shared<Class>(node, env->evaluator.new_environment(env->tree, &node.names, env));
  Value value = make<Namespace>("the class '" + node.name.str() + "'", type);
  type->self = value.share<Object>();
  register_class(type->number, value);
  type->body->is_class_body = true;
  if (const std::optional<Value> metaclass = keywords.find(SIZE_MAX, "metaclass")) {
    if (!metaclass->is_builtin("abc.ABCMeta")) give_up("the evaluator does not run metaclasses");
    std::erase_if(keywords.keywords, [](const auto& keyword) { return keyword.first == "metaclass"; });
    type->is_abstract_base = true;
  }
  inherit(*type, bases);
  execute(type->body, node.body);
  for (Name& name : type->body->order) {
    if (!is_private(name)) continue;
    const Value member = type->body->variables.extract(name).mapped();
    name = mangled(node, name);
    type->body->variables[name] = member;
  }
  announce(*type, keywords);
  if (!type->trusts_its_base) hand_over_members(*type, keywords);
  return value;
}

const ast::Function* find_method(const ast::Class& node, bool (*holds)(Name)) {
  for (const ast::Node* statement : node.body) {
    const auto* const method = dynamic_cast<const ast::Function*>(statement);
    if (method != nullptr && holds(method->name)) return method;
  }
  return nullptr;
}

/// The members of a class whose body is not run, or whose objects do not lead to them.
Value unrun_members(const Env& env, const ast::Class& node, bool escapes) {
  Effects& effects = env->evaluator.effects();
  const Poison cause(Place(node.span), fmt::format("the evaluator does not run the methods of '{}'", node.name.str()));
  return effects.analyse(cause, [&] {
    Aliases members = effects.loosened(Skipper(effects, env).run_class_body(node));
    if (escapes) effects.escape(members);
    return members;
  });
}

Value make_exception_class(const Env& env, const ast::Class& node, const Values& bases) {
  unrun_members(env, node, true);
  Value value = make<ExceptionClass>(node.name.str());
  ExceptionClass& type = *value.as<ExceptionClass>();
  if (bases.size() == 1) type.base = bases.front();
  const bool inherits_methods =
      !type.base.is<Builtin>() && (bases.size() > 1 || type.base.as<ExceptionClass>()->has_methods);
  type.has_methods = inherits_methods || find_method(node, is_special) != nullptr;
  return value;
}

bool is_data_base(const Value& base) {
  return base.is<NamedTupleClass>() || base.is_builtin("typing.NamedTuple") ||
         (base.is<Builtin>() && base.as<Builtin>()->path.str().starts_with("enum."));
}

/// An enum or a named tuple.
std::optional<Value> make_plain_data_class(const Env& env, const ast::Class& node, const Values& bases) {
  if (bases.size() != 1) give_up("the evaluator does not make an enum or a named tuple of several bases");
  // Those that an operation would call are refused by that operation.
  const auto changes_behaviour = [](Name name) {
    return is_special(name) && name != "__repr__" && name != "__str__" && name != "__call__" && name != "__new__" &&
           std::ranges::count(special_methods(), name.str()) == 0;
  };
  if (const ast::Function* const method = find_method(node, changes_behaviour))
    give_up("the evaluator does not run '{}' of an enum or a named tuple", method->name.str());
  const std::optional<Value> made = make_data_class(env, node, bases.front());
  const auto is_plain = [&](const ast::Node* statement) {
    return statement->kind == ast::Kind::Expr || statement->kind == ast::Kind::Pass ||
           statement->kind == (made->is<EnumClass>() ? ast::Kind::Assign : ast::Kind::AnnAssign);
  };
  if (made && !std::ranges::all_of(node.body, is_plain))
    env->evaluator.effects().note_hidden_members(node.name.str(), aliases_of(unrun_members(env, node, false)));
  return made;
}

}  // namespace

Name attribute_name(const Environment& env, const ast::Attribute& node) {
  if (!is_private(node.name)) return node.name;
  charge_for_analysis(std::ssize(env.tree->nodes) / 16);
  const ast::Class* owner = nullptr;
  for (const std::unique_ptr<ast::Node>& each : env.tree->nodes) {
    if (each->kind != ast::Kind::ClassDef || each->as<ast::Class>().body.empty()) continue;
    const ast::Class& candidate = each->as<ast::Class>();
    const bool is_inside = candidate.body.front()->span.through(candidate.body.back()->span).contains(node.span);
    if (is_inside && (owner == nullptr || owner->span.contains(candidate.span))) owner = &candidate;
  }
  return owner != nullptr ? mangled(*owner, node.name) : node.name;
}

Value class_for_body(const ast::Class& node, const Env& body, const Values& ancestors) {
  const auto type = std::make_shared<Class>(node, body);
  Value value = make<Namespace>("the class '" + node.name.str() + "'", type);
  type->self = value.share<Object>();
  type->ancestors = ancestors;
  return value;
}

Value make_class(const Env& env, const ast::Class& node) {
  weigh(8000);  // Mostly for its memory, which may be kept to the end.
  Values bases;
  for (const ast::Node* base : node.bases) bases.push_back(evaluate(env, *base));
  CallArguments keywords;
  for (const auto& [name, given] : node.keywords) keywords.keywords.emplace_back(name, evaluate(env, *given));
  const auto run = [&] {
    if (std::ranges::any_of(bases, is_exception_class)) return make_exception_class(env, node, bases);
    const std::optional<Value> made =
        std::ranges::any_of(bases, is_data_base) ? make_plain_data_class(env, node, bases) : std::nullopt;
    return made ? *made : make_ordinary_class(env, node, bases, keywords);
  };
  return attempt(env->evaluator, node.span, run,
                 [&](Effects& effects) { return Skipper(effects, env).make_class(node, aliases_of(bases)); });
}

}  // namespace kukri::eval
