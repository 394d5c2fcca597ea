// NumPy's file format: a magic string, a version, the header's length, a Python dict, and the elements.
#include <cstring>

#include "compiler/eval/data.hpp"
#include "compiler/eval/evaluator.hpp"
#include "compiler/eval/unknown.hpp"
#include "compiler/source/encoding.hpp"
#include "compiler/source/repr.hpp"
#include "runtime/fail.hpp"
#include "runtime/text.hpp"
#include "tools/command/arrays.hpp"

namespace kukri::command {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

[[noreturn]] void refuse(const std::string& path, std::string_view fault) {
  fail(ErrorKind::File, "cannot read the array in '{}': {}", path, fault);
}

/// The array that a header describes, without its data.
rt::ArrayView read_header(const std::string& path, std::string_view header) {
  eval::Evaluator evaluator(std::make_shared<SourceFile>("<npy>", ""), {});
  const auto entry = [&](std::string_view key) {
    return evaluator.evaluate(path, fmt::format("({})['{}']", header, key));
  };
  const eval::Value shape = entry("shape");
  const Type element = eval::dtype_from(entry("descr"));
  const eval::Value fortran = entry("fortran_order");
  if (!shape.is<eval::Tuple>() || shape.as<eval::Tuple>()->items.size() > rt::kMaxRank || !fortran.is<bool>())
    refuse(path, "its header is damaged");
  std::vector<std::int64_t> extents;
  for (const eval::Value& extent : shape.as<eval::Tuple>()->items) {
    const eval::Int value = extent.integer().value_or(-1);
    if (value < 0 || value > INT64_MAX) refuse(path, "its shape is damaged");
    extents.push_back(static_cast<std::int64_t>(value));
  }
  return rt::ArrayView::contiguous(nullptr, element, std::move(extents), *fortran.as<bool>() ? Layout::F : Layout::C);
}

/// Headers before version 3 are in Latin-1.
std::string as_utf8(std::string_view header, int version) {
  if (version >= 3) return std::string(header);
  std::string text;
  for (const char byte : header) append_character(text, static_cast<unsigned char>(byte));
  return text;
}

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

eval::Value read_npy(const std::string& path, std::string_view bytes) {
  if (!bytes.starts_with(kMagic) || bytes.size() < kMagic.size() + 6) refuse(path, "it is no .npy file");
  const int version = static_cast<unsigned char>(bytes[kMagic.size()]);
  if (version < 1 || version > 3) refuse(path, fmt::format("its version is {}", version));
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &bytes[kMagic.size() + 2], length_bytes);
  bytes.remove_prefix(kMagic.size() + 2 + length_bytes);
  if (length > bytes.size()) refuse(path, "it ends inside its header");
  rt::ArrayView view;
  try {
    view = read_header(path, as_utf8(bytes.substr(0, length), version));
  } catch (const eval::Unknown& unknown) {
    refuse(path, unknown.what());
  } catch (const CompileError&) {
    refuse(path, "its header is damaged");
  }
  bytes.remove_prefix(length);
  if (view.bytes() > std::ssize(bytes))
    refuse(path, fmt::format("it holds {} of its {} bytes", bytes.size(), view.bytes()));
  const auto data = std::make_shared<std::vector<std::byte>>(view.bytes());
  std::ranges::copy(std::as_bytes(std::span(bytes)).first(data->size()), data->begin());
  view.data = data->data();
  return eval::make<eval::Array>(view, std::shared_ptr<const void>(data));
}

std::string write_npy(const rt::ArrayView& array) {
  constexpr std::size_t kAlignment = 64;
  std::string header = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", describe(array.element),
                                   shape_text(array.shape));
  // Version 2 differs only in having four bytes for the header's length.
  const char version = header.size() + kAlignment <= UINT16_MAX ? 1 : 2;
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  header.append(kAlignment - 1 - (kMagic.size() + 2 + length_bytes + header.size()) % kAlignment, ' ') += '\n';
  std::string bytes = std::string(kMagic) + std::string{version, 0};
  for (std::size_t i = 0; i < length_bytes; ++i) bytes += static_cast<char>(header.size() >> (8 * i));
  bytes += header;
  const std::size_t start = bytes.size();
  bytes.resize(start + array.bytes());
  rt::copy_elements(rt::ArrayView::contiguous(bytes.data() + start, array.element, array.shape), array);
  return bytes;
}

}  // namespace kukri::command
