#include "compiler/eval/value.hpp"

#include <cstdlib>
#include <utility>

#include "compiler/eval/budget.hpp"
#include "compiler/eval/data.hpp"
#include "compiler/source/encoding.hpp"
#include "compiler/source/repr.hpp"
#include "runtime/fail.hpp"

namespace kukri::eval {

void Value::destroy(std::shared_ptr<Object> object) {
  constexpr int kMostNested = 8;
  using Objects = std::vector<std::shared_ptr<Object>>;
  thread_local int depth = 0;
  thread_local Objects* postponed = nullptr;
  if (depth == kMostNested) return postponed->push_back(std::move(object));
  Objects rest;
  if (depth++ == 0) postponed = &rest;
  for (object.reset(); !rest.empty(); object.reset()) {
    object = std::move(rest.back());
    rest.pop_back();
  }
  if (--depth == 0) postponed = nullptr;
}

std::shared_ptr<Poison> Value::poison() const {
  const Object* const object = as<Object>();
  if (object == nullptr) return nullptr;
  if (!object->spoiled && is<Array>()) return as<Array>()->base().poison();
  return is<Poison>() ? share<Poison>() : object->spoiled;
}

std::optional<Int> Value::integer() const {
  if (is<Int>()) return *as<Int>();
  if (is<bool>()) return *as<bool>() ? 1 : 0;
  if (is<EnumMember>() && as<EnumMember>()->owner.is_int) return as<EnumMember>()->value.integer();
  const Number* const scalar = as<Number>();
  if (scalar == nullptr || is_float(repr_of(scalar->type))) return std::nullopt;
  return is_signed(scalar->type) ? Int{scalar->as_int()} : Int{scalar->bits[0]};
}

std::optional<Number> Value::number() const {
  if (is<Number>()) return *as<Number>();
  if (is<bool>()) return Number{Scalar::Bool, {*as<bool>() ? 1U : 0U, 0}};
  if (is<double>()) return Number::of(*as<double>());
  if (is<Complex>()) return Number::of(*as<Complex>());
  const Int* const value = as<Int>();
  if (value == nullptr || *value < INT64_MIN || *value > UINT64_MAX) return std::nullopt;
  return Number{*value > INT64_MAX ? Scalar::UInt64 : Scalar::Int64, {static_cast<std::uint64_t>(*value), 0}};
}

std::optional<Type> Value::dtype() const {
  if (is<TypeValue>()) return as<TypeValue>()->type;
  if (is<String>()) return numpy_type_named(as<String>()->text);
  for (const char* const name : {"bool", "int", "float", "complex"}) {
    if (is_builtin(name)) return numpy_type_named(name);
  }
  return std::nullopt;
}

std::string Value::describe() const {
  if (is<Object>()) return as<Object>()->describe();
  if (is<Builtin>()) return "'" + as<Builtin>()->path.str() + "'";
  if (is<TypeValue>()) return "the type " + as<TypeValue>()->type.str();
  if (is<Number>()) return "a number of type " + std::string(name_of(as<Number>()->type));
  return to_text(*this).value_or("");
}

std::optional<std::string> to_text(const Value& value) {
  if (value.is<String>()) return value.as<String>()->text;
  if (value.is<None>()) return "None";
  if (value.is<Ellipsis>()) return "Ellipsis";
  if (value.is<bool>()) return *value.as<bool>() ? "True" : "False";
  if (value.is<Int>()) return fmt::format("{}", *value.as<Int>());
  if (value.is<double>()) return float_repr(*value.as<double>());
  if (value.is<Complex>()) return complex_repr(*value.as<Complex>());
  if (value.is<TypeValue>() && !value.as<TypeValue>()->from_numpy && value.as<TypeValue>()->type.is_number())
    return value.as<TypeValue>()->type.str();
  return std::nullopt;
}

Diagnostic Poison::explain(Span use, std::string_view what) const {
  Diagnostic diagnostic(Code::UnknownValue, use, "the value of '{}' is not known at compile time", what);
  if (code != Code::UnknownValue) {
    diagnostic.code = code;
    diagnostic.place = origin;
    diagnostic.message = reason;
  } else if (origin.file.empty() || (origin.file == diagnostic.place.file && origin.line == diagnostic.place.line)) {
    diagnostic.message += ": " + reason;
  } else {
    diagnostic.notes.push_back({origin, reason});
  }
  diagnostic.way_out = way_out;
  return diagnostic;
}

std::string String::describe() const {
  constexpr int kMostShown = 200;
  std::string_view rest = text;
  for (int i = 0; i < kMostShown && !rest.empty(); ++i) take_character(rest);
  return "the string " + string_repr(text.substr(0, text.size() - rest.size())) + (rest.empty() ? "" : "...");
}

Array::Array(Type element, std::vector<std::int64_t> shape, Layout layout,
             std::function<void(const rt::ArrayView&)> fill)
    : view_(rt::ArrayView::contiguous(nullptr, element, std::move(shape), layout)), fill_(std::move(fill)) {}

const rt::ArrayView& Array::view() {
  if (!fill_) return view_;
  // Up to this size `calloc` may clear memory that it had before. Past it, pages come when they are touched.
  constexpr std::int64_t kMostCleared = 32 << 20;
  weigh(std::min(view_.bytes(), kMostCleared));
  view_.data = static_cast<std::byte*>(std::calloc(std::max<std::int64_t>(view_.bytes(), 1), 1));
  if (view_.data == nullptr) fail(ErrorKind::Value, "there is no memory for an array of {} bytes", view_.bytes());
  owner_ = std::shared_ptr<void>(view_.data, std::free);
  fill_(view_);
  fill_ = nullptr;
  return view_;
}

}  // namespace kukri::eval
