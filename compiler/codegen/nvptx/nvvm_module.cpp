// A device function as a module for libNVVM, which alone can write LTO-IR. Below sm_100 it reads only LLVM 7's IR,
// which this LLVM cannot write. So the module holds the function as PTX, and a wrapper that calls it; ptxas inlines
// that call.
#include <llvm/ADT/StringExtras.h>

#include "compiler/codegen/backend.hpp"
#include "compiler/codegen/nvptx/gpu.hpp"
#include "compiler/codegen/nvptx/numba_layout.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"

namespace kukri::codegen {
namespace {

using llvm::Value;

constexpr std::string_view kHeader = R"(target triple = "nvptx64-nvidia-cuda"
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
!nvvmir.version = !{!0}
!0 = !{i32 2, i32 0}
)";

/// A scalar inside a value, and the indices that lead to it. Each crosses into the PTX as one 64-bit word.
struct Leaf {
  llvm::Type* type;
  std::vector<unsigned> path;
};

std::vector<Leaf> leaves_of(llvm::Type* type) {
  if (type->isVoidTy()) return {};
  if (!type->isAggregateType()) return {{type, {}}};
  std::vector<Leaf> leaves;
  for (unsigned i = 0; llvm::Type* const member = llvm::ExtractValueInst::getIndexedType(type, i); ++i) {
    for (Leaf& leaf : leaves_of(member)) {
      leaf.path.insert(leaf.path.begin(), i);
      leaves.push_back(std::move(leaf));
    }
  }
  return leaves;
}

unsigned bits_of(const llvm::Type* leaf) { return leaf->isPointerTy() ? 64 : leaf->getScalarSizeInBits(); }

/// Defines the function that takes and gives `target`'s leaves as words.
llvm::Function* define_with_words(llvm::Function& target) {
  Builder b(target.getContext());
  std::size_t count = 0;
  for (const llvm::Argument& parameter : target.args()) count += leaves_of(parameter.getType()).size();
  const std::vector<Leaf> results = leaves_of(target.getReturnType());
  llvm::Type* const returned = llvm::ArrayType::get(b.getInt64Ty(), std::max<std::size_t>(results.size(), 1));
  auto* const type = llvm::FunctionType::get(returned, std::vector<llvm::Type*>(count, b.getInt64Ty()), false);
  auto* const function = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, "words", target.getParent());
  function->addFnAttrs(llvm::AttrBuilder(b.getContext(), target.getAttributes().getFnAttrs()));
  b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", function));

  std::vector<Value*> arguments;
  llvm::Argument* word = function->arg_begin();
  for (const llvm::Argument& parameter : target.args()) {
    std::vector<Value*> leaves;
    for (const Leaf& leaf : leaves_of(parameter.getType()))
      leaves.push_back(b.CreateBitOrPointerCast(b.CreateTrunc(word++, b.getIntNTy(bits_of(leaf.type))), leaf.type));
    Operands rest = leaves;
    arguments.push_back(unflatten(b, parameter.getType(), rest));
  }
  Value* const result = b.CreateCall(&target, arguments);
  Value* words = llvm::Constant::getNullValue(returned);
  for (unsigned i = 0; i < results.size(); ++i) {
    Value* const leaf = results[i].path.empty() ? result : b.CreateExtractValue(result, results[i].path);
    Value* const bits = b.CreateBitOrPointerCast(leaf, b.getIntNTy(bits_of(results[i].type)));
    words = b.CreateInsertValue(words, b.CreateZExt(bits, b.getInt64Ty()), i);
  }
  b.CreateRet(words);
  return function;
}

/// In LLVM 7's notation.
std::string spell(llvm::Type* type) {
  if (type->isPointerTy()) return "i8*";
  if (type->isArrayTy())
    return fmt::format("[{} x {}]", type->getArrayNumElements(), spell(type->getArrayElementType()));
  if (type->isStructTy()) return "{" + join(type->subtypes(), ", ", spell) + "}";
  if (type->isIntegerTy()) return fmt::format("i{}", bits_of(type));
  return type->isVoidTy() ? "void" : type->isFloatTy() ? "float" : "double";
}

/// Writes the wrapper's body, in which a value is its type and then its name.
class Wrapper {
 public:
  std::string to_word(std::string whole, const Leaf& leaf) {
    const std::string type = spell(leaf.type);
    const std::string integer = fmt::format("i{}", bits_of(leaf.type));
    if (!leaf.path.empty()) whole = add(type, fmt::format("extractvalue {}, {}", whole, indices(leaf)));
    if (type != integer) whole = cast(leaf.type->isPointerTy() ? "ptrtoint" : "bitcast", whole, integer);
    return integer == "i64" ? whole : cast("zext", whole, "i64");
  }

  std::string from_word(std::string word, const Leaf& leaf, llvm::Type* type, const std::string& whole) {
    const std::string integer = fmt::format("i{}", bits_of(leaf.type));
    if (integer != "i64") word = cast("trunc", word, integer);
    if (!leaf.type->isIntegerTy())
      word = cast(leaf.type->isPointerTy() ? "inttoptr" : "bitcast", word, spell(leaf.type));
    return leaf.path.empty() ? word
                             : add(spell(type), fmt::format("insertvalue {}, {}, {}", whole, word, indices(leaf)));
  }

