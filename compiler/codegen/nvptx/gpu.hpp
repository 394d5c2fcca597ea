// The parts of the NVPTX target.
#pragma once

#include "compiler/codegen/codegen.hpp"
#include "compiler/codegen/lines.hpp"
#include "compiler/codegen/machine.hpp"

namespace kukri::codegen {

class Backend;

inline constexpr unsigned kGlobalSpace = 1;
inline constexpr unsigned kSharedSpace = 3;
inline constexpr unsigned kConstantSpace = 4;
/// The attribute of a function that flushes float32 subnormals to zero.
inline constexpr const char* kSubnormalMode = "denormal-fp-math-f32";

// gpu.cpp
std::unique_ptr<Machine> make_gpu(llvm::Module& module, const Entry& entry);
/// `highest` is a bound below the hardware's, or 0.
llvm::Value* read_special(Builder& b, std::int64_t code, std::uint32_t highest = 0);

// assembly.cpp
/// In LLVM's notation. Unless the constraints end by naming memory, it is a function of its inputs and nothing more.
llvm::CallInst* call_assembly(Builder& b, const std::string& text, const std::string& constraints, Operands inputs);
llvm::Value* lower_inline_ptx(Builder& b, const ir::Program& program, const ir::Instruction& assembly,
                              Operands operands);
llvm::Value* lower_cache_hint(Builder& b, const ir::Instruction& access, Operands operands);

// waits.cpp
llvm::Value* lower_gpu_wait(Builder& b, const ir::Instruction& wait, Operands operands, bool abandons);

// failures.cpp
/// `thread` is as for Machine::record_failure().
void record_gpu_failure(Builder& b, llvm::Value* site, Operands thread, Operands values);
/// Whether some thread of this launch, or of an earlier one of its origin, has raised.
llvm::Value* failure_is_claimed(Builder& b);
/// Whether a thread in a spin loop is to end. It may be waiting for another stream's launch, which has raised.
llvm::Value* gives_up_spinning(Builder& b);

// tickets.cpp
/// The launch's ticket, in any function; 0 under an entry that takes none. See runtime/launch/failure.hpp.
llvm::Value* read_ticket(Builder& b);
void mark_as_taking_ticket(llvm::Function& entry);
/// After LLVM's passes. It hands the ticket from each entry to the functions that still read it.
void pass_tickets(llvm::Module& module);
/// Replaces a function by one with a last, 32-bit parameter, for which `argument` emits each caller's value.
llvm::Function& append_parameter(llvm::Function& old, llvm::function_ref<llvm::Value*(Builder&)> argument);

// entry.cpp
/// Defines the entry's symbol, which takes its arguments by its ABI and calls `body`.
void emit_entry(const Entry& entry, llvm::Function& body, Machine& machine, Lines& lines);
/// The bytes of a kernel's parameters. Throws CompileError if no GPU takes that many.
std::int64_t parameter_bytes(const Entry& entry);

// nvvm_module.cpp
/// Optimises the module, which holds this one entry, and gives Stage::Nvvm's text.
std::string emit_nvvm_module(Backend& backend, const Entry& entry);

// small_integers.cpp
/// Does in 32 bits the 64-bit arithmetic that unrolling has shown to fit them.
void narrow_small_integers(llvm::Module& module);

// early_loads.cpp
/// Moves loads ahead of the divisions and roots in their block, which ptxas moves nothing across.
void load_early(llvm::Module& module);

// double_constants.cpp
/// Keeps ptxas from taking a float64 variable for an integer, which would cost it copies.
void type_double_constants(llvm::Module& module);

// stores.cpp
/// Works round a fault of ptxas. It runs after LLVM's passes, which make some of the stores that need it.
void guard_partial_stores(llvm::Module& module);

// workarounds.cpp
/// The last step before PTX is emitted. `owner` is the symbol of one of the module's entries.
void work_round_faults(llvm::Module& module, std::string_view owner);
/// LLVM makes some instructions that ptxas gets wrong only as it selects them, so those are mended in its output.
std::string respell_faulty_instructions(const std::string& ptx);
/// For a GPU with no fma of bfloat16, where LLVM would go through float32 and round twice.
void round_fma_once(llvm::Module& module);

// libdevice.cpp
/// Brings in the libdevice functions that the module calls, with their questions about the target answered.
void link_libdevice(llvm::Module& module, int architecture);

}  // namespace kukri::codegen
