// Compile-time values: what a name means outside the function that is being checked.
#pragma once

#include <complex>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <typeinfo>
#include <variant>
#include <vector>

#include "compiler/source/diagnostic.hpp"
#include "compiler/source/name.hpp"
#include "compiler/types/signature.hpp"
#include "runtime/arrays/array_view.hpp"

namespace kukri::eval {
struct Aliases;
}

namespace kukri::values {

/// Python's int, as far as 127 bits; a result past that is unknown.
using Int = __int128;
using Complex = std::complex<double>;

struct None {};
struct Ellipsis {};

/// A type as a value. NumPy's compute by NumPy's rules when called; Numba's make signatures.
struct TypeValue {
  Type type;
  bool from_numpy = false;
  bool is_dtype = false;  ///< `np.dtype("f4")`, which equals the class `np.float32` but is another object.
};

/// A module or member of the libraries that kukri knows, by its canonical path: "math.sin", "cuda.atomic", "len".
struct Builtin {
  Name path;
};

struct Poison;
struct ClassInfo;

struct Object {
  virtual ~Object() = default;
  /// For messages: "a list", "the function 'f'".
  virtual std::string describe() const = 0;

  /// Set when code that the evaluator could not run may have changed this object.
  std::shared_ptr<Poison> spoiled;
};

/// None, Ellipsis, bool, Int, double, Complex, a NumPy scalar as a Number, a TypeValue, a Builtin, or an Object.
class Value {
 public:
  using Data =
      std::variant<None, Ellipsis, bool, Int, double, Complex, Number, TypeValue, Builtin, std::shared_ptr<Object>>;

  Value() = default;
  template <class T>
    requires std::is_constructible_v<Data, T> && (!std::is_pointer_v<T>)
  Value(T value) : data_(std::move(value)) {}
  Value(const Value&) = default;
  Value(Value&&) noexcept = default;
  Value& operator=(const Value&) = default;
  Value& operator=(Value&&) noexcept = default;
  ~Value() {
    auto* const object = std::get_if<std::shared_ptr<Object>>(&data_);
    if (object != nullptr && object->use_count() == 1) destroy(std::move(*object));
  }

  /// The value as a T, or null if it is something else.
  template <class T>
  auto* as() const {
    if constexpr (std::is_base_of_v<Object, T>) {
      const auto* const object = std::get_if<std::shared_ptr<Object>>(&data_);
      Object* const held = object != nullptr ? object->get() : nullptr;
      // Comparing the exact type is several times as quick as a search of the bases.
      if constexpr (std::is_final_v<T>) {
        return held != nullptr && typeid(*held) == typeid(T) ? static_cast<T*>(held) : nullptr;
      } else {
        return dynamic_cast<T*>(held);
      }
    } else {
      return std::get_if<T>(&data_);
    }
  }

  template <class T>
  bool is() const {
    return as<T>() != nullptr;
  }

  template <class T>
  std::shared_ptr<T> share() const {
    return is<T>() ? std::shared_ptr<T>(std::get<std::shared_ptr<Object>>(data_), as<T>()) : nullptr;
  }

  bool is_builtin(std::string_view path) const { return is<Builtin>() && as<Builtin>()->path == path; }
  /// Why the value cannot be trusted, or null if it can.
  std::shared_ptr<Poison> poison() const;
  /// A bool, an int or a NumPy integer.
  std::optional<Int> integer() const;
  /// Any number, with the type that it has in a kernel. Absent for an int that fits neither int64 nor uint64.
  std::optional<Number> number() const;
  /// The type that it names as a dtype: a type, one of Python's number classes, or a string.
  std::optional<Type> dtype() const;
  std::string describe() const;

 private:
  /// Takes little stack, however long a chain of values hangs from the object.
  static void destroy(std::shared_ptr<Object> object);

  Data data_;
};

using Values = std::vector<Value>;

template <class T, class... Args>
Value make(Args&&... args) {
  return std::shared_ptr<Object>(std::make_shared<T>(std::forward<Args>(args)...));
}

inline Value builtin(std::string_view path) { return Builtin{Name(path)}; }

/// Answers what a name means. A module's globals, a closure and a live Python function's are all Scopes.
class Scope {
 public:
  virtual ~Scope() = default;

