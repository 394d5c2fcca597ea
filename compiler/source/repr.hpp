// Numbers and strings, spelled as Python's repr spells them.
#pragma once

#include <complex>
#include <string>
#include <string_view>

namespace kukri {

std::string float_repr(double value);
std::string complex_repr(std::complex<double> value);
/// As `ascii()` gives it.
std::string string_repr(std::string_view text, bool is_bytes = false);

}  // namespace kukri
