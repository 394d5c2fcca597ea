#include "compiler/rows/chunks.hpp"

#include "runtime/support/fail.hpp"

namespace kukri::rows {
namespace {

constexpr std::int64_t kViewBytes = 16;
/// Far past any memory, and small enough that no size in bytes overflows.
constexpr std::int64_t kMostRows = std::int64_t{1} << 56;

bool has_bitmap(const ArrowArray& array) { return array.null_count != 0 && array.buffers[0] != nullptr; }
bool is_on_gpu(const ArrowDeviceArray& chunk) {
  return chunk.device_type == ARROW_DEVICE_CUDA || chunk.device_type == ARROW_DEVICE_CUDA_MANAGED;
}

void check_array(const ArrowArray* array, std::int64_t least_length, std::int64_t least_buffers,
                 std::string_view what) {
  const auto refuse = [&](std::string_view fault) { fail(ErrorKind::Value, "the Arrow array of {} {}", what, fault); };
  if (array == nullptr || array->release == nullptr) return refuse("is missing or has been released");
  if (array->offset < 0 || array->offset > kMostRows || array->length < least_length || array->length > kMostRows)
    refuse("has an offset or a length that is out of range");
  if (array->n_buffers < least_buffers || array->buffers == nullptr) return refuse("has too few buffers for its type");
  if (array->null_count > 0 && array->buffers[0] == nullptr) refuse("has nulls but no validity bitmap");
}

}  // namespace

Chunks::Chunks(const Schema& schema, const Plan& plan, std::span<const ArrowDeviceArray> chunks, rt::Device& device,
               rt::Stream stream)
    : schema_(schema), plan_(plan), device_(device), stream_(stream), has_nulls_(schema.columns.size()) {
  for (const ArrowDeviceArray& chunk : chunks) {
    check(chunk);
    rows_ += chunk.array.length;
    if (rows_ > kMostRows) fail(ErrorKind::Value, "the chunks have too many rows");
    any_on_gpu_ = any_on_gpu_ || is_on_gpu(chunk);
    has_null_rows_ = has_null_rows_ || (schema.is_table && has_bitmap(chunk.array));
    for (const std::size_t i : plan.reads) has_nulls_[i] = has_nulls_[i] || has_bitmap(column_of(chunk, i).array);
  }
}

void Chunks::check(const ArrowDeviceArray& chunk) const {
  const rt::DeviceInfo& info = device_.info();
  const bool suits_gpu = chunk.device_type == ARROW_DEVICE_CUDA
                             ? chunk.device_id == info.ordinal
                             : is_on_gpu(chunk) || chunk.device_type == ARROW_DEVICE_CUDA_HOST;
  if (chunk.device_type != ARROW_DEVICE_CPU && !(info.target == Target::Cuda && suits_gpu)) {
    fail(ErrorKind::Value, "a chunk is on Arrow's device ({}, {}), which {} cannot use", chunk.device_type,
         chunk.device_id, info.name);
  }
  const ArrowArray& whole = chunk.array;
  check_array(&whole, 0, 1, "a chunk");
  if (schema_.is_table &&
      (whole.n_children != std::ssize(schema_.columns) || (whole.n_children > 0 && !whole.children)))
    fail(ErrorKind::Value, "a chunk has {} columns, and its schema {}", whole.n_children, schema_.columns.size());
  for (const std::size_t i : plan_.reads) {
    const ColumnType& type = schema_.columns[i];
    check_array(schema_.is_table ? whole.children[i] : &whole, schema_.is_table ? whole.offset + whole.length : 0,
                is_text(type.value) ? 3 : 2, "the column '" + type.name + "'");
  }
}

Chunks::Slice Chunks::column_of(const ArrowDeviceArray& chunk, std::size_t index) const {
  const ArrowArray& whole = chunk.array;
  if (!schema_.is_table) return {whole, whole.offset, whole.length, is_on_gpu(chunk)};
  return {*whole.children[index], whole.offset + whole.children[index]->offset, whole.length, is_on_gpu(chunk)};
}

void Chunks::add_arguments(const ArrowDeviceArray& chunk, rt::Arguments& arguments) {
  if (!scratch_.empty()) device_.synchronize_stream(stream_);
  scratch_.clear();
  if (chunk.device_type != ARROW_DEVICE_CPU && chunk.sync_event != nullptr) {
    auto* const event = *static_cast<const rt::Event*>(chunk.sync_event);
    // The host reads the offsets of a chunk in its own memory.
    is_on_gpu(chunk) ? device_.wait(stream_, event) : device_.synchronize_event(event);
  }
  add_validity({chunk.array, chunk.array.offset, chunk.array.length, is_on_gpu(chunk)}, has_null_rows_, arguments);
  arguments.group(2);
  for (const std::size_t i : plan_.reads) {
    const std::size_t before = arguments.types.size();
    add_validity(column_of(chunk, i), has_nulls_[i], arguments);
    add_values(column_of(chunk, i), schema_.columns[i], arguments);
    arguments.group(arguments.types.size() - before);
  }
}

void Chunks::add_validity(const Slice& slice, bool is_needed, rt::Arguments& arguments) {
  if (!is_needed) {
    arguments.add_constant(Type());
  } else if (has_bitmap(slice.array)) {
    arguments.add_pointer(Scalar::UInt8, bits(slice, 0));
  } else {
    const std::int64_t bytes = slice.length / 8 + 2;
    std::byte* const all_valid = scratch(bytes);
    device_.fill(all_valid, 0xFF, bytes, stream_);
    arguments.add_pointer(Scalar::UInt8, all_valid);
  }
  arguments.add(Number::of(slice.offset % 8));
}

void Chunks::add_values(const Slice& slice, const ColumnType& type, rt::Arguments& arguments) {
  switch (type.encoding) {
    case Encoding::Bits: return arguments.add_pointer(Scalar::UInt8, bits(slice, 1));
    case Encoding::Offsets32: return add_characters(slice, Scalar::Int32, arguments);
    case Encoding::Offsets64: return add_characters(slice, Scalar::Int64, arguments);
    case Encoding::Views: return add_view_buffers(slice, arguments);
    case Encoding::Fixed: break;
  }
  const std::int64_t size = type.value.item_size();
  arguments.add_pointer(type.value, reach(slice, 1, slice.offset * size, slice.length * size, type.value.alignment()));
}

void Chunks::add_characters(const Slice& slice, Scalar offset_type, rt::Arguments& arguments) {
  const int size = byte_size(offset_type);
  arguments.add_pointer(offset_type, reach(slice, 1, slice.offset * size, (slice.length + 1) * size, size));
  if (slice.on_gpu) return arguments.add_pointer(Scalar::UInt8, slice.array.buffers[2]);
  const auto offset_at = [&](std::int64_t row) {
    const std::byte* const address =
        static_cast<const std::byte*>(slice.array.buffers[1]) + (slice.offset + row) * size;
    const std::uint64_t bits = Number::load(offset_type, address).bits[0];
    return size == 4 ? static_cast<std::int32_t>(bits) : static_cast<std::int64_t>(bits);
  };
  const std::int64_t first = offset_at(0);
  const std::int64_t end = offset_at(slice.length);
  if (first < 0 || end < first) fail(ErrorKind::Value, "a string column's offsets run from {} to {}", first, end);
  arguments.add_pointer(Scalar::UInt8, reach(slice, 2, first, end - first, 1));
  // Only the slice's characters may have been copied, and the offsets count from the buffer's start.
  arguments.words.back() -= first;
}

void Chunks::add_view_buffers(const Slice& slice, rt::Arguments& arguments) {
  arguments.add_pointer(Scalar::Int32, reach(slice, 1, slice.offset * kViewBytes, slice.length * kViewBytes, 4));
  // The buffers of characters come next, and the last buffer holds their sizes.
  const std::int64_t last = slice.array.n_buffers - 1;
  const auto* const sizes = static_cast<const std::int64_t*>(slice.array.buffers[last]);
  if (last > 2 && sizes == nullptr) fail(ErrorKind::Value, "a string column lacks the sizes of its buffers");
  std::vector<const void*> addresses;
  for (std::int64_t i = 2; i < last; ++i)
    addresses.push_back(slice.on_gpu ? slice.array.buffers[i] : reach(slice, i, 0, sizes[i - 2], 1));
  const std::int64_t bytes = std::ssize(addresses) * byte_size(Scalar::UInt64);
  std::byte* const table = scratch(bytes);
  device_.copy(table, static_cast<const void*>(addresses.data()), bytes, stream_);
  device_.synchronize_stream(stream_);
  arguments.add_pointer(Scalar::UInt64, table);
}

const std::byte* Chunks::bits(const Slice& slice, std::int64_t buffer) {
  return reach(slice, buffer, slice.offset / 8, (slice.offset % 8 + slice.length + 7) / 8, 1);
}

const std::byte* Chunks::reach(const Slice& slice, std::int64_t buffer, std::int64_t first, std::int64_t bytes,
                               int alignment) {
  if (bytes <= 0) return nullptr;
  if (slice.array.buffers[buffer] == nullptr) fail(ErrorKind::Value, "buffer {} of an Arrow array is missing", buffer);
  const std::byte* const address = static_cast<const std::byte*>(slice.array.buffers[buffer]) + first;
  const bool is_addressable = slice.on_gpu || device_.info().target == Target::Cpu;
  if (is_addressable && reinterpret_cast<std::uintptr_t>(address) % alignment == 0) return address;
  std::byte* const copy = scratch(bytes);
  device_.copy(copy, address, bytes, stream_);
  return copy;
}

std::byte* Chunks::scratch(std::int64_t bytes) { return scratch_.emplace_back(device_.allocate(bytes)).get(); }

}  // namespace kukri::rows
