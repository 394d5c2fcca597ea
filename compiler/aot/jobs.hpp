// What is to be compiled ahead of time. A ufunc becomes an ordinary kernel over contiguous arrays.
#pragma once

#include "compiler/eval/numba/ufunc.hpp"
#include "compiler/jit/compilation.hpp"

namespace kukri::aot {

/// How a reduction's kernel is launched. It takes the values, and a vector for each block's total.
struct Reduction {
  std::int64_t threads, values_per_block, most_blocks;
};

struct NamedJob {
  std::string name;
  jit::Job job;
  bool names_entry = false;  ///< In bare PTX too. Otherwise that has its function's name.
  std::optional<Reduction> reduction = {};
};

/// `signature` is that of one call of the ufunc's function. Any but a reduction takes its inputs and then its outputs,
/// each with one more axis, which a grid of any size covers.
NamedJob job_for_ufunc(const std::string& name, const eval::Ufunc& ufunc, const Signature& signature,
                       const Options& options);

}  // namespace kukri::aot
