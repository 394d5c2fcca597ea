#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "compiler/ir/builder.hpp"
#include "compiler/ir/graph.hpp"
#include "compiler/ir/spelling.hpp"
#include "compiler/ir/text.hpp"
#include "compiler/ir/words.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::ir {
namespace {

/// Of a function, a failure site, a variable or a foreign function.
constexpr std::size_t kLargestNumber = 1 << 20;

std::int64_t position_in(std::span<const std::string_view> names, const std::string& word, const Words& in) {
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) in.refuse(fmt::format("'{}' means nothing here", word));
  return found - names.begin();
}

Repr type_named(std::string_view word, const Words& in) {
  for (int type = 0; type <= static_cast<int>(Repr::Ptr); ++type) {
    if (name_of(static_cast<Repr>(type)) == word) return static_cast<Repr>(type);
  }
  in.refuse(fmt::format("'{}' is no type", word));
}

Op op_named(const std::string& word, const Words& in) {
  const auto* const found = std::ranges::find(kOps, word, &OpInfo::name);
  if (found == std::end(kOps)) in.refuse(fmt::format("'{}' is no operation", word));
  return static_cast<Op>(found - kOps);
}

template <class List>
std::size_t make_room(List& list, std::size_t number, const Words& in) {
  if (number > kLargestNumber) in.refuse("a number is too large");
  if (list.size() <= number) list.resize(number + 1);
  return number;
}

/// Takes a word such as `saxpy.0`, and gives that name to the list's item of that number.
template <class List, class Item>
std::size_t take_numbered(List& list, std::string Item::* name, const std::string& word, const Words& in) {
  const std::size_t dot = word.rfind('.');
  if (dot == std::string::npos) in.refuse(fmt::format("'{}' lacks its number", word));
  const std::size_t number = make_room(list, in.integer(word.substr(dot + 1)), in);
  list[number].*name = word.substr(0, dot);
  return number;
}

ValueId constant_from(Builder& b, const std::string& word, const Words& in) {
  if (word == "true" || word == "false") return b.boolean(word == "true");
  const std::size_t suffix = word.rfind('_');
  const std::string number = word.substr(0, suffix);
  Repr type = number.find_first_of(".e") == std::string::npos ? Repr::I64 : Repr::F64;
  if (suffix != std::string::npos) type = type_named(word.substr(suffix + 1), in);
  if (type == Repr::Void) in.refuse("a constant needs a type");
  if (number.starts_with("0x")) return b.constant(type, in.integer(number.substr(2), 16));
  if (!is_float(type)) return b.constant(type, in.integer(number));
  double value = 0;
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
  if (error != std::errc() || end != number.data() + number.size()) in.refuse(fmt::format("'{}' is no number", word));
  return b.real(type, value);
}

class FunctionReader {
 public:
  FunctionReader(Program& program, Function& function) : program_(program), function_(function), b_(function) {}

  void read(std::span<Words> lines) {
    for (const Words& line : lines) {
      if (!is_label(line)) continue;
      if (!blocks_.emplace(line.peek(), b_.new_block()).second) line.refuse("this block is defined twice");
    }
    if (!is_label(lines.front())) lines.front().refuse("a function starts with a block");
    for (Words& line : lines) {
      is_label(line) ? read_label(line) : read_instruction(line);
      line.expect("");
    }
  }

 private:
  static bool is_label(Words line) {
    line.take();
    return line.peek() == "(";
  }

  BlockId block_named(const std::string& word, const Words& in) const {
    const auto found = blocks_.find(word);
    if (found == blocks_.end()) in.refuse(fmt::format("there is no block '{}'", word));
    return found->second;
  }

  void define(const std::string& name, ValueId value, const Words& in) {
    if (!values_.emplace(name, value).second) in.refuse(fmt::format("'{}' is defined twice", name));
  }

  void read_label(Words& in) {
    b_.span = in.span();
    b_.move_to(block_named(in.take(), in));
    in.expect("(");
    while (!in.accept(")")) {
      const std::string name = in.take();
      in.expect(":");
      const ValueId parameter = b_.parameter(b_.block(), type_named(in.take(), in));
      define(name, parameter, in);
      read_fields(in, function_[parameter]);
      in.accept(",");
    }
    in.expect(":");
  }

  /// It does not go through the builder, which would fold it.
  void read_instruction(Words& in) {
    Instruction instruction{.span = in.span()};
    const std::string name = in.peek().starts_with('%') ? in.take() : "";
    if (!name.empty()) {
      in.expect(":");
      instruction.type = type_named(in.take(), in);
      in.expect("=");
    }
    instruction.op = op_named(in.take(), in);
    read_fields(in, instruction);
    for (; !in.at_end() && in.peek() != "->"; in.accept(",")) instruction.operands.push_back(operand(in));
    if (in.accept("->")) read_edges(in);
    const ValueId value = function_.add(std::move(instruction));
    function_[b_.block()].body.push_back(value);
    if (!name.empty()) define(name, value, in);
  }

  ValueId operand(Words& in) {
    const std::string word = in.take();
    if (word.starts_with('@')) {
      const std::size_t number = in.integer(word.substr(1));
      if (number >= program_.globals.size()) in.refuse(fmt::format("there is no global '{}'", word));
      return b_.global(number);
    }
    if (!word.starts_with('%')) return constant_from(b_, word, in);
    const auto found = values_.find(word);
    if (found == values_.end()) in.refuse(fmt::format("'{}' is not defined above", word));
    return found->second;
  }

