#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <sstream>

#include "compiler/source/file.hpp"
#include "compiler/toolkit/toolkit.hpp"
#include "runtime/fail.hpp"
#include "runtime/text.hpp"

namespace kukri::toolkit {

namespace fs = std::filesystem;

namespace {

struct Description {
  std::string_view name, package;
  std::vector<std::string_view> files;  ///< Under a root.
};

const Description& describe(Part part) {
  static const auto* const all = new std::vector<Description>{
      {"libdevice",
       "nvidia-nvvm",
       {"nvvm/libdevice/libdevice.10.bc", "lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc"}},
      {"ptxas", "nvidia-cuda-nvcc", {"bin/ptxas"}},
      {"NVRTC",
       "nvidia-cuda-nvrtc",
       {"lib64/libnvrtc.so.13", "lib/libnvrtc.so.13", "lib64/libnvrtc.so.12", "lib/libnvrtc.so.12"}}};
  return (*all)[static_cast<int>(part)];
}

struct PackageRoots {
  std::mutex mutex;
  std::vector<fs::path> folders;
};

PackageRoots& package_roots() {
  static auto* const roots = new PackageRoots;
  return *roots;
}

std::string setting(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// `tools/dev` puts NVIDIA's packages beside the folder of this library.
fs::path packages_beside_library() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&packages_beside_library), &library);
  std::error_code unresolved;
  return fs::weakly_canonical(library.dli_fname, unresolved).parent_path().parent_path() / "toolkit" / "nvidia";
}

std::vector<fs::path> roots() {
  if (const std::string only = setting("KUKRI_CUDA_HOME"); !only.empty()) return {only};
  std::vector<fs::path> all = {setting("CUDA_HOME"), setting("CUDA_PATH")};
  const std::lock_guard lock(package_roots().mutex);
  std::vector<fs::path> packages = package_roots().folders;
  packages.push_back(packages_beside_library());
  for (const fs::path& folder : packages) {
    for (const char* package : {"cu13", "cuda_nvcc", "cuda_nvrtc"}) all.push_back(folder / package);
  }
  all.insert(all.end(), {setting("CONDA_PREFIX"), "/usr/local/cuda", "/opt/cuda", "/usr"});
  std::istringstream programs(setting("PATH"));
  for (std::string folder; std::getline(programs, folder, ':');) {
    std::error_code absent;
    all.push_back(fs::canonical(fs::path(folder) / "ptxas", absent).parent_path().parent_path());
  }
  return all;
}

}  // namespace

std::string_view name_of(Part part) { return describe(part).name; }

Search find(Part part) {
  Search search;
  for (const fs::path& root : roots()) {
    if (root.empty() || std::ranges::count(search.tried, root.string()) > 0) continue;
    search.tried.push_back(root);
    for (const std::string_view file : describe(part).files) {
      std::error_code unreadable;
      if (fs::is_regular_file(root / file, unreadable)) return {root / file, std::move(search.tried)};
    }
  }
  return search;
}

std::string require(Part part) {
  const Search search = find(part);
  if (!search.found.empty()) return search.found;
  fail(ErrorKind::File,
       "{} is needed, but {} is in none of: {}\nInstall the CUDA toolkit and set CUDA_HOME, or install the Python "
       "package {}.",
       name_of(part), describe(part).files.front(), join(search.tried, ", "), describe(part).package);
}

void add_package_root(const std::string& folder) {
  const std::lock_guard lock(package_roots().mutex);
  package_roots().folders.emplace_back(folder);
}

const std::string& libdevice_bitcode() {
  static const auto* const bitcode = new std::string(read_bytes(require(Part::Libdevice)));
  return *bitcode;
}

}  // namespace kukri::toolkit
