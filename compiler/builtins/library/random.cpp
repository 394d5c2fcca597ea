// cuda.random's device functions, which are in prelude/xoroshiro.py. The host's are in the Python package.
#include "compiler/builtins/prelude/prelude.hpp"
#include "compiler/builtins/semantics/numeric.hpp"
#include "compiler/builtins/semantics/operators.hpp"
#include "compiler/eval/python/library.hpp"

namespace kukri::builtins {
namespace {

Type state_type() {
  return eval::known_constant("cuda.random.xoroshiro128p_type").value_or(values::Value()).dtype().value_or(Type());
}

Emit on_state(const std::string& function) {
  return [function](Context& c, Vals a) {
    constexpr std::string_view kNeeds =
        "an array from create_xoroshiro128p_states() or a tuple of its states, and an index";
    const Val states = operand_of(c, a[0]);
    require(states.type.is(TypeKind::Array) || states.type.is(TypeKind::Tuple) || states.type.is(TypeKind::Pointer),
            kNeeds);
    const Val index = real_operand(c, a[1]);
    a[1] = get_item(c, states, index.type.is_integer() ? index : convert(c, index, Scalar::Int64));
    require(a[1].type.fields() == state_type().fields(), kNeeds);
    a.erase(a.begin());
    return call_prelude(c, "xoroshiro." + function, a);
  };
}

}  // namespace

void add_random_entries(Table& table) {
  static constexpr std::pair<const char*, const char*> kFunctions[] = {
      {"next", "The stream's next uint64."},
      {"jump", "Moves the stream on by 2 to the 64 steps."},
      {"uniform_float32", "A float32 from 0 up to 1."},
      {"uniform_float64", "A float64 from 0 up to 1."},
      {"normal_float32", "A float32 from the standard normal distribution. It takes two steps."},
      {"normal_float64", "A float64 from the standard normal distribution. It takes two steps."}};
  for (const auto& [name, doc] : kFunctions)
    table.add(fmt::format("cuda.random.xoroshiro128p_{}", name), "(states, index)", doc, on_state(name));
  table.add("cuda.random.init_xoroshiro128p_state", "(states, index, seed)", "Seeds one stream by SplitMix64.",
            on_state("start"));
  for (const std::string width : {"float32", "float64"}) {
    table.add("cuda.random.uint64_to_unit_" + width, "(x)", "The top 53 bits, as a fraction that is below 1.",
              in_prelude("xoroshiro.unit_" + width));
  }
  for (const char* const name : {"cuda.random.xoroshiro128p_dtype", "cuda.random.xoroshiro128p_type"}) {
    table.add(name, "", "A stream's state: a record of two uint64, `s0` and `s1`.",
              [](Context& c, const Vals&) { return lift(c, values::TypeValue{state_type()}); });
  }
}

}  // namespace kukri::builtins
