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
{structs}{launchers}
#ifdef __cplusplus
}}
#endif

#if defined(__cplusplus) && __cplusplus >= 202002L
#include <complex>
#include <kukri/runtime.hpp>

/* The same launchers, which here throw kukri::Error. */
namespace {library} {{
{aliases}{overloads}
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

constexpr std::string_view kReducer = R"(
/* {signature} */
KUKRI_CHECKED static inline kukri_error* {launcher}(
    kukri_device* device, void* stream, const {element}* values, int64_t count, {element}* total) {{
  const kukri_reduction kukri_shape = {{{index}, {size}, {threads}, {per_block}, {blocks}}};
  return kukri_library_reduce(device, &{symbol}, &kukri_shape, stream, values, count, total);
}}
)";

constexpr std::string_view kReducerOverload = R"(
/* {signature} */
#ifndef {name}
inline {element} {name}(
    const kukri::Device& device, kukri::DeviceSpan<const {element}> values, void* stream = nullptr) {{
  const kukri::Buffer<{element}> total(device, 1, stream);
  {element} answer;
  kukri::detail::throw_if(::{launcher}(device.handle(), stream, values.data, values.shape[0], total.data()));
  kukri::detail::throw_if(kukri_memory_copy(device.handle(), &answer, total.data(), sizeof answer, stream));
  return answer;
}}
#endif
)";

std::string cpp_type(Scalar scalar) {
  return is_complex(scalar) ? "std::complex<" + c_type(real_part(scalar)) + ">" : c_type(scalar);
}

