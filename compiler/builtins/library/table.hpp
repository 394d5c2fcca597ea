// The table of builtins: one entry for each function, method or attribute that a kernel can use.
// They are added by the files of this folder, a file a library. The language's reference page is made from them.
#pragma once

#include "compiler/builtins/semantics/convert.hpp"

namespace kukri::builtins {

/// Checks the arguments' types, emits the IR, and gives the result.
using Emit = std::function<Val(Context&, const Vals&)>;

struct Entry {
  bool is_value() const { return !parameters.starts_with('('); }

  /// A canonical path such as "math.sin". A method or attribute is "array.shape", and gets its object first.
  std::string name;
  /// "(x, ndigits=None)", "(*values)", or "" for what is read rather than called. A missing optional one is None.
  /// "**keywords" comes last, as one value.
  std::string parameters;
  std::string doc;
  Emit emit;
  Emit of_small = {};  ///< What takes its place where the first argument is a small array, if anything does.
};

class Table {
 public:
  void add(std::string name, std::string parameters, std::string doc, Emit emit);
  void add_for_small(const std::string& name, Emit emit) { entries_.at(name).of_small = std::move(emit); }
  const std::map<std::string, Entry, std::less<>>& entries() const { return entries_; }

 private:
  std::map<std::string, Entry, std::less<>> entries_;
};

const Table& table();
const Entry* find_entry(std::string_view name);
/// The last components of the paths directly under `parent`; "" gives Python's builtins and the modules.
std::vector<std::string> members_named(std::string_view parent);

/// A path as the user would write it. The table keeps kukri's own modules under Numba's name.
std::string_view shown_name(std::string_view path);

/// Calls the builtin with this path, or says why there is none.
Val call_builtin(Context& c, const std::string& path, Vals arguments, const Keywords& keywords = {});
/// A type called as a function, such as `float32(x)`.
Val construct(Context& c, Type type, const Vals& arguments);

// For entries.

/// Thrown by an entry that has no case for these arguments; the caller adds the function's name and their types.
struct WrongArguments : std::exception {
  explicit WrongArguments(std::string needs) : needs(std::move(needs)) {}

  std::string needs;  ///< Completes "it takes ...".
};

inline void require(bool holds, std::string_view needs) {
  if (!holds) throw WrongArguments(std::string(needs));
}

/// Converts the arguments to the case that Numba's ranking picks.
Vals convert_to_best(Context& c, const Vals& arguments, std::span<const std::vector<Type>> cases,
                     std::string_view needs);

void add_python_entries(Table& table);
void add_number_entries(Table& table);
void add_math_entries(Table& table);
void add_cmath_entries(Table& table);
void add_operator_entries(Table& table);
void add_ufunc_entries(Table& table);
void add_half_entries(Table& table);
void add_libdevice_entries(Table& table);
void add_intrinsic_entries(Table& table);
void add_inline_ptx_entry(Table& table);
void add_random_entries(Table& table);
void add_array_entries(Table& table);
void add_object_entries(Table& table);
void add_collection_entries(Table& table);
void add_scalar_result_entries(Table& table);
void add_print_entry(Table& table);
void add_thread_entries(Table& table);
void add_memory_entries(Table& table);
void add_atomic_entries(Table& table);
void add_collective_entries(Table& table);
void add_tile_entries(Table& table);
void add_derivative_entries(Table& table);

}  // namespace kukri::builtins
