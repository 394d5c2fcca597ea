// kukri's C++ API: load a module, get a kernel, launch it. It wraps <kukri/kukri.h>, and every failure is a
// kukri::Error.
//
//   const kukri::Kernel saxpy = kukri::Module::from_file("kernels.py").kernel("saxpy");
//   saxpy.launch(kukri::Device(), {.grid = 4, .block = 256}, {y, x, 2.0F});
//
// Module, Kernel, Vectorized and ModuleValue are handles: copies share one object, and any thread may use them.
#pragma once

#if __cplusplus < 202002L
#error "kukri's C++ headers need C++20: compile with -std=c++20, or use its C header, <kukri/kukri.h>"
#else

#include <kukri/kukri.h>

#include <cstring>
#include <initializer_list>
#include <kukri/dtypes.hpp>
#include <kukri/runtime.hpp>
#include <map>
#include <optional>
#include <span>
#include <string_view>

namespace kukri {

/// What an expression in a module gave: a function, a tuple of functions, a number, an array.
class ModuleValue {
 private:
  friend class Argument;
  friend class Module;
  explicit ModuleValue(std::shared_ptr<kukri_value> handle) : handle_(std::move(handle)) {}

  std::shared_ptr<kukri_value> handle_;
};

/// One argument of a launch. It does not own an array's elements, which must outlive the launch.
class Argument {
 public:
  using Axes = std::vector<std::int64_t>;

 private:
  /// The overloads that take braces allocate nothing.
  using Listed = std::initializer_list<std::int64_t>;

 public:
  /// A number, or a struct by value.
  template <Element T>
  Argument(T value) : raw_{KUKRI_NUMBER, dtype_of<T>(), nullptr, 0, 0, nullptr, nullptr} {
    if constexpr (sizeof value <= sizeof few_) {
      std::memcpy(few_.data(), static_cast<const void*>(&value), sizeof value);
    } else {
      kept_ = std::make_shared<T>(value);
      raw_.data = kept_.get();
    }
  }

  /// Python's None.
  Argument(std::nullopt_t) : Argument(KUKRI_NONE, nullptr) {}
  Argument(const ModuleValue& value) : Argument(KUKRI_VALUE, value.handle_.get()) { kept_ = value.handle_; }

  /// A vector, span or the like in host memory, as an array of one dimension.
  template <std::ranges::contiguous_range Range>
    requires std::ranges::borrowed_range<Range> && Element<std::ranges::range_value_t<Range>>
  Argument(Range&& range) : Argument(host(std::ranges::data(range), {std::ranges::ssize(range)})) {}

  template <Element T>
  Argument(const Buffer<T>& buffer) : Argument(device(buffer.data(), {buffer.size()})) {}

  /// A GPU launch copies it in, waits, and copies it back if the kernel can write it. No strides mean C order.
  template <class T>
    requires Element<std::remove_const_t<T>>
  static Argument host(T* data, const Axes& shape, const Axes& byte_strides = {}) {
    return {KUKRI_HOST_ARRAY, data, shape, byte_strides};
  }
  template <class T>
    requires Element<std::remove_const_t<T>>
  static Argument host(T* data, Listed shape, Listed byte_strides = {}) {
    return {KUKRI_HOST_ARRAY, data, shape, byte_strides};
  }

  /// An array that the device can address.
  template <class T>
    requires Element<std::remove_const_t<T>>
  static Argument device(T* data, const Axes& shape, const Axes& byte_strides = {}) {
    return {KUKRI_DEVICE_ARRAY, data, shape, byte_strides};
  }
  template <class T>
    requires Element<std::remove_const_t<T>>
  static Argument device(T* data, Listed shape, Listed byte_strides = {}) {
    return {KUKRI_DEVICE_ARRAY, data, shape, byte_strides};
  }

  /// `tensor` points to a DLTensor.
  static Argument dlpack(const void* tensor) { return {KUKRI_DLPACK, tensor}; }

  static Argument tuple(std::vector<Argument> members) {
    struct Members {
      explicit Members(std::vector<Argument> given) : all(std::move(given)), raw(all) {}
      std::vector<Argument> all;
      Raw raw;
    };
    const auto kept = std::make_shared<Members>(std::move(members));
    Argument all(KUKRI_TUPLE, kept->raw.data());
    all.raw_.count = static_cast<std::int32_t>(kept->all.size());
    all.kept_ = kept;
    return all;
  }

 private:
  friend class Kernel;
  friend class Vectorized;
  friend class RowFunction;

  Argument(kukri_argument_kind kind, const void* data) : raw_{kind, 0, data, 0, 0, nullptr, nullptr} {}

