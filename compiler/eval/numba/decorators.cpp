// cuda.jit, and the decorators of Numba's CPU compiler, whose functions kernels can call.
#include <unordered_map>

#include "compiler/eval/model.hpp"
#include "compiler/eval/numba/cpu_declarations.hpp"
#include "compiler/eval/numba/foreign.hpp"
#include "compiler/eval/numba/snapshots.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/library.hpp"
#include "compiler/eval/python/operators.hpp"
#include "runtime/support/text.hpp"

namespace kukri::eval {
namespace {

/// What a function's free names meant when it was decorated. A name that was not yet bound is read when needed.
class Snapshot final : public Scope {
 public:
  explicit Snapshot(const Function& function) : live_(function.scope) {
    for (const ast::Names::Use& read : function.definition->names.reads) {
      // The function's own name is about to be rebound to it.
      if (read.name == function.definition->name || values_.contains(read.name)) continue;
      if (const std::optional<Value> value = live_->peek(read.name)) values_.emplace(read.name, detached(*value));
    }
  }

  std::optional<Value> lookup(Name name) override {
    const auto found = values_.find(name);
    return found != values_.end() ? found->second : live_->lookup(name);
  }

  std::vector<std::string> names() override { return live_->names(); }
  const std::shared_ptr<Scope>& live() const { return live_; }

