// The first operand's index is its row and then its depth, the second's its depth and then its column.
#include "compiler/passes/tiles/products.hpp"

namespace kukri::passes::tiles {

using namespace ir;

namespace {

constexpr int kPanelBytes = 128;
constexpr int kWarpRowBits = 4, kGroupRowBits = 6, kGroupColumnBits = 8;

/// How many bits of the depth one instruction takes: 32 bytes.
int step_bits(const ProductShape& shape) { return log2_of(32 / byte_size(shape.operand)); }

Layout plain_layout(const ProductShape& shape, int thread_bits) {
  // A thread has a square of neighbours, so that each vector that it reads serves several sums.
  const int spare = std::max(shape.rows + shape.columns - thread_bits, 0);
  const int own_columns = std::min({shape.columns, 2, (spare + 1) / 2});
  const int own_rows = std::min({shape.rows, 2, spare - own_columns});
  Bits order = joined({run_of(0, own_columns), run_of(shape.columns, own_rows)});
  for (int column = own_columns, row = own_rows; column < shape.columns || row < shape.rows;) {
    const bool takes_column = row == shape.rows || (column < shape.columns && column <= row);
    order.push_back(takes_column ? column++ : shape.columns + row++);
  }
  return dealt(order, own_columns + own_rows, thread_bits);
}

/// The names in one operand of the total's bits, and -1 for the rest.
Bits names_in(const ProductShape& shape, bool first) {
  if (first) return joined({Bits(shape.columns, -1), run_of(shape.depth, shape.rows)});
  return joined({run_of(0, shape.columns), Bits(shape.rows, -1)});
}

Matrix matrix_for(const ProductShape& shape, bool first) {
  if (first) return {{}, run_of(shape.depth, shape.rows), run_of(0, shape.depth)};
  return {{}, run_of(0, shape.columns), run_of(shape.columns, shape.depth)};
}

int allocate(Team& team, const Matrix& matrix, int item_size) {
  const std::int64_t bytes = std::int64_t{item_size} << (matrix.outer.size() + matrix.depth.size());
  return team.arena.allocate(bytes, kMatrixAlignment, {team.now, team.now}, team.b.span);
}

/// One step of the depth at a time, in a loop. The sums are those of the CPU, bit for bit.
void multiply_plainly(Team& team, const ProductPlan& plan, const Held& first, const Held& second, ValueIds& totals) {
  Builder& b = team.b;
  const ProductShape& shape = plan.shape;
  const int size = byte_size(shape.operand);
  std::array<Matrix, 2> operands = {matrix_for(shape, true), matrix_for(shape, false)};
  team.barrier();
  for (Matrix& each : operands) {
    const Bits order = joined({each.outer, each.depth});
    each.placement = {Bits(order.size()), b.i32(allocate(team, each, size))};
    for (std::size_t i = 0; i < order.size(); ++i) each.placement.steps[order[i]] = size << i;
    team.write(&each == operands.data() ? first : second, each.placement);
  }
  team.barrier();

  const BlockId header = b.new_block();
  totals.push_back(b.i32(0));
  b.jump(header, totals);
  for (ValueId& each : totals) each = b.parameter(header, b.type_of(each));
  b.move_to(header);
  const ValueId step = totals.back();
  const auto [inside, after] = b.branch(b.op(Op::SLt, {step, b.i32(1 << shape.depth)}));
  b.move_to(inside);
  const auto factors = [&](bool is_first) {
    Matrix matrix = operands[is_first ? 0 : 1];
    const ValueId further = b.op(Op::Mul, {step, b.i32(size << matrix.outer.size())}, kProvedNoWrap);
    matrix.placement.start = b.op(Op::Add, {matrix.placement.start, further}, kProvedNoWrap);
    const Bits names = names_in(shape, is_first);
    Held held = team.read(plan.total.renamed(names), shape.operand, matrix.placement);
    for (ValueId& each : held.items)
      each = widen(b, each, shape.total, is_first ? shape.first_is_signed : shape.second_is_signed);
    Layout spread = plan.total;
    for (int& bit : spread.registers) bit = names[bit];
    return held.in(spread).items;
  };
  const ValueIds rows = factors(true);
  const ValueIds columns = factors(false);
  ValueIds next = totals;
  for (std::size_t i = 0; i < rows.size(); ++i) next[i] = multiply_add(b, rows[i], columns[i], totals[i]);
  next.back() = b.op(Op::Add, {step, b.i32(1)}, kProvedNoWrap);
  b.jump(header, next);
  b.move_to(after);
  totals.pop_back();
}

class TensorProduct {
 public:
  TensorProduct(Team& team, Hardware& hardware, const ProductPlan& plan, Operand first, Operand second)
      : team_(team),
        b_(team.b),
        hardware_(hardware),
        plan_(plan),
        shape_(plan.shape),
        steps_(1 << (shape_.depth - step_bits(shape_))) {
    if (const auto* const held = std::get_if<Held>(&first)) {
      words_ = pack_words(b_, held->items);
    } else {
      first_ = std::get<Matrix>(first);
    }
    second_ = std::holds_alternative<Held>(second) ? placed(std::get<Held>(second)) : std::get<Matrix>(second);
    const Layout rows = plan.total.renamed(joined({Bits(shape_.columns, -1), run_of(0, shape_.rows)}));
    const Layout columns = plan.total.renamed(names_in(shape_, false));
    rows_ = {{rows.registers.begin() + 1, rows.registers.end()},
             {rows.threads.begin() + kLaneBits, rows.threads.end()}};
    columns_ = {{columns.registers.begin() + 1, columns.registers.end()},
                {columns.threads.begin() + kLaneBits, columns.threads.end()}};
  }