  template <class T>
  [[gnu::always_inline]] Argument(kukri_argument_kind kind, T* data, std::span<const std::int64_t> shape,
                                  std::span<const std::int64_t> strides)
      : Argument(kind, data) {
    if (!strides.empty() && strides.size() != shape.size()) refuse_strides();
    raw_.dtype = dtype_of<std::remove_const_t<T>>();
    raw_.count = static_cast<std::int32_t>(shape.size());
    raw_.readonly = std::is_const_v<T>;
    has_strides_ = !strides.empty();
    std::int64_t* axes = few_.data();
    if (shape.size() + strides.size() > few_.size()) raw_.shape = axes = keep_axes(shape.size() + strides.size());
    for (const std::int64_t extent : shape) *axes++ = extent;
    for (const std::int64_t stride : strides) *axes++ = stride;
  }

  [[noreturn]] static void refuse_strides() {
    throw Error(ErrorKind::Value, "an array needs as many strides as extents");
  }

  std::int64_t* keep_axes(std::size_t count) {
    const auto axes = std::make_shared<Axes>(count);
    kept_ = axes;
    return axes->data();
  }

  /// Arguments as the C API takes them. It points into them.
  class Raw {
   public:
    explicit Raw(std::span<const Argument> arguments) : size_(arguments.size()) {
      if (size_ > few_.size()) many_.resize(size_);
      kukri_argument* raw = data();
      for (const Argument& argument : arguments) {
        *raw = argument.raw_;
        if (raw->shape == nullptr) raw->shape = argument.few_.data();
        if (argument.has_strides_) raw->strides = raw->shape + raw->count;
        if (raw->kind == KUKRI_NUMBER && raw->data == nullptr) raw->data = argument.few_.data();
        ++raw;
      }
    }

    kukri_argument* data() { return many_.empty() ? few_.data() : many_.data(); }
    std::size_t size() const { return size_; }

   private:
    std::size_t size_;
    std::array<kukri_argument, 16> few_;
    std::vector<kukri_argument> many_;
  };

  kukri_argument raw_;
  std::array<std::int64_t, 6> few_ = {};  ///< A number's bytes, or an array's extents and then its strides.
  bool has_strides_ = false;
  std::shared_ptr<const void>
      kept_;  ///< What `raw_` points to: a value, a tuple's members, or what is too large for `few_`.
};

/// Each `signature` is in Numba's notation, such as "void(float32[::1], float32)".
class Kernel {
 public:
  /// Compiles for these arguments' types unless that has been done, and queues the launch.
  void launch(const Device& device, const Launch& shape, const std::vector<Argument>& arguments) const {
    launch_raw(device, shape, Argument::Raw(arguments));
  }
  void launch(const Device& device, const Launch& shape, std::initializer_list<Argument> arguments) const {
    launch_raw(device, shape, Argument::Raw(arguments));
  }

  /// Compiles and loads what that launch would run. No array is read or written.
  void compile(const Device& device, const Launch& shape, const std::vector<Argument>& arguments) const {
    const kukri_launch launch = detail::to_c(shape);
    Argument::Raw raw(arguments);
    detail::throw_if(kukri_kernel_compile(handle_.get(), device.handle(), &launch, raw.data(), raw.size()));
  }

  /// Those found since the last call.
  std::vector<Warning> take_warnings() const {
    return detail::diagnostics_of(detail::own(kukri_error_free, kukri_kernel_take_warnings, handle_.get()).get());
  }

  /// It needs no GPU.
  std::string ptx(const std::string& signature, const std::string& architecture = "sm_75") const {
    return detail::own(kukri_text_free, kukri_kernel_ptx, handle_.get(), signature.c_str(), architecture.c_str()).get();
  }

  /// The source of the kernel and its callees, with the inferred type of what each line assigns.
  std::string types(const std::string& signature) const {
    return detail::own(kukri_text_free, kukri_kernel_types, handle_.get(), signature.c_str()).get();
  }

  /// What was done to the index checks and the threads of each signature's latest launch.
  std::string explain() const { return detail::own(kukri_text_free, kukri_kernel_explain, handle_.get()).get(); }

 private:
  friend class Module;
  explicit Kernel(std::shared_ptr<kukri_kernel> handle) : handle_(std::move(handle)) {}

  void launch_raw(const Device& device, const Launch& shape, Argument::Raw&& raw) const {
    const kukri_launch launch = detail::to_c(shape);
    detail::throw_if(kukri_kernel_launch(handle_.get(), device.handle(), &launch, raw.data(), raw.size()));
  }

  std::shared_ptr<kukri_kernel> handle_;
};

/// A ufunc: what vectorize, guvectorize or cuda.reduce made, or a ufunc's `.reduce`.
class Vectorized {
 public:
  /// The arguments are its inputs and then all its outputs. A reduction takes an array and an output, and works along
  /// the first axis.
  void apply(const Device& device, const std::vector<Argument>& arguments, void* stream = nullptr) const {
    Argument::Raw raw(arguments);
    detail::throw_if(kukri_ufunc_apply(handle_.get(), device.handle(), stream, raw.data(), raw.size()));
  }

