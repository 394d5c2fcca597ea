#include "compiler/aot/header.hpp"

#include "compiler/aot/names.hpp"
#include "compiler/codegen/digest.hpp"
#include "compiler/source/repr.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"

namespace kukri::aot {
namespace {

using Role = Word::Role;

constexpr std::string_view kFrame = R"(/* The kernels of the library '{library}'. kukri wrote this file; do not edit it.
 *
 * Link {library}.o and libkukri_runtime. A launcher queues its kernel and returns NULL, or an error to free.
 * Arrays are in device memory, and strides are in bytes. */
#ifndef KUKRI_KERNELS_{library}_H
#define KUKRI_KERNELS_{library}_H

#include <kukri/runtime.h>
#include <stdbool.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {{
#endif

extern const kukri_library {symbol};
{launchers}
#ifdef __cplusplus
}}
#endif

#if defined(__cplusplus) && __cplusplus >= 202002L
#include <complex>
#include <kukri/runtime.hpp>

/* The same launchers, which here throw kukri::Error. */
namespace {library} {{
{overloads}
}}  // namespace {library}
#endif

#endif
)";

constexpr std::string_view kLauncher = R"(
/* {signature} */
KUKRI_CHECKED static inline kukri_error* {launcher}(
    kukri_device* device, const kukri_launch* launch{parameters}) {{
  uint64_t kukri_words[{count}] = {{0}};
{copies}  return kukri_library_launch(device, &{symbol}, {index}, launch, kukri_words);
}}
)";

/// Where a macro such as `EOF` has the name, only the C launcher is left.
constexpr std::string_view kOverload = R"(
/* {signature} */
#ifndef {name}
inline void {name}(
    const kukri::Device& device, const kukri::Launch& launch{parameters}) {{
  const kukri_launch kukri_shape = kukri::detail::to_c(launch);
  kukri::detail::throw_if(::{launcher}(device.handle(), &kukri_shape{arguments}));
}}
#endif
)";

/// A float of 16 bits is passed as its bits.
std::string c_type(Scalar scalar) {
  if (scalar == Scalar::Bool) return "bool";
  if (is_integer(scalar)) return fmt::format("{}_t", name_of(scalar));
  return scalar == Scalar::Float32 ? "float" : scalar == Scalar::Float64 ? "double" : "uint16_t";
}

std::string cpp_type(Scalar scalar) {
  return is_complex(scalar) ? "std::complex<" + c_type(real_part(scalar)) + ">" : c_type(scalar);
}

/// What a piece's address points to.
std::string pointee(const Piece& piece, const rt::KernelImage& image, bool for_cpp) {
  const bool has_elements = piece.type.is(TypeKind::Array) || piece.type.is(TypeKind::Pointer);
  const Type element = has_elements ? piece.type.element() : Type();
  const bool named = element.is_number() && (for_cpp || !element.is_complex());
  return (image.written[piece.first_word] ? "" : "const ") + (named ? cpp_type(element.scalar()) : "void");
}

std::string word_name(const Piece& piece, const Word& word) {
  switch (word.role) {
    case Role::Real: return piece.name + "_real";
    case Role::Imaginary: return piece.name + "_imag";
    case Role::Extent: return fmt::format("{}_extent{}", piece.name, word.axis);
    case Role::Stride: return fmt::format("{}_stride{}", piece.name, word.axis);
    case Role::Value: return piece.words.size() > 1 ? fmt::format("{}_{}", piece.name, word.axis) : piece.name;
    default: return piece.name;
  }
}

/// How a word is read from the C++ parameter that holds the whole piece.
std::string member_for(const Word& word) {
  switch (word.role) {
    case Role::Real: return ".real()";
    case Role::Imaginary: return ".imag()";
    case Role::Extent: return fmt::format(".shape[{}]", word.axis);
    case Role::Stride: return fmt::format(".strides[{}]", word.axis);
    default: return ".data";
  }
}

/// Compilers keep names that start with '_' for themselves, and macros start with a capital, as `EOF` and `M_PIf` do.
std::string parameter_name(const std::string& name) {
  if (name.starts_with('_')) return "arg" + name;
  if (name == "math_errhandling") return "arg_" + name;
  const bool is_axis = name.find("_extent") != std::string::npos || name.find("_stride") != std::string::npos;
  return name.size() > 1 && name.front() >= 'A' && name.front() <= 'Z' && !is_axis ? "arg_" + name : name;
}

/// One launcher's parameters, in either language.
class Parameters {
 public:
  struct Parameter {
    std::string type, name;
  };

  Parameters() {
    names_.take("device");
    names_.take("launch");
  }

