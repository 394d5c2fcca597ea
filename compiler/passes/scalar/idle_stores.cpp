// `z[i] = complex(x, z[i].imag)` and `a[i] = replace(a[i], x=x)` store some parts as they have just been loaded.
#include <map>

#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

/// Some bytes at a constant distance from an address.
struct Place {
  ValueId from{};
  std::int64_t begin = 0, end = 0;

  bool operator==(const Place&) const = default;
  bool is_apart_from(const Place& other) const {
    return from == other.from && (end <= other.begin || other.end <= begin);
  }
};

Place place_of(const Function& function, ValueId address, Repr type) {
  const Instruction& each = function[address];
  const std::optional<std::uint64_t> steps = each.op == Op::Offset ? function.constant(each.operands[1]) : std::nullopt;
  if (!steps || *steps > INT32_MAX) return {address, 0, byte_size(type)};
  const std::int64_t begin = static_cast<std::int64_t>(*steps) * each.bytes();
  return {each.operands[0], begin, begin + byte_size(type)};
}

}  // namespace

void drop_idle_stores(Function& function) {
  for (Block& block : function.blocks) {
    std::map<ValueId, Place> held;  // The loads whose values are still in their places.
    std::erase_if(block.body, [&](ValueId id) {
      const Instruction& each = function[id];
      if (each.op == Op::Load && !each.has_cache_hint() && each.type != Repr::I1) {
        held[id] = place_of(function, each.operands[0], each.type);
      } else if (each.op == Op::Store && !each.has_cache_hint()) {
        const Place place = place_of(function, each.operands[0], function[each.operands[1]].type);
        if (const auto load = held.find(each.operands[1]); load != held.end() && load->second == place) return true;
        std::erase_if(held, [&](const auto& load) { return !load.second.is_apart_from(place); });
      } else if (each.op != Op::Check && has_side_effects(function, each)) {
        held.clear();
      }
      return false;
    });
  }
}

}  // namespace kukri::passes
