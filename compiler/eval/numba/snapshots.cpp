#include "compiler/eval/numba/snapshots.hpp"

#include <map>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/model.hpp"
#include "compiler/eval/numpy/arrays.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::eval {
namespace {

/// No kernel can reach what lies deeper.
constexpr int kDeepest = 200;

class Copier {
 public:
  Value copy(const Value& value, int depth) {
    const Object* const object = value.as<Object>();
    if (object == nullptr || object->spoiled || depth > kDeepest) return value;
    // Until its copy is made, a container that holds itself stands for itself.
    const auto [entry, is_new] = copies_.try_emplace(object, value);
    if (is_new) entry->second = copy_object(value, depth + 1);
    return entry->second;
  }

 private:
  Value copy_object(const Value& value, int depth) {
    if (const auto* const list = value.as<List>()) return copy_items(*list, depth);
    if (const auto* const tuple = value.as<Tuple>()) return copy_items(*tuple, depth);
    if (const auto* const named = value.as<NamedTuple>()) return copy_items(*named, depth);
    if (const auto* const record = value.as<Record>()) return make<Record>(copy(record->cell, depth));
    if (const auto* const dict = value.as<Dict>()) {
      Dict made = *dict;
      spend_on_elements(std::ssize(made.entries));
      for (auto& entry : made.entries) entry.second = copy(entry.second, depth);
      return make<Dict>(std::move(made));
    }
    const auto* const array = value.as<Array>();
    if (array == nullptr || array->on_device() || array->description().bytes() > limits::kFrozenBytes) return value;
    const Layout layout = array->description().type().layout() == Layout::F ? Layout::F : Layout::C;
    Value made = zeroed(array->description().element, array->description().shape, layout);
    copy_into(host_view(made), host_view(value));
    return made;
  }

  template <class Kind>
  Value copy_items(Kind sequence, int depth) {
    spend_on_elements(std::ssize(sequence.items));
    for (Value& item : sequence.items) item = copy(item, depth);
    return make<Kind>(std::move(sequence));
  }

  std::map<const Object*, Value> copies_;
};

}  // namespace

Value detached(const Value& value) { return Copier().copy(value, 0); }

}  // namespace kukri::eval
