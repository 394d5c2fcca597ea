#include "compiler/eval/numba/callables.hpp"

#include "compiler/eval/numba/ufunc.hpp"
#include "compiler/source/generated.hpp"
#include "compiler/syntax/parser.hpp"

namespace kukri::eval {
namespace {

/// The functions of two operands among Python's builtins and in math, operator and NumPy, each between spaces.
constexpr std::string_view kBinary =
    " add and_ arctan2 atan2 bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor comb complex"
    " copysign divide eq equal float_power floor_divide floordiv fmax fmin fmod gcd ge greater greater_equal gt"
    " heaviside hypot isclose lcm ldexp le left_shift less less_equal logaddexp logaddexp2 logical_and logical_or"
    " logical_xor lshift lt max maximum min minimum mod mul multiply ne nextafter not_equal or_ perm pow power "
    "remainder"
    " right_shift rshift sub subtract true_divide truediv xor ";

class Callee final : public Scope {
 public:
  explicit Callee(Value callable) : callable_(std::move(callable)) {}

  std::optional<Value> lookup(Name) override { return callable_; }
  std::vector<std::string> names() override { return {}; }

 private:
  Value callable_;
};

/// Empty if it is not one of the things that can be wrapped.
std::string name_of_callable(const Value& callable) {
  if (const Builtin* const named = callable.as<Builtin>()) {
    const std::string& path = named->path.str();
    return path.substr(path.rfind('.') + 1);
  }
  if (const TypeValue* const type = callable.as<TypeValue>()) return type->type.is_number() ? type->type.str() : "";
  if (const Ufunc* const ufunc = callable.as<Ufunc>())
    return ufunc->function->name().starts_with('<') ? "ufunc" : ufunc->function->name();
  return {};
}

}  // namespace

std::shared_ptr<values::Function> as_function(const Value& callable, std::optional<std::size_t> count) {
  if (callable.is<Function>()) return callable.share<Function>();
  const std::string name = name_of_callable(callable);
  if (name.empty()) return nullptr;
  std::string parameters = count ? "" : "*values";
  for (std::size_t i = 1; i <= count.value_or(0); ++i) parameters += fmt::format("x{}, ", i);
  const std::string text = fmt::format("def {0}({1}):\n  return callee({1})\n", name, parameters);
  auto function = std::make_shared<Function>();
  function->tree = syntax::parse_module(std::make_shared<SourceFile>(std::string(kGeneratedFile), text));
  function->definition = &function->tree->body.front()->as<ast::Function>();
  function->defaults.resize(function->parameter_count());
  function->scope = std::make_shared<Callee>(callable);
  return function;
}

std::size_t usual_operand_count(const Value& callable) {
  if (callable.is<Ufunc>()) return callable.as<Ufunc>()->inputs;
  return kBinary.find(" " + name_of_callable(callable) + " ") != std::string_view::npos ? 2 : 1;
}

}  // namespace kukri::eval
