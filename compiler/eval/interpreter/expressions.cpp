#include "compiler/eval/effects/skipping.hpp"
#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/model.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/exceptions.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/operators.hpp"

namespace kukri::eval {

using ast::Kind;
using ast::Node;

namespace {

bool is_imported(const Value& value) {
  return value.is<Poison>() && value.as<Poison>()->aliases && value.as<Poison>()->aliases->is_imported;
}

Value read_name(const Env& env, const ast::Identifier& node) {
  std::optional<Value> value = env->peek(node.name);
  // A star import of a library gives any name at all a value.
  if (value && env->evaluator.guards.of_anything > 0 && env->holder_of(node.name).library_star)
    require_present(env->module().as_module(), node.name);
  const bool is_local = !value && env->holder_of(node.name).parent;
  if (!value && !is_local) value = host_builtin(node.name);
  if (value && value->is<Poison>()) {
    if (value->as<Poison>()->origin.file.empty()) value->as<Poison>()->origin = Place(node.span);
    // It may be unbound.
    if (!is_imported(*value)) env->evaluator.guards.note_failure(*value->as<Poison>(), false);
  }
  if (value) return *value;
  const std::vector<std::string> names = env->names();
  spend(std::ssize(names));
  try {
    const bool is_own = is_local && &env->holder_of(node.name) == env.get();
    raise_error(is_own ? "UnboundLocalError" : "NameError", "the name '{}' is not defined", node.name.str());
  } catch (const Raised& raised) {
    raised.poison->way_out = Diagnostic(Code::UndefinedName, {}, "").suggest(node.name.str(), names).way_out;
    throw;
  }
}

/// What `make_value` builds of these parts, which may call their special methods.
Value built_of(const Env& env, const Node& node, const Values& parts, const std::function<Value()>& make_value) {
  return attempt(env->evaluator, node.span, make_value, [&](Effects& effects) {
    return effects.loosened(aliases_of(parts) | effects.operate(aliases_of(parts)));
  });
}

Value display(const Env& env, const ast::Sequence& node) {
  Values parts;
  for (const Node* item : node.items) {
    const bool is_starred = item->kind == Kind::Starred;
    parts.push_back(is_starred ? spread(env, item->span, evaluate(env, *item->as<ast::Wrapper>().value))
                               : evaluate(env, *item));
  }
  const auto join = [&] {
    Values items;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (node.items[i]->kind != Kind::Starred) {
        items.push_back(parts[i]);
        continue;
      }
      std::ranges::copy(items_of(parts[i]), std::back_inserter(items));
      require_room(items.size());
    }
    if (node.kind == Kind::Set) return make_set(items);
    return node.kind == Kind::List ? make<List>(std::move(items)) : make<Tuple>(std::move(items));
  };
  return attempt(env->evaluator, node.span, join, [&](Effects& effects) {
    // A set hashes and compares its items.
    if (node.kind == Kind::Set) effects.operate(aliases_of(parts));
    return effects.loosened(aliases_of(parts));
  });
}

Value dictionary(const Env& env, const ast::Dict& node) {
  Values keys;
  Values values;
  for (std::size_t i = 0; i < node.keys.size(); ++i) {
    keys.push_back(node.keys[i] != nullptr ? evaluate(env, *node.keys[i]) : Value());
    const Value value = evaluate(env, *node.values[i]);
    const auto copy = [&] { return binary(ast::BinaryOp::BitOr, value, make<Dict>()); };
    values.push_back(node.keys[i] != nullptr ? value : built_of(env, *node.values[i], {value}, copy));
  }
  return built_of(env, node, {make<Tuple>(keys), make<Tuple>(values)}, [&] {
    Value dict = make<Dict>();
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (node.keys[i] != nullptr) {
        store(dict, keys[i], values[i]);
        continue;
      }
      require_known(values[i]);
      for (const auto& [key, value] : values[i].as<Dict>()->entries) store(dict, key, value);
    }
    return dict;
  });
}