  std::vector<std::string> call(const std::string& callee, const std::vector<std::string>& words, std::size_t results) {
    // There are always two outputs or more, so that they make a struct.
    const std::size_t outputs = std::max<std::size_t>(results, 2);
    std::string ptx = fmt::format("{{ .param .align 16 .b8 r[{}];", 8 * std::max<std::size_t>(results, 1));
    std::vector<std::string> parameters;
    for (std::size_t i = 0; i < words.size(); ++i) {
      ptx += fmt::format(" .param .b64 p{0}; st.param.b64 [p{0}], ${1};", i, outputs + i);
      parameters.push_back(fmt::format("p{}", i));
    }
    ptx += fmt::format(" call (r), {}, ({});", callee, join(parameters, ", "));
    for (std::size_t i = 0; i < results; ++i) ptx += fmt::format(" ld.param.b64 ${}, [r+{}];", i, 8 * i);
    std::vector<std::string> constraints(outputs, "=l");
    constraints.resize(outputs + words.size(), "l");
    const std::string type = "{" + join(std::vector<std::string>(outputs, "i64"), ", ") + "}";
    const std::string all = add(type, fmt::format(R"(call {} asm sideeffect "{} }}", "{},~{{memory}}"({}) convergent)",
                                                  type, ptx, join(constraints, ","), join(words, ", ")));
    std::vector<std::string> given;
    for (std::size_t i = 0; i < results; ++i) given.push_back(add("i64", fmt::format("extractvalue {}, {}", all, i)));
    return given;
  }

  const std::string& text() const { return text_; }

 private:
  static std::string indices(const Leaf& leaf) {
    return join(leaf.path, ", ", [](unsigned index) { return std::to_string(index); });
  }

  std::string cast(std::string_view how, const std::string& value, const std::string& to) {
    return add(to, fmt::format("{} {} to {}", how, value, to));
  }

  std::string add(const std::string& type, const std::string& instruction) {
    text_ += fmt::format("  %v{} = {}\n", ++count_, instruction);
    return fmt::format("{} %v{}", type, count_);
  }

  std::string text_;
  int count_ = 0;
};

std::string wrapper_for(const Entry& entry, llvm::FunctionType* type, const std::string& callee) {
  Wrapper body;
  std::vector<std::string> parameters;
  std::vector<std::string> words;
  for (llvm::Type* const parameter : type->params()) {
    parameters.push_back(fmt::format("{} %a{}", spell(parameter), parameters.size()));
    for (const Leaf& leaf : leaves_of(parameter)) words.push_back(body.to_word(parameters.back(), leaf));
  }
  llvm::Type* const returned = type->getReturnType();
  const std::vector<Leaf> leaves = leaves_of(returned);
  const std::vector<std::string> given = body.call(callee, words, leaves.size());
  std::string result = returned->isVoidTy() ? "void" : spell(returned) + " undef";
  for (std::size_t i = 0; i < leaves.size(); ++i) result = body.from_word(given[i], leaves[i], returned, result);
  return fmt::format("define {} @{}({}) convergent nounwind{} {{\n{}  ret {}\n}}\n", spell(returned), entry.symbol,
                     join(parameters, ", "), entry.options.force_inline ? " alwaysinline" : "", body.text(), result);
}

}  // namespace

std::string emit_nvvm_module(Backend& backend, const Entry& entry) {
  if (entry.is_kernel || !entry.program.foreign.empty())
    fail(ErrorKind::Value,
         "LTO-IR is for a device function that calls no linked code; ask for PTX, which links with it");
  llvm::Module& module = backend.module();
  llvm::Function& target = *module.getFunction(entry.symbol);
  llvm::FunctionType* const type = target.getFunctionType();
  llvm::Function* const inner = define_with_words(target);
  target.setLinkage(llvm::GlobalValue::InternalLinkage);
  backend.optimize();
  work_round_faults(module, entry.symbol);
  inner->setLinkage(llvm::GlobalValue::InternalLinkage);
  // The PTX of all the modules in a link ends up in one file.
  int count = 0;
  for (llvm::GlobalObject& object : module.global_objects()) {
    if (!llvm::isa<llvm::Function>(object) || !object.isDeclaration())
      object.setName(fmt::format("kukri_lto_{}_{}", entry.symbol, count++));
  }
  const std::string callee = inner->getName().str();
  const std::string ptx = backend.emit(llvm::CodeGenFileType::AssemblyFile);
  std::string escaped;
  llvm::raw_string_ostream stream(escaped);
  // That file has a header of its own.
  llvm::printEscapedString(llvm::StringRef(ptx).split(".address_size 64").second, stream);
  return fmt::format("{}module asm \"{}\"\n{}", kHeader, escaped, wrapper_for(entry, type, callee));
}

}  // namespace kukri::codegen
