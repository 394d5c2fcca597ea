// Interned identifiers.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace kukri {

class Name {
 public:
  /// The empty name, which stands for none.
  Name() = default;
  explicit Name(std::string_view text);

  const std::string& str() const;
  explicit operator bool() const { return text_ != nullptr; }
  bool operator==(const Name&) const = default;
  bool operator==(std::string_view text) const { return str() == text; }
  std::size_t hash() const { return std::hash<const void*>()(text_); }

 private:
  const std::string* text_ = nullptr;
};

}  // namespace kukri

template <>
struct std::hash<kukri::Name> {
  std::size_t operator()(kukri::Name name) const { return name.hash(); }
};
