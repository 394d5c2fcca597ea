// The fields that a dataclass declares, and which argument of its initializer each one takes.
#pragma once

#include "compiler/eval/python/library.hpp"
#include "compiler/syntax/ast.hpp"

namespace kukri::eval {

struct DataclassField {
  Name name;
  bool is_keyword_only = false;
  bool is_init_only = false;  ///< An `InitVar`, which goes to `__post_init__` and is not stored.
  bool may_move = false;      ///< It may be no parameter, or a keyword-only one.
  bool may_be_uncompared = false;
};

using DataclassFields = std::vector<DataclassField>;

/// Those of the class's own body. Annotations are read as text, and not evaluated.
DataclassFields declared_fields(const ast::Class& definition, Scope& body, bool is_keyword_only);
/// A field that is already there keeps its place.
void merge_fields(DataclassFields& fields, const DataclassFields& later);
/// For each field its argument, if it is given one.
std::vector<std::optional<Value>> bind_fields(Name owner, const DataclassFields& fields,
                                              const CallArguments& arguments);

}  // namespace kukri::eval