  const std::string& add(std::string type, const std::string& name) {
    return all_.emplace_back(Parameter{std::move(type), names_.take(parameter_name(name))}).name;
  }

  const std::string& add(const Piece& piece, const Word& word, const rt::KernelImage& image) {
    return add(word.scalar ? c_type(*word.scalar) : pointee(piece, image, false) + "*", word_name(piece, word));
  }

  std::string declarations() const {
    return join(all_, "", [](const Parameter& each) { return ",\n    " + each.type + " " + each.name; });
  }

  std::string types() const {
    return join(all_, ",", [](const Parameter& each) { return each.type; });
  }

 private:
  Names names_;
  std::vector<Parameter> all_;
};

/// For a comment, in ASCII. A record's field may have any name, `*/` among them.
std::string signature_of(const Described& kernel) {
  const std::string quoted =
      string_repr(fmt::format("{}({})", kernel.image.name, to_string(kernel.job.signature.parameters)));
  std::string text;
  for (const char c : quoted.substr(1, quoted.size() - 2)) text += c == '/' ? "\\x2f" : std::string(1, c);
  return text;
}

std::string write_launcher(const std::string& launcher, const Described& kernel, const std::string& symbol,
                           std::size_t index) {
  Parameters parameters;
  std::string copies;
  std::size_t count = 0;
  for (const Piece& piece : pieces_of(kernel.job)) {
    for (const Word& word : piece.words) {
      copies += fmt::format("  memcpy(&kukri_words[{0}], &{1}, sizeof {1});\n", count++,
                            parameters.add(piece, word, kernel.image));
    }
  }
  return fmt::format(fmt::runtime(kLauncher), fmt::arg("signature", signature_of(kernel)),
                     fmt::arg("launcher", launcher), fmt::arg("parameters", parameters.declarations()),
                     fmt::arg("count", std::max<std::size_t>(count, 1)), fmt::arg("copies", copies),
                     fmt::arg("symbol", symbol), fmt::arg("index", index));
}

/// `declared` holds the overloads so far. One that C++ could not tell from an earlier one takes its entry's name.
std::string write_overload(const std::string& launcher, const Described& kernel, std::set<std::string>& declared) {
  static constexpr const char* kOrders[] = {"", ", kukri::Order::F", ", kukri::Order::Strided"};
  Parameters parameters;
  std::string arguments;
  for (const Piece& piece : pieces_of(kernel.job)) {
    std::string whole;
    if (piece.type.is_complex()) whole = parameters.add(cpp_type(piece.type.scalar()), piece.name);
    if (piece.type.is(TypeKind::Array)) {
      whole = parameters.add(fmt::format("kukri::DeviceSpan<{}, {}{}>", pointee(piece, kernel.image, true),
                                         piece.type.rank(), kOrders[static_cast<int>(piece.type.layout())]),
                             piece.name);
    }
    for (const Word& word : piece.words)
      arguments += ", " + (whole.empty() ? parameters.add(piece, word, kernel.image) : whole + member_for(word));
  }
  std::string name = Names().take(kernel.image.name);
  for (Names spare; !declared.insert(name + "(" + parameters.types()).second;) name = spare.take(kernel.image.entry);
  return fmt::format(fmt::runtime(kOverload), fmt::arg("signature", signature_of(kernel)), fmt::arg("name", name),
                     fmt::arg("parameters", parameters.declarations()), fmt::arg("launcher", launcher),
                     fmt::arg("arguments", arguments));
}

}  // namespace

Header write_header(const std::string& library, std::span<const Described> kernels) {
  const auto launcher = [&](const Described& kernel) { return library + "_" + kernel.image.entry; };
  for (const Described& kernel : kernels) {
    if (is_reserved(launcher(kernel)))
      fail(ErrorKind::Value, "a launcher would be called '{}', which C or C++ reserves; rename the library",
           launcher(kernel));
  }
  const auto launchers = [&](const std::string& symbol) {
    std::string text;
    for (std::size_t i = 0; i < kernels.size(); ++i)
      text += write_launcher(launcher(kernels[i]), kernels[i], symbol, i);
    return text;
  };
  const std::string symbol = fmt::format("kukri_kernels_{}_{}", library, codegen::digest(launchers("")).substr(0, 12));
  std::set<std::string> declared;
  const std::string overloads =
      join(kernels, "", [&](const Described& kernel) { return write_overload(launcher(kernel), kernel, declared); });
  return {fmt::format(fmt::runtime(kFrame), fmt::arg("library", library), fmt::arg("symbol", symbol),
                      fmt::arg("launchers", launchers(symbol)), fmt::arg("overloads", overloads)),
          symbol};
}

}  // namespace kukri::aot