 private:
  std::shared_ptr<Scope> live_;
  std::unordered_map<Name, Value> values_;
};

int count_option(Name name, const Value& value, int most) {
  const std::int64_t count = require_int64(value);
  if (count < 1 || count > most) give_up("{} must be from 1 to {}, not {}", name.str(), most, count);
  return static_cast<int>(count);
}

int carveout_option(const Value& value) {
  const std::string text = to_text(value).value_or("");
  if (text == "default" || text == "MaxL1" || text == "MaxShared")
    return text == "default" ? -1 : text == "MaxL1" ? 0 : 100;
  const std::optional<Int> percent = value.integer();
  if (!percent || *percent < -1 || *percent > 100)
    give_up(
        "Invalid carveout value: shared_memory_carveout must be between -1 and 100, or 'default', 'MaxL1' or "
        "'MaxShared'");
  return static_cast<int>(*percent);
}

/// False if there is no option of that name.
bool set_option(Function& function, Name name, const Value& value) {
  Options& options = function.options;
  // `lto` cannot change what a kernel computes.
  if (value.is<None>() || name == "lto") return true;
  if (name == "cache") {
    options.cache = truth(value);
  } else if (name == "fma") {
    options.fma = truth(value);
  } else if (name == "sanitize") {
    options.sanitize = truth(value);
  } else if (name == "boundscheck") {
    options.boundscheck = truth(value);
  } else if (name == "link") {
    options.link = links_of(value);
  } else if (name == "device") {
    function.role = truth(value) ? Role::Device : Role::Kernel;
  } else if (name == "inline" || name == "forceinline") {
    options.force_inline =
        options.force_inline || (value.is<String>() ? value.as<String>()->text == "always" : truth(value));
  } else if (name == "fastmath" || name == "debug" || name == "lineinfo" || name == "opt") {
    (name == "fastmath" ? options.fastmath
     : name == "debug"  ? options.debug
     : name == "opt"    ? options.optimize
                        : options.lineinfo) = truth(value);
  } else if (name == "literals" && (to_text(value) == "weak" || to_text(value) == "strong")) {
    options.weak_literals = to_text(value) == "weak";
  } else if (name == "error_model") {
    if (to_text(value) != "numpy" && to_text(value) != "python")
      give_up(Code::Arguments, "error_model must be 'numpy' or 'python', not {}", value.describe());
    options.python_errors = to_text(value) == "python";
  } else if (name == "max_registers") {
    options.max_registers = count_option(name, value, 255);
  } else if (name == "shared_memory_carveout") {
    options.shared_carveout = carveout_option(value);
  } else if (name == "launch_bounds") {
    for (const Value& bound : value.is<Sequence>() || value.is<Iterator>() ? items_of(value) : Values{value})
      options.launch_bounds.push_back(count_option(name, bound, 1024));
    if (options.launch_bounds.size() > 3)
      give_up("Got {} launch bounds: launch_bounds takes at most three values", options.launch_bounds.size());
  } else if (name != "literals" && name != "extensions") {
    return false;
  } else if (name == "literals" || truth(value)) {
    give_up(Code::Arguments, "cuda.jit does not support {} for its option '{}'", value.describe(), name.str());
  }
  return true;
}

Value decorate(const Value& target, const Value& signatures, const CallArguments& arguments, bool for_cuda) {
  require_known(target);
  if (!target.is<Function>()) give_up("only a function can be compiled, not {}", target.describe());
  Function function = *target.as<Function>();
  function.role = for_cuda ? Role::Kernel : Role::Device;
  function.options = {};
  function.signatures.clear();
  if (!for_cuda) {
    // The other options are for Numba's CPU compiler.
    function.options.cpu = cpu_declarations(signatures, arguments);
    return make<Function>(std::move(function));
  }
  std::vector<std::string> unknown;
  for (const auto& [name, value] : arguments.keywords) {
    if (name != "func_or_sig" && !set_option(function, name, value)) unknown.push_back("'" + name.str() + "'");
  }
  if (!unknown.empty())
    give_up(Code::Arguments, "cuda.jit does not support the option{} {}", unknown.size() > 1 ? "s" : "",
            join(unknown, ", "));
  for (const Value& each : signatures.is<List>() || signatures.is<Iterator>()
                               ? items_of(signatures)
                               : Values(signatures.is<None>() ? 0 : 1, signatures)) {
    function.signatures.push_back(signature_of(each));
    check_signature(function, function.signatures.back(), function.role == Role::Kernel);
  }
  if (!function.signatures.empty()) function.scope = std::make_shared<Snapshot>(function);
  return make<Function>(std::move(function));
}

Value jit(const CallArguments& arguments, bool for_cuda) {
  if (arguments.positional.size() > 1) give_up("give the options of jit by keyword");
  const Value first = arguments.find(0, "func_or_sig").value_or(Value());
  if (first.is<Function>()) return decorate(first, {}, arguments, for_cuda);
  if (for_cuda) require_known(first);
  return make<Native>("a jit decorator", [=](const CallArguments& later) {
    later.allow(1);
    return decorate(later.require(0), first, arguments, for_cuda);
  });
}

}  // namespace

std::shared_ptr<Scope> live_scope_of(const Function& function) {
  const auto* const snapshot = dynamic_cast<const Snapshot*>(function.scope.get());
  return snapshot != nullptr ? snapshot->live() : function.scope;
}

Signature signature_of(const Value& value) {
  require_known(value);
  if (value.is<SignatureValue>()) return value.as<SignatureValue>()->signature;
  if (value.is<String>()) return parse_signature(value.as<String>()->text);
  Signature signature;
  for (const Value& parameter : value.is<Tuple>() || value.is<Iterator>() ? items_of(value) : Values{value}) {
    require_known(parameter);
    if (!parameter.is<TypeValue>()) give_up("{} is not a type or a signature", parameter.describe());
    signature.parameters.push_back(parameter.as<TypeValue>()->type);
  }
  return signature;
}

void add_decorators(NativeTable& table) {
  add_foreign_functions(table);
  table["cuda.jit"] = [](const CallArguments& a) { return jit(a, true); };
  // A file is evaluated in order to compile its kernels, with or without a GPU.
  table["cuda.is_available"] = [](const CallArguments&) { return true; };
  table["numba.jit"] = table["numba.njit"] =
      table["numba.register_jitable"] = [](const CallArguments& a) { return jit(a, false); };
}

}  // namespace kukri::eval
