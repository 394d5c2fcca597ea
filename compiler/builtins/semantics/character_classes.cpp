#include "compiler/builtins/semantics/character_classes.hpp"

#include <atomic>
#include <span>
#include <utility>

namespace kukri::builtins {
namespace {

struct Version {
  int number;  ///< 1501 is Unicode 15.1.
  /// The entries that are in either this version's table or the one before, but not in both.
  std::span<const std::uint32_t> changes;
};

#include "compiler/builtins/semantics/character_classes.inc"

std::atomic<std::size_t> chosen_version = std::size(kVersions) - 1;

values::Values all_tables() {
  values::Values tables;
  auto runs = std::make_shared<std::vector<std::uint32_t>>();
  for (const Version& version : kVersions) {
    const auto earlier = std::exchange(runs, std::make_shared<std::vector<std::uint32_t>>());
    std::ranges::set_symmetric_difference(*earlier, version.changes, std::back_inserter(*runs));
    const rt::ArrayView view = rt::ArrayView::contiguous(runs->data(), Scalar::UInt32, {std::ssize(*runs)});
    tables.push_back(values::make<values::Array>(view, std::shared_ptr<const void>(runs)));
  }
  return tables;
}

}  // namespace

void use_unicode_version(int major, int minor) {
  const auto is_known = [wanted = 100 * major + minor](const Version& each) { return each.number <= wanted; };
  chosen_version = std::ranges::count_if(std::span(kVersions).subspan(1), is_known);
}

values::Value character_classes() {
  static const auto* const tables = new values::Values(all_tables());
  return (*tables)[chosen_version];
}

}  // namespace kukri::builtins
