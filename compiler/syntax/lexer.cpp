#include "compiler/syntax/lexer.hpp"

#include <algorithm>
#include <cctype>

#include "compiler/source/diagnostic.hpp"
#include "compiler/source/encoding.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::syntax {
namespace {

constexpr std::string_view kKeywords[] = {"False",  "None",   "True",    "and",      "as",       "assert", "async",
                                          "await",  "break",  "class",   "continue", "def",      "del",    "elif",
                                          "else",   "except", "finally", "for",      "from",     "global", "if",
                                          "import", "in",     "is",      "lambda",   "nonlocal", "not",    "or",
                                          "pass",   "raise",  "return",  "try",      "while",    "with",   "yield"};

// The longest first.
constexpr std::string_view kOperators[] = {
    "**=", "//=", ">>=", "<<=", "...", "!=", "%=", "&=", "**", "*=", "+=", "-=", "->", "//",
    "/=",  ":=",  "<<",  "<=",  "==",  ">=", ">>", "@=", "^=", "|=", ",",  "=",  ".",  ":",
    "+",   "-",   "*",   "/",   "%",   "<",  ">",  "&",  "|",  "^",  "~",  "@",  ";",  "!"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) { return (c & 0x80) != 0 || c == '_' || std::isalnum(c) != 0; }

bool is_string_prefix(std::string_view word) {
  std::string letters(word.substr(0, 3));
  for (char& c : letters) c = static_cast<char>(c | 0x20);
  std::sort(letters.begin(), letters.end());
  return letters == "r" || letters == "u" || letters == "b" || letters == "f" || letters == "br" || letters == "fr" ||
         letters == "t" || letters == "rt";
}

/// For the characters that come with code pasted from a document or a web page.
std::string_view advice_for(char32_t c) {
  if (c >= 0x2018 && c <= 0x201F) return "it is a curly quote; write a straight one";
  if ((c >= 0x2010 && c <= 0x2015) || c == 0x2212) return "it is a dash; write '-'";
  if (c == 0xD7) return "it is a multiplication sign; write '*'";
  if (c == 0xA0 || (c >= 0x2000 && c <= 0x200A) || c == 0x202F || c == 0x3000)
    return "it only looks like a space; write a plain one";
  if (c < ' ' || (c >= 0x200B && c <= 0x200F) || c == 0xFEFF) return "it is invisible; delete it";
  if (c >= 0xFF01 && c <= 0xFF5E) return "it is a full-width form; write the ASCII one";
  return c == '?' ? "a conditional is written 'a if condition else b'" : "";
}

class Lexer {
 public:
  explicit Lexer(const SourceFile& file) : file_(file), text_(file.text()) {}

  std::vector<Token> run() {
    while (start_line()) {
      while (skip_space(), peek() != '\n') token();
      add(TokenKind::Newline, at_++);
    }
    for (; indents_.size() > 1; indents_.pop_back()) add(TokenKind::Dedent, at_);
    add(TokenKind::End, at_);
    return std::move(tokens_);
  }

 private:
  /// Indentation must compare alike whether a tab is worth 8 columns or 1.
  struct Indent {
    int wide = 0, narrow = 0;
  };

  struct Quote {
    std::string_view mark;
    std::uint32_t start;
    bool raw;
  };

