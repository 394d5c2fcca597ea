// The fields that a dataclass declares, and which argument of its initializer each one takes.
#pragma once

#include "compiler/eval/python/library.hpp"
#include "compiler/syntax/ast.hpp"

namespace kukri::eval {

/// What `dataclasses.field` gives. The decorator takes it out of the class.
struct FieldDeclaration final : Object {
  std::string describe() const override { return "a field's declaration"; }

  DataField field;
  bool says_keyword_only = false;
};

struct DataclassField : DataField {
  // Where its declaration could not be evaluated.
  bool may_move = false;  ///< It may be no parameter, or a keyword-only one.
  bool may_be_uncompared = false;
};

using DataclassFields = std::vector<DataclassField>;

/// Those of the class's own body; `type` has its attributes. Annotations are read as text, and not evaluated.
DataclassFields declared_fields(const ast::Class& definition, Scope& body, Scope& type, bool is_keyword_only);
/// A field that is already there keeps its place.
void merge_fields(DataclassFields& fields, const DataclassFields& later);
/// For each field its argument, if it is given one.
std::vector<std::optional<Value>> bind_fields(Name owner, const DataclassFields& fields,
                                              const CallArguments& arguments);

}  // namespace kukri::eval
