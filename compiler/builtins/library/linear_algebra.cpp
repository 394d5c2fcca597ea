// Products, norms and small systems of equations.
#include <algorithm>
#include <cmath>

#include "compiler/builtins/library/arrays.hpp"
#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/derivatives.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::builtins {
namespace {

using ast::BinaryOp;
using ir::Op;

constexpr std::int64_t kLargestSystem = 8;

/// Writes formulas on a kernel's numbers as C++ expressions.
struct Term {
  Term operator+(const Term& other) const { return with(BinaryOp::Add, other); }
  Term operator-(const Term& other) const { return with(BinaryOp::Sub, other); }
  Term operator*(const Term& other) const { return with(BinaryOp::Mult, other); }
  Term operator/(const Term& other) const { return with(BinaryOp::Div, other); }
  Term with(BinaryOp op, const Term& other) const { return {c, binary(*c, op, value, other.value)}; }

  Context* c;
  Val value;
};

using Rows = std::vector<std::vector<Term>>;

std::pair<Small, Small> promoted_pair(Context& c, const Val& left, const Val& right) {
  const Small x = small_of(c, left);
  const Small y = small_of(c, right);
  const Scalar type = promote(x.element, y.element);
  return {x.as(c, type), y.as(c, type)};
}

Val sum_of_products(Context& c, Scalar type, std::int64_t count,
                    const std::function<std::pair<Val, Val>(std::int64_t)>& factors) {
  const Scalar wide = is_half(type) ? Scalar::Float32 : type;
  Term total{&c, zero_of(c, wide)};
  for (std::int64_t k = 0; k < count; ++k) {
    const auto [x, y] = factors(k);
    const Term product = Term{&c, convert(c, x, wide)} * Term{&c, convert(c, y, wide)};
    total = k == 0 ? product : total + product;
  }
  return total.value;
}

bool is_vector_in_memory(const Val& value) { return value.type.is(TypeKind::Array) && value.type.rank() == 1; }

/// Two vectors in memory may have any length.
Val long_product(Context& c, const Val& x, const Val& y) {
  require(x.type.element().is_number() && y.type.element().is_number(), "arrays of numbers");
  const Scalar type = promote(x.type.element().scalar(), y.type.element().scalar());
  const Scalar total = is_half(type) ? Scalar::Float32 : arithmetic_type(type, type);
  return convert(c, call_prelude(c, "reductions.dot", {x, y, zero_of(c, total)}), type);
}

Val matmul(Context& c, const Vals& a) {
  const Val left = operand_of(c, a[0]);
  const Val right = operand_of(c, a[1]);
  if (is_vector_in_memory(left) && is_vector_in_memory(right)) return long_product(c, left, right);
  const auto [x, y] = promoted_pair(c, left, right);
  require(x.rank() >= 1 && x.rank() <= 2 && y.rank() >= 1 && y.rank() <= 2, "vectors and matrices");
  if (x.shape.back() != y.shape.front())
    c.error(Code::Shape, "shapes {} and {} cannot be multiplied", shape_text(x.shape), shape_text(y.shape)).raise();
  Shape shape(x.shape.begin(), x.shape.end() - 1);
  shape.insert(shape.end(), y.shape.begin() + 1, y.shape.end());
  return fresh(Small::of(c, x.element, shape, [&, &x = x, &y = y](const Shape& at) {
                 return sum_of_products(c, x.element, y.shape.front(), [&](std::int64_t k) {
                   return std::pair(x.at({x.rank() == 2 ? at.front() : 0, k}),
                                    y.rank() == 2 ? y.at({k, at.back()}) : y.items[k]);
                 });
               }).val());
}

Val dot(Context& c, const Vals& a) {
  const bool scales = operand_of(c, a[0]).type.is_number() || operand_of(c, a[1]).type.is_number();
  if (!scales) return matmul(c, a);
  const auto [x, y] = promoted_pair(c, a[0], a[1]);
  return call_builtin(c, "numpy.multiply", {x.val(), y.val()});
}

Val inner(Context& c, const Vals& a) {
  const Val right = operand_of(c, a[1]);
  if (is_vector_in_memory(right) || right.type.is_number()) return dot(c, a);
  return dot(c, {a[0], call_builtin(c, "numpy.transpose", {small_of(c, right).val()})});
}

Val conjugate_dot(Context& c, const Vals& a) {
  const Val left = operand_of(c, a[0]);
  if (is_vector_in_memory(left) && !left.type.element().is_complex() && is_vector_in_memory(a[1])) return matmul(c, a);
  const auto flat = [&](const Val& each) { return call_builtin(c, "array.flatten", {each}); };
  return matmul(c, {call_builtin(c, "numpy.conjugate", {flat(left)}), flat(a[1])});
}

Val outer(Context& c, const Vals& a) {
  const auto [x, y] = promoted_pair(c, a[0], a[1]);
  const auto item = [&, &x = x, &y = y](const Shape& at) {
    return binary(c, BinaryOp::Mult, x.items[at[0]], y.items[at[1]]);
  };
  return fresh(Small::of(c, x.element, {std::ssize(x.items), std::ssize(y.items)}, item).val());
}

Val cross(Context& c, const Vals& a) {
  const auto [x, y] = promoted_pair(c, a[0], a[1]);
  if (x.shape != y.shape || (x.shape != Shape{3} && x.shape != Shape{2})) {
    c.error(Code::Shape, "a cross product needs two vectors of 3 elements, or of 2, not shapes {} and {}",
            shape_text(x.shape), shape_text(y.shape))
        .raise();
  }
  const auto item = [&, &x = x, &y = y](const Shape& at) {
    const std::int64_t i = at.empty() ? 0 : (at[0] + 1) % 3;
    const std::int64_t j = (i + 1) % 3;
    return (Term{&c, x.items[i]} * Term{&c, y.items[j]} - Term{&c, x.items[j]} * Term{&c, y.items[i]}).value;
  };
  return fresh(Small::of(c, x.element, x.shape == Shape{3} ? x.shape : Shape(), item).val());
}

Scalar inexact(Scalar type) { return is_whole(type) ? Scalar::Float64 : type; }

Val lane_norm(Context& c, const Vals& lane, Scalar type, double order) {
  Vals parts;
  for (const Val& item : lane) {
    if (order != 2) parts.push_back(call_builtin(c, "abs", {item}));
    for (std::size_t i = 0; order == 2 && i < item.parts.size(); ++i) parts.push_back(part_of(c, item, i));
  }
  if (order == 2) {
    const auto square = [&](std::int64_t k) { return std::pair(parts[k], parts[k]); };
    return call_builtin(c, "math.sqrt", {sum_of_products(c, type, std::ssize(parts), square)});
  }
  Val sizes = Small{type, {std::ssize(parts)}, parts}.val();
  if (std::isinf(order)) return call_builtin(c, order > 0 ? "numpy.max" : "numpy.min", {sizes});
  if (order == 0) return call_builtin(c, "numpy.count_nonzero", {sizes});
  if (order == 1) return call_builtin(c, "numpy.sum", {sizes});
  const Val total = call_builtin(c, "numpy.sum", {binary(c, BinaryOp::Pow, sizes, real_constant(c, type, order))});
  return binary(c, BinaryOp::Pow, total, real_constant(c, type, 1 / order));
}

Val norm(Context& c, const Vals& a) {
  const Val given = operand_of(c, a[0]);
  const values::Value order = require_constant(c, a[1], "the order of a norm");
  const bool is_plain = order.is<values::None>() || values::to_text(order) == "fro";
  const bool keeps_axes = !a[3].is_none() && require_constant(c, a[3], "keepdims").integer() != 0;
  require(is_plain || order.number(), "a number for the order, or 'fro'");
  const double power = is_plain ? 2 : order.number().value_or(Number()).real();
  if (given.type.is(TypeKind::Array) && given.type.element().is_number() && a[2].is_none() && !keeps_axes &&
      (is_plain || (power == 2 && given.type.rank() == 1))) {
    const Scalar type = real_part(inexact(given.type.element().scalar()));
    const Val zero = zero_of(c, is_half(type) ? Scalar::Float32 : type);
    return convert(c, call_prelude(c, "reductions.norm", {composite_of(Form::Flat, {given}), zero}), type);
  }
  Small array = small_of(c, given);
  array = array.as(c, inexact(array.element));
  require(is_plain || array.rank() == 1 || !a[2].is_none(), "no order but 'fro' for a matrix");
  const Scalar type = real_part(array.element);
  Small result = along_axis(c, array, a[2],
                            [&](const Vals& lane) { return Vals{convert(c, lane_norm(c, lane, type, power), type)}; });
  if (a[2].is_none()) result.shape.assign(keeps_axes ? array.rank() : 0, 1);
  if (!a[2].is_none() && !keeps_axes) result.shape.erase(result.shape.begin() + axis_argument(c, a[2], array.rank()));
  return fresh(result.val());
}

Small square_matrix(Context& c, const Val& given) {
  Small matrix = small_of(c, given);
  if (matrix.rank() != 2 || matrix.shape[0] != matrix.shape[1] || matrix.shape[0] == 0)
    c.error(Code::Shape, "a square matrix is needed here, not an array of shape {}", shape_text(matrix.shape)).raise();
  if (matrix.shape[0] > kLargestSystem)
    c.error(Code::Limit, "this matrix is past the limit of {0} by {0}", kLargestSystem).raise();
  require(!is_half(matrix.element), "floats of at least 32 bits");
  return matrix;
}

/// Each row is that of the matrix, followed by that of the right sides.
Rows rows_of(Context& c, Scalar type, const Small& matrix, const Vals& sides) {
  Rows rows(matrix.shape[0]);
  for (const Vals* const items : {&matrix.items, &sides}) {
    for (std::size_t i = 0; i < items->size(); ++i)
      rows[i / (items->size() / rows.size())].push_back({&c, convert(c, (*items)[i], type)});
  }
  return rows;
}

/// Gaussian elimination with partial pivoting, by selects. It gives whether the rows have been exchanged an odd number
/// of times.
ir::ValueId triangulate(Context& c, Rows& rows) {
  ir::ValueId is_odd = c.b.boolean(false);
  const auto size_of = [&](const Term& each) { return call_builtin(c, "abs", {each.value}); };
  for (std::size_t k = 0; k < rows.size(); ++k) {
    for (std::size_t i = k + 1; i < rows.size(); ++i) {
      const ir::ValueId swaps = compare(c, ast::CompareOp::Lt, size_of(rows[k][k]), size_of(rows[i][k]));
      is_odd = c.b.op(Op::Xor, {is_odd, swaps});
      for (std::size_t j = k; j < rows[k].size(); ++j) {
        const Val upper = select(c, swaps, rows[i][j].value, rows[k][j].value);
        rows[i][j].value = select(c, swaps, rows[k][j].value, rows[i][j].value);
        rows[k][j].value = upper;
      }
    }
    // Under a pivot of 0 the column is 0 too.
    const Val& pivot = rows[k][k].value;
    const Term divisor{&c, select(c, truth(c, pivot), pivot, convert(c, int64_val(c.b.i64(1)), pivot.type))};
    for (std::size_t i = k + 1; i < rows.size(); ++i) {
      const Term factor = rows[i][k] / divisor;
      for (std::size_t j = k + 1; j < rows[k].size(); ++j) rows[i][j] = rows[i][j] - factor * rows[k][j];
    }
  }
  return is_odd;
}

Val determinant(Context& c, const Vals& a) {
  const Small matrix = square_matrix(c, a[0]);
  Rows m = rows_of(c, inexact(matrix.element), matrix, {});
  const ir::ValueId is_odd = triangulate(c, m);
  Term product = m[0][0];
  for (std::size_t k = 1; k < m.size(); ++k) product = product * m[k][k];
  const Val zero = zero_of(c, product.value.type);
  const Val with_sign = select(c, is_odd, unary(c, ast::UnaryOp::USub, product.value), product.value);
  return with_own_rule(c, "det", {matrix.as(c, inexact(matrix.element)).val()},
                       select(c, truth(c, with_sign), with_sign, zero));
}

Val solution(Context& c, const Small& matrix, const Small& sides) {
  if (sides.rank() < 1 || sides.rank() > 2 || sides.shape[0] != matrix.shape[0]) {
    c.error(Code::Shape, "a matrix of shape {} cannot be solved for shape {}", shape_text(matrix.shape),
            shape_text(sides.shape))
        .raise();
  }
  const Scalar type = promote(inexact(matrix.element), inexact(sides.element));
  Rows m = rows_of(c, type, matrix, sides.items);
  triangulate(c, m);
  ir::ValueId is_regular = c.b.boolean(true);
  for (std::size_t k = 0; k < m.size(); ++k) is_regular = c.b.op(Op::And, {is_regular, truth(c, m[k][k].value)});
  c.raise_unless(is_regular, "LinAlgError", "Singular matrix");
  for (std::size_t k = m.size(); k-- > 0;) {
    for (std::size_t j = m.size(); j < m[k].size(); ++j) {
      for (std::size_t later = k + 1; later < m.size(); ++later) m[k][j] = m[k][j] - m[k][later] * m[later][j];
      m[k][j] = m[k][j] / m[k][k];
    }
  }
  const auto item = [&](const Shape& at) { return m[at[0]][m.size() + (at.size() == 2 ? at[1] : 0)].value; };
  return fresh(Small::of(c, type, sides.shape, item).val());
}

Val inverse(Context& c, const Vals& a) {
  const Small matrix = square_matrix(c, a[0]);
  const auto one_on_diagonal = [&](const Shape& at) { return bool_val(c.b.boolean(at[0] == at[1])); };
  return solution(c, matrix, Small::of(c, matrix.element, matrix.shape, one_on_diagonal));
}

}  // namespace

