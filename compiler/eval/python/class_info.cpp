// What kernels learn of a class that the evaluator has made.
#include "compiler/eval/python/class_objects.hpp"
#include "compiler/syntax/parser.hpp"

namespace kukri::eval {
namespace {

class OwnMembers final : public Scope {
 public:
  explicit OwnMembers(Value type) : type_(std::move(type)) {}

  std::optional<Value> lookup(Name name) override {
    Class& type = *members_as<Class>(type_);
    const std::lock_guard lock(type.body->evaluator.mutex);
    return type_.poison() || type.body->variables.contains(name) ? type.declared(name) : std::nullopt;
  }
  std::vector<std::string> names() override { return members_as<Class>(type_)->names(); }

 private:
  Value type_;
};

/// Each is evaluated only when it is asked for.
class Annotations final : public Scope {
 public:
  explicit Annotations(Value type) : type_(std::move(type)) {}

  std::optional<Value> lookup(Name name) override {
    const Class& type = *members_as<Class>(type_);
    for (const ast::Node* statement : type.definition.body) {
      const auto* const field = dynamic_cast<const ast::AnnAssign*>(statement);
      if (field == nullptr || field->target->span.text() != name.str()) continue;
      const auto* const quoted = dynamic_cast<const ast::Constant*>(field->annotation);
      const bool is_quoted = quoted != nullptr && quoted->type == ast::Constant::Type::String;
      const std::string text = is_quoted ? quoted->text : std::string(field->annotation->span.text());
      Evaluator& evaluator = type.body->evaluator;
      const std::lock_guard lock(evaluator.mutex);
      return evaluator.evaluate_in(*type.body, syntax::parse_expression("<annotation>", text), false,
                                   type.body->annotation_names);
    }
    return std::nullopt;
  }
  std::vector<std::string> names() override { return {}; }

 private:
  Value type_;
};

}  // namespace

std::shared_ptr<const ClassInfo> Class::class_info() {
  const std::lock_guard lock(body->evaluator.mutex);
  const auto info = std::make_shared<ClassInfo>(ClassInfo{.name = definition.name.str(),
                                                          .number = number,
                                                          .ancestors = ancestors,
                                                          .body = std::make_shared<OwnMembers>(value()),
                                                          .annotations = std::make_shared<Annotations>(value()),
                                                          .fields = {},
                                                          .makes_init = is_dataclass,
                                                          .makes_eq = makes_eq,
                                                          .makes_order = makes_order,
                                                          .is_frozen = is_frozen,
                                                          .obstacle = {}});
  if (unknown_base) info->obstacle = "the evaluator does not know one of its bases";
  if (is_abstract()) info->obstacle = "it is abstract";
  if (!is_dataclass || !fields) return info;
  info->fields.emplace();
  for (const DataclassField& field : *fields) {
    if (field.may_move || field.may_be_uncompared)
      info->obstacle = fmt::format("the evaluator does not know how its field '{}' is declared", field.name.str());
    info->fields->push_back(field);
  }
  return info;
}

}  // namespace kukri::eval
