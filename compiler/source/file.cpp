#include "compiler/source/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <filesystem>

#include "compiler/source/diagnostic.hpp"
#include "compiler/source/encoding.hpp"
#include "compiler/source/limits.hpp"
#include "runtime/fail.hpp"

namespace kukri {
namespace {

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

}  // namespace

SourceFile::SourceFile(std::string path, std::string_view text, int first_line)
    : path_(std::move(path)), first_line_(first_line), line_starts_{0} {
  if (std::ssize(text) > limits::kFileBytes)
    fail(ErrorKind::File, "'{}' is longer than the limit of {} bytes", path_, limits::kFileBytes);
  text_.reserve(text.size() + 1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && i + 1 < text.size() && text[i + 1] == '\n') continue;
    text_ += text[i] == '\r' ? '\n' : text[i];
    if (text_.back() == '\n' && i + 1 < text.size()) line_starts_.push_back(text_.size());
  }
  if (!text_.ends_with('\n')) text_ += '\n';

  const auto refuse = [this](std::size_t offset, std::string_view problem, std::string_view help) {
    const auto at = static_cast<std::uint32_t>(offset);
    text_.replace(at, std::string::npos, "?\n");
    Diagnostic(Code::Encoding, {this, at, at + 1}, "{}", problem).help("{}", help).raise();
  };
  const std::size_t invalid = first_invalid_utf8(text_);
  if (const std::size_t zero = text_.find('\0'); zero < invalid)
    refuse(zero, "the source holds a null byte", "save the file as UTF-8 text");
  if (invalid != std::string_view::npos) {
    refuse(invalid, fmt::format("the byte 0x{:02x} is not valid UTF-8", static_cast<unsigned char>(text_[invalid])),
           "save the file as UTF-8, or name its encoding in a first line such as '# coding: latin-1'");
  }
}

std::shared_ptr<const SourceFile> SourceFile::decode(std::string path, std::string_view bytes) {
  const Decoded decoded = decode_python_source(bytes);
  if (!decoded.problem.empty()) Diagnostic(Code::Encoding, {}, "{}", decoded.problem).at_start_of(path).raise();
  return std::make_shared<SourceFile>(std::move(path), decoded.text);
}

std::shared_ptr<const SourceFile> SourceFile::read(const std::string& path) {
  return decode(path, read_bytes(path, limits::kFileBytes));
}

int SourceFile::line_of(std::uint32_t offset) const {
  return first_line_ - 1 + static_cast<int>(std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin());
}

int SourceFile::column_of(std::uint32_t offset) const {
  const std::uint32_t start = line_start(offset);
  return 1 + character_count(text().substr(start, offset - start));
}

std::string_view SourceFile::line_text(std::uint32_t offset) const {
  const std::string_view rest = text().substr(line_start(offset));
  return rest.substr(0, rest.find('\n'));
}

std::string read_bytes(const std::string& path, std::int64_t limit) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) fail(ErrorKind::File, "cannot read '{}': {}", path, std::strerror(errno));
  std::string bytes;
  std::array<char, 1 << 14> buffer{};
  while (const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get())) {
    bytes.append(buffer.data(), count);
    if (std::ssize(bytes) > limit) fail(ErrorKind::File, "'{}' is longer than the limit of {} bytes", path, limit);
  }
  if (std::ferror(file.get()) != 0) fail(ErrorKind::File, "cannot read '{}': {}", path, std::strerror(errno));
  return bytes;
}

void write_atomically(const std::string& path, std::string_view bytes) {
  static std::atomic<int> serial = 0;
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  int error = 0;
  if (exists && !S_ISREG(old.st_mode)) {
    // A device or a pipe cannot be replaced, and must not be.
    error = write_and_close(open(path.c_str(), O_WRONLY | O_CLOEXEC), bytes);
  } else {
    std::error_code unresolved;
    const std::string resolved = std::filesystem::canonical(path, unresolved);
    const std::string& target = unresolved ? path : resolved;
    const std::string draft = fmt::format("{}.{}-{}.part", target, getpid(), serial++);
    error = write_and_close(
        open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? old.st_mode & 0777 : 0666), bytes);
    if (error == 0 && std::rename(draft.c_str(), target.c_str()) != 0) error = errno;
    if (error != 0) unlink(draft.c_str());
  }
  if (error != 0) fail(ErrorKind::File, "cannot write '{}': {}", path, std::strerror(error));
}

}  // namespace kukri