  void by_warps(ValueIds& totals) {
    const int vector = step_bits(shape_) - 1;
    const Bits pairs(columns_.registers.begin() + 1, columns_.registers.end());
    for (int step = 0; step < steps_; ++step) {
      ValueIds first;
      if (first_) first = load(*first_, {first_->outer[3], first_->depth[vector]}, rows_, step);
      for (int rows = 0; !first_ && rows < rows_.count(); ++rows)
        std::ranges::copy(words_for(rows, step), std::back_inserter(first));
      const ValueIds second = load(second_, {second_.depth[vector], second_.outer[3]}, {pairs, columns_.threads}, step);
      hardware_.multiply(shape_, first, second, totals);
    }
  }

  void by_groups(ValueIds& totals, bool starts_from_zero) {
    const int column_bits = std::min(3 + static_cast<int>(columns_.registers.size()), kGroupColumnBits);
    const Layout parts{{columns_.registers.begin() + column_bits - 3, columns_.registers.end()}, columns_.threads};
    GroupProduct product{
        1 << column_bits, first_ && first_->is_transposed, second_.is_transposed, starts_from_zero, {}};
    for (int step = 0; step < steps_; ++step) {
      for (int rows = 0; rows < rows_.count(); ++rows) {
        const ValueIds first = first_ ? ValueIds{describe(*first_, rows_, rows, step)} : words_for(rows, step);
        for (int part = 0; part < parts.count(); ++part) {
          product.steps.push_back({static_cast<std::size_t>(rows * parts.count() + part) << (column_bits - 1), first,
                                   describe(second_, parts, part, step), step == 0});
        }
      }
    }
    hardware_.start_product(shape_, product, totals);
  }

 private:
  Matrix placed(const Held& held) {
    const int size = byte_size(shape_.operand);
    Matrix matrix = matrix_for(shape_, false);
    // Tensor cores can transpose only 16 bits.
    matrix.is_transposed = size == 2 && position_of(held.layout.registers, matrix.depth.front()) != 0;
    matrix.placement = {matrix.is_transposed ? swizzled_steps(matrix.outer, matrix.depth, size)
                                             : swizzled_steps(matrix.depth, matrix.outer, size),
                        b_.i32(allocate(team_, matrix, size))};
    team_.barrier();
    team_.write(held, matrix.placement);
    if (plan_.instructions == Instructions::Wgmma) hardware_.publish();
    team_.barrier();
    return matrix;
  }

  ValueIds words_for(int rows, int step) const {
    const auto first = words_.begin() + std::ptrdiff_t{4} * (rows * steps_ + step);
    return {first, first + 4};
  }

  static Bits outer_steps(const Matrix& matrix, Bits bits) {
    for (int& bit : bits) bit = bit < 0 ? -1 : matrix.outer[bit];
    return matrix.placement.steps_of(bits);
  }

  int offset_in(const Matrix& matrix, const Layout& parts, int part, int step) const {
    return combined(outer_steps(matrix, parts.registers), part) ^
           combined(matrix.placement.steps_of(matrix.depth), step << step_bits(shape_));
  }

  /// `quarters` tell the four matrices of one `ldmatrix` apart.
  ValueIds load(const Matrix& matrix, const Bits& quarters, const Layout& parts, int step) {
    const Bits& rows = matrix.is_transposed ? matrix.depth : matrix.outer;
    const Bits lanes = matrix.placement.steps_of(joined({{rows[0], rows[1], rows[2]}, quarters}));
    const Bits threads = joined({lanes, outer_steps(matrix, parts.threads)});
    ValueIds offsets;
    for (int part = 0; part < parts.count(); ++part)
      offsets.push_back(team_.offset_of(matrix.placement, threads, offset_in(matrix, parts, part, step)));
    return hardware_.load_matrices(offsets, matrix.is_transposed);
  }

