// The parts of the CPU target.
#pragma once

#include "compiler/codegen/codegen.hpp"
#include "compiler/codegen/machine.hpp"

namespace kukri::codegen {

/// Generated code calls the runtime's functions under this prefix, so that LLVM does not fold them with its own libm.
inline constexpr std::string_view kLibraryPrefix = "kukri_library_";

// cpu.cpp
/// Its functions' hidden parameters are the BlockContext, the thread's number in its block, and its x, y and z.
std::unique_ptr<Machine> make_cpu(llvm::Module& module, const Entry& kernel);
/// Reads a field of the BlockContext, which never changes while a region runs.
llvm::Value* read_context(Builder& b, llvm::Type* type, std::size_t offset);
llvm::Value* slot_address(Builder& b, rt::cpu::Slot slot, llvm::Value* thread);

// thread_loop.cpp
/// Defines a Region's `run`, which calls `body` for each thread in turn. Its last parameters take the `common` slots.
void emit_thread_loop(const std::string& symbol, llvm::Function& body, Machine& machine,
                      std::span<const passes::PointerFacts> pointers, std::span<const rt::cpu::Slot> common);

// vector_math.cpp
/// Tells LLVM's vectorizers which of the runtime's functions this processor has for vectors.
void offer_vector_math(llvm::Module& module);

// loader.cpp
struct LoadedObject {
  std::vector<void*> addresses;
  std::shared_ptr<const void> code;
};
/// Links an object file into this process, and finds the symbols in it.
LoadedObject load_object(const std::string& object, const std::vector<std::string>& symbols);

}  // namespace kukri::codegen
