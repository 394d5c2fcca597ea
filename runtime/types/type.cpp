#include "runtime/types/type.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"
#include "runtime/types/row_types.hpp"
#include "runtime/types/type_limits.hpp"

namespace kukri {

struct TypeInfo {
  TypeKind kind = TypeKind::None;
  Scalar scalar = Scalar::Bool;
  Layout layout = Layout::C;
  Form form = Form::Range;
  EnumBase enum_base = EnumBase::Enum;
  bool weak = false, readonly = false, aligned = true, aligned_struct = false;
  std::int64_t count = 0;  // A rank, a slot, lanes, characters, a flag's bits, or a record's alignment.
  std::int64_t size = 0;
  std::int64_t class_number = 0;
  std::vector<std::int64_t> extents = {};
  std::vector<Type> members = {};
  std::vector<std::string> labels = {};
  std::vector<std::string> own_methods = {};
  std::vector<Field> fields = {};
  std::string name = {};
  std::vector<Repr> parts = {};
  int depth = 0;
  std::int64_t nested_members = 0;

  bool operator==(const TypeInfo&) const = default;
  std::strong_ordering operator<=>(const TypeInfo&) const = default;
};

namespace {

struct Entry : rt::Tally {
  bool operator<(const Entry& other) const { return info < other.info; }