  ValueId describe(const Matrix& matrix, const Layout& parts, int part, int step) {
    const int size = byte_size(shape_.operand);
    const auto [along, across] = matrix.is_transposed ? std::pair(matrix.outer.size(), matrix.depth.size())
                                                      : std::pair(matrix.depth.size(), matrix.outer.size());
    const int width = std::min(size << along, kPanelBytes);
    const std::uint64_t between_panels =
        matrix.is_transposed && (size << along) > width ? width << across : kVectorBytes;
    const std::uint64_t fields = between_panels / 16 << 16 | static_cast<std::uint64_t>(8 * width / 16) << 32 |
                                 static_cast<std::uint64_t>(log2_of(2 * kPanelBytes / width)) << 62;
    Bits groups = outer_steps(matrix, parts.threads);
    groups[0] = groups[1] = 0;  // A group's four warps find their own rows.
    const ValueId start = b_.op(Op::Add, {matrix.placement.start, combine_steps(b_, team_.warp(), groups)});
    const ValueId units =
        b_.op(Op::And, {b_.op(Op::LShr, {hardware_.shared_address(start), b_.i32(4)}), b_.i32(0x3FFF)});
    return b_.op(Op::Add, {b_.resize(units, Repr::I64, false),
                           b_.constant(Repr::I64, fields + offset_in(matrix, parts, part, step) / 16)});
  }

  Team& team_;
  Builder& b_;
  Hardware& hardware_;
  const ProductPlan& plan_;
  const ProductShape& shape_;
  int steps_;
  std::optional<Matrix> first_;
  ValueIds words_;  ///< Otherwise.
  Matrix second_;
  /// Which bits of a row's number count a thread's sets of 16 rows, and which are its warp's; likewise for 8 columns.
  Layout rows_, columns_;
};

}  // namespace

ProductPlan::ProductPlan(const ProductShape& shape, Instructions best, std::int64_t threads, bool by_rows)
    : shape(shape), total(plain_layout(shape, log2_of(threads))) {
  if (best == Instructions::Plain || byte_size(shape.operand) > 2 || shape.depth < step_bits(shape) ||
      shape.rows < kWarpRowBits || shape.columns < 4)
    return;
  const int warp_bits = log2_of(threads) - kLaneBits;
  const bool has_groups =
      best == Instructions::Wgmma && warp_bits >= 2 && threads == 1 << log2_of(threads) && shape.rows >= kGroupRowBits;
  instructions = has_groups ? Instructions::Wgmma : Instructions::Mma;
  const int row = shape.columns;
  total.threads = {1, 2, row, row + 1, row + 2};
  int next_row = kWarpRowBits;
  int own_columns = shape.columns;
  for (int warp = 0; warp < warp_bits; ++warp) {
    // A group's columns are whole panels.
    const bool can_split = own_columns > (has_groups ? kGroupRowBits : 4);
    const bool is_wide = !has_groups && !by_rows && own_columns > shape.rows - next_row + kWarpRowBits;
    const bool takes_row = next_row < shape.rows && !(can_split && is_wide);
    total.threads.push_back(takes_row ? row + next_row++ : can_split ? --own_columns : -1);
  }
  total.registers = joined({{0, row + 3}, run_of(3, own_columns - 3), run_of(row + next_row, shape.rows - next_row)});
}

Layout ProductPlan::first_layout() const {
  const int in_word = step_bits(shape) - 3;
  Layout layout = total.renamed(names_in(shape, true));
  layout.threads[0] = in_word;
  layout.threads[1] = in_word + 1;
  layout.registers = joined({run_of(0, in_word),
                             {layout.registers.front()},
                             run_of(in_word + 2, shape.depth - in_word - 2),
                             {layout.registers.begin() + 1, layout.registers.end()}});
  return layout;
}

Bits swizzled_steps(const Bits& along, const Bits& across, int item_size) {
  const int width = std::min(item_size << along.size(), kPanelBytes);
  const auto in_panel = along.begin() + log2_of(width / item_size);
  const Bits order = joined({{along.begin(), in_panel}, across, {in_panel, along.end()}});
  Bits steps(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    const int step = item_size << i;
    steps[order[i]] = step | ((step >> 3) & (width - kVectorBytes));
  }
  return steps;
}

void multiply(Team& team, Hardware& hardware, const ProductPlan& plan, Operand first, Operand second, ValueIds& totals,
              bool starts_from_zero) {
  if (plan.instructions == Instructions::Plain)
    return multiply_plainly(team, plan, std::get<Held>(first), std::get<Held>(second), totals);
  TensorProduct product(team, hardware, plan, std::move(first), std::move(second));
  plan.instructions == Instructions::Mma ? product.by_warps(totals) : product.by_groups(totals, starts_from_zero);
}

}  // namespace kukri::passes::tiles
