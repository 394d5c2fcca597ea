// Many threads compile and launch at once. `tools/dev tsan` runs these under ThreadSanitizer.
#include <filesystem>
#include <latch>
#include <thread>

#include "compiler/jit/cache.hpp"
#include "tests/unit/targets.hpp"

namespace kukri::testing {
namespace {

constexpr int kThreads = 4;

constexpr std::string_view kSource = R"py(
import numpy as np
from kukri import cuda, int64, vectorize
from host import tables

SQUARES = np.arange(8) ** 2

class Settings:
    @property
    def step(self):
        return sum(range(5))

SETTINGS = Settings()

def lookup(i):
    return SQUARES[i] + tables.CUBES[i] + SETTINGS.step + (1j * i).imag

def make(offset):
    @cuda.jit
    def shifted(out):
        i = cuda.grid(1)
        out[i] = lookup(i) + offset
    return shifted

shifted = make(0)

@cuda.jit
def block_sums(out, x):
    total = cuda.shared.array(1, int64)
    if cuda.threadIdx.x == 0:
        total[0] = 0
    cuda.syncthreads()
    cuda.atomic.add(total, 0, x[cuda.grid(1)])
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        out[cuda.blockIdx.x] = total[0]

@cuda.jit
def apply(out, function):
    out[0] = function(out[0])

@cuda.jit
def refuse(x):
    assert x[0] > 0, "not positive"

@cuda.jit
def misspelt(out):
    out[0] = lookpu(1)

@vectorize(["float64(float64, float64)"], target="cuda", identity=0)
def add(a, b):
    return a + b
)py";

Module load() {
  return Module::from_source(kSource, "concurrency.py",
                             {.modules = {{"host.tables", "import numpy as np\nCUBES = np.arange(8) ** 3"}}});
}

/// Gives each thread its number, and starts them together.
void at_once(const std::function<void(int)>& work) {
  std::latch ready(kThreads);
  std::vector<std::jthread> threads;
  for (int i = 0; i < kThreads; ++i) {
    threads.emplace_back([&, i] {
      ready.arrive_and_wait();
      EXPECT_NO_THROW(work(i));
    });
  }
}

template <class T>
void expect_shifted(const Kernel& kernel, const Device& device, int offset) {
  std::vector<T> out(4);
  kernel.launch(device, {.grid = 2, .block = 2}, {out});
  for (int i = 0; i < 4; ++i) EXPECT_EQ(out[i], T(i * i + i * i * i + 10 + i + offset));
}

using Concurrency = OnEachTarget;
KUKRI_ON_EACH_TARGET(Concurrency);

TEST_P(Concurrency, ModulesAreLoadedRunAndDropped) {
  at_once([](int) {
    for (int round = 0; round < 2; ++round) expect_shifted<int>(load().kernel("shifted"), device(), 0);
  });
}

TEST_P(Concurrency, OneKernelGainsSignatures) {
  const Kernel shifted = load().kernel("shifted");
  at_once([&](int thread) {
    thread % 2 == 0 ? expect_shifted<float>(shifted, device(), 0) : expect_shifted<int>(shifted, device(), 0);
    expect_shifted<double>(shifted, device(), 0);
  });
}

TEST_P(Concurrency, OneModuleEvaluatesWhileItCompiles) {
  const Module module = load();
  at_once([&](int thread) {
    const std::string number = std::to_string(thread);
    expect_shifted<int>(module.kernel("make(" + number + ")"), device(), thread);
    std::vector<int> out = {2};
    module.kernel("apply").launch(device(), {}, {out, module.evaluate("lambda x: SQUARES[x] + " + number)});
    EXPECT_EQ(out[0], 4 + thread);
    EXPECT_NE(module.kernel("shifted").ptx("(f4[::1],)").find(".entry shifted"), std::string::npos);
    EXPECT_TRUE(fails_with(ErrorKind::Compile, "lookup", [&] { module.kernel("misspelt").ptx("(f4[::1],)"); }));
  });
}

TEST_P(Concurrency, VariantsAreReplacedWhileTheyRun) {
  const Kernel block_sums = load().kernel("block_sums");
  at_once([&](int thread) {
    for (int round = 0; round < 200; ++round) {
      const int block = round < 100 ? 32 : 8 + thread;  // It gets hot, and then its facts are broken.
      std::vector<std::int64_t> out(8);
      const std::vector<std::int64_t> x(out.size() * block, round + thread);
      block_sums.launch(device(), {.grid = 8, .block = block}, {out, x});
      ASSERT_EQ(out, std::vector<std::int64_t>(8, block * (round + thread)));
    }
  });
}

TEST_P(Concurrency, ExceptionsAreReportedAndLaunchesGoOn) {
  const Module module = load();
  const Kernel refuse = module.kernel("refuse");
  std::atomic<int> reports = 0;
  at_once([&](int thread) {
    const std::vector x = {thread % 2};
    for (int round = 0; round < 20; ++round) {
      reports += static_cast<bool>(fails_with(ErrorKind::Kernel, "AssertionError: not positive", [&] {
        refuse.launch(device(), {.grid = 4, .block = 4}, {x});
        device().synchronize();
      }));
    }
  });
  EXPECT_EQ(reports, 20 * kThreads / 2);
  expect_shifted<int>(module.kernel("shifted"), device(), 0);
}

TEST_P(Concurrency, AnExceptionIsLeftToItsThreadUnlessTheDeviceIsDrained) {
  const Module module = load();
  const Kernel refuse = module.kernel("refuse");
  const Buffer bad(device(), std::vector{0});
  const Buffer good(device(), std::vector{1});
  refuse.launch(device(), {}, {bad});
  std::jthread([&] {
    EXPECT_NO_THROW(device().synchronize());
    EXPECT_NO_THROW(refuse.launch(device(), {}, {good}));
    EXPECT_NO_THROW(good.to_host());
    EXPECT_TRUE(fails_with(ErrorKind::Kernel, "not positive", [&] { device().drain(); }));
    refuse.launch(device(), {}, {bad});
  }).join();
  EXPECT_TRUE(fails_with(ErrorKind::Kernel, "not positive", [&] { device().synchronize(); }));
  device().drain();
}

TEST_P(Concurrency, OneUfuncIsAppliedAndReduced) {
  const Module module = load();
  at_once([&](int thread) {
    const std::vector<double> x(100, thread);
    std::vector<double> sums(100);
    double total = 0;
    module.ufunc("add").apply(device(), {x, 1.0, sums});
    module.ufunc("add.reduce").apply(device(), {sums, Argument::host(&total, {})});
    EXPECT_EQ(total, 100 * (thread + 1));
  });
}

TEST(CacheConcurrency, EntriesAreWrittenReadAndEvicted) {
  jit::CacheSettings settings;
  settings.folder = ::testing::TempDir() + "kukri-cache-XXXXXX";
  ASSERT_NE(mkdtemp(settings.folder.data()), nullptr);
  settings.limit = 16 * 2500;  // Two entries for each of its folders.
  std::atomic<int> made = 0;
  at_once([&](int) {
    for (int round = 0; round < 200; ++round) {
      jit::CacheKey key;
      key.add(round / 4);
      const std::string bytes(1000, static_cast<char>(round / 4));
      const auto make = [&] {
        ++made;
        return std::string(bytes);
      };
      ASSERT_EQ(jit::cached(settings, key, make), bytes);
    }
  });
  EXPECT_LT(made, 200 * kThreads);
  std::filesystem::remove_all(settings.folder);
}

}  // namespace
}  // namespace kukri::testing
