#include "compiler/builtins/semantics/index_arrays.hpp"

#include <algorithm>

#include "compiler/builtins/semantics/operators.hpp"

namespace kukri::builtins {
namespace {

bool is_index_array(Type type) { return is_small(type) || (type.is(TypeKind::Array) && type.rank() > 0); }

Type element_of(Context& c, const Val& array) {
  return array.type.is(TypeKind::Array) ? array.type.element() : Type(small_of(c, array).element);
}

/// The index as plain ones, one for each position in the shape that its arrays broadcast to.
class Picks {
 public:
  Picks(Context& c, const Val& array, const Val& index) {
    const Vals given = index.type.is(TypeKind::Tuple) ? members_of(index) : Vals{index};
    std::vector<Small> arrays;
    for (const Val& each : given) {
      if (is_index_array(each.type)) arrays.push_back(integers_in(c, each));
    }
    shape = broadcast_shape(c, arrays);
    Small::of(c, Scalar::Bool, shape, [&](const Shape& at) {
      Vals plain = given;
      auto next = arrays.begin();
      for (Val& each : plain) each = is_index_array(each.type) ? (next++)->at(at) : each;
      indices.push_back(tuple_of(plain));
      return bool_val(c.b.boolean(true));
    });
    if (indices.empty()) c.error(Code::Shape, "an array that is an index must not be empty").raise();
    place = place_among(c, given, array.type.rank());
  }

  /// The position in a pick's own result, and the pick's number, for a position in the whole.
  std::pair<Shape, std::int64_t> split(Shape at) const {
    std::int64_t number = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) number = number * shape[axis] + at[place + axis];
    at.erase(at.begin() + place, at.begin() + place + std::ssize(shape));
    return {at, number};
  }

  Shape whole(Shape part) const {
    part.insert(part.begin() + place, shape.begin(), shape.end());
    return part;
  }

  Shape shape;
  Vals indices;
  std::int64_t place = 0;  ///< Of their axes among the result's.

 private:
  static Small integers_in(Context& c, const Val& positions) {
    if (const Type element = element_of(c, positions); !element.is_integer()) {
      c.error(Code::NeedsHeap, "indexing with an array of {} would make an array of a length that is not known",
              element.str())
          .help("use np.where, or loop over the elements")
          .raise();
    }
    return small_of(c, positions);
  }

  /// NumPy puts them where the arrays and the integers stand, if those stand together, and otherwise first.
  static std::int64_t place_among(const Context& c, const Vals& given, int rank) {
    const auto is_ellipsis = [&](const Val& each) {
      return each.type.is(TypeKind::Constant) && c.unit.constants[each.type].is<values::Ellipsis>();
    };
    const auto picks = [&](const Val& each) {
      return !each.is_none() && !each.type.is(Form::Slice) && !is_ellipsis(each);
    };
    const auto first = std::ranges::find_if(given, picks);
    if (std::any_of(std::find_if_not(first, given.end(), picks), given.end(), picks)) return 0;
    const bool is_after_ellipsis = std::any_of(given.begin(), first, is_ellipsis);
    const std::int64_t spared = rank - std::ssize(given) + std::ranges::count_if(given, &Val::is_none);
    return first - given.begin() + (is_after_ellipsis ? spared : 0);
  }
};

void store_through_mask(Context& c, const Val& array, const Small& mask, const Val& value) {
  if (mask.shape != shape_of(c, array) || !operand_of(c, value).type.is_number())
    c.error(Code::Index, "only one number can be stored through a mask, which must have the array's shape").raise();
  const Small kept = Small::of(c, element_of(c, array).scalar(), mask.shape, [&](const Shape& at) {
    Vals position;
    for (const std::int64_t each : at) position.push_back(int64_val(c.b.i64(each)));
    if (array.type.is(Form::Small)) {
      const Val old = get_item(c, array, tuple_of(position));
      return select(c, mask.at(at).id(), convert(c, value, old.type), old);
    }
    c.either(mask.at(at).id(), [&] { set_item(c, array, tuple_of(position), value); }, [] {});
    return value;
  });
  if (array.type.is(Form::Small)) c.change(array, kept.val());
}

}  // namespace

bool has_index_array(Type index) {
  return is_index_array(index) || (index.is(TypeKind::Tuple) && std::ranges::any_of(index.members(), is_index_array));
}

Val gather(Context& c, const Val& array, const Val& index) {
  const Picks picks(c, array, index);
  std::vector<Small> parts;
  for (const Val& each : picks.indices) parts.push_back(small_of(c, get_item(c, array, each)));
  const auto item = [&](const Shape& at) {
    const auto [within, number] = picks.split(at);
    return parts[number].at(within);
  };
  return fresh(Small::of(c, parts.front().element, picks.whole(parts.front().shape), item).val());
}

void scatter(Context& c, const Val& array, const Val& index, const Val& value) {
  if (is_index_array(index.type) && element_of(c, index).is(Scalar::Bool) && element_of(c, array).is_number())
    return store_through_mask(c, array, small_of(c, index), value);
  const Picks picks(c, array, index);
  const Val first = get_item(c, array, picks.indices.front());
  const Shape part = shape_of(c, first);
  const Small given = broadcast_into(c, value, picks.whole(part), element_of(c, first).scalar());
  std::vector<Vals> items(picks.indices.size());
  Small::of(c, given.element, given.shape,
            [&](const Shape& at) { return items[picks.split(at).second].emplace_back(given.at(at)); });
  const auto store = [&](const Val& target, std::size_t i) {
    set_item(c, target, picks.indices[i], Small{given.element, part, items[i]}.val());
  };
  Val changed = array;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (array.type.is(Form::Small)) {
      changed = c.prepared(fresh(changed), [&](const Val& target) { store(target, i); });
    } else {
      store(array, i);
    }
  }
  if (array.type.is(Form::Small)) c.change(array, changed);
}

}  // namespace kukri::builtins
