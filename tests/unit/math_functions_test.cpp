// Each line of the table of math functions has all that it promises. tests/programs checks their values.
#include "compiler/values/math_functions.hpp"

#include "compiler/builtins/library/table.hpp"
#include "compiler/toolkit/toolkit.hpp"
#include "runtime/cpu/library.hpp"
#include "tests/unit/targets.hpp"

namespace kukri::testing {
namespace {

using values::MathFunction;

/// Of both widths.
std::vector<std::string> library_names() {
  std::vector<std::string> names;
  for (const MathFunction& function : values::math_functions()) {
    if (function.library_name.empty()) continue;
    names.emplace_back(function.library_name);
    names.push_back(names.back() + "f");
  }
  return names;
}

TEST(MathFunctions, EachHasACpuFunction) {
  ASSERT_FALSE(library_names().empty());
  for (const std::string& name : library_names()) EXPECT_NE(rt::cpu::library_function(name), nullptr) << name;
}

// Libdevice.EveryFunctionAssembles links each of these entries against NVIDIA's library.
TEST(MathFunctions, EachHasALibdeviceFunction) {
  for (const std::string& name : library_names())
    EXPECT_NE(builtins::find_entry("cuda.libdevice." + name), nullptr) << name;
}

TEST(MathFunctions, EachFastFormAssembles) {
  std::string source = "import math\nfrom kukri import cuda\n\n@cuda.jit(fastmath=True)\ndef calls(a):\n";
  int position = 0;
  for (const MathFunction& function : values::math_functions()) {
    if (function.has(MathFunction::kFastForm))
      source += fmt::format("    a[{0}] = math.{1}(a[{0}])\n", position++, function.name);
  }
  const std::string ptx = Module::from_source(source).kernel("calls").ptx("void(float32[::1])", "sm_75");
  EXPECT_TRUE(toolkit::assemble(ptx, "sm_75").starts_with("\177ELF"));
}

TEST(MathFunctions, KernelsHaveNoneThatTheTableLacks) {
  const std::vector<std::string> names = builtins::members_named("math");
  ASSERT_FALSE(names.empty());
  for (const std::string& name : names) EXPECT_NE(values::find_math_function(name), nullptr) << name;
}

}  // namespace
}  // namespace kukri::testing
