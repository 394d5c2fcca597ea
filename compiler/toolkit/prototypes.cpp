#include "compiler/toolkit/prototypes.hpp"

#include <elf.h>

#include <charconv>
#include <map>
#include <vector>

#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"

namespace kukri::toolkit {
namespace {

constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kAdvice =
    "Check the signature, and the ABI: Numba's takes a pointer to the result first and returns an int, and abi=\"c\" "
    "does neither.";

void skip_space(std::string_view& text) { text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpace))); }

/// The number that directly follows the first `lead` that has one.
int number_after(std::string_view text, std::string_view lead, int otherwise) {
  for (std::size_t at = text.find(lead); at != std::string_view::npos; at = text.find(lead, at + 1)) {
    int number = 0;
    if (std::from_chars(text.data() + at + lead.size(), text.data() + text.size(), number).ec == std::errc())
      return number;
  }
  return otherwise;
}

/// Takes a list such as "(.param .b32 a, .param .align 4 .b8 b[8])", if the text starts with one, and gives "4, 8".
std::string take_sizes(std::string_view& text) {
  skip_space(text);
  const std::size_t end = text.find(')');
  if (!text.starts_with('(') || end == std::string_view::npos) return {};
  std::vector<std::string> sizes;
  for (std::string_view list = text.substr(1, end - 1); list.find('.') != std::string_view::npos;) {
    const std::string_view parameter = list.substr(0, list.find(','));
    std::int64_t bits = 0;
    for (const std::string_view kind : {".b", ".u", ".s", ".f"}) bits = number_after(parameter, kind, bits);
    sizes.push_back(std::to_string(bits / 8 * number_after(parameter, "[", 1)));
    list.remove_prefix(std::min(list.size(), parameter.size() + 1));
  }
  text.remove_prefix(end + 1);
  return join(sizes, ", ");
}

/// By name, those with this linkage: "(8, 4) -> (4)".
std::map<std::string_view, std::string> prototypes(std::string_view ptx, std::string_view linkage) {
  std::map<std::string_view, std::string> all;
  for (std::size_t at = ptx.find(linkage); at != std::string_view::npos; at = ptx.find(linkage, at + 1)) {
    std::string_view rest = ptx.substr(at + linkage.size());
    skip_space(rest);
    if (!rest.starts_with(".func")) continue;
    rest.remove_prefix(std::string_view(".func").size());
    const std::string result = take_sizes(rest);
    skip_space(rest);
    const std::string_view name = rest.substr(0, rest.find_first_of(" \t\r\n(;{"));
    rest.remove_prefix(name.size());
    all[name] = fmt::format("({}) -> ({})", take_sizes(rest), result);
  }
  return all;
}

template <class T>
T read_at(std::string_view bytes, std::size_t offset) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value, std::min(offset, bytes.size()));
  return value;
}

/// By name, the linker's own text for the prototype of each function in a cubin.
std::map<std::string_view, std::string_view> recorded_prototypes(std::string_view cubin) {
  struct Record {
    std::uint32_t symbol, text;
  };
  const auto header = read_at<Elf64_Ehdr>(cubin, 0);
  const auto section = [&](std::size_t index) {
    return read_at<Elf64_Shdr>(cubin, header.e_shoff + index * header.e_shentsize);
  };
  const auto text_in = [&](std::size_t table, std::size_t offset) {
    const std::string_view rest = cubin.substr(std::min(section(table).sh_offset + offset, cubin.size()));
    return rest.substr(0, rest.find('\0'));
  };
  std::map<std::string_view, std::string_view> all;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr records = section(index);
    if (text_in(header.e_shstrndx, records.sh_name) != ".nv.prototype") continue;
    const Elf64_Shdr symbols = section(records.sh_link);
    for (std::size_t at = 0; at < records.sh_size; at += sizeof(Record)) {
      const auto record = read_at<Record>(cubin, records.sh_offset + at);
      const auto symbol = read_at<Elf64_Sym>(cubin, symbols.sh_offset + record.symbol * sizeof(Elf64_Sym));
      all[text_in(symbols.sh_link, symbol.st_name)] = text_in(symbols.sh_link, record.text);
    }
  }
  return all;
}

}  // namespace

void require_links_agree(std::string_view ptx, std::string_view kernel_first, std::string_view kernel_last) {
  const auto own = prototypes(ptx, ".extern");
  const auto defined = recorded_prototypes(kernel_last);
  for (const auto& [name, declared] : recorded_prototypes(kernel_first)) {
    if (!own.contains(name) || !defined.contains(name) || defined.at(name) == declared) continue;
    fail(ErrorKind::Compile,
         "the declaration of '{}' does not match its definition\nIn bytes, the declaration is {}. {}", name,
         own.at(name), kAdvice);
  }
}

void require_prototypes_match(std::span<const LinkInput> inputs) {
  const auto declared = prototypes(inputs.front().bytes, ".extern");
  for (const LinkInput& input : inputs.subspan(1)) {
    if (input.kind != LinkInput::Kind::Ptx) continue;
    for (const auto& [name, defined] : prototypes(input.bytes, ".visible")) {
      const auto found = declared.find(name);
      if (found == declared.end() || found->second == defined) continue;
      fail(ErrorKind::Compile,
           "the declaration of '{}' does not match its definition in {}\n"
           "In bytes, the declaration is {} and the definition is {}. {}",
           name, input.name, found->second, defined, kAdvice);
    }
  }
}

}  // namespace kukri::toolkit
