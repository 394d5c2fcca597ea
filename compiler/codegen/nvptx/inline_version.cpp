#include "compiler/codegen/nvptx/inline_version.hpp"

#include "compiler/ir/graph.hpp"

namespace kukri::codegen {
namespace {

/// That of CUDA 11.4, the oldest driver that kukri runs on.
constexpr int kEveryDriver = 74;

/// Text that holds both words needs the version.
struct Addition {
  int version;
  std::string_view word, beside = {};
};

// What came after 7.4, less what only an architecture has whose own version is as late, such as wgmma.
constexpr Addition kAdditions[] = {{75, ".proxy"},
                                   {76, "szext"},
                                   {76, "bmsk"},
                                   {76, "%reserved_smem"},
                                   {77, "cvta", ".param"},
                                   {77, "isspacep.param"},
                                   {78, "movmatrix"},
                                   {78, "::cta"},
                                   {78, "bar.cta"},
                                   {78, "barrier.cta"},
                                   {80, ".bulk"},
                                   {80, "elect."},
                                   {80, "tensormap"},
                                   {80, ".proxy.async"},
                                   {80, "s16x2"},
                                   {80, "u16x2"},
                                   {80, ".relu", ".s32"},
                                   {80, "%current_graph_exec"},
                                   {80, "barrier", "cluster"},
                                   {80, "mbarrier", "_tx"},
                                   {80, "mbarrier", ".cta"},
                                   {80, "mbarrier", ".acquire"},
                                   {80, "mbarrier", ".release"},
                                   {84, "wgmma", ".s8.u8"},
                                   {84, "wgmma", ".u8.s8"}};

int version_of(std::string_view text) {
  const auto holds = [&](std::string_view word) { return text.find(word) != std::string_view::npos; };
  int version = kEveryDriver;
  for (const Addition& addition : kAdditions) {
    if (holds(addition.word) && holds(addition.beside)) version = std::max(version, addition.version);
  }
  return version;
}

}  // namespace

int inline_ptx_version(const ir::Program& program) {
  int version = 0;
  for (const std::size_t index : ir::callees_first(program)) {
    ir::for_each_instruction(program.functions[index], [&](ir::ValueId, const ir::Instruction& instruction) {
      if (instruction.op == ir::Op::Assembly)
        version = std::max(version, version_of(program.strings[instruction.text()]));
    });
  }
  return version;
}

}  // namespace kukri::codegen
