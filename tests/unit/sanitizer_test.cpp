// The sanitizer through the C++ API, and its vector clocks against a plain map.
#include <map>
#include <random>

#include "runtime/cpu/sanitizer/knowledge.hpp"
#include "tests/unit/targets.hpp"

namespace kukri::testing {
namespace {

using Sanitizer = OnEachTarget;
KUKRI_ON_EACH_TARGET(Sanitizer);

TEST_P(Sanitizer, ReachesKernelsAndUfuncsThroughTheEnvironment) {
  constexpr std::string_view kFaulty = R"py(
from kukri import cuda, guvectorize

@cuda.jit
def clear(out):
    out[cuda.grid(1)] = 0

@guvectorize(["void(int32[:], int32[:])"], "(n)->()", target="cuda")
def third(row, out):
    out[0] = row[2]
)py";
  const Module module = Module::from_source(kFaulty, "faulty.py", {.boundscheck = false});
  const Device on = device();
  std::vector<int> cells(4), out(2);
  setenv("KUKRI_SANITIZE", "1", 1);
  EXPECT_TRUE(fails_with(ErrorKind::Kernel, "IndexError: index 4 is out of bounds for shape (4,), at faulty.py:6",
                         [&] { module.kernel("clear").launch(on, {.grid = 1, .block = 5}, {cells}); }));
  EXPECT_TRUE(fails_with(ErrorKind::Kernel, "index 2 is out of bounds for shape (2,), at faulty.py:10",
                         [&] { module.ufunc("third").apply(on, {Argument::host(cells.data(), {2, 2}), out}); }));
  unsetenv("KUKRI_SANITIZE");
}

TEST_P(Sanitizer, IsNotNeededForIndexChecksWhichAnOptionTurnsOff) {
  constexpr std::string_view kStray = R"py(
from kukri import cuda

@cuda.jit
def stray(out):
    out[:2][2] = 7
)py";
  const Device on = device();
  std::vector<int> cells(4);
  const auto launch = [&](const ModuleOptions& options) {
    Module::from_source(kStray, "stray.py", options).kernel("stray").launch(on, {.grid = 1, .block = 1}, {cells});
  };
  EXPECT_TRUE(fails_with(ErrorKind::Kernel, "IndexError: index 2 is out of bounds", [&] { launch({}); }));
  EXPECT_EQ(cells[2], 0);
  launch({.boundscheck = false});
  EXPECT_EQ(cells[2], 7);
}

TEST(Knowledge, KeepsTheLatestTimesAndLeavesItsCopiesAlone) {
  constexpr std::uint64_t kKeys = 300;
  std::vector<rt::cpu::Knowledge> clocks(8);
  std::vector<std::map<std::uint64_t, std::uint64_t>> maps(clocks.size());
  std::int64_t credit = INT64_MAX;
  std::mt19937 random;  // NOLINT(bugprone-random-generator-seed): every run is to be the same.
  for (std::uint64_t step = 1; step < 2000; ++step) {
    const std::size_t to = random() % clocks.size();
    const std::size_t from = random() % clocks.size();
    const std::uint64_t key = random() % kKeys << 9;
    const std::uint64_t time = random() % step;
    clocks[to].add(key, time);
    maps[to][key] = std::max(maps[to][key], time);
    if (step % 5 == 0) {
      clocks[to].join(clocks[from], credit);
      for (const auto& [each, known] : maps[from]) maps[to][each] = std::max(maps[to][each], known);
    }
    for (std::uint64_t i = 0; i < kKeys; ++i) ASSERT_EQ(clocks[from].time_of(i << 9), maps[from][i << 9]);
  }
}

TEST(Knowledge, WithoutCreditItKnowsMoreAndNeverLess) {
  rt::cpu::Knowledge first, second, third;
  first.add(1, 10);
  second.add(2, 20);
  third.add(3, 30);
  std::int64_t credit = 1;
  first.join(second, credit);
  EXPECT_EQ(first.time_of(1), 10U);
  first.join(second, credit);
  EXPECT_EQ(first.time_of(1), 20U);
  third.join(first, credit = 100);
  EXPECT_EQ(third.time_of(2), 20U);
  EXPECT_EQ(third.time_of(3), 30U);
}

}  // namespace
}  // namespace kukri::testing