  TypeInfo info;
};

/// There are only so many of these, and they are what most launches take.
bool lasts(const TypeInfo& info) {
  return info.kind == TypeKind::None || info.kind == TypeKind::Scalar ||
         (info.kind == TypeKind::Array && info.members.front().is_number() && info.extents.empty());
}

void require_few(std::int64_t members) {
  if (members > limits::kTypeMembers)
    fail(ErrorKind::Value, "a type is past the limit of {} members in all", limits::kTypeMembers);
}

std::vector<Repr> parts_of(const std::vector<Type>& members, std::vector<Repr> parts = {}) {
  for (const Type member : members) {
    require_few(std::ssize(parts) + std::ssize(member.parts()));
    parts.insert(parts.end(), member.parts().begin(), member.parts().end());
  }
  return parts;
}

TypeInfo scalar_info(Scalar scalar) {
  return {.kind = TypeKind::Scalar,
          .scalar = scalar,
          .size = byte_size(scalar),
          .parts = std::vector<Repr>(is_complex(scalar) ? 2 : 1, repr_of(scalar))};
}

std::string qualifiers(Type type) {
  return std::string(type.readonly() ? "readonly " : "") + (type.aligned() ? "" : "unaligned ");
}

std::string array_text(Type type) {
  std::vector<std::string> axes;
  for (int axis = 0; axis < type.rank(); ++axis) {
    const bool is_known = !type.extents().empty() && type.extents()[axis] != kAnyExtent;
    const std::string extent = is_known ? std::to_string(type.extents()[axis]) : "";
    const bool is_dense = type.layout() != Layout::Any && axis == (type.layout() == Layout::C ? type.rank() - 1 : 0);
    axes.push_back(is_dense ? ":" + extent + ":1" : is_known ? extent : ":");
  }
  return fmt::format("{}{}[{}]", qualifiers(type), type.element().str(), axes.empty() ? "()" : join(axes, ", "));
}

/// The widest alignment that some field keeps in every element of an array, whether or not NumPy padded for it.
std::int64_t natural_alignment(const std::vector<Field>& fields, std::int64_t size) {
  int widest = 1;
  for (const Field& field : fields) {
    if ((field.offset | size) % field.type.alignment() == 0) widest = std::max(widest, field.type.alignment());
  }
  return widest;
}

std::string field_text(const Field& field) {
  const std::string shape = join(field.shape, ", ", [](std::int64_t extent) { return std::to_string(extent); });
  return field.name + ": " + field.type.str() + (shape.empty() ? "" : "[" + shape + "]");
}

std::string labelled_text(Type type) {
  std::vector<std::string> items;
  for (std::size_t i = 0; i < type.labels().size(); ++i)
    items.push_back(type.labels()[i] + "=" + type.members()[i].str());
  return (type.is(Form::Instance) ? type.name() : "dict") + "(" + join(items, ", ") + ")";
}

std::string brief_text(Type type) {
  constexpr std::size_t kMostFields = 3, kLongest = 60;
  std::string whole = type.str();
  if (whole.size() <= kLongest) return whole;
  if (type.is(Form::Instance) || (type.is(TypeKind::Tuple) && !type.name().empty())) return type.name();
  if (type.is(TypeKind::Tuple)) return "(" + brief(type.members()) + ")";
  if (type.is(TypeKind::Array)) return qualifiers(type) + brief_text(type.element()) + whole.substr(whole.rfind('['));
  if (!type.is(TypeKind::Record) || type.fields().size() <= kMostFields) return whole;
  return fmt::format("{}{}({}, and {} more)", qualifiers(type), type.name().empty() ? "record" : type.name(),
                     join(std::span(type.fields()).first(kMostFields), ", ", field_text),
                     type.fields().size() - kMostFields);
}

std::string small_text(Type type) {
  const std::string shape = join(type.extents(), "x", [](std::int64_t extent) { return std::to_string(extent); });
  return fmt::format("{}({} {})", type.is(Form::Tile) ? "tile" : "array", shape, name_of(type.scalar()));
}

}  // namespace

Type Type::intern(TypeInfo info) {
  info.nested_members = 0;
  const auto count = [&](Type member) {
    info.depth = std::max(info.depth, member.info().depth + 1);
    // The members of a choice are constants, which hold nothing.
    if (info.kind != TypeKind::Choice) info.nested_members += member.info().nested_members + 1;
  };
  std::ranges::for_each(info.members, count);
  std::ranges::for_each(info.fields, count, &Field::type);
  require_few(info.nested_members);
  if (info.depth > limits::kTypeDepth)
    fail(ErrorKind::Value, "a type is nested deeper than the limit of {}", limits::kTypeDepth);
  const bool is_lasting = lasts(info);
  return Type(rt::InternTable<std::set<Entry>>::intern({{}, std::move(info)}, is_lasting));
}

const TypeInfo& Type::info() const { return static_cast<const Entry*>(entry_.get())->info; }

Type::Type()
    : entry_([] {
        static const rt::Tally* const none = intern({}).entry_.get();
        return none;
      }()) {}

Type::Type(Scalar scalar)
    : entry_([scalar] {
        static const auto entries = [] {
          std::array<const rt::Tally*, kScalarCount> all{};
          for (int i = 0; i < kScalarCount; ++i) all[i] = intern(scalar_info(static_cast<Scalar>(i))).entry_.get();
          return all;
        }();
        return entries[static_cast<int>(scalar)];
      }()) {}

Type Type::weak(Scalar scalar) {
  TypeInfo info = scalar_info(scalar);
  info.weak = true;
  return intern(std::move(info));
}

Type Type::int65() {
  static const Type type =
      intern({.kind = TypeKind::Scalar, .scalar = Scalar::Int64, .size = 8, .parts = {Repr::I64, Repr::I1}});
  return type;
}

Type Type::datetime(std::string unit) {
  return intern({.kind = TypeKind::Datetime, .size = 8, .name = std::move(unit), .parts = {Repr::I64}});
}

Type Type::timedelta(std::string unit) {
  return intern({.kind = TypeKind::Timedelta, .size = 8, .name = std::move(unit), .parts = {Repr::I64}});
}

Type Type::chars(std::int64_t count, int character_bytes) {
  const Scalar character = character_bytes == 1 ? Scalar::UInt8 : Scalar::UInt32;
  return intern({.kind = TypeKind::Chars,
                 .count = count,
                 .size = count * character_bytes,
                 .members = {character},
                 .parts = std::vector<Repr>(std::min(count, kMaxCharacters), repr_of(character))});
}

Type Type::record(std::vector<Field> fields, std::int64_t size, bool aligned_struct) {
  return intern({.kind = TypeKind::Record,
                 .aligned_struct = aligned_struct,
                 .count = natural_alignment(fields, size),
                 .size = size,
                 .fields = std::move(fields),
                 .parts = {Repr::Ptr}});
}

Type Type::placed(bool readonly, bool aligned) const {
  TypeInfo info = this->info();
  info.readonly = readonly;
  info.aligned = aligned || info.count == 1;
  return intern(std::move(info));
}

Type Type::with_members(std::vector<Type> members) const {
  TypeInfo info = this->info();
  info.parts = parts_of(members);
  info.members = std::move(members);
  info.depth = 0;
  return intern(std::move(info));
}

Type Type::overriding(std::vector<std::string> methods) const {
  if (methods == own_methods()) return *this;
  TypeInfo info = this->info();
  info.own_methods = std::move(methods);
  return intern(std::move(info));
}

Type Type::of_class(std::string name, std::int64_t class_number) const {
  TypeInfo info = this->info();
  info.name = std::move(name);
  info.class_number = class_number;
  return intern(std::move(info));
}

Type Type::with_extents(std::vector<std::int64_t> extents) const {
  if (std::ranges::count(extents, kAnyExtent) == std::ssize(extents)) extents.clear();
  if (extents == info().extents) return *this;
  TypeInfo info = this->info();
  info.extents = std::move(extents);
  return intern(std::move(info));
}

Type Type::array(Type element, int rank, Layout layout, bool readonly, bool aligned) {
  if (rank == 0 || (rank == 1 && layout == Layout::F)) layout = Layout::C;
  // Every launch asks for its arrays' types, so the usual ones are remembered where no lock is needed.
  constexpr int kUsualRanks = 5;
  static std::atomic<const rt::Tally*> usual[kScalarCount][kUsualRanks][3][2];
  const bool is_usual = element.is_number() && !element.is_weak() && rank < kUsualRanks && aligned;
  auto* const known =
      is_usual ? &usual[static_cast<int>(element.scalar())][rank][static_cast<int>(layout)][readonly ? 1 : 0] : nullptr;
  if (known != nullptr && *known != nullptr) return Type(rt::Interned(*known));

  std::vector<Repr> parts(1 + rank * (layout == Layout::Any ? 2 : 1), Repr::I64);
  parts.front() = Repr::Ptr;
  const Type type = intern({.kind = TypeKind::Array,
                            .layout = layout,
                            .readonly = readonly,
                            .aligned = aligned,
                            .count = rank,
                            .members = {element},
                            .parts = std::move(parts)});
  if (known != nullptr) *known = type.entry_.get();
  return type;
}

Type Type::pointer(Type element) {
  return intern({.kind = TypeKind::Pointer, .members = {element}, .parts = {Repr::Ptr}});
}

Type Type::tuple(std::vector<Type> members) { return named_tuple({}, {}, std::move(members)); }

Type Type::named_tuple(std::string name, std::vector<std::string> labels, std::vector<Type> members) {
  std::vector<Repr> parts = parts_of(members);
  return intern({.kind = TypeKind::Tuple,
                 .members = std::move(members),
                 .labels = std::move(labels),
                 .name = std::move(name),
                 .parts = std::move(parts)});
}

Type Type::enumeration(std::string name, Type value, EnumBase base, std::vector<std::string> labels,
                       std::int64_t flag_bits) {
  return intern({.kind = TypeKind::Enum,
                 .enum_base = base,
                 .count = flag_bits,
                 .members = {value},
                 .labels = std::move(labels),
                 .name = std::move(name),
                 .parts = value.parts()});
}

Type Type::optional(Type value) {
  if (value.is(TypeKind::Optional) || value.is(TypeKind::None)) return value;
  return intern({.kind = TypeKind::Optional, .members = {value}, .parts = parts_of({value}, {Repr::I1})});
}

Type Type::vector(Scalar lane, int count) {
  return intern({.kind = TypeKind::Vector,
                 .count = count,
                 .size = std::int64_t{count} * byte_size(lane),
                 .members = {lane},
                 .parts = std::vector<Repr>(count, repr_of(lane))});
}

Type Type::composite(Form form, std::vector<Type> members) {
  std::vector<Repr> parts = parts_of(members);
  return intern({.kind = TypeKind::Composite, .form = form, .members = std::move(members), .parts = std::move(parts)});
}

Type Type::instance(std::string name, std::int64_t class_number, std::vector<std::string> labels,
                    std::vector<Type> members) {
  std::vector<Repr> parts = parts_of(members);
  return intern({.kind = TypeKind::Composite,
                 .form = class_number != 0 ? Form::Instance : Form::Keywords,
                 .class_number = class_number,
                 .members = std::move(members),
                 .labels = std::move(labels),
                 .name = std::move(name),
                 .parts = std::move(parts)});
}

Type Type::keywords(std::vector<std::string> labels, std::vector<Type> members) {
  return instance({}, 0, std::move(labels), std::move(members));
}

Type Type::union_of(std::vector<Type> alternatives) {
  if (alternatives.size() == 1) return alternatives.front();
  // By their text first, so that the tags are the same in every run.
  std::ranges::sort(alternatives, {}, [](Type each) { return std::pair(each.str(), each); });
  alternatives.insert(alternatives.begin(), Scalar::Int32);
  return composite(Form::Union, std::move(alternatives));
}

Type Type::small(Scalar element, std::vector<std::int64_t> shape) {
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) size *= extent;
  std::vector<Type> members(size, element);
  std::vector<Repr> parts = parts_of(members);
  return intern({.kind = TypeKind::Composite,
                 .scalar = element,
                 .form = Form::Small,
                 .count = std::ssize(shape),
                 .extents = std::move(shape),
                 .members = std::move(members),
                 .parts = std::move(parts)});
}

