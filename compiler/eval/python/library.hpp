// What the evaluator knows of Python's builtins, math, NumPy and Numba. Nothing is imported to find out.
#pragma once

#include <map>

#include "compiler/eval/interpreter/unknown.hpp"
#include "compiler/values/classes.hpp"

namespace kukri::eval {

/// `len`, `range`, `ValueError` and the rest.
std::optional<Value> python_builtin(Name name);
std::vector<std::string> python_builtin_names();
/// The class's name, if the value is an exception class.
std::optional<std::string> exception_name(const Value& value);

/// A module that kukri knows, by any path that imports it.
std::optional<Value> library_module(std::string_view dotted);
/// A constant or a type where kukri knows one, and otherwise the Builtin with the longer path.
Value library_member(Builtin parent, Name name);
/// The names that kukri knows `from module import *` to bind. Only for math and Numba is that all of them.
std::vector<std::string> library_exports(Builtin module);

/// A constant by its canonical path, such as "scipy.constants.hbar".
std::optional<Value> known_constant(std::string_view path);
std::vector<std::string> known_constant_paths();

/// `value.name`; absent if there is no such attribute that kukri knows.
std::optional<Value> attribute(const Value& value, Name name);

/// The same for the file's own code. Absent only where Python raises AttributeError; gives up where that is not known.
std::optional<Value> host_attribute(const Value& value, Name name);
/// For code that tests whether the attribute exists. Gives up if it would be a library's, which may not have it.
void require_present(const Value& object, Name name);
/// Whether the evaluator has the function or the constant.
bool is_implemented(std::string_view path);

struct CallArguments {
  Values positional;
  std::vector<std::pair<Name, Value>> keywords;

  /// The argument at this position or with this keyword.
  std::optional<Value> find(std::size_t position, std::string_view keyword) const;
  Value require(std::size_t position, std::string_view keyword = "") const;
  /// The argument of a call that must have exactly one.
  Value only() const;
  /// Gives up if there are more positional arguments or other keywords, since ignoring one would be a guess.
  void allow(std::size_t count, std::initializer_list<std::string_view> known = {}) const;
};

/// A function that the evaluator implements, perhaps with values bound into it.
struct Native final : Object {
  using Body = std::function<Value(const CallArguments&)>;

  Native(std::string description, Body body, Values held = {}, bool forwards = false)
      : description(std::move(description)), body(std::move(body)), held(std::move(held)), forwards(forwards) {}
  std::string describe() const override { return description; }

  std::string description;
  Body body;
  Values held;    ///< What the body can change or call. With none, it is taken for a decorator that calls nothing.
  bool forwards;  ///< It only calls the first of those, with the others before its own arguments.
  /// Only for a partial call or a bound method: the names of the last of those.
  std::optional<std::vector<Name>> keywords;
};

/// Absent unless the value is a partial call or a bound method.
std::optional<values::Partial> partial_in(const Value& value);

using NativeTable = std::map<std::string, Native::Body, std::less<>>;
void add_python_functions(NativeTable& table);
void add_math_functions(NativeTable& table);
void add_numpy_functions(NativeTable& table);
void add_function_tools(NativeTable& table);
void add_limit_functions(NativeTable& table);
void add_type_functions(NativeTable& table);
void add_decorators(NativeTable& table);

/// A function of one or two floats that math or NumPy has. A name is empty where that library lacks it.
struct RealFunction {
  std::string_view math_name, numpy_name;
  double (*unary)(double) = nullptr;
  double (*binary)(double, double) = nullptr;
  Complex (*complex)(const Complex&) = nullptr;
};
std::span<const RealFunction> real_functions();
/// Python's int from a real number.
Value whole_number(const Value& value, double (*rounding)(double));

/// Calls a Builtin, a Native or a type.
Value call_library(const Value& callee, const CallArguments& arguments);

/// What Python's `str` gives.
std::string str_of(const Value& value);
Value percent_format(std::string_view pattern, const Value& arguments);

/// A method of a list, dict, string or array, bound to it.
std::optional<Value> python_method(const Value& self, Name name);
std::optional<Value> array_attribute(const Value& self, Name name);

}  // namespace kukri::eval
