#include "compiler/eval/numpy/float_errors.hpp"

#include <algorithm>
#include <cfenv>
#include <cfloat>
#include <cmath>

#include "compiler/eval/effects/effects.hpp"

namespace kukri::eval {
namespace {

constexpr int kFlags = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW;

thread_local bool is_noted = false;

void reset(bool has_seen_any) {
  if (std::fetestexcept(kFlags) != 0) std::feclearexcept(kFlags);
  is_noted = has_seen_any;
}

/// The dict of NumPy's settings as they were.
bool is_saved_settings(std::string_view path) { return path == "numpy.seterr()" || path == "numpy.geterr()"; }

bool is_quiet(const std::string& action) { return action != "raise" && action != "call" && action != "log"; }

bool may_set_numpy_to_raise(const PossibleArguments& arguments) {
  if (arguments.spread && !is_saved_settings(arguments.spread->sole_path())) return true;
  const auto has_quiet_text = [](const auto& entry) { return is_quiet(entry.second); };
  return std::ranges::count_if(arguments.texts, has_quiet_text) < std::ssize(arguments.positional) ||
         std::ranges::count_if(arguments.keyword_texts, has_quiet_text) < std::ssize(arguments.keywords);
}

bool may_filter_as_error(const PossibleArguments& arguments) {
  if (arguments.texts.contains(0)) return arguments.texts.at(0) == "error";
  if (arguments.keyword_texts.contains("action")) return arguments.keyword_texts.at("action") == "error";
  const auto is_action = [](const auto& keyword) { return keyword.first == "action"; };
  return !arguments.positional.empty() || arguments.spread || std::ranges::any_of(arguments.keywords, is_action);
}

bool adds_filter(std::string_view path) {
  return path == "warnings.simplefilter" || path == "warnings.filterwarnings" || path == "warnings.catch_warnings";
}

}  // namespace

bool controls_errors(std::string_view path) {
  return path.starts_with("numpy.seterr") || path.starts_with("numpy.geterr()") || path == "numpy.errstate" ||
         adds_filter(path) || path.starts_with("warnings.filters");
}

bool may_make_errors_raise(std::string_view path, const PossibleArguments& arguments) {
  if (path == "numpy.seterr" || path == "numpy.errstate") return may_set_numpy_to_raise(arguments);
  return !adds_filter(path) || may_filter_as_error(arguments);
}

void note_float_error() { is_noted = true; }

void note_narrowing(double value, Scalar type) {
  constexpr double kLeastHalf = 0x1p-14;
  constexpr double kGreatestHalf = 65504;
  if (type == Scalar::Float64 || type == Scalar::Complex128 || value == 0 || !std::isfinite(value)) return;
  const bool is_half = type == Scalar::Float16;
  const double size = std::fabs(value);
  if (size < (is_half ? kLeastHalf : FLT_MIN) || size > (is_half ? kGreatestHalf : FLT_MAX)) note_float_error();
}

FloatErrorWatch::FloatErrorWatch() : outer_has_seen_any_(has_seen_any()) { reset(false); }
FloatErrorWatch::~FloatErrorWatch() { reset(outer_has_seen_any_); }

bool FloatErrorWatch::has_seen_any() { return is_noted || std::fetestexcept(kFlags) != 0; }

}  // namespace kukri::eval
