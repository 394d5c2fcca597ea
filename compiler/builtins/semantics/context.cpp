#include "compiler/builtins/semantics/context.hpp"

namespace kukri::builtins {

using ir::Op;
using ir::ValueId;

void Context::raise(std::string exception, std::string message, ir::ValueIds values) {
  std::vector<rt::FailureSite>& sites = unit.program.failure_sites;
  sites.push_back({std::move(exception), std::move(message), b.span.file->path(), b.span.line()});
  b.end(Op::Fail, std::move(values), {}, std::ssize(sites) - 1);
}

void Context::raise_if(ValueId condition, std::string exception, std::string message, ir::ValueIds values) {
  if (b.known_truth(condition) == false) return;
  const auto [failing, passing] = b.branch(condition);
  b.move_to(failing);
  raise(std::move(exception), std::move(message), std::move(values));
  b.move_to(passing);
}

void Context::raise_unless(ValueId condition, std::string exception, std::string message, ir::ValueIds values) {
  if (b.known_truth(condition) == true) return;
  std::vector<rt::FailureSite>& sites = unit.program.failure_sites;
  sites.push_back({std::move(exception), std::move(message), b.span.file->path(), b.span.line()});
  values.insert(values.begin(), condition);
  b.emit(Op::Check, Repr::Void, std::move(values), std::ssize(sites) - 1);
}

ValueId Context::new_global(ir::Global global) {
  global.span = b.span;
  unit.program.globals.push_back(std::move(global));
  return b.global(unit.program.globals.size() - 1);
}

ValueId Context::text(std::string_view text) {
  return new_global(
      {.space = ir::Global::Space::Text, .size = std::ssize(text) + 1, .bytes = std::string(text) + '\0'});
}

ValueId Context::library(std::string_view name, Repr result, ir::ValueIds arguments) {
  return b.emit(Op::Library, result, std::move(arguments), unit.program.intern(name));
}

void Context::either(ValueId condition, const std::function<void()>& yes, const std::function<void()>& no) {
  if (const std::optional<bool> known = b.known_truth(condition)) return *known ? yes() : no();
  const auto [taken, other] = b.branch(condition);
  const ir::BlockId after = b.new_block();
  for (const ir::BlockId block : {taken, other}) {
    b.move_to(block);
    block == taken ? yes() : no();
    b.jump(after);
  }
  b.move_to(after);
}

void Context::repeat(ValueId count, const std::function<void(ValueId)>& body) {
  const ir::BlockId header = b.new_block();
  const ValueId index = b.parameter(header, Repr::I64);
  b.jump(header, {b.i64(0)});
  b.move_to(header);
  const auto [inside, after] = b.branch(b.op(Op::SLt, {index, count}));
  b.move_to(inside);
  body(index);
  b.jump(header, {b.exact(Op::Add, index, b.i64(1))});
  b.move_to(after);
}

}  // namespace kukri::builtins
