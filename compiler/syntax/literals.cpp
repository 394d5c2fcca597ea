// The values of numbers and strings, and the structure of f-strings.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "compiler/source/encoding.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/syntax/grammar.hpp"

namespace kukri::syntax {

using ast::Kind;
using ast::Node;
using ConstantType = ast::Constant::Type;

namespace {

int digit_value(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : 99;
}

double float_value(const std::string& text) {
  double value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc()) return value;
  // Out of range: the decimal exponent of the first digit tells which way.
  const std::size_t mark = std::min(text.find('e'), text.size());
  const auto point = static_cast<double>(std::min(text.find('.'), mark));
  const double exponent = mark < text.size() ? std::strtod(text.c_str() + mark + 1, nullptr) : 0;
  return point - static_cast<double>(text.find_first_not_of("0.")) + exponent > 0 ? INFINITY : 0.0;
}

/// Decodes the escape whose backslash has been taken off `rest`.
void unescape_one(Span span, std::string_view& rest, bool bytes, std::string& out) {
  static constexpr std::string_view kLetters = "\\'\"abfnrtv";
  static constexpr std::string_view kMeanings = "\\'\"\a\b\f\n\r\t\v";
  const auto add = [&](char32_t c) { bytes ? out.push_back(static_cast<char>(c)) : append_character(out, c); };
  const auto digits = [&](int base, std::size_t least, std::size_t most) {
    char32_t value = 0;
    std::size_t count = 0;
    for (; count < std::min(most, rest.size()) && digit_value(rest[count]) < base; ++count)
      value = value * base + digit_value(rest[count]);
    if (count < least || value > 0x10FFFF)
      syntax_error(span, "this string has a malformed escape; write '\\\\' for a backslash, or use a raw string");
    rest.remove_prefix(count);
    add(value);
  };
  const char c = rest.empty() ? '\0' : rest.front();
  if (digit_value(c) < 8) return digits(8, 1, 3);
  const bool known = c == '\n' || c == 'x' || kLetters.find(c) != std::string_view::npos ||
                     (!bytes && (c == 'u' || c == 'U' || c == 'N'));
  if (!known) return add('\\');
  rest.remove_prefix(1);
  if (c == 'x' || c == 'u' || c == 'U') {
    const std::size_t count = c == 'x' ? 2 : c == 'u' ? 4 : 8;
    digits(16, count, count);
  } else if (c == 'N') {
    const std::size_t close = rest.find('}');
    const auto named = rest.starts_with('{') && close != std::string_view::npos
                           ? character_named(rest.substr(1, close - 1))
                           : std::nullopt;
    if (!named) syntax_error(span, "this string has a '\\N' escape that names no Unicode character");
    rest.remove_prefix(close + 1);
    add(*named);
  } else if (c != '\n') {
    add(kMeanings[kLetters.find(c)]);
  }
}

std::string unescape(Span span, std::string_view text, bool raw, bool bytes) {
  if (bytes && std::ranges::any_of(text, [](char c) { return (c & 0x80) != 0; }))
    syntax_error(span, "a bytes literal can hold only ASCII characters");
  if (raw) return std::string(text);
  std::string out;
  while (!text.empty()) {
    const char c = text.front();
    text.remove_prefix(1);
    c == '\\' ? unescape_one(span, text, bytes, out) : out.push_back(c);
  }
  return out;
}

/// The pieces of a run of adjacent strings, with neighbouring text joined.
class Pieces {
 public:
  Pieces(Cursor& in, bool is_template) : in_(in), is_template_(is_template) {}

  ast::Constant& text(Span span) {
    if (open_ == nullptr) {
      open_ = &in_.begin<ast::Constant>(Kind::Constant, span);
      open_->type = ConstantType::String;
      open_->u_prefix = span.text().starts_with("u'") || span.text().starts_with("u\"");
    }
    return *open_;
  }

  /// Text and fields up to the end of an f-string or of a format specification.
  void read_formatted(bool raw) {
    while (in_.kind() == TokenKind::FStringText || in_.sees("{")) {
      if (in_.sees("{")) {
        read_field(raw);
        continue;
      }
      const Span span = in_.take();
      text({span.file, span.begin, span.begin}).text += unescape(span, span.text(), raw, false);
    }
  }

  Node* joined(Span start) {
    close_text();
    auto& node = in_.begin<ast::Sequence>(is_template_ ? Kind::TemplateStr : Kind::JoinedStr, start);
    node.items = std::move(items_);
    return in_.finish(node);
  }

