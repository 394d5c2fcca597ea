// The compiler's types, which kukri.types dresses as Numba's.
#include "compiler/types/signature.hpp"
#include "python/native/binding.hpp"
#include "runtime/arrays/array_view.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/types/ranking.hpp"

namespace kukri::python {
namespace {

using FieldTuple = std::tuple<std::string, Type, std::int64_t, std::vector<std::int64_t>>;
constexpr std::string_view kLayouts = "CFA";

const char* family_of(Type type) {
  switch (type.kind()) {
    case TypeKind::None: return "none";
    case TypeKind::Scalar:
      if (type.is_integer()) return "integer";
      if (type.is_float()) return "float";
      return type.is_complex() ? "complex" : "boolean";
    case TypeKind::Datetime: return "datetime";
    case TypeKind::Timedelta: return "timedelta";
    case TypeKind::Chars: return "chars";
    case TypeKind::Record: return "record";
    case TypeKind::Array: return "array";
    case TypeKind::Pointer: return "pointer";
    case TypeKind::Tuple: return "tuple";
    case TypeKind::Optional: return "optional";
    default: return type.is(Form::Function) ? "function" : "other";
  }
}

/// Such a type means something only to the kernel that made it, or cannot be declared.
bool has_constants(Type type) {
  return type.is(TypeKind::Constant) || type.is(Form::Partial) || std::ranges::any_of(type.members(), has_constants);
}

Type as_element(Type type) {
  if (type.item_size() == 0) fail(ErrorKind::Type, "memory cannot hold elements of type {}", type.str());
  return type;
}

Type array_type(Type element, int rank, const std::string& layout, bool readonly, bool aligned) {
  if (layout.size() != 1 || kLayouts.find(layout) == std::string_view::npos)
    fail(ErrorKind::Value, "an array's layout is 'C', 'F' or 'A', not '{}'", layout);
  if (rank < 0 || rank > rt::kMaxRank)
    fail(ErrorKind::Value, "an array has from 0 to {} dimensions, not {}", rt::kMaxRank, rank);
  return Type::array(as_element(element), rank, static_cast<Layout>(kLayouts.find(layout)), readonly, aligned);
}

Type record_type(const std::vector<FieldTuple>& given, std::int64_t size, bool aligned) {
  std::vector<Field> fields;
  fields.reserve(given.size());
  for (const auto& [name, type, offset, shape] : given) fields.push_back({name, as_element(type), offset, shape});
  return Type::record(std::move(fields), size, aligned);
}

std::vector<FieldTuple> fields_of(Type record) {
  std::vector<FieldTuple> fields;
  for (const Field& field : record.fields()) fields.emplace_back(field.name, field.type, field.offset, field.shape);
  return fields;
}

}  // namespace

void bind_types(nb::module_& module) {
  // Equal types are one interned address, which is all that a Type holds.
  static_assert(sizeof(Type) == sizeof(std::intptr_t));
  nb::class_<Type>(module, "Type")
      .def_static("named", [](const std::string& name) { return numba_type_named(name); })
      .def_static("of_dtype", [](const std::string& text) { return numpy_type_named(text); })
      .def_static("array", array_type)
      .def_static("record", record_type)
      .def_static("pointer", [](Type element) { return Type::pointer(as_element(element)); })
      .def_static("optional", Type::optional)
      .def_static("tuple", Type::named_tuple)
      .def_static("function", Type::function)
      .def("overriding", &Type::overriding)
      .def("of_class", &Type::of_class)
      .def("with_extents", &Type::with_extents)
      .def_static("instance", Type::instance)
      .def_static("partial", [] { return Type::composite(Form::Partial, {}); })
      .def_prop_ro("class_number", &Type::class_number)
      .def_prop_ro("extents", [](Type type) { return type.extents(); })
      .def("__str__", &Type::str)
      .def_prop_ro("identity", &Type::identity)
      .def_prop_ro("family", family_of)
      .def_prop_ro("members", [](Type type) { return type.members(); })
      .def_prop_ro("labels", [](Type type) { return type.labels(); })
      .def_prop_ro("own_methods", [](Type type) { return type.own_methods(); })
      .def_prop_ro("has_constants", has_constants)
      .def_prop_ro("awaits_function", awaits_function)
      .def_prop_ro("fields", fields_of)
      .def_prop_ro("name", &Type::name)
      .def_prop_ro("rank", &Type::rank)
      .def_prop_ro("layout", [](Type type) { return std::string(1, kLayouts[static_cast<int>(type.layout())]); })
      .def_prop_ro("readonly", &Type::readonly)
      .def_prop_ro("aligned", &Type::aligned)
      .def_prop_ro("aligned_struct", &Type::is_aligned_struct)
      .def_prop_ro("item_size", &Type::item_size);
  module.def("best_match", [](const std::vector<std::vector<Type>>& candidates, const std::vector<Type>& arguments) {
    const std::optional<Match> match = best_match(candidates, arguments);
    return match ? std::optional(match->index) : std::nullopt;
  });
  module.def("type_names", numba_type_names);
  module.def("parse_signature", [](const std::string& text) {
    const Signature signature = parse_signature(text);
    return std::pair(signature.parameters, signature.result);
  });
}

}  // namespace kukri::python
