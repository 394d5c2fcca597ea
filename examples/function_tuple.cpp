// Compiles function_tuple.py to PTX, runs it on the best device, and checks the result against plain C++.
#include <cmath>
#include <iostream>
#include <kukri/kukri.hpp>

namespace {

double expected(int kind, double x) {
  if (kind == 0) return std::max(x, 0.0);
  return kind == 1 ? 1 / (1 + std::exp(-x)) : x / (1 + std::abs(x));
}

int demonstrate(const std::string& path) {
  const kukri::Kernel activate = kukri::Module::from_file(path).kernel("activate");
  const std::string ptx = activate.ptx("void(float64[::1], float64[::1], int32[::1])");
  std::cout << "compiled 'activate' to " << ptx.size() << " bytes of PTX\n";

  constexpr int kCount = 1000;
  std::vector<double> out(kCount);
  std::vector<double> x;
  std::vector<int> kind;
  for (int i = 0; i < kCount; ++i) {
    x.push_back((i - 500) / 100.0);
    kind.push_back(i % 3);
  }
  const kukri::Device device;
  activate.launch(device, {.grid = 4, .block = 256}, {out, x, kind});

  int right = 0;
  for (int i = 0; i < kCount; ++i) right += std::abs(out[i] - expected(kind[i], x[i])) < 1e-14 ? 1 : 0;
  std::cout << "ran it on " << device.name() << ": " << right << " of " << kCount << " results are right\n";
  return right == kCount ? 0 : 1;
}

}  // namespace

int main(int count, char** words) {
  try {
    return demonstrate(count > 1 ? words[1] : "function_tuple.py");
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
