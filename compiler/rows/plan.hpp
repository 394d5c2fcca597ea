// What typing a row function for a schema shows.
#pragma once

#include "compiler/jit/compilation.hpp"
#include "compiler/rows/schema.hpp"

namespace kukri::rows {

struct Plan {
  Type parameter;                   ///< The row, or the one column's value.
  Type result;                      ///< As a column holds it.
  std::vector<std::size_t> reads;   ///< The columns that the function uses. The rest are never touched.
  std::vector<std::size_t> tested;  ///< Those whose strings are tested for ASCII as they are read, to be indexed fast.
};

/// The job's first parameter is a schema's. Throws CompileError.
Plan make_plan(const jit::Job& job);

/// A timestamp keeps the zone that all the timestamps that were read have.
ColumnType result_type(const Plan& plan, const Schema& schema);

}  // namespace kukri::rows
