// Gives each compile-time value that takes no storage (a function, module, type or string) a type of its own.
#pragma once

#include <deque>
#include <map>

#include "compiler/values/value.hpp"

namespace kukri::builtins {

/// Types hold only a slot in this table, so they keep no function or module alive.
class ConstantTable {
 public:
  Type type_of(const values::Value& value);
  const values::Value& operator[](Type constant) const { return values_.at(constant.slot()); }

 private:
  std::deque<values::Value> values_;
  std::map<std::string, Type> types_;
};

}  // namespace kukri::builtins
