#include "compiler/source/draft.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <filesystem>
#include <utility>

#include "runtime/support/fail.hpp"

namespace kukri {
namespace {

namespace fs = std::filesystem;

/// Writes everything and closes the file. Returns errno, or 0.
int write_and_close(int descriptor, std::string_view bytes) {
  if (descriptor < 0) return errno;
  int error = 0;
  while (!bytes.empty() && error == 0) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) bytes.remove_prefix(count);
    if (count < 0 && errno != EINTR) error = errno;
  }
  return close(descriptor) != 0 && error == 0 ? errno : error;
}

/// Where the path leads, even through a link to a file that is not there yet.
fs::path followed(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code fault;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, fault); ++links)
    path = path.parent_path() / fs::read_symlink(path, fault);
  const fs::path folder = fs::canonical(path.parent_path() / ".", fault);
  return fault ? path : folder / path.filename();
}

}  // namespace

Draft::Draft(std::string path, std::string_view bytes) : path_(std::move(path)), bytes_(bytes) {
  static std::atomic<int> serial = 0;
  constexpr std::size_t kLongestStem = 200;  // A name can have 255 bytes.
  struct stat old{};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (exists && S_ISDIR(old.st_mode)) require(EISDIR);
  if (exists && !S_ISREG(old.st_mode)) return;
  const fs::path target = followed(path_);
  target_ = target;
  const std::string stem = target.parent_path() / target.filename().string().substr(0, kLongestStem);
  int descriptor = -1;
  do {  // A process that was killed may have had our number, as those in containers do.
    draft_ = fmt::format("{}.{}-{}.part", stem, getpid(), serial++);
    descriptor = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? old.st_mode & 0777 : 0666);
  } while (descriptor < 0 && errno == EEXIST);
  if (descriptor >= 0 && exists) fchmod(descriptor, old.st_mode & 0777);  // The umask has taken from it.
  require(write_and_close(descriptor, bytes));
}

Draft::~Draft() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void Draft::commit() {
  if (target_.empty()) return require(write_and_close(open(path_.c_str(), O_WRONLY | O_CLOEXEC), bytes_));
  require(std::rename(draft_.c_str(), target_.c_str()) == 0 ? 0 : errno);
  draft_.clear();
}

void Draft::require(int error) {
  if (error == 0) return;
  if (!draft_.empty()) unlink(std::exchange(draft_, {}).c_str());  // No destructor follows a constructor that throws.
  fail(ErrorKind::File, "cannot write '{}': {}", path_, std::strerror(error));
}

}  // namespace kukri
