// What `vectorize`, `guvectorize` and `cuda.reduce` give. The folder ufunc/ applies one to arrays.
#pragma once

#include <kukri/launch.hpp>

#include "compiler/eval/model.hpp"
#include "compiler/eval/python/library.hpp"

namespace kukri::eval {

/// A name or a number in a layout such as "(n,3)->(n)".
struct CoreDimension {
  std::string name;
  std::optional<std::int64_t> extent;
};

struct Ufunc final : Object {
  enum class Kind : std::uint8_t {
    Elementwise,
    Generalized,
    Reduction,     ///< `cuda.reduce(f)`, or an elementwise ufunc's `.reduce`.
    Accumulation,  ///< An elementwise ufunc's `.accumulate`.
    Outer,         ///< Its `.outer`.
  };

  std::string describe() const override { return "the ufunc '" + function->name() + "'"; }

  /// Whether it combines the elements of one array.
  bool folds() const { return kind == Kind::Reduction || kind == Kind::Accumulation; }

  Kind kind = Kind::Elementwise;
  Target target = Target::Cpu;         ///< Auto for "cuda", which the CPU stands in for where there is no GPU.
  std::shared_ptr<Function> function;  ///< A device function with every signature.
  /// The function for each signature. A generalized one's declares none, so that it takes arrays of any layout.
  std::vector<std::shared_ptr<Function>> loops;
  std::size_t inputs = 0, outputs = 1;
  std::vector<std::vector<CoreDimension>> core;  ///< For each operand of a generalized one.
  std::vector<std::size_t> writable_inputs;      ///< Those that `writable_args` names.
  Value identity;                                ///< What reducing no elements gives; None if there is nothing.
  bool reorderable = false;                      ///< A reduction may combine elements in any order.
  bool from_cuda_reduce = false;                 ///< It keeps the array's dtype. Numbers start from 0 unless told.
};

/// An array type's element; any other type itself.
Type element_of(Type type);
/// NumPy's `casting="same_kind"`.
bool casts_within_kind(Type from, Type to);
/// The signature that NumPy picks for inputs of these dtypes. A weak type stands for a Python number. Given a
/// `result`, as by `dtype=`, it is one that returns that, and the inputs may narrow within their kind.
std::optional<std::size_t> select_loop(const Ufunc& ufunc, std::span<const Type> dtypes,
                                       const std::optional<Type>& result = std::nullopt);

std::optional<Value> ufunc_attribute(const Ufunc& ufunc, Name name);
void add_ufunc_decorators(NativeTable& table);

}  // namespace kukri::eval
