// The cost model. It adds up what a plan asks of each part of a GPU, and takes a soft maximum. Its numbers are an
// H100's, for one multiprocessor and one clock cycle. It only has to rank plans: a hot kernel's best few are then
// timed.
#include <bit>
#include <cmath>

#include "compiler/passes/regroup/prospect.hpp"

namespace kukri::passes::regroup {
namespace {

using rt::cpu::kWarpSize;

constexpr double kIssuedInCycle = 3.6;
constexpr double kCacheBytesInCycle = 30, kMemoryBytesInCycle = 17;
constexpr double kCyclesToStartBlock = 140;
constexpr double kMemoryLatency = 750, kCacheLatency = 250;
/// For all the multiprocessors: atomic updates take turns at an address, and at a line. Each has a cost of its
/// own too, which is higher if the lanes share their address.
constexpr double kCyclesForTurn = 3;
constexpr double kCyclesForLine = 4, kCyclesForUpdate = 0.02, kCyclesForLanesUpdate = 0.18;
/// A store that fills only a part of a sector costs as much as this many bytes.
constexpr double kBytesForPartOfSector = 100;
/// Memory is this much slower for pieces that are shorter than a line.
constexpr double kCostOfShortPieces = 1.6;
/// What a large patch costs beyond what is counted, such as registers: for each point, and for each instruction.
constexpr double kCostOfPoint = 0.002, kCostOfLength = 0.0002;
constexpr double kResidentThreads = 2048, kResidentBlocks = 32, kRegisters = 65536, kSharedBytes = 220 << 10;
constexpr int kVectorBytes = 16, kSectorBytes = 32, kLineBytes = 128;
/// Of a loop that is not unrolled whole.
constexpr double kPassesTogether = 4;

/// The addresses that some strides reach from one element, each a number of times.
class Footprint {
 public:
  void add(std::int64_t stride, double count) {
    if (stride == 0 || count <= 1 || size_ == steps_.size()) return;
    for (auto& [known, so_far] : std::span(steps_).first(size_)) {
      if (known != stride) continue;
      so_far += count - 1;
      return;
    }
    steps_[size_++] = {stride, count};
    std::ranges::sort(std::span(steps_).first(size_));
  }

  /// It is this many pieces, each this long, where gaps shorter than `granule` do not count.
  std::pair<double, double> pieces(double bytes, double granule) const {
    double count = 1;
    for (const auto& [stride, times] : std::span(steps_).first(size_)) {
      const auto step = static_cast<double>(stride);
      if (step < bytes + granule) {
        bytes += step * (times - 1);
      } else {
        count *= times;
      }
    }
    return {count, bytes};
  }

  double granules(double bytes, double granule) const {
    const auto [count, length] = pieces(bytes, granule - bytes + 1);
    return count * std::ceil(length / granule);
  }

  /// The widest access, up to a vector, that every piece is aligned for.
  int widest(int bytes, std::int64_t alignment) const {
    std::int64_t length = bytes;
    for (const auto& [stride, times] : std::span(steps_).first(size_)) {
      if (stride <= length) {
        length += stride * static_cast<std::int64_t>(times - 1);
      } else {
        alignment |= stride;
      }
    }
    return std::max(bytes, 1 << std::countr_zero(static_cast<std::uint64_t>(alignment | length | kVectorBytes)));
  }

 private:
  std::array<std::pair<std::int64_t, double>, 12> steps_{};
  std::size_t size_ = 0;
};

class Estimate {
 public:
  Estimate(const Prospect& prospect, const Plan& plan)
      : prospect_(prospect),
        space_(prospect.space),
        plan_(plan),
        processors_(space_.premises.sample().processors),
        staged_(prospect.staged_loops(plan)),
        swept_(swept_axes(prospect.tallies, plan)),
        warps_(std::ceil(1.0 * plan.threads() / kWarpSize)) {
    double kept_tiles = 1;
    for (const std::size_t axis : plan.order) {
      const Share& share = plan.shares[axis];
      const double count = std::ceil(static_cast<double>(space_.extent(axis)) / share.tile());
      tiles_ *= count;
      if (!has_axis(swept_, axis)) kept_tiles *= count;
      // The threads of a tile that sticks out take their points one by one, unless the edge falls between them.
      if (plan.chunk == 0 && share.repeats > 1 && space_.extent(axis) % share.tile() != 0) slowdown_ += 1 / count;
    }
    blocks_ =
        swept_ == 0
            ? tiles_
            : std::clamp(static_cast<double>(sweeping_blocks(prospect.tallies, plan, static_cast<int>(processors_))),
                         kept_tiles, tiles_);
  }

