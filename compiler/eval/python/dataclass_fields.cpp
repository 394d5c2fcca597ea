#include "compiler/eval/python/dataclass_fields.hpp"

#include <algorithm>

#include "compiler/eval/effects/aliases.hpp"
#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/interpreter/unknown.hpp"

namespace kukri::eval {
namespace {

/// "InitVar" for `dataclasses.InitVar[int]`, quoted or not, and under whatever name it was imported.
std::string head_of(const ast::Node& annotation, Scope& body) {
  std::string_view text = annotation.span.text();
  text = text.substr(0, text.find('['));
  text = text.substr(0, text.find_last_not_of("\"' ") + 1);
  text = text.substr(text.find_last_of("\"' ") + 1);
  if (text.find('.') != std::string_view::npos) return std::string(text.substr(text.rfind('.') + 1));
  const std::optional<Value> meaning = body.peek(Name(text));
  if (!meaning) return std::string(text);
  const Aliases possible = aliases_of(*meaning);
  return std::string(possible.sole_path().substr(possible.sole_path().rfind('.') + 1));
}

/// Whether a call of `field` may take the field out of its place among the initializer's parameters.
bool may_move(const ast::Node* value) {
  const auto moves = [](const ast::Keyword& keyword) {
    return keyword.name == "init" || keyword.name == "kw_only" || !keyword.name;
  };
  return value != nullptr && value->kind == ast::Kind::Call &&
         std::ranges::any_of(value->as<ast::Call>().keywords, moves);
}

}  // namespace

DataclassFields declared_fields(const ast::Class& definition, Scope& body, Scope& type, bool is_keyword_only) {
  DataclassFields fields;
  for (const ast::Node* statement : definition.body) {
    if (statement->kind != ast::Kind::AnnAssign) continue;
    const auto& field = statement->as<ast::AnnAssign>();
    const std::string head = head_of(*field.annotation, body);
    is_keyword_only = is_keyword_only || head == "KW_ONLY";
    if (field.target->kind != ast::Kind::Name || head == "ClassVar" || head == "KW_ONLY") continue;
    const Name name = field.target->as<ast::Identifier>().name;
    const std::optional<Value> given = field.value != nullptr ? body.peek(name) : type.lookup(name);
    const FieldDeclaration* const declared = given ? given->as<FieldDeclaration>() : nullptr;
    DataclassField& added = fields.emplace_back(declared != nullptr ? declared->field : DataField{name, given});
    added.name = name;
    added.is_init_only = head == "InitVar";
    if (declared == nullptr || !declared->says_keyword_only) added.is_keyword_only = is_keyword_only;
    if (field.value == nullptr || field.value->kind != ast::Kind::Call || !given || !given->is<Poison>()) continue;
    added.may_move = may_move(field.value);
    added.may_be_uncompared = field.value->span.text().find("compare=") != std::string_view::npos;
  }
  return fields;
}

void merge_fields(DataclassFields& fields, const DataclassFields& later) {
  for (const DataclassField& field : later) {
    spend(std::ssize(fields) / 256);
    const auto old = std::ranges::find(fields, field.name, &DataclassField::name);
    (old != fields.end() ? *old : fields.emplace_back()) = field;
  }
}

std::vector<std::optional<Value>> bind_fields(Name owner, const DataclassFields& fields,
                                              const CallArguments& arguments) {
  const auto is_field = [&](const auto& keyword) {
    return std::ranges::any_of(fields,
                               [&](const DataField& each) { return each.is_parameter && each.name == keyword.first; });
  };
  const auto has_position = [](const DataField& each) { return each.is_parameter && !each.is_keyword_only; };
  const auto positions = static_cast<std::size_t>(std::ranges::count_if(fields, has_position));
  if (arguments.positional.size() > positions || !std::ranges::all_of(arguments.keywords, is_field))
    raise_error("TypeError", "these arguments are not the fields of '{}'", owner.str());
  std::vector<std::optional<Value>> given(fields.size());
  std::size_t position = 0;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const bool is_by_position = has_position(fields[i]) && position < arguments.positional.size();
    if (is_by_position && (fields[i].may_move || arguments.find(SIZE_MAX, fields[i].name.str())))
      give_up("the evaluator cannot tell which argument is the field '{}'", fields[i].name.str());
    given[i] = arguments.find(is_by_position ? position++ : SIZE_MAX, fields[i].name.str());
  }
  return given;
}

}  // namespace kukri::eval
