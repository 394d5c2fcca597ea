// Calls of a generalized ufunc.
#include <numeric>
#include <set>

#include "compiler/eval/numpy/broadcast.hpp"
#include "compiler/ufunc/runner.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"

namespace kukri::ufunc {
namespace {

bool is_writable(const eval::Ufunc& ufunc, std::size_t input) {
  return std::ranges::count(ufunc.writable_inputs, input) > 0;
}

/// An input that `writable_args` names has to take the function's changes as an output would.
void require_writable(const Operand& operand, Type element, const Shape& shape) {
  output_operand(operand.value, element);
  if (operand.view.size() != std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies())) {
    fail(ErrorKind::Value, "a writable input of the shape {} cannot be broadcast to {}",
         eval::shape_text(operand.view.shape), eval::shape_text(shape));
  }
}

/// The extents of a generalized ufunc's named dimensions, as its operands give them.
class CoreExtents {
 public:
  explicit CoreExtents(const eval::Ufunc& ufunc) : ufunc_(ufunc) {}

  /// Notes the last axes of an operand, and returns the rest of its shape.
  Shape take(std::size_t operand, const Shape& shape) {
    const std::vector<eval::CoreDimension>& core = ufunc_.core[operand];
    if (shape.size() < core.size()) {
      fail(ErrorKind::Value, "'{}' of {}() needs at least {}, but has the shape {}", name_of(operand),
           ufunc_.function->name(), count_of(core.size(), "dimension"), eval::shape_text(shape));
    }
    const std::size_t rank = shape.size() - core.size();
    for (std::size_t i = 0; i < core.size(); ++i) {
      const std::int64_t given = shape[rank + i];
      const std::int64_t wanted = extents_.try_emplace(core[i].name, core[i].extent.value_or(given)).first->second;
      if (given != wanted) {
        fail(ErrorKind::Value, "'{}' of {}() has a mismatch in its core dimension {}: {} is different from {}",
             name_of(operand), ufunc_.function->name(), core[i].name, given, wanted);
      }
    }
    return {shape.begin(), shape.begin() + static_cast<int>(rank)};
  }

  /// An operand's whole shape.
  Shape after(Shape outer, std::size_t operand) const {
    for (const auto& [name, fixed] : ufunc_.core[operand]) {
      if (!fixed && !extents_.contains(name)) {
        fail(ErrorKind::Value, "no input of {}() gives the core dimension {}, so pass the output '{}'",
             ufunc_.function->name(), name, name_of(operand));
      }
      outer.push_back(fixed ? *fixed : extents_.at(name));
    }
    return outer;
  }

 private:
  const std::string& name_of(std::size_t operand) const {
    return ufunc_.function->definition->parameters[operand].name.str();
  }

  const eval::Ufunc& ufunc_;
  std::map<std::string, std::int64_t> extents_;
};

/// Where `axis=`, `axes=` and `keepdims=` put each operand's core dimensions, which are otherwise its last.
class CorePlaces {
 public:
  CorePlaces(const eval::Ufunc& ufunc, const Keywords& keywords) : ufunc_(ufunc) {
    if (keywords.keepdims) keep_dimensions();
    const bool has_axes = !keywords.axes.is<values::None>();
    if (keywords.axis && has_axes) fail(ErrorKind::Type, "give axis= or axes=, not both");
    if (keywords.axis) read_axis(*keywords.axis);
    if (has_axes) read_axes(keywords.axes);
  }

  /// Gives an operand's view its core dimensions last, and takes away those that `keepdims` adds.
  void normalize(std::size_t operand, rt::ArrayView& view) const {
    if (operand < given_.size()) view = moved_last(view, axes_of(operand, view.shape.size()));
    if (operand < ufunc_.inputs || kept_ == 0) return;
    const auto is_one = [](std::int64_t extent) { return extent == 1; };
    if (view.shape.size() < kept_ || !std::ranges::all_of(std::span(view.shape).last(kept_), is_one))
      fail(ErrorKind::Value, "with keepdims=True, an output needs an axis of one element for each core dimension");
    view = without_last(view, kept_);
  }

  /// The shape of an output that has this one once it is normalized.
  Shape placed(std::size_t operand, Shape shape) const {
    shape.resize(shape.size() + kept_, 1);
    if (operand >= given_.size()) return shape;
    const Axes order = ending_in(axes_of(operand, shape.size()), shape.size());
    Shape moved(shape.size());
    for (std::size_t i = 0; i < order.size(); ++i) moved[order[i]] = shape[i];
    return moved;
  }

 private:
  std::size_t count_for(std::size_t operand) const {
    return ufunc_.core[operand].size() + (operand < ufunc_.inputs ? 0 : kept_);
  }

  bool outputs_are_single() const {
    return std::ranges::all_of(std::span(ufunc_.core).subspan(ufunc_.inputs), &std::vector<eval::CoreDimension>::empty);
  }

  Axes axes_of(std::size_t operand, std::size_t rank) const {
    Axes axes = axes_from(given_[operand], rank);
    if (axes.size() != count_for(operand)) {
      fail(ErrorKind::Value, "item {} of axes= has {} entries, but that operand of {}() has {}", operand, axes.size(),
           ufunc_.function->name(), count_of(count_for(operand), "core dimension"));
    }
    return axes;
  }