 private:
  friend class Module;
  explicit Vectorized(std::shared_ptr<kukri_ufunc> handle) : handle_(std::move(handle)) {}

  std::shared_ptr<kukri_ufunc> handle_;
};

struct ModuleOptions {
  /// Globals, as "NAME" or "module.NAME", and the expressions that replace them.
  std::map<std::string, std::string> constants = {};
  std::vector<std::string> include_directories = {};
  bool fastmath = false;
  bool lineinfo = false;
  bool weak_literals = false;
  /// Modules that `import` finds in memory: their names and their sources.
  std::map<std::string, std::string> modules = {};
  /// By default a launch checks its indices, and PTX does not.
  std::optional<bool> boundscheck = {};
  bool sanitize = false;
  /// The folder in which compiled code is kept; "" is the user's cache. By default none is written.
  std::optional<std::string> cache = {};
};

class Module {
 public:
  static Module from_file(const std::string& path, const ModuleOptions& options = {}) {
    const std::vector<kukri_option> raw = to_c(options);
    return Module(detail::own(kukri_module_free, kukri_module_from_file, path.c_str(), raw.data(), raw.size()));
  }

  /// `name` is the file name that diagnostics show.
  static Module from_source(std::string_view source, const std::string& name = "<source>",
                            const ModuleOptions& options = {}) {
    const std::vector<kukri_option> raw = to_c(options);
    return Module(detail::own(kukri_module_free, kukri_module_from_source, source.data(), source.size(), name.c_str(),
                              raw.data(), raw.size()));
  }

  /// `expression` is evaluated in the module: "saxpy", "make_kernel(16)". The kernel keeps the module alive.
  Kernel kernel(std::string_view expression) const {
    return Kernel(detail::own(kukri_kernel_free, kukri_module_kernel, handle_.get(), std::string(expression).c_str()));
  }

  /// Likewise: "clip", "add.reduce".
  Vectorized ufunc(std::string_view expression) const {
    return Vectorized(
        detail::own(kukri_ufunc_free, kukri_module_ufunc, handle_.get(), std::string(expression).c_str()));
  }

  /// The value may be passed to the kernels of any module.
  ModuleValue evaluate(std::string_view expression) const {
    return ModuleValue(
        detail::own(kukri_value_free, kukri_module_evaluate, handle_.get(), std::string(expression).c_str()));
  }

  /// Checks a function, or each of a tuple of them, against a signature such as "float32(float32, float32)", whose
  /// names are this module's. Kernels call the result with those types.
  ModuleValue check(const ModuleValue& functions, const std::string& contract) const {
    return ModuleValue(
        detail::own(kukri_value_free, kukri_module_check, handle_.get(), functions.handle_.get(), contract.c_str()));
  }

  /// Those that its checks, kernels and ufuncs have found since the last call.
  std::vector<Warning> take_warnings() const {
    return detail::diagnostics_of(detail::own(kukri_error_free, kukri_module_take_warnings, handle_.get()).get());
  }

  /// The paths of the files that it has read, its own first.
  std::vector<std::string> files() const {
    std::vector<std::string> all;
    while (const char* const path = kukri_module_file(handle_.get(), all.size())) all.emplace_back(path);
    return all;
  }

 private:
  friend class RowFunction;
  explicit Module(std::shared_ptr<kukri_module> handle) : handle_(std::move(handle)) {}

  static std::vector<kukri_option> to_c(const ModuleOptions& options) {
    std::vector<kukri_option> all;
    for (const auto& [name, text] : options.constants) all.push_back({KUKRI_OPTION_DEFINE, name.c_str(), text.c_str()});
    for (const std::string& path : options.include_directories)
      all.push_back({KUKRI_OPTION_INCLUDE, nullptr, path.c_str()});
    for (const auto& [name, text] : options.modules) all.push_back({KUKRI_OPTION_MODULE, name.c_str(), text.c_str()});
    if (options.fastmath) all.push_back({KUKRI_OPTION_FASTMATH, nullptr, nullptr});
    if (options.boundscheck)
      all.push_back({*options.boundscheck ? KUKRI_OPTION_BOUNDSCHECK : KUKRI_OPTION_NO_BOUNDSCHECK, nullptr, nullptr});
    if (options.lineinfo) all.push_back({KUKRI_OPTION_LINEINFO, nullptr, nullptr});
    if (options.weak_literals) all.push_back({KUKRI_OPTION_WEAK_LITERALS, nullptr, nullptr});
    if (options.sanitize) all.push_back({KUKRI_OPTION_SANITIZE, nullptr, nullptr});
    if (options.cache) all.push_back({KUKRI_OPTION_CACHE, nullptr, options.cache->c_str()});
    return all;
  }

  std::shared_ptr<kukri_module> handle_;
};

}  // namespace kukri

#endif
