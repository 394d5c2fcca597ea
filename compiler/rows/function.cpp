#include "compiler/rows/function.hpp"

#include "compiler/jit/symbols.hpp"
#include "compiler/rows/chunks.hpp"
#include "compiler/rows/kernels.hpp"

namespace kukri::rows {
namespace {

/// The kernel's `lead`, `out` and `validity`, for rows that land in the column from position `at`.
void add_output(rt::Arguments& arguments, const Column& column, std::int64_t at) {
  const std::int64_t word = at / kWordBits * byte_size(Scalar::UInt32);
  arguments.add(Number::of(at % kWordBits));
  if (column.type.encoding == Encoding::Bits) {
    arguments.add_pointer(Scalar::UInt32, column.values() + word);
  } else {
    arguments.add_pointer(column.type.value, column.values() + at * column.type.value.item_size());
  }
  arguments.add_pointer(Scalar::UInt32, column.validity() + word);
}

void launch_over(std::span<const ArrowDeviceArray> chunks, Chunks& input, rt::Dispatcher& kernel, const Column& column,
                 const rt::Arguments& extras, rt::Device& device, rt::Stream stream) {
  const Target target = device.info().target;
  std::int64_t at = 0;
  for (const ArrowDeviceArray& chunk : chunks) {
    const std::int64_t count = chunk.array.length;
    if (count == 0) continue;
    rt::Arguments arguments = extras;
    arguments.add(Number::of(count));
    add_output(arguments, column, at);
    input.add_arguments(chunk, arguments);
    const std::int64_t blocks = (at % kWordBits + count - 1) / block_rows(target) + 1;
    kernel.launch(device, {blocks, kBlockThreads, 0, stream}, arguments);
    at += count;
  }
}

/// The chunks are only borrowed, so no launch may still be reading them when an error reaches their owner.
void finish_quietly(rt::Device& device, rt::Stream stream) {
  try {
    device.synchronize_stream(stream);
  } catch (const Error&) {
    return;  // The first error is the one to tell.
  }
}

std::vector<Type> after(Type first, std::vector<Type> rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

}  // namespace

ColumnType Function::type(const Schema& schema, const rt::Arguments& extras) {
  return result_type(plan_for(schema, extras), schema);
}

Column Function::apply(rt::Device& device, rt::Stream stream, const Schema& schema,
                       std::span<const ArrowDeviceArray> chunks, const rt::Arguments& extras) {
  const Plan& plan = plan_for(schema, extras);
  const Target target = device.info().target;
  Chunks input(schema, plan, chunks, device, stream);
  rt::Dispatcher& kernel = kernel_for(plan, schema, extras.types.size(), target);
  Column column{result_type(plan, schema), input.rows(), target == Target::Cuda ? &device : nullptr};
  column.memory = input.any_on_gpu() ? recycler_->allocate(device, column.bytes()) : device.allocate(column.bytes());
  try {
    launch_over(chunks, input, kernel, column, extras, device, stream);
  } catch (...) {
    finish_quietly(device, stream);
    throw;
  }
  device.synchronize_stream(stream);
  return input.any_on_gpu() ? column : column.on_host();
}

std::string Function::ptx(const Schema& schema, const rt::Arguments& extras, codegen::Abi abi,
                          const std::string& symbol, const std::string& architecture) {
  jit::require_symbol(symbol);
  for (const Type type : extras.types) {
    if (!type.is_number() && !type.is_time())
      fail(ErrorKind::Type, "a linked row function's extra arguments are numbers and times, not {}", type.str());
  }
  const Plan& plan = plan_for(schema, extras);
  if (plan.parameter.parts().empty()) fail(ErrorKind::Type, "the schema has no column that a row function can read");
  jit::Job job = job_for(plan, linkable_source(extras.types.size()), after(linked_type(plan.parameter), extras.types));
  job.as_kernel = false;
  const jit::Compilation compiled(job, Target::Cuda);
  return jit::to_ptx({compiled.entry(abi, symbol)}, architecture);
}

const Plan& Function::plan_for(const Schema& schema, const rt::Arguments& extras) {
  const std::vector<Type> given = after(schema.parameter(), extras.types);
  const std::lock_guard lock(mutex_);
  if (const auto found = plans_.find(given); found != plans_.end()) return found->second;
  rt::Arguments all{given, {}, {}};
  subject_.complete(all);
  jit::Job job = subject_.job(all.types);
  job.as_kernel = false;
  return plans_.emplace(given, make_plan(job)).first->second;
}

rt::Dispatcher& Function::kernel_for(const Plan& plan, const Schema& schema, std::size_t extras, Target target) {
  KernelKey key{&plan, {}, extras, target};
  for (const std::size_t i : plan.reads) std::get<1>(key).push_back(schema.columns[i].encoding);
  const std::lock_guard lock(mutex_);
  if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
  const auto compile = [this, &plan, source = kernel_source(plan, schema, extras, target)](
                           const std::vector<Type>& parameters, const rt::DeviceInfo& device,
                           const rt::Call* /*call*/) {
    // The kernel takes raw pointers, so no fact about a launch would give a better variant.
    const jit::Job job = jit::for_launching(job_for(plan, source, parameters));
    return std::pair(jit::Compilation(job, device.target).image(device), rt::Pins());
  };
  return kernels_.try_emplace(key, subject_.function()->name(), std::vector<std::vector<Type>>(), compile)
      .first->second;
}

jit::Job Function::job_for(const Plan& plan, const std::string& source, std::vector<Type> parameters) {
  jit::Job job = subject_.job(std::move(parameters));
  job.options.sanitize = job.options.sanitize || job.function->options.sanitize;
  job.function = wrap(subject_.function(), plan, source);
  return job;
}

}  // namespace kukri::rows