void add_linear_algebra_entries(Table& table) {
  table.add("numpy.matmul", "(x1, x2)",
            "`x1 @ x2`, for vectors and matrices. Two vectors in memory may have any length.", matmul);
  add_function_and_method(table, "dot", ", b", "As `np.matmul`, or a product with a number.", dot);
  table.add("numpy.inner", "(a, b)", "As `np.dot`, along the last axis of each.", inner);
  table.add("numpy.vdot", "(a, b)", "The sum of `conj(a) * b`.", conjugate_dot);
  table.add("numpy.outer", "(a, b)", "The matrix of all products.", outer);
  for (const char* const name : {"numpy.cross", "numpy.linalg.cross"})
    table.add(name, "(a, b)", "Of two vectors of 3 elements; of 2, one number.", cross);
  add_function_and_method(table, "trace", "", "The sum of a matrix's diagonal.", [](Context& c, const Vals& a) {
    return call_builtin(c, "numpy.sum", {call_builtin(c, "numpy.diagonal", a)});
  });
  table.add("numpy.linalg.norm", "(x, ord=None, axis=None, keepdims=False)",
            "A vector's norm of any constant order, or a matrix's Frobenius norm.", norm);
  table.add("numpy.linalg.det", "(a)", "The determinant of a matrix of up to 8 by 8.", determinant);
  table.add("numpy.linalg.inv", "(a)", "Its inverse, or `LinAlgError` if it is singular.", inverse);
  table.add("numpy.linalg.solve", "(a, b)", "The x for which `a @ x` is b, or `LinAlgError`.",
            [](Context& c, const Vals& a) {
              const Small matrix = square_matrix(c, a[0]);
              return solution(c, matrix, small_of(c, a[1]));
            });
}

}  // namespace kukri::builtins
