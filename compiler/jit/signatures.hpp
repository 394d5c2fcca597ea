// Signatures in the scope of a program, where they can name its records, classes and functions.
#pragma once

#include "compiler/jit/module.hpp"

namespace kukri::jit {

/// What an expression in some scope gives. Absent if it names nothing.
using Lookup = std::function<std::optional<values::Value>(std::string_view expression)>;

/// The scope of the annotations of a function that the evaluator has made.
Lookup lookup_around(const values::Function& function);

/// The job with this signature. The functions that it names are added to the job's constants.
Job with_signature(Job job, const Lookup& lookup, std::string_view text);
Job with_signature(Job job, Module& module, std::string_view text);
/// Absent if the parameter has no annotation. Throws CompileError for one that is no type.
std::optional<Type> annotated_type(Job& job, const Lookup& lookup, const ast::Parameter& parameter);
/// The job with the signature that its parameters' annotations give. Otherwise what is wrong with them, or
/// nothing if one is missing.
std::variant<Job, std::string> with_annotated_signature(Job job);

/// The record types that the file's globals hold, each with the first of its names.
std::map<Type, std::string> named_records(Module& module);

}  // namespace kukri::jit
