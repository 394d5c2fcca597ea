#include "compiler/builtins/semantics/constant_table.hpp"

#include "compiler/values/data.hpp"
#include "runtime/support/text.hpp"

namespace kukri::builtins {
namespace {

/// Text that is the same for two values only if a kernel cannot tell them apart.
std::string identity_of(const values::Value& value) {
  if (const auto* tuple = value.as<values::Tuple>()) return "(" + join(tuple->items, ",", identity_of) + ")";
  if (const auto* type = value.as<values::TypeValue>())
    return fmt::format("type {} {}", type->type.identity(), type->from_numpy);
  if (const auto* member = value.as<values::EnumMember>()) return value.describe() + "=" + identity_of(member->value);
  if (const auto* number = value.as<Number>())
    return fmt::format("{} {} {}", name_of(number->type), number->bits[0], number->bits[1]);
  if (const auto* string = value.as<values::String>())
    return fmt::format("string {} {}", string->text.size(), string->text);
  if (value.is<values::Object>() && !value.is<values::Bytes>())
    return fmt::format("{}", static_cast<const void*>(value.as<values::Object>()));
  return value.describe();
}

}  // namespace

Type ConstantTable::type_of(const values::Value& value) {
  const auto [entry, added] = types_.try_emplace(identity_of(value));
  if (added) {
    entry->second = Type::constant(static_cast<int>(values_.size()), value.describe());
    values_.push_back(value);
  }
  return entry->second;
}

}  // namespace kukri::builtins