  virtual std::optional<Value> lookup(Name name) = 0;
  /// What the name is bound to at this moment, even if it may yet be rebound.
  virtual std::optional<Value> peek(Name name) { return lookup(name); }
  /// `module.name = value`, as the evaluator runs it. Returns false where that cannot be done.
  virtual bool rebind(Name /*name*/, const Value& /*value*/) { return false; }
  /// For suggesting what a misspelt name meant.
  virtual std::vector<std::string> names() = 0;
  /// For the attributes of a class. Null for any other scope.
  virtual std::shared_ptr<const ClassInfo> class_info() { return nullptr; }
  /// For the attributes of an instance: its class. None for any other scope.
  virtual Value object_class() { return {}; }
};

/// Stands for a value that could not be worked out. It is an error only where a kernel reaches it.
struct Poison final : Object {
  Poison(Place origin, std::string reason, std::string way_out = {})
      : origin(std::move(origin)), reason(std::move(reason)), way_out(std::move(way_out)) {}
  std::string describe() const override { return "an unknown value"; }

  /// The error for needing this value at `use`, where it is called `what`.
  Diagnostic explain(Span use, std::string_view what) const;

  Place origin;
  std::string reason;
  std::string way_out;
  Code code = Code::UnknownValue;                ///< Any other means that the program is wrong at the origin.
  std::shared_ptr<const eval::Aliases> aliases;  ///< What it may be. Null if nothing is known.
};

struct String final : Object {
  explicit String(std::string text) : text(std::move(text)) {}
  std::string describe() const override;

  std::string text;
};

struct Sequence : Object {
  explicit Sequence(Values items) : items(std::move(items)) {}

  Values items;
};

struct Tuple final : Sequence {
  using Sequence::Sequence;
  std::string describe() const override { return "a tuple"; }
};

struct List final : Sequence {
  using Sequence::Sequence;
  std::string describe() const override { return "a list"; }
};

struct Dict final : Object {
  std::string describe() const override { return "a dict"; }

  std::vector<std::pair<Value, Value>> entries;
};

/// A set or a frozenset. The order of its items need not be Python's.
struct Set final : Object {
  std::string describe() const override { return "a set"; }

  Values items;
};

struct Slice final : Object {
  Slice(Value start, Value stop, Value step) : start(std::move(start)), stop(std::move(stop)), step(std::move(step)) {}
  std::string describe() const override { return "a slice"; }

  Value start, stop, step;
};

/// An exception class of the user's. Python's own are Builtins.
struct ExceptionClass final : Object {
  explicit ExceptionClass(std::string name) : name(std::move(name)) {}
  std::string describe() const override { return "the exception class '" + name + "'"; }

  std::string name;
  Value base;  ///< None unless the evaluator has made it, of one base.
  bool has_methods = false;
};

struct SignatureValue final : Object {
  explicit SignatureValue(Signature signature) : signature(std::move(signature)) {}
  std::string describe() const override { return "the signature " + signature.str(); }

  Signature signature;
};

/// A module, a class, or any other thing whose attributes are all that matters.
struct Namespace final : Object {
  Namespace(std::string description, std::shared_ptr<Scope> members)
      : description(std::move(description)), members(std::move(members)) {}
  std::string describe() const override { return description; }

  std::string description;
  std::shared_ptr<Scope> members;
};

class Array final : public Object {
 public:
  /// Over existing memory, which `owner` keeps alive. A kernel copies a host array, and points at a device array.
  Array(rt::ArrayView view, std::shared_ptr<const void> owner, bool on_device = false)
      : view_(std::move(view)), owner_(std::move(owner)), on_device_(on_device) {}
  /// A view of another array.
  Array(rt::ArrayView view, Value base) : view_(std::move(view)), base_(std::move(base)) {}
  /// Zeroed memory is allocated, and `fill` called on it, when the elements are first needed.
  Array(Type element, std::vector<std::int64_t> shape, Layout layout, std::function<void(const rt::ArrayView&)> fill);

  std::string describe() const override { return "an array of " + view_.element.str(); }
  /// Its data may not be there yet.
  const rt::ArrayView& description() const { return view_; }
  const rt::ArrayView& view();
  void set_readonly() { view_.readonly = true; }
  bool on_device() const { return on_device_; }
  /// The array that this is a view of, or None.
  const Value& base() const { return base_; }

  /// NumPy may have put its axes in another order in memory.
  bool has_guessed_layout = false;

 private:
  rt::ArrayView view_;
  std::shared_ptr<const void> owner_;
  Value base_;
  bool on_device_ = false;
  std::function<void(const rt::ArrayView&)> fill_;
};

/// A number of any kind as Python's own bool, int, float or complex.
Value python_number(const Value& value);
/// What Python's `str` gives, for the values where kukri knows.
std::optional<std::string> to_text(const Value& value);

}  // namespace kukri::values
