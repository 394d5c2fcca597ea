// The symbol that a launch or a foreign caller reaches.
#include "compiler/codegen/nvptx/gpu.hpp"
#include "compiler/codegen/nvptx/numba_layout.hpp"
#include "compiler/source/diagnostic.hpp"
#include "compiler/source/limits.hpp"

namespace kukri::codegen {
namespace {

using llvm::Value;

void add_parameters(llvm::LLVMContext& context, Abi abi, Type type, std::vector<llvm::Type*>& parameters) {
  if (abi == Abi::C) return parameters.push_back(numba_type(context, type));
  if (abi == Abi::Numba) return flatten(numba_type(context, type), parameters);
  for (const Repr part : type.parts()) {
    parameters.push_back(part == Repr::Ptr ? llvm::PointerType::get(context, kGlobalSpace)
                                           : llvm_type(context, part == Repr::I1 ? Repr::I8 : part));
  }
}

void take_arguments(Builder& b, Abi abi, Type type, Operands& given, std::vector<Value*>& parts) {
  if (abi == Abi::Numba) return from_numba(b, type, unflatten(b, numba_type(b.getContext(), type), given), parts);
  if (abi == Abi::C) from_numba(b, type, given.front(), parts);
  for (std::size_t i = 0; abi == Abi::Kukri && i < type.parts().size(); ++i) {
    const Repr part = type.parts()[i];
    parts.push_back(part == Repr::Ptr  ? b.CreateAddrSpaceCast(given[i], b.getPtrTy())
                    : part == Repr::I1 ? b.CreateIsNotNull(given[i])
                                       : given[i]);
  }
  given = given.drop_front(abi == Abi::C ? 1 : type.parts().size());
}

void mark_as_kernel(llvm::Function& function, const Options& options) {
  function.setCallingConv(llvm::CallingConv::PTX_Kernel);
  static constexpr const char* kBounds[] = {"nvvm.maxntid", "nvvm.minctasm", "nvvm.maxclusterrank"};
  for (std::size_t i = 0; i < std::min(options.launch_bounds.size(), std::size(kBounds)); ++i)
    function.addFnAttr(kBounds[i], std::to_string(options.launch_bounds[i]) + (i == 0 ? ",1,1" : ""));
  if (options.max_registers > 0) function.addFnAttr("nvvm.maxnreg", std::to_string(options.max_registers));
}

/// `returned` is the body's struct: the result's parts, and perhaps a status.
void return_to_caller(Builder& b, const Entry& entry, Value* returned) {
  const Type result = entry.signature.result.value_or(Type());
  llvm::Function& function = *b.GetInsertBlock()->getParent();
  std::vector<Value*> fields;
  for (unsigned i = 0; i < returned->getType()->getNumContainedTypes(); ++i)
    fields.push_back(b.CreateExtractValue(returned, i));
  Operands rest = fields;
  Value* const value = to_numba(b, result, rest);
  if (entry.abi == Abi::C) {
    function.getReturnType()->isVoidTy() ? b.CreateRetVoid() : b.CreateRet(value);
    return;
  }
  b.CreateStore(value, function.getArg(0));
  b.CreateRet(rest.empty() ? b.getInt32(0) : rest.front());
}

}  // namespace

void emit_entry(const Entry& entry, llvm::Function& body, Machine& machine, Lines& lines) {
  llvm::LLVMContext& context = body.getContext();
  const Type result = entry.signature.result.value_or(Type());
  const bool gives_status = !entry.is_kernel && entry.abi == Abi::Numba;
  std::vector<llvm::Type*> parameters(gives_status ? 1 : 0, llvm_type(context, Repr::Ptr));
  for (const Type type : entry.signature.parameters) add_parameters(context, entry.abi, type, parameters);
  parameters.resize(parameters.size() + entry.further_words, llvm_type(context, Repr::I64));
  llvm::Type* const returned = gives_status                ? llvm_type(context, Repr::I32)
                               : result.is(TypeKind::None) ? llvm_type(context, Repr::Void)
                                                           : numba_type(context, result);
  auto* const function = llvm::Function::Create(llvm::FunctionType::get(returned, parameters, false),
                                                llvm::GlobalValue::ExternalLinkage, entry.symbol, body.getParent());
  machine.set_attributes(*function);
  if (entry.is_kernel) mark_as_kernel(*function, entry.options);
  if (entry.takes_ticket) mark_as_taking_ticket(*function);
  if (entry.abi == Abi::Kukri) describe_pointers(*function, entry.pointers);

  Builder b(llvm::BasicBlock::Create(context, "", function));
  lines.start_function(b, entry.program.functions[entry.program.entry].span, entry.symbol);
  std::vector<Value*> arguments;
  for (llvm::Argument& argument : function->args()) arguments.push_back(&argument);
  Operands given = Operands(arguments).drop_front(gives_status ? 1 : 0);
  std::vector<Value*> parts;
  for (const Type type : entry.signature.parameters) take_arguments(b, entry.abi, type, given, parts);
  parts.insert(parts.end(), given.begin(), given.end());
  llvm::CallInst* const call = b.CreateCall(&body, parts);
  if (lines.dwarf() == nullptr) call->addFnAttr(llvm::Attribute::AlwaysInline);  // A debugger wants its frame.
  if (entry.is_kernel) {
    b.CreateRetVoid();
  } else {
    return_to_caller(b, entry, call);
  }
}

std::int64_t parameter_bytes(const Entry& entry) {
  llvm::LLVMContext context;
  std::int64_t total = 0;
  std::string sizes;
  for (const Type type : entry.signature.parameters) {
    std::vector<llvm::Type*> parameters;
    add_parameters(context, entry.abi, type, parameters);
    const std::int64_t before = total;
    for (const llvm::Type* parameter : parameters) {
      const std::int64_t size = parameter->isPointerTy() ? 8 : parameter->getScalarSizeInBits() / 8;
      total = (total + size - 1) / size * size + size;
    }
    sizes += (sizes.empty() ? "" : ", ") + std::to_string(total - before);
  }
  if (entry.further_words > 0) total = (total + 7) / 8 * 8 + 8 * static_cast<std::int64_t>(entry.further_words);
  constexpr std::int64_t kTicketBytes = sizeof(std::uint32_t);
  if (entry.takes_ticket && entry.usage.fails)
    total = (total + kTicketBytes - 1) / kTicketBytes * kTicketBytes + kTicketBytes;
  if (total > limits::kParameterBytes) {
    Diagnostic(Code::Limit, entry.program.functions[entry.program.entry].span,
               "the arguments take {} bytes, past a launch's limit of {}", total, limits::kParameterBytes)
        .note({}, "in order, they take {}", sizes)
        .help("pass a large tuple as an array")
        .raise();
  }
  return total;
}

}  // namespace kukri::codegen
