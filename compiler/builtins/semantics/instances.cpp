// Making instances, and keeping them in arrays.
#include <algorithm>

#include "compiler/builtins/semantics/calls.hpp"
#include "compiler/builtins/semantics/classes.hpp"
#include "compiler/builtins/semantics/objects.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/builtins/semantics/records.hpp"
#include "compiler/builtins/semantics/small.hpp"
#include "compiler/values/data.hpp"

namespace kukri::builtins {

Val instantiate(Context& c, const UserClass& owner, const Vals& arguments, const Keywords& keywords) {
  const values::ClassInfo& info = owner.info();
  if (!info.obstacle.empty())
    c.error(Code::NotCallable, "a kernel cannot make an instance of '{}', since {}", info.name, info.obstacle).raise();
  Vals all = {lift(c, *owner.value)};
  all.insert(all.end(), arguments.begin(), arguments.end());
  const std::optional<Member> maker = find_member(owner, Name("__new__"));
  Val self = maker ? call_with(c, bind_member(c, owner, Name("__new__"), *maker, Val()), all, keywords)
                   : call_builtin(c, "object.__new__", all, keywords);
  const UserClass* const made = class_of(c, self.type);
  if (made == nullptr || !made->find(info.number)) return self;
  if (const std::optional<Member> initializer = find_member(*made, Name("__init__"))) {
    return c.prepared(std::move(self), [&](const Val& blank) {
      call_with(c, bind_member(c, *made, Name("__init__"), *initializer, blank), arguments, keywords);
    });
  }
  if (!maker && self.type.is(Form::Instance) && (!arguments.empty() || !keywords.empty()))
    c.error(Code::Arguments, "{}() takes no arguments", info.name).help("is it meant to be a dataclass?").raise();
  return self;
}

Val with_attribute(const Val& instance, Name name, const Val& value) {
  std::vector<std::string> labels = instance.type.labels();
  Vals members = members_of(instance);
  const auto label = std::ranges::lower_bound(labels, name.str());
  const auto member = members.begin() + (label - labels.begin());
  if (label != labels.end() && *label == name.str()) {
    *member = value;
  } else {
    members.insert(member, value);
    labels.insert(label, name.str());
  }
  return assemble(Type::instance(instance.type.name(), instance.type.class_number(), labels, types_of(members)),
                  members);
}

Val load_instance(Context& c, const Val& record) {
  const UserClass& owner = class_numbered(c, record.type.class_number());
  Vals members;
  for (const Field& field : record.type.fields()) {
    const Val held = get_field(c, record, field);
    members.push_back(field.shape.empty() ? held : small_of(c, held).val());
  }
  if (const auto* const tuple = owner.value->as<values::NamedTupleClass>())
    return assemble(tuple->type(types_of(members)), members);
  Val instance{Type::instance(owner.info().name, owner.info().number, {}, {}), {}};
  for (std::size_t i = 0; i < members.size(); ++i)
    instance = with_attribute(instance, Name(record.type.fields()[i].name), members[i]);
  return instance;
}

void store_instance(Context& c, const Val& record, const Val& object) {
  if (object.type.is(Form::Union) || object.type.is(TypeKind::Choice)) {
    c.split(object, [&](const Val& each) {
      assign_record(c, record, each);
      return Val();
    });
    return;
  }
  const std::int64_t wanted = record.type.class_number();
  if (wanted != 0 && class_of(c, object.type)->info().number != wanted) {
    c.error(Code::Conversion, "{} cannot be stored in an array of '{}'", object.type.str(), record.type.name())
        .help("an array holds instances of exactly one class")
        .raise();
  }
  for (const std::string& label : object.type.labels()) {
    if (find_field(record.type, label) != nullptr) continue;
    c.error(Code::Conversion, "the attribute '{}' would be lost in an array of {}", label, record.type.str())
        .help("declare it as a field")
        .raise();
  }
  for (const Field& field : record.type.fields())
    set_field(c, record, field, get_attribute(c, object, Name(field.name)));
}

}  // namespace kukri::builtins
