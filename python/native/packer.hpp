// Turns a launch's Python arguments into a kernel's. What is common takes no Python code.
#pragma once

#include "compiler/jit/kernel.hpp"
#include "python/native/arrays.hpp"

namespace kukri::python {

struct Converter;

/// An array of another library's, which must not be written or must be told of a write.
struct Watched {
  const char* refusal = nullptr;  ///< Why it must not be written, if so.
  nb::handle tensor = {};
  bool is_written = false;
};

/// Needs the GIL, and has to outlive the launch.
class Packer {
 public:
  /// `dispatcher._adapt(object)` gives an Array, a Value or a plain object in place of what is not known here.
  /// Without a device, only the types are of use.
  Packer(nb::handle dispatcher, jit::Kernel& kernel, rt::Device* device);
  ~Packer();
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;

  void add(nb::handle object);
  /// Binds a vectorcall's arguments to the kernel's parameters, defaults included.
  void add_call(PyObject* const* objects, std::size_t positional, PyObject* keywords);
  /// Throws if the kernel can write an array that forbids it. It needs no GIL.
  void check_writes(const rt::Specialization& specialization);
  /// Tells PyTorch which tensors the kernel can write, so that autograd does not go on to use what they held.
  void report_writes() const;

  rt::Arguments arguments;
  /// The streams on which other libraries work with the arguments' memory.
  std::vector<rt::Stream> producers;

 private:
  void add_with_keywords(PyObject* const* objects, std::size_t positional, PyObject* keywords);
  void add_integer(nb::handle object);
  void add_tuple(nb::handle tuple, Type model);
  void add_compound(nb::handle compound);
  void add_array(const Array& array);
  void add_cupy_array(nb::handle object, const Converter& converter);
  void add_tensor(nb::handle object, const Converter& converter);
  bool add_exchanged(nb::handle object, const Converter& converter);
  void add_by_methods(nb::handle object, const Converter& converter);
  void add_foreign_array(const rt::ArrayRef& array, int ordinal, std::string_view library);
  void add_adapted(nb::handle object);
  void add_producer(std::uintptr_t stream);
  void watch(std::size_t word, const Watched& array);

  nb::handle dispatcher_;
  jit::Kernel& kernel_;
  rt::Device* device_;
  const Converter* asked_ = nullptr;  // The last library whose current stream was noted.
  std::vector<nb::object> adapted_;
  std::vector<Watched> watched_;  // For each of arguments.watched.
  int depth_ = 0;
};

}  // namespace kukri::python
