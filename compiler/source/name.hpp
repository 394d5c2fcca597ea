// Interned identifiers.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "runtime/support/interned.hpp"

namespace kukri {

class KUKRI_IN_REGISTERS Name {
 public:
  /// The empty name, which stands for none.
  Name() : entry_(&kEmpty) {}
  explicit Name(std::string_view text);

  const std::string& str() const;
  explicit operator bool() const { return entry_.get() != &kEmpty; }
  bool operator==(const Name&) const = default;
  bool operator==(std::string_view text) const { return str() == text; }
  std::size_t hash() const { return std::hash<const void*>()(entry_.get()); }

 private:
  static const rt::Tally kEmpty;

  rt::Interned entry_;
};

}  // namespace kukri

template <>
struct std::hash<kukri::Name> {
  std::size_t operator()(const kukri::Name& name) const { return name.hash(); }
};
