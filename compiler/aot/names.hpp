// Names that C and C++ both accept.
#pragma once

#include <set>
#include <string>

namespace kukri::aot {

bool is_reserved(std::string_view name);
bool is_c_identifier(std::string_view name);

/// Compilers keep names that start with '_' for themselves, and macros start with a capital, as `EOF` and `M_PIf` do.
std::string safe_from_macros(const std::string& name);

/// Gives out each name once.
class Names {
 public:
  /// `wanted` where it is legal and free. A keyword gains a '_', and a repeat a number: `scale`, `scale_2`.
  std::string take(std::string_view wanted);

 private:
  std::set<std::string> taken_;
};

}  // namespace kukri::aot
