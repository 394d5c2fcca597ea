// Options, values, device memory and other hosts' arrays, through the C++ API.
#include <numeric>
#include <set>

#include "runtime/cuda/driver.hpp"
#include "tests/unit/targets.hpp"

namespace kukri::testing {
namespace {

constexpr std::string_view kSource = R"py(
from kukri import cuda

OFFSET = 1

@cuda.jit
def copy(out, x):
    i, j = cuda.grid(2)
    out[i, j] = x[i, j] + OFFSET

@cuda.jit
def apply(out, functions, x):
    i = cuda.grid(1)
    out[i] = functions[i](x)

@cuda.jit
def unpack(out, pair, absent):
    first, (second, third) = pair
    out[0] = first * second[0] + third if absent is None else -1

def twice(x):
    doubled = 2 * x
    return doubled

def misspelt(out):
    out[0] = twise(1)

@cuda.jit
def gather(out, x, *numbers):
    out[0] = x[1, 0, 1, 1] + 10 * sum(numbers)
)py";

Module load(const ModuleOptions& options = {}) { return Module::from_source(kSource, "embedding.py", options); }

/// As dlpack.h declares it.
struct DLTensor {
  void* data;
  std::int32_t device_type, device_id;
  std::int32_t ndim;
  std::uint8_t code, bits;
  std::uint16_t lanes;
  std::int64_t* shape;
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

using Embedding = OnEachTarget;
KUKRI_ON_EACH_TARGET(Embedding);

TEST_P(Embedding, TakesConstantsStridesAndDeviceMemory) {
  const Device on = device();
  const Buffer<int> out(on, 6);
  const Buffer x(on, std::vector<std::int16_t>{1, 2, 3, 4, 5, 6});
  load({.constants = {{"OFFSET", "10 * 10"}}})
      .kernel("copy")
      .launch(on, {.block = {2, 3}},
              {Argument::device(out.data(), {2, 3}), Argument::device(x.data(), {2, 3}, {2, 4})});
  EXPECT_EQ(out.to_host(), (std::vector{101, 103, 105, 102, 104, 106}));
}

TEST_P(Embedding, ReusesMemoryThatIsDroppedWithWorkQueued) {
  const Device on = device();
  const Kernel copy = load().kernel("copy");
  const Buffer x(on, std::vector{1, 2, 3, 4});
  const Buffer<int> out(on, 4);
  std::set<const int*> addresses;
  for (int round = 0; round < 50; ++round) {
    const Buffer<int> between(on, 4, nullptr);
    addresses.insert(between.data());
    copy.launch(on, {.block = {2, 2}}, {Argument::device(between.data(), {2, 2}), Argument::device(x.data(), {2, 2})});
    copy.launch(on, {.block = {2, 2}},
                {Argument::device(out.data(), {2, 2}), Argument::device(between.data(), {2, 2})});
  }
  on.trim();
  EXPECT_EQ(out.to_host(), (std::vector{3, 4, 5, 6}));
  EXPECT_TRUE(GetParam() == Target::Cpu || addresses.size() == 1);
}

TEST_P(Embedding, TakesManyArgumentsAndAxesFromVectors) {
  std::vector<int> out(1);
  std::vector<int> x(16);
  std::iota(x.begin(), x.end(), 0);
  const Argument::Axes shape(4, 2);
  std::vector<Argument> arguments = {out, Argument::host(x.data(), shape, {4, 8, 16, 32})};
  for (int number = 1; number <= 20; ++number) arguments.emplace_back(number);
  load().kernel("gather").launch(device(), {}, arguments);
  EXPECT_EQ(out[0], (1 + 4 + 8) + 2100);
}

TEST_P(Embedding, TakesTuplesAndNone) {
  std::vector<double> out(1);
  const std::vector<int> five = {5};
  load().kernel("unpack").launch(device(), {}, {out, Argument::tuple({3, Argument::tuple({five, 0.5})}), std::nullopt});
  EXPECT_EQ(out[0], 15.5);
}

TEST_P(Embedding, TellsApartFunctionsOfOneNameFromModulesThatAreGone) {
  const Module module = load();
  const Kernel apply = module.kernel("apply");
  std::vector<int> out(2);
  for (const int step : {10, 20, 30}) {
    const std::string source = "STEP = " + std::to_string(step) + "\ndef f(x):\n    return x + STEP\n";
    const Argument functions = Argument::tuple({module.evaluate("twice"), Module::from_source(source).evaluate("f")});
    apply.launch(device(), {.block = 2}, {out, functions, 4});
    EXPECT_EQ(out, (std::vector{8, 4 + step}));
  }
}

TEST_P(Embedding, TakesDLPackTensors) {
  const Device on = device();
  const Kernel copy = load().kernel("copy");
  std::vector<float> out(4);
  const Buffer x(on, std::vector<float>{0, 1, 2, 3, 4});
  std::int64_t shape[] = {2, 2};
  std::int64_t transposed[] = {1, 2};
  const DLTensor result = {out.data(), 1, 0, 2, 2, 32, 1, shape, nullptr, 0};
  DLTensor input = {x.data(), GetParam() == Target::Cuda ? 2 : 1, 0, 2, 2, 32, 1, shape, transposed, sizeof(float)};
  const auto launch = [&] {
    copy.launch(on, {.block = {2, 2}}, {Argument::dlpack(&result), Argument::dlpack(&input)});
  };
  launch();
  EXPECT_EQ(out, (std::vector<float>{2, 4, 3, 5}));
  input.device_type = 2;
  input.device_id = 99;
  EXPECT_TRUE(fails_with(ErrorKind::Value, "DLPack's device (2, 99)", launch));
  input.lanes = 4;
  EXPECT_TRUE(fails_with(ErrorKind::Type, "4 lanes", launch));
}

TEST_P(Embedding, AppliesUfuncsFromModulesInMemory) {
  constexpr std::string_view kUfuncs = R"py(
from kukri import guvectorize, vectorize
from host.settings import WEIGHT

@vectorize(["float64(float64, float64)"], target="cuda", identity=0)
def add(a, b):
    return a + b

@guvectorize(["void(int32[:], int64[:])"], "(n)->()", target="cuda")
def weigh(row, out):
    out[0] = WEIGHT * row[0] + row[-1]
)py";
  const Module module = Module::from_source(kUfuncs, "ufuncs.py", {.modules = {{"host.settings", "WEIGHT = 100"}}});
  const Device on = device();
  const Buffer x(on, std::vector<double>{1, 2, 3});
  const Buffer<double> sums(on, 3);
  module.ufunc("add").apply(on, {x, 0.5, sums});
  EXPECT_EQ(sums.to_host(), (std::vector{1.5, 2.5, 3.5}));

