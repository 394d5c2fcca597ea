// Where a module's imports come from.
#include <gtest/gtest.h>

#include "compiler/eval/evaluator.hpp"

namespace kukri::eval {
namespace {

Evaluator with_modules(std::string_view text, std::map<std::string, std::string> modules) {
  return {std::make_shared<SourceFile>("<main>", text), {{}, {}, std::move(modules)}};
}

TEST(Modules, AHostSuppliesPackagesFromMemory) {
  Evaluator evaluator = with_modules(
      "import shapes.square as square\nfrom shapes.solid.cube import FACES",
      {{"shapes.square", "SIDES = 4"}, {"shapes.solid.cube", "from ..square import SIDES\nFACES = SIDES + 2"}});
  EXPECT_EQ(to_text(evaluator.evaluate("<test>", "square.SIDES * 10 + FACES")), "46");
}

TEST(Modules, AnImportIsParsedOnceUntilItChanges) {
  const auto tree_of = [](const std::string& text) {
    return with_modules("from tools import f", {{"tools", text}}).evaluate("<test>", "f").as<Function>()->tree;
  };
  const auto first = tree_of("def f(): return 1");
  EXPECT_EQ(tree_of("def f(): return 1"), first);
  EXPECT_NE(tree_of("def f(): return 2"), first);
}

}  // namespace
}  // namespace kukri::eval
