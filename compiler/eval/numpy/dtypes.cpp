// NumPy's ways of describing a dtype, and its rules for placing the fields of a structured one.
#include <algorithm>
#include <charconv>
#include <utility>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/numpy/elements.hpp"
#include "compiler/eval/python/data_operations.hpp"
#include "compiler/eval/python/operators.hpp"
#include "compiler/source/stack.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;

/// NumPy keeps an item's size in a C int.
constexpr std::int64_t kMaxRecordBytes = INT32_MAX;

std::int64_t require_size(const Value& value) {
  const std::int64_t size = require_int64(value);
  if (size < 0 || size > kMaxRecordBytes) give_up("{} cannot be a size or an offset in a dtype", size);
  return size;
}

/// The number that starts `text`, which is taken off it.
std::optional<Int> take_count(std::string_view& text) {
  int count = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (fault != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return count;
}

/// The parts of "i4, (2, 3)f8", split at the commas outside brackets.
Values comma_parts(std::string_view text) {
  Values parts;
  std::string part;
  int depth = 0;
  for (const char each : text) {
    depth += each == '(' ? 1 : each == ')' ? -1 : 0;
    if (each == ',' && depth == 0) {
      parts.push_back(make<String>(std::exchange(part, {})));
    } else if (each != ' ') {
      part += each;
    }
  }
  if (!part.empty()) parts.push_back(make<String>(part));
  return parts;
}

void prepend_axes(Field& field, const Value& shape) {
  std::vector<std::int64_t> axes;
  for (const Value& extent : shape.is<Sequence>() ? items_of(shape) : Values{shape})
    axes.push_back(require_size(extent));
  field.shape.insert(field.shape.begin(), axes.begin(), axes.end());
  if (field.shape.size() > rt::kMaxRank) give_up("a field can have at most {} dimensions", rt::kMaxRank);
}

/// A field's type and shape, from "f4", "3f4", "(2, 3)f4", `(dtype, shape)` or any other dtype.
Field read_format(const Value& format, bool align) {
  if (const auto* const pair = format.as<Tuple>(); pair != nullptr && pair->items.size() == 2) {
    Field field = read_format(pair->items[0], align);
    prepend_axes(field, pair->items[1]);
    return field;
  }
  std::string_view text = format.is<String>() ? std::string_view(format.as<String>()->text) : "";
  Values axes;
  if (const std::size_t close = text.find(')'); text.starts_with('(') && close != std::string_view::npos) {
    for (const Value& part : comma_parts(text.substr(1, close - 1))) {
      std::string_view digits = part.as<String>()->text;
      axes.emplace_back(take_count(digits).value_or(-1));
    }
    text.remove_prefix(close + 1);
  } else if (const std::optional<Int> count = take_count(text)) {
    axes.emplace_back(*count);
  }
  if (!axes.empty() && text.find(',') == std::string_view::npos)
    return read_format(make<Tuple>(Values{make<String>(std::string(text)), make<Tuple>(axes)}), align);
  return {{}, dtype_from(format, align), 0, {}};
}

/// The bytes that `("", "|V4")` skips, which is how a .npy header spells padding.
std::optional<std::int64_t> padding_in(const Value& name, const Value& format) {
  if (to_text(name) != "" || !format.is<String>() || !format.as<String>()->text.starts_with("|V")) return std::nullopt;
  std::string_view digits = std::string_view(format.as<String>()->text).substr(2);
  return require_size(take_count(digits).value_or(-1));
}

class RecordBuilder {
 public:
  explicit RecordBuilder(bool align) : align_(align) {}

  void add(const Value& name, const Value& format, std::optional<std::int64_t> offset = std::nullopt) {
    if (const std::optional<std::int64_t> padding = padding_in(name, format)) return extend_to(end_ + *padding);
    require_known(name);
    if (!name.is<String>()) give_up("a field's name must be a string, not {}", name.describe());
    Field field = read_format(format, align_);
    field.name = name.as<String>()->text.empty() ? fmt::format("f{}", fields_.size()) : name.as<String>()->text;
    spend(1 + std::ssize(fields_) / 64);
    weigh(1200);
    if (std::ranges::count(fields_, field.name, &Field::name) > 0) give_up("two fields are named '{}'", field.name);
    const bool packed = !align_ || (field.type.is(TypeKind::Record) && !field.type.is_aligned_struct());
    const int alignment = packed ? 1 : field.type.alignment();
    widest_ = std::max(widest_, alignment);
    field.offset = offset.value_or(rounded_up(end_, alignment));
    if (field.offset % alignment != 0) give_up("the offset of the field '{}' is not aligned", field.name);
    extend_to(field.offset +
              std::min(rt::ArrayView::contiguous(nullptr, field.type, field.shape).bytes(), kMaxRecordBytes + 1));
    fields_.push_back(std::move(field));
  }

  Type finish(std::optional<std::int64_t> given_size = std::nullopt) {
    const std::int64_t size = given_size.value_or(rounded_up(end_, widest_));
    if (size < end_ || size % widest_ != 0) give_up("these fields do not suit an itemsize of {}", size);
    if (size == 0) give_up("a kernel has no records of no bytes");
    return Type::record(std::move(fields_), size, align_);
  }

 private:
  static std::int64_t rounded_up(std::int64_t size, int step) { return (size + step - 1) / step * step; }

  void extend_to(std::int64_t end) {
    if (end > kMaxRecordBytes) give_up("a record can have at most {} bytes", kMaxRecordBytes);
    end_ = std::max(end_, end);
  }

  bool align_;
  std::vector<Field> fields_;
  std::int64_t end_ = 0;
  int widest_ = 1;
};

/// `[(name, format), (name, format, shape), ...]`.
Type from_list(const Value& list, bool align) {
  RecordBuilder builder(align);
  for (const Value& entry : items_of(list)) {
    require_known(entry);
    const Values parts = entry.is<Tuple>() ? items_of(entry) : Values();
    if (parts.size() != 2 && parts.size() != 3) give_up("a field is (name, dtype) or (name, dtype, shape)");
    builder.add(parts[0], parts.size() == 2 ? parts[1] : make<Tuple>(Values{parts[1], parts[2]}));
  }
  return builder.finish();
}

/// `{"names": ..., "formats": ..., "offsets": ..., "itemsize": ..., "aligned": ...}`.
Type from_columns(const Value& dict, bool align) {
  const auto entry = [&](const char* key) {
    return compare(ast::CompareOp::In, make<String>(key), dict) ? subscript(dict, make<String>(key)) : Value();
  };
  RecordBuilder builder(align || truth(entry("aligned")));
  const Values names = items_of(entry("names"));
  const Values formats = items_of(entry("formats"));
  const Values offsets = entry("offsets").is<None>() ? Values(names.size()) : items_of(entry("offsets"));
  if (formats.size() != names.size() || offsets.size() != names.size())
    give_up("a dtype's names, formats and offsets must be equally many");
  const auto size_in = [](const Value& value) {
    return value.is<None>() ? std::nullopt : std::optional(require_size(value));
  };
  for (std::size_t i = 0; i < names.size(); ++i) builder.add(names[i], formats[i], size_in(offsets[i]));
  return builder.finish(size_in(entry("itemsize")));
}

/// `{name: (format, offset), ...}`, whose fields go in the order of their offsets.
Type from_offsets(const Value& dict, bool align) {
  const auto offset_in = [](const auto& entry) { return require_size(subscript(entry.second, Int{1})); };
  std::vector<std::pair<Value, Value>> entries = dict.as<Dict>()->entries;
  std::ranges::sort(entries, {}, offset_in);
  RecordBuilder builder(align);
  for (const auto& entry : entries) builder.add(entry.first, subscript(entry.second, Int{0}), offset_in(entry));
  return builder.finish();
}

char kind_of(Type type) {
  if (type.is_number()) return type.is(Scalar::BFloat16) ? 'V' : name_of(type.scalar()).front();
  if (type.is_time()) return type.is(TypeKind::Datetime) ? 'M' : 'm';
  return type.is(TypeKind::Chars) ? type.str().front() : 'V';
}

}  // namespace

