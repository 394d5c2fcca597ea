// `object.name`, read and written.
#include "compiler/builtins/operators.hpp"
#include "compiler/builtins/table.hpp"
#include "compiler/eval/library.hpp"

namespace kukri::builtins {
namespace {

/// The prefix of the table's rows for this type's attributes and methods.
std::string family_of(Type type) {
  if (type.is(TypeKind::Array)) return "array";
  if (type.is_number()) return "number";
  return type.is(Form::Range) ? "range" : type.is(Form::Slice) ? "slice" : "";
}

Val constant_attribute(Context& c, const eval::Value& object, Name name) {
  // Inside a kernel a dtype may be either library's, and both have `.type`.
  if (object.is<eval::TypeValue>() && name == "type") return lift(c, object);
  if (const std::optional<eval::Value> member = eval::attribute(object, name)) return lift(c, *member, c.b.span.text());
  Diagnostic diagnostic = c.error(Code::Attribute, "{} has no attribute '{}'", object.describe(), name.str());
  if (object.is<eval::Namespace>()) diagnostic.suggest(name.str(), object.as<eval::Namespace>()->members->names());
  diagnostic.raise();
}

}  // namespace

Val get_attribute(Context& c, const Val& object, Name name) {
  const Val self = object.type.is(TypeKind::Optional) ? operand_of(c, object) : object;
  const Type type = self.type;
  if (type.is(TypeKind::Constant)) return constant_attribute(c, eval::Value(c.unit.constants[type]), name);
  const auto label = std::ranges::find(type.labels(), name.str());
  if (label != type.labels().end()) return members_of(self)[label - type.labels().begin()];
  const std::string family = family_of(type);
  if (const Row* const row = find_row(family + "." + name.str())) {
    return row->is_value() ? row->emit(c, {self})
                           : composite_of(Form::Method, {lift(c, eval::builtin(row->name)), self});
  }
  c.error(Code::Attribute, "{} has no attribute '{}'", type.str(), name.str())
      .suggest(name.str(), family.empty() ? type.labels() : members_named(family))
      .raise();
}

void set_attribute(Context& c, const Val& object, Name name, const Val& /*value*/) {
  get_attribute(c, object, name);
  c.error(Code::Readonly, "the attribute '{}' of {} cannot be assigned", name.str(), object.type.str()).raise();
}

}  // namespace kukri::builtins
