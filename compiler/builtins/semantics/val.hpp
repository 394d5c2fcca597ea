// A value of the kernel language while it is being checked: a type, and an IR value for each of the type's parts.
#pragma once

#include "compiler/ir/ir.hpp"
#include "runtime/types/type.hpp"

namespace kukri::builtins {

struct Val {
  Type type;
  ir::ValueIds parts;

  /// The first part, which for a real number is the only one.
  ir::ValueId id() const { return parts.front(); }
  bool is_none() const { return type.is(TypeKind::None); }
};

using Vals = std::vector<Val>;

std::vector<Type> types_of(const Vals& values);
/// The members of a tuple or a composite.
Vals members_of(const Val& value);
/// A value of `type` made of these members' parts.
Val assemble(Type type, const Vals& members);
inline Val tuple_of(const Vals& members) { return assemble(Type::tuple(types_of(members)), members); }
inline Val composite_of(Form form, const Vals& members) {
  return assemble(Type::composite(form, types_of(members)), members);
}
inline Val bool_val(ir::ValueId id) { return {Scalar::Bool, {id}}; }
inline Val int64_val(ir::ValueId id) { return {Scalar::Int64, {id}}; }

}  // namespace kukri::builtins
