#include "compiler/jit/linking.hpp"

#include <filesystem>
#include <sstream>

#include "compiler/codegen/digest.hpp"
#include "compiler/toolkit/includes.hpp"
#include "compiler/values/foreign.hpp"
#include "runtime/support/environment.hpp"

namespace kukri::jit {
namespace {

namespace fs = std::filesystem;
using toolkit::LinkInput;
using values::Linked;

constexpr std::size_t kRememberedSources = 64;

LinkInput::Kind input_kind(Linked::Kind kind) {
  switch (kind) {
    case Linked::Kind::Cubin: return LinkInput::Kind::Cubin;
    case Linked::Kind::Fatbin: return LinkInput::Kind::Fatbin;
    case Linked::Kind::Archive: return LinkInput::Kind::Archive;
    case Linked::Kind::Object: return LinkInput::Kind::Object;
    case Linked::Kind::LtoIr: return LinkInput::Kind::LtoIr;
    default: return LinkInput::Kind::Ptx;
  }
}

values::Links links_of(const codegen::Entry& entry) {
  values::Links links = entry.options.link;
  for (const auto& foreign : entry.program.foreign) std::ranges::copy(foreign->link, std::back_inserter(links));
  return links;
}

/// A relative path starts at the working directory, as in Numba, or failing that beside the kernel's file.
std::string locate(const std::string& path, const codegen::Entry& entry) {
  const SourceFile& kernel = *entry.program.functions[entry.program.entry].span.file;
  const fs::path beside = fs::path(kernel.path()).parent_path() / path;
  std::error_code absent;
  return (!fs::exists(path, absent) && fs::exists(beside, absent) ? beside : fs::path(path)).lexically_normal();
}

std::vector<std::string> include_directories() {
  std::istringstream list(rt::read_setting(rt::Setting::CudaIncludePath));
  std::vector<std::string> folders;
  for (std::string folder; std::getline(list, folder, ':');) {
    if (!folder.empty()) folders.push_back(folder);
  }
  return folders;
}

/// Kernels that share a source compile it once, even with the disk cache off.
std::string remembered(const CacheKey& key, const std::function<std::string()>& make) {
  static std::mutex mutex;
  static auto* const results = new std::map<std::string, std::string>;
  const std::string name = codegen::digest(key.bytes());
  const std::lock_guard lock(mutex);
  if (const auto found = results->find(name); found != results->end()) return found->second;
  if (results->size() == kRememberedSources) results->clear();
  return results->emplace(name, make()).first->second;
}

std::string to_ptx(const toolkit::CudaSource& source, const toolkit::Includes& includes,
                   const toolkit::LinkOptions& options, const Options& own) {
  const auto compile = [&] { return toolkit::compile_cuda(source, options.architecture, options.line_info); };
  if (!includes.complete) return compile();
  CacheKey key;
  key.add("nvrtc", toolkit::nvrtc_identity(), options.architecture, options.line_info, source.name, source.text,
          source.include_directories);
  for (const auto& [path, text] : includes.headers) key.add(path, text);
  const CacheSettings cache(own.cache_folder);
  return remembered(key, [&] {
    if (!cache.is_on(own.cache)) return compile();
    CacheKey lasting = key;
    if (source.text.find("include") != std::string::npos) lasting.add(toolkit::headers_identity());
    return cached(cache, lasting, compile);
  });
}

}  // namespace

bool needs_linking(const codegen::Entry& entry) { return !entry.program.foreign.empty(); }

Linking::Linking(std::span<const codegen::Entry> entries, const std::string& architecture)
    : options_{architecture}, name_(entries.front().symbol) {
  for (const codegen::Entry& entry : entries) {
    options_.line_info = options_.line_info || entry.options.lineinfo || entry.options.debug;
    // A callee may use no more registers than its caller, so the strictest bound holds for all.
    if (const int most = entry.options.max_registers; most > 0)
      options_.max_registers = options_.max_registers > 0 ? std::min(options_.max_registers, most) : most;
  }
  std::vector<std::string> taken;
  for (const codegen::Entry& entry : entries) {
    for (const auto& linked : links_of(entry)) {
      const std::string name = linked->bytes ? linked->name : locate(linked->name, entry);
      std::string bytes = linked->bytes ? *linked->bytes : read_bytes(name);
      if (!linked->bytes) files_.push_back(name);
      if (std::ranges::count(taken, bytes) > 0) continue;  // Its functions would be defined twice.
      taken.push_back(bytes);
      if (linked->kind == Linked::Kind::Source) {
        const toolkit::CudaSource source{name, std::move(bytes), include_directories()};
        const toolkit::Includes includes = toolkit::scan_includes(source);
        for (const auto& header : includes.headers) files_.push_back(header.first);
        bytes = to_ptx(source, includes, options_, entry.options);
      }
      inputs_.push_back({input_kind(linked->kind), name, std::move(bytes)});
    }
  }
}

void Linking::add_to(CacheKey& key) const {
  key.add(toolkit::linker_identity(), inputs_.size());
  for (const LinkInput& input : inputs_) key.add(input.kind, input.bytes);
}

std::string Linking::cubin(const std::string& ptx) const {
  std::vector<LinkInput> all = {{LinkInput::Kind::Ptx, name_, ptx}};
  all.insert(all.end(), inputs_.begin(), inputs_.end());
  return toolkit::link(all, options_);
}

}  // namespace kukri::jit
