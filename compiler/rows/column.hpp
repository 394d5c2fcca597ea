// The column that applying a row function gives.
#pragma once

#include <mutex>

#include "compiler/rows/schema.hpp"
#include "runtime/launch/device.hpp"
#include "runtime/support/fork.hpp"

namespace kukri::rows {

struct Column {
  std::size_t bytes() const;
  std::byte* validity() const { return memory.get(); }
  std::byte* values() const;

  Column on_host() const;
  /// The array shares the memory.
  void export_to(ArrowDeviceArray& out) const;

  ColumnType type;
  std::int64_t length = 0;
  rt::Device* gpu = nullptr;  ///< Null for host memory.
  std::shared_ptr<std::byte> memory = {};
};

/// Keeps the memory of the last GPU column that was released, since allocating there takes longer than most kernels.
class Recycler : public std::enable_shared_from_this<Recycler> {
 public:
  std::shared_ptr<std::byte> allocate(rt::Device& device, std::size_t bytes);

 private:
  struct Block {
    rt::Device* device = nullptr;
    std::size_t bytes = 0;
    std::shared_ptr<std::byte> memory;
  };

  Block swap(Block block);

  rt::ShortMutex mutex_;
  Block spare_;
};

}  // namespace kukri::rows
