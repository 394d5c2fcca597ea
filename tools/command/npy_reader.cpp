// Reads .npy files. The header is parsed as Python, and only its literals are taken: nothing in it is evaluated.
#include <charconv>
#include <cstring>
#include <set>

#include "compiler/source/encoding.hpp"
#include "compiler/source/repr.hpp"
#include "compiler/syntax/parser.hpp"
#include "runtime/support/fail.hpp"
#include "tools/command/arrays.hpp"

namespace kukri::command {
namespace {

using ast::Kind;
using ast::Node;
using Literal = ast::Constant::Type;

/// NumPy keeps an item's size in a C int.
constexpr std::int64_t kMaxItemBytes = INT32_MAX;

[[noreturn]] void damaged(std::string_view expected) {
  fail(ErrorKind::File, "its header is damaged: expected {}", expected);
}

bool is_literal(const Node& node, Literal type) {
  return node.kind == Kind::Constant && node.as<ast::Constant>().type == type;
}

const std::string& text_of(const Node& node, std::string_view expected) {
  if (!is_literal(node, Literal::String)) damaged(expected);
  return node.as<ast::Constant>().text;
}

std::vector<std::int64_t> read_shape(const Node& node) {
  if (node.kind != Kind::Tuple) damaged("a tuple as a shape");
  std::vector<std::int64_t> shape;
  for (const Node* item : ast::items_of(node)) {
    if (!is_literal(*item, Literal::Int) || item->as<ast::Constant>().huge ||
        item->as<ast::Constant>().integer > INT64_MAX)
      damaged("extents from 0 to 2**63 - 1");
    shape.push_back(static_cast<std::int64_t>(item->as<ast::Constant>().integer));
  }
  return shape;
}

/// An element type, and how its bytes are ordered in the file.
struct Format {
  Type type;
  bool big_endian = false;     ///< For a record, whether any part of it is.
  std::vector<Format> fields;  ///< One for each of the type's.
};

Format read_format(const Node& node);

/// The bytes that a field with no name and a type such as '|V4' skips. The format has no offsets.
std::optional<std::int64_t> padding_of(const std::string& name, const Node& format) {
  if (!name.empty() || !is_literal(format, Literal::String)) return std::nullopt;
  const std::string_view text = format.as<ast::Constant>().text;
  std::uint32_t bytes = 0;
  if (!text.starts_with("|V") || std::from_chars(text.begin() + 2, text.end(), bytes).ptr != text.end())
    return std::nullopt;
  return bytes;
}

/// `[(name, format), (name, format, shape), ...]`. A name may be `(title, name)`, and a format `(format, shape)`.
Format read_record(const Node& list) {
  Format record;
  std::vector<Field> fields;
  std::set<std::string> names;
  std::int64_t size = 0;
  const auto grow = [&](std::int64_t bytes) {
    if (bytes > kMaxItemBytes - size) fail(ErrorKind::File, "a record can have at most {} bytes", kMaxItemBytes);
    size += bytes;
  };
  for (const Node* entry : ast::items_of(list)) {
    const ast::Nodes parts = ast::items_of(*entry);
    if (parts.size() < 2 || parts.size() > 3 || ast::items_of(*parts[0]).empty()) damaged("(name, dtype) as a field");
    const std::string& name = text_of(*ast::items_of(*parts[0]).back(), "a string as a field's name");
    if (const std::optional<std::int64_t> padding = padding_of(name, *parts[1]); padding && parts.size() == 2) {
      grow(*padding);
      continue;
    }
    if (!names.insert(name).second) fail(ErrorKind::File, "two fields are named {}", string_repr(name));
    std::vector<std::int64_t> shape = parts.size() == 3 ? read_shape(*parts[2]) : std::vector<std::int64_t>();
    const Node* element = parts[1];
    for (; element->kind == Kind::Tuple && ast::items_of(*element).size() == 2; element = ast::items_of(*element)[0])
      std::ranges::copy(read_shape(*ast::items_of(*element)[1]), std::back_inserter(shape));
    const Format& format = record.fields.emplace_back(read_format(*element));
    record.big_endian = record.big_endian || format.big_endian;
    fields.push_back({name, format.type, size, shape});
    grow(rt::ArrayView::contiguous(nullptr, format.type, shape).bytes());
  }
  if (size == 0) fail(ErrorKind::File, "a kernel has no records of no bytes");
  record.type = Type::record(std::move(fields), size, false);
  return record;
}

Format read_format(const Node& node) {
  if (node.kind == Kind::List) return read_record(node);
  const std::string_view text = text_of(node, "a string or a list as a dtype");
  if (text.starts_with("|O"))
    fail(ErrorKind::File, "it holds pickled Python objects; convert the array with astype() before saving it");
  const bool big_endian = text.starts_with('>');
  const std::optional<Type> type = numpy_type_named(text.substr(big_endian ? 1 : 0));
  if (!type || type->is(Scalar::BFloat16) || type->item_size() > kMaxItemBytes)
    fail(ErrorKind::File, "{} is not a dtype that kukri knows", string_repr(text));
  return {*type, big_endian, {}};
}

/// Reverses the bytes of each big-endian number or character in a run of elements.
void to_little_endian(const Format& format, std::byte* begin, std::int64_t bytes) {
  if (!format.big_endian) return;
  const Type type = format.type;
  const std::int64_t step =
      type.is(TypeKind::Chars) ? type.element().item_size() : type.item_size() / (type.is_complex() ? 2 : 1);
  for (std::byte* item = begin; item < begin + bytes; item += step) {
    if (format.fields.empty()) std::reverse(item, item + step);
    for (std::size_t i = 0; i < format.fields.size(); ++i) {
      const Field& field = type.fields()[i];
      std::int64_t length = field.type.item_size();
      for (const std::int64_t extent : field.shape) length *= extent;
      to_little_endian(format.fields[i], item + field.offset, length);
    }
  }
}

/// Before version 3 a header is in Latin-1, and may be Python 2's, whose long integers end in `L`.
std::string modernized(std::string_view header) {
  std::string text;
  char quote = 0;
  bool escaped = false;
  for (const char byte : header) {
    if (byte == 'L' && quote == 0 && !text.empty() && text.back() >= '0' && text.back() <= '9') continue;
    if (!escaped && (quote == 0 ? byte == '\'' || byte == '"' : byte == quote)) quote = quote == 0 ? byte : '\0';
    escaped = !escaped && byte == '\\';
    append_character(text, static_cast<unsigned char>(byte));
  }
  return text;
}

std::string_view take(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) fail(ErrorKind::File, "it is truncated inside its header");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

/// Leaves `bytes` at the elements.
std::shared_ptr<const ast::Tree> take_header(std::string_view& bytes) {
  if (bytes.empty()) fail(ErrorKind::File, "the file is empty");
  if (bytes.starts_with("PK")) fail(ErrorKind::File, "it is a .npz archive; unzip it, and name one of its .npy files");
  if (bytes.starts_with('\x80')) fail(ErrorKind::File, "it is a pickle; write the array with np.save()");
  if (!kNpyMagic.starts_with(bytes.substr(0, kNpyMagic.size()))) fail(ErrorKind::File, "it is no .npy file");
  take(bytes, kNpyMagic.size());
  const int major = static_cast<unsigned char>(take(bytes, 1).front());
  const int minor = static_cast<unsigned char>(take(bytes, 1).front());
  if (major < 1 || major > 3 || minor != 0)
    fail(ErrorKind::File, "its format is version {}.{}, and kukri reads 1.0, 2.0 and 3.0", major, minor);
  const std::string_view digits = take(bytes, major == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, digits.data(), digits.size());
  const std::string_view header = take(bytes, length);
  try {
    return syntax::parse_expression("<header>", major < 3 ? modernized(header) : std::string(header));
  } catch (const CompileError& error) {
    fail(ErrorKind::File, "its header is damaged: {}", error.diagnostics().front().message);
  }
}

const Node& entry_of(const Node& header, std::string_view key) {
  if (header.kind != Kind::Dict) damaged("a dict");
  const auto& dict = header.as<ast::Dict>();
  for (std::size_t i = 0; i < dict.keys.size(); ++i) {
    if (dict.keys[i] != nullptr && text_of(*dict.keys[i], "strings as keys") == key) return *dict.values[i];
  }
  damaged(fmt::format("the key '{}'", key));
}

values::Value read_array(std::string_view bytes) {
  const auto tree = take_header(bytes);
  const Node& header = *tree->body.front();
  const Format format = read_format(entry_of(header, "descr"));
  const Node& fortran = entry_of(header, "fortran_order");
  if (!is_literal(fortran, Literal::True) && !is_literal(fortran, Literal::False))
    damaged("True or False as 'fortran_order'");
  rt::ArrayView view = rt::ArrayView::contiguous(nullptr, format.type, read_shape(entry_of(header, "shape")),
                                                 is_literal(fortran, Literal::True) ? Layout::F : Layout::C);
  // What follows the elements is left alone, as NumPy leaves it: np.save() can append to an open file.
  if (view.bytes() > std::ssize(bytes))
    fail(ErrorKind::File, "it is truncated: it holds {} of its elements' {} bytes", bytes.size(), view.bytes());
  // An empty array has an address too, since its rows are found by adding to that.
  const auto data = std::make_shared<std::vector<std::byte>>(std::max<std::int64_t>(view.bytes(), 1));
  std::ranges::copy(std::as_bytes(std::span(bytes)).first(view.bytes()), data->begin());
  view.data = data->data();
  to_little_endian(format, view.data, view.bytes());
  return values::make<values::Array>(view, std::shared_ptr<const void>(data));
}

}  // namespace

values::Value read_npy(const std::string& path, std::string_view bytes) {
  try {
    return read_array(bytes);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Internal) throw;
    fail(ErrorKind::File, "cannot read the array in '{}': {}", path, error.what());
  }
}

}  // namespace kukri::command
