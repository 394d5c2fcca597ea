// Calls: finding out what kind of thing is called.
#include "compiler/builtins/classes.hpp"
#include "compiler/check/checker.hpp"
#include "compiler/check/foreign.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::check {
namespace {

/// One of several functions, by a switch over direct calls.
Val call_choice(Checker& c, const Val& callee, const Vals& arguments, const builtins::Keywords& keywords) {
  const std::vector<Type>& members = callee.type.members();
  const Span span = c.b.span;
  const Edge before = c.flow.leave().front();
  std::vector<ir::BlockId> targets;
  for (const Type member : members) {
    targets.push_back(c.b.new_block());
    if (member != members.back()) c.b.function()[before.block].cases.push_back(member.slot());
  }
  c.b.end(ir::Op::Switch, {callee.id()}, targets);

  const Slot slot = c.flow.new_slot();
  Edges done;
  std::vector<Type> results;
  std::optional<Type> merged;
  for (std::size_t i = 0; i < members.size(); ++i) {
    c.flow.enter({{targets[i], before.bindings}});
    Val result = call_value(c, {members[i], {}}, arguments, keywords);
    c.b.span = span;
    results.push_back(result.type);
    merged = merged ? merge(*merged, result.type) : result.type;
    if (!merged) {
      const std::size_t rival =
          std::ranges::find_if(results, [&](Type earlier) { return !merge(earlier, result.type); }) - results.begin();
      c.error(Code::TypeConflict, "{} returns {} and {} returns {}, so a run-time choice between them has no one type",
              members[rival % results.size()].str(), results[rival % results.size()].str(), members[i].str(),
              result.type.str())
          .help("make their results alike, or choose with a constant index")
          .raise();
    }
    c.flow.assign(slot, std::move(result), span);
    append(done, c.flow.leave());
  }
  c.flow.enter(std::move(done));
  Val result = c.read(slot, "the result");
  c.flow.release(slot);
  return result;
}

}  // namespace

Val call_value(Checker& c, const Val& callee, const Vals& arguments, const builtins::Keywords& keywords) {
  if (callee.type.is(TypeKind::Optional)) return call_value(c, builtins::operand_of(c, callee), arguments, keywords);
  if (callee.type.is(TypeKind::Choice)) return call_choice(c, callee, arguments, keywords);
  if (callee.type.is(Form::Method)) {
    Vals all = builtins::members_of(callee);
    all.insert(all.end(), arguments.begin(), arguments.end());
    return call_value(c, all.front(), {all.begin() + 1, all.end()}, keywords);
  }
  const eval::Value target = callee.type.is(TypeKind::Constant) ? c.unit.constants[callee.type] : eval::Value();
  if (target.is<eval::Function>()) return call_function(c, target.share<eval::Function>(), arguments, keywords);
  if (target.is<InnerFunction>()) return call_inner_function(c, *target.as<InnerFunction>(), arguments, keywords);
  if (target.is<eval::Foreign>()) return call_foreign(c, *target.as<eval::Foreign>(), arguments, keywords);
  if (const std::optional<Val> made = builtins::call_class(c, target, arguments, keywords)) return *made;
  if (target.is<eval::Builtin>())
    return builtins::call_builtin(c, target.as<eval::Builtin>()->path.str(), arguments, keywords);
  if (target.is<eval::TypeValue>() && keywords.empty())
    return builtins::construct(c, target.as<eval::TypeValue>()->type, arguments);
  c.error(Code::NotCallable, "{} cannot be called{}", callee.type.str(),
          target.is<eval::TypeValue>()         ? " with keywords"
          : callee.type.is(TypeKind::Constant) ? " in a kernel"
                                               : "")
      .raise();
}

Val check_call(Checker& c, const ast::Call& node) {
  const Val callee = check_expression(c, *node.callee);
  const Vals arguments = check_arguments(c, callee, node.arguments);
  builtins::Keywords keywords;
  for (const auto& [name, value] : node.keywords) {
    if (!name) Diagnostic(Code::Unsupported, value->span, "a kernel cannot use '**' in a call").raise();
    keywords.emplace_back(name, check_expression(c, *value));
  }
  return call_value(c, callee, arguments, keywords);
}

}  // namespace kukri::check