Value truth_of(const Env& env, Span span, const Value& value) {
  return attempt(
      env->evaluator, span, [&] { return truth(value); },
      [&](Effects& effects) {
        effects.operate(aliases_of(value));
        return Aliases();
      });
}

/// The value is `first` or that of one of the nodes, and `test`, which is unknown, decides.
Value one_of(const Env& env, const Value& test, const Aliases& first, std::span<const Node* const> nodes) {
  Effects& effects = env->evaluator.effects();
  return effects.assume(*test.poison(), [&] {
    Aliases all = first;
    for (const Node* node : nodes) all.add(Skipper(effects, env).evaluate(*node));
    return all;
  });
}

Value boolean(const Env& env, const ast::BoolOp& node) {
  for (std::size_t i = 0; i + 1 < node.values.size(); ++i) {
    Value value = evaluate(env, *node.values[i]);
    const Value test = truth_of(env, node.values[i]->span, value);
    if (test.is<Poison>()) {
      Value result = one_of(env, test, aliases_of(value), std::span(node.values).subspan(i + 1));
      truth_of(env, node.span, result);
      return result;
    }
    if (*test.as<bool>() != node.is_and) return value;
  }
  return evaluate(env, *node.values.back());
}

Value choice(const Env& env, const ast::IfExp& node) {
  const Value test = evaluate_condition(env, *node.test);
  if (test.is<Poison>()) return one_of(env, test, {}, ast::Nodes{node.body, node.orelse});
  return evaluate(env, *test.as<bool>() ? *node.body : *node.orelse);
}

Value comparison(const Env& env, const ast::Compare& node) {
  Effects& effects = env->evaluator.effects();
  Value left = evaluate(env, *node.left);
  for (std::size_t i = 0;; ++i) {
    const Node& operand = *node.comparators[i];
    const bool is_last = i + 1 == node.ops.size();
    Value right = evaluate(env, operand);
    const auto compare = [&] { return compare_values(node.ops[i], left, right); };
    Value result = attempt(env->evaluator, node.span, compare,
                           [&](Effects&) { return effects.operate(aliases_of(Values{left, right})) | plain_data(); });
    if (is_last) return result;
    const Value test = truth_of(env, node.span, result);
    if (test.is<Poison>()) {
      const Value rest = one_of(env, test, aliases_of(right), std::span(node.comparators).subspan(i + 1));
      return effects.assume(*test.poison(), [&] { return effects.operate(aliases_of(rest)) | aliases_of(result); });
    }
    if (!*test.as<bool>()) return result;
    left = std::move(right);
  }
}

Value field(const Env& env, const ast::FormattedValue& node) {
  const Value value = evaluate(env, *node.value);
  if (node.format != nullptr) evaluate(env, *node.format);
  const auto format = [&] {
    if (node.format != nullptr || (node.conversion >= 0 && node.conversion != 's'))
      give_up("the evaluator cannot format {} so", value.describe());
    return make<String>(str_of(value));
  };
  return attempt(env->evaluator, node.span, format, [&](Effects& effects) {
    effects.operate(aliases_of(value));
    return Aliases();
  });
}

Value formatted(const Env& env, const ast::Sequence& node) {
  Values pieces;
  for (const Node* piece : node.items) pieces.push_back(evaluate(env, *piece));
  const auto join = [&] {
    std::string text;
    for (const Value& piece : pieces) {
      text += str_of(piece);
      require_room(text.size());
    }
    return make<String>(std::move(text));
  };
  return attempt(env->evaluator, node.span, join, [](Effects&) { return Aliases(); });
}

Value walrus(const Env& env, const ast::NamedExpr& node) {
  Value value = evaluate(env, *node.value);
  bind_name(env->outside_comprehensions().shared_from_this(), node.target->as<ast::Identifier>().name, value);
  return value;
}

Value arithmetic(const Env& env, const Node& node, const Values& operands) {
  const auto run = [&] {
    return node.kind == Kind::BinOp ? binary(node.as<ast::BinOp>().op, operands.front(), operands.back())
                                    : unary(node.as<ast::Unary>().op, operands.front());
  };
  return attempt(env->evaluator, node.span, run,
                 [&](Effects& effects) { return effects.combine(aliases_of(operands)); });
}

