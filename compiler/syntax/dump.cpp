// Prints a tree in the notation of CPython's ast.dump, so that the two can be compared.
#include <fmt/core.h>

#include <ranges>

#include "compiler/source/repr.hpp"
#include "compiler/source/stack.hpp"
#include "compiler/syntax/ast.hpp"
#include "runtime/support/text.hpp"

namespace kukri::ast {
namespace {

using Fields = std::initializer_list<std::pair<std::string_view, std::string>>;

constexpr std::string_view kBinaryNames[] = {"Add",    "Sub",    "Mult",  "MatMult", "Div",    "Mod",     "Pow",
                                             "LShift", "RShift", "BitOr", "BitXor",  "BitAnd", "FloorDiv"};
constexpr std::string_view kUnaryNames[] = {"Invert", "Not", "UAdd", "USub"};
constexpr std::string_view kCompareNames[] = {"Eq", "NotEq", "Lt", "LtE", "Gt", "GtE", "Is", "IsNot", "In", "NotIn"};

std::string show(const Node* node, std::string_view context = "Load");

/// A field with no text is an absent optional one, and is left out.
std::string record(std::string_view name, Fields fields = {}) {
  std::string text = std::string(name) + "(";
  for (const auto& [label, value] : fields) {
    if (!value.empty()) text += fmt::format("{}{}={}", text.back() == '(' ? "" : ", ", label, value);
  }
  return text + ")";
}

template <class Range, class Show>
std::string list(const Range& items, Show each) {
  return "[" + join(items, ", ", each) + "]";
}

std::string show(const Nodes& nodes, std::string_view context = "Load") {
  return list(nodes, [context](const Node* node) { return node != nullptr ? show(node, context) : "None"; });
}

std::string quoted(std::string_view text) { return text.empty() ? std::string() : string_repr(text); }
std::string show(Name name) { return quoted(name.str()); }

std::string show(const std::vector<Keyword>& keywords) {
  return list(keywords,
              [](const Keyword& k) { return record("keyword", {{"arg", show(k.name)}, {"value", show(k.value)}}); });
}

std::string show(const std::vector<TypeParameter>& parameters) {
  static constexpr std::string_view kKinds[] = {"TypeVar", "TypeVarTuple", "ParamSpec"};
  return list(parameters, [](const TypeParameter& p) {
    return record(kKinds[p.stars],
                  {{"name", show(p.name)}, {"bound", show(p.bound)}, {"default_value", show(p.default_value)}});
  });
}

std::string show(const std::vector<Parameter>& parameters) {
  std::vector<std::string> by_kind[5];
  Nodes defaults;
  Nodes keyword_defaults;
  for (const Parameter& p : parameters) {
    by_kind[static_cast<int>(p.kind)].push_back(
        record("arg", {{"arg", show(p.name)}, {"annotation", show(p.annotation)}}));
    if (p.kind == Parameter::Kind::KeywordOnly) {
      keyword_defaults.push_back(p.default_value);
    } else if (p.default_value != nullptr) {
      defaults.push_back(p.default_value);
    }
  }
  const auto all = [&](int kind) { return join(by_kind[kind], ", "); };
  return record("arguments", {{"posonlyargs", "[" + all(0) + "]"},
                              {"args", "[" + all(1) + "]"},
                              {"vararg", all(2)},
                              {"kwonlyargs", "[" + all(3) + "]"},
                              {"kw_defaults", show(keyword_defaults)},
                              {"kwarg", all(4)},
                              {"defaults", show(defaults)}});
}

std::string decimal(std::string_view literal) {
  const int base = literal.starts_with("0x") ? 16 : literal.starts_with("0o") ? 8 : literal.starts_with("0b") ? 2 : 10;
  std::string digits = "0";  // The least significant first.
  for (const char c : literal.substr(base == 10 ? 0 : 2)) {
    int carry = c <= '9' ? c - '0' : c - 'a' + 10;
    for (std::size_t i = 0; i < digits.size() || carry > 0; ++i, carry /= 10) {
      if (i == digits.size()) digits += '0';
      carry += (digits[i] - '0') * base;
      digits[i] = static_cast<char>('0' + carry % 10);
    }
  }
  return {digits.rbegin(), digits.rend()};
}

std::string value_of(const Constant& constant) {
  switch (constant.type) {
    case Constant::Type::None: return "None";
    case Constant::Type::True: return "True";
    case Constant::Type::False: return "False";
    case Constant::Type::Ellipsis: return "Ellipsis";
    case Constant::Type::Int: return decimal(constant.text);
    case Constant::Type::Float: return float_repr(constant.real);
    case Constant::Type::Imaginary: return complex_repr({0, constant.real});
    default: return string_repr(constant.text, constant.type == Constant::Type::Bytes);
  }
}

// One function for each struct. `kind` is the node's name, and `ctx` how a target is used.
struct Labels {
  std::string_view kind, context;

