// Compile-time values made from live Python objects. kukri._bridge.values decides which to make.
#include <nanobind/stl/complex.h>

#include "compiler/builtins/semantics/emitter.hpp"
#include "compiler/builtins/semantics/weak.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/library.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/source/stack.hpp"
#include "compiler/syntax/parser.hpp"
#include "compiler/values/data.hpp"
#include "compiler/values/function.hpp"
#include "compiler/values/special_methods.hpp"
#include "python/native/arrays.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::python {
namespace {

using values::make;
using values::Value;
using values::Values;

Value unknown(std::string reason, std::string way_out) {
  return make<values::Poison>(Place(), std::move(reason), std::move(way_out));
}

struct ClassHandle {
  std::shared_ptr<const values::ClassInfo> info;
};

/// Asks a kukri._bridge.values.Scope. The reference is weak, as Python's collector cannot see a cycle through the
/// compiler.
class LiveScope final : public values::HostObject {
 public:
  explicit LiveScope(nb::handle scope) : reference_(hold(nb::weakref(scope))) {}

  std::optional<Value> lookup(Name name) override {
    const HeldGil gil;
    const nb::object scope = nb::handle(reference_.get())();
    if (scope.is_none()) return unknown("the function that names it no longer exists", "");
    return nb::cast<std::optional<Value>>(scope.attr("lookup")(name.str()));
  }

  std::vector<std::string> names() override {
    const HeldGil gil;
    const nb::object scope = nb::handle(reference_.get())();
    return scope.is_none() ? std::vector<std::string>() : nb::cast<std::vector<std::string>>(scope.attr("names")());
  }

  std::shared_ptr<const values::ClassInfo> class_info() override {
    const HeldGil gil;
    const nb::object scope = nb::handle(reference_.get())();
    const nb::object info = scope.is_none() ? scope : scope.attr("class_info")();
    return info.is_none() ? nullptr : nb::cast<ClassHandle>(info).info;
  }

  Value object_class() override { return ask("object_class"); }
  Value truth() override { return ask("truth"); }

  Value equals(const Value& other) override {
    const HeldGil gil;
    const auto* const holder = other.as<values::Namespace>();
    if (const auto* const live = holder != nullptr ? dynamic_cast<LiveScope*>(holder->members.get()) : nullptr)
      return ask("equals", nb::handle(live->reference_.get())());
    if (const auto* const text = other.as<values::String>()) return ask("equals", text->text);
    if (other.is<values::None>()) return ask("equals", nb::none());
    return ask("equals_any", other.describe());
  }

 private:
  template <class... Arguments>
  Value ask(const char* question, const Arguments&... arguments) const {
    const HeldGil gil;
    const nb::object scope = nb::handle(reference_.get())();
    if (scope.is_none()) return unknown("the object no longer exists", "");
    return nb::cast<Value>(scope.attr(question)(arguments...));
  }

