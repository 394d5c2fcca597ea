#include "compiler/builtins/semantics/calls.hpp"

#include "compiler/builtins/families/family.hpp"

namespace kukri::builtins {

Val Caller::call(const Val& callee, const Vals& arguments) { return call_value(*this, callee, arguments, {}); }

void refuse_call(const Context& c, Type type, std::string_view detail) {
  c.error(Code::NotCallable, "{} cannot be called{}", type.str(), detail).raise();
}

Val call_value(Caller& c, const Val& callee, const Vals& arguments, const Keywords& keywords) {
  if (callee.type.is(TypeKind::Optional)) return call_value(c, operand_of(c, callee), arguments, keywords);
  const Family& family = family_of(callee.type);
  if (family.call == nullptr) refuse_call(c, callee.type);
  return family.call(c, callee, arguments, keywords);
}

Val bound_method(Context& c, const std::string& path, const Val& self) {
  return composite_of(Form::Method, {lift(c, values::builtin(path)), self});
}

}  // namespace kukri::builtins
