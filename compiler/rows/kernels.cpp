#include "compiler/rows/kernels.hpp"

#include "compiler/builtins/semantics/emitter.hpp"
#include "compiler/builtins/semantics/int65.hpp"
#include "compiler/builtins/semantics/nulls.hpp"
#include "compiler/builtins/semantics/text.hpp"
#include "compiler/builtins/semantics/times.hpp"
#include "compiler/ufunc/kernels.hpp"

namespace kukri::rows {
namespace {

using builtins::Context;
using builtins::Val;
using builtins::Vals;

/// A GPU thread reads this many rows before it works on any, to have more loads in flight.
constexpr int kGpuThreadRows = 4;

constexpr std::string_view kCommon = R"(
def bit(bits, i):
  return (bits[i >> 3] >> (i & 7)) & 1 != 0

def valid(c, i):
  if c[0] is None:
    return True
  return bit(c[0], c[1] + i)

def fixed(c, i):
  return nullable(c[2][i], valid(c, i))

def flag(c, i):
  return nullable(bit(c[2], c[1] + i), valid(c, i))

def string(c, i):
  return nullable(text(c[3], c[2][i], c[2][i + 1] - c[2][i]), valid(c, i))

def view(c, i):
  size = c[2][4 * i]
  if size > 12 and valid(c, i):
    return nullable(text(c[3][c[2][4 * i + 2]], c[2][4 * i + 3], size), True)
  return nullable(text(c[2], 16 * i + 4, size), valid(c, i))

def put(words, first, lead, bits):
  if first < 0:
    words[0] |= bits
  else:
    words[(first + lead) >> 5] = bits

def read(i{columns}):
  return make_row({readers})

def result(present, row{extras}):
  if not present:
    return split(None)
  return split(f(row{extras}))
)";

// A thread does the rows of one bitmap word.
constexpr std::string_view kCpu = R"(
def apply_rows({leading}count, lead, out, validity, rows{columns}):
  first = cuda.grid(1) * 32 - lead
  if first >= count:
    return
  valid_bits, value_bits = 0, 0
  for i in range(max(first, 0), min(first + 32, count)):
    value, is_valid = result(valid(rows, i), read(i{columns}){extras})
    valid_bits |= int64(is_valid) << (i - first)
    if IS_BOOL:
      value_bits |= int64(value) << (i - first)
    else:
      out[i] = value
  put(validity, first, lead, valid_bits)
  if IS_BOOL:
    put(out, first, lead, value_bits)
)";

// A warp does the rows of one bitmap word at a time. A thread past either end reads the nearest row, and drops it.
constexpr std::string_view kGpu = R"(
def vote(words, i, count, lead, holds):
  bits = cuda.ballot_sync(0xFFFFFFFF, holds)
  if cuda.threadIdx.x & 31 == 0 and i < count:
    put(words, i, lead, bits)

def keep(outcome, i, count, lead, out, validity):
  if IS_BOOL:
    vote(out, i, count, lead, outcome[0])
  elif uint64(i) < uint64(count):
    out[i] = outcome[0]
  vote(validity, i, count, lead, outcome[1])

def apply_rows({leading}count, lead, out, validity, rows{columns}):
  first = int64(cuda.blockIdx.x) * {block_rows} + cuda.threadIdx.x - lead
)";
constexpr std::string_view kGpuRead = R"(
  i{k} = first + {k} * {threads}
  near = min(max(i{k}, 0), count - 1)
  present{k}, row{k} = (near == i{k}) & valid(rows, near), read(near{columns})
)";
constexpr std::string_view kGpuKeep = R"(
  keep(result(present{k}, row{k}{extras}), i{k}, count, lead, out, validity)
)";

const char* reader_of(Encoding encoding) {
  switch (encoding) {
    case Encoding::Fixed: return "fixed";
    case Encoding::Bits: return "flag";
    case Encoding::Views: return "view";
    default: return "string";
  }
}

/// The pattern, once for each number below `count`.
std::string numbered(std::string_view pattern, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i);
  return text;
}

/// `text(address, start, size)`, where the address is a pointer or a uint64.
Val make_text(Context& c, const Vals& a) {
  const ir::ValueId base = a[0].type.is_integer() ? c.b.emit(ir::Op::Bitcast, Repr::Ptr, {a[0].id()}) : a[0].id();
  return {text_type(),
          {c.b.offset(base, builtins::convert_id(c, a[1], Scalar::Int64)), builtins::convert_id(c, a[2], Scalar::Int64),
           c.b.boolean(false)}};
}

/// The function's parameter, from a value for each of the schema's columns.
Val parameter_of(Context& c, const Plan& plan, Vals columns) {
  for (const std::size_t i : plan.tested) {
    const ir::ValueId valid = builtins::is_valid(c, columns[i]);
    columns[i] =
        builtins::make_nullable(builtins::tested_for_ascii(c, builtins::value_if_valid(columns[i]), valid), valid);
  }
  return builtins::assemble(plan.parameter, columns);
}