  double cycles() {
    instructions_ = 6 + 5.0 * static_cast<double>(plan_.order.size());
    for (const auto& [axes, count] : prospect_.traffic.work) instructions_ += count * copies_in_patch(plan_, axes);
    for (const Stream& stream : prospect_.traffic.streams) add(stream);
    double rounds = rounds_;
    for (const auto& [loop, count] : loop_rounds_) rounds += count;

    const double registers = std::max(prospect_.registers_for(plan_) + 6, 32.0);
    const double resident = std::max(
        std::floor(std::min({kResidentBlocks, kResidentThreads / kWarpSize / warps_,
                             kRegisters / registers / kWarpSize / warps_, kSharedBytes / (shared_bytes_ + 1)})),
        1.0);
    // For the busiest multiprocessor.
    const double blocks = std::ceil(blocks_ / processors_);
    const double tiles = blocks * tiles_ / blocks_;
    const double parts[] = {tiles * warps_ * instructions_ / kIssuedInCycle,
                            tiles * warps_ * wavefronts_,
                            tiles * cache_bytes_ / kCacheBytesInCycle,
                            memory_bytes_ / kMemoryBytesInCycle / processors_,
                            blocks * kCyclesToStartBlock,
                            tiles / std::min(resident, blocks) * (rounds + 2 * instructions_),
                            turns_};
    double sum = 0;
    for (const double part : parts) sum += part * part * part;
    if (plan_.chunk == 0 && plan_.patch() > 1)
      slowdown_ += kCostOfPoint * plan_.patch() + kCostOfLength * prospect_.length_for(plan_);
    return std::cbrt(sum) * slowdown_;
  }

 private:
  const StagedArray* staged_as(const Stream& stream) const {
    const ir::ValueId pointer = prospect_.survey.body[stream.instruction].operands.front();
    for (const StagedLoop& loop : staged_) {
      const auto found = std::ranges::find(loop.arrays, pointer, &StagedArray::pointer);
      if (found != loop.arrays.end()) return &*found;
    }
    return nullptr;
  }

  /// For the first `left` lanes of a warp.
  template <class Stride>
  Footprint across_lanes(Stride stride_of, double left = kWarpSize) const {
    Footprint lanes;
    for (const std::size_t axis : plan_.order) {
      const Share& share = plan_.shares[axis];
      lanes.add(stride_of(axis) * share.run, std::ceil(std::min<double>(share.threads, left)));
      left /= share.threads;
    }
    return lanes;
  }

  void add(const Stream& stream) {
    double passes = 1;
    Footprint tile, whole;
    for (const auto& [stride, steps] : stream.box)
      tile.add(stride, static_cast<double>(steps.second - steps.first + 1));
    for (const Repeat& repeat : stream.loops) {
      passes *= repeat.passes;
      tile.add(repeat.stride, repeat.passes);
      whole.add(repeat.stride, repeat.passes);
    }
    for (const std::size_t axis : plan_.order) {
      tile.add(stream.strides[axis],
               static_cast<double>(std::min<std::int64_t>(plan_.shares[axis].tile(), space_.extent(axis))));
      whole.add(stream.strides[axis], static_cast<double>(space_.extent(axis)));
    }
    if (stream.kind == Stream::Kind::Atomic)
      return add_atomic(stream, passes, whole.granules(stream.bytes, stream.bytes));
    const StagedArray* const staged = staged_as(stream);
    if (!stream.is_neighbour)
      memory_bytes_ += whole.granules(stream.bytes, kSectorBytes) * kSectorBytes *
                       (has_short_pieces(stream, staged) ? kCostOfShortPieces : 1);
    if ((stream.kind == Stream::Kind::Load || staged != nullptr) && !stream.is_neighbour) {
      // Short pieces are dearer by the byte.
      const auto [count, length] = tile.pieces(stream.bytes, kSectorBytes - stream.bytes + 1);
      cache_bytes_ += count * (std::ceil(length / kSectorBytes) + 0.5) * kSectorBytes;
    }
    staged != nullptr ? add_staged(stream, *staged, passes) : add_direct(stream);
  }

