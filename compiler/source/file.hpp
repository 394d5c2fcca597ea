// Source files, decoded to UTF-8 with "\n" line ends, and places in them.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kukri {

class SourceFile {
 public:
  /// From bytes as they are on disk: a byte-order mark and a coding line are honoured.
  static std::shared_ptr<const SourceFile> decode(std::string path, std::string_view bytes);
  static std::shared_ptr<const SourceFile> read(const std::string& path);

  /// From text that is UTF-8 whatever its coding line says. `first_line` is the number of its first line.
  SourceFile(std::string path, std::string_view text, int first_line = 1);

  const std::string& path() const { return path_; }
  std::string_view text() const { return text_; }

  int line_of(std::uint32_t offset) const;
  /// Counts characters, from 1.
  int column_of(std::uint32_t offset) const;
  /// The line that holds this offset, without its end.
  std::string_view line_text(std::uint32_t offset) const;

 private:
  std::uint32_t line_start(std::uint32_t offset) const { return line_starts_[line_of(offset) - first_line_]; }

  std::string path_;
  std::string text_;
  int first_line_;
  std::vector<std::uint32_t> line_starts_;
};

struct Span {
  const SourceFile* file = nullptr;
  std::uint32_t begin = 0, end = 0;

  std::string_view text() const { return file->text().substr(begin, end - begin); }
  int line() const { return file->line_of(begin); }
  Span through(Span last) const { return {file, begin, last.end}; }
  bool contains(Span inner) const { return file == inner.file && begin <= inner.begin && inner.end <= end; }
};

/// A whole file's bytes. Throws if it cannot be read or is longer than `limit`.
std::string read_bytes(const std::string& path, std::int64_t limit = INT64_MAX);

/// Writes a file so that readers see the old one or the whole new one, never a part.
void write_atomically(const std::string& path, std::string_view bytes);

}  // namespace kukri
