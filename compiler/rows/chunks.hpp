// From the buffers of Arrow arrays to the kernel's arguments.
#pragma once

#include "compiler/rows/plan.hpp"
#include "runtime/launch/arguments.hpp"

namespace kukri::rows {

/// The chunks of one call, which it only borrows.
class Chunks {
 public:
  /// Throws unless they suit the schema, in the columns that the plan reads, and the device can use them.
  Chunks(const Schema& schema, const Plan& plan, std::span<const ArrowDeviceArray> chunks, rt::Device& device,
         rt::Stream stream);

  std::int64_t rows() const { return rows_; }
  bool any_on_gpu() const { return any_on_gpu_; }
  /// Appends the kernel's `rows` and columns for one of the chunks. They hold until the next call.
  void add_arguments(const ArrowDeviceArray& chunk, rt::Arguments& arguments);

 private:
  /// The part of an array that a chunk covers.
  struct Slice {
    const ArrowArray& array;
    std::int64_t offset, length;
    bool on_gpu;
  };

  void check(const ArrowDeviceArray& chunk) const;
  Slice column_of(const ArrowDeviceArray& chunk, std::size_t index) const;
  void add_validity(const Slice& slice, bool is_needed, rt::Arguments& arguments);
  void add_values(const Slice& slice, const ColumnType& type, rt::Arguments& arguments);
  void add_characters(const Slice& slice, Scalar offset_type, rt::Arguments& arguments);
  void add_view_buffers(const Slice& slice, rt::Arguments& arguments);
  const std::byte* bits(const Slice& slice, std::int64_t buffer);
  /// Where the kernel finds these bytes of a buffer.
  const std::byte* reach(const Slice& slice, std::int64_t buffer, std::int64_t first, std::int64_t bytes,
                         int alignment);
  std::byte* scratch(std::int64_t bytes);

  const Schema& schema_;
  const Plan& plan_;
  rt::Device& device_;
  rt::Stream stream_;
  std::int64_t rows_ = 0;
  bool any_on_gpu_ = false;
  // One kernel serves every chunk, so it takes a bitmap wherever any chunk has one.
  bool has_null_rows_ = false;
  std::vector<bool> has_nulls_;
  std::vector<std::shared_ptr<std::byte>> scratch_;
};

}  // namespace kukri::rows
