// Only this very build reads an entry, and only with its checksum, so it is plain bytes.
#include "compiler/jit/history.hpp"

#include "compiler/codegen/digest.hpp"
#include "compiler/jit/fingerprint.hpp"
#include "runtime/support/environment.hpp"

namespace kukri::jit {
namespace {

constexpr std::size_t kMostKept = 12;

struct Writer {
  template <class... Fields>
  void operator()(const Fields&... fields) {
    key.add(fields...);
  }

  CacheKey key;
};

/// Reads what a CacheKey has gathered.
struct Reader {
  template <class... Fields>
  void operator()(Fields&... fields) {
    (read(fields), ...);
  }

  template <class T>
  void read(T& field) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      rest.remove_prefix(rest.copy(reinterpret_cast<char*>(&field), sizeof field));
    } else {
      std::size_t size = 0;
      read(size);
      if constexpr (requires { field.resize(size); }) field.resize(size);
      for (auto& item : field) read(item);
    }
  }

  std::string_view rest;
};

/// Writes the facts, or reads them.
template <class Archive>
void transfer(Archive& archive, rt::Facts& facts) {
  archive(facts.flags, facts.modest, facts.fixed, facts.values, facts.candidate, facts.has_won);
  for (std::optional<rt::Extents>* const known : {&facts.block, &facts.grid}) {
    bool is_known = known->has_value();
    rt::Extents extents = known->value_or(rt::Extents());
    archive(is_known, extents);
    if (is_known) *known = extents;
  }
  bool has_sample = facts.sample != nullptr;
  archive(has_sample);
  if (!has_sample) return;
  rt::Sample sample = facts.sample ? *facts.sample : rt::Sample();
  auto& [grid, block, shared_bytes, stream] = sample.launch;
  archive(sample.kind, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes);
  archive(sample.words, sample.processors, sample.copies_arrays);
  facts.sample = std::make_shared<rt::Sample>(std::move(sample));
}

std::string bytes_of(rt::Facts facts) {
  Writer writer;
  transfer(writer, facts);
  return writer.key.bytes();
}

/// Leaves out the integers, such as a seed, that may be others in each run.
std::string launches_of(rt::Facts facts, std::uint64_t shapes) {
  const auto keep_shapes = [shapes](std::vector<std::uint64_t>& words) {
    for (std::size_t word = 0; word < words.size(); ++word)
      words[word] = (shapes & rt::word_bit(word)) != 0 ? words[word] : 0;
  };
  facts.candidate = 0;
  facts.has_won = false;
  facts.fixed = 0;
  keep_shapes(facts.values);
  if (facts.sample) {
    const auto sample = std::make_shared<rt::Sample>(*facts.sample);
    keep_shapes(sample->words);
    facts.sample = sample;
  }
  return bytes_of(std::move(facts));
}

}  // namespace

History::History(CacheSettings settings, const codegen::Entry& kernel, const rt::DeviceInfo& device)
    : settings_(std::move(settings)), shapes_(rt::WordLayout(kernel.signature.parameters).shapes()) {
  CacheKey whole;
  add_fingerprint(whole, kernel);
  key_.add("history", codegen::digest(whole.bytes()), device.name, device.processors,
           rt::read_setting(rt::Setting::Regroup), rt::read_setting(rt::Setting::GpuPassesOnCpu));
}

std::vector<rt::Facts> History::recall() const {
  const std::string bytes = find_cached(settings_, key_).value_or("");
  std::vector<rt::Facts> all;
  for (Reader reader{bytes}; !reader.rest.empty();) {
    transfer(reader, all.emplace_back());
    all.back().is_recalled = true;
  }
  return all;
}

void History::keep(const rt::Facts& facts) {
  const std::lock_guard lock(keeping_);
  std::vector<rt::Facts> earlier = recall();
  std::erase_if(earlier, [this, same = launches_of(facts, shapes_)](const rt::Facts& each) {
    return launches_of(each, shapes_) == same;
  });
  earlier.resize(std::min(earlier.size(), kMostKept - 1));
  std::string bytes = bytes_of(facts);
  for (const rt::Facts& each : earlier) bytes += bytes_of(each);
  keep_cached(settings_, key_, bytes);
}

}  // namespace kukri::jit
