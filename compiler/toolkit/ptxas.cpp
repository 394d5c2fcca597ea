#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <optional>

#include "compiler/source/file.hpp"
#include "compiler/toolkit/stamp.hpp"
#include "compiler/toolkit/toolkit.hpp"
#include "runtime/launch/image.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::toolkit {
namespace {

class TemporaryFolder {
 public:
  TemporaryFolder() {
    const std::string base = rt::read_setting(rt::Setting::TemporaryFolder);
    path_ = (base.empty() ? "/tmp" : base) + "/kukri-XXXXXX";
    if (mkdtemp(path_.data()) == nullptr)
      fail(ErrorKind::File, "cannot make the folder '{}': {}", path_, std::strerror(errno));
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::string operator/(std::string_view name) const { return fmt::format("{}/{}", path_, name); }

 private:
  std::string path_;
};

/// Returns its wait status, which a process that ignores SIGCHLD never learns. All that it prints goes to `log`.
std::optional<int> run_program(std::vector<std::string> words, const std::string& log) {
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail(ErrorKind::File, "cannot run '{}': {}", words.front(), std::strerror(error));
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return std::nullopt;
  }
  return status;
}

std::string ending(std::optional<int> status) {
  if (status && WIFSIGNALED(*status))
    return fmt::format("was ended by signal {} ({})", WTERMSIG(*status), strsignal(WTERMSIG(*status)));
  if (status.value_or(0) == 0) return "ended without writing a cubin";
  return fmt::format("refused the code, with exit status {}", WEXITSTATUS(status.value_or(0)));
}

}  // namespace

std::string ptxas_identity() { return stamp_of(find(Part::Ptxas).found); }

std::string assemble(const std::string& ptx, const std::string& architecture, bool relocatable) {
  const TemporaryFolder folder;
  write_atomically(folder / "kernel.ptx", ptx);
  std::vector<std::string> command = {require(Part::Ptxas), "-arch=" + architecture, folder / "kernel.ptx", "-o",
                                      folder / "kernel.cubin"};
  if (relocatable) command.emplace_back("-c");
  if (rt::has_line_info(ptx)) command.emplace_back("-lineinfo");
  const std::optional<int> status = run_program(command, folder / "log");
  std::error_code absent;
  if (status.value_or(0) == 0 && std::filesystem::exists(folder / "kernel.cubin", absent))
    return read_bytes(folder / "kernel.cubin");
  const std::string log = read_bytes(folder / "log");
  fail(ErrorKind::Compile, "ptxas {}{}{}", ending(status), log.empty() ? "" : ":\n", log);
}

}  // namespace kukri::toolkit
