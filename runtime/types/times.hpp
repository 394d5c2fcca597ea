// The units of datetime64 and timedelta64, by NumPy's rules. The empty unit is the generic one, which suits any other.
#pragma once

#include <optional>
#include <string_view>

#include "runtime/types/type.hpp"

namespace kukri {

inline constexpr std::int64_t kNotATime = INT64_MIN;

/// The Datetime or Timedelta type with this unit; absent if there is no such unit.
std::optional<Type> time_type(TypeKind kind, std::string_view unit);
/// Years and months, which are no fixed number of days.
bool is_calendar_unit(std::string_view unit);
std::string_view finer_unit(std::string_view a, std::string_view b);

/// One of the two is 1. The division rounds down.
struct TimeScale {
  std::int64_t multiplier = 1, divisor = 1;
};
/// Absent between a calendar unit and a fixed one, and where the ratio does not fit 64 bits.
std::optional<TimeScale> time_scale(std::string_view from, std::string_view to);

bool time_converts(Type from, Type to);
/// The unit in which two times are compared, added or subtracted; absent if one of them cannot be converted to it.
std::optional<std::string_view> common_time_unit(Type a, Type b);
/// For types where time_converts holds. Throws for a calendar date past the year 32767.
std::int64_t convert_time(std::int64_t count, Type from, Type to);

}  // namespace kukri
