// Finds and calls the parts of the CUDA toolkit. None is needed until a kernel asks for it.
#pragma once

#include <string>
#include <vector>

namespace kukri::toolkit {

enum class Part : std::uint8_t { Libdevice, Ptxas, Nvrtc, JitLink, Nvvm, Headers, CcclHeaders };
inline constexpr Part kParts[] = {Part::Libdevice, Part::Ptxas,   Part::Nvrtc,      Part::JitLink,
                                  Part::Nvvm,      Part::Headers, Part::CcclHeaders};

std::string_view name_of(Part part);

struct Search {
  std::string found;               ///< Empty if it is in none of the places. For headers, their folder.
  std::vector<std::string> tried;  ///< The toolkits' roots, in order.
  int version = 0;                 ///< The major version of CUDA that all parts come from, if it is known.
  std::string passed_over;         ///< The part in a toolkit of another version.
};

Search find(Part part);
/// Where a part that is missing was looked for, and how to get it.
std::string describe_absence(Part part, const Search& search);
/// The part's path. Throws an Error that describes its absence.
std::string require(Part part);
/// Adds a folder of NVIDIA's Python packages, such as "site-packages/nvidia", to the places that are searched.
void add_package_root(const std::string& folder);

/// Read once.
const std::string& libdevice_bitcode();
/// Runs ptxas, and gives the cubin. `relocatable` keeps device functions for a later link.
std::string assemble(const std::string& ptx, const std::string& architecture, bool relocatable = false);
/// Text that changes when ptxas does. Empty if there is none.
std::string ptxas_identity();
/// Takes the text of a module in NVVM's IR.
std::string to_lto_ir(const std::string& nvvm_module, const std::string& architecture);

}  // namespace kukri::toolkit
