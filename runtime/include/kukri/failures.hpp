// The errors that say more than kukri::Error does, and how the C API's errors become exceptions.
#pragma once

#include <kukri/runtime.h>

#include <array>
#include <kukri/error.hpp>
#include <memory>
#include <string>
#include <vector>

namespace kukri {

/// The Error for a fault that has places in the source.
class SourceError : public Error {
 public:
  struct Note {
    std::string file;  ///< Empty if there is no place.
    int line, column;
    std::string message;
  };

  struct Diagnostic {
    std::string file;
    int line, column;
    std::string code, message;
    bool is_warning = false;
    int end_column = 0;
    std::string help = {};
    std::vector<Note> notes = {};
  };

  SourceError(const std::string& message, std::vector<Diagnostic> diagnostics)
      : Error(ErrorKind::Compile, message),
        diagnostics_(std::make_shared<const std::vector<Diagnostic>>(std::move(diagnostics))) {}

  const std::vector<Diagnostic>& diagnostics() const { return *diagnostics_; }

 private:
  std::shared_ptr<const std::vector<Diagnostic>> diagnostics_;
};

using Warning = SourceError::Diagnostic;

/// The Error for what a kernel's thread raised.
class KernelException : public Error {
 public:
  struct Raised {
    std::string type, message;
    std::string file;  ///< Empty unless one thread raised it at one line.
    int line;
    std::array<std::uint32_t, 3> block, thread;
  };

  KernelException(const std::string& message, Raised raised)
      : Error(ErrorKind::Kernel, message), raised_(std::make_shared<const Raised>(std::move(raised))) {}

  const Raised& raised() const { return *raised_; }

 private:
  std::shared_ptr<const Raised> raised_;
};

/// Not part of the API.
namespace detail {

inline std::vector<SourceError::Diagnostic> diagnostics_of(const kukri_error* error) {
  std::vector<SourceError::Diagnostic> all;
  for (std::size_t i = 0; error != nullptr && i < error->diagnostic_count; ++i) {
    const kukri_diagnostic& each = error->diagnostics[i];
    const kukri_advice& advice = error->advice[i];
    all.push_back({each.file, each.line, each.column, each.code, each.message, advice.is_warning != 0,
                   advice.end_column, advice.help});
    for (const kukri_diagnostic* note = advice.notes; note != advice.notes + advice.note_count; ++note)
      all.back().notes.push_back({note->file, note->line, note->column, note->message});
  }
  return all;
}

inline void throw_if(kukri_error* failed) {
  if (failed == nullptr) return;
  const std::unique_ptr<kukri_error, void (*)(kukri_error*)> error(failed, kukri_error_free);
  if (const kukri_exception* const raised = error->exception) {
    throw KernelException(error->message, {raised->type, raised->message, raised->file, raised->line,
                                           std::to_array(raised->block), std::to_array(raised->thread)});
  }
  if (error->diagnostic_count > 0) throw SourceError(error->message, diagnostics_of(failed));
  throw Error(static_cast<ErrorKind>(error->status - KUKRI_ERROR_COMPILE), error->message);
}

/// Calls a C function whose last parameter receives a handle.
template <class Handle, class Make, class... Args>
std::shared_ptr<Handle> own(void (*free)(Handle*), Make make, Args... args) {
  Handle* handle = nullptr;
  throw_if(make(args..., &handle));
  return {handle, free};
}

}  // namespace detail
}  // namespace kukri
