#include "compiler/values/function.hpp"

#include <algorithm>

#include "runtime/support/text.hpp"

namespace kukri::values {

using Kind = ast::Parameter::Kind;

std::optional<std::size_t> star_position(const ast::Function& definition) {
  const auto star = std::ranges::find(definition.parameters, Kind::Star, &ast::Parameter::kind);
  return star != definition.parameters.end() ? std::optional(star - definition.parameters.begin()) : std::nullopt;
}

void check_signature(const Function& function, const Signature& signature, bool as_kernel) {
  const Span where = function.definition->name_span;
  const std::vector<ast::Parameter>& parameters = function.definition->parameters;
  const bool variadic = star_position(*function.definition).has_value();
  if (variadic ? signature.parameters.size() + 1 < parameters.size()
               : signature.parameters.size() != parameters.size()) {
    Diagnostic(Code::Signature, where, "'{}' has {}, but the signature {} has {}", function.name(),
               count_of(parameters.size(), "parameter"), signature.str(), signature.parameters.size())
        .raise();
  }
  if (as_kernel && signature.result && !signature.result->is(TypeKind::None)) {
    Diagnostic(Code::KernelReturn, where, "kernels are void, but the signature {} returns {}", signature.str(),
               signature.result->str())
        .help("write the result into an array argument, or make '{}' a device function with device=True",
              function.name())
        .raise();
  }
}

std::variant<std::vector<BoundParameter>, std::string> bind_arguments(const ast::Function& definition,
                                                                      std::size_t positional,
                                                                      std::span<const Name> keywords) {
  const std::vector<ast::Parameter>& parameters = definition.parameters;
  const std::string& name = definition.name.str();
  std::vector<BoundParameter> bound(parameters.size());
  for (std::size_t argument = 0, next = 0; argument < positional; ++argument) {
    if (next == parameters.size() || parameters[next].kind > Kind::Star) {
      return fmt::format("{}() takes {}, but is given {}", name, count_of(next, "positional argument"), positional);
    }
    bound[next].arguments.push_back(argument);
    next += parameters[next].kind == Kind::Star ? 0 : 1;
  }
  for (std::size_t i = 0; i < keywords.size(); ++i) {
    const auto found = std::ranges::find_if(parameters, [&](const ast::Parameter& p) {
      return p.kind == Kind::DoubleStar ||
             (p.name == keywords[i] && (p.kind == Kind::Ordinary || p.kind == Kind::KeywordOnly));
    });
    if (found == parameters.end()) return fmt::format("{}() has no keyword parameter '{}'", name, keywords[i].str());
    std::vector<std::size_t>& taken = bound[found - parameters.begin()].arguments;
    if (!taken.empty() && found->kind != Kind::DoubleStar)
      return fmt::format("{}() is given '{}' twice", name, keywords[i].str());
    taken.push_back(positional + i);
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const ast::Parameter& p = parameters[i];
    if (bound[i].arguments.empty() && p.default_value == nullptr && p.kind != Kind::Star &&
        p.kind != Kind::DoubleStar) {
      return fmt::format("{}() is missing the argument '{}'", name, p.name.str());
    }
  }
  return bound;
}

}  // namespace kukri::values
