#include "compiler/ufunc/launcher.hpp"

#include <bit>
#include <numeric>

#include "compiler/eval/numpy/arrays.hpp"

namespace kukri::ufunc {
namespace {

constexpr std::int64_t kMostThreads = 256;

/// Orders the first `rank` axes as the last array has them in memory, and merges those that every array steps through
/// evenly. Returns their new extents, of which there is at least one.
Shape simplify_axes(Operands& operands, std::size_t rank) {
  const auto is_line = [](const Operand& each) {
    return !each.is_array || (each.view.shape.size() == 1 && each.view.shape.front() > 1);
  };
  if (rank == 1 && operands.back().is_array && std::ranges::all_of(operands, is_line))
    return operands.back().view.shape;
  std::vector<rt::ArrayView*> views;
  for (Operand& operand : operands) {
    if (operand.is_array) views.push_back(&operand.view);
  }
  const rt::ArrayView& model = *views.back();
  std::vector<std::size_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  std::erase_if(axes, [&](std::size_t axis) { return model.shape[axis] == 1; });
  std::ranges::sort(axes, {}, [&](std::size_t axis) { return std::pair(-std::abs(model.strides[axis]), axis); });

  Shape extents;
  std::vector<std::size_t> innermost;  // The axis that gives each merged one its stride.
  for (const std::size_t axis : axes) {
    const auto continues = [&](const rt::ArrayView* view) {
      return view->strides[innermost.back()] == view->strides[axis] * view->shape[axis];
    };
    if (!extents.empty() && std::ranges::all_of(views, continues)) {
      extents.back() *= model.shape[axis];
      innermost.back() = axis;
    } else {
      extents.push_back(model.shape[axis]);
      innermost.push_back(axis);
    }
  }
  if (extents.empty()) extents = {1};
  for (rt::ArrayView* const view : views) {
    Shape shape = extents;
    Shape strides(extents.size(), view->element.item_size());
    for (std::size_t i = 0; i < innermost.size(); ++i) strides[i] = view->strides[innermost[i]];
    shape.insert(shape.end(), view->shape.begin() + static_cast<int>(rank), view->shape.end());
    strides.insert(strides.end(), view->strides.begin() + static_cast<int>(rank), view->strides.end());
    view->shape = std::move(shape);
    view->strides = std::move(strides);
  }
  return extents;
}

/// Small launches get small blocks, so that every processor has some.
std::int64_t threads_for(const rt::DeviceInfo& device, std::int64_t count) {
  const std::int64_t fewest = device.target == Target::Cpu ? 1 : 32;
  const auto share = static_cast<std::uint64_t>(count / device.processors / 4);
  return std::clamp(static_cast<std::int64_t>(std::bit_floor(share)), fewest, kMostThreads);
}

std::int64_t divided_up(std::int64_t count, std::int64_t size) { return (count + size - 1) / size; }

}  // namespace

Operand::Operand(values::Value given) : value(std::move(given)) {
  if (values::Array* const array = value.as<values::Array>()) {
    is_array = true;
    on_device = array->on_device();
    view = array->view();
  }
}

Operand new_array(const Site& site, bool on_device, Type element, Shape shape, Layout layout) {
  if (!on_device) return Operand(eval::zeroed(element, std::move(shape), layout));
  rt::ArrayView view = rt::ArrayView::contiguous(nullptr, element, std::move(shape), layout);
  const std::shared_ptr<std::byte> memory = site.device.allocate_in_order(view.bytes(), site.stream);
  view.data = memory.get();
  return Operand(values::make<values::Array>(view, std::shared_ptr<const void>(memory), true));
}

Operand new_output(const Site& site, bool on_device, Type element, const Shape& shape, Layout layout) {
  Operand output = site.allocate ? Operand(site.allocate(element, shape, layout))
                                 : new_array(site, on_device, element, shape, layout);
  if (!site.allocate && on_device) site.device.expose(output.view.data);
  output.is_new = true;
  return output;
}

bool overlap(const Operand& a, const Operand& b) {
  if (!a.is_array || !b.is_array) return false;
  const rt::ByteRange x = a.view.footprint();
  const rt::ByteRange y = b.view.footprint();
  return std::less()(x.begin, y.end) && std::less()(y.begin, x.end);
}

bool takes_packets(const rt::ArrayView& view, int width) {
  return is_packable(view.element) && view.is_contiguous(Layout::C) &&
         reinterpret_cast<std::uintptr_t>(view.data) % (width * view.element.item_size()) == 0;
}

std::vector<bool> which_are_arrays(const Operands& operands) {
  std::vector<bool> flags;
  for (const Operand& operand : operands) flags.push_back(operand.is_array);
  return flags;
}

void Launcher::map(const Site& site, const std::shared_ptr<values::Function>& function, Operands operands) {
  const std::int64_t count = operands.back().view.size();
  if (count == 0) return;
  const Shape extents = simplify_axes(operands, operands.back().view.shape.size());
  std::int64_t widest = 1;
  for (const Operand& operand : operands) widest = std::max(widest, operand.view.element.item_size());
  const auto width = static_cast<int>(kPacketBytes / widest);
  const auto suits = [&](const Operand& operand) { return !operand.is_array || takes_packets(operand.view, width); };
  const bool is_packed = extents.size() == 1 && width > 0 && std::ranges::all_of(operands, suits);
  const std::int64_t tasks = is_packed ? divided_up(count, width) : count;
  const std::int64_t threads = threads_for(site.device.info(), tasks);
  jit::Kernel& chosen =
      kernel(Mapping{function, which_are_arrays(operands), static_cast<int>(extents.size()), is_packed ? width : 0});
  launch(site, chosen, function, {divided_up(tasks, threads), threads}, count, operands);
}

void Launcher::spread(const Site& site, Operands operands, std::size_t rank, const std::function<Recipe(int)>& recipe) {
  const Shape extents = simplify_axes(operands, rank);
  const std::int64_t count = std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies());
  if (count == 0) return;
  const std::int64_t threads = threads_for(site.device.info(), count);
  const Recipe chosen = recipe(static_cast<int>(extents.size()));
  launch(site, kernel(chosen), chosen.function, {divided_up(count, threads), threads}, count, operands);
}

