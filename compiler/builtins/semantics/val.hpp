// A value of the kernel language while it is being checked: a type, and an IR value for each of the type's parts.
#pragma once

#include "compiler/ir/ir.hpp"
#include "compiler/source/name.hpp"
#include "runtime/types/type.hpp"

namespace kukri::builtins {

/// A variable, or a place for a result that several paths give.
enum class Slot : std::uint32_t {};

struct Val {
  Type type;
  ir::ValueIds parts;
  // Instances and small arrays are copied where Python shares them. These two tell when one may be changed all the
  // same.
  /// It has just been made, or in a variable: nothing else holds it.
  bool is_fresh = false;
  /// The variable that it has just been read from. For a bound method, that of its object.
  std::optional<Slot> home = {};

  /// The first part, which for a real number is the only one.
  ir::ValueId id() const { return parts.front(); }
  bool is_none() const { return type.is(TypeKind::None); }
};

using Vals = std::vector<Val>;
using Keywords = std::vector<std::pair<Name, Val>>;

std::vector<Type> types_of(const Vals& values);
/// The members of a tuple or a composite.
Vals members_of(const Val& value);
/// A value of `type` made of these members' parts.
Val assemble(Type type, const Vals& members);
inline Val tuple_of(const Vals& members) { return assemble(Type::tuple(types_of(members)), members); }
inline Val composite_of(Form form, const Vals& members) {
  return assemble(Type::composite(form, types_of(members)), members);
}
/// One of those, without taking the rest apart.
Val member_of(const Val& value, std::size_t position);
inline Val bool_val(ir::ValueId id) { return {Scalar::Bool, {id}}; }
inline Val int64_val(ir::ValueId id) { return {Scalar::Int64, {id}}; }
inline Val fresh(Val value) { return {value.type, std::move(value.parts), true}; }
/// To a value of Form::Keywords, and back.
Val pack_keywords(const Keywords& keywords);
Keywords unpack_keywords(const Val& packed);

}  // namespace kukri::builtins
