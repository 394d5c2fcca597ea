// cuda.random's device functions, which are in prelude/xoroshiro.py. The host's are in the Python package.
#include "compiler/builtins/array.hpp"
#include "compiler/builtins/numeric.hpp"
#include "compiler/builtins/prelude.hpp"
#include "compiler/eval/library.hpp"

namespace kukri::builtins {
namespace {

Type state_type() {
  return eval::known_constant("cuda.random.xoroshiro128p_type").value_or(eval::Value()).dtype().value_or(Type());
}

Emit on_state(const std::string& function) {
  return [function](Context& c, Vals a) {
    const Type states = a[0].type;
    require(states.is(TypeKind::Array) && states.rank() == 1 && states.element().fields() == state_type().fields(),
            "an array from create_xoroshiro128p_states(), and an index");
    a[1] = convert(c, real_operand(c, a[1]), Scalar::Int64);
    element_address(c, a[0], a[1]);  // Checks the index, on the user's line.
    return call_prelude(c, "xoroshiro." + function, a);
  };
}

}  // namespace

void add_random_rows(Table& table) {
  static constexpr std::pair<const char*, const char*> kFunctions[] = {
      {"next", "The stream's next uint64."},
      {"jump", "Moves the stream on by 2 to the 64 steps."},
      {"uniform_float32", "A float32 from 0 to 1, which rounding can reach."},
      {"uniform_float64", "A float64 from 0 up to 1."},
      {"normal_float32", "A float32 from the standard normal distribution. It takes two steps."},
      {"normal_float64", "A float64 from the standard normal distribution. It takes two steps."}};
  for (const auto& [name, doc] : kFunctions)
    table.add(fmt::format("cuda.random.xoroshiro128p_{}", name), "(states, index)", doc, on_state(name));
  table.add("cuda.random.init_xoroshiro128p_state", "(states, index, seed)", "Seeds one stream by SplitMix64.",
            on_state("start"));
  for (const std::string width : {"float32", "float64"}) {
    table.add("cuda.random.uint64_to_unit_" + width, "(x)", "The top 53 bits, as a fraction.",
              in_prelude("xoroshiro.unit_" + width));
  }
  for (const char* const name : {"cuda.random.xoroshiro128p_dtype", "cuda.random.xoroshiro128p_type"}) {
    table.add(name, "", "A stream's state: a record of two uint64, `s0` and `s1`.",
              [](Context& c, const Vals&) { return lift(c, eval::TypeValue{state_type()}); });
  }
}

}  // namespace kukri::builtins