  char peek(std::uint32_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  bool sees(std::string_view text) const { return text_.substr(at_).starts_with(text); }
  void add(TokenKind kind, std::uint32_t begin) { tokens_.push_back({kind, begin, at_}); }

  [[noreturn]] void refuse(std::uint32_t where, std::string_view message, Code code = Code::Syntax) const {
    where = std::min<std::uint32_t>(where, text_.size() - 1);
    Diagnostic(code, {&file_, where, where + 1}, "{}", message).raise();
  }

  void skip_comment() {
    if (peek() == '#') at_ = text_.find('\n', at_);
  }

  void continue_line() {
    if (peek(1) != '\n') refuse(at_, "a backslash must be the last character of its line");
    at_ += 2;
    if (peek() == '\0') refuse(at_ - 2, "the file ends after a line continuation");
  }

  /// Skips blank lines, and opens or closes blocks for the next. Returns false at the end of the file.
  bool start_line() {
    while (peek() != '\0') {
      Indent indent;
      int continued_at = 0;
      while (peek() == ' ' || peek() == '\t' || peek() == '\f' || peek() == '\\') {
        if (peek() == '\\') {
          continued_at = continued_at != 0 ? continued_at : indent.wide;
          continue_line();
          continue;
        }
        indent = peek() == '\f' ? Indent{}
                                : Indent{peek() == ' ' ? indent.wide + 1 : indent.wide / 8 * 8 + 8, indent.narrow + 1};
        ++at_;
      }
      skip_comment();
      if (peek() != '\n') {
        set_indent(continued_at != 0 ? Indent{continued_at, continued_at} : indent);
        return true;
      }
      ++at_;
    }
    return false;
  }

  void set_indent(Indent indent) {
    constexpr std::string_view kMixed = "tabs and spaces are mixed in a way that depends on the width of a tab";
    if (indent.wide > indents_.back().wide) {
      if (indent.narrow <= indents_.back().narrow) refuse(at_, kMixed, Code::Indentation);
      if (indents_.size() > limits::kIndentation) {
        refuse(at_, fmt::format("blocks are nested deeper than the limit of {}", limits::kIndentation), Code::Limit);
      }
      indents_.push_back(indent);
      return add(TokenKind::Indent, at_);
    }
    for (; indent.wide < indents_.back().wide; indents_.pop_back()) add(TokenKind::Dedent, at_);
    if (indent.wide != indents_.back().wide)
      refuse(at_, "this line's indentation matches no enclosing block", Code::Indentation);
    if (indent.narrow != indents_.back().narrow) refuse(at_, kMixed, Code::Indentation);
  }

  void skip_space() {
    while (true) {
      skip_comment();
      if (peek() == '\\') {
        continue_line();
      } else if (peek() == ' ' || peek() == '\t' || peek() == '\f' || (peek() == '\n' && !brackets_.empty())) {
        ++at_;
      } else {
        break;
      }
    }
    if (peek() == '\0') refuse(brackets_.back(), fmt::format("'{}' is never closed", text_[brackets_.back()]));
  }

  void token() {
    const char c = peek();
    if (is_digit(c) || (c == '.' && is_digit(peek(1)))) return number();
    if (is_word(c)) return word();
    if (c == '"' || c == '\'') return string(at_);
    if (c == '(' || c == '[' || c == '{') return open_bracket();
    if (c == ')' || c == ']' || c == '}') return close_bracket();
    for (const std::string_view symbol : kOperators) {
      if (symbol.front() == c && sees(symbol)) return this->symbol(symbol.size());
    }
    refuse_character(at_);
  }

  [[noreturn]] void refuse_character(std::uint32_t where) const {
    std::string_view rest = text_.substr(where);
    const char32_t character = take_character(rest);
    const Span span{&file_, where, static_cast<std::uint32_t>(text_.size() - rest.size())};
    const std::string code = fmt::format("U+{:04X}", static_cast<std::uint32_t>(character));
    const bool is_plain = character > ' ' && character < 0x7F;
    Diagnostic(Code::Syntax, span, "the character {} cannot stand here",
               is_plain ? fmt::format("'{}'", span.text()) : code)
        .help("{}", advice_for(character))
        .raise();
  }

  void symbol(std::uint32_t length) {
    at_ += length;
    add(TokenKind::Symbol, at_ - length);
  }

  void open_bracket() {
    if (brackets_.size() >= limits::kBrackets)
      refuse(at_, fmt::format("brackets are nested deeper than the limit of {}", limits::kBrackets), Code::Limit);
    brackets_.push_back(at_);
    symbol(1);
  }

  void close_bracket() {
    if (brackets_.empty()) refuse(at_, fmt::format("'{}' closes nothing", peek()));
    const char opener = text_[brackets_.back()];
    if (peek() != (opener == '(' ? ')' : opener == '[' ? ']' : '}')) {
      refuse(at_,
             fmt::format("'{}' does not match the '{}' on line {}", peek(), opener, file_.line_of(brackets_.back())));
    }
    brackets_.pop_back();
    symbol(1);
  }

  void word() {
    const std::uint32_t begin = at_;
    while (is_word(peek())) {
      std::string_view rest = text_.substr(at_);
      const char32_t c = take_character(rest);
      if (c >= 0x80 && !(at_ == begin ? starts_identifier(c) : continues_identifier(c))) refuse_character(at_);
      at_ = text_.size() - rest.size();
    }
    const std::string_view text = text_.substr(begin, at_ - begin);
    if ((peek() == '"' || peek() == '\'') && is_string_prefix(text)) return string(begin);
    add(std::ranges::binary_search(kKeywords, text) ? TokenKind::Symbol : TokenKind::Name, begin);
  }

  /// One or more digits, with single underscores between them.
  void digits(std::string_view allowed = "0123456789") {
    const auto is_allowed = [&] { return allowed.find(peek()) != std::string_view::npos; };
    while (true) {
      if (!is_allowed()) refuse(at_, "this number is malformed");
      while (is_allowed()) ++at_;
      if (peek() != '_') return;
      ++at_;
    }
  }

  void decimal() {
    const std::uint32_t begin = at_;
    if (peek() != '.') digits();
    const std::uint32_t whole_end = at_;
    if (peek() == '.') {
      ++at_;
      if (is_digit(peek())) digits();
    }
    const std::uint32_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if ((peek() | 0x20) == 'e' && is_digit(peek(1 + sign))) {
      at_ += 1 + sign;
      digits();
    }
    if ((peek() | 0x20) == 'j') ++at_;
    if (at_ == whole_end && text_[begin] == '0' && text_.find_first_not_of("0_", begin) < at_) {
      refuse(begin, "a decimal integer cannot start with 0; octal starts with 0o");
    }
  }

  void number() {
    const std::uint32_t begin = at_;
    const int base = peek() == '0' ? peek(1) | 0x20 : 0;
    if (base == 'x' || base == 'o' || base == 'b') {
      at_ += peek(2) == '_' ? 3 : 2;
      digits(base == 'x' ? "0123456789abcdefABCDEF" : base == 'o' ? "01234567" : "01");
    } else {
      decimal();
    }
    // Python still lets a keyword follow without a space, as in `1if x else 2`.
    const auto keyword = [&](std::string_view word) { return sees(word) && !is_word(peek(word.size())); };
    const bool excused = sees("if") || sees("in") || sees("is") || keyword("and") || keyword("else") ||
                         keyword("for") || keyword("not") || keyword("or");
    if (is_word(peek()) && !excused) refuse(at_, "this number is malformed");
    add(TokenKind::Number, begin);
  }

  void string(std::uint32_t begin) {
    const std::string_view prefix = text_.substr(begin, at_ - begin);
    const Quote quote{text_.substr(at_, peek(1) == peek() && peek(2) == peek() ? 3 : 1), begin,
                      prefix.find_first_of("rR") != std::string_view::npos};
    at_ += quote.mark.size();
    const bool formatted = prefix.find_first_of("fFtT") != std::string_view::npos;
    if (formatted) {
      add(TokenKind::FStringStart, begin);
      fstring_text(quote, 0);
      begin = at_;
    }
    while (!sees(quote.mark)) {
      require_open(quote);
      at_ += peek() == '\\' && peek(1) != '\0' ? 2 : 1;
    }
    at_ += quote.mark.size();
    add(formatted ? TokenKind::FStringEnd : TokenKind::String, begin);
  }

  void require_open(const Quote& quote) const {
    if (peek() == '\0' || (peek() == '\n' && quote.mark.size() == 1))
      refuse(quote.start, "this string is never closed");
  }

  void fstring_escape(const Quote& quote) {
    if (!quote.raw && sees("\\N{")) {
      while (peek() != '}' && !sees(quote.mark)) {
        require_open(quote);
        ++at_;
      }
      at_ += peek() == '}' ? 1 : 0;
    } else {
      at_ += peek(1) == '{' || peek(1) == '}' || peek(1) == '\0' ? 1 : 2;
    }
  }

  /// Text and fields up to the closing quote or, `depth` format specifications down, the closing brace.
  void fstring_text(const Quote& quote, int depth) {
    std::uint32_t begin = at_;
    const auto flush = [&] {
      if (at_ > begin) add(TokenKind::FStringText, begin);
    };
    while (!sees(quote.mark) && !(depth > 0 && (peek() == '}' || (peek() == '\n' && quote.mark.size() == 1)))) {
      require_open(quote);
      if (depth == 0 && (sees("{{") || sees("}}"))) {
        ++at_;
        flush();
        begin = ++at_;
      } else if (peek() == '{') {
        flush();
        fstring_field(quote, depth);
        begin = at_;
      } else if (peek() == '}') {
        refuse(at_, "a single '}' is not allowed in an f-string; write '}}'");
      } else if (peek() == '\\') {
        fstring_escape(quote);
      } else {
        ++at_;
      }
    }
    flush();
  }

  void fstring_field(const Quote& quote, int depth) {
    if (depth > 2) refuse(at_, "f-string fields are nested too deeply");
    open_bracket();
    const std::size_t level = brackets_.size();
    while (brackets_.size() >= level) {
      skip_space();
      if (peek() != ':' || brackets_.size() > level) {
        token();
        continue;
      }
      symbol(1);
      fstring_text(quote, depth + 1);
      if (sees(quote.mark)) refuse(at_, "this f-string field needs a closing '}'");
    }
  }

  const SourceFile& file_;
  std::string_view text_;
  std::uint32_t at_ = 0;
  std::vector<Token> tokens_;
  std::vector<Indent> indents_ = {Indent{}};
  std::vector<std::uint32_t> brackets_;
};

}  // namespace

std::vector<Token> tokenize(const SourceFile& file) { return Lexer(file).run(); }

}  // namespace kukri::syntax
