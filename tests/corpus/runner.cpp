// Takes each file of the corpus through the command's own code, in this process. Tests are named MODE.AREA/FILE.
#include <gtest/gtest.h>

#include <deque>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "compiler/ir/text.hpp"
#include "compiler/toolkit/toolkit.hpp"
#include "runtime/support/text.hpp"
#include "tests/corpus/case.hpp"
#include "tools/command/commands.hpp"

namespace kukri::corpus {
namespace {

namespace fs = std::filesystem;

struct Outcome {
  int status = 0;
  std::string output, errors;
};

Outcome capture(const command::Command& command) {
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  const int status = command::execute(command);
  return {status, ::testing::internal::GetCapturedStdout(), ::testing::internal::GetCapturedStderr()};
}

template <class Flags>
Flags parse(const char* subcommand, const Case& test, Words words) {
  words.insert(words.begin(), {subcommand, test.path});
  return std::get<Flags>(command::parse(std::move(words)));
}

void run_on(const Case& test, Target target, bool optimize, bool sanitize = false) {
  if (target == Target::Cuda && !rt::why_no_gpu().empty()) GTEST_SKIP() << "no GPU";
  for (const Run& run : test.runs) {
    SCOPED_TRACE(test.path + ": " + join(run.words, " "));
    auto flags = parse<command::RunFlags>("run", test, run.words);
    flags.target = target;
    flags.source.options.optimize = optimize;
    if (sanitize) flags.source.options.sanitize = true;
    const Outcome outcome = capture(flags);
    EXPECT_EQ(outcome.status, run.fails.empty() ? 0 : 1) << outcome.errors;
    EXPECT_EQ(outcome.output, run.prints);
    for (const std::string& text : run.fails) EXPECT_PRED_FORMAT2(::testing::IsSubstring, text, outcome.errors);
  }
}

/// Each kernel that the case runs, once.
std::deque<jit::Compilation> compile_all(const Case& test, Target target) {
  std::deque<jit::Compilation> compiled;
  std::set<std::string> seen;
  for (const Run& run : test.runs) {
    const auto flags = parse<command::RunFlags>("run", test, run.words);
    try {
      jit::Module module = command::load(flags.file, flags.source);
      const jit::Job job = command::job_of(module, flags);
      const std::string key = flags.kernel + job.signature.str() + join(flags.source.definitions, " ");
      if (seen.insert(key + (job.options.fastmath ? "!" : "")).second) compiled.emplace_back(job, target);
    } catch (const Error& error) {
      if (run.fails.empty() || error.kind() == ErrorKind::Internal) throw;
    }
  }
  return compiled;
}

void read_back(const Case& test) {
  for (const Target target : {Target::Cuda, Target::Cpu}) {
    if (test.only == (target == Target::Cuda ? "cpu" : "cuda")) continue;
    for (const jit::Compilation& each : compile_all(test, target)) {
      const std::string text = ir::print(each.checked().program);
      EXPECT_EQ(ir::print(ir::read(text)), text);
    }
  }
}

void assemble(const Case& test) {
  const std::deque<jit::Compilation> compiled = compile_all(test, Target::Cuda);
  std::vector<codegen::Entry> entries;
  for (const jit::Compilation& each : compiled) entries.push_back(each.entry());
  if (entries.empty()) GTEST_SKIP() << "nothing in it compiles";
  for (const bool optimize : {true, false}) {
    entries.front().options.optimize = optimize;
    EXPECT_TRUE(toolkit::assemble(jit::to_ptx(entries, "sm_90"), "sm_90").starts_with("\177ELF"));
  }
}

void check(const Case& test) {
  std::vector<nlohmann::json> found;
  for (const Words& words : test.checks) {
    auto flags = parse<command::CheckFlags>("check", test, words);
    flags.diagnostics = "json";
    const Outcome outcome = capture(flags);
    ASSERT_FALSE(outcome.output.empty()) << outcome.errors;
    const nlohmann::json diagnostics = nlohmann::json::parse(outcome.output).at("diagnostics");
    EXPECT_EQ(outcome.status != 0, std::any_of(diagnostics.begin(), diagnostics.end(),
                                               [](const auto& each) { return each.at("severity") == "error"; }));
    found.insert(found.end(), diagnostics.begin(), diagnostics.end());
  }
  for (const Expected& expected : test.diagnostics) {
    const auto match = std::ranges::find_if(found, [&](const nlohmann::json& each) {
      return each.value("line", 0) == expected.line && each.value("column", 0) == expected.column &&
             each.at("severity") == expected.severity && each.at("code") == expected.code &&
             each.value("message", "").find(expected.text) != std::string::npos;
    });
    if (match == found.end()) {
      ADD_FAILURE() << fmt::format("missing: {}:{}:{}: {}: {} [{}]", test.path, expected.line, expected.column,
                                   expected.severity, expected.text, expected.code);
      continue;
    }
    std::string remarks = match->value("help", "");
    for (const nlohmann::json& note : match->at("notes")) remarks += "\n" + note.value("message", "");
    for (const std::string& text : expected.notes)
      EXPECT_PRED_FORMAT2(::testing::IsSubstring, text, remarks) << test.path << ":" << expected.line;
    found.erase(match);
  }
  for (const nlohmann::json& each : found) ADD_FAILURE() << "unexpected: " << each.dump();
}

class CaseTest : public ::testing::Test {
 public:
  explicit CaseTest(std::function<void()> body) : body_(std::move(body)) {}
  void TestBody() override { body_(); }

 private:
  std::function<void()> body_;
};

void register_case(const fs::path& path, const std::string& name) {
  const Case test = read_case(path);
  const auto add = [&](const char* mode, const std::function<void()>& body) {
    ::testing::RegisterTest(mode, name.c_str(), nullptr, nullptr, path.c_str(), 1,
                            [body] { return new CaseTest(body); });
  };
  if (!test.checks.empty()) add("check", [test] { check(test); });
  if (test.runs.empty()) return;
  add("text", [test] { read_back(test); });
  if (test.only != "cuda") {
    add("cpu", [test] { run_on(test, Target::Cpu, true); });
    add("unoptimized", [test] { run_on(test, Target::Cpu, false); });
    add("sanitized", [test] { run_on(test, Target::Cpu, true, true); });
  }
  if (test.only != "cpu") {
    add("ptxas", [test] { assemble(test); });
    add("cuda", [test] { run_on(test, Target::Cuda, true); });
    add("cuda_sanitized", [test] { run_on(test, Target::Cuda, true, true); });
  }
}

void register_corpus(const fs::path& root) {
  std::set<fs::path> paths;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) paths.insert(entry.path());
  for (const fs::path& path : paths) {
    const std::string name = path.lexically_relative(root).replace_extension();
    if (path.extension() == ".py" && !name.starts_with('_') && name.find("/_") == std::string::npos)
      register_case(path, name);
  }
}

}  // namespace
}  // namespace kukri::corpus

int main(int count, char** words) {
  constexpr int kAllSkipped = 77;
  try {
    ::testing::InitGoogleTest(&count, words);
    kukri::corpus::register_corpus("tests/corpus");
    if (RUN_ALL_TESTS() != 0) return 1;
    const ::testing::UnitTest& all = *::testing::UnitTest::GetInstance();
    return all.successful_test_count() == 0 && all.skipped_test_count() > 0 ? kAllSkipped : 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
