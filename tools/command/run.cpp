#include "compiler/ufunc/runner.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"
#include "tools/command/arrays.hpp"
#include "tools/command/commands.hpp"

namespace kukri::command {
namespace {

using Named = std::map<std::string, values::Value>;

Words parameter_names(const values::Function& function) {
  Words names;
  for (const ast::Parameter& parameter : function.definition->parameters) names.push_back(parameter.name.str());
  return names;
}

Named read_arguments(jit::Module& module, const std::string& callee, const Words& parameters, const Words& words) {
  Named values;
  for (const std::string& word : words) {
    const auto [name, text] = split_assignment(word);
    if (std::ranges::count(parameters, name) == 0)
      fail(ErrorKind::Type, "{}({}) has no parameter '{}'", callee, join(parameters, ", "), name);
    if (values.contains(name)) fail(ErrorKind::Type, "the argument '{}' is given twice", name);
    const bool is_file = text.ends_with(".npy") || text.ends_with(".npz");
    values[name] = is_file ? read_npy(text, read_bytes(text)) : module.evaluate("<argument " + name + ">", text);
  }
  return values;
}

Named read_arguments(jit::Module& module, const values::Function& kernel, const Words& words) {
  return read_arguments(module, kernel.name(), parameter_names(kernel), words);
}

[[noreturn]] void refuse_missing(const values::Function& function, const std::string& name) {
  fail(ErrorKind::Type, "{0}() is missing the argument '{1}'; give it as {1}=VALUE", function.name(), name);
}

rt::Arguments pack(jit::Kernel& kernel, const Named& values) {
  const values::Function& function = *kernel.function();
  rt::Arguments arguments;
  for (std::size_t i = 0; i < function.parameter_count(); ++i) {
    const ast::Parameter& parameter = function.definition->parameters[i];
    const auto given = values.find(parameter.name.str());
    const std::optional<values::Value> value = given != values.end() ? given->second : function.defaults[i];
    if (parameter.kind == ast::Parameter::Kind::Star) {
      for (const values::Value& item : !value                       ? values::Values()
                                       : value->is<values::Tuple>() ? value->as<values::Tuple>()->items
                                                                    : values::Values{*value})
        kernel.add_argument(arguments, item);
    } else if (value) {
      kernel.add_argument(arguments, *value);
    } else {
      refuse_missing(function, parameter.name.str());
    }
  }
  return arguments;
}

const rt::ArrayView& array_named(const Named& values, const std::string& name) {
  const auto found = values.find(name);
  if (found == values.end() || !found->second.is<values::Array>())
    fail(ErrorKind::Value, "'{}' is not among the array arguments, so it cannot be printed or saved", name);
  return found->second.as<values::Array>()->view();
}

void require_results(const Named& values, const RunFlags& flags) {
  for (const std::string& name : flags.printed) array_named(values, name);
  for (const std::string& word : flags.saved) array_named(values, split_assignment(word).first);
}

rt::Device& announced_device(Target target) {
  rt::Device& device = rt::open_device(target);
  if (const std::string note = rt::fallback_note(target); !note.empty()) say(note);
  return device;
}

/// NumPy's keywords, for this kind of ufunc.
Words keyword_names(const eval::Ufunc& ufunc) {
  switch (ufunc.kind) {
    case eval::Ufunc::Kind::Generalized: return {"axis", "axes", "keepdims"};
    case eval::Ufunc::Kind::Reduction: return {"axis", "dtype", "keepdims", "initial", "where"};
    case eval::Ufunc::Kind::Accumulation: return {"axis", "dtype"};
    default: return {"where", "dtype"};
  }
}

void set_keyword(ufunc::Keywords& keywords, const std::string& name, const values::Value& value) {
  if (name == "axis") keywords.axis = value;
  if (name == "axes") keywords.axes = value;
  if (name == "initial") keywords.initial = value;
  if (name == "where") keywords.where = value;
  if (name == "keepdims") {
    if (!value.integer()) fail(ErrorKind::Type, "keepdims must be True or False, not {}", value.describe());
    keywords.keepdims = value.integer() != 0;
  }
  if (name == "dtype" && !value.is<values::None>()) {
    keywords.dtype = value.dtype();
    if (!keywords.dtype) fail(ErrorKind::Type, "{} is not a dtype", value.describe());
  }
}

/// Gives the arguments and the outputs by name. An elementwise ufunc's output is `out`.
Named apply_ufunc(jit::Module& module, ufunc::Runner& runner, const ufunc::Site& site, const RunFlags& flags) {
  const eval::Ufunc& ufunc = runner.ufunc();
  Words operands = ufunc.folds() ? Words{"array"} : parameter_names(*ufunc.function);
  if (ufunc.kind != eval::Ufunc::Kind::Generalized)
    operands.emplace_back(std::ranges::count(operands, "out") == 0 ? "out" : "out_");
  // A parameter of the function hides the keyword of its name.
  Words names = operands;
  std::ranges::copy_if(keyword_names(ufunc), std::back_inserter(names),
                       [&](const std::string& name) { return std::ranges::count(operands, name) == 0; });
  Named values = read_arguments(module, ufunc.function->name(), names, flags.arguments);
  ufunc::Keywords keywords;
  for (const std::string& name : std::span(names).subspan(operands.size())) {
    if (values.contains(name)) set_keyword(keywords, name, values[name]);
  }
  const std::size_t required = ufunc.folds() ? 1 : ufunc.inputs;
  values::Values given;
  for (const std::string& name : operands) {
    if (given.size() < required && !values.contains(name)) refuse_missing(*ufunc.function, name);
    given.push_back(values.contains(name) ? values[name] : values::Value());
  }
  const auto first_output = given.begin() + static_cast<int>(required);
  const values::Values outputs =
      runner.apply(site, {given.begin(), first_output}, {first_output, given.end()}, keywords);
  for (std::size_t i = 0; i < outputs.size(); ++i) values[operands[required + i]] = outputs[i];
  return values;
}

Named run_ufunc(jit::Module& module, const std::shared_ptr<eval::Ufunc>& ufunc, const RunFlags& flags) {
  if (flags.has_shape)
    fail(ErrorKind::Value, "{} chooses its own shape; leave out --grid and --block", ufunc->describe());
  rt::Device& device = announced_device(ufunc->target == Target::Cpu ? Target::Cpu : flags.target);
  ufunc::Runner runner(ufunc, module.options());
  Named values = apply_ufunc(module, runner, {device}, flags);
  report(runner.take_warnings());
  device.synchronize();
  require_results(values, flags);
  return values;
}

Named run_kernel(jit::Module& module, const RunFlags& flags) {
  jit::Kernel& kernel = module.kernel(flags.kernel);
  if (!flags.has_shape) fail(ErrorKind::Value, "launching '{}' needs --grid and --block", kernel.function()->name());
  Named values = read_arguments(module, *kernel.function(), flags.arguments);
  rt::Arguments arguments = pack(kernel, values);
  require_results(values, flags);
  rt::Device& device = announced_device(flags.target);
  rt::Specialization& specialization = kernel.dispatcher().select(arguments, flags.launch, device);
  report(kernel.take_warnings());
  rt::launch(specialization, flags.launch, arguments);
  device.synchronize();
  return values;
}

}  // namespace

jit::Job job_of(jit::Module& module, const RunFlags& flags) {
  if (const auto ufunc = module.callable(flags.kernel).share<eval::Ufunc>()) {
    // Which kernel a ufunc needs shows only when it is applied.
    std::optional<jit::Job> last;
    const auto note = [&](jit::Kernel& kernel, const std::vector<Type>& types) { last = kernel.job(types); };
    ufunc::Runner runner(ufunc, module.options());
    apply_ufunc(module, runner, {.device = rt::open_device(Target::Cpu), .observe = note}, flags);
    if (!last) fail(ErrorKind::Value, "{} has nothing to do", ufunc->describe());
    return *last;
  }
  jit::Kernel& kernel = module.kernel(flags.kernel);
  const Named values = read_arguments(module, *kernel.function(), flags.arguments);
  rt::Arguments arguments = pack(kernel, values);
  kernel.dispatcher().convert(arguments);
  const rt::Call call{flags.launch, arguments.words};
  kernel.prepare(arguments.types, &call);
  return kernel.job(arguments.types);
}

int run(const RunFlags& flags) {
  jit::Module module = load(flags.file, flags.source);
  const std::shared_ptr<eval::Ufunc> ufunc = module.callable(flags.kernel).share<eval::Ufunc>();
  report(module.take_warnings());
  const Named values = ufunc ? run_ufunc(module, ufunc, flags) : run_kernel(module, flags);
  Files files;
  for (const std::string& word : flags.saved) {
    const auto [name, path] = split_assignment(word);
    files.emplace_back(path, write_npy(array_named(values, name)));
  }
  write_files(files, module.paths());
  for (const std::string& name : flags.printed)
    write_output(name + " = " + print_as_list(array_named(values, name)) + "\n");
  return 0;
}

}  // namespace kukri::command
