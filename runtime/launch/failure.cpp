#include "runtime/launch/failure.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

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

std::string filled(const FailureMessage& message, const FailureRecord& record) {
  std::string text;
  const std::int64_t* value = record.values;
  for (const auto& [before, kind, format] : message.values) {
    text += before +
            (kind < FailureMark::Formatted
                 ? show(*value, kind)
                 : NumberFormat::parse(format).value_or(NumberFormat()).apply(*value, kind != FailureMark::Formatted));
    ++value;
  }
  return text + message.after;
}

std::string describe(const FailureSite& site, const FailureRecord& record) {
  const FailureMessage message(site.message);
  const std::string text = filled(message, record);
  const std::string advice = message.advice.empty() ? "" : ". " + message.advice;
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

FailureMessage::FailureMessage(std::string_view marked) {
  while (!marked.empty()) {
    const char c = marked.front();
    marked.remove_prefix(1);
    if (c != kFailureValueMark) {
      after += c;
    } else if (const FailureMark kind = take_kind(marked); kind == FailureMark::Advice) {
      advice = std::exchange(marked, {});
    } else if (values.size() < kFailureValues) {
      const std::string_view format = kind >= FailureMark::Formatted ? marked.substr(0, marked.find(';')) : "";
      if (kind >= FailureMark::Formatted) marked.remove_prefix(std::min(marked.size(), format.size() + 1));
      values.push_back({std::exchange(after, {}), kind, std::string(format)});
    }
  }
}

KernelError::KernelError(std::string exception, const std::string& detail)
    : Error(ErrorKind::Kernel, exception + ": " + detail),
      exception_(std::move(exception)),
      place_(std::make_shared<Place>(Place{detail})) {}

KernelError::KernelError(const FailureSite& site, const FailureRecord& record)
    : KernelError(site.exception, describe(site, record)) {
  place_ = std::make_shared<Place>(Place{filled(FailureMessage(site.message), record), site.file, site.line,
                                         std::to_array(record.block), std::to_array(record.thread)});
}

}  // namespace kukri::rt
