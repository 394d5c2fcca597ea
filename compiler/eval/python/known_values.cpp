// The constants of the libraries that kukri knows, and the limits of the number types.
#include <cfloat>
#include <cmath>
#include <numbers>

#include "compiler/eval/interpreter/budget.hpp"
#include "compiler/eval/model.hpp"
#include "compiler/eval/numpy/arrays.hpp"
#include "compiler/eval/numpy/elements.hpp"
#include "compiler/eval/python/classes.hpp"

namespace kukri::eval {
namespace {

using std::numbers::pi;

/// A value under each of the names in a list that spaces separate.
struct Named {
  std::string_view names;
  double value;
};

// The measured ones are CODATA 2022's, as in SciPy 1.15 and later.
constexpr Named kScipyConstants[] = {
    {"pi", pi},
    {"golden golden_ratio", std::numbers::phi},
    {"c speed_of_light", 299792458.0},
    {"h Planck", 6.62607015e-34},
    {"hbar", 1.0545718176461565e-34},
    {"G gravitational_constant", 6.6743e-11},
    {"g", 9.80665},
    {"e elementary_charge eV electron_volt", 1.602176634e-19},
    {"R gas_constant", 8.31446261815324},
    {"alpha fine_structure", 0.0072973525643},
    {"N_A Avogadro", 6.02214076e+23},
    {"k Boltzmann", 1.380649e-23},
    {"sigma Stefan_Boltzmann", 5.6703744191844314e-08},
    {"Wien", 0.0028977719551851727},
    {"Rydberg", 10973731.568157},
    {"m_e electron_mass", 9.1093837139e-31},
    {"m_p proton_mass", 1.67262192595e-27},
    {"m_n neutron_mass", 1.67492750056e-27},
    {"m_u u atomic_mass", 1.66053906892e-27},
    {"mu_0", 1.25663706127e-06},
    {"epsilon_0", 8.8541878188e-12},
    {"au astronomical_unit", 149597870700.0},
    {"parsec", 3.085677581491367e+16},
    {"light_year", 9460730472580800.0},
    {"atm atmosphere", 101325.0},
    {"bar", 1e5},
    {"zero_Celsius", 273.15},
    {"angstrom", 1e-10},
    {"calorie", 4.184},
    {"degree", pi / 180},
    {"arcmin arcminute", pi / 180 / 60},
    {"arcsec arcsecond", pi / 180 / 60 / 60},
    {"minute", 60},
    {"hour", 3600},
    {"day", 86400},
    {"year", 31536000},
    {"Julian_year", 31557600},
    {"tera", 1e12},
    {"giga", 1e9},
    {"mega", 1e6},
    {"kilo", 1e3},
    {"centi", 1e-2},
    {"milli gram", 1e-3},
    {"micro micron", 1e-6},
    {"nano", 1e-9},
    {"pico", 1e-12},
    {"femto", 1e-15},
};

using Constants = std::map<std::string, Value, std::less<>>;

Constants all_constants() {
  Constants all = {{"math.tau", 2 * pi},
                   {"cmath.tau", 2 * pi},
                   {"cmath.infj", Complex(0, INFINITY)},
                   {"cmath.nanj", Complex(0, NAN)},
                   {"numpy.euler_gamma", std::numbers::egamma},
                   {"numpy.newaxis", Value()},
                   {"numpy.True_", Number{Scalar::Bool, {1, 0}}},
                   {"numpy.False_", Number{Scalar::Bool, {0, 0}}},
                   {"numpy.Inf", double{INFINITY}},
                   {"numpy.NaN", double{NAN}},
                   {"sys.maxsize", Int{INT64_MAX}},
                   {"sys.float_info.max", DBL_MAX},
                   {"sys.float_info.min", DBL_MIN},
                   {"sys.float_info.epsilon", DBL_EPSILON},
                   {"typing.TYPE_CHECKING", false},
                   {"numba.config.ENABLE_CUDASIM", Int{0}}};
  const Type random_state = Type::record({{"s0", Scalar::UInt64, 0}, {"s1", Scalar::UInt64, 8}}, 16, true);
  all["cuda.random.xoroshiro128p_dtype"] = TypeValue{random_state, true};
  all["cuda.random.xoroshiro128p_type"] = TypeValue{random_state};
  all["cuda.bf16.bfloat16"] = TypeValue{Scalar::BFloat16};
  all["cuda.fp16.__half"] = TypeValue{Scalar::Float16};
  for (const std::string module : {"math.", "cmath.", "numpy."}) {
    all[module + "pi"] = pi;
    all[module + "e"] = std::numbers::e;
    all[module + "inf"] = double{INFINITY};
    all[module + "nan"] = double{NAN};
  }
  for (const auto& [names, value] : kScipyConstants) {
    for (std::string_view rest = names; !rest.empty();) {
      const std::string_view name = rest.substr(0, rest.find(' '));
      all["scipy.constants." + std::string(name)] = value;
      rest.remove_prefix(std::min(rest.size(), name.size() + 1));
    }
  }
  return all;
}

const Constants& constants() {
  static const auto* const all = new Constants(all_constants());
  return *all;
}

Scalar described_type(const CallArguments& arguments) {
  weigh(4000);  // For making the attributes.
  const Value given = arguments.only();
  return given.number() ? natural_type(given) : require_scalar(dtype_from(given));
}

Value float_limits(const CallArguments& arguments) {
  const Scalar type = real_part(described_type(arguments));
  if (!is_float(type) || type == Scalar::BFloat16) give_up("finfo takes a float type, not {}", name_of(type));
  const int fraction = type == Scalar::Float16 ? 10 : type == Scalar::Float32 ? 23 : 52;
  const int exponent = 8 * byte_size(type) - 1 - fraction;
  const int highest = 1 << (exponent - 1);
  const int precision = static_cast<int>(fraction * std::log10(2.0));
  const auto power = [type](double factor, int scale) { return Number::of(std::ldexp(factor, scale)).to(type); };
  const double full = 2 - std::ldexp(1.0, -fraction);
  Attributes limits({{"eps", power(1, -fraction)},
                     {"epsneg", power(1, -fraction - 1)},
                     {"max", power(full, highest - 1)},
                     {"min", power(-full, highest - 1)},
                     {"tiny", power(1, 2 - highest)},
                     {"smallest_normal", power(1, 2 - highest)},
                     {"smallest_subnormal", power(1, 2 - highest - fraction)},
                     {"resolution", power(std::pow(10.0, -precision), 0)},
                     {"precision", Int{precision}},
                     {"bits", Int{8} * byte_size(type)},
                     {"nmant", Int{fraction}},
                     {"maxexp", Int{highest}},
                     {"minexp", Int{2 - highest}},
                     {"dtype", TypeValue{type, true, true}}});
  return make<Namespace>(fmt::format("finfo({})", name_of(type)), std::make_shared<Attributes>(std::move(limits)));
}

Value integer_limits(const CallArguments& arguments) {
  const Scalar type = described_type(arguments);
  if (!is_integer(type)) give_up("iinfo takes an integer type, not {}", name_of(type));
  const int bits = 8 * byte_size(type);
  const Int lowest = is_signed(type) ? -(Int{1} << (bits - 1)) : 0;
  Attributes limits({{"min", lowest},
                     {"max", lowest + (Int{1} << bits) - 1},
                     {"bits", Int{bits}},
                     {"dtype", TypeValue{type, true, true}}});
  return make<Namespace>(fmt::format("iinfo({})", name_of(type)), std::make_shared<Attributes>(std::move(limits)));
}

}  // namespace

std::optional<Value> known_constant(std::string_view path) {
  const auto found = constants().find(path);
  return found != constants().end() ? std::optional(found->second) : std::nullopt;
}

std::vector<std::string> known_constant_paths() {
  std::vector<std::string> paths;
  for (const auto& entry : constants()) paths.push_back(entry.first);
  return paths;
}

void add_limit_functions(NativeTable& table) {
  table["numpy.finfo"] = float_limits;
  table["numpy.iinfo"] = integer_limits;
}

}  // namespace kukri::eval
