#include "compiler/aot/structs.hpp"

#include <algorithm>

#include "runtime/support/text.hpp"

namespace kukri::aot {
namespace {

std::int64_t size_of(const Field& field) {
  std::int64_t size = field.type.item_size();
  for (const std::int64_t extent : field.shape) size *= extent;
  return size;
}

/// A field keeps its name if it can, since the struct is compared with the class by names.
bool is_like_macro(const std::string& name) {
  return name.starts_with("__") || std::ranges::none_of(name, [](char each) { return each >= 'a' && each <= 'z'; });
}

}  // namespace

std::string c_type(Scalar scalar) {
  if (scalar == Scalar::Bool) return "bool";
  if (is_integer(scalar)) return fmt::format("{}_t", kukri::name_of(scalar));
  return scalar == Scalar::Float32 ? "float" : scalar == Scalar::Float64 ? "double" : "uint16_t";
}

std::string Structs::member_for(const Field& field, const std::string& name) {
  const Type type = field.type;
  std::vector<std::int64_t> shape = field.shape;
  std::string element = "int64_t";  // A time's count.
  if (type.is(TypeKind::Record)) {
    element = name_of(type);
  } else if (type.is_number()) {
    element = c_type(real_part(type.scalar()));
    if (type.is_complex()) shape.push_back(2);
  } else if (!type.is_time()) {
    element = type.is(TypeKind::Chars) && type.element().is(Scalar::UInt8) ? "char" : c_type(type.element().scalar());
    shape.push_back(type.count());
  }
  return fmt::format("  {} {}{};\n", element, name,
                     join(shape, "", [](std::int64_t extent) { return fmt::format("[{}]", extent); }));
}

std::string Structs::name_of(Type record) {
  record = record.placed(false, true);
  if (const auto known = declared_.find(record); known != declared_.end()) return known->second;
  const std::string wanted = !record.name().empty()     ? record.name()
                             : wanted_.contains(record) ? wanted_.at(record)
                                                        : "record";
  const std::string own = taken_.take(wanted);
  std::string name = library_ + "_" + own;

  std::vector<Field> fields = record.fields();
  std::ranges::sort(fields, {}, [](const Field& each) { return std::pair(each.offset, each.name); });
  Names labels;
  std::string members;
  std::string assertions = fmt::format("KUKRI_ASSERT_LAYOUT(sizeof({}) == {});\n", name, record.item_size());
  std::int64_t end = 0;
  int alignment = 1;
  bool is_natural = true;
  // Padding that a compiler would add by itself is left to it, so that `{1, 2}` initialises the fields.
  const auto pad_to = [&](std::int64_t offset, int multiple) {
    if (!is_natural || offset - end >= multiple) {
      if (offset > end) members += fmt::format("  char {}[{}];\n", labels.take("kukri_padding"), offset - end);
    }
  };
  for (const Field& field : fields) {
    alignment = std::max(alignment, field.type.alignment());
    is_natural =
        is_natural && field.offset % field.type.alignment() == 0 && record.item_size() % field.type.alignment() == 0;
  }
  for (const Field& field : fields) {
    // C has no member of no bytes, and none that overlaps another.
    if (field.offset < end || size_of(field) == 0) continue;
    pad_to(field.offset, field.type.alignment());
    const std::string label = labels.take(is_like_macro(field.name) ? safe_from_macros(field.name) : field.name);
    members += member_for(field, label);
    assertions += fmt::format("KUKRI_ASSERT_LAYOUT(offsetof({}, {}) == {});\n", name, label, field.offset);
    end = field.offset + size_of(field);
  }
  pad_to(record.item_size(), alignment);
  declarations += fmt::format("\ntypedef struct {0}{1} {{\n{2}}} {1};\n{3}",
                              is_natural ? "" : "__attribute__((packed)) ", name, members, assertions);
  aliases += fmt::format("\n#ifndef {0}\nusing {0} = ::{1};\n#endif\n", own, name);
  return declared_[record] = std::move(name);
}

}  // namespace kukri::aot