  /// Of what a block reads at one time.
  bool has_short_pieces(const Stream& stream, const StagedArray* staged) const {
    Footprint now;
    for (const auto& [stride, steps] : stream.box) now.add(stride, static_cast<double>(steps.second - steps.first + 1));
    for (const std::size_t axis : plan_.order) now.add(stream.strides[axis], plan_.shares[axis].tile());
    for (const Repeat& repeat : stream.loops) {
      const bool is_staged = staged != nullptr && &repeat == &stream.loops.front();
      now.add(repeat.stride,
              is_staged ? plan_.chunk : std::min(repeat.passes, repeat.is_unrolled ? repeat.passes : kPassesTogether));
    }
    return now.pieces(stream.bytes, kSectorBytes).second < kLineBytes;
  }

  void add_direct(const Stream& stream) {
    if (stream.is_neighbour) return;
    // What lies on either side of a thread's runs is loaded an element at a time.
    std::int64_t closest = INT64_MAX;
    std::int64_t alignment = stream.may_be_aligned ? 0 : 1;
    Footprint core, all;
    for (const std::size_t axis : plan_.order) {
      const Share& share = plan_.shares[axis];
      core.add(stream.strides[axis], share.run);
      core.add(stream.strides[axis] * share.run * share.threads, share.repeats);
      alignment |= stream.strides[axis] * share.run;
      if (stream.strides[axis] != 0) closest = std::min(closest, stream.strides[axis]);
    }
    all = core;
    double most = stream.members * core.granules(stream.bytes, stream.bytes);
    const auto widen = [&](std::int64_t stride, double count) {
      all.add(stride, count);
      if (stride != closest) core.add(stride, count);
    };
    double times = 1;
    for (const Repeat& repeat : stream.loops) {
      // What a loop does not move is loaded before it.
      if (repeat.stride == 0 && times == 1 && stream.kind == Stream::Kind::Load) continue;
      double together = times == 1 && plan_.patch() <= kPassesTogether && prospect_.tallies.empty()
                            ? std::min(kPassesTogether, repeat.passes)
                            : 1;
      if (repeat.is_unrolled) together = repeat.passes;
      widen(repeat.stride, together);
      most *= together;
      times *= repeat.passes / together;
    }
    const bool has_halo =
        all.granules(stream.bytes, stream.bytes) > core.granules(stream.bytes, stream.bytes) || stream.members > 1;
    for (const auto& [stride, steps] : stream.box) widen(stride, static_cast<double>(steps.second - steps.first + 1));
    const int width = core.widest(stream.bytes, has_halo ? alignment : alignment | stream.offset);
    const double inner = core.granules(stream.bytes, stream.bytes);
    const double requests =
        times * std::min(inner * stream.bytes / width + all.granules(stream.bytes, stream.bytes) - inner, most);
    // A wide access is served for a part of the warp at a time.
    const double group = std::min(kLineBytes / width, kWarpSize);
    const double groups = requests * kWarpSize / group;
    const Footprint lanes = across_lanes([&](std::size_t axis) { return stream.strides[axis]; }, group);
    instructions_ += requests;
    wavefronts_ += groups * lanes.granules(width, kLineBytes);
    // The first cache does not keep what is written.
    if (stream.kind == Stream::Kind::Store) {
      const double sectors = lanes.granules(width, kSectorBytes);
      const bool fills_sectors =
          (stream.is_also_read && width < kVectorBytes) || lanes.pieces(width, 1).second >= kSectorBytes;
      cache_bytes_ += warps_ * groups *
                      (sectors * (fills_sectors ? kSectorBytes : kBytesForPartOfSector) +
                       0.5 * kSectorBytes * lanes.granules(width, kLineBytes));
    }
    if (stream.kind == Stream::Kind::Load && times > 1) wait_in(stream, times);
  }

