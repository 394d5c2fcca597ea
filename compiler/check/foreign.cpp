#include "compiler/check/foreign.hpp"

#include "runtime/support/text.hpp"

namespace kukri::check {
namespace {

using builtins::Val;

/// In Numba's ABI, this status means that the function returned None.
constexpr int kReturnedNone = -2;

/// A contiguous array stands for the address of its first element, as it does in C.
Val argument_for(builtins::Context& c, const Val& value, Type parameter) {
  if (!parameter.is(TypeKind::Pointer) || !value.type.is(TypeKind::Array))
    return builtins::convert(c, value, parameter);
  if (value.type.element() != parameter.element() || value.type.layout() == Layout::Any) {
    c.error(Code::Conversion, "only a contiguous array of {} can be passed as {}, not {}", parameter.element().str(),
            parameter.str(), value.type.str())
        .raise();
  }
  return {parameter, {value.id()}};
}

}  // namespace

Val call_foreign(builtins::Context& c, const values::Foreign& callee, const builtins::Vals& arguments,
                 const builtins::Keywords& keywords) {
  const std::vector<Type>& parameters = callee.signature.parameters;
  if (!keywords.empty() || arguments.size() != parameters.size()) {
    c.error(Code::Arguments, "{}({}) takes {}, by position", callee.symbol, to_string(parameters),
            count_of(parameters.size(), "argument"))
        .raise();
  }
  Val result{*callee.signature.result, {}};
  const std::vector<Repr>& parts = result.type.parts();
  const ir::ValueId cells = c.b.local(8 * std::max<std::int64_t>(std::ssize(parts), 1), 8);
  ir::ValueIds operands = {cells};
  for (std::size_t i = 0; i < arguments.size(); ++i)
    std::ranges::copy(argument_for(c, arguments[i], parameters[i]).parts, std::back_inserter(operands));

  const auto declared = std::make_shared<values::Foreign>(callee);
  std::ranges::copy(c.options.link, std::back_inserter(declared->link));
  c.unit.program.foreign.push_back(declared);
  const ir::ValueId status =
      c.b.emit(ir::Op::Foreign, Repr::I32, std::move(operands), std::ssize(c.unit.program.foreign) - 1);
  if (!callee.c_abi) {
    const auto differs = [&](int good) { return c.b.op(ir::Op::Ne, {status, c.b.i32(good)}); };
    c.raise_if(c.b.op(ir::Op::And, {differs(0), differs(kReturnedNone)}), "RuntimeError",
               fmt::format("'{}' returned the status {}", callee.symbol, rt::kFailureValueMark),
               {c.b.resize(status, Repr::I64, true)});
  }
  for (std::int64_t i = 0; i < std::ssize(parts); ++i)
    result.parts.push_back(c.b.load(parts[i], c.b.offset(cells, c.b.i64(i), 8), 8));
  return result;
}

}  // namespace kukri::check
