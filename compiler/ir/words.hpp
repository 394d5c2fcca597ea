// One line of the IR's text, taken a word at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "compiler/source/file.hpp"

namespace kukri::ir {

/// A word is one of `[](),:=`, a string in JSON's quotes, or a run of anything else. A `;` starts a comment.
class Words {
 public:
  explicit Words(Span line) : rest_(line.text()), line_(line) { advance(); }

  Span span() const { return line_; }
  bool at_end() const { return next_.empty(); }
  std::string_view peek() const { return next_; }
  /// A string comes without its quotes.
  std::string take();
  /// Takes the next word if it is this one.
  bool accept(std::string_view word);
  void expect(std::string_view word);
  /// Takes `key=NUMBER`.
  std::int64_t keyed(std::string_view key);

  std::int64_t integer(std::string_view word, int base = 10) const;
  [[noreturn]] void refuse(std::string_view why) const;

 private:
  void advance();

  std::string_view rest_, next_;
  Span line_;
};

}  // namespace kukri::ir
