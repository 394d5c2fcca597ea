// Takes each file of tests/passes through the pass that its folder is named for. See tests/passes/README.md.
#include "compiler/passes/passes.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "compiler/ir/edit.hpp"
#include "compiler/ir/text.hpp"
#include "compiler/passes/cpu/sanitize.hpp"
#include "compiler/passes/derivatives/derivatives.hpp"
#include "compiler/passes/regroup/regroup.hpp"
#include "compiler/passes/runner.hpp"
#include "compiler/passes/tiles/tiles.hpp"
#include "compiler/types/signature.hpp"

namespace kukri::passes {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kGives = "; gives\n";

/// A program, and what its comments say of the launch.
struct Given {
  explicit Given(const std::string& text) : program(ir::read(text)) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      std::istringstream words(line);
      std::string mark;
      std::string key;
      words >> mark >> key;
      const auto extents = [&] {
        rt::Extents read{};
        words >> read[0] >> read[1] >> read[2];
        return read;
      };
      if (key == "block:") facts.block = extents();
      if (key == "grid:") facts.grid = extents();
      if (key == "tiles:") words >> program.tile_threads >> architecture;
      if (key == "disjoint") facts.flags |= rt::Facts::kDisjoint;
      if (key == "small") facts.flags |= rt::Facts::kUnder2GiB | rt::Facts::kUnder8GiB;
      if (key == "modest") facts.modest = ~std::uint64_t{0};
      if (key == "aligned") facts.flags |= rt::Facts::kAligned;
      for (std::uint64_t word = 0; key == "sample:" && words >> word;) sample.words.push_back(word);
      if (key == "signature:") signature = parse_signature(line.substr(line.find('('))).parameters;
    }
  }

  ir::Function& entry() { return program.functions[program.entry]; }
  Assumptions assumptions() const { return assumptions_from(program, signature, facts); }

  /// The sample has the launch's block, and a thread for each of its first array's elements.
  analysis::Premises premises() {
    const std::int64_t block = facts.block.value().front();
    sample.launch = {(static_cast<std::int64_t>(sample.words.at(1)) + block - 1) / block, block};
    return {facts, sample};
  }

  ir::Program program;
  rt::Sample sample;
  rt::Facts facts;
  std::vector<Type> signature;
  std::string architecture;
  std::string remark;  ///< What the pass has answered, beside changing the program.
};

void try_short_path(Given& given) {
  const rt::WordLayout layout(given.signature);
  const rt::Facts testable = layout.testable_facts().value();
  const Assumptions assumptions = assumptions_from(given.program, given.signature, testable);
  ir::Function narrow = given.entry();
  fold_by_ranges(narrow, assumptions);
  narrow_integers(narrow, assumptions);
  simplify(narrow);
  add_short_path(given.program, std::move(narrow), layout, testable);
}

void try_regrouping(Given& given) {
  const regroup::Outcome outcome = regroup::regroup_threads(given.program, given.assumptions(), given.premises(),
                                                            rt::WordLayout(given.signature), true);
  if (outcome.regrouped) {
    fold_all(given.entry(), outcome.regrouped->entry_assumptions);
    simplify(given.entry());
  }
  given.remark = outcome.explanation;
  std::ranges::replace(given.remark, '\n', ' ');
  given.remark.pop_back();
}

void try_expanding_tiles(Given& given) {
  if (given.architecture == "cpu") {
    tiles::expand_in_memory(given.program);
  } else {
    tiles::expand_in_registers(given.program, tiles::Machine::of_gpu(given.architecture), {});
  }
  simplify(given.entry());
}

