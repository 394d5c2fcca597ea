// An entry is one file, named by its key's digest, that holds a checksum and then the bytes. Entries are spread over
// 16 folders that each keep to their share of the limit, so that a write has only one of them to look through.
#include "compiler/jit/cache.hpp"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "compiler/codegen/digest.hpp"
#include "compiler/source/file.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::jit {
namespace {

namespace fs = std::filesystem;

/// A new format gets a new folder.
constexpr const char* kFormatFolder = "entries-v1";
constexpr int kShares = 16;

std::atomic<bool> is_on_by_default = false;

std::string build_id_in(const char* notes, std::size_t size) {
  const auto padded = [](std::size_t bytes) { return (bytes + 3) / 4 * 4; };
  for (const char* const end = notes + size; notes < end;) {
    const auto* const note = reinterpret_cast<const ElfW(Nhdr)*>(notes);
    const char* const contents = notes + sizeof *note + padded(note->n_namesz);
    if (note->n_type == NT_GNU_BUILD_ID) return {contents, note->n_descsz};
    notes = contents + padded(note->n_descsz);
  }
  return {};
}

int find_own_build_id(dl_phdr_info* object, std::size_t, void* result) {
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const std::uintptr_t own = reinterpret_cast<std::uintptr_t>(&build_id_in) - object->dlpi_addr;
  const auto holds_us = [own](const ElfW(Phdr) & each) {
    return each.p_type == PT_LOAD && own - each.p_vaddr < each.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_us)) return 0;
  for (const ElfW(Phdr) & each : segments) {
    if (each.p_type == PT_NOTE)
      *static_cast<std::string*>(result) +=
          build_id_in(reinterpret_cast<const char*>(object->dlpi_addr + each.p_vaddr), each.p_memsz);
  }
  return 1;
}

/// The linker's hash of this library, LLVM and the prelude included. Empty if it was linked without one.
const std::string& build_id() {
  static const auto* const id = [] {
    auto* const found = new std::string;
    dl_iterate_phdr(find_own_build_id, found);
    return found;
  }();
  return *id;
}

/// Entries are code that we will run, so nobody else may be able to write them.
bool is_private(const fs::path& folder) {
  struct stat status{};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

/// It covers the name, so that a whole entry under another's name is refused too.
std::string checksum(const fs::path& entry, std::string_view bytes) {
  return codegen::digest(entry.filename().string().append(bytes));
}

std::optional<std::string> read_entry(const fs::path& entry, std::int64_t limit) {
  std::error_code absent;
  if (!fs::is_regular_file(entry, absent)) return std::nullopt;
  std::string bytes;
  try {
    bytes = read_bytes(entry, limit);
  } catch (const Error&) {
    return std::nullopt;
  }
  const std::string recorded = bytes.substr(0, codegen::kDigestSize);
  if (recorded != checksum(entry, bytes.erase(0, codegen::kDigestSize))) return std::nullopt;
  utimensat(AT_FDCWD, entry.c_str(), nullptr, 0);  // It is now the last to be evicted.
  return bytes;
}

/// Removes the files that were used longest ago, until the rest fit.
void trim(const fs::path& folder, std::int64_t limit) {
  struct File {
    std::pair<std::int64_t, std::int64_t> time;
    std::int64_t size;
    fs::path path;
  };
  std::vector<File> files;
  std::error_code ignored;
  for (fs::directory_iterator next(folder, ignored); next != fs::directory_iterator(); next.increment(ignored)) {
    struct stat status{};
    if (lstat(next->path().c_str(), &status) == 0)
      files.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, status.st_size, next->path()});
  }
  std::ranges::sort(files, std::greater(), &File::time);
  for (const File& file : files) {
    limit -= file.size;
    if (limit < 0) unlink(file.path.c_str());
  }
}

void write_entry(const fs::path& entry, const std::string& bytes, std::int64_t limit) {
  const std::string contents = checksum(entry, bytes) + bytes;
  if (std::ssize(contents) > limit) return;
  mkdir(entry.parent_path().c_str(), S_IRWXU);
  trim(entry.parent_path(), limit - std::ssize(contents));
  try {
    write_atomically(entry, contents);
  } catch (const Error&) {
    return;  // A full disk or a read-only folder costs the next process a compilation.
  }
}

fs::path entry_for(const fs::path& root, const CacheKey& key) {
  const std::string name = codegen::digest(build_id() + key.bytes());
  return root / name.substr(0, 1) / name;
}

}  // namespace

CacheSettings::CacheSettings(std::string chosen_folder)
    : folder(chosen_folder.empty() ? rt::read_setting(rt::Setting::CacheFolder) : std::move(chosen_folder)) {
  const std::string mode = rt::read_setting(rt::Setting::Cache);
  if (!mode.empty() && mode != "on" && mode != "off")
    fail(ErrorKind::Value, "KUKRI_CACHE is '{}', but must be on or off", mode);
  if (is_on_by_default || mode == "on" || !folder.empty()) use = Use::Always;
  if (folder.empty() && rt::read_setting(rt::Setting::CacheHome).starts_with('/'))
    folder = fs::path(rt::read_setting(rt::Setting::CacheHome)) / "kukri";
  if (folder.empty() && !rt::read_setting(rt::Setting::Home).empty())
    folder = fs::path(rt::read_setting(rt::Setting::Home)) / ".cache" / "kukri";
  if (mode == "off" || folder.empty() || build_id().empty()) use = Use::Never;

  limit = rt::read_bytes_setting(rt::Setting::CacheBytes).value_or(limit);
}

void turn_cache_on_by_default() { is_on_by_default = true; }

std::string cached(const CacheSettings& settings, const CacheKey& key, const std::function<std::string()>& make) {
  if (std::optional<std::string> bytes = find_cached(settings, key)) return std::move(*bytes);
  std::string bytes = make();
  keep_cached(settings, key, bytes);
  return bytes;
}

void keep_cached(const CacheSettings& settings, const CacheKey& key, const std::string& bytes) {
  const fs::path root = fs::path(settings.folder) / kFormatFolder;
  if (!is_private(root)) {
    std::error_code ignored;
    fs::create_directories(settings.folder, ignored);
    mkdir(root.c_str(), S_IRWXU);
    if (!is_private(root)) return;
  }
  write_entry(entry_for(root, key), bytes, settings.limit / kShares);
}

std::optional<std::string> find_cached(const CacheSettings& settings, const CacheKey& key) {
  const fs::path root = fs::path(settings.folder) / kFormatFolder;
  return is_private(root) ? read_entry(entry_for(root, key), settings.limit / kShares) : std::nullopt;
}

}  // namespace kukri::jit
