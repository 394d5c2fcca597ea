#include "compiler/values/nesting.hpp"

#include "runtime/types/type_limits.hpp"

namespace kukri::values {
namespace {

std::string excess_in(const Value& value, int depth, std::int64_t& members) {
  const Slice* const slice = value.as<Slice>();
  if (slice == nullptr && (!value.is<Sequence>() || value.is<List>())) return {};
  if (depth >= limits::kTypeDepth)
    return fmt::format("tuples are nested deeper than the limit of {}", limits::kTypeDepth);
  const Values bounds = slice != nullptr ? Values{slice->start, slice->stop, slice->step} : Values();
  for (const Value& item : slice != nullptr ? bounds : value.as<Sequence>()->items) {
    if (++members > limits::kTypeMembers)
      return fmt::format("nested tuples are past the limit of {} members in all", limits::kTypeMembers);
    if (std::string excess = excess_in(item, depth + 1, members); !excess.empty()) return excess;
  }
  return {};
}

}  // namespace

std::string excess_nesting(const Value& value) {
  std::int64_t members = 0;
  return excess_in(value, 1, members);
}

}  // namespace kukri::values
