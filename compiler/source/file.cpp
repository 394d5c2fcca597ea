#include "compiler/source/file.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

#include "compiler/source/diagnostic.hpp"
#include "compiler/source/draft.hpp"
#include "compiler/source/encoding.hpp"
#include "compiler/source/limits.hpp"
#include "runtime/support/fail.hpp"

namespace kukri {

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

void write_atomically(const std::string& path, std::string_view bytes) { Draft(path, bytes).commit(); }

}  // namespace kukri
