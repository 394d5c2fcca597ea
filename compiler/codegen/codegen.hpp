// Turns programs that have been through the passes into PTX or native code. No LLVM type leaves this folder.
#pragma once

#include <span>

#include "compiler/ir/ir.hpp"
#include "compiler/passes/pointer_facts.hpp"
#include "compiler/passes/usage.hpp"
#include "compiler/values/options.hpp"

namespace kukri::codegen {

/// How an entry takes its arguments.
enum class Abi : std::uint8_t {
  Kukri,  ///< One parameter for each part of each type. For kernels only.
  Numba,  ///< Numba's flattened layout. A device function returns a status, and its result through a leading pointer.
  C,      ///< Numba's layout, unflattened, with the result returned. For device functions only.
};

struct Entry {
  const ir::Program& program;
  const passes::Usage& usage;
  std::string symbol;  ///< See ptx_symbol().
  Signature signature;
  bool is_kernel = true;
  Abi abi = Abi::Kukri;
  Options options;
  std::span<const passes::PointerFacts> pointers = {};  ///< For Abi::Kukri: none, or one for each parameter.
  bool is_hot = false;                                  ///< It is compiled in the background, so nobody waits for it.
  std::size_t further_words = 0;  ///< What a regrouped kernel takes after its signature's parameters.
  bool takes_ticket = false;      ///< A GPU kernel that kukri's runtime launches: see runtime/launch/failure.hpp.
  std::size_t first_site = 0;     ///< The number of its first place that can raise, among all of a module's.
};

enum class Stage : std::uint8_t {
  Llvm,
  Assembly,
  Nvvm,  ///< For one device function: the module from which libNVVM makes LTO-IR.
};

/// One module with all these entries, for an architecture such as "sm_90".
std::string generate_ptx(std::span<const Entry> entries, const std::string& architecture,
                         Stage stage = Stage::Assembly);

/// `name` where PTX allows it, and otherwise a spelling in ASCII that no other name has.
std::string ptx_symbol(std::string_view name);

/// The newest architecture that kukri knows whose PTX runs on a device of this number, 90 for sm_90.
std::string architecture_for(int device);

}  // namespace kukri::codegen
