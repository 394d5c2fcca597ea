// Calling the classes whose instances a kernel can make: named tuples, enums, vectors and times.
#pragma once

#include "compiler/builtins/library/table.hpp"
#include "compiler/values/data.hpp"

namespace kukri::builtins {

/// From its fields, whatever `__new__` its class has.
Val make_named_tuple(Context& c, const values::NamedTupleClass& owner, const Vals& given, const Keywords& keywords);

/// Absent if the callee is none of those, nor a number type that is given a time.
std::optional<Val> call_class(Context& c, const values::Value& callee, const Vals& arguments, const Keywords& keywords);

/// `np.datetime64`, `np.isnat` and the like.
void add_time_entries(Table& table);

}  // namespace kukri::builtins
