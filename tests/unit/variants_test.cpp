// Each fact at its edge: a variant must never run a launch that it was not compiled for.
#include <numeric>

#include "compiler/jit/module.hpp"
#include "tests/unit/targets.hpp"

namespace kukri::testing {
namespace {

using rt::Facts;

constexpr std::string_view kSource = R"py(
from kukri import cuda

@cuda.jit
def accumulate(total, x):
    for i in range(x.size):
        total[0] += x[i]

@cuda.jit
def shift(out, x, by):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = x[i] + (i + by) // 3 + by % 5

@cuda.jit
def last(out, x, i):
    out[0] = x[i] + x[-1]
)py";

class Variants : public OnEachTarget {
 protected:
  /// Zeroed integers that both the host and the device can address.
  std::span<int> integers(std::size_t count) {
    memory_.push_back(rt::open_device(GetParam()).allocate(count * sizeof(int), rt::MemoryKind::Pinned));
    const std::span all(reinterpret_cast<int*>(memory_.back().get()), count);
    std::ranges::fill(all, 0);
    return all;
  }

  void launch(std::string_view name, const Launch& shape, std::initializer_list<std::span<int>> arrays,
              std::optional<std::int64_t> number = {}) {
    rt::Arguments arguments;
    for (const std::span<int> array : arrays)
      arguments.add_device_array(rt::ArrayView::contiguous(array.data(), Scalar::Int32, {std::ssize(array)}));
    if (number) arguments.add(Number::of(*number));
    launch(name, shape, arguments);
  }

  void launch(std::string_view name, const Launch& shape, rt::Arguments& arguments) {
    rt::Device& device = rt::open_device(GetParam());
    last_ = &module_.kernel(name).dispatcher().select(arguments, shape, device);
    rt::launch(*last_, shape, arguments);
    device.synchronize();
  }

  /// Launches `shift` over the whole of `out`, and checks it against Python's rules.
  void shift(std::span<int> out, std::span<int> x, std::int64_t by, std::int64_t block = 128) {
    std::iota(x.begin(), x.end(), 7);
    std::ranges::fill(out, -1);
    launch("shift", {(std::ssize(out) + block - 1) / block, block}, {out, x}, by);
    const auto modulo = [](std::int64_t a, std::int64_t b) { return (a % b + b) % b; };
    for (std::int64_t i = 0; i < std::ssize(out); ++i) {
      ASSERT_EQ(out[i], static_cast<int>(i + 7 + (i + by - modulo(i + by, 3)) / 3 + modulo(by, 5)))
          << "at " << i << ", by " << by;
    }
  }

  std::vector<Facts> variants() { return last_->variants.settle(); }
  /// A GPU starts with the general variant, and the CPU with one for the first launch's facts.
  static int generals() { return GetParam() == Target::Cuda ? 1 : 0; }

