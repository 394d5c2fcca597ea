// A function of a table's rows, or of one column's values.
#pragma once

#include "compiler/jit/kernel.hpp"
#include "compiler/rows/column.hpp"
#include "compiler/rows/plan.hpp"

namespace kukri::rows {

/// Safe to use from many threads. Each `extras` follows the row, and was packed for `subject()`.
class Function {
 public:
  Function(std::shared_ptr<values::Function> function, Options options)
      : subject_(std::move(function), std::move(options)) {}

  jit::Kernel& subject() { return subject_; }
  /// It generates no code.
  ColumnType type(const Schema& schema, const rt::Arguments& extras);
  /// Waits for the column, which is in the GPU's memory if a chunk is.
  Column apply(rt::Device& device, rt::Stream stream, const Schema& schema, std::span<const ArrowDeviceArray> chunks,
               const rt::Arguments& extras);
  std::string ptx(const Schema& schema, const rt::Arguments& extras, codegen::Abi abi, const std::string& symbol,
                  const std::string& architecture);

 private:
  const Plan& plan_for(const Schema& schema, const rt::Arguments& extras);
  rt::Dispatcher& kernel_for(const Plan& plan, const Schema& schema, std::size_t extras, Target target);
  jit::Job job_for(const Plan& plan, const std::string& source, std::vector<Type> parameters);

  using KernelKey = std::tuple<const Plan*, std::vector<Encoding>, std::size_t, Target>;

  jit::Kernel subject_;  // Never launched: it knows the function's defaults and its constant arguments.
  rt::LongMutex mutex_;
  std::map<std::vector<Type>, Plan> plans_;
  std::map<KernelKey, rt::Dispatcher> kernels_;
  std::shared_ptr<Recycler> recycler_ = std::make_shared<Recycler>();
};

}  // namespace kukri::rows
