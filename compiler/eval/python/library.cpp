#include "compiler/eval/python/library.hpp"

#include <algorithm>

#include "compiler/eval/effects/host_libraries.hpp"
#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/interpreter/decorated.hpp"
#include "compiler/eval/model.hpp"
#include "compiler/eval/numba/derivatives.hpp"
#include "compiler/eval/numba/snapshots.hpp"
#include "compiler/eval/numba/ufunc.hpp"
#include "compiler/eval/numpy/arrays.hpp"
#include "compiler/eval/python/classes.hpp"
#include "compiler/eval/python/data_operations.hpp"
#include "compiler/eval/python/exceptions.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/values/math_functions.hpp"

namespace kukri::eval {
namespace {

constexpr std::string_view kFunctions[] = {
    "abs",       "all",  "any",         "ascii",   "bin",     "bool",         "breakpoint", "bytearray",  "bytes",
    "callable",  "chr",  "classmethod", "compile", "complex", "delattr",      "dict",       "dir",        "divmod",
    "enumerate", "eval", "exec",        "filter",  "float",   "format",       "frozenset",  "getattr",    "globals",
    "hasattr",   "hash", "hex",         "id",      "input",   "int",          "isinstance", "issubclass", "iter",
    "len",       "list", "locals",      "map",     "max",     "memoryview",   "min",        "next",       "object",
    "oct",       "open", "ord",         "pow",     "print",   "property",     "range",      "repr",       "reversed",
    "round",     "set",  "setattr",     "slice",   "sorted",  "staticmethod", "str",        "sum",        "super",
    "tuple",     "type", "vars",        "zip"};

constexpr std::string_view kExceptions[] = {
    "ArithmeticError", "AssertionError",      "AttributeError", "BaseException",       "BufferError",  "EOFError",
    "Exception",       "FloatingPointError",  "ImportError",    "IndexError",          "KeyError",     "LookupError",
    "MemoryError",     "ModuleNotFoundError", "NameError",      "NotImplementedError", "OSError",      "OverflowError",
    "RecursionError",  "RuntimeError",        "StopIteration",  "SystemError",         "TimeoutError", "TypeError",
    "ValueError",      "ZeroDivisionError"};

constexpr std::string_view kModules[] = {"math",     "cmath",       "operator",  "numpy",       "numba",
                                         "builtins", "functools",   "itertools", "collections", "enum",
                                         "typing",   "dataclasses", "abc",       "sys",         "scipy"};

/// Other paths to the same thing.
constexpr std::pair<std::string_view, std::string_view> kAliases[] = {{"kukri", "numba"},
                                                                      {"numba_cuda_mlir", "numba"},
                                                                      {"numba.numba_cuda", "cuda"},
                                                                      {"cuda.local_array", "cuda.local.array"},
                                                                      {"cuda.shared_array", "cuda.shared.array"},
                                                                      {"cuda.carray", "numba.carray"},
                                                                      {"cuda.farray", "numba.farray"},
                                                                      {"numba.cuda", "cuda"},
                                                                      {"numba.types", "numba"},
                                                                      {"numba.core", "numba"},
                                                                      {"cuda.types", "numba"},
                                                                      {"numba.extending", "numba"},
                                                                      {"numba.np.ufunc", "numba"},
                                                                      {"numba.np.numpy_support", "numba"},
                                                                      {"cuda.core", "numba"},
                                                                      {"cuda.extending", "numba"},
                                                                      {"cuda.literal_unroll", "numba.literal_unroll"},
                                                                      {"cuda.np.numpy_support", "numba"},
                                                                      {"cuda.typeof", "numba.typeof"},
                                                                      {"cuda.config", "numba.config"}};

bool among(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

/// Whether it is no attribute of NumPy's, even if `np.dtype` takes it: "f4", "<c16", "float".
bool names_only_a_dtype(std::string_view name) {
  return name.size() <= 3 || name.find_first_of("<=|") == 0 || name == "float" || name == "complex" ||
         name == "bfloat16";
}

Value canonical(std::string_view path) {
  for (const auto& [alias, real] : kAliases) {
    if (alias == path) return builtin(real);
  }
  return builtin(path);
}

Value call_type(TypeValue type, const CallArguments& arguments) {
  if (type.is_dtype) give_up("a dtype cannot be called");
  arguments.allow(SIZE_MAX);
  const auto is_type = [](const Value& value) { return value.is<TypeValue>(); };
  if (!type.from_numpy && std::ranges::all_of(arguments.positional, is_type)) {
    Signature signature{{}, type.type};
    for (const Value& parameter : arguments.positional) signature.parameters.push_back(parameter.as<TypeValue>()->type);
    return make<SignatureValue>(std::move(signature));
  }
  std::ranges::for_each(arguments.positional, require_known);
  arguments.allow(1);
  if (!type.type.is_number()) give_up("the evaluator cannot make a value of type {}", type.type.str());
  const Value given = arguments.find(0, "").value_or(Int{0});
  if (given.is<Array>() || given.is<Sequence>())
    return unwrapped(call_library(builtin("numpy.asarray"), {{given, type}, {}}));
  const char* const reader = type.type.is(Scalar::Bool) ? "bool" : type.type.is_integer() ? "int" : "float";
  return cast_number(given.is<String>() ? call_library(builtin(reader), arguments) : given, type.type.scalar());
}

std::optional<Value> type_attribute(TypeValue self, Name name) {
  if (name == "type" && self.from_numpy) return TypeValue{self.type, true};
  if (name == "itemsize" && self.from_numpy) return Int{self.type.item_size()};
  if (name == "bitwidth" && self.type.is_number()) return Int{8} * self.type.item_size();
  if (name == "dtype" && self.type.is(TypeKind::Array)) return TypeValue{self.type.element()};
  if (name == "ndim" && self.type.is(TypeKind::Array)) return Int{self.type.rank()};
  if ((name == "name" || name == "__name__") && self.type.is_number()) return make<String>(self.type.str());
  return std::nullopt;
}

const NativeTable& natives() {
  static const NativeTable table = [] {
    NativeTable all;
    add_python_functions(all);
    add_math_functions(all);
    add_numpy_functions(all);
    add_decorators(all);
    add_data_functions(all);
    add_function_tools(all);
    add_function_decorators(all);
    add_iterators(all);
    add_class_functions(all);
    add_limit_functions(all);
    add_type_functions(all);
    add_exits(all);
    add_ufunc_decorators(all);
    add_derivative_functions(all);
    return all;
  }();
  return table;
}

}  // namespace

std::optional<Value> python_builtin(Name name) {
  if (name == "Ellipsis") return Ellipsis{};
  if (name == "__debug__") return true;
  if (among(kFunctions, name.str()) || among(kExceptions, name.str())) return Builtin{name};
  return std::nullopt;
}

std::vector<std::string> python_builtin_names() {
  std::vector<std::string> names(std::begin(kFunctions), std::end(kFunctions));
  names.insert(names.end(), std::begin(kExceptions), std::end(kExceptions));
  return names;
}

std::optional<std::string> exception_name(const Value& value) {
  if (value.is<ExceptionClass>()) return value.as<ExceptionClass>()->name;
  if (value.is<Builtin>() && among(kExceptions, value.as<Builtin>()->path.str()))
    return value.as<Builtin>()->path.str();
  return std::nullopt;
}

std::optional<Value> library_module(std::string_view dotted) {
  const std::size_t dot = dotted.rfind('.');
  if (dot == std::string_view::npos)
    return among(kModules, dotted) || dotted == "kukri" || dotted == "numba_cuda_mlir"
               ? std::optional(canonical(dotted))
               : std::nullopt;
  const std::optional<Value> parent = library_module(dotted.substr(0, dot));
  return parent ? attribute(*parent, Name(dotted.substr(dot + 1))) : std::nullopt;
}

Value library_member(Builtin parent, Name name) {
  const std::string path = parent.path.str() + "." + name.str();
  if (const std::optional<Value> constant = known_constant(path)) return *constant;
  // Any of these may be data, which must not pass for a function or a module.
  if ((parent.path == "sys" && name != "float_info" && name != "exit") || parent.path == "scipy.constants" ||
      name == "__version__")
    return make<Poison>(Place(), fmt::format("kukri does not know '{}'", path));
  if (parent.path == "builtins") return python_builtin(name).value_or(Builtin{name});
  if (parent.path == "numba" || parent.path == "cuda") {
    if (const std::optional<Type> type = numba_type_named(name.str())) return TypeValue{*type};
  }
  if (path == "numpy.float_") return TypeValue{Scalar::Float64, true};
  if (parent.path == "numpy" && !names_only_a_dtype(name.str())) {
    const std::optional<Type> type = numpy_type_named(name.str());
    if (type && type->is_number()) return TypeValue{*type, true};
  }
  return canonical(path);
}

std::vector<std::string> library_exports(Builtin module) {
  if (module.path != "numba") {
    const std::string prefix = module.path.str() + ".";
    std::vector<std::string> names = known_constant_paths();
    if (module.path == "math") {
      for (const values::MathFunction& function : values::math_functions())
        names.push_back(prefix + std::string(function.name));
    } else {
      for (const auto& entry : natives()) names.push_back(entry.first);
    }
    std::erase_if(names,
                  [&](const std::string& path) { return !path.starts_with(prefix) || is_gone_with_numpy_2(path); });
    for (std::string& name : names) name.erase(0, prefix.size());
    return names;
  }
  std::vector<std::string> names = numba_type_names();
  std::erase(names, "bool");
  names.insert(names.end(), {"jit", "njit", "vectorize", "guvectorize", "types", "from_dtype", "literal_unroll",
                             "typeof", "optional", "prange"});
  return names;
}

std::optional<Value> attribute(const Value& value, Name name) {
  if (std::optional<Value> member = data_attribute(value, name)) return member;
  if (std::optional<Value> member = property_attribute(value, name)) return member;
  if (value.is<Builtin>()) return library_member(*value.as<Builtin>(), name);
  if (value.is<Namespace>()) return value.as<Namespace>()->members->lookup(name);
  if (value.is<TypeValue>()) return type_attribute(*value.as<TypeValue>(), name);
  if (value.is<Ufunc>()) return ufunc_attribute(*value.as<Ufunc>(), name);
  if (value.is<Array>()) return array_attribute(value, name);
  if (const Function* const function = value.as<Function>()) {
    if (name == "__name__") return name_attribute(*function);
    if (name == "defvjp") return rule_setter(value);
    if (name != "py_func" || function->role == Role::Plain) return std::nullopt;
    Function plain = *function;
    plain.role = Role::Plain;
    plain.scope = live_scope_of(*function);
    plain.options = {};
    plain.signatures.clear();
    return make<Function>(std::move(plain));
  }
  if (const std::optional<Number> number = value.number(); number && (name == "real" || name == "imag")) {
    const Value part = Number{real_part(number->type), {number->bits[name == "real" ? 0 : 1], 0}};
    return value.is<Number>() ? part : python_number(part);
  }
  return value.is<Number>() ? array_attribute(value, name) : python_method(value, name);
}

std::optional<Value> host_attribute(const Value& value, Name name) {
  require_known(value);
  std::optional<Value> found;
  bool is_missing = false;
  if (is_file_module(value)) {
    Environment& module = environment_of(value);
    found = module.peek(name);
    // A package may have a submodule that is not Python.
    is_missing = module.package != module.module_name && !module.unknown_star && !module.library_star &&
                 !module.variables.contains(Name("__getattr__"));
  } else {
    found = attribute(value, name);
    is_missing = has_only_known_attributes(value) && name != "mro";
  }
  // What a class such as `np.float32` has under these names are descriptors.
  const TypeValue* const type = value.as<TypeValue>();
  if (type != nullptr && type->from_numpy && !type->is_dtype && type->type.is_number() && name != "__name__")
    found.reset();
  if (value.is<EnumMember>() && value.as<EnumMember>()->name.empty() && name == "name") found.reset();
  // Effects has to find out what such a poison may be.
  if (found && found->is<Poison>() && !found->as<Poison>()->aliases) require_known(*found);
  if (!found && (!is_missing || is_special(name)))
    give_up("the evaluator knows no attribute '{}' of {}", name.str(), value.describe());
  return found;
}

void require_present(const Value& object, Name name) {
  if (is_file_module(object)) {
    const Environment& module = environment_of(object);
    const bool is_own =
        module.variables.contains(name) || module.overridden.contains(name) || module.overrides.contains(name);
    if (module.library_star && !is_own) require_present(*module.library_star, name);
  }
  if (!object.is<Builtin>()) return;
  const Builtin parent = *object.as<Builtin>();
  const std::string path = parent.path.str() + "." + name.str();
  const Value member = library_member(parent, name);
  if (member.is<TypeValue>() ? is_gone_with_numpy_2(path)
                             : !certainly_exists(member.is<Builtin>() ? member.as<Builtin>()->path.str() : path))
    give_up("the evaluator does not know whether '{}' exists", path);
}

bool is_implemented(std::string_view path) {
  if (path.starts_with("math.") && values::find_math_function(path.substr(path.find('.') + 1)) != nullptr) return true;
  return natives().contains(path) || known_constant(path);
}

std::optional<Value> CallArguments::find(std::size_t position, std::string_view keyword) const {
  if (position < positional.size()) return positional[position];
  for (const auto& [name, value] : keywords) {
    if (name == keyword) return value;
  }
  return std::nullopt;
}

Value CallArguments::require(std::size_t position, std::string_view keyword) const {
  std::optional<Value> value = find(position, keyword);
  if (!value) give_up("this call is missing its argument number {}", position + 1);
  require_known(*value);
  return *value;
}

Value CallArguments::only() const {
  allow(1);
  return require(0);
}

void CallArguments::allow(std::size_t count, std::initializer_list<std::string_view> known) const {
  if (positional.size() > count) give_up("the evaluator takes at most {} positional arguments here", count);
  for (const auto& keyword : keywords) {
    if (!among(known, keyword.first.str()))
      give_up("the evaluator does not know the keyword '{}' here", keyword.first.str());
  }
}

Value call_library(const Value& callee, const CallArguments& arguments) {
  const NativeTable& table = natives();
  weigh(550);
  require_known(callee);
  if (const std::optional<Value> made = call_data_class(callee, arguments)) return *made;
  if (callee.is<Native>()) return callee.as<Native>()->body(arguments);
  if (callee.is<TypeValue>()) return call_type(*callee.as<TypeValue>(), arguments);
  const auto found = callee.is<Builtin>() ? table.find(callee.as<Builtin>()->path.str()) : table.end();
  if (found == table.end()) give_up("the evaluator cannot call {}", callee.describe());
  return with_layout_noted(callee.as<Builtin>()->path.str(), arguments, found->second(arguments));
}

}  // namespace kukri::eval
