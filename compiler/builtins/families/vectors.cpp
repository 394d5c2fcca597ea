// CUDA's short vectors, such as float32x4. They have lanes and no operators.
#include <algorithm>

#include "compiler/builtins/families/family.hpp"
#include "runtime/support/text.hpp"

namespace kukri::builtins {
namespace {

Val lane(Context& c, const Val& vector, Name name) {
  std::vector<std::string> lanes = {"x", "y", "z", "w"};
  lanes.resize(vector.type.count());
  const auto found = std::ranges::find(lanes, name.str());
  if (found == lanes.end()) refuse_attribute(c, vector.type, name, lanes, "its lanes are " + join(lanes, ", "));
  return {vector.type.element(), {vector.parts[found - lanes.begin()]}};
}

void refuse_to_set_lane(Context& c, const Val& vector, Name name, const Val&) {
  refuse_to_set_attribute(c, vector, name, fmt::format("make a new vector with cuda.{}(...)", vector.type.str()));
}

}  // namespace

constinit const Family kVectorFamily = {
    .get_attribute = lane,
    .set_attribute = refuse_to_set_lane,
    .hints = {.index = "its lanes are .x, .y, .z and .w", .as_number = "take one of its lanes, such as .x"},
};

}  // namespace kukri::builtins
