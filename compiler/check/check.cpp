#include "compiler/check/check.hpp"

#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/derivatives.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/check/checker.hpp"
#include "compiler/check/float64_warning.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/source/limits.hpp"
#include "runtime/types/row_types.hpp"

namespace kukri::check {
namespace {

/// A callee's error comes once for each of its callers; the first is enough.
std::vector<Diagnostic> without_repeats(const std::vector<Diagnostic>& all) {
  std::vector<Diagnostic> kept;
  for (const Diagnostic& each : all) {
    const auto same = [&](const Diagnostic& other) {
      return other.place == each.place && other.message == each.message;
    };
    if (std::ranges::any_of(kept, same)) continue;
    if (kept.size() == limits::kErrorsReported) {
      kept.back().note({}, "there are more, past the limit of {} for one kernel", limits::kErrorsReported);
      break;
    }
    kept.push_back(each);
  }
  return kept;
}

/// Leaves out the instances that only an early round of a loop's typing called.
std::vector<Typing> typings_in_use(const ir::Program& program, std::vector<std::pair<std::size_t, Typing>> all) {
  const std::vector<std::size_t> reached = ir::callees_first(program);
  const std::set<std::size_t> used(reached.begin(), reached.end());
  std::vector<Typing> typings;
  for (auto& [index, typing] : all) {
    if (used.contains(index)) typings.push_back(std::move(typing));
  }
  return typings;
}

bool holds_uint64(Type type) { return type.is(Scalar::UInt64) || std::ranges::any_of(type.members(), holds_uint64); }

/// The result as a caller outside the language gets it. An int65 is a uint64 if it comes from one and is known not to
/// be negative, as in NumPy, and otherwise an int64, as in Numba.
Type outward_result(const ir::Function& function, const Instance& instance) {
  const auto replacement = [&](std::size_t flag) {
    bool is_unsigned = std::ranges::any_of(instance.parameters, holds_uint64);
    ir::for_each_instruction(function, [&](ir::ValueId, const ir::Instruction& each) {
      if (each.op == ir::Op::Return)
        is_unsigned = is_unsigned && builtins::is_never_negative(function, each.operands[flag]);
    });
    return is_unsigned ? Scalar::UInt64 : Scalar::Int64;
  };
  return builtins::without_int65(instance.result.value_or(Type()), replacement);
}

bool states_extents(Type type) {
  return (type.is(TypeKind::Array) && !type.extents().empty()) || std::ranges::any_of(type.members(), states_extents);
}

/// Checking one may ask for more.
void check_rules(Instances& instances) {
  builtins::Unit& unit = instances.unit;
  const auto pull_back =
      builtins::prelude_member("derivatives", "pull_back").value_or(values::Value()).share<values::Function>();
  std::vector<ir::Rule>& rules = unit.program.derivation.rules;
  while (rules.size() < unit.asked_rules.size()) {
    const builtins::AskedRule asked = unit.asked_rules[rules.size()];
    const Instance& instance = instances.get(pull_back, asked.parameters, std::nullopt, false, asked.span);
    std::vector<Diagnostic> errors = instance.errors;
    for (Diagnostic& each : errors) {
      if (builtins::is_in_prelude(each.place.file)) each.place = Place(asked.span);
      each.note({}, "in the rule for a derivative");
    }
    rules.push_back({instance.index, asked.joins_threads,
                     errors.empty() ? nullptr : std::make_exception_ptr(CompileError(errors))});
  }
}

Checked check_once(const Request& request, bool tracks_extents, bool differentiates) {
  const values::Function& function = *request.function;
  const Span where = function.definition->name_span;
  values::check_signature(function, request.signature, request.as_kernel);
  builtins::Unit unit;
  unit.constants = request.constants;
  unit.tracks_extents = tracks_extents;
  unit.differentiates = unit.program.derivation.is_asked = differentiates;
  unit.block = request.pins.block;
  if (request.as_kernel && !function.options.launch_bounds.empty())
    unit.bound_threads = function.options.launch_bounds.front();
  unit.arguments = request.signature.parameters;
  const auto is_from_table = [](Type type) { return is_row(type) || type.is(Form::Nullable); };
  unit.reads_rows = std::ranges::any_of(request.signature.parameters, is_from_table);
  Instances instances(unit, request);
  const std::optional<Type> declared = request.as_kernel ? std::nullopt : request.signature.result;
  const std::vector<Type> parameters = group_parameters(*function.definition, request.signature.parameters);
  Instance& entry = [&]() -> Instance& {
    try {
      Instance& inferred = instances.get(request.function, parameters, declared, request.as_kernel, where);
      if (!inferred.errors.empty()) return inferred;
      const Type result = outward_result(unit.program.functions[inferred.index], inferred);
      Instance& outward =
          result == inferred.result ? inferred : instances.get(request.function, parameters, result, false, where);
      if (differentiates) check_rules(instances);
      return outward;
    } catch (const Exhausted& exhausted) {
      exhausted.diagnostic.raise();
    }
  }();
  if (!entry.errors.empty()) {
    for (Diagnostic& error : entry.errors) {
      if (!function.options.is_generated)
        error.note({}, "while compiling {}({})", function.name(), brief(request.signature.parameters));
    }
    throw CompileError(without_repeats(entry.errors));
  }
  unit.program.entry = entry.index;
  if (request.as_kernel && !function.options.under(request.options).weak_literals) warn_of_float64(unit);
  std::vector<Typing> typings = typings_in_use(unit.program, std::move(instances.typings));
  return {std::move(unit.program), entry.result.value_or(Type()), std::move(typings), without_repeats(unit.warnings)};
}

Checked check_once(const Request& request, bool tracks_extents) {
  try {
    return check_once(request, tracks_extents, false);
  } catch (const builtins::WantsDerivatives&) {
    return check_once(request, tracks_extents, true);
  }
}

}  // namespace

bool wants_constants(const CompileError& error) {
  return std::ranges::count(error.diagnostics(), Code::NotConstant, &Diagnostic::code) > 0;
}

Checked check(const Request& request) {
  if (!request.pins.empty() || std::ranges::any_of(request.signature.parameters, states_extents))
    return check_once(request, true);
  try {
    return check_once(request, false);
  } catch (const CompileError& error) {
    if (!wants_constants(error)) throw;
  }
  return check_once(request, true);
}

std::string print_types(const std::vector<Typing>& typings) {
  std::string text;
  for (const Typing& typing : typings) {
    const SourceFile& file = *typing.span.file;
    text +=
        fmt::format("{}# {}:{}: {}({}) -> {}\n", text.empty() ? "" : "\n", file.path(), typing.span.line(), typing.name,
                    to_string(typing.signature.parameters), typing.signature.result.value_or(Type()).str());
    auto next = typing.variables.begin();
    for (std::uint32_t at = typing.span.begin; at < typing.span.end;) {
      const std::string_view line = file.line_text(at);
      at = line.data() + line.size() + 1 - file.text().data();
      text += line;
      for (const char* lead = "  # "; next != typing.variables.end() && next->span.begin < at; ++next, lead = ", ") {
        text += fmt::format("{}{}: {}", lead, next->name, next->type.str());
      }
      text += '\n';
    }
  }
  return text;
}

}  // namespace kukri::check
