// iter() and next().
#include "compiler/builtins/library/arrays.hpp"
#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/iteration.hpp"

namespace kukri::builtins {
namespace {

Val next(Context& c, const Vals& a) {
  require((a.size() == 1 || a.size() == 2) && is_iterator(c, a[0].type), "what iter() gives, and optionally a default");
  return call_prelude(c, a.size() == 1 ? "containers.next_item" : "containers.next_or", a);
}

}  // namespace

void add_iterator_entries(Table& table) {
  table.add("iter", "(iterable)", "An iterator, for `next` and `for`. There is one for each call in the source.",
            [](Context& c, const Vals& a) { return iterator_over(c, operand_of(c, a[0])); });
  table.add("next", "(*iterator_and_default)", "The next item; after the last, the default or `StopIteration`.", next);
}

}  // namespace kukri::builtins
