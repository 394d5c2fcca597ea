// Takes formulas from its user at run time, and tabulates them all in one launch, over a tuple of functions.
//
//   embed 'x * x' 'math.sin(x)'
//
// With no arguments it uses formulas of its own, and checks the table against plain C++.
#include <cmath>
#include <iostream>
#include <kukri/kukri.hpp>

namespace {

constexpr std::string_view kTabulate = R"(
from kukri import cuda

@cuda.jit
def tabulate(table, xs, formulas):
    column, row = cuda.grid(2)
    if column < xs.size:
        table[row, column] = formulas[row](xs[column])
)";

constexpr int kPoints = 1000;

double point(int i) { return (i - 500) / 100.0; }

/// A module with a function for each formula, and the tuple FORMULAS of them all.
kukri::Module module_of(const std::vector<std::string>& formulas) {
  std::string source = "import math\n";
  std::string names;
  for (std::size_t i = 0; i < formulas.size(); ++i) {
    const std::string name = "formula_" + std::to_string(i + 1);
    source += "def " + name + "(x):\n    return " + formulas[i] + "\n";
    names += name + ",";
  }
  return kukri::Module::from_source(source + "FORMULAS = " + names + "\n", "<formulas>");
}

std::vector<double> tabulate(const kukri::Device& device, const std::vector<std::string>& formulas) {
  const std::int64_t rows = std::ssize(formulas);
  std::vector<double> xs(kPoints);
  for (int i = 0; i < kPoints; ++i) xs[i] = point(i);
  std::vector<double> table(rows * kPoints);

  const kukri::Kernel kernel = kukri::Module::from_source(kTabulate, "tabulate.py").kernel("tabulate");
  kernel.launch(device, {.grid = {(kPoints + 255) / 256, rows}, .block = 256},
                {kukri::Argument::host(table.data(), {rows, kPoints}), xs, module_of(formulas).evaluate("FORMULAS")});
  return table;
}

int show(const kukri::Device& device, const std::vector<std::string>& formulas) {
  const std::vector<double> table = tabulate(device, formulas);
  for (std::size_t row = 0; row < formulas.size(); ++row) {
    std::cout << formulas[row] << " at x = 0, 1, 2, 3, 4:";
    for (int column = 500; column < kPoints; column += 100) std::cout << ' ' << table[row * kPoints + column];
    std::cout << '\n';
  }
  return 0;
}

int check(const kukri::Device& device) {
  const std::vector<double> table = tabulate(device, {"max(x, 0.0)", "1 / (1 + math.exp(-x))", "x * x - 1"});
  int right = 0;
  for (int i = 0; i < kPoints; ++i) {
    const double x = point(i);
    const double expected[] = {std::max(x, 0.0), 1 / (1 + std::exp(-x)), x * x - 1};
    for (int row = 0; row < 3; ++row) right += std::abs(table[row * kPoints + i] - expected[row]) < 1e-13 ? 1 : 0;
  }
  std::cout << right << " of " << table.size() << " results are right on " << device.name() << '\n';
  return right == std::ssize(table) ? 0 : 1;
}

}  // namespace

int main(int count, char** words) {
  try {
    const kukri::Device device;
    return count > 1 ? show(device, {words + 1, words + count}) : check(device);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