 private:
  void close_text() {
    if (open_ != nullptr && !open_->text.empty()) items_.push_back(open_);
    open_ = nullptr;
  }

  void read_field(bool raw) {
    const Span opener = in_.take();
    const std::size_t first = in_.position();
    auto& field = in_.begin<ast::FormattedValue>(is_template_ ? Kind::Interpolation : Kind::FormattedValue, opener);
    field.value = yield_or_star_expressions(in_);
    if (is_template_) field.text = in_.text_from(first);
    const bool echoes = in_.accept("=");
    if (echoes) text(opener).text += in_.text_from(first);
    if (in_.sees("!")) {
      const Span mark = in_.take();
      const std::string_view letter = in_.span().text();
      if (in_.kind() != TokenKind::Name || in_.span().begin != mark.end ||
          (letter != "s" && letter != "r" && letter != "a")) {
        in_.expected("'s', 'r' or 'a' right after '!'");
      }
      field.conversion = static_cast<unsigned char>(in_.take().text().front());
    }
    if (in_.sees(":")) {
      const Span colon = in_.take();
      Pieces format(in_, false);
      format.read_formatted(raw);
      field.format = format.joined(colon);
    }
    if (echoes && field.conversion < 0 && field.format == nullptr) field.conversion = 'r';
    in_.expect("}");
    close_text();
    items_.push_back(in_.finish(field));
  }

  Cursor& in_;
  bool is_template_;
  ast::Nodes items_;
  ast::Constant* open_ = nullptr;
};

}  // namespace

Node* number(Cursor& in) {
  auto& node = in.begin<ast::Constant>(Kind::Constant, in.take());
  for (const char c : node.span.text()) {
    if (c != '_') node.text += c >= 'A' ? static_cast<char>(c | 0x20) : c;
  }
  const std::string& text = node.text;
  const int base = text.starts_with("0x") ? 16 : text.starts_with("0o") ? 8 : text.starts_with("0b") ? 2 : 10;
  if (base == 10 && text.find_first_of(".ej") != std::string::npos) {
    node.type = text.ends_with('j') ? ConstantType::Imaginary : ConstantType::Float;
    node.real = float_value(text.substr(0, text.find('j')));
    return &node;
  }
  node.type = ConstantType::Int;
  const int most = base == 10 && text.front() != '0' ? limits::kDecimalDigits : limits::kNumberLength;
  if (std::ssize(text) > most)
    Diagnostic(Code::Limit, node.span, "this integer is longer than the limit of {} digits", most).raise();
  for (const char c : std::string_view(text).substr(base == 10 ? 0 : 2)) {
    node.huge = node.huge || node.integer >= (__int128{1} << 126) / base * 2;
    if (!node.huge) node.integer = node.integer * base + digit_value(c);
  }
  return &node;
}

Node* strings(Cursor& in) {
  const Span start = in.span();
  const auto prefix_has = [](Span span, std::string_view letters) {
    return span.text().find_first_of(letters) < span.text().find_first_of("'\"");
  };
  const bool bytes = prefix_has(start, "bB");
  bool formatted = false;
  const bool is_template = prefix_has(start, "tT");
  Pieces pieces(in, is_template);
  while (in.kind() == TokenKind::String || in.kind() == TokenKind::FStringStart) {
    const bool plain = in.kind() == TokenKind::String;
    const Span span = in.take();
    if (prefix_has(span, "bB") != bytes) syntax_error(span, "bytes and text literals cannot be joined");
    if (prefix_has(span, "tT") != is_template) syntax_error(span, "a template string can be joined only to another");
    if (plain) {
      const std::string_view quoted = span.text().substr(span.text().find_first_of("'\""));
      const std::size_t marks = quoted.size() >= 6 && quoted[1] == quoted[0] ? 3 : 1;
      pieces.text(span).text +=
          unescape(span, quoted.substr(marks, quoted.size() - 2 * marks), prefix_has(span, "rR"), bytes);
    } else {
      formatted = true;
      pieces.read_formatted(prefix_has(span, "rR"));
      if (!in.accept(TokenKind::FStringEnd)) in.expected("the end of the f-string");
    }
  }
  if (formatted) return pieces.joined(start);
  if (bytes) pieces.text(start).type = ConstantType::Bytes;
  return in.finish(pieces.text(start));
}

}  // namespace kukri::syntax
