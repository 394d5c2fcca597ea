#include "runtime/cuda/staged_copier.hpp"

#include <algorithm>
#include <cstring>
#include <future>
#include <span>
#include <system_error>

#include "runtime/cuda/queries.hpp"
#include "runtime/launch/device.hpp"
#include "runtime/support/cores.hpp"

namespace kukri::rt::cuda {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{1} << 20;
/// Below this, starting threads takes what they save.
constexpr std::size_t kFewestBytes = std::size_t{8} << 20;
constexpr int kMostLanes = 12;

void queue(void* to, const void* from, std::size_t bytes, StreamHandle stream, EventHandle then) {
  KUKRI_CUDA(cuMemcpyAsync, reinterpret_cast<Address>(to), reinterpret_cast<Address>(from), bytes, stream);
  KUKRI_CUDA(cuEventRecord, then, stream);
}

}  // namespace

struct StagedCopier::Transfer {
  struct Piece {
    std::size_t offset = 0, bytes = 0;
  };

  /// It has no bytes if none are left.
  Piece take() {
    const std::size_t offset = std::min(taken.fetch_add(kPieceBytes), bytes);
    return {offset, std::min(kPieceBytes, bytes - offset)};
  }

  std::byte* to;
  const std::byte* from;
  std::size_t bytes;
  StreamHandle stream;
  std::atomic<std::size_t> taken = 0;
};

void StagedCopier::upload(Transfer& transfer, Lane lane) {
  for (Transfer::Piece piece = transfer.take(); piece.bytes > 0; piece = transfer.take()) {
    KUKRI_CUDA(cuEventSynchronize, lane[0].last_use);
    std::memcpy(lane[0].memory, transfer.from + piece.offset, piece.bytes);
    queue(transfer.to + piece.offset, lane[0].memory, piece.bytes, transfer.stream, lane[0].last_use);
    std::swap(lane[0], lane[1]);
  }
  for (const Buffer& buffer : lane) KUKRI_CUDA(cuEventSynchronize, buffer.last_use);
}

void StagedCopier::download(Transfer& transfer, Lane lane) {
  Transfer::Piece arriving;
  do {
    const Transfer::Piece next = transfer.take();
    if (next.bytes > 0)
      queue(lane[0].memory, transfer.from + next.offset, next.bytes, transfer.stream, lane[0].last_use);
    if (arriving.bytes > 0) {
      KUKRI_CUDA(cuEventSynchronize, lane[1].last_use);
      std::memcpy(transfer.to + arriving.offset, lane[1].memory, arriving.bytes);
    }
    std::swap(lane[0], lane[1]);
    arriving = next;
  } while (arriving.bytes > 0);
}

void StagedCopier::add_lanes(std::size_t count) {
  while (lanes_.size() < count) {
    void* memory = nullptr;
    const Result result = driver().cuMemHostAlloc(&memory, 2 * kPieceBytes, 0);
    if (result == kOutOfMemory) return;
    check(result, "cuMemHostAlloc");
    Lane lane = {Buffer{static_cast<std::byte*>(memory)}, Buffer{static_cast<std::byte*>(memory) + kPieceBytes}};
    for (Buffer& buffer : lane) KUKRI_CUDA(cuEventCreate, &buffer.last_use, kEventNoTiming);
    lanes_.push_back(lane);
  }
}

bool StagedCopier::copy(void* to, const void* from, std::size_t bytes, StreamHandle stream) {
  // To another thread, that handle means another stream.
  if (bytes < kFewestBytes || is_per_thread(stream) || is_capturing(stream)) return false;
  const Place target = place_of(to);
  const Place source = place_of(from);
  const bool is_upload = target.ordinal && source.is_pageable;
  if ((!is_upload && !(source.ordinal && target.is_pageable)) || is_busy_.test_and_set()) return false;
  const auto clear = [](std::atomic_flag* flag) { flag->clear(); };
  const std::unique_ptr<std::atomic_flag, decltype(clear)> busy(&is_busy_, clear);
  const RelaxedCapture relaxed;
  const std::size_t wanted =
      std::min<std::size_t>(std::clamp(core_count() - 2, 2, kMostLanes), bytes / kPieceBytes / 2);
  add_lanes(wanted);
  if (lanes_.empty()) return false;
  KUKRI_CUDA(cuStreamSynchronize, stream);  // Or every thread would spin for as long.

  Transfer transfer{static_cast<std::byte*>(to), static_cast<const std::byte*>(from), bytes, stream};
  const auto move_pieces = [&](const Lane& lane) {
    const CurrentContext current(context_);
    const RelaxedCapture in_this_thread;
    is_upload ? upload(transfer, lane) : download(transfer, lane);
  };
  std::vector<std::future<void>> others;
  for (const Lane& lane : std::span(lanes_).first(std::min(wanted, lanes_.size())).subspan(1)) {
    try {
      others.push_back(std::async(std::launch::async, move_pieces, lane));
    } catch (const std::system_error&) {
      break;  // Those that have started share the pieces.
    }
  }
  move_pieces(lanes_.front());
  for (std::future<void>& each : others) each.get();
  return true;
}

}  // namespace kukri::rt::cuda
