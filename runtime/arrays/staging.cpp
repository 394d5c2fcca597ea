#include "runtime/arrays/staging.hpp"

#include <algorithm>

namespace kukri::rt {
namespace {

/// A copy keeps its address modulo this, so that it is as aligned as its original.
constexpr std::uintptr_t kKeptAlignment = 16;

}  // namespace

Staging::Staging(Device& device, Arguments& arguments, Stream stream)
    : device_(device), arguments_(arguments), stream_(stream) {
  std::vector<HostArray>& arrays = arguments.host_arrays;
  std::sort(arrays.begin(), arrays.end(), [](const HostArray& a, const HostArray& b) {
    return std::less()(a.view.footprint().begin, b.view.footprint().begin);
  });
  for (std::size_t first = 0, last = 0; first < arrays.size(); first = last) {
    ByteRange range = arrays[first].view.footprint();
    bool copy_in = arrays[first].copy_in;
    for (last = first + 1; last < arrays.size() && std::less()(arrays[last].view.footprint().begin, range.end);
         ++last) {
      range.end = std::max(range.end, arrays[last].view.footprint().end, std::less());
      copy_in = copy_in || arrays[last].copy_in;
    }
    const std::uintptr_t skew = reinterpret_cast<std::uintptr_t>(range.begin) % kKeptAlignment;
    buffers_.push_back(device.allocate_in_order(range.size() + kKeptAlignment, stream));
    std::byte* const copy = buffers_.back().get() + skew;
    if (copy_in)
      uploads_.push_back({range, copy, last == first + 1 ? std::optional(arrays[first].word) : std::nullopt});
    for (std::size_t i = first; i < last; ++i) {
      arguments.words[arrays[i].word] = reinterpret_cast<std::uintptr_t>(copy + (arrays[i].view.data - range.begin));
    }
  }
}

void Staging::copy_in(const KernelImage& image) {
  for (const auto& [from, to, word] : uploads_) {
    if (std::ranges::count(image.overwritten, word) == 0) device_.copy(to, from.begin, from.size(), stream_);
  }
}

void Staging::copy_back(const KernelImage& image) {
  std::vector<std::pair<const ArrayView*, std::vector<std::byte>>> strided;
  for (const HostArray& array : arguments_.host_arrays) {
    if (!array.copy_out || array.view.readonly || !image.written[array.word]) continue;
    const ByteRange range = array.view.footprint();
    const std::byte* const copy =
        reinterpret_cast<std::byte*>(arguments_.words[array.word]) - (array.view.data - range.begin);
    std::byte* target = range.begin;
    // The gaps of a strided array are not ours to write.
    if (array.view.type().layout() == Layout::Any)
      target = strided.emplace_back(&array.view, range.size()).second.data();
    device_.copy(target, copy, range.size(), stream_);
  }
  // The threads that did not raise have results too, as they do on the CPU target.
  std::exception_ptr raised;
  try {
    device_.synchronize_stream(stream_);
  } catch (const KernelError&) {
    raised = std::current_exception();
  }
  for (auto& [view, bytes] : strided) {
    ArrayView source = *view;
    source.data = bytes.data() + (view->data - view->footprint().begin);
    copy_elements(*view, source);
  }
  if (raised) std::rethrow_exception(raised);
}

}  // namespace kukri::rt
