// Types and signatures in Numba's notation, such as "void(f4[::1], int32)".
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/types/type.hpp"

namespace kukri {

struct Signature {
  std::vector<Type> parameters;
  std::optional<Type> result;  ///< Absent if it is left to be inferred.

  bool operator==(const Signature&) const = default;
  std::string str() const;
};

/// The type that `numba.<name>` is: "float32", "f4", "intp", "void".
std::optional<Type> numba_type_named(std::string_view name);
std::vector<std::string> numba_type_names();
/// The type that `cuda.<name>` is: "float32x4", "uchar2".
std::optional<Type> vector_type_named(std::string_view name);

/// The type that `np.dtype(text)` describes: "float32", "<f4", "d", "M8[s]", "S4".
std::optional<Type> numpy_type_named(std::string_view text);

/// Gives the type that an expression in a file's scope stands for, or for an array's element the one that it holds.
/// Absent if it stands for none.
using TypeFinder = std::function<std::optional<Type>(std::string_view expression, bool as_element)>;

/// "result(parameters)", "(parameters)" or bare parameters. Throws CompileError.
Signature parse_signature(std::string_view text, const TypeFinder& find = {});
Type parse_type(std::string_view text, const TypeFinder& find);

}  // namespace kukri
