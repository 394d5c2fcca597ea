// What an unknown value may be. A write through it has to reach every object that it may stand for.
#pragma once

#include <map>

#include "compiler/eval/model.hpp"

namespace kukri::eval {

/// Numbers, strings and ranges are left out, since nothing can be changed through them. Whatever belongs to a library,
/// known or not, is a Builtin whose path says where it came from.
struct Aliases {
  /// Returns whether that added anything.
  bool add(const Aliases& other);
  bool is_scalar() const { return values.empty() && !has_data; }
  /// The path, if it is one thing of a library. Otherwise empty.
  std::string_view sole_path() const;

  std::map<const void*, Value> values;  ///< By identity.
  bool has_data = false;                ///< It may be other plain data, such as None or an array that nothing else has.
  bool is_loose = false;                ///< It may also be a new container, a view or a method that holds the values.
  bool is_imported = false;             ///< An import has certainly bound it.
};

Aliases operator|(Aliases left, const Aliases& right);

Aliases aliases_of(const Value& value);
Aliases aliases_of(const Values& values);
Aliases plain_data();
/// What a library has under this path.
Aliases from_library(std::string_view path);
/// An object of which nothing is known, but that holds none of the known ones.
Aliases anything();
/// An object through which any module can be changed, as a function that `exec` has defined.
Aliases every_module();

Values values_in(const Aliases& aliases);
/// What an object holds directly. A function's variables and an array's base do not count.
Values parts_of(const Value& value);

}  // namespace kukri::eval