Value compute(const Env& env, const Node& node) {
  const auto optional = [&](const Node* part) { return part != nullptr ? evaluate(env, *part) : Value(); };
  switch (node.kind) {
    case Kind::Constant: return literal(node.as<ast::Constant>());
    case Kind::Name: return read_name(env, node.as<ast::Identifier>());
    case Kind::Tuple:
    case Kind::Set:
    case Kind::List: return display(env, node.as<ast::Sequence>());
    case Kind::Dict: return dictionary(env, node.as<ast::Dict>());
    case Kind::ListComp:
    case Kind::SetComp:
    case Kind::DictComp:
    case Kind::GeneratorExp: return evaluate_comprehension(env, node.as<ast::Comprehension>());
    case Kind::BoolOp: return boolean(env, node.as<ast::BoolOp>());
    case Kind::Compare: return comparison(env, node.as<ast::Compare>());
    case Kind::JoinedStr: return formatted(env, node.as<ast::Sequence>());
    case Kind::FormattedValue: return field(env, node.as<ast::FormattedValue>());
    case Kind::NamedExpr: return walrus(env, node.as<ast::NamedExpr>());
    case Kind::Call: return evaluate_call(env, node.as<ast::Call>());
    case Kind::Lambda: return make_function(env, node.as<ast::Function>());
    case Kind::IfExp: return choice(env, node.as<ast::IfExp>());
    case Kind::UnaryOp: return arithmetic(env, node, {evaluate(env, *node.as<ast::Unary>().operand)});
    case Kind::BinOp:
      return arithmetic(env, node,
                        {evaluate(env, *node.as<ast::BinOp>().left), evaluate(env, *node.as<ast::BinOp>().right)});
    case Kind::Attribute: {
      const auto& member = node.as<ast::Attribute>();
      return read_attribute(env, node.span, evaluate(env, *member.value), attribute_name(*env, member));
    }
    case Kind::Subscript: {
      const Value container = evaluate(env, *node.as<ast::Subscript>().value);
      return read_item(env, node.span, container, evaluate(env, *node.as<ast::Subscript>().index));
    }
    case Kind::Slice: {
      const auto& slice = node.as<ast::Slice>();
      const Values parts = {optional(slice.lower), optional(slice.upper), optional(slice.step)};
      return make<Slice>(parts[0], parts[1], parts[2]);
    }
    default: give_up("the evaluator does not compute {}", phrase_for(node.kind));
  }
}

/// Making a container costs its length, which bounds memory as well as time. Whatever is done with a long string may go
/// through all of it.
void pay_for(const Node& node, const Value& value) {
  if (!value.is<Object>()) return spend(1);
  const bool is_made = node.kind == Kind::BinOp || node.kind == Kind::Call || node.kind == Kind::Subscript ||
                       node.kind == Kind::JoinedStr || node.kind == Kind::Tuple || node.kind == Kind::List;
  const std::int64_t bytes = value.is<String>()  ? std::ssize(value.as<String>()->text)
                             : value.is<Bytes>() ? std::ssize(value.as<Bytes>()->text)
                                                 : 0;
  const std::int64_t size = node.kind == Kind::Constant ? bytes / 16
                            : !is_made                  ? bytes / 1024
                            : value.is<Sequence>()      ? std::ssize(value.as<Sequence>()->items)
                                                        : bytes / 16;
  charge(size / 16);  // The time is spent even if the value must be given up.
  spend(1 + size - size / 16);
}

}  // namespace

void skip_annotation(const Env& env, const Node* node) {
  if (node == nullptr || node->span.text().find('(') == std::string_view::npos) return;
  Effects& effects = env->evaluator.effects();
  const Poison cause(Place(node->span), "the evaluator does not run annotations");
  effects.analyse(cause, [&] { return Skipper(effects, env).evaluate(*node); });
}

