#include "compiler/builtins/semantics/numeric.hpp"

namespace kukri::builtins {

Val number_operand(Context& c, const Val& value) {
  Val result = operand_of(c, value);
  require(result.type.is_number(), "numbers");
  return result;
}

Val real_operand(Context& c, const Val& value) {
  Val result = operand_of(c, value);
  require(result.type.is_number() && !result.type.is_complex(), "real numbers");
  return result;
}

Val whole_operand(Context& c, const Val& value) {
  Val result = operand_of(c, value);
  require(result.type.is_number() && is_whole(result.type.scalar()), "integers");
  return result;
}

Val float_operand(Context& c, const Val& value) {
  const Val x = real_operand(c, value);
  return convert(c, x, x.type.is_float() ? std::max(x.type.scalar(), Scalar::Float32) : Scalar::Float64);
}

Vals convert_to_one_of(Context& c, const Vals& arguments, std::initializer_list<Scalar> types, std::string_view needs) {
  std::vector<std::vector<Type>> cases;
  for (const Scalar type : types) cases.emplace_back(arguments.size(), type);
  return convert_to_best(c, arguments, cases, needs);
}

Val apply(Context& c, ir::Op op, const Vals& operands, std::int64_t imm) {
  return {operands.front().type, {c.b.op(op, tuple_of(operands).parts, imm)}};
}

Val real_constant(Context& c, Type type, double value) { return lift(c, Number::of(value).to(type.scalar())); }

Val reinterpret(Context& c, const Val& value, Scalar to) {
  return {to,
          {repr_of(to) == c.b.type_of(value.id()) ? value.id() : c.b.emit(ir::Op::Bitcast, repr_of(to), {value.id()})}};
}

Val part_of(Context& c, const Val& value, std::size_t part) {
  if (value.type.is_int65()) return part == 0 ? value : zero_of(c, Scalar::Int64);
  const Scalar type = real_part(value.type.scalar());
  return part < value.parts.size() ? Val{type, {value.parts[part]}} : zero_of(c, type);
}

}  // namespace kukri::builtins
