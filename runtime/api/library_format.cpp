// Every number takes 8 bytes, and a string or a list starts with its length. One description of the fields serves
// both directions.
#include "runtime/api/library_format.hpp"

#include <cstring>

#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"

namespace kukri::api {
namespace {

static_assert(sizeof(rt::cpu::BlockContext) == 88 && sizeof(rt::FailureRecord) == 104 &&
                  rt::cpu::kReservedFrameBytes == 32,
              "libraries that have been shipped depend on these layouts; raise KUKRI_ABI_VERSION with them");

auto fields(rt::FailureSite& x) { return std::tie(x.exception, x.message, x.file, x.line); }
auto fields(rt::cpu::Region& x) { return std::tie(x.wait, x.place); }
auto fields(ArrayParameter& x) { return std::tie(x.name, x.word, x.rank, x.alignment, x.strided); }
auto fields(GpuCode& x) { return std::tie(x.architecture, x.image); }
auto fields(PackedKernel& x) { return std::tie(x.words, x.arrays, x.gpu, x.cpu, x.why_no_cpu); }
auto fields(rt::KernelImage& x) {
  return std::tie(x.name, x.failure_sites, x.shared_bytes, x.local_bytes, x.constant_bytes, x.max_threads,
                  x.cooperative, x.prints, x.entry, x.ptx, x.cubin, x.shared_carveout, x.regions, x.frame_bytes);
}

auto fields(rt::Demand& x) { return std::tie(x.kind, x.first, x.second, x.refusal); }
auto fields(rt::Formula& x) { return std::tie(x.kind, x.left, x.right); }
auto fields(rt::Premise& x) { return std::tie(x.low, x.high); }
auto fields(rt::Tailoring& x) { return std::tie(x.formulas, x.premises, x.threads, x.blocks, x.words); }
auto fields(rt::WordLayout::Array& x) { return std::tie(x.word, x.rank, x.strided, x.item_size); }
auto fields(rt::WordLayout& x) { return x.fields(); }
auto fields(TailoredCode& x) {
  return std::tie(x.facts.flags, x.facts.modest, x.image, x.image.tailoring, x.image.written);
}

/// What follows those since version 2.
template <class T>
auto added_in_2(T&) {
  return std::tie();
}
auto added_in_2(rt::KernelImage& x) { return std::tie(x.may_wait, x.tile_bytes); }
auto added_in_2(GpuCode& x) { return std::tie(x.tailored); }
auto added_in_2(PackedKernel& x) { return std::tie(x.layout, x.demands); }

struct Writer {
  void bytes(void* data, std::size_t size) { out.append(static_cast<const char*>(data), size); }
  void expect(std::size_t) const {}

  std::string out;
  std::uint64_t version = KUKRI_ABI_VERSION;
};

struct Reader {
  void bytes(void* data, std::size_t size) {
    expect(size);
    std::memcpy(data, rest.data(), size);
    rest.remove_prefix(size);
  }

  void expect(std::size_t size) const {
    if (size > rest.size()) fail(ErrorKind::Value, "the library of kernels is damaged; compile it again");
  }

  std::string_view rest;
  std::uint64_t version;
};

template <class Stream, class T>
void transfer(Stream& stream, T& value) {
  if constexpr (std::is_scalar_v<T>) {
    auto wide = static_cast<std::int64_t>(value);
    stream.bytes(&wide, sizeof wide);
    value = static_cast<T>(wide);
  } else if constexpr (requires { value.resize(0); }) {
    std::size_t size = value.size();
    transfer(stream, size);
    stream.expect(size);
    value.resize(size);
    if constexpr (std::is_same_v<T, std::string>) {
      stream.bytes(value.data(), size);
    } else if constexpr (std::is_same_v<T, std::vector<bool>>) {
      for (auto&& bit : value) {
        bool flag = bit;
        transfer(stream, flag);
        bit = flag;
      }
    } else {
      for (auto& item : value) transfer(stream, item);
    }
  } else {
    const auto each = [&](auto&... field) { (transfer(stream, field), ...); };
    std::apply(each, fields(value));
    if (stream.version >= 2) std::apply(each, added_in_2(value));
  }
}

}  // namespace

std::string encode(std::vector<PackedKernel> kernels) {
  Writer writer;
  transfer(writer, kernels);
  return std::move(writer.out);
}

std::vector<PackedKernel> decode(std::string_view bytes, std::uint64_t abi_version) {
  Reader reader{bytes, abi_version};
  std::vector<PackedKernel> kernels;
  transfer(reader, kernels);
  return kernels;
}

GpuCode choose_gpu_code(const std::vector<GpuCode>& all, int device) {
  const GpuCode* best = nullptr;
  int best_number = 0;
  for (const GpuCode& code : all) {
    const int number = std::stoi(code.architecture.substr(3));
    // sm_90a runs on that GPU alone. sm_100f, like any cubin, runs on the later ones of its generation.
    const bool within_generation = code.architecture.back() == 'f' || code.image.ptx.empty();
    const bool runs = code.architecture.back() == 'a'
                          ? number == device
                          : number <= device && (!within_generation || number / 10 == device / 10);
    if (runs && (number > best_number || (number == best_number && code.architecture.back() == 'a')))
      std::tie(best, best_number) = std::pair(&code, number);
  }
  if (best == nullptr) {
    fail(ErrorKind::Device, "this GPU is sm_{0}, and the kernel was compiled for {1}; compile it with --arch sm_{0}",
         device, join(all, ", ", [](const GpuCode& code) { return code.architecture; }));
  }
  GpuCode code = *best;
  if (best_number / 10 == device / 10) return code;
  code.image.cubin.clear();
  for (TailoredCode& each : code.tailored) each.image.cubin.clear();
  return code;
}

}  // namespace kukri::api