void Launcher::launch(const Site& site, const Recipe& recipe, std::int64_t blocks, std::int64_t threads,
                      const Operands& operands) {
  launch(site, kernel(recipe), recipe.function, {blocks, threads}, std::nullopt, operands);
}

void Launcher::launch(const Site& site, jit::Kernel& chosen, const std::shared_ptr<values::Function>& function,
                      Launch shape, std::optional<std::int64_t> count, const Operands& operands) {
  rt::Arguments arguments;
  arguments.types.reserve(operands.size() + 1);
  arguments.words.reserve(4 * operands.size());
  if (count) arguments.add(Number::of(*count));
  for (const Operand& operand : operands) {
    if (!operand.is_array) {
      chosen.add_argument(arguments, operand.value);
    } else if (operand.on_device) {
      arguments.add_device_array(operand.view);
    } else {
      arguments.add_host_array(operand.view);
      arguments.host_arrays.back().copy_in = !operand.is_new;
    }
  }
  if (site.observe) site.observe(chosen, arguments.types);
  if (site.observe_grid && function != identity_function()) site.observe_grid(shape.grid.x);
  shape.stream = site.stream;
  chosen.dispatcher().launch(site.device, shape, arguments);
}

jit::Kernel& Launcher::kernel(Mapping mapping) {
  {
    const std::lock_guard lock(mappings_mutex_);
    if (const auto found = mappings_.find(mapping); found != mappings_.end()) return *found->second;
  }
  const auto& [function, is_array, rank, width] = mapping;
  jit::Kernel& made =
      kernel(Recipe{width > 0 ? packed_source(is_array, width) : strided_source(is_array, rank, true), function});
  const std::lock_guard lock(mappings_mutex_);
  mappings_.emplace(std::move(mapping), &made);
  return made;
}

jit::Kernel& Launcher::kernel(const Recipe& recipe) {
  const std::lock_guard lock(mutex_);
  if (const auto found = kernels_.find(recipe); found != kernels_.end()) return found->second;
  return kernels_.try_emplace(recipe, make_kernel(recipe), options_).first->second;
}

std::vector<Diagnostic> Launcher::take_warnings() {
  const std::lock_guard lock(mutex_);
  std::vector<Diagnostic> all;
  for (auto& [recipe, each] : kernels_) std::ranges::move(each.take_warnings(), std::back_inserter(all));
  return all;
}

}  // namespace kukri::ufunc
