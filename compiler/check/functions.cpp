// Calling the user's functions and the prelude's: binding arguments, choosing a signature, and inlining.
#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/check/checker.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/types/merge.hpp"
#include "runtime/support/text.hpp"
#include "runtime/types/readonly.hpp"

namespace kukri::check {

using builtins::Keywords;
using ParameterKind = ast::Parameter::Kind;

namespace {

/// A chain of calls longer than this is cut short in a diagnostic.
constexpr std::size_t kLongestChain = 12;

[[noreturn]] void refuse_binding(const Checker& c, const ast::Function& definition, const std::vector<Name>& keywords,
                                 const std::string& fault) {
  Diagnostic diagnostic = c.error(Code::Arguments, "{}", fault);
  std::vector<std::string> parameters;
  for (const ast::Parameter& each : definition.parameters) parameters.push_back(each.name.str());
  for (const Name keyword : keywords) {
    if (std::ranges::count(parameters, keyword.str()) == 0) diagnostic.suggest(keyword.str(), parameters);
  }
  diagnostic.note(definition.name_span, "it is defined here").raise();
}

/// One value for each parameter.
Vals bind_values(Checker& c, const ast::Function& definition, Vals all, const Keywords& keywords,
                 const std::function<Val(std::size_t)>& default_for) {
  const std::size_t positional = all.size();
  std::vector<Name> names;
  for (const auto& [name, value] : keywords) {
    names.push_back(name);
    all.push_back(value);
  }
  const auto bound = values::bind_arguments(definition, positional, names);
  if (const std::string* const fault = std::get_if<std::string>(&bound)) refuse_binding(c, definition, names, *fault);
  Vals values;
  for (std::size_t i = 0; i < definition.parameters.size(); ++i) {
    Vals taken;
    Keywords named;
    for (const std::size_t index : std::get<0>(bound)[i].arguments) {
      taken.push_back(all[index]);
      if (index >= positional) named.push_back(keywords[index - positional]);
    }
    const ParameterKind kind = definition.parameters[i].kind;
    if (kind == ParameterKind::Star || kind == ParameterKind::DoubleStar) {
      values.push_back(kind == ParameterKind::Star ? builtins::tuple_of(taken) : builtins::pack_keywords(named));
    } else {
      values.push_back(taken.empty() ? default_for(i) : taken.front());
    }
  }
  return values;
}

bool has_defaults(const ast::Function& definition) {
  return std::ranges::any_of(definition.parameters,
                             [](const ast::Parameter& each) { return each.default_value != nullptr; });
}

void declare_variables(Checker& c, Frame& frame) {
  const ast::Names& names = frame.definition.names;
  for (const ast::Names::Use& binding : names.bindings) {
    const bool is_outer = names.is_global(binding.name) || std::ranges::count(names.nonlocals, binding.name) > 0;
    if (!is_outer && !frame.variables.contains(binding.name)) frame.variables[binding.name] = c.flow.new_slot();
  }
  for (const Name name : names.nested_nonlocals) {
    if (frame.variables.contains(name)) c.nonlocals.insert(frame.variables[name]);
  }
}

bool is_freezable(Type type) { return type.is(TypeKind::Tuple) || type.is(Form::Instance) || type.is(Form::Keywords); }

/// Brings back the numbers that frozen() has made part of a type.
Val thawed(Checker& c, const Val& argument) {
  const auto has_frozen = [&](const auto& self, Type type) -> bool {
    if (type.is(TypeKind::Constant))
      return c.unit.constants[type].number() || c.unit.constants[type].is<values::Sequence>();
    return is_freezable(type) && std::ranges::any_of(type.members(), [&](Type member) { return self(self, member); });
  };
  if (argument.type.is(TypeKind::Constant)) return builtins::lift(c, values::Value(c.unit.constants[argument.type]));
  if (!has_frozen(has_frozen, argument.type)) return argument;
  Vals members = builtins::members_of(argument);
  for (Val& member : members) member = has_frozen(has_frozen, member.type) ? thawed(c, member) : member;
  return builtins::assemble(argument.type.with_members(builtins::types_of(members)), members);
}

/// A parameter that is never assigned, or that the callee is known to change, can be the caller's own variable.
bool can_borrow(const Checker& c, const Frame& frame, std::size_t position, const Val& argument) {
  const Name name = frame.definition.parameters[position].name;
  return c.sharing.is_sole(argument) && c.flow[argument.home.value_or(Slot())].value.type == argument.type &&
         (frame.changed_parameters.contains(position) ||
          std::ranges::count(frame.definition.names.bindings, name, &ast::Names::Use::name) == 1);
}

void bind_parameters(Checker& c, const Vals& arguments) {
  Frame& frame = c.frame();
  const std::vector<ast::Parameter>& parameters = frame.definition.parameters;
  std::vector<bool> is_borrowed(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (parameters[i].kind == ParameterKind::DoubleStar && !arguments[i].type.is(Form::Keywords))
      Diagnostic(Code::Unsupported, parameters[i].span, "only a function that a kernel calls can have a '**' parameter")
          .raise();
    const std::optional<Slot> home = arguments[i].home;
    is_borrowed[i] = home && can_borrow(c, frame, i, arguments[i]);
    if (!home || !is_borrowed[i]) continue;
    c.flow.release(std::exchange(frame.variables[parameters[i].name], *home));
    frame.borrowed.insert(*home);
    c.sharing.lend(*home, true);
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (is_borrowed[i]) continue;
    const auto variable = frame.variables.find(parameters[i].name);
    if (variable == frame.variables.end() || c.flow[variable->second].state != Binding::State::Unassigned)
      Diagnostic(Code::Syntax, parameters[i].span, "'{}' is declared twice", parameters[i].name.str()).raise();
    c.bind(parameters[i].name, parameters[i].span, thawed(c, arguments[i]));
  }
}

/// Shows the call that led to each of a callee's errors. The prelude's are the call's own.
void add_call_notes(std::span<Diagnostic> errors, Span call, const ast::Function& callee,
                    const std::vector<Type>& types) {
  for (Diagnostic& error : errors) {
    if (builtins::is_in_prelude(error.place.file)) {
      error.place = Place(call);
      std::erase_if(error.notes, [](const Note& note) { return builtins::is_in_prelude(note.place.file); });
    } else if (error.notes.size() < kLongestChain && !builtins::is_in_prelude(call.file->path()) &&
               std::ranges::count(error.notes, Place(call), &Note::place) == 0) {
      error.note(call, "in the call of {}({})", callee.name.str(), brief(types));
    }
  }
}

/// Puts a function's own options in force while its body is inlined into another's.
class OptionsInForce {
 public:
  OptionsInForce(Checker& c, Options options) : c_(c), outer_(std::exchange(c.options, std::move(options))) {}
  OptionsInForce(const OptionsInForce&) = delete;
  OptionsInForce& operator=(const OptionsInForce&) = delete;
  ~OptionsInForce() { c_.options = std::move(outer_); }

