#include <chrono>

#include "compiler/eval/numpy/elements.hpp"
#include "compiler/source/repr.hpp"
#include "compiler/values/data.hpp"
#include "runtime/support/text.hpp"
#include "runtime/types/times.hpp"
#include "tools/command/arrays.hpp"

namespace kukri::command {
namespace {

/// A time as Python's datetime module holds it.
struct Moment {
  std::int64_t days = 0, seconds = 0, microseconds = 0;
};

/// Absent for a unit that is finer than Python's, or no fixed length, and for more days than Python has.
std::optional<Moment> moment_of(Type type, std::int64_t count) {
  constexpr std::int64_t kMostDays = 999'999'999;
  constexpr std::int64_t kMillion = 1'000'000;
  constexpr values::Int kDay = values::Int{86'400} * kMillion;
  if (type.is(TypeKind::Datetime) && is_calendar_unit(type.name())) {
    const std::int64_t limit = type.name() == "Y" ? 10'000 : 120'000;
    if (count < -limit || count > limit) return std::nullopt;
    return Moment{convert_time(count, type, Type::datetime("D"))};
  }
  const std::optional<TimeScale> scale = time_scale(type.name(), "us");
  if (type.name().empty() || !scale || scale->divisor > 1) return std::nullopt;
  const values::Int total = values::Int{count} * scale->multiplier;
  const auto rest = static_cast<std::int64_t>((total % kDay + kDay) % kDay);
  const values::Int days = (total - rest) / kDay;
  if (days < -kMostDays || days > kMostDays) return std::nullopt;
  return Moment{static_cast<std::int64_t>(days), rest / kMillion, rest % kMillion};
}

std::string print_timedelta(Moment moment) {
  std::vector<std::string> parts;
  if (moment.days != 0) parts.push_back(fmt::format("days={}", moment.days));
  if (moment.seconds != 0) parts.push_back(fmt::format("seconds={}", moment.seconds));
  if (moment.microseconds != 0) parts.push_back(fmt::format("microseconds={}", moment.microseconds));
  return "datetime.timedelta(" + (parts.empty() ? "0" : join(parts, ", ")) + ")";
}

std::string print_time(Type type, std::int64_t count) {
  using std::chrono::sys_days, std::chrono::year;
  if (count == kNotATime) return "None";
  const std::optional<Moment> moment = moment_of(type, count);
  if (!moment) return std::to_string(count);
  if (type.is(TypeKind::Timedelta)) return print_timedelta(*moment);
  const sys_days day{std::chrono::days(moment->days)};
  if (day < sys_days(year(1) / 1 / 1) || day > sys_days(year(9999) / 12 / 31)) return std::to_string(count);
  const std::chrono::year_month_day date(day);
  std::string text = fmt::format("{}, {}, {}", int(date.year()), unsigned(date.month()), unsigned(date.day()));
  if (finer_unit(type.name(), "D") == "D") return "datetime.date(" + text + ")";
  text += fmt::format(", {}, {}", moment->seconds / 3600, moment->seconds / 60 % 60);
  if (moment->seconds % 60 != 0 || moment->microseconds != 0) text += fmt::format(", {}", moment->seconds % 60);
  if (moment->microseconds != 0) text += fmt::format(", {}", moment->microseconds);
  return "datetime.datetime(" + text + ")";
}

std::string print_tuple(const std::vector<std::string>& items) {
  return "(" + join(items, ", ") + (items.size() == 1 ? ",)" : ")");
}

std::string print_element(Type element, std::byte* address) {
  std::vector<std::string> items;
  for (const Field& field : element.fields())
    items.push_back(print_as_list(eval::field_view({address, element, {}, {}}, field)));
  for (std::int64_t lane = 0; element.is(TypeKind::Vector) && lane < element.count(); ++lane)
    items.push_back(print_element(element.element(), address + lane * element.element().item_size()));
  if (element.is(TypeKind::Record) || element.is(TypeKind::Vector)) return print_tuple(items);
  if (element.is(TypeKind::Chars))
    return string_repr(eval::text_at(element, address), element.element().is(Scalar::UInt8));
  if (element.is_time()) return print_time(element, Number::load(Scalar::Int64, address).as_int());
  const Number number = Number::load(element.scalar(), address);
  if (element.is(Scalar::Bool)) return number.bits[0] != 0 ? "True" : "False";
  if (element.is_complex()) return complex_repr({number.real(), number.imag()});
  if (element.is_float()) return float_repr(number.real());
  return is_signed(number.type) ? std::to_string(number.as_int()) : std::to_string(number.bits[0]);
}

std::string print_axis(const rt::ArrayView& array, std::size_t axis, std::byte* address) {
  if (axis == array.shape.size()) return print_element(array.element, address);
  std::string text = "[";
  for (std::int64_t i = 0; i < array.shape[axis]; ++i)
    text += (i > 0 ? ", " : "") + print_axis(array, axis + 1, address + i * array.strides[axis]);
  return text + "]";
}

}  // namespace

std::string print_as_list(const rt::ArrayView& array) { return print_axis(array, 0, array.data); }

}  // namespace kukri::command
