#include "compiler/aot/ufuncs.hpp"

#include "compiler/aot/names.hpp"
#include "compiler/ufunc/kernels.hpp"
#include "runtime/support/text.hpp"

namespace kukri::aot {

jit::Job job_for_ufunc(const eval::Ufunc& ufunc, const Signature& signature, const Options& options) {
  const ast::Function& definition = *ufunc.function->definition;
  if (ufunc.kind != eval::Ufunc::Kind::Elementwise) {
    Diagnostic(Code::NotKernel, definition.name_span, "only an elementwise ufunc compiles ahead of time")
        .help("call '{}' from a kernel, and compile that", ufunc.function->name())
        .raise();
  }
  values::check_signature(*ufunc.function, signature, false);
  auto function = std::make_shared<values::Function>(*ufunc.function);
  function->signatures = {signature};
  const Type result = signature.result ? *signature.result : jit::check({function, signature, false, options}).result;

  Names names;
  for (const char* const used : {"cuda", "f", "position", "range", "result_for", "ValueError"}) names.take(used);
  std::vector<std::string> inputs;
  for (const ast::Parameter& parameter : definition.parameters) inputs.push_back(names.take(parameter.name.str()));
  inputs.resize(signature.parameters.size());
  for (std::string& each : inputs) each = each.empty() ? names.take("input") : each;
  const std::string out = names.take("out");
  const std::string sizes = join(inputs, ".size != " + out + ".size or ") + ".size";
  const std::string source = fmt::format(
      "def {0}({1}, {2}):\n"
      "  if {3} != {2}.size:\n"
      "    raise ValueError('the inputs and the output differ in length')\n"
      "  for position in range(cuda.grid(1), {2}.size, cuda.gridsize(1)):\n"
      "    {2}[position] = result_for({2}, f({4}[position]))\n",
      function->name(), join(inputs, ", "), out, sizes, join(inputs, "[position], "));
  Signature vectors;
  for (const Type element : signature.parameters) vectors.parameters.push_back(Type::array(element, 1, Layout::C));
  vectors.parameters.push_back(Type::array(result, 1, Layout::C));
  for (const Type vector : vectors.parameters) {
    if (vector.element().item_size() == 0)
      Diagnostic(Code::Signature, definition.name_span, "an array cannot hold elements of type {}",
                 vector.element().str())
          .raise();
  }
  return {ufunc::make_kernel({source, function}), vectors, true, options};
}

}  // namespace kukri::aot
