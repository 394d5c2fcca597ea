// Checks a user's function against the signature that a host will call it by, so that its errors are in its own file.
#pragma once

#include "compiler/source/diagnostic.hpp"
#include "compiler/values/function.hpp"

namespace kukri::ufunc {

struct Contract {
  Type type;  ///< A function type, or a tuple of them.
  std::vector<Diagnostic> warnings;
};

/// `callables` is anything that a kernel can call, or a tuple of such. An error that has no place is put in `file`.
Contract check_contract(const values::Value& callables, const Signature& signature, const Options& options,
                        const std::string& file);

}  // namespace kukri::ufunc
