// Norms, cross products and diagonal matrices, with which a file prepares its kernels' small arrays.
#include "compiler/eval/numpy/arrays.hpp"
#include "compiler/eval/python/library.hpp"
#include "compiler/eval/python/operators.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;
using ast::BinaryOp;

Value numpy(const std::string& name, Values arguments) {
  return call_library(values::builtin("numpy." + name), {std::move(arguments), {}});
}

Value norm(Args a) {
  Value flat = reshaped(as_array(a.only()), {-1});
  const Type element = host_view(flat).element;
  if (element.is_complex()) flat = numpy("absolute", {flat});
  if (!element.is_complex() && !element.is_float()) flat = binary(BinaryOp::Mult, flat, 1.0);
  return numpy("sqrt", {matrix_product(flat, flat)});
}

Value cross(Args a) {
  a.allow(2);
  const Values sides = {as_array(a.require(0)), as_array(a.require(1))};
  if (host_view(sides[0]).shape != Shape{3} || host_view(sides[1]).shape != Shape{3})
    give_up("the evaluator takes the cross product only of two vectors of 3 elements");
  const auto term = [&](Int first, Int second) {
    return binary(BinaryOp::Mult, numpy("roll", {sides[0], -first}), numpy("roll", {sides[1], -second}));
  };
  return binary(BinaryOp::Sub, term(1, 2), term(2, 1));
}

Value diagonal_matrix(Args a) {
  const Value vector = as_array(a.only());
  const Shape& shape = host_view(vector).shape;
  if (shape.size() != 1) give_up("the evaluator takes np.diag only of a vector");
  return numpy("where", {numpy("eye", {Int{shape.front()}}), vector, numpy("zeros_like", {vector})});
}

}  // namespace

void add_vector_functions(NativeTable& table) {
  table["numpy.linalg.norm"] = norm;
  table["numpy.cross"] = cross;
  table["numpy.diag"] = diagonal_matrix;
}

}  // namespace kukri::eval
