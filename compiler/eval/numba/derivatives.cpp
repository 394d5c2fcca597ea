#include "compiler/eval/numba/derivatives.hpp"

#include "compiler/eval/model.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/source/generated.hpp"
#include "compiler/syntax/parser.hpp"
#include "runtime/support/text.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;
using Names = std::vector<std::string>;

/// Its names start with "_kukri_", so that no parameter hides one.
struct Given final : Scope {
  std::optional<Value> lookup(Name name) override {
    const auto found = values.find(name.str().substr(std::min(name.str().size(), std::string_view("_kukri_").size())));
    return found != values.end() ? std::optional(found->second) : std::nullopt;
  }
  std::vector<std::string> names() override { return {}; }

  std::map<std::string, Value> values;
};

std::string listed(const Names& names) {
  return join(names, "", [](const std::string& each) { return each + ", "; });
}

/// Absent unless it is a function whose parameters are all ordinary.
std::optional<Names> plain_parameters(const Value& callable) {
  if (!callable.is<Function>()) return std::nullopt;
  Names names;
  for (const ast::Parameter& each : callable.as<Function>()->definition->parameters) {
    if (each.kind >= ast::Parameter::Kind::Star) return std::nullopt;
    names.push_back(each.name.str());
  }
  return names;
}

Function generated(const Value& subject, std::string_view suffix, const Names& parameters, std::string_view body,
                   std::map<std::string, Value> values) {
  const Function* const model = subject.as<Function>();
  const bool has_name = model != nullptr && !model->name().starts_with('<');
  const std::string text = fmt::format("def {}{}({}):\n  return {}\n", has_name ? model->name() : "function", suffix,
                                       listed(parameters), body);
  const auto scope = std::make_shared<Given>();
  scope->values = std::move(values);
  scope->values["function"] = subject;
  Function function;
  function.tree = syntax::parse_module(std::make_shared<SourceFile>(std::string(kGeneratedFile), text));
  function.definition = &function.tree->body.front()->as<ast::Function>();
  function.defaults.resize(function.parameter_count());
  function.scope = scope;
  function.role = Role::Device;
  return function;
}

/// It takes what the subject does, and `call` passes that on. `others` stand for parameters that cannot be listed.
Value standing_for(const Value& subject, std::string_view suffix, std::string_view call, const Names& others,
                   std::map<std::string, Value> values) {
  const std::optional<Names> names = plain_parameters(subject);
  Names declared = names.value_or(others);
  for (std::size_t i = 0; names && i < declared.size(); ++i)
    declared[i] += subject.as<Function>()->defaults[i] ? "=None" : "";
  Function function = generated(subject, suffix, declared, fmt::format("{}{})", call, listed(names.value_or(others))),
                                std::move(values));
  if (names) function.defaults = subject.as<Function>()->defaults;
  return make<Function>(std::move(function));
}

Value callable_in(Args a, std::string_view what) {
  const Value given = a.require(0, "function");
  if (given.number() || given.is<None>() || given.is<String>() || given.is<Sequence>() || given.is<Array>())
    raise_error("TypeError", "{} takes a function, not {}", what, given.describe());
  return given;
}

Value gradient(Args a, const std::string& name) {
  a.allow(3, {"function", "argnums", "has_aux"});
  Value argnums = a.find(1, "argnums").value_or(Int{0});
  require_known(argnums);
  const Values numbers = argnums.is<Sequence>() ? items_of(argnums) : Values{argnums};
  if (!std::ranges::all_of(numbers, [](const Value& each) { return each.integer().has_value(); }))
    raise_error("TypeError", "argnums must be an integer or a tuple of them, not {}", argnums.describe());
  if (argnums.is<List>()) argnums = make<Tuple>(numbers);
  return standing_for(
      callable_in(a, name), "_" + name, "_kukri_take(_kukri_function, _kukri_argnums, _kukri_aux)(",
      {"*arguments", "**keywords"},
      {{"take", builtin("numba." + name)}, {"argnums", argnums}, {"aux", truth(a.find(2, "has_aux").value_or(false))}});
}

Value push_forward(Args a) {
  a.allow(1, {"function"});
  return make<Function>(generated(callable_in(a, "jvp"), "_jvp", {"primals", "tangents"},
                                  "_kukri_take(_kukri_function, primals, tangents)", {{"take", builtin("numba.jvp")}}));
}

