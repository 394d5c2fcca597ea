#include "compiler/jit/winners.hpp"

#include "compiler/jit/fingerprint.hpp"

namespace kukri::jit {

Winners::Winners(const codegen::Entry& kernel, const rt::Facts& facts, const rt::DeviceInfo& device) {
  if (!facts.grid || !facts.block || !facts.sample || facts.candidate != 0 || !settings_.is_on(kernel.options.cache) ||
      !kernel.program.captured.empty())
    return;
  CacheKey& key = key_.emplace();
  key.add("winner", device.name, device.processors, rt::RegroupPolicy::read().mode);
  key.add(facts.flags, facts.modest, *facts.grid, *facts.block, facts.fixed);
  for (std::size_t word = 0; word < facts.values.size(); ++word) {
    if ((facts.fixed & rt::word_bit(word)) != 0) key.add(facts.values[word]);
  }
  add_fingerprint(key, kernel);
}

std::optional<int> Winners::look_up() const {
  const std::optional<std::string> bytes = key_ ? find_cached(settings_, *key_) : std::nullopt;
  if (!bytes || bytes->size() != 1) return std::nullopt;
  return static_cast<unsigned char>(bytes->front());
}

void Winners::keep(int candidate) const {
  if (key_) cached(settings_, *key_, [candidate] { return std::string(1, static_cast<char>(candidate)); });
}

}  // namespace kukri::jit
