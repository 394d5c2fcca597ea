// Moves the code that is to be differentiated into a function, and calls the derivative of that in its place.
#include <set>

#include "compiler/ir/edit.hpp"
#include "compiler/passes/derivatives/derivatives.hpp"
#include "compiler/passes/derivatives/modes.hpp"
#include "compiler/passes/derivatives/prepare.hpp"
#include "compiler/passes/derivatives/primal.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::passes::derivatives {

using namespace ir;

namespace {

struct Position {
  BlockId block{};
  std::size_t index = 0;
};

template <class Test>
std::optional<Position> find_first(const Function& function, Test test) {
  const FlowGraph graph(function);
  for (const BlockId block : graph.order()) {
    const ValueIds& body = function[block].body;
    const auto found = std::ranges::find_if(body, [&](ValueId id) { return test(function[id]); });
    if (found != body.end()) return Position{block, static_cast<std::size_t>(found - body.begin())};
  }
  return std::nullopt;
}

/// Replaces the results of an instruction, and drops it.
void replace_results(Function& function,
                     const std::function<std::optional<ValueId>(ValueId, std::size_t)>& replacement) {
  Replacements replacements;
  for (Block& block : function.blocks) {
    std::erase_if(block.body, [&](ValueId id) {
      const Instruction& each = function[id];
      const std::optional<ValueId> other =
          each.op == Op::Result ? replacement(each.operands[0], each.position()) : std::nullopt;
      if (other) replacements.add(id, *other);
      return other.has_value();
    });
  }
  replacements.apply_to(function);
}

/// The code between a `derive` and its `derived`, as a function.
struct Outlined {
  /// The first block of `host` is left open, and `after` has no way in.
  Outlined(Function& host, Position start, Position end) {
    opening = host[host[start.block].body[start.index]];
    const ValueId opened = host[start.block].body[start.index];
    closed = host[end.block].body[end.index];
    after = split_block(host, end.block, end.index + 1);
    host[closed].op = Op::Return;
    host[closed].operands.erase(host[closed].operands.begin());
    const BlockId first = split_block(host, start.block, start.index + 1);
    host[start.block].body.pop_back();

    function = {.name = "derivative",
                .span = opening.span,
                .values = host.values,
                .blocks = host.blocks,
                .fusion = host.fusion};
    for (const ValueId id : host[closed].operands) function.results.push_back(host[id].type);
    function.blocks.front() = {};
    Builder b(function);
    arguments = opening.operands;
    ValueIds parameters;
    for (const ValueId id : arguments) parameters.push_back(b.parameter({}, host[id].type));
    b.jump(first);
    forget_variables(function);
    replace_results(function, [&](ValueId of, std::size_t i) {
      return of == opened ? std::optional(parameters[i]) : std::nullopt;
    });
    take_free_values(host);
    simplify(function);
  }

  void take_free_values(const Function& host) {
    const FlowGraph graph(function);
    std::set<ValueId> own;
    for (const BlockId block : graph.order()) {
      own.insert(function[block].parameters.begin(), function[block].parameters.end());
      own.insert(function[block].body.begin(), function[block].body.end());
    }
    for (const ValueId id : own) {
      for (const ValueId operand : ValueIds(function[id].operands)) {
        if (own.contains(operand) || function[operand].is(kLiteral) ||
            std::ranges::count(function.parameters(), operand) > 0)
          continue;
        function[operand] = {.op = Op::Parameter, .type = host[operand].type};
        function.blocks.front().parameters.push_back(arguments.emplace_back(operand));
      }
    }
  }

  Instruction opening;
  ValueId closed{};
  BlockId after{};
  Function function;
  ValueIds arguments;
};

class Differentiator {
 public:
  explicit Differentiator(Program& program) : program_(program) {}

  void run() {
    std::set<std::size_t> seen;
    for (const std::size_t number : callees_first(program_)) seen.insert(number);
    for (const Rule& rule : program_.derivation.rules) {
      if (!rule.error) tidy_once(rule.function, seen);
    }
    // A function that is differentiated again is inlined as it was written, so none is replaced until the end.
    std::map<std::size_t, Function> done;
    for (std::vector<std::size_t> pending = {program_.entry}; !pending.empty();) {
      const std::size_t number = pending.back();
      pending.pop_back();
      if (done.contains(number)) continue;
      Function& function = done[number] = program_.functions[number];
      while (expand_first(function, 0, number == program_.entry)) simplify(function);
      for_each_instruction(function, [&](ValueId, const Instruction& each) {
        if (each.op == Op::Call) pending.push_back(each.callee());
      });
    }
    for (auto& [number, function] : done) {
      drop_rules(function);
      program_.functions[number] = std::move(function);
    }
  }

 private:
  /// The passes before this one have seen only what the entry calls.
  void tidy_once(std::size_t number, std::set<std::size_t>& seen) {
    if (!seen.insert(number).second) return;
    Function& function = program_.functions[number];
    // The threads that come to a collective's rule are known to be those that came to the collective.
    for (Block& block : function.blocks)
      std::erase_if(block.body, [&](ValueId id) { return function.is_builtin && function[id].op == Op::Collective; });
    simplify(function);
    fuse_multiply_add(function);
    for_each_instruction(function, [&](ValueId, const Instruction& each) {
      if (each.op == Op::Call) tidy_once(each.callee(), seen);
    });
  }