/// What a piece's address points to.
std::string pointee(const Piece& piece, const rt::KernelImage& image, bool for_cpp, Structs& structs) {
  const bool has_elements = piece.type.is(TypeKind::Array) || piece.type.is(TypeKind::Pointer);
  const Type element = has_elements ? piece.type.element() : piece.type;
  const std::string qualifier = image.written[piece.first_word] ? "" : "const ";
  if (element.is(TypeKind::Record) && element.item_size() > 0) return qualifier + structs.name_of(element);
  return qualifier + (element.is_number() && (for_cpp || !element.is_complex()) ? cpp_type(element.scalar()) : "void");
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

/// One launcher's parameters, in either language.
class Parameters {
 public:
  struct Parameter {
    std::string type, name;
  };

  explicit Parameters(Structs& structs) : structs_(structs) {
    names_.take("device");
    names_.take("launch");
  }

  const std::string& add(std::string type, const std::string& name) {
    return all_.emplace_back(Parameter{std::move(type), names_.take(safe_from_macros(name))}).name;
  }

  const std::string& add(const Piece& piece, const Word& word, const rt::KernelImage& image) {
    return add(word.scalar ? c_type(*word.scalar) : pointee(piece, image, false, structs_) + "*",
               word_name(piece, word));
  }

  std::string declarations() const {
    return join(all_, "", [](const Parameter& each) { return ",\n    " + each.type + " " + each.name; });
  }

  std::string types() const {
    return join(all_, ",", [](const Parameter& each) { return each.type; });
  }

 private:
  Structs& structs_;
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

/// What a reduction's values and total are.
std::string total_type(const Described& kernel, bool for_cpp, Structs& structs) {
  const Piece totals = pieces_of(kernel.job).back();
  return totals.type.element().is_time() ? "int64_t" : pointee(totals, kernel.image, for_cpp, structs);
}

std::string write_launcher(const std::string& launcher, const Described& kernel, const std::string& symbol,
                           std::size_t index, Structs& structs) {
  if (const std::optional<Reduction>& shape = kernel.reduction) {
    return fmt::format(fmt::runtime(kReducer), fmt::arg("signature", signature_of(kernel)),
                       fmt::arg("launcher", launcher), fmt::arg("element", total_type(kernel, false, structs)),
                       fmt::arg("index", index),
                       fmt::arg("size", kernel.job.signature.parameters.front().element().item_size()),
                       fmt::arg("threads", shape->threads), fmt::arg("per_block", shape->values_per_block),
                       fmt::arg("blocks", shape->most_blocks), fmt::arg("symbol", symbol));
  }
  Parameters parameters(structs);
  std::string copies;
  std::size_t count = 0;
  for (const Piece& piece : pieces_of(kernel.job)) {
    if (piece.is_by_value) {
      copies += fmt::format("  memcpy(&kukri_words[{0}], &{1}, sizeof {1});\n", count,
                            parameters.add(structs.name_of(piece.type), piece.name));
      count += piece.words.size();
      continue;
    }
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
std::string write_overload(const std::string& launcher, const Described& kernel, std::set<std::string>& declared,
                           Structs& structs) {
  static constexpr const char* kOrders[] = {"", ", kukri::Order::F", ", kukri::Order::Strided"};
  Parameters parameters(structs);
  std::string arguments;
  for (const Piece& piece : pieces_of(kernel.job)) {
    if (piece.is_by_value) {
      arguments += ", " + parameters.add("const " + structs.name_of(piece.type) + "&", piece.name);
      continue;
    }
    std::string whole;
    if (piece.type.is_complex()) whole = parameters.add(cpp_type(piece.type.scalar()), piece.name);
    if (piece.type.is(TypeKind::Array)) {
      whole = parameters.add(fmt::format("kukri::DeviceSpan<{}, {}{}>", pointee(piece, kernel.image, true, structs),
                                         piece.type.rank(), kOrders[static_cast<int>(piece.type.layout())]),
                             piece.name);
    }
    for (const Word& word : piece.words)
      arguments += ", " + (whole.empty() ? parameters.add(piece, word, kernel.image) : whole + member_for(word));
  }
  std::string name = Names().take(kernel.image.name);
  for (Names spare; !declared.insert(name + "(" + parameters.types()).second;) name = spare.take(kernel.image.entry);
  return fmt::format(fmt::runtime(kernel.reduction ? kReducerOverload : kOverload),
                     fmt::arg("element", kernel.reduction ? total_type(kernel, true, structs) : ""),
                     fmt::arg("signature", signature_of(kernel)), fmt::arg("name", name),
                     fmt::arg("parameters", parameters.declarations()), fmt::arg("launcher", launcher),
                     fmt::arg("arguments", arguments));
}

}  // namespace

Header write_header(const std::string& library, std::span<const Described> kernels, const RecordNames& names) {
  const auto launcher = [&](const Described& kernel) { return library + "_" + kernel.image.entry; };
  for (const Described& kernel : kernels) {
    if (is_reserved(launcher(kernel)))
      fail(ErrorKind::Value, "a launcher would be called '{}', which C or C++ reserves; rename the library",
           launcher(kernel));
  }
  Names taken;
  for (const Described& kernel : kernels) {
    taken.take(kernel.image.entry);
  }
  Structs structs(library, names, std::move(taken));
  const auto launchers = [&](const std::string& symbol) {
    std::string text;
    for (std::size_t i = 0; i < kernels.size(); ++i)
      text += write_launcher(launcher(kernels[i]), kernels[i], symbol, i, structs);
    return text;
  };
  const std::string unnamed = launchers("");
  const std::string symbol =
      fmt::format("kukri_kernels_{}_{}", library, codegen::digest(unnamed + structs.declarations).substr(0, 12));
  std::set<std::string> declared;
  const std::string overloads = join(kernels, "", [&](const Described& kernel) {
    return write_overload(launcher(kernel), kernel, declared, structs);
  });
  return {fmt::format(fmt::runtime(kFrame), fmt::arg("library", library), fmt::arg("symbol", symbol),
                      fmt::arg("launchers", launchers(symbol)), fmt::arg("overloads", overloads),
                      fmt::arg("structs", structs.declarations), fmt::arg("aliases", structs.aliases)),
          symbol};
}

}  // namespace kukri::aot
