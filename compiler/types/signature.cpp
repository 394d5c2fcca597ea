#include "compiler/types/signature.hpp"

#include <charconv>

#include "compiler/source/diagnostic.hpp"
#include "compiler/source/limits.hpp"
#include "compiler/source/stack.hpp"
#include "compiler/syntax/parser.hpp"
#include "runtime/arrays/array_view.hpp"
#include "runtime/types/times.hpp"

namespace kukri {
namespace {

using ast::Kind;
using ast::Node;
using Alias = std::pair<std::string_view, Scalar>;

// Names that Numba and NumPy share, those of Numba alone, and those of NumPy alone.
constexpr Alias kCommonAliases[] = {
    {"bool_", Scalar::Bool},     {"b1", Scalar::Bool},          {"i1", Scalar::Int8},        {"i2", Scalar::Int16},
    {"i4", Scalar::Int32},       {"i8", Scalar::Int64},         {"u1", Scalar::UInt8},       {"u2", Scalar::UInt16},
    {"u4", Scalar::UInt32},      {"u8", Scalar::UInt64},        {"f2", Scalar::Float16},     {"f4", Scalar::Float32},
    {"f8", Scalar::Float64},     {"c8", Scalar::Complex64},     {"c16", Scalar::Complex128}, {"short", Scalar::Int16},
    {"ushort", Scalar::UInt16},  {"intc", Scalar::Int32},       {"uintc", Scalar::UInt32},   {"intp", Scalar::Int64},
    {"uintp", Scalar::UInt64},   {"int_", Scalar::Int64},       {"uint", Scalar::UInt64},    {"ulong", Scalar::UInt64},
    {"longlong", Scalar::Int64}, {"ulonglong", Scalar::UInt64}, {"double", Scalar::Float64}};
constexpr Alias kNumbaAliases[] = {{"boolean", Scalar::Bool},  {"byte", Scalar::UInt8},   {"char", Scalar::Int8},
                                   {"uchar", Scalar::UInt8},   {"long_", Scalar::Int64},  {"float_", Scalar::Float32},
                                   {"size_t", Scalar::UInt64}, {"ssize_t", Scalar::Int64}};
constexpr Alias kNumpyAliases[] = {{"byte", Scalar::Int8},
                                   {"ubyte", Scalar::UInt8},
                                   {"long", Scalar::Int64},
                                   {"int", Scalar::Int64},
                                   {"half", Scalar::Float16},
                                   {"single", Scalar::Float32},
                                   {"float", Scalar::Float64},
                                   {"csingle", Scalar::Complex64},
                                   {"cdouble", Scalar::Complex128},
                                   {"complex", Scalar::Complex128},
                                   {"?", Scalar::Bool},
                                   {"b", Scalar::Int8},
                                   {"B", Scalar::UInt8},
                                   {"h", Scalar::Int16},
                                   {"H", Scalar::UInt16},
                                   {"i", Scalar::Int32},
                                   {"I", Scalar::UInt32},
                                   {"l", Scalar::Int64},
                                   {"L", Scalar::UInt64},
                                   {"q", Scalar::Int64},
                                   {"Q", Scalar::UInt64},
                                   {"e", Scalar::Float16},
                                   {"f", Scalar::Float32},
                                   {"d", Scalar::Float64},
                                   {"F", Scalar::Complex64},
                                   {"D", Scalar::Complex128}};

/// CUDA C++'s names for the lanes of its vectors.
constexpr Alias kVectorAliases[] = {
    {"char", Scalar::Int8},        {"short", Scalar::Int16},    {"int", Scalar::Int32},
    {"long", Scalar::Int64},       {"longlong", Scalar::Int64}, {"uchar", Scalar::UInt8},
    {"ushort", Scalar::UInt16},    {"uint", Scalar::UInt32},    {"ulong", Scalar::UInt64},
    {"ulonglong", Scalar::UInt64}, {"float", Scalar::Float32},  {"double", Scalar::Float64}};

std::optional<Type> scalar_or_alias(std::string_view name, std::span<const Alias> own) {
  if (const std::optional<Scalar> scalar = scalar_named(name)) return *scalar;
  for (const std::span<const Alias> aliases : {std::span<const Alias>(kCommonAliases), own}) {
    for (const auto& [alias, scalar] : aliases) {
      if (alias == name) return scalar;
    }
  }
  return std::nullopt;
}

[[noreturn]] void malformed(const Node& node, std::string_view expected) {
  Diagnostic(Code::Signature, node.span, "expected {} in this signature", expected)
      .help("a signature looks like 'void(float32[::1], int32)'")
      .raise();
}

/// The name in `float32` or `types.float32`.
std::string_view last_name(const Node& node) {
  if (node.kind == Kind::Name) return node.as<ast::Identifier>().name.str();
  return node.kind == Kind::Attribute ? std::string_view(node.as<ast::Attribute>().name.str()) : "";
}

const ast::Constant& literal(const Node& node, ast::Constant::Type type, std::string_view expected) {
  if (node.kind != Kind::Constant || node.as<ast::Constant>().type != type) malformed(node, expected);
  return node.as<ast::Constant>();
}

int count_up_to(const Node& node, int limit) {
  const std::string expected = fmt::format("a count from 0 to {}", limit);
  const ast::Constant& count = literal(node, ast::Constant::Type::Int, expected);
  if (count.integer > limit) malformed(node, expected);
  return static_cast<int>(count.integer);
}

Type read_type(const TypeFinder& find, const Node& node, bool as_element = false);

std::vector<Type> read_types(const TypeFinder& find, const ast::Nodes& nodes) {
  std::vector<Type> types;
  for (const Node* node : nodes) types.push_back(read_type(find, *node));
  return types;
}

Type read_element(const TypeFinder& find, const Node& node) {
  const Type element = read_type(find, node, true);
  if (element.item_size() == 0) malformed(node, "a type that an array can hold");
  return element;
}

Type read_array(const TypeFinder& find, const ast::Subscript& node) {
  const ast::Nodes axes = items_of(*node.index);
  if (axes.size() > rt::kMaxRank) malformed(*node.index, fmt::format("at most {} axes", rt::kMaxRank));
  Layout layout = Layout::Any;
  std::vector<std::int64_t> extents;
  for (const Node* axis : axes) {
    const bool is_slice = axis->kind == Kind::Slice;
    if (is_slice ? axis->as<ast::Slice>().lower != nullptr : axis->kind != Kind::Constant)
      malformed(*axis, "':', '::1' or an extent");
    const Node* const extent = is_slice ? axis->as<ast::Slice>().upper : axis;
    extents.push_back(extent != nullptr ? count_up_to(*extent, INT32_MAX) : kAnyExtent);
    if (!is_slice) continue;
    const Node* const step = axis->as<ast::Slice>().step;
    if (step == nullptr) continue;
    if (step->span.text() != "1" || (axis != axes.front() && axis != axes.back()))
      malformed(*axis, "':', or '::1' on the first or last axis,");
    layout = axis == axes.back() ? Layout::C : Layout::F;
  }
  return Type::array(read_element(find, *node.value), static_cast<int>(axes.size()), layout).with_extents(extents);
}

/// `Array(dtype, ndim, layout, readonly=False, aligned=True)`.
Type read_array_call(const TypeFinder& find, const ast::Call& call) {
  const std::string& order = literal(*call.arguments[2], ast::Constant::Type::String, "'C', 'F' or 'A'").text;
  if (order != "C" && order != "F" && order != "A") malformed(*call.arguments[2], "'C', 'F' or 'A'");
  bool readonly = false;
  bool aligned = true;
  for (const auto& [name, value] : call.keywords) {
    const std::string_view flag = value->span.text();
    if ((name != "readonly" && name != "aligned") || (flag != "True" && flag != "False"))
      malformed(*value, "readonly= or aligned= with True or False");
    (name == "readonly" ? readonly : aligned) = flag == "True";
  }
  const Layout layout = order == "C" ? Layout::C : order == "F" ? Layout::F : Layout::Any;
  return Type::array(read_element(find, *call.arguments[0]), count_up_to(*call.arguments[1], rt::kMaxRank), layout,
                     readonly, aligned);
}

/// Absent if the callee is not one of Numba's type constructors.
std::optional<Type> read_constructor(const TypeFinder& find, const ast::Call& call) {
  const std::string_view name = last_name(*call.callee);
  const ast::Nodes& arguments = call.arguments;
  if (name == "Array" && arguments.size() == 3) return read_array_call(find, call);
  if (!call.keywords.empty()) return std::nullopt;
  if (name == "UniTuple" && arguments.size() == 2)
    return Type::tuple(std::vector(count_up_to(*arguments[1], limits::kTupleMembers), read_type(find, *arguments[0])));
  if (arguments.size() != 1) return std::nullopt;
  if (name == "Tuple") return Type::tuple(read_types(find, items_of(*arguments[0])));
  if (name == "FunctionType") {
    if (arguments[0]->kind != Kind::Call) malformed(*arguments[0], "a signature with a return type");
    const auto& signature = arguments[0]->as<ast::Call>();
    return Type::function(read_type(find, *signature.callee), read_types(find, signature.arguments));
  }
  if (name == "CPointer") return Type::pointer(read_element(find, *arguments[0]));
  if (name == "Optional" || name == "optional") return Type::optional(read_type(find, *arguments[0]));
  if (name != "NPDatetime" && name != "NPTimedelta") return std::nullopt;
  const std::optional<Type> type = time_type(name == "NPDatetime" ? TypeKind::Datetime : TypeKind::Timedelta,
                                             literal(*arguments[0], ast::Constant::Type::String, "a time unit").text);
  if (!type) malformed(*arguments[0], "a time unit");
  return type;
}

/// A field that its annotation gives no type stands as None.
Type complete(Type instance, const Node& node) {
  for (std::size_t i = 0; i < instance.labels().size(); ++i) {
    if (!complete(instance.members()[i], node).is(TypeKind::None)) continue;
    Diagnostic(Code::Signature, node.span, "no annotation gives the field '{}' of '{}' a type", instance.labels()[i],
               instance.name())
        .help("give the types, as in {}({}float32, ...)", instance.name(),
              instance.is(TypeKind::Tuple) ? "" : instance.labels()[i] + "=")
        .raise();
  }
  return instance;
}

/// `Point(float64, int32)` or `Vec(x=float32, y=float32)`, as such types are printed. Absent if it names no class.
std::optional<Type> read_instance(const TypeFinder& find, const ast::Call& call) {
  const std::optional<Type> model = find ? find(call.callee->span.text(), false) : std::nullopt;
  if (!model || model->labels().empty()) return std::nullopt;
  const std::vector<std::string>& labels = model->labels();
  std::vector<Type> members = read_types(find, call.arguments);
  if (model->is(TypeKind::Tuple) && members.size() == labels.size() && call.keywords.empty())
    return model->with_members(members);
  if (model->is(TypeKind::Tuple) || !members.empty())
    malformed(call, model->is(TypeKind::Tuple) ? "a type for each field" : "fields as keywords");
  members = model->members();
  std::vector<Type> others = members;
  for (const auto& [name, value] : call.keywords) {
    const auto label = name ? std::ranges::find(labels, name.str()) : labels.end();
    if (label == labels.end()) malformed(*value, fmt::format("a field of '{}'", model->name()));
    members[label - labels.begin()] = read_type(find, *value);
    others[label - labels.begin()] = Scalar::Bool;
  }
  complete(model->with_members(std::move(others)), call);
  return model->with_members(std::move(members));
}

/// What with_prefixes_as_operators() has made of `readonly` and `unaligned`.
Type read_qualified(const TypeFinder& find, const ast::Unary& node) {
  if (node.op != ast::UnaryOp::USub && node.op != ast::UnaryOp::Invert) malformed(node, "a type");
  const Type type = read_type(find, *node.operand);
  const bool readonly = type.readonly() || node.op == ast::UnaryOp::USub;
  const bool aligned = type.aligned() && node.op != ast::UnaryOp::Invert;
  if (type.is(TypeKind::Record)) return type.placed(readonly, aligned);
  if (!type.is(TypeKind::Array)) malformed(*node.operand, "an array or a record");
  return Type::array(type.element(), type.rank(), type.layout(), readonly, aligned).with_extents(type.extents());
}

std::optional<Type> builtin_type(const Node& node) {
  const std::string_view name = last_name(node);
  if (const std::optional<Type> type = numba_type_named(name)) return type;
  if (const std::optional<Type> type = vector_type_named(name)) return type;
  const std::optional<Type> printed = numpy_type_named(node.span.text());
  return printed && !printed->is_number() ? printed : std::nullopt;
}

Type read_type(const TypeFinder& find, const Node& node, bool as_element) {
  if (const std::optional<Type> type = builtin_type(node)) return *type;
  if (node.kind == Kind::Subscript) return read_array(find, node.as<ast::Subscript>());
  if (node.kind == Kind::UnaryOp) return read_qualified(find, node.as<ast::Unary>());
  if (node.kind == Kind::Tuple) return Type::tuple(read_types(find, items_of(node)));
  if (node.kind == Kind::Call) {
    if (const std::optional<Type> type = read_constructor(find, node.as<ast::Call>())) return *type;
    if (const std::optional<Type> type = read_instance(find, node.as<ast::Call>())) return *type;
  }
  if (const std::optional<Type> type = find ? find(node.span.text(), as_element) : std::nullopt)
    return complete(*type, node);
  const std::string_view name = last_name(node);
  if (name.empty()) malformed(node, "a type");
  Diagnostic(Code::Signature, node.span, "'{}' is not a type", name).suggest(name, numba_type_names()).raise();
}

/// Types are printed with two words before them that Python's grammar has no place for.
std::string with_prefixes_as_operators(std::string text) {
  for (const auto& [word, symbol] : {std::pair<std::string_view, char>{"readonly ", '-'}, {"unaligned ", '~'}}) {
    for (std::size_t at = 0; (at = text.find(word, at)) != std::string::npos; ++at) {
      const std::size_t next = text.find_first_not_of(' ', at + word.size());
      if (next != std::string::npos && text[next] != '=') text.replace(at, word.size(), 1, symbol);
    }
  }
  return text;
}

}  // namespace

std::string Signature::str() const {
  const std::string returns = !result ? "" : result->is(TypeKind::None) ? "void" : result->str();
  return returns + "(" + to_string(parameters) + ")";
}

std::optional<Type> numba_type_named(std::string_view name) {
  if (name == "void" || name == "none") return Type();
  return scalar_or_alias(name, kNumbaAliases);
}

std::vector<std::string> numba_type_names() {
  std::vector<std::string> names = {"void", "none"};
  for (int i = 0; i < kScalarCount; ++i) names.emplace_back(name_of(static_cast<Scalar>(i)));
  for (const auto& [alias, scalar] : kCommonAliases) names.emplace_back(alias);
  for (const auto& [alias, scalar] : kNumbaAliases) names.emplace_back(alias);
  return names;
}

std::optional<Type> vector_type_named(std::string_view name) {
  if (name.size() < 2 || name.back() < '1' || name.back() > '4') return std::nullopt;
  const int count = name.back() - '0';
  name.remove_suffix(1);
  for (const auto& [alias, lane] : kVectorAliases) {
    if (name == alias || name == std::string(name_of(lane)) + "x") return Type::vector(lane, count);
  }
  return std::nullopt;
}

std::optional<Type> numpy_type_named(std::string_view text) {
  if (text.find_first_of("<=|") == 0) text.remove_prefix(1);
  if (const std::optional<Type> scalar = scalar_or_alias(text, kNumpyAliases)) return scalar;
  const std::string_view base = text.substr(0, text.find('['));
  const std::string_view unit = text.ends_with(']') && base != text
                                    ? text.substr(base.size() + 1, text.size() - base.size() - 2)
                                    : text.substr(base.size());
  if (base == "M8" || base == "datetime64") return time_type(TypeKind::Datetime, unit);
  if (base == "m8" || base == "timedelta64") return time_type(TypeKind::Timedelta, unit);
  if (!text.starts_with('S') && !text.starts_with('U')) return std::nullopt;
  int count = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data() + 1, end, count).ptr != end || count <= 0) return std::nullopt;
  return Type::chars(count, text.front() == 'S' ? 1 : 4);
}

Signature parse_signature(std::string_view text, const TypeFinder& find) {
  return on_large_stack([&]() -> Signature {
    const auto tree = syntax::parse_expression("<signature>", with_prefixes_as_operators(std::string(text)));
    const Node& root = *tree->body.front();
    if (root.kind != Kind::Call || read_constructor(find, root.as<ast::Call>()))
      return {read_types(find, items_of(root)), std::nullopt};
    return {read_types(find, root.as<ast::Call>().arguments), read_type(find, *root.as<ast::Call>().callee)};
  });
}

Type parse_type(std::string_view text, const TypeFinder& find) {
  return on_large_stack([&] { return read_type(find, *syntax::parse_expression("<annotation>", text)->body.front()); });
}

}  // namespace kukri
