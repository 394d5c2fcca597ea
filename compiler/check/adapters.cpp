// `zip`, `enumerate` and `reversed` are sequences to the checker, which lets them nest and be unrolled. Python's are
// used up by one pass, which shows only in a variable that is read more than once.
#include "compiler/builtins/semantics/iteration.hpp"
#include "compiler/check/checker.hpp"

namespace kukri::check {
namespace {

/// The parser lists a target among the reads too.
std::vector<Span> reads_of(const ast::Names& names, Name name) {
  std::vector<Span> spans;
  for (const ast::Names::Use& read : names.reads) {
    const auto is_here = [&](const ast::Names::Use& binding) { return binding.span.begin == read.span.begin; };
    if (read.name == name && std::ranges::none_of(names.bindings, is_here)) spans.push_back(read.span);
  }
  return spans;
}

/// Whether a loop among these statements can run `read` again without running `binding` again.
bool repeats(const ast::Nodes& body, Span read, Span binding) {
  const auto holder = std::ranges::find_if(body, [&](const ast::Node* each) { return each->span.contains(read); });
  if (holder == body.end()) return false;
  if (const auto* const loop = dynamic_cast<const ast::Loop*>(*holder)) {
    const bool is_read_once = loop->target != nullptr && loop->subject->span.contains(read);
    if (!is_read_once && !loop->span.contains(binding)) return true;
    return repeats(loop->body, read, binding) || repeats(loop->orelse, read, binding);
  }
  if (const auto* const branch = dynamic_cast<const ast::If*>(*holder))
    return repeats(branch->body, read, binding) || repeats(branch->orelse, read, binding);
  if (const auto* const match = dynamic_cast<const ast::Match*>(*holder))
    return std::ranges::any_of(match->cases, [&](const auto& each) { return repeats(each.body, read, binding); });
  return (*holder)->kind == ast::Kind::FunctionDef;
}

}  // namespace

Val used_up_by_reading(Checker& c, Name name, Span where, Val value) {
  const bool is_adapter = value.type.is(Form::Zip) || value.type.is(Form::Enumerate) || value.type.is(Form::Reversed);
  if (!is_adapter || c.b.function().is_builtin) return value;
  const ast::Function& definition = c.frame().definition;
  const std::vector<Span> reads = reads_of(definition.names, name);
  const bool may_be_read_twice = reads.size() > 1 || (reads.size() == 1 && repeats(definition.body, reads[0], where));
  return may_be_read_twice ? builtins::iterator_over(c, value) : value;
}

}  // namespace kukri::check