  void add_staged(const Stream& stream, const StagedArray& array, double passes) {
    const Share& share = plan_.shares[array.axis];
    if (array.stream == &stream || stream.kind == Stream::Kind::Store) {
      const double moved = passes * std::ceil(1.0 * share.tile() * plan_.chunk / plan_.threads()) / plan_.chunk;
      const std::int64_t along = stream.loops.front().stride;
      const int width = array.is_along_passes ? plan_.chunk : share.tile();
      Footprint lanes;
      lanes.add(array.is_along_passes ? along : stream.strides[array.axis], std::min(width, kWarpSize));
      lanes.add(array.is_along_passes ? stream.strides[array.axis] : along, 1.0 * kWarpSize / width);
      instructions_ += 3 * moved + 12 * passes / plan_.chunk;
      wavefronts_ += moved * (lanes.granules(stream.bytes, kLineBytes) + 1.5);
      if (array.stream == &stream) shared_bytes_ += plan_.chunk * array.pitch(plan_) * stream.bytes;
      wait_in(stream, passes / plan_.chunk);
    }
    const int width = std::min(share.run * stream.bytes, kVectorBytes);
    const double requests = passes * share.patch() * stream.bytes / width;
    const Footprint lanes = across_lanes([&](std::size_t axis) { return axis == array.axis ? stream.bytes : 0; });
    instructions_ += requests;
    wavefronts_ += requests * lanes.granules(width, kLineBytes);
  }

  /// The loads of one loop are waited for together.
  void wait_in(const Stream& stream, double times) {
    const auto is_shared = [&](std::size_t axis) { return stream.strides[axis] == 0; };
    const double latency = std::ranges::any_of(plan_.order, is_shared) ? kCacheLatency : kMemoryLatency;
    double& rounds = loop_rounds_[stream.loops.front().loop];
    rounds = std::max(rounds, times * latency);
  }

  void add_atomic(const Stream& stream, double passes, double addresses) {
    const double updates = passes * plan_.patch();
    instructions_ += updates;
    const auto has_it = [&](const Tally& each) { return std::ranges::count(each.updates, stream.instruction) > 0; };
    const auto tally = std::ranges::find_if(prospect_.tallies, has_it);
    const Gathering place = tally != prospect_.tallies.end() ? tally->place_under(plan_) : Gathering::Nowhere;
    if (tally != prospect_.tallies.end() && tally->cells)
      addresses = std::min(addresses, static_cast<double>(tally->capacity));
    double applied = tiles_ * plan_.threads() * updates;
    if (place == Gathering::SharedMemory) {
      wavefronts_ += updates * (tally->type == Repr::I32 || tally->only_counts ? 3 : 12);
      applied = blocks_ * addresses;
    } else if (place == Gathering::Registers) {
      const unsigned kept = tally->kept_axes.value_or(0);
      const bool joins_lanes = plan_.threads() % kWarpSize == 0 && (kept & plan_.lane_axes()) == 0;
      applied = blocks_ * plan_.threads();
      if (joins_lanes) applied /= (kept & plan_.tiled_axes()) == 0 ? plan_.threads() : kWarpSize;
      instructions_ += (joins_lanes ? 20 : 4) * blocks_ / tiles_;
    }
    turns_ += kCyclesForTurn * applied / addresses;
    if (place == Gathering::Nowhere) {
      const bool lanes_share = stream.strides[plan_.order.front()] == 0;
      turns_ += applied * (kCyclesForLine * kLineBytes / stream.bytes / std::max(addresses, 1.0 * kLineBytes) +
                           (lanes_share ? kCyclesForLanesUpdate : kCyclesForUpdate));
    }
    const double sectors =
        across_lanes([&](std::size_t axis) { return stream.strides[axis]; }).granules(stream.bytes, kSectorBytes);
    cache_bytes_ += applied / tiles_ * 2 * (stream.bytes + sectors);
  }

  const Prospect& prospect_;
  const Space& space_;
  const Plan& plan_;
  double processors_;
  std::vector<StagedLoop> staged_;
  unsigned swept_;
  double warps_;  // In a block.
  double tiles_ = 1, blocks_ = 1, slowdown_ = 1;
  double instructions_ = 0, wavefronts_ = 0;  // For a warp and a tile. A wavefront is a cycle of the first cache.
  double rounds_ = 1.5 * kMemoryLatency;      // Cycles that it waits outside loops,
  std::map<const analysis::Loop*, double> loop_rounds_;  // and in each.
  double cache_bytes_ = 0, shared_bytes_ = 0;            // For a tile.
  double memory_bytes_ = 0, turns_ = 0;                  // For the launch.
};

}  // namespace

double estimate_cycles(const Prospect& prospect, const Plan& plan) { return Estimate(prospect, plan).cycles(); }

}  // namespace kukri::passes::regroup
