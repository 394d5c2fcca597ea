#include "runtime/support/number_format.hpp"

#include <fmt/printf.h>

#include <bit>
#include <charconv>

namespace kukri::rt {

std::optional<NumberFormat> NumberFormat::parse(std::string_view specification) {
  constexpr int kLongest = 200;
  const auto take = [&](std::string_view any) {
    const char next = specification.empty() || any.find(specification.front()) == std::string_view::npos
                          ? '\0'
                          : specification.front();
    if (next != '\0') specification.remove_prefix(1);
    return next;
  };
  const auto number = [&]() -> std::optional<int> {
    unsigned value = 0;
    const auto [end, error] = std::from_chars(specification.begin(), specification.end(), value);
    if (error != std::errc() || value > kLongest) return std::nullopt;
    specification.remove_prefix(end - specification.begin());
    return value;
  };
  NumberFormat format;
  const char side = take("<>");
  if (side == '<') format.flags += '-';
  if (const char sign = take("+- "); sign == '+' || sign == ' ') format.flags += sign;
  if (take("0") != '\0') {
    if (side != '\0') return std::nullopt;
    format.flags += '0';
  }
  format.width = number().value_or(0);
  if (take(".") != '\0') {
    format.precision = number();
    if (!format.precision) return std::nullopt;
  }
  const char type = take("dxXoeEfFgG%");
  format.has_type = type != '\0';
  if (format.has_type) format.type = type;
  const bool pads_percentage = type == '%' && side == '<';
  if (!specification.empty() || pads_percentage || (format.precision && !format.is_for_floats())) return std::nullopt;
  return format;
}

std::string NumberFormat::conversion(std::string_view ending) const {
  const int room = type == '%' ? width - 1 : width;
  return fmt::format("%{}{}{}{}", flags, room > 0 ? std::to_string(room) : "",
                     precision ? "." + std::to_string(*precision) : "", type == '%' ? "f%%" : ending);
}

std::string NumberFormat::apply(std::int64_t bits, bool is_unsigned) const {
  if (is_for_floats()) return fmt::sprintf(conversion({&type, 1}), std::bit_cast<double>(bits));
  if (!is_unsigned) return fmt::sprintf(conversion("d"), bits);
  return fmt::sprintf(conversion(type == 'd' ? "u" : std::string(1, type)), static_cast<std::uint64_t>(bits));
}

}  // namespace kukri::rt
