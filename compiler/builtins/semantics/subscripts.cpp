// `container[index]`, read and written.
#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/operators.hpp"

namespace kukri::builtins {

void refuse_subscript(const Context& c, Type type) {
  Diagnostic diagnostic = c.error(Code::Index, "{} cannot be indexed", type.str());
  if (const std::string_view hint = family_of(type).hints.index; !hint.empty()) diagnostic.help("{}", hint);
  diagnostic.raise();
}

void refuse_to_set_item(const Context& c, std::string_view what, std::string_view help) {
  c.error(Code::Readonly, "{} cannot be changed in a kernel", what).help("{}", help).raise();
}

Val get_item(Context& c, const Val& container, const Val& index) {
  if (std::optional<Val> item = call_special(c, container, "__getitem__", {index})) return std::move(*item);
  if (const auto hook = family_of(container.type).as_given.get_item) return hook(c, container, index);
  if (may_be_null(container.type) || may_be_null(index.type))
    return propagate_nulls(c, {container, index}, [&](Context&, const Vals& a) { return get_item(c, a[0], a[1]); });
  if (index.type.is(Form::Slice) && any_may_be_null(members_of(index))) {
    return propagate_nulls(c, members_of(index), [&](Context&, const Vals& bounds) {
      return get_item(c, container, composite_of(Form::Slice, bounds));
    });
  }
  if (container.type.is(Form::Union))
    return c.split(container, [&](const Val& each) { return get_item(c, each, index); });
  const Val object = operand_of(c, container);
  const Family& family = family_of(object.type);
  if (family.get_item == nullptr) refuse_subscript(c, object.type);
  return family.get_item(c, object, index);
}

void set_item(Context& c, const Val& container, const Val& index, const Val& value) {
  if (call_special(c, container, "__setitem__", {index, value})) return;
  const Val object = operand_of(c, container);
  const Family& family = family_of(object.type);
  if (family.set_item == nullptr) refuse_subscript(c, object.type);
  family.set_item(c, object, index, value);
}

}  // namespace kukri::builtins
