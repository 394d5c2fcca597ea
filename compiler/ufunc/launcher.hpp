// Lays a function over operands of one shape: picks the kernel that suits their strides, and launches it.
#pragma once

#include "compiler/jit/kernel.hpp"
#include "compiler/ufunc/kernels.hpp"

namespace kukri::ufunc {

using Shape = std::vector<std::int64_t>;

/// Where one call runs.
struct Site {
  rt::Device& device;
  rt::Stream stream = nullptr;
  /// Makes an output that the caller did not give. Without it, outputs are on the device if any operand is.
  std::function<values::Value(Type element, const Shape& shape, Layout layout)> allocate = {};
  /// Hears of each kernel before it is launched.
  std::function<void(jit::Kernel&, const std::vector<Type>&)> observe = {};
  /// Hears how many blocks each launch of the user's function has. Copies do not count.
  std::function<void(std::int64_t blocks)> observe_grid = {};
};

/// An array, or a value that every thread gets as it is.
struct Operand {
  explicit Operand(values::Value given);

  values::Value value;  ///< For an array, this keeps its memory alive.
  bool is_array = false;
  bool on_device = false;
  bool is_new = false;  ///< Nothing in it needs to reach the device.
  rt::ArrayView view;
};

using Operands = std::vector<Operand>;

/// On the device, it is as Device::allocate_in_order() gives.
Operand new_array(const Site& site, bool on_device, Type element, Shape shape, Layout layout = Layout::C);
/// An output that the caller did not give.
Operand new_output(const Site& site, bool on_device, Type element, const Shape& shape, Layout layout);
bool overlap(const Operand& a, const Operand& b);
/// Whether `width` elements at a time of a one-dimensional array can be moved as one.
bool takes_packets(const rt::ArrayView& view, int width);

/// Safe to use from many threads.
class Launcher {
 public:
  explicit Launcher(Options options) : options_(std::move(options)) {}

  const Options& options() const { return options_; }
  /// Stores `function` of the other operands into the last, element by element.
  void map(const Site& site, const std::shared_ptr<values::Function>& function, Operands operands);
  void copy(const Site& site, const Operand& to, const Operand& from) { map(site, identity_function(), {from, to}); }
  /// Runs one thread for each position along the first `rank` axes of the arrays, which may be merged first.
  void spread(const Site& site, Operands operands, std::size_t rank, const std::function<Recipe(int rank)>& recipe);
  void launch(const Site& site, const Recipe& recipe, std::int64_t blocks, std::int64_t threads,
              const Operands& operands);
  std::vector<Diagnostic> take_warnings();

 private:
  /// What decides the kernel of a map(): the function, which operands are arrays, their rank, and the width of a packet
  /// or 0. It is quicker to look up than the kernel's source is to write.
  using Mapping = std::tuple<std::shared_ptr<values::Function>, std::vector<bool>, int, int>;

  jit::Kernel& kernel(const Recipe& recipe);
  jit::Kernel& kernel(Mapping mapping);
  /// `count` goes before the operands.
  static void launch(const Site& site, jit::Kernel& chosen, const std::shared_ptr<values::Function>& function,
                     Launch shape, std::optional<std::int64_t> count, const Operands& operands);

  Options options_;
  rt::LongMutex mutex_;
  std::map<Recipe, jit::Kernel> kernels_;
  rt::ShortMutex mappings_mutex_;
  std::map<Mapping, jit::Kernel*> mappings_;
};

std::vector<bool> which_are_arrays(const Operands& operands);

}  // namespace kukri::ufunc
