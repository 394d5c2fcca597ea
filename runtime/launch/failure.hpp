// How a thread that raises tells the host. Generated code fills in a FailureRecord; the runtime turns it into a
// KernelError at the next synchronisation.
#pragma once

#include <array>
#include <cstdint>
#include <kukri/error.hpp>
#include <memory>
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
/// After the last two comes a NumberFormat, up to a ';'.
enum class FailureMark : char {
  Signed = 0,
  Unsigned = '\2',
  Float64,
  Float32,
  Bool,
  Minus,
  Advice,
  Formatted = '\16',
  FormattedUnsigned
};
std::string failure_mark(FailureMark kind);

/// A site's message, taken apart.
struct FailureMessage {
  struct Value {
    std::string before;
    FailureMark kind;
    std::string format;
  };

  explicit FailureMessage(std::string_view marked);

  std::vector<Value> values;
  std::string after, advice;
};

struct FailureRecord {
  std::uint32_t complete = 0;  ///< Written last.
  std::uint32_t site = 0;
  std::uint64_t module = 0;
  std::uint32_t block[3] = {};
  std::uint32_t thread[3] = {};
  std::int64_t values[kFailureValues] = {};
};

/// How many pairs of a host thread and a stream a device tells apart: see origins.hpp. Nothing ever fails in number 0.
inline constexpr std::uint32_t kOrigins = 1024, kVersion1Origin = 1, kFirstOrigin = 2;

/// A kernel that kukri launches on a GPU, and that can raise, takes a 32-bit ticket after its own parameters. Its low
/// half is the number of the launch's origin, and its high half that of the host thread's alarm.
inline constexpr int kTicketShift = 16;

/// In device memory.
struct FailureFlags {
  /// Elects the one thread that writes the origin's record, and releases the origin's threads that wait.
  std::uint32_t claims[kOrigins] = {};
  /// 1 once a launch of the host thread has raised, and then the time at which a spin loop first saw that.
  std::uint64_t alarms[kOrigins] = {};
};

/// A spin loop may be waiting for a launch in another stream, which has raised. It ends this long after the alarm, with
/// a record of its own.
inline constexpr std::int64_t kPatienceNanoseconds = 1'000'000'000;
inline constexpr std::uint32_t kGaveUpSite = 0xFFFFFFFF;
inline constexpr const char* kGaveUpMessage =
    "a kernel gave up waiting in a spin loop, because another launch by the same thread raised an exception";

/// The PTX global through which a kernel finds the rest. It stays zero when another program loads the PTX.
struct FailureChannel {
  FailureRecord* records = nullptr;  ///< One for each origin, in mapped host memory.
  std::uint64_t flags = 0;           ///< The address of the FailureFlags.
  std::uint64_t module = 0;
};
inline constexpr const char* kFailureChannelSymbol = "kukri_failure_channel_v2";
/// A kernel of ABI version 1 takes no ticket. Its channel points at one record and one claim.
inline constexpr const char* kVersion1ChannelSymbol = "kukri_failure_channel_v1";

class KernelError : public Error {
 public:
  KernelError(std::string exception, const std::string& detail);
  KernelError(const FailureSite& site, const FailureRecord& record);

  const std::string& exception() const { return exception_; }
  /// what() without the leading class name.
  const char* detail() const { return what() + exception_.size() + 2; }

  struct Place {
    std::string message;    ///< As it was raised.
    std::string file = {};  ///< Empty unless one thread raised it at one line.
    int line = 0;
    std::array<std::uint32_t, 3> block = {}, thread = {};
  };
  const Place& place() const { return *place_; }

 private:
  std::string exception_;
  std::shared_ptr<const Place> place_;
};

}  // namespace kukri::rt