  std::shared_ptr<PyObject> reference_;
};

/// `text` holds one def or lambda.
Value function(const std::string& path, const std::string& text, int first_line, nb::handle scope,
               const std::vector<std::pair<std::string, Value>>& defaults) {
  values::Function made;
  made.tree = without_gil([&] {
    return on_large_stack([&] { return syntax::parse_module(std::make_shared<SourceFile>(path, text, first_line)); });
  });
  if (made.tree->functions.empty()) fail(ErrorKind::Value, "the source from {} defines no function", path);
  made.definition = *std::ranges::min_element(made.tree->functions, {}, [](const auto* f) { return f->span.begin; });
  made.scope = std::make_shared<LiveScope>(scope);
  for (const ast::Parameter& parameter : made.definition->parameters) {
    const auto found = std::ranges::find(defaults, parameter.name.str(), &std::pair<std::string, Value>::first);
    made.defaults.push_back(found != defaults.end() ? std::optional(found->second) : std::nullopt);
  }
  return make<values::Function>(std::move(made));
}

/// The bool, integer or string that an argument is known to be, or None.
nb::object literal_of(const builtins::Context& c, const builtins::Val& argument) {
  const Value known = builtins::lower(c, argument).value_or(Value());
  if (const auto* const text = known.as<values::String>())
    return nb::steal(PyUnicode_DecodeUTF8(text->text.data(), std::ssize(text->text), "replace"));
  if (!known.integer()) return nb::none();
  const values::Int number = known.integer().value_or(0);
  if (argument.type.is(Scalar::Bool)) return nb::bool_(number != 0);
  return number < 0 ? nb::int_(static_cast<std::int64_t>(number)) : nb::int_(static_cast<std::uint64_t>(number));
}

/// `chooser` takes the arguments' types and literal values, and the keywords' names. It gives a function, or the reason
/// that none fits.
Value overloaded(const std::string& name, nb::handle chooser) {
  const auto choose = [name, reference = hold(nb::weakref(chooser))](builtins::Context& c, const builtins::Vals& given,
                                                                     const builtins::Keywords& keywords) {
    builtins::Vals all = given;
    std::vector<std::string> names;
    for (const auto& [keyword, value] : keywords) {
      names.push_back(keyword.str());
      all.push_back(value);
    }
    std::vector<Type> types = builtins::types_of(all);
    for (Type& type : types) type = builtins::strong(type);
    const HeldGil gil;
    nb::list literals;
    for (const builtins::Val& argument : all) literals.append(literal_of(c, argument));
    const nb::object alive = nb::handle(reference.get())();
    const nb::object chosen = alive.is_none() ? nb::str("it no longer exists") : alive(types, literals, names);
    if (nb::isinstance<nb::str>(chosen)) {
      c.error(Code::Arguments, "{}() cannot take ({}): {}", name, to_string(types), nb::cast<std::string>(chosen))
          .raise();
    }
    return builtins::lift(c, nb::cast<Value>(chosen), name);
  };
  return make<builtins::Overloaded>(name, choose);
}

Value integer(std::int64_t high, std::uint64_t low) { return values::Int{high} * (values::Int{1} << 64) + low; }

Value number(Type type, const nb::bytes& bytes) {
  if (!type.is_number() || static_cast<std::int64_t>(bytes.size()) != type.item_size())
    fail(ErrorKind::Type, "{} bytes are no number of type {}", bytes.size(), type.str());
  return Number::load(type.scalar(), bytes.data());
}

Value dict(std::vector<std::pair<Value, Value>> entries) {
  Value made = make<values::Dict>();
  made.as<values::Dict>()->entries = std::move(entries);
  return made;
}

Value array(const Array& source, nb::handle owner) {
  const Value made = make<values::Array>(source.view, hold(owner), source.device != nullptr);
  return source.is_record ? make<values::Record>(made) : made;
}

/// What a dotted path such as "numpy.linalg.norm" means, if it starts in a library that the compiler knows.
std::optional<Value> library(const std::string& path) { return eval::library_module(path); }

/// A path leads somewhere if it is a constant, a type, a row of the table or the parent of one.
bool is_in_kernels(const Value& value) {
  const values::Builtin* const named = value.as<values::Builtin>();
  return named == nullptr || builtins::find_entry(named->path.str()) != nullptr ||
         !builtins::members_named(named->path.str()).empty();
}

std::vector<std::string> members_in_kernels(const Value& value) {
  return value.is<values::Builtin>() ? builtins::members_named(value.as<values::Builtin>()->path.str())
                                     : std::vector<std::string>();
}

Value call(const Value& callee, Values positional, const std::vector<std::pair<std::string, Value>>& keywords) {
  eval::CallArguments arguments{std::move(positional), {}};
  for (const auto& [name, value] : keywords) arguments.keywords.emplace_back(Name(name), value);
  // It may parse on another thread, but it reads scopes on this one.
  return eval::call_library(callee, arguments);
}

/// A field's name, default, factory, and whether it is a parameter, keyword-only, only for `__init__`, and compared.
using FieldTuple = std::tuple<std::string, std::optional<Value>, Value, bool, bool, bool, bool>;

/// `traits` are whether `dataclass` has written its `__init__`, `__eq__` and order, and whether it is frozen.
ClassHandle describe_class(std::string name, std::int64_t number, Values ancestors, nb::handle body,
                           nb::handle annotations, const std::optional<std::vector<FieldTuple>>& fields,
                           std::tuple<bool, bool, bool, bool> traits, std::string obstacle) {
  const auto info = std::make_shared<values::ClassInfo>();
  info->name = std::move(name);
  info->number = number;
  info->ancestors = std::move(ancestors);
  info->body = std::make_shared<LiveScope>(body);
  info->annotations = std::make_shared<LiveScope>(annotations);
  std::tie(info->makes_init, info->makes_eq, info->makes_order, info->is_frozen) = traits;
  info->obstacle = std::move(obstacle);
  if (!fields) return {info};
  std::vector<values::DataField> all;
  for (const auto& [label, fallback, factory, is_parameter, is_keyword_only, is_init_only, is_compared] : *fields)
    all.push_back({Name(label), fallback, factory, is_parameter, is_keyword_only, is_init_only, is_compared});
  info->fields = std::move(all);
  return {info};
}

std::shared_ptr<const Value> find_class(std::int64_t number) {
  const HeldGil gil;
  const nb::object known = helper("kukri._bridge.values", "class_numbered")(number);
  if (known.is_none()) return nullptr;
  const auto both =
      std::make_shared<std::pair<Value, std::shared_ptr<PyObject>>>(nb::cast<Value>(known.attr("value")), hold(known));
  return {both, &both->first};
}

Value partial(Value function, Values positional, const std::vector<std::pair<std::string, Value>>& keywords) {
  values::Partial::Keywords named;
  for (const auto& [name, value] : keywords) named.emplace_back(Name(name), value);
  return make<values::Partial>(std::move(function), std::move(positional), std::move(named));
}

void bind_classes(nb::module_& module, nb::class_<Value>& values) {
  using Kind = values::Descriptor::Kind;
  values::set_class_finder(find_class);
  module.def("new_class_number", values::new_class_number);
  nb::class_<ClassHandle>(module, "ClassInfo")
      .def_static("of", describe_class, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
                  nb::arg(), nb::arg());
  values.def_static("partial", partial)
      .def_static("static_method",
                  [](const Value& function) { return make<values::Descriptor>(Kind::Static, function); })
      .def_static("class_method",
                  [](const Value& function) { return make<values::Descriptor>(Kind::ClassMethod, function); })
      .def_static("property",
                  [](const Value& getter, const Value& setter, bool is_cached) {
                    return make<values::Descriptor>(is_cached ? Kind::CachedProperty : Kind::Property, getter, setter);
                  })
      .def("layout", [](const Value& self) { return values::layout_of(self, {}); });
}

void bind_data(nb::class_<Value>& values) {
  using Text = const std::string&;
  using Labels = const std::vector<std::string>&;
  using Entries = const std::vector<std::pair<std::string, Value>>&;
  values.def_static("named_tuple", make<values::NamedTuple, Text, Labels, const Values&, Labels, const std::int64_t&>)
      .def_static("named_tuple_class",
                  [](Text name, Labels labels, const Values& defaults, Labels own, Labels subclasses,
                     const Value& members, std::int64_t number) {
                    Value made = make<values::NamedTupleClass>(name, labels, defaults, own);
                    values::NamedTupleClass& owner = *made.as<values::NamedTupleClass>();
                    owner.subclasses = subclasses;
                    owner.members = members;
                    owner.class_number = number;
                    return made;
                  })
      .def_static("set",
                  [](Values items) {
                    Value made = make<values::Set>();
                    made.as<values::Set>()->items = std::move(items);
                    return made;
                  })
      .def_static("range",
                  [](Values bounds) {
                    Value made = make<eval::Range>(Values());
                    made.as<eval::Range>()->bounds = std::move(bounds);
                    return made;
                  })
      .def_static("enum_class",
                  [](Text name, Entries entries, EnumBase base, Labels own) {
                    return make<values::EnumClass>(name, entries, base, own, eval::same_enum_value);
                  })
      .def_static("time", [](Type type, std::int64_t count) { return make<values::Time>(type, count); })
      .def_static("bytes",
                  [](const nb::bytes& data) { return make<values::Bytes>(std::string(data.c_str(), data.size())); })
      .def("flag_member", [](const Value& self, std::int64_t bits) { return values::flag_member(self, bits); })
      .def("enum_member", [](const Value& self, Text name) { return values::enum_member(self, name); });
}

}  // namespace