Type Type::tile(Scalar element, std::vector<std::int64_t> shape) {
  return intern({.kind = TypeKind::Composite,
                 .scalar = element,
                 .form = Form::Tile,
                 .count = std::ssize(shape),
                 .extents = std::move(shape),
                 .parts = {Repr::I32}});
}

Type Type::packed(Type record) {
  return intern({.kind = TypeKind::Composite,
                 .form = Form::Packed,
                 .members = {record},
                 .parts = std::vector((record.item_size() + 7) / 8, Repr::I64)});
}

Type Type::function(Type result, std::vector<Type> parameters) {
  parameters.insert(parameters.begin(), result);
  return intern({.kind = TypeKind::Composite, .form = Form::Function, .members = std::move(parameters)});
}

Type Type::constant(int slot, std::string description) {
  return intern({.kind = TypeKind::Constant, .count = slot, .name = std::move(description)});
}

Type Type::choice(std::vector<Type> constants) {
  std::sort(constants.begin(), constants.end(), [](Type a, Type b) { return a.slot() < b.slot(); });
  constants.erase(std::unique(constants.begin(), constants.end()), constants.end());
  if (constants.size() == 1) return constants.front();
  return intern({.kind = TypeKind::Choice, .members = std::move(constants), .parts = {Repr::I32}});
}