 private:
  Checker& c_;
  Options outer_;
};

Val inline_call(Checker& c, Frame& frame, Options options, const Vals& arguments) {
  if (!options.fma) c.b.function().fusion = ir::Fusion::Never;
  const ast::Function& definition = frame.definition;
  if (c.active.size() > limits::kInlineDepth) {
    c.error(Code::Recursion, "'{}' is inlined, so it cannot call itself or be nested past the limit of {}",
            definition.name.str(), limits::kInlineDepth)
        .help("make it a device function at the top of the file")
        .raise();
  }
  c.count_expansion();
  const Span call = c.b.span;
  const std::size_t earlier = c.errors.size();
  const std::size_t first_value = c.b.function().values.size();
  const OptionsInForce own(c, std::move(options));
  const Sharing::Within within(c.sharing, Sharing::Within::Callee);
  const std::optional<Val> result = run_frame(c, frame, arguments);
  for (const Slot slot : frame.borrowed) c.sharing.lend(slot, false);
  c.b.span = call;
  if (frame.always_raises) c.raising_calls.push_back(call);
  add_call_notes(std::span(c.errors).subspan(earlier), call, definition, builtins::types_of(arguments));
  if (!result) throw Abandoned();
  note_inlined_result(c, *result, first_value, call);
  return *result;
}

/// A small array suits the signatures that an array in memory would.
Type as_in_memory(Type type) {
  if (type.is(Form::Union) && builtins::is_small(type))
    return as_in_memory(*std::ranges::find_if(type.alternatives(), builtins::is_small));
  return type.is(Form::Small) ? Type::array(type.scalar(), type.rank(), Layout::C).with_extents(type.extents()) : type;
}

Val as_declared_type(Checker& c, const Val& value, Type declared) {
  const bool stays_small =
      builtins::is_small(value.type) && conversion(as_in_memory(value.type), declared) != Conversion::Impossible;
  if (stays_small) return value;
  const bool keeps_extents = value.type.is(TypeKind::Array) && declared.is(TypeKind::Array) &&
                             declared.extents().empty() && value.type.rank() == declared.rank();
  return builtins::convert(c, value, keeps_extents ? declared.with_extents(value.type.extents()) : declared);
}

std::optional<Match> best_signature(const values::Function& function, const Vals& arguments) {
  std::vector<std::vector<Type>> candidates;
  for (const Signature& signature : function.signatures)
    candidates.push_back(group_parameters(*function.definition, signature.parameters));
  std::vector<Type> given = builtins::types_of(arguments);
  std::ranges::transform(given, given.begin(), as_in_memory);
  return best_match_for_reading(candidates, given);
}

/// Converts the arguments to the declared signature that suits them best, and returns its result type.
std::optional<Type> apply_signature(Checker& c, const values::Function& function, Vals& arguments) {
  const std::optional<Match> match = best_signature(function, arguments);
  if (!match) {
    c.error(Code::Arguments, "No matching definition for argument type(s) {}", to_string(builtins::types_of(arguments)))
        .note(function.definition->name_span, "'{}' is defined for {}", function.name(),
              join(function.signatures, " and ", [](const Signature& each) { return each.str(); }))
        .raise();
  }
  const Signature& signature = function.signatures[match->index];
  const std::vector<Type> parameters = group_parameters(*function.definition, signature.parameters);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    arguments[i] = as_declared_type(c, arguments[i], readonly_like(parameters[i], arguments[i].type));
  return signature.result;
}

/// The argument with the integers in it that are known at compile time as types of their own.
Val frozen(Checker& c, const Val& argument) {
  if (argument.parts.empty()) return argument;
  if (argument.type.is(TypeKind::Array)) return builtins::with_whole_windows(c, argument);
  const bool may_be_shape = argument.type.is_integer() || argument.type.is(TypeKind::Tuple);
  if (const std::optional<values::Value> known = may_be_shape ? builtins::lower(c, argument) : std::nullopt)
    return {c.unit.constants.type_of(*known), {}};
  if (!is_freezable(argument.type)) return argument;
  Vals members = builtins::members_of(argument);
  for (Val& member : members) member = frozen(c, member);
  return builtins::assemble(argument.type.with_members(builtins::types_of(members)), members);
}

/// Whether the caller can let the function change these of its arguments.
bool may_change(Checker& c, const std::set<std::size_t>& positions, const Vals& arguments) {
  bool may = !positions.empty();
  for (const std::size_t position : positions) {
    if (arguments[position].is_fresh || c.sharing.is_sole(arguments[position])) continue;
    c.note_changed_parameter(arguments[position]);
    may = false;
  }
  return may;
}

/// A prelude function's exceptions are reported at the first line of the user's that reaches them.
void adopt_failure_sites(Checker& c, std::size_t first) {
  for (rt::FailureSite& site : std::span(c.unit.program.failure_sites).subspan(first)) {
    if (!builtins::is_in_prelude(site.file)) continue;
    site.file = c.b.span.file->path();
    site.line = c.b.span.line();
  }
}

}  // namespace

bool holds_inner_function(const Checker& c, Type type, std::size_t first_serial) {
  if (!type.is(TypeKind::Constant)) {
    return std::ranges::any_of(type.members(),
                               [&](Type member) { return holds_inner_function(c, member, first_serial); });
  }
  const auto* const function = c.unit.constants[type].as<InnerFunction>();
  return function != nullptr && (function->owner == &c.instance ? function->frame.serial : 0) >= first_serial;
}

std::vector<Type> group_parameters(const ast::Function& definition, std::vector<Type> types) {
  const std::optional<std::size_t> star = values::star_position(definition);
  if (!star) return types;
  const auto first = types.begin() + static_cast<std::ptrdiff_t>(*star);
  const auto last = first + (std::ssize(types) + 1 - std::ssize(definition.parameters));
  const Type tuple = Type::tuple({first, last});
  types.insert(types.erase(first, last), tuple);
  return types;
}

Val call_function(Checker& c, const std::shared_ptr<values::Function>& function, const Vals& given,
                  const Keywords& keywords) {
  const ast::Function& definition = *function->definition;
  Vals arguments = bind_values(c, definition, given, keywords, [&](std::size_t i) {
    return builtins::lift(c, function->defaults[i].value_or(values::Value()), definition.parameters[i].name.str());
  });
  const std::optional<Type> cpu_result = apply_cpu_signature(c, *function, arguments);
  // An array keeps its own layout, so a result that holds one is converted only once its type is known.
  const bool is_converted_late =
      cpu_result && (cpu_result->is(TypeKind::None) || std::ranges::count(cpu_result->parts(), Repr::Ptr) > 0);
  std::optional<Type> declared = is_converted_late ? std::nullopt : cpu_result;
  // An inner function sees its frame's variables, so whatever receives one has to be inlined too.
  if (std::ranges::any_of(arguments, [&](const Val& argument) { return holds_inner_function(c, argument.type); })) {
    c.unit.program.sources.push_back(function->tree);
    Frame& frame = c.new_frame(definition, function->scope, nullptr);
    frame.declared_result = declared;
    // Only a FunctionType can declare an inner function, so signatures without one are not held against the call.
    if (best_signature(*function, arguments)) frame.declared_result = apply_signature(c, *function, arguments);
    return inline_call(c, frame, c.instances.options_for(*function), arguments);
  }
  if (!function->signatures.empty()) declared = apply_signature(c, *function, arguments);
  const std::vector<Type> types = builtins::types_of(arguments);
  const std::size_t sites = c.unit.program.failure_sites.size();
  const Instance* instance = &c.instances.get(function, types, declared, false, c.b.span);
  // A callee that needs a constant, say for an array's shape, is specialized on those that it is given.
  const Vals whole = arguments;
  if (std::ranges::count(instance->errors, Code::NotConstant, &Diagnostic::code) > 0) {
    for (Val& argument : arguments) argument = frozen(c, argument);
    instance = &c.instances.get(function, builtins::types_of(arguments), declared, false, c.b.span);
  }
  // One that changes an instance or a small array is inlined, to work on the caller's own variable.
  if (!instance->errors.empty() && may_change(c, instance->changed_parameters, whole)) {
    Frame& frame = c.new_frame(definition, function->scope, nullptr);
    frame.declared_result = declared;
    frame.changed_parameters = instance->changed_parameters;
    return inline_call(c, frame, c.instances.options_for(*function), whole);
  }
  adopt_failure_sites(c, sites);
  if (!instance->errors.empty()) {
    std::vector<Diagnostic> errors = instance->errors;
    add_call_notes(errors, c.b.span, definition, types);
    throw CompileError(std::move(errors));
  }
  if (!instance->result) throw Abandoned();
  if (instance->always_raises) c.raising_calls.push_back(c.b.span);
  const ir::ValueId call = c.b.emit(ir::Op::Call, Repr::Void, builtins::tuple_of(arguments).parts,
                                    static_cast<std::int64_t>(instance->index));
  Val result{*instance->result, {}, instance->gives_fresh};
  for (const Repr part : result.type.parts())
    result.parts.push_back(c.b.emit(ir::Op::Result, part, {call}, std::ssize(result.parts)));
  return is_converted_late ? as_declared(c, result, *cpu_result) : result;
}

Val call_inner_function(Checker& c, const InnerFunction& function, const Vals& given, const Keywords& keywords) {
  if (function.owner != &c.instance)
    c.error(Code::NotCallable, "{} cannot be called after the device function that defines it has returned",
            function.describe())
        .raise();
  const ast::Function& definition = function.definition;
  const std::ptrdiff_t bound = has_defaults(definition) ? 1 : 0;
  const Vals arguments = bind_values(c, definition, {given.begin() + bound, given.end()}, keywords,
                                     [&](std::size_t i) { return builtins::members_of(given.front())[i]; });
  return inline_call(c, c.new_frame(definition, function.frame.scope, &function.frame), function.options, arguments);
}

Val define_inner_function(Checker& c, const ast::Function& definition) {
  if (!definition.decorators.empty())
    Diagnostic(Code::Unsupported, definition.decorators.front()->span, "a function inside a kernel cannot be decorated")
        .raise();
  Frame& frame = c.frame();
  const auto [entry, added] = frame.inner_functions.try_emplace(&definition);
  if (added) entry->second = builtins::lift(c, values::make<InnerFunction>(definition, frame, c.instance, c.options));
  if (!has_defaults(definition)) return entry->second;
  // Each run of the definition has defaults of its own, so they travel in the value, as a method's object does.
  Vals defaults;
  for (const ast::Parameter& parameter : definition.parameters)
    defaults.push_back(parameter.default_value != nullptr ? check_expression(c, *parameter.default_value) : Val());
  return builtins::composite_of(Form::Method, {entry->second, builtins::tuple_of(defaults)});
}

bool outlives_its_holder(const Checker& c, const Val& result) {
  const Frame& frame = c.frame();
  const auto is_home = [&](const auto& variable) {
    return variable.second == result.home && !frame.borrowed.contains(variable.second);
  };
  return result.is_fresh ||
         (c.sharing.is_sole(result) && frame.inner_functions.empty() && std::ranges::any_of(frame.variables, is_home));
}

void leave_frame(Checker& c, Val result, Span where) {
  Frame& frame = c.frame();
  result.is_fresh = outlives_its_holder(c, result);
  if (frame.declared_result) {
    result = as_declared_type(c, result, *frame.declared_result);
  } else if (c.active.size() == 1 && c.instance.result) {
    // Recursive calls have assumed a type, which every return must at least have.
    result = builtins::convert(c, result, merge(result.type, *c.instance.result).value_or(result.type));
  }
  if (c.active.size() == 1) c.keep_variable("_result", where, result);
  c.flow.assign(frame.result, std::move(result), where);
  append(frame.returns, c.active.size() == 1 ? c.flow.leave_with(frame.result) : c.flow.leave());
}

void enter_frame(Checker& c, Frame& frame, const Vals& arguments) {
  c.active.push_back(&frame);
  declare_variables(c, frame);
  bind_parameters(c, arguments);
}

std::optional<Val> run_frame(Checker& c, Frame& frame, const Vals& arguments) {
  const ast::Function& definition = frame.definition;
  if (definition.kind == ast::Kind::AsyncFunctionDef) refuse_construct(definition);
  enter_frame(c, frame, arguments);
  check_block(c, definition.body);
  c.b.span = definition.name_span;
  if (c.flow.reachable() && !frame.skipped_code) {
    if (frame.declared_result && conversion(Type(), *frame.declared_result) == Conversion::Impossible) {
      c.error(Code::Conversion, "'{}' is declared to return {}, but can reach its end without a 'return'",
              definition.name.str(), frame.declared_result->str())
          .raise();
    }
    leave_frame(c, Val(), definition.name_span);
  }
  c.active.pop_back();
  frame.always_raises = frame.returns.empty();
  c.flow.enter(std::move(frame.returns));
  if (frame.always_raises) {
    c.flow.resume();
    return frame.skipped_code ? std::nullopt
                              : std::optional(builtins::zero_of(c, frame.declared_result.value_or(Type())));
  }
  if (c.flow[frame.result].state == Binding::State::Failed) return std::nullopt;
  Val result = c.close_frame(frame, "the result of '" + definition.name.str() + "'");
  if (c.active.empty() && c.errors.empty()) check_local_arrays(c, result);
  return result;
}

}  // namespace kukri::check
