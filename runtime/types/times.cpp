#include "runtime/types/times.hpp"

#include <algorithm>
#include <chrono>

#include "runtime/support/fail.hpp"

namespace kukri {
namespace {

struct Unit {
  std::string_view name;
  int per_coarser;  ///< How many make one of the unit before; 0 where that is not fixed.
};

constexpr Unit kUnits[] = {{"", 0},      {"Y", 0},     {"M", 12},    {"W", 0},     {"D", 7},
                           {"h", 24},    {"m", 60},    {"s", 60},    {"ms", 1000}, {"us", 1000},
                           {"ns", 1000}, {"ps", 1000}, {"fs", 1000}, {"as", 1000}};

const Unit* find_unit(std::string_view name) { return std::ranges::find(kUnits, name, &Unit::name); }

std::int64_t scaled(std::int64_t count, std::string_view from, std::string_view to) {
  const auto [multiplier, divisor] = time_scale(from, to).value_or(TimeScale());
  if (divisor == 1) return static_cast<std::int64_t>(static_cast<std::uint64_t>(count) * multiplier);
  return count / divisor - (count % divisor < 0 ? 1 : 0);
}

void require_within_calendar(std::int64_t count, std::int64_t per_year) {
  constexpr std::int64_t kYears = 30000;
  if (count < -kYears * per_year || count > kYears * per_year)
    fail(ErrorKind::Value, "a date more than {} years from 1970 cannot change between days and months", kYears);
}

constexpr std::chrono::year_month kEpoch{std::chrono::year(1970), std::chrono::January};

std::int64_t days_from_months(std::int64_t months) {
  require_within_calendar(months, 12);
  return std::chrono::sys_days((kEpoch + std::chrono::months(months)) / 1).time_since_epoch().count();
}

std::int64_t months_from_days(std::int64_t days) {
  require_within_calendar(days, 365);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  return (date.year() / date.month() - kEpoch).count();
}

}  // namespace

std::optional<Type> time_type(TypeKind kind, std::string_view unit) {
  if (find_unit(unit) == std::end(kUnits)) return std::nullopt;
  return kind == TypeKind::Datetime ? Type::datetime(std::string(unit)) : Type::timedelta(std::string(unit));
}

bool is_calendar_unit(std::string_view unit) { return unit == "Y" || unit == "M"; }

std::string_view finer_unit(std::string_view a, std::string_view b) { return find_unit(a) < find_unit(b) ? b : a; }

std::optional<TimeScale> time_scale(std::string_view from, std::string_view to) {
  if (from.empty() || from == to) return TimeScale();
  const Unit* const source = find_unit(from);
  const Unit* const target = find_unit(to);
  std::int64_t ratio = 1;
  for (const Unit* unit = std::max(source, target); unit != std::min(source, target); --unit) {
    if (unit->per_coarser == 0 || __builtin_mul_overflow(ratio, unit->per_coarser, &ratio)) return std::nullopt;
  }
  return source < target ? TimeScale{ratio, 1} : TimeScale{1, ratio};
}

bool time_converts(Type from, Type to) {
  if (from.kind() != to.kind()) return false;
  if (time_scale(from.name(), to.name())) return true;
  if (from.is(TypeKind::Timedelta) || to.name().empty()) return false;
  return is_calendar_unit(from.name()) ? time_scale("D", to.name()).has_value()
                                       : is_calendar_unit(to.name()) && time_scale(from.name(), "D");
}

std::optional<std::string_view> common_time_unit(Type a, Type b) {
  const std::string_view unit = finer_unit(a.name(), b.name());
  for (const Type type : {a, b}) {
    if (!time_converts(type, time_type(type.kind(), unit).value_or(type))) return std::nullopt;
  }
  return unit;
}

std::int64_t convert_time(std::int64_t count, Type from, Type to) {
  if (count == kNotATime) return count;
  if (time_scale(from.name(), to.name())) return scaled(count, from.name(), to.name());
  if (is_calendar_unit(from.name())) return scaled(days_from_months(scaled(count, from.name(), "M")), "D", to.name());
  return scaled(months_from_days(scaled(count, from.name(), "D")), "M", to.name());
}

}  // namespace kukri
