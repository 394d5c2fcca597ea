// datetime64 and timedelta64. Their arithmetic is in semantics/times.cpp.
#include "compiler/builtins/semantics/times.hpp"

#include "compiler/builtins/families/family.hpp"

namespace kukri::builtins {
namespace {

/// Above that of text and of enums, so that a time beside either is refused as it is beside anything else.
constexpr int kPriority = 3;
constexpr std::string_view kAsNumber = "int64(x) gives its count of units";

std::optional<Val> timedelta_unary(Context& c, ast::UnaryOp op, const Val& time) {
  if (op == ast::UnaryOp::Invert) return std::nullopt;
  return op == ast::UnaryOp::USub ? negate_time(c, time) : time;
}

}  // namespace

constinit const Family kDatetimeFamily = {
    .entry_prefix = "datetime64",
    .priority = kPriority,
    .binary = time_operation,
    .compare = compare_times,
    .convert = convert_time,
    .hints = {.truth = "test it with np.isnat()", .as_number = kAsNumber},
};

constinit const Family kTimedeltaFamily = {
    .entry_prefix = "timedelta64",
    .priority = kPriority,
    .unary = timedelta_unary,
    .binary = time_operation,
    .compare = compare_times,
    .truth = is_nonzero,
    .convert = convert_time,
    .hints = {.as_number = kAsNumber},
};

}  // namespace kukri::builtins
