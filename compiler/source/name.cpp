#include "compiler/source/name.hpp"

#include <mutex>
#include <unordered_set>

#include "runtime/support/fork.hpp"

namespace kukri {

Name::Name(std::string_view text) {
  struct Table {
    rt::ShortMutex mutex;
    std::unordered_set<std::string> names;
  };
  static auto* const table = new Table;
  if (text.empty()) return;
  const std::lock_guard lock(table->mutex);
  text_ = &*table->names.insert(std::string(text)).first;
}

const std::string& Name::str() const {
  static const std::string empty;
  return text_ != nullptr ? *text_ : empty;
}

}  // namespace kukri
