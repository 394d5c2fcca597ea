// A generator expression that is passed straight to sum, min, max, any, all or tuple becomes a loop in place.
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/check/checker.hpp"

namespace kukri::check {

using ast::Kind;

namespace {

constexpr std::string_view kReductions[] = {"sum", "min", "max", "any", "all", "tuple"};

void declare_targets(Checker& c, Frame& frame, const ast::Node& target) {
  if (target.kind == Kind::Name) frame.variables[target.as<ast::Identifier>().name] = c.flow.new_slot();
  if (target.kind == Kind::Starred) declare_targets(c, frame, *target.as<ast::Wrapper>().value);
  if (target.kind != Kind::Tuple && target.kind != Kind::List) return;
  for (const ast::Node* item : target.as<ast::Sequence>().items) declare_targets(c, frame, *item);
}

/// The generator has a frame for its targets, whose result is the answer so far.
class Reduction {
 public:
  Reduction(Checker& c, std::string_view name, const ast::Comprehension& node)
      : c_(c),
        name_(name),
        node_(node),
        frame_(c.new_frame(c.frame().definition, c.frame().scope, &c.frame())),
        started_(c.flow.new_slot()) {}

  /// `initial` is absent where the first item starts the answer.
  Val run(const Val& iterable, const std::optional<Val>& initial) {
    const Span call = c_.b.span;
    for (const ast::Comprehension::Clause& clause : node_.clauses) {
      if (clause.is_async) c_.error(Code::Unsupported, "a kernel cannot use 'async for'").raise();
      declare_targets(c_, frame_, *clause.target);
    }
    if (initial) {
      keep(*initial);
      c_.flow.let_start_sum(frame_.result);
    }
    c_.flow.assign(started_, builtins::bool_val(c_.b.boolean(initial.has_value())), call);
    c_.active.push_back(&frame_);
    Edges done = check_clause(0, iterable);
    c_.active.pop_back();
    append(done, c_.flow.leave());
    c_.flow.enter(std::move(done));
    c_.b.span = call;
    if (c_.flow[frame_.result].state == Binding::State::Unassigned)
      c_.error(Code::Arguments, "{}() is never given an item here", name_).raise();
    if (!initial) c_.raise_if(c_.b.negation(started()), "ValueError", fmt::format("{}() of an empty sequence", name_));
    c_.flow.release(started_);
    return c_.close_frame(frame_, "the result");
  }

 private:
  ir::ValueId started() const { return c_.flow[started_].value.id(); }
  Val so_far() const { return c_.read(frame_.result, "the result"); }
  void keep(Val value) { c_.flow.assign(frame_.result, std::move(value), node_.element->span); }

  /// Returns the paths on which the answer is settled.
  Edges check_clause(std::size_t index, const Val& iterable) {
    const ast::Comprehension::Clause& clause = node_.clauses[index];
    const auto check = [&](const std::optional<Val>& item) {
      assign(c_, *clause.target, item.value_or(Val()));
      Branches wanted = short_circuit(c_, clause.conditions.size(), true,
                                      [&](std::size_t i) { return check_condition(c_, *clause.conditions[i]); });
      Frame::Loop exits{{}, std::move(wanted.no)};
      c_.flow.enter(std::move(wanted.yes));
      if (!c_.flow.reachable()) return exits;
      const std::size_t next = index + 1;
      exits.breaks = next == node_.clauses.size()
                         ? take_element()
                         : check_clause(next, check_collection(c_, *node_.clauses[next].iterable));
      append(exits.continues, c_.flow.leave());
      return exits;
    };
    c_.b.span = clause.iterable->span;
    return check_iteration(c_, iterable,
                           {*clause.target, node_.span, {frame_.result, started_}, name_ == "tuple", check});
  }

  Edges take_element() {
    if (name_ == "any" || name_ == "all") return test_element(name_ == "any");
    const Val item =
        node_.kind == Kind::ListComp ? check_sequence(c_, *node_.element) : check_expression(c_, *node_.element);
    c_.b.span = node_.element->span;
    if (name_ == "sum" || name_ == "tuple") {
      keep(builtins::binary(c_, ast::BinaryOp::Add, so_far(), name_ == "sum" ? item : builtins::tuple_of({item})));
      return {};
    }
    const bool is_first = c_.flow[frame_.result].state == Binding::State::Unassigned;
    const Val best = builtins::call_builtin(c_, std::string(name_), {is_first ? item : so_far(), item});
    keep(builtins::select(c_, started(), best, builtins::convert(c_, item, best.type)));
    c_.flow.assign(started_, builtins::bool_val(c_.b.boolean(true)), c_.b.span);
    return {};
  }

  Edges test_element(bool settling) {
    Branches branches = check_condition(c_, *node_.element);
    c_.flow.enter(std::move(settling ? branches.yes : branches.no));
    if (c_.flow.reachable()) keep(builtins::bool_val(c_.b.boolean(settling)));
    Edges settled = c_.flow.leave();
    c_.flow.enter(std::move(settling ? branches.no : branches.yes));
    return settled;
  }

  Checker& c_;
  std::string_view name_;
  const ast::Comprehension& node_;
  Frame& frame_;
  Slot started_;
};

std::optional<Val> initial_value(Checker& c, std::string_view name, const ast::Call& node) {
  ast::Nodes rest(node.arguments.begin() + 1, node.arguments.end());
  for (const ast::Keyword& keyword : node.keywords) rest.push_back(keyword.name == "start" ? keyword.value : nullptr);
  if (name == "sum" && rest.size() == 1 && rest.front() != nullptr) return check_expression(c, *rest.front());
  if (!rest.empty())
    c.error(Code::Arguments, "{}() takes a generator{}", name, name == "sum" ? " and a start" : " alone").raise();
  if (name == "sum") return builtins::lift(c, values::Value(values::Int{0}));
  if (name == "tuple") return builtins::tuple_of({});
  if (name == "any" || name == "all") return builtins::bool_val(c.b.boolean(name == "all"));
  return std::nullopt;
}

}  // namespace

Val check_comprehension(Checker& c, const ast::Comprehension& node) {
  const Span outer = std::exchange(c.b.span, node.span);
  const Val iterable = check_collection(c, *node.clauses.front().iterable);
  Val items = Reduction(c, "tuple", node).run(iterable, builtins::tuple_of({}));
  c.b.span = outer;
  return items;
}

Val check_reduction(Checker& c, const ast::Call& node) {
  const auto& generator = node.arguments.front()->as<ast::Comprehension>();
  const Val callee = check_expression(c, *node.callee);
  const auto* const name = std::ranges::find_if(kReductions, [&](std::string_view each) {
    return callee.type.is(TypeKind::Constant) && c.unit.constants[callee.type].is_builtin(each);
  });
  if (name == std::end(kReductions)) refuse_construct(generator);
  const Val iterable = check_collection(c, *generator.clauses.front().iterable, *name == "tuple");
  const std::optional<Val> initial = initial_value(c, *name, node);
  return Reduction(c, *name, generator).run(iterable, initial);
}

}  // namespace kukri::check
