// Runs a pass, verifies what it gives and, under KUKRI_TRACE_PASSES, writes that and its time to a file.
#pragma once

#include <functional>

#include "compiler/ir/ir.hpp"

namespace kukri::passes {

class Runner {
 public:
  explicit Runner(ir::Program& program);

  ir::Program& program() const { return program_; }

  /// A pass that may change anything in the program.
  void run(std::string_view name, const std::function<void(ir::Program&)>& pass) const;
  /// One for each function that the entry reaches.
  void run_on_each(std::string_view name, const std::function<void(ir::Function&)>& pass) const;
  /// One for this function alone: the program's of that number, or a copy of it.
  void run_on(ir::Function& function, std::size_t number, std::string_view name,
              const std::function<void(ir::Function&)>& pass) const;

 private:
  void run_traced(std::string_view name, const std::function<void()>& pass,
                  const std::function<std::string()>& result) const;

  ir::Program& program_;
  std::string trace_;  ///< The file's path, or empty.
};

}  // namespace kukri::passes
