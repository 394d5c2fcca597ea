// Every function of cuda.libdevice, cuda.fp16 and cuda.bf16 has code on each target. tests/programs checks their
// values.
#include "compiler/builtins/library/table.hpp"
#include "compiler/toolkit/toolkit.hpp"
#include "runtime/support/text.hpp"
#include "tests/unit/targets.hpp"

namespace kukri::testing {
namespace {

std::vector<const builtins::Entry*> functions_of(const std::string& module) {
  std::vector<const builtins::Entry*> entries;
  for (const auto& [name, entry] : builtins::table().entries()) {
    if (name.starts_with(module + ".") && !entry.is_value() && !name.ends_with("atomicAdd")) entries.push_back(&entry);
  }
  return entries;
}

/// Stores each function's first result, so that none is dropped.
Kernel kernel_calling(const std::vector<const builtins::Entry*>& entries, bool fastmath = false) {
  std::string source = fmt::format(R"(
from kukri import cuda

def first(result):
    return result[0] if isinstance(result, tuple) else result

@cuda.jit(fastmath={})
def calls(out, x):
)",
                                   fastmath ? "True" : "False");
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const std::vector<std::string> arguments(std::ranges::count(entries[i]->parameters, ',') + 1, "x");
    source += fmt::format("    out[{}] = first({}({}))\n", i, entries[i]->name, join(arguments, ", "));
  }
  return Module::from_source(source).kernel("calls");
}

::testing::AssertionResult assembles(const Kernel& kernel, const std::string& architecture) {
  const std::string cubin = toolkit::assemble(kernel.ptx("void(float64[::1], float64)", architecture), architecture);
  return ::testing::AssertionResult(cubin.starts_with("\177ELF"));
}

TEST(Libdevice, EveryFunctionAssembles) {
  const auto entries = functions_of("cuda.libdevice");
  EXPECT_EQ(entries.size(), 317U);  // As many as numba-cuda has.
  EXPECT_TRUE(assembles(kernel_calling(entries), "sm_75"));
}

TEST(Libdevice, EveryFloat32FunctionAssemblesWithSubnormalsFlushed) {
  auto entries = functions_of("cuda.libdevice");
  std::erase_if(entries, [](const builtins::Entry* entry) { return entry->doc.find("float32") == std::string::npos; });
  EXPECT_TRUE(assembles(kernel_calling(entries, true), "sm_90"));
}

TEST(Halves, EveryFunctionAssemblesWithAndWithoutNativeInstructions) {
  for (const char* const architecture : {"sm_75", "sm_90"}) {
    EXPECT_TRUE(assembles(kernel_calling(functions_of("cuda.fp16")), architecture));
    EXPECT_TRUE(assembles(kernel_calling(functions_of("cuda.bf16")), architecture));
  }
}

TEST(Halves, UseNativeInstructions) {
  const Module module = Module::from_source(R"(
from kukri import cuda

@cuda.jit
def blend(a):
    a[0] = cuda.fma(a[1], a[2], a[3]) + a[4]
)");
  const std::string half = module.kernel("blend").ptx("void(float16[::1])", "sm_90");
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "fma.rn.f16", half);
  EXPECT_PRED_FORMAT2(::testing::IsNotSubstring, "f32", half);
  const std::string brain = module.kernel("blend").ptx("void(bfloat16[::1])", "sm_90");
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "fma.rn.bf16", brain);
  EXPECT_PRED_FORMAT2(::testing::IsNotSubstring, "f32", brain);
}

}  // namespace
}  // namespace kukri::testing
