#include "compiler/source/name.hpp"

#include <unordered_set>

namespace kukri {
namespace {

struct Entry : rt::Tally {
  bool operator==(const Entry& other) const { return text == other.text; }

  std::string text;
};

struct Hash {
  std::size_t operator()(const Entry& entry) const { return std::hash<std::string>()(entry.text); }
};

using Table = rt::InternTable<std::unordered_set<Entry, Hash>>;

}  // namespace

constinit const rt::Tally Name::kEmpty;

Name::Name(std::string_view text)
    : entry_(text.empty() ? rt::Interned(&kEmpty) : Table::intern({{}, std::string(text)}, false)) {}

const std::string& Name::str() const {
  static const std::string empty;
  return *this ? static_cast<const Entry*>(entry_.get())->text : empty;
}

}  // namespace kukri
