#include "compiler/builtins/semantics/calls.hpp"

#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/objects.hpp"

namespace kukri::builtins {

Val Caller::call(const Val& callee, const Vals& arguments) { return call_value(*this, callee, arguments, {}); }

void refuse_call(const Context& c, Type type, std::string_view detail) {
  c.error(Code::NotCallable, "{} cannot be called{}", type.str(), detail).raise();
}

Val call_value(Caller& c, const Val& callee, const Vals& arguments, const Keywords& keywords) {
  if (callee.type.is(TypeKind::Optional)) return call_value(c, operand_of(c, callee), arguments, keywords);
  if (const std::optional<Val> method = special_method(c, callee, "__call__"))
    return call_value(c, *method, arguments, keywords);
  const Family& family = family_of(callee.type);
  if (family.call == nullptr) refuse_call(c, callee.type);
  return family.call(c, callee, arguments, keywords);
}

Val bound_method(Context& c, const std::string& path, const Val& self) {
  Val method = composite_of(Form::Method, {lift(c, values::builtin(path)), self});
  method.home = self.home;
  return method;
}

Val partial_of(const Val& callee, const Vals& arguments, const Keywords& keywords) {
  Val partial = composite_of(Form::Partial, {callee, tuple_of(arguments), pack_keywords(keywords)});
  const Val& self = arguments.empty() ? callee : arguments.front();
  partial.home = self.home;
  partial.is_fresh = self.is_fresh;
  return partial;
}

}  // namespace kukri::builtins
