#include "compiler/source/repr.hpp"
#include "runtime/fail.hpp"
#include "tools/command/arrays.hpp"

namespace kukri::command {
namespace {

std::string print_element(Type element, const std::byte* address) {
  if (!element.is_number()) fail(ErrorKind::Value, "an array of {} cannot be printed; use --save", element.str());
  const Number number = Number::load(element.scalar(), address);
  if (element.is(Scalar::Bool)) return number.bits[0] != 0 ? "True" : "False";
  if (element.is_complex()) return complex_repr({number.real(), number.imag()});
  if (element.is_float()) return float_repr(number.real());
  return is_signed(number.type) ? std::to_string(number.as_int()) : std::to_string(number.bits[0]);
}

std::string print_axis(const rt::ArrayView& array, std::size_t axis, const std::byte* address) {
  if (axis == array.shape.size()) return print_element(array.element, address);
  std::string text = "[";
  for (std::int64_t i = 0; i < array.shape[axis]; ++i)
    text += (i > 0 ? ", " : "") + print_axis(array, axis + 1, address + i * array.strides[axis]);
  return text + "]";
}

}  // namespace

std::string print_as_list(const rt::ArrayView& array) { return print_axis(array, 0, array.data); }

}  // namespace kukri::command
