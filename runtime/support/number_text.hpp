// Numbers, spelled as Python's repr spells them.
#pragma once

#include <complex>
#include <string>

namespace kukri {

std::string float_repr(double value);
/// With the fewest digits that tell it from other float32s, as NumPy prints it.
std::string float32_repr(float value);
std::string complex_repr(std::complex<double> value);

}  // namespace kukri