void note_annotation(const Env& env, const Node* node, values::Bindings& names) {
  constexpr std::string_view kBetweenWords = " \t\r\n\"'()*+,-./:=[]|";
  const std::string_view text = node != nullptr ? node->span.text() : "";
  for (std::size_t end = 0, at = 0; (at = text.find_first_not_of(kBetweenWords, end)) != std::string_view::npos;) {
    end = std::min(text.find_first_of(kBetweenWords, at), text.size());
    if ((at > 0 && text[at - 1] == '.') || (text[at] >= '0' && text[at] <= '9')) continue;
    const Name name(text.substr(at, end - at));
    charge(1);
    if (const std::optional<Value> value = env->peek(name)) names.emplace_back(name, *value);
  }
}

Value evaluate_condition(const Env& env, const Node& node) { return truth_of(env, node.span, evaluate(env, node)); }

Value read_attribute(const Env& env, Span span, const Value& object, Name name) {
  if (is_imported(object)) {
    const std::string path = fmt::format("{}.{}", object.as<Poison>()->aliases->sole_path(), name.str());
    if (certainly_exists(path)) return from_outside(path, *object.poison(), true);
  }
  const auto read = [&] {
    require_known(object);
    if (!object.is<Namespace>()) env->evaluator.changing_quietly(object);  // By the method that is read.
    weigh(object.is<Builtin>() ? 400 : 150);
    const std::optional<Value> value = host_attribute(object, name);
    if (!value) raise_error("AttributeError", "{} has no attribute '{}'", object.describe(), name.str());
    if (env->evaluator.guards.of_anything > 0) require_present(object, name);
    return *value;
  };
  const Value value = attempt(env->evaluator, span, read,
                              [&](Effects& effects) { return effects.attribute(aliases_of(object), name); });
  // It may have been deleted.
  if (value.is<Poison>()) env->evaluator.guards.note_failure(*value.poison(), false);
  return value;
}

Value read_item(const Env& env, Span span, const Value& container, const Value& index) {
  const auto fallback = [&](Effects& effects) {
    const Values indices = index.is<Tuple>() ? index.as<Tuple>()->items : Values{index};
    const Aliases possible = aliases_of(indices);
    return effects.subscript(aliases_of(container), possible, possible.is_scalar() ? indices.size() : 0);
  };
  return attempt(env->evaluator, span, [&] { return subscript(container, index); }, fallback);
}

Value spread(const Env& env, Span span, const Value& iterable) {
  Value all;
  const auto run = [&] {
    all = make<Tuple>(items_of(iterable));
    return Value();
  };
  const Value failure =
      attempt(env->evaluator, span, run, [&](Effects& effects) { return effects.items(aliases_of(iterable)); });
  return failure.is<Poison>() ? failure : all;
}

void locating_failures(Span span, const Callback<void()>& step) {
  try {
    step();
  } catch (const Unknown& unknown) {
    weigh(15'000);  // Unwinding the frames since the last of these.
    if (unknown.poison->origin.file.empty()) unknown.poison->origin = Place(span);
    throw;
  } catch (const CompileError& error) {
    const Diagnostic& first = error.diagnostics().front();
    auto poison = std::make_shared<Poison>(Place(span), first.message, first.way_out);
    poison->code = first.code;
    throw Unknown(poison);
  } catch (const Error& error) {
    throw Unknown(std::make_shared<Poison>(Place(span), error.what()));
  }
}

Value evaluate(const Env& env, const Node& node) {
  std::optional<Value> value;
  std::shared_ptr<Poison> cause = env->evaluator.guards.doubt;
  try {
    if (!cause) {
      locating_failures(node.span, [&] {
        value = compute(env, node);
        if (!value->is<Poison>()) pay_for(node, *value);
      });
      return value.value_or(Value());
    }
  } catch (const Raised&) {
    throw;
  } catch (const Unknown& unknown) {
    cause = unknown.poison;
  }
  Effects& effects = env->evaluator.effects();
  return effects.assume(*cause, [&] { return value ? aliases_of(*value) : Skipper(effects, env).evaluate(node); });
}

}  // namespace kukri::eval
