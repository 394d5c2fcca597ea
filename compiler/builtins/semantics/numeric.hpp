// What the entries for numbers share. A helper that is given the wrong kind of value throws WrongArguments.
#pragma once

#include "compiler/builtins/library/table.hpp"

namespace kukri::builtins {

inline bool is_half(Scalar scalar) { return scalar == Scalar::Float16 || scalar == Scalar::BFloat16; }
/// A bool or an integer.
inline bool is_whole(Scalar scalar) { return !is_float(repr_of(scalar)); }

Val number_operand(Context& c, const Val& value);
Val real_operand(Context& c, const Val& value);
Val whole_operand(Context& c, const Val& value);
/// A float32 or a float64. Integers give float64.
Val float_operand(Context& c, const Val& value);
/// Converts all the arguments to the one of these types that Numba's ranking picks.
Vals convert_to_one_of(Context& c, const Vals& arguments, std::initializer_list<Scalar> types, std::string_view needs);

/// An instruction whose operands and result all have one real type.
Val apply(Context& c, ir::Op op, const Vals& operands, std::int64_t imm = 0);
Val real_constant(Context& c, Type type, double value);
/// The same bits as a real type of the same size.
Val reinterpret(Context& c, const Val& value, Scalar to);
/// Part 0 or 1 of any number.
Val part_of(Context& c, const Val& value, std::size_t part);

/// Calls libdevice's function of this name, which must be in library/libdevice.cpp. Converts the arguments.
Val call_libdevice(Context& c, const std::string& name, const Vals& arguments);
/// The same, for `name` or `namef` by the first argument's width.
inline Val call_libdevice_by_width(Context& c, const std::string& name, const Vals& arguments) {
  return call_libdevice(c, arguments.front().type.is(Scalar::Float32) ? name + "f" : name, arguments);
}

}  // namespace kukri::builtins
