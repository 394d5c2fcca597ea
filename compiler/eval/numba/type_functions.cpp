// Numba's constructors of types, such as `types.UniTuple`.
#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/model.hpp"
#include "compiler/eval/numba/foreign.hpp"
#include "compiler/eval/numpy/arrays.hpp"
#include "compiler/eval/numpy/elements.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::eval {
namespace {

using Args = const CallArguments&;

Type require_type(const Value& value) {
  require_known(value);
  if (!value.is<TypeValue>()) give_up("a type is needed here, not {}", value.describe());
  return value.as<TypeValue>()->type;
}

int count_up_to(const Value& value, int most) {
  const std::int64_t count = require_int64(value);
  if (count < 0 || count > most) give_up("a count from 0 to {} is needed here, not {}", most, count);
  return static_cast<int>(count);
}

Value array_type(Args a) {
  a.allow(4, {"dtype", "ndim", "layout", "readonly", "aligned"});
  const std::string order = to_text(a.require(2, "layout")).value_or("");
  if (order != "C" && order != "F" && order != "A") give_up("an array type's layout must be 'C', 'F' or 'A'");
  const Layout layout = order == "C" ? Layout::C : order == "F" ? Layout::F : Layout::Any;
  return TypeValue{Type::array(dtype_from(a.require(0, "dtype")), count_up_to(a.require(1, "ndim"), rt::kMaxRank),
                               layout, truth(a.find(3, "readonly").value_or(false)),
                               truth(a.find(SIZE_MAX, "aligned").value_or(true)))};
}

/// Types are never freed, so each costs what it holds.
Value tuple_type(std::vector<Type> members) {
  const Type type = Type::tuple(std::move(members));
  spend(std::ssize(type.members()) + std::ssize(type.parts()) / 8);
  return TypeValue{type};
}

Type type_of(const Value& value) {
  require_known(value);
  spend(1);
  if (value.is<None>()) return {};
  if (value.is<Array>()) return value.as<Array>()->description().type();
  if (!value.is<Tuple>()) return natural_type(value);
  std::vector<Type> members;
  std::ranges::transform(value.as<Tuple>()->items, std::back_inserter(members), type_of);
  return Type::tuple(std::move(members));
}

}  // namespace

void add_type_functions(NativeTable& table) {
  table["numba.Array"] = array_type;
  table["numba.typeof"] = [](Args a) { return TypeValue{type_of(a.only())}; };
  table["numba.CPointer"] = [](Args a) { return TypeValue{Type::pointer(dtype_from(a.only()))}; };
  table["numba.Optional"] =
      table["numba.optional"] = [](Args a) { return TypeValue{Type::optional(require_type(a.only()))}; };
  table["numba.UniTuple"] = [](Args a) {
    a.allow(2, {"dtype", "count"});
    const int count = count_up_to(a.require(1, "count"), limits::kTupleMembers);
    return tuple_type(std::vector(count, require_type(a.require(0, "dtype"))));
  };
  table["numba.Tuple"] = [](Args a) {
    std::vector<Type> members;
    std::ranges::transform(items_of(a.only()), std::back_inserter(members), require_type);
    return tuple_type(std::move(members));
  };
  table["numba.NamedTuple"] = [](Args a) {
    a.allow(2);
    std::vector<Type> members;
    std::ranges::transform(items_of(a.require(0)), std::back_inserter(members), require_type);
    const Value owner = a.require(1);
    if (!owner.is<NamedTupleClass>() || owner.as<NamedTupleClass>()->labels.size() != members.size())
      give_up("a named tuple's class with {} fields is needed here, not {}", members.size(), owner.describe());
    return TypeValue{owner.as<NamedTupleClass>()->type(std::move(members))};
  };
  table["numba.FunctionType"] = [](Args a) {
    const Signature signature = signature_of(a.only());
    if (!signature.result) give_up("a function type needs a return type, which {} lacks", signature.str());
    return TypeValue{Type::function(*signature.result, signature.parameters)};
  };
}

}  // namespace kukri::eval
