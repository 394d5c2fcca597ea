#include "tools/command/commands.hpp"

namespace kukri::command {

int execute(const Command& command) {
  try {
    if (const auto* const flags = std::get_if<CompileFlags>(&command)) return compile(*flags);
    if (const auto* const flags = std::get_if<RunFlags>(&command)) return run(*flags);
    if (const auto* const flags = std::get_if<CheckFlags>(&command)) return check(*flags);
    return std::holds_alternative<InfoFlags>(command) ? info() : std::get<Finished>(command).status;
  } catch (const CompileError& error) {
    report(error.diagnostics());
  } catch (const std::bad_alloc&) {
    say("error: out of memory");
  } catch (const std::exception& error) {
    say(std::string("error: ") + error.what());
  }
  return 1;
}

}  // namespace kukri::command
