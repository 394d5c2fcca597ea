// Where a module's imports come from.
#include <gtest/gtest.h>

#include "compiler/eval/interpreter/evaluator.hpp"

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

TEST(Modules, WhatHoldsItselfIsFreedWithItsModule) {
  for (const std::string text :
       {"a = []\na.append(a)", "a = [0]\na[0] = (a,)", "a = []\na += [a]", "a = {}\na['me'] = a",
        "a = {}\na.update(me=[a])", "a = []\ngetattr(a, 'append')(a)", "class C: pass\na = C()\nsetattr(a, 'me', a)",
        "class C:\n  def __init__(self): self.me = self\na = C()"}) {
    std::weak_ptr<Object> left;
    {
      Evaluator evaluator = with_modules(text, {});
      left = evaluator.evaluate("<test>", "a").share<Object>();
      ASSERT_GE(left.use_count(), 2) << text;
    }
    EXPECT_TRUE(left.expired()) << text;
  }
}

}  // namespace
}  // namespace kukri::eval
