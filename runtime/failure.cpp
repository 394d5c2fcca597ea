#include "runtime/failure.hpp"

#include <fmt/core.h>

namespace kukri::rt {
namespace {

std::string describe(const FailureSite& site, const FailureRecord& record) {
  std::string text;
  int used = 0;
  for (const char c : site.message) {
    text += c == kFailureValueMark && used < kFailureValues ? std::to_string(record.values[used++]) : std::string(1, c);
  }
  return fmt::format("{}{}at {}:{} in block ({}, {}, {}), thread ({}, {}, {})", text, text.empty() ? "raised " : ", ",
                     site.file, site.line, record.block[0], record.block[1], record.block[2], record.thread[0],
                     record.thread[1], record.thread[2]);
}

}  // namespace

KernelError::KernelError(std::string exception, const std::string& detail)
    : Error(ErrorKind::Kernel, exception + ": " + detail), exception_(std::move(exception)) {}

KernelError::KernelError(const FailureSite& site, const FailureRecord& record)
    : KernelError(site.exception, describe(site, record)) {}

}  // namespace kukri::rt
