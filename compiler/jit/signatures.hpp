// Signatures in the scope of a file, where they can name its records, classes and functions.
#pragma once

#include "compiler/jit/module.hpp"

namespace kukri::jit {

/// The job with this signature. The functions that it names are added to the job's constants.
Job with_signature(Job job, Module& module, std::string_view text);
/// The same from the annotations of its function's parameters. Absent unless each has one that is a type.
std::optional<Job> with_annotated_signature(Job job, Module& module);

/// The record types that the file's globals hold, each with the first of its names.
std::map<Type, std::string> named_records(Module& module);

}  // namespace kukri::jit
