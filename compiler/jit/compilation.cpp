#include "compiler/jit/compilation.hpp"

#include <set>

#include "compiler/analysis/writes.hpp"
#include "compiler/jit/blame.hpp"
#include "compiler/jit/code.hpp"
#include "compiler/jit/history.hpp"
#include "compiler/jit/linking.hpp"
#include "compiler/passes/cpu/sanitize.hpp"
#include "compiler/passes/loops/waiting.hpp"
#include "compiler/source/stack.hpp"
#include "runtime/launch/variant.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::jit {

namespace {

passes::Stepping stepping_for(Target target, bool has_gpu_passes, const Options& options, const rt::Facts& facts) {
  if (options.is_generated) return passes::Stepping::None;
  if (target == Target::Cuda)
    return options.optimize && facts == rt::Facts() ? passes::Stepping::GeneralGpu : passes::Stepping::Gpu;
  if (has_gpu_passes) return passes::Stepping::GpuOnCpu;
  return options.sanitize ? passes::Stepping::Sanitizer : passes::Stepping::Cpu;
}

check::Checked typed(const Job& job) {
  // A kernel's own choice of checks and of fusion holds for the functions that it calls.
  Options options = job.options;
  const Options own = job.function->options.under(options);
  options.sanitize = own.sanitize;
  options.boundscheck = own.boundscheck;
  options.fma = own.fma;
  return on_large_stack(
      [&] { return check_for_user({job.function, job.signature, job.as_kernel, options, job.constants, job.pins}); });
}

}  // namespace

Job for_launching(Job job) {
  job.options.sanitize = rt::read_switch(rt::Setting::Sanitize).value_or(false) || job.options.sanitize;
  job.options.boundscheck = job.options.boundscheck.value_or(rt::read_switch(rt::Setting::BoundsCheck).value_or(true));
  return job;
}

check::Checked check(const Job& job) {
  check::Checked checked = typed(job);
  if (checked.program.derivation.is_asked) passes::run_pipeline(checked.program, job.as_kernel);
  return checked;
}

Prepared::Prepared(const Job& job)
    : cache_counts_(std::make_shared<CacheCounts>()),
      name_(job.function->name()),
      subject_name_(subject_of(job.function)->name()),
      is_kernel_(job.as_kernel),
      options_(job.function->options.under(job.options)),
      pins_(job.pins),
      checked_(typed(job)),
      signature_{job.signature.parameters, checked_.result} {
  passes::run_pipeline(checked_.program, is_kernel_);
  if (options_.sanitize) passes::place_failures(checked_.program);
  written_ = analysis::written_parameters(checked_.program)[checked_.program.entry];
  for (const rt::Demand& each : checked_.program.derivation.demands) {
    if (each.kind == rt::Demand::Kind::Copied) written_[each.first] = false;
  }
  usage_ = passes::usage_of(checked_.program);
  may_wait_ = passes::may_wait(checked_.program);
}

rt::KernelImage Prepared::describe(Target target) const {
  const ir::Program& program = checked_.program;
  return {
      .name = subject_name_,
      .written = written_,
      .failure_sites = usage_.fails || target == Target::Cpu ? program.failure_sites : std::vector<rt::FailureSite>(),
      .shared_bytes = usage_.shared_bytes,
      .tile_bytes = program.tile_bytes,
      .local_bytes = usage_.local_bytes,
      .constant_bytes = usage_.constant_bytes,
      .max_threads = options_.launch_bounds.empty() ? 0 : options_.launch_bounds.front(),
      .cooperative = usage_.synchronises_grid,
      .prints = usage_.prints,
      .has_tiles = has_tiles(),
      .has_captures = !program.captured.empty(),
      .shared_carveout = options_.shared_carveout,
      .may_wait = may_wait_,
      .frame_bytes = program.frame_bytes,
      .owners = program.captured,
      .demands = program.derivation.demands};
}

std::vector<rt::Facts> Prepared::stock_facts() const {
  if (!is_kernel_ || !options_.optimize || has_tiles() || usage_.synchronises_grid || needs_linking(whole())) return {};
  return rt::WordLayout(signature_.parameters).stock_facts();
}