void bind_values(nb::module_& module) {
  nb::enum_<EnumBase>(module, "EnumBase")
      .value("ENUM", EnumBase::Enum)
      .value("FLAG", EnumBase::Flag)
      .value("INT_ENUM", EnumBase::IntEnum)
      .value("INT_FLAG", EnumBase::IntFlag)
      .value("MIXED", EnumBase::Mixed);
  module.def("special_methods", [] { return values::special_methods(); });
  nb::class_<Value> values(module, "Value");
  bind_data(values);
  bind_classes(module, values);
  values.def_static("none", [] { return Value(); })
      .def_static("ellipsis", [] { return Value(values::Ellipsis{}); })
      .def_static("boolean", [](bool value) { return Value(value); })
      .def_static("integer", integer)
      .def_static("real", [](double value) { return Value(value); })
      .def_static("complex", [](values::Complex value) { return Value(value); })
      .def_static("number", number)
      .def_static("string", [](std::string text) { return make<values::String>(std::move(text)); })
      .def_static("type", [](Type type, bool from_numpy) { return Value(values::TypeValue{type, from_numpy}); })
      .def_static(
          "signature",
          [](std::vector<Type> parameters, const std::optional<Type>& result) {
            return make<values::SignatureValue>(Signature{std::move(parameters), result});
          },
          nb::arg(), nb::arg().none())
      .def_static("tuple", [](Values items) { return make<values::Tuple>(std::move(items)); })
      .def_static("list", [](Values items) { return make<values::List>(std::move(items)); })
      .def_static("dict", dict)
      .def_static("slice", [](const Value& a, const Value& b, const Value& c) { return make<values::Slice>(a, b, c); })
      .def_static("array", array)
      .def_static("exception_class", [](std::string name) { return make<values::ExceptionClass>(std::move(name)); })
      .def_static("namespace",
                  [](std::string description, nb::handle scope) {
                    return make<values::Namespace>(std::move(description), std::make_shared<LiveScope>(scope));
                  })
      .def_static("function", function)
      .def_static("overloaded", overloaded)
      .def_static("library", library)
      .def_static("unknown", unknown)
      .def("is_in_kernels", is_in_kernels)
      .def("members_in_kernels", members_in_kernels)
      .def("call", call);
}

}  // namespace kukri::python
