// How a thread that raises tells the host. Generated code fills in a FailureRecord; the runtime turns it into a
// KernelError at the next synchronisation.
#pragma once

#include <cstdint>
#include <kukri/error.hpp>
#include <string>
#include <vector>

namespace kukri::rt {

inline constexpr int kFailureValues = 8;

/// A place in a kernel that can raise.
struct FailureSite {
  std::string exception;  ///< The Python class, such as "IndexError".
  std::string message;    ///< Text in which each '\1' stands for the next of the record's values.
  std::string file;
  int line = 0;
};

inline constexpr char kFailureValueMark = '\1';
/// What may follow that mark, to say how the value is shown. Advice takes no value: the rest comes after the place.
enum class FailureMark : char { Signed = 0, Unsigned = '\2', Float64, Float32, Bool, Advice };
std::string failure_mark(FailureMark kind);

struct FailureRecord {
  std::uint32_t complete = 0;  ///< Written last.
  std::uint32_t site = 0;
  std::uint64_t module = 0;
  std::uint32_t block[3] = {};
  std::uint32_t thread[3] = {};
  std::int64_t values[kFailureValues] = {};
};

/// The PTX global through which a kernel finds the record. It stays zero when another program loads the PTX.
struct FailureChannel {
  FailureRecord* record = nullptr;   ///< In mapped host memory.
  std::uint32_t* claimed = nullptr;  ///< In device memory: elects the one writer, and releases waiting threads.
  std::uint64_t module = 0;
};
inline constexpr const char* kFailureChannelSymbol = "kukri_failure_channel_v1";

class KernelError : public Error {
 public:
  KernelError(std::string exception, const std::string& detail);
  KernelError(const FailureSite& site, const FailureRecord& record);

  const std::string& exception() const { return exception_; }
  /// what() without the leading class name.
  const char* detail() const { return what() + exception_.size() + 2; }

 private:
  std::string exception_;
};

}  // namespace kukri::rt
