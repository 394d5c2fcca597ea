#include "compiler/eval/python/exceptions.hpp"

#include <algorithm>
#include <unordered_map>

#include "compiler/eval/interpreter/sources.hpp"

namespace kukri::eval {
namespace {

/// The classes that derive directly from each, between spaces.
constexpr std::pair<std::string_view, std::string_view> kDerived[] = {
    {"", " BaseException "},
    {"BaseException", " Exception GeneratorExit KeyboardInterrupt SystemExit "},
    {"Exception",
     " ArithmeticError AssertionError AttributeError BufferError EOFError ImportError LookupError MemoryError "
     "NameError OSError ReferenceError RuntimeError StopAsyncIteration StopIteration SyntaxError SystemError TypeError "
     "ValueError Warning "},
    {"ArithmeticError", " FloatingPointError OverflowError ZeroDivisionError "},
    {"ImportError", " ModuleNotFoundError "},
    {"LookupError", " IndexError KeyError "},
    {"NameError", " UnboundLocalError "},
    {"OSError",
     " BlockingIOError ChildProcessError ConnectionError FileExistsError FileNotFoundError InterruptedError "
     "IsADirectoryError NotADirectoryError PermissionError ProcessLookupError TimeoutError "},
    {"ConnectionError", " BrokenPipeError ConnectionAbortedError ConnectionRefusedError ConnectionResetError "},
    {"RuntimeError", " NotImplementedError RecursionError "},
    {"SyntaxError", " IndentationError "},
    {"IndentationError", " TabError "},
    {"ValueError", " UnicodeError "},
    {"UnicodeError", " UnicodeDecodeError UnicodeEncodeError UnicodeTranslateError "},
    {"Warning",
     " BytesWarning DeprecationWarning EncodingWarning FutureWarning ImportWarning PendingDeprecationWarning "
     "ResourceWarning RuntimeWarning SyntaxWarning UnicodeWarning UserWarning "}};

/// Python's other builtins, and the names that IPython, gettext and line_profiler add to them.
constexpr std::string_view kOpaqueNames[] = {"BaseExceptionGroup",
                                             "ExceptionGroup",
                                             "NotImplemented",
                                             "aiter",
                                             "anext",
                                             "copyright",
                                             "credits",
                                             "help",
                                             "license",
                                             "display",
                                             "In",
                                             "Out",
                                             "_",
                                             "profile"};

/// Empty for BaseException, and absent for what is no exception class.
std::optional<std::string_view> base_of(std::string_view name) {
  static const auto* const bases = [] {
    auto* const all = new std::unordered_map<std::string_view, std::string_view>;
    for (const auto& [base, derived] : kDerived) {
      for (std::size_t start = 1, end = 0; (end = derived.find(' ', start)) != std::string_view::npos; start = end + 1)
        all->emplace(derived.substr(start, end - start), base);
    }
    return all;
  }();
  const auto found = bases->find(name);
  return found != bases->end() ? std::optional(found->second) : std::nullopt;
}

bool derives_from(const Value& type, const Value& base) {
  if (const ExceptionClass* const own = type.as<ExceptionClass>())
    return own == base.as<ExceptionClass>() || derives_from(own->base, base);
  if (!is_exception_class(type)) give_up("the evaluator does not know the bases of {}", type.describe());
  for (std::string_view name = type.as<Builtin>()->path.str(); !name.empty(); name = base_of(name).value_or("")) {
    if (base.is_builtin(name)) return true;
  }
  return false;
}

}  // namespace

bool is_exception_class(const Value& value) {
  return value.is<ExceptionClass>() || (value.is<Builtin>() && base_of(value.as<Builtin>()->path.str()));
}

void raise_value(const Value& value) {
  const Value exception = is_exception_class(value) ? make<ExceptionValue>(value, Values()) : value;
  std::string text = "an exception";
  if (const ExceptionValue* const known = exception.as<ExceptionValue>()) {
    text = known->type.is<Builtin>() ? known->type.as<Builtin>()->path.str() : known->type.as<ExceptionClass>()->name;
    const std::optional<std::string> message = known->arguments.size() == 1 ? to_text(known->arguments[0]) : "";
    if (message && !message->empty()) text += ": " + *message;
  }
  throw Raised(std::make_shared<Poison>(Place(), "this raises " + text), exception);
}

void raise_builtin(std::string_view type, const std::string& message) {
  // Python's own wording differs, so the file's code must not read this one.
  const auto reason = std::make_shared<Poison>(Place(), fmt::format("this raises {}: {}", type, message));
  throw Raised(reason, make<ExceptionValue>(builtin(type), Values()));
}

bool catches(const Value& types, const Value& exception) {
  require_known(types);
  if (types.is_builtin("BaseException")) return true;
  if (const Tuple* const several = types.as<Tuple>())
    return std::ranges::any_of(several->items, [&](const Value& type) { return catches(type, exception); });
  if (!is_exception_class(types) || !exception.is<ExceptionValue>())
    give_up("the evaluator cannot tell whether {} catches this", types.describe());
  return derives_from(exception.as<ExceptionValue>()->type, types);
}

std::optional<Value> host_builtin(Name name) {
  if (std::optional<Value> value = python_builtin(name)) return value;
  if (name == "IOError" || name == "EnvironmentError") return builtin("OSError");
  if (name == "exit" || name == "quit") return builtin("sys.exit");
  if (name == "__builtins__") return builtin("builtins");
  if (base_of(name.str()) || name == "__import__" || name == kLeftOutCell) return Builtin{name};
  const bool exists =
      name.str().starts_with("__") || name == "get_ipython" || std::ranges::count(kOpaqueNames, name.str()) > 0;
  if (!exists) return std::nullopt;
  return from_outside(name.str(), Poison(Place(), fmt::format("kukri does not know '{}'", name.str())), false);
}

void add_exits(NativeTable& table) {
  table["sys.exit"] = [](const CallArguments& a) -> Value {
    raise_value(make<ExceptionValue>(builtin("SystemExit"), a.positional));
  };
  table[std::string(kLeftOutCell)] = [](const CallArguments& a) -> Value { give_up("{}", str_of(a.only())); };
}

}  // namespace kukri::eval
