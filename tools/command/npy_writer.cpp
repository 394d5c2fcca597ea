// Writes .npy files in C order, little-endian, in the oldest version of the format that holds the header.
#include "compiler/source/repr.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"
#include "tools/command/arrays.hpp"

namespace kukri::command {
namespace {

std::string shape_text(const std::vector<std::int64_t>& shape) {
  return "(" + join(shape, " ", [](std::int64_t extent) { return fmt::format("{},", extent); }) + ")";
}

std::string describe(Type element);

/// The format gives no offsets: each gap is a field with no name.
std::string describe_record(Type record) {
  std::vector<std::string> entries;
  std::int64_t end = 0;
  const auto skip_to = [&](std::int64_t offset) {
    if (offset < end)
      fail(ErrorKind::Value, "{} cannot be saved as .npy: its fields overlap or are out of order", record.str());
    if (offset > end) entries.push_back(fmt::format("('', '|V{}')", offset - end));
  };
  for (const Field& field : record.fields()) {
    skip_to(field.offset);
    entries.push_back(
        fmt::format("({}, {}, {})", string_repr(field.name), describe(field.type), shape_text(field.shape)));
    end = field.offset + rt::ArrayView::contiguous(nullptr, field.type, field.shape).bytes();
  }
  skip_to(record.item_size());
  return "[" + join(entries, ", ") + "]";
}

std::string describe(Type element) {
  if (element.is(TypeKind::Record)) return describe_record(element);
  if (element.is(TypeKind::Chars)) return "'<" + element.str() + "'";
  if (element.is_time() && element.name().empty()) return element.is(TypeKind::Datetime) ? "'<M8'" : "'<m8'";
  if (element.is_time()) return fmt::format("'<{}8[{}]'", element.is(TypeKind::Datetime) ? 'M' : 'm', element.name());
  if (!element.is_number() || element.is(Scalar::BFloat16))
    fail(ErrorKind::Value, "an array of {} cannot be saved as .npy", element.str());
  return fmt::format("'<{}{}'", name_of(element.scalar()).front(), element.item_size());
}

}  // namespace

std::string write_npy(const rt::ArrayView& array) {
  constexpr std::size_t kAlignment = 64;
  std::string header = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", describe(array.element),
                                   shape_text(array.shape));
  // Version 2 differs only in having four bytes for the header's length.
  const char version = header.size() + kAlignment <= UINT16_MAX ? 1 : 2;
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  header.append(kAlignment - 1 - (kNpyMagic.size() + 2 + length_bytes + header.size()) % kAlignment, ' ') += '\n';
  std::string bytes = std::string(kNpyMagic) + std::string{version, 0};
  for (std::size_t i = 0; i < length_bytes; ++i) bytes += static_cast<char>(header.size() >> (8 * i));
  bytes += header;
  const std::size_t start = bytes.size();
  bytes.resize(start + array.bytes());
  rt::copy_elements(rt::ArrayView::contiguous(bytes.data() + start, array.element, array.shape), array);
  return bytes;
}

}  // namespace kukri::command
