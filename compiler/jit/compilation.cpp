#include "compiler/jit/compilation.hpp"

#include <cstdlib>
#include <set>

#include "compiler/jit/code.hpp"
#include "compiler/passes/sanitize.hpp"
#include "compiler/passes/waiting.hpp"
#include "compiler/source/stack.hpp"
#include "runtime/fail.hpp"

namespace kukri::jit {

Job for_launching(Job job) {
  const char* const setting = std::getenv("KUKRI_SANITIZE");
  const std::string_view text = setting != nullptr ? setting : "";
  if (!text.empty() && text != "0" && text != "1")
    fail(ErrorKind::Value, "KUKRI_SANITIZE is '{}', but must be 0 or 1", text);
  job.options.sanitize = job.options.sanitize || text == "1";
  return job;
}

check::Checked check(const Job& job) {
  return on_large_stack([&] {
    return check::check({job.function, job.signature, job.as_kernel, job.options.fastmath, job.options.weak_literals,
                         job.constants, job.options.sanitize || job.function->options.sanitize});
  });
}

Prepared::Prepared(const Job& job)
    : cache_counts_(std::make_shared<CacheCounts>()),
      name_(job.function->name()),
      is_kernel_(job.as_kernel),
      options_(job.function->options),
      checked_(check(job)),
      signature_{job.signature.parameters, checked_.result} {
  options_.lineinfo = options_.lineinfo || job.options.lineinfo;
  options_.fastmath = options_.fastmath || job.options.fastmath;
  options_.optimize = options_.optimize && job.options.optimize;
  options_.sanitize = options_.sanitize || job.options.sanitize;
  passes::run_pipeline(checked_.program);
  if (options_.sanitize) passes::place_failures(checked_.program);
  written_ = passes::written_parameters(checked_.program);
  usage_ = passes::usage_of(checked_.program);
  may_wait_ = passes::may_wait(checked_.program);
}

rt::KernelImage Prepared::describe(Target target) const {
  const ir::Program& program = checked_.program;
  return {
      .name = name_,
      .written = written_,
      .failure_sites = usage_.fails || target == Target::Cpu ? program.failure_sites : std::vector<rt::FailureSite>(),
      .shared_bytes = usage_.shared_bytes,
      .local_bytes = usage_.local_bytes,
      .constant_bytes = usage_.constant_bytes,
      .max_threads = options_.launch_bounds.empty() ? 0 : options_.launch_bounds.front(),
      .cooperative = usage_.synchronises_grid,
      .prints = usage_.prints,
      .shared_carveout = options_.shared_carveout,
      .may_wait = target == Target::Cuda && may_wait_,
      .frame_bytes = program.frame_bytes,
      .owners = program.captured};
}

std::shared_ptr<const rt::KernelImage> Prepared::outline(const rt::DeviceInfo& device) const {
  // Every variant links the files as they are now.
  const codegen::Entry whole{checked_.program,    usage_,  codegen::ptx_symbol(name_), signature_, is_kernel_,
                             codegen::Abi::Kukri, options_};
  auto variant = [function = *this, device, linking = linking_for(whole, device)](const rt::Facts& facts) {
    return Compilation(function, device.target, facts).image(device, linking.get());
  };
  // How many blocks of a cooperative kernel fit depends on its registers, so that must not vary between launches.
  if (!options_.optimize || usage_.synchronises_grid) return variant({});
  auto outline = std::make_shared<rt::KernelImage>(describe(device.target));
  outline->specialize = std::move(variant);
  return outline;
}

Compilation::Compilation(Prepared function, Target target, const rt::Facts& facts)
    : function_(std::move(function)), target_(target), is_hot_(facts.grid.has_value()) {
  ir::Program& program = function_.checked_.program;
  const eval::JitOptions& options = function_.options_;
  if (options.optimize) {
    pointers_ = passes::pointer_facts(program, signature().parameters, facts);
    // The sanitizer tells threads apart by their blocks.
    const bool is_free = function_.is_kernel_ && (target == Target::Cuda || !options.sanitize);
    regrouping_ =
        passes::optimize(program, signature().parameters, facts, is_free ? std::optional(target) : std::nullopt);
  }
  if (target == Target::Cpu) passes::prepare_for_cpu(program, options.sanitize, pointers_);
}

codegen::Entry Compilation::entry(codegen::Abi abi, const std::string& symbol) const {
  return {checked().program,
          function_.usage_,
          codegen::ptx_symbol(symbol.empty() ? name() : symbol),
          signature(),
          function_.is_kernel_,
          abi,
          function_.options_,
          pointers_,
          is_hot_};
}

rt::KernelImage Compilation::describe() const {
  rt::KernelImage image = function_.describe(target_);
  image.merged_threads = regrouping_.merged_threads;
  image.row_axis = regrouping_.row_axis;
  return image;
}

std::shared_ptr<const rt::KernelImage> Compilation::image(const rt::DeviceInfo& device) const {
  return image(device, linking_for(entry(), device).get());
}

std::shared_ptr<const rt::KernelImage> Compilation::image(const rt::DeviceInfo& device, const Linking* linking) const {
  auto image = std::make_shared<rt::KernelImage>(describe());
  add_code(*image, entry(), device, linking, *function_.cache_counts_);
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
