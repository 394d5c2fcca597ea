// Calls, and the kinds of callee that need the checker: the user's functions, and a run-time choice among functions.
#include "compiler/check/checker.hpp"
#include "compiler/check/foreign.hpp"
#include "compiler/eval/numba/ufunc.hpp"
#include "compiler/types/merge.hpp"

namespace kukri::check {
namespace {

/// What a switch over a choice tests, and the member for each of its cases and then for its default.
struct Dispatch {
  ir::ValueId subject;
  std::vector<std::int64_t> cases;
  std::vector<Type> members;
};

/// Indexing a short tuple selects the tag by comparing the index, and a switch on that index saves comparing twice.
std::optional<Dispatch> dispatch_on_index(ir::Builder& b, const Val& choice) {
  Dispatch dispatch;
  std::vector<Type> unseen = choice.type.members();
  const auto take = [&](ir::ValueId tag) {
    const auto member = std::ranges::find(unseen, b.known(tag).value_or(-1), &Type::slot);
    if (member == unseen.end()) return false;
    dispatch.members.push_back(*member);
    unseen.erase(member);
    return true;
  };
  ir::ValueId tag = choice.id();
  for (; b.function()[tag].op == ir::Op::Select; tag = b.function()[tag].operands[2]) {
    const ir::ValueIds& select = b.function()[tag].operands;
    const ir::Instruction& test = b.function()[select[0]];
    if (test.op != ir::Op::Eq || (!dispatch.cases.empty() && test.operands[0] != dispatch.subject)) return std::nullopt;
    const std::int64_t index = std::ssize(dispatch.cases);
    if (b.known(test.operands[1]) != index || !take(select[1])) return std::nullopt;
    dispatch.subject = test.operands[0];
    dispatch.cases.push_back(index);
  }
  return take(tag) && unseen.empty() ? std::optional(dispatch) : std::nullopt;
}

Dispatch dispatch_on_tag(const Val& choice) {
  Dispatch dispatch{choice.id(), {}, choice.type.members()};
  for (const Type member : dispatch.members) dispatch.cases.push_back(member.slot());
  dispatch.cases.pop_back();
  return dispatch;
}

/// The cases ascend, and the last target is for what is above them. A long switch is halved, since LLVM takes cubic
/// time to place the blocks of one jump table.
void emit_switch(ir::Builder& b, ir::ValueId subject, std::span<const std::int64_t> cases,
                 std::span<const ir::BlockId> targets) {
  constexpr std::size_t kLongestSwitch = 256;
  if (targets.size() <= kLongestSwitch) {
    b.function()[b.block()].cases.assign(cases.begin(), cases.end());
    return b.end(ir::Op::Switch, {subject}, {targets.begin(), targets.end()});
  }
  const std::size_t half = targets.size() / 2;
  const auto [low, high] = b.branch(b.op(ir::Op::SLt, {subject, b.constant(b.type_of(subject), cases[half])}));
  b.move_to(low);
  emit_switch(b, subject, cases.first(half - 1), targets.first(half));
  b.move_to(high);
  emit_switch(b, subject, cases.subspan(half), targets.subspan(half));
}

/// In a kernel a ufunc does one element's work. Where NumPy would find no loop, Numba's ranking picks one.
Val call_ufunc(Checker& c, const eval::Ufunc& ufunc, const Vals& arguments, const builtins::Keywords& keywords) {
  if (ufunc.folds() || ufunc.kind == eval::Ufunc::Kind::Outer) {
    c.error(Code::NotCallable, "{} launches kernels, so only the host can call it",
            ufunc.folds() ? "a reduction" : "a ufunc's outer()")
        .help("call '{}' in a loop", ufunc.function->name())
        .raise();
  }
  const bool has_loops = ufunc.kind == eval::Ufunc::Kind::Elementwise && keywords.empty();
  const auto loop = has_loops ? eval::select_loop(ufunc, builtins::types_of(arguments)) : std::nullopt;
  return call_function(c, loop ? ufunc.loops[*loop] : ufunc.function, arguments, keywords);
}

}  // namespace

// One of several functions, by a switch over direct calls.
Val Checker::call_choice(const Val& choice, const Vals& arguments, const builtins::Keywords& keywords) {
  const Dispatch dispatch = dispatch_on_index(b, choice).value_or(dispatch_on_tag(choice));
  const std::vector<Type>& members = dispatch.members;
  const Span span = b.span;
  const Edge before = flow.leave().front();
  std::vector<ir::BlockId> targets;
  for (std::size_t i = 0; i < members.size(); ++i) targets.push_back(b.new_block());
  emit_switch(b, dispatch.subject, dispatch.cases, targets);

  const Slot slot = flow.new_slot();
  Edges done;
  std::vector<Type> results;
  std::optional<Type> merged;
  for (std::size_t i = 0; i < members.size(); ++i) {
    flow.enter({{targets[i], before.bindings}});
    Val result = builtins::call_value(*this, {members[i], {}}, arguments, keywords);
    b.span = span;
    results.push_back(result.type);
    merged = merged ? merge(*merged, result.type) : result.type;
    if (!merged) {
      const std::size_t rival =
          std::ranges::find_if(results, [&](Type earlier) { return !merge(earlier, result.type); }) - results.begin();
      error(Code::TypeConflict, "{} returns {} and {} returns {}, so a run-time choice between them has no one type",
            members[rival % results.size()].str(), results[rival % results.size()].str(), members[i].str(),
            result.type.str())
          .help("make their results alike, or choose with a constant index")
          .raise();
    }
    flow.assign(slot, std::move(result), span);
    append(done, flow.leave());
  }
  flow.enter(std::move(done));
  Val result = read(slot, "the result");
  flow.release(slot);
  return result;
}

std::optional<Val> Checker::call_users_function(const values::Value& function, const Vals& arguments,
                                                const builtins::Keywords& keywords) {
  if (function.is<values::Function>())
    return call_function(*this, function.share<values::Function>(), arguments, keywords);
  if (function.is<InnerFunction>())
    return call_inner_function(*this, *function.as<InnerFunction>(), arguments, keywords);
  if (function.is<eval::Ufunc>()) return call_ufunc(*this, *function.as<eval::Ufunc>(), arguments, keywords);
  if (function.is<values::Foreign>()) return call_foreign(*this, *function.as<values::Foreign>(), arguments, keywords);
  return std::nullopt;
}

Val check_call(Checker& c, const ast::Call& node) {
  const Val callee = check_expression(c, *node.callee);
  const Vals arguments = check_arguments(c, callee, node.arguments);
  builtins::Keywords keywords;
  for (const auto& [name, value] : node.keywords) {
    if (!name) Diagnostic(Code::Unsupported, value->span, "a kernel cannot use '**' in a call").raise();
    keywords.emplace_back(name, check_expression(c, *value));
  }
  return builtins::call_value(c, callee, arguments, keywords);
}

}  // namespace kukri::check
