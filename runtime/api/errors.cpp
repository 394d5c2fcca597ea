#include "runtime/api/errors.hpp"

#include <optional>

#include "runtime/launch/failure.hpp"

namespace kukri::api {
namespace {

static_assert(static_cast<int>(ErrorKind::Internal) + KUKRI_ERROR_COMPILE == KUKRI_ERROR_INTERNAL);

/// An error with what its fields point to.
struct OwnedError : kukri_error {
  std::string text;  ///< Empty only in the error that is made without allocating, and never freed.
  std::vector<Finding> findings;
  std::vector<std::vector<kukri_diagnostic>> views;
  std::vector<kukri_advice> advice_views;
  std::optional<rt::KernelError> raised;
  kukri_exception raised_view;

  const kukri_diagnostic* view_of(const std::vector<Finding>& all) {
    std::vector<kukri_diagnostic>& view = views.emplace_back();
    for (const Finding& each : all)
      view.push_back({each.file.c_str(), each.line, each.column, each.code.c_str(), each.message.c_str()});
    return view.data();
  }
};

kukri_error* from_kernel(const rt::KernelError& thrown) {
  auto* const error = static_cast<OwnedError*>(make_error(KUKRI_ERROR_KERNEL, thrown.what(), {}));
  const auto& [message, file, line, block, thread] = error->raised.emplace(thrown).place();
  error->raised_view = {
      error->raised->exception().c_str(), message.c_str(), file.c_str(), line, {block[0], block[1], block[2]},
      {thread[0], thread[1], thread[2]}};
  error->exception = &error->raised_view;
  return error;
}

kukri_error* translate(std::vector<Finding> findings) {
  try {
    throw;
  } catch (const rt::KernelError& error) {
    return from_kernel(error);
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

kukri_error* make_error(kukri_status status, std::string text, std::vector<Finding> findings) {
  auto error = std::make_unique<OwnedError>();
  error->text = text.empty() ? "an unknown error" : std::move(text);
  error->findings = std::move(findings);
  for (const Finding& each : error->findings) {
    error->advice_views.push_back(
        {each.is_warning ? 1 : 0, each.end_column, each.help.c_str(), error->view_of(each.notes), each.notes.size()});
  }
  static_cast<kukri_error&>(*error) = {
      status, error->text.c_str(), error->view_of(error->findings), error->findings.size(), error->advice_views.data(),
      nullptr};
  return error.release();
}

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