  std::string ctx() const { return record(context); }
};

std::string fields(const Node&, Labels is) { return record(is.kind); }
std::string fields(const Constant& n, Labels is) {
  return record(is.kind, {{"value", value_of(n)}, {"kind", n.u_prefix ? "'u'" : ""}});
}
std::string fields(const Identifier& n, Labels is) {
  return record(is.kind, {{"id", show(n.name)}, {"ctx", is.ctx()}});
}
std::string fields(const BoolOp& n, Labels is) {
  return record(is.kind, {{"op", n.is_and ? "And()" : "Or()"}, {"values", show(n.values)}});
}
std::string fields(const NamedExpr& n, Labels is) {
  return record(is.kind, {{"target", show(n.target, "Store")}, {"value", show(n.value)}});
}
std::string fields(const Unary& n, Labels is) {
  return record(is.kind, {{"op", record(kUnaryNames[static_cast<int>(n.op)])}, {"operand", show(n.operand)}});
}
std::string fields(const IfExp& n, Labels is) {
  return record(is.kind, {{"test", show(n.test)}, {"body", show(n.body)}, {"orelse", show(n.orelse)}});
}
std::string fields(const If& n, Labels is) {
  return record(is.kind, {{"test", show(n.test)}, {"body", show(n.body)}, {"orelse", show(n.orelse)}});
}
std::string fields(const Dict& n, Labels is) {
  return record(is.kind, {{"keys", show(n.keys)}, {"values", show(n.values)}});
}
std::string fields(const Call& n, Labels is) {
  return record(is.kind, {{"func", show(n.callee)}, {"args", show(n.arguments)}, {"keywords", show(n.keywords)}});
}
std::string fields(const Attribute& n, Labels is) {
  return record(is.kind, {{"value", show(n.value)}, {"attr", show(n.name)}, {"ctx", is.ctx()}});
}
std::string fields(const Subscript& n, Labels is) {
  return record(is.kind, {{"value", show(n.value)}, {"slice", show(n.index)}, {"ctx", is.ctx()}});
}
std::string fields(const Slice& n, Labels is) {
  return record(is.kind, {{"lower", show(n.lower)}, {"upper", show(n.upper)}, {"step", show(n.step)}});
}
std::string fields(const Assign& n, Labels is) {
  return record(is.kind, {{"targets", show(n.targets, "Store")}, {"value", show(n.value)}});
}
std::string fields(const Raise& n, Labels is) {
  return record(is.kind, {{"exc", show(n.exception)}, {"cause", show(n.cause)}});
}
std::string fields(const Assert& n, Labels is) {
  return record(is.kind, {{"test", show(n.test)}, {"msg", show(n.message)}});
}
std::string fields(const Declaration& n, Labels is) {
  return record(is.kind, {{"names", list(n.names, [](Name name) { return show(name); })}});
}

std::string fields(const Wrapper& n, Labels is) {
  if (n.kind == Kind::Starred) return record(is.kind, {{"value", show(n.value, is.context)}, {"ctx", is.ctx()}});
  return record(is.kind, {{"value", show(n.value)}});
}

std::string fields(const Sequence& n, Labels is) {
  if (n.kind == Kind::Delete) return record(is.kind, {{"targets", show(n.items, "Del")}});
  if (n.kind == Kind::JoinedStr || n.kind == Kind::TemplateStr) return record(is.kind, {{"values", show(n.items)}});
  return record(is.kind, {{"elts", show(n.items, is.context)}, {"ctx", n.kind == Kind::Set ? "" : is.ctx()}});
}

std::string fields(const BinOp& n, Labels is) {
  const std::string op = record(kBinaryNames[static_cast<int>(n.op)]);
  if (n.kind == Kind::AugAssign)
    return record(is.kind, {{"target", show(n.left, "Store")}, {"op", op}, {"value", show(n.right)}});
  return record(is.kind, {{"left", show(n.left)}, {"op", op}, {"right", show(n.right)}});
}

std::string fields(const Comprehension& n, Labels is) {
  const std::string clauses = list(n.clauses, [](const Comprehension::Clause& c) {
    return record("comprehension", {{"target", show(c.target, "Store")},
                                    {"iter", show(c.iterable)},
                                    {"ifs", show(c.conditions)},
                                    {"is_async", c.is_async ? "1" : "0"}});
  });
  return record(is.kind,
                {{"key", show(n.key)}, {n.key != nullptr ? "value" : "elt", show(n.element)}, {"generators", clauses}});
}

std::string fields(const Compare& n, Labels is) {
  const std::string ops = list(n.ops, [](CompareOp op) { return record(kCompareNames[static_cast<int>(op)]); });
  return record(is.kind, {{"left", show(n.left)}, {"ops", ops}, {"comparators", show(n.comparators)}});
}

std::string fields(const FormattedValue& n, Labels is) {
  return record(is.kind, {{"value", show(n.value)},
                          {"str", n.kind == Kind::Interpolation ? string_repr(n.text) : ""},
                          {"conversion", std::to_string(n.conversion)},
                          {"format_spec", show(n.format)}});
}

std::string fields(const Function& n, Labels is) {
  if (n.kind == Kind::Lambda)
    return record(is.kind, {{"args", show(n.parameters)}, {"body", show(n.body.front()->as<Wrapper>().value)}});
  return record(is.kind, {{"name", show(n.name)},
                          {"args", show(n.parameters)},
                          {"body", show(n.body)},
                          {"decorator_list", show(n.decorators)},
                          {"returns", show(n.returns)},
                          {"type_params", show(n.type_parameters)}});
}

std::string fields(const Class& n, Labels is) {
  return record(is.kind, {{"name", show(n.name)},
                          {"bases", show(n.bases)},
                          {"keywords", show(n.keywords)},
                          {"body", show(n.body)},
                          {"decorator_list", show(n.decorators)},
                          {"type_params", show(n.type_parameters)}});
}

std::string fields(const AnnAssign& n, Labels is) {
  const bool simple = n.target->kind == Kind::Name && !n.target->parenthesized;
  return record(is.kind, {{"target", show(n.target, "Store")},
                          {"annotation", show(n.annotation)},
                          {"value", show(n.value)},
                          {"simple", simple ? "1" : "0"}});
}

std::string fields(const TypeAlias& n, Labels is) {
  return record(
      is.kind, {{"name", show(n.target, "Store")}, {"type_params", show(n.type_parameters)}, {"value", show(n.value)}});
}

std::string fields(const Loop& n, Labels is) {
  return record(is.kind, {{"target", show(n.target, "Store")},
                          {n.kind == Kind::While ? "test" : "iter", show(n.subject)},
                          {"body", show(n.body)},
                          {"orelse", show(n.orelse)}});
}

std::string fields(const With& n, Labels is) {
  const auto item = [](const With::Item& i) {
    return record("withitem", {{"context_expr", show(i.manager)}, {"optional_vars", show(i.target, "Store")}});
  };
  return record(is.kind, {{"items", list(n.items, item)}, {"body", show(n.body)}});
}

std::string fields(const Match& n, Labels is) {
  const auto item = [](const Match::Case& c) {
    return record("match_case", {{"pattern", show(c.pattern)}, {"guard", show(c.guard)}, {"body", show(c.body)}});
  };
  return record(is.kind, {{"subject", show(n.subject)}, {"cases", list(n.cases, item)}});
}

std::string fields(const Try& n, Labels is) {
  const auto item = [](const Try::Handler& h) {
    return record("ExceptHandler", {{"type", show(h.type)}, {"name", show(h.name)}, {"body", show(h.body)}});
  };
  return record(is.kind, {{"body", show(n.body)},
                          {"handlers", list(n.handlers, item)},
                          {"orelse", show(n.orelse)},
                          {"finalbody", show(n.finally)}});
}

std::string fields(const Import& n, Labels is) {
  const auto item = [](const Import::Alias& a) {
    return record("alias", {{"name", quoted(a.path)}, {"asname", show(a.as)}});
  };
  return record(is.kind, {{"module", quoted(n.module)},
                          {"names", list(n.aliases, item)},
                          {"level", n.kind == Kind::Import ? "" : std::to_string(n.level)}});
}

std::string fields(const Pattern& n, Labels is) {
  switch (n.kind) {
    case Kind::MatchValue: return record(is.kind, {{"value", show(n.value)}});
    case Kind::MatchSingleton: return record(is.kind, {{"value", value_of(n.value->as<Constant>())}});
    case Kind::MatchStar:
    case Kind::MatchAs:
      return record(is.kind, {{"pattern", n.patterns.empty() ? "" : show(n.patterns.front())}, {"name", show(n.name)}});
    case Kind::MatchMapping:
      return record(is.kind, {{"keys", show(n.keys)}, {"patterns", show(n.patterns)}, {"rest", show(n.name)}});
    case Kind::MatchClass:
      return record(is.kind, {{"cls", show(n.value)},
                              {"patterns", show(n.patterns)},
                              {"kwd_attrs", list(n.keywords, [](const Keyword& k) { return show(k.name); })},
                              {"kwd_patterns", list(n.keywords, [](const Keyword& k) { return show(k.value); })}});
    default: return record(is.kind, {{"patterns", show(n.patterns)}});
  }
}

std::string show(const Node* node, std::string_view context) {
  using Printer = std::string (*)(const Node&, Labels);
#define KUKRI_KIND(kind, type, phrase) [](const Node& each, Labels labels) { return fields(each.as<type>(), labels); },
  static constexpr Printer kPrinters[] = {KUKRI_AST_KINDS(KUKRI_KIND)};
#undef KUKRI_KIND
  return node == nullptr ? std::string()
                         : kPrinters[static_cast<int>(node->kind)](*node, {name_of(node->kind), context});
}

}  // namespace

std::string dump(const Tree& tree) {
  return on_large_stack(
      [&] { return join(tree.body, "", [](const Node* statement) { return show(statement) + "\n"; }); });
}

}  // namespace kukri::ast
