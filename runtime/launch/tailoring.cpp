#include "runtime/launch/tailoring.hpp"

#include <algorithm>
#include <charconv>

#include "runtime/launch/facts.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::rt {
namespace {

using Kind = Formula::Kind;

std::optional<std::int64_t> within_limits(__int128 value) {
  if (value < -kLargestFormula || value > kLargestFormula) return std::nullopt;
  return static_cast<std::int64_t>(value);
}

/// Null if one has no value. The values last until the thread's next call, so that a launch allocates nothing.
const std::int64_t* evaluate(std::span<const Formula> formulas, const Launch& launch,
                             std::span<const std::uint64_t> words) {
  thread_local std::vector<std::int64_t> values;
  values.clear();
  for (const Formula& each : formulas) {
    const std::optional<std::int64_t> value =
        each.is_leaf() ? read_leaf(each, launch, words) : calculate(each.kind, values[each.left], values[each.right]);
    if (!value) return nullptr;
    values.push_back(*value);
  }
  return values.data();
}

}  // namespace

std::optional<std::int64_t> read_leaf(const Formula& leaf, const Launch& launch, std::span<const std::uint64_t> words) {
  if (leaf.kind == Kind::Constant) return within_limits(leaf.left);
  if (leaf.kind != Kind::Word) return extents_of(leaf.kind == Kind::Block ? launch.block : launch.grid)[leaf.left];
  const std::int64_t unused = 64 - leaf.right;
  return within_limits(static_cast<std::int64_t>(words[leaf.left] << unused) >> unused);
}

std::optional<std::int64_t> calculate(Kind kind, std::int64_t left, std::int64_t right) {
  switch (kind) {
    case Kind::Add: return within_limits(__int128{left} + right);
    case Kind::Sub: return within_limits(__int128{left} - right);
    case Kind::Mul: return within_limits(__int128{left} * right);
    case Kind::Min: return std::min(left, right);
    case Kind::Max: return std::max(left, right);
    default: break;
  }
  if (right <= 0) return std::nullopt;
  return left / right - (left % right < 0 ? 1 : 0);
}

bool Tailoring::holds_for(const Launch& launch, std::span<const std::uint64_t> given) const {
  if (formulas.empty()) return true;
  const std::int64_t* const values = evaluate(formulas, launch, given);
  return values != nullptr &&
         std::ranges::all_of(premises, [&](const Premise& each) { return values[each.low] <= values[each.high]; });
}

Launch Tailoring::regroup(const Launch& launch, std::vector<std::uint64_t>& given) const {
  const std::int64_t* const values = evaluate(formulas, launch, given);
  if (values == nullptr) fail(ErrorKind::Internal, "internal error: a variant was given a launch that it does not fit");
  for (const std::size_t word : words) given.push_back(values[word]);
  return {values[blocks], threads, 0, launch.stream};
}

RegroupPolicy RegroupPolicy::read() {
  const std::string text = read_setting(Setting::Regroup);
  if (text.empty()) return {};
  if (text == "off") return {Mode::Off};
  if (text == "always") return {Mode::Always};
  for (const auto& [prefix, mode] : {std::pair(std::string_view("candidate:"), Mode::Candidate),
                                     std::pair(std::string_view("random:"), Mode::Random)}) {
    if (!text.starts_with(prefix)) continue;
    RegroupPolicy policy{mode};
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + prefix.size(), end, policy.number);
    if (stop == end && error == std::errc()) return policy;
  }
  fail(ErrorKind::Value, "KUKRI_REGROUP is '{}', but must be off, always, candidate:N or random:N", text);
}

}  // namespace kukri::rt
