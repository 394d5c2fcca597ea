// Brings the value model into the evaluator, nearly every line of which names it.
#pragma once

#include "compiler/values/classes.hpp"
#include "compiler/values/data.hpp"
#include "compiler/values/function.hpp"
#include "compiler/values/value.hpp"

namespace kukri::eval {

using namespace values;

}  // namespace kukri::eval
