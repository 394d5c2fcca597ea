// Row functions through <kukri/rows.hpp>, and so through <kukri/rows.h>.
#include <kukri/rows.hpp>

#include "tests/unit/targets.hpp"

namespace kukri::testing {
namespace {

constexpr std::string_view kSource = R"(
from kukri import NA

def weigh(row, extra=0):
    return NA if row.name == "skip" else row["n"] * len(row.name) + extra

def positive(x):
    return x > 0

def slowly_negate(values, steps):
    total = 1.0 * steps
    for _ in range(steps):
        total = (total * total) ** 0.5
    values[0] = -values[0] if total > 0 else 0

def opaque(row):
    return row.shape
)";

ArrowSchema field(const char* format, const char* name) {
  return {format, name, nullptr, ARROW_FLAG_NULLABLE, 0, nullptr, nullptr, [](ArrowSchema*) {}, nullptr};
}

ArrowArray array_of(std::int64_t length, std::span<const void*> buffers) {
  return {length, -1, 0, std::ssize(buffers), 0, buffers.data(), nullptr, nullptr, [](ArrowArray*) {}, nullptr};
}

bool bit(const void* bits, int i) { return (static_cast<const std::uint8_t*>(bits)[i / 8] >> (i % 8) & 1) != 0; }

/// n = [1, null, 3, 4], name = ["ab", "c", "skip", "né"], and a list column that has no data at all.
class Rows : public OnEachTarget {
 protected:
  Rows() {
    schema.n_children = table.n_children = 3;
    schema.children = fields;
    table.children = columns;
  }

  static RowFunction function(const std::string& name) { return {Module::from_source(kSource), name}; }

