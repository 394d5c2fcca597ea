// The host's structs as arguments, and the check of their layouts.
#include "tests/unit/targets.hpp"

namespace kukri::testing {
namespace {

struct Point {
  float x, y;
};

struct Body {
  std::int8_t kind;
  Point place;
  std::array<std::array<double, 2>, 4> corners;
  char name[4];
};

constexpr std::string_view kSource = R"py(
import numpy as np
from dataclasses import dataclass
from kukri import cuda, float32, float64, from_dtype, int32, void

@dataclass
class Point:
    x: float32
    y: float32

    def sum(self):
        return self.x + self.y

PAIR = np.dtype([("x", "f4"), ("y", "f4")])

def by_name(out, points, more):
    out[0] = points[1].sum() + more[0].sum() * more[1]

def unknown(bodies, one):
    bodies[0].kind = one.kind + 1
    bodies[0].place.y = one.corners[3, 1] + one.place.x
    bodies[0].name = one.name

def misspelt(out, points: "Pont[::1]", more):
    pass

def writes(one):
    one.kind = 1

def annotated(out, one: Point):
    out[0] = one.sum()

@cuda.jit(void(float64[:], from_dtype(PAIR)[:], from_dtype(PAIR)))
def declared(out, pairs, one):
    out[0] = pairs[0].x - one.y
)py";

using Structs = OnEachTarget;
KUKRI_ON_EACH_TARGET(Structs);

Kernel kernel(std::string_view name) { return Module::from_source(kSource).kernel(name); }

TEST_P(Structs, AreInstancesOfTheClassOfTheirName) {
  std::vector<double> out(1);
  const Buffer points(device(), std::vector<Point>{{1, 2}, {3, 4}});
  const Kernel sums = kernel("by_name");
  for (int round = 0; round < 30; ++round) {
    sums.launch(device(), {}, {out, points, Argument::tuple({Point{10, static_cast<float>(round)}, 2})});
    ASSERT_EQ(out[0], 7 + (10 + round) * 2);
  }
}

template <class T>
struct Engine {
  struct Point {
    T y, x;
  };
};

TEST_P(Structs, AreComparedInsideTemplatesAndRefusedForAWrongAnnotation) {
  std::vector<double> out(1);
  const std::vector<Engine<float>::Point> swapped(2);
  const auto launch = [&](const char* name) { kernel(name).launch(device(), {}, {out, swapped, 1}); };
  EXPECT_TRUE(fails_with(ErrorKind::Type, "is not laid out as", [&] { launch("by_name"); }));
  EXPECT_TRUE(fails_with(ErrorKind::Compile, "'Pont' is not a type", [&] { launch("misspelt"); }));
}

TEST_P(Structs, AreRecordsWhereTheKernelHasNoClass) {
  std::vector<Body> bodies(1);
  Body one{5, {0.5F, 0}, {}, "abc"};
  one.corners[3][1] = 8;
  kernel("unknown").launch(device(), {}, {bodies, one});
  EXPECT_EQ(bodies[0].kind, 6);
  EXPECT_EQ(bodies[0].place.y, 8.5F);
  EXPECT_STREQ(bodies[0].name, "abc");
  EXPECT_TRUE(fails_with(ErrorKind::Compile, "read-only", [&] { kernel("writes").launch(device(), {}, {one}); }));
}

TEST_P(Structs, SuitAnAnnotationOrASignatureWhateverTheirName) {
  struct Other {
    float x, y;
  };
  std::vector<double> out(1);
  kernel("annotated").launch(device(), {}, {out, Other{1, 2}});
  EXPECT_EQ(out[0], 3);
  std::vector<Other> pairs = {{10, 20}};
  kernel("declared").launch(device(), {}, {out, pairs, Other{1, 2}});
  EXPECT_EQ(out[0], 8);
}

TEST_P(Structs, ThatDifferAreRefusedWithTheFirstDifference) {
  struct Swapped {
    float y, x;
  };
  struct Wide {
    double x, y;
  };
  struct Whole {
    std::int32_t x;
    float y;
  };
  struct Longer {
    float x, y, z;
  };
  struct Shorter {
    float x;
  };
  const auto refused = [](const auto& one, std::string_view text) {
    std::vector<double> out(1);
    return fails_with(ErrorKind::Type, text, [&] { kernel("annotated").launch(device(), {}, {out, one}); });
  };
  EXPECT_TRUE(refused(Swapped(), "argument 2 of annotated(): the struct 'Swapped' is not laid out as Point"));
  EXPECT_TRUE(refused(Swapped(), "'x' is at byte 4 of the struct, and at byte 0 in the kernel"));
  EXPECT_TRUE(refused(Wide(), "'x' is float64 in the struct, and float32 in the kernel"));
  EXPECT_TRUE(refused(Whole(), "'x' is int32 in the struct"));
  EXPECT_TRUE(refused(Longer(), "the struct has 12 bytes, and 8 in the kernel"));
  EXPECT_TRUE(refused(Shorter(), "the struct has no field 'y'"));
}

TEST(StructDtypes, RefuseWhatNoStructCanBe) {
  const auto refused = [](std::size_t size, std::vector<kukri_field> fields, std::string_view text) {
    kukri_dtype dtype = 0;
    return fails_with(ErrorKind::Value, text,
                      [&] { detail::throw_if(kukri_struct_dtype("S", size, fields.data(), fields.size(), &dtype)); });
  };
  const std::int64_t huge[] = {1 << 20, 1 << 20, 1 << 20, 1 << 20};
  EXPECT_TRUE(refused(0, {}, "from 1 to"));
  EXPECT_TRUE(refused(8, {{"a", 6, KUKRI_FLOAT32}}, "does not lie within"));
  EXPECT_TRUE(refused(8, {{"a", SIZE_MAX, KUKRI_FLOAT32}}, "does not lie within"));
  EXPECT_TRUE(refused(8, {{"a", 0, KUKRI_INT8, 4, huge}}, "does not lie within"));
  EXPECT_TRUE(refused(8, {{"a", 0, KUKRI_INT8}, {"a", 1, KUKRI_INT8}}, "two fields called 'a'"));
  EXPECT_TRUE(refused(8, {{"a", 0, 99}}, "no dtype"));
  EXPECT_TRUE(refused(8, {{"a", 0, KUKRI_BYTES}}, "dimensions"));
}

}  // namespace
}  // namespace kukri::testing
