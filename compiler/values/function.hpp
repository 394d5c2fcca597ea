// Functions as compile-time values. Two are the same function only if they are the same object.
#pragma once

#include "compiler/syntax/ast.hpp"
#include "compiler/values/options.hpp"
#include "compiler/values/value.hpp"

namespace kukri::values {

enum class Role : std::uint8_t {
  Plain,   ///< Not decorated. Kernels can call it all the same.
  Device,  ///< `device=True`, or Numba's `njit`.
  Kernel,
};

using Bindings = std::vector<std::pair<Name, Value>>;

struct Function final : Object {
  std::string describe() const override { return "the function '" + name() + "'"; }
  const std::string& name() const { return definition->name.str(); }
  std::size_t parameter_count() const { return definition->parameters.size(); }

  std::shared_ptr<const ast::Tree> tree;  ///< Owns the definition.
  const ast::Function* definition = nullptr;
  std::shared_ptr<Scope> scope;
  std::vector<std::optional<Value>> defaults;  ///< One for each parameter.
  Role role = Role::Plain;
  Options options;
  std::vector<Signature> signatures;
  Bindings annotation_names;  ///< What the names in its annotations stood for when it was defined.
};

/// Which parameter is `*args`. A signature lists its members in its place.
std::optional<std::size_t> star_position(const ast::Function& definition);

/// Throws CompileError unless the signature has the function's parameter count and, for a kernel, is void.
void check_signature(const Function& function, const Signature& signature, bool as_kernel);

/// Which of a call's arguments a parameter takes.
struct BoundParameter {
  std::vector<std::size_t> arguments;  ///< Indices into the positional arguments followed by the keywords.
};

/// Python's rules. A parameter left without an argument takes its default. The string is the fault, if there is one.
std::variant<std::vector<BoundParameter>, std::string> bind_arguments(const ast::Function& definition,
                                                                      std::size_t positional,
                                                                      std::span<const Name> keywords);

}  // namespace kukri::values
