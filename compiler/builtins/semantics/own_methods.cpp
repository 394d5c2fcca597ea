#include "compiler/builtins/semantics/own_methods.hpp"

#include "compiler/values/data.hpp"

namespace kukri::builtins {

void refuse_own_methods(const Context& c, Type type, const std::vector<std::string>& methods) {
  if (type.is(TypeKind::Choice) || type.is(TypeKind::Optional)) {
    for (const Type member : type.members()) refuse_own_methods(c, member, methods);
    return;
  }
  const auto* const member = type.is(TypeKind::Constant) ? c.unit.constants[type].as<values::EnumMember>() : nullptr;
  const std::vector<std::string>& own = member != nullptr ? member->owner.own_methods : type.own_methods();
  const auto found = std::ranges::find_first_of(own, methods);
  if (found == own.end()) return;
  c.error(Code::Unsupported, "the class '{}' has its own '{}', which a kernel cannot run",
          member != nullptr ? member->owner.name : type.name(), *found)
      .help("write what it does as a function, and call that")
      .raise();
}

}  // namespace kukri::builtins
