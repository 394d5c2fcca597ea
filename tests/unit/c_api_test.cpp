// What only C can get wrong. The C++ API is written over the C one, so its tests cover the rest.
#include <kukri/kukri.h>

#include "tests/unit/targets.hpp"

namespace kukri::testing {
namespace {

constexpr std::string_view kSource = "def store(out, value):\n    out[0] = value\n";

::testing::AssertionResult is_error(kukri_error* error, kukri_status status, std::string_view text) {
  const std::unique_ptr<kukri_error, void (*)(kukri_error*)> owner(error, kukri_error_free);
  if (error == nullptr) return ::testing::AssertionFailure() << "it succeeded";
  if (error->status == status && std::string_view(error->message).find(text) != std::string_view::npos)
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "it gave status " << error->status << ": " << error->message;
}

class CApi : public OnEachTarget {
 protected:
  /// The module is freed before the kernel is used.
  void SetUp() override {
    OnEachTarget::SetUp();
    kukri_module* module = nullptr;
    ASSERT_EQ(kukri_module_from_source(kSource.data(), kSource.size(), "store.py", nullptr, 0, &module), nullptr);
    ASSERT_EQ(kukri_module_kernel(module, "store", &kernel_), nullptr);
    kukri_module_free(module);
  }

  void TearDown() override { kukri_kernel_free(kernel_); }

  kukri_error* store(const kukri_argument& out, const kukri_argument& value) {
    const kukri_argument arguments[] = {out, value};
    return kukri_kernel_launch(kernel_, device().handle(), &kOneThread, arguments, 2);
  }

  static constexpr kukri_launch kOneThread = {{1, 1, 1}, {1, 1, 1}};
  static constexpr std::int64_t kOne = 1;
  kukri_kernel* kernel_ = nullptr;
  double cell_ = 0;
  const kukri_argument out_ = {KUKRI_HOST_ARRAY, KUKRI_FLOAT64, &cell_, 1, 0, &kOne};
};
KUKRI_ON_EACH_TARGET(CApi);

TEST_P(CApi, PassesANumberThatCppHasNoTypeFor) {
  const std::uint16_t one_and_a_half = 0x3E00;
  ASSERT_EQ(store(out_, {KUKRI_NUMBER, KUKRI_FLOAT16, &one_and_a_half}), nullptr);
  EXPECT_EQ(cell_, 1.5);
}

TEST_P(CApi, RefusesMalformedArguments) {
  const auto refused = [&](const kukri_argument& value, std::string_view text) {
    return is_error(store(out_, value), KUKRI_ERROR_VALUE, "argument 2 of store(): " + std::string(text));
  };
  const std::int64_t negative = -1;
  kukri_argument endless = {.kind = KUKRI_TUPLE, .count = 1};
  endless.data = &endless;
  EXPECT_TRUE(refused({}, "0 is no kind of argument"));
  EXPECT_TRUE(refused({KUKRI_NUMBER, 99, &cell_}, "99 is no dtype"));
  EXPECT_TRUE(refused({KUKRI_NUMBER, KUKRI_INT8}, "'data' cannot be NULL"));
  EXPECT_TRUE(refused({KUKRI_HOST_ARRAY, KUKRI_INT8, &cell_, 1}, "'shape' cannot be NULL"));
  EXPECT_TRUE(refused({KUKRI_HOST_ARRAY, KUKRI_INT8, &cell_, 33, 0, &kOne}, "an array cannot have 33 dimensions"));
  EXPECT_TRUE(refused({KUKRI_HOST_ARRAY, KUKRI_INT8, &cell_, 1, 0, &negative}, "an array cannot have the negative"));
  EXPECT_TRUE(refused({KUKRI_DEVICE_ARRAY, KUKRI_INT8, nullptr, 1, 0, &kOne}, "it is an array with a null address"));
  EXPECT_TRUE(refused(endless, "tuples are nested past"));
  EXPECT_EQ(cell_, 0);
}

TEST_P(CApi, RefusesNullHandles) {
  char* text = nullptr;
  EXPECT_TRUE(is_error(kukri_kernel_launch(nullptr, device().handle(), &kOneThread, nullptr, 0), KUKRI_ERROR_VALUE,
                       "'kernel'"));
  EXPECT_TRUE(is_error(kukri_kernel_launch(kernel_, nullptr, &kOneThread, nullptr, 0), KUKRI_ERROR_VALUE, "'device'"));
  EXPECT_TRUE(is_error(kukri_kernel_ptx(kernel_, nullptr, "sm_90", &text), KUKRI_ERROR_VALUE, "'signature'"));
  EXPECT_TRUE(is_error(kukri_device_open(KUKRI_TARGET_CPU, 0, nullptr), KUKRI_ERROR_VALUE, "'device'"));
}

TEST(CModule, LeavesNoHandleWhenItFails) {
  auto* module = reinterpret_cast<kukri_module*>(1);
  const kukri_option unknown = {77};
  EXPECT_TRUE(is_error(kukri_module_from_source("", 0, "empty.py", &unknown, 1, &module), KUKRI_ERROR_VALUE,
                       "77 is no kind of option"));
  EXPECT_EQ(module, nullptr);
}

}  // namespace
}  // namespace kukri::testing
