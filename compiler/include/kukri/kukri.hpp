// kukri's C++ API: load a module, get a kernel, launch it. Every failure is a kukri::Error.
//
//   const kukri::Kernel saxpy = kukri::Module::from_file("kernels.py").kernel("saxpy");
//   saxpy.launch(kukri::Device(), {.grid = 4, .block = 256}, {y, x, 2.0F});
//
// The classes are handles: copies share one object, and any thread may use them.
#pragma once

#include <complex>
#include <cstdint>
#include <kukri/error.hpp>
#include <kukri/launch.hpp>
#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

namespace kukri {

namespace rt {
class Device;
}
namespace jit {
class Kernel;
class Module;
}  // namespace jit

class Device {
 public:
  explicit Device(Target target = Target::Auto, int ordinal = 0);

  /// Cuda or Cpu.
  Target target() const;
  std::string name() const;
  /// Waits for every launch, then throws if one of their threads has raised an exception.
  void synchronize() const;

 private:
  friend class Kernel;
  rt::Device* device_;
};

/// The C++ types that a kernel has: bool, the integers, float, double, and std::complex of those two.
template <class T>
concept Numeric = (std::is_arithmetic_v<T> && sizeof(T) <= 8) || std::same_as<T, std::complex<float>> ||
                  std::same_as<T, std::complex<double>>;

/// A number, or a view of an array that must outlive the launch.
class Argument {
 public:
  template <Numeric T>
  Argument(T number)
      : kind_(kind_of<T>()), size_(sizeof(T)), number_(reinterpret_cast<const char*>(&number), sizeof(T)) {}

  /// A vector, span or the like in host memory, as an array of one dimension.
  template <std::ranges::contiguous_range Range>
    requires std::ranges::borrowed_range<Range> && Numeric<std::ranges::range_value_t<Range>>
  Argument(Range&& range) : Argument(host(std::ranges::data(range), {std::ranges::ssize(range)})) {}

  /// A C-contiguous array. A GPU launch copies it in, waits, and copies it back if the kernel can write it.
  template <class T>
    requires Numeric<std::remove_const_t<T>>
  static Argument host(T* data, std::vector<std::int64_t> shape) {
    return {data, std::move(shape), Place::Host};
  }

  /// A C-contiguous array that the device can address.
  template <class T>
    requires Numeric<std::remove_const_t<T>>
  static Argument device(T* data, std::vector<std::int64_t> shape) {
    return {data, std::move(shape), Place::Device};
  }

 private:
  friend class Kernel;
  enum class Place : std::uint8_t { Number, Host, Device };

  template <class T>
  static constexpr char kind_of() {
    return std::same_as<T, bool>         ? 'b'
           : std::is_unsigned_v<T>       ? 'u'
           : std::is_integral_v<T>       ? 'i'
           : std::is_floating_point_v<T> ? 'f'
                                         : 'c';
  }

  template <class T>
  Argument(T* data, std::vector<std::int64_t> shape, Place place)
      : kind_(kind_of<std::remove_const_t<T>>()),
        size_(sizeof(T)),
        place_(place),
        readonly_(std::is_const_v<T>),
        data_(data),
        shape_(std::move(shape)) {}

  char kind_;  // With the size, NumPy's code for the type.
  int size_;
  Place place_ = Place::Number;
  bool readonly_ = false;
  std::string number_;
  const void* data_ = nullptr;
  std::vector<std::int64_t> shape_;
};

class Kernel {
 public:
  /// Compiles for these arguments' types unless that has been done, and queues the launch.
  void launch(const Device& device, const Launch& shape, const std::vector<Argument>& arguments) const;
  /// `signature` is in Numba's notation, such as "void(float32[::1], float32)". It needs no GPU.
  std::string ptx(std::string_view signature, const std::string& architecture = "sm_75") const;

 private:
  friend class Module;
  explicit Kernel(std::shared_ptr<jit::Kernel> kernel) : kernel_(std::move(kernel)) {}

  std::shared_ptr<jit::Kernel> kernel_;
};

class Module {
 public:
  static Module from_file(const std::string& path);
  /// `name` is the file name that diagnostics show.
  static Module from_source(std::string_view source, std::string name = "<source>");

  /// `expression` is evaluated in the module: "saxpy", "make_kernel(16)". The kernel keeps the module alive.
  Kernel kernel(std::string_view expression) const;

 private:
  explicit Module(std::shared_ptr<jit::Module> module) : module_(std::move(module)) {}

  std::shared_ptr<jit::Module> module_;
};

}  // namespace kukri
