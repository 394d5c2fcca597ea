#include <algorithm>

#include "compiler/codegen/backend.hpp"
#include "compiler/codegen/functions.hpp"
#include "compiler/codegen/nvptx/architecture.hpp"
#include "compiler/codegen/nvptx/gpu.hpp"
#include "compiler/codegen/nvptx/inline_version.hpp"
#include "compiler/codegen/nvptx/stack_guard.hpp"
#include "compiler/source/diagnostic.hpp"

namespace kukri::codegen {
namespace {

/// ptxas does not optimise a module that has DWARF, so it is only for one that nobody wants optimised.
Lines::Kind lines_for(std::span<const Entry> entries) {
  const auto is_for_debugger = [](const Entry& entry) { return entry.options.debug && !entry.options.optimize; };
  const auto has_lines = [](const Entry& entry) { return entry.options.lineinfo || entry.options.debug; };
  if (std::ranges::all_of(entries, is_for_debugger)) return Lines::Kind::Dwarf;
  return std::ranges::any_of(entries, has_lines) ? Lines::Kind::Directives : Lines::Kind::None;
}

int ptx_version(std::span<const Entry> entries, const Architecture& architecture) {
  constexpr std::int64_t kSmallParameters = 4096;
  // DWARF needs differences of labels.
  int version = std::max(architecture.ptx_version, lines_for(entries) == Lines::Kind::Dwarf ? 75 : 0);
  for (const Entry& entry : entries) {
    version = std::max(version, inline_ptx_version(entry.program));
    if (needs_stack_guard(entry)) version = std::max(version, kStackGuardPtxVersion);
    if (entry.is_kernel && parameter_bytes(entry) > kSmallParameters) version = std::max(version, 81);
    if (entry.options.launch_bounds.size() < 3 || architecture.number >= 90) continue;
    Diagnostic(Code::Target, entry.program.functions[entry.program.entry].span,
               "a bound on the blocks of a cluster needs sm_90 or later, not {}", architecture.name)
        .raise();
  }
  return version;
}

void drop_inlined_bodies(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (function.hasLocalLinkage() && function.use_empty()) function.eraseFromParent();
  }
}

}  // namespace

std::string generate_ptx(std::span<const Entry> entries, const std::string& architecture, Stage stage) {
  const Architecture& target = architecture_named(architecture);
  const bool optimize = std::ranges::all_of(entries, [](const Entry& entry) { return entry.options.optimize; });
  const bool is_hot = std::ranges::all_of(entries, &Entry::is_hot);
  // Only the full pipeline turns a recursion into a loop, which decides how deep it can go.
  const bool is_thorough = is_hot || std::ranges::any_of(entries, has_recursion);
  const Effort effort = !optimize ? Effort::None : is_thorough ? Effort::Full : Effort::Quick;
  return Backend::run({"nvptx64-nvidia-cuda", architecture, fmt::format("+ptx{}", ptx_version(entries, target))},
                      effort, [&](Backend& backend) {
                        Lines lines(backend.module(), stage == Stage::Nvvm ? Lines::Kind::None : lines_for(entries));
                        for (const Entry& entry : entries) {
                          const std::unique_ptr<Machine> gpu = make_gpu(backend.module(), entry);
                          const std::vector<llvm::Function*> functions =
                              emit_functions(entry.program, backend.module(), *gpu, lines);
                          mark_recursion(entry, functions);
                          emit_entry(entry, *functions[entry.program.entry], *gpu, lines);
                        }
                        lines.finish();
                        link_libdevice(backend.module(), target.number);
                        if (stage == Stage::Nvvm) return emit_nvvm_module(backend, entries.front());
                        backend.optimize();
                        if (!optimize) drop_inlined_bodies(backend.module());
                        if (optimize) {
                          narrow_small_integers(backend.module());
                          load_early(backend.module());
                          type_double_constants(backend.module());
                        }
                        if (target.number < 80) round_fma_once(backend.module());
                        guard_stack(backend.module());
                        pass_tickets(backend.module());
                        work_round_faults(backend.module(), entries.front().symbol);
                        if (stage == Stage::Llvm) return backend.print();
                        return respell_faulty_instructions(backend.emit(llvm::CodeGenFileType::AssemblyFile));
                      });
}

}  // namespace kukri::codegen
