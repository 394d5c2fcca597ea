#include "runtime/cuda/pool.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/cuda/callbacks.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/support/environment.hpp"

namespace kukri::rt::cuda {
namespace {

constexpr std::size_t kShareOfDevice = 8;
constexpr std::size_t kMostKeptBlocks = 4096;
constexpr std::size_t kMostUnusableBytes = std::size_t{1} << 30;
/// How many blocks of about the right size an allocation looks at.
constexpr int kMostTried = 64;
constexpr std::size_t kKeptStreams = 64;

/// Sixteen sizes for each power of two, so that sizes which vary do not keep needing a block that is a little larger.
/// A small block stays exact, for compute-sanitizer's sake, and a huge one for the device's.
std::size_t rounded_up(std::size_t bytes) {
  constexpr std::size_t kSmall = std::size_t{16} << 10, kHuge = std::size_t{256} << 20;
  if (bytes <= kSmall || bytes >= kHuge) return bytes;
  const std::size_t step = std::bit_floor(bytes) / 16;
  return (bytes + step - 1) / step * step;
}

/// The driver itself rounds up to 512 bytes.
std::size_t largest_fit(std::size_t bytes) { return bytes + std::max<std::size_t>(bytes / 8, 512); }

std::size_t read_limit() {
  if (const std::optional<std::int64_t> bytes = read_bytes_setting(Setting::PoolBytes)) return *bytes;
  std::size_t free = 0;
  std::size_t total = 0;
  const RelaxedCapture relaxed;
  KUKRI_CUDA(cuMemGetInfo_v2, &free, &total);
  return total / kShareOfDevice;
}

void wait_on_host(Fences& all, const std::vector<std::shared_ptr<Fence>>& fences) {
  const RelaxedCapture relaxed;
  for (const std::shared_ptr<Fence>& fence : fences) {
    if (fence->has_passed()) continue;
    if (all.close()) {
      KUKRI_CUDA(cuEventSynchronize, fence->event);
      continue;
    }
    // Freeing is the one wait that a capture allows.
    Address scrap = 0;
    KUKRI_CUDA(cuMemAlloc_v2, &scrap, 1);
    KUKRI_CUDA(cuMemFree_v2, scrap);
  }
}

}  // namespace

Pool::Pool(const Era& era, Fences& fences, Lulls& lulls)
    : era_(era), fences_(fences), lulls_(lulls), limit_(read_limit()) {}

std::shared_ptr<std::byte> Pool::allocate(std::size_t bytes, MemoryKind kind, std::optional<StreamHandle> stream) {
  has_blocks_.store(true, std::memory_order_relaxed);
  if (stream) has_ordered_blocks_.store(true, std::memory_order_relaxed);
  if (Block* const spare = kind == MemoryKind::Device ? take_spare(bytes, stream) : nullptr) return hand_out(*spare);
  // On a GPU that is never idle, this wait is what bounds the pool.
  std::unique_lock lock(mutex_);
  const bool holds_too_much =
      is_over_limit() || unusable_bytes_ > kMostUnusableBytes || unusable_.size() > kMostKeptBlocks;
  lock.unlock();
  if (holds_too_much && !has_callbacks() && !lulls_.has_waiter()) give_back(limit_);
  const Reach reach = stream ? Reach::Kukri : Reach::Process;
  Block* block = take_from_driver(kind == MemoryKind::Device && limit_ > 0 ? rounded_up(bytes) : bytes, kind, reach);
  if (block == nullptr) {
    lulls_.force();  // A dropped kernel may hold arrays.
    trim();
    block = take_from_driver(bytes, kind, reach);
  }
  return block != nullptr ? hand_out(*block) : nullptr;
}

std::shared_ptr<std::byte> Pool::hand_out(Block& block) {
  return {reinterpret_cast<std::byte*>(block.address), [this, &block](std::byte*) { drop(block); }};
}

Pool::Block* Pool::take_spare(std::size_t bytes, std::optional<StreamHandle> stream) {
  const std::optional<StreamId> running = stream ? id_of(*stream) : std::nullopt;
  const StreamId own = running.value_or(StreamId::Legacy);
  // A fence may lie behind a kernel that is waiting for the very work that the new owner is about to queue.
  const bool may_be_early = running && !has_callbacks() && !lulls_.has_waiter();
  const auto allows = [&](const std::shared_ptr<Fence>& fence) {
    const bool is_in_order = fence->stream == own || fence->stream == StreamId::Legacy;
    return (may_be_early && is_in_order && fence->state != Fence::State::Recording) || fence->has_passed();
  };
  const std::lock_guard lock(mutex_);
  auto next = spare_.lower_bound({bytes, 0});
  for (int tried = 0; limit_ > 0 && tried < kMostTried && next != spare_.end(); ++tried, ++next) {
    Block& block = *next->second;
    if (block.size > largest_fit(bytes)) break;
    if (!std::ranges::all_of(block.fences, allows)) continue;
    spare_.erase(next);
    kept_bytes_ -= block.size;
    std::erase_if(block.fences, [](const auto& fence) { return fence->state == Fence::State::Passed; });
    block.streams.clear();
    if (own != StreamId::Legacy && std::ranges::count(block.fences, own, &Fence::stream) > 0) {
      block.streams.push_back(own);
      has_early_reuse_ = true;
    }
    block.is_live = true;
    block.reach = stream ? Reach::Kukri : Reach::Process;
    return &block;
  }
  return nullptr;
}

Pool::Block* Pool::take_from_driver(std::size_t bytes, MemoryKind kind, Reach reach) {
  const RelaxedCapture relaxed;
  Address address = 0;
  Result result = kSuccess;
  if (kind == MemoryKind::Pinned) {
    void* host = nullptr;
    result = driver().cuMemHostAlloc(&host, bytes, kHostAllocPortable | kHostAllocMapped);
    address = reinterpret_cast<Address>(host);
  } else if (kind == MemoryKind::Managed) {
    result = driver().cuMemAllocManaged(&address, bytes, kAttachGlobal);
  } else {
    result = driver().cuMemAlloc_v2(&address, bytes);
  }
  if (result == kOutOfMemory) return nullptr;
  check(result, "allocating memory");
  const std::lock_guard lock(mutex_);
  return &blocks_.insert_or_assign(address, Block{address, bytes, kind, reach}).first->second;
}

Pool::Block* Pool::live_block_at(Address address) {
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return nullptr;
  Block& block = std::prev(after)->second;
  return block.is_live && address - block.address < block.size ? &block : nullptr;
}

bool Pool::is_device_memory(Address address) {
  const std::lock_guard lock(mutex_);
  const Block* const block = live_block_at(address);
  return block != nullptr && block->kind == MemoryKind::Device;
}

void Pool::expose(Address address, Reach reach) {
  std::unique_lock lock(mutex_);
  Block* const block = live_block_at(address);
  if (block == nullptr) return;
  block->reach = std::max(block->reach, reach);
  const std::vector<std::shared_ptr<Fence>> inherited = block->fences;
  lock.unlock();
  wait_on_host(fences_, inherited);
}

std::optional<StreamId> Pool::admit(StreamHandle stream, std::span<const std::uint64_t> words) {
  const std::optional<StreamId> running = id_of(stream);
  if (!running) lend_to_graph(stream, words);
  if (!running || !has_ordered_blocks_.load(std::memory_order_relaxed)) return std::nullopt;
  const StreamId id = *running;
  const bool in_legacy = id == StreamId::Legacy;
  // Every block counts as used in the legacy stream, so that most programs need no search.
  if (in_legacy && !has_early_reuse_.load(std::memory_order_relaxed)) return id;
  fences_.keep_closed();
  std::vector<std::shared_ptr<Fence>> awaited;
  std::unique_lock lock(mutex_);
  for (const std::uint64_t word : words) {
    Block* const block = live_block_at(word);
    if (block == nullptr || block->reach != Reach::Kukri) continue;
    if (!in_legacy && std::ranges::count(block->streams, id) == 0) {
      // A block that lives long may see any number of streams.
      if (block->streams.size() >= kKeptStreams)
        std::erase_if(block->streams, [this](StreamId each) { return fences_.latest(each) == nullptr; });
      block->streams.push_back(id);
    }
    std::erase_if(block->fences, [id](const auto& fence) { return fence->stream != id && fence->has_passed(); });
    std::ranges::copy_if(block->fences, std::back_inserter(awaited), [id](auto& fence) { return fence->stream != id; });
  }
  lock.unlock();
  for (const std::shared_ptr<Fence>& fence : awaited) {
    if (fence->state == Fence::State::Open) {
      wait_on_host(fences_, {fence});
    } else {
      KUKRI_CUDA(cuStreamWaitEvent, stream, fence->event, 0);
    }
  }
  return id;
}

void Pool::lend_to_graph(StreamHandle stream, std::span<const std::uint64_t> words) {
  std::vector<Block*> lent;
  for (const std::uint64_t word : words) {
    expose(word, Reach::Process);
    const std::lock_guard lock(mutex_);
    if (Block* const block = live_block_at(word)) ++lent.emplace_back(block)->graphs;
  }
  if (lent.empty()) return;
  call_when_graph_ends(stream, [this, lent = std::move(lent)] {
    const std::lock_guard lock(mutex_);
    for (Block* const block : lent) {
      if (--block->graphs == 0 && !block->is_live) shelve(*block);
    }
  });
}

void Pool::drop(Block& block) noexcept {
  try {
    std::unique_lock lock(mutex_);
    block.is_live = false;
    if (block.graphs > 0) return;
    shelve(block);
    if (!is_over_limit()) return;
    lock.unlock();
    if (is_in_callback() || era_.is_over()) return;
    const CurrentContext current(era_.context());
    lulls_.take_if_idle();
  } catch (const std::exception&) {
    return;  // The device is lost, and its memory with it. The next checked call says why.
  }
}

void Pool::shelve(Block& block) {
  block.drop = ++drops_;
  block.fences.clear();
  if (block.kind != MemoryKind::Device || block.reach == Reach::OtherProcesses) {
    unusable_.push_back(&block);
    unusable_bytes_ += block.size;
  } else if (block.reach == Reach::Process) {
    quarantined_.push_back(&block);
    kept_bytes_ += block.size;
  } else {
    block.streams.push_back(StreamId::Legacy);
    for (const StreamId stream : block.streams) {
      if (std::shared_ptr<Fence> fence = fences_.latest(stream)) block.fences.push_back(std::move(fence));
    }
    spare_.emplace(std::pair(block.size, ~block.drop), &block);
    kept_bytes_ += block.size;
  }
  if (unusable_.empty() && !is_over_limit()) return;
  if (!std::exchange(has_chore_, true)) lulls_.defer([this] { give_back(limit_); });
}

bool Pool::is_over_limit() const {
  return kept_bytes_ > limit_ || spare_.size() + quarantined_.size() > kMostKeptBlocks;
}

void Pool::end_quarantine(std::uint64_t drops) {
  const std::lock_guard lock(mutex_);
  std::erase_if(quarantined_, [&](Block* block) {
    return block->drop <= drops && spare_.emplace(std::pair(block->size, ~block->drop), block).second;
  });
}

std::size_t Pool::held_bytes() {
  const std::lock_guard lock(mutex_);
  std::size_t bytes = kept_bytes_;
  for (const Block* const block : unusable_) bytes += block->kind == MemoryKind::Device ? block->size : 0;
  return bytes;
}

void Pool::give_back(std::size_t kept_bytes) {
  const std::lock_guard freeing(freeing_);
  std::unique_lock lock(mutex_);
  has_chore_ = false;
  std::vector<Block*> leaving = std::exchange(unusable_, {});
  unusable_bytes_ = 0;
  if (kept_bytes_ > kept_bytes || is_over_limit()) {
    // The latest stay. They leave a quarter of the room, so that the next drop is not over the limit again.
    std::vector<Block*> all = quarantined_;
    for (const auto& [key, block] : spare_) all.push_back(block);
    std::ranges::sort(all, std::greater(), &Block::drop);
    std::size_t count = 0;
    kept_bytes_ = 0;
    for (Block* const block : all) {
      if (kept_bytes_ + block->size <= kept_bytes / 4 * 3 && count < kMostKeptBlocks / 4 * 3) {
        kept_bytes_ += block->size;
        ++count;
        continue;
      }
      if (spare_.erase({block->size, ~block->drop}) == 0) std::erase(quarantined_, block);
      leaving.push_back(block);
    }
  }
  std::vector<std::pair<Address, MemoryKind>> freed;
  for (const Block* const block : leaving) blocks_.erase(freed.emplace_back(block->address, block->kind).first);
  lock.unlock();
  release(era_, [&freed](const Driver& api) {
    for (const auto& [address, kind] : freed)
      kind == MemoryKind::Pinned ? api.cuMemFreeHost(reinterpret_cast<void*>(address)) : api.cuMemFree_v2(address);
  });
}

}  // namespace kukri::rt::cuda
