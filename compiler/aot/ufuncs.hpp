// An elementwise ufunc as an ordinary kernel, which takes its inputs and then its output as contiguous vectors.
#pragma once

#include "compiler/eval/numba/ufunc.hpp"
#include "compiler/jit/compilation.hpp"

namespace kukri::aot {

/// `signature` is that of one element, with its result. The kernel covers the vectors with a grid of any size.
jit::Job job_for_ufunc(const eval::Ufunc& ufunc, const Signature& signature, const Options& options);

}  // namespace kukri::aot
