// The hardware's instructions, as inline PTX.
#include "compiler/passes/tiles/hardware.hpp"
#include "runtime/support/text.hpp"

namespace kukri::passes::tiles {

using namespace ir;

namespace {

/// "{$4, $5, $6, $7}".
std::string registers(std::size_t first, std::size_t count) {
  const Bits numbers = run_of(static_cast<int>(first), static_cast<int>(count));
  return "{" + join(numbers, ", ", [](int number) { return fmt::format("${}", number); }) + "}";
}

/// ".f32.bf16.bf16".
std::string types_of(const ProductShape& shape) {
  if (is_float(shape.operand)) return shape.operand == Repr::F16 ? ".f32.f16.f16" : ".f32.bf16.bf16";
  return fmt::format(".s32.{}8.{}8", shape.first_is_signed ? 's' : 'u', shape.second_is_signed ? 's' : 'u');
}

class Gpu final : public Hardware {
 public:
  Gpu(Program& program, Team& team)
      : program_(program),
        b_(team.b),
        start_(emit("{ .reg .u64 a; cvta.to.shared.u64 a, $1; cvt.u32.u64 $0, a; }", {Repr::I32}, {},
                    {b_.global(team.memory)}, false)
                   .front()) {}

  ValueId shared_address(ValueId offset) override { return b_.op(Op::Add, {start_, offset}); }

  void copy(ValueId offset, ValueId from, ValueId bytes) override {
    emit("cp.async.cg.shared.global [$0], [$1], 16, $2;", {}, {}, {shared_address(offset), from, bytes});
  }
  void commit_copies() override { emit("cp.async.commit_group;", {}, {}, {}); }
  void wait_for_copies(int left) override { emit(fmt::format("cp.async.wait_group {};", left), {}, {}, {}); }
  void publish() override { emit("fence.proxy.async.shared::cta;", {}, {}, {}); }
  void meet() override { emit("barrier.sync 0;", {}, {}, {}); }

  ValueIds load_matrices(const ValueIds& offsets, bool transposes) override {
    const std::string text = fmt::format("ldmatrix.sync.aligned.m8n8.x4{}.shared.b16 {}, [$4];",
                                         transposes ? ".trans" : "", registers(0, 4));
    ValueIds words;
    for (const ValueId offset : offsets)
      std::ranges::copy(emit(text, std::vector(4, Repr::I32), {}, {shared_address(offset)}), std::back_inserter(words));
    return words;
  }

  void multiply(const ProductShape& shape, const ValueIds& first, const ValueIds& second, ValueIds& totals) override {
    const std::string instruction = fmt::format("mma.sync.aligned.m16n8k{}.row.col{}.{}", 32 / byte_size(shape.operand),
                                                types_of(shape), is_float(shape.total) ? "f32" : "s32");
    std::string text;
    for (std::size_t rows = 0, at = 0; rows < first.size(); rows += 4) {
      for (std::size_t columns = 0; columns < second.size(); columns += 2, at += 4) {
        text += fmt::format("{0} {1}, {2}, {3}, {1};\n", instruction, registers(at, 4),
                            registers(totals.size() + rows, 4), registers(totals.size() + first.size() + columns, 2));
      }
    }
    ValueIds inputs = first;
    inputs.insert(inputs.end(), second.begin(), second.end());
    totals = emit(text, std::vector(totals.size(), shape.total), totals, inputs);
  }

  /// It is all one statement, since ptxas serialises the steps if anything touches a total between them.
  void start_product(const ProductShape& shape, const GroupProduct& product, ValueIds& totals) override {
    std::string text = "wgmma.fence.sync.aligned;\n";
    ValueIds inputs;
    for (const GroupStep& step : product.steps) {
      const std::size_t at = totals.size() + inputs.size();
      const bool is_described = step.first.size() == 1;
      text +=
          fmt::format("wgmma.mma_async.sync.aligned.m64n{}k{}{} {}, {}, ${}, {:d}", product.columns,
                      32 / byte_size(shape.operand), types_of(shape), registers(step.first_total, product.columns / 2),
                      is_described ? fmt::format("${}", at) : registers(at, 4), at + step.first.size(),
                      !(step.is_first && product.starts_from_zero));
      if (is_float(shape.operand)) {
        text += is_described ? fmt::format(", 1, 1, {:d}", product.first_is_transposed) : ", 1, 1";
        text += fmt::format(", {:d}", product.second_is_transposed);
      }
      text += ";\n";
      inputs.insert(inputs.end(), step.first.begin(), step.first.end());
      inputs.push_back(step.second);
    }
    totals = emit(text + "wgmma.commit_group.sync.aligned;", std::vector(totals.size(), shape.total),
                  product.starts_from_zero ? ValueIds() : totals, inputs);
  }

  void wait_for_products(int left, ValueIds& totals) override {
    totals = emit(fmt::format("wgmma.wait_group.sync.aligned {};", left),
                  std::vector(totals.size(), b_.type_of(totals.front())), totals, {});
  }

  void settle(ValueIds& totals) override {
    totals = emit("wgmma.fence.sync.aligned;", std::vector(totals.size(), b_.type_of(totals.front())), totals, {});
  }

 private:
  /// The results start as the values in `tied`, if there are any.
  ValueIds emit(const std::string& text, const std::vector<Repr>& results, const ValueIds& tied, ValueIds inputs,
                bool has_effects = true) {
    const auto letter = [](Repr type) { return type == Repr::F32 ? "f" : type == Repr::I32 ? "r" : "l"; };
    std::vector<std::string> constraints;
    for (const Repr type : results) constraints.push_back(std::string("=") + letter(type));
    for (const ValueId input : inputs) constraints.emplace_back(letter(b_.type_of(input)));
    for (std::size_t i = 0; i < tied.size(); ++i) constraints.push_back(std::to_string(i));
    if (has_effects) constraints.emplace_back("~{memory}");
    inputs.insert(inputs.end(), tied.begin(), tied.end());
    const auto number = static_cast<std::int32_t>(program_.intern(join(constraints, ",")));
    const ValueId statement = b_.emit(Op::Assembly, Repr::Void, std::move(inputs), program_.intern(text), number);
    ValueIds values;
    for (const Repr type : results) values.push_back(b_.emit(Op::Result, type, {statement}, std::ssize(values)));
    return values;
  }

  Program& program_;
  Builder& b_;
  ValueId start_;
};

}  // namespace

std::unique_ptr<Hardware> make_gpu(Program& program, Team& team) { return std::make_unique<Gpu>(program, team); }

}  // namespace kukri::passes::tiles