/// The columns that are not read are nulls.
Val make_row(Context& c, const Plan& plan, const Vals& values) {
  c.unit.reads_rows = true;  // A row is made before the user's function is called on it.
  if (!is_row(plan.parameter)) return parameter_of(c, plan, values);
  Vals columns = builtins::members_of(builtins::zero_of(c, plan.parameter.element()));
  for (std::size_t i = 0; i < values.size(); ++i) columns[plan.reads[i]] = values[i];
  return parameter_of(c, plan, columns);
}

/// `given` has the linked_type() of the plan's parameter.
Val from_engine(Context& c, const Plan& plan, const Val& given) {
  Vals columns = is_row(given.type) ? builtins::members_of(builtins::members_of(given).front()) : Vals{given};
  for (Val& column : columns) {
    if (column.type != nullable_type(linked_type(text_type()))) continue;
    const Val text{text_type(), {column.parts[0], column.parts[1], c.b.boolean(false)}};
    column = builtins::make_nullable(text, builtins::is_valid(c, column));
  }
  return parameter_of(c, plan, columns);
}

/// What the function returned, as (value, is_valid). None and NaT are nulls too.
Val split(Context& c, Val value, Type stored) {
  if (value.is_none()) return builtins::zero_of(c, Type::tuple({stored, Scalar::Bool}));
  ir::ValueId valid = c.b.boolean(true);
  if (value.type.is(TypeKind::Optional)) {
    valid = value.id();
    value = builtins::payload_of(value);
  }
  valid = c.b.op(ir::Op::And, {valid, builtins::is_valid(c, value)});
  value = builtins::value_if_valid(value);
  if (value.type.is_time()) valid = c.b.op(ir::Op::And, {valid, c.b.negation(builtins::is_not_a_time(c, value))});
  if (value.type.is_int65()) c.either(valid, [&] { builtins::checked_result(c, value, stored); }, [] {});
  return builtins::tuple_of({builtins::convert(c, value, stored), builtins::bool_val(valid)});
}

}  // namespace

std::int64_t block_rows(Target target) { return kBlockThreads * (target == Target::Cpu ? kWordBits : kGpuThreadRows); }

std::string kernel_source(const Plan& plan, const Schema& schema, std::size_t extras, Target target) {
  std::string readers;
  for (std::size_t i = 0; i < plan.reads.size(); ++i)
    readers += fmt::format("{}(c{}, i), ", reader_of(schema.columns[plan.reads[i]].encoding), i);
  const auto fill = [&](std::string_view pattern, int k = 0) {
    return fmt::format(fmt::runtime(pattern), fmt::arg("columns", numbered(", c{}", plan.reads.size())),
                       fmt::arg("extras", numbered(", a{}", extras)), fmt::arg("leading", numbered("a{}, ", extras)),
                       fmt::arg("readers", readers), fmt::arg("k", k), fmt::arg("threads", kBlockThreads),
                       fmt::arg("block_rows", block_rows(target)));
  };
  if (target == Target::Cpu) return fill(kCommon) + fill(kCpu);
  std::string source = fill(kCommon) + fill(kGpu);
  for (int k = 0; k < kGpuThreadRows; ++k) source += fill(kGpuRead, k);
  // Without this, LLVM sinks a load into the branch that uses it, where it has to wait for the others.
  source += "  cuda.syncwarp()\n";
  for (int k = 0; k < kGpuThreadRows; ++k) source += fill(kGpuKeep, k);
  return source;
}

Type linked_type(Type type) {
  if (is_text(type)) return Type::tuple({type.members()[0], type.members()[1]});
  if (!type.is(TypeKind::Tuple) && !type.is(TypeKind::Composite)) return type;
  std::vector<Type> members = type.members();
  std::ranges::transform(members, members.begin(), linked_type);
  return type.with_members(std::move(members));
}

std::string linkable_source(std::size_t extras) {
  return fmt::format("def row_function(row{0}):\n  return split(f(from_engine(row){0}))\n", numbered(", a{}", extras));
}

std::shared_ptr<values::Function> wrap(const std::shared_ptr<values::Function>& function, const Plan& plan,
                                       const std::string& source) {
  const auto emitter = [](builtins::Emit emit) { return values::make<builtins::Emitter>(std::move(emit)); };
  const std::map<std::string, values::Value> names = {
      {"IS_BOOL", plan.result.is(Scalar::Bool)},
      {"text", emitter(make_text)},
      {"nullable", emitter([](Context&, const Vals& a) { return builtins::make_nullable(a[0], a[1].id()); })},
      {"make_row", emitter([plan](Context& c, const Vals& a) { return make_row(c, plan, a); })},
      {"from_engine", emitter([plan](Context& c, const Vals& a) { return from_engine(c, plan, a[0]); })},
      {"split", emitter([stored = plan.result](Context& c, const Vals& a) { return split(c, a[0], stored); })}};
  return ufunc::make_kernel({source, function}, names);
}

}  // namespace kukri::rows
