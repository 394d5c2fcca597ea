#include "compiler/aot/products.hpp"

#include <deque>
#include <filesystem>

#include "compiler/ir/text.hpp"
#include "compiler/jit/linking.hpp"
#include "compiler/source/draft.hpp"
#include "compiler/toolkit/toolkit.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/text.hpp"

namespace kukri::aot {
namespace {

Products produce_library(const Order& order) {
  Library library = compile_library({std::filesystem::path(order.output).filename(), order.jobs, order.architectures,
                                     order.cubins, order.record_names});
  return {{{order.output + ".o", std::move(library.object)}, {order.output + ".h", std::move(library.header)}},
          std::move(library.kernels),
          std::move(library.linked_files),
          std::move(library.warnings)};
}

std::string to_cubin(const std::string& ptx, std::span<const codegen::Entry> entries, const std::string& architecture,
                     Products& products) {
  const bool is_relocatable = !entries.front().is_kernel;
  if (is_relocatable || std::ranges::none_of(entries, jit::needs_linking))
    return toolkit::assemble(ptx, architecture, is_relocatable);
  const jit::Linking linking(entries, architecture);
  products.linked_files = linking.files();
  return linking.cubin(ptx);
}

Products produce_code(const Order& order) {
  if (!order.symbol.empty() && order.jobs.size() > 1)
    fail(ErrorKind::Value, "--symbol names one entry; choose one function with -k, and one signature with -s");
  Products products;
  std::deque<jit::Compilation> all;
  std::vector<codegen::Entry> entries;
  std::size_t sites = 0;
  for (const auto& [name, job, names_entry, reduction] : order.jobs) {
    const jit::Compilation& compiled = all.emplace_back(job, Target::Cuda, order.architectures.front());
    require_portable(compiled);
    rt::KernelImage image = compiled.describe();
    if (names_entry) image.name = name;
    entries.push_back(compiled.entry(order.abi, order.symbol.empty() && names_entry ? name : order.symbol));
    entries.back().first_site = std::exchange(sites, sites + image.failure_sites.size());
    products.kernels.push_back({job, std::move(image), reduction});
    products.signatures.push_back(compiled.signature());
    std::ranges::copy(compiled.checked().warnings, std::back_inserter(products.warnings));
  }
  jit::name_apart(entries);
  for (std::size_t i = 0; i < entries.size(); ++i) products.kernels[i].image.entry = entries[i].symbol;

  const std::string& architecture = order.architectures.front();
  std::string bytes;
  if (order.emit == "types") {
    bytes = join(all, "\n", [](const jit::Compilation& each) { return check::print_types(each.checked().typings); });
  } else if (order.emit == "ir") {
    bytes = join(all, "\n", [](const jit::Compilation& each) { return ir::print(each.checked().program); });
  } else {
    bytes = jit::to_ptx(entries, architecture, order.emit == "llvm" ? codegen::Stage::Llvm : codegen::Stage::Assembly);
  }
  if (order.emit == "cubin") bytes = to_cubin(bytes, entries, architecture, products);
  products.files.emplace_back(order.output, std::move(bytes));
  return products;
}

}  // namespace

Products produce(const Order& order) {
  const bool is_bare = order.emit != "library";
  Products products = is_bare ? produce_code(order) : produce_library(order);
  if (!order.manifest.empty())
    products.files.emplace_back(order.manifest, manifest(products.kernels, order.architectures, is_bare));
  return products;
}

void write_files(const Files& files, const std::vector<std::string>& inputs, const std::function<void()>& meanwhile) {
  std::deque<Draft> drafts;
  for (const auto& [path, bytes] : files) {
    const std::string& target = drafts.emplace_back(path, bytes).target();
    if (!target.empty() && std::ranges::count(drafts, target, &Draft::target) > 1)
      fail(ErrorKind::Value, "'{}' is named for two outputs", path);
    std::error_code absent;
    if (std::ranges::any_of(inputs,
                            [&](const auto& input) { return std::filesystem::equivalent(input, target, absent); }))
      fail(ErrorKind::Value, "'{}' is a source file, and an output would replace it", path);
  }
  if (meanwhile) meanwhile();
  for (Draft& draft : drafts) draft.commit();
}

}  // namespace kukri::aot
