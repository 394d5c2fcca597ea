#include "compiler/builtins/semantics/weak.hpp"

#include "compiler/builtins/semantics/convert.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::builtins {

Val weak(Val value) {
  const Type type = value.type;
  if (type.is_int65()) return value;
  if (type.is(Scalar::Int64) || type.is(Scalar::UInt64) || type.is(Scalar::Float64) || type.is(Scalar::Complex128))
    value.type = Type::weak(type.scalar());
  return value;
}

Vals settle_weak(Context& c, Vals operands) {
  std::optional<Scalar> widest;
  for (const Val& operand : operands) {
    if (operand.type.is_weak() || !(operand.type.is_float() || operand.type.is_complex())) continue;
    const Scalar width = real_part(operand.type.scalar());
    widest = promote(widest.value_or(width), width);
  }
  for (Val& operand : operands) {
    if (!operand.type.is_weak()) continue;
    operand = widest ? convert(c, operand, weak_beside(operand.type.scalar(), *widest)) : strong(operand);
  }
  return operands;
}

}  // namespace kukri::builtins
