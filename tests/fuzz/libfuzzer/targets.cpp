#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "compiler/codegen/digest.hpp"
#include "compiler/eval/interpreter/unknown.hpp"
#include "compiler/jit/cache.hpp"
#include "compiler/jit/module.hpp"
#include "compiler/syntax/lexer.hpp"
#include "compiler/syntax/parser.hpp"
#include "runtime/support/fail.hpp"
#include "tests/fuzz/libfuzzer/fuzz.hpp"
#include "tools/command/arrays.hpp"

namespace kukri::fuzz {
namespace {

namespace fs = std::filesystem;

/// Larger arrays take the fuzzer's time, and reach no more code.
constexpr std::int64_t kLargestArray = 4096;

void expect(bool holds, std::string_view what) {
  if (!holds) fail(ErrorKind::Internal, "expected that {}", what);
}

/// No file has this name, so no folder is searched for imports.
std::shared_ptr<const SourceFile> source(std::string_view input) { return SourceFile::decode("<fuzz>", input); }

bool is_small(const rt::ArrayView& array) {
  double cells = static_cast<double>(array.element.item_size());
  for (const std::int64_t extent : array.shape) cells *= static_cast<double>(std::max<std::int64_t>(extent, 1));
  return cells <= kLargestArray;
}

void lex(std::string_view input) {
  const auto file = source(input);
  const std::vector<syntax::Token> tokens = syntax::tokenize(*file);
  expect(tokens.back().kind == syntax::TokenKind::End, "the last token is the end");
  for (const syntax::Token& token : tokens)
    expect(token.begin <= token.end && token.end <= file->text().size(), "a token lies in the text");
}

void parse(std::string_view input) {
  const auto tree = syntax::parse_module(source(input));
  expect(ast::dump(*tree).empty() == tree->body.empty(), "each statement is dumped");
}

/// The elements of arrays are deferred until something needs them, so each global is read. The input can import itself
/// as `other`.
void evaluate(std::string_view input) {
  eval::Evaluator evaluator(source(input), {.modules = {{"other", std::string(input)}}});
  for (const Name name : std::vector(evaluator.root().order)) {
    const values::Value value = evaluator.root().lookup(name).value_or(values::Value());
    expect(!value.describe().empty(), "a value can be described");
    if (const auto poison = value.poison()) poison->explain({}, name.str());
    auto* const array = value.as<values::Array>();
    if (array != nullptr && is_small(array->description())) command::print_as_list(array->view());
  }
}

/// Checks the global `kernel` for the globals `given_NAME`, or else for its first signature. The passes verify the IR.
void check(std::string_view input) {
  jit::Module module(source(input), {}, {.weak_literals = input.ends_with("# weak\n")});
  jit::Kernel& kernel = module.kernel("kernel");
  const values::Function& function = *kernel.function();
  rt::Arguments arguments;
  for (std::size_t i = 0; function.signatures.empty() && i < function.parameter_count(); ++i) {
    const values::Value value = module.evaluate("<given>", "given_" + function.definition->parameters[i].name.str());
    if (value.is<values::Array>() && !is_small(value.as<values::Array>()->description())) return;
    kernel.add_argument(arguments, value);
  }
  const jit::Job job = kernel.job(function.signatures.empty() ? arguments.types : function.signatures[0].parameters);
  const jit::Compilation compiled(job, input.size() % 2 == 0 ? Target::Cpu : Target::Cuda);
  check::print_types(compiled.checked().typings);
}

void read_signature(std::string_view input) {
  numpy_type_named(input);
  expect(!parse_signature(input).str().empty(), "a signature can be printed");
}

void read_array(std::string_view input) {
  const values::Value first = command::read_npy("<fuzz>", input);
  const rt::ArrayView& array = first.as<values::Array>()->view();
  const std::string saved = command::write_npy(array);
  const values::Value second = command::read_npy("<saved>", saved);
  const rt::ArrayView& again = second.as<values::Array>()->view();
  expect(again.element == array.element && again.shape == array.shape && command::write_npy(again) == saved,
         "an array is read as it was saved");
  if (is_small(array)) command::print_as_list(array);
}

/// A cache of one entry, in a temporary folder.
struct Cache {
  Cache() {
    settings.folder = fs::temp_directory_path() / "kukri-fuzz-XXXXXX";
    expect(mkdtemp(settings.folder.data()) != nullptr, "a folder can be made");
    read();
    for (const fs::directory_entry& each : fs::recursive_directory_iterator(settings.folder)) {
      if (each.is_regular_file()) entry = each.path();
    }
  }
  ~Cache() { fs::remove_all(settings.folder); }
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;

  /// Absent on a miss.
  std::optional<std::string> read() const {
    bool missed = false;
    std::string bytes = jit::cached(settings, {}, [&] {
      missed = true;
      return "made";
    });
    return missed ? std::nullopt : std::optional(std::move(bytes));
  }

  jit::CacheSettings settings;
  fs::path entry;
};

/// The input is a plan and then the entry's bytes, which get their right checksum before the plan damages them.
void read_cache(std::string_view input) {
  static Cache cache;
  struct {
    std::uint8_t damage, mask;
    std::uint16_t place, limit;
  } plan{};
  if (input.size() < sizeof plan) return;
  std::memcpy(&plan, input.data(), sizeof plan);
  const std::string bytes(input.substr(sizeof plan));
  const auto entry_of = [](const std::string& held) {
    return codegen::digest(cache.entry.filename().string() + held) + held;
  };
  std::string stored = entry_of(bytes);
  switch (plan.damage % 8) {
    case 1: stored[plan.place % stored.size()] ^= static_cast<char>(plan.mask); break;
    case 2: stored.resize(plan.place); break;
    case 3: stored.insert(plan.place % stored.size(), 1, static_cast<char>(plan.mask)); break;
    case 4: stored = codegen::digest("another entry" + bytes) + bytes; break;
    case 5: stored = bytes; break;
    default: break;
  }
  fs::remove(cache.entry);
  const bool is_file = plan.damage % 8 != 6;
  is_file ? write_atomically(cache.entry, stored) : fs::create_symlink(cache.entry, cache.entry);
  cache.settings.limit = std::int64_t{plan.limit} * 16;  // An entry may take a sixteenth.
  // libFuzzer sees what is compared, and can so write another sound entry where a damaged one was meant.
  const std::string held = stored.substr(std::min(stored.size(), codegen::kDigestSize));
  const bool is_sound = is_file && stored == entry_of(held) && stored.size() <= plan.limit;
  expect(cache.read() == (is_sound ? std::optional(held) : std::nullopt), "a sound entry is a hit, and no other is");
  if (!is_sound && plan.limit >= codegen::kDigestSize + 4) expect(cache.read() == "made", "a miss mends the entry");
}

}  // namespace

std::span<const Reader> readers() {
  static constexpr Reader kAll[] = {{"lexer", lex, false},
                                    {"parser", parse, true},
                                    {"evaluator", evaluate, true},
                                    {"checker", check, true},
                                    {"signature", read_signature, true},
                                    {"npy", read_array, false},
                                    {"cache", read_cache, false}};
  return kAll;
}

}  // namespace kukri::fuzz
