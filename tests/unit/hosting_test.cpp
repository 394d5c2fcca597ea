// What a host that runs its users' code needs: diagnostics as data, contracts, reloading, streams and events.
#include <fmt/core.h>
#include <malloc.h>

#include <filesystem>
#include <fstream>
#include <numeric>

#include "tests/unit/targets.hpp"

namespace kukri::testing {
namespace {

using Hosting = OnEachTarget;
KUKRI_ON_EACH_TARGET(Hosting);

constexpr std::string_view kEngine = "def k(x, fs):\n  for f in fs:\n    x[0] = f(x[0], x[1])\n";
constexpr const char* kContract = "float32(float32, float32)";

template <class Thrown, class Action>
Thrown thrown_by(Action action) {
  try {
    action();
  } catch (const Thrown& error) {
    return error;
  }
  throw std::logic_error("it did not throw");
}

std::filesystem::path new_folder() {
  std::string pattern = ::testing::TempDir() + "kukri-XXXXXX";
  return mkdtemp(pattern.data());
}

TEST(Version, IsTheHeaders) {
  EXPECT_EQ(kukri_version(), fmt::format("{}.{}.{}", KUKRI_VERSION_MAJOR, KUKRI_VERSION_MINOR, KUKRI_VERSION_PATCH));
}

TEST_P(Hosting, WarningsAreGivenOnce) {
  const auto module = Module::from_source("def k(x):\n  x[0] == 3\n  x[1] = x[1] * 0.1\n", "mine.py");
  std::vector<float> x = {1, 2};
  module.kernel("k").compile(device(), {}, {x});
  EXPECT_EQ(x[1], 2);
  const std::vector<Warning> warnings = module.kernel("k").take_warnings();
  ASSERT_EQ(warnings.size(), 2);
  EXPECT_EQ(warnings[0].file, "mine.py");
  EXPECT_EQ(warnings[0].line + warnings[1].line, 2 + 3);
  EXPECT_TRUE(warnings[0].is_warning && !warnings[1].help.empty());
  module.kernel("k").launch(device(), {}, {x});
  EXPECT_TRUE(module.take_warnings().empty());
}

TEST_P(Hosting, AnErrorHasItsNotesAndItsHelp) {
  const auto module = Module::from_source("def f(value):\n  return valeu\ndef k(x):\n  x[0] = f(1)\n");
  std::vector<float> x = {1};
  const auto first = thrown_by<SourceError>([&] { module.kernel("k").compile(device(), {}, {x}); }).diagnostics().at(0);
  EXPECT_FALSE(first.is_warning);
  EXPECT_EQ(std::tuple(first.line, first.column, first.end_column), std::tuple(2, 10, 15));
  EXPECT_NE(first.help.find("'value'"), std::string::npos);
  EXPECT_EQ(first.notes.at(0).line, 4);
}

TEST_P(Hosting, AnExceptionHasItsPlace) {
  const auto module = Module::from_source(
      "from kukri import cuda\ndef k():\n  i = cuda.grid(1)\n  if i == 70:\n    raise KeyError(f'no {i:03d}')\n",
      "mine.py");
  const KernelException::Raised raised = thrown_by<KernelException>([&] {
                                           module.kernel("k").launch(device(), {.grid = 3, .block = 32}, {});
                                           device().synchronize();
                                         }).raised();
  EXPECT_EQ(std::tie(raised.type, raised.message, raised.file), std::tuple("KeyError", "no 070", "mine.py"));
  EXPECT_EQ(std::tuple(raised.line, raised.block[0], raised.thread[0]), std::tuple(5, 2U, 6U));
}

TEST_P(Hosting, AContractConvertsArgumentsAndResults) {
  const auto engine = Module::from_source(kEngine);
  const auto user = Module::from_source(R"(
class Plus:
  def __init__(self, n):
    self.n = n
  def __call__(self, a, b, unused=0):
    return a + self.n
F = (lambda a, b: a / b, Plus(10), max)
)");
  std::vector<double> x = {7.5, 2.5};
  engine.kernel("k").launch(device(), {}, {x, engine.check(user.evaluate("F"), "int32(int32, int32)")});
  EXPECT_EQ(x[0], 7 / 2 + 10);
}

TEST_P(Hosting, AContractNamesTheHostsClasses) {
  const auto engine = Module::from_source(R"(
from dataclasses import dataclass
from kukri import float32
@dataclass
class Ball:
  place: float32[3]
def k(x, f):
  x[:] = f(Ball(x[:3] + 1))
)");
  const auto user = Module::from_source("def f(ball):\n  return ball.place * 2\n");
  std::vector<float> x = {1, 2, 3};
  engine.kernel("k").launch(device(), {}, {x, engine.check(user.evaluate("f"), "float32[3](Ball)")});
  EXPECT_EQ(x, (std::vector<float>{4, 6, 8}));
}

TEST(Contracts, PutErrorsInTheUsersFile) {
  const auto engine = Module::from_source(kEngine, "engine.py");
  const auto user = Module::from_source(R"(
def few(a):
  return a
def pair(a, b):
  return a, b
def nothing(a, b):
  pass
def inside(a, b):
  return a[0]
def forgetful(a, b):
  if a > 0:
    return b
NUMBER = 3
)",
                                        "user.py");
  for (const auto& [name, line] : std::map<std::string, int>{
           {"few", 2}, {"pair", 4}, {"nothing", 6}, {"(max, inside)", 9}, {"forgetful", 10}, {"NUMBER", 1}}) {
    const auto first =
        thrown_by<SourceError>([&] { engine.check(user.evaluate(name), kContract); }).diagnostics().at(0);
    EXPECT_EQ(std::tie(first.file, first.line), std::tuple("user.py", line)) << first.message;
  }
  EXPECT_TRUE(
      fails_with(ErrorKind::Compile, "needs a result", [&] { engine.check(user.evaluate("few"), "(float32)"); }));
}

TEST(Modules, ListTheirFiles) {
  const std::filesystem::path folder = new_folder();
  std::ofstream(folder / "main.py") << "import math, given, helper\n";
  std::ofstream(folder / "helper.py") << "X = 1\n";
  EXPECT_EQ(Module::from_file(folder / "main.py", {.modules = {{"given", ""}}}).files(),
            (std::vector<std::string>{folder / "main.py", folder / "helper.py"}));
  EXPECT_TRUE(Module::from_source("import math").files().empty());
  std::ofstream(folder / "helper.py") << "X = 1\nY = = 2\n";
  const auto broken = Module::from_file(folder / "main.py");
  EXPECT_EQ(broken.files().back(), folder / "helper.py");
  const auto first = thrown_by<SourceError>([&] { broken.evaluate("helper.X"); }).diagnostics().at(0);
  EXPECT_EQ(std::tie(first.file, first.line), std::tuple(folder / "helper.py", 2));
  std::filesystem::remove_all(folder);
}

TEST(Modules, TakeTheSanitizerAndACacheAsOptions) {
  constexpr std::string_view kRace = "from kukri import cuda\ndef k(x):\n  x[0] = cuda.grid(1)\n";
  const Device cpu(Target::Cpu);
  std::vector<float> x = {0};
  EXPECT_TRUE(fails_with(ErrorKind::Kernel, "race", [&] {
    Module::from_source(kRace, "race.py", {.sanitize = true}).kernel("k").launch(cpu, {.grid = 2}, {x});
  }));
  const std::filesystem::path folder = new_folder();
  unsetenv("KUKRI_CACHE");
  Module::from_source(kRace, "race.py", {.cache = folder}).kernel("k").launch(cpu, {}, {x});
  setenv("KUKRI_CACHE", "off", 1);
  EXPECT_FALSE(std::filesystem::is_empty(folder));
  std::filesystem::remove_all(folder);
}

TEST_P(Hosting, AGuestsCodeServesWhileItsValueLives) {
  const Kernel k = Module::from_source(kEngine).kernel("k");
  const auto adding = [](int n) {
    return Module::from_source(fmt::format("f = lambda a, b: a + {}", n)).evaluate("f");
  };
  const ModuleValue kept = adding(1000);
  const Buffer x(device(), std::vector<float>{0, 0});
  for (int n = 1; n <= 4; ++n) k.launch(device(), {}, {x, Argument::tuple({kept, adding(n)})});
  EXPECT_EQ(x.to_host()[0], 4010);
  EXPECT_NE(k.explain().find("not been launched"), std::string::npos);
}

TEST(Reloading, LeavesNothingBehind) {
  const Device cpu(Target::Cpu);
  const auto engine = Module::from_source(kEngine);
  std::vector<float> x = {0, 0};
  const auto heap_after = [&](int first, int last) {
    for (int n = first; n < last; ++n) {
      std::string source = "import enum, numpy as np\nfrom dataclasses import dataclass\n";
      for (int i = 0; i < 200; ++i)
        source += fmt::format("a_long_name_{}_{} = np.dtype([('field_{}', 'f4', {})])\n", n, i, n, i + 1);
      source += fmt::format(
          "@dataclass\nclass Law{0}:\n  size{0}: int\n  def __call__(self, a, b):\n    return self.size{0}\nF = "
          "(Law{0}({0}),)\n",
          n);
      engine.kernel("k").launch(cpu, {}, {x, engine.check(Module::from_source(source).evaluate("F"), kContract)});
      EXPECT_EQ(x[0], n);
    }
#if __GLIBC_PREREQ(2, 33)
    return static_cast<std::int64_t>(mallinfo2().uordblks);
#else
    return std::int64_t{mallinfo().uordblks};
#endif
  };
  const std::int64_t before = heap_after(0, 20);
  // The names and the types of one reload take 100 KB.
  EXPECT_LT(heap_after(20, 80) - before, 500'000);
}

TEST_P(Hosting, StreamsOrderCopiesLaunchesAndEvents) {
  const Device here = device();
  const Kernel twice = Module::from_source("from kukri import cuda\ndef k(x):\n  x[cuda.grid(1)] *= 2\n").kernel("k");
  const Stream first(here);
  const Stream second(here);
  const PinnedBuffer<int> host(here, 1 << 20);
  std::iota(host.begin(), host.end(), 0);
  const Buffer<int> x(here, host.size());
  const Event start = first.record();
  x.copy_from(host, first);
  twice.launch(here, {.grid = 4096, .block = 256, .stream = first}, {x});
  second.wait(first.record());
  x.copy_to(host, second);
  const Event end = second.record();
  EXPECT_GT(end.milliseconds_since(start), 0);
  EXPECT_TRUE(end.is_done());
  EXPECT_EQ(host[1'000'000], 2'000'000);

  std::vector<int> few(3);
  EXPECT_TRUE(fails_with(ErrorKind::Value, "not 3", [&] { x.copy_to(few); }));
  EXPECT_TRUE(fails_with(ErrorKind::Kernel, "IndexError", [&] {
    twice.launch(here, {.grid = 4097, .block = 256, .stream = first}, {x});
    first.synchronize();
  }));
}

}  // namespace
}  // namespace kukri::testing