  std::uint8_t validity = 0b1101;
  std::int32_t numbers[4] = {1, 99, 3, 4};
  std::int32_t offsets[5] = {0, 2, 3, 7, 10};
  const void* number_buffers[2] = {&validity, numbers};
  const void* name_buffers[3] = {nullptr, offsets, "abcskipné"};
  const void* table_buffers[1] = {nullptr};
  ArrowSchema n_type = field("i", "n"), name_type = field("u", "name"), shape_type = field("+l", "shape");
  ArrowSchema* fields[3] = {&n_type, &name_type, &shape_type};
  ArrowSchema schema = field("+s", "");
  ArrowArray n = array_of(4, number_buffers), name = array_of(4, name_buffers);
  ArrowArray* columns[3] = {&n, &name, nullptr};
  ArrowArray table = array_of(4, table_buffers);
};

TEST_P(Rows, AppliesToEveryChunkOfATable) {
  ArrowDeviceArray chunks[2] = {{table, -1, ARROW_DEVICE_CPU, nullptr, {}}, {table, -1, ARROW_DEVICE_CPU, nullptr, {}}};
  chunks[1].array.offset = 3;
  chunks[1].array.length = 1;
  const ArrowColumn column = function("weigh").apply(device(), schema, chunks, {0.5});
  const ArrowArray& result = column.data->array;
  EXPECT_STREQ(column.type->format, "g");
  EXPECT_EQ(column.data->device_type, ARROW_DEVICE_CPU);
  ASSERT_EQ(result.length, 5);
  EXPECT_EQ(result.null_count, 2);
  const std::optional<double> expected[] = {2.5, std::nullopt, std::nullopt, 8.5, 8.5};
  for (int i = 0; i < 5; ++i) {
    const double value = static_cast<const double*>(result.buffers[1])[i];
    EXPECT_EQ(bit(result.buffers[0], i) ? std::optional(value) : std::nullopt, expected[i]) << i;
  }
}

TEST_P(Rows, AppliesToOneColumn) {
  numbers[2] = -3;
  const ArrowColumn column = function("positive").apply(device(), n_type, n);
  EXPECT_STREQ(column.type->format, "b");
  EXPECT_TRUE(bit(column.data->array.buffers[1], 0));
  EXPECT_FALSE(bit(column.data->array.buffers[0], 1));
  EXPECT_FALSE(bit(column.data->array.buffers[1], 2));
}

TEST_P(Rows, AppliesABuiltin) {
  numbers[2] = -3;
  const ArrowColumn column = function("float").apply(device(), n_type, n);
  EXPECT_STREQ(column.type->format, "g");
  EXPECT_FALSE(bit(column.data->array.buffers[0], 1));
  EXPECT_EQ(static_cast<const double*>(column.data->array.buffers[1])[2], -3.0);
}

TEST_P(Rows, TypesAFunctionFromTheSchemaAlone) {
  EXPECT_STREQ(function("weigh").type(schema)->format, "l");
  EXPECT_TRUE(fails_with(ErrorKind::Compile, "the column 'shape' has the Arrow format '+l'",
                         [&] { function("opaque").type(schema); }));
  EXPECT_NE(function("weigh").ptx(schema, {1}, Abi::Numba, "my_udf").find(" my_udf("), std::string::npos);
}

TEST_P(Rows, RefusesMalformedData) {
  const RowFunction weigh = function("weigh");
  const auto refused = [&](std::string_view text) {
    return fails_with(ErrorKind::Value, text, [&] { weigh.apply(device(), schema, table); });
  };
  const ArrowDeviceArray elsewhere{table, 0, ARROW_DEVICE_METAL, nullptr, {}};
  EXPECT_TRUE(
      fails_with(ErrorKind::Value, "Arrow's device (8, 0)", [&] { weigh.apply(device(), schema, {&elsewhere, 1}); }));
  offsets[4] = -1;
  EXPECT_TRUE(refused("offsets run from 0 to -1"));
  number_buffers[1] = nullptr;
  EXPECT_TRUE(refused("buffer 1 of an Arrow array is missing"));
  name.n_buffers = 2;
  EXPECT_TRUE(refused("the column 'name' has too few buffers"));
  n.length = 3;
  EXPECT_TRUE(refused("the column 'n' has an offset or a length that is out of range"));
  table.n_children = 2;
  EXPECT_TRUE(refused("a chunk has 2 columns, and its schema 3"));
  table.release = nullptr;
  EXPECT_TRUE(refused("has been released"));
}

TEST_P(Rows, WaitsForAChunksEvent) {
  if (GetParam() == Target::Cpu) GTEST_SKIP() << "only a GPU's chunks have events";
  rt::Device& gpu = rt::open_device(Target::Cuda);
  const Kernel produce = Module::from_source(kSource).kernel("slowly_negate");
  const RowFunction positive = function("positive");
  const std::shared_ptr<void> theirs = gpu.create_stream();
  const std::shared_ptr<void> ours = gpu.create_stream();
  const std::shared_ptr<void> owned_event = gpu.create_event(false);
  void* event = owned_event.get();
  for (const auto& [kind, place] :
       {std::pair(rt::MemoryKind::Device, ARROW_DEVICE_CUDA), std::pair(rt::MemoryKind::Pinned, ARROW_DEVICE_CUDA_HOST),
        std::pair(rt::MemoryKind::Managed, ARROW_DEVICE_CUDA_MANAGED)}) {
    const std::shared_ptr<std::byte> memory = gpu.allocate(sizeof numbers, kind);
    gpu.copy(memory.get(), numbers, sizeof numbers, nullptr);
    number_buffers[0] = nullptr;
    number_buffers[1] = memory.get();
    const ArrowDeviceArray chunk{n, 0, place, static_cast<void*>(&event), {}};
    std::vector<ArrowColumn> kept;  // Allocating and loading may wait for the whole GPU, which would hide a race.
    for (const bool expected : {false, true, false}) {
      const Argument values = Argument::device(reinterpret_cast<std::int32_t*>(memory.get()), {1});
      produce.launch(device(), {.stream = theirs.get()}, {values, 500'000});
      gpu.record(event, theirs.get());
      kept.push_back(positive.apply(device(), n_type, {&chunk, 1}, {}, ours.get()));
      const ArrowDeviceArray& result = *kept.back().data;
      EXPECT_EQ(result.device_type, place == ARROW_DEVICE_CUDA_HOST ? ARROW_DEVICE_CPU : ARROW_DEVICE_CUDA);
      EXPECT_EQ(result.sync_event, nullptr);
      std::uint8_t bits = 0;
      gpu.copy(&bits, result.array.buffers[1], 1, nullptr);
      gpu.synchronize();
      EXPECT_EQ(bit(&bits, 0), expected) << "on Arrow's device type " << place;
    }
  }
}

TEST_P(Rows, HasFinishedWithItsChunksWhenItFails) {
  if (GetParam() == Target::Cpu) GTEST_SKIP() << "a launch on the CPU has finished when it returns";
  rt::Device& gpu = rt::open_device(Target::Cuda);
  const Kernel delay = Module::from_source(kSource).kernel("slowly_negate");
  const RowFunction positive = function("positive");
  const Buffer<std::int32_t> values(device(), numbers);
  const void* on_gpu[2] = {nullptr, values.data()};
  const void* missing[2] = {nullptr, nullptr};
  const ArrowDeviceArray chunks[2] = {{array_of(4, on_gpu), 0, ARROW_DEVICE_CUDA, nullptr, {}},
                                      {array_of(4, missing), 0, ARROW_DEVICE_CUDA, nullptr, {}}};
  const ArrowColumn kept = positive.apply(device(), n_type, {chunks, 1});
  const std::shared_ptr<void> event = gpu.create_event(false);
  delay.launch(device(), {}, {values, 500'000});
  gpu.record(event.get(), nullptr);
  EXPECT_TRUE(fails_with(ErrorKind::Value, "buffer 1", [&] { positive.apply(device(), n_type, chunks); }));
  EXPECT_TRUE(gpu.is_done(event.get()));
}

KUKRI_ON_EACH_TARGET(Rows);

}  // namespace
}  // namespace kukri::testing
