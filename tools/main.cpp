#include "compiler/jit/cache.hpp"
#include "tools/command/commands.hpp"

int main(int count, char** words) {
  kukri::jit::turn_cache_on_by_default();
  return kukri::command::execute(kukri::command::parse({words + 1, words + count}));
}
