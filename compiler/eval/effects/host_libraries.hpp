// What library code that the evaluator does not run can be trusted to leave alone. Anything that is not listed may
// change, keep and call whatever it is given.
//
// A path names a function, or with "()" its result: "open().write". One that ends in "*" stands for all below it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kukri::eval {

/// What a function does with its inputs. All but the last leave them unchanged.
enum class Manner : std::uint8_t {
  Counts,     ///< It gives a number or a string.
  Computes,   ///< It gives new data that shares nothing with them.
  Observes,   ///< It gives an object of its own library that shares nothing with them, such as a plot.
  Copies,     ///< It gives a new array, or a new list or dict of the same items.
  Picks,      ///< It gives some of their items, or of several inputs one.
  Views,      ///< Its result may be them, or hold them.
  Decorates,  ///< Likewise, and it does not call them.
  Unknown,
};

struct Conduct {
  Manner manner = Manner::Unknown;
  std::size_t inputs = SIZE_MAX;  ///< Further positional arguments may be written, as a ufunc's `out` is.
};

Conduct conduct_of(std::string_view path);
/// Likewise for a method of a list, a dict, a string or an array, whose object is not counted among the inputs.
Conduct conduct_of_method(std::string_view name);

/// The path, or the nearest that these lists tell apart from it. There are few of those for each library.
std::string listed_path(std::string_view path);

/// Whether it exists only beside NumPy 1.26, as `np.float_` does. A file that reads it with no test is taken to have
/// that.
bool is_gone_with_numpy_2(std::string_view path);
/// Whether importing or reading it cannot fail.
bool certainly_exists(std::string_view path);
/// Whether calling it cannot fail.
bool never_raises(std::string_view path);
/// Whether it is part of Python, NumPy or Numba, and so raises no ImportError.
bool is_always_installed(std::string_view path);
/// Whether it is a widely used package, which is not one of the user's files whatever `sys.path` holds.
bool is_well_known(std::string_view path);
/// Whether a context manager from there lets every exception through.
bool lets_exceptions_through(std::string_view path);
/// Whether a base class from there leaves the members of a derived class as they are written.
bool leaves_subclasses_alone(std::string_view path);
/// Whether a decorator from there leaves what a function computes as it is.
bool only_annotates(std::string_view path);
/// Whether it finds or runs modules by name, and so can reach every module's globals.
bool reaches_modules(std::string_view path);

}  // namespace kukri::eval
