// For tests that run on both targets: derive a suite from OnEachTarget, and instantiate it with KUKRI_ON_EACH_TARGET.
#pragma once

#include <gtest/gtest.h>

#include <kukri/kukri.hpp>

#include "runtime/launch/device.hpp"

namespace kukri::testing {

class OnEachTarget : public ::testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    if (GetParam() == Target::Cuda && !rt::why_no_gpu().empty()) GTEST_SKIP() << rt::why_no_gpu();
  }

  static Device device() { return Device(GetParam()); }
};

#define KUKRI_ON_EACH_TARGET(suite)                                               \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::Values(Target::Cpu, Target::Cuda), \
                           [](const auto& each) { return each.param == Target::Cpu ? "cpu" : "cuda"; })

/// Passes if `action` throws an Error of this kind whose message holds the text.
template <class Action>
::testing::AssertionResult fails_with(ErrorKind kind, std::string_view text, Action action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() == kind && std::string_view(error.what()).find(text) != std::string_view::npos)
      return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "it threw kind " << static_cast<int>(error.kind()) << ": " << error.what();
  }
  return ::testing::AssertionFailure() << "it did not throw";
}

}  // namespace kukri::testing
