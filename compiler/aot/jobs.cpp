#include "compiler/aot/jobs.hpp"

#include "compiler/aot/names.hpp"
#include "compiler/ufunc/kernels.hpp"
#include "runtime/support/text.hpp"

namespace kukri::aot {
namespace {

using Kind = eval::Ufunc::Kind;

constexpr std::string_view kMap = R"(
def kernel({parameters}):
  if {mismatch}:
    raise ValueError("the shapes of the inputs and the outputs do not agree")
  at, size = cuda.grid(3), cuda.gridsize(3)
  for position in range(at[0] + size[0] * (at[1] + size[1] * at[2]), {last}.shape[0], size[0] * size[1] * size[2]):
    {call}
)";

constexpr std::string_view kReduce = R"(
def kernel(values, totals):
  if cuda.blockDim.x != {threads} or cuda.gridsize(3) != ({threads} * totals.size, 1, 1) or (totals.size - 1) * {per_block} >= max(values.size, 1):
    raise ValueError("a reduction takes {threads} threads a block, and a block and a total for at most each {per_block} values")
  if values.size == 0:
    {if_empty}
  else:
    {reduce}
    if start is not None and totals.size == 1 and cuda.threadIdx.x == 0:
      totals[0] = combine(cast(start), totals[0])
)";

[[noreturn]] void refuse(const eval::Ufunc& ufunc, const std::string& why) {
  Diagnostic(Code::Signature, ufunc.function->definition->name_span, "{}", why).raise();
}

Type array_of(const eval::Ufunc& ufunc, Type element, std::size_t rank) {
  if (element.item_size() == 0) refuse(ufunc, "an array cannot hold elements of type " + element.str());
  return Type::array(element, static_cast<int>(rank), Layout::C);
}

std::shared_ptr<values::Function> declared_as(const eval::Ufunc& ufunc, std::vector<Signature> signatures) {
  auto function = std::make_shared<values::Function>(*ufunc.function);
  function->signatures = std::move(signatures);
  return function;
}

/// The function's own, and one for an elementwise ufunc's output.
std::vector<std::string> operand_names(const eval::Ufunc& ufunc, std::size_t inputs, bool has_result) {
  Names names;
  for (const char* const used : {"at", "cuda", "f", "position", "range", "result_for", "size", "ValueError"})
    names.take(used);
  const std::vector<ast::Parameter>& declared = ufunc.function->definition->parameters;
  std::vector<std::string> all;
  for (std::size_t i = 0; i < inputs; ++i)
    all.push_back(names.take(i < declared.size() ? declared[i].name.str() : "input"));
  if (has_result) all.push_back(names.take("out"));
  return all;
}

jit::Job job_for_map(const eval::Ufunc& ufunc, const Signature& signature, const Options& options) {
  values::check_signature(*ufunc.function, signature, false);
  const bool has_result = ufunc.kind == Kind::Elementwise;
  const auto function = declared_as(ufunc, has_result ? std::vector{signature} : std::vector<Signature>());
  std::vector<Type> types = signature.parameters;
  const std::vector<std::string> names = operand_names(ufunc, types.size(), has_result);
  if (has_result)
    types.push_back(signature.result ? *signature.result : jit::check({function, signature, false, options}).result);

  Signature arrays;
  std::vector<std::string> passed;
  std::string mismatch = "False";
  std::map<std::string, std::string> extents;
  for (std::size_t i = 0; i < types.size(); ++i) {
    const std::vector<eval::CoreDimension> core = has_result ? std::vector<eval::CoreDimension>() : ufunc.core[i];
    const bool is_view = !has_result && types[i].is(TypeKind::Array);
    const std::size_t rank = is_view ? types[i].rank() : 0;
    if (rank != core.size() && (rank != 1 || !core.empty()))
      refuse(ufunc,
             fmt::format("'{}' has {} core dimensions, so it cannot be {}", names[i], core.size(), types[i].str()));
    arrays.parameters.push_back(array_of(ufunc, is_view ? types[i].element() : types[i], core.size() + 1));
    passed.push_back(names[i] + (is_view && core.empty() ? "[position : position + 1]" : "[position]"));
    mismatch += fmt::format(" or {}.shape[0] != {}.shape[0]", names[i], names.back());
    for (std::size_t axis = 0; axis < core.size(); ++axis) {
      const std::string own = fmt::format("{}.shape[{}]", names[i], axis + 1);
      const auto& [label, fixed] = core[axis];
      mismatch +=
          " or " + own + " != " + (fixed ? std::to_string(*fixed) : extents.try_emplace(label, own).first->second);
    }
  }
  const std::string call = "f(" + join(std::span(passed).first(signature.parameters.size()), ", ") + ")";
  const std::string source = fmt::format(
      fmt::runtime(kMap), fmt::arg("parameters", join(names, ", ")), fmt::arg("mismatch", mismatch),
      fmt::arg("last", names.back()),
      fmt::arg("call", has_result ? fmt::format("{} = result_for({}, {})", passed.back(), names.back(), call) : call));
  return {ufunc::make_kernel({source, function}), arrays, true, options};
}

