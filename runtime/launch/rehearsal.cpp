#include "runtime/launch/rehearsal.hpp"

#include <algorithm>

#include "runtime/support/fail.hpp"

namespace kukri::rt {
namespace {

/// Arrays that overlap, and so must be copied as one.
struct Stretch {
  std::uint64_t begin, end;
  std::vector<std::size_t> words;
  bool needs_copy;
  std::shared_ptr<std::byte> room = {};
  std::byte* copy = nullptr;
};

std::vector<Stretch> stretches_of(const Specialization& specialization, const Arguments& arguments) {
  std::vector<Stretch> all;
  for (const WordLayout::Array& array : specialization.layout.arrays()) {
    const auto [begin, end] = WordLayout::bytes_of(array, arguments.words);
    const bool is_on_host = std::ranges::count(arguments.host_arrays, array.word, &HostArray::word) > 0;
    if (begin < end)
      all.push_back({begin, end, {array.word}, is_on_host || specialization.outline->written[array.word]});
  }
  std::ranges::sort(all, {}, &Stretch::begin);
  std::vector<Stretch> merged;
  for (const Stretch& each : all) {
    if (merged.empty() || merged.back().end <= each.begin) {
      merged.push_back(each);
      continue;
    }
    merged.back().end = std::max(merged.back().end, each.end);
    merged.back().words.push_back(each.words.front());
    merged.back().needs_copy = merged.back().needs_copy || each.needs_copy;
  }
  std::erase_if(merged, [](const Stretch& each) { return !each.needs_copy; });
  return merged;
}

}  // namespace

double rehearse(Specialization& specialization, const Launch& launch, Arguments arguments) {
  constexpr std::uint64_t kAlignment = 256;
  constexpr int kRuns = 5;
  constexpr double kLongMilliseconds = 50;
  Device& device = *specialization.device;
  if (specialization.layout.has_bare_pointers() || specialization.outline->has_captures)
    fail(ErrorKind::Type, "'{}' cannot be tried on copies: pass all that it reaches as arrays",
         specialization.outline->name);
  if (device.is_capturing(launch.stream))
    fail(ErrorKind::Value, "'{}' cannot be timed while a graph is captured; call it once before",
         specialization.outline->name);
  if (arguments.types != specialization.signature) arguments.convert_to(specialization.signature);
  std::vector<Stretch> stretches = stretches_of(specialization, arguments);
  for (Stretch& each : stretches) {
    each.room = device.allocate(each.end - each.begin + 2 * kAlignment);
    each.copy = each.room.get() + (each.begin - reinterpret_cast<std::uintptr_t>(each.room.get())) % kAlignment;
    for (const std::size_t word : each.words)
      arguments.words[word] += reinterpret_cast<std::uintptr_t>(each.copy) - each.begin;
  }
  arguments.host_arrays.clear();
  load_for(specialization, launch, arguments);

  const std::shared_ptr<void> start = device.create_event(true);
  const std::shared_ptr<void> stop = device.create_event(true);
  double least = 0;
  for (int run = 0; run < kRuns && (run < 2 || least < kLongMilliseconds); ++run) {
    for (const Stretch& each : stretches)
      device.copy(each.copy, reinterpret_cast<const void*>(each.begin), each.end - each.begin, launch.stream);
    device.record(start.get(), launch.stream);
    rt::launch(specialization, launch, arguments);
    device.record(stop.get(), launch.stream);
    device.synchronize_stream(launch.stream);
    const double taken = device.elapsed_ms(start.get(), stop.get());
    least = run == 0 ? taken : std::min(least, taken);
  }
  return least;
}

}  // namespace kukri::rt
