#include "compiler/ir/words.hpp"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "runtime/support/fail.hpp"

namespace kukri::ir {

void Words::advance() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
  if (rest_.starts_with(';')) rest_ = {};
  std::size_t length = std::max<std::size_t>(rest_.find_first_of(" \t\r[](),:=;"), 1);
  if (rest_.starts_with('"')) {
    for (length = 1; length < rest_.size() && rest_[length] != '"';) length += rest_[length] == '\\' ? 2 : 1;
    ++length;
  }
  next_ = rest_.substr(0, length);
  rest_.remove_prefix(next_.size());
}

std::string Words::take() {
  if (at_end()) refuse("the line ends too soon");
  std::string word(next_);
  advance();
  if (!word.starts_with('"')) return word;
  const nlohmann::json text = nlohmann::json::parse(word, nullptr, false);
  if (!text.is_string()) refuse("a string is malformed");
  return text.get<std::string>();
}

bool Words::accept(std::string_view word) {
  if (next_ != word) return false;
  advance();
  return true;
}

void Words::expect(std::string_view word) {
  if (!accept(word)) refuse(fmt::format("expected '{}', not '{}'", word, next_));
}

std::int64_t Words::keyed(std::string_view key) {
  expect(key);
  expect("=");
  return integer(take());
}

std::int64_t Words::integer(std::string_view word, int base) const {
  const bool is_negative = word.starts_with('-');
  const std::string_view digits = word.substr(is_negative ? 1 : 0);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (error != std::errc() || end != digits.data() + digits.size()) refuse(fmt::format("'{}' is no number", word));
  return static_cast<std::int64_t>(is_negative ? -value : value);
}

void Words::refuse(std::string_view why) const { fail(ErrorKind::Value, "line {} of the IR: {}", line_.line(), why); }

}  // namespace kukri::ir
