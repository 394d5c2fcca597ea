#include "runtime/launch/failure.hpp"

#include <fmt/core.h>

#include <bit>

#include "runtime/support/number_format.hpp"
#include "runtime/support/number_text.hpp"

namespace kukri::rt {
namespace {

std::string show(std::int64_t value, FailureMark kind) {
  switch (kind) {
    case FailureMark::Unsigned: return std::to_string(static_cast<std::uint64_t>(value));
    case FailureMark::Float64: return float_repr(std::bit_cast<double>(value));
    case FailureMark::Float32: return float32_repr(static_cast<float>(std::bit_cast<double>(value)));
    case FailureMark::Bool: return value != 0 ? "True" : "False";
    case FailureMark::Minus: return value != 0 ? "-" : "";
    default: return std::to_string(value);
  }
}

/// Takes what follows a mark, if that says anything.
FailureMark take_kind(std::string_view& text) {
  const auto kind = static_cast<FailureMark>(text.empty() ? '\0' : text.front());
  const bool is_formatted = kind == FailureMark::Formatted || kind == FailureMark::FormattedUnsigned;
  if (!is_formatted && (kind < FailureMark::Unsigned || kind > FailureMark::Advice)) return FailureMark::Signed;
  text.remove_prefix(1);
  return kind;
}

std::string describe(const FailureSite& site, const FailureRecord& record) {
  std::string text;
  std::string advice;
  std::string_view rest = site.message;
  for (int used = 0; !rest.empty() && advice.empty();) {
    const char c = rest.front();
    rest.remove_prefix(1);
    if (c != kFailureValueMark) {
      text += c;
    } else if (const FailureMark kind = take_kind(rest); kind == FailureMark::Advice) {
      advice = fmt::format(". {}", rest);
    } else if (kind >= FailureMark::Formatted && used < kFailureValues) {
      const std::string_view specification = rest.substr(0, rest.find(';'));
      rest.remove_prefix(std::min(rest.size(), specification.size() + 1));
      text += NumberFormat::parse(specification)
                  .value_or(NumberFormat())
                  .apply(record.values[used++], kind != FailureMark::Formatted);
    } else if (used < kFailureValues) {
      text += show(record.values[used++], kind);
    }
  }
  // A builtin that is applied as a ufunc has a name in place of a file, and no line.
  const std::string place = site.line > 0 ? fmt::format("{}:{}", site.file, site.line) : site.file;
  return fmt::format("{}{}at {} in block ({}, {}, {}), thread ({}, {}, {}){}", text, text.empty() ? "raised " : ", ",
                     place, record.block[0], record.block[1], record.block[2], record.thread[0], record.thread[1],
                     record.thread[2], advice);
}

}  // namespace

std::string failure_mark(FailureMark kind) {
  if (kind == FailureMark::Signed) return {kFailureValueMark};
  return {kFailureValueMark, static_cast<char>(kind)};
}

KernelError::KernelError(std::string exception, const std::string& detail)
    : Error(ErrorKind::Kernel, exception + ": " + detail), exception_(std::move(exception)) {}

KernelError::KernelError(const FailureSite& site, const FailureRecord& record)
    : KernelError(site.exception, describe(site, record)) {}

}  // namespace kukri::rt