TypeKind Type::kind() const { return info().kind; }
Scalar Type::scalar() const { return info().scalar; }
bool Type::is_weak() const { return info().weak; }
bool Type::is_int65() const { return *this == int65(); }
const std::vector<Type>& Type::members() const { return info().members; }
const std::vector<std::string>& Type::labels() const { return info().labels; }
const std::vector<Field>& Type::fields() const { return info().fields; }
const std::string& Type::name() const { return info().name; }
int Type::rank() const { return static_cast<int>(info().count); }
Layout Type::layout() const { return info().layout; }
bool Type::readonly() const { return info().readonly; }
bool Type::aligned() const { return info().aligned; }
bool Type::is_aligned_struct() const { return info().aligned_struct; }
bool Type::is_int_enum() const { return enum_base() == EnumBase::IntEnum || enum_base() == EnumBase::IntFlag; }
EnumBase Type::enum_base() const { return info().enum_base; }
const std::vector<std::string>& Type::own_methods() const { return info().own_methods; }
std::int64_t Type::class_number() const { return info().class_number; }
const std::vector<std::int64_t>& Type::extents() const { return info().extents; }
Form Type::form() const { return info().form; }
int Type::slot() const { return static_cast<int>(info().count); }
std::int64_t Type::count() const { return info().count; }
const std::vector<Repr>& Type::parts() const { return info().parts; }
std::int64_t Type::item_size() const { return info().size; }

