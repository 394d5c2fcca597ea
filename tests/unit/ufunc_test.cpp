// The GPU code of the kernels that are generated for ufuncs.
#include <gtest/gtest.h>

#include "compiler/jit/module.hpp"
#include "compiler/ufunc/runner.hpp"

namespace kukri::ufunc {
namespace {

constexpr std::string_view kSource = R"py(
from kukri import cuda, vectorize
addcmul = vectorize(["f4(f4, f4, f4)"], target="cuda")(lambda a, b, c: a + b * c)
total = cuda.reduce(lambda a, b: a + b)
)py";

/// The PTX of the first kernel that applying the ufunc launches.
std::string ptx_of(std::string_view name, std::string_view argument) {
  jit::Module module(std::make_shared<SourceFile>("<test>", kSource), {}, {});
  Runner runner(module.callable(name).share<eval::Ufunc>(), {});
  std::string ptx;
  const auto emit = [&](jit::Kernel& kernel, const std::vector<Type>& types) {
    if (ptx.empty()) ptx = jit::to_ptx({jit::Compilation(kernel.job(types), Target::Cuda).entry()}, "sm_90");
  };
  const Site site{.device = rt::open_device(Target::Cpu), .observe = emit};
  const values::Value array = module.evaluate("<test>", argument);
  if (runner.ufunc().kind == eval::Ufunc::Kind::Reduction) {
    runner.reduce(site, array, {}, {});
  } else {
    runner.call(site, {array, array, array}, {});
  }
  return ptx;
}

/// How many instructions start with `operation` and move 16 bytes.
int wide_accesses(const std::string& ptx, std::string_view operation) {
  int count = 0;
  for (std::size_t at = ptx.find(operation); at != std::string::npos; at = ptx.find(operation, at + 1)) {
    const std::string_view instruction = std::string_view(ptx).substr(at, ptx.find_first_of(" \t", at) - at);
    count += instruction.ends_with(".v4.b32") || instruction.ends_with(".v2.b64") ? 1 : 0;
  }
  return count;
}

TEST(Ufuncs, ContiguousArraysMoveSixteenBytesAtATime) {
  const std::string ptx = ptx_of("addcmul", "np.ones((8, 8), np.float32).T");
  EXPECT_EQ(wide_accesses(ptx, "ld.global"), 3) << ptx;
  EXPECT_EQ(wide_accesses(ptx, "st.global"), 1) << ptx;
  EXPECT_GE(wide_accesses(ptx_of("total", "np.ones(64, np.float32)"), "ld.global"), 4);
}

TEST(Ufuncs, MisalignedArraysDoNot) {
  EXPECT_EQ(wide_accesses(ptx_of("addcmul", "np.ones(64, np.float32)[1:]"), "ld.global"), 0);
  EXPECT_EQ(wide_accesses(ptx_of("total", "np.ones(64, np.float32)[1:]"), "ld.global"), 0);
}

}  // namespace
}  // namespace kukri::ufunc
