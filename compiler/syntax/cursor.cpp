#include "compiler/syntax/cursor.hpp"

#include <algorithm>

#include "compiler/source/encoding.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::syntax {

void syntax_error(Span span, std::string_view message) { Diagnostic(Code::Syntax, span, "{}", message).raise(); }

Span Cursor::take() {
  const Span taken = span();
  if (kind() < TokenKind::Newline) last_end_ = taken.end;
  ++next_;
  return taken;
}

bool Cursor::accept(std::string_view symbol) {
  const bool found = sees(symbol);
  if (found) take();
  return found;
}

bool Cursor::accept(TokenKind wanted) {
  const bool found = kind() == wanted;
  if (found) take();
  return found;
}

void Cursor::expect(std::string_view symbol) {
  if (!accept(symbol)) expected(fmt::format("'{}'", symbol));
}

Name Cursor::expect_name() {
  if (kind() != TokenKind::Name) expected("a name");
  return Name(normalize_identifier(take().text()));
}

void Cursor::expected(std::string_view what) const {
  std::string found = fmt::format("'{}'", span().text());
  if (kind() == TokenKind::Indent)
    Diagnostic(Code::Indentation, span(), "this line is indented, but no block starts here").raise();
  if (kind() == TokenKind::String || kind() == TokenKind::FStringStart) found = "a string";
  if (kind() >= TokenKind::Newline)
    found = kind() == TokenKind::Newline ? "the end of the line" : "the end of the block";
  syntax_error(span(), fmt::format("expected {}, found {}", what, found));
}

void Cursor::leave_scope(ast::Names& outer) {
  const ast::Names& inner = *std::exchange(names_, &outer);
  const auto append = [](auto& to, const auto& from) { to.insert(to.end(), from.begin(), from.end()); };
  append(outer.reads, inner.reads);
  append(outer.nested_nonlocals, inner.nested_nonlocals);
  for (const ast::Names::Use& binding : inner.bindings) {
    if (std::ranges::find(inner.nonlocals, binding.name) != inner.nonlocals.end())
      outer.nested_nonlocals.push_back(binding.name);
  }
}

bool Cursor::attempt(const std::function<void()>& parse) {
  const std::size_t next = next_;
  ast::Names* const names = names_;
  const std::size_t bindings = names->bindings.size();
  const std::size_t functions = tree_.functions.size();
  try {
    parse();
    return true;
  } catch (const CompileError& error) {
    if (error.diagnostics().front().code != Code::Syntax) throw;
    next_ = next;
    names_ = names;
    names->bindings.resize(bindings);
    tree_.functions.resize(functions);
    return false;
  }
}

void Cursor::Nesting::deepen() {
  if (++cursor_.depth_ > limits::kSyntaxDepth) {
    Diagnostic(Code::Limit, cursor_.span(), "this is nested deeper than the limit of {} levels", limits::kSyntaxDepth)
        .raise();
  }
}

}  // namespace kukri::syntax
