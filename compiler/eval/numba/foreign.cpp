#include "compiler/eval/numba/foreign.hpp"

#include <algorithm>

#include "compiler/eval/model.hpp"
#include "compiler/eval/python/iterators.hpp"
#include "compiler/eval/python/operators.hpp"
#include "runtime/support/text.hpp"

namespace kukri::eval {
namespace {

struct Format {
  Linked::Kind kind;
  std::string_view suffix, class_name;
};

constexpr Format kFormats[] = {{Linked::Kind::Source, ".cu", "CUSource"}, {Linked::Kind::Ptx, ".ptx", "PTXSource"},
                               {Linked::Kind::Cubin, ".cubin", "Cubin"},  {Linked::Kind::Fatbin, ".fatbin", "Fatbin"},
                               {Linked::Kind::Archive, ".a", "Archive"},  {Linked::Kind::Object, ".o", "Object"},
                               {Linked::Kind::LtoIr, ".ltoir", "LTOIR"}};

std::string text_of(const Value& value, std::string_view what) {
  require_known(value);
  if (!value.is<String>()) give_up("{} must be a string, not {}", what, value.describe());
  return value.as<String>()->text;
}

std::shared_ptr<const Linked> linked_file(const std::string& path) {
  for (const Format& format : kFormats) {
    if (path.ends_with(format.suffix)) return std::make_shared<Linked>(format.kind, path, std::nullopt);
  }
  give_up("'{}' cannot be linked: its name ends in none of {}", path,
          join(kFormats, ", ", [](const Format& format) { return format.suffix; }));
}

Value in_memory(const Format& format, const CallArguments& arguments) {
  arguments.allow(2, {"data", "name"});
  const Value name = arguments.find(1, "name").value_or(Value());
  const Value data = arguments.require(0, "data");
  return make<Linked>(format.kind,
                      name.is<None>() ? fmt::format("<source>{}", format.suffix) : text_of(name, "the name"),
                      data.is<Bytes>() ? data.as<Bytes>()->text : text_of(data, "the code"));
}

bool is_symbol(std::string_view name) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_allowed = [&](char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
  };
  return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, is_allowed);
}

Value declare_device(const CallArguments& arguments) {
  arguments.allow(5, {"name", "sig", "link", "use_cooperative", "abi"});
  Foreign foreign;
  foreign.symbol = text_of(arguments.require(0, "name"), "the function's name");
  if (!is_symbol(foreign.symbol)) give_up("'{}' cannot be the name of a function in PTX", foreign.symbol);
  foreign.signature = signature_of(arguments.require(1, "sig"));
  if (!foreign.signature.result)
    give_up(Code::Signature, "the signature of '{}' must give its return type", foreign.symbol);
  foreign.link = links_of(arguments.find(2, "link").value_or(Value()));
  foreign.cooperative = truth(arguments.find(3, "use_cooperative").value_or(false));
  const std::string abi = text_of(arguments.find(4, "abi").value_or(make<String>("numba")), "abi");
  if (abi != "numba" && abi != "c") give_up("abi must be 'numba' or 'c', not '{}'", abi);
  foreign.c_abi = abi == "c";
  return make<Foreign>(std::move(foreign));
}

}  // namespace

Links links_of(const Value& value) {
  require_known(value);
  if (value.is<None>()) return {};
  Links links;
  for (const Value& item : value.is<Sequence>() || value.is<Iterator>() ? items_of(value) : Values{value})
    links.push_back(item.is<Linked>() ? item.share<Linked>() : linked_file(text_of(item, "a path to link")));
  return links;
}

void add_foreign_functions(NativeTable& table) {
  table["cuda.declare_device"] = declare_device;
  for (const Format& format : kFormats)
    table[fmt::format("cuda.{}", format.class_name)] = [&format](const CallArguments& a) {
      return in_memory(format, a);
    };
}

}  // namespace kukri::eval
