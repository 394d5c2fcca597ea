#include "runtime/api/library_format.hpp"

#include "tests/unit/targets.hpp"

namespace kukri::testing {
namespace {

api::GpuCode code_for(const std::string& architecture, bool with_ptx = true) {
  return {architecture, {.ptx = with_ptx ? "ptx " + architecture : "", .cubin = "cubin " + architecture}};
}

std::string chosen(const std::vector<api::GpuCode>& all, int device) {
  const rt::KernelImage image = api::choose_gpu_code(all, device).image;
  return image.cubin.empty() ? image.ptx : image.cubin;
}

TEST(LibraryFormat, ChoosesTheNewestCodeThatAGpuRuns) {
  const std::vector all = {code_for("sm_90a"), code_for("sm_75"), code_for("sm_80"), code_for("sm_100f")};
  EXPECT_EQ(chosen(all, 75), "cubin sm_75");
  EXPECT_EQ(chosen(all, 89), "cubin sm_80");
  EXPECT_EQ(chosen(all, 90), "cubin sm_90a");
  EXPECT_EQ(chosen(all, 103), "cubin sm_100f");
  EXPECT_EQ(chosen(all, 120), "ptx sm_80");
  EXPECT_TRUE(fails_with(ErrorKind::Device, "--arch sm_70", [&] { chosen(all, 70); }));
  EXPECT_TRUE(fails_with(ErrorKind::Device, "--arch sm_90", [] { chosen({code_for("sm_80", false)}, 90); }));
}

TEST(LibraryFormat, RefusesADescriptionThatIsCutShort) {
  const std::string bytes = api::encode({{.gpu = {code_for("sm_90")}, .why_no_cpu = "linked"}});
  EXPECT_EQ(api::decode(bytes).at(0).gpu.at(0).image.cubin, "cubin sm_90");
  for (std::size_t size = 0; size < bytes.size(); ++size)
    ASSERT_TRUE(fails_with(ErrorKind::Value, "damaged", [&] { api::decode(bytes.substr(0, size)); })) << size;
}

TEST(LibraryFormat, KeepsWhetherAKernelMayWait) {
  EXPECT_TRUE(api::decode(api::encode({{.cpu = {.may_wait = true}}})).at(0).cpu.may_wait);
  EXPECT_FALSE(api::decode(api::encode({api::PackedKernel()})).at(0).cpu.may_wait);
}

TEST(LibraryFormat, RefusesAnotherVersionOfTheAbi) {
  const kukri_library future = {.abi_version = KUKRI_ABI_VERSION + 1};
  const kukri_launch launch = detail::to_c({});
  std::uint64_t word = 0;
  EXPECT_TRUE(fails_with(ErrorKind::Value, "version 3 of kukri's ABI", [&] {
    detail::throw_if(kukri_library_launch(Device(Target::Cpu).handle(), &future, 0, &launch, &word));
  }));
}

}  // namespace
}  // namespace kukri::testing
