#include "compiler/toolkit/places.hpp"

#include <dlfcn.h>

#include <mutex>
#include <set>
#include <sstream>

#include "compiler/toolkit/toolkit.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/fork.hpp"

namespace kukri::toolkit {

namespace fs = std::filesystem;

namespace {

/// CUDA 13's packages share the folder cu13. Before that, each had its own.
constexpr const char* kSeparatePackages[] = {"cuda_nvcc", "cuda_nvrtc", "nvjitlink", "cuda_runtime", "cuda_cccl"};

struct PackageRoots {
  rt::ShortMutex mutex;
  std::vector<fs::path> folders;
};

PackageRoots& package_roots() {
  static auto* const roots = new PackageRoots;
  return *roots;
}

/// `tools/dev` puts NVIDIA's packages beside the folder of this library.
fs::path packages_beside_library() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&packages_beside_library), &library);
  std::error_code unresolved;
  return fs::weakly_canonical(library.dli_fname, unresolved).parent_path().parent_path() / "toolkit" / "nvidia";
}

void add_packages(std::vector<Installation>& all) {
  const std::lock_guard lock(package_roots().mutex);
  std::vector<fs::path> folders = package_roots().folders;
  folders.push_back(packages_beside_library());
  for (const fs::path& folder : folders) {
    all.push_back({{folder / "cu13"}});
    Installation& separate = all.emplace_back();
    for (const char* const package : kSeparatePackages) separate.roots.push_back(folder / package);
  }
}

}  // namespace

std::vector<Installation> installations() {
  if (const std::string only = rt::read_setting(rt::Setting::OnlyCudaHome); !only.empty()) return {{{only}, true}};
  std::vector<Installation> all = {{{rt::read_setting(rt::Setting::CudaHome)}, true},
                                   {{rt::read_setting(rt::Setting::CudaPath)}, true}};
  add_packages(all);
  all.push_back({{rt::read_setting(rt::Setting::CondaPrefix)}});
  for (const char* const root : {"/usr/local/cuda", "/opt/cuda", "/usr"}) all.push_back({{root}});
  std::istringstream programs(rt::read_setting(rt::Setting::Path));
  for (std::string folder; std::getline(programs, folder, ':');) {
    std::error_code absent;
    all.push_back({{fs::canonical(fs::path(folder) / "ptxas", absent).parent_path().parent_path()}});
  }
  std::set<fs::path> seen = {fs::path()};
  for (Installation& each : all)
    std::erase_if(each.roots, [&](const fs::path& root) { return !seen.insert(root).second; });
  return all;
}

void add_package_root(const std::string& folder) {
  const std::lock_guard lock(package_roots().mutex);
  package_roots().folders.emplace_back(folder);
}

}  // namespace kukri::toolkit
