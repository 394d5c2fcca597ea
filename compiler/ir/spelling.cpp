#include "compiler/ir/spelling.hpp"

namespace kukri::ir {
namespace {

constexpr std::string_view kSpecials[] = {
    "thread.x",    "thread.y",    "thread.z",   "block.x",    "block.y",    "block.z", "block_dim.x",
    "block_dim.y", "block_dim.z", "grid_dim.x", "grid_dim.y", "grid_dim.z", "lane",    "dynamic_shared_bytes"};
constexpr std::string_view kAtomics[] = {"add",  "sub",  "and",    "or",    "xor",       "exchange",
                                         "smax", "smin", "umax",   "umin",  "increment", "decrement",
                                         "fmax", "fmin", "nanmax", "nanmin"};
constexpr std::string_view kWaits[] = {"nothing",    "yield",        "barrier",     "barrier.count", "barrier.and",
                                       "barrier.or", "grid",         "activemask",  "warp",          "shuffle.index",
                                       "shuffle.up", "shuffle.down", "shuffle.xor", "vote.all",      "vote.any",
                                       "vote.equal", "ballot",       "match.any",   "match.all",     "step"};
constexpr std::string_view kOverflows[] = {"", "index", "proved"};
constexpr std::string_view kPrecisions[] = {"", "approximate"};
constexpr std::string_view kHints[] = {"", "poll", "cv", "cg", "ca", "cs", "lu", "wb", "wt"};
constexpr std::string_view kModes[] = {"gradient", "forward", "kernel"};
constexpr std::string_view kScopes[] = {"block", "device", "system"};

}  // namespace

std::string_view key_of(Field field) {
  switch (field) {
    case Field::SlotOffset: return "slot";
    case Field::SlotSize: return "size";
    case Field::Counted: return "counted";
    case Field::Bound: return "most";
    case Field::Bytes: return "bytes";
    case Field::Alignment: return "align";
    case Field::ViewAxes: return "views";
    case Field::Constraints: return "constraints";
    case Field::Foreign: return "index";
    case Field::Seldom: return "seldom";
    case Field::Position: return "position";
    case Field::Tile: return "tile";
    case Field::Order: return "order";
    case Field::Rule: return "number";
    case Field::Count: return "count";
    default: return "";
  }
}

std::span<const std::string_view> names_of(Field field) {
  switch (field) {
    case Field::Special: return kSpecials;
    case Field::Overflow: return kOverflows;
    case Field::Precision: return kPrecisions;
    case Field::CacheHint: return kHints;
    case Field::Atomic: return kAtomics;
    case Field::FenceScope: return kScopes;
    case Field::Wait: return kWaits;
    case Field::Mode: return kModes;
    default: return {};
  }
}

}  // namespace kukri::ir
