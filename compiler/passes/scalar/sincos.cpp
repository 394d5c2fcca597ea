#include <map>
#include <utility>

#include "compiler/ir/builder.hpp"
#include "compiler/ir/edit.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/passes/passes.hpp"

namespace kukri::passes {

using namespace ir;

namespace {

struct Pair {
  std::optional<ValueId> sine, cosine;
};

void pair_in_block(Program& program, Builder& b, Replacements& replacements) {
  Function& function = b.function();
  std::map<ValueId, Pair> by_angle;
  for (const ValueId id : function[b.block()].body) {
    const std::string_view name =
        function[id].op == Op::Library ? std::string_view(program.strings[function[id].text()]) : "";
    if (name == "sin" || name == "sinf") by_angle[function[id].operands.front()].sine = id;
    if (name == "cos" || name == "cosf") by_angle[function[id].operands.front()].cosine = id;
  }
  std::erase_if(by_angle, [](const auto& entry) { return !entry.second.sine || !entry.second.cosine; });
  if (by_angle.empty()) return;
  for (const ValueId id : std::exchange(function[b.block()].body, {})) {
    const Instruction call = function[id];
    const auto found = call.op == Op::Library ? by_angle.find(call.operands.front()) : by_angle.end();
    if (found == by_angle.end() || (found->second.sine != id && found->second.cosine != id)) {
      function[b.block()].body.push_back(id);
    } else if (replacements(id) == id) {
      b.span = call.span;
      const int size = byte_size(call.type);
      const ValueId sine = b.local(size, size);
      const ValueId cosine = b.local(size, size);
      b.emit(Op::Library, Repr::Void, {found->first, sine, cosine},
             program.intern(call.type == Repr::F32 ? "sincosf" : "sincos"));
      replacements.add(*found->second.sine, b.load(call.type, sine, size));
      replacements.add(*found->second.cosine, b.load(call.type, cosine, size));
    }
  }
}

}  // namespace

void pair_sines_with_cosines(Program& program) {
  for (const std::size_t index : callees_first(program)) {
    Builder b(program.functions[index]);
    Replacements replacements;
    for (std::size_t block = 0; block < b.function().blocks.size(); ++block) {
      b.move_to(static_cast<BlockId>(block));
      pair_in_block(program, b, replacements);
    }
    replacements.apply_to(b.function());
  }
}

}  // namespace kukri::passes
