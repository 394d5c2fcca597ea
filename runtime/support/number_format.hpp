// The part of Python's format specifications that printf does in the same way.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kukri::rt {

struct NumberFormat {
  /// Absent unless it is `[<|>][+|-| ][0][width][.precision][type]`, with a type among `d x X o e E f F g G %`.
  static std::optional<NumberFormat> parse(std::string_view specification);

  bool is_for_floats() const { return std::string_view("eEfFgG%").find(type) != std::string_view::npos; }
  /// For printf, with this conversion, such as "lld". A percentage's sign is in it, and the value must be scaled.
  std::string conversion(std::string_view ending) const;
  /// The bits are those of a float64, an int64 or a uint64, as the type needs.
  std::string apply(std::int64_t bits, bool is_unsigned) const;

  std::string flags;
  int width = 0;
  std::optional<int> precision;
  char type = 'd';
  bool has_type = false;
};

}  // namespace kukri::rt
