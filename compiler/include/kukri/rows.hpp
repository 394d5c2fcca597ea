// Row functions, for C++. It wraps <kukri/rows.h>, and every failure is a kukri::Error.
//
//   const kukri::RowFunction price(kukri::Module::from_file("rules.py"), "price");
//   const kukri::ArrowColumn column = price.apply(kukri::Device(), schema, table, {0.2});
#pragma once

#if __cplusplus < 202002L
#error "kukri's C++ headers need C++20: compile with -std=c++20, or use its C header, <kukri/rows.h>"
#else

#include <kukri/rows.h>

#include <kukri/kukri.hpp>
#include <span>

namespace kukri {

/// These release their struct with the last copy, unless a consumer has moved its contents away.
using ArrowType = std::shared_ptr<ArrowSchema>;
struct ArrowColumn {
  ArrowType type;
  std::shared_ptr<ArrowDeviceArray> data;
};

enum class Abi : std::uint8_t { C = KUKRI_ABI_C, Numba = KUKRI_ABI_NUMBA };

/// A handle: copies share one object, and any thread may use them.
class RowFunction {
 public:
  RowFunction(const Module& module, const std::string& expression)
      : handle_(detail::own(kukri_row_function_free, kukri_module_row_function, module.handle_.get(),
                            expression.c_str())) {}

  /// The type of the column that apply() gives. No code is generated.
  ArrowType type(const ArrowSchema& schema, const std::vector<Argument>& arguments = {}) const {
    Argument::Raw raw(arguments);
    ArrowType made = new_type();
    detail::throw_if(kukri_row_function_type(handle_.get(), &schema, raw.data(), raw.size(), made.get()));
    return made;
  }

  /// One column for the rows of all the chunks: in the GPU's memory if a chunk is, and otherwise in the host's.
  ArrowColumn apply(const Device& device, const ArrowSchema& schema, std::span<const ArrowDeviceArray> chunks,
                    const std::vector<Argument>& arguments = {}, void* stream = nullptr) const {
    Argument::Raw raw(arguments);
    ArrowColumn made{new_type(), {new ArrowDeviceArray(), [](ArrowDeviceArray* data) {
                                    if (data->array.release != nullptr) data->array.release(&data->array);
                                    delete data;
                                  }}};
    detail::throw_if(kukri_row_function_apply(handle_.get(), device.handle(), stream, &schema, chunks.data(),
                                              chunks.size(), raw.data(), raw.size(), made.type.get(), made.data.get()));
    return made;
  }

  /// The same, for one chunk in the host's memory.
  ArrowColumn apply(const Device& device, const ArrowSchema& schema, const ArrowArray& array,
                    const std::vector<Argument>& arguments = {}, void* stream = nullptr) const {
    const ArrowDeviceArray chunk{array, -1, ARROW_DEVICE_CPU, nullptr, {}};
    return apply(device, schema, {&chunk, 1}, arguments, stream);
  }

  /// A device function named `symbol`. Only the types of the `arguments` count. It needs no GPU.
  std::string ptx(const ArrowSchema& schema, const std::vector<Argument>& arguments, Abi abi, const std::string& symbol,
                  const std::string& architecture = "sm_75") const {
    Argument::Raw raw(arguments);
    return detail::own(kukri_text_free, kukri_row_function_ptx, handle_.get(), &schema, raw.data(), raw.size(),
                       static_cast<kukri_abi>(abi), symbol.c_str(), architecture.c_str())
        .get();
  }

 private:
  static ArrowType new_type() {
    return {new ArrowSchema(), [](ArrowSchema* type) {
              if (type->release != nullptr) type->release(type);
              delete type;
            }};
  }

  std::shared_ptr<kukri_row_function> handle_;
};

}  // namespace kukri

#endif
