// The exceptions that a file's own code raises and catches.
#pragma once

#include "compiler/eval/python/library.hpp"

namespace kukri::eval {

/// What calling an exception class gives.
struct ExceptionValue final : Object {
  ExceptionValue(Value type, Values arguments) : type(std::move(type)), arguments(std::move(arguments)) {}
  std::string describe() const override { return "an exception"; }

  Value type;
  Values arguments;
};

/// What `contextlib.suppress` gives.
struct Suppressor final : Object {
  explicit Suppressor(Value types) : types(std::move(types)) {}
  std::string describe() const override { return "a context manager"; }

  Value types;
};

bool is_exception_class(const Value& value);
/// `raise value`. An unknown value is raised too, but no handler is known to match it.
[[noreturn]] void raise_value(const Value& value);
/// Whether `except types` catches the exception. Gives up if that is not known.
bool catches(const Value& types, const Value& exception);

/// A name that Python defines in every module. Kernels have only those of `python_builtin`.
std::optional<Value> host_builtin(Name name);
void add_exits(NativeTable& table);

}  // namespace kukri::eval