/// It combines the values in the order that a launch of the ufunc does, and so gives the same bits.
NamedJob job_for_reduction(const std::string& name, const eval::Ufunc& ufunc, const Signature& signature,
                           const Options& options) {
  const Type total = signature.parameters.empty() ? Type() : eval::element_of(signature.parameters.front());
  if (signature.result.value_or(total) != total ||
      (signature.result && signature.parameters != std::vector{total, total}))
    refuse(ufunc,
           fmt::format("'{}' cannot reduce: its inputs and its result are not of one type", ufunc.function->name()));
  const Type vector = array_of(ufunc, total, 1);
  const int width = ufunc::packet_width(total);
  const Reduction shape =
      ufunc.reorderable ? Reduction{ufunc::kTreeThreads, std::int64_t{ufunc::kTreeThreads} * width, ufunc::kTreeBlocks}
                        : Reduction{1, std::int64_t{1} << 40, 1};
  const values::Value start =
      ufunc.from_cuda_reduce && total.is_number() ? values::Value(values::Int{0}) : values::Value();
  const values::Value identity = start.is<values::None>() ? ufunc.identity : start;
  const std::string source =
      (ufunc.reorderable ? ufunc::tree_source(width, false) : ufunc::fold_source(1)) +
      fmt::format(
          fmt::runtime(kReduce), fmt::arg("threads", shape.threads), fmt::arg("per_block", shape.values_per_block),
          fmt::arg("if_empty", identity.is<values::None>()
                                   ? "raise ValueError('Reduction on an empty array with no identity')"
                                   : "totals[0] = cast(identity)"),
          fmt::arg("reduce", ufunc.reorderable ? "reduction(values, None, totals)" : "totals[0] = fold(values, None)"));
  const auto function = ufunc.from_cuda_reduce ? ufunc.function : declared_as(ufunc, {{{total, total}, total}});
  const auto kernel = ufunc::make_kernel({source, function, total}, {{"start", start}, {"identity", identity}});
  return {name, {kernel, {{vector, vector}, {}}, true, options}, true, shape};
}

}  // namespace

NamedJob job_for_ufunc(const std::string& name, const eval::Ufunc& ufunc, const Signature& signature,
                       const Options& options) {
  if (ufunc.kind == Kind::Reduction) return job_for_reduction(name, ufunc, signature, options);
  if (ufunc.kind == Kind::Elementwise || ufunc.kind == Kind::Generalized)
    return {name, job_for_map(ufunc, signature, options), true};
  Diagnostic(Code::NotKernel, ufunc.function->definition->name_span,
             "'accumulate' and 'outer' do not compile ahead of time")
      .help("call '{}' from a kernel, and compile that", ufunc.function->name())
      .raise();
}

}  // namespace kukri::aot
