// Launches kernels that the build compiled from kernels.py, and checks their results against plain C++.
// The program holds no compiler. It runs on the GPU where there is one, and otherwise on the CPU.
#include <cmath>
#include <iostream>

#include "kernels.h"

namespace {

constexpr int kCount = 1000;
const kukri::Launch kShape = {.grid = (kCount + 127) / 128, .block = 128};

template <class T>
std::vector<T> points() {
  std::vector<T> x(kCount);
  for (int i = 0; i < kCount; ++i) x[i] = static_cast<T>(i - 500) / 64;
  return x;
}

/// The overload follows from the buffers' type.
template <class T>
bool saxpy_is_right(const kukri::Device& device) {
  std::vector<T> expected = points<T>();
  const kukri::Buffer<T> x(device, expected);
  const kukri::Buffer<T> y(device, std::vector<T>(kCount, 1));
  kernels::saxpy(device, kShape, y, x, 3);
  for (T& each : expected) each = 1 + 3 * each;
  return y.to_host() == expected;
}

bool sum_is_right(const kukri::Device& device) {
  const kukri::Buffer<double> x(device, points<double>());
  const kukri::Buffer<double> total(device, std::vector<double>{0});
  kernels::sum_of_bells(device, kShape, total, x);
  double expected = 0;
  for (const double each : points<double>()) expected += std::exp(-each * each / 2);
  return std::abs(total.to_host().front() - expected) < 1e-10;
}

}  // namespace

int main() {
  try {
    const kukri::Device device;
    const bool right = saxpy_is_right<float>(device) && saxpy_is_right<double>(device) && sum_is_right(device);
    std::cout << "the results are " << (right ? "right" : "WRONG") << " on " << device.name() << '\n';
    return right ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