  void read_edges(Words& in) {
    Block& block = function_[b_.block()];
    do {
      std::string word = in.take();
      if (in.accept(":")) block.cases.push_back(in.integer(std::exchange(word, in.take())));
      block.targets.push_back(block_named(word, in));
    } while (in.accept(","));
  }

  void read_fields(Words& in, Instruction& instruction) {
    const OpInfo& info = info_of(instruction.op);
    const bool has_any = in.accept("[");
    instruction.imm = has_any && offers(in, info.first) ? field(in, info.first) : absent(in, info.first);
    if (has_any) in.accept(",");
    instruction.aux = has_any && offers(in, info.second) ? field(in, info.second) : absent(in, info.second);
    if (has_any) in.expect("]");
  }

  /// Whether the line goes on with a value of this field.
  static bool offers(Words in, Field field) {
    if (field == Field::None || in.peek() == "]") return false;
    const std::string word = in.take();
    return key_of(field) == (in.peek() == "=" ? word : "");
  }

  std::int64_t absent(const Words& in, Field field) {
    if (field == Field::Foreign) make_room(program_.foreign, 0, in);
    const bool names_something = field == Field::Text || field == Field::Constraints || field == Field::Callee ||
                                 field == Field::Site || field == Field::Variable;
    if (names_something || (!names_of(field).empty() && !names_of(field).front().empty()))
      in.refuse("this operation needs more in its brackets");
    return 0;
  }

  std::int64_t field(Words& in, Field field) {
    if (!key_of(field).empty()) {
      in.expect(key_of(field));
      in.expect("=");
    }
    const std::string word = in.take();
    switch (field) {
      case Field::Text:
      case Field::Constraints: return program_.intern(word);
      case Field::Callee: return take_numbered(program_.functions, &Function::name, word, in);
      case Field::Site: return take_numbered(program_.failure_sites, &rt::FailureSite::exception, word, in);
      case Field::Variable: return take_numbered(function_.variables, &Variable::name, word, in);
      case Field::Foreign: return make_room(program_.foreign, in.integer(word), in);
      default: return names_of(field).empty() ? in.integer(word) : position_in(names_of(field), word, in);
    }
  }

  Program& program_;
  Function& function_;
  Builder b_;
  std::map<std::string, BlockId> blocks_;
  std::map<std::string, ValueId> values_;
};

void read_heading(Words& in, Function& function) {
  function.span = in.span();
  in.expect("->");
  in.expect("(");
  for (; !in.accept(")"); in.accept(",")) function.results.push_back(type_named(in.take(), in));
  function.force_inline = in.accept("inline");
  function.is_builtin = in.accept("builtin");
  function.is_elementwise = in.accept("elementwise");
  if (in.accept("unfused")) function.fusion = Fusion::Never;
  if (in.accept("joins")) function.fusion = Fusion::WithCallers;
  while (!in.at_end()) function.thread_index.push_back(in.keyed("thread"));
}

void read_declaration(Words& in, Program& program) {
  if (in.accept("frame")) {
    program.frame_bytes = in.keyed("bytes");
  } else if (in.accept("region")) {
    const std::size_t function = take_numbered(program.functions, &Function::name, in.take(), in);
    in.expect("after");
    program.regions.push_back(
        {function, static_cast<Wait>(position_in(names_of(Field::Wait), in.take(), in)), in.span()});
  } else {
    in.expect(fmt::format("@{}", program.globals.size()));
    in.expect("=");
    Global& global = program.globals.emplace_back();
    global.space = static_cast<Global::Space>(position_in(kSpaces, in.take(), in));
    global.size = in.keyed("bytes");
    global.alignment = static_cast<int>(in.keyed("align"));
    const std::string digits = in.accept("contents") && in.accept("=") ? in.take() : "";
    for (std::size_t i = 0; i < digits.size(); i += 2)
      global.bytes += static_cast<char>(in.integer(std::string_view(digits).substr(i, 2), 16));
  }
  in.expect("");
}

std::vector<Words> lines_of(const SourceFile& file) {
  std::vector<Words> lines;
  for (std::uint32_t begin = 0; begin < file.text().size();) {
    const auto end = static_cast<std::uint32_t>(std::min(file.text().find('\n', begin), file.text().size()));
    if (const Words line({&file, begin, end}); !line.at_end()) lines.push_back(line);
    begin = end + 1;
  }
  return lines;
}

}  // namespace

Program read(std::string_view text) {
  const auto file = std::make_shared<SourceFile>("<IR>", std::string(text));
  std::vector<Words> lines = lines_of(*file);
  const auto is_heading = [](const Words& line) { return line.peek() == "function"; };
  Program program;
  program.sources.push_back(file);
  auto line = lines.begin();
  for (; line != lines.end() && !is_heading(*line); ++line) read_declaration(*line, program);
  if (line == lines.end()) fail(ErrorKind::Value, "the IR has no function");
  while (line != lines.end()) {
    const auto next = std::find_if(line + 1, lines.end(), is_heading);
    line->take();
    program.entry = take_numbered(program.functions, &Function::name, line->take(), *line);
    Function& function = program.functions[program.entry];
    if (next == line + 1 || !function.blocks.empty()) line->refuse("a function needs exactly one body");
    read_heading(*line, function);
    FunctionReader(program, function).read({line + 1, next});
    line = next;
  }
  for (const std::size_t index : callees_first(program)) {
    const Function& function = program.functions[index];
    if (function.blocks.empty()) fail(ErrorKind::Value, "the IR does not define '{}.{}'", function.name, index);
  }
  verify(program, "reading");
  return program;
}

}  // namespace kukri::ir
