// Calls: finding out what kind of thing is called.
#include "compiler/builtins/semantics/classes.hpp"
#include "compiler/builtins/semantics/emitter.hpp"
#include "compiler/check/checker.hpp"
#include "compiler/check/foreign.hpp"
#include "compiler/eval/numba/ufunc.hpp"
#include "compiler/types/merge.hpp"
#include "runtime/support/text.hpp"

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

/// One of several functions, by a switch over direct calls.
Val call_choice(Checker& c, const Val& callee, const Vals& arguments, const builtins::Keywords& keywords) {
  const Dispatch dispatch = dispatch_on_index(c.b, callee).value_or(dispatch_on_tag(callee));
  const std::vector<Type>& members = dispatch.members;
  const Span span = c.b.span;
  const Edge before = c.flow.leave().front();
  std::vector<ir::BlockId> targets;
  for (std::size_t i = 0; i < members.size(); ++i) targets.push_back(c.b.new_block());
  emit_switch(c.b, dispatch.subject, dispatch.cases, targets);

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

/// A function that was passed as a function type: the arguments and the result take the declared types.
Val call_declared(Checker& c, const Val& callee, Vals arguments, const builtins::Keywords& keywords) {
  const Type declared = callee.type.members().back();
  const std::span<const Type> parameters = std::span(declared.members()).subspan(1);
  if (arguments.size() != parameters.size() || !keywords.empty())
    c.error(Code::Arguments, "{} takes {}", declared.str(), count_of(parameters.size(), "positional argument")).raise();
  for (std::size_t i = 0; i < arguments.size(); ++i) arguments[i] = builtins::convert(c, arguments[i], parameters[i]);
  return builtins::convert(c, call_value(c, builtins::members_of(callee).front(), arguments, {}), declared.element());
}

/// In a kernel a ufunc does one element's work. Where NumPy would find no loop, Numba's ranking picks one.
Val call_ufunc(Checker& c, const eval::Ufunc& ufunc, const Vals& arguments, const builtins::Keywords& keywords) {
  if (ufunc.kind == eval::Ufunc::Kind::Reduction) {
    c.error(Code::NotCallable, "a reduction launches kernels, so only the host can call it")
        .help("call '{}' in a loop", ufunc.function->name())
        .raise();
  }
  const bool has_loops = ufunc.kind == eval::Ufunc::Kind::Elementwise && keywords.empty();
  const auto loop = has_loops ? eval::select_loop(ufunc, builtins::types_of(arguments)) : std::nullopt;
  return call_function(c, loop ? ufunc.loops[*loop] : ufunc.function, arguments, keywords);
}

/// `np.finfo` and `np.iinfo`, which the evaluator answers.
Val call_limits(Checker& c, const values::Value& function, const Val& type) {
  return builtins::lift(c, eval::call_library(function, {{builtins::require_constant(c, type, "this type")}, {}}));
}

}  // namespace

Val call_value(Checker& c, const Val& callee, const Vals& arguments, const builtins::Keywords& keywords) {
  if (callee.type.is(TypeKind::Optional)) return call_value(c, builtins::operand_of(c, callee), arguments, keywords);
  if (callee.type.is(TypeKind::Choice)) return call_choice(c, callee, arguments, keywords);
  if (callee.type.is(Form::Declared)) return call_declared(c, callee, arguments, keywords);
  if (callee.type.is(Form::Function)) {
    c.error(Code::NotConstant, "which function this {} is must be known at compile time", callee.type.str())
        .help("pass the function in a launch, or build the kernel around it in a factory")
        .raise();
  }
  if (callee.type.is(Form::Method)) {
    Vals all = builtins::members_of(callee);
    all.insert(all.end(), arguments.begin(), arguments.end());
    return call_value(c, all.front(), {all.begin() + 1, all.end()}, keywords);
  }
  const values::Value target = callee.type.is(TypeKind::Constant) ? c.unit.constants[callee.type] : values::Value();
  if (target.is<values::Function>()) return call_function(c, target.share<values::Function>(), arguments, keywords);
  if (target.is<InnerFunction>()) return call_inner_function(c, *target.as<InnerFunction>(), arguments, keywords);
  if (target.is<eval::Ufunc>()) return call_ufunc(c, *target.as<eval::Ufunc>(), arguments, keywords);
  if (const auto* const overloaded = target.as<builtins::Overloaded>())
    return call_value(c, overloaded->choose(c, arguments, keywords), arguments, keywords);
  if (target.is<builtins::Emitter>()) return target.as<builtins::Emitter>()->emit(c, arguments);
  if ((target.is_builtin("numpy.finfo") || target.is_builtin("numpy.iinfo")) && arguments.size() == 1)
    return call_limits(c, target, arguments.front());
  if (target.is<values::Foreign>()) return call_foreign(c, *target.as<values::Foreign>(), arguments, keywords);
  if (const std::optional<Val> made = builtins::call_class(c, target, arguments, keywords)) return *made;
  if (target.is<values::Builtin>())
    return builtins::call_builtin(c, target.as<values::Builtin>()->path.str(), arguments, keywords);
  if (target.is<values::TypeValue>() && keywords.empty())
    return builtins::construct(c, target.as<values::TypeValue>()->type, arguments);
  c.error(Code::NotCallable, "{} cannot be called{}", callee.type.str(),
          target.is<values::TypeValue>()       ? " with keywords"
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
