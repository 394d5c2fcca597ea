// The header of a library: a typed launcher in C for each kernel and signature, and C++ overloads over those.
#pragma once

#include "compiler/aot/manifest.hpp"
#include "compiler/aot/structs.hpp"

namespace kukri::aot {

struct Header {
  std::string text;
  /// The object's one symbol. It ends in a digest of the launchers, so a header from another build does not link.
  std::string symbol;
};

/// A launcher is named after its image's entry, and its overload after its image's name.
Header write_header(const std::string& library, std::span<const Described> kernels, const RecordNames& names);

}  // namespace kukri::aot