  double total = 0;
  module.ufunc("add.reduce").apply(on, {sums, Argument::host(&total, {})});
  EXPECT_EQ(total, 7.5);
  module.ufunc("add.accumulate").apply(on, {x, sums});
  EXPECT_EQ(sums.to_host(), (std::vector<double>{1, 3, 6}));
  std::vector<double> table(9);
  module.ufunc("add.outer").apply(on, {x, sums, Argument::host(table.data(), {3, 3})});
  EXPECT_EQ(table, (std::vector<double>{2, 4, 7, 3, 5, 8, 4, 6, 9}));

  const std::vector<int> rows = {1, 2, 3, 4, 5, 6};
  std::vector<std::int64_t> weighed(2);
  module.ufunc("weigh").apply(on, {Argument::host(rows.data(), {2, 3}), weighed});
  EXPECT_EQ(weighed, (std::vector<std::int64_t>{103, 406}));

  EXPECT_TRUE(
      fails_with(ErrorKind::Type, "2 inputs and then 1 output", [&] { module.ufunc("add").apply(on, {x, x}); }));
  EXPECT_TRUE(
      fails_with(ErrorKind::Type, "must be an array", [&] { module.ufunc("add").apply(on, {x, x, std::nullopt}); }));
  EXPECT_TRUE(fails_with(ErrorKind::Compile, "not a ufunc", [&] { module.ufunc("WEIGHT"); }));
}

TEST(Device, AdoptsTheHostsContext) {
  if (!rt::why_no_gpu().empty()) GTEST_SKIP() << rt::why_no_gpu();
  int gpu = 0;
  rt::cuda::ContextHandle context = nullptr;
  KUKRI_CUDA(cuDeviceGet, &gpu, 0);
  KUKRI_CUDA(cuDevicePrimaryCtxRetain, &context, gpu);
  const Device adopted = Device::adopt(context);
  const Buffer cell(adopted, std::vector{41});
  const Argument matrix = Argument::device(cell.data(), {1, 1});
  load().kernel("copy").launch(adopted, {}, {matrix, matrix});
  EXPECT_EQ(cell.to_host(), std::vector{42});
}

TEST(Module, GivesTheInferredTypes) {
  EXPECT_NE(load().kernel("copy").types("(i4[:, ::1], f4[:, :])").find("# i: int64, j: int64"), std::string::npos);
}

TEST(Module, ItsErrorsCarryTheDiagnostics) {
  try {
    load().kernel("misspelt").ptx("(f4[::1],)");
    FAIL() << "it compiled";
  } catch (const SourceError& error) {
    ASSERT_EQ(error.diagnostics().size(), 1);
    const auto& [file, line, column, code, message, is_warning, end_column, help, notes] = error.diagnostics().front();
    EXPECT_EQ(std::tie(file, line, column, code), std::make_tuple("embedding.py", 26, 14, "undefined-name"));
  }
}

}  // namespace
}  // namespace kukri::testing
