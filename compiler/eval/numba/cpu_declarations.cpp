#include "compiler/eval/numba/cpu_declarations.hpp"

#include "compiler/eval/numba/foreign.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/operators.hpp"

namespace kukri::eval {

std::shared_ptr<const CpuDeclarations> cpu_declarations(const Value& signatures, const CallArguments& options) {
  CpuDeclarations declared;
  const Value given =
      signatures.is<None>() ? options.find(SIZE_MAX, "signature_or_function").value_or(Value()) : signatures;
  if (given.is<List>() || given.is<Iterator>()) {
    for (const Value& each : items_of(given)) declared.signatures.push_back(signature_of(each));
  } else if (!given.is<None>()) {
    declared.signatures.push_back(signature_of(given));
  }
  const Value locals = options.find(SIZE_MAX, "locals").value_or(Value());
  for (const Value& name : locals.is<None>() ? Values() : items_of(locals)) {
    const Value type = subscript(locals, name);
    require_known(type);
    if (!name.is<String>() || !type.is<TypeValue>())
      give_up("'locals' gives names their types, and cannot give {} {}", name.describe(), type.describe());
    declared.locals.emplace_back(Name(name.as<String>()->text), type.as<TypeValue>()->type);
  }
  if (declared.signatures.empty() && declared.locals.empty()) return nullptr;
  return std::make_shared<const CpuDeclarations>(std::move(declared));
}

}  // namespace kukri::eval
