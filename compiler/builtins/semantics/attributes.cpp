// `object.name`, read and written.
#include "compiler/builtins/library/table.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/own_methods.hpp"
#include "compiler/builtins/semantics/records.hpp"
#include "compiler/eval/python/library.hpp"
#include "compiler/values/data.hpp"
#include "runtime/support/text.hpp"

namespace kukri::builtins {
namespace {

/// NumPy's methods that give a new array or a list.
constexpr std::string_view kCopyingMethods[] = {"argsort", "astype",  "clip",   "conj",  "copy", "cumprod", "cumsum",
                                                "flatten", "nonzero", "repeat", "round", "take", "tobytes", "tolist"};

/// The prefix of the table's rows for this type's attributes and methods.
std::string family_of(Type type) {
  if (type.is(TypeKind::Array)) return "array";
  if (type.is_number()) return "number";
  if (is_text(type)) return "str";
  if (type.is_time()) return type.is(TypeKind::Datetime) ? "datetime64" : "timedelta64";
  return type.is(Form::Range) ? "range" : type.is(Form::Slice) ? "slice" : "";
}

/// The names of the members that are held among a value's own parts.
std::vector<std::string> part_names(Type type) {
  if (type.is(TypeKind::Tuple)) return type.labels();
  if (type.is(TypeKind::Enum)) return {"value"};
  std::vector<std::string> lanes = {"x", "y", "z", "w"};
  lanes.resize(type.is(TypeKind::Vector) ? type.count() : 0);
  return lanes;
}

std::optional<Val> named_part(const Val& object, Name name) {
  const std::vector<std::string> names = part_names(object.type);
  const auto found = std::ranges::find(names, name.str());
  if (found == names.end()) return std::nullopt;
  const std::size_t position = found - names.begin();
  return object.type.is(TypeKind::Vector) ? Val{object.type.element(), {object.parts[position]}}
                                          : members_of(object)[position];
}

Val constant_attribute(Context& c, const values::Value& object, Name name) {
  // Inside a kernel a dtype may be either library's, and both have `.type`.
  if (object.is<values::TypeValue>() && name == "type") return lift(c, object);
  if (const std::optional<values::Value> member = eval::attribute(object, name))
    return lift(c, *member, c.b.span.text());
  Diagnostic diagnostic = c.error(Code::Attribute, "{} has no attribute '{}'", object.describe(), name.str());
  if (object.is<values::Namespace>()) diagnostic.suggest(name.str(), object.as<values::Namespace>()->members->names());
  if (const auto* const owner = object.as<values::EnumClass>()) {
    std::vector<std::string> names;
    for (const auto& entry : owner->by_name) names.push_back(entry.first);
    diagnostic.suggest(name.str(), names);
  }
  diagnostic.raise();
}

[[noreturn]] void refuse_attribute(const Context& c, Type type, Name name) {
  if (type.is(TypeKind::Array) && std::ranges::count(kCopyingMethods, name.str()) > 0) {
    c.error(Code::NeedsHeap, "an array's {}() allocates memory, which a kernel cannot", name.str())
        .help("{}", name == "flatten"
                        ? "use .flat, or .ravel() for a view"
                        : "make room with cuda.local.array(shape, dtype), and fill it with 'room[:] = array' or a loop")
        .raise();
  }
  std::vector<std::string> names = family_of(type).empty() ? part_names(type) : members_named(family_of(type));
  for (const Field& field : fields_of(type)) names.push_back(field.name);
  Diagnostic diagnostic = c.error(Code::Attribute, "{} has no {} '{}'", type.str(),
                                  type.is(TypeKind::Record) ? "field" : "attribute", name.str());
  if (type.is(TypeKind::Vector)) diagnostic.help("its lanes are {}", join(names, ", "));
  if (type.is(TypeKind::Enum)) diagnostic.help("in a kernel, a member of an enum has only its .value");
  diagnostic.suggest(name.str(), names).raise();
}

Val present(Context& c, const Val& object) {
  if (!object.type.is(TypeKind::Optional)) return object;
  operand_of(c, object);
  return payload_of(object);
}

/// An array's own attributes hide its elements' fields, as in a NumPy recarray.
const Field* visible_field(Type type, Name name) {
  return find_entry(family_of(type) + "." + name.str()) != nullptr ? nullptr : find_field(type, name.str());
}

}  // namespace

Val get_attribute(Context& c, const Val& object, Name name) {
  const Val self = present(c, object);
  const Type type = self.type;
  refuse_own_methods(c, type, {name.str(), "__getattribute__"});
  if (type.is(TypeKind::Constant) || type.is(TypeKind::Choice)) {
    return for_each_choice(c, self, [&](const Val& each) {
      return constant_attribute(c, values::Value(c.unit.constants[each.type]), name);
    });
  }
  if (is_row(type)) return get_column(c, self, name.str());
  if (const std::optional<Val> part = named_part(self, name)) return *part;
  if (const Field* const field = visible_field(type, name)) return get_field(c, self, *field);
  const auto method = [&](const std::string& path) {
    return composite_of(Form::Method, {lift(c, values::builtin(path)), self});
  };
  const Entry* const entry = find_entry(family_of(value_if_valid(self).type) + "." + name.str());
  if (entry != nullptr && !entry->is_value()) return method(entry->name);
  if (may_be_null(type))
    return propagate_nulls(c, {self}, [&](Context&, const Vals& a) { return get_attribute(c, a[0], name); });
  if (entry != nullptr) return entry->emit(c, {self});
  if (type.is(TypeKind::Tuple) && !type.labels().empty() && name == "_replace") return method("tuple._replace");
  if (type.is(TypeKind::Record) && name == "dtype") return lift(c, values::TypeValue{type.placed(false, true), true});
  refuse_attribute(c, type, name);
}

void set_attribute(Context& c, const Val& object, Name name, const Val& value) {
  const Val self = present(c, object);
  if (const Field* const field = visible_field(self.type, name)) return set_field(c, self, *field, value);
  const Type held = get_attribute(c, self, name).type;
  Diagnostic diagnostic =
      c.error(Code::Readonly, "the attribute '{}' of {} cannot be assigned", name.str(), self.type.str());
  if (self.type.is(TypeKind::Tuple)) diagnostic.help("make a changed copy with ._replace({}=...)", name.str());
  if (self.type.is(TypeKind::Vector)) diagnostic.help("make a new vector with cuda.{}(...)", self.type.str());
  if (self.type.is(TypeKind::Array) && name == "shape") diagnostic.help("take a view with .reshape()");
  if (held.is(TypeKind::Array) || held.is(Form::Flat)) diagnostic.help("to write to its elements, index it");
  diagnostic.raise();
}

}  // namespace kukri::builtins
