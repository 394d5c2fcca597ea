// A row function's row, whose columns are read as attributes or by name.
#include <algorithm>

#include "compiler/builtins/families/family.hpp"
#include "compiler/values/data.hpp"
#include "runtime/types/row_types.hpp"

namespace kukri::builtins {
namespace {

Val get_column(Context& c, const Val& row, const std::string& name) {
  const std::vector<std::string>& names = row.type.element().labels();
  const std::ptrdiff_t count = std::ranges::count(names, name);
  if (count == 0) c.error(Code::Attribute, "the row has no column '{}'", name).suggest(name, names).raise();
  if (count > 1) c.error(Code::Attribute, "the row has {} columns named '{}'", count, name).raise();
  Val column = members_of(members_of(row).front())[std::ranges::find(names, name) - names.begin()];
  if (is_unknown_column(column.type)) {
    c.error(Code::Unsupported, "the column '{}' has {}, which a row function cannot read", name, column.type.name())
        .help("cast it to a number, a bool, a timestamp, a duration or a string")
        .raise();
  }
  return column;
}

Val row_attribute(Context& c, const Val& row, Name name) { return get_column(c, row, name.str()); }

Val row_item(Context& c, const Val& row, const Val& index) {
  const values::Value key = require_constant(c, index, "a column's name");
  if (!key.is<values::String>())
    c.error(Code::Index, "a row is indexed with a column's name, not with {}", index.type.str()).raise();
  return get_column(c, row, key.as<values::String>()->text);
}

}  // namespace

constinit const Family kRowFamily = {.get_attribute = row_attribute, .as_given = {.get_item = row_item}};

}  // namespace kukri::builtins
