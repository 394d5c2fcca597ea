#include "tools/command/commands.hpp"

int main(int count, char** words) { return kukri::command::execute(kukri::command::parse({words + 1, words + count})); }
