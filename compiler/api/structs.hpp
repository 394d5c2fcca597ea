// The caller's structs, and the classes and records that they stand for in a kernel.
#pragma once

#include <kukri/kukri.h>

#include <map>

#include "compiler/values/function.hpp"

namespace kukri::api {

/// A number's type, or a record that has its struct's name. Throws if it is neither.
Type type_of(kukri_dtype dtype);

/// Safe to use from many threads.
class Layouts {
 public:
  explicit Layouts(std::shared_ptr<values::Function> function) : function_(std::move(function)) {}

  /// What the function takes a struct as, in the argument at this position, or in a tuple if that is absent. Throws if
  /// the two are laid out differently.
  Type match(Type given, std::optional<std::size_t> position);

 private:
  std::vector<Type> expected_at(std::optional<std::size_t> position, const std::string& name) const;

  std::shared_ptr<values::Function> function_;
  rt::ShortMutex mutex_;
  std::map<std::pair<Type, std::optional<std::size_t>>, Type> matched_;
};

}  // namespace kukri::api
