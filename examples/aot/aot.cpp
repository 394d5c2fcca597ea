// Runs the particle engine of ../embed from kernels that the build has compiled. The program holds no compiler. It runs
// on the GPU where there is one, and otherwise on the CPU.
#include <cmath>
#include <iostream>

#include "kernels.h"

namespace {

using kernels::Particle;  // The header declares a struct for each class.

constexpr int kCount = 1024, kSteps = 50;
const kukri::Launch kShape = {.grid = kCount / 128, .block = 128};

std::vector<Particle> spiral() {
  std::vector<Particle> all;
  for (int i = 0; i < kCount; ++i) {
    const float turn = 0.1F * static_cast<float>(i);
    all.push_back({{std::cos(turn), std::sin(turn), static_cast<float>(i) / kCount - 0.5F}, {}, 1.0F / kCount});
  }
  return all;
}

void run(const kukri::Device& device) {
  const kukri::Buffer particles(device, spiral());
  const kukri::Buffer<float> memory(device, 3 * kCount);
  const kukri::DeviceSpan<float, 2> forces(memory.data(), {kCount, 3});
  const kernels::Settings settings = {.step = 0.001F, .softening = 0.1F};
  for (int step = 0; step < kSteps; ++step) {
    kernels::pull(device, kShape, forces, particles, settings);
    kernels::advance(device, kShape, particles, forces, settings);
  }

  double radius = 0;
  std::vector<float> masses;
  std::vector<float> speeds;
  for (const auto& [position, velocity, mass] : particles.to_host()) {
    radius += std::hypot(position[0], position[1], position[2]) / kCount;
    masses.push_back(mass);
    speeds.push_back(std::hypot(velocity[0], velocity[1], velocity[2]));
  }
  const kukri::Buffer<float> energies(device, kCount);
  kernels::kinetic_energy(device, kShape, kukri::Buffer(device, masses), kukri::Buffer(device, speeds), energies);
  std::cout << "on " << device.name() << ": radius " << radius << ", energy " << kernels::add_reduce(device, energies)
            << '\n';
}

}  // namespace

int main() {
  try {
    run(kukri::Device());
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