 private:
  jit::Module module_{SourceFile::decode("variants.py", kSource), {}, {}};
  rt::Specialization* last_ = nullptr;
  std::vector<std::shared_ptr<std::byte>> memory_;
};
KUKRI_ON_EACH_TARGET(Variants);

TEST_P(Variants, OverlappingArraysSeeEachOthersWrites) {
  const std::span<int> x = integers(8);
  const std::span<int> apart = integers(1);
  std::ranges::fill(x, 1);
  launch("accumulate", {}, {apart, x.first(4)});
  launch("accumulate", {}, {x.subspan(4, 1), x.first(4)});  // It touches, but does not overlap.
  EXPECT_EQ(apart[0], 4);
  EXPECT_EQ(x[4], 5);
  for (int threads = 1; threads < 40; ++threads) launch("accumulate", {threads, 1}, {integers(1), x.first(4)});
  ASSERT_EQ(variants().size(), 1 + generals());
  EXPECT_TRUE(variants().back().has(Facts::kDisjoint));
  launch("accumulate", {}, {x.subspan(3, 1), x.first(4)});
  EXPECT_EQ(x[3], 8);  // 1 + 1 + 1 + 1, and then itself.
  launch("accumulate", {}, {x, x});
  EXPECT_EQ(x[0], 2 + 1 + 1 + 8 + 5 + 3);
}

TEST_P(Variants, IntegersMayLeaveTheirFirstRange) {
  const std::span<int> out = integers(300);
  const std::span<int> x = integers(300);
  for (int size = 1; size < 40; ++size) shift(out.first(size), x, size);
  ASSERT_NE(variants().back().modest, 0);
  for (const std::int64_t by : {0LL, (1LL << 30) - 1, 1LL << 30, (1LL << 31) - 1, -1LL, -200LL, 1LL << 40})
    shift(out, x, by);
  EXPECT_EQ(variants().size(), 2);
}

TEST_P(Variants, AHotKernelMayChangeItsShapeOrAlignment) {
  const std::size_t count = GetParam() == Target::Cuda ? (1 << 20) + 77 : 333;  // On a GPU, enough to be regrouped.
  const std::span<int> out = integers(count + 4);
  const std::span<int> x = integers(count + 4);
  for (int i = 0; i < 9; ++i) shift(out.first(count), x.first(count), 4, 256);
  ASSERT_EQ(variants().size(), 2 + generals());
  EXPECT_TRUE(variants().back().grid.has_value());
  shift(out.first(count), x.first(count), 4, 256);
  EXPECT_EQ(out[count], 0);
  shift(out.first(count), x.first(count), 5, 256);
  shift(out.first(count - 1), x.first(count), 4, 256);
  shift(out.subspan(1, count), x.subspan(2, count), 4, 256);
  shift(out.first(count), x.first(count), 4, 96);
}

TEST_P(Variants, AHotLaunchMayComeBackWithItsArraysOverlapping) {
  const std::span<int> x = integers(8);
  const std::span<int> apart = integers(1);
  std::ranges::fill(x, 1);
  for (int i = 0; i < 12; ++i) {
    launch("accumulate", {}, {apart, x.first(5)});
    variants();
  }
  ASSERT_TRUE(variants().back().grid.has_value());
  EXPECT_EQ(apart[0], 60);
  launch("accumulate", {}, {x.subspan(4, 1), x.first(5)});
  EXPECT_EQ(x[4], 10);  // 1, then 1 + 1 + 1 + 1, and then itself.
  EXPECT_THROW(launch("accumulate", {.shared_bytes = 1 << 20}, {apart, x.first(5)}), Error);
}

TEST_P(Variants, ACounterIsNotCompiledIn) {
  const std::span<int> out = integers(100);
  const std::span<int> x = integers(100);
  for (int step = 0; step < 100; ++step) {
    shift(out, x, step);
    variants();
  }
  EXPECT_EQ(variants().size(), 2);
}

TEST_P(Variants, ShapesThatAlwaysChangeCompileLittle) {
  const std::span<int> out = integers(400);
  const std::span<int> x = integers(400);
  for (int size = 1; size < 400; ++size) shift(out.first(size), x.first(size), size, size % 64 + 1);
  EXPECT_EQ(variants().size(), 2);
}

TEST_P(Variants, AnIndexMayPass32Bits) {
  const std::span<int> out = integers(1);
  const std::span<int> x = integers(1);
  x[0] = 21;
  // With a stride of 0, one cell stands for any number of elements.
  for (const std::int64_t extent : {5LL, 1LL << 30, (1LL << 31) + 1, 1LL << 40}) {
    rt::Arguments arguments;
    arguments.add_device_array(rt::ArrayView::contiguous(out.data(), Scalar::Int32, {1}));
    arguments.add_device_array({reinterpret_cast<std::byte*>(x.data()), Scalar::Int32, {extent}, {0}});
    arguments.add(Number::of(extent - 1));
    out[0] = 0;
    launch("last", {}, arguments);
    EXPECT_EQ(out[0], 42);
  }
}

TEST(Facts, FollowFootprints) {
  const Type strided = Type::array(Scalar::Float32, 1, Layout::Any);
  const rt::WordLayout layout(std::vector{Type::array(Scalar::Float32, 1, Layout::C), strided});
  const auto flags = [&](const std::vector<std::uint64_t>& words) {
    return layout.facts_of({}, words, {true, false, false, false, false}).flags;
  };
  const std::uint64_t far = 1ULL << 40;
  const auto backward = static_cast<std::uint64_t>(-8);
  constexpr unsigned kAll =
      Facts::kDisjoint | Facts::kSameOrDisjoint | Facts::kAligned | Facts::kUnder2GiB | Facts::kUnder8GiB;
  EXPECT_EQ(flags({1024, 4, 1056, 3, backward}), kAll);
  EXPECT_EQ(flags({1024, 4, 1056, 4, backward}), kAll & ~(Facts::kDisjoint | Facts::kSameOrDisjoint));
  EXPECT_EQ(flags({1024, 4, 1024, 4, 4}), kAll & ~Facts::kDisjoint);
  EXPECT_EQ(flags({1024, 0, 1024, 4, 4}), kAll);
  EXPECT_EQ(flags({1028, 4, far, 4, 4}), kAll & ~Facts::kAligned);
  EXPECT_EQ(flags({1024, (1 << 29) - 1, far, 4, 4}), kAll);
  EXPECT_EQ(flags({1024, 1 << 29, far, 4, 4}), kAll & ~Facts::kUnder2GiB);
  EXPECT_EQ(flags({1024, 4, far, 3, 1ULL << 32}), kAll & ~(Facts::kUnder2GiB | Facts::kUnder8GiB));
}

}  // namespace
}  // namespace kukri::testing