/// The Python package gives the rules at once.
Value custom(Args a) {
  a.allow(3, {"function"});
  return standing_for(callable_in(a, "custom_vjp"), "",
                      "_kukri_call(_kukri_function, _kukri_forward, _kukri_backward, ", {"*arguments"},
                      {{"call", builtin("numba._primitive.call_with_rule")},
                       {"forward", a.find(1, "").value_or(Value())},
                       {"backward", a.find(2, "").value_or(Value())}});
}

std::vector<std::size_t> positions_of(const Value& given, const Names& parameters, std::string_view what) {
  std::vector<std::size_t> positions;
  for (const Value& each : given.is<String>() ? Values{given} : items_of(given)) {
    const auto found = std::ranges::find(parameters, each.is<String>() ? each.as<String>()->text : "");
    if (found == parameters.end())
      raise_error("ValueError", "{} must name parameters of the kernel, which are {}, but holds {}", what,
                  join(parameters, ", "), each.describe());
    positions.push_back(found - parameters.begin());
  }
  if (positions.empty()) raise_error("ValueError", "{} must name at least one parameter", what);
  return positions;
}

/// A float's is an array, to which it is added.
Type adjoint_type(Type type) {
  if (type.is(TypeKind::Array)) return Type::array(type.element(), type.rank(), type.layout());
  if (type.is_float() || type.is_complex()) return Type::array(type, 1, Layout::C);
  if (!type.is(TypeKind::Tuple)) return {};
  std::vector<Type> members = type.members();
  std::ranges::transform(members, members.begin(), adjoint_type);
  return type.with_members(members);
}

Value pull_back(Args a) {
  a.allow(3, {"kernel", "outputs", "inputs"});
  const Value subject = a.require(0, "kernel");
  const std::optional<Names> own = plain_parameters(subject);
  if (!own || subject.as<Function>()->role != Role::Kernel)
    raise_error("TypeError", "vjp takes a kernel from cuda.jit, whose parameters are all named, not {}",
                subject.describe());
  const Function& kernel = *subject.as<Function>();
  Names parameters = *own;
  Names adjoints(own->size(), "None");
  std::string roles(own->size(), '-');
  std::vector<Signature> signatures = kernel.signatures;
  for (const auto& [position, keyword] : {std::pair(1, "outputs"), std::pair(2, "inputs")}) {
    for (const std::size_t i : positions_of(a.require(position, keyword), *own, keyword)) {
      if (roles[i] != '-') {
        Diagnostic(Code::Derivative, kernel.definition->parameters[i].span,
                   "'{}' is named twice among the inputs and the outputs", (*own)[i])
            .help("an array is only read or only written: write the new values to another")
            .raise();
      }
      roles[i] = keyword[0];
      for (adjoints[i] = "d_" + (*own)[i]; std::ranges::count(parameters, adjoints[i]) > 0;) adjoints[i] += "_";
      parameters.push_back(adjoints[i]);
      for (Signature& each : signatures) each.parameters.push_back(adjoint_type(each.parameters[i]));
    }
  }
  Function function =
      generated(subject, "_vjp", parameters,
                fmt::format("_kukri_take(_kukri_function, '{}', ({}), ({}))", roles, listed(*own), listed(adjoints)),
                {{"take", builtin("numba._primitive.pull_back")}});
  function.role = Role::Kernel;
  function.options = kernel.options;
  function.signatures = std::move(signatures);
  return make<Function>(std::move(function));
}

}  // namespace

std::optional<Value> rule_setter(const Value& function) {
  const auto scope = std::dynamic_pointer_cast<Given>(function.as<Function>()->scope);
  if (!scope || !scope->values.contains("forward")) return std::nullopt;
  const auto set = [scope](Args a) {
    a.allow(2, {"fwd", "bwd"});
    const Value backward = a.require(1, "bwd");
    scope->values["forward"] = a.require(0, "fwd");
    scope->values["backward"] = backward;
    return Value();
  };
  return make<Native>("the method 'defvjp'", set, Values{function});
}

void add_derivative_functions(NativeTable& table) {
  for (const std::string name : {"grad", "value_and_grad"})
    table["numba." + name] = [name](Args a) { return gradient(a, name); };
  table["numba.jvp"] = push_forward;
  table["numba.vjp"] = pull_back;
  table["numba.custom_vjp"] = custom;
  table["numba.stop_gradient"] = [](Args a) { return a.only(); };
}

}  // namespace kukri::eval
