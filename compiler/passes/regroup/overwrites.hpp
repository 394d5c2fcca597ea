// Which arrays a launch fills without reading them, so that what they held need not reach the device.
#pragma once

#include "compiler/passes/regroup/space.hpp"

namespace kukri::passes::regroup {

/// Gives the words of their addresses, and adds the premises that this rests on. No written array may overlap another.
std::vector<std::size_t> find_overwritten(const ir::Program& program, const analysis::Assumptions& assumptions,
                                          analysis::Premises& premises, const rt::WordLayout& layout);

}  // namespace kukri::passes::regroup
