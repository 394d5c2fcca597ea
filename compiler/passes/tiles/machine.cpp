#include <charconv>

#include "compiler/passes/tiles/tiles.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::passes::tiles {
namespace {

std::optional<Instructions> asked_for() {
  const std::string name = rt::read_setting(rt::Setting::Tiles);
  if (name.empty()) return std::nullopt;
  if (name != "plain" && name != "mma" && name != "wgmma")
    fail(ErrorKind::Value, "KUKRI_TILES is '{}'; it can be plain, mma or wgmma", name);
  return name == "plain" ? Instructions::Plain : name == "mma" ? Instructions::Mma : Instructions::Wgmma;
}

}  // namespace

Machine Machine::of_gpu(std::string_view architecture) {
  int number = 0;
  const std::string_view digits = architecture.substr(std::min<std::size_t>(3, architecture.size()));
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  const Instructions best = architecture == "sm_90a" ? Instructions::Wgmma
                            : number >= 80           ? Instructions::Mma
                                                     : Instructions::Plain;
  const bool is_large = number >= 90 && number < 120;
  const std::int64_t kibibytes = is_large                       ? 227
                                 : number == 80 || number == 87 ? 163
                                 : number > 80                  ? 99
                                 : number == 75                 ? 64
                                                                : 96;
  return {std::min(best, asked_for().value_or(best)), kibibytes << 10};
}

std::optional<Machine> Machine::imitated() {
  if (!asked_for()) return std::nullopt;
  Machine machine = of_gpu("sm_90a");
  machine.is_imitated = true;
  return machine;
}

}  // namespace kukri::passes::tiles
