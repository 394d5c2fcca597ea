#include "compiler/passes/runner.hpp"

#include <chrono>
#include <fstream>

#include "compiler/ir/graph.hpp"
#include "compiler/ir/text.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/support/fail.hpp"

namespace kukri::passes {

Runner::Runner(ir::Program& program) : program_(program), trace_(rt::read_setting(rt::Setting::TracePasses)) {}

void Runner::run(std::string_view name, const std::function<void(ir::Program&)>& pass) const {
  run_traced(name, [&] { pass(program_); }, [&] { return ir::print(program_); });
  ir::verify(program_, name);
}

void Runner::run_on_each(std::string_view name, const std::function<void(ir::Function&)>& pass) const {
  run(name, [&](ir::Program& program) {
    for (const std::size_t function : ir::callees_first(program)) pass(program.functions[function]);
  });
}

void Runner::run_on(ir::Function& function, std::size_t number, std::string_view name,
                    const std::function<void(ir::Function&)>& pass) const {
  run_traced(name, [&] { pass(function); }, [&] { return ir::print(program_, function, number); });
  ir::verify(program_, function, name);
}

void Runner::run_traced(std::string_view name, const std::function<void()>& pass,
                        const std::function<std::string()>& result) const {
  if (trace_.empty()) return pass();
  const auto start = std::chrono::steady_clock::now();
  pass();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  // One write, so that the passes of two threads do not mingle.
  std::ofstream file(trace_, std::ios::app);
  file << fmt::format("; after {}, which took {:.3f} ms\n{}\n", name, time.count(), result()) << std::flush;
  if (!file) fail(ErrorKind::File, "cannot write '{}', which KUKRI_TRACE_PASSES names", trace_);
}

}  // namespace kukri::passes
