// Python gives `super()` the class in whose body the running function was written, and that function's first argument.
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/check/checker.hpp"

namespace kukri::check {
namespace {

bool is_defined_by(const values::Value& member, const ast::Function& definition) {
  if (const auto* const descriptor = member.as<values::Descriptor>())
    return is_defined_by(descriptor->function, definition) || is_defined_by(descriptor->setter, definition);
  return member.is<values::Function>() && member.as<values::Function>()->definition == &definition;
}

std::optional<values::Value> defining_class(Checker& c, Type self) {
  std::optional<values::Value> cell = c.frame().scope->lookup(Name("__class__"));
  if (cell && values::class_info(*cell)) return cell;
  while (self.is(TypeKind::Choice) || self.is(Form::Union)) self = self.members().back();
  const builtins::UserClass* owner =
      self.is(TypeKind::Constant) ? builtins::as_class(c, c.unit.constants[self]) : nullptr;
  if (owner == nullptr) owner = builtins::class_of(c, self);
  const ast::Function& definition = c.frame().definition;
  for (std::size_t i = 0; owner != nullptr && i < owner->lineage.size(); ++i) {
    const std::optional<builtins::Member> member = builtins::find_member(*owner, definition.name, i);
    if (member && member->written && is_defined_by(*member->written, definition))
      return *builtins::class_numbered(c, member->holder->number).value;
  }
  return std::nullopt;
}

}  // namespace

Val check_super(Checker& c) {
  const std::vector<ast::Parameter>& parameters = c.frame().definition.parameters;
  const std::optional<Slot> slot = parameters.empty() ? std::nullopt : c.frame().find(parameters.front().name);
  const Val self = slot ? c.sharing.read(*slot, c.read(*slot, "the first argument")) : Val();
  const std::optional<values::Value> holder = defining_class(c, self.type);
  if (!slot || !holder) {
    c.error(Code::Arguments, "super() without arguments works only directly inside a method")
        .help("write super(Class, self)")
        .raise();
  }
  return builtins::call_builtin(c, "super", {builtins::lift(c, *holder), self});
}

}  // namespace kukri::check
