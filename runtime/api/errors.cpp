#include "runtime/api/errors.hpp"

namespace kukri::api {
namespace {

static_assert(static_cast<int>(ErrorKind::Internal) + KUKRI_ERROR_COMPILE == KUKRI_ERROR_INTERNAL);

/// An error with what its fields point to.
struct OwnedError : kukri_error {
  std::string text;  ///< Empty only in the error that is made without allocating, and never freed.
  std::vector<Finding> findings;
  std::vector<kukri_diagnostic> views;
};

kukri_error* make_error(kukri_status status, std::string text, std::vector<Finding> findings) {
  auto error = std::make_unique<OwnedError>();
  error->text = text.empty() ? "an unknown error" : std::move(text);
  error->findings = std::move(findings);
  for (const Finding& each : error->findings)
    error->views.push_back({each.file.c_str(), each.line, each.column, each.code.c_str(), each.message.c_str()});
  static_cast<kukri_error&>(*error) = {status, error->text.c_str(), error->views.data(), error->views.size()};
  return error.release();
}

kukri_error* translate(std::vector<Finding> findings) {
  try {
    throw;
  } catch (const Error& error) {
    return make_error(KUKRI_ERROR_COMPILE + static_cast<int>(error.kind()), error.what(), std::move(findings));
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return make_error(KUKRI_ERROR_INTERNAL, fmt::format("internal error: {}", error.what()), {});
  } catch (...) {
    return make_error(KUKRI_ERROR_INTERNAL, {}, {});
  }
}

}  // namespace

kukri_error* current_error(std::vector<Finding> findings) noexcept {
  try {
    return translate(std::move(findings));
  } catch (...) {
    static OwnedError out_of_memory{{KUKRI_ERROR_DEVICE, "out of memory on the host", nullptr, 0}};
    return &out_of_memory;
  }
}

}  // namespace kukri::api

void kukri_error_free(kukri_error* error) {
  const auto* const owned = static_cast<kukri::api::OwnedError*>(error);
  if (owned != nullptr && !owned->text.empty()) delete owned;
}