std::string Prepared::explain(std::string_view architecture) const {
  const std::vector<rt::Facts> stock = stock_facts();
  const std::string title = fmt::format("{}({})", name_, to_string(signature_.parameters));
  if (has_tiles())
    return fmt::format("{}, for {}:\n{}", title, architecture,
                       Compilation(*this, Target::Cuda, {}, architecture).describe().explanation);
  std::string text;
  for (const rt::Facts& facts : stock) {
    if (facts.sample->kind == rt::Sample::Kind::AsLaunched) continue;
    const rt::KernelImage image = Compilation(*this, Target::Cuda, facts).describe();
    if (facts.sample->kind == rt::Sample::Kind::LongRows) {
      text.insert(0, fmt::format("{}, on large arrays:\n{}", title, image.explanation));
    } else if (image.tailoring.regroups()) {
      text = fmt::format("{}, on large arrays with rows of 3:\n{}", title, image.explanation);
    }
  }
  return stock.empty() ? title + " has the same code for every launch.\n" : text;
}

codegen::Entry Prepared::whole() const {
  return {checked_.program, usage_, codegen::ptx_symbol(name_), signature_, is_kernel_, codegen::Abi::Kukri, options_};
}

std::shared_ptr<const rt::KernelImage> Prepared::outline(const rt::DeviceInfo& device) const {
  // Every variant links the files as they are now.
  auto variant = [function = *this, device, linking = linking_for(whole(), device)](
                     const rt::Facts& facts) -> std::shared_ptr<const rt::KernelImage> {
    const Compilation compilation(
        function, device.target, facts,
        device.target == Target::Cuda ? architecture_of(function.checked_.program, device) : "");
    if (facts.sample && facts.sample->is_made_up() && !rt::is_worth_stocking(facts, compilation.describe()))
      return nullptr;
    return compilation.image(device, linking.get());
  };
  if (!options_.optimize) return variant({});
  auto outline = std::make_shared<rt::KernelImage>(describe(device.target));
  outline->specialize = std::move(variant);
  if (const CacheSettings cache(options_.cache_folder); is_kept(cache, whole())) {
    const auto history = std::make_shared<History>(cache, whole(), device);
    outline->recall = [history] { return history->recall(); };
    outline->keep = [history](const rt::Facts& facts) { history->keep(facts); };
  }
  return outline;
}

Compilation::Compilation(Prepared function, Target target, const rt::Facts& facts, std::string_view architecture)
    : function_(std::move(function)), target_(target), grid_(facts.grid), block_(facts.block) {
  ir::Program& program = function_.checked_.program;
  const Options& options = function_.options_;
  // The sanitizer tells threads apart by their blocks.
  const bool is_watched = target == Target::Cpu && options.sanitize;
  const bool has_gpu_passes =
      target == Target::Cuda || (!is_watched && rt::read_switch(rt::Setting::GpuPassesOnCpu) == true);
  const passes::Variant variant{.target = target,
                                .has_gpu_passes = has_gpu_passes,
                                .signature = signature().parameters,
                                .facts = facts,
                                .is_kernel = function_.is_kernel_,
                                .may_regroup = function_.is_kernel_ && !is_watched,
                                .has_launch_bounds = !options.launch_bounds.empty() || options.max_registers > 0,
                                .stepping = stepping_for(target, has_gpu_passes, options, facts),
                                .architecture = architecture};
  if (target == Target::Cpu) passes::drop_debugging(program);
  if (options.optimize) {
    // Tailoring follows chains of values by recursion.
    const auto optimize = [&] { return passes::optimize(program, variant); };
    optimized_ = facts.sample ? on_large_stack(optimize) : optimize();
  } else {
    passes::lower_plainly(program, variant);
  }
  // Regrouped threads and tiles may have shared memory of their own.
  if (optimized_.tailoring.regroups() || function_.has_tiles()) {
    const bool fails = function_.usage_.fails;
    function_.usage_ = passes::usage_of(program);
    function_.usage_.fails = fails;
  }
  if (function_.has_tiles()) {
    optimized_.explanation += fmt::format("Its tiles take {} bytes of shared memory.\n", program.tile_bytes);
  } else if (!facts.sample) {
    optimized_.explanation = "This code serves any launch, or one too small to gain from tailoring.\n";
  }
  if (target == Target::Cpu) passes::prepare_for_cpu(program, options.sanitize, optimized_.pointers);
}

