// Parses many sources in one process, for compare.py. Each request and each answer is a line with a length, then that
// many bytes. An answer is what `kukri compile --emit ast` prints, or "!" and the diagnostic.
#include <iostream>

#include "compiler/source/diagnostic.hpp"
#include "compiler/source/stack.hpp"
#include "compiler/syntax/parser.hpp"

namespace kukri {
namespace {

std::string answer(std::string_view bytes) {
  try {
    return ast::dump(*syntax::parse_module(SourceFile::decode("source", bytes)));
  } catch (const CompileError& error) {
    return std::string("!") + error.what();
  }
}

void serve() {
  for (std::streamsize length = 0; std::cin >> length && std::cin.get() == '\n';) {
    std::string bytes(length, '\0');
    std::cin.read(bytes.data(), length);
    const std::string text = answer(bytes);
    std::cout << text.size() << '\n' << text << std::flush;
  }
}

}  // namespace
}  // namespace kukri

int main() {
  std::ios::sync_with_stdio(false);
  kukri::run_on_large_stack(kukri::serve);
}