const std::map<std::string, void (*)(Given&)> kPasses = {
    {"check_block_wide", [](Given& g) { tiles::check_block_wide(g.program, true); }},
    {"differentiate",
     [](Given& g) {
       derivatives::differentiate(g.program);
       inline_calls(g.program);
       simplify(g.entry());
     }},
    {"expand_tiles", try_expanding_tiles},
    {"anchor_addresses", [](Given& g) { anchor_addresses(g.entry(), pointer_facts(g.program, g.signature, g.facts)); }},
    {"lift_checks", [](Given& g) { lift_checks(g.entry(), g.assumptions()); }},
    {"prove_indices",
     [](Given& g) {
       analysis::Premises premises = g.premises();
       prove_indices(g.entry(), g.assumptions(), premises);
       simplify(g.entry());
       g.remark = "premises: " + std::to_string(premises.finish().premises.size());
     }},
    {"regroup_threads", try_regrouping},
    {"add_short_path", try_short_path},
    {"call_sanitizer", [](Given& g) { call_sanitizer(g.program, {}); }},
    {"cut_regions", [](Given& g) { cut_regions(g.program); }},
    {"drop_idle_stores", [](Given& g) { drop_idle_stores(g.entry()); }},
    {"flatten_elements", [](Given& g) { flatten_elements(g.entry()); }},
    {"fold_by_ranges", [](Given& g) { fold_by_ranges(g.entry(), g.assumptions()); }},
    {"forget_blocks",
     [](Given& g) {
       Assumptions assumptions = g.assumptions();
       const std::optional<int> axis = forget_blocks(g.program, g.facts, assumptions);
       g.remark = axis ? "rows run along axis " + std::to_string(*axis) : "it needs its blocks";
     }},
    {"forget_variables", [](Given& g) { ir::forget_variables(g.entry()); }},
    {"fuse_multiply_add", [](Given& g) { fuse_multiply_add(g.entry()); }},
    {"give_steps_masks", [](Given& g) { give_steps_masks(g.program, g.entry(), true); }},
    {"inline_calls", [](Given& g) { inline_calls(g.program); }},
    {"keep_warps_in_step",
     [](Given& g) {
       const analysis::Threads threads{.block = g.facts.block, .disjoint = g.facts.has(rt::Facts::kDisjoint)};
       keep_warps_in_step(g.program, g.entry(), g.assumptions(), threads, Stepping::Cpu);
     }},
    {"limit_recursion", [](Given& g) { limit_recursion(g.program); }},
    {"loop_over_strip",
     [](Given& g) { loop_over_strip(g.program, 0, g.facts.block.value_or(rt::Extents{256, 1, 1})); }},
    {"mark_polls", [](Given& g) { mark_polls(g.program); }},
    {"join_operators", [](Given& g) { join_operators(g.program); }},
    {"merge_recursions", [](Given& g) { merge_recursions(g.program); }},
    {"mark_spin_loops", [](Given& g) { mark_spin_loops(g.program); }},
    {"narrow_integers", [](Given& g) { narrow_integers(g.entry(), g.assumptions()); }},
    {"pair_sines_with_cosines", [](Given& g) { pair_sines_with_cosines(g.program); }},
    {"share_common_values", [](Given& g) { share_common_values(g.entry()); }},
    {"simplify", [](Given& g) { simplify(g.entry()); }},
};

std::set<std::string> case_files() {
  std::set<std::string> paths;
  for (const fs::directory_entry& each : fs::recursive_directory_iterator("tests/passes")) {
    if (each.path().extension() == ".ir") paths.insert(each.path());
  }
  return paths;
}

class Pass : public ::testing::TestWithParam<std::string> {};

TEST_P(Pass, GivesTheExpectedProgram) {
  const std::string text = read_bytes(GetParam());
  const std::size_t split = text.find(kGives);
  ASSERT_NE(split, std::string::npos);
  const std::string input = text.substr(0, split + kGives.size());
  Given given(input);
  const std::string before = ir::print(given.program);
  const std::string name = fs::path(GetParam()).parent_path().filename();
  Runner(given.program).run(name, [&](ir::Program&) { kPasses.at(name)(given); });

  const std::string after = ir::print(given.program);
  EXPECT_EQ(ir::print(ir::read(after)), after);
  const std::string remark = given.remark.empty() ? "" : "; " + given.remark + "\n";
  const std::string result = remark + (after == before ? "; no change\n" : after);
  if (std::getenv("REWRITE_PASS_TESTS") != nullptr) std::ofstream(GetParam()) << input << result;
  EXPECT_EQ(result, text.substr(input.size()));
}

INSTANTIATE_TEST_SUITE_P(Passes, Pass, ::testing::ValuesIn(case_files()), [](const auto& each) {
  const fs::path path = each.param;
  return path.parent_path().filename().string() + "_" + path.stem().string();
});

TEST(Passes, EachThatThePipelineRunsHasACase) {
  std::istringstream pieces(read_bytes("compiler/passes/pipeline.cpp"));
  int seen = 0;
  for (std::string before, name; std::getline(pieces, before, '"') && std::getline(pieces, name, '"');) {
    if (!before.ends_with('(') || name == "checking") continue;
    EXPECT_TRUE(fs::is_directory("tests/passes/" + name)) << name;
    ++seen;
  }
  EXPECT_GT(seen, 0);
}

TEST(Passes, MalformedTextIsRefusedWithItsLine) {
  const std::string start = "function f.0 -> ()\nb0(%a: i64):\n";
  const std::pair<std::string, std::string> cases[] = {
      {"  %b: i64 = add %a, %c\n", "line 3 of the IR: '%c' is not defined above"},
      {"  %b: i64 = sum %a, 1\n", "'sum' is no operation"},
      {"  %b: i65 = add %a, 1\n", "'i65' is no type"},
      {"  %a: i64 = add %a, 1\n", "'%a' is defined twice"},
      {"  %b: i32 = special\n", "needs more in its brackets"},
      {"  %b: i32 = special[thread.w]\n", "'thread.w' means nothing here"},
      {"  jump -> b7\n", "there is no block 'b7'"},
      {"  store @0, 1\n", "there is no global '@0'"},
      {"  call[g.1]\n  return\n", "does not define 'g.1'"},
      {"  %b: i64 = add %a, 1_i32\n  return\n", "an operand has the wrong type"},
  };
  for (const auto& [line, message] : cases) {
    try {
      ir::read(start + line);
      ADD_FAILURE() << line;
    } catch (const Error& error) {
      EXPECT_PRED_FORMAT2(::testing::IsSubstring, message, error.what());
    }
  }
}

}  // namespace
}  // namespace kukri::passes