codegen::Entry Compilation::entry(codegen::Abi abi, const std::string& symbol) const {
  Options options = function_.options_;
  // Random plans test kukri's own passes. LLVM's would take most of the fuzzer's time.
  if (target_ == Target::Cpu && rt::RegroupPolicy::read().mode == rt::RegroupPolicy::Mode::Random &&
      optimized_.tailoring.regroups())
    options.optimize = false;
  if (optimized_.resident_blocks > 0)
    options.launch_bounds = {static_cast<int>(optimized_.tailoring.threads), optimized_.resident_blocks};
  if (function_.has_tiles() && options.launch_bounds.empty() && options.max_registers == 0)
    options.launch_bounds = {static_cast<int>(checked().program.tile_threads)};
  return {checked().program,
          function_.usage_,
          codegen::ptx_symbol(symbol.empty() ? name() : symbol),
          signature(),
          function_.is_kernel_,
          abi,
          std::move(options),
          optimized_.pointers,
          grid_.has_value(),
          optimized_.tailoring.words.size()};
}

rt::KernelImage Compilation::describe() const {
  rt::KernelImage image = function_.describe(target_);
  image.tailoring = optimized_.tailoring;
  image.inner_axis = optimized_.inner_axis;
  image.explanation = optimized_.explanation;
  image.candidates = optimized_.candidates;
  image.overwritten = optimized_.overwritten;
  return image;
}

std::shared_ptr<const rt::KernelImage> Compilation::image(const rt::DeviceInfo& device) const {
  return image(device, linking_for(entry(), device).get());
}

std::shared_ptr<const rt::KernelImage> Compilation::image(const rt::DeviceInfo& device, const Linking* linking) const {
  auto image = std::make_shared<rt::KernelImage>(describe());
  codegen::Entry code = entry();
  // All blocks of a kernel that synchronises its grid must fit at once, so a hot variant has only so many registers.
  if (image->cooperative && grid_ && block_ && target_ == Target::Cuda && code.options.launch_bounds.empty() &&
      code.options.max_registers == 0 && linking == nullptr) {
    const auto count = [](const rt::Extents& extents) {
      return static_cast<int>(extents[0] * extents[1] * extents[2]);
    };
    code.options.launch_bounds = {count(*block_), (count(*grid_) - 1) / device.processors + 1};
  }
  add_code(*image, code, device, linking, *function_.cache_counts_);
  return image;
}

void name_apart(std::span<codegen::Entry> entries) {
  std::set<std::string> taken;
  std::vector<std::string*> repeated;
  // The parameters of `k` are `k_param_0` and so on, and ptxas crashes on an entry of such a name.
  const auto names_parameter = [&](std::string_view symbol) {
    const std::size_t at = symbol.rfind("_param_");
    return at != std::string_view::npos && symbol.find_last_not_of("0123456789") == at + 6 && !symbol.ends_with('_') &&
           std::ranges::count(entries, symbol.substr(0, at), &codegen::Entry::symbol) > 0;
  };
  for (codegen::Entry& entry : entries) {
    if (!taken.insert(entry.symbol).second || names_parameter(entry.symbol)) repeated.push_back(&entry.symbol);
  }
  for (std::string* const symbol : repeated) {
    const std::string base = *symbol;
    for (int number = 2; !taken.insert(*symbol).second; ++number) *symbol = fmt::format("{}_{}", base, number);
  }
}

std::string to_ptx(std::vector<codegen::Entry> entries, const std::string& architecture, codegen::Stage stage) {
  name_apart(entries);
  return on_large_stack([&] { return codegen::generate_ptx(entries, architecture, stage); });
}

}  // namespace kukri::jit
