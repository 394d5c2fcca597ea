// cuda.libdevice: NVIDIA's functions under their own names and types. runtime/cpu/library.cpp has them for the CPU.
#include <cctype>

#include "compiler/builtins/semantics/derivatives.hpp"
#include "compiler/builtins/semantics/numeric.hpp"

namespace kukri::builtins {
namespace {

/// A signature is the result, a colon and the parameters. h, i and l are integers of 16, 32 and 64 bits, f and d are
/// floats, and a capital is a further result that comes back through a pointer. A name that ends in `_r` stands for
/// the four roundings.
constexpr std::pair<std::string_view, std::string_view> kFunctions[] = {
    {"d:d",
     "acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi drcp_r dsqrt_r erf erfc erfcinv erfcx erfinv exp exp10 "
     "exp2 expm1 fabs floor j0 j1 lgamma log log10 log1p log2 logb nearbyint normcdf normcdfinv rcbrt rint round rsqrt "
     "sin sinh sinpi sqrt tan tanh tgamma trunc y0 y1"},
    {"f:f",
     "acosf acoshf asinf asinhf atanf atanhf cbrtf ceilf cosf coshf cospif erfcf erfcinvf erfcxf erff erfinvf exp10f "
     "exp2f expf expm1f fabsf fast_cosf fast_exp10f fast_expf fast_log10f fast_log2f fast_logf fast_sinf fast_tanf "
     "floorf frcp_r frsqrt_rn fsqrt_r j0f j1f lgammaf log10f log1pf log2f logbf logf nearbyintf normcdff normcdfinvf "
     "rcbrtf rintf roundf rsqrtf saturatef sinf sinhf sinpif sqrtf tanf tanhf tgammaf truncf y0f y1f"},
    {"d:dd", "atan2 copysign dadd_r ddiv_r dmul_r fdim fmax fmin fmod hypot nextafter pow remainder"},
    {"f:ff",
     "atan2f copysignf fadd_r fast_fdividef fast_powf fdimf fdiv_r fmaxf fminf fmodf fmul_r fsub_r hypotf nextafterf "
     "powf remainderf"},
    {"d:ddd", "fma fma_r"},
    {"f:fff", "fmaf fmaf_r"},
    {"d:di", "ldexp powi scalbn"},
    {"f:fi", "ldexpf powif scalbnf"},
    {"d:id", "jn yn"},
    {"f:if", "jnf ynf"},
    {"d:dI", "frexp"},
    {"f:fI", "frexpf"},
    {"d:dD", "modf"},
    {"f:fF", "modff"},
    {"d:ddI", "remquo"},
    {"f:ffI", "remquof"},
    {":dDD", "sincos sincospi"},
    {":fFF", "fast_sincosf sincosf sincospif"},
    {"i:i", "abs brev clz ffs popc"},
    {"l:l", "brevll llabs"},
    {"i:l", "clzll ffsll popcll"},
    {"i:ii", "hadd max min mul24 mulhi rhadd uhadd umax umin umul24 umulhi urhadd"},
    {"l:ll", "llmax llmin mul64hi ullmax ullmin umul64hi"},
    {"i:iii", "byte_perm sad usad"},
    {"f:d", "double2float_r"},
    {"i:d", "double2hiint double2int_r double2loint double2uint_r ilogb isfinited isinfd isnand signbitd"},
    {"l:d", "double2ll_r double2ull_r double_as_longlong llrint llround"},
    {"i:f", "finitef float2int_r float2uint_r float_as_int ilogbf isinff isnanf signbitf"},
    {"l:f", "float2ll_r float2ull_r llrintf llroundf"},
    {"d:i", "int2double_rn uint2double_rn"},
    {"d:ii", "hiloint2double"},
    {"d:l", "ll2double_r longlong_as_double ull2double_r"},
    {"f:i", "int2float_r int_as_float uint2float_r"},
    {"f:l", "ll2float_r ull2float_r"},
    {"h:f", "float2half_rn"},
    {"f:h", "half2float"}};

struct Prototype {
  std::optional<Type> result;
  std::vector<Type> parameters, outputs;
};

Type type_for(char letter) {
  static constexpr Scalar kTypes[] = {Scalar::Int16, Scalar::Int32, Scalar::Int64, Scalar::Float32, Scalar::Float64};
  return kTypes[std::string_view("hilfd").find(static_cast<char>(std::tolower(letter)))];
}

Prototype parse(std::string_view signature) {
  Prototype prototype;
  if (signature.front() != ':') prototype.result = type_for(signature.front());
  for (const char letter : signature.substr(signature.find(':') + 1))
    (std::isupper(letter) != 0 ? prototype.outputs : prototype.parameters).push_back(type_for(letter));
  return prototype;
}

const std::map<std::string, Prototype>& prototypes() {
  static const auto* const all = [] {
    auto* const found = new std::map<std::string, Prototype>;
    for (auto [signature, names] : kFunctions) {
      while (!names.empty()) {
        const std::string name(names.substr(0, names.find(' ')));
        names.remove_prefix(std::min(names.size(), name.size() + 1));
        if (!name.ends_with("_r")) (*found)[name] = parse(signature);
        for (const char mode : std::string_view(name.ends_with("_r") ? "dnuz" : ""))
          (*found)[name + mode] = parse(signature);
      }
    }
    return found;
  }();
  return *all;
}

std::string describe(const std::string& name, const Prototype& prototype) {
  std::vector<Type> results = prototype.outputs;
  if (prototype.result) results.insert(results.begin(), *prototype.result);
  return fmt::format("`__nv_{}`: from {} to {}.", name, to_string(prototype.parameters),
                     results.size() == 1 ? results.front().str() : Type::tuple(results).str());
}

}  // namespace

Val call_libdevice(Context& c, const std::string& name, const Vals& arguments) {
  const Prototype& prototype = prototypes().at(name);
  Vals given;
  for (const Val& argument : arguments)
    given.push_back(convert(c, real_operand(c, argument), prototype.parameters.at(given.size())));
  // libdevice's own two use intrinsics that only NVIDIA's LLVM knows.
  if (name == "float2half_rn") return reinterpret(c, convert(c, given[0], Scalar::Float16), Scalar::Int16);
  if (name == "half2float") return convert(c, reinterpret(c, given[0], Scalar::Float16), Scalar::Float32);

  ir::ValueIds operands = tuple_of(given).parts;
  for (const Type output : prototype.outputs) operands.push_back(c.b.local(output.item_size(), output.alignment()));
  const ir::ValueId call = c.library(name, prototype.result ? prototype.result->parts().front() : Repr::Void, operands);
  Vals results;
  if (prototype.result) results.push_back({*prototype.result, {call}});
  auto cell = operands.begin() + std::ssize(given);
  for (const Type output : prototype.outputs)
    results.push_back({output, {c.b.load(output.parts().front(), *cell++, output.alignment())}});
  return with_library_rule(c, name, given, results.size() == 1 ? results.front() : tuple_of(results));
}

void add_libdevice_entries(Table& table) {
  static constexpr const char* kParameters[] = {"(x)", "(x, y)", "(x, y, z)"};
  for (const auto& entry : prototypes()) {
    const std::string& name = entry.first;
    table.add("cuda.libdevice." + name, kParameters[entry.second.parameters.size() - 1], describe(name, entry.second),
              [&name](Context& c, const Vals& a) { return call_libdevice(c, name, a); });
  }
}

}  // namespace kukri::builtins