  static void drop_rules(Function& function) {
    replace_results(function, [&](ValueId of, std::size_t i) {
      const Instruction& rule = function[of];
      return rule.op == Op::Rule ? std::optional(rule.operands[rule.count() + i]) : std::nullopt;
    });
    drop_unused(function);
  }

  /// `depth` counts the derivatives that will be taken of the function. Returns whether it had anything to expand.
  bool expand_first(Function& host, int depth, bool is_entry) {
    const std::optional<Position> start =
        find_first(host, [](const Instruction& each) { return each.op == Op::Derive; });
    if (!start) return false;
    const ValueId opened = host[start->block].body[start->index];
    const Instruction opening = host[opened];
    if (depth > 0 && ++expansions_ > limits::kNestedDerivatives) {
      Diagnostic(Code::Limit, opening.span, "the derivatives within derivatives are past the limit of {}",
                 limits::kNestedDerivatives)
          .raise();
    }
    if (opening.mode() == Mode::Kernel && !is_entry)
      refusal(opening.span, "what vjp() gives can only be launched, and not called or differentiated").raise();
    const auto end =
        find_first(host, [&](const Instruction& each) { return each.op == Op::Derived && each.operands[0] == opened; });
    if (!end) {  // It always raises.
      replace_results(host, [&](ValueId of, std::size_t i) {
        return of == opened ? std::optional(opening.operands[i]) : std::nullopt;
      });
      std::erase(host[start->block].body, opened);
      return true;
    }
    Outlined outlined(host, *start, *end);
    prepare(outlined.function, depth);
    Builder b(host);
    b.span = opening.span;
    b.move_to(start->block);
    const ValueIds results = call_derivative(b, outlined, depth > 0);
    b.jump(outlined.after);
    replace_results(host, [&](ValueId of, std::size_t i) {
      return of == outlined.closed ? std::optional(results[i]) : std::nullopt;
    });
    require_nothing_escapes(host, opening.span);
    return true;
  }

  static void require_nothing_escapes(Function& host, Span span) {
    const FlowGraph graph(host);
    const std::vector<BlockId> homes = home_blocks(host);
    for (const BlockId block : graph.order()) {
      for (const ValueId id : host[block].body) {
        if (std::ranges::all_of(host[id].operands,
                                [&](ValueId each) { return graph.is_reachable(homes[index_of(each)]); }))
          continue;
        refusal(span, "a function that is differentiated cannot change a variable outside itself")
            .note(host[id].span, "what it leaves is used here")
            .help("return the value too, with has_aux=True")
            .raise();
      }
    }
  }

  void prepare(Function& function, int depth) {
    flatten_calls(program_, function);
    while (expand_first(function, depth + 1, false)) flatten_calls(program_, function);
    promote_cells(function);
    fold_all(function, {});
    straighten(function);
  }

  ValueIds call(Builder& b, Function derivative, const ValueIds& arguments) {
    simplify(derivative);
    derivative.force_inline = true;
    verify(program_, derivative, "differentiate");
    const std::vector<Repr> types = derivative.results;
    program_.functions.push_back(std::move(derivative));
    const ValueId made = b.emit(Op::Call, Repr::Void, arguments, std::ssize(program_.functions) - 1);
    ValueIds results;
    for (const Repr type : types) results.push_back(b.emit(Op::Result, type, {made}, std::ssize(results)));
    return results;
  }

  ValueIds call_derivative(Builder& b, Outlined& outlined, bool is_nested) {
    const std::size_t count = outlined.opening.count();
    Function& function = outlined.function;
    if (outlined.opening.mode() == Mode::Forward) {
      Directions directions;
      for (std::size_t i = 0; i < count; ++i) {
        if (b.function().constant(outlined.arguments[count + i]) != 0U) directions.emplace_back(i, count + i);
      }
      return call(b, forward(program_, function, directions, function.results.size()), outlined.arguments);
    }
    Reversed reversed = reverse(program_, function, outlined.opening.mode(), count);
    if (outlined.opening.mode() == Mode::Kernel) {
      note_demands(b.function(), outlined.arguments, std::move(reversed.demands));
    } else if (reversed.has_tape && (is_nested || count == 1)) {
      // Forward mode needs no tape. So it is quicker for one number, and can be differentiated again.
      ValueIds results;
      for (std::size_t i = 0; i < count; ++i) {
        const ValueIds one = call(b, forward(program_, function, {{i, std::nullopt}}, 1), outlined.arguments);
        results.insert(results.end(), i == 0 ? one.begin() : one.end() - 1, one.end());
        for (Block& block : function.blocks)
          std::erase_if(block.body, [&](ValueId id) { return function[id].op == Op::Print; });
      }
      return results;
    }
    return call(b, std::move(reversed.function), outlined.arguments);
  }

  void note_demands(const Function& entry, const ValueIds& arguments, rt::Demands demands) {
    const auto word_of = [&](std::size_t position) {
      return std::ranges::find(entry.parameters(), arguments[position]) - entry.parameters().begin();
    };
    for (rt::Demand& each : demands) {
      if (each.kind == rt::Demand::Kind::OneThread) continue;
      each.first = word_of(each.first);
      each.second = word_of(each.second);
    }
    program_.derivation.demands = std::move(demands);
  }

  Program& program_;
  int expansions_ = 0;
};

}  // namespace

void differentiate(Program& program) {
  Differentiator(program).run();
  program.derivation = {.demands = std::move(program.derivation.demands)};
}

}  // namespace kukri::passes::derivatives
