#include "compiler/ufunc/contract.hpp"

#include "compiler/eval/python/classes.hpp"
#include "compiler/jit/compilation.hpp"
#include "compiler/ufunc/kernels.hpp"
#include "compiler/values/data.hpp"
#include "runtime/support/text.hpp"

namespace kukri::ufunc {
namespace {

/// The user's function that a call of it runs, if there is one.
std::shared_ptr<values::Function> body_of(const values::Value& callable) {
  if (!eval::is_instance(callable)) return callable.share<values::Function>();
  return eval::class_declares(callable, Name("__call__")).value_or(values::Value()).share<values::Function>();
}

/// As for a class's field, `float32[3]` is a small array.
Type by_value(Type type) {
  const bool is_small = type.is(TypeKind::Array) && type.element().is_number() && !type.extents().empty() &&
                        std::ranges::count(type.extents(), kAnyExtent) == 0;
  return is_small ? Type::small(type.element().scalar(), type.extents()) : type;
}

std::vector<Diagnostic> check_one(const values::Value& callable, Type type, const Options& options) {
  const Type result = type.element();
  const std::vector parameters(type.members().begin() + 1, type.members().end());
  std::string names;
  for (std::size_t i = 0; i < parameters.size(); ++i) names += fmt::format("a{}, ", i);
  const std::string source =
      fmt::format("def contract({0}):\n  result = given({0})\n  as_total(result)\n  return result\n", names);
  const auto caller = make_kernel({source, body_of(callable), result}, {{"given", callable}});
  const auto checked = jit::check({caller, {parameters, {}}, false, options});
  if (checked.result.is(TypeKind::Optional) && !result.is(TypeKind::Optional) && !result.is(TypeKind::None)) {
    const auto body = body_of(callable);
    Diagnostic(Code::Signature, body ? body->definition->name_span : Span(), "{} may return None", callable.describe())
        .help("end each path through it with a return of a value")
        .raise();
  }
  return checked.warnings;
}

}  // namespace

Contract check_contract(const values::Value& callables, const Signature& signature, const Options& options,
                        const std::string& file) {
  if (!signature.result)
    Diagnostic(Code::Signature, {}, "a contract needs a result, as in float32{}", signature.str()).raise();
  std::vector<Type> parameters = signature.parameters;
  std::ranges::transform(parameters, parameters.begin(), by_value);
  Contract contract{Type::function(by_value(*signature.result), parameters), {}};
  const auto* const tuple = callables.as<values::Tuple>();
  std::vector<Diagnostic> errors;
  for (const values::Value& each : tuple != nullptr ? tuple->items : values::Values{callables}) {
    try {
      std::ranges::copy(check_one(each, contract.type, options), std::back_inserter(contract.warnings));
    } catch (const CompileError& error) {
      for (Diagnostic fault : error.diagnostics()) {
        if (fault.place.file.empty()) {
          fault.notes.clear();
          fault.at_start_of(file);
        }
        errors.push_back(fault.note({}, "{} has to suit {}", each.describe(), signature.str()));
      }
    }
  }
  if (!errors.empty()) throw CompileError(std::move(errors));
  if (tuple != nullptr) contract.type = Type::tuple(std::vector(tuple->items.size(), contract.type));
  return contract;
}

}  // namespace kukri::ufunc
