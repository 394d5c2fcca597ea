// Each object gets a library of its own in one ORC session, so that it can be unloaded alone.
#include <dlfcn.h>
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>

#include "compiler/codegen/host/cpu.hpp"
#include "runtime/cpu/library.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/fork.hpp"

namespace kukri::codegen {
namespace {

namespace orc = llvm::orc;

void check(llvm::Error error) {
  if (error)
    fail(ErrorKind::Internal, "internal error: native code cannot be loaded: {}", llvm::toString(std::move(error)));
}

template <class T>
T check(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

/// The runtime's library, and what LLVM itself calls, such as memmove or fma.
class RuntimeSymbols final : public orc::DefinitionGenerator {
 public:
  llvm::Error tryToGenerate(orc::LookupState&, orc::LookupKind, orc::JITDylib& library, orc::JITDylibLookupFlags,
                            const orc::SymbolLookupSet& wanted) override {
    orc::SymbolMap found;
    for (const auto& [symbol, flags] : wanted) {
      llvm::StringRef name = *symbol;
      const bool is_ours = name.consume_front(kLibraryPrefix);
      void* address = rt::cpu::library_function(name);
      if (address == nullptr && !is_ours) address = dlsym(RTLD_DEFAULT, name.str().c_str());
      if (address != nullptr) found[symbol] = {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
    }
    return found.empty() ? llvm::Error::success() : library.define(orc::absoluteSymbols(std::move(found)));
  }
};

struct Session {
  Session()
      : session(
            check(orc::SelfExecutorProcessControl::Create(nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))),
        linker(session) {
    session.setErrorReporter([this](llvm::Error error) { last_error = llvm::toString(std::move(error)); });
  }

  rt::ShortMutex mutex;
  orc::ExecutionSession session;
  orc::ObjectLinkingLayer linker;
  std::uint64_t libraries = 0;
  std::string last_error;
};

}  // namespace

LoadedObject load_object(const std::string& object, const std::vector<std::string>& symbols) {
  static auto* const shared = new Session;
  LoadedObject loaded;  // After a failure it unloads, which takes the lock again.
  const std::lock_guard lock(shared->mutex);
  orc::JITDylib& library = shared->session.createBareJITDylib(std::to_string(shared->libraries++));
  loaded.code = std::shared_ptr<orc::JITDylib>(&library, [](orc::JITDylib* unused) {
    const std::lock_guard unloading(shared->mutex);
    llvm::consumeError(shared->session.removeJITDylib(*unused));
  });
  library.addGenerator(std::make_unique<RuntimeSymbols>());
  check(shared->linker.add(library, llvm::MemoryBuffer::getMemBufferCopy(object)));
  for (const std::string& symbol : symbols) {
    auto found = shared->session.lookup({&library}, symbol);
    if (!found) check(llvm::joinErrors(found.takeError(), llvm::createStringError(shared->last_error)));
    loaded.addresses.push_back(found->getAddress().toPtr<void*>());
  }
  return loaded;
}

}  // namespace kukri::codegen
