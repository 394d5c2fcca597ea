#include "compiler/api/structs.hpp"

#include <algorithm>

#include "compiler/api/handles.hpp"
#include "compiler/jit/signatures.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/values/classes.hpp"
#include "compiler/values/data.hpp"
#include "runtime/support/text.hpp"

namespace kukri::api {
namespace {

static_assert(static_cast<int>(Scalar::Complex128) + KUKRI_BOOL == KUKRI_COMPLEX128);

constexpr kukri_dtype kFirstStruct = 256;
constexpr std::int64_t kLargestStruct = std::int64_t{1} << 20;

/// A program has only so many structs, so they are never forgotten.
struct Registry {
  static Registry& get() {
    static auto* const registry = new Registry;
    return *registry;
  }

  rt::ShortMutex mutex;
  std::vector<Type> records;
};

std::int64_t size_of(const Field& field) {
  std::int64_t size = field.type.item_size();
  for (const std::int64_t extent : field.shape) size = std::min(size * extent, kLargestStruct + 1);
  return size;
}

Field field_of(const kukri_field& given, std::size_t struct_size) {
  Field field{required(given.name, "a field's name"), {}, static_cast<std::int64_t>(given.offset)};
  if (given.rank < (given.dtype == KUKRI_BYTES ? 1 : 0) || given.rank > rt::kMaxRank)
    fail(ErrorKind::Value, "the field '{}' cannot have {} dimensions", field.name, given.rank);
  for (int axis = 0; axis < given.rank; ++axis) {
    const std::int64_t extent = field.shape.emplace_back(required(given.shape, "a field's shape")[axis]);
    if (extent <= 0 || extent > kLargestStruct)
      fail(ErrorKind::Value, "the field '{}' cannot have the extent {}", field.name, extent);
  }
  field.type = given.dtype == KUKRI_BYTES ? Type::chars(field.shape.back(), 1) : type_of(given.dtype);
  if (given.dtype == KUKRI_BYTES) field.shape.pop_back();
  if (given.offset > struct_size || given.offset + size_of(field) > struct_size)
    fail(ErrorKind::Value, "the field '{}' does not lie within the struct's {} bytes", field.name, struct_size);
  return field;
}

/// A field's numbers, by their offsets. So `float3` and `float[3]` are alike.
using Numbers = std::map<std::int64_t, Type>;

void add_numbers(Numbers& numbers, const Field& field, std::int64_t start) {
  const Type type = field.type;
  const Type number = type.is_time()              ? Type(Scalar::Int64)
                      : type.is_number()          ? Type(real_part(type.scalar()))
                      : type.is(TypeKind::Record) ? type
                                                  : type.element();
  for (std::int64_t at = start; at < start + size_of(field); at += number.item_size()) {
    if (!number.is(TypeKind::Record)) numbers[at] = number;
    for (const Field& inner : number.fields()) add_numbers(numbers, inner, at + inner.offset);
  }
}

bool holds_the_same(const Field& given, const Field& wanted) {
  if (size_of(given) != size_of(wanted)) return false;
  if (given.type.is(TypeKind::Chars)) return true;
  Numbers first;
  Numbers second;
  add_numbers(first, given, 0);
  add_numbers(second, wanted, 0);
  return first == second;
}

std::string text_of(const Field& field) {
  const std::string shape = join(field.shape, ", ", [](std::int64_t extent) { return std::to_string(extent); });
  return field.type.str() + (shape.empty() ? "" : "[" + shape + "]");
}

/// Empty if the kernel's record can be laid over the struct.
std::string difference(Type given, Type wanted, const std::string& path) {
  for (const Field& field : wanted.fields()) {
    const std::string name = path + field.name;
    const auto own = std::ranges::find(given.fields(), field.name, &Field::name);
    if (own == given.fields().end()) return fmt::format("the struct has no field '{}'", name);
    if (own->offset != field.offset)
      return fmt::format("'{}' is at byte {} of the struct, and at byte {} in the kernel", name, own->offset,
                         field.offset);
    if (own->type.is(TypeKind::Record) && field.type.is(TypeKind::Record) && own->shape == field.shape) {
      if (std::string inner = difference(own->type, field.type, name + "."); !inner.empty()) return inner;
    } else if (!holds_the_same(*own, field)) {
      return fmt::format("'{}' is {} in the struct, and {} in the kernel", name, text_of(*own), text_of(field));
    }
  }
  if (given.item_size() == wanted.item_size()) return {};
  return fmt::format("{} has {} bytes, and {} in the kernel",
                     path.empty() ? "the struct" : "'" + path.substr(0, path.size() - 1) + "'", given.item_size(),
                     wanted.item_size());
}

/// The record of a parameter of this type, or of its elements.
void add_record(std::vector<Type>& records, Type type) {
  while (type.is(TypeKind::Optional) || type.is(TypeKind::Array)) type = type.element();
  if (type.is(TypeKind::Record)) {
    records.push_back(type.placed(false, true));
  } else if (const auto owner = type.class_number() != 0 ? values::class_numbered(type.class_number()) : nullptr) {
    records.push_back(values::layout_of(*owner, {}));
  }
}

}  // namespace

Type type_of(kukri_dtype dtype) {
  if (dtype >= KUKRI_BOOL && dtype <= KUKRI_COMPLEX128) return static_cast<Scalar>(dtype - KUKRI_BOOL);
  Registry& registry = Registry::get();
  const std::lock_guard lock(registry.mutex);
  if (dtype < kFirstStruct || dtype - kFirstStruct >= std::ssize(registry.records))
    fail(ErrorKind::Value, "{} is no dtype", dtype);
  return registry.records[dtype - kFirstStruct];
}

std::vector<Type> Layouts::expected_at(std::optional<std::size_t> position, const std::string& name) const {
  std::vector<Type> records;
  const jit::Lookup lookup = jit::lookup_around(*function_);
  for (const Signature& signature : function_->signatures) {
    if (position && *position < signature.parameters.size()) add_record(records, signature.parameters[*position]);
  }
  const std::size_t named = values::star_position(*function_->definition).value_or(function_->parameter_count());
  if (jit::Job job; records.empty() && position && *position < named) {
    const ast::Parameter& parameter = function_->definition->parameters[*position];
    std::optional<Type> type;
    try {
      type = jit::annotated_type(job, lookup, parameter);
    } catch (const CompileError&) {
      // An annotation may be anything, such as `np.ndarray`, but only an array's type has a slice in it.
      if (parameter.annotation->span.text().find(':') != std::string_view::npos) throw;
    }
    if (type) add_record(records, *type);
  }
  if (!records.empty()) return records;
  const values::Value value = function_->scope->lookup(Name(name)).value_or(values::Value());
  if (const auto poison = value.poison()) poison->explain({}, name).raise();
  if (values::class_info(value)) return {values::layout_of(value, {})};
  if (value.is<values::TypeValue>()) add_record(records, value.as<values::TypeValue>()->type);
  return records;
}

Type Layouts::match(Type given, std::optional<std::size_t> position) {
  const std::pair key(given, position);
  if (const std::lock_guard lock(mutex_); matched_.contains(key)) return matched_.at(key);
  const std::vector<Type> expected = expected_at(position, given.name());
  const auto found = std::ranges::find_if(expected, [&](Type each) { return difference(given, each, "").empty(); });
  if (found == expected.end() && !expected.empty()) {
    fail(ErrorKind::Type, "the struct '{}' is not laid out as {}: {}", given.name(), brief({expected.data(), 1}),
         difference(given, expected.front(), ""));
  }
  const std::lock_guard lock(mutex_);
  return matched_[key] = expected.empty() ? given : *found;
}

}  // namespace kukri::api

using namespace kukri;
using namespace kukri::api;

kukri_error* kukri_struct_dtype(const char* name, std::size_t size, const kukri_field* fields, std::size_t count,
                                kukri_dtype* dtype) {
  return guarded([&] {
    *required(dtype, "dtype") = 0;
    if (size == 0 || size > kLargestStruct)
      fail(ErrorKind::Value, "a struct has from 1 to {} bytes, not {}", kLargestStruct, size);
    std::vector<Field> all;
    std::set<std::string> names;
    for (std::size_t i = 0; i < count; ++i) {
      if (!names.insert(all.emplace_back(field_of(required(fields, "fields")[i], size)).name).second)
        fail(ErrorKind::Value, "the struct has two fields called '{}'", all.back().name);
    }
    const Type record =
        Type::record(std::move(all), static_cast<std::int64_t>(size), true).of_class(required(name, "name"), 0);
    Registry& registry = Registry::get();
    const std::lock_guard lock(registry.mutex);
    if (std::ranges::count(registry.records, record) == 0) registry.records.push_back(record);
    *dtype =
        kFirstStruct + static_cast<kukri_dtype>(std::ranges::find(registry.records, record) - registry.records.begin());
  });
}
