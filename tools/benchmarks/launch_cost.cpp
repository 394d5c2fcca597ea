// Times the host's share of a launch from C++, on a GPU, beside a bare cuLaunchKernel of the same kernel.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <kukri/kukri.hpp>

#include "runtime/cuda/driver.hpp"

namespace {

namespace cuda = kukri::rt::cuda;

constexpr const char* kSource = R"(
from kukri import cuda

@cuda.jit
def saxpy(y, x, a):
    i = cuda.grid(1)
    if i < y.size:
        y[i] = a * x[i] + y[i]
)";

template <class Action>
double microseconds_for(const kukri::Device& device, Action launch) {
  constexpr int kLaunches = 500;  // Fewer than the driver queues, so that the host never waits for the GPU.
  device.synchronize();
  const auto started = std::chrono::steady_clock::now();
  for (int i = 0; i < kLaunches; ++i) launch();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - started).count() / kLaunches;
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

void measure() {
  const kukri::Device device(kukri::Target::Cuda);
  const kukri::Kernel saxpy = kukri::Module::from_source(kSource).kernel("saxpy");
  cuda::ContextHandle context = nullptr;
  KUKRI_CUDA(cuDevicePrimaryCtxRetain, &context, 0);
  const cuda::CurrentContext current(context);
  cuda::ModuleHandle module = nullptr;
  cuda::FunctionHandle function = nullptr;
  KUKRI_CUDA(cuModuleLoadDataEx, &module, saxpy.ptx("(f4[::1], f4[::1], f4)").c_str(), 0, nullptr, nullptr);
  KUKRI_CUDA(cuModuleGetFunction, &function, module, "saxpy");

  std::int64_t size = 256;
  float a = 2;
  cuda::Address y = 0;
  cuda::Address x = 0;
  for (cuda::Address* const array : {&y, &x}) KUKRI_CUDA(cuMemAlloc_v2, array, size * sizeof(float));
  void* parameters[] = {&y, &size, &x, &size, &a};
  const auto array = [size](cuda::Address address) {
    return kukri::Argument::device(reinterpret_cast<float*>(address), {size});
  };
  const cuda::Driver& driver = cuda::driver();
  std::vector<double> bare;
  std::vector<double> ours;
  for (int round = 0; round < 201; ++round) {
    bare.push_back(microseconds_for(
        device, [&] { driver.cuLaunchKernel(function, 1, 1, 1, 256, 1, 1, 0, nullptr, parameters, nullptr); }));
    ours.push_back(
        microseconds_for(device, [&] { saxpy.launch(device, {.grid = 1, .block = 256}, {array(y), array(x), a}); }));
  }
  std::cout << "cuLaunchKernel: " << median(bare) << " us\nkukri from C++: " << median(ours) << " us\n";
}

}  // namespace

int main() {
  try {
    measure();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
