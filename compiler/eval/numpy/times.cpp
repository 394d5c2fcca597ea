// datetime64 and timedelta64 at compile time.
#include "runtime/types/times.hpp"

#include <charconv>
#include <chrono>

#include "compiler/eval/python/data_operations.hpp"
#include "compiler/eval/python/operators.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;

Type require_time_type(TypeKind kind, std::string_view unit) {
  const std::optional<Type> type = time_type(kind, unit);
  if (!type) give_up("'{}' is not a time unit: they are Y, M, W, D, h, m, s, ms, us, ns, ps, fs and as", unit);
  return *type;
}

std::int64_t require_count(Int count) {
  if (count <= kNotATime || count > INT64_MAX) give_up("this time does not fit 64 bits");
  return static_cast<std::int64_t>(count);
}

/// ISO 8601 from the year down to any precision. The last part that is given decides the unit.
Time parse_date(const std::string& text) {
  std::string_view rest = text;
  const auto refuse = [&] { give_up("'{}' is not a date such as '2024-02-29' or '2024-02-29T12:30:05'", text); };
  const auto take = [&](std::string_view separators, std::size_t digits, unsigned limit) {
    if (!separators.empty() && separators.find(rest.front()) == std::string_view::npos) refuse();
    rest.remove_prefix(separators.empty() ? 0 : 1);
    unsigned value = 0;
    const std::string_view field = rest.substr(0, digits);
    const char* const end = std::from_chars(field.data(), field.data() + field.size(), value).ptr;
    if (end - field.data() != static_cast<std::ptrdiff_t>(digits) || value > limit) refuse();
    rest.remove_prefix(digits);
    return value;
  };
  const int year = static_cast<int>(take("", 4, 9999));
  if (rest.empty()) return {Type::datetime("Y"), year - 1970};
  const unsigned month = take("-", 2, 12);
  const bool has_day = !rest.empty();
  const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month),
                                         std::chrono::day(has_day ? take("-", 2, 31) : 1)};
  if (!date.ok()) refuse();
  if (!has_day) return {Type::datetime("M"), std::int64_t{year - 1970} * 12 + month - 1};

  struct Part {
    const char *separators, *unit;
    unsigned per_coarser;
  };
  constexpr Part kParts[] = {{"T ", "h", 24},  {":", "m", 60},   {":", "s", 60},   {".", "ms", 1000}, {"", "us", 1000},
                             {"", "ns", 1000}, {"", "ps", 1000}, {"", "fs", 1000}, {"", "as", 1000}};
  Time time(Type::datetime("D"), std::chrono::sys_days(date).time_since_epoch().count());
  for (const auto& [separators, unit, per_coarser] : kParts) {
    if (rest.empty()) break;
    const std::size_t wanted = per_coarser == 1000 ? 3 : 2;
    const std::size_t given = per_coarser == 1000 ? std::min(wanted, rest.size() - (*separators == '.' ? 1 : 0)) : 2;
    if (given == 0) refuse();
    unsigned value = take(separators, given, per_coarser - 1);
    for (std::size_t i = given; i < wanted; ++i) value *= 10;
    time = {Type::datetime(unit), require_count(Int{time.count} * per_coarser + value)};
  }
  if (!rest.empty()) refuse();
  return time;
}

Time natural_time(const Value& value, Type type) {
  if (value.is<Time>()) return {value.as<Time>()->type, value.as<Time>()->count};
  const std::string text = value.is<String>() ? value.as<String>()->text : "";
  if (value.is<None>() || text == "NaT" || text == "nat" || text == "NAT") return {type, kNotATime};
  if (value.is<String>() && type.is(TypeKind::Datetime)) return parse_date(text);
  if (type.is(TypeKind::Datetime) && type.name().empty()) give_up("a datetime64 made from a count needs a unit");
  return {type, require_int64(value)};
}

Value construct(TypeKind kind, Args a) {
  a.allow(2);
  const Value unit = a.find(1, "").value_or(make<String>(""));
  require_known(unit);
  const Value value = a.find(0, "").value_or(kind == TypeKind::Datetime ? Value() : Value(Int{0}));
  return make<Time>(time_from(value, require_time_type(kind, unit.is<String>() ? unit.as<String>()->text : "?")));
}

std::optional<Value> add_or_subtract(bool subtract, const Time& x, const Time& y) {
  const bool x_is_date = x.type.is(TypeKind::Datetime);
  const bool y_is_date = y.type.is(TypeKind::Datetime);
  const std::optional<std::string_view> unit = common_time_unit(x.type, y.type);
  if (!unit || (y_is_date && x_is_date != subtract)) return std::nullopt;
  const Type type = require_time_type(x_is_date != y_is_date ? TypeKind::Datetime : TypeKind::Timedelta, *unit);
  if (x.count == kNotATime || y.count == kNotATime) return make<Time>(type, kNotATime);
  const Int a = convert_time(x.count, x.type, require_time_type(x.type.kind(), *unit));
  const Int b = convert_time(y.count, y.type, require_time_type(y.type.kind(), *unit));
  return make<Time>(type, require_count(subtract ? a - b : a + b));
}

}  // namespace

void add_time_functions(NativeTable& table) {
  table["numpy.datetime64"] = [](Args a) { return construct(TypeKind::Datetime, a); };
  table["numpy.timedelta64"] = [](Args a) { return construct(TypeKind::Timedelta, a); };
  for (const TypeKind kind : {TypeKind::Datetime, TypeKind::Timedelta}) {
    table[kind == TypeKind::Datetime ? "numba.NPDatetime" : "numba.NPTimedelta"] = [kind](Args a) {
      a.allow(1);
      return TypeValue{require_time_type(kind, to_text(a.require(0)).value_or("?"))};
    };
  }
}

Time time_from(const Value& value, Type type) {
  require_known(value);
  const Time time = natural_time(value, type);
  if (type.name().empty()) type = require_time_type(type.kind(), time.type.name());
  if (!time_converts(time.type, type)) give_up("{} cannot be converted to {}", time.describe(), type.str());
  return {type, convert_time(time.count, time.type, type)};
}

std::optional<Value> time_binary(ast::BinaryOp op, const Value& left, const Value& right) {
  if (op == ast::BinaryOp::Add || op == ast::BinaryOp::Sub) {
    const auto operand = [](const Value& value) {
      return value.is<Time>() ? *value.as<Time>() : Time(Type::timedelta(""), require_int64(value));
    };
    return add_or_subtract(op == ast::BinaryOp::Sub, operand(left), operand(right));
  }
  const Time& time = *(left.is<Time>() ? left : right).as<Time>();
  if (op != ast::BinaryOp::Mult || !time.type.is(TypeKind::Timedelta)) return std::nullopt;
  const std::int64_t factor = require_int64(left.is<Time>() ? right : left);
  return make<Time>(time.type, time.count == kNotATime ? kNotATime : require_count(Int{time.count} * factor));
}

}  // namespace kukri::eval
