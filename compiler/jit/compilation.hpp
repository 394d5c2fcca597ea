// One function, for one signature, on its way from source to code.
#pragma once

#include "compiler/check/check.hpp"
#include "compiler/codegen/codegen.hpp"
#include "compiler/passes/pipeline.hpp"
#include "runtime/launch/device.hpp"

namespace kukri::jit {

struct CacheCounts;
class Linking;

struct Job {
  std::shared_ptr<values::Function> function;
  Signature signature;
  bool as_kernel = true;
  Options options;
  builtins::ConstantTable constants;  ///< What the Constant types in the signature stand for.
  rt::Pins pins = {};
};

/// The job as it is for a kernel that kukri itself will launch, which KUKRI_SANITIZE and KUKRI_BOUNDSCHECK apply to.
Job for_launching(Job job);

/// Only types the function, and sees that its derivatives can be made. Throws CompileError, as does all that follows.
check::Checked check(const Job& job);

/// A function that has been checked, and taken through the passes that depend on neither the target nor a launch.
class Prepared {
 public:
  explicit Prepared(const Job& job);

  const check::Checked& checked() const { return checked_; }
  /// For each word of a launch, whether the kernel can write through it.
  const std::vector<bool>& written() const { return written_; }
  const rt::Pins& pins() const { return pins_; }
  /// What a device is given. Unless there can be only one variant, it holds no code, and compiles each variant without
  /// reading the source or its globals again.
  std::shared_ptr<const rt::KernelImage> outline(const rt::DeviceInfo& device) const;
  /// Those of the variants that a library holds beside the general one.
  std::vector<rt::Facts> stock_facts() const;
  /// What those do to its checks and its threads.
  std::string explain(std::string_view architecture) const;
  bool has_tiles() const { return checked_.program.tile_threads > 0; }
  /// Of all its variants' code.
  const std::shared_ptr<CacheCounts>& cache_counts() const { return cache_counts_; }

 private:
  friend class Compilation;

  rt::KernelImage describe(Target target) const;
  /// Before any variant is made of it.
  codegen::Entry whole() const;

  std::shared_ptr<CacheCounts> cache_counts_;
  std::string name_;
  std::string subject_name_;  ///< For messages. A generated kernel goes by the name of the function that it applies.
  bool is_kernel_;
  Options options_;
  rt::Pins pins_;
  check::Checked checked_;
  Signature signature_;
  std::vector<bool> written_;
  passes::Usage usage_;
  bool may_wait_;
};

/// One variant of a function, taken through the rest of the passes for one target.
class Compilation {
 public:
  /// The general variant.
  Compilation(const Job& job, Target target, std::string_view architecture = "sm_75")
      : Compilation(Prepared(job), target, {}, architecture) {}
  /// The variant for launches that have these facts. Only tiles depend on the GPU's architecture.
  Compilation(Prepared function, Target target, const rt::Facts& facts, std::string_view architecture = "sm_75");

  const check::Checked& checked() const { return function_.checked_; }
  /// With the result that was inferred.
  const Signature& signature() const { return function_.signature_; }
  const std::string& name() const { return function_.name_; }
  /// An empty symbol stands for the function's own name.
  codegen::Entry entry(codegen::Abi abi = codegen::Abi::Kukri, const std::string& symbol = {}) const;
  /// All of its image but the code.
  rt::KernelImage describe() const;
  /// What a device of the target loads.
  std::shared_ptr<const rt::KernelImage> image(const rt::DeviceInfo& device) const;
  /// The same, with linked code that has been read already.
  std::shared_ptr<const rt::KernelImage> image(const rt::DeviceInfo& device, const Linking* linking) const;

 private:
  Prepared function_;  ///< Its program is this variant's.
  Target target_;
  passes::Optimized optimized_;
  std::optional<rt::Extents> grid_, block_;
};

/// Tells entries that share a symbol apart by a number: `scale`, `scale_2`.
void name_apart(std::span<codegen::Entry> entries);

/// One PTX module. It names its entries apart.
std::string to_ptx(std::vector<codegen::Entry> entries, const std::string& architecture,
                   codegen::Stage stage = codegen::Stage::Assembly);

}  // namespace kukri::jit
