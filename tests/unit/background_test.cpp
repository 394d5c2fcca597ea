// Compiling hot variants in the background, and kernels that wait for each other in every variant.
#include "runtime/support/background.hpp"

#include <cstdlib>
#include <future>
#include <thread>

#include "compiler/jit/module.hpp"
#include "tests/unit/targets.hpp"

namespace kukri::testing {
namespace {

constexpr std::string_view kSource = R"py(
from kukri import cuda

@cuda.jit
def count(values, unused):
    assert values.size > 0
    values[cuda.grid(1)] += 1

@cuda.jit
def locked(total, lock):
    before = total[0]
    while cuda.atomic.cas(lock, 0, 0, 1) != 0:
        pass
    cuda.threadfence()
    total[1] += total[0] < before
    total[0] += cuda.grid(1)
    cuda.threadfence()
    cuda.atomic.exch(lock, 0, 0)

@cuda.jit
def relay(values, turn):
    # Each block reads its forerunner's cell before that is written, and must read it again.
    if cuda.threadIdx.x == 0:
        b = cuda.blockIdx.x
        early = values[b]
        while cuda.atomic.add(turn, 0, 0) != b:
            pass
        cuda.threadfence()
        values[b + 1] = values[b] + b + (early < 0)
        cuda.threadfence()
        cuda.atomic.add(turn, 0, 1)

@cuda.jit
def last_block_sums(values, done):
    is_last = False
    if cuda.threadIdx.x == 0:
        values[1 + cuda.blockIdx.x] += cuda.blockIdx.x
        cuda.threadfence()
        is_last = cuda.atomic.add(done, 0, 1) == cuda.gridDim.x - 1
    if cuda.syncthreads_or(is_last):
        cuda.threadfence()
        if cuda.threadIdx.x < cuda.gridDim.x:
            cuda.atomic.add(values, 0, values[1 + cuda.threadIdx.x])
)py";

constexpr int kBlocks = 16, kThreads = 32, kCells = kBlocks * kThreads;
constexpr int kLaunchesUntilHot = 9;  // The first does not count.

class Background : public OnEachTarget {
 protected:
  rt::Device& target() { return rt::open_device(GetParam()); }

  /// Two arrays of zeros.
  rt::Arguments fresh_arguments() {
    if (!memory_) memory_ = target().allocate(std::size_t{2} * kCells * sizeof(int));
    target().fill(memory_.get(), 0, std::size_t{2} * kCells * sizeof(int), nullptr);
    rt::Arguments arguments;
    for (const int first : {0, kCells})
      arguments.add_device_array(
          rt::ArrayView::contiguous(&memory_.get()[first * sizeof(int)], Scalar::Int32, {kCells}));
    return arguments;
  }

  std::vector<int> first_array() {
    std::vector<int> host(kCells);
    target().copy(host.data(), memory_.get(), kCells * sizeof(int), nullptr);
    target().synchronize();
    return host;
  }

  rt::Specialization& specialization(std::string_view name) {
    return module_.kernel(name).dispatcher().specialize(fresh_arguments().types, target());
  }

  /// Checks the start of the first array after launches of the first variant, the hot one and the general one.
  void expect_of_every_variant(std::string_view name, const std::vector<int>& expected) {
    rt::Specialization& kernel = specialization(name);
    const auto check = [&](const char* variant, auto launch) {
      for (int i = 0; i < kLaunchesUntilHot; ++i) {
        rt::Arguments arguments = fresh_arguments();
        launch(arguments);
        std::vector<int> result = first_array();
        result.resize(expected.size());
        ASSERT_EQ(result, expected) << "in the " << variant << " variant";
      }
    };
    const auto as_usual = [&](rt::Arguments& arguments) { rt::launch(kernel, shape_, arguments); };
    check("first", as_usual);
    ASSERT_TRUE(kernel.variants.settle().back().grid.has_value());
    check("hot", as_usual);
    check("general", [&](rt::Arguments& all) { kernel.variants.general().kernel->launch(shape_, all.words); });
  }

  const Launch shape_{kBlocks, kThreads};

 private:
  jit::Module module_{SourceFile::decode("background.py", kSource), {}, {}};
  std::shared_ptr<std::byte> memory_;
};
KUKRI_ON_EACH_TARGET(Background);

TEST_P(Background, ASpinLockHoldsInEveryVariant) { expect_of_every_variant("locked", {kCells * (kCells - 1) / 2, 0}); }

TEST_P(Background, AFencePublishesInEveryVariant) {
  std::vector<int> sums(kBlocks + 1);
  for (int block = 0; block < kBlocks; ++block) sums[block + 1] = sums[block] + block;
  expect_of_every_variant("relay", sums);
  expect_of_every_variant("last_block_sums", {sums.back()});
}

TEST_P(Background, LaunchesGoOnWhileAHotVariantIsHeldUp) {
  const rt::Specialization& plain = specialization("count");
  std::promise<void> started;
  std::promise<void> released;
  auto outline = std::make_shared<rt::KernelImage>(*plain.outline);
  outline->specialize = [&](const rt::Facts& facts) {
    if (facts.grid) {
      started.set_value();
      released.get_future().wait();
    }
    return plain.outline->specialize(facts);
  };
  rt::Specialization held(plain.signature, target(), outline, {});
  rt::Arguments arguments = fresh_arguments();
  for (int i = 0; i < kLaunchesUntilHot; ++i) rt::launch(held, shape_, arguments);
  started.get_future().wait();
  for (int i = 0; i < 100; ++i) rt::launch(held, shape_, arguments);
  rt::launch(held, {kBlocks * 2, kThreads / 2}, arguments);  // On the CPU this one has to compile.
  EXPECT_EQ(first_array(), std::vector(kCells, kLaunchesUntilHot + 101));
  released.set_value();
  EXPECT_EQ(held.variants.settle().size(), GetParam() == Target::Cpu ? 3 : 2);
}

TEST_P(Background, TheProcessMayExitDuringACompilation) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto start_some = [&] {
    for (int i = 0; i < kLaunchesUntilHot; ++i) {
      for (const char* const name : {"locked", "relay", "count"}) {
        rt::Specialization& kernel = specialization(name);
        rt::Arguments arguments = fresh_arguments();
        rt::launch(kernel, shape_, arguments);
      }
    }
  };
  EXPECT_EXIT((start_some(), std::exit(7)), ::testing::ExitedWithCode(7), "^$");
  EXPECT_EXIT((start_some(), std::async(std::launch::async, std::exit, 8).wait()), ::testing::ExitedWithCode(8), "^$");
}

TEST(BackgroundJob, MayUseItsStaticObjectsWhileTheProcessExits) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  static std::atomic<bool> is_destroyed = false;
  const auto exit_during_a_job = [] {
    std::promise<void> started;
    rt::run_in_background(&started, [&] {
      std::atexit([] { is_destroyed = true; });  // As a static object does on its first use.
      started.set_value();
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      std::_Exit(is_destroyed ? 1 : 7);
    });
    started.get_future().wait();
    std::exit(0);
  };
  EXPECT_EXIT(exit_during_a_job(), ::testing::ExitedWithCode(7), "");
}

}  // namespace
}  // namespace kukri::testing
