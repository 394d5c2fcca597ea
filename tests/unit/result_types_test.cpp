// Holds every operator and function of numbers to the result types that numba-cuda 0.30.4's typing context gives.
#include <gtest/gtest.h>

#include <fstream>
#include <set>
#include <sstream>

#include "compiler/jit/module.hpp"
#include "compiler/source/diagnostic.hpp"
#include "runtime/types/ranking.hpp"

namespace kukri::testing {
namespace {

struct Row {
  std::string op, left, right, result;
};

std::map<std::string, std::vector<Row>> read_rows() {
  std::map<std::string, std::vector<Row>> rows;
  std::ifstream file("tests/data/numba_result_types.tsv");
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    Row row;
    std::istringstream cells(line);
    for (std::string* const cell : {&row.op, &row.left, &row.right, &row.result}) std::getline(cells, *cell, '\t');
    rows[row.op].push_back(row);
  }
  return rows;
}

std::string expression_for(const Row& row) {
  static const std::map<std::string, std::string> kSpecial = {
      {"neg", "-a"}, {"pos", "+a"}, {"~", "~a"}, {"not", "not a"}, {"unify", "a if a else b"}};
  if (kSpecial.contains(row.op)) return kSpecial.at(row.op);
  if (std::isalpha(row.op.front()) == 0) return "a " + row.op + " b";
  return row.op + (row.right.empty() ? "(a)" : "(a, b)");
}

std::string in_numbas_words(Type type) {
  if (type.is(Form::Range)) return "range_state_" + type.element().str();
  if (!type.is(TypeKind::Tuple)) return type.str();
  return type.members()[0] == type.members()[1] ? "UniTuple(" + type.element().str() + " x 2)" : "Tuple" + type.str();
}

/// Whether a uint64 meets a signed integer in an operation that gives integers, which are then int65.
bool gives_int65(const Row& row) {
  if (row.op == "round" && row.right.empty()) return row.left == "uint64";
  static const std::set<std::string> kOperators = {"+", "-", "*", "//", "%", "&", "|", "^", "**", "pow", "<<"};
  static const std::set<std::string> kMerging = {"min", "max", "unify", "divmod"};
  if (row.left != "uint64" && row.right != "uint64") return false;
  if (row.op == "<<" && row.left == "uint64") return false;
  const std::string& other = row.left == "uint64" ? row.right : row.left;
  if (other == "bool") return kOperators.contains(row.op);
  return other.starts_with("int") && (kOperators.contains(row.op) || kMerging.contains(row.op));
}

/// What lang-spec/numbers.md says that kukri does instead.
std::string expected_of(const Row& row) {
  if (gives_int65(row)) return row.op == "divmod" ? "UniTuple(int65 x 2)" : "int65";
  const bool has_complex = row.left.starts_with("complex") || row.right.starts_with("complex");
  if (row.op == "min" || row.op == "max") {
    if (has_complex) return "error";
    if (row.left == "bool" || row.right == "bool") return row.left == "bool" ? row.right : row.left;
  }
  if (row.op == "float" && row.left == "bool") return "float64";
  if (row.op == "complex" && row.left == "bool") return "complex128";
  return row.result;
}

std::string result_of(const std::shared_ptr<values::Function>& function, const Row& row) {
  const Type left = *scalar_named(row.left);
  const Type right = *scalar_named(row.right.empty() ? row.left : row.right);
  if (row.op == "convert") {
    static constexpr const char* kWords[] = {"exact", "promote", "safe", "unsafe", "error"};
    return kWords[static_cast<int>(conversion(left, right))];
  }
  try {
    // The variable's type, since an int65 does not leave the language.
    const auto checked = jit::check({.function = function, .signature = {{left, right}}, .as_kernel = false});
    return in_numbas_words(checked.typings.back().variables.back().type);
  } catch (const CompileError&) {
    return "error";
  }
}

TEST(ResultTypes, AreNumbasOrAreListedDifferences) {
  std::size_t count = 0;
  for (const auto& [op, rows] : read_rows()) {
    const std::string source = "import math\ndef f(a, b):\n    result = " + expression_for(rows.front()) + "\n";
    jit::Module module(std::make_shared<SourceFile>("types.py", source), {}, {});
    const std::shared_ptr<values::Function> function = module.function("f", false);
    for (const Row& row : rows)
      EXPECT_EQ(result_of(function, row), expected_of(row)) << op << " " << row.left << " " << row.right;
    count += rows.size();
  }
  EXPECT_EQ(count, 6006U);
}

}  // namespace
}  // namespace kukri::testing
