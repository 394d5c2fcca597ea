// A source file whose module-level code has been evaluated, and the kernels in it.
#pragma once

#include "compiler/eval/interpreter/evaluator.hpp"
#include "compiler/jit/kernel.hpp"

namespace kukri::jit {

/// Safe to use from many threads. What it gives out lives as long as it does.
class Module {
 public:
  Module(std::shared_ptr<const SourceFile> file, eval::EvaluatorOptions evaluation, Options options);

  const std::string& path() const { return path_; }
  /// Those of the modules that have been read so far, its own among them.
  std::vector<std::string> paths() { return evaluator_.paths(); }
  eval::Environment& scope() { return evaluator_.root(); }
  const Options& options() const { return options_; }
  values::Value evaluate(const std::string& origin, std::string_view expression) {
    return evaluator_.evaluate(origin, expression);
  }
  /// What an expression in the file's scope gives, or the function under it if it is a wrapper. It is evaluated once.
  values::Value callable(std::string_view expression);
  /// The wrappers that have been left out since the last call.
  std::vector<Diagnostic> take_warnings();
  /// The function that an expression in the file's scope gives. For a kernel, one declared `device=True` is refused.
  std::shared_ptr<values::Function> function(std::string_view expression, bool as_kernel);
  Kernel& kernel(std::string_view expression);

  struct Named {
    std::string name;
    std::shared_ptr<values::Function> function;
  };
  /// The functions with this role that the file's globals name, in order. Throws for one whose decorator is wrong.
  std::vector<Named> functions(values::Role role);
  /// Throws for the decorated functions that could not be evaluated, if there are any.
  void refuse_unknown_definitions();
  /// In the order that they were first bound. Some may be poisons.
  std::vector<std::pair<std::string, values::Value>> globals();

 private:
  std::string path_;
  Options options_;
  eval::Evaluator evaluator_;
  rt::LongMutex callables_mutex_;
  std::map<std::string, values::Value, std::less<>> callables_;
  std::vector<Diagnostic> warnings_;
  rt::LongMutex mutex_;
  std::map<std::string, Kernel, std::less<>> kernels_;
};

}  // namespace kukri::jit