int Type::alignment() const {
  if (is(TypeKind::Record)) return aligned() ? static_cast<int>(info().count) : 1;
  return parts().empty() ? 1 : byte_size(parts().front());
}

static const char* name_of(Form form) {
  switch (form) {
    case Form::Range: return "range";
    case Form::Slice: return "slice";
    case Form::Enumerate: return "enumerate";
    case Form::Zip: return "zip";
    case Form::Reversed: return "reversed";
    case Form::Unrolled: return "literal_unroll";
    case Form::Flat: return "flat";
    case Form::NdIndex: return "ndindex";
    case Form::Method: return "method";
    case Form::Partial: return "partial";
    case Form::Super: return "super";
    // These are spelt in ways of their own.
    case Form::Instance:
    case Form::Keywords:
    case Form::Union:
    case Form::Small:
    case Form::Tile:
    case Form::Packed:
    case Form::Formatted:
    case Form::Function:
    case Form::Declared:
    case Form::Null:
    case Form::Nullable:
    case Form::Text:
    case Form::Row: break;
  }
  return "";
}

std::string Type::str() const {
  if (std::string name = row_type_name(*this); !name.empty()) return name;
  if (is(Form::Function))
    return fmt::format("FunctionType({}({}))", element().str(), to_string(std::span(members()).subspan(1)));
  if (is(Form::Declared)) return members().front().str() + " as " + members().back().str();
  if (is(Form::Instance) || is(Form::Keywords)) return labelled_text(*this);
  if (is(Form::Union)) return "one of (" + to_string(alternatives()) + ")";
  if (is(Form::Small) || is(Form::Tile)) return small_text(*this);
  if (is(Form::Packed)) return element().str();
  if (is(Form::Formatted)) return "an f-string";
  switch (kind()) {
    case TypeKind::None: return "none";
    case TypeKind::Scalar: return is_int65() ? "int65" : std::string(name_of(scalar()));
    case TypeKind::Datetime: return name().empty() ? "datetime64" : "datetime64[" + name() + "]";
    case TypeKind::Timedelta: return name().empty() ? "timedelta64" : "timedelta64[" + name() + "]";
    case TypeKind::Chars: return fmt::format("{}{}", element().is(Scalar::UInt8) ? "S" : "U", count());
    case TypeKind::Record:
      return qualifiers(*this) + (name().empty() ? "record" : name()) + "(" + join(fields(), ", ", field_text) + ")";
    case TypeKind::Array: return array_text(*this);
    case TypeKind::Pointer: return element().str() + "*";
    case TypeKind::Tuple:
      return name() + "(" + to_string(members()) + (members().size() == 1 && name().empty() ? ",)" : ")");
    case TypeKind::Optional: return "Optional(" + element().str() + ")";
    case TypeKind::Vector: return fmt::format("{}x{}", element().str(), count());
    case TypeKind::Composite: return fmt::format("{}({})", name_of(form()), to_string(members()));
    case TypeKind::Choice: return "one of (" + to_string(members()) + ")";
    case TypeKind::Enum:
    case TypeKind::Constant: break;
  }
  return name();
}

std::string brief(std::span<const Type> types) { return join(types, ", ", brief_text); }

std::string to_string(std::span<const Type> types) {
  return join(types, ", ", [](Type type) { return type.str(); });
}

}  // namespace kukri