  void keep_dimensions() {
    kept_ = ufunc_.core.front().size();
    const auto is_alike = [&](const std::vector<eval::CoreDimension>& core) { return core.size() == kept_; };
    if (outputs_are_single() && std::ranges::all_of(std::span(ufunc_.core).first(ufunc_.inputs), is_alike)) return;
    fail(ErrorKind::Type,
         "{}() cannot take keepdims=True, which needs inputs with equally many core dimensions and outputs with none",
         ufunc_.function->name());
  }

  void read_axis(const values::Value& axis) {
    std::set<std::string> names;
    bool has_matrix = false;
    for (std::size_t i = 0; i < ufunc_.core.size(); ++i) {
      for (const eval::CoreDimension& dimension : ufunc_.core[i]) names.insert(dimension.name);
      has_matrix = has_matrix || count_for(i) > 1;
      given_.push_back(values::make<values::Tuple>(values::Values(count_for(i), axis)));
    }
    if (names.size() != 1 || has_matrix)
      fail(ErrorKind::Type, "{}() has no single core dimension for axis= to place; use axes=", ufunc_.function->name());
  }

  void read_axes(const values::Value& axes) {
    if (!axes.is<values::Sequence>()) fail(ErrorKind::Type, "axes= must be a list, not {}", axes.describe());
    given_ = axes.as<values::Sequence>()->items;
    if (given_.size() == ufunc_.core.size() || (given_.size() == ufunc_.inputs && outputs_are_single())) return;
    fail(ErrorKind::Value, "axes= needs an item for each of the {} of {}()", count_of(ufunc_.core.size(), "operand"),
         ufunc_.function->name());
  }

  const eval::Ufunc& ufunc_;
  values::Values given_;  ///< The axes of the first operands.
  std::size_t kept_ = 0;
};

}  // namespace

void Runner::call_generalized(const Site& site, const Loop& loop, Operands operands, values::Values& outputs,
                              const Keywords& keywords) {
  const std::size_t inputs = operands.size();
  const CorePlaces places(*ufunc_, keywords);
  CoreExtents core(*ufunc_);
  Shape outer;
  for (std::size_t i = 0; i < inputs; ++i) {
    places.normalize(i, operands[i].view);
    outer = eval::broadcast_shapes(outer, core.take(i, operands[i].view.shape));
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const bool given = !outputs[i].is<values::None>();
    operands.push_back(given ? output_operand(outputs[i], eval::element_of(loop.parameters[inputs + i])) : Operand({}));
    if (!given) continue;
    places.normalize(inputs + i, operands.back().view);
    outer = eval::broadcast_shapes(outer, core.take(inputs + i, operands.back().view.shape));
  }
  for (std::size_t i = inputs; i < operands.size(); ++i) {
    Shape shape = core.after(outer, i);
    if (!operands[i].is_array) {
      operands[i] =
          new_output(site, any_on_device(operands), loop.parameters[i].element(), places.placed(i, shape), Layout::C);
      places.normalize(i, operands[i].view);
    }
    // As in Numba, an output may leave out leading axes of one element.
    while (shape.size() > operands[i].view.shape.size() && shape.front() == 1) shape.erase(shape.begin());
    require_shape(operands[i], shape);
    outputs[i - inputs] = operands[i].value;
  }

  Operands passed = operands;
  std::vector<std::pair<std::size_t, Operand>> copies;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    Operand& operand = passed[i];
    const Type element = eval::element_of(loop.parameters[i]);
    const bool wraps = loop.parameters[i].is(TypeKind::Array) && ufunc_->core[i].empty();
    const bool is_changed = is_writable(*ufunc_, i);
    if (is_changed) require_writable(operand, element, core.after(outer, i));
    if (!operand.is_array) {
      operand.value = converted_scalar(operand.value, element);
      if (!wraps) continue;
      operand = array_operand(operand.value);
    }
    const auto is_overwritten = [&](const Operand& output) { return i < inputs && overlap(operand, output); };
    const bool meets_output = std::ranges::any_of(std::span(operands).subspan(inputs), is_overwritten);
    if (is_changed && meets_output) fail(ErrorKind::Value, "a writable input cannot overlap an output");
    if (operand.view.element != element || meets_output) {
      operand = staged(site, operand, element);
      copies.emplace_back(i, operand);
    }
    operand.view = eval::broadcast_to(operand.view, core.after(outer, i));
    if (!wraps) continue;
    operand.view.shape.push_back(1);
    operand.view.strides.push_back(element.item_size());
  }
  const std::vector<bool> is_array = which_are_arrays(passed);
  if (std::ranges::count(is_array, true) == 0) fail(ErrorKind::Type, "a generalized ufunc needs at least one array");
  launcher_.spread(site, passed, outer.size(),
                   [&](int rank) { return Recipe{strided_source(is_array, rank, false), loop.function}; });
  for (const auto& [i, copy] : copies) {
    if (i >= inputs || is_writable(*ufunc_, i)) launcher_.copy(site, operands[i], copy);
  }
}

}  // namespace kukri::ufunc
