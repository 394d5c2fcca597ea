#include <numeric>
#include <thread>

#include "tests/unit/targets.hpp"

namespace kukri::testing {
namespace {

constexpr std::string_view kSource = R"py(
from kukri import cuda

@cuda.jit
def scale(y, x, a=3):
    i = cuda.grid(1)
    if i < y.size:
        y[i] = a * x[i]

@cuda.jit("void(f8[::1], f8)")
def fill(out, value):
    out[cuda.grid(1)] = value

@cuda.jit
def positive(x):
    assert x[cuda.grid(1)] > 0, "not positive"

@cuda.jit
def corner(a):
    a[-1, 0] = a.shape[0] * 10 + a.shape[1]
)py";

Kernel kernel(std::string_view name) { return Module::from_source(kSource, "api.py").kernel(name); }

using Api = OnEachTarget;
KUKRI_ON_EACH_TARGET(Api);

TEST_P(Api, SpecializesOnEachSetOfArgumentTypes) {
  const Kernel scale = kernel("scale");
  std::vector<float> y(3);
  const std::vector<std::int16_t> x = {1, -2, 4};
  scale.launch(device(), {.grid = 1, .block = 32}, {y, x, 0.5});
  EXPECT_EQ(y, (std::vector<float>{0.5, -1, 2}));
  std::vector<std::complex<double>> z(3);
  scale.launch(device(), {.grid = 3, .block = 1}, {z, x, std::complex<float>(0, 1)});
  EXPECT_EQ(z, (std::vector<std::complex<double>>{{0, 1}, {0, -2}, {0, 4}}));
  scale.launch(device(), {.grid = 1, .block = 3}, {y, x});
  EXPECT_EQ(y, (std::vector<float>{3, -6, 12}));
}

TEST_P(Api, ConvertsScalarsButNotArrays) {
  const Kernel fill = kernel("fill");
  std::vector<double> out(2);
  fill.launch(device(), {.grid = 1, .block = 2}, {out, 17});
  EXPECT_EQ(out, (std::vector<double>{17, 17}));
  std::vector<float> narrow(2);
  EXPECT_TRUE(fails_with(ErrorKind::Type, "No matching definition for argument type(s) float32[::1], int32",
                         [&] { fill.launch(device(), {}, {narrow, 17}); }));
  EXPECT_TRUE(fails_with(ErrorKind::Type, "missing the argument 'value'", [&] { fill.launch(device(), {}, {out}); }));
}

TEST_P(Api, TakesArraysOfSeveralDimensions) {
  std::vector<std::uint8_t> cells(6);
  kernel("corner").launch(device(), {}, {Argument::host(cells.data(), {3, 2})});
  EXPECT_EQ(cells, (std::vector<std::uint8_t>{0, 0, 0, 0, 32, 0}));
}

TEST_P(Api, ReportsAnExceptionOnceAndGoesOn) {
  const Kernel positive = kernel("positive");
  const std::shared_ptr<std::byte> memory =
      rt::open_device(GetParam()).allocate(8 * sizeof(int), rt::MemoryKind::Pinned);
  int* const values = reinterpret_cast<int*>(memory.get());
  std::fill_n(values, 8, 1);
  values[6] = 0;
  positive.launch(device(), {.grid = 2, .block = 4}, {Argument::device(values, {8})});
  EXPECT_TRUE(fails_with(ErrorKind::Kernel,
                         "AssertionError: not positive, at api.py:16 in block (1, 0, 0), thread (2, 0, 0)",
                         [] { device().synchronize(); }));
  positive.launch(device(), {.grid = 1, .block = 4}, {Argument::device(values, {8})});
  EXPECT_NO_THROW(device().synchronize());
}

TEST_P(Api, NamesTheLimitThatALaunchPasses) {
  const Kernel fill = kernel("fill");
  std::vector<double> out(1);
  const auto refused = [&](const Launch& shape, std::string_view text) {
    return fails_with(ErrorKind::Value, text, [&] { fill.launch(device(), shape, {out, 1}); });
  };
  EXPECT_TRUE(refused({.grid = 0}, "grid.x is 0"));
  EXPECT_TRUE(refused({.grid = {1, 65536}}, "limit of 65535"));
  EXPECT_TRUE(refused({.block = {1, 1, 65}}, "limit of 64"));
  EXPECT_TRUE(refused({.block = {33, 32}}, "limit of 1024 threads per block"));
  EXPECT_TRUE(refused({.shared_bytes = 1 << 20}, "shared memory"));
}

TEST_P(Api, LaunchesFromManyThreadsAtOnce) {
  const Kernel fill = kernel("fill");
  std::vector<std::vector<double>> outputs(8, std::vector<double>(64));
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 8; ++i)
      threads.emplace_back([&, i] { fill.launch(device(), {.grid = 4, .block = 16}, {outputs[i], i}); });
  }
  for (int i = 0; i < 8; ++i) EXPECT_EQ(outputs[i], std::vector<double>(64, i));
}

TEST(Module, ReportsBadInputAsErrors) {
  EXPECT_TRUE(fails_with(ErrorKind::File, "absent.py", [] { Module::from_file("absent.py"); }));
  EXPECT_TRUE(fails_with(ErrorKind::Compile, "broken.py:1:", [] { Module::from_source("def f(:\n", "broken.py"); }));
  EXPECT_TRUE(fails_with(ErrorKind::Compile, "scale", [] { kernel("scael"); }));
  EXPECT_TRUE(fails_with(ErrorKind::Value, "sm_90", [] { kernel("fill").ptx("void(f8[::1], f8)", "sm_52"); }));
}

}  // namespace
}  // namespace kukri::testing
