#include "compiler/rows/column.hpp"

#include <bit>
#include <utility>

#include "compiler/rows/kernels.hpp"

namespace kukri::rows {
namespace {

/// With room to spare, so that the values start a cache line and even an empty column has addresses.
std::size_t bitmap_bytes(std::int64_t length) {
  constexpr std::int64_t kLine = 256;
  return (length / 8 / kLine + 1) * kLine;
}

std::int64_t count_nulls(const Column& column) {
  const auto* const words = reinterpret_cast<const std::uint32_t*>(column.validity());
  std::int64_t nulls = column.length;
  for (std::int64_t i = 0; i * kWordBits < column.length; ++i) nulls -= std::popcount(words[i]);
  return nulls;
}

struct Exported {
  std::shared_ptr<std::byte> memory;
  const void* buffers[2];
};

}  // namespace

std::size_t Column::bytes() const {
  return bitmap_bytes(length) +
         (type.encoding == Encoding::Bits ? bitmap_bytes(length) : length * type.value.item_size());
}

std::byte* Column::values() const { return memory.get() + bitmap_bytes(length); }

Column Column::on_host() const {
  if (gpu == nullptr) return *this;
  Column copy{type, length, nullptr, rt::open_device(Target::Cpu).allocate(bytes())};
  gpu->copy(copy.memory.get(), memory.get(), bytes(), nullptr);
  gpu->synchronize_stream(nullptr);
  return copy;
}

void Column::export_to(ArrowDeviceArray& out) const {
  auto* const exported = new Exported{memory, {validity(), values()}};
  const auto release = [](ArrowArray* array) {
    delete static_cast<Exported*>(array->private_data);
    array->release = nullptr;
  };
  const bool is_host = gpu == nullptr;
  out = {{length, is_host ? count_nulls(*this) : -1, 0, 2, 0, exported->buffers, nullptr, nullptr, release, exported},
         is_host ? -1 : gpu->info().ordinal,
         is_host ? ARROW_DEVICE_CPU : ARROW_DEVICE_CUDA,
         nullptr,
         {}};
}

std::shared_ptr<std::byte> Recycler::allocate(rt::Device& device, std::size_t bytes) {
  Block block = swap({});
  if (block.device == &device && bytes <= block.bytes && block.bytes / 2 <= bytes) {
    device.synchronize();  // As freeing would have: its last owner may have left work queued.
  } else {
    block.memory.reset();
    block = {&device, bytes, device.allocate(bytes)};
  }
  return {block.memory.get(), [block, owner = weak_from_this()](std::byte*) {
            if (const std::shared_ptr<Recycler> recycler = owner.lock()) recycler->swap(block);
          }};
}

Recycler::Block Recycler::swap(Block block) {
  const std::lock_guard lock(mutex_);
  return std::exchange(spare_, std::move(block));
}

}  // namespace kukri::rows
