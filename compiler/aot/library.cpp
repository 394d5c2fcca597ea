#include "compiler/aot/library.hpp"

#include "compiler/aot/header.hpp"
#include "compiler/aot/names.hpp"
#include "compiler/codegen/native.hpp"
#include "compiler/jit/linking.hpp"
#include "compiler/source/stack.hpp"
#include "compiler/toolkit/toolkit.hpp"
#include "runtime/api/library_format.hpp"
#include "runtime/launch/variant.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::aot {
namespace {

class Packer {
 public:
  explicit Packer(const LibraryRequest& request) : request_(request) {}

  void add(const NamedJob& kernel) {
    const jit::Prepared prepared(kernel.job);
    const jit::Compilation compiled(prepared, Target::Cuda, {}, request_.architectures.front());
    require_portable(compiled);
    std::ranges::copy(compiled.checked().warnings, std::back_inserter(library_.warnings));
    codegen::Entry entry = compiled.entry();
    entry.symbol = names_.take(kernel.name);
    entry.takes_ticket = true;
    rt::KernelImage image = compiled.describe();
    image.name = kernel.name;
    image.entry = entry.symbol;
    library_.kernels.push_back({kernel.job, image, kernel.reduction});

    api::PackedKernel& packed = packed_.emplace_back();
    describe_words(kernel.job, packed);
    for (const std::string& architecture : request_.architectures) {
      if (prepared.has_tiles()) {
        add_with_tiles(prepared, architecture, image, packed);
      } else {
        packed.gpu.push_back({architecture, with_gpu_code(image, entry, architecture)});
      }
    }
    for (const rt::Facts& facts : prepared.stock_facts())
      add_tailored({prepared, Target::Cuda, facts}, facts, image, packed);
    packed.demands = image.demands;
    if (!image.demands.empty()) packed.layout = rt::WordLayout(kernel.job.signature.parameters);
    add_cpu_code(kernel, entry.symbol, packed);
  }

  Library finish() {
    Header header = write_header(request_.name, library_.kernels, request_.record_names);
    const std::string description = api::encode(std::move(packed_));
    library_.object = on_large_stack([&] { return codegen::compile_library(header.symbol, description, for_cpu_); });
    library_.header = std::move(header.text);
    return std::move(library_);
  }

 private:
  static void describe_words(const jit::Job& job, api::PackedKernel& packed) {
    for (const Piece& piece : pieces_of(job)) {
      packed.words += piece.words.size();
      const Type type = piece.type;
      if (!type.is(TypeKind::Array) || (piece.optional && type.rank() == 0)) continue;
      packed.arrays.push_back({piece.name, static_cast<std::int64_t>(piece.first_word), type.rank(),
                               type.aligned() ? type.element().alignment() : 1, type.layout() == Layout::Any});
    }
  }

  /// Other code for the kernel, under the same names.
  static std::pair<rt::KernelImage, codegen::Entry> named_like(const jit::Compilation& compiled,
                                                               const rt::KernelImage& general) {
    codegen::Entry entry = compiled.entry();
    entry.symbol = general.entry;
    entry.takes_ticket = true;
    rt::KernelImage image = compiled.describe();
    image.name = general.name;
    image.entry = general.entry;
    return {std::move(image), std::move(entry)};
  }

  void add_with_tiles(const jit::Prepared& prepared, const std::string& architecture, const rt::KernelImage& general,
                      api::PackedKernel& packed) {
    if (std::ranges::count(packed.gpu, architecture, &api::GpuCode::architecture) > 0) return;
    const jit::Compilation compiled(prepared, Target::Cuda, {}, architecture);
    const auto [image, entry] = named_like(compiled, general);
    packed.gpu.push_back({architecture, with_gpu_code(image, entry, architecture)});
    // Only code for Hopper alone can have its fastest instructions.
    if (architecture == "sm_90") add_with_tiles(prepared, "sm_90a", general, packed);
  }

  void add_tailored(const jit::Compilation& compiled, const rt::Facts& facts, const rt::KernelImage& general,
                    api::PackedKernel& packed) {
    const auto [image, entry] = named_like(compiled, general);
    if (!rt::is_worth_stocking(facts, image)) return;
    packed.layout = rt::WordLayout(compiled.signature().parameters);
    for (api::GpuCode& code : packed.gpu)
      code.tailored.push_back({facts, with_gpu_code(image, entry, code.architecture)});
  }

  rt::KernelImage with_gpu_code(rt::KernelImage image, const codegen::Entry& entry, const std::string& architecture) {
    std::string ptx = jit::to_ptx({entry}, architecture);
    if (jit::needs_linking(entry)) {
      const jit::Linking linking({&entry, 1}, architecture);
      image.cubin = linking.cubin(ptx);
      std::ranges::copy(linking.files(), std::back_inserter(library_.linked_files));
      return image;
    }
    if (request_.cubins) image.cubin = toolkit::assemble(ptx, architecture);
    image.ptx = std::move(ptx);
    return image;
  }

  /// A kernel that only a GPU can run is still worth shipping.
  void add_cpu_code(const NamedJob& kernel, const std::string& symbol, api::PackedKernel& packed) {
    try {
      const jit::Compilation& compiled = compilations_.emplace_back(kernel.job, Target::Cpu);
      codegen::Entry entry = compiled.entry();
      entry.symbol = symbol;
      codegen::require_runs_on_cpu(entry);
      packed.cpu = compiled.describe();
      packed.cpu.regions = codegen::regions_of(entry);
      for_cpu_.push_back(entry);
    } catch (const CompileError& error) {
      Diagnostic warning = error.diagnostics().front();
      packed.why_no_cpu = warning.message;
      warning.severity = Severity::Warning;
      library_.warnings.push_back(warning.help("the library's '{}' runs only on a GPU", kernel.name));
    }
    packed.cpu.name = kernel.name;
  }

  const LibraryRequest& request_;
  Library library_;
  Names names_;
  std::vector<api::PackedKernel> packed_;
  std::deque<jit::Compilation> compilations_;
  std::vector<codegen::Entry> for_cpu_;  ///< They refer to the compilations.
};

}  // namespace

Library compile_library(const LibraryRequest& request) {
  if (!is_c_identifier(request.name)) {
    fail(ErrorKind::Value, "a library cannot be called '{}': its name is a prefix in C and a namespace in C++",
         request.name);
  }
  Packer packer(request);
  for (NamedJob kernel : request.kernels) {
    kernel.job.options.boundscheck = kernel.job.options.boundscheck.value_or(true);
    kernel.job = with_structs_by_value(kernel.job);
    packer.add(kernel);
  }
  return packer.finish();
}

}  // namespace kukri::aot
