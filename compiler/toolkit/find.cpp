// Chooses among the installed toolkits. One version's NVRTC cannot read another's headers, nor an older linker its PTX.
#include <algorithm>
#include <filesystem>

#include "compiler/source/file.hpp"
#include "compiler/toolkit/places.hpp"
#include "compiler/toolkit/toolkit.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"

namespace kukri::toolkit {

namespace fs = std::filesystem;

namespace {

struct Description {
  std::string_view name, package;
  std::vector<std::string_view> folders;  ///< Under a root.
  std::vector<std::string_view> files;    ///< Under one of those.
};

const Description& describe(Part part) {
  static const auto* const all = [] {
    const std::vector<std::string_view> libraries = {"lib64", "lib", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu"};
    const std::vector<std::string_view> headers = {"include", "targets/x86_64-linux/include",
                                                   "targets/sbsa-linux/include"};
    std::vector<std::string_view> cccl = {"include/cccl", "targets/x86_64-linux/include/cccl",
                                          "targets/sbsa-linux/include/cccl"};
    cccl.insert(cccl.end(), headers.begin(), headers.end());
    return new std::vector<Description>{
        {"libdevice", "nvidia-nvvm", {"nvvm/libdevice", "lib/nvidia-cuda-toolkit/libdevice"}, {"libdevice.10.bc"}},
        {"ptxas", "nvidia-cuda-nvcc", {"bin"}, {"ptxas"}},
        {"NVRTC", "nvidia-cuda-nvrtc", libraries, {"libnvrtc.so.13", "libnvrtc.so.12"}},
        {"nvJitLink", "nvidia-nvjitlink", libraries, {"libnvJitLink.so.13", "libnvJitLink.so.12"}},
        {"libNVVM", "nvidia-nvvm", {"nvvm/lib64", "lib", "lib/x86_64-linux-gnu"}, {"libnvvm.so.4", "libnvvm.so"}},
        {"CUDA headers", "nvidia-cuda-runtime", headers, {"cuda_fp16.h"}},
        {"CCCL headers", "nvidia-cuda-cccl", cccl, {"cuda/std/cstdint"}}};
  }();
  return (*all)[static_cast<int>(part)];
}

/// Empty if it is not there.
std::string locate(Part part, const std::vector<fs::path>& roots) {
  for (const fs::path& root : roots) {
    for (const std::string_view folder : describe(part).folders) {
      for (const std::string_view file : describe(part).files) {
        std::error_code unreadable;
        if (!fs::is_regular_file(root / folder / file, unreadable)) continue;
        return part >= Part::Headers ? root / folder : root / folder / file;
      }
    }
  }
  return {};
}

/// CUDA's major version, which the names of its libraries and packages tell; 0 if they do not.
int version_of(const std::vector<fs::path>& roots) {
  static constexpr std::pair<std::string_view, int> kMarks[] = {
      {"libnvrtc.so.13", 13},  {"libnvrtc.so.12", 12},  {"libnvJitLink.so.13", 13}, {"libnvJitLink.so.12", 12},
      {"libcudart.so.13", 13}, {"libcudart.so.12", 12}, {"libnvrtc.so.11.2", 11},   {"libcudart.so.11.0", 11}};
  for (const auto& [file, version] : kMarks) {
    for (const fs::path& root : roots) {
      for (const std::string_view folder : describe(Part::Nvrtc).folders) {
        std::error_code unreadable;
        if (fs::exists(root / folder / file, unreadable)) return version;
      }
    }
  }
  if (roots.front().filename() == "cu13") return 13;
  return roots.front().parent_path().filename() == "nvidia" ? 12 : 0;
}

/// An installation that has at least one part.
struct Toolkit {
  std::vector<std::string> paths;  ///< For each part; empty where it lacks that.
  int parts = 0;
  int version = 0;
  bool is_named = false;
};

/// Those that the user named come first, and then those with the most parts.
std::vector<Toolkit> toolkits_among(const std::vector<Installation>& places) {
  std::vector<Toolkit> toolkits;
  for (Installation place : places) {
    std::error_code absent;
    std::erase_if(place.roots, [&](const fs::path& root) { return !fs::is_directory(root, absent); });
    Toolkit toolkit{.is_named = place.is_named};
    for (const Part part : kParts) {
      toolkit.paths.push_back(locate(part, place.roots));
      if (!toolkit.paths.back().empty()) ++toolkit.parts;
    }
    if (toolkit.parts == 0) continue;
    toolkit.version = version_of(place.roots);
    const auto is_poorer = [&](const Toolkit& earlier) { return !earlier.is_named && earlier.parts < toolkit.parts; };
    const auto position = std::ranges::find_if(toolkits, is_poorer);
    toolkits.insert(position, std::move(toolkit));
  }
  return toolkits;
}

}  // namespace

std::string_view name_of(Part part) { return describe(part).name; }

Search find(Part part) {
  const std::vector<Installation> places = installations();
  Search search;
  for (const Installation& place : places)
    search.tried.insert(search.tried.end(), place.roots.begin(), place.roots.end());
  for (const Toolkit& toolkit : toolkits_among(places)) {
    if (search.version == 0) search.version = toolkit.version;
    const std::string& path = toolkit.paths[static_cast<int>(part)];
    if (path.empty()) continue;
    if (toolkit.version == 0 || toolkit.version == search.version) {
      search.found = path;
      return search;
    }
    if (search.passed_over.empty()) search.passed_over = path;
  }
  // No other part reads libdevice, so any version of it is better than none.
  if (part == Part::Libdevice) search.found = search.passed_over;
  return search;
}

std::string describe_absence(Part part, const Search& search) {
  const Description& wanted = describe(part);
  if (!search.passed_over.empty()) {
    return fmt::format(
        "the toolkit's other parts are from CUDA {0}, and {1} is not\n"
        "Install the Python package {2} for CUDA {0}, or set CUDA_HOME to a whole toolkit.",
        search.version, search.passed_over, wanted.package);
  }
  return fmt::format(
      "{}/{} is in none of: {}\nInstall the CUDA toolkit and set CUDA_HOME, or install the Python package {}.",
      wanted.folders.front(), wanted.files.front(), join(search.tried, ", "), wanted.package);
}

std::string require(Part part) {
  const Search search = find(part);
  if (search.found.empty())
    fail(ErrorKind::File, "{} is needed, but {}", name_of(part), describe_absence(part, search));
  return search.found;
}

const std::string& libdevice_bitcode() {
  static const auto* const bitcode = new std::string(read_bytes(require(Part::Libdevice)));
  return *bitcode;
}

}  // namespace kukri::toolkit
