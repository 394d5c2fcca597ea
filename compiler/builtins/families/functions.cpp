// Bound methods, partial calls, and functions that are passed as a function type. A plain function is a Constant.
#include "compiler/builtins/families/family.hpp"
#include "compiler/builtins/semantics/iteration.hpp"
#include "runtime/support/text.hpp"

namespace kukri::builtins {
namespace {

Val call_method(Caller& c, const Val& method, const Vals& arguments, const Keywords& keywords) {
  Vals all = members_of(method);
  all[1].home = method.home;
  all.insert(all.end(), arguments.begin(), arguments.end());
  return call_value(c, all.front(), {all.begin() + 1, all.end()}, keywords);
}

Val call_partial(Caller& c, const Val& partial, const Vals& arguments, const Keywords& keywords) {
  Val callee = member_of(partial, 0);
  Vals all = members_of(member_of(partial, 1));
  Val& self = all.empty() ? callee : all.front();
  self.home = partial.home;
  self.is_fresh = partial.is_fresh;
  all.insert(all.end(), arguments.begin(), arguments.end());
  Keywords named = unpack_keywords(member_of(partial, 2));
  std::erase_if(named, [&](const auto& each) {
    return std::ranges::count(keywords, each.first, &Keywords::value_type::first) > 0;
  });
  named.insert(named.end(), keywords.begin(), keywords.end());
  return call_value(c, callee, all, named);
}

Val partial_attribute(Context& c, const Val& partial, Name name) {
  const std::vector<std::string> names = {"func", "args", "keywords"};
  const auto found = std::ranges::find(names, name.str());
  if (found == names.end()) refuse_attribute(c, partial.type, name, names);
  return member_of(partial, found - names.begin());
}

/// An iterator is a bound `next`.
void refuse_iterator(const Context& c, Type type) {
  if (!is_iterator(c, type)) return;
  c.error(Code::NotIterable, "only next() and a 'for' loop can take items from an iterator")
      .help("pass what the iterator was made from, or a slice of that")
      .raise();
}

Val refuse_unknown_function(Caller& c, const Val& callee, const Vals&, const Keywords&) {
  c.error(Code::NotConstant, "which function this {} is must be known at compile time", callee.type.str())
      .help("pass the function in a launch, or build the kernel around it in a factory")
      .raise();
}

/// The arguments and the result take the declared types.
Val call_declared(Caller& c, const Val& callee, const Vals& arguments, const Keywords& keywords) {
  const Type declared = callee.type.members().back();
  const std::span<const Type> parameters = std::span(declared.members()).subspan(1);
  if (arguments.size() != parameters.size() || !keywords.empty())
    c.error(Code::Arguments, "{} takes {}", declared.str(), count_of(parameters.size(), "positional argument")).raise();
  Vals converted;
  for (std::size_t i = 0; i < arguments.size(); ++i) converted.push_back(convert(c, arguments[i], parameters[i]));
  return convert(c, call_value(c, members_of(callee).front(), converted, {}), declared.element());
}

}  // namespace

constinit const Family kMethodFamily = {.require_iterable = refuse_iterator, .call = call_method};
constinit const Family kPartialFamily = {
    .get_attribute = partial_attribute,
    .truth = [](Context& c, const Val&) { return c.b.boolean(true); },
    .call = call_partial,
};
constinit const Family kFunctionTypeFamily = {.call = refuse_unknown_function};
constinit const Family kDeclaredFamily = {.call = call_declared};

}  // namespace kukri::builtins
