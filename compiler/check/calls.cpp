// Calls, and the kinds of callee that need the checker: the user's functions, and a run-time choice among functions.
#include "compiler/builtins/semantics/objects.hpp"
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

Dispatch dispatch_on_alternative(const Val& value) {
  Dispatch dispatch{value.id(), {}, {value.type.alternatives().begin(), value.type.alternatives().end()}};
  for (std::int64_t i = 0; i + 1 < std::ssize(dispatch.members); ++i) dispatch.cases.push_back(i);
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

builtins::Keywords spread_keywords(Checker& c, const ast::Node& node) {
  const Val given = check_expression(c, node);
  if (given.type.is(Form::Keywords)) return builtins::unpack_keywords(given);
  const auto dict = given.type.is(TypeKind::Constant) ? c.unit.constants[given.type].share<values::Dict>() : nullptr;
  if (!dict)
    Diagnostic(Code::Arguments, node.span, "'**' takes keywords or a global dict, not {}", given.type.str()).raise();
  builtins::Keywords keywords;
  for (const auto& [key, value] : dict->entries) {
    if (!key.is<values::String>()) Diagnostic(Code::Arguments, node.span, "keywords must be strings").raise();
    keywords.emplace_back(Name(key.as<values::String>()->text),
                          builtins::lift(c, value, key.as<values::String>()->text));
  }
  return keywords;
}

builtins::Keywords check_keywords(Checker& c, const ast::Call& node) {
  builtins::Keywords keywords;
  for (const auto& [name, value] : node.keywords) {
    for (auto& each : name ? builtins::Keywords{{name, check_expression(c, *value)}} : spread_keywords(c, *value)) {
      if (std::ranges::count(keywords, each.first, &builtins::Keywords::value_type::first) > 0)
        Diagnostic(Code::Arguments, value->span, "the keyword '{}' is given twice", each.first.str()).raise();
      keywords.push_back(std::move(each));
    }
  }
  return keywords;
}

/// One branch for finding the method and calling it.
Val call_method_of_each(Checker& c, const Val& object, Name name, const ast::Call& node) {
  const Vals arguments = check_items(c, node.arguments);
  const builtins::Keywords keywords = check_keywords(c, node);
  return c.split(object, [&](const Val& each) {
    return builtins::call_value(c, check_attribute(c, each, name), arguments, keywords);
  });
}

}  // namespace

Val Checker::split(const Val& value, const std::function<Val(const Val&)>& compute) {
  const bool is_union = value.type.is(Form::Union);
  if (!is_union && !value.type.is(TypeKind::Choice)) return compute(value);
  const auto with_extents = [this](Val each) {
    return each.type.is(TypeKind::Array) ? builtins::with_known_extents(*this, std::move(each)) : each;
  };
  const Dispatch dispatch =
      is_union ? dispatch_on_alternative(value) : dispatch_on_index(b, value).value_or(dispatch_on_tag(value));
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
    Val result =
        with_extents(compute(with_extents(is_union ? builtins::member_of(value, i + 1) : Val{members[i], {}})));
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
  Val callee;
  if (const auto* const method = dynamic_cast<const ast::Attribute*>(node.callee)) {
    const std::size_t reads = c.sharing.mark();
    const Val object = check_expression(c, *method->value);
    const bool is_several = object.type.is(Form::Union) || object.type.is(TypeKind::Choice);
    if (is_several && builtins::may_be_object(c, object.type))
      return call_method_of_each(c, object, method->name, node);
    const Span call = std::exchange(c.b.span, method->span);
    callee = finish_expression(c, *method, check_attribute(c, object, method->name), reads);
    c.b.span = call;
  } else {
    callee = check_expression(c, *node.callee);
  }
  if (callee.type.is(TypeKind::Constant) && c.unit.constants[callee.type].is_builtin("super") && node.arguments.empty())
    return check_super(c);
  const Vals arguments = check_arguments(c, callee, node.arguments);
  return builtins::call_value(c, callee, arguments, check_keywords(c, node));
}

}  // namespace kukri::check
