#include "compiler/codegen/digest.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

namespace kukri::codegen {

std::string digest(std::string_view bytes) {
  return llvm::toHex(llvm::BLAKE3::hash<kDigestSize / 2>(llvm::arrayRefFromStringRef(bytes)), true);
}

}  // namespace kukri::codegen