Type dtype_from(const Value& description, bool align) {
  require_known(description);
  if (stack_is_nearly_full()) give_up("this dtype is nested too deeply");
  if (description.is<List>()) return from_list(description, align);
  if (description.is<Dict>()) {
    return compare(ast::CompareOp::In, make<String>("names"), description) ? from_columns(description, align)
                                                                           : from_offsets(description, align);
  }
  const std::string text = description.is<String>() ? description.as<String>()->text : "";
  if (text.find(',', text.starts_with('(') ? text.find(')') : 0) != std::string::npos) {
    RecordBuilder builder(align);
    for (const Value& part : comma_parts(text)) builder.add(make<String>(""), part);
    return builder.finish();
  }
  if (description.is_builtin("numpy.datetime64")) return Type::datetime("");
  if (description.is_builtin("numpy.timedelta64")) return Type::timedelta("");
  const std::optional<Type> type = description.dtype();
  if (!type || type->item_size() == 0) give_up("{} is not a dtype that kukri knows", description.describe());
  return *type;
}

void add_dtype_functions(NativeTable& table) {
  table["numpy.dtype"] = [](Args a) {
    a.allow(2, {"dtype", "align"});
    return TypeValue{dtype_from(a.require(0, "dtype"), truth(a.find(1, "align").value_or(false))), true, true};
  };
  table["numba.Record.make_c_struct"] = [](Args a) {
    a.allow(1);
    return TypeValue{from_list(a.require(0), true)};
  };
}

std::optional<Value> dtype_attribute(Type type, Name name) {
  if (type.item_size() == 0) return std::nullopt;
  if (name == "kind") return make<String>(std::string(1, kind_of(type)));
  if (name == "isalignedstruct") return type.is_aligned_struct();
  if (name != "names") return std::nullopt;
  Values names;
  for (const Field& field : type.fields()) names.push_back(make<String>(field.name));
  return names.empty() ? Value() : make<Tuple>(std::move(names));
}

}  // namespace kukri::eval
