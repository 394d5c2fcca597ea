// NumPy's file format: a magic string, a version, the header's length, a Python dict, and the elements.
#include <cstring>

#include "compiler/eval/evaluator.hpp"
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
  const eval::Value description = entry("descr");
  const std::optional<Type> element = description.dtype();
  if (!element || element->item_size() == 0)
    refuse(path, fmt::format("a kernel has no elements of the type {}", description.describe()));
  const eval::Value fortran = entry("fortran_order");
  if (!shape.is<eval::Tuple>() || shape.as<eval::Tuple>()->items.size() > rt::kMaxRank || !fortran.is<bool>())
    refuse(path, "its header is damaged");
  std::vector<std::int64_t> extents;
  for (const eval::Value& extent : shape.as<eval::Tuple>()->items) {
    const eval::Int value = extent.integer().value_or(-1);
    if (value < 0 || value > INT64_MAX) refuse(path, "its shape is damaged");
    extents.push_back(static_cast<std::int64_t>(value));
  }
  return rt::ArrayView::contiguous(nullptr, *element, std::move(extents), *fortran.as<bool>() ? Layout::F : Layout::C);
}

std::string describe(Type element) {
  if (element.is(TypeKind::Datetime) || element.is(TypeKind::Timedelta))
    return fmt::format("'<{}8[{}]'", element.is(TypeKind::Datetime) ? 'M' : 'm', element.name());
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
    view = read_header(path, bytes.substr(0, length));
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
  std::string header =
      fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({}), }}", describe(array.element),
                  join(array.shape, " ", [](std::int64_t extent) { return fmt::format("{},", extent); }));
  header.append(kAlignment - 1 - (kMagic.size() + 4 + header.size()) % kAlignment, ' ') += '\n';
  std::string bytes = std::string(kMagic) +
                      std::string{1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8U)} +
                      header;
  const std::size_t start = bytes.size();
  bytes.resize(start + array.bytes());
  rt::copy_elements(rt::ArrayView::contiguous(bytes.data() + start, array.element, array.shape), array);
  return bytes;
}

}  // namespace kukri::command
