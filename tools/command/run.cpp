#include "runtime/fail.hpp"
#include "runtime/text.hpp"
#include "tools/command/arrays.hpp"
#include "tools/command/commands.hpp"

namespace kukri::command {
namespace {

using Named = std::map<std::string, eval::Value>;

Named read_arguments(jit::Module& module, const eval::Function& kernel, const Words& words) {
  const std::vector<ast::Parameter>& parameters = kernel.definition->parameters;
  Named values;
  for (const std::string& word : words) {
    const auto [name, text] = split_assignment(word);
    if (std::ranges::count(parameters, Name(name), &ast::Parameter::name) == 0) {
      fail(ErrorKind::Type, "{}({}) has no parameter '{}'", kernel.name(),
           join(parameters, ", ", [](const ast::Parameter& each) { return each.name.str(); }), name);
    }
    if (values.contains(name)) fail(ErrorKind::Type, "the argument '{}' is given twice", name);
    values[name] =
        text.ends_with(".npy") ? read_npy(text, read_bytes(text)) : module.evaluate("<argument " + name + ">", text);
  }
  return values;
}

rt::Arguments pack(jit::Kernel& kernel, const Named& values) {
  const eval::Function& function = *kernel.function();
  rt::Arguments arguments;
  for (std::size_t i = 0; i < function.parameter_count(); ++i) {
    const ast::Parameter& parameter = function.definition->parameters[i];
    const auto given = values.find(parameter.name.str());
    const std::optional<eval::Value> value = given != values.end() ? given->second : function.defaults[i];
    if (parameter.kind == ast::Parameter::Kind::Star) {
      for (const eval::Value& item : !value                     ? eval::Values()
                                     : value->is<eval::Tuple>() ? value->as<eval::Tuple>()->items
                                                                : eval::Values{*value})
        kernel.add_argument(arguments, item);
    } else if (value) {
      kernel.add_argument(arguments, *value);
    } else {
      fail(ErrorKind::Type, "{}() is missing the argument '{}'; give it as {}=VALUE", function.name(),
           parameter.name.str(), parameter.name.str());
    }
  }
  return arguments;
}

const rt::ArrayView& array_named(const Named& values, const std::string& name) {
  const auto found = values.find(name);
  if (found == values.end() || !found->second.is<eval::Array>())
    fail(ErrorKind::Value, "'{}' is not among the array arguments, so it cannot be printed or saved", name);
  return found->second.as<eval::Array>()->view();
}

}  // namespace

jit::Job job_of(jit::Module& module, const RunFlags& flags) {
  jit::Kernel& kernel = module.kernel(flags.kernel);
  const Named values = read_arguments(module, *kernel.function(), flags.arguments);
  return kernel.job(kernel.dispatcher().resolve(pack(kernel, values).types));
}

int run(const RunFlags& flags) {
  jit::Module module = load(flags.file, flags.source);
  jit::Kernel& kernel = module.kernel(flags.kernel);
  const Named values = read_arguments(module, *kernel.function(), flags.arguments);
  rt::Arguments arguments = pack(kernel, values);
  for (const std::string& name : flags.printed) array_named(values, name);
  for (const std::string& word : flags.saved) array_named(values, split_assignment(word).first);

  rt::Device& device = rt::open_device(flags.target);
  if (const std::string note = rt::fallback_note(flags.target); !note.empty()) say(note);
  rt::Specialization& specialization = kernel.dispatcher().select(arguments.types, device);
  report(kernel.take_warnings());
  rt::launch(specialization, flags.launch, arguments);
  device.synchronize();

  for (const std::string& word : flags.saved) {
    const auto [name, path] = split_assignment(word);
    write_atomically(path, write_npy(array_named(values, name)));
  }
  for (const std::string& name : flags.printed)
    write_output("", name + " = " + print_as_list(array_named(values, name)) + "\n");
  return 0;
}

}  // namespace kukri::command
